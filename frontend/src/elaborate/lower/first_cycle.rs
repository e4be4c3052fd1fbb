//! Tells an `.mtl` formula that speaks of every cycle from one that speaks only of the first.
//!
//! In temporal logic, `n < 10` is a claim about the first cycle. Its writer nearly always meant
//! every cycle, and would be told that it passed. So such a formula must begin with `initially`.

use rtlmon_support::{Diagnostic, Result};

use super::formula::as_temporal;
use super::lowerer::Lowerer;
use super::state::PropertyClient;
use crate::ast::{self, BinaryOp, ExprKind, MtlPrefix, Temporal, UnaryOp};
use crate::elaborate::eval::EnvId;

/// The operand of a prefix operator that has no bounds, if it is one of `operators`.
fn operand_of<'f>(formula: &'f ast::Expr, operators: &[MtlPrefix]) -> Option<&'f ast::Expr> {
    match as_temporal(formula)? {
        Temporal::MtlPrefix(operator, None, body) if operators.contains(operator) => Some(body),
        _ => None,
    }
}

/// The formula after an `initially`.
pub(super) fn initial_part(formula: &ast::Expr) -> Option<&ast::Expr> {
    operand_of(formula, &[MtlPrefix::Initially])
}

/// What must hold on every cycle, if the formula is an `always` or a conjunction of them.
pub(super) fn invariants(formula: &ast::Expr) -> Option<Vec<&ast::Expr>> {
    match &formula.kind {
        ExprKind::Binary(BinaryOp::LogicalAnd, left, right) => {
            Some([invariants(left)?, invariants(right)?].concat())
        }
        _ => operand_of(formula, &[MtlPrefix::Always, MtlPrefix::Ag]).map(|body| vec![body]),
    }
}

impl<'a, C: PropertyClient<'a>> Lowerer<'_, 'a, C> {
    /// An error unless the formula would mean the same with `always` before it.
    pub(super) fn check_every_cycle(&mut self, formula: &'a ast::Expr, env: EnvId) -> Result<()> {
        if self.lasts(formula, env, true) {
            Ok(())
        } else {
            Err(self.of_first_cycle(formula))
        }
    }

    fn of_first_cycle(&self, formula: &ast::Expr) -> Diagnostic {
        let text = self.eval.syntax.text(formula.at);
        self.eval
            .error(formula.at, "this formula speaks only of the first cycle")
            .help(format!("for every cycle, write `always ({text})`"))
            .help(format!("for the first alone, write `initially {text}`"))
    }

    /// Whether a formula that has this `value` on one cycle has it on all later ones too.
    fn lasts(&mut self, formula: &'a ast::Expr, env: EnvId, value: bool) -> bool {
        match &formula.kind {
            ExprKind::Unary(UnaryOp::Not, body) => self.lasts(body, env, !value),
            ExprKind::Binary(BinaryOp::Equivalent, left, right) => [true, false]
                .into_iter()
                .all(|value| self.lasts(left, env, value) && self.lasts(right, env, value)),
            ExprKind::Binary(operator, left, right) if operator.is_logical() => {
                self.lasts(left, env, value != (*operator == BinaryOp::Implies))
                    && self.lasts(right, env, value)
            }
            ExprKind::Temporal(temporal) => {
                let Temporal::MtlPrefix(operator, bounds, body) = &**temporal else {
                    return false;
                };
                let is_endless = bounds.as_ref().is_none_or(|bounds| {
                    bounds
                        .high
                        .as_ref()
                        .is_some_and(|high| self.eval.is_unbounded(high, env))
                });

                // What holds on some path may not hold on the path that a run takes, and the same
                // for a false `A`.
                use MtlPrefix as P;
                match (operator, value) {
                    (P::Not, _) => self.lasts(body, env, !value),
                    (P::Always | P::Ag, true) | (P::Eventually | P::Ef, false) if is_endless => {
                        true
                    }
                    (P::Always | P::Eventually | P::Next, _)
                    | (P::Ag | P::Af | P::Ax, true)
                    | (P::Eg | P::Ef | P::Ex, false) => self.lasts(body, env, value),
                    _ => false,
                }
            }
            _ => false,
        }
    }
}
