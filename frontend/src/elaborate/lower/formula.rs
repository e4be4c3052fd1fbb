//! Questions about the form of an `.mtl` formula.

use crate::ast::{self, ExprKind, Temporal};

const FUTURE: [&str; 7] = [
    "always",
    "eventually",
    "next",
    "not",
    "until",
    "unless",
    "release",
];
pub(super) const QUANTIFIED: [&str; 10] =
    ["AG", "AF", "AX", "AU", "AW", "EG", "EF", "EX", "EU", "EW"];

/// A temporal operator's name and operands.
pub(super) fn temporal(formula: &ast::Expr) -> Option<(&str, Vec<&ast::Expr>)> {
    let ExprKind::Temporal(temporal) = &formula.kind else {
        return None;
    };
    match &**temporal {
        Temporal::Prefix(operator, _, body) => Some((operator, vec![body])),
        Temporal::Infix(operator, _, left, right) => Some((operator, vec![left, right])),
        Temporal::Pivot(_, _, body) => Some(("let", vec![body])),
        _ => None,
    }
}
/// Whether a formula speaks of later cycles.
pub(super) fn is_future(formula: &ast::Expr) -> bool {
    match &formula.kind {
        ExprKind::Temporal(temporal) => match &**temporal {
            Temporal::Prefix(operator, ..) | Temporal::Infix(operator, ..) => {
                FUTURE.contains(&&**operator) || QUANTIFIED.contains(&&**operator)
            }
            _ => true,
        },
        _ => formula.operands().into_iter().any(is_future),
    }
}
