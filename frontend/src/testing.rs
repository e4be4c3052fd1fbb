//! What the unit tests share.

use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use rtlmon_support::SourceFile;

use crate::{Bit, Syntax, Value};

pub const KNOWN: [Bit; 2] = [Bit::Zero, Bit::One];
pub const FOUR_STATES: [Bit; 4] = [Bit::Zero, Bit::One, Bit::X, Bit::Z];

pub fn seeded() -> impl Rng {
    Xoshiro256PlusPlus::seed_from_u64(1)
}

pub fn pick<T: Copy>(rng: &mut impl Rng, options: &[T]) -> T {
    options[rng.random_range(0..options.len())]
}

/// The least significant bit comes first.
pub fn from_bits(bits: &[Bit]) -> Value {
    let mut value = Value::new(bits.len() as u32, 0);
    for (&bit, index) in bits.iter().zip(0..) {
        value.set_bit(index, bit);
    }
    value
}

pub fn bits(value: &Value) -> Vec<Bit> {
    (0..value.width()).map(|index| value.bit(index)).collect()
}

/// One value in four has all bits alike, since those are the corner cases.
pub fn random_value(rng: &mut impl Rng, width: u32, states: &[Bit]) -> Value {
    if rng.random_ratio(1, 4) {
        return Value::filled(width, pick(rng, states));
    }
    from_bits(&Vec::from_iter((0..width).map(|_| pick(rng, states))))
}

pub fn load(source: &str) -> Syntax {
    Syntax::from_files(&[SourceFile::new("test.sv", source)]).unwrap()
}
