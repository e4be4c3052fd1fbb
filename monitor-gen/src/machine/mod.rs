//! An automaton with every state laid out, as hardware needs it.
//!
//! All attempts run at once: a node is active when any attempt's token is in it, so overlapping
//! attempts are exact with one bit a node. `shrink` then removes and merges nodes, and `chain`
//! finds the runs of them that a counter or a delay line can stand for.

mod chain;
mod dominance;
mod explore;
mod guards;
mod shrink;
#[cfg(test)]
mod tests;

use rtlmon_frontend::Expr;
use rtlmon_support::{TiVec, handle, ti_vec};

pub use chain::Chain;
pub use explore::Explosion;
pub use guards::{Atom, Guard, Guards};

handle! {
    pub struct NodeId;
}

impl NodeId {
    /// It starts an attempt on every tick, and nothing leads to it.
    pub const START: NodeId = NodeId(0);
}

pub type PerNode<T> = TiVec<NodeId, T>;

/// Where a node sends its token, or what it signals.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Destination {
    Fire,
    Engage,
    /// The node owes a strong obligation.
    Pending,
    /// The node is an attempt in flight.
    Active,
    Node(NodeId),
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Edge {
    pub destination: Destination,
    /// The values that the destination holds, as in [`rtlmon_automata::Successor`].
    pub loads: Vec<(Expr, Expr)>,
    pub guard: Guard,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Node {
    /// Sorted, with one edge for each destination and set of loads.
    pub edges: Vec<Edge>,
    /// How many nodes in a row this one stands for, where the middle of a long range was skipped.
    pub weight: u32,
    pub holds_values: bool,
}

#[derive(Clone)]
pub struct Machine {
    pub nodes: PerNode<Node>,
    pub guards: Guards,
}

impl Node {
    pub fn guard_to(&self, destination: Destination) -> Guard {
        self.edges
            .iter()
            .find(|edge| edge.destination == destination)
            .map_or(Guard::NEVER, |edge| edge.guard)
    }

    pub fn successors(&self) -> impl Iterator<Item = (NodeId, Guard)> {
        self.edges.iter().filter_map(|edge| match edge.destination {
            Destination::Node(node) => Some((node, edge.guard)),
            _ => None,
        })
    }
}

impl Machine {
    pub fn holds_values(&self) -> bool {
        self.nodes.iter().any(|node| node.holds_values)
    }

    pub fn signals(&self, output: Destination) -> bool {
        self.nodes
            .iter()
            .any(|node| node.guard_to(output) != Guard::NEVER)
    }

    /// For each node, the nodes that lead to it, itself included.
    pub fn predecessors(&self) -> PerNode<Vec<(NodeId, Guard)>> {
        let mut predecessors = ti_vec![Vec::new(); self.nodes.len()];
        for (from, node) in self.nodes.iter_enumerated() {
            node.successors()
                .for_each(|(to, guard)| predecessors[to].push((from, guard)));
        }
        predecessors
    }
}

/// Sorts edges, and joins those that differ only in their guards.
fn normalized(mut edges: Vec<Edge>, guards: &mut Guards) -> Vec<Edge> {
    edges.retain(|edge| edge.guard != Guard::NEVER);
    edges.sort();
    edges.dedup_by(|later, kept| {
        let is_same = (later.destination, &later.loads) == (kept.destination, &kept.loads);
        if is_same {
            kept.guard = guards.or(kept.guard, later.guard);
        }
        is_same
    });
    edges
}
