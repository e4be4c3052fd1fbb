//! Macro definitions, and the work on their tokens that needs no preprocessor state.

use std::hash::BuildHasher;

use smol_str::SmolStr;

use crate::lexer::{Kind, Token, lex};

/// An argument's name, with its default.
pub(super) type Formal = (SmolStr, Option<Vec<Token>>);

pub(super) struct Macro {
    /// `None` for a macro that takes no parentheses.
    pub formals: Option<Vec<Formal>>,
    pub text: Vec<Token>,
}

/// Reads up to the parenthesis that closes one already read, splitting at the outermost commas.
pub(super) fn arguments(tokens: impl Iterator<Item = Token>) -> Option<Vec<Vec<Token>>> {
    let mut arguments = vec![Vec::new()];
    let mut nesting = 0;
    for token in tokens {
        match &*token.text {
            ")" if nesting == 0 => return Some(arguments),
            "," if nesting == 0 => {
                arguments.push(Vec::new());
                continue;
            }
            "(" | "[" | "{" => nesting += 1,
            ")" | "]" | "}" => nesting -= 1,
            _ => {}
        }
        arguments.last_mut()?.push(token);
    }

    None
}

/// A token of a macro's text: without comments, and with continued lines as lines.
pub(super) fn as_macro_text(token: Token) -> Token {
    let starts_line = token.lead.contains('\n');
    let lead = match token.lead.rsplit_once('\n') {
        _ if token.lead.contains("(*")
            || token.lead.contains("/*") && token.lead.contains("verilator") =>
        {
            token.lead.replace("\\\n", "\n")
        }
        Some((_, indent)) => format!("\n{}", &indent[..indent.len() - indent.trim_start().len()]),
        None if token.lead.is_empty() => String::new(),
        None => " ".to_owned(),
    };

    Token {
        lead: lead.into(),
        starts_line,
        ..token
    }
}

/// Lexes text that the preprocessor made, as if it stood where `like` does.
pub(super) fn relex(text: &str, like: &Token) -> Vec<Token> {
    let mut tokens = lex(text, 0, 0);
    tokens.pop();
    for (index, token) in tokens.iter_mut().enumerate() {
        token.span = like.span;
        token.identity = mix(like.identity, index as u64);
        if index == 0 {
            token.lead = like.lead.clone();
            token.starts_line = like.starts_line;
        }
    }
    tokens
}

/// A token that is only its lead.
pub(super) fn blank(token: Token) -> Token {
    Token {
        kind: Kind::End,
        text: SmolStr::default(),
        ..token
    }
}

/// Two tokens, joined by a pair of backticks.
pub(super) fn pasted(left: Token, right: &Token) -> Vec<Token> {
    let text = format!("{}{}", left.text, right.text);
    if text != "//" {
        return relex(&text, &left);
    }
    vec![Token {
        kind: Kind::Unclosed,
        text: text.into(),
        ..left
    }]
}

/// Macros paste `/` and `*` to write a comment that the definition itself would lose.
pub(super) fn drop_pasted_comments(tokens: &mut Vec<Token>) {
    while let Some(start) = tokens
        .iter()
        .position(|token| token.kind == Kind::Unclosed && token.text.starts_with('/'))
    {
        let is_past = |&end: &usize| match tokens[start].is("//") {
            true => tokens[end].starts_line,
            false => end > start + 2 && tokens[end - 2].is("*") && tokens[end - 1].is("/"),
        };
        let end = (start + 1..tokens.len())
            .find(is_past)
            .unwrap_or(tokens.len());
        tokens.drain(start + 1..end);
        tokens[start] = blank(tokens[start].clone());
    }
}

/// The identity of a token that came out of another.
pub(super) fn mix(outer: u64, inner: u64) -> u64 {
    std::hash::BuildHasherDefault::<std::hash::DefaultHasher>::new().hash_one((outer, inner))
}
