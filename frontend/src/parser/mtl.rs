//! `.mtl` files. Formulas extend the expression grammar, so `!`, `&&`, `||` and `->` serve both.

use super::Parser;
use super::expr::{BITWISE, EXPRESSION};
use crate::ast::{Assertion, AssertionForm, Expr, ExprKind, MtlSection, Temporal};
use crate::lexer::Kind;
use crate::{Result, parse_time};

/// Between `->` and `?:`.
const UNTIL: u8 = EXPRESSION + 1;

impl Parser<'_> {
    pub fn mtl_file(&mut self) -> Result<Vec<MtlSection>> {
        self.is_mtl = true;
        let mut sections: Vec<MtlSection> = Vec::new();
        while !self.at_end() {
            let start = self.position();
            let open = sections.pop_if(|_| !self.at("module"));
            let mut section =
                open.unwrap_or(MtlSection { module: None, clock: None, period: None, reset: None, assertions: vec![] });
            let keyword = self.eat_any(&["module", "clock", "reset", "assert", "assume", "cover"]);
            let keyword =
                keyword.ok_or_else(|| self.expected("`module`, `clock`, `reset`, `assert`, `assume` or `cover`"))?;
            match &*keyword {
                "module" => section.module = Some((self.name()?, self.since(start + 1))),
                "clock" if section.clock.is_none() => {
                    section.clock = Some(self.event()?);
                    if self.eat("period") {
                        let period = parse_time(self.text()).filter(|&period| period > 0);
                        section.period = Some(period.ok_or_else(|| self.expected("a time such as 10ns"))?);
                        self.bump();
                    }
                }
                "reset" if section.reset.is_none() => section.reset = Some(self.expression()?),
                "clock" | "reset" => {
                    let error = self.error_at(self.since(start), format!("this section has a {keyword} already"));
                    return Err(error.help("start another section with `module NAME;`"));
                }
                _ => {
                    let label = self.leading_label()?;
                    let (body, form) = (self.property()?, AssertionForm::Property);
                    let at = self.since(start);
                    section.assertions.push(Assertion { label, keyword, form, body, on_pass: None, on_fail: None, at });
                }
            }
            self.expect(";")?;
            sections.push(section);
        }
        Ok(sections)
    }

    pub(super) fn mtl_binding(&self) -> Option<u8> {
        matches!(self.text(), "until" | "unless" | "release" | "since").then_some(UNTIL)
    }

    pub(super) fn mtl_infix(&mut self, left: Expr) -> Result<Temporal> {
        Ok(Temporal::Infix(self.bump(), self.optional_bounds()?, left, self.binding_at_least(UNTIL)?))
    }

    /// Whether `A` or `E` and a bracket begin an until, and not a select or a call.
    fn at_quantified_until(&self) -> bool {
        if !matches!(self.text(), "A" | "E") || !matches!(&*self.peek_at(1).text, "[" | "(") {
            return false;
        }
        let (mut ahead, mut follows_operand) = (2, false);
        loop {
            let token = self.peek_at(ahead);
            match &*token.text {
                "U" | "W" | "until" | "unless" if follows_operand => return true,
                "]" | ")" | "}" | ";" => return false,
                _ if token.kind == Kind::End => return false,
                "(" | "[" | "{" => (ahead, follows_operand) = (self.past_brackets(ahead), true),
                _ => (ahead, follows_operand) = (ahead + 1, token.kind != Kind::Symbol),
            }
        }
    }

    /// `A[p U q]` or `E(p W q)`, with `until` for `U` and `unless` for `W` if one likes.
    fn quantified_until(&mut self) -> Result<Temporal> {
        let paths = self.bump();
        let (open, close) = if self.at("[") { ("[", "]") } else { ("(", ")") };
        self.between(open, close, |this| {
            let left = this.property()?;
            let (operator, bounds, left, right) = match (this.eat_any(&["U", "W"]), left.kind) {
                (Some(operator), kind) => (operator, this.optional_bounds()?, Expr { kind, ..left }, this.property()?),
                (None, ExprKind::Temporal(inner)) => match *inner {
                    Temporal::Infix(operator, bounds, left, right) if operator.starts_with("un") => {
                        (operator, bounds, left, right)
                    }
                    _ => return Err(this.expected("`U` or `W`")),
                },
                _ => return Err(this.expected("`U` or `W`")),
            };
            let kind = if matches!(&*operator, "U" | "until") { 'U' } else { 'W' };
            Ok(Temporal::Infix(format!("{paths}{kind}").into(), bounds, left, right))
        })
    }

    pub(super) fn mtl_prefix(&mut self) -> Result<Option<Temporal>> {
        if self.at_quantified_until() {
            return self.quantified_until().map(Some);
        }
        // Most operators are not reserved words: `next` with no operand after it is a signal.
        let after = self.peek_at(if self.peek_at(1).is("[") { self.past_brackets(1) } else { 1 });
        let has_operand = match after.kind {
            Kind::Symbol => matches!(&*after.text, "(" | "!" | "~" | "{"),
            Kind::End => false,
            _ => !matches!(&*after.text, "until" | "unless" | "release" | "since" | "in" | "inside"),
        };
        Ok(Some(match self.text() {
            "let" => {
                self.bump();
                let name = self.name()?;
                Temporal::Pivot(name, self.between("=", "in", Self::expression)?, self.property()?)
            }
            "sum" | "avg" | "min" | "max" if self.peek_at(1).is("[") && after.is("(") => {
                Temporal::Prefix(self.bump(), self.optional_bounds()?, self.parenthesized()?)
            }
            "always" | "eventually" | "next" | "previous" | "once" | "historically" | "not" | "AG" | "AF" | "AX"
            | "EG" | "EF" | "EX"
                if has_operand =>
            {
                Temporal::Prefix(self.bump(), self.optional_bounds()?, self.binding_at_least(BITWISE)?)
            }
            _ => return Ok(None),
        }))
    }
}
