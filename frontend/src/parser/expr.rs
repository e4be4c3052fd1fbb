//! Expressions, by precedence climbing.

use rtlmon_support::Result;

use super::Parser;
use crate::ast::{Argument, Event, Expr, ExprKind, Name};
use crate::lexer::Kind;

/// How tightly operators bind. Those of sequences and properties lie below `EXPRESSION`.
pub(super) const EXPRESSION: u8 = 20;
pub(super) const CONDITIONAL: u8 = 22;
pub(super) const BITWISE: u8 = 25;
const RELATIONAL: u8 = 29;
const UNARY: u8 = 34;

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
            .filter(|op| is_blocking && !op.is_empty())
            .map(Name::from);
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
            "+" | "-" | "!" | "~" | "&" | "|" | "^" | "~&" | "~|" | "~^" | "^~" => {
                ExprKind::Unary(self.bump(), self.binding_at_least(UNARY)?.into())
            }
            "++" | "--" => {
                let operator = Some(self.bump()[..1].into());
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

    pub(super) fn primary(&mut self) -> Result<Expr> {
        let start = self.position();
        let kind = match (self.peek().kind, self.text()) {
            (Kind::Integer | Kind::Based | Kind::Real | Kind::Time | Kind::String, _) => {
                self.literal()?
            }
            (Kind::Name, _) | (_, "$unit" | "$root") => self.scoped_name()?,
            (Kind::SystemName, _) => ExprKind::SystemCall(self.bump(), self.optional_arguments()?),
            (_, "(") => self.group()?,
            (_, "{") => self.between("{", "}", Self::braced)?,
            (_, "'") if self.peek_at(1).is("{") => self.pattern()?,
            (_, "$") => {
                self.bump();
                ExprKind::Dollar
            }
            (_, "null" | "this" | "super" | "new" | "tagged") => {
                if self.bump() != "null" && self.peek().kind == Kind::Name {
                    self.binding_at_least(UNARY)?;
                }
                ExprKind::Opaque("a class handle or a tagged union")
            }
            _ if self.at_type_keyword()
                || matches!(self.text(), "signed" | "unsigned" | "const") =>
            {
                self.eat("const");
                ExprKind::Type(self.data_type()?.into())
            }
            _ => return Err(self.expected("an expression")),
        };
        Ok(self.finish(start, kind))
    }

    pub(super) fn scoped_name(&mut self) -> Result<ExprKind> {
        let first = if self.peek().kind == Kind::SystemName {
            self.bump()
        } else {
            self.name()?
        };
        let mut kind = ExprKind::Name(first);
        loop {
            if self.at("#")
                && self.peek_at(1).is("(")
                && self.peek_at(self.past_brackets(1)).is("::")
            {
                self.next += self.past_brackets(1);
                kind = ExprKind::Opaque("a class member");
            }
            if !self.eat("::") {
                return Ok(kind);
            }

            let name = if self.at("new") {
                self.bump()
            } else {
                self.name()?
            };
            kind = match kind {
                ExprKind::Name(package) => ExprKind::Scoped(package, name),
                _ => ExprKind::Opaque("a class member"),
            };
        }
    }

    fn group(&mut self) -> Result<ExprKind> {
        self.between("(", ")", |this| {
            let inner = this.with_match_items()?;
            if !this.eat(":") {
                return Ok(inner.kind);
            }
            let typical = this.expression()?;
            this.expect(":")?;
            this.expression()?;
            Ok(typical.kind)
        })
    }

    fn braced(&mut self) -> Result<ExprKind> {
        if self.at("}") {
            return Ok(ExprKind::Opaque("an empty queue"));
        }

        let parts =
            |this: &mut Self| this.between("{", "}", |this| this.separated(Self::expression));
        if let Some(direction) = self.eat_any(&["<<", ">>"]) {
            let slice = (!self.at("{"))
                .then(|| self.expression().map(Box::new))
                .transpose()?;
            return Ok(ExprKind::Stream {
                reverses: direction == "<<",
                slice,
                parts: parts(self)?,
            });
        }

        let mut all = self.separated(Self::expression)?;
        let is_count = all.len() == 1 && self.at("{");
        Ok(match all.pop_if(|_| is_count) {
            Some(count) => ExprKind::Replicate(count.into(), parts(self)?),
            None => ExprKind::Concat(all),
        })
    }

    fn pattern(&mut self) -> Result<ExprKind> {
        self.expect("'")?;
        let entry = |this: &mut Self| {
            let start = this.position();
            let first = match this.eat_any(&["default"]) {
                Some(default) => this.finish(start, ExprKind::Name(default)),
                None => this.expression()?,
            };
            Ok(if this.eat(":") {
                (Some(first), this.expression()?)
            } else {
                (None, first)
            })
        };

        self.between("{", "}", |this| {
            let mut entries = if this.at("}") {
                Vec::new()
            } else {
                this.separated(entry)?
            };
            let count = entries
                .pop_if(|_| this.at("{"))
                .map(|(_, count)| Box::new(count));
            if count.is_some() {
                entries = this.between("{", "}", |this| this.separated(entry))?;
            }
            Ok(ExprKind::Pattern { count, entries })
        })
    }

    fn postfix(&mut self, mut base: Expr) -> Result<Expr> {
        let start = base.at.start;
        loop {
            let is_callable = !matches!(base.kind, ExprKind::Number { .. } | ExprKind::Temporal(_));
            let kind = match self.text() {
                "[" if !self.at_repetition() => self.between("[", "]", |this| {
                    let first = Box::new(this.expression()?);
                    Ok(match this.eat_any(&[":", "+:", "-:"]) {
                        Some(operator) => ExprKind::PartSelect(
                            base.into(),
                            operator,
                            first,
                            this.expression()?.into(),
                        ),
                        None => ExprKind::Index(base.into(), first),
                    })
                })?,
                "." if matches!(self.peek_at(1).kind, Kind::Name | Kind::Keyword) => {
                    self.bump();
                    ExprKind::Member(base.into(), super::plain_name(self.bump()))
                }
                "(" if is_callable && !self.tokens[self.next - 1].is(")") => {
                    ExprKind::Call(base.into(), self.optional_arguments()?)
                }
                "'" if self.peek_at(1).is("(") => {
                    self.bump();
                    ExprKind::Cast(base.into(), self.parenthesized()?.into())
                }
                "'" if self.peek_at(1).is("{") => {
                    ExprKind::Cast(base.into(), self.primary()?.into())
                }
                "++" | "--" => {
                    let operator = Some(self.bump()[..1].into());
                    ExprKind::Assign {
                        target: base.into(),
                        operator,
                        value: None,
                        is_blocking: true,
                    }
                }
                "with" => {
                    self.bump();
                    self.skip_group();
                    if self.at("{") {
                        self.skip_group();
                    }
                    ExprKind::Opaque("a `with` clause")
                }
                _ => return Ok(base),
            };
            self.deepen()?;
            base = self.finish(start, kind);
        }
    }

    pub(super) fn optional_arguments(&mut self) -> Result<Vec<Argument>> {
        if !self.at("(") {
            return Ok(Vec::new());
        }
        self.between("(", ")", |this| {
            if this.at(")") {
                Ok(Vec::new())
            } else {
                this.separated(Self::argument)
            }
        })
    }

    fn argument(&mut self) -> Result<Argument> {
        let start = self.position();
        let mut name = None;
        let mut value = None;
        if !self.eat(".") {
            value = self.argument_value()?;
        } else if self.at("*") {
            name = Some(self.bump());
        } else {
            let port = self.name()?;
            value = match self.at("(") {
                true => self.between("(", ")", Self::argument_value)?,
                false => Some(self.finish(start + 1, ExprKind::Name(port.clone()))),
            };
            name = Some(port);
        }

        Ok(Argument {
            name,
            value,
            at: self.since(start),
        })
    }

    fn argument_value(&mut self) -> Result<Option<Expr>> {
        let start = self.position();
        let event = match self.text() {
            "," | ")" => return Ok(None),
            "posedge" | "negedge" | "edge" => self.event()?,
            "(" if matches!(&*self.peek_at(1).text, "posedge" | "negedge") => {
                self.between("(", ")", Self::event)?
            }
            "@" if self.peek_at(self.past_brackets(1)).is(")") => self.clocking_event()?,
            _ => return self.property().map(Some),
        };
        Ok(Some(self.finish(start, ExprKind::Event(event.into()))))
    }

    pub(super) fn event(&mut self) -> Result<Event> {
        if self.at("(") && matches!(&*self.peek_at(1).text, "posedge" | "negedge" | "edge") {
            return self.nested(|this| this.between("(", ")", Self::event));
        }
        let edge = self.eat_any(&["posedge", "negedge", "edge"]);
        let signal = self.expression()?;
        Ok(Event {
            edge,
            signal,
            enable: self.eat("iff").then(|| self.expression()).transpose()?,
        })
    }

    fn clocking_event(&mut self) -> Result<Event> {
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
