//! The Verilog of look-ahead monitors: a checker that reads the design's registers by name, and is
//! bound into the top.

use std::fmt::Write;

use indexmap::IndexMap;
use itertools::Itertools;
use rtlmon_frontend::{AssertionId, Design, Elaborator, Syntax};
use rtlmon_monitor_gen::{DERIVED_FROM, comment, fingerprint, identifier};
use rtlmon_support::Diagnostic;
use rtlmon_support::output::MARKER;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::aig::{Lit, Node, Var};
use crate::model::{Harness, Model};
use crate::netlist::Net;
use crate::symbolic::doom::{Branch, DoomedSet};

const PROMISE: &str = "Each assertion fails once another is bound to, if no reset comes, the \
                       assumptions hold, and stalls end.";

/// How early an assertion's look-ahead monitor fires.
#[derive(Debug, Clone)]
pub struct EarlyWarning {
    pub label: String,
    /// At most this many cycles before the failure,
    pub cycles: usize,
    /// and this many steps that are not stalled.
    pub steps: usize,
    pub size: usize,
    /// No monitor over these registers could fire earlier.
    pub is_complete: bool,
}

/// Where the design has a name for a node.
struct NamedBit {
    name: String,
    width: usize,
    bit: usize,
    is_negated: bool,
}

pub struct Checker<'c> {
    design: &'c Design<'c>,
    model: &'c Model,
    /// The level that rises on each cycle.
    clock: Lit,
    readable: FxHashMap<Var, NamedBit>,
    /// The latches that the checker can neither read nor keep a copy of.
    hidden: FxHashSet<Var>,
    /// The names that are read, with their widths.
    ports: IndexMap<String, usize>,
    /// Nodes of the monitors that have been copied.
    copied: FxHashSet<Var>,
    declarations: String,
    updates: String,
    assertions: String,
    labels: FxHashSet<String>,
}

/// Each name that the netlist has for a register, an observed signal or an input.
fn named_bits(design: &Design, model: &Model) -> Vec<(Var, NamedBit)> {
    let mut all = Vec::new();
    for (&latch, names) in &model.names {
        for &(net, bit) in names {
            let Net { name, bits, .. } = &model.nets[net];
            all.push((
                latch,
                NamedBit {
                    name: name.clone(),
                    width: bits.len(),
                    bit,
                    is_negated: false,
                },
            ));
        }
    }

    let signals = model
        .signals
        .iter()
        .map(|(&signal, bits)| (design.path_of(signal), bits));
    let inputs = model.nets.iter().filter(|net| net.is_input);
    for (name, bits) in signals.chain(inputs.map(|net| (net.name.clone(), &net.bits))) {
        for (bit, lit) in bits.iter().enumerate() {
            all.push((
                lit.var(),
                NamedBit {
                    name: name.clone(),
                    width: bits.len(),
                    bit,
                    is_negated: lit.is_negated(),
                },
            ));
        }
    }

    all.retain(|&(var, _)| var != 0);
    all
}

/// The widths of those names that the top can read. Yosys has names for things that the language
/// has none for.
fn widths_in_source<'n>(
    design: &Design,
    names: impl Iterator<Item = &'n String>,
) -> Result<FxHashMap<String, usize>, Diagnostic> {
    let mut syntax = Syntax::load(&design.syntax.sources)?;
    syntax.keeps_branching = true;
    let place = design.syntax.place(design.top().at);
    let snippets = names
        .unique()
        .filter_map(|name| Some((name.clone(), syntax.snippet(name, &place).ok()?)))
        .collect_vec();

    let mut elaborator = Elaborator::new(&syntax, &[])?;
    let width = |(name, snippet)| {
        let ty = elaborator.probe(snippet).ok()?.ty;
        (!ty.is_unpacked()).then_some((name, ty.width as usize))
    };
    Ok(snippets.into_iter().filter_map(width).collect())
}

impl<'c> Checker<'c> {
    pub fn new(design: &'c Design, model: &'c Model, clock: Lit) -> Result<Self, Diagnostic> {
        let mut candidates = named_bits(design, model);
        // The first name to be taken is the last here. A register's own is its deepest.
        candidates.sort_by_cached_key(|(_, bit)| (bit.name.matches('.').count(), bit.name.clone()));
        let widths = widths_in_source(design, candidates.iter().map(|(_, bit)| &bit.name))?;
        candidates.retain(|(_, bit)| widths.get(&bit.name) == Some(&bit.width));
        let readable = FxHashMap::from_iter(candidates);

        let constants = model
            .symbols
            .iter()
            .flatten()
            .chain(&model.moves)
            .map(|bit| bit.var());
        let hidden = model
            .registers
            .iter()
            .copied()
            .filter(|latch| !readable.contains_key(latch))
            .chain(constants)
            .collect();

        Ok(Self {
            design,
            model,
            clock,
            readable,
            hidden,
            ports: IndexMap::new(),
            copied: FxHashSet::default(),
            declarations: String::new(),
            updates: String::new(),
            assertions: String::new(),
            labels: FxHashSet::default(),
        })
    }

    /// Whether a latch can be read, or be copied from what can.
    pub fn can_show(&self, latch: Var) -> bool {
        let mut pending = vec![latch];
        let mut seen = FxHashSet::default();
        while let Some(var) = pending.pop() {
            match self.model.aig[var] {
                _ if self.hidden.contains(&var) => return false,
                _ if self.readable.contains_key(&var) || !seen.insert(var) => {}
                Node::False => {}
                Node::And(a, b) => pending.extend([a.var(), b.var()]),
                Node::Latch {
                    next,
                    initial: Some(_),
                } => pending.push(next.var()),
                _ => return false,
            }
        }

        true
    }

