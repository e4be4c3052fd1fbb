//! Processes with asynchronous sets and resets.
//!
//! `read_slang` takes one such signal, in one shape of `if`, and leaves undriven what only that
//! branch assigns. So a process gets a single wire as its trigger. Under it stands a copy of the
//! body for each of the signals, without the branches that it rules out, and on the clock's edge
//! stands the whole body.

use itertools::Itertools;
use rtlmon_frontend::Syntax;
use rtlmon_frontend::ast::{
    BinaryOp, EdgeKeyword, Event, Expr, ExprKind, Extent, ItemKind, Statement, StatementKind,
    UnaryOp,
};

use super::patch::Patch;

/// How the name of the one trigger begins.
pub const ASYNCHRONOUS: &str = "rtlmon_asynchronous";
/// After that name, this gives the wire that has a bit for each of the signals, high where it is
/// active.
pub const TRIGGERS: &str = "_triggers";

pub(super) fn merge_triggers(patch: &mut Patch) {
    let syntax = patch.syntax;
    for item in syntax.all_items() {
        let ItemKind::Process(_, process) = &item.kind else {
            continue;
        };
        let StatementKind::OnEvents(events, body) = &process.kind else {
            continue;
        };
        let is_plain_edge = |event: &Event| {
            event.edge.is_some_and(|edge| edge != EdgeKeyword::Edge) && event.enable.is_none()
        };
        if events.len() < 2 || !events.iter().all(is_plain_edge) || patch.is_gone(process.at) {
            continue;
        }

        let (triggers, others): (Vec<_>, Vec<_>) = events
            .iter()
            .partition(|event| is_tested(syntax, event, body));
        let [clock] = others[..] else { continue };
        let statements = innermost(syntax, body);
        let Some((first, last)) = statements.first().zip(statements.last()) else {
            continue;
        };

        let name = declare_trigger(patch, item.at, &triggers);
        let edge = if is_rising(clock) {
            "posedge"
        } else {
            "negedge"
        };
        let control = format!(
            "@({edge} {} or posedge {name})",
            patch.original(clock.signal.at)
        );

        patch.replace(
            Extent {
                start: process.at.start,
                end: body.at.start,
            },
            control,
        );

        let branches = asynchronous_branches(patch, &name, &triggers, statements);
        let whole = Extent {
            start: first.at.start,
            end: last.at.end,
        };
        patch.wrap(
            whole,
            &format!("if ({name}) begin {branches} end else begin"),
            "end",
        );
    }
}

/// Declares, before the process, a wire that is high while any trigger is active. Gives its name.
fn declare_trigger(patch: &mut Patch, process: Extent, triggers: &[&Event]) -> String {
    let name = patch.fresh(ASYNCHRONOUS);
    let level = |event: &&Event| {
        format!(
            "{}1'({})",
            if is_rising(event) { "" } else { "~" },
            patch.original(event.signal.at)
        )
    };

    let levels = triggers.iter().rev().map(level).join(", ");
    let wires = format!(
        "wire [{}:0] {name}{TRIGGERS} = {{{levels}}}; wire {name} = |{name}{TRIGGERS};",
        triggers.len() - 1
    );
    patch.add_items(process, &wires);
    name
}

/// The level that an operator gives, where the levels that are known decide it.
fn combine(operator: BinaryOp, a: Option<bool>, b: Option<bool>) -> Option<bool> {
    let decided_by = |level: bool| {
        if a == Some(level) || b == Some(level) {
            Some(level)
        } else {
            a.and(b)
        }
    };
    match operator {
        BinaryOp::LogicalOr | BinaryOp::Or => decided_by(true),
        BinaryOp::LogicalAnd | BinaryOp::And => decided_by(false),
        BinaryOp::Equal | BinaryOp::CaseEqual => Some(a? == b?),
        BinaryOp::NotEqual | BinaryOp::CaseNotEqual => Some(a? != b?),
        _ => None,
    }
}

fn is_rising(event: &Event) -> bool {
    event.edge == Some(EdgeKeyword::Posedge)
}

fn is_same(syntax: &Syntax, a: &Expr, b: &Expr) -> bool {
    let words = |expr: &Expr| {
        let texts = syntax.tokens_at(expr.at).iter().map(|token| &token.text);
        texts.filter(|text| *text != "(" && *text != ")")
    };
    words(a).eq(words(b))
}

/// Whether a condition in the body reads the event's signal.
fn is_tested(syntax: &Syntax, event: &Event, body: &Statement) -> bool {
    let mut pending = body
        .descendants()
        .into_iter()
        .flat_map(Statement::exprs)
        .collect_vec();

    while let Some(expr) = pending.pop() {
        match &expr.kind {
            _ if is_same(syntax, expr, &event.signal) => return true,
            ExprKind::Assign {
                value: Some(value), ..
            } if matches!(value.kind, ExprKind::Conditional(..)) => {
                pending.extend(value.operands().first());
            }
            _ => pending.extend(expr.operands()),
        }
    }

    false
}

