//! Takes out of processes what has no gates, and marks the variables that gates would not show
//! truly.

use itertools::Itertools;
use rtlmon_frontend::ast::{
    self, Declares, Event, Expr, ExprKind, Extent, Item, ItemKind, ProcessKeyword, Statement,
    StatementKind, Unit,
};
use rtlmon_frontend::lexer::{Kind, Token};
use rtlmon_frontend::{Syntax, Writes};
use rtlmon_support::{Diagnostic, Result};
use rustc_hash::FxHashSet;

use super::order::read_too_early;
use super::patch::Patch;
use super::walk::{declaration, declarators, has_type, reports, statements};

fn has_effect(body: &Statement) -> bool {
    let acts = |statement: &&Statement| {
        matches!(
            statement.kind,
            StatementKind::Expr(_) | StatementKind::Opaque(_)
        )
    };
    body.descendants()
        .into_iter()
        .filter(acts)
        .any(|statement| !reports(statement))
}

/// Whether it waits anywhere but at its head, or waits at all on its way to an initial value.
fn is_timed(syntax: &Syntax, keyword: ProcessKeyword, body: &Statement) -> bool {
    let waits = |at: Extent| {
        syntax
            .tokens_at(at)
            .iter()
            .any(|token| token.is("@") || token.is("wait"))
    };
    match (keyword, &body.kind) {
        (ProcessKeyword::Initial, _) => {
            waits(body.at) || syntax.tokens_at(body.at).iter().any(|token| token.is("#"))
        }
        (_, StatementKind::OnEvents(_, inner)) => waits(inner.at),
        _ => keyword == ProcessKeyword::Always,
    }
}

/// The target of each assignment, and whether it is blocking.
fn assignments(body: &Statement) -> impl Iterator<Item = (&Expr, bool)> {
    body.descendants()
        .into_iter()
        .flat_map(Statement::exprs)
        .filter_map(|expr| match &expr.kind {
            ExprKind::Assign {
                target,
                is_blocking,
                ..
            } => Some((&**target, *is_blocking)),
            _ => None,
        })
}

pub(super) fn simplify(patch: &mut Patch) {
    let syntax = patch.syntax;
    // A violation is only a warning, and the first arm that matches still wins.
    for (index, token) in (0..).zip(&syntax.tokens) {
        if token.kind == Kind::Keyword && matches!(&*token.text, "unique" | "unique0" | "priority")
        {
            patch.replace(Extent::token(index), "");
        }
    }
    for statement in statements(syntax).filter(|statement| reports(statement)) {
        patch.replace(statement.at, "begin end");
    }

    for item in syntax.all_items() {
        let ItemKind::Process(keyword, ref body) = item.kind else {
            continue;
        };
        if keyword == ProcessKeyword::Final || !has_effect(body) || is_timed(syntax, keyword, body)
        {
            patch.replace_item(item.at, "");
        } else if keyword == ProcessKeyword::Initial {
            for (target, _) in assignments(body).filter(|(_, is_blocking)| !is_blocking) {
                patch.replace(Extent::token(target.at.end), "=");
            }
        }
    }
}

/// Adds a wire beside each such variable, with an attribute that says what is the matter.
pub(super) fn mark_unreliable(patch: &mut Patch) -> Result<()> {
    let syntax = patch.syntax;
    let writes = Writes::new(syntax);
    for unit in syntax.units() {
        let signals = Signals::of(syntax, unit, &writes);
        for item in ast::all_items(&unit.items) {
            match &item.kind {
                ItemKind::Process(keyword, body) if *keyword != ProcessKeyword::Final => {
                    signals.mark(patch, item, *keyword, body)?
                }
                ItemKind::Function(task)
                    if syntax.tokens_at(item.at).iter().any(|token| token.is("@")) =>
                {
                    let message = format!(
                        "the task `{}` waits for an event, which gates cannot do",
                        task.name
                    );
                    return Err(Diagnostic::new(message).help("hide it with `ifndef SYNTHESIS"));
                }
                _ => {}
            }
        }
    }

    Ok(())
}

/// The variables and nets of a module.
struct Signals<'s> {
    syntax: &'s Syntax,
    unit: &'s Unit,
    writes: &'s Writes<'s>,
    all: FxHashSet<&'s str>,
    /// Those that hold bits.
    integral: FxHashSet<&'s str>,
    /// Variables that only get an initial value, as a ROM does.
    fixed: FxHashSet<&'s str>,
}

