//! The operators of sequences and properties, with the precedence of IEEE 1800 table 16-3.

use rtlmon_support::Result;

use super::Parser;
use super::expr::EXPRESSION;
use crate::Value;
use crate::ast::{Bounds, Expr, ExprKind, Temporal};

const IMPLICATION: u8 = 2;
const UNTIL: u8 = 3;
const IFF: u8 = 4;
const NOT: u8 = 7;
const THROUGHOUT: u8 = 10;
const DELAY: u8 = 11;
const REPETITION: u8 = 12;

impl Parser<'_> {
    pub(super) fn property(&mut self) -> Result<Expr> {
        self.binding_at_least(0)
    }

    pub(super) fn at_repetition(&self) -> bool {
        let next = &*self.peek_at(1).text;
        self.at("[") && (matches!(next, "*" | "=" | "->") || next == "+" && self.peek_at(2).is("]"))
    }

    pub(super) fn temporal_binding(&self) -> Option<u8> {
        if self.is_mtl {
            return self.mtl_binding();
        }

        Some(match self.text() {
            "|->" | "|=>" | "#-#" | "#=#" => IMPLICATION,
            "until" | "s_until" | "until_with" | "s_until_with" | "implies" => UNTIL,
            "iff" => IFF,
            "or" => 5,
            "and" => 6,
            "intersect" => 8,
            "within" => 9,
            "throughout" => THROUGHOUT,
            "##" => DELAY,
            _ if self.at_repetition() => REPETITION,
            _ => return None,
        })
    }

    pub(super) fn temporal_infix(&mut self, left: Expr) -> Result<Temporal> {
        if self.is_mtl {
            return self.mtl_infix(left);
        }

        match self.temporal_binding().unwrap_or_default() {
            DELAY => self.delay(Some(left)),
            REPETITION => {
                let operator = if self.peek_at(1).is("+") {
                    "*".into()
                } else {
                    self.peek_at(1).text.clone()
                };
                Ok(Temporal::Repeat(operator, left, self.bounds()?))
            }
            strength => {
                let operator = self.bump();
                let groups_left = !matches!(strength, IMPLICATION | UNTIL | IFF | THROUGHOUT);
                Ok(Temporal::Infix(
                    operator,
                    None,
                    left,
                    self.binding_at_least(strength + u8::from(groups_left))?,
                ))
            }
        }
    }

    fn delay(&mut self, left: Option<Expr>) -> Result<Temporal> {
        self.expect("##")?;
        let bounds = match self.text() {
            "[" => self.bounds()?,
            // A size and a base after `##` are one number, but `##1 '1` is a delay and a value.
            _ if self.peek_at(1).text.len() == 2 && self.peek_at(1).text.starts_with('\'') => {
                let start = self.position();
                let count = self.bump().parse().map_err(|_| self.expected("a delay"))?;
                Bounds {
                    low: self.count(start, count),
                    high: None,
                }
            }
            _ => Bounds {
                low: self.primary()?,
                high: None,
            },
        };
        Ok(Temporal::Delay(
            left,
            bounds,
            self.binding_at_least(REPETITION)?,
        ))
    }

    fn count(&self, start: u32, count: u64) -> Expr {
        self.finish(
            start,
            ExprKind::Number {
                value: Value::new(64, count),
                signed: false,
                sized: true,
            },
        )
    }

    /// `[n]`, `[m:n]`, `[*]` or `[+]`, after which a repetition's operator may stand.
    pub(super) fn bounds(&mut self) -> Result<Bounds> {
        let start = self.position();
        self.between("[", "]", |this| {
            let is_open = this.peek_at(1).is("]") && (this.at("*") || this.at("+"));
            if is_open {
                let least = u64::from(this.bump() == "+");
                return Ok(Bounds {
                    low: this.count(start, least),
                    high: Some(this.finish(start, ExprKind::Dollar)),
                });
            }
            this.eat_any(&["*", "=", "->"]);
            let low = this.expression()?;
            Ok(Bounds {
                low,
                high: this.eat(":").then(|| this.expression()).transpose()?,
            })
        })
    }

    pub(super) fn optional_bounds(&mut self) -> Result<Option<Bounds>> {
        self.at("[").then(|| self.bounds()).transpose()
    }

    /// What may stand in parentheses: a property, or a sequence with assignments after commas.
    pub(super) fn with_match_items(&mut self) -> Result<Expr> {
        let start = self.position();
        let inner = self.assignment()?;
        if !self.eat(",") {
            return Ok(inner);
        }
        let items = self.separated(Self::assignment)?;
        Ok(self.finish(
            start,
            ExprKind::Temporal(Temporal::MatchItems(inner, items).into()),
        ))
    }

    pub(super) fn temporal_prefix(&mut self, weakest: u8) -> Result<Option<Temporal>> {
        if self.is_mtl {
            return self.mtl_prefix();
        }
        if weakest >= EXPRESSION {
            return Ok(None);
        }

        Ok(Some(match self.text() {
            "##" => self.delay(None)?,
            "@" => Temporal::Clocked(self.events()?, self.binding_at_least(weakest)?),
            "not" => Temporal::Prefix(self.bump(), None, self.binding_at_least(NOT)?),
            "nexttime" | "s_nexttime" => Temporal::Prefix(
                self.bump(),
                self.optional_bounds()?,
                self.binding_at_least(NOT)?,
            ),
            "always" | "s_always" | "eventually" | "s_eventually" => {
                Temporal::Prefix(self.bump(), self.optional_bounds()?, self.property()?)
            }
            "strong" | "weak" | "first_match" => Temporal::Prefix(
                self.bump(),
                None,
                self.between("(", ")", Self::with_match_items)?,
            ),
            "accept_on" | "reject_on" | "sync_accept_on" | "sync_reject_on" | "disable" => {
                let keyword = self.bump();
                if keyword == "disable" {
                    self.expect("iff")?;
                }
                Temporal::Abort(keyword, self.parenthesized()?, self.property()?)
            }
            "if" => {
                self.bump();
                let condition = self.parenthesized()?;
                let then = self.property()?;
                Temporal::If(
                    condition,
                    then,
                    self.eat("else").then(|| self.property()).transpose()?,
                )
            }
            "case" => {
                self.bump();
                let subject = self.parenthesized()?;
                let arm = |this: &mut Self| this.property().inspect(|_| _ = this.eat(";"));
                Temporal::Case(subject, self.case_arms(arm)?)
            }
            _ => return Ok(None),
        }))
    }
}
