//! Makes a machine smaller without changing what it signals.
//!
//! Each node costs a flip-flop. Nodes go if no wanted output can follow from them, if another has
//! the same future (partition refinement, as for a DFA), if the attempt that starts on the same
//! tick does all that they do, or if one shared bit of history tells them from another.

use itertools::Itertools;
use rtlmon_frontend::Expr;
use rtlmon_support::ti_vec;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Atom, Destination, Edge, Guard, Machine, Node, NodeId, PerNode, normalized};

/// Merging nodes on cycles takes quadratic time, so it is left to machines of this size.
const MAX_REFINED_NODES: usize = 2_000;
const MAX_SHARED_HISTORY: usize = 8;

impl Machine {
    /// Drops the outputs that are not wanted, and the nodes that lead to none of the rest.
    pub fn keep(&mut self, wanted: &[Destination]) {
        for node in &mut self.nodes {
            node.edges.retain(|edge| {
                matches!(edge.destination, Destination::Node(_))
                    || wanted.contains(&edge.destination)
            });
        }

        let predecessors = self.predecessors();
        let signals = |node: &NodeId| {
            self.nodes[*node]
                .edges
                .iter()
                .any(|edge| wanted.contains(&edge.destination))
        };

        let mut is_useful = ti_vec![false; self.nodes.len()];
        let mut pending = self.nodes.keys().filter(signals).collect_vec();
        while let Some(node) = pending.pop() {
            if !std::mem::replace(&mut is_useful[node], true) {
                pending.extend(predecessors[node].iter().map(|(from, _)| from));
            }
        }
        self.redirect(|node| is_useful[node].then_some(node));
    }

    /// Sends each edge to the node that `stand_in` gives, and keeps only the nodes that can be
    /// reached.
    fn redirect(&mut self, stand_in: impl Fn(NodeId) -> Option<NodeId>) {
        let mut order = indexmap::IndexSet::from([NodeId::START]);
        let mut nodes = PerNode::new();
        while let Some(&old) = order.get_index(nodes.len()) {
            let mut renumber = |old| Some(order.insert_full(stand_in(old)?).0.into());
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

        let mut classes = ti_vec![NodeId::START; self.nodes.len()];
        let mut count = 0;
        loop {
            let mut firsts = FxHashMap::default();
            let refine = |(index, node): (NodeId, &Node)| {
                let edges = normalized(
                    retargeted(node, &mut |to| Some(classes[to])),
                    &mut self.guards,
                );
                *firsts
                    .entry((
                        index == NodeId::START,
                        classes[index],
                        Node { edges, ..*node },
                    ))
                    .or_insert(index)
            };
            classes = self.nodes.iter_enumerated().map(refine).collect();
            if std::mem::replace(&mut count, firsts.len()) == firsts.len() {
                return self.redirect(|node| Some(classes[node]));
            }
        }
    }

    /// Drops each node that can do nothing which the attempt starting on the same tick does not do.
    pub fn drop_echoes_of_start(&mut self) {
        let start = self.nodes[NodeId::START].clone();
        let is_echo = |node: &Node| {
            node.edges.iter().all(|edge| {
                edge.loads.is_empty()
                    && self
                        .guards
                        .implies(edge.guard, start.guard_to(edge.destination))
            })
        };
        let echoes: PerNode<bool> = self.nodes.iter().map(is_echo).collect();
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

    /// Joins each two successors of a node that are entered only with `term` set and only with it
    /// clear.
    pub(super) fn merge_by_history(&mut self, term: Expr) {
        let now = self.guards.atom(Atom::Now(term));
        let before = self.guards.atom(Atom::Before(term));
        let not_now = self.guards.not(now);
        let predecessors = self.predecessors();
        let [after_set, after_clear] = [now, not_now].map(|value| {
            let only_after = |entries: &Vec<(NodeId, Guard)>| {
                entries
                    .iter()
                    .all(|&(_, guard)| self.guards.implies(guard, value))
            };
            predecessors.iter().map(only_after).collect::<PerNode<_>>()
        });

        let mut stand_ins: PerNode<NodeId> = self.nodes.keys().collect();
        let mut paired = FxHashSet::default();
        for parent in self.nodes.keys() {
            let free = |only: &PerNode<bool>| {
                self.nodes[parent]
                    .successors()
                    .map(|(to, _)| to)
                    .find(|&to| only[to] && !paired.contains(&to))
            };
            let Some((set, clear)) = free(&after_set).zip(free(&after_clear)) else {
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

    /// Roughly how many four-input logic cells the machine takes with one flip-flop a node.
    pub fn estimate(&self) -> u64 {
        let predecessors = self.predecessors();
        let nodes = self.nodes.iter().zip(&predecessors).skip(1);
        let states: u64 = nodes
            .map(|(node, entries)| {
                u64::from(node.weight) * lookup_tables(self.gate_inputs(entries))
            })
            .sum();

        // One gate gathers all that fires, skipped nodes included.
        let fires = self
            .nodes
            .iter_enumerated()
            .map(|(id, node)| (id, node.guard_to(Destination::Fire)))
            .filter(|&(_, guard)| guard != Guard::NEVER)
            .collect_vec();
        let skipped: usize = fires
            .iter()
            .map(|&(id, _)| self.nodes[id].weight.saturating_sub(1) as usize)
            .sum();
        let output = lookup_tables(self.gate_inputs(&fires) + skipped);

        // A guard on more than two atoms gets gates of its own, and each past value a flip-flop.
        let guards = self
            .nodes
            .iter()
            .flat_map(|node| &node.edges)
            .map(|edge| edge.guard);
        let supports = guards
            .unique()
            .map(|guard| self.guards.support(guard))
            .collect_vec();
        let decoding: u64 = supports
            .iter()
            .filter(|support| support.len() > 2)
            .map(|support| lookup_tables(support.len()))
            .sum();
        let history = supports
            .iter()
            .flatten()
            .filter(|atom| matches!(atom, Atom::Before(_)));

        states + output + decoding + history.unique().count() as u64
    }

    /// The inputs of the gate that gathers some edges: their tokens, and their conditions.
    fn gate_inputs(&self, entries: &[(NodeId, Guard)]) -> usize {
        let guards = entries.iter().map(|entry| entry.1).unique().collect_vec();
        let atoms = guards.iter().flat_map(|&guard| self.guards.support(guard));
        entries.len() + atoms.unique().count().min(guards.len())
    }

    /// Whether every attempt that fires does so at one and the same age, and so on one tick only.
    pub fn fires_at_one_age(&self) -> bool {
        let mut ages: PerNode<Option<u64>> = ti_vec![None; self.nodes.len()];
        ages[NodeId::START] = Some(0);
        // Nodes are numbered breadth first, so each has its age before its turn.
        for (index, node) in self.nodes.iter_enumerated() {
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
            .filter(|(node, _)| node.guard_to(Destination::Fire) != Guard::NEVER);
        firing
            .map(|(node, age)| age.filter(|_| node.weight == 1))
            .all_equal_value()
            .is_ok_and(|age| age.is_some())
    }
}

fn lookup_tables(inputs: usize) -> u64 {
    inputs.saturating_sub(1).div_ceil(3).max(1) as u64
}

fn retargeted(node: &Node, renumber: &mut impl FnMut(NodeId) -> Option<NodeId>) -> Vec<Edge> {
    let retarget = |edge: &Edge| {
        let destination = if let Destination::Node(old) = edge.destination {
            Destination::Node(renumber(old)?)
        } else {
            edge.destination
        };
        Some(Edge {
            destination,
            ..edge.clone()
        })
    };
    node.edges.iter().filter_map(retarget).collect()
}
