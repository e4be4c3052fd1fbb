//! Unary, binary and conditional operators.

use rtlmon_support::Result;

use super::client::Client;
use super::evaluator::Evaluator;
use super::names::EnvId;
use super::operand::{Form, Operand, common};
use super::value::Typed;
use crate::ast::{self, BinaryOp, Extent, UnaryOp};
use crate::{Binary, Expr, Shape, Type, Unary};

/// A power takes a multiplication for each bit of its exponent.
const MAX_POWER_BITS: u64 = 1 << 22;

impl<'a, C: Client<'a>> Evaluator<'a, C> {
    pub(super) fn unary(
        &mut self,
        operator: UnaryOp,
        written: &'a ast::Expr,
        env: EnvId,
    ) -> Result<Operand> {
        let operand = self.operand(written, env)?;
        let ty = common(&operand.ty, &operand.ty);
        let (reduction, inverts) = match operator {
            UnaryOp::Plus => return Ok(operand),
            UnaryOp::Minus => {
                let zero = Typed {
                    expr: self.graph().number(1, 0),
                    ty: Type::vector(1, true, false),
                };
                return self.binary(BinaryOp::Subtract, zero.into(), operand, written.at);
            }
            _ if operand.ty.is_real() => {
                return self
                    .real_unary(operator, operand, written.at)
                    .map(Operand::from);
            }
            UnaryOp::Invert => {
                return Ok(Operand {
                    form: Form::Invert(operand.into()),
                    ty,
                });
            }
            UnaryOp::And => (Unary::ReduceAnd, false),
            UnaryOp::Nand => (Unary::ReduceAnd, true),
            UnaryOp::Or => (Unary::ReduceOr, false),
            UnaryOp::Nor | UnaryOp::Not => (Unary::ReduceOr, true),
            UnaryOp::Xor => (Unary::ReduceXor, false),
            UnaryOp::Xnor | UnaryOp::XorNot => (Unary::ReduceXor, true),
        };

        let graph = self.graph();
        let value = operand.self_determined(graph).expr;
        let reduced = if operator == UnaryOp::Not {
            graph.truth(value)
        } else {
            graph.unary(reduction, value)
        };
        let expr = if inverts { graph.not(reduced) } else { reduced };
        let ty = Type::vector(1, false, ty.four_state);
        Ok(Typed { expr, ty }.into())
    }

    pub(super) fn logical(
        &mut self,
        operator: BinaryOp,
        left: &'a ast::Expr,
        right: &'a ast::Expr,
        env: EnvId,
    ) -> Result<Expr> {
        let left = self.truth(left, env)?;
        let not_left = self.graph().not(left);
        let needs_right = match operator {
            BinaryOp::LogicalOr => not_left,
            BinaryOp::Equivalent => Expr::TRUE,
            _ => left,
        };

        let right = self
            .only_if(needs_right, right.at, |this| this.truth(right, env))?
            .unwrap_or(Expr::FALSE);
        let graph = self.graph();
        Ok(match operator {
            BinaryOp::LogicalAnd => graph.and(left, right),
            BinaryOp::LogicalOr => graph.or(left, right),
            BinaryOp::Implies => graph.or(not_left, right),
            _ => graph.binary(Binary::Equal, left, right),
        })
    }

    pub(super) fn binary(
        &mut self,
        operator: BinaryOp,
        left: Operand,
        right: Operand,
        at: Extent,
    ) -> Result<Operand> {
        if left.ty.is_real() || right.ty.is_real() {
            return self
                .real_binary(operator, left, right, at)
                .map(Operand::from);
        }

        if operator == BinaryOp::Power
            && u64::from(left.ty.width) * u64::from(right.ty.width) > MAX_POWER_BITS
        {
            let message = format!(
                "the widths of this power's operands multiply to more than the limit of \
                 {MAX_POWER_BITS}"
            );
            return Err(self.error(at, message));
        }
        Ok(Operand::binary(self.graph(), operator, left, right))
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