    fn edge(&self) -> &'static str {
        if self.clock.is_negated() {
            "negedge clock"
        } else {
            "posedge clock"
        }
    }

    /// A node's text. What it is made of is declared first.
    fn bit(&mut self, lit: Lit) -> String {
        let var = lit.var();
        let not = |negates: bool| if negates { "!" } else { "" };
        if let Some(NamedBit {
            name,
            width,
            bit,
            is_negated,
        }) = self.readable.get(&var)
        {
            let port = self.ports.insert_full(name.clone(), *width).0;
            return format!(
                "{}{}_{port}[{bit}]",
                not(*is_negated != lit.is_negated()),
                identifier(name)
            );
        }

        match self.model.aig[var] {
            Node::False => return format!("1'b{}", u8::from(lit.is_negated())),
            _ if !self.copied.insert(var) => {}
            Node::And(a, b) => {
                let a = self.bit(a);
                let b = self.bit(b);
                _ = writeln!(self.declarations, "  logic m{var};");
                _ = writeln!(self.updates, "  assign m{var} = {a} && {b};");
            }
            Node::Latch { next, initial } => {
                _ = writeln!(
                    self.declarations,
                    "  logic m{var} = 1'b{};",
                    u8::from(initial == Some(true))
                );
                let next = self.bit(next);
                self.updates += &format!("  always @({}) m{var} <= {next};\n", self.edge());
            }
            Node::Input => unreachable!("it cannot be shown"),
        }

        format!("{}m{var}", not(lit.is_negated()))
    }

    fn fresh_label(&mut self, assertion: &str) -> String {
        let base = format!("{}_ahead", identifier(assertion));
        let numbered = (2..).map(|number| format!("{base}{number}"));
        std::iter::once(base.clone())
            .chain(numbered)
            .find(|label| self.labels.insert(label.clone()))
            .expect("numbers do not end")
    }

    /// Adds an assertion that the state is never in the set.
    pub fn add(
        &mut self,
        index: AssertionId,
        doomed: &DoomedSet,
        harness: &Harness,
    ) -> EarlyWarning {
        let assertion = &self.design.assertions[index];
        let label = self.fresh_label(&assertion.label);
        let branch = |(number, is_negated): Branch| match number {
            0 => format!("1'b{}", u8::from(is_negated)),
            _ => format!("{}n{number}", if is_negated { "!" } else { "" }),
        };

        // Yosys 0.23 reads neither `return` nor a declaration with a value here.
        let mut body: String = (1..=doomed.decisions.len())
            .map(|number| format!("    logic n{number};\n"))
            .collect();
        for (number, &(latch, if_set, if_clear)) in (1..).zip(&doomed.decisions) {
            _ = writeln!(
                body,
                "    n{number} = {} ? {} : {};",
                self.bit(Lit::of(latch)),
                branch(if_set),
                branch(if_clear)
            );
        }

        let active = |(number, (_, is_high)): (usize, &(String, bool))| {
            format!("{}reset{number}", if *is_high { "" } else { "!" })
        };
        let resets = harness.resets.iter().enumerate().map(active).join(" || ");
        let disable = if resets.is_empty() {
            resets
        } else {
            format!(" disable iff ({resets})")
        };

        let name = assertion
            .name
            .replace(|c: char| !c.is_ascii_graphic() || "\"\\%".contains(c), "_");
        self.assertions += &format!(
            "\n  // {}\n  function automatic logic {label}_is_doomed();\n{body}    \
             {label}_is_doomed = {};\n  endfunction\n  {label}: assert property (@({}){disable} \
             !{label}_is_doomed())\n    else $error(\"{name} is bound to fail\");\n",
            comment(&format!("Ahead of {}", assertion.text)),
            branch(doomed.root),
            self.edge(),
        );
        EarlyWarning {
            label,
            cycles: doomed.cycles,
            steps: doomed.steps,
            size: doomed.decisions.len(),
            is_complete: doomed.is_complete,
        }
    }

    pub fn text(&self, harness: &Harness) -> String {
        let is_clock =
            |net: &&Net| net.is_input && net.bits.iter().any(|bit| bit.var() == self.clock.var());
        let input = self
            .model
            .nets
            .iter()
            .find(is_clock)
            .expect("the clock is an input");

        let resets = harness
            .resets
            .iter()
            .enumerate()
            .map(|(number, (name, _))| (format!("reset{number}"), String::new(), name.clone()));

        let read = self.ports.iter().enumerate().map(|(port, (name, width))| {
            (
                format!("{}_{port}", identifier(name)),
                format!("[{}:0] ", width - 1),
                name.clone(),
            )
        });
        let ports = std::iter::once(("clock".to_owned(), String::new(), input.name.clone()))
            .chain(resets)
            .chain(read)
            .collect_vec();

        let body = [&self.declarations, &self.updates, &self.assertions]
            .into_iter()
            .join("");
        let top = &self.design.top().name;
        format!(
            "// {MARKER}. Do not edit.\n{DERIVED_FROM}{}\n// {PROMISE}\n\
             module {top}_look_ahead (\n{}\n);\n{}endmodule\n\n\
             bind {top} {top}_look_ahead u_look_ahead (\n{}\n);\n",
            fingerprint(self.design, None),
            ports
                .iter()
                .map(|(port, range, _)| format!("    input logic {range}{port}"))
                .join(",\n"),
            body,
            ports
                .iter()
                .map(|(port, _, name)| format!("    .{port}({name})"))
                .join(",\n"),
        )
    }
}
