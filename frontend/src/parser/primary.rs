//! Operands of expressions: names, literals and braces, with the selects and calls after them.

use rtlmon_support::Result;

use super::Parser;
use super::expr::UNARY;
use crate::Label;
use crate::ast::{Argument, BinaryOp, Expr, ExprKind, Spelled};
use crate::lexer::Kind;

impl Parser<'_> {
    pub(super) fn primary(&mut self) -> Result<Expr> {
        let start = self.position();
        let kind = match (self.peek().kind, self.text()) {
            (Kind::Integer | Kind::Based | Kind::Real | Kind::Time | Kind::String, _) => {
                self.literal()?
            }
            (Kind::Name, _) | (_, "$unit" | "$root") => self.scoped_name()?,
            (Kind::Label, _) => self.label(),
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

    /// A label is the name of its input.
    fn label(&mut self) -> ExprKind {
        let start = self.peek().span.start as usize;
        let position = self
            .labels
            .partition_point(|label| label.bytes.start < start);
        self.bump();
        ExprKind::Name(Label::signal_name(self.labels[position].input))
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

    pub(super) fn postfix(&mut self, mut base: Expr) -> Result<Expr> {
        let start = base.at.start;
        loop {
            let is_callable = !matches!(base.kind, ExprKind::Number { .. } | ExprKind::Temporal(_));
            let kind = match self.text() {
                "[" if !self.at_repetition() => self.between("[", "]", |this| {
                    let first = Box::new(this.expression()?);
                    Ok(match this.eat_as() {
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
                    let operator = BinaryOp::from_spelling(&self.bump()[..1]);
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
}
