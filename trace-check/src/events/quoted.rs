//! A `"label"` or a `'regular expression'`, as MCL and `.mtl` files write them.

use nom::branch::alt;
use nom::character::complete::{char, none_of};
use nom::combinator::recognize;
use nom::multi::many0_count;
use nom::{IResult, Parser};

/// The one at the start of the text, with its quotes, if it is closed on its line.
pub(super) fn quoted(text: &str) -> IResult<&str, &str, ()> {
    let between = |quote: char, ends: &'static str| {
        let escaped = (char('\\'), none_of("\n")).map(|(_, c)| c);
        recognize((
            char(quote),
            many0_count(alt((escaped, none_of(ends)))),
            char(quote),
        ))
    };
    alt((between('"', "\"\n"), between('\'', "'\n"))).parse(text)
}

/// What stands between the quotes, and whether it is a regular expression.
pub(super) fn unquoted(quoted: &str) -> (String, bool) {
    let quote = &quoted[..1];
    let inner = &quoted[1..quoted.len() - 1];
    (inner.replace(&format!("\\{quote}"), quote), quote == "'")
}
