//! `.mtl` files. Formulas extend the expression grammar, so `!`, `&&`, `||` and `->` serve both.

use rtlmon_support::Result;

use super::Parser;
use super::expr::{BITWISE, EXPRESSION};
use crate::ast::{
    Assertion, AssertionForm, AssertionKeyword, Expr, ExprKind, Extent, MtlInfix, MtlPrefix,
    MtlSection, Spelled, Temporal,
};
use crate::lexer::{Kind, one_line};
use crate::parse_time;

/// Between `->` and `?:`.
const UNTIL: u8 = EXPRESSION + 1;

fn is_infix(word: &str) -> bool {
    MtlInfix::from_spelling(word).is_some_and(|operator| operator.quantifier().is_none())
}

fn looks_ahead(word: &str) -> bool {
    MtlPrefix::from_spelling(word).is_some_and(MtlPrefix::looks_ahead)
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
                    let keyword =
                        AssertionKeyword::from_spelling(&keyword).expect("it is listed above");
                    section.assertions.push(self.mtl_assertion(keyword, start)?);
                }
            }

            self.expect(";")?;
            sections.push(section);
        }

        Ok(sections)
    }

    fn mtl_assertion(&mut self, keyword: AssertionKeyword, start: u32) -> Result<Assertion> {
        let label = self.leading_label()?;
        let body = self.whole_formula(keyword)?;
        Ok(Assertion {
            label,
            keyword,
            form: AssertionForm::Property,
            body,
            on_pass: None,
            on_fail: None,
            at: self.since(start),
        })
    }

    /// An `initially` at the start reaches to the end.
    fn whole_formula(&mut self, keyword: AssertionKeyword) -> Result<Expr> {
        let start = self.position();
        if !self.at("initially") || !self.starts_operand(1) {
            return self.property();
        }

        self.bump();
        if keyword == AssertionKeyword::Cover {
            return Err(self
                .error_at(self.since(start), "a cover starts on every cycle")
                .help("leave out `initially`"));
        }
        let formula = Temporal::MtlPrefix(MtlPrefix::Initially, None, self.property()?);
        Ok(self.finish(start, ExprKind::Temporal(formula.into())))
    }

    pub(super) fn mtl_binding(&self) -> Option<u8> {
        is_infix(self.text()).then_some(UNTIL)
    }

    pub(super) fn mtl_infix(&mut self, left: Expr) -> Result<Temporal> {
        Ok(Temporal::MtlInfix(
            self.bump_as(),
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
                "(" | "[" | "{" => {
                    ahead = self.past_brackets(ahead);
                    follows_operand = true;
                }
                _ => {
                    ahead += 1;
                    follows_operand = token.kind != Kind::Symbol;
                }
            }
        }
    }

    /// `A[p U q]` or `E(p W q)`, with `until` for `U` and `unless` for `W` if one likes.
    fn quantified_until(&mut self) -> Result<Temporal> {
        let on_all = self.bump() == "A";
        let quantified = |is_until: bool| match (on_all, is_until) {
            (true, true) => MtlInfix::Au,
            (true, false) => MtlInfix::Aw,
            (false, true) => MtlInfix::Eu,
            (false, false) => MtlInfix::Ew,
        };

        let (open, close) = if self.at("[") { ("[", "]") } else { ("(", ")") };
        self.between(open, close, |this| {
            let left = this.property()?;
            if let Some(letter) = this.eat_any(&["U", "W"]) {
                let operator = quantified(letter == "U");
                let bounds = this.optional_bounds()?;
                return Ok(Temporal::MtlInfix(operator, bounds, left, this.property()?));
            }

            // With `until` or `unless`, both sides have been read as one formula.
            if let ExprKind::Temporal(inner) = left.kind
                && let Temporal::MtlInfix(operator, bounds, left, right) = *inner
                && matches!(operator, MtlInfix::Until | MtlInfix::Unless)
            {
                let operator = quantified(operator == MtlInfix::Until);
                return Ok(Temporal::MtlInfix(operator, bounds, left, right));
            }
            Err(this.expected("`U` or `W`"))
        })
    }

    pub(super) fn mtl_prefix(&mut self) -> Result<Option<Temporal>> {
        if self.at_quantified_until() {
            return self.quantified_until().map(Some);
        }
        if self.eat("let") {
            let name = self.name()?;
            let value = self.between("=", "in", Self::expression)?;
            return Ok(Some(Temporal::Pivot(name, value, self.property()?)));
        }
        let Some(operator) = self.peek_as::<MtlPrefix>() else {
            return Ok(None);
        };

        let has_bounds = self.peek_at(1).is("[");
        let operand = if has_bounds { self.past_brackets(1) } else { 1 };
        match operator {
            MtlPrefix::Initially if self.starts_operand(1) => {
                let here = Extent::token(self.position());
                Err(self
                    .error_at(here, "`initially` may stand only at the start")
                    .help(
                        "it speaks of a whole formula, so make this part an assertion of its own",
                    ))
            }
            MtlPrefix::Initially => Ok(None),
            _ if operator.is_window() => {
                let is_call = has_bounds && self.peek_at(operand).is("(");
                is_call.then(|| self.window()).transpose()
            }
            _ => self
                .starts_operand(operand)
                .then(|| self.prefixed())
                .transpose(),
        }
    }

    fn window(&mut self) -> Result<Temporal> {
        let operator = self.bump_as();
        let length = self.optional_bounds()?;
        Ok(Temporal::MtlPrefix(operator, length, self.parenthesized()?))
    }

    /// Most operators are not reserved words: `next` with no operand after it is a signal.
    fn starts_operand(&self, ahead: usize) -> bool {
        let token = self.peek_at(ahead);
        match token.kind {
            Kind::Symbol => matches!(&*token.text, "(" | "!" | "~" | "{"),
            Kind::End => false,
            _ => !is_infix(&token.text) && !matches!(&*token.text, "in" | "inside"),
        }
    }

    /// A prefix operator with its bounds and its operand.
    fn prefixed(&mut self) -> Result<Temporal> {
        let start = self.position();
        let operator = self.bump_as();
        let bounds = self.optional_bounds()?;
        let head = self.since(start);

        let bracket_end = self.at("(").then(|| self.next + self.past_brackets(0));
        let body = self.binding_at_least(BITWISE)?;
        if self.seems_to_reach_on(operator, start, bracket_end == Some(self.next)) {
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

        Ok(Temporal::MtlPrefix(operator, bounds, body))
    }

    /// Whether the prefix operator at `start`, whose operand has just ended, was likely meant to
    /// cover what follows. It binds tightly, as in temporal logic, while in SVA `always` and
    /// `nexttime` take in a whole expression.
    fn seems_to_reach_on(&self, operator: MtlPrefix, start: u32, is_bracketed: bool) -> bool {
        let before = &*self.tokens[start as usize - 1].text;
        let joint = self.text();
        let is_junction = matches!(joint, "&&" | "||");
        let is_until = is_infix(joint);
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
        let other = MtlPrefix::from_spelling(other).map(MtlPrefix::linear);
        match operator.linear() {
            MtlPrefix::Always => !(is_junction && other == Some(MtlPrefix::Always)),
            MtlPrefix::Eventually => !is_parallel,
            // `next a -> b` is a look ahead, and `next (a) && b` reads as a call does.
            MtlPrefix::Next => !(is_arrow || is_bracketed || is_parallel),
            // In a condition, `once a && b` means what it says.
            MtlPrefix::Once | MtlPrefix::Historically => {
                before == "->"
                    && is_junction
                    && !(is_bracketed || is_parallel || other.is_some_and(MtlPrefix::looks_back))
            }
            _ => false,
        }
    }
}
