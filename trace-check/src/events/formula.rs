//! The part of MCL 3 that one pass over a trace decides: `<R> true`, `[R] false`, and Boolean combinations of them.

use std::ops::Range;
use std::sync::Arc;

use nom::branch::alt;
use nom::bytes::complete::{tag, take_until, take_while1};
use nom::character::complete::{anychar, char, multispace1, none_of};
use nom::combinator::recognize;
use nom::multi::many0_count;
use nom::{IResult, Parser as _};
use rtlmon_frontend::{Diagnostic, Result, SourceFile};

const MAX_NESTING: u32 = 2_000;

#[derive(Clone, Copy)]
pub(super) enum Operator {
    Equ,
    Implies,
    Or,
    And,
}

/// From the loosest to the tightest.
const OPERATORS: [(&str, Operator); 4] =
    [("equ", Operator::Equ), ("implies", Operator::Implies), ("or", Operator::Or), ("and", Operator::And)];

impl Operator {
    pub fn apply(self, left: bool, right: bool) -> bool {
        match self {
            Operator::Equ => left == right,
            Operator::Implies => !left || right,
            Operator::Or => left || right,
            Operator::And => left && right,
        }
    }
}

/// In a state formula, `Matches` is `<R> true` for one of the patterns. In an action formula, it is one of the tests.
pub(super) enum Formula {
    Constant(bool),
    Matches(usize),
    Not(Box<Formula>),
    Join(Operator, Box<Formula>, Box<Formula>),
}

pub(super) enum Test {
    Equals(String),
    Fits(fancy_regex::Regex),
}

pub(super) enum Pattern {
    Nil,
    Action(Formula),
    Then(Box<Pattern>, Box<Pattern>),
    Either(Box<Pattern>, Box<Pattern>),
    /// Once or more.
    Plus(Box<Pattern>),
}

pub(super) struct Parsed {
    pub formula: Formula,
    pub patterns: Vec<Pattern>,
    pub tests: Vec<Test>,
}

fn skip_blank(text: &str) -> &str {
    let comment = recognize((tag("(*"), take_until("*)"), tag("*)")));
    let skipped: IResult<_, _, ()> = many0_count(alt((multispace1, comment))).parse(text);
    skipped.map_or(text, |(rest, _)| rest)
}

fn token(text: &str) -> &str {
    let quoted = |quote: char, ends: &'static str| {
        recognize((char(quote), many0_count(alt(((char('\\'), anychar).map(|_| ' '), none_of(ends)))), char(quote)))
    };
    let word = take_while1(|c: char| c.is_alphanumeric() || c == '_');
    let found: IResult<_, _, ()> =
        alt((quoted('"', "\"\n"), quoted('\'', "'\n"), word, recognize(anychar))).parse(text);
    found.map_or("", |(_, token)| token)
}

/// A Unix basic regular expression, which must match a whole label, in the syntax of the regex crates.
fn translate_regex(basic: &str) -> String {
    let (mut modern, mut chars) = (String::new(), basic.chars().peekable());
    while let Some(c) = chars.next() {
        match c {
            '\\' => match chars.next() {
                Some(c @ ('(' | ')' | '{' | '}' | '|' | '+' | '?')) => modern.push(c),
                Some(digit @ '1'..='9') => modern += &format!("\\{digit}"),
                other => modern += &fancy_regex::escape(&other.unwrap_or('\\').to_string()),
            },
            '[' => {
                modern.push('[');
                modern.extend(chars.next_if_eq(&'^'));
                modern.extend(chars.next_if_eq(&']').map(|_| "\\]"));
                while let Some(member) = chars.next() {
                    if member == '[' && chars.peek() == Some(&':') {
                        modern += &format!("[{}]", chars.by_ref().take_while(|&c| c != ']').collect::<String>());
                        continue;
                    }
                    modern.extend("\\[&~".contains(member).then_some('\\').into_iter().chain([member]));
                    if member == ']' {
                        break;
                    }
                }
            }
            '*' if modern.is_empty() || modern.ends_with('(') && !modern.ends_with("\\(") => modern += "\\*",
            '^' if modern.is_empty() => {}
            '$' if chars.peek().is_none() => {}
            '(' | ')' | '{' | '}' | '|' | '+' | '?' | '^' | '$' => modern += &format!("\\{c}"),
            _ => modern.push(c),
        }
    }
    format!("^(?:{modern})$")
}

struct Parser<'f> {
    file: &'f Arc<SourceFile>,
    rest: &'f str,
    /// Where the last token ended.
    end: usize,
    nesting: u32,
    patterns: Vec<Pattern>,
    tests: Vec<Test>,
}

/// The formula, and the bytes that it takes.
pub(super) fn parse(file: &Arc<SourceFile>) -> Result<(Parsed, Range<usize>)> {
    let mut parser =
        Parser { file, rest: skip_blank(file.text()), end: 0, nesting: 0, patterns: Vec::new(), tests: Vec::new() };
    let (start, formula) = (parser.offset(), parser.joined(0, Parser::state)?);
    if !parser.rest.is_empty() {
        return Err(parser.expected("the end of the formula"));
    }
    Ok((Parsed { formula, patterns: parser.patterns, tests: parser.tests }, start..parser.end))
}

