//! Random inputs for 64 runs at once, which never race: no two things that can make an edge change
//! together.

use itertools::Itertools;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

/// Every run begins with these, so that the registers become known.
const RESET_CYCLES: usize = 8;
/// How many of the other inputs that make edges may change in one cycle.
const CONTROLS_PER_CYCLE: usize = 3;
/// In these runs most inputs are mostly 0, and in the next most are mostly 1.
const SPARSE_RUNS: u64 = 0xffff;
const DENSE_RUNS: u64 = 0xffff << 16;

/// What one bit of an input is for.
#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Clock,
    /// With its active level.
    Reset(bool),
    /// It has this level during the first reset, and any afterwards.
    Held(bool),
    /// It reaches a clock, an asynchronous load or a latch's enable.
    Control,
    Data,
}

pub struct Stimulus {
    roles: Vec<Role>,
    /// For each bit, its level in each run.
    pub levels: Vec<u64>,
    random: Xoshiro256PlusPlus,
}

/// What changes in one step.
#[derive(Clone, Copy)]
pub enum Change {
    Nothing,
    Data,
    Bit(usize),
}

impl Stimulus {
    /// A reset starts inactive, since a simulator needs its edge.
    pub fn new(roles: Vec<Role>) -> Self {
        let levels = roles
            .iter()
            .map(|&role| {
                if matches!(role, Role::Reset(false) | Role::Held(false)) {
                    !0
                } else {
                    0
                }
            })
            .collect();
        Self {
            roles,
            levels,
            random: Xoshiro256PlusPlus::seed_from_u64(1),
        }
    }

    pub fn steps_of(&mut self, cycle: usize) -> Vec<Change> {
        let bits = |wanted: fn(Role) -> bool| {
            self.roles
                .iter()
                .positions(|&role| wanted(role))
                .collect_vec()
        };
        let resets = bits(|role| matches!(role, Role::Reset(_) | Role::Held(_)));
        let controls = bits(|role| role == Role::Control);
        let clocks = bits(|role| role == Role::Clock);

        let controls = controls.choose_multiple(&mut self.random, CONTROLS_PER_CYCLE);
        let bits = resets
            .iter()
            .chain(controls)
            .chain(&clocks)
            .chain(&clocks)
            .copied();
        let start = (cycle == 0).then_some(Change::Nothing);
        start
            .into_iter()
            .chain([Change::Data])
            .chain(bits.map(Change::Bit))
            .collect()
    }

    pub fn apply(&mut self, change: Change, cycle: usize) {
        match change {
            Change::Nothing => {}
            Change::Data => {
                for bit in self
                    .roles
                    .iter()
                    .positions(|&role| role == Role::Data)
                    .collect_vec()
                {
                    self.levels[bit] = self.biased();
                }
            }
            Change::Bit(bit) => {
                self.levels[bit] = match self.roles[bit] {
                    Role::Clock => !self.levels[bit],
                    Role::Reset(is_active_high) => {
                        let is_active = if cycle < RESET_CYCLES {
                            !0
                        } else {
                            self.rare(6)
                        };
                        if is_active_high {
                            is_active
                        } else {
                            !is_active
                        }
                    }
                    Role::Held(is_high) if cycle < RESET_CYCLES => {
                        u64::from(is_high).wrapping_neg()
                    }
                    Role::Held(_) | Role::Control | Role::Data => self.biased(),
                };
            }
        }
    }

    /// Each bit is 1 once in `2^halvings` times.
    fn rare(&mut self, halvings: usize) -> u64 {
        (0..halvings).fold(!0, |bits, _| bits & self.random.random::<u64>())
    }

    fn biased(&mut self) -> u64 {
        let rare = self.rare(3);
        rare & SPARSE_RUNS | !rare & DENSE_RUNS | self.rare(1) & !(SPARSE_RUNS | DENSE_RUNS)
    }
}
