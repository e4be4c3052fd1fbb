//! One assignment that may be replaced, and the Verilog that stands in its place.

use itertools::Itertools;
use rtlmon_frontend::ast::{Extent, ItemKind, Statement, StatementKind};
use rtlmon_frontend::lexer::{Token, one_line};
use rtlmon_frontend::{Design, RepairSite, ScopeId, Shape, Syntax, Type};
use rtlmon_support::{Place, Result};

use crate::verilog::{closed, comment, index_width};

/// Stands for the target in an invariant.
const NEXT: &str = "rtlmon_next";

pub struct Site {
    pub module: String,
    pub place: Place,
    /// The right side under each choice.
    pub values: Vec<String>,
    /// The target and its `=` or `<=`.
    pub(super) left: String,
    pub(super) when: Option<String>,
    /// Whether another site has the same left side.
    pub(super) is_ambiguous: bool,
    pub(crate) value: Extent,
    /// Each module instance that holds it, with the target's type there.
    pub(crate) instances: Vec<(ScopeId, Type)>,
    statement: Option<Extent>,
    /// The index of its module's `endmodule`.
    module_end: u32,
    pub(crate) invariant: Option<Invariant>,
}

/// A condition that the target's next value must meet.
pub(crate) struct Invariant {
    text: String,
    /// Where the process or the `assign` begins.
    item: u32,
    /// In a process: the statement that runs on every cycle, and the operator that the process
    /// assigns with.
    body: Option<(Extent, &'static str)>,
}

/// What a site changes in its module.
pub(crate) struct Rewrite {
    pub replacement: (Extent, String),
    /// Each text, by the token that it goes before.
    pub insertions: Vec<(u32, String)>,
    /// The net that says which choices would break the invariant.
    pub broken: Option<String>,
}

/// The part of a process that runs on its clock, past the tests of its asynchronous resets.
fn clocked_part(process: &Statement) -> &Statement {
    let StatementKind::OnEvents(events, body) = &process.kind else {
        return process;
    };
    let mut part: &Statement = body;
    for _ in events.iter().filter(|event| event.edge.is_some()).skip(1) {
        while let StatementKind::Block { body, .. } = &part.kind
            && let [only] = &body[..]
        {
            part = only;
        }
        if let StatementKind::If(_, _, Some(otherwise)) = &part.kind {
            part = otherwise;
        }
    }
    part
}

impl Invariant {
    fn new(syntax: &Syntax, found: &RepairSite, written: Extent) -> Result<Self> {
        let target = syntax.tokens_at(found.target.at);
        let mut rest = syntax.tokens_at(written);
        let mut tokens = Vec::<Token>::new();
        let mut has_target = false;
        while let Some(first) = rest.first() {
            let is_member = tokens.last().is_some_and(|last| last.is("."));
            let is_target = !is_member
                && rest
                    .iter()
                    .take(target.len())
                    .map(|token| &token.text)
                    .eq(target.iter().map(|token| &token.text));
            let mut token = first.clone();
            if is_target {
                token.text = NEXT.into();
            }
            tokens.push(token);
            rest = &rest[if is_target { target.len() } else { 1 }..];
            has_target |= is_target;
        }

        if !has_target {
            return Err(syntax.error(
                written,
                format!("the invariant must read the target, `{}`", one_line(target)),
            ));
        }

        let body = match &found.item.kind {
            ItemKind::Process(_, process) => Some((
                clocked_part(process).at,
                if found.is_blocking { "=" } else { "<=" },
            )),
            _ => None,
        };
        if body.is_some_and(|(body, _)| !body.contains(found.assignment)) {
            return Err(syntax.error(
                written,
                "an assignment under an asynchronous reset cannot have an invariant",
            ));
        }

        Ok(Self {
            text: one_line(&tokens),
            item: found.item.at.start,
            body,
        })
    }

    /// A function that judges one value, and one that leaves a choice that would break the
    /// invariant.
    fn functions(&self, name: &str, ty: &Type, choices: usize) -> String {
        let sign = if ty.signed { "signed " } else { "" };
        let top = ty.width - 1;
        let width = index_width(choices);
        format!(
            "\n\n  // Lockstep repair: {}\n  function automatic {name}_breaks(input \
             {sign}[{top}:0] {NEXT});\n    {name}_breaks = !({} );\n  endfunction\n  function \
             automatic [{high}:0] {name}_steer(input [{high}:0] rtlmon_chosen, input [{last}:0] \
             rtlmon_bad);\n    integer rtlmon_i;\n    begin\n      {name}_steer = \
             rtlmon_chosen;\n      for (rtlmon_i = {last}; rtlmon_i >= 0; \
             rtlmon_i = rtlmon_i - 1)\n        if (rtlmon_bad[rtlmon_chosen] && \
             !rtlmon_bad[rtlmon_i]) {name}_steer = rtlmon_i[{high}:0];\n    end\n  endfunction",
            comment(&self.text),
            self.text,
            high = width - 1,
            last = choices - 1,
        )
    }
}

impl Site {
    pub(super) fn new(
        design: &Design,
        found: &RepairSite,
        values: Vec<String>,
        when: Option<Extent>,
        invariant: Option<Extent>,
    ) -> Result<Self> {
        let syntax = design.syntax;
        let instances = found
            .scopes
            .iter()
            .map(|(scope, ty)| (design.instance_of(*scope).0, ty.clone()));
        let widths = instances
            .clone()
            .map(|(instance, ty)| (instance, ty.width))
            .unique();

        if found.statement.is_none() && !widths.map(|(instance, _)| instance).all_unique() {
            let error = syntax.error(
                found.target.at,
                "this target has different widths in different iterations",
            );
            return Err(error.help("to make it a site, assign it in an `always_comb` block"));
        }

        let module = design.instance_of(found.scopes[0].0).1;
        Ok(Self {
            module: module.name.to_string(),
            module_end: module.end,
            place: syntax.place(found.assignment),
            values,
            left: syntax.text(Extent {
                end: found.value.at.start,
                ..found.assignment
            }),
            when: when.map(|when| syntax.text(when)),
            is_ambiguous: false,
            value: found.value.at,
            instances: instances.unique_by(|instance| instance.0).collect(),
            statement: found.statement,
            invariant: invariant
                .map(|written| Invariant::new(syntax, found, written))
                .transpose()?,
        })
    }

