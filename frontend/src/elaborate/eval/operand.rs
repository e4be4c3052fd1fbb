//! Operands, with the width and sign rules of IEEE 1800 clause 11.
//!
//! An operand's width can depend on its context, so each expression is first built as an
//! [`Operand`], which knows its own width and sign, and is turned into nodes once the context has
//! had its say.

use super::value::Typed;
use crate::ast::BinaryOp;
use crate::{Binary, Bit, Expr, Graph, Type, Unary, Value};

#[derive(Clone)]
pub struct Operand {
    pub(super) form: Form,
    pub ty: Type,
}

#[derive(Clone)]
pub(super) enum Form {
    Sized(Expr),
    /// A literal that extends by repeating its top bit.
    Fill(Expr),
    Invert(Box<Operand>),
    Arithmetic(Binary, Box<Operand>, Box<Operand>),
    Shift(Binary, Box<Operand>, Expr),
    Power(Box<Operand>, Typed),
    Choice(Expr, Box<Operand>, Box<Operand>),
}

impl From<Typed> for Operand {
    fn from(typed: Typed) -> Self {
        Self {
            form: Form::Sized(typed.expr),
            ty: typed.ty,
        }
    }
}

/// The type at which two operands meet.
pub(super) fn common(a: &Type, b: &Type) -> Type {
    Type::vector(
        a.width.max(b.width),
        a.signed && b.signed,
        a.four_state || b.four_state,
    )
}

impl Operand {
    /// The nodes for this operand in a context of the given width and sign.
    pub(super) fn finish(&self, graph: &mut Graph, width: u32, signed: bool) -> Expr {
        let mut inner = |operand: &Operand| operand.finish(graph, width, signed);
        let with_sign = |op| match op {
            Binary::Divide { .. } => Binary::Divide { signed },
            Binary::Remainder { .. } => Binary::Remainder { signed },
            Binary::ShiftRight { signed: true } => Binary::ShiftRight { signed },
            op => op,
        };
        match &self.form {
            Form::Sized(expr) => graph.resize(*expr, width, signed),
            Form::Fill(expr) => graph.resize(*expr, width, true),
            Form::Invert(operand) => {
                let operand = inner(operand);
                graph.not(operand)
            }
            Form::Arithmetic(op, left, right) => {
                let left = inner(left);
                let right = inner(right);
                graph.binary(with_sign(*op), left, right)
            }
            Form::Shift(op, operand, distance) => {
                let operand = inner(operand);
                graph.binary(with_sign(*op), operand, *distance)
            }
            Form::Power(base, exponent) => {
                let base = inner(base);
                power(graph, base, signed, exponent)
            }
            Form::Choice(condition, if_set, if_clear) => {
                let if_set = inner(if_set);
                let if_clear = inner(if_clear);
                graph.mux(*condition, if_set, if_clear)
            }
        }
    }

    /// An operator that is not logical, on operands that are not real.
    pub(super) fn binary(graph: &mut Graph, operator: BinaryOp, left: Self, right: Self) -> Self {
        let ty = common(&left.ty, &right.ty);
        let op = match operator {
            BinaryOp::Add => Binary::Add,
            BinaryOp::Subtract => Binary::Subtract,
            BinaryOp::Multiply => Binary::Multiply,
            BinaryOp::Divide => Binary::Divide { signed: false },
            BinaryOp::Remainder => Binary::Remainder { signed: false },
            BinaryOp::And => Binary::And,
            BinaryOp::Or => Binary::Or,
            BinaryOp::Xor | BinaryOp::Xnor | BinaryOp::XorNot => Binary::Xor,
            BinaryOp::Power
            | BinaryOp::ShiftLeft
            | BinaryOp::ArithmeticLeft
            | BinaryOp::ShiftRight
            | BinaryOp::ArithmeticRight => {
                return left.scaled(operator, right.self_determined(graph));
            }
            _ => {
                let expr = compare(graph, operator, &left, &right);
                let ty = Type::vector(1, false, ty.four_state);
                return Typed { expr, ty }.into();
            }
        };

        let mut form = Form::Arithmetic(op, left.into(), right.into());
        if matches!(operator, BinaryOp::Xnor | BinaryOp::XorNot) {
            let ty = ty.clone();
            form = Form::Invert(Self { form, ty }.into());
        }
        Self { form, ty }
    }

