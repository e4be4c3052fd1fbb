//! `.mtl` files. Formulas extend the expression grammar, so `!`, `&&`, `||` and `->` serve both.

use rtlmon_support::Result;

use super::Parser;
use super::expr::{BITWISE, EXPRESSION};
use crate::ast::{Assertion, AssertionForm, Expr, ExprKind, Extent, MtlSection, Temporal};
use crate::lexer::{Kind, one_line};
use crate::parse_time;

/// Between `->` and `?:`.
const UNTIL: u8 = EXPRESSION + 1;

const ALWAYS: [&str; 3] = ["always", "AG", "EG"];
const EVENTUALLY: [&str; 3] = ["eventually", "AF", "EF"];
const NEXT: [&str; 3] = ["next", "AX", "EX"];
const PAST: [&str; 3] = ["previous", "once", "historically"];
const INFIX: [&str; 4] = ["until", "unless", "release", "since"];

fn looks_ahead(word: &str) -> bool {
    [ALWAYS, EVENTUALLY, NEXT].as_flattened().contains(&word)
}

impl Parser<'_> {
    pub fn mtl_file(&mut self) -> Result<Vec<MtlSection>> {
        self.is_mtl = true;
        let mut sections: Vec<MtlSection> = Vec::new();
        while !self.at_end() {
            let start = self.position();
            let open = sections.pop_if(|_| !self.at("module"));
            let mut section = open.unwrap_or(MtlSection {
                module: None,
                clock: None,
                period: None,
                reset: None,
                assertions: vec![],
            });

            let keyword = self.eat_any(&["module", "clock", "reset", "assert", "assume", "cover"]);
            let keyword = keyword.ok_or_else(|| {
                self.expected("`module`, `clock`, `reset`, `assert`, `assume` or `cover`")
            })?;
            match &*keyword {
                "module" => section.module = Some((self.name()?, self.since(start + 1))),
                "clock" if section.clock.is_none() => {
                    section.clock = Some(self.event()?);
                    if self.eat("period") {
                        let period = parse_time(self.text()).filter(|&period| period > 0);
                        section.period =
                            Some(period.ok_or_else(|| self.expected("a time such as 10ns"))?);
                        self.bump();
                    }
                }
                "reset" if section.reset.is_none() => section.reset = Some(self.expression()?),
                "clock" | "reset" => {
                    let error = self.error_at(
                        self.since(start),
                        format!("this section has a {keyword} already"),
                    );
                    return Err(error.help("start another section with `module NAME;`"));
                }
                _ => {
                    let label = self.leading_label()?;
                    let body = self.whole_formula(&keyword)?;
                    let form = AssertionForm::Property;
                    let at = self.since(start);
                    section.assertions.push(Assertion {
                        label,
                        keyword,
                        form,
                        body,
                        on_pass: None,
                        on_fail: None,
                        at,
                    });
                }
            }

            self.expect(";")?;
            sections.push(section);
        }

        Ok(sections)
    }

    /// An `initially` at the start reaches to the end.
    fn whole_formula(&mut self, keyword: &str) -> Result<Expr> {
        let start = self.position();
        if !self.at("initially") || !self.starts_operand(1) {
            return self.property();
        }

        let word = self.bump();
        if keyword == "cover" {
            return Err(self
                .error_at(self.since(start), "a cover starts on every cycle")
                .help("leave out `initially`"));
        }
        let formula = Temporal::Prefix(word, None, self.property()?);
        Ok(self.finish(start, ExprKind::Temporal(formula.into())))
    }

    pub(super) fn mtl_binding(&self) -> Option<u8> {
        INFIX.contains(&self.text()).then_some(UNTIL)
    }

    pub(super) fn mtl_infix(&mut self, left: Expr) -> Result<Temporal> {
        Ok(Temporal::Infix(
            self.bump(),
            self.optional_bounds()?,
            left,
            self.binding_at_least(UNTIL)?,
        ))
    }

    /// Whether `A` or `E` and a bracket begin an until, and not a select or a call.
    fn at_quantified_until(&self) -> bool {
        if !matches!(self.text(), "A" | "E") || !matches!(&*self.peek_at(1).text, "[" | "(") {
            return false;
        }
        let mut ahead = 2;
        let mut follows_operand = false;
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
                (Some(operator), kind) => (
                    operator,
                    this.optional_bounds()?,
                    Expr { kind, ..left },
                    this.property()?,
                ),
                (None, ExprKind::Temporal(inner)) => match *inner {
                    Temporal::Infix(operator, bounds, left, right)
                        if operator.starts_with("un") =>
                    {
                        (operator, bounds, left, right)
                    }
                    _ => return Err(this.expected("`U` or `W`")),
                },
                _ => return Err(this.expected("`U` or `W`")),
            };

            let kind = if matches!(&*operator, "U" | "until") {
                'U'
            } else {
                'W'
            };
            Ok(Temporal::Infix(
                format!("{paths}{kind}").into(),
                bounds,
                left,
                right,
            ))
        })
    }

    pub(super) fn mtl_prefix(&mut self) -> Result<Option<Temporal>> {
        if self.at_quantified_until() {
            return self.quantified_until().map(Some);
        }

        let after = if self.peek_at(1).is("[") {
            self.past_brackets(1)
        } else {
            1
        };
        Ok(Some(match self.text() {
            "let" => {
                self.bump();
                let name = self.name()?;
                Temporal::Pivot(
                    name,
                    self.between("=", "in", Self::expression)?,
                    self.property()?,
                )
            }
            "sum" | "avg" | "min" | "max"
                if self.peek_at(1).is("[") && self.peek_at(after).is("(") =>
            {
                Temporal::Prefix(self.bump(), self.optional_bounds()?, self.parenthesized()?)
            }
            "initially" if self.starts_operand(1) => {
                let error = self.error_at(
                    Extent::token(self.position()),
                    "`initially` may stand only at the start",
                );
                return Err(error.help(
                    "it speaks of a whole formula, so make this part an assertion of its own",
                ));
            }
            word if (looks_ahead(word) || PAST.contains(&word) || word == "not")
                && self.starts_operand(after) =>
            {
                self.prefixed()?
            }
            _ => return Ok(None),
        }))
    }

    /// Most operators are not reserved words: `next` with no operand after it is a signal.
    fn starts_operand(&self, ahead: usize) -> bool {
        let token = self.peek_at(ahead);
        match token.kind {
            Kind::Symbol => matches!(&*token.text, "(" | "!" | "~" | "{"),
            Kind::End => false,
            _ => !INFIX.contains(&&*token.text) && !matches!(&*token.text, "in" | "inside"),
        }
    }

    /// A prefix operator with its bounds and its operand.
    fn prefixed(&mut self) -> Result<Temporal> {
        let start = self.position();
        let operator = self.bump();
        let bounds = self.optional_bounds()?;
        let head = self.since(start);

        let bracket_end = self.at("(").then(|| self.next + self.past_brackets(0));
        let body = self.binding_at_least(BITWISE)?;
        if self.seems_to_reach_on(start, bracket_end == Some(self.next)) {
            let [operator, operand] =
                [head, self.since(head.end)].map(|at| one_line(&self.tokens[at.range()]));
            let joint = self.text();
            let message = format!(
                "`{operator}` applies only to `{operand}` here, so the `{joint}` needs brackets"
            );
            return Err(self
                .error_at(
                    Extent {
                        start,
                        end: self.position() + 1,
                    },
                    message,
                )
                .help(format!(
                    "to apply it to both sides, write `{operator} ({operand} {joint} ...)`"
                ))
                .help(format!(
                    "to apply it to the left alone, write `({operator} {operand}) {joint} ...`"
                )));
        }

        Ok(Temporal::Prefix(operator, bounds, body))
    }

    /// Whether the prefix operator at `start`, whose operand has just ended, was likely meant to
    /// cover what follows. It binds tightly, as in temporal logic, while in SVA `always` and
    /// `nexttime` take in a whole expression.
    fn seems_to_reach_on(&self, start: u32, is_bracketed: bool) -> bool {
        let [before, operator] = [start - 1, start].map(|at| &*self.tokens[at as usize].text);
        let joint = self.text();
        let is_junction = matches!(joint, "&&" | "||");
        let is_until = INFIX.contains(&joint);
        let is_arrow = matches!(joint, "->" | "<->" | "?");
        // The outermost of a chain of operators decides.
        if !(is_junction || is_until || is_arrow) || looks_ahead(before) {
            return false;
        }

        // Operators of one kind on both sides, as in `always a && always b`, show that each keeps
        // to its own.
        let mut ahead = (1..).map(|ahead| &*self.peek_at(ahead).text);
        let other = ahead
            .find(|word| !matches!(*word, "(" | "!" | "not"))
            .unwrap_or_default();
        let is_parallel = is_junction && (looks_ahead(other) || matches!(other, "A" | "E"));
        match operator {
            _ if ALWAYS.contains(&operator) => !(is_junction && ALWAYS.contains(&other)),
            _ if EVENTUALLY.contains(&operator) => !is_parallel,
            // `next a -> b` is a look ahead, and `next (a) && b` reads as a call does.
            _ if NEXT.contains(&operator) => !(is_arrow || is_bracketed || is_parallel),
            // In a condition, `once a && b` means what it says.
            "once" | "historically" => {
                before == "->"
                    && is_junction
                    && !(is_bracketed || is_parallel || PAST.contains(&other))
            }
            _ => false,
        }
    }
}
