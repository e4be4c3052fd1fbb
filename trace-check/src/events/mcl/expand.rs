//! MCL's tokens, with libraries included and macros replaced.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::sync::Arc;

use nom::branch::alt;
use nom::bytes::complete::{tag, take_until, take_while1};
use nom::character::complete::{anychar, multispace1};
use nom::combinator::recognize;
use nom::multi::many0_count;
use nom::{IResult, Parser as _};
use rtlmon_support::{Place, Result, SourceFile};

use crate::events::quoted::quoted;

const MAX_DEPTH: u32 = 200;
const MAX_TOKENS: usize = 1_000_000;
pub(super) const KEYWORDS: [&str; 14] = [
    "true",
    "false",
    "not",
    "and",
    "or",
    "implies",
    "equ",
    "mu",
    "nu",
    "nil",
    "macro",
    "end_macro",
    "library",
    "end_library",
];

#[derive(Clone)]
pub(super) struct Token {
    pub place: Place,
    /// How many macros it has come out of.
    depth: u32,
}

impl Token {
    pub fn text(&self) -> &str {
        &self.place.file.text()[self.place.bytes.clone()]
    }

    pub fn is_name(&self) -> bool {
        self.text()
            .starts_with(|c: char| c.is_alphabetic() || c == '_')
            && !KEYWORDS.contains(&self.text())
    }
}

fn skip_blank(text: &str) -> &str {
    let comment = recognize((tag("(*"), take_until("*)"), tag("*)")));
    let skipped: IResult<_, _, ()> = many0_count(alt((multispace1, comment))).parse(text);
    skipped.map_or(text, |(rest, _)| rest)
}

fn first_token(text: &str) -> &str {
    let word = take_while1(|c: char| c.is_alphanumeric() || c == '_');
    let found: IResult<_, _, ()> =
        alt((quoted, word, tag("-|"), tag("(*"), recognize(anychar))).parse(text);
    found.map_or("", |(_, token)| token)
}

/// The last token first.
fn lex(file: &Arc<SourceFile>, depth: u32) -> Result<Vec<Token>> {
    let mut tokens = Vec::new();
    let mut rest = skip_blank(file.text());
    while !rest.is_empty() {
        let start = file.text().len() - rest.len();
        let text = first_token(rest);
        let place = file.place(start..start + text.len());
        match text {
            "(*" => return Err(place.error("this comment is never closed")),
            "\"" | "'" => return Err(place.error("this quote is not closed on its line")),
            _ => tokens.push(Token { place, depth }),
        }
        rest = skip_blank(&rest[text.len()..]);
    }
    tokens.reverse();
    Ok(tokens)
}

struct Macro {
    parameters: Vec<Token>,
    body: Vec<Token>,
}

struct Expander<'e> {
    directories: &'e [PathBuf],
    /// What is still to be read, the last token first.
    pending: Vec<Token>,
    /// By name, then by the number of parameters.
    macros: HashMap<String, HashMap<usize, Macro>>,
    included: HashSet<PathBuf>,
    work: usize,
}

/// Gives the formula's tokens, and the place that it takes in the file itself.
pub(super) fn expand(
    file: &Arc<SourceFile>,
    directories: &[PathBuf],
) -> Result<(Vec<Token>, Place)> {
    let included = file.path.canonicalize().into_iter().collect();
    let mut expander = Expander {
        directories,
        pending: lex(file, 0)?,
        macros: HashMap::new(),
        included,
        work: 0,
    };

    let mut tokens = Vec::new();
    let mut written = None;
    while let Some(token) = expander.pending.pop() {
        let last = match token.text() {
            "macro" => expander.define(&token).map(|()| None)?,
            "library" => expander.include(&token).map(|()| None)?,
            name if expander.macros.contains_key(name) && expander.is_next("(") => {
                Some(expander.call(&token)?)
            }
            _ => {
                tokens.push(token.clone());
                Some(token.clone())
            }
        };
        if let Some(last) = last.filter(|last| token.depth == 0 && last.depth == 0) {
            let bytes = written.get_or_insert(token.place.bytes);
            bytes.end = bytes.end.max(last.place.bytes.end);
        }
    }

    Ok((tokens, file.place(written.unwrap_or(0..0))))
}

