//! The states that have been seen.

use rustc_hash::FxHashSet;
use xxhash_rust::xxh3::{Xxh3DefaultBuilder, xxh3_64};

pub(super) enum Visited {
    /// With the bytes of all its states.
    Whole(
        std::collections::HashSet<Box<[u8]>, Xxh3DefaultBuilder>,
        usize,
    ),
    /// Two states with one hash are taken for one, and what lies behind the second may be missed.
    Hashed(FxHashSet<u64>),
}

impl Visited {
    pub fn new(is_compact: bool) -> Self {
        if is_compact {
            Self::Hashed(Default::default())
        } else {
            Self::Whole(Default::default(), 0)
        }
    }

    pub fn is_compact(&self) -> bool {
        matches!(self, Self::Hashed(_))
    }

    pub fn contains(&self, state: &[u8]) -> bool {
        match self {
            Self::Whole(states, _) => states.contains(state),
            Self::Hashed(hashes) => hashes.contains(&xxh3_64(state)),
        }
    }

    /// Says whether it is new.
    pub fn insert(&mut self, state: &[u8]) -> bool {
        match self {
            Self::Whole(states, bytes) => {
                let is_new = !states.contains(state) && states.insert(state.into());
                *bytes += if is_new { state.len() } else { 0 };
                is_new
            }
            Self::Hashed(hashes) => hashes.insert(xxh3_64(state)),
        }
    }

    pub fn bytes(&self) -> usize {
        match self {
            Self::Whole(states, bytes) => bytes + states.capacity() * size_of::<Box<[u8]>>(),
            Self::Hashed(hashes) => hashes.capacity() * size_of::<u64>(),
        }
    }

    /// Each pair of states shares a hash with a chance of 2^-64.
    pub fn miss_chance(&self) -> Option<f64> {
        let Self::Hashed(hashes) = self else {
            return None;
        };
        Some((hashes.len() as f64).powi(2) / 2f64.powi(65))
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use rand::{Rng, SeedableRng};
    use rand_xoshiro::SplitMix64;

    use super::Visited;

    #[test]
    fn both_forms_tell_states_apart_as_a_set_does() {
        let mut random = SplitMix64::seed_from_u64(1);
        for is_compact in [false, true] {
            let mut visited = Visited::new(is_compact);
            let mut plain = BTreeSet::new();
            for _ in 0..3_000 {
                let length = random.random_range(0..6);
                let state: Vec<u8> = (0..length).map(|_| random.random_range(0..4)).collect();
                assert_eq!(visited.contains(&state), plain.contains(&state));
                assert_eq!(visited.insert(&state), plain.insert(state));
            }
            assert_eq!(visited.miss_chance().is_some(), is_compact);
        }
    }
}
