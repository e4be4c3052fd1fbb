//! Numbers and strings.

use num_bigint::BigInt;

use super::Parser;
use crate::ast::ExprKind;
use crate::lexer::Kind;
use crate::{Bit, MAX_WIDTH, Result, Value, parse_time};

fn unknown_digit(digit: char) -> Option<Bit> {
    match digit {
        'x' => Some(Bit::X),
        'z' | '?' => Some(Bit::Z),
        _ => None,
    }
}

/// The digits' value, as wide as they are.
fn digits_value(base: char, digits: &str) -> Option<Value> {
    let step = match base {
        'b' => 1,
        'o' => 3,
        'h' => 4,
        _ => {
            let number = || digits.parse().ok().map(|n: BigInt| Value::from_int(n.bits().max(1) as u32, &n));
            return digits.parse().ok().and_then(unknown_digit).map(|bit| Value::filled(1, bit)).or_else(number);
        }
    };
    let mut value = Value::new(digits.len() as u32 * step, 0);
    for (index, digit) in digits.chars().rev().enumerate() {
        let known = || digit.to_digit(1 << step).map(|number| Value::new(step, number.into()));
        value.splice(index as u32 * step, &unknown_digit(digit).map(|bit| Value::filled(step, bit)).or_else(known)?);
    }
    (!digits.is_empty()).then_some(value)
}

fn unescape(quoted: &str) -> String {
    let (mut text, mut chars) = (String::new(), quoted[1..quoted.len() - 1].chars().peekable());
    while let Some(c) = chars.next() {
        let Some(escaped) = chars.next_if(|_| c == '\\') else {
            text.push(c);
            continue;
        };
        let mut code = |radix: u32, first: u32| {
            let more = std::iter::from_fn(|| chars.next_if(|c| c.is_digit(radix))?.to_digit(radix)).take(2);
            char::from(more.fold(first, |code, digit| code * radix + digit) as u8)
        };
        match escaped {
            '\n' => {}
            'n' => text.push('\n'),
            't' => text.push('\t'),
            'x' => text.push(code(16, 0)),
            '0'..='7' => text.push(code(8, escaped as u32 - '0' as u32)),
            other => text.push(other),
        }
    }
    text
}

impl Parser<'_> {
    pub(super) fn literal(&mut self) -> Result<ExprKind> {
        let (start, kind) = (self.position(), self.peek().kind);
        let text = self.bump();
        let plain = text.replace('_', "").to_ascii_lowercase();
        let literal = match kind {
            Kind::String => Some(ExprKind::String(unescape(&text))),
            Kind::Real => plain.parse().ok().map(ExprKind::Real),
            Kind::Time => parse_time(&plain).map(ExprKind::Time),
            Kind::Integer if self.peek().kind == Kind::Based => {
                let size = plain.parse().ok().filter(|size| (1..=MAX_WIDTH).contains(size));
                let based = self.bump();
                size.and_then(|size| self.based(Some(size), &based))
            }
            Kind::Integer => digits_value('d', &plain).map(|value| {
                let value = value.resize((value.width() + 1).max(32), Bit::Zero);
                ExprKind::Number { value, signed: true, sized: false }
            }),
            _ => match &plain[1..] {
                "0" | "1" => Some(ExprKind::Fill((plain == "'1").into())),
                "x" | "z" => plain.chars().last().and_then(unknown_digit).map(ExprKind::Fill),
                _ => self.based(None, &text),
            },
        };
        literal.ok_or_else(|| self.error_at(self.since(start), "syntax error: this is not a valid number"))
    }

    fn based(&mut self, size: Option<u32>, written: &str) -> Option<ExprKind> {
        let text = written[1..].to_ascii_lowercase();
        let (signed, text) = text.strip_prefix('s').map_or((false, &*text), |rest| (true, rest));
        // A macro may supply the digits.
        let digits = if text.len() > 1 { text[1..].to_owned() } else { self.bump().to_ascii_lowercase() };
        let value = digits_value(text.chars().next()?, &digits.trim().replace('_', ""))?;
        let fill = Some(value.top_bit()).filter(|&top| top != Bit::One).unwrap_or(Bit::Zero);
        let needed = if value.is_known() { value.to_int(false).bits() as u32 } else { value.width() };
        Some(ExprKind::Number {
            value: value.resize(size.unwrap_or(needed.max(32)), fill),
            signed,
            sized: size.is_some(),
        })
    }
}
