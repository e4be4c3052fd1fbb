//! What a graph's nodes really depend on within a step, whatever gates lead to them.

use std::time::{Duration, Instant};

use itertools::Itertools;

use super::Unrolling;
use crate::aig::{Aig, Lit, Node, Var};

impl Aig {
    /// Builds the sorted gates again, with the values in the place of the inputs.
    pub fn rebuilt_with(&mut self, gates: &[Var], inputs: &[Var], values: &[Lit]) -> Vec<Lit> {
        let mut copies = self.identity();
        inputs
            .iter()
            .zip(values)
            .for_each(|(&input, &value)| copies[input] = value);
        self.rebuild(gates, &mut copies);
        copies
    }

    pub fn gates_after(&self, inputs: &[Var]) -> Vec<Var> {
        let depends = self.computed_from(inputs.iter().copied());
        (0..self.size())
            .filter(|&var| depends[var] && matches!(self[var], Node::And(..)))
            .collect()
    }

    /// For each pair, whether the two are equal in every state.
    pub fn are_equal(&mut self, pairs: Vec<(Lit, Lit)>, deadline: Instant) -> Vec<bool> {
        let differences = pairs.into_iter().map(|(a, b)| self.xor(a, b)).collect_vec();
        let mut solver = Unrolling::new(self, false);
        let agrees = |difference| {
            let differs = solver.at(difference, 0);
            solver.solve(&[differs], deadline) == Some(false)
        };
        differences.into_iter().map(agrees).collect()
    }

    /// Whether no change of the inputs changes one of the roots within a step, though gates may
    /// lead there.
    pub fn ignores(&mut self, roots: &[Lit], inputs: &[Var], patience: Duration) -> bool {
        let copies = self.rebuilt_with(
            &self.gates_between(inputs, roots),
            inputs,
            &vec![Lit::FALSE; inputs.len()],
        );
        let pairs = roots
            .iter()
            .map(|&root| (root, root.through(&copies)))
            .collect();
        !self
            .are_equal(pairs, Instant::now() + patience)
            .contains(&false)
    }

    pub fn gates_between(&self, inputs: &[Var], roots: &[Lit]) -> Vec<Var> {
        let under = self.gates_under(roots.iter().copied());
        self.gates_after(inputs)
            .into_iter()
            .filter(|gate| under.binary_search(gate).is_ok())
            .collect()
    }
}
