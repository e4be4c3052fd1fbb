//! Random runs, which reach deep targets that are not rare long before a solver does.

use std::time::Instant;

use itertools::Itertools;
use rand::{RngCore, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use super::System;
use crate::aig::{Lit, Var};
use crate::trace::{AigSimulator, Trace};

/// How often the inputs of a step are drawn anew in the runs where they break an assumption.
const REDRAWS: usize = 12;
/// The most words of inputs that are kept for one batch of runs.
const MAX_HISTORY: usize = 1 << 23;
/// The steps of each batch in turn.
const LENGTHS: [usize; 4] = [64, 2_048, 256, 16_384];

/// Batches of 64 runs of several lengths. `found` gets the first run to each target, by its
/// position, and says whether to go on.
pub fn search(
    system: &System,
    targets: &[Lit],
    seed: u64,
    deadline: Instant,
    mut found: impl FnMut(usize, Trace) -> bool,
) {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
    let steered = system.aig.gates_under([system.constraint]);
    let mut open = (0..targets.len()).collect_vec();
    for number in (seed..).take_while(|_| !targets.is_empty()) {
        let watched = open.iter().map(|&position| targets[position]);
        let mut batch = Batch::new(system, watched, &mut random);
        let length =
            LENGTHS[number as usize % LENGTHS.len()].min(MAX_HISTORY / batch.inputs.len().max(1));

        while batch.history.len() < length && batch.alive != 0 {
            batch.step(&steered, &mut random);
            let hits = |position: usize| batch.simulator.word(targets[position]) & batch.alive;
            for position in open.extract_if(.., |position| hits(*position) != 0) {
                if !found(position, batch.trace(hits(position).trailing_zeros())) {
                    return;
                }
            }

            if open.is_empty() || Instant::now() > deadline {
                return;
            }
            batch.simulator.advance();
        }
    }
}

/// 64 runs from the start, one in each bit of a word.
struct Batch<'s> {
    system: &'s System,
    simulator: AigSimulator,
    inputs: Vec<Var>,
    /// For each input, the runs in which it leans to one level, and that level.
    biases: Vec<(u64, u64)>,
    /// The first values of the latches that have no initial one.
    first: Vec<(Var, u64)>,
    /// The inputs of each step so far.
    history: Vec<Vec<u64>>,
    /// The runs that have kept the assumptions.
    alive: u64,
}

impl<'s> Batch<'s> {
    fn new(
        system: &'s System,
        watched: impl Iterator<Item = Lit>,
        random: &mut Xoshiro256PlusPlus,
    ) -> Self {
        let aig = &system.aig;
        let vars = aig.support(watched.chain([system.constraint]));
        let mut simulator = AigSimulator::new(aig, vars.iter().copied());
        let inputs = drawn_inputs(system, &simulator);

        // In a quarter of the runs an input is mostly 0, and in another mostly 1.
        let biases = inputs
            .iter()
            .map(|_| (random.next_u64(), random.next_u64()))
            .collect();

        let unset = vars
            .into_iter()
            .filter(|&var| aig.is_latch(var) && aig.is_free(var, 0));
        let first = unset.map(|var| (var, random.next_u64())).collect_vec();
        for &(var, word) in &first {
            simulator.values[var] = word;
        }
        Self {
            system,
            simulator,
            inputs,
            biases,
            first,
            history: Vec::new(),
            alive: !0,
        }
    }

    /// Draws one step's inputs, and settles. `steered` is all that the constraint reads.
    fn step(&mut self, steered: &[Var], random: &mut Xoshiro256PlusPlus) {
        for (&var, &(leans, level)) in self.inputs.iter().zip(&self.biases) {
            let even = random.next_u64();
            let rare = random.next_u64() & random.next_u64();
            self.simulator.values[var] = even & !leans | leans & (level ^ (even & rare));
        }

        for attempt in 0..REDRAWS {
            self.simulator.settle_some(&self.system.aig, steered);
            let broken = self.alive & !self.simulator.word(self.system.constraint);
            if broken == 0 {
                break;
            }
            self.redraw(broken, attempt, steered, random);
        }

        self.simulator.settle();
        self.alive &= self.simulator.word(self.system.constraint);
        let values = self.inputs.iter().map(|&var| self.simulator.values[var]);
        self.history.push(values.collect());
    }