    /// A shift or a power, whose right side has no say in its width.
    fn scaled(self, operator: BinaryOp, amount: Typed) -> Self {
        let ty = common(&self.ty, &self.ty);
        let form = match operator {
            BinaryOp::Power => Form::Power(self.into(), amount),
            BinaryOp::ShiftLeft | BinaryOp::ArithmeticLeft => {
                Form::Shift(Binary::ShiftLeft, self.into(), amount.expr)
            }
            _ => {
                let signed = operator == BinaryOp::ArithmeticRight;
                Form::Shift(Binary::ShiftRight { signed }, self.into(), amount.expr)
            }
        };
        Self { form, ty }
    }

    pub fn self_determined(self, graph: &mut Graph) -> Typed {
        Typed {
            expr: self.finish(graph, self.ty.width, self.ty.signed),
            ty: self.ty,
        }
    }
}

/// `base ** exponent` by squaring, with table 11-4 for negative exponents.
fn power(graph: &mut Graph, base: Expr, signed: bool, exponent: &Typed) -> Expr {
    let width = graph.width(base);
    let zero = graph.number(width, 0);
    let one = graph.number(width, 1);
    let unknown = graph.filled(width, Bit::X);
    let mut result = one;
    let mut square = base;
    for bit in 0..exponent.ty.width {
        let is_set = graph.slice(exponent.expr, bit, 1);
        let product = graph.binary(Binary::Multiply, result, square);
        result = if square == zero && is_set == Expr::FALSE {
            result
        } else {
            graph.mux(is_set, product, result)
        };
        square = graph.binary(Binary::Multiply, square, square);
    }

    if exponent.ty.signed {
        let minus_one = if signed {
            graph.filled(width, Bit::One)
        } else {
            one
        };
        let [is_zero, is_one, is_minus_one] =
            [zero, one, minus_one].map(|value| graph.binary(Binary::Equal, base, value));
        let is_unit = graph.or(is_one, is_minus_one);
        let is_negative = graph.slice(exponent.expr, exponent.ty.width - 1, 1);
        let fraction = graph.mux(is_zero, unknown, zero);
        let keeps = graph.and_not(is_negative, is_unit);
        result = graph.mux(keeps, fraction, result);
    }

    let operands = graph.concat([base, exponent.expr]);
    let is_known = graph.binary(Binary::Equal, operands, operands);
    graph.mux(is_known, result, unknown)
}

/// `left ==? right`, ignoring the bits of `mask`.
pub(super) fn equal_outside(
    graph: &mut Graph,
    op: Binary,
    left: Expr,
    right: Expr,
    mask: Expr,
) -> Expr {
    if graph.value(mask).is_some_and(Value::is_zero) {
        return graph.binary(op, left, right);
    }
    let left = graph.and_not(left, mask);
    let right = graph.and_not(right, mask);
    graph.binary(op, left, right)
}

pub(super) fn compare(
    graph: &mut Graph,
    operator: BinaryOp,
    left: &Operand,
    right: &Operand,
) -> Expr {
    let Type { width, signed, .. } = common(&left.ty, &right.ty);
    let left = left.finish(graph, width, signed);
    let right = right.finish(graph, width, signed);
    let result = match operator {
        BinaryOp::Equal | BinaryOp::NotEqual => graph.binary(Binary::Equal, left, right),
        BinaryOp::CaseEqual | BinaryOp::CaseNotEqual => {
            graph.binary(Binary::Identical, left, right)
        }
        BinaryOp::Less | BinaryOp::GreaterEqual => {
            graph.binary(Binary::Less { signed }, left, right)
        }
        BinaryOp::Greater | BinaryOp::LessEqual => {
            graph.binary(Binary::Less { signed }, right, left)
        }
        _ => {
            let mask = graph.unary(Unary::UnknownMask, right);
            equal_outside(graph, Binary::Equal, left, right, mask)
        }
    };
    let is_negated = matches!(
        operator,
        BinaryOp::NotEqual
            | BinaryOp::CaseNotEqual
            | BinaryOp::WildNotEqual
            | BinaryOp::GreaterEqual
            | BinaryOp::LessEqual
    );
    if is_negated {
        graph.not(result)
    } else {
        result
    }
}
