//! `.mtl` formulas with path quantifiers to CTL.
//!
//! A trace can only be held to such a formula without its quantifiers. That is weaker: every run of
//! a system may end in `always p` while `AF AG p` is false. So for a proof the formula is kept as
//! it was written.

use rtlmon_support::{Diagnostic, Result};

use super::formula::{NO_CONNECTIVE, as_temporal, is_future, quantifier, subformulas};
use super::lowerer::Lowerer;
use super::state::PropertyClient;
use crate::ast::{
    self, BinaryOp, Bounds, ExprKind, Extent, MtlInfix, MtlPrefix, Quantifier, Spelled, Temporal,
    UnaryOp,
};
use crate::elaborate::eval::EnvId;
use crate::{Branching, Ctl, Path};

/// `And` if `both`, and otherwise `Or`.
fn join(both: bool, left: Ctl, right: Ctl) -> Ctl {
    let join = if both { Ctl::And } else { Ctl::Or };
    join(left.into(), right.into())
}

impl<'a, C: PropertyClient<'a>> Lowerer<'_, 'a, C> {
    /// `deadlock` is a keyword only where the design has no such name.
    fn is_deadlock(&mut self, formula: &'a ast::Expr, env: EnvId) -> bool {
        matches!(&formula.kind, ExprKind::Name(name) if name == "deadlock")
            && self.eval.meaning(formula, env).is_err()
    }

    pub(super) fn has_quantifier(&mut self, formula: &'a ast::Expr, env: EnvId) -> bool {
        as_temporal(formula).and_then(quantifier).is_some()
            || self.is_deadlock(formula, env)
            || subformulas(formula)
                .into_iter()
                .any(|operand| self.has_quantifier(operand, env))
    }

    /// Whether each quantifier is an `A` that stands where the formula speaks of all runs anyway.
    fn is_linear(&mut self, formula: &'a ast::Expr, env: EnvId) -> bool {
        use MtlPrefix as P;
        match (&formula.kind, as_temporal(formula)) {
            (_, Some(Temporal::MtlPrefix(P::Ag | P::Ax | P::Always | P::Next, _, body))) => {
                self.is_linear(body, env)
            }
            (_, Some(Temporal::Pivot(_, _, body))) => self.is_linear(body, env),
            (_, Some(Temporal::MtlPrefix(P::Af, _, body))) => !self.has_quantifier(body, env),
            (_, Some(Temporal::MtlInfix(MtlInfix::Au | MtlInfix::Aw, _, left, right))) => {
                !self.has_quantifier(left, env) && !self.has_quantifier(right, env)
            }
            (ExprKind::Binary(BinaryOp::LogicalAnd, left, right), _) => {
                self.is_linear(left, env) && self.is_linear(right, env)
            }
            (ExprKind::Binary(BinaryOp::LogicalOr, left, right), _)
                if !(is_future(left) && is_future(right)) =>
            {
                self.is_linear(left, env) && self.is_linear(right, env)
            }
            (ExprKind::Binary(BinaryOp::Implies, left, right), _) if !is_future(left) => {
                !self.has_quantifier(left, env) && self.is_linear(right, env)
            }
            _ => !self.has_quantifier(formula, env),
        }
    }

    /// There is none where the property tree says all that the formula does, and CTL cannot say it.
    pub(super) fn branching(
        &mut self,
        written: &'a ast::Expr,
        env: EnvId,
    ) -> Result<Option<Branching>> {
        if !self.eval.syntax.keeps_branching || !self.has_quantifier(written, env) {
            return Ok(None);
        }
        let is_linear = self.is_linear(written, env);

        // An outermost `always` needs no quantifier.
        let formula = match as_temporal(written) {
            Some(Temporal::MtlPrefix(MtlPrefix::Always, bounds, body)) => {
                self.prefix_path(MtlPrefix::Ag, bounds.as_ref(), body, written.at, env, true)
            }
            _ => self.ctl(written, env, true),
        };
        match formula {
            Err(_) if is_linear => Ok(None),
            formula => Ok(Some(Branching {
                formula: formula?,
                is_linear,
            })),
        }
    }

