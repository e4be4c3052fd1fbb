//! What an attempt owes, and how one tick changes that.

use itertools::Itertools;
use rtlmon_frontend::Graph;

use super::tables::{Automaton, Split, Tick};
use super::terms::{
    Cnf, EnvId, Literal, NO_VALUES, Obligation, Prop, PropId, SeqId, Thread, constant,
};

/// Beyond this many clauses, only equal ones are merged.
const MAX_COMPARED_CLAUSES: usize = 48;

/// What comes after the ticks so far, in the terms of the standard's Annex F.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Tail {
    /// The most favourable future. A property that does not hold with it has failed.
    Top,
    /// The least favourable future. A property that holds with it has succeeded.
    Bottom,
    End,
}

impl Tail {
    fn under(self, negated: bool) -> Self {
        match (self, negated) {
            (Tail::Top, true) => Tail::Bottom,
            (Tail::Bottom, true) => Tail::Top,
            _ => self,
        }
    }
}

impl Automaton {
    pub(super) fn prop(&self, id: PropId) -> Prop {
        self.props[id.0 as usize]
    }

    pub(super) fn obligation(&self, literal: Literal) -> &Obligation {
        &self.obligations[literal.obligation as usize]
    }

    pub(super) fn owe(&mut self, obligation: Obligation, negated: bool) -> Cnf {
        self.work += 1;
        vec![vec![Literal {
            obligation: self.obligations.insert_full(obligation).0 as u32,
            negated,
        }]]
    }

    /// What a property, or its negation, owes from the next tick on.
    pub(super) fn start(&mut self, property: PropId, env: EnvId, negated: bool) -> Cnf {
        let obligation = match self.prop(property) {
            _ if self.is_exhausted() => return Vec::new(),
            Prop::False => return constant(negated),
            Prop::Not(inner) => return self.start(inner, env, !negated),
            kind @ (Prop::And(left, right) | Prop::Or(left, right)) => {
                let left = self.start(left, env, negated);
                let right = self.start(right, env, negated);
                return self.combine(matches!(kind, Prop::And(..)) != negated, left, right);
            }
            Prop::Match { sequence, strong } => Obligation::Match {
                threads: vec![(sequence, env)],
                strong,
            },
            Prop::ForAll { sequence, then } => Obligation::ForAll {
                threads: vec![(sequence, env)],
                then,
            },
            Prop::Until { .. } => Obligation::Until {
                until: property,
                env: self.needed(env, None, Some(property)),
            },
            Prop::AcceptOn { now, since, body } => Obligation::AcceptOn {
                now,
                since,
                inner: self.start(body, env, false),
            },
        };
        self.owe(obligation, negated)
    }

    /// Drops the values that neither the rest of a sequence nor the property after it reads.
    fn needed(&mut self, env: EnvId, sequence: Option<SeqId>, property: Option<PropId>) -> EnvId {
        if env == NO_VALUES {
            return env;
        }
        let is_read = |local: &u32| {
            sequence.is_some_and(|id| self.info(id).reads.contains(local))
                || property.is_some_and(|id| self.prop_reads[&id].contains(local))
        };
        let kept = self
            .env(env)
            .iter()
            .filter(|entry| is_read(&entry.0))
            .copied()
            .collect();
        self.intern_env(kept)
    }

    /// The threads that go on after the tick, and the values of those that match on it.
    fn advance(
        &mut self,
        threads: &[Thread],
        then: Option<PropId>,
        tick: &mut Tick,
    ) -> (Vec<Thread>, Vec<EnvId>) {
        let mut rest: Vec<Thread> = threads
            .iter()
            .flat_map(|&thread| self.derive(thread, tick))
            .collect();
        for (sequence, env) in &mut rest {
            *env = self.needed(*env, Some(*sequence), then);
        }
        let matched = rest
            .iter()
            .filter(|thread| self.info(thread.0).matches_empty)
            .map(|thread| thread.1)
            .unique()
            .collect();
        (self.live(rest, tick.graph), matched)
    }

    pub(super) fn derive_all(&mut self, owed: &Cnf, tick: &mut Tick) -> Cnf {
        let mut clauses = Vec::new();
        for clause in owed {
            let mut any = constant(false);
            for &literal in clause {
                let one = self.derive_literal(literal, tick);
                any = self.combine(false, any, one);
            }
            clauses.extend(any);
        }
        self.simplified(clauses)
    }

