//! Runs of nodes that tokens pass through in step.
//!
//! In goes a machine; out come chains that hold each node but the start once. All tokens in a chain
//! move together, so the circuit can keep it as a shift register, a delay line or a timer.

use itertools::Itertools;
use rtlmon_support::ti_vec;

use super::{Destination, Edge, Guard, Machine, NodeId};

/// Nodes in a row that are entered only at the first, and that all advance, wait and exit on the
/// same conditions.
pub struct Chain {
    pub nodes: Vec<NodeId>,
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
    fn exits(&self, node: NodeId, next: Option<NodeId>) -> Vec<Edge> {
        let is_inside = |edge: &Edge| {
            [Some(node), next]
                .into_iter()
                .flatten()
                .any(|inside| edge.destination == Destination::Node(inside))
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
        let mut is_taken = ti_vec![false; self.nodes.len()];
        for head in self.nodes.keys().skip(1) {
            if is_taken[head] {
                continue;
            }

            let is_follower = |from: NodeId, to: NodeId| {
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
        head: NodeId,
        step: Option<(NodeId, Guard)>,
        is_follower: &dyn Fn(NodeId, NodeId) -> bool,
    ) -> Chain {
        let wait = self.nodes[head].guard_to(Destination::Node(head));
        let mut next = step.map(|step| step.0);
        let advance = step.map_or(Guard::NEVER, |step| step.1);
        let mut nodes = vec![head];
        let mut exits = self.exits(head, next);
        while let Some(node) = next.filter(|_| self.guards.and(advance, wait) == Guard::NEVER) {
            let own = self.nodes[node].clone();
            let has_exits = exits.iter().all(|exit| {
                self.guards
                    .implies(exit.guard, own.guard_to(exit.destination))
            });
            if own.guard_to(Destination::Node(node)) != wait || !has_exits {
                break;
            }
            nodes.push(node);
            let goes_on = |&(to, guard): &(NodeId, Guard)| {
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
}
