//! Small random graphs for the unit tests, and an explicit-state checker that shares no code with
//! the engines.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use itertools::Itertools;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::aig::{Aig, Lit, Node};
use crate::trace::Trace;

/// A deadline that no test comes near.
pub fn later() -> Instant {
    Instant::now() + Duration::from_secs(600)
}

pub struct Sample {
    pub aig: Aig,
    pub inputs: Vec<Lit>,
    pub latches: Vec<Lit>,
    /// It holds in one state of the latches.
    pub target: Lit,
}

pub fn samples(count: u64) -> impl Iterator<Item = Sample> {
    (0..count).map(|seed| Sample::new(&mut Xoshiro256PlusPlus::seed_from_u64(seed)))
}

impl Sample {
    fn new(random: &mut impl Rng) -> Self {
        let mut aig = Aig::default();
        let inputs = vec![aig.input(), aig.input()];
        let initial = [None, Some(true), Some(false), Some(false), Some(false)];
        let latches = initial.map(|initial| aig.latch(initial)).to_vec();

        let mut lits = [&inputs[..], &latches].concat();
        for _ in 0..12 {
            let [a, b, c] =
                [(); 3].map(|()| lits.choose(random).unwrap().negated_if(random.random()));
            lits.push(if random.random() {
                aig.and(a, b)
            } else {
                aig.mux(a, b, c)
            });
        }
        for &latch in &latches {
            aig.drive(latch, *lits.choose(random).unwrap());
        }

        let target = aig.all(
            latches
                .iter()
                .map(|latch| latch.negated_if(random.random())),
        );
        Self {
            aig,
            inputs,
            latches,
            target,
        }
    }

    /// `state` has a bit for each latch, and `input` one for each input.
    pub fn holds(&self, lit: Lit, state: u32, input: u32) -> bool {
        let bit = |among: &[Lit], word: u32| {
            let position = among.iter().position(|own| own.var() == lit.var());
            word >> position.unwrap() & 1 == 1
        };
        let value = match self.aig[lit.var()] {
            Node::False => false,
            Node::Input => bit(&self.inputs, input),
            Node::Latch { .. } => bit(&self.latches, state),
            Node::And(a, b) => self.holds(a, state, input) && self.holds(b, state, input),
        };
        value != lit.is_negated()
    }

    pub fn next(&self, state: u32, input: u32) -> u32 {
        let latches = self.aig.latches().enumerate();
        latches
            .map(|(bit, (_, next, _))| u32::from(self.holds(next, state, input)) << bit)
            .sum()
    }

    /// Only the first latch may start at either value.
    pub fn initial_states(&self) -> BTreeSet<u32> {
        BTreeSet::from([0b10, 0b11])
    }

    pub fn successors(&self, states: &BTreeSet<u32>) -> BTreeSet<u32> {
        let steps = states.iter().cartesian_product(0..4);
        steps
            .map(|(&state, input)| self.next(state, input))
            .collect()
    }

    /// For each number of steps from the given states, all that they lead to.
    pub fn layers(&self, states: BTreeSet<u32>) -> impl Iterator<Item = BTreeSet<u32>> {
        std::iter::successors(Some(states), |states| Some(self.successors(states))).take(33)
    }

    pub fn is_target(&self, state: u32) -> bool {
        self.holds(self.target, state, 0)
    }

    /// The steps of a shortest run to the target.
    pub fn shortest(&self) -> Option<usize> {
        let mut layers = self.layers(self.initial_states());
        Some(1 + layers.position(|states| states.iter().any(|&state| self.is_target(state)))?)
    }

    /// Whether some run meets the target infinitely often.
    pub fn recurs(&self) -> bool {
        let mut reached = self.layers(self.initial_states()).flatten();
        reached
            .find(|&state| self.is_target(state))
            .is_some_and(|state| {
                self.layers(BTreeSet::from([state]))
                    .skip(1)
                    .any(|states| states.contains(&state))
            })
    }

    pub fn ends_in_target(&self, run: &Trace) -> bool {
        let word = |ones: &Vec<usize>, lits: &[Lit]| {
            lits.iter()
                .positions(|lit| ones.contains(&lit.var()))
                .map(|bit| 1 << bit)
                .sum::<u32>()
        };
        let first = 0b10 | word(&run.steps[0], &self.latches);
        let earlier = run.steps.iter().dropping_back(1);
        self.is_target(earlier.fold(first, |state, ones| {
            self.next(state, word(ones, &self.inputs))
        }))
    }
}

#[test]
fn the_samples_have_every_kind_of_answer() {
    let kinds =
        samples(60).map(|sample| (sample.shortest().map(|steps| steps > 2), sample.recurs()));
    let kinds: BTreeSet<_> = kinds.collect();
    assert!(kinds.contains(&(None, false)) && kinds.contains(&(Some(true), true)));
    assert!(
        kinds
            .iter()
            .any(|&(reached, recurs)| reached.is_some() && !recurs)
    );
}
