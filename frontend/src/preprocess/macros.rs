//! Macro definitions, and the work on their tokens that needs no preprocessor state.

use std::hash::BuildHasher;

use smol_str::SmolStr;

use crate::lexer::{Kind, Token, lex};

pub(super) struct Macro {
    /// Each name with its default. `None` for a macro that takes no parentheses.
    pub formals: Option<Vec<(SmolStr, Option<Vec<Token>>)>>,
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
        (token.span, token.identity) = (like.span, mix(like.identity, index as u64));
        if index == 0 {
            (token.lead, token.starts_line) = (like.lead.clone(), like.starts_line);
        }
    }
    tokens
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
        (tokens[start].kind, tokens[start].text) = (Kind::End, SmolStr::default());
    }
}

/// The identity of a token that came out of another.
pub(super) fn mix(outer: u64, inner: u64) -> u64 {
    std::hash::BuildHasherDefault::<std::hash::DefaultHasher>::new().hash_one((outer, inner))
}