    fn derive_started(
        &mut self,
        property: PropId,
        env: EnvId,
        negated: bool,
        tick: &mut Tick,
    ) -> Cnf {
        let owed = self.start(property, env, negated);
        self.derive_all(&owed, tick)
    }

    fn derive_literal(&mut self, literal: Literal, tick: &mut Tick) -> Cnf {
        let negated = literal.negated;
        match self.obligation(literal).clone() {
            _ if self.is_exhausted() => Vec::new(),
            Obligation::Match { threads, strong } => {
                tick.engages = true;
                match self.advance(&threads, None, tick) {
                    (_, matched) if !matched.is_empty() => constant(!negated),
                    (threads, _) if threads.is_empty() => constant(negated),
                    (threads, _) => self.owe(Obligation::Match { threads, strong }, negated),
                }
            }
            Obligation::ForAll { threads, then } => {
                let (threads, matched) = self.advance(&threads, Some(then.property), tick);
                let later = if threads.is_empty() {
                    constant(!negated)
                } else {
                    self.owe(Obligation::ForAll { threads, then }, negated)
                };
                matched.into_iter().fold(later, |owed, env| {
                    let consequent = self.derive_started(then.property, env, negated, tick);
                    self.combine(!negated, owed, consequent)
                })
            }
            Obligation::Until { until, env } => {
                let Prop::Until { left, right, .. } = self.prop(until) else {
                    unreachable!("not an until")
                };
                let [left, right] =
                    [left, right].map(|side| self.derive_started(side, env, negated, tick));
                let waiting = self.combine(!negated, left, vec![vec![literal]]);
                self.combine(negated, right, waiting)
            }
            Obligation::AcceptOn { now, inner, .. } if self.test(now, NO_VALUES, tick) => {
                constant(self.judge(&inner, Tail::Top, tick.graph) != negated)
            }
            Obligation::AcceptOn { since, inner, .. } => match self.derive_all(&inner, tick) {
                inner if inner.iter().all(Vec::is_empty) => constant(inner.is_empty() != negated),
                inner => self.owe(
                    Obligation::AcceptOn {
                        now: since,
                        since,
                        inner,
                    },
                    negated,
                ),
            },
        }
    }

    /// Like [`Self::derive_all`], but gives separate tokens as far as the automaton's [`Split`]
    /// allows.
    pub(super) fn derive_tokens(&mut self, owed: &Cnf, tick: &mut Tick, tokens: &mut Vec<Cnf>) {
        let splits_all = self.split == Split::Conjuncts;
        if splits_all && owed.len() > 1 {
            return owed
                .iter()
                .for_each(|clause| self.derive_tokens(&vec![clause.clone()], tick, tokens));
        }

        let only = owed
            .iter()
            .flatten()
            .exactly_one()
            .ok()
            .filter(|literal| !literal.negated && owed.len() == 1);
        match only.map(|&literal| self.obligation(literal).clone()) {
            Some(Obligation::ForAll { threads, then }) if then.is_antecedent || splits_all => {
                let (threads, matched) = self.advance(&threads, Some(then.property), tick);
                tokens.extend(threads.into_iter().map(|thread| {
                    self.owe(
                        Obligation::ForAll {
                            threads: vec![thread],
                            then,
                        },
                        false,
                    )
                }));
                for env in matched {
                    let consequent = self.start(then.property, env, false);
                    self.derive_tokens(&consequent, tick, tokens);
                }
            }
            _ if splits_all => {
                for clause in self.derive_all(owed, tick) {
                    self.split_clause(clause, tokens);
                }
            }
            _ => tokens.push(self.derive_all(owed, tick)),
        }
    }

    /// That no thread of a sequence may match is a token for each thread. Any other clause is one.
    fn split_clause(&mut self, clause: Vec<Literal>, tokens: &mut Vec<Cnf>) {
        if let [literal] = clause[..]
            && literal.negated
            && let Obligation::Match { threads, strong } = self.obligation(literal).clone()
        {
            for thread in threads {
                let threads = vec![thread];
                tokens.push(self.owe(Obligation::Match { threads, strong }, true));
            }
        } else {
            tokens.push(vec![clause]);
        }
    }

    /// The conjunction if `both` must hold, and otherwise the disjunction.
    pub(super) fn combine(&mut self, both: bool, left: Cnf, right: Cnf) -> Cnf {
        self.work += if both {
            left.len() + right.len()
        } else {
            left.len() * right.len()
        } as u64;
        if self.is_exhausted() {
            return Vec::new();
        }

        let clauses = match both {
            true => [left, right].concat(),
            false => left
                .iter()
                .cartesian_product(&right)
                .map(|(a, b)| [&a[..], b].concat())
                .collect(),
        };
        self.simplified(clauses)
    }

