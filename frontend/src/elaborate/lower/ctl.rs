//! `.mtl` formulas with path quantifiers to CTL.
//!
//! A trace can only be held to such a formula without its quantifiers. That is weaker: every run of
//! a system may end in `always p` while `AF AG p` is false. So for a proof the formula is kept as
//! it was written.

use rtlmon_support::Result;

use super::formula::{QUANTIFIED, is_future, temporal};
use super::lowerer::Lowerer;
use super::state::PropertyClient;
use crate::ast::{self, ExprKind, Temporal};
use crate::elaborate::eval::EnvId;
use crate::{Branching, Ctl, Path};

impl<'a, C: PropertyClient<'a>> Lowerer<'_, 'a, C> {
    /// `deadlock` is a keyword only where the design has no such name.
    fn is_deadlock(&mut self, formula: &'a ast::Expr, env: EnvId) -> bool {
        matches!(&formula.kind, ExprKind::Name(name) if name == "deadlock")
            && self.eval.meaning(formula, env).is_err()
    }

    pub(super) fn has_quantifier(&mut self, formula: &'a ast::Expr, env: EnvId) -> bool {
        let (operator, operands) = temporal(formula).unwrap_or_else(|| ("", formula.operands()));
        QUANTIFIED.contains(&operator)
            || self.is_deadlock(formula, env)
            || operands
                .into_iter()
                .any(|operand| self.has_quantifier(operand, env))
    }

    /// Whether each quantifier is an `A` that stands where the formula speaks of all runs anyway.
    fn is_linear(&mut self, formula: &'a ast::Expr, env: EnvId) -> bool {
        match (&formula.kind, temporal(formula)) {
            (_, Some(("AG" | "AX" | "always" | "next" | "let", body))) => {
                self.is_linear(body[0], env)
            }
            (_, Some(("AF" | "AU" | "AW", operands))) => {
                !operands.into_iter().any(|p| self.has_quantifier(p, env))
            }
            (ExprKind::Binary(operator, left, right), _)
                if operator == "&&"
                    || operator == "||" && !(is_future(left) && is_future(right)) =>
            {
                self.is_linear(left, env) && self.is_linear(right, env)
            }
            (ExprKind::Binary(operator, left, right), _)
                if operator == "->" && !is_future(left) =>
            {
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
        match self.ctl(written, env, true, true) {
            Err(_) if is_linear => Ok(None),
            formula => Ok(Some(Branching {
                formula: formula?,
                is_linear,
            })),
        }
    }

    /// The formula if it `holds`, and otherwise its negation.
    fn ctl(
        &mut self,
        written: &'a ast::Expr,
        env: EnvId,
        holds: bool,
        is_outermost: bool,
    ) -> Result<Ctl> {
        self.descend(written.at, |this| {
            let inner = |this: &mut Self, formula, holds| this.ctl(formula, env, holds, false);
            let join = |both: bool, left: Ctl, right: Ctl| match both {
                true => Ctl::And(left.into(), right.into()),
                false => Ctl::Or(left.into(), right.into()),
            };
            if this.is_deadlock(written, env) {
                return Ok(Ctl::Deadlock(holds));
            }
            if !is_future(written) && !this.has_quantifier(written, env) {
                return Ok(Ctl::Is(this.term(written, env)?, holds));
            }

            let (operator, bounds, left, right) = match &written.kind {
                ExprKind::Unary(operator, body) if operator == "!" => {
                    return inner(this, body, !holds);
                }
                ExprKind::Binary(operator, left, right)
                    if matches!(&**operator, "&&" | "||" | "->") =>
                {
                    let left = inner(this, left, holds != (operator == "->"))?;
                    return Ok(join(
                        holds == (operator == "&&"),
                        left,
                        inner(this, right, holds)?,
                    ));
                }
                ExprKind::Binary(operator, left, right) if operator == "<->" => {
                    let with = join(true, inner(this, left, true)?, inner(this, right, holds)?);
                    let without =
                        join(true, inner(this, left, false)?, inner(this, right, !holds)?);
                    return Ok(join(false, with, without));
                }
                ExprKind::Temporal(temporal) => match &**temporal {
                    Temporal::Prefix(operator, None, body) if operator == "not" => {
                        return inner(this, body, !holds);
                    }
                    Temporal::Prefix(operator, bounds, body)
                        if operator == "always" && is_outermost =>
                    {
                        ("AG", bounds, None, body)
                    }
                    Temporal::Prefix(operator, bounds, body) => (&**operator, bounds, None, body),
                    Temporal::Infix(operator, bounds, left, right) => {
                        (&**operator, bounds, Some(left), right)
                    }
                    _ => {
                        return Err(this.eval.error(
                            written.at,
                            "a pivot or a comma cannot stand in a branching-time formula",
                        ));
                    }
                },
                _ => {
                    return Err(this.eval.error(
                        written.at,
                        "only !, &&, ||, -> and <-> can join formulas about the future",
                    ));
                }
            };
            if !QUANTIFIED.contains(&operator) {
                let error = this.eval.error(
                    written.at,
                    format!("`{operator}` cannot be mixed with path quantifiers here"),
                );
                return Err(error.help(
                    "give each operator about the future its own, as in `AF p` or `E[p U q]`",
                ));
            }

            let (paths, kind) = operator.split_at(1);
            if kind == "W" && bounds.is_some() {
                return Err(this.eval.error(written.at, "`W` takes no bounds"));
            }
            let range = this.mtl_range(bounds.as_ref(), kind == "X", env, written.at)?;

            // `AX[1:3] p` wants `p` on each of those cycles, as `next` does.
            let is_until = matches!(kind, "F" | "U");
            let (left, right) = match left {
                None => (Ctl::constant(is_until == holds), inner(this, right, holds)?),
                Some(left) if is_until => (inner(this, left, holds)?, inner(this, right, holds)?),
                Some(left) => {
                    let either = join(
                        !holds,
                        inner(this, left, holds)?,
                        inner(this, right, holds)?,
                    );
                    (inner(this, right, holds)?, either)
                }
            };

            let path = Path {
                on_all: (paths == "A") == holds,
                is_until: is_until == holds,
                range,
                left,
                right,
            };
            Ok(Ctl::Path(path.into()))
        })
    }
}
