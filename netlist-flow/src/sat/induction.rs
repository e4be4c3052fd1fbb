//! The step case of k-induction, for many targets at once.
//!
//! In go targets whose base case holds; out comes the largest set of them that is inductive
//! together. All are assumed on the earlier steps. One that can still be hit is dropped, and only
//! the proofs whose unsatisfiable core held it are done again.

use std::time::{Duration, Instant};

use itertools::Itertools;

use super::Unrolling;
use crate::aig::{Aig, Lit};

enum StepCase {
    /// With, for each assumption, whether the proof needs it.
    Holds(Vec<bool>),
    Fails,
    OutOfTime,
}

/// The step case of induction over some number of steps, in each of which all that is known holds.
pub struct Induction<'a> {
    unrolling: Unrolling<'a>,
    depth: usize,
}

impl<'a> Induction<'a> {
    pub fn new(aig: &'a Aig, depth: usize) -> Self {
        Self {
            unrolling: Unrolling::new(aig, false),
            depth,
        }
    }

    pub fn know(&mut self, invariant: Lit) {
        (0..=self.depth).for_each(|step| self.unrolling.require(invariant, step));
    }

    /// Whether the assumptions can hold, and if not, which of them that takes. Each value of
    /// `cases` is asked about by itself, since a solver is slow to see that the rows of a memory
    /// are so many separate problems.
    fn solve(&mut self, assumed: &[Lit], cases: &[Lit], deadline: Instant) -> StepCase {
        let unrolling = &mut self.unrolling;
        let mut needed = vec![false; assumed.len()];
        let bits = cases
            .iter()
            .map(|&bit| unrolling.at(bit, self.depth))
            .collect_vec();

        for value in 0..1u32 << bits.len() {
            let case = bits
                .iter()
                .enumerate()
                .map(|(position, bit)| bit.negated_if(value >> position & 1 == 0));
            match unrolling.solve(&case.chain(assumed.iter().copied()).collect_vec(), deadline) {
                Some(false) => needed
                    .iter_mut()
                    .zip(assumed)
                    .for_each(|(needed, &lit)| *needed |= unrolling.was_needed(lit)),
                Some(true) => return StepCase::Fails,
                None => return StepCase::OutOfTime,
            }
        }

        StepCase::Holds(needed)
    }

    /// The positions of the largest set of targets that cannot be hit after `depth` steps on which
    /// none of them was. Each serves as a lemma for the others. Also gives those that took longer
    /// than `patience`. `cases` has for each target the bits to split on.
    pub fn unreachable(
        &mut self,
        targets: &[Lit],
        cases: &[&[Lit]],
        patience: Duration,
        deadline: Instant,
    ) -> (Vec<usize>, Vec<usize>) {
        let unrolling = &mut self.unrolling;
        let depth = self.depth;
        let mut pair = |&target: &Lit| {
            let earlier = (0..depth)
                .map(|step| !unrolling.at(target, step))
                .collect_vec();
            (unrolling.flat.all(earlier), unrolling.at(target, depth))
        };
        let (hypotheses, hits): (Vec<Lit>, Vec<Lit>) = targets.iter().map(&mut pair).unzip();
        hits.iter().for_each(|&hit| _ = unrolling.encode(hit));
        let mut standing = (0..targets.len()).collect_vec();
        let mut hard = Vec::new();

        // For each target that was shown, those whose hypotheses that took.
        let mut grounds: Vec<Option<Vec<usize>>> = vec![None; targets.len()];
        while let Some(&target) = standing.iter().find(|&&target| grounds[target].is_none()) {
            let assumed = standing
                .iter()
                .map(|&other| hypotheses[other])
                .chain([hits[target]])
                .collect_vec();

            let outcome = if Instant::now() > deadline {
                StepCase::OutOfTime
            } else {
                self.solve(
                    &assumed,
                    cases[target],
                    deadline.min(Instant::now() + patience),
                )
            };
            match outcome {
                StepCase::Holds(needed) => {
                    let used = standing
                        .iter()
                        .zip(needed)
                        .filter(|(_, is_needed)| *is_needed);
                    grounds[target] = Some(used.map(|(&other, _)| other).collect());
                    continue;
                }
                // The counterexample to induction rules out each target that it hits.
                StepCase::Fails => standing.retain(|&other| !self.unrolling.holds(hits[other])),
                StepCase::OutOfTime => hard.push(target),
            }

            standing.retain(|&other| other != target);
            let has_fallen = |other: &usize| standing.binary_search(other).is_err();
            for shown in &mut grounds {
                shown.take_if(|used| used.iter().any(has_fallen));
            }
        }

        (standing, hard)
    }
}
