//! Real numbers, which exist only as constants.

use num_bigint::BigInt;

use super::operator::Operand;
use super::{Elaborator, Typed};
use crate::ast::Extent;
use crate::{Expr, Result, Type, Value};

impl Elaborator<'_> {
    pub(super) fn real_constant(&mut self, real: f64) -> Typed {
        Typed { expr: self.graph().number(64, real.to_bits()), ty: Type::REAL }
    }

    pub(super) fn real(&mut self, operand: Operand, at: Extent) -> Result<f64> {
        let Typed { expr, ty } = operand.self_determined(self.graph());
        let Some(value) = self.design.graph.value(expr) else {
            let error = self.error(at, "real arithmetic on signals has no form in hardware");
            return Err(error.help("scale to integers: write `x * 20 > y * 19` for `x > y * 0.95`"));
        };
        Ok(match value.to_u64() {
            Some(bits) if ty.is_real() => f64::from_bits(bits),
            _ => value.to_int(ty.signed).to_string().parse().unwrap_or_default(),
        })
    }

    pub(super) fn real_as(&mut self, real: f64, target: &Type) -> Expr {
        if target.is_real() {
            return self.real_constant(real).expr;
        }
        self.graph().constant(Value::from_int(target.width, &BigInt::from(real.round() as i128)))
    }

    pub(super) fn real_binary(&mut self, operator: &str, left: Operand, right: Operand, at: Extent) -> Result<Typed> {
        let (a, b) = (self.real(left, at)?, self.real(right, at)?);
        let flag = |holds: bool| Ok(Typed { expr: holds.into(), ty: Type::BIT });
        Ok(self.real_constant(match operator {
            "+" => a + b,
            "-" => a - b,
            "*" => a * b,
            "/" => a / b,
            "**" => a.powf(b),
            "==" | "===" => return flag(a == b),
            "!=" | "!==" => return flag(a != b),
            "<" => return flag(a < b),
            "<=" => return flag(a <= b),
            ">" => return flag(a > b),
            ">=" => return flag(a >= b),
            _ => return Err(self.error(at, format!("`{operator}` does not apply to a real"))),
        }))
    }
}

/// The system functions from a real to a real.
pub(super) fn real_function(name: &str) -> Option<fn(f64) -> f64> {
    Some(match name {
        "$ceil" => f64::ceil,
        "$floor" => f64::floor,
        "$rtoi" => f64::trunc,
        "$itor" => |real| real,
        "$sqrt" => f64::sqrt,
        "$ln" => f64::ln,
        "$log10" => f64::log10,
        "$exp" => f64::exp,
        "$sin" => f64::sin,
        "$cos" => f64::cos,
        _ => return None,
    })
}
