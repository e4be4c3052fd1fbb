//! The assignments of a module, each with the conditions that a table may know it by.

use itertools::Itertools;

use crate::Syntax;
use crate::ast::{self, ExprKind, Extent, ItemKind, Statement, StatementKind};

#[derive(Clone)]
pub(super) struct Candidate<'a> {
    pub item: &'a ast::Item,
    pub at: Extent,
    pub target: &'a ast::Expr,
    pub value: &'a ast::Expr,
    pub is_blocking: bool,
    pub statement: Option<Extent>,
    /// The conditions around it, without spaces, outermost first.
    pub conditions: Vec<String>,
    /// The declarations of the blocks around it.
    pub blocks: Vec<&'a [ast::Item]>,
}

impl<'a> Candidate<'a> {
    /// The same surroundings with an expression in them, if it is a plain assignment.
    fn with(&self, assignment: &'a ast::Expr) -> Option<Self> {
        let ExprKind::Assign {
            target,
            operator: None,
            value: Some(value),
            is_blocking,
        } = &assignment.kind
        else {
            return None;
        };
        Some(Self {
            at: assignment.at,
            target,
            value,
            is_blocking: *is_blocking,
            ..self.clone()
        })
    }
}

/// Source text as it is compared: without spaces or outer parentheses.
pub(super) fn squeezed(syntax: &Syntax, at: Extent) -> String {
    let text = syntax.text(at).replace(' ', "");
    match text
        .strip_prefix('(')
        .and_then(|inner| inner.strip_suffix(')'))
    {
        Some(inner) if !inner.contains(['(', ')']) => inner.to_owned(),
        _ => text,
    }
}

/// Every plain assignment of a module, and the declaration of the net `target` if that assigns it.
pub(super) fn assignments<'a>(
    syntax: &Syntax,
    unit: &'a ast::Unit,
    target: &'a ast::Expr,
) -> Vec<Candidate<'a>> {
    let wanted = squeezed(syntax, target.at);
    let mut all = Vec::new();
    for item in ast::all_items(&unit.items) {
        let outside = Candidate {
            item,
            at: item.at,
            target,
            value: target,
            is_blocking: true,
            statement: None,
            conditions: vec![],
            blocks: vec![],
        };
        match &item.kind {
            ItemKind::Process(keyword, body) if keyword.repeats() => {
                collect(syntax, body, &outside, &mut all)
            }
            ItemKind::Assign(assignments) => all.extend(
                assignments
                    .iter()
                    .filter_map(|assignment| outside.with(assignment)),
            ),
            ItemKind::Declaration(ast::Declaration {
                declares: ast::Declares::Net,
                direction: None,
                names,
                ..
            }) => {
                let own = names
                    .iter()
                    .filter(|net| net.name == wanted)
                    .filter_map(|net| Some((net.at, net.value.as_ref()?)));
                all.extend(own.map(|(at, value)| Candidate {
                    at,
                    value,
                    ..outside.clone()
                }));
            }
            _ => {}
        }
    }
    all
}

fn collect<'a>(
    syntax: &Syntax,
    statement: &'a Statement,
    around: &Candidate<'a>,
    found: &mut Vec<Candidate<'a>>,
) {
    if let StatementKind::Expr(assignment) = &statement.kind {
        found.extend(around.with(assignment).map(|own| Candidate {
            statement: Some(statement.at),
            ..own
        }));
    }

    for (position, inner) in statement.children().into_iter().enumerate() {
        let mut inside = around.clone();
        inside
            .conditions
            .extend(condition_of_arm(syntax, statement, position));
        if let StatementKind::Block { items, .. } = &statement.kind {
            inside.blocks.push(items);
        }
        collect(syntax, inner, &inside, found);
    }
}

/// What chooses one arm of an `if` or a `case`, as a table's `when` writes it.
fn condition_of_arm(syntax: &Syntax, statement: &Statement, arm: usize) -> Option<String> {
    Some(match &statement.kind {
        StatementKind::If(condition, ..) if arm == 0 => squeezed(syntax, condition.at),
        StatementKind::If(condition, ..) => {
            let text = squeezed(syntax, condition.at);
            let negated = match condition.kind {
                ExprKind::Binary(..) | ExprKind::Conditional(..) => format!("!({text})"),
                _ => format!("!{text}"),
            };
            negated.trim_start_matches("!!").to_owned()
        }
        StatementKind::Case(_, _, arms) if arms[arm].0.is_empty() => "default".to_owned(),
        StatementKind::Case(_, _, arms) => arms[arm]
            .0
            .iter()
            .map(|label| squeezed(syntax, label.at))
            .join(","),
        _ => return None,
    })
}
