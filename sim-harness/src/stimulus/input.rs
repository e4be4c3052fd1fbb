//! Inputs that are drawn on each cycle.
//!
//! Uniform values never fill a FIFO or let a timeout expire. So a run has phases, and in each an
//! input leans one way.

use rtlmon_frontend::Level;

use super::draws::{Distribution, Draws};
use crate::model::{Model, Port};

const CERTAIN: u64 = 1 << 32;
/// The chances of a 1 that a bit may have for a phase.
const BIT_CHANCES: [u64; 10] = {
    let half = CERTAIN / 2;
    let eighth = CERTAIN / 8;
    let rare = CERTAIN / 64;
    [
        half,
        half,
        half,
        half,
        eighth,
        CERTAIN - eighth,
        rare,
        CERTAIN - rare,
        0,
        CERTAIN,
    ]
};
/// Phases are at least 2^5 cycles long.
pub(super) const SHORTEST_PHASE: u32 = 5;

pub(crate) fn mask(width: u32) -> u64 {
    u64::MAX >> (64 - width.min(64))
}

/// The generator for the phase that a cycle lies in. Short and long phases take about the same
/// share of a run.
pub(super) fn phase(seed: Draws, cycle: u64) -> Draws {
    let mut draws = Draws::new(seed.branch(!0).next());
    for length in (SHORTEST_PHASE..=15).rev().step_by(2) {
        draws = Draws::new(draws.branch(cycle >> length).next());
        // The first phases are short, so that a short run sees several.
        if cycle >> length > 1 && draws.below(4) == 0 {
            break;
        }
    }
    draws
}

#[derive(Clone)]
pub(crate) struct FreeInput {
    pub port: Port,
    pub width: u32,
    pub stated: Option<Distribution>,
    /// It keeps one value for a whole run.
    pub is_constant: bool,
    /// The bits that clear the design, or disable assertions.
    pub clearing: ActiveBits,
}

/// Some bits of an input's lowest word, by the level at which they are active.
#[derive(Clone, Copy, Default)]
pub(crate) struct ActiveBits {
    pub high: u64,
    low: u64,
}

impl ActiveBits {
    pub fn of(levels: &[Level], port: &str) -> Self {
        let at = |is_high: bool| {
            let own = levels
                .iter()
                .filter(|level| level.port == port && level.is_high == is_high);
            own.fold(0, |bits, level| bits | level.mask())
        };
        Self {
            high: at(true),
            low: at(false),
        }
    }
}

/// The chances that such an input is active, for a phase.
const CLEAR_CHANCES: [u64; 8] = [
    0,
    0,
    CERTAIN >> 8,
    CERTAIN >> 6,
    CERTAIN >> 6,
    CERTAIN >> 3,
    CERTAIN >> 3,
    CERTAIN >> 1,
];

/// Whether no input clears the design on a cycle. These stretches grow with the run, so that it
/// gets ever deeper.
fn is_undisturbed(cycle: u64) -> bool {
    const FIRST: u32 = 12;
    cycle
        .checked_ilog2()
        .is_some_and(|octave| octave >= FIRST && (octave % 2 == 1 || cycle >> (octave - 3) != 8))
}

/// How an input leans for a phase.
#[derive(Clone, Copy)]
pub(super) struct Bias {
    /// For a bit, that it is 1. For a vector, that it changes.
    chance: u64,
    /// The bits of each word that are random, and those that are 1.
    random: u64,
    ones: u64,
}

impl Bias {
    pub const UNIFORM: Self = Self {
        chance: CERTAIN,
        random: !0,
        ones: 0,
    };

    /// The same for a vector that never keeps its value.
    pub fn on_every_draw(self) -> Self {
        Self {
            chance: CERTAIN,
            ..self
        }
    }

    pub fn draw(width: u32, draws: &mut Draws) -> Self {
        if width == 1 {
            return Self {
                chance: BIT_CHANCES[draws.below(BIT_CHANCES.len() as u64) as usize],
                ..Self::UNIFORM
            };
        }

        let few = mask(1 + draws.below(width.min(8).into()) as u32);
        match draws.below(8) {
            0 => Self {
                chance: CERTAIN >> (2 + draws.below(7)),
                ..Self::UNIFORM
            },
            1 | 2 => Self {
                random: few,
                ..Self::UNIFORM
            },
            3 => Self {
                random: few,
                ones: !few,
                ..Self::UNIFORM
            },
            _ => Self::UNIFORM,
        }
    }
}