/// Whether a block is only the scope of a `for` loop, and so has no `begin`.
fn is_loop(syntax: &Syntax, block: &Statement) -> bool {
    let mut words = syntax.tokens_at(block.at).iter();
    words
        .find(|token| token.is("begin") || token.is("for"))
        .is_some_and(|token| token.is("for"))
}

/// The statements inside the blocks that hold nothing else, whose variables both branches must
/// share.
fn innermost<'s>(syntax: &Syntax, statement: &'s Statement) -> &'s [Statement] {
    match &statement.kind {
        StatementKind::Block { body, .. } if !is_loop(syntax, statement) => match &body[..] {
            [only] => innermost(syntax, only),
            several => several,
        },
        _ => std::slice::from_ref(statement),
    }
}

fn asynchronous_branches(
    patch: &Patch,
    name: &str,
    triggers: &[&Event],
    statements: &[Statement],
) -> String {
    let branch = |position: usize| {
        // This one is active, and those before it are not.
        let levels = triggers[..=position].iter().enumerate();
        let known = levels
            .map(|(index, event)| (&event.signal, is_rising(event) == (index == position)))
            .collect();
        let copier = Copier { patch, known };

        let body = statements
            .iter()
            .map(|statement| copier.copy(statement))
            .join("\n");
        let test = if position + 1 < triggers.len() {
            format!("if ({name}{TRIGGERS}[{position}]) ")
        } else {
            String::new()
        };
        format!("{test}begin {body} end")
    };
    (0..triggers.len()).map(branch).join(" else ")
}

/// Copies statements, less what known levels rule out.
struct Copier<'c> {
    patch: &'c Patch<'c>,
    known: Vec<(&'c Expr, bool)>,
}

impl Copier<'_> {
    fn copy(&self, statement: &Statement) -> String {
        match &statement.kind {
            StatementKind::If(condition, then, otherwise) => {
                let otherwise = || {
                    otherwise
                        .as_ref()
                        .map(|otherwise| self.copy(otherwise))
                        .unwrap_or_default()
                };

                match self.level(condition) {
                    Some(true) => self.copy(then),
                    Some(false) => otherwise(),
                    None => {
                        let condition = self.patch.text(condition.at);
                        format!(
                            "if ({condition}) begin {} end else begin {} end",
                            self.copy(then),
                            otherwise()
                        )
                    }
                }
            }
            // A label cannot stand twice.
            StatementKind::Block { items, body, .. } if !is_loop(self.patch.syntax, statement) => {
                let items = items.iter().map(|item| self.patch.text(item.at)).join("\n");
                format!(
                    "begin {items} {} end",
                    body.iter().map(|inner| self.copy(inner)).join("\n")
                )
            }
            StatementKind::Expr(Expr {
                kind:
                    ExprKind::Assign {
                        value: Some(value), ..
                    },
                ..
            }) => {
                let head = self.patch.text(Extent {
                    start: statement.at.start,
                    end: value.at.start,
                });
                let tail = self.patch.text(Extent {
                    start: value.at.end,
                    end: statement.at.end,
                });
                format!("{head} {} {tail}", self.chosen(value))
            }
            _ => self.without_labels(statement.at),
        }
    }

    fn without_labels(&self, at: Extent) -> String {
        let tokens = &self.patch.syntax.tokens;
        let is_label = |index: &u32| {
            let keyword = &tokens[*index as usize - 1];
            tokens[*index as usize].is(":") && (keyword.is("begin") || keyword.is("end"))
        };

        let mut text = String::new();
        let mut start = at.start;
        for colon in (at.start + 1..at.end).filter(is_label) {
            text += &self.patch.text(Extent { start, end: colon });
            start = colon + 2;
        }
        text + &self.patch.text(Extent { start, end: at.end })
    }

    /// In `reset ? 0 : next`, the condition becomes a constant.
    fn chosen(&self, value: &Expr) -> String {
        let ExprKind::Conditional(condition, then, otherwise) = &value.kind else {
            return self.patch.text(value.at);
        };
        let condition = match self.level(condition) {
            Some(level) => format!("1'b{}", u8::from(level)),
            None => self.patch.text(condition.at),
        };
        format!(
            "(({condition}) ? {} : {})",
            self.chosen(then),
            self.chosen(otherwise)
        )
    }

    /// The value of a one-bit condition, if the known levels settle it.
    fn level(&self, condition: &Expr) -> Option<bool> {
        let syntax = self.patch.syntax;
        if let Some((_, level)) = self
            .known
            .iter()
            .find(|(signal, _)| is_same(syntax, signal, condition))
        {
            return Some(*level);
        }

        match &condition.kind {
            ExprKind::Number { value, .. } => value
                .to_u64()
                .filter(|&number| number < 2)
                .map(|number| number == 1),
            ExprKind::Fill(_) => ["'0", "'1"]
                .iter()
                .position(|fill| syntax.text(condition.at) == *fill)
                .map(|bit| bit == 1),
            ExprKind::Unary(UnaryOp::Not | UnaryOp::Invert, operand) => Some(!self.level(operand)?),
            ExprKind::Binary(operator, a, b) => combine(*operator, self.level(a), self.level(b)),
            _ => None,
        }
    }
}
