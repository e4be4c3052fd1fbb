//! The syntax of MCL 3.

use rtlmon_support::{Diagnostic, Place, Result};

use super::expand::Token;
use crate::events::labels::{Action, Operator, Tests};
use crate::events::quoted::unquoted;

const MAX_PARTS: u32 = 20_000;
/// From the loosest to the tightest.
const OPERATORS: [(&str, Operator); 4] = [
    ("equ", Operator::Equ),
    ("implies", Operator::Implies),
    ("or", Operator::Or),
    ("and", Operator::And),
];

pub(super) enum RegularFormula {
    Nil,
    Action(Action),
    Then(Box<RegularFormula>, Box<RegularFormula>),
    Either(Box<RegularFormula>, Box<RegularFormula>),
    /// Once or more.
    Plus(Box<RegularFormula>),
}

pub(super) enum StateFormula {
    Constant(bool),
    Not(Box<StateFormula>),
    Join(Operator, Box<StateFormula>, Box<StateFormula>),
    /// `[R] F` if it is a necessity, or else `<R> F`.
    Modal {
        is_necessity: bool,
        path: RegularFormula,
        body: Box<StateFormula>,
    },
    /// `<R> @`
    Loop(RegularFormula),
    Variable(Token),
    Fixed {
        is_least: bool,
        name: Token,
        body: Box<StateFormula>,
    },
}

/// What action and state formulas have in common.
trait Boolean: Sized {
    fn constant(holds: bool) -> Self;
    fn not(self) -> Self;
    fn join(self, operator: Operator, right: Self) -> Self;
    fn operand(parser: &mut Parser) -> Result<Self>;
}

macro_rules! boolean {
    ($formula:ident, $operand:ident) => {
        impl Boolean for $formula {
            fn constant(holds: bool) -> Self {
                Self::Constant(holds)
            }

            fn not(self) -> Self {
                Self::Not(self.into())
            }

            fn join(self, operator: Operator, right: Self) -> Self {
                Self::Join(operator, self.into(), right.into())
            }

            fn operand(parser: &mut Parser) -> Result<Self> {
                parser.boolean()?.map_or_else(|| parser.$operand(), Ok)
            }
        }
    };
}

boolean!(Action, label_test);
boolean!(StateFormula, temporal);

struct Parser<'p> {
    rest: &'p [Token],
    /// The end of the text.
    end: Place,
    parts: u32,
    tests: Tests,
}

pub(super) fn parse(tokens: &[Token], written: &Place) -> Result<(StateFormula, Tests)> {
    let end = written.file.place(written.bytes.end..written.bytes.end);
    let mut parser = Parser {
        rest: tokens,
        end,
        parts: 0,
        tests: Tests::default(),
    };
    let formula = parser.joined(0)?;
    if parser.rest.is_empty() {
        Ok((formula, parser.tests))
    } else {
        Err(parser.expected("the end of the formula"))
    }
}

impl<'p> Parser<'p> {
    fn place(&self) -> &Place {
        self.rest.first().map_or(&self.end, |token| &token.place)
    }

