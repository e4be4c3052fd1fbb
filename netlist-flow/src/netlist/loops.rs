//! False combinational loops.
//!
//! A clock gate has one whenever its enable reads a register behind it: the gated edge changes the
//! register, which feeds the gate's latch, which is shut just then. A wire that has been cut is
//! computed a few times over. If the result is the same whatever the wire was taken to be, that is
//! its value.

use std::time::{Duration, Instant};

use itertools::Itertools;

use super::Resolved;
use crate::aig::{Lit, Var};

const MAX_ROUNDS: usize = 4;
const PATIENCE: Duration = Duration::from_secs(10);

impl Resolved {
    /// Each cut is an input that stands for a wire, and what drives the wire.
    pub(super) fn close_loops(&mut self, cuts: &[(Var, Lit)]) {
        let inputs = cuts.iter().map(|cut| cut.0).collect_vec();
        let deadline = Instant::now() + PATIENCE;
        let gates = self
            .aig
            .gates_between(&inputs, &cuts.iter().map(|cut| cut.1).collect_vec());
        let mut tries = [
            vec![Lit::FALSE; cuts.len()],
            inputs.iter().copied().map(Lit::of).collect(),
        ];

        let mut closed = Vec::new();
        for _ in 0..MAX_ROUNDS {
            for values in &mut tries {
                let copies = self.aig.rebuilt_with(&gates, &inputs, values);
                *values = cuts.iter().map(|cut| cut.1.through(&copies)).collect();
            }

            let pairs = tries[0]
                .iter()
                .copied()
                .zip(tries[1].iter().copied())
                .collect();
            closed = self
                .aig
                .are_equal(pairs, deadline)
                .into_iter()
                .positions(|is_equal| is_equal)
                .collect();

            if closed.len() == cuts.len() {
                break;
            }
        }

        let (inputs, values): (Vec<Var>, Vec<Lit>) = closed
            .into_iter()
            .map(|cut| (inputs[cut], tries[0][cut]))
            .unzip();
        let copies = self
            .aig
            .rebuilt_with(&self.aig.gates_after(&inputs), &inputs, &values);
        self.aig
            .latches()
            .collect_vec()
            .into_iter()
            .for_each(|(var, next, _)| self.aig.drive(Lit::of(var), next.through(&copies)));
        self.copies
            .iter_mut()
            .for_each(|copy| *copy = copy.through(&copies));
        self.faults.retain(|fault| !inputs.contains(&fault.input));
    }
}
