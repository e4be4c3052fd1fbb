//! Simulation with a third value, X, for all that is not known.

use std::ops::Not;

use crate::aig::{Aig, Lit, Node, Var};

/// One bit in each of 64 runs. Where it is neither high nor low, it is X.
#[derive(Clone, Copy, Default)]
pub struct Ternary {
    pub high: u64,
    pub low: u64,
}

impl Ternary {
    pub fn known(bits: u64) -> Self {
        Self {
            high: bits,
            low: !bits,
        }
    }
}

impl Not for Ternary {
    type Output = Self;

    fn not(self) -> Self {
        Self {
            high: self.low,
            low: self.high,
        }
    }
}

pub struct TernarySimulator {
    values: Vec<Ternary>,
    gates: Vec<(Var, Lit, Lit)>,
    latches: Vec<(Var, Lit)>,
}

impl TernarySimulator {
    /// Follows what the roots depend on. Inputs start as X, and so do latches without an initial
    /// value.
    pub fn new(aig: &Aig, roots: impl IntoIterator<Item = Lit>) -> Self {
        let mut this = Self {
            values: vec![Ternary::default(); aig.size()],
            gates: Vec::new(),
            latches: Vec::new(),
        };
        this.values[0] = Ternary::known(0);

        for var in aig.support(roots) {
            match aig[var] {
                Node::And(a, b) => this.gates.push((var, a, b)),
                Node::Latch { next, initial } => {
                    this.values[var] = initial.map_or_else(Ternary::default, |bit| {
                        Ternary::known(u64::from(bit).wrapping_neg())
                    });
                    this.latches.push((var, next));
                }
                Node::False | Node::Input => {}
            }
        }
        this
    }

    pub fn size(&self) -> usize {
        self.gates.len() + self.latches.len()
    }

    pub fn get(&self, lit: Lit) -> Ternary {
        let value = self.values[lit.var()];
        if lit.is_negated() { !value } else { value }
    }

    /// In every run.
    pub fn is_known(&self, var: Var) -> bool {
        self.values[var].high | self.values[var].low == !0
    }

    pub fn set(&mut self, input: Lit, bits: u64) {
        self.values[input.var()] = Ternary::known(bits);
    }

    pub fn settle(&mut self) {
        for index in 0..self.gates.len() {
            let (var, a, b) = self.gates[index];
            let [a, b] = [a, b].map(|operand| self.get(operand));
            self.values[var] = Ternary {
                high: a.high & b.high,
                low: a.low | b.low,
            };
        }
    }

    pub fn advance(&mut self) {
        let next: Vec<Ternary> = self
            .latches
            .iter()
            .map(|&(_, next)| self.get(next))
            .collect();
        self.latches
            .iter()
            .zip(next)
            .for_each(|(&(var, _), value)| self.values[var] = value);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::samples;

    #[test]
    fn a_known_bit_is_the_same_whatever_each_x_is() {
        let mut known = 0;
        for sample in samples(60) {
            let mut simulator = TernarySimulator::new(&sample.aig, sample.latches.iter().copied());
            let mut states = sample.initial_states();
            for level in [0, 1, 1, 0, 1, 0] {
                // The second input stays X.
                simulator.set(sample.inputs[0], u64::from(level).wrapping_neg());
                simulator.settle();
                simulator.advance();
                states = states
                    .iter()
                    .flat_map(|&state| [level, level | 2].map(|input| sample.next(state, input)))
                    .collect();

                for &latch in sample
                    .latches
                    .iter()
                    .filter(|latch| simulator.is_known(latch.var()))
                {
                    let is_high = simulator.get(latch).high != 0;
                    assert!(
                        states
                            .iter()
                            .all(|&state| sample.holds(latch, state, 0) == is_high)
                    );
                    known += 1;
                }
            }
        }
        assert!(known > 100);
    }

    #[test]
    fn a_zero_hides_an_x_and_a_one_does_not() {
        let mut aig = Aig::default();
        let [gate, unknown] = [(); 2].map(|()| aig.input());
        let both = aig.and(gate, unknown);

        let mut simulator = TernarySimulator::new(&aig, [both]);
        simulator.set(gate, 0b10);
        simulator.settle();
        let Ternary { high, low } = simulator.get(both);
        assert_eq!((high, low), (0, !0b10));
    }
}