    fn peek(&self) -> &'p str {
        self.rest.first().map_or("", Token::text)
    }

    fn expected(&self, what: &str) -> Diagnostic {
        let error = |found: String| {
            self.place()
                .error(format!("syntax error: expected {what}, {found}"))
        };
        match self.peek() {
            "" => error("but the text ends".to_owned()),
            found @ ("{" | "!" | "?") => error(format!("found `{found}`")).help(
                "MCL 4's patterns with values are not supported; \
                 match a label with a 'regular expression'",
            ),
            found => error(format!(
                "found `{}`",
                found
                    .escape_debug()
                    .to_string()
                    .replace("\\\"", "\"")
                    .replace("\\'", "'")
            )),
        }
    }

    fn take(&mut self, is_wanted: impl Fn(&Token) -> bool) -> Option<&'p Token> {
        let (first, rest) = self
            .rest
            .split_first()
            .filter(|(first, _)| is_wanted(first))?;
        self.rest = rest;
        Some(first)
    }

    fn eat(&mut self, wanted: &str) -> bool {
        self.take(|token| token.text() == wanted).is_some()
    }

    fn expect(&mut self, wanted: &str) -> Result<()> {
        if self.eat(wanted) {
            Ok(())
        } else {
            Err(self.expected(&format!("`{wanted}`")))
        }
    }

    /// Every operator makes the tree deeper, so all count.
    fn deepen(&mut self) -> Result<()> {
        self.parts += 1;
        if self.parts > MAX_PARTS {
            return Err(self.place().error(format!(
                "the formula has more than the limit of {MAX_PARTS} parts"
            )));
        }
        Ok(())
    }

    fn joined<F: Boolean>(&mut self, level: usize) -> Result<F> {
        let first = F::operand(self)?;
        self.joined_to(first, level)
    }

    fn joined_to<F: Boolean>(&mut self, mut left: F, level: usize) -> Result<F> {
        while let Some(found) = (level..OPERATORS.len()).find(|&found| self.eat(OPERATORS[found].0))
        {
            left = left.join(OPERATORS[found].1, self.joined(found + 1)?);
        }
        Ok(left)
    }

    fn boolean<F: Boolean>(&mut self) -> Result<Option<F>> {
        self.deepen()?;
        Ok(if self.eat("not") {
            Some(F::operand(self)?.not())
        } else if self.eat("(") {
            Some(
                self.joined(0)
                    .and_then(|inner| self.expect(")").map(|()| inner))?,
            )
        } else {
            [("true", true), ("false", false)]
                .into_iter()
                .find(|(word, _)| self.eat(word))
                .map(|(_, holds)| F::constant(holds))
        })
    }

    fn closed_path(&mut self, close: &str) -> Result<RegularFormula> {
        self.path()
            .and_then(|path| self.expect(close).map(|()| path))
    }

    fn temporal(&mut self) -> Result<StateFormula> {
        if let Some(name) = self.take(Token::is_name) {
            if self.peek() == "(" {
                return Err(name
                    .place
                    .error(format!("there is no macro `{}`", name.text()))
                    .help("define it, or include its library, before this"));
            }
            return Ok(StateFormula::Variable(name.clone()));
        }

        let Some(opener) = self.take(|token| matches!(token.text(), "<" | "[" | "@" | "mu" | "nu"))
        else {
            return Err(self.expected("a formula, such as `[R] false` or `<R> true`"));
        };
        Ok(match opener.text() {
            "@" => StateFormula::Loop(self.expect("(").and_then(|()| self.closed_path(")"))?),
            "<" | "[" => {
                let is_necessity = opener.text() == "[";
                let path = self.closed_path(if is_necessity { "]" } else { ">" })?;
                if is_necessity && self.eat("-|") {
                    StateFormula::Loop(path).not()
                } else if !is_necessity && self.eat("@") {
                    StateFormula::Loop(path)
                } else {
                    StateFormula::Modal {
                        is_necessity,
                        path,
                        body: StateFormula::operand(self)?.into(),
                    }
                }
            }
            sign => {
                let name = self
                    .take(Token::is_name)
                    .ok_or_else(|| self.expected("a variable's name"))?
                    .clone();
                self.expect(".")?;
                StateFormula::Fixed {
                    is_least: sign == "mu",
                    name,
                    body: StateFormula::operand(self)?.into(),
                }
            }
        })
    }

    fn label_test(&mut self) -> Result<Action> {
        let place = self.place().clone();
        let mut text = String::new();
        let mut is_regex = false;
        loop {
            let quoted = self.take(|token| token.text().starts_with(['"', '\'']));
            let quoted = quoted
                .ok_or_else(|| self.expected("a \"label\" or a 'regular expression'"))?
                .text();
            let (part, is_regular) = unquoted(quoted);
            text += &part;
            is_regex |= is_regular;
            if !self.eat("#") {
                break;
            }
        }

        Ok(Action::Test(if is_regex {
            self.tests
                .regex(&text)
                .map_err(|cause| place.error(cause))?
        } else {
            self.tests.label(&text)
        }))
    }

    fn path(&mut self) -> Result<RegularFormula> {
        let mut either = self.chain()?;
        while self.eat("|") {
            either = RegularFormula::Either(either.into(), self.chain()?.into());
        }
        Ok(either)
    }

    fn chain(&mut self) -> Result<RegularFormula> {
        let mut chain = self.repeated()?;
        while self.eat(".") {
            chain = RegularFormula::Then(chain.into(), self.repeated()?.into());
        }
        Ok(chain)
    }

    fn repeated(&mut self) -> Result<RegularFormula> {
        self.deepen()?;
        let mut path = if self.eat("nil") {
            RegularFormula::Nil
        } else if self.eat("(") {
            match self.closed_path(")")? {
                RegularFormula::Action(first) => RegularFormula::Action(self.joined_to(first, 0)?),
                inner => inner,
            }
        } else {
            RegularFormula::Action(self.joined(0)?)
        };

        while let Some(operator) = ["*", "+", "?"]
            .into_iter()
            .find(|operator| self.eat(operator))
        {
            self.deepen()?;
            path = if operator == "?" {
                path
            } else {
                RegularFormula::Plus(path.into())
            };
            path = if operator == "+" {
                path
            } else {
                RegularFormula::Either(RegularFormula::Nil.into(), path.into())
            };
        }

        Ok(path)
    }
}