    /// Most assumptions ask that an input be held, so that is tried first, and then mostly zeros.
    fn redraw(
        &mut self,
        runs: u64,
        attempt: usize,
        steered: &[Var],
        random: &mut Xoshiro256PlusPlus,
    ) {
        let held = self.history.last().filter(|_| attempt.is_multiple_of(4));
        for (position, &var) in self.inputs.iter().enumerate() {
            if steered.binary_search(&var).is_err() {
                continue;
            }

            let mut drawn = random.next_u64();
            if attempt % 4 == 1 {
                drawn &= random.next_u64() & random.next_u64();
            }
            let value = &mut self.simulator.values[var];
            *value = *value & !runs | held.map_or(drawn, |held| held[position]) & runs;
        }
    }

    fn trace(&self, run: u32) -> Trace {
        let one = |(var, word): (Var, u64)| (word >> run & 1 == 1).then_some(var);
        let ones = |words: &Vec<u64>| {
            let values = self.inputs.iter().copied().zip(words.iter().copied());
            values.filter_map(one).collect_vec()
        };
        let mut steps = self.history.iter().map(ones).collect_vec();
        steps[0].extend(self.first.iter().copied().filter_map(one));
        Trace::finite(steps)
    }
}

fn drawn_inputs(system: &System, simulator: &AigSimulator) -> Vec<Var> {
    let inputs = simulator.inputs.iter().copied();
    inputs
        .filter(|&var| !system.quiet.contains(&Lit::of(var)))
        .collect()
}

/// Holds the inputs still, at 0 in one run and at random in the others, until the state comes round
/// (Brent). Gives a lasso on which each of the conditions recurs.
pub fn idle_loop(
    system: &System,
    conditions: &[Lit],
    seed: u64,
    deadline: Instant,
) -> Option<Trace> {
    let aig = &system.aig;
    let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
    let mut simulator = AigSimulator::new(
        aig,
        aig.support(conditions.iter().copied().chain([system.constraint])),
    );

    let inputs = drawn_inputs(system, &simulator);
    inputs
        .iter()
        .for_each(|&var| simulator.values[var] = random.next_u64() << 1);

    let mut alive = !0u64;
    let mut saved = simulator.state();
    let mut start = 0;
    let mut seen = vec![0; conditions.len()];
    for step in (1..MAX_HISTORY / (inputs.len() + 8)).take_while(|_| Instant::now() < deadline) {
        simulator.settle();
        alive &= simulator.word(system.constraint);
        seen.iter_mut()
            .zip(conditions)
            .for_each(|(seen, &condition)| *seen |= simulator.word(condition));
        simulator.advance();

        let state = simulator.state();
        let is_back = state
            .iter()
            .zip(&saved)
            .fold(alive, |same, (now, then)| same & !(now ^ then));
        if let Some(lane) = Some(seen.iter().fold(is_back, |all, seen| all & seen))
            .filter(|&lanes| lanes != 0)
            .map(u64::trailing_zeros)
        {
            let ones = inputs
                .iter()
                .copied()
                .filter(|&var| simulator.values[var] >> lane & 1 == 1)
                .collect();
            return Some(Trace {
                steps: vec![ones; step],
                loop_start: Some(start),
            });
        }

        if is_back == alive {
            break;
        }
        if step.is_power_of_two() {
            saved = state;
            start = step;
            seen.fill(0);
        }
    }

    None
}

/// The targets that no random run has reached by the deadline.
pub fn unreached(system: &System, targets: &[Lit], deadline: Instant) -> Vec<Lit> {
    let mut is_reached = vec![false; targets.len()];
    search(system, targets, 0, deadline, |position, _| {
        !std::mem::replace(&mut is_reached[position], true)
    });
    targets
        .iter()
        .zip(is_reached)
        .filter(|(_, is_reached)| !is_reached)
        .map(|(&target, _)| target)
        .collect()
}