impl<'s> Signals<'s> {
    fn of(syntax: &'s Syntax, unit: &'s Unit, writes: &'s Writes<'s>) -> Self {
        let mut all = FxHashSet::default();
        let mut integral = FxHashSet::default();
        for (declaration, name) in declarators(unit) {
            let is_other = has_type(
                declaration,
                &["real", "realtime", "shortreal", "string", "event"],
            );
            if matches!(declaration.declares, Declares::Variable | Declares::Net) {
                all.insert(&*name.name);
                integral.extend((!is_other).then_some(&*name.name));
            }
        }

        let written = |is_initial: bool| -> FxHashSet<&str> {
            let bodies =
                ast::all_items(&unit.items)
                    .into_iter()
                    .filter_map(|item| match &item.kind {
                        ItemKind::Process(keyword, body)
                            if (*keyword == ProcessKeyword::Initial) == is_initial =>
                        {
                            Some(body)
                        }
                        _ => None,
                    });
            bodies
                .flat_map(|body| writes.of_statement(body))
                .map(|name| &**name)
                .collect()
        };

        Self {
            syntax,
            unit,
            writes,
            all,
            integral,
            fixed: &written(true) - &written(false),
        }
    }

    fn mark(
        &self,
        patch: &mut Patch,
        item: &Item,
        keyword: ProcessKeyword,
        body: &'s Statement,
    ) -> Result<()> {
        let written = self
            .writes
            .of_statement(body)
            .into_iter()
            .map(|name| &**name)
            .unique()
            .collect_vec();

        let mark_faulty = |patch: &mut Patch, fault: &str| {
            let attribute = format!("rtlmon_fault = \"{fault}\"");
            self.add_markers(patch, item, &written, &attribute);
        };

        if is_timed(patch.syntax, keyword, body) {
            let fault = "is written by a process with delays or waits, which gates cannot follow";
            if let Some(name) = written.iter().find(|name| !self.all.contains(*name)) {
                let message = format!("in `{}`, something of `{name}` {fault}", self.unit.name);
                return Err(Diagnostic::new(message).help("name the design under test with --top"));
            }
            mark_faulty(patch, fault);
            return Ok(());
        }

        let (events, inner) = match &body.kind {
            _ if keyword == ProcessKeyword::Initial => return Ok(()),
            StatementKind::OnEvents(events, inner) => (&events[..], &**inner),
            _ => (&[][..], body),
        };
        if events.iter().any(|event| event.edge.is_some()) {
            let blocking = assignments(inner).filter(|(_, is_blocking)| *is_blocking);
            let raced = blocking
                .flat_map(|(target, _)| target.root_names())
                .map(|name| &**name);
            let raced = raced
                .filter(|name| written.contains(name))
                .unique()
                .collect_vec();
            self.add_markers(patch, item, &raced, "rtlmon_races");
        } else if let Some(missing) = self.unlisted(patch.syntax, events, inner, &written) {
            let missing = missing.trim_start_matches('\\').escape_default();
            let fault = format!(
                "is written by a process whose sensitivity list lacks `{missing}`; \
                 write `always @*`"
            );
            mark_faulty(patch, &fault);
        } else if let Some(early) = read_too_early(self.syntax, self.writes, inner) {
            let early = early.trim_start_matches('\\').escape_default();
            let fault = format!(
                "is written by a combinational process that reads `{early}` before it assigns it"
            );
            mark_faulty(patch, &fault);
        }

        Ok(())
    }

    /// A signal that a process reads and does not wake for. Gates would follow it, and a simulator
    /// would not.
    fn unlisted<'t>(
        &self,
        syntax: &'t Syntax,
        events: &[Event],
        body: &Statement,
        written: &[&str],
    ) -> Option<&'t str> {
        let listed = events
            .iter()
            .flat_map(|event| syntax.tokens_at(event.signal.at))
            .collect_vec();

        let blocks = body
            .descendants()
            .into_iter()
            .flat_map(|statement| match &statement.kind {
                StatementKind::Block { items, .. } => &items[..],
                _ => &[],
            });
        let local = blocks
            .filter_map(declaration)
            .flat_map(|declared| &declared.names)
            .collect_vec();

        let is_missing = |token: &Token| {
            let name = &*token.text;
            let is_own = written.contains(&name) || local.iter().any(|local| local.name == name);
            self.all.contains(name)
                && !self.fixed.contains(name)
                && !is_own
                && !listed.iter().any(|event| event.is(name))
        };

        let mut pairs = syntax.tokens[body.at.start as usize - 1..body.at.end as usize]
            .iter()
            .tuple_windows();
        let found = pairs.find(|(before, token)| !before.is(".") && is_missing(token));
        found
            .filter(|_| !events.is_empty())
            .map(|(_, token)| &*token.text)
    }

    fn add_markers(&self, patch: &mut Patch, item: &Item, names: &[&str], attribute: &str) {
        for name in names.iter().filter(|name| self.integral.contains(*name)) {
            let marker = patch.fresh("rtlmon_marker");
            patch.add_items(
                item.at,
                &format!(
                    "(* {attribute} *) wire [$bits({name} )-1:0] {marker} = {{>>{{{name} }}}};"
                ),
            );
        }
    }
}
