//! Random runs, which reach deep targets that are not rare long before a solver does.

use std::time::Instant;

use itertools::Itertools;
use rand::{Rng, RngCore, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use super::System;
use crate::aig::{Lit, Var};
use crate::trace::{Simulator, Trace};

/// How often the inputs of a step are drawn anew in the runs where they break an assumption.
const REDRAWS: usize = 12;
/// The most words of inputs that are kept for one batch of runs.
const MAX_HISTORY: usize = 1 << 23;

/// Batches of 64 runs of several lengths. `found` gets the first run to each target, by its
/// position.
pub fn search(
    system: &System,
    targets: &[Lit],
    seed: u64,
    deadline: Instant,
    mut found: impl FnMut(usize, Trace) -> bool,
) {
    let aig = &system.aig;
    let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
    let steered = aig.gates_under([system.constraint]);
    let mut open = (0..targets.len()).collect_vec();
    for batch in (seed..).take_while(|_| !targets.is_empty()) {
        let vars = aig.support(
            open.iter()
                .map(|&target| targets[target])
                .chain([system.constraint]),
        );
        let unset = vars
            .iter()
            .copied()
            .filter(|&var| aig.is_latch(var) && aig.is_free(var, 0))
            .collect_vec();

        let mut simulator = Simulator::new(aig, vars.iter().copied());
        let inputs = simulator
            .inputs
            .iter()
            .copied()
            .filter(|&var| !system.quiet.contains(&Lit::of(var)))
            .collect_vec();

        // In a quarter of the runs an input is mostly 0, and in another mostly 1.
        let leanings = inputs
            .iter()
            .map(|_| (random.next_u64(), random.next_u64()))
            .collect_vec();
        let draw = |random: &mut Xoshiro256PlusPlus, (leans, to): (u64, u64)| {
            let even = random.next_u64();
            let rare = random.next_u64() & random.next_u64();
            even & !leans | leans & (to ^ (even & rare))
        };

        let first = unset
            .iter()
            .map(|&var| (var, random.next_u64()))
            .collect_vec();
        first
            .iter()
            .for_each(|&(var, word)| simulator.values[var] = word);

        let mut alive = !0u64;
        let mut history = Vec::<Vec<u64>>::new();
        let length =
            [64, 2_048, 256, 16_384][batch as usize % 4].min(MAX_HISTORY / inputs.len().max(1));
        while history.len() < length && alive != 0 {
            inputs
                .iter()
                .zip(&leanings)
                .for_each(|(&var, &leaning)| simulator.values[var] = draw(&mut random, leaning));

            for attempt in 0..REDRAWS {
                simulator.settle_some(aig, &steered);
                let broken = alive & !simulator.word(system.constraint);
                if broken == 0 {
                    break;
                }

                // Most assumptions ask that an input be held.
                let held = history.last().filter(|_| attempt % 4 == 0);
                for (position, &var) in inputs
                    .iter()
                    .enumerate()
                    .filter(|(_, var)| steered.binary_search(var).is_ok())
                {
                    let redrawn = if attempt % 4 == 1 {
                        random.next_u64() & random.random::<u64>() & random.random::<u64>()
                    } else {
                        random.next_u64()
                    };
                    simulator.values[var] = simulator.values[var] & !broken
                        | held.map_or(redrawn, |held| held[position]) & broken;
                }
            }

            simulator.settle();
            alive &= simulator.word(system.constraint);
            history.push(inputs.iter().map(|&var| simulator.values[var]).collect());

            for target in open.extract_if(.., |&mut target| {
                simulator.word(targets[target]) & alive != 0
            }) {
                let lane = (simulator.word(targets[target]) & alive).trailing_zeros();
                let one = |(var, word): (Var, u64)| (word >> lane & 1 == 1).then_some(var);
                let ones = |words: &Vec<u64>| {
                    inputs
                        .iter()
                        .copied()
                        .zip(words.iter().copied())
                        .filter_map(one)
                        .collect_vec()
                };
                let mut steps = history.iter().map(ones).collect_vec();
                steps[0].extend(first.iter().copied().filter_map(one));

                if !found(
                    target,
                    Trace {
                        steps,
                        loop_start: None,
                    },
                ) {
                    return;
                }
            }

            if open.is_empty() || Instant::now() > deadline {
                return;
            }
            simulator.advance();
        }
    }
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
    let mut simulator = Simulator::new(
        aig,
        aig.support(conditions.iter().copied().chain([system.constraint])),
    );

    let inputs = simulator
        .inputs
        .iter()
        .copied()
        .filter(|&var| !system.quiet.contains(&Lit::of(var)))
        .collect_vec();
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
            (saved, start, seen) = (state, step, vec![0; conditions.len()]);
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
