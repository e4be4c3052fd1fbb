//! Makes a machine smaller without changing what it signals.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Atom, Edge, Guard, Machine, Node, Target, normalized};

/// Merging nodes on cycles takes quadratic time, so it is left to machines of this size.
const MAX_REFINED_NODES: usize = 2_000;
const MAX_SHARED_HISTORY: usize = 8;

impl Machine {
    /// Drops the outputs that are not wanted, and the nodes that lead to none of the rest.
    pub fn keep(&mut self, wanted: &[Target]) {
        for node in &mut self.nodes {
            node.edges.retain(|edge| {
                matches!(edge.target, Target::Node(_)) || wanted.contains(&edge.target)
            });
        }

        let predecessors = self.predecessors();
        let signals = |node: &usize| {
            self.nodes[*node]
                .edges
                .iter()
                .any(|edge| wanted.contains(&edge.target))
        };

        let mut is_useful = vec![false; self.nodes.len()];
        let mut pending = (0..self.nodes.len()).filter(signals).collect_vec();
        while let Some(node) = pending.pop() {
            if !std::mem::replace(&mut is_useful[node], true) {
                pending.extend(predecessors[node].iter().map(|(from, _)| from));
            }
        }
        self.redirect(|node| is_useful[node].then_some(node));
    }

    /// Sends each edge to the node that `stand_in` gives, and keeps only the nodes that can be
    /// reached.
    fn redirect(&mut self, stand_in: impl Fn(usize) -> Option<usize>) {
        let mut order = indexmap::IndexSet::from([0]);
        let mut nodes = Vec::new();
        while let Some(&old) = order.get_index(nodes.len()) {
            let mut renumber = |old: u32| Some(order.insert_full(stand_in(old as usize)?).0 as u32);
            let edges = retargeted(&self.nodes[old], &mut renumber);
            nodes.push(Node {
                edges: normalized(edges, &mut self.guards),
                ..self.nodes[old]
            });
        }
        self.nodes = nodes;
    }

    /// Merges nodes with the same future.
    pub fn minimize(&mut self) {
        if self.nodes.len() > MAX_REFINED_NODES {
            return;
        }

        let mut classes = vec![0; self.nodes.len()];
        let mut count = 0;
        loop {
            let mut firsts = FxHashMap::default();
            let refine = |(index, node): (usize, &Node)| {
                let edges = normalized(
                    retargeted(node, &mut |to| Some(classes[to as usize] as u32)),
                    &mut self.guards,
                );
                *firsts
                    .entry((index == 0, classes[index], Node { edges, ..*node }))
                    .or_insert(index)
            };
            classes = self.nodes.iter().enumerate().map(refine).collect();
            if std::mem::replace(&mut count, firsts.len()) == firsts.len() {
                return self.redirect(|node| Some(classes[node]));
            }
        }
    }

    /// Drops each node that can do nothing which the attempt starting on the same tick does not do.
    pub fn drop_echoes_of_start(&mut self) {
        let start = self.nodes[0].clone();
        let is_echo = |node: &Node| {
            node.edges.iter().all(|edge| {
                edge.loads.is_empty()
                    && self.guards.implies(edge.guard, start.guard_to(edge.target))
            })
        };
        let echoes = self.nodes.iter().map(is_echo).collect_vec();
        self.redirect(|node| (!echoes[node]).then_some(node));
    }

    /// Pairs of nodes often differ only in what one Boolean was on the last tick, which is the same
    /// for all attempts. Each pair can then be one node, with one shared register to tell which it
    /// is.
    pub fn share_history(&mut self) {
        for atom in self.guards.atoms().into_iter().take(MAX_SHARED_HISTORY) {
            let Atom::Now(term) = atom else { continue };
            let mut shared = self.clone();
            shared.merge_by_history(term);
            shared.minimize();
            if shared.estimate() + 2 < self.estimate() {
                *self = shared;
            }
        }
    }

