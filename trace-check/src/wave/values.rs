//! A value as a trace spells it, read as the type that the design gives it.

use rtlmon_frontend::{Bit, Shape, Type, Value};

use crate::text::quoted;
use crate::vector::each;

/// Each character that stands for a bit. VHDL's weak levels count as their strong ones.
pub(super) const BITS: [Option<Bit>; 256] = {
    let mut bits = [None; 256];
    let mut character = 0;
    while character < 256 {
        bits[character] = match (character as u8).to_ascii_lowercase() {
            b'0' | b'l' => Some(Bit::Zero),
            b'1' | b'h' => Some(Bit::One),
            b'z' => Some(Bit::Z),
            b'x' | b'u' | b'w' | b'-' => Some(Bit::X),
            _ => None,
        };
        character += 1;
    }
    bits
};

/// The two planes of [`Value::word`] for one bit.
fn planes(bit: Bit) -> (u64, u64) {
    (bit as u64 & 1, bit as u64 >> 1)
}

/// Up to 64 digits, if all are 0 or 1. It takes eight at once.
#[inline]
pub(super) fn plain(digits: &[u8]) -> Option<u64> {
    let (groups, rest) = digits.as_chunks::<8>();
    let mut bits = 0;
    let mut seen = 0;
    for group in groups
        .iter()
        .map(|group| u64::from_le_bytes(*group) ^ each(b'0'))
    {
        (bits, seen) = (
            bits << 8 | group.wrapping_mul(0x8040_2010_0804_0201) >> 56,
            seen | group,
        );
    }

    for digit in rest.iter().map(|digit| u64::from(digit ^ b'0')) {
        (bits, seen) = (bits << 1 | digit, seen | digit);
    }
    (seen & !each(1) == 0).then_some(bits)
}

/// Up to 64 digits, as [`Value::word`] gives them.
fn word_of(digits: &[u8]) -> Option<(u64, u64)> {
    let add = |word: (u64, u64), &digit: &u8| {
        let (bit, unknown) = planes(BITS[usize::from(digit)]?);
        Some((word.0 << 1 | bit, word.1 << 1 | unknown))
    };
    plain(digits)
        .map(|bits| (bits, 0))
        .or_else(|| digits.iter().try_fold((0, 0), add))
}

/// Digits that are missing on the left are 0, or X or Z if the first digit is. `None` if the digits
/// do not fit.
pub(super) fn binary(digits: &[u8], width: u32) -> Option<Value> {
    let (excess, digits) = digits.split_at(digits.len().saturating_sub(width as usize));
    let first = BITS[usize::from(*digits.first()?)]?;
    let fill = if first == Bit::One { Bit::Zero } else { first };
    let mut is_valid = excess
        .iter()
        .all(|&digit| digit == b'0' || BITS[usize::from(digit)] == Some(fill));
    let mut groups = digits.rchunks(64);
    let value = Value::from_words(width, |_| {
        let group = groups.next().unwrap_or_default();
        let word = word_of(group);
        is_valid &= word.is_some();
        let (bits, unknown) = word.unwrap_or_default();
        let above = u64::MAX.unbounded_shl(group.len() as u32);
        (
            bits | (above * planes(fill).0),
            unknown | (above * planes(fill).1),
        )
    });
    is_valid.then_some(value)
}

/// A vector's digits. A real is given so only when it is unknown.
pub(super) fn bits(digits: &[u8], ty: &Type) -> Option<Value> {
    binary(digits, ty.width).filter(|value| !ty.is_real() || !value.is_known())
}

pub(super) fn real(number: f64, ty: &Type) -> Option<Value> {
    if ty.is_real() {
        return Some(Value::new(64, number.to_bits()));
    }
    // Tools write NaN where they would write X. Past 2^53, a real does not say which whole number
    // it stands for.
    let whole = (number.fract() == 0.0 && number.abs() < 2f64.powi(53))
        .then(|| integer(number as i128, ty));
    if number.is_nan() {
        Some(Value::filled(ty.width, Bit::X))
    } else {
        whole?
    }
}

/// A negative number is its two's complement.
pub(super) fn integer(number: i128, ty: &Type) -> Option<Value> {
    let limit = 1i128 << ty.width.min(126);
    let words = |index: usize| ((number >> (64 * index).min(127)) as u64, 0);
    (-limit / 2..limit)
        .contains(&number)
        .then(|| Value::from_words(ty.width, words))
}

/// A member of an enumeration, or a Boolean. VHDL ignores letter case.
pub(super) fn named(name: &[u8], ty: &Type) -> Option<Value> {
    let members = if let Shape::Enum { members, .. } = &ty.shape {
        &members[..]
    } else {
        &[]
    };
    let exact = members.iter().find(|member| member.0.as_bytes() == name);
    let member = exact.or_else(|| {
        members
            .iter()
            .find(|member| member.0.as_bytes().eq_ignore_ascii_case(name))
    });

    let truth = || {
        [&b"false"[..], b"true"]
            .iter()
            .position(|word| word.eq_ignore_ascii_case(name))
    };
    member
        .map(|member| member.1.clone())
        .or_else(|| Some(Value::new(1, truth().filter(|_| ty.width == 1)? as u64)))
}

/// A string variable: a name, or else its characters.
pub(super) fn string(text: &[u8], ty: &Type) -> Option<Value> {
    let is_vector = !matches!(ty.shape, Shape::Enum { .. } | Shape::Real);
    let characters = || {
        let mut groups = text.rchunks(8);
        let word = |group: &[u8]| {
            group
                .iter()
                .fold(0, |word, &byte| word << 8 | u64::from(byte))
        };
        Value::from_words(ty.width, |_| (groups.next().map_or(0, word), 0))
    };
    named(text, ty).or_else(|| (is_vector && text.len() * 8 <= ty.width as usize).then(characters))
}

pub(super) fn misfit(text: &[u8], ty: &Type) -> String {
    match &ty.shape {
        Shape::Real => format!("{} is not a real", quoted(text)),
        Shape::Enum { .. } => {
            format!(
                "{} is not a value of its enumeration, which has {} bits",
                quoted(text),
                ty.width
            )
        }
        _ => format!("{} is not a value of {} bits", quoted(text), ty.width),
    }
}