impl Parser<'_> {
    fn offset(&self) -> usize {
        self.file.text().len() - self.rest.len()
    }

    fn error(&self, message: String) -> Diagnostic {
        self.file.place(self.offset()..self.offset() + token(self.rest).len()).error(message)
    }

    fn expected(&self, what: &str) -> Diagnostic {
        match token(self.rest) {
            "" => self.error(format!("syntax error: expected {what}, but the text ends")),
            found @ ("mu" | "nu" | "macro" | "library" | "@") => self
                .error(format!("`{found}` is not supported"))
                .help("write `[R] false` or `<R> true`, or join such formulas with `and` and `or`"),
            found => self.error(format!("syntax error: expected {what}, found `{found}`")),
        }
    }

    fn eat(&mut self, wanted: &str) -> bool {
        let is_there = token(self.rest) == wanted;
        if is_there {
            self.end = self.offset() + wanted.len();
            self.rest = skip_blank(&self.rest[wanted.len()..]);
        }
        is_there
    }

    fn expect(&mut self, wanted: &str) -> Result<()> {
        if self.eat(wanted) { Ok(()) } else { Err(self.expected(&format!("`{wanted}`"))) }
    }

    /// Every operator makes the tree deeper, so all count.
    fn deepen(&mut self) -> Result<()> {
        self.nesting += 1;
        if self.nesting > MAX_NESTING {
            Err(self.error(format!("the formula has more than the limit of {MAX_NESTING} parts")))
        } else {
            Ok(())
        }
    }

    fn joined(&mut self, level: usize, operand: fn(&mut Self) -> Result<Formula>) -> Result<Formula> {
        let first = operand(self)?;
        self.joined_to(first, level, operand)
    }

    fn joined_to(
        &mut self,
        mut left: Formula,
        level: usize,
        operand: fn(&mut Self) -> Result<Formula>,
    ) -> Result<Formula> {
        while let Some(found) = (level..OPERATORS.len()).find(|&found| self.eat(OPERATORS[found].0)) {
            left = Formula::Join(OPERATORS[found].1, left.into(), self.joined(found + 1, operand)?.into());
        }
        Ok(left)
    }

    /// What action and state formulas have in common.
    fn boolean(&mut self, operand: fn(&mut Self) -> Result<Formula>) -> Result<Option<Formula>> {
        self.deepen()?;
        Ok(if self.eat("not") {
            Some(Formula::Not(operand(self)?.into()))
        } else if self.eat("(") {
            Some(self.joined(0, operand).and_then(|inner| self.expect(")").map(|()| inner))?)
        } else {
            [true, false].into_iter().find(|holds| self.eat(&holds.to_string())).map(Formula::Constant)
        })
    }

    fn state(&mut self) -> Result<Formula> {
        if let Some(formula) = self.boolean(Self::state)? {
            return Ok(formula);
        }
        let is_necessity = token(self.rest) == "[";
        let (open, close) = if is_necessity { ("[", "]") } else { ("<", ">") };
        let mut pattern = Pattern::Nil;
        // `[R] [S] false` is `[R . S] false`.
        while self.eat(open) {
            pattern = Pattern::Then(pattern.into(), self.pattern()?.into());
            self.expect(close)?;
        }
        if matches!(pattern, Pattern::Nil) {
            return Err(self.expected("`[`, `<`, `not`, `true` or `false`"));
        }
        self.expect(&(!is_necessity).to_string())
            .map_err(|error| error.help("only `[R] false` and `<R> true` are supported"))?;
        self.patterns.push(pattern);
        let matches = Formula::Matches(self.patterns.len() - 1);
        Ok(if is_necessity { Formula::Not(matches.into()) } else { matches })
    }

    fn action(&mut self) -> Result<Formula> {
        if let Some(formula) = self.boolean(Self::action)? {
            return Ok(formula);
        }
        let (start, mut pieces) = (self.offset(), Vec::new());
        loop {
            let quoted = token(self.rest);
            if quoted.len() < 2 || !quoted.starts_with(['"', '\'']) {
                return Err(self.expected("a \"label\" or a 'regular expression'"));
            }
            self.eat(quoted);
            let inner = &quoted[1..quoted.len() - 1];
            pieces.push(if quoted.starts_with('"') {
                (inner.replace("\\\"", "\""), false)
            } else {
                (inner.replace("\\'", "'"), true)
            });
            if !self.eat("#") {
                break;
            }
        }
        let text: String = pieces.iter().map(|piece| piece.0.as_str()).collect();
        let invalid =
            |cause| self.file.place(start..self.end).error(format!("this is not a valid regular expression: {cause}"));
        let test = match pieces.iter().any(|piece| piece.1) {
            true => Test::Fits(fancy_regex::Regex::new(&translate_regex(&text)).map_err(invalid)?),
            false => Test::Equals(text),
        };
        self.tests.push(test);
        Ok(Formula::Matches(self.tests.len() - 1))
    }

    fn pattern(&mut self) -> Result<Pattern> {
        let mut either: Option<Pattern> = None;
        loop {
            let mut chain = self.repeated()?;
            while self.eat(".") {
                chain = Pattern::Then(chain.into(), self.repeated()?.into());
            }
            let all = if let Some(earlier) = either { Pattern::Either(earlier.into(), chain.into()) } else { chain };
            if !self.eat("|") {
                return Ok(all);
            }
            either = Some(all);
        }
    }

    fn repeated(&mut self) -> Result<Pattern> {
        self.deepen()?;
        let mut pattern = if self.eat("nil") {
            Pattern::Nil
        } else if self.eat("(") {
            match self.pattern().and_then(|inner| self.expect(")").map(|()| inner))? {
                Pattern::Action(first) => Pattern::Action(self.joined_to(first, 0, Self::action)?),
                inner => inner,
            }
        } else {
            Pattern::Action(self.joined(0, Self::action)?)
        };
        while let Some(operator) = ["*", "+", "?"].into_iter().find(|operator| self.eat(operator)) {
            self.deepen()?;
            pattern = if operator == "?" { pattern } else { Pattern::Plus(pattern.into()) };
            pattern = if operator == "+" { pattern } else { Pattern::Either(Pattern::Nil.into(), pattern.into()) };
        }
        Ok(pattern)
    }
}
