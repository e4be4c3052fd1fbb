//! Breadth-first search over single states, 64 at a time.
//!
//! Timers make solvers and BDDs take a step for each tick, and gain them nothing. Where there are
//! few inputs, visiting the states one by one is far quicker.

use std::time::Duration;

use indexmap::IndexSet;
use itertools::Itertools;
use rustc_hash::FxBuildHasher;

use super::Finding;
use crate::aig::{Aig, Lit, Node, Var};
use crate::trace::{AigSimulator, Trace};

const WORDS: usize = 3;
const MAX_LATCHES: usize = 64 * WORDS;
const MAX_INPUTS: usize = 12;
/// The first step also chooses the latches that have no initial value, as far as they outlast it.
const MAX_FIRST_CHOICES: usize = 24;
/// About 500 MB.
const MAX_STATES: usize = 1 << 23;

/// For showing that one input has no effect.
const PATIENCE: Duration = Duration::from_millis(20);

type State = [u64; WORDS];

/// The position of the state that a step leaves, unless it is the first step, and a bit for each
/// free node of it.
type Origin = (Option<u32>, u32);

/// Swaps rows and columns of a square of bits.
fn transpose(rows: &mut [u64; 64]) {
    let mut mask = u64::MAX;
    for half in [32, 16, 8, 4, 2, 1] {
        mask ^= mask << half;
        for row in (0..64).filter(|row| row & half == 0) {
            let swapped = (rows[row] >> half ^ rows[row + half]) & mask;
            rows[row] ^= swapped << half;
            rows[row + half] ^= swapped;
        }
    }
}

fn lanes(mut word: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        (word != 0)
            .then(|| word.trailing_zeros() as usize)
            .inspect(|_| word &= word - 1)
    })
}

/// The free nodes on which the first step's outcome depends. A reset leaves few.
fn first_choices(aig: &Aig, watched: [Lit; 2]) -> Vec<Var> {
    let mut first = Aig::default();
    let mut copies = vec![Lit::FALSE; aig.size()];
    for var in 1..aig.size() {
        copies[var] = match aig[var] {
            Node::Latch {
                initial: Some(value),
                ..
            } => value.into(),
            Node::And(..) => first.copy(aig[var], &copies),
            _ => first.input(),
        };
    }

    let read = first.support(
        aig.latches()
            .map(|latch| latch.1)
            .chain(watched)
            .map(|lit| lit.through(&copies)),
    );
    (1..aig.size())
        .filter(|&var| aig.is_free(var, 0) && read.binary_search(&copies[var].var()).is_ok())
        .collect()
}

struct Search {
    simulator: AigSimulator,
    latches: Vec<(Var, Lit)>,
    holds: Lit,
    target: Lit,
    /// The states after the first step or later, each with the state and the choice that it came
    /// from.
    states: IndexSet<State, FxBuildHasher>,
    origins: Vec<Origin>,
}

impl Search {
    /// Takes a step in the lanes of `used`. Gives the origin of a step that hits the target.
    fn step(&mut self, used: u64, origin: impl Fn(usize) -> Origin) -> Option<Origin> {
        self.simulator.settle();
        let legal = used & self.simulator.word(self.holds);
        let mut squares = [[0; 64]; WORDS];
        if legal == 0 {
            return None;
        }
        for (square, latches) in squares.iter_mut().zip(self.latches.chunks(64)) {
            square
                .iter_mut()
                .zip(latches)
                .for_each(|(row, latch)| *row = self.simulator.word(latch.1));
            transpose(square);
        }

        for lane in lanes(legal) {
            if self
                .states
                .insert(squares.each_ref().map(|square| square[lane]))
            {
                self.origins.push(origin(lane));
            }
        }

        lanes(legal & self.simulator.word(self.target))
            .next()
            .map(origin)
    }

    fn load(&mut self, states: std::ops::Range<usize>) {
        for (word, latches) in self.latches.chunks(64).enumerate() {
            let mut square = [0; 64];
            square
                .iter_mut()
                .zip(states.clone())
                .for_each(|(row, state)| *row = self.states[state][word]);
            transpose(&mut square);
            latches
                .iter()
                .zip(square)
                .for_each(|(latch, row)| self.simulator.values[latch.0] = row);
        }
    }

