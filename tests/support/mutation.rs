//! Seeded random damage to a file.

use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};

use itertools::Itertools;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use rtlmon_frontend::STACK_SIZE;

pub type Random = Xoshiro256PlusPlus;

/// `RTLMON_ROUNDS` multiplies the number of seeds.
pub fn seeds(count: u64) -> impl Iterator<Item = (u64, Random)> {
    let rounds: u64 = std::env::var("RTLMON_ROUNDS").map_or(1, |rounds| rounds.parse().unwrap());
    Range {
        start: 0,
        end: count * rounds,
    }
    .map(|seed| (seed, Random::seed_from_u64(seed)))
}

const NUMBERS: [&str; 8] = [
    "0",
    "-1",
    "65",
    "4294967295",
    "18446744073709551615",
    "99999999999999999999999999999999999999999",
    "1e400",
    "1e-2147483648",
];

fn whole_words(bytes: &[u8], stretch: Range<usize>) -> Range<usize> {
    let is_letter = |byte: &&u8| byte.is_ascii_alphanumeric() || b"_$`".contains(byte);
    stretch.start
        - bytes[..stretch.start]
            .iter()
            .rev()
            .take_while(is_letter)
            .count()..stretch.end + bytes[stretch.end..].iter().take_while(is_letter).count()
}

fn mutated(original: &[u8], random: &mut Random) -> Vec<u8> {
    let mut bytes = original.to_vec();
    for _ in 0..random.random_range(1..4) {
        let mut stretch = || {
            let start = random.random_range(0..=bytes.len());
            start
                ..bytes
                    .len()
                    .min(start + *[0, 1, 1, 2, 5, 30].choose(random).unwrap())
        };
        let mut target = stretch();
        let mut other = stretch();
        // Whole words get further into a parser.
        if random.random_bool(0.5) {
            target = whole_words(&bytes, target);
            other = whole_words(&bytes, other);
        }

        let new = match random.random_range(0..12) {
            0..=1 => Vec::new(),
            2..=3 => vec![random.random()],
            4..=6 => bytes[other].to_vec(),
            7 => bytes[other].repeat(*[3, 3, 70, 3_000].choose(random).unwrap()),
            8 => NUMBERS.choose(random).unwrap().as_bytes().to_vec(),
            9 => target
                .clone()
                .map(|_| *[0, 1, 0x7f, 0xff].choose(random).unwrap())
                .collect(),
            10 => ["é", "\n", "\r", " ", "\"", "(", "[", "\\"]
                .choose(random)
                .unwrap()
                .as_bytes()
                .to_vec(),
            _ => {
                bytes.truncate(target.start);
                continue;
            }
        };
        bytes.splice(target, new);
    }

    bytes
}

/// The mutant from just before its first change on.
fn difference(original: &[u8], mutant: &[u8]) -> String {
    let same = original
        .iter()
        .zip(mutant)
        .take_while(|(before, after)| before == after)
        .count();
    mutant[same.saturating_sub(40)..mutant.len().min(same + 900)]
        .escape_ascii()
        .to_string()
}

/// `accepts` must take each original, and must not take every mutant.
pub fn survive(name: &str, original: &[u8], count: u64, accepts: &(dyn Fn(&[u8]) -> bool + Sync)) {
    let run = || {
        assert!(accepts(original), "{name}");
        let try_one = |(seed, mut random)| {
            let mutant = mutated(original, &mut random);
            catch_unwind(AssertUnwindSafe(|| accepts(&mutant))).unwrap_or_else(|_| {
                panic!("{name}, seed {seed}: {}", difference(original, &mutant))
            })
        };
        assert_eq!(
            seeds(count).map(try_one).unique().sorted().collect_vec(),
            [false, true],
            "{name}"
        );
    };

    std::thread::scope(|scope| {
        std::thread::Builder::new()
            .stack_size(STACK_SIZE)
            .spawn_scoped(scope, run)
            .unwrap()
            .join()
            .unwrap()
    });
}
