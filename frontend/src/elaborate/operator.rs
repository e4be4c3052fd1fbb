//! Operators, with the width and sign rules of IEEE 1800 clause 11.
//!
//! An operand's width can depend on its context, so each expression is first built as an
//! [`Operand`], which knows its own width and sign, and is turned into nodes once the context has
//! had its say.

use rtlmon_support::Result;

use super::names::{EnvId, Meaning};
use super::{Elaborator, Typed};
use crate::ast::{self, ExprKind, Extent};
use crate::{Binary, Bit, Expr, Graph, Probe, Shape, Type, Unary, Value};

#[derive(Clone)]
pub(super) struct Operand {
    form: Form,
    pub ty: Type,
}

#[derive(Clone)]
enum Form {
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

/// A power takes a multiplication for each bit of its exponent.
const MAX_POWER_BITS: u64 = 1 << 22;

/// The type at which two operands meet.
fn common(a: &Type, b: &Type) -> Type {
    Type::vector(
        a.width.max(b.width),
        a.signed && b.signed,
        a.four_state || b.four_state,
    )
}

impl Operand {
    /// The nodes for this operand in a context of the given width and sign.
    fn finish(&self, graph: &mut Graph, width: u32, signed: bool) -> Expr {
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
fn equal_outside(graph: &mut Graph, op: Binary, left: Expr, right: Expr, mask: Expr) -> Expr {
    if graph.value(mask).is_some_and(Value::is_zero) {
        return graph.binary(op, left, right);
    }
    let left = graph.and_not(left, mask);
    let right = graph.and_not(right, mask);
    graph.binary(op, left, right)
}

impl<'a> Elaborator<'a> {
    /// An expression at its own width.
    pub(super) fn value(&mut self, expr: &'a ast::Expr, env: EnvId) -> Result<Typed> {
        Ok(self.operand(expr, env)?.self_determined(self.graph()))
    }

    /// Like [`Self::value`], with a real rounded to an integer.
    pub(super) fn integral(&mut self, expr: &'a ast::Expr, env: EnvId) -> Result<Typed> {
        let operand = self.operand(expr, env)?;
        let longint = Type::vector(64, true, false);
        if operand.ty.is_real() {
            return Ok(Typed {
                expr: self.convert(operand, &longint, expr.at)?,
                ty: longint,
            });
        }
        Ok(operand.self_determined(self.graph()))
    }

    /// An expression as one bit, which may be unknown.
    pub(super) fn truth(&mut self, expr: &'a ast::Expr, env: EnvId) -> Result<Expr> {
        let value = self.value(expr, env)?;
        // Without its sign, since -0.0 is false too.
        let bits = if value.ty.is_real() {
            self.graph().slice(value.expr, 0, 63)
        } else {
            value.expr
        };
        Ok(self.graph().truth(bits))
    }

    pub(super) fn constant_value(&self, expr: Expr, at: Extent) -> Result<&Value> {
        self.design
            .graph
            .value(expr)
            .ok_or_else(|| self.error(at, format!("`{}` is not a constant", self.syntax.text(at))))
    }

    pub(super) fn constant_condition(&mut self, expr: &'a ast::Expr, env: EnvId) -> Result<bool> {
        let truth = self.aside(|this| this.truth(expr, env))?;
        Ok(self.constant_value(truth, expr.at)?.is_true())
    }

    pub(super) fn integer(&mut self, expr: &'a ast::Expr, env: EnvId) -> Result<i64> {
        let value = self.aside(|this| this.integral(expr, env))?;
        let constant = self.constant_value(value.expr, expr.at)?;
        let integer = constant
            .to_i64(value.ty.signed || value.ty.width == 64)
            .filter(|integer| integer.abs() < 1 << 60);
        integer.ok_or_else(|| {
            self.error(
                expr.at,
                format!("this is {constant}, which cannot serve as a count or an index"),
            )
        })
    }

    /// An expression as it is assigned to something of type `target`.
    pub(super) fn assigned(
        &mut self,
        expr: &'a ast::Expr,
        env: EnvId,
        target: &Type,
    ) -> Result<Expr> {
        self.check_width(target.width.into(), expr.at)?;
        if let Some(symbol) = self.symbol_call(expr, Some(target.width), env) {
            return Ok(symbol);
        }
        if let Some(aggregate) = self.aggregate(expr, env, target)? {
            return Ok(aggregate);
        }
        let operand = self.operand(expr, env)?;
        self.convert(operand, target, expr.at)
    }

    pub(super) fn convert(&mut self, operand: Operand, target: &Type, at: Extent) -> Result<Expr> {
        if target.is_real() || operand.ty.is_real() {
            let real = self.real(operand, at)?;
            return Ok(self.real_as(real, target));
        }
        let graph = self.graph();
        if matches!(target.shape, Shape::String) {
            return Ok(operand.self_determined(graph).expr);
        }
        let wide = operand.finish(graph, operand.ty.width.max(target.width), operand.ty.signed);
        let converted = graph.slice(wide, 0, target.width);
        Ok(if target.four_state {
            converted
        } else {
            graph.unary(Unary::TwoState, converted)
        })
    }

    pub(super) fn operand(&mut self, expr: &'a ast::Expr, env: EnvId) -> Result<Operand> {
        self.descend(expr.at, |this| this.build_operand(expr, env))
    }

    fn build_operand(&mut self, expr: &'a ast::Expr, env: EnvId) -> Result<Operand> {
        let typed = match &expr.kind {
            ExprKind::Number {
                value,
                signed,
                sized,
            } => {
                let constant = self.graph().constant(value.clone());
                let ty = Type::vector(value.width(), *signed, true);
                let fills = !sized && matches!(value.top_bit(), Bit::X | Bit::Z);
                return Ok(Operand {
                    form: if fills {
                        Form::Fill(constant)
                    } else {
                        Form::Sized(constant)
                    },
                    ty,
                });
            }
            ExprKind::Fill(bit) => {
                return Ok(Operand {
                    form: Form::Fill(self.graph().filled(1, *bit)),
                    ty: Type::LOGIC,
                });
            }
            ExprKind::Real(real) => self.real_constant(*real),
            // Only delays use these outside `.mtl` bounds, and no verdict depends on a delay.
            ExprKind::Time(femtoseconds) if self.lowering.is_none() => {
                self.real_constant(*femtoseconds as f64 / 1e6)
            }
            ExprKind::String(text) => self.text_constant(text),
            ExprKind::Name(_)
            | ExprKind::Scoped(..)
            | ExprKind::Member(..)
            | ExprKind::Index(..)
            | ExprKind::PartSelect(..) => match self.meaning(expr, env)? {
                Meaning::Actual((actual, outer), None) => return self.operand(actual, outer),
                Meaning::Template(template, home) => {
                    return self.let_operand(template, home, &[], env, expr.at);
                }
                meaning => self
                    .read(meaning, expr.at)
                    .map(|typed| self.probed(typed, expr.at))?,
            },
            ExprKind::Call(callee, arguments) => match self.callee(callee, env)? {
                Meaning::Function(function, home) => {
                    self.call(function, home, arguments, env, expr.at)?
                }
                Meaning::Template(template, home) => {
                    return self.let_operand(template, home, arguments, env, expr.at);
                }
                Meaning::Value(method) if arguments.is_empty() => method,
                _ => return Err(self.error(callee.at, "this cannot be called")),
            },
            ExprKind::SystemCall(name, arguments) => match self.symbol_call(expr, None, env) {
                Some(symbol) => Typed {
                    expr: symbol,
                    ty: Type::vector(self.design.graph.width(symbol), false, false),
                },
                None => self.system_call(name, arguments, env, expr.at)?,
            },
            ExprKind::Unary(operator, operand) => return self.unary(operator, operand, env),
            ExprKind::Binary(operator, left, right)
                if matches!(&**operator, "&&" | "||" | "->" | "<->") =>
            {
                Typed {
                    expr: self.logical(operator, left, right, env)?,
                    ty: Type::LOGIC,
                }
            }
            ExprKind::Binary(operator, left, right) => {
                let left = self.operand(left, env)?;
                let right = match right.kind {
                    ExprKind::Pattern { .. } => Typed {
                        expr: self.assigned(right, env, &left.ty)?,
                        ty: left.ty.clone(),
                    }
                    .into(),
                    _ => self.operand(right, env)?,
                };
                return self.binary(operator, left, right, expr.at);
            }
            ExprKind::Conditional(condition, if_set, if_clear) => {
                return self.conditional(condition, if_set, if_clear, env);
            }
            ExprKind::Inside(subject, set) => {
                let subject = self.operand(subject, env)?;
                Typed {
                    expr: self.inside(&subject, set, env)?,
                    ty: Type::LOGIC,
                }
            }
            ExprKind::Concat(_) | ExprKind::Replicate(..) | ExprKind::Stream { .. } => {
                self.concatenation(expr, env)?
            }
            ExprKind::Cast(target, operand) => self.cast(target, operand, env)?,
            ExprKind::Temporal(temporal) if self.is_lowering_mtl() => {
                let value = self.mtl_value(expr, env)?;
                if let (ast::Temporal::Prefix(window, _, body), true) =
                    (&**temporal, value.ty.width > 1)
                    && self.type_of(body, env)?.is_real()
                {
                    return Err(self
                        .error(expr.at, format!("`{window}` takes integers"))
                        .help("scale the real, as in `int'(x * 1000)`"));
                }
                value
            }
            ExprKind::Temporal(_) => {
                return Err(self.error(
                    expr.at,
                    "a sequence or property cannot stand inside an expression",
                ));
            }
            ExprKind::Opaque(what) => {
                return Err(self.error(expr.at, format!("{what} has no form in hardware")));
            }
            _ => {
                return Err(self.error(
                    expr.at,
                    format!("`{}` has no value here", self.syntax.text(expr.at)),
                ));
            }
        };
        Ok(typed.into())
    }

    pub(super) fn text_constant(&mut self, text: &[u8]) -> Typed {
        let value = Value::from_text(text);
        Typed {
            ty: Type::vector(value.width(), false, false),
            expr: self.graph().constant(value),
        }
    }

    /// Notes a value that the explanation of a failure should show.
    pub(super) fn probed(&mut self, typed: Typed, at: Extent) -> Typed {
        if let Some(probes) = &mut self.probes
            && self.design.graph.value(typed.expr).is_none()
            && probes.iter().all(|probe| probe.expr != typed.expr)
        {
            // A name or a call begins with no bracket of its own.
            let around = self
                .syntax
                .tokens_at(at)
                .iter()
                .take_while(|token| token.is("("))
                .count() as u32;
            let text = self.syntax.text(Extent {
                start: at.start + around,
                end: at.end - around,
            });
            probes.push(Probe {
                text,
                expr: typed.expr,
                ty: typed.ty.clone(),
            });
        }

        typed
    }

    fn unary(&mut self, operator: &str, written: &'a ast::Expr, env: EnvId) -> Result<Operand> {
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

    fn logical(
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

    fn conditional(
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

    fn compared(
        &mut self,
        operator: &str,
        left: &Operand,
        right: Operand,
        at: Extent,
    ) -> Result<Expr> {
        if left.ty.is_real() || right.ty.is_real() {
            return Ok(self
                .real_binary(operator.trim_end_matches('?'), left.clone(), right, at)?
                .expr);
        }
        Ok(compare(self.graph(), operator, left, &right))
    }

    fn inside(&mut self, subject: &Operand, set: &'a [ast::Expr], env: EnvId) -> Result<Expr> {
        let mut tests = Vec::new();
        for member in set {
            if let ExprKind::Interval(low, high) = &member.kind {
                let mut within = Expr::TRUE;
                for (operator, bound) in [(">=", low), ("<=", high)] {
                    if !self.is_unbounded(bound, env) {
                        let bound = self.operand(bound, env)?;
                        let holds = self.compared(operator, subject, bound, member.at)?;
                        within = self.graph().and(within, holds);
                    }
                }
                tests.push(within);
                continue;
            }

            let at = member.at;
            let member = self.operand(member, env)?;
            if !matches!(
                member.ty.shape,
                Shape::Array {
                    is_packed: false,
                    ..
                }
            ) {
                tests.push(self.compared("==?", subject, member, at)?);
                continue;
            }

            let all = member.clone().self_determined(self.graph()).expr;
            let mut element = member.ty;
            while let Shape::Array {
                is_packed: false, ..
            } = element.shape
            {
                element = element.dimension().0;
            }

            for low in (0..self.design.graph.width(all)).step_by(element.width as usize) {
                let one = Typed {
                    expr: self.graph().slice(all, low, element.width),
                    ty: element.clone(),
                };
                tests.push(self.compared("==?", subject, one.into(), at)?);
            }
        }

        Ok(self.graph().any(tests))
    }

    /// For each arm of a `case`, whether one of its labels matches. The default has 0.
    pub(super) fn case_conditions<T>(
        &mut self,
        keyword: &str,
        subject: &'a ast::Expr,
        arms: &'a [(Vec<ast::Expr>, T)],
        env: EnvId,
    ) -> Result<Vec<Expr>> {
        let subject = self.operand(subject, env)?;
        if keyword == "inside" {
            return arms
                .iter()
                .map(|(set, _)| {
                    self.inside(&subject, set, env)
                        .map(|test| self.graph().holds(test))
                })
                .collect();
        }

        let mut labels = Vec::new();
        for (written, _) in arms {
            labels.push(
                written
                    .iter()
                    .map(|label| self.operand(label, env))
                    .collect::<Result<Vec<_>>>()?,
            );
        }

        let ty = labels
            .iter()
            .flatten()
            .fold(subject.ty.clone(), |ty, label| common(&ty, &label.ty));

        let graph = self.graph();
        let subject = subject.finish(graph, ty.width, ty.signed);
        let arm_matches = |labels: &Vec<Operand>| {
            labels.iter().fold(Expr::FALSE, |any, label| {
                let label = label.finish(graph, ty.width, ty.signed);
                let wild = if keyword == "casez" {
                    Unary::FloatingMask
                } else {
                    Unary::UnknownMask
                };
                let masks = [subject, label].map(|side| graph.unary(wild, side));
                let mask = if keyword == "case" {
                    Expr::FALSE
                } else {
                    graph.or(masks[0], masks[1])
                };
                let matches = equal_outside(graph, Binary::Identical, subject, label, mask);
                graph.or(any, matches)
            })
        };
        Ok(labels.iter().map(arm_matches).collect())
    }

    fn cast(&mut self, target: &'a ast::Expr, operand: &'a ast::Expr, env: EnvId) -> Result<Typed> {
        if self.syntax.tokens[target.at.start as usize].is("const") {
            return self.const_cast(operand, env);
        }
        if let ExprKind::Type(written) = &target.kind
            && matches!(written.kind, ast::TypeKind::Implicit)
        {
            let Typed { expr, ty } = self.value(operand, env)?;
            return Ok(Typed {
                expr,
                ty: Type::vector(ty.width, written.signed.unwrap_or(ty.signed), ty.four_state),
            });
        }

        if let Meaning::Type(ty) = self.meaning(target, env)? {
            let expr = self.assigned(operand, env, &ty)?;
            return Ok(Typed {
                expr,
                ty: Type {
                    width: self.design.graph.width(expr),
                    ..ty
                },
            });
        }

        let width = self.integer(target, env)?.max(1);
        let width = self.check_width(width as u64, target.at)?;
        let value = self.operand(operand, env)?;
        let ty = Type::vector(width, value.ty.signed, true);
        Ok(Typed {
            expr: self.convert(value, &ty, operand.at)?,
            ty,
        })
    }
}

pub(super) fn compare(graph: &mut Graph, operator: &str, left: &Operand, right: &Operand) -> Expr {
    let Type { width, signed, .. } = common(&left.ty, &right.ty);
    let left = left.finish(graph, width, signed);
    let right = right.finish(graph, width, signed);
    let result = match operator {
        "==" | "!=" => graph.binary(Binary::Equal, left, right),
        "===" | "!==" => graph.binary(Binary::Identical, left, right),
        "<" | ">=" => graph.binary(Binary::Less { signed }, left, right),
        ">" | "<=" => graph.binary(Binary::Less { signed }, right, left),
        _ => {
            let mask = graph.unary(Unary::UnknownMask, right);
            equal_outside(graph, Binary::Equal, left, right, mask)
        }
    };
    if operator.starts_with('!') || operator == ">=" || operator == "<=" {
        graph.not(result)
    } else {
        result
    }
}