    /// Tries each value of the `choices`. Gives a finding if the search ends here.
    fn first_step(&mut self, choices: &[Var], is_late: &impl Fn() -> bool) -> Option<Finding> {
        for base in (0..1u32 << choices.len()).step_by(64) {
            let choice = |lane: usize| (base + lane as u32) % (1 << choices.len());
            for (position, &var) in choices.iter().enumerate() {
                self.simulator.values[var] = (0..64)
                    .map(|lane| u64::from(choice(lane) >> position & 1) << lane)
                    .sum();
            }
            if let Some(last) = self.step(!0, |lane| (None, choice(lane))) {
                return Some(self.run(last, choices));
            }
            if base % 4_096 == 0 && is_late() || self.states.len() > MAX_STATES {
                return Some(Finding::Undecided(0));
            }
        }

        None
    }

    /// Takes each state of one depth through each value of the inputs, until no new state comes.
    fn later_steps(&mut self, choices: &[Var], is_late: &impl Fn() -> bool) -> Finding {
        let inputs = self.simulator.inputs.clone();
        let mut done = 0;
        let mut batches = 0usize;
        for depth in 1.. {
            let level = std::mem::replace(&mut done, self.states.len())..done;
            if level.is_empty() {
                break;
            }

            for first in level.step_by(64) {
                let count = 64.min(done - first);
                self.load(first..first + count);
                for choice in 0..1u32 << inputs.len() {
                    for (position, &var) in inputs.iter().enumerate() {
                        self.simulator.values[var] =
                            u64::from(choice >> position & 1).wrapping_neg();
                    }
                    if let Some(last) = self.step(!0 >> (64 - count), |lane| {
                        (Some((first + lane) as u32), choice)
                    }) {
                        return self.run(last, choices);
                    }
                    batches += 1;
                    if batches.is_multiple_of(256) && is_late() || self.states.len() > MAX_STATES {
                        return Finding::Undecided(depth);
                    }
                }
            }
        }

        Finding::Unreachable
    }

    fn run(&self, last: Origin, first_choices: &[Var]) -> Finding {
        let origins =
            std::iter::successors(Some(last), |origin| Some(self.origins[origin.0? as usize]));
        let ones = |(from, choice): Origin| {
            let free = if from.is_some() {
                &self.simulator.inputs
            } else {
                first_choices
            };
            lanes(choice.into())
                .map(|position| free[position])
                .collect()
        };
        Finding::Reached(Trace::finite(
            origins.map(ones).collect_vec().into_iter().rev().collect(),
        ))
    }
}

/// A shortest run on which `holds` always does, and `target` at last.
pub(super) fn search(aig: &Aig, holds: Lit, target: Lit, is_late: impl Fn() -> bool) -> Finding {
    let mut simulator = AigSimulator::new(aig, 0..aig.size());
    let choices = first_choices(aig, [holds, target]);
    // Yosys leaves an X in what a process does not assign, mostly where it has no effect.
    if (5..=4 * MAX_INPUTS).contains(&simulator.inputs.len())
        && aig.latches().count() <= MAX_LATCHES
    {
        let roots = aig
            .latches()
            .map(|latch| latch.1)
            .chain([holds, target])
            .collect_vec();
        simulator
            .inputs
            .retain(|&input| is_late() || !aig.clone().ignores(&roots, &[input], PATIENCE));
    }

    let latches = aig.latches().map(|latch| (latch.0, latch.1)).collect_vec();
    if simulator.inputs.len() > MAX_INPUTS
        || latches.len() > MAX_LATCHES
        || choices.len() > MAX_FIRST_CHOICES
    {
        return Finding::Undecided(0);
    }

    let mut search = Search {
        simulator,
        latches,
        holds,
        target,
        states: IndexSet::default(),
        origins: Vec::new(),
    };

    search
        .first_step(&choices, &is_late)
        .unwrap_or_else(|| search.later_steps(&choices, &is_late))
}
