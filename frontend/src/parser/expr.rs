//! Expressions, by precedence climbing.

use rtlmon_support::Result;

use super::Parser;
use crate::ast::{BinaryOp, Event, Expr, ExprKind, Spelled, UnaryOp};

/// How tightly operators bind. Those of sequences and properties lie below `EXPRESSION`.
pub(super) const EXPRESSION: u8 = 20;
pub(super) const CONDITIONAL: u8 = 22;
pub(super) const BITWISE: u8 = 25;
const RELATIONAL: u8 = 29;
pub(super) const UNARY: u8 = 34;

fn binding(operator: &str) -> Option<u8> {
    Some(match operator {
        "->" | "<->" | "dist" => EXPRESSION,
        "?" => CONDITIONAL,
        "||" => 23,
        "&&" => 24,
        "|" => BITWISE,
        "^" | "~^" | "^~" => 26,
        "&" => 27,
        "==" | "!=" | "===" | "!==" | "==?" | "!=?" => 28,
        "<" | "<=" | ">" | ">=" | "inside" => RELATIONAL,
        "<<" | ">>" | "<<<" | ">>>" => 30,
        "+" | "-" => 31,
        "*" | "/" | "%" => 32,
        "**" => 33,
        _ => return None,
    })
}

const ASSIGNMENTS: [&str; 13] = [
    "=", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "<<=", ">>=", "<<<=", ">>>=",
];

