//! Runs of nodes that tokens pass through in step, and which of their tokens matter.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::{Atom, Edge, Guard, Machine, Target};

/// The most situations that a search for dominance visits.
const MAX_SITUATIONS: usize = 400;

/// Nodes in a row that are entered only at the first, and that all advance, wait and exit on the
/// same conditions.
pub struct Chain {
    pub nodes: Vec<usize>,
    /// With skipped nodes counted.
    pub length: u32,
    pub advance: Guard,
    pub wait: Guard,
    /// The edges that every node has.
    pub exits: Vec<Edge>,
    /// The edges of the last node that go beyond those.
    pub tail: Vec<Edge>,
}

impl Machine {
    fn exits(&self, node: usize, next: Option<usize>) -> Vec<Edge> {
        let is_inside = |edge: &Edge| {
            [Some(node), next]
                .into_iter()
                .flatten()
                .any(|inside| edge.target == Target::Node(inside as u32))
        };
        self.nodes[node]
            .edges
            .iter()
            .filter(|edge| !is_inside(edge))
            .cloned()
            .collect()
    }

    /// Every node but the start, in chains. A chain may have just one node.
    pub fn chains(&mut self) -> Vec<Chain> {
        let predecessors = self.predecessors();
        let mut chains = Vec::new();
        let mut is_taken = vec![false; self.nodes.len()];
        for head in 1..self.nodes.len() {
            if is_taken[head] {
                continue;
            }

            let is_follower = |from: usize, to: usize| {
                to > from
                    && predecessors[to]
                        .iter()
                        .all(|entry| entry.0 == from || entry.0 == to)
            };
            let steps = self.nodes[head]
                .successors()
                .filter(|&(to, _)| is_follower(head, to) && !is_taken[to])
                .collect_vec();

            let grown = steps
                .into_iter()
                .map(Some)
                .chain([None])
                .map(|step| self.grow(head, step, &is_follower));
            let chain = grown
                .max_by_key(|chain| chain.nodes.len())
                .expect("there is a chain of one");
            chain.nodes.iter().for_each(|&node| is_taken[node] = true);
            chains.push(chain);
        }

        chains
    }

    fn grow(
        &mut self,
        head: usize,
        step: Option<(usize, Guard)>,
        is_follower: &dyn Fn(usize, usize) -> bool,
    ) -> Chain {
        let wait = self.nodes[head].guard_to(Target::Node(head as u32));
        let mut next = step.map(|step| step.0);
        let advance = step.map_or(Guard::NEVER, |step| step.1);
        let mut nodes = vec![head];
        let mut exits = self.exits(head, next);
        while let Some(node) = next.filter(|_| self.guards.and(advance, wait) == Guard::NEVER) {
            let own = self.nodes[node].clone();
            let has_exits = exits
                .iter()
                .all(|exit| self.guards.implies(exit.guard, own.guard_to(exit.target)));
            if own.guard_to(Target::Node(node as u32)) != wait || !has_exits {
                break;
            }
            nodes.push(node);
            let goes_on = |&(to, guard): &(usize, Guard)| {
                guard == advance && is_follower(node, to) && self.exits(node, Some(to)) == exits
            };
            next = own.successors().find(goes_on).map(|step| step.0);
        }

        let last = nodes[nodes.len() - 1];
        if nodes.len() == 1 {
            exits = self.exits(head, None);
        }

        let tail = self
            .exits(last, None)
            .into_iter()
            .filter(|edge| !exits.contains(edge))
            .collect();
        Chain {
            length: nodes.iter().map(|&node| self.nodes[node].weight).sum(),
            nodes,
            advance,
            wait,
            exits,
            tail,
        }
    }

    /// Whether each skipped stretch lies well inside a chain, where it only adds to the length.
    pub fn skips_are_sound(&self, chains: &[Chain]) -> bool {
        let is_sound = |chain: &Chain, position: usize, weight| {
            weight == 1
                || weight > 1 && (2..chain.nodes.len().saturating_sub(2)).contains(&position)
        };
        chains.iter().all(|chain| {
            chain
                .nodes
                .iter()
                .enumerate()
                .all(|(at, &node)| is_sound(chain, at, self.nodes[node].weight))
        })
    }

    /// Whether an older token in the chain always fires no later than a younger one. The nodes are
    /// alike, so it is enough to follow the last two through every future.
    pub fn oldest_fires_first(&mut self, chain: &Chain) -> bool {
        let [.., younger, older] = chain.nodes[..] else {
            return false;
        };

        let remembered = self.guards.atoms().into_iter().filter_map(|atom| {
            if let Atom::Before(term) = atom {
                Some(term)
            } else {
                None
            }
        });
        let remembered = remembered
            .collect_vec()
            .into_iter()
            .map(|term| [Atom::Now(term), Atom::Before(term)].map(|atom| self.guards.atom(atom)))
            .collect_vec();

        let mut pending = vec![(younger, vec![older], Guard::ALWAYS)];
        let mut seen = FxHashSet::default();
        while let Some(situation) = pending.pop() {
            if situation.1.contains(&situation.0) || !seen.insert(situation.clone()) {
                continue;
            }
            let (token, elders, history) = situation;
            if seen.len() > MAX_SITUATIONS
                || elders
                    .iter()
                    .chain([&token])
                    .any(|&node| self.nodes[node].weight != 1)
            {
                return false;
            }

            let quiet = elders.iter().fold(history, |quiet, &elder| {
                self.guards
                    .and_not(quiet, self.nodes[elder].guard_to(Target::Fire))
            });
            if self
                .guards
                .and(quiet, self.nodes[token].guard_to(Target::Fire))
                != Guard::NEVER
            {
                return false;
            }

            for (next, guard) in self.nodes[token].successors().collect_vec() {
                let mut cases = vec![(self.guards.and(quiet, guard), Vec::new(), Guard::ALWAYS)];
                let moves = elders
                    .iter()
                    .flat_map(|&elder| self.nodes[elder].successors())
                    .map(|(to, guard)| (guard, Some(to), Guard::ALWAYS));
                for (test, elder, before) in moves
                    .chain(remembered.iter().map(|&[now, before]| (now, None, before)))
                    .collect_vec()
                {
                    let split = |(case, elders, history): (Guard, Vec<usize>, Guard)| {
                        let otherwise = if elder.is_some() {
                            history
                        } else {
                            self.guards.and_not(history, before)
                        };

                        let with = (
                            self.guards.and(case, test),
                            elders
                                .iter()
                                .copied()
                                .chain(elder)
                                .sorted()
                                .dedup()
                                .collect(),
                            self.guards.and(history, before),
                        );
                        [with, (self.guards.and_not(case, test), elders, otherwise)]
                    };
                    cases = cases
                        .into_iter()
                        .flat_map(split)
                        .filter(|case| case.0 != Guard::NEVER)
                        .collect();
                }

                pending.extend(
                    cases
                        .into_iter()
                        .filter(|case| case.0 != Guard::NEVER)
                        .map(|(_, elders, history)| (next, elders, history)),
                );
            }
        }

        true
    }
}