    fn merge_by_history(&mut self, term: rtlmon_frontend::Expr) {
        let now = self.guards.atom(Atom::Now(term));
        let before = self.guards.atom(Atom::Before(term));
        let not_now = self.guards.not(now);
        let predecessors = self.predecessors();
        let [after_set, after_clear] = [now, not_now].map(|value| {
            let only_after = |entries: &Vec<(usize, Guard)>| {
                entries
                    .iter()
                    .all(|&(_, guard)| self.guards.implies(guard, value))
            };
            predecessors.iter().map(only_after).collect_vec()
        });

        let mut stand_ins = (0..self.nodes.len()).collect_vec();
        let mut paired = FxHashSet::default();
        for parent in 0..self.nodes.len() {
            let free = |only: &[bool]| {
                self.nodes[parent]
                    .successors()
                    .map(|(to, _)| to)
                    .find(|&to| only[to] && !paired.contains(&to))
            };
            let (Some(set), Some(clear)) = (free(&after_set), free(&after_clear)) else {
                continue;
            };
            if self.nodes[set].weight != self.nodes[clear].weight {
                continue;
            }

            paired.extend([set, clear]);
            stand_ins[clear] = set;
            let mut edges = self.nodes[set].edges.clone();
            edges
                .iter_mut()
                .for_each(|edge| edge.guard = self.guards.and(edge.guard, before));
            edges.extend(self.nodes[clear].edges.iter().map(|edge| Edge {
                guard: self.guards.and_not(edge.guard, before),
                ..edge.clone()
            }));
            self.nodes[set].edges = edges;
        }

        self.redirect(|node| Some(stand_ins[node]));
    }

    /// Roughly how many four-input logic cells one flip-flop a node takes.
    pub fn estimate(&self) -> u64 {
        let lookups = |inputs: usize| inputs.saturating_sub(1).div_ceil(3).max(1) as u64;
        let gate_inputs = |entries: &[(usize, Guard)]| {
            let guards = entries.iter().map(|entry| entry.1).unique().collect_vec();
            entries.len()
                + guards
                    .iter()
                    .flat_map(|&guard| self.guards.support(guard))
                    .unique()
                    .count()
                    .min(guards.len())
        };

        let predecessors = self.predecessors();
        let nodes = self.nodes.iter().zip(&predecessors).skip(1);
        let states: u64 = nodes
            .map(|(node, entries)| u64::from(node.weight) * lookups(gate_inputs(entries)))
            .sum();
        let fires = self
            .nodes
            .iter()
            .map(|node| (node.weight as usize, node.guard_to(Target::Fire)))
            .filter(|fire| fire.1 != Guard::NEVER)
            .collect_vec();

        let all_guards = self
            .nodes
            .iter()
            .flat_map(|node| &node.edges)
            .map(|edge| edge.guard)
            .unique()
            .collect_vec();

        let supports = all_guards
            .into_iter()
            .map(|guard| self.guards.support(guard))
            .collect_vec();
        let decoding: u64 = supports
            .iter()
            .filter(|support| support.len() > 2)
            .map(|support| lookups(support.len()))
            .sum();

        let history = supports
            .iter()
            .flatten()
            .filter(|atom| matches!(atom, Atom::Before(_)))
            .unique()
            .count() as u64;

        states
            + lookups(
                gate_inputs(&fires)
                    + fires
                        .iter()
                        .map(|fire| fire.0.saturating_sub(1))
                        .sum::<usize>(),
            )
            + decoding
            + history
    }

    /// Whether every attempt that fires does so at one and the same age, and so on one tick only.
    pub fn fires_at_one_age(&self) -> bool {
        let mut ages: Vec<Option<u64>> = vec![None; self.nodes.len()];
        ages[0] = Some(0);
        // Nodes are numbered breadth first, so each has its age before its turn.
        for (index, node) in self.nodes.iter().enumerate() {
            for (to, _) in node.successors() {
                let age = ages[index].map(|age| age + u64::from(node.weight));
                if *ages[to].get_or_insert(age.unwrap_or(0)) != age.unwrap_or(0) {
                    return false;
                }
            }
        }

        let firing = self
            .nodes
            .iter()
            .zip(ages)
            .filter(|(node, _)| node.guard_to(Target::Fire) != Guard::NEVER);
        firing
            .map(|(node, age)| age.filter(|_| node.weight == 1))
            .all_equal_value()
            .is_ok_and(|age| age.is_some())
    }
}

fn retargeted(node: &Node, renumber: &mut impl FnMut(u32) -> Option<u32>) -> Vec<Edge> {
    let retarget = |edge: &Edge| {
        let target = if let Target::Node(old) = edge.target {
            Target::Node(renumber(old)?)
        } else {
            edge.target
        };
        Some(Edge {
            target,
            ..edge.clone()
        })
    };
    node.edges.iter().filter_map(retarget).collect()
}