    /// Drops literals and clauses that others make needless. Without this, states would grow
    /// without end.
    pub(super) fn simplified(&mut self, mut clauses: Cnf) -> Cnf {
        for clause in clauses.iter_mut().filter(|clause| clause.len() > 1) {
            clause.sort_unstable();
            clause.dedup();
            self.work += (clause.len() * clause.len().min(MAX_COMPARED_CLAUSES)) as u64;
            if clause.len() <= MAX_COMPARED_CLAUSES {
                drop_needless(clause, |&kept, &other| self.implies(other, kept));
            }
        }

        clauses.sort_unstable();
        clauses.dedup();
        if clauses.first().is_some_and(Vec::is_empty) {
            return constant(false);
        }

        if clauses.len() <= MAX_COMPARED_CLAUSES || clauses.iter().any(|clause| clause.len() > 1) {
            let literals: usize = clauses.iter().map(Vec::len).sum();
            self.work += (literals * literals / 4) as u64;
            if !self.is_exhausted() {
                drop_needless(&mut clauses, |kept, other| {
                    kept.iter()
                        .all(|&a| other.iter().any(|&b| self.implies(a, b)))
                });
            }
        }
        clauses
    }

    fn implies(&self, a: Literal, b: Literal) -> bool {
        let (premise, conclusion) = if a.negated { (b, a) } else { (a, b) };
        a == b
            || a.negated == b.negated
                && match (self.obligation(premise), self.obligation(conclusion)) {
                    (
                        Obligation::Match {
                            threads: few,
                            strong,
                        },
                        Obligation::Match {
                            threads: many,
                            strong: same,
                        },
                    ) => strong == same && self.covers(many, few),
                    (
                        Obligation::ForAll {
                            threads: many,
                            then,
                        },
                        Obligation::ForAll {
                            threads: few,
                            then: same,
                        },
                    ) => then == same && self.covers(many, few),
                    _ => false,
                }
    }

    /// Whether what is owed holds if `tail` comes next.
    pub(super) fn judge(&mut self, owed: &Cnf, tail: Tail, graph: &mut Graph) -> bool {
        let mut holds = |literal: &Literal| {
            let tail = tail.under(literal.negated);
            let mut goes_on = |this: &mut Self, threads: &[Thread]| {
                threads.iter().any(|thread| this.can_go_on(thread.0, graph))
            };
            literal.negated
                != match (self.obligation(*literal).clone(), tail) {
                    (Obligation::AcceptOn { inner, .. }, _) => self.judge(&inner, tail, graph),
                    (Obligation::Match { threads, .. }, Tail::Top) => goes_on(self, &threads),
                    (Obligation::Match { strong, .. }, _) => tail == Tail::End && !strong,
                    (Obligation::ForAll { .. }, Tail::Top) => true,
                    (Obligation::ForAll { then, .. }, Tail::End) => !then.strong,
                    (Obligation::ForAll { threads, then }, _) => {
                        !goes_on(self, &threads) || self.judge_unstarted(then.property, tail, graph)
                    }
                    (Obligation::Until { until, .. }, _) => {
                        let Prop::Until {
                            left,
                            right,
                            strong,
                        } = self.prop(until)
                        else {
                            unreachable!("not an until")
                        };
                        match tail {
                            Tail::End => !strong,
                            _ => {
                                self.judge_unstarted(right, tail, graph)
                                    || !strong && self.judge_unstarted(left, tail, graph)
                            }
                        }
                    }
                }
        };
        owed.iter().all(|clause| clause.iter().any(&mut holds))
    }

    fn judge_unstarted(&mut self, property: PropId, tail: Tail, graph: &mut Graph) -> bool {
        let owed = self.start(property, NO_VALUES, false);
        self.judge(&owed, tail, graph)
    }
}

/// Removes each element that a remaining one `replaces`.
fn drop_needless<T>(elements: &mut Vec<T>, replaces: impl Fn(&T, &T) -> bool) {
    for index in (0..elements.len()).rev() {
        if elements
            .iter()
            .enumerate()
            .any(|(other, kept)| other != index && replaces(kept, &elements[index]))
        {
            elements.remove(index);
        }
    }
}
