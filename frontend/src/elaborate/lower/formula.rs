//! Questions about the form of an `.mtl` formula.

use crate::ast::{self, ExprKind, MtlPrefix, Quantifier, Spelled, Temporal};

/// Whether a formula speaks of later cycles.
pub(super) fn is_future(formula: &ast::Expr) -> bool {
    match as_temporal(formula) {
        Some(Temporal::MtlPrefix(operator, ..)) => {
            operator.looks_ahead() || *operator == MtlPrefix::Not
        }
        Some(Temporal::MtlInfix(operator, ..)) => operator.looks_ahead(),
        Some(_) => true,
        None => formula.operands().into_iter().any(is_future),
    }
}

pub(super) fn as_temporal(formula: &ast::Expr) -> Option<&Temporal> {
    match &formula.kind {
        ExprKind::Temporal(temporal) => Some(temporal),
        _ => None,
    }
}

/// The operands of a formula, whether its operator is temporal or not.
pub(super) fn subformulas(formula: &ast::Expr) -> Vec<&ast::Expr> {
    match as_temporal(formula) {
        Some(Temporal::MtlPrefix(_, _, body) | Temporal::Pivot(_, _, body)) => vec![body],
        Some(Temporal::MtlInfix(_, _, left, right)) => vec![left, right],
        _ => formula.operands(),
    }
}

/// An operator's path quantifier, with the operator's spelling.
pub(super) fn quantifier(temporal: &Temporal) -> Option<(Quantifier, &'static str)> {
    match temporal {
        Temporal::MtlPrefix(operator, ..) => Some((operator.quantifier()?, operator.spelling())),
        Temporal::MtlInfix(operator, ..) => Some((operator.quantifier()?, operator.spelling())),
        _ => None,
    }
}

/// The error for any other operator between formulas about the future.
pub(super) const NO_CONNECTIVE: &str =
    "only !, &&, ||, -> and <-> can join formulas about the future";
