//! Loops that no value ever goes round.
//!
//! A clock gate has one whenever its enable reads a register behind it: the gated edge changes the register, which feeds
//! the gate's latch, which is shut just then. A wire that has been cut is computed a few times over. If the result is the
//! same whatever the wire was taken to be, that is its value.

use std::time::{Duration, Instant};

use itertools::Itertools;

use super::Resolved;
use crate::aig::{Lit, Node, Var};
use crate::engines::Unrolling;

const MAX_ROUNDS: usize = 4;
const PATIENCE: Duration = Duration::from_secs(10);

impl Resolved {
    /// Builds the sorted gates again, with the values in the place of the inputs.
    fn with(&mut self, gates: &[Var], inputs: &[Var], values: &[Lit]) -> Vec<Lit> {
        let mut copies = self.aig.identity();
        inputs.iter().zip(values).for_each(|(&input, &value)| copies[input] = value);
        self.aig.rebuild(gates, &mut copies);
        copies
    }

    fn gates_after(&self, inputs: &[Var]) -> Vec<Var> {
        let depends = self.aig.computed_from(inputs.iter().copied());
        (0..self.aig.size()).filter(|&var| depends[var] && matches!(self.aig[var], Node::And(..))).collect()
    }

    /// For each pair, whether the two are equal in every state.
    fn are_equal(&mut self, pairs: Vec<(Lit, Lit)>, deadline: Instant) -> Vec<bool> {
        let differences = pairs.into_iter().map(|(a, b)| self.aig.xor(a, b)).collect_vec();
        let mut solver = Unrolling::new(&self.aig, false);
        let agrees = |difference| {
            let differs = solver.at(difference, 0);
            solver.solve(&[differs], deadline) == Some(false)
        };
        differences.into_iter().map(agrees).collect()
    }

    /// Whether no change of the inputs changes one of the roots within a step, though gates may lead there.
    pub fn ignores(&mut self, roots: &[Lit], inputs: &[Var]) -> bool {
        let copies = self.with(&self.gates_between(inputs, roots), inputs, &vec![Lit::FALSE; inputs.len()]);
        let pairs = roots.iter().map(|&root| (root, root.through(&copies))).collect();
        !self.are_equal(pairs, Instant::now() + PATIENCE).contains(&false)
    }

    fn gates_between(&self, inputs: &[Var], roots: &[Lit]) -> Vec<Var> {
        let under = self.aig.gates_under(roots.iter().copied());
        self.gates_after(inputs).into_iter().filter(|gate| under.binary_search(gate).is_ok()).collect()
    }

    /// Each cut is an input that stands for a wire, and what drives the wire.
    pub(super) fn close_loops(&mut self, cuts: &[(Var, Lit)]) {
        let (inputs, deadline) = (cuts.iter().map(|cut| cut.0).collect_vec(), Instant::now() + PATIENCE);
        let gates = self.gates_between(&inputs, &cuts.iter().map(|cut| cut.1).collect_vec());
        let mut tries = [vec![Lit::FALSE; cuts.len()], inputs.iter().copied().map(Lit::of).collect()];
        let mut closed = Vec::new();
        for _ in 0..MAX_ROUNDS {
            for values in &mut tries {
                let copies = self.with(&gates, &inputs, values);
                *values = cuts.iter().map(|cut| cut.1.through(&copies)).collect();
            }
            let pairs = tries[0].iter().copied().zip(tries[1].iter().copied()).collect();
            closed = self.are_equal(pairs, deadline).into_iter().positions(|is_equal| is_equal).collect();
            if closed.len() == cuts.len() {
                break;
            }
        }
        let (inputs, values): (Vec<Var>, Vec<Lit>) = closed.into_iter().map(|cut| (inputs[cut], tries[0][cut])).unzip();
        let copies = self.with(&self.gates_after(&inputs), &inputs, &values);
        self.aig
            .latches()
            .collect_vec()
            .into_iter()
            .for_each(|(var, next, _)| self.aig.drive(Lit::of(var), next.through(&copies)));
        self.copies.iter_mut().for_each(|copy| *copy = copy.through(&copies));
        self.faults.retain(|fault| !inputs.contains(&fault.0));
    }
}
