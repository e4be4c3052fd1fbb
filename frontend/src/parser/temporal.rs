//! The operators of sequences and properties, with the precedence of IEEE 1800 table 16-3.

use rtlmon_support::Result;

use super::Parser;
use super::expr::EXPRESSION;
use crate::Value;
use crate::ast::{Bounds, Expr, ExprKind, Repetition, Spelled, SvaInfix, SvaPrefix, Temporal};

const IMPLICATION: u8 = 2;
const UNTIL: u8 = 3;
const IFF: u8 = 4;
const NOT: u8 = 7;
const THROUGHOUT: u8 = 10;
const DELAY: u8 = 11;
const REPETITION: u8 = 12;

fn binding(operator: SvaInfix) -> u8 {
    use SvaInfix as I;
    match operator {
        I::Implication | I::NextImplication | I::FollowedBy | I::NextFollowedBy => IMPLICATION,
        I::Until | I::StrongUntil | I::UntilWith | I::StrongUntilWith | I::Implies => UNTIL,
        I::Iff => IFF,
        I::Or => 5,
        I::And => 6,
        I::Intersect => 8,
        I::Within => 9,
        I::Throughout => THROUGHOUT,
    }
}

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

        match self.peek_as() {
            Some(operator) => Some(binding(operator)),
            None if self.at("##") => Some(DELAY),
            None => self.at_repetition().then_some(REPETITION),
        }
    }

    pub(super) fn temporal_infix(&mut self, left: Expr) -> Result<Temporal> {
        if self.is_mtl {
            return self.mtl_infix(left);
        }

        match self.temporal_binding().unwrap_or_default() {
            DELAY => self.delay(Some(left)),
            REPETITION => {
                // `[+]` is short for `[*1:$]`.
                let written = Repetition::from_spelling(&self.peek_at(1).text);
                let operator = written.unwrap_or(Repetition::Consecutive);
                Ok(Temporal::Repeat(operator, left, self.bounds()?))
            }
            strength => {
                let operator = self.bump_as();
                let groups_left = !matches!(strength, IMPLICATION | UNTIL | IFF | THROUGHOUT);
                Ok(Temporal::Infix(
                    operator,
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

        if let Some(operator) = self.eat_as() {
            return self.prefixed_property(operator).map(Some);
        }
        if let Some(abort) = self.eat_as() {
            let condition = self.parenthesized()?;
            return Ok(Some(Temporal::Abort(abort, condition, self.property()?)));
        }

        Ok(Some(match self.text() {
            "##" => self.delay(None)?,
            "@" => Temporal::Clocked(self.events()?, self.binding_at_least(weakest)?),
            "disable" => {
                self.bump();
                self.expect("iff")?;
                Temporal::Disable(self.parenthesized()?, self.property()?)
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

    /// The bounds and the operand after a prefix operator.
    fn prefixed_property(&mut self, operator: SvaPrefix) -> Result<Temporal> {
        use SvaPrefix as P;
        let bounds = match operator {
            P::Not | P::Strong | P::Weak | P::FirstMatch => None,
            _ => self.optional_bounds()?,
        };
        let body = match operator {
            P::Not | P::Nexttime | P::StrongNexttime => self.binding_at_least(NOT)?,
            P::Always | P::StrongAlways | P::Eventually | P::StrongEventually => self.property()?,
            P::Strong | P::Weak | P::FirstMatch => {
                self.between("(", ")", Self::with_match_items)?
            }
        };
        Ok(Temporal::Prefix(operator, bounds, body))
    }
}