    pub fn assignment(&self, choice: usize) -> String {
        format!("{} {}", self.left, self.values[choice])
    }

    /// The same, with its condition if another site has the same target.
    pub fn describe(&self, choice: usize) -> String {
        let condition = self.when.as_ref().map_or_else(
            || format!(" on line {}", self.place.line()),
            |when| format!(" when {when}"),
        );
        self.assignment(choice) + if self.is_ambiguous { &condition } else { "" }
    }

    pub(crate) fn choice_width(&self) -> u32 {
        index_width(self.values.len())
    }

    /// `chosen` is the text of the choice in force, and `ty` the target's type.
    pub(crate) fn rewrite(&self, number: usize, chosen: &str, ty: &Type) -> Rewrite {
        let name = format!("rtlmon_site{number}");
        let (fit, declaration) = self.fitting(&name, ty).unzip();
        let fit = fit.unwrap_or_default();
        let declaration = declaration.map(|text| (self.module_end, text));
        let Some(invariant) = &self.invariant else {
            let insertions = Vec::from_iter(declaration);
            return Rewrite {
                replacement: self.selection(chosen, &fit),
                insertions,
                broken: None,
            };
        };

        let mut rewrite = self.rewrite_in_lockstep(invariant, &name, chosen, &fit, ty);
        rewrite.insertions.extend(declaration);
        rewrite
    }

    /// The same where the choice must keep an invariant. A net says which choices would break it.
    fn rewrite_in_lockstep(
        &self,
        invariant: &Invariant,
        name: &str,
        chosen: &str,
        fit: &str,
        ty: &Type,
    ) -> Rewrite {
        let count = self.values.len();
        let net = format!("{name}_broken");
        let range = format!("[{}:0]", count - 1);
        let functions = invariant.functions(name, ty, count);
        let verdicts = self
            .values
            .iter()
            .rev()
            .map(|value| format!("{name}_breaks({value} )"));
        let verdicts = format!("{{{}}}", verdicts.format(",\n          "));
        let steered =
            |verdicts: &str| self.selection(&format!("{name}_steer({chosen}, {verdicts})"), fit);

        let Some((body, operator)) = invariant.body else {
            let wire = format!("{functions}\n  wire {range} {net} = {verdicts};");
            return Rewrite {
                replacement: steered(&net),
                insertions: vec![(invariant.item, wire)],
                broken: Some(net),
            };
        };

        // After `<=` the net still has its old value, so the verdicts are written out again.
        let is_blocking = operator == "=";
        let (at, selection) = steered(if is_blocking { &net } else { &verdicts });
        let initial = if is_blocking {
            String::new()
        } else {
            format!(" = {count}'d0")
        };
        let statement =
            format!("begin\n      {net} {operator} {verdicts};\n      {selection}\n    end");
        Rewrite {
            replacement: (at, statement),
            insertions: vec![
                (
                    invariant.item,
                    format!("{functions}\n  reg {range} {net}{initial};"),
                ),
                (
                    body.start,
                    format!(" begin\n    {net} {operator} {count}'d0;"),
                ),
                (body.end, "\n  end".to_owned()),
            ],
            broken: Some(net),
        }
    }

    /// The branches of `?:` share a width and a sign, so each choice of a continuous assignment
    /// goes through a function, which sizes it as an assignment would. This gives its name and its
    /// text, unless the choices need the target's type.
    fn fitting(&self, site: &str, ty: &Type) -> Option<(String, String)> {
        let is_bits = !ty.is_unpacked()
            && matches!(
                ty.shape,
                Shape::Vector | Shape::Array { .. } | Shape::Struct { .. }
            );
        let has_pattern = self
            .values
            .iter()
            .any(|value| value.replace(' ', "").contains("'{"));

        let name = format!("{site}_fit");
        let range = format!("[{}:0]", ty.width - 1);
        let text = format!(
            "\n  function automatic {range} {name}(input {range} rtlmon_value);\n    {name} = \
             rtlmon_value;\n  endfunction"
        );
        (self.statement.is_none() && is_bits && !has_pattern).then_some((name, text))
    }

    /// What to replace, and the text that picks a choice by `selector`. Each stays an assignment of
    /// its own, or goes through the function `fit`, so that it has the width and sign that it would
    /// have in the source.
    fn selection(&self, selector: &str, fit: &str) -> (Extent, String) {
        let left = &self.left;
        let original = closed(&self.values[0]);
        let width = self.choice_width();
        let others = self
            .values
            .iter()
            .map(|value| closed(value))
            .enumerate()
            .skip(1);

        let Some(statement) = self.statement else {
            let choices = others.map(|(number, text)| {
                format!("\n      {selector} == {width}'d{number} ? {fit}({text}) :")
            });
            return (
                self.value,
                format!("{}\n      {fit}({original})", choices.format("")),
            );
        };

        let arms =
            others.map(|(number, text)| format!("\n        {width}'d{number}: {left} {text};"));
        (
            statement,
            format!(
                "case ({selector}){}\n        default: {left} {original};\n      endcase",
                arms.format("")
            ),
        )
    }
}
