//! Unary, binary and conditional operators.

use rtlmon_support::Result;

use super::client::Client;
use super::evaluator::Evaluator;
use super::names::EnvId;
use super::operand::{Form, Operand, common, compare};
use super::value::Typed;
use crate::ast::{self, Extent};
use crate::{Binary, Expr, Shape, Type, Unary};

/// A power takes a multiplication for each bit of its exponent.
const MAX_POWER_BITS: u64 = 1 << 22;

impl<'a, C: Client<'a>> Evaluator<'a, C> {
    pub(super) fn unary(
        &mut self,
        operator: &str,
        written: &'a ast::Expr,
        env: EnvId,
    ) -> Result<Operand> {
        let operand = self.operand(written, env)?;
        if operand.ty.is_real() && !matches!(operator, "+" | "-") {
            let zero = self.real_constant(0.0).into();
            return self
                .real_binary(
                    if operator == "!" { "==" } else { operator },
                    operand,
                    zero,
                    written.at,
                )
                .map(Operand::from);
        }

        let ty = common(&operand.ty, &operand.ty);
        let reduction = match operator {
            "+" => return Ok(operand),
            "-" => {
                let zero = Typed {
                    expr: self.graph().number(1, 0),
                    ty: Type::vector(1, true, false),
                };
                return self.binary("-", zero.into(), operand, written.at);
            }
            "~" => {
                return Ok(Operand {
                    form: Form::Invert(operand.into()),
                    ty,
                });
            }
            "&" | "~&" => Unary::ReduceAnd,
            "!" | "|" | "~|" => Unary::ReduceOr,
            _ => Unary::ReduceXor,
        };

        let graph = self.graph();
        let value = operand.self_determined(graph).expr;
        let reduced = if operator == "!" {
            graph.truth(value)
        } else {
            graph.unary(reduction, value)
        };

        let expr = if operator.contains(['~', '!']) {
            graph.not(reduced)
        } else {
            reduced
        };
        Ok(Typed {
            expr,
            ty: Type::vector(1, false, ty.four_state),
        }
        .into())
    }

    pub(super) fn logical(
        &mut self,
        operator: &str,
        left: &'a ast::Expr,
        right: &'a ast::Expr,
        env: EnvId,
    ) -> Result<Expr> {
        let left = self.truth(left, env)?;
        let not_left = self.graph().not(left);
        let needs_right = match operator {
            "||" => not_left,
            "<->" => Expr::TRUE,
            _ => left,
        };

        let right = self
            .only_if(needs_right, right.at, |this| this.truth(right, env))?
            .unwrap_or(Expr::FALSE);
        let graph = self.graph();
        Ok(match operator {
            "&&" => graph.and(left, right),
            "||" => graph.or(left, right),
            "->" => graph.or(not_left, right),
            _ => graph.binary(Binary::Equal, left, right),
        })
    }

    pub(super) fn binary(
        &mut self,
        operator: &str,
        left: Operand,
        right: Operand,
        at: Extent,
    ) -> Result<Operand> {
        if left.ty.is_real() || right.ty.is_real() {
            return self
                .real_binary(operator, left, right, at)
                .map(Operand::from);
        }

        let both = common(&left.ty, &right.ty);
        let own = common(&left.ty, &left.ty);
        if operator == "**" && u64::from(own.width) * u64::from(right.ty.width) > MAX_POWER_BITS {
            return Err(self.error(
                at,
                format!(
                    "the widths of this power's operands multiply to more than the limit of \
                     {MAX_POWER_BITS}"
                ),
            ));
        }

        let graph = self.graph();
        let op = match operator {
            "+" => Binary::Add,
            "-" => Binary::Subtract,
            "*" => Binary::Multiply,
            "/" => Binary::Divide { signed: false },
            "%" => Binary::Remainder { signed: false },
            "&" => Binary::And,
            "|" => Binary::Or,
            "^" | "~^" | "^~" => Binary::Xor,
            "**" => {
                return Ok(Operand {
                    form: Form::Power(left.into(), right.self_determined(graph)),
                    ty: own,
                });
            }
            "<<" | "<<<" | ">>" | ">>>" => {
                let op = if operator.starts_with('<') {
                    Binary::ShiftLeft
                } else {
                    Binary::ShiftRight {
                        signed: operator == ">>>",
                    }
                };
                return Ok(Operand {
                    form: Form::Shift(op, left.into(), right.self_determined(graph).expr),
                    ty: own,
                });
            }
            _ => {
                return Ok(Typed {
                    expr: compare(graph, operator, &left, &right),
                    ty: Type::vector(1, false, both.four_state),
                }
                .into());
            }
        };
        let result = Operand {
            form: Form::Arithmetic(op, left.into(), right.into()),
            ty: both.clone(),
        };
        Ok(if operator.contains('~') {
            Operand {
                form: Form::Invert(result.into()),
                ty: both,
            }
        } else {
            result
        })
    }

    pub(super) fn conditional(
        &mut self,
        condition: &'a ast::Expr,
        if_set: &'a ast::Expr,
        if_clear: &'a ast::Expr,
        env: EnvId,
    ) -> Result<Operand> {
        let at = condition.at;
        let condition = self.truth(condition, env)?;
        let otherwise = self.graph().not(condition);
        let if_set = self.only_if(condition, at, |this| this.operand(if_set, env))?;
        let (if_set, if_clear) = match (
            if_set,
            self.only_if(otherwise, at, |this| this.operand(if_clear, env))?,
        ) {
            (Some(if_set), Some(if_clear)) => (if_set, if_clear),
            (if_set, if_clear) => return Ok(if_set.or(if_clear).expect("one branch is live")),
        };

        if if_set.ty.is_real() || if_clear.ty.is_real() {
            let condition = self.check_real(condition, at)?;
            let if_set = self.real(if_set, at)?;
            let if_clear = self.real(if_clear, at)?;
            // An unknown condition gives 0.0.
            let graph = self.graph();
            let zero = graph.number(64, 0);
            let [is_set, is_clear] = [condition, otherwise].map(|bit| graph.holds(bit));
            let rest = graph.mux(is_clear, if_clear, zero);
            return Ok(Typed {
                expr: graph.mux(is_set, if_set, rest),
                ty: Type::REAL,
            }
            .into());
        }

        let both = common(&if_set.ty, &if_clear.ty);
        let keeps_shape = if_set.ty.width == both.width && if_set.ty.signed == both.signed;
        let ty = Type {
            shape: if keeps_shape {
                if_set.ty.shape.clone()
            } else {
                Shape::Vector
            },
            ..both
        };
        Ok(Operand {
            form: Form::Choice(condition, if_set.into(), if_clear.into()),
            ty,
        })
    }
}
