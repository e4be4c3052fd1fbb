//! What several rewrites ask of the syntax tree.

use rtlmon_frontend::Syntax;
use rtlmon_frontend::ast::{
    self, Declaration, Declarator, Expr, ExprKind, Extent, Item, ItemKind, Statement,
    StatementKind, TypeKind, Unit,
};

pub(super) fn declaration(item: &Item) -> Option<&Declaration> {
    if let ItemKind::Declaration(declaration) = &item.kind {
        Some(declaration)
    } else {
        None
    }
}

/// Each name that a unit declares outside its processes and functions.
pub(super) fn declarators(unit: &Unit) -> impl Iterator<Item = (&Declaration, &Declarator)> {
    let declarations = ast::all_items(&unit.items)
        .into_iter()
        .filter_map(declaration);
    declarations.flat_map(|declaration| {
        declaration
            .names
            .iter()
            .map(move |name| (declaration, name))
    })
}

/// Every statement of every process, function and task.
pub(super) fn statements(syntax: &Syntax) -> impl Iterator<Item = &Statement> {
    let bodies = syntax.all_items().flat_map(|item| match &item.kind {
        ItemKind::Process(_, body) => std::slice::from_ref(body),
        ItemKind::Function(function) => &function.body[..],
        _ => &[],
    });
    bodies.flat_map(Statement::descendants)
}

/// How the names begin of the system tasks that change no variable.
const REPORTING_TASKS: [&str; 19] = [
    "$display",
    "$write",
    "$strobe",
    "$monitor",
    "$fdisplay",
    "$fwrite",
    "$fstrobe",
    "$fmonitor",
    "$fflush",
    "$fclose",
    "$info",
    "$warning",
    "$error",
    "$fatal",
    "$stop",
    "$finish",
    "$dump",
    "$timeformat",
    "$assert",
];

pub(super) fn reports(statement: &Statement) -> bool {
    let StatementKind::Expr(Expr {
        kind: ExprKind::SystemCall(task, _),
        ..
    }) = &statement.kind
    else {
        return false;
    };
    REPORTING_TASKS.iter().any(|start| task.starts_with(start))
}

/// Whether one run of a statement can reach `then` once it has done all of `first`.
pub(super) fn may_follow(statement: &Statement, first: Extent, then: Extent) -> bool {
    let repeats = matches!(
        statement.kind,
        StatementKind::Loop { .. } | StatementKind::Repeat(..) | StatementKind::Foreach(..)
    );
    let shared = statement
        .children()
        .into_iter()
        .find(|child| child.at.contains(first) && child.at.contains(then));
    match shared {
        _ if repeats => true,
        Some(child) => may_follow(child, first, then),
        None => matches!(statement.kind, StatementKind::Block { .. }) && first.end <= then.start,
    }
}

/// Whether a declaration's type is one of these keywords.
pub(super) fn has_type(declaration: &Declaration, keywords: &[&str]) -> bool {
    matches!(&declaration.data_type.kind, TypeKind::Keyword(word) if keywords.contains(&&**word))
}

/// The value of a literal.
pub(super) fn number(expr: &Expr) -> Option<u64> {
    if let ExprKind::Number { value, .. } = &expr.kind {
        value.to_u64()
    } else {
        None
    }
}