impl Expander<'_> {
    fn is_next(&self, text: &str) -> bool {
        self.pending.last().is_some_and(|next| next.text() == text)
    }

    fn until(&mut self, end: &str, opener: &Token) -> Result<Vec<Token>> {
        let at = self.pending.iter().rposition(|token| token.text() == end);
        let at = at.ok_or_else(|| {
            opener
                .place
                .error(format!("this `{}` has no `{end}`", opener.text()))
        })?;
        let mut tokens: Vec<Token> = self.pending.drain(at..).rev().collect();
        tokens.pop();
        Ok(tokens)
    }

    /// The lists of tokens between the parentheses that come next, and the closing one.
    fn arguments(&mut self, name: &Token) -> Result<(Vec<Vec<Token>>, Token)> {
        let mut arguments = vec![Vec::new()];
        let mut open = 0;
        self.pending.pop();

        while let Some(token) = self.pending.pop() {
            match (token.text(), open) {
                (")", 0) if arguments.len() == 1 && arguments[0].is_empty() => {
                    return Ok((Vec::new(), token));
                }
                (")", 0) => return Ok((arguments, token)),
                (",", 0) => arguments.push(Vec::new()),
                (text, _) => {
                    open += i32::from(text == "(") - i32::from(text == ")");
                    arguments
                        .last_mut()
                        .expect("there is always one")
                        .push(token);
                }
            }
        }

        Err(name.place.error(format!(
            "the parenthesis after `{}` is never closed",
            name.text()
        )))
    }

    fn define(&mut self, keyword: &Token) -> Result<()> {
        let malformed = || {
            keyword
                .place
                .error("a macro must read `macro NAME (PARAMETERS) = TEXT end_macro`")
        };

        let name = self
            .pending
            .pop()
            .filter(|name| name.is_name() && self.is_next("("))
            .ok_or_else(malformed)?;
        let parameter = |mut tokens: Vec<Token>| {
            tokens
                .pop()
                .filter(|name| name.is_name() && tokens.is_empty())
        };

        let parameters: Option<Vec<Token>> = self
            .arguments(&name)?
            .0
            .into_iter()
            .map(parameter)
            .collect();

        let parameters = parameters
            .filter(|_| self.pending.pop_if(|token| token.text() == "=").is_some())
            .ok_or_else(malformed)?;
        let count = parameters.len();
        let body = self.until("end_macro", keyword)?;
        if let Some(inner) = body.iter().find(|token| token.text() == "macro") {
            return Err(inner.place.error(format!(
                "the macro `{}` before this one has no `end_macro`",
                name.text()
            )));
        }

        match self
            .macros
            .entry(name.text().to_owned())
            .or_default()
            .insert(count, Macro { parameters, body })
        {
            Some(_) => Err(name.place.error(format!(
                "`{}` is defined already with this many parameters",
                name.text()
            ))),
            None => Ok(()),
        }
    }

    fn push(&mut self, reversed: Vec<Token>, cause: &Token) -> Result<()> {
        self.work += reversed.len();
        if cause.depth >= MAX_DEPTH {
            let error = cause.place.error(format!(
                "macros and libraries nest deeper than the limit of {MAX_DEPTH}"
            ));
            return Err(error.help("a macro cannot call itself; write `mu` or `nu` for recursion"));
        } else if self.work > MAX_TOKENS {
            return Err(cause.place.error(format!(
                "macros and libraries make more than the limit of {MAX_TOKENS} tokens"
            )));
        }
        self.pending.extend(reversed);
        Ok(())
    }

    /// Gives the call's last token.
    fn call(&mut self, name: &Token) -> Result<Token> {
        let (arguments, last) = self.arguments(name)?;
        let Some(Macro { parameters, body }) = self.macros[name.text()].get(&arguments.len())
        else {
            return Err(name.place.error(format!(
                "no macro `{}` takes {} arguments",
                name.text(),
                arguments.len()
            )));
        };

        let replaced = |token: &Token| match parameters
            .iter()
            .position(|parameter| parameter.text() == token.text())
        {
            Some(position) => arguments[position].clone(),
            None => vec![Token {
                depth: name.depth + 1,
                ..token.clone()
            }],
        };

        let mut text: Vec<Token> = body
            .iter()
            .flat_map(replaced)
            .take(MAX_TOKENS + 1)
            .collect();
        text.reverse();
        self.push(text, name).map(|()| last)
    }

    fn include(&mut self, keyword: &Token) -> Result<()> {
        let names = self.until("end_library", keyword)?;
        let mut files = Vec::new();
        for name in names.split(|token| token.text() == ",") {
            let Some(first) = name.first() else {
                return Err(keyword
                    .place
                    .error("libraries must be named as in `library a.mcl, b.mcl end_library`"));
            };

            let text: String = name.iter().map(Token::text).collect();
            let text = text.trim_matches('"');
            let file = &first.place.file;
            let candidates = [file.sibling(text), text.into()]
                .into_iter()
                .chain(self.directories.iter().map(|own| own.join(text)));
            let path = { candidates }.find(|path| path.is_file()).ok_or_else(|| {
                first
                    .place
                    .error(format!("cannot find the library `{text}`"))
                    .help("put it beside this file, or name its directory with -I")
            })?;

            if self
                .included
                .insert(path.canonicalize().unwrap_or(path.clone()))
            {
                files.push(lex(&SourceFile::read(&path)?, keyword.depth + 1)?);
            }
        }

        files
            .into_iter()
            .rev()
            .try_for_each(|tokens| self.push(tokens, keyword))
    }
}