impl Parser<'_> {
    pub(super) fn finish(&self, start: u32, kind: ExprKind) -> Expr {
        Expr {
            kind,
            at: self.since(start),
        }
    }

    /// An expression that is all of the remaining text.
    pub fn whole_expression(&mut self) -> Result<Expr> {
        let expr = self.expression()?;
        if self.at_end() {
            Ok(expr)
        } else {
            Err(self.expected("the end of the expression"))
        }
    }

    pub(super) fn expression(&mut self) -> Result<Expr> {
        self.binding_at_least(EXPRESSION)
    }

    pub(super) fn parenthesized(&mut self) -> Result<Expr> {
        self.between("(", ")", Self::assignment)
    }

    pub(super) fn binding_at_least(&mut self, weakest: u8) -> Result<Expr> {
        self.nested(|this| {
            let start = this.position();
            let mut left = this.operand(weakest)?;
            loop {
                let kind = match binding(this.text()).filter(|&strength| strength >= weakest) {
                    Some(strength) => this.binary(left, strength)?,
                    None if this
                        .temporal_binding()
                        .is_some_and(|strength| strength >= weakest) =>
                    {
                        ExprKind::Temporal(Box::new(this.temporal_infix(left)?))
                    }
                    None => return Ok(left),
                };
                this.deepen()?;
                left = this.finish(start, kind);
            }
        })
    }

    fn binary(&mut self, left: Expr, strength: u8) -> Result<ExprKind> {
        let left = Box::new(left);
        let operator = self.bump();
        Ok(match &*operator {
            "?" => {
                let if_set = self.expression()?;
                self.expect(":")?;
                ExprKind::Conditional(
                    left,
                    if_set.into(),
                    self.binding_at_least(CONDITIONAL)?.into(),
                )
            }
            "inside" | "dist" if self.at("{") => ExprKind::Inside(
                left,
                self.between("{", "}", |this| this.separated(Self::weighted_member))?,
            ),
            "inside" => ExprKind::Inside(left, vec![self.binding_at_least(UNARY)?]),
            _ => {
                let right = self.binding_at_least(strength + u8::from(strength != EXPRESSION))?;
                // Only a `dist` without braces is no binary operator. It is read as a set of one.
                let operator = BinaryOp::from_spelling(&operator).unwrap_or(BinaryOp::WildEqual);
                ExprKind::Binary(operator, left, right.into())
            }
        })
    }

    /// In an assertion, `dist` means `inside` and its weights mean nothing.
    fn weighted_member(&mut self) -> Result<Expr> {
        let member = self.set_member()?;
        if self.eat(":") {
            self.bump();
            self.expression()?;
        }
        Ok(member)
    }

    pub(super) fn set_member(&mut self) -> Result<Expr> {
        let start = self.position();
        if !self.eat("[") {
            return self.expression();
        }
        let low = self.expression()?;
        let high = self.between(":", "]", Self::expression)?;
        Ok(self.finish(start, ExprKind::Interval(low.into(), high.into())))
    }

    /// An expression or a property, or an assignment to one.
    pub(super) fn assignment(&mut self) -> Result<Expr> {
        let target = self.property()?;
        self.assignment_to(target)
    }

    /// An assignment or a call. Here `<=` assigns.
    pub(super) fn statement_expression(&mut self) -> Result<Expr> {
        let target = self.binding_at_least(UNARY)?;
        self.assignment_to(target)
    }

    fn assignment_to(&mut self, target: Expr) -> Result<Expr> {
        let Some(written) = self.eat_any(&ASSIGNMENTS).or_else(|| self.eat_any(&["<="])) else {
            return Ok(target);
        };
        let start = target.at.start;
        let is_blocking = written != "<=";
        let operator = written
            .strip_suffix('=')
            .filter(|_| is_blocking)
            .and_then(BinaryOp::from_spelling);
        if self.eat("repeat") {
            self.skip_group();
        }

        self.skip_delay()?;
        if self.at("@") {
            self.events()?;
        }

        let value = Some(self.expression()?.into());
        Ok(self.finish(
            start,
            ExprKind::Assign {
                target: target.into(),
                operator,
                value,
                is_blocking,
            },
        ))
    }

    pub(super) fn skip_delay(&mut self) -> Result<bool> {
        let found = self.eat_any(&["#", "##"]).is_some();
        if found {
            self.skip_group();
            self.eat("step");
            while self.eat_any(&["::", "."]).is_some() {
                self.name()?;
            }
        }
        Ok(found)
    }

    fn operand(&mut self, weakest: u8) -> Result<Expr> {
        let start = self.position();
        if let Some(temporal) = self.temporal_prefix(weakest)? {
            return Ok(self.finish(start, ExprKind::Temporal(temporal.into())));
        }

        let kind = match self.text() {
            _ if self.peek_as::<UnaryOp>().is_some() => {
                ExprKind::Unary(self.bump_as(), self.binding_at_least(UNARY)?.into())
            }
            "++" | "--" => {
                let operator = BinaryOp::from_spelling(&self.bump()[..1]);
                ExprKind::Assign {
                    target: self.binding_at_least(UNARY)?.into(),
                    operator,
                    value: None,
                    is_blocking: true,
                }
            }
            _ => {
                let primary = self.primary()?;
                return self.postfix(primary);
            }
        };
        Ok(self.finish(start, kind))
    }

    pub(super) fn event(&mut self) -> Result<Event> {
        if self.at("(") && matches!(&*self.peek_at(1).text, "posedge" | "negedge" | "edge") {
            return self.nested(|this| this.between("(", ")", Self::event));
        }
        let edge = self.eat_as();
        let signal = self.expression()?;
        Ok(Event {
            edge,
            signal,
            enable: self.eat("iff").then(|| self.expression()).transpose()?,
        })
    }

    pub(super) fn clocking_event(&mut self) -> Result<Event> {
        let start = self.position();
        let events = <[Event; 1]>::try_from(self.events()?);
        let [event] = events.map_err(|_| {
            self.error_at(self.since(start), "a clock must be one edge of one signal")
        })?;
        Ok(event)
    }

    /// `@name`, `@(a or b)`, or `@*`, which gives no events.
    pub(super) fn events(&mut self) -> Result<Vec<Event>> {
        self.expect("@")?;
        if self.at("*") || self.peek_at(1).is("*") && self.at("(") {
            self.skip_group();
            return Ok(Vec::new());
        }

        if !self.at("(") {
            let mut signal = self.primary()?;
            while self.eat(".") {
                let start = signal.at.start;
                let member = self.name()?;
                signal = self.finish(start, ExprKind::Member(signal.into(), member));
            }
            return Ok(vec![Event {
                edge: None,
                signal,
                enable: None,
            }]);
        }

        self.between("(", ")", |this| {
            let mut events = vec![this.event()?];
            while this.eat_any(&["or", ","]).is_some() {
                events.push(this.event()?);
            }
            Ok(events)
        })
    }
}
