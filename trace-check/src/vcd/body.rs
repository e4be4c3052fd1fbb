//! The value changes of a VCD file.

use std::ops::Range;

use rtlmon_frontend::{Bit, Result, Value};
use rustc_hash::FxHashMap;

use super::tokens::quoted;
use super::{BITS, Sink, Waveform};

const UNDECLARED: u32 = u32::MAX;
const UNWANTED: u32 = u32::MAX - 1;
/// Codes of up to three characters are looked up in a table.
const SHORT_CODES: usize = 95 * 95 * 95;

struct Slots {
    short: Vec<u32>,
    long: FxHashMap<Vec<u8>, u32>,
}

#[inline]
fn short_code(code: &[u8]) -> Option<usize> {
    let digit = |byte: u8| Some(usize::from(byte) - 32).filter(|&digit| digit < 95);
    match *code {
        [a] => digit(a),
        [a, b] => Some(digit(a)? + 95 * digit(b)?),
        [a, b, c] => Some(digit(a)? + 95 * (digit(b)? + 95 * digit(c)?)),
        _ => None,
    }
}

impl Slots {
    #[inline]
    fn of(&self, code: &[u8]) -> u32 {
        let found = match short_code(code) {
            Some(index) => self.short.get(index),
            None => self.long.get(code),
        };
        found.copied().unwrap_or(UNDECLARED)
    }
}

/// Digits that are missing on the left are 0, or X or Z if the first digit is. `None` if the digits do not fit.
#[inline]
fn store(digits: &[u8], value: &mut Value) -> Option<()> {
    let width = value.width();
    let (excess, digits) = digits.split_at(digits.len().saturating_sub(width as usize));
    let first = BITS[usize::from(*digits.first()?)]?;
    let fill = if first == Bit::One { Bit::Zero } else { first };
    if excess.iter().any(|&digit| digit != b'0' && BITS[usize::from(digit)] != Some(fill)) {
        return None;
    }
    if width <= 64 && digits.iter().all(|digit| digit & !1 == b'0') {
        *value = Value::new(width, digits.iter().fold(0, |bits, digit| bits << 1 | u64::from(digit & 1)));
        return Some(());
    }
    *value = Value::filled(width, fill);
    for (index, &digit) in digits.iter().rev().enumerate() {
        value.set_bit(index as u32, BITS[usize::from(digit)]?);
    }
    Some(())
}

/// Some tools write whole times with a point.
fn parse_time(digits: &[u8]) -> Option<u64> {
    let (whole, fraction) = digits.split_at(digits.iter().position(|&byte| byte == b'.').unwrap_or(digits.len()));
    let digit = |time: u64, byte: &u8| time.checked_mul(10)?.checked_add(char::from(*byte).to_digit(10)?.into());
    whole.iter().try_fold(0, digit).filter(|_| !whole.is_empty() && fraction.iter().skip(1).all(|&byte| byte == b'0'))
}

impl Waveform {
    /// Streams the changes of the variables with the `wanted` codes. Says whether the file seems to be cut short.
    pub fn read(mut self, wanted: &[u32], sink: &mut impl Sink) -> Result<bool> {
        let mut slots = Slots { short: Vec::new(), long: FxHashMap::default() };
        let positions: FxHashMap<u32, u32> = wanted.iter().copied().zip(0..).collect();
        for (code, number) in self.header.codes.iter().zip(0..) {
            let slot = positions.get(&number).copied().unwrap_or(UNWANTED);
            match short_code(code).filter(|&index| index < SHORT_CODES) {
                Some(index) => {
                    slots.short.resize(slots.short.len().max(index + 1), UNDECLARED);
                    slots.short[index] = slot;
                }
                None => _ = slots.long.insert(code.clone(), slot),
            }
        }
        match self.changes(&slots, sink) {
            Err(_) if self.tokens.is_cut => Ok(true),
            result => result.map(|()| self.tokens.is_cut),
        }
    }

    fn changes(&mut self, slots: &Slots, sink: &mut impl Sink) -> Result<()> {
        let mut now = 0;
        while let Some(mut token) = self.tokens.next()? {
            let first = self.tokens.buffer[token.start];
            let (digits, code) = match first {
                b'#' => {
                    let time = self.time(&token, now)?;
                    if time > now && !sink.advance(time)? {
                        break;
                    }
                    now = time;
                    continue;
                }
                b'$' => {
                    self.command(&token, sink)?;
                    continue;
                }
                b'b' | b'B' | b'r' | b'R' | b's' | b'S' => {
                    let code = self.code_after(&mut token)?;
                    (token.start + 1..token.end, code)
                }
                _ if BITS[usize::from(first)].is_none() => {
                    return Err(self.tokens.error(
                        token.start,
                        format!("expected a time or a value, found {}", quoted(&self.tokens.text(&token))),
                    ));
                }
                // Some tools put a space after a single bit.
                _ if token.len() == 1 => {
                    let code = self.code_after(&mut token)?;
                    (token.clone(), code)
                }
                _ => (token.start..token.start + 1, token.start + 1..token.end),
            };
            let buffer = &self.tokens.buffer;
            match slots.of(&buffer[code.clone()]) {
                UNWANTED => {}
                UNDECLARED => {
                    let message = format!(
                        "this value has no declared identifier; {} follows it",
                        quoted(&self.tokens.text(&code))
                    );
                    return Err(self.tokens.error(token.start, message));
                }
                slot => {
                    let (value, is_bits) = (sink.change(slot as usize), !matches!(first | 0x20, b'r' | b's'));
                    if !is_bits || store(&buffer[digits], value).is_none() {
                        let message =
                            format!("{} is not a value of {} bits", quoted(&self.tokens.text(&token)), value.width());
                        return Err(self.tokens.error(token.start, message));
                    }
                }
            }
        }
        Ok(())
    }

    #[inline]
    fn code_after(&mut self, value: &mut Range<usize>) -> Result<Range<usize>> {
        self.tokens.next_keeping(value)?.ok_or_else(|| {
            self.tokens.is_cut = true;
            self.tokens.error(value.start, "the file ends after this value")
        })
    }

    fn time(&self, token: &Range<usize>, now: u64) -> Result<u64> {
        let problem = match parse_time(&self.tokens.buffer[token.start + 1..token.end]) {
            Some(time) if time >= now => return Ok(time),
            Some(time) => format!("time goes back from {now} to {time}"),
            None => format!("{} is not a whole number of time units", quoted(&self.tokens.text(token))),
        };
        Err(self.tokens.error(token.start, problem))
    }

    fn command(&mut self, token: &Range<usize>, sink: &mut impl Sink) -> Result<()> {
        match &self.tokens.buffer[token.clone()] {
            b"$dumpvars" | b"$dumpall" | b"$end" => Ok(()),
            b"$dumpoff" => sink.set_recording(false),
            b"$dumpon" => sink.set_recording(true),
            b"$comment" | b"$attrbegin" | b"$attrend" => {
                while self.tokens.next_text()?.is_some_and(|word| word != "$end") {}
                Ok(())
            }
            _ => Err(self
                .tokens
                .error(token.start, format!("{} cannot stand among the values", quoted(&self.tokens.text(token))))),
        }
    }
}