impl FreeInput {
    pub fn words(&self) -> usize {
        self.width.div_ceil(64) as usize
    }

    pub(super) fn lean(&self, cycle: u64, draws: &mut Draws) -> Bias {
        let ActiveBits { high, low } = self.clearing;
        if high | low == 0 {
            return Bias::draw(self.width, draws);
        }

        let drawn = CLEAR_CHANCES[draws.below(CLEAR_CHANCES.len() as u64) as usize];
        let active = if is_undisturbed(cycle) { 0 } else { drawn };

        match self.width {
            1 => Bias {
                chance: if high != 0 { active } else { CERTAIN - active },
                ..Bias::UNIFORM
            },
            _ if active >= CERTAIN >> 3 => Bias::UNIFORM,
            _ => {
                let Bias { random, ones, .. } = Bias::draw(self.width, draws);
                Bias {
                    random: random & !(high | low),
                    ones: ones & !high | low,
                    ..Bias::UNIFORM
                }
            }
        }
    }

    /// An index or an address that is far from 0 is seldom used, so half the draws of a wide one
    /// are sparse.
    pub fn draw_constant(&self, draws: &mut Draws, model: &mut Model) {
        if self.width > 8 && draws.coin() {
            self.draw_sparse(draws, model)
        } else {
            self.draw(draws, model)
        }
    }

    /// Writes one of its words for each cycle from `first` on. `previous` is that word on the cycle
    /// before.
    #[inline(always)]
    pub(super) fn fill_column<'c>(
        &self,
        bias: &Bias,
        seed: Draws,
        (first, index): (u64, usize),
        mut previous: u64,
        column: impl Iterator<Item = &'c mut u64>,
    ) {
        let own = seed.fork(self.port.0 as u64);
        let column = column.zip((first..).map(|number| own.branch(number)));
        let bits = mask(self.width - 64 * index as u32);
        let leaning = |draws: Draws| {
            (draws.branch((1 + index as u64) << 40).next() & bias.random | bias.ones) & bits
        };

        // Each kind has a loop of its own, with no choice left in it.
        match &self.stated {
            Some(_) if index > 0 => column.for_each(|(word, _)| *word = 0),
            &Some(Distribution::Sometimes(chance)) => {
                column.for_each(|(word, mut draws)| *word = draws.happens(chance).into())
            }
            &Some(Distribution::Between(min, max)) => {
                column.for_each(|(word, mut draws)| *word = draws.between(min, max) & bits)
            }
            Some(stated) => {
                column.for_each(|(word, mut draws)| *word = stated.draw(&mut draws) & bits)
            }
            None if self.width == 1 => {
                column.for_each(|(word, mut draws)| *word = draws.happens(bias.chance).into())
            }
            None if bias.chance == CERTAIN => {
                column.for_each(|(word, draws)| *word = leaning(draws))
            }
            None => column.for_each(|(word, mut draws)| {
                previous = std::hint::select_unpredictable(
                    draws.happens(bias.chance),
                    leaning(draws),
                    previous,
                );
                *word = previous;
            }),
        }
    }

    pub fn draw(&self, draws: &mut Draws, model: &mut Model) {
        match &self.stated {
            Some(stated) => model.set(self.port, stated.draw(draws) & mask(self.width)),
            None => (0..self.words()).for_each(|index| {
                model.set_word(
                    self.port,
                    index,
                    draws.next() & mask(self.width - 64 * index as u32),
                )
            }),
        }
    }

    /// A value that constraints often ask for and that a wide draw would miss: a small one, or one
    /// bit.
    pub fn draw_sparse(&self, draws: &mut Draws, model: &mut Model) {
        if self.stated.is_some() {
            return self.draw(draws, model);
        }
        let bit = draws.below(self.width.into()) as u32;
        (0..self.words()).for_each(|index| model.set_word(self.port, index, 0));
        match draws.coin() {
            true => model.set_word(self.port, bit as usize / 64, 1 << (bit % 64)),
            false => model.set(self.port, draws.next() & mask(bit + 1) >> 1),
        }
    }
}