    /// The formula if it `holds`, and otherwise its negation.
    fn ctl(&mut self, written: &'a ast::Expr, env: EnvId, holds: bool) -> Result<Ctl> {
        self.descend(written.at, |this| {
            if this.is_deadlock(written, env) {
                return Ok(Ctl::Deadlock(holds));
            }
            if !is_future(written) && !this.has_quantifier(written, env) {
                return Ok(Ctl::Is(this.term(written, env)?, holds));
            }

            match &written.kind {
                ExprKind::Unary(UnaryOp::Not, body) => this.ctl(body, env, !holds),
                ExprKind::Binary(BinaryOp::Equivalent, left, right) => {
                    let with = join(
                        true,
                        this.ctl(left, env, true)?,
                        this.ctl(right, env, holds)?,
                    );
                    let without = join(
                        true,
                        this.ctl(left, env, false)?,
                        this.ctl(right, env, !holds)?,
                    );
                    Ok(join(false, with, without))
                }
                ExprKind::Binary(operator, left, right) if operator.is_logical() => {
                    let left = this.ctl(left, env, holds != (*operator == BinaryOp::Implies))?;
                    let right = this.ctl(right, env, holds)?;
                    Ok(join(
                        holds == (*operator == BinaryOp::LogicalAnd),
                        left,
                        right,
                    ))
                }
                ExprKind::Temporal(temporal) => this.temporal_ctl(temporal, written.at, env, holds),
                _ => Err(this.eval.error(written.at, NO_CONNECTIVE)),
            }
        })
    }

    fn temporal_ctl(
        &mut self,
        temporal: &'a Temporal,
        at: Extent,
        env: EnvId,
        holds: bool,
    ) -> Result<Ctl> {
        match temporal {
            Temporal::MtlPrefix(MtlPrefix::Not, None, body) => self.ctl(body, env, !holds),
            Temporal::MtlPrefix(operator, bounds, body) => {
                self.prefix_path(*operator, bounds.as_ref(), body, at, env, holds)
            }
            Temporal::MtlInfix(operator, bounds, left, right) => {
                self.infix_path(*operator, bounds.as_ref(), [left, right], at, env, holds)
            }
            _ => {
                let message = "a pivot or a comma cannot stand in a branching-time formula";
                Err(self.eval.error(at, message))
            }
        }
    }

    /// `F p` is `true U p`, and `G p` its dual. `AX[1:3] p` wants `p` on each of those cycles, as
    /// `next` does.
    fn prefix_path(
        &mut self,
        operator: MtlPrefix,
        bounds: Option<&'a Bounds>,
        body: &'a ast::Expr,
        at: Extent,
        env: EnvId,
        holds: bool,
    ) -> Result<Ctl> {
        let Some(paths) = operator.quantifier() else {
            return Err(self.unquantified(operator.spelling(), at));
        };

        let range = self.mtl_range(bounds, operator.linear() == MtlPrefix::Next, env, at)?;
        let is_until = (operator.linear() == MtlPrefix::Eventually) == holds;
        Ok(Ctl::Path(Box::new(Path {
            on_all: (paths == Quantifier::All) == holds,
            is_until,
            range,
            left: Ctl::constant(is_until),
            right: self.ctl(body, env, holds)?,
        })))
    }

    /// `p W q` is `q` releasing `p || q`.
    fn infix_path(
        &mut self,
        operator: MtlInfix,
        bounds: Option<&'a Bounds>,
        [left, right]: [&'a ast::Expr; 2],
        at: Extent,
        env: EnvId,
        holds: bool,
    ) -> Result<Ctl> {
        let Some(paths) = operator.quantifier() else {
            return Err(self.unquantified(operator.spelling(), at));
        };
        let is_until = operator.linear() == MtlInfix::Until;
        if !is_until && bounds.is_some() {
            return Err(self.eval.error(at, "`W` takes no bounds"));
        }

        let range = self.mtl_range(bounds, false, env, at)?;
        let mut first = self.ctl(left, env, holds)?;
        let mut second = self.ctl(right, env, holds)?;
        if !is_until {
            second = join(!holds, first, second);
            first = self.ctl(right, env, holds)?;
        }
        Ok(Ctl::Path(Box::new(Path {
            on_all: (paths == Quantifier::All) == holds,
            is_until: is_until == holds,
            range,
            left: first,
            right: second,
        })))
    }

    fn unquantified(&self, operator: &str, at: Extent) -> Diagnostic {
        let message = format!("`{operator}` cannot be mixed with path quantifiers here");
        self.eval
            .error(at, message)
            .help("give each operator about the future its own, as in `AF p` or `E[p U q]`")
    }
}
