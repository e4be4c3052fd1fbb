//! Takes assertions, and what only they use, out of every module.

use rtlmon_frontend::Syntax;
use rtlmon_frontend::ast::{self, Assertion, Extent, Item, ItemKind, Statement, StatementKind};

use super::render::Edits;
use crate::circuit::identifier;

pub(super) fn strip(syntax: &Syntax) -> Edits {
    let mut edits = Edits::default();
    strip_items(syntax, &syntax.items, false, &mut edits);
    edits
}

fn note(assertion: &Assertion) -> String {
    let label = assertion.label.as_ref().map_or(assertion.keyword.to_string(), |label| identifier(label));
    format!("/* rtlmon took out: {label} */")
}

/// Whether nothing is left of a statement without its assertions.
fn only_asserts(statement: &Statement) -> bool {
    let statements = statement.descendants();
    statements.iter().any(|statement| matches!(statement.kind, StatementKind::Assertion(_)))
        && !statements
            .iter()
            .any(|statement| matches!(statement.kind, StatementKind::Expr(_) | StatementKind::Opaque(_)))
}

/// `is_alone` says that the item is the whole body of a generate construct, which must not be left empty.
fn strip_items(syntax: &Syntax, items: &[Item], is_alone: bool, edits: &mut Edits) {
    let has = |at: Extent, words: &[&str]| syntax.tokens_at(at).iter().any(|token| words.contains(&&*token.text));
    for item in items {
        let left = match &item.kind {
            ItemKind::Assertion(assertion) => Some(note(assertion)),
            ItemKind::Template(template)
                if template.keyword != "let" || !is_used_in_logic(syntax, &template.name, items) =>
            {
                Some(String::new())
            }
            ItemKind::Bind(_) | ItemKind::DefaultDisable(_) => Some(String::new()),
            ItemKind::Clocking { .. } if !has(item.at, &["input", "output", "inout"]) => Some(String::new()),
            ItemKind::Unreadable { .. }
                if has(item.at, &["assert", "assume", "cover", "restrict", "endproperty", "endsequence"]) =>
            {
                Some(String::new())
            }
            ItemKind::Process(_, body) if only_asserts(body) => {
                Some("/* rtlmon took out: a block of assertions */".to_owned())
            }
            _ => None,
        };
        match (left, &item.kind) {
            (Some(left), _) => edits.replace(item.at, if is_alone { format!("begin {left} end") } else { left }),
            (_, ItemKind::Unit(unit)) => strip_items(syntax, &unit.items, false, edits),
            (_, ItemKind::Clocking { items, .. }) => strip_items(syntax, items, false, edits),
            (_, ItemKind::Generate(generate)) => {
                generate
                    .blocks()
                    .iter()
                    .for_each(|block| strip_items(syntax, &block.items, block.end.is_none(), edits));
            }
            (_, ItemKind::Process(_, body)) => strip_statement(body, edits),
            (_, ItemKind::Function(function)) => {
                function.body.iter().for_each(|statement| strip_statement(statement, edits))
            }
            _ => {}
        }
    }
}

fn is_used_in_logic(syntax: &Syntax, name: &str, items: &[Item]) -> bool {
    let is_logic = |item: &&Item| match &item.kind {
        ItemKind::Process(_, body) => !only_asserts(body),
        kind => matches!(
            kind,
            ItemKind::Assign(_) | ItemKind::Declaration(_) | ItemKind::Function(_) | ItemKind::Instantiation(_)
        ),
    };
    ast::all_items(items)
        .into_iter()
        .filter(is_logic)
        .any(|item| syntax.tokens_at(item.at).iter().any(|token| token.is(name)))
}

fn strip_statement(statement: &Statement, edits: &mut Edits) {
    for inner in statement.descendants() {
        if let StatementKind::Assertion(assertion) = &inner.kind {
            edits.replace(inner.at, format!("begin {} end", note(assertion)));
        }
    }
}
