//! Bounded search and induction, on one incremental SAT solver for many queries.
//!
//! An [`Unrolling`] copies only the nodes that are asked about, step by step, into a graph without
//! latches, where the initial values fold away. What is left goes to the solver by Tseitin's
//! encoding, with four clauses and no inner variable for a multiplexer.

mod dependence;
mod induction;
#[cfg(test)]
mod tests;

use std::time::Instant;

use batsat::{Callbacks, SolverInterface, lbool};
use itertools::Itertools;

use crate::aig::{Aig, Lit, Node, Var};
use crate::trace::Trace;
pub use induction::Induction;

#[derive(Default)]
struct Deadline {
    at: Option<Instant>,
    calls: std::cell::Cell<u32>,
    has_passed: std::cell::Cell<bool>,
}

impl Callbacks for Deadline {
    /// The solver asks before every decision.
    fn stop(&self) -> bool {
        self.calls.set(self.calls.get().wrapping_add(1));
        if self.calls.get().is_multiple_of(128) {
            self.has_passed
                .set(self.at.is_some_and(|at| Instant::now() > at));
        }
        self.has_passed.get()
    }
}

/// A graph's steps side by side. Only what is asked about is built.
pub struct Unrolling<'a> {
    aig: &'a Aig,
    /// Otherwise the first step is any state.
    is_initialized: bool,
    /// The steps as one graph without latches, in which constants have spread.
    flat: Aig,
    copies: Vec<Vec<Option<Lit>>>,
    encoded: Vec<Option<batsat::Var>>,
    solver: batsat::Solver<Deadline>,
}

impl<'a> Unrolling<'a> {
    pub fn new(aig: &'a Aig, is_initialized: bool) -> Self {
        Self {
            aig,
            is_initialized,
            flat: Aig::default(),
            copies: Vec::new(),
            encoded: Vec::new(),
            solver: Default::default(),
        }
    }

    /// A measure of the memory in use.
    pub fn size(&self) -> usize {
        self.copies.len() * self.aig.size() / 16 + self.flat.size()
    }

    fn copy(&self, lit: Lit, step: usize) -> Option<Lit> {
        Some(self.copies.get(step)?[lit.var()]?.negated_if(lit.is_negated()))
    }

    pub fn at(&mut self, lit: Lit, step: usize) -> Lit {
        self.copies
            .resize_with(self.copies.len().max(step + 1), || {
                vec![None; self.aig.size()]
            });

        let mut pending = vec![(lit.var(), step)];
        while let Some(&(var, step)) = pending.last() {
            let need = |lit: Lit, step| self.copy(lit, step).ok_or((lit.var(), step));
            let built = match self.aig[var] {
                _ if self.copies[step][var].is_some() => need(Lit::of(var), step),
                Node::False => Ok(Lit::FALSE),
                Node::Latch { next, .. } if step > 0 => need(next, step - 1),
                Node::Latch {
                    initial: Some(value),
                    ..
                } if self.is_initialized => Ok(value.into()),
                Node::Input | Node::Latch { .. } => Ok(self.flat.input()),
                Node::And(a, b) => match (need(a, step), need(b, step)) {
                    (Ok(Lit::FALSE), _) | (_, Ok(Lit::FALSE)) => Ok(Lit::FALSE),
                    (a, b) => a.and_then(|a| Ok(self.flat.and(a, b?))),
                },
            };

            match built {
                Ok(copy) => {
                    self.copies[step][var] = Some(copy);
                    pending.pop();
                }
                Err(operand) => pending.push(operand),
            }
        }

        self.copy(lit, step).expect("just built")
    }

    /// The select, and the values if it is set and if it is clear, of a gate that is a negated
    /// multiplexer.
    fn as_mux(&self, a: Lit, b: Lit) -> Option<[Lit; 3]> {
        let operands = |lit: Lit| match self.flat[lit.var()] {
            Node::And(a, b) if lit.is_negated() => Some((a, b)),
            _ => None,
        };
        let (p, q) = operands(a)?;
        let (r, s) = operands(b)?;
        let mut pairs = [(p, q), (q, p)]
            .into_iter()
            .cartesian_product([(r, s), (s, r)]);
        pairs
            .find(|(set, clear)| set.0 == !clear.0)
            .map(|(set, clear)| [set.0, set.1, clear.1])
    }

    fn encode(&mut self, root: Lit) -> batsat::Lit {
        self.encoded.resize(self.flat.size(), None);
        let mut pending = Vec::new();
        let name = |this: &mut Self, pending: &mut Vec<Var>, lit: Lit| {
            let var = *this.encoded[lit.var()].get_or_insert_with(|| {
                pending.push(lit.var());
                this.solver.new_var_default()
            });
            batsat::Lit::new(var, !lit.is_negated())
        };
        let named = name(self, &mut pending, root);
        while let Some(var) = pending.pop() {
            let out = Lit::of(var);
            let clauses = match self.flat[var] {
                Node::False => vec![vec![!out]],
                Node::And(a, b) => match self.as_mux(a, b) {
                    Some([select, set, clear]) => [(!select, set), (select, clear)]
                        .into_iter()
                        .flat_map(|(other, value)| {
                            [vec![other, value, out], vec![other, !value, !out]]
                        })
                        .collect(),
                    None => vec![vec![!out, a], vec![!out, b], vec![out, !a, !b]],
                },
                _ => Vec::new(),
            };

            for clause in clauses {
                let mut clause = clause
                    .into_iter()
                    .map(|lit| name(self, &mut pending, lit))
                    .collect();
                self.solver.add_clause_reuse(&mut clause);
            }
        }

        named
    }

    pub fn require(&mut self, lit: Lit, step: usize) {
        let copy = self.at(lit, step);
        let mut clause = vec![self.encode(copy)];
        self.solver.add_clause_reuse(&mut clause);
    }

    /// Whether the literals of the flat graph can all hold. There is no answer after the deadline.
    pub fn solve(&mut self, assumed: &[Lit], deadline: Instant) -> Option<bool> {
        let assumed = assumed.iter().map(|&lit| self.encode(lit)).collect_vec();
        *self.solver.cb_mut() = Deadline {
            at: Some(deadline),
            ..Deadline::default()
        };
        let answer = self.solver.solve_limited(&assumed);
        (answer != lbool::UNDEF).then_some(answer == lbool::TRUE)
    }

    /// A literal of the flat graph in the last solution. What the solver never saw is 0.
    fn holds(&self, lit: Lit) -> bool {
        let value = self
            .encoded
            .get(lit.var())
            .copied()
            .flatten()
            .map(|var| self.solver.value_var(var) == lbool::TRUE);
        value.unwrap_or(false) != lit.is_negated()
    }

    /// Whether the last refutation needed this assumption.
    fn was_needed(&self, lit: Lit) -> bool {
        self.encoded[lit.var()].is_some_and(|var| self.solver.unsat_core_contains_var(var))
    }

    /// The last solution's first steps.
    pub fn trace(&self, length: usize) -> Trace {
        let is_set = |var, step| {
            self.aig.is_free(var, step)
                && self
                    .copy(Lit::of(var), step)
                    .is_some_and(|copy| self.holds(copy))
        };
        let ones = |step| {
            (0..self.aig.size())
                .filter(|&var| is_set(var, step))
                .collect()
        };
        Trace::finite((0..length).map(ones).collect())
    }
}
