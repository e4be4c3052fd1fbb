//! Copying a state while changing the values or counts in it.

use itertools::Itertools;
use rtlmon_frontend::{Expr, Graph, Op};

use super::tables::{Automaton, MAX_STEP_WORK, State};
use super::terms::{Cnf, EnvId, Literal, Obligation, Repeat, Seq, SeqId, Thread};

pub(super) struct Rewrite<'a> {
    /// The automaton that the state is from, if it is another copy of this one.
    pub source: Option<&'a Automaton>,
    pub value: &'a mut dyn FnMut(Expr) -> Expr,
    pub count: &'a mut dyn FnMut(Repeat) -> u32,
}

impl Automaton {
    /// Takes over a state of `source`, which began as a clone of this automaton. Copying the live
    /// states to a fresh clone frees the others.
    pub fn adopt(&mut self, source: &Automaton, state: State) -> State {
        self.rewrite_state(
            state,
            &mut Rewrite {
                source: Some(source),
                value: &mut |value| value,
                count: &mut |repeat| repeat.done,
            },
        )
    }

    pub(super) fn rewrite_state(&mut self, state: State, rewrite: &mut Rewrite) -> State {
        self.work_limit = self.work + MAX_STEP_WORK;
        let (owed, is_engaged) = rewrite.source.unwrap_or(self).states[state.index()].clone();
        let owed = self.rewrite(&owed, rewrite);
        State(self.states.insert_full((owed, is_engaged)).0 as u32)
    }

    pub(super) fn values_in(&mut self, owed: &Cnf) -> Vec<Expr> {
        let mut values = Vec::new();
        let mut note = |value| {
            values.push(value);
            value
        };
        self.rewrite(
            owed,
            &mut Rewrite {
                source: None,
                value: &mut note,
                count: &mut |repeat| repeat.done,
            },
        );
        values.into_iter().unique().collect()
    }

    /// Names the values by their order, so that attempts which differ only in values share a state.
    pub(super) fn with_canonical_values(
        &mut self,
        owed: Cnf,
        graph: &mut Graph,
    ) -> (Cnf, Vec<(Expr, Expr)>) {
        let mut loads: Vec<(Expr, Expr)> = Vec::new();
        if !self.has_locals {
            return (owed, loads);
        }

        let mut name = |value| {
            if let Some(&(holder, _)) = loads.iter().find(|load| load.1 == value) {
                return holder;
            }
            // Counting down keeps clear of the property's own variables.
            let width = graph.width(value);
            let number = u32::MAX
                - loads
                    .iter()
                    .filter(|load| graph.width(load.0) == width)
                    .count() as u32;
            loads.push((graph.node(Op::Local(number), &[], width), value));
            loads[loads.len() - 1].0
        };

        let renamed = self.rewrite(
            &owed,
            &mut Rewrite {
                source: None,
                value: &mut name,
                count: &mut |repeat| repeat.done,
            },
        );
        (renamed, loads)
    }

    fn rewrite(&mut self, owed: &Cnf, rewrite: &mut Rewrite) -> Cnf {
        let clauses = owed.iter().map(|clause| {
            clause
                .iter()
                .map(|&literal| self.rewrite_literal(literal, rewrite))
                .sorted()
                .collect()
        });
        clauses.sorted().collect()
    }

    fn rewrite_literal(&mut self, literal: Literal, rewrite: &mut Rewrite) -> Literal {
        let mut obligation = rewrite.source.unwrap_or(self).obligation(literal).clone();
        match &mut obligation {
            Obligation::Match { threads, .. } | Obligation::ForAll { threads, .. } => {
                self.rewrite_threads(threads, rewrite)
            }
            Obligation::Until { env, .. } => *env = self.rewrite_env(*env, rewrite),
            Obligation::AcceptOn { inner, .. } => *inner = self.rewrite(inner, rewrite),
        }
        self.owe(obligation, literal.negated)[0][0]
    }

    fn rewrite_threads(&mut self, threads: &mut [Thread], rewrite: &mut Rewrite) {
        for (sequence, env) in threads.iter_mut() {
            *sequence = self.rewrite_sequence(*sequence, rewrite);
            *env = self.rewrite_env(*env, rewrite);
        }
        threads.sort_unstable();
    }

    fn rewrite_env(&mut self, env: EnvId, rewrite: &mut Rewrite) -> EnvId {
        let entries = rewrite.source.unwrap_or(self).env(env).iter();
        let entries = entries
            .map(|&(local, value)| (local, (rewrite.value)(value)))
            .collect();
        self.intern_env(entries)
    }

    fn rewrite_sequence(&mut self, id: SeqId, rewrite: &mut Rewrite) -> SeqId {
        let source = rewrite.source.unwrap_or(self);
        if rewrite.source.is_none() && !source.info(id).is_running {
            return id;
        }

        let mut seq = source.seq(id).clone();
        let reads = source.info(id).reads.clone();
        match &mut seq {
            Seq::Empty | Seq::Boolean(_) | Seq::Assign(..) => {}
            Seq::Join(_, a, b) => {
                *a = self.rewrite_sequence(*a, rewrite);
                *b = self.rewrite_sequence(*b, rewrite);
            }
            Seq::Throughout(_, body) => *body = self.rewrite_sequence(*body, rewrite),
            Seq::Repeat(repeat) => repeat.done = (rewrite.count)(*repeat),
            Seq::FirstMatch(threads) => self.rewrite_threads(threads, rewrite),
        }

        self.intern(seq, reads)
    }
}
