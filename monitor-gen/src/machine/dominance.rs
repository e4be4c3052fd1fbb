//! Whether only the oldest token of a chain matters for the first failure.
//!
//! If an older token always fires no later than a younger one, a timer for the oldest can stand for
//! the whole chain. The nodes of a chain are alike, so it is enough to follow its last two through
//! every future, and look for a tick on which the younger fires and nothing of the older does.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::chain::Chain;
use super::{Atom, Destination, Guard, Guards, Machine, NodeId};

/// The most situations that a search for dominance visits.
const MAX_SITUATIONS: usize = 400;

#[derive(Clone, PartialEq, Eq, Hash)]
struct Situation {
    /// Where the younger token is.
    token: NodeId,
    /// Where all that has come of the older one is, sorted.
    elders: Vec<NodeId>,
    /// What is known of the previous tick.
    history: Guard,
}

/// Situations for the next tick, each with the condition that leads to it.
type Cases = Vec<(Guard, Situation)>;

impl Machine {
    /// It is false too where the search is too long.
    pub fn oldest_fires_first(&mut self, chain: &Chain) -> bool {
        let [.., younger, older] = chain.nodes[..] else {
            return false;
        };
        let remembered = self.remembered();

        let mut pending = vec![Situation {
            token: younger,
            elders: vec![older],
            history: Guard::ALWAYS,
        }];
        let mut seen = FxHashSet::default();
        while let Some(now) = pending.pop() {
            if now.elders.contains(&now.token) || !seen.insert(now.clone()) {
                continue;
            }
            let mut nodes = now.elders.iter().chain([&now.token]);
            if seen.len() > MAX_SITUATIONS || nodes.any(|&node| self.nodes[node].weight != 1) {
                return false;
            }

            let fires = |node: NodeId| self.nodes[node].guard_to(Destination::Fire);
            let quiet = now.elders.iter().fold(now.history, |quiet, &elder| {
                self.guards.and_not(quiet, fires(elder))
            });
            if self.guards.and(quiet, fires(now.token)) != Guard::NEVER {
                return false;
            }

            for (token, guard) in self.nodes[now.token].successors().collect_vec() {
                let condition = self.guards.and(quiet, guard);
                pending.extend(self.after(&now.elders, token, condition, &remembered));
            }
        }
        true
    }

    /// Each term whose previous value some guard reads, as it is now and as it was.
    fn remembered(&mut self) -> Vec<[Guard; 2]> {
        let both = |atom| match atom {
            Atom::Before(term) => Some([Atom::Now(term), atom]),
            Atom::Now(_) => None,
        };
        let pairs = self.guards.atoms().into_iter().filter_map(both);
        pairs
            .map(|pair| pair.map(|atom| self.guards.atom(atom)))
            .collect()
    }

    /// All that can follow a tick on which `condition` holds and the younger token goes to `token`.
    fn after(
        &mut self,
        elders: &[NodeId],
        token: NodeId,
        condition: Guard,
        remembered: &[[Guard; 2]],
    ) -> Vec<Situation> {
        let mut cases = vec![(
            condition,
            Situation {
                token,
                elders: Vec::new(),
                history: Guard::ALWAYS,
            },
        )];
        cases.retain(|case| case.0 != Guard::NEVER);

        let moves = elders
            .iter()
            .flat_map(|&elder| self.nodes[elder].successors());
        for (to, guard) in moves.collect_vec() {
            cases = self.split(cases, guard, |_, next, moves| {
                if moves && let Err(position) = next.elders.binary_search(&to) {
                    next.elders.insert(position, to);
                }
            });
        }

        for &[now, before] in remembered {
            cases = self.split(cases, now, |guards, next, holds| {
                next.history = if holds {
                    guards.and(next.history, before)
                } else {
                    guards.and_not(next.history, before)
                };
            });
        }
        cases.into_iter().map(|(_, next)| next).collect()
    }

    /// Splits each case on a test, and has `note` record the outcome in each part that can occur.
    fn split(
        &mut self,
        cases: Cases,
        test: Guard,
        note: impl Fn(&mut Guards, &mut Situation, bool),
    ) -> Cases {
        let mut parts = Vec::new();
        for (case, next) in cases {
            let with = self.guards.and(case, test);
            let without = self.guards.and_not(case, test);
            for (part, holds) in [(with, true), (without, false)] {
                if part != Guard::NEVER {
                    let mut next = next.clone();
                    note(&mut self.guards, &mut next, holds);
                    parts.push((part, next));
                }
            }
        }
        parts
    }
}
