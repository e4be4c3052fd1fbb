//! Numbers and strings.

use num_bigint::BigInt;
use rtlmon_support::Result;

use super::Parser;
use crate::ast::ExprKind;
use crate::lexer::Kind;
use crate::{Bit, MAX_WIDTH, Value, parse_time};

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
            let number = || {
                digits
                    .parse()
                    .ok()
                    .map(|n: BigInt| Value::from_int(n.bits().max(1) as u32, &n))
            };
            return digits
                .parse()
                .ok()
                .and_then(unknown_digit)
                .map(|bit| Value::filled(1, bit))
                .or_else(number);
        }
    };

    let mut value = Value::new(digits.len() as u32 * step, 0);
    for (index, digit) in digits.chars().rev().enumerate() {
        let known = || {
            digit
                .to_digit(1 << step)
                .map(|number| Value::new(step, number.into()))
        };
        value.splice(
            index as u32 * step,
            &unknown_digit(digit)
                .map(|bit| Value::filled(step, bit))
                .or_else(known)?,
        );
    }

    (!digits.is_empty()).then_some(value)
}

fn unescape(quoted: &str) -> Vec<u8> {
    let mut text = Vec::new();
    let mut bytes = quoted[1..quoted.len() - 1].bytes().peekable();
    while let Some(byte) = bytes.next() {
        let Some(escaped) = bytes.next_if(|_| byte == b'\\') else {
            text.push(byte);
            continue;
        };

        let mut code = |radix: u32, first: u8| {
            let digit = |byte: u8| char::from(byte).to_digit(radix);
            let more =
                std::iter::from_fn(|| digit(bytes.next_if(|&byte| digit(byte).is_some())?)).take(2);
            more.fold(u32::from(first), |code, digit| code * radix + digit) as u8
        };

        text.push(match escaped {
            b'\n' => continue,
            b'a' => 0x07,
            b't' => b'\t',
            b'n' => b'\n',
            b'v' => 0x0b,
            b'f' => 0x0c,
            b'x' => code(16, 0),
            b'0'..=b'7' => code(8, escaped - b'0'),
            other => other,
        });
    }

    text
}

impl Parser<'_> {
    pub(super) fn literal(&mut self) -> Result<ExprKind> {
        let start = self.position();
        let kind = self.peek().kind;
        let text = self.bump();
        let plain = text.replace('_', "").to_ascii_lowercase();
        let literal = match kind {
            Kind::String => Some(ExprKind::String(unescape(&text))),
            Kind::Real => plain.parse().ok().map(ExprKind::Real),
            Kind::Time => parse_time(&plain).map(ExprKind::Time),
            Kind::Integer if self.peek().kind == Kind::Based => {
                let size = plain
                    .parse()
                    .ok()
                    .filter(|size| (1..=MAX_WIDTH).contains(size));
                let based = self.bump();
                size.and_then(|size| self.based(Some(size), &based))
            }
            Kind::Integer => digits_value('d', &plain).map(|value| {
                let value = value.resize((value.width() + 1).max(32), Bit::Zero);
                ExprKind::Number {
                    value,
                    signed: true,
                    sized: false,
                }
            }),
            _ => match &plain[1..] {
                "0" | "1" => Some(ExprKind::Fill((plain == "'1").into())),
                "x" | "z" => plain
                    .chars()
                    .last()
                    .and_then(unknown_digit)
                    .map(ExprKind::Fill),
                _ => self.based(None, &text),
            },
        };
        literal.ok_or_else(|| {
            self.error_at(
                self.since(start),
                "syntax error: this is not a valid number",
            )
        })
    }

    fn based(&mut self, size: Option<u32>, written: &str) -> Option<ExprKind> {
        let text = written[1..].to_ascii_lowercase();
        let (signed, text) = text
            .strip_prefix('s')
            .map_or((false, &*text), |rest| (true, rest));

        // A macro may supply the digits.
        let digits = if text.len() > 1 {
            text[1..].to_owned()
        } else {
            self.bump().to_ascii_lowercase()
        };
        let value = digits_value(text.chars().next()?, &digits.trim().replace('_', ""))?;
        let fill = Some(value.top_bit())
            .filter(|&top| top != Bit::One)
            .unwrap_or(Bit::Zero);
        let needed = if value.is_known() {
            value.to_int(false).bits() as u32
        } else {
            value.width()
        };
        Some(ExprKind::Number {
            value: value.resize(size.unwrap_or(needed.max(32)), fill),
            signed,
            sized: size.is_some(),
        })
    }
}

#[cfg(test)]
mod tests {
    use rand::Rng;

    use super::*;
    use crate::lexer::lex;
    use crate::testing::seeded;

    fn number(text: &str) -> Option<(Value, bool)> {
        let files = [rtlmon_support::SourceFile::new("test.sv", text)];
        match Parser::new(&lex(text, 0, 0), &files, 0).literal() {
            Ok(ExprKind::Number { value, signed, .. }) => Some((value, signed)),
            _ => None,
        }
    }

    #[test]
    fn every_base_reads_what_rust_prints() {
        let rng = &mut seeded();
        for width in 1..=128 {
            let n = rng.random::<u128>() >> (128 - width);
            for digits in [
                format!("b{n:b}"),
                format!("o{n:o}"),
                format!("d{n}"),
                format!("H{n:X}"),
            ] {
                let (value, _) = number(&format!("{width}'{digits}")).unwrap();
                assert_eq!((value.width(), value.to_int(false)), (width, n.into()));
            }
        }
    }

    #[test]
    fn digits_are_padded_or_cut_as_clause_5_7_1_says() {
        for (text, bits, signed) in [
            ("6'hx", "xxxxxx", false),
            ("6'b?1", "zzzzz1", false),
            ("6'sb1x", "00001x", true),
            ("3'hF_E", "110", false),
            ("4'dz", "zzzz", false),
        ] {
            let (value, is_signed) = number(text).unwrap();
            assert_eq!(
                (&*value.digits(1).unwrap(), is_signed),
                (bits, signed),
                "{text}"
            );
        }
        assert_eq!(number("7"), Some((Value::new(32, 7), true)));
        for text in ["0'd1", "4'b2", "4'd1x"] {
            assert_eq!(number(text), None, "{text}");
        }
    }

    #[test]
    fn escapes_give_bytes() {
        assert_eq!(unescape(r#""a\n\101\x4a\377\"\\""#), b"a\nAJ\xff\"\\");
    }
}
