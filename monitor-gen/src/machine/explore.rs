//! Lays out every state of an automaton, by stepping each under every combination of the Booleans
//! that it asks about.

use indexmap::IndexMap;
use rtlmon_automata::{Automaton, Counted, FiresOn, State, TooLarge};
use rtlmon_frontend::ast::Extent;
use rtlmon_frontend::{Expr, Graph};
use rtlmon_support::ti_vec;
use rustc_hash::FxBuildHasher;

use super::{Destination, Edge, Guard, Guards, Machine, Node, NodeId, PerNode, normalized};

const MAX_NODES: usize = 50_000;
const MAX_WORK: u64 = 5_000_000;
/// The middle of a longer run is skipped, but for `MARGIN` nodes at either end.
const LONGEST_LAID_OUT: u32 = 64;
const MARGIN: u32 = 4;

/// The machine would be too large.
pub struct Explosion {
    /// The operator that does most to cause it.
    pub cause: Option<Extent>,
}

impl Explosion {
    pub fn message(&self) -> String {
        format!(
            "the monitor would need more than the limit of {MAX_NODES} states, or too long to lay \
             them out"
        )
    }
}

struct Explorer<'a> {
    automaton: Automaton,
    graph: &'a mut Graph,
    guards: Guards,
    skips: bool,
    /// The weight of each state found, and whether it holds values. The start is not among them.
    found: IndexMap<State, (u32, bool), FxBuildHasher>,
}

impl Machine {
    /// With `skips`, one weighted node stands for the middle of each long run.
    pub fn explore(
        fires_on: FiresOn,
        graph: &mut Graph,
        import: &dyn Fn(Expr) -> Expr,
        skips: bool,
    ) -> Result<Self, Explosion> {
        let terms = match fires_on {
            FiresOn::Failure(property, _)
            | FiresOn::Success(property)
            | FiresOn::Run { property, .. } => property.exprs(),
            FiresOn::Match(sequence) => sequence.exprs(),
        };

        let guards = Guards::new(graph, &terms.into_iter().map(import).collect::<Vec<_>>());
        let automaton =
            Automaton::new(fires_on, graph, import).map_err(|_| Explosion { cause: None })?;
        let mut explorer = Explorer {
            automaton,
            graph,
            guards,
            skips,
            found: IndexMap::default(),
        };

        match explorer.nodes() {
            Ok(nodes) => Ok(Self {
                nodes,
                guards: explorer.guards,
            }),
            Err(TooLarge) => Err(Explosion {
                cause: explorer.automaton.largest_part(),
            }),
        }
    }
}

impl Explorer<'_> {
    fn nodes(&mut self) -> Result<PerNode<Node>, TooLarge> {
        let mut nodes = ti_vec![Node {
            edges: self.edges(Automaton::START, Vec::new())?,
            weight: 1,
            holds_values: false,
        }];
        while let Some((&state, &(weight, holds_values))) = self.found.get_index(nodes.len() - 1) {
            let pending = self
                .automaton
                .is_pending(state, self.graph)
                .then_some(Destination::Pending);
            let status = pending
                .into_iter()
                .chain([Destination::Active])
                .map(|destination| Edge {
                    destination,
                    loads: vec![],
                    guard: Guard::ALWAYS,
                });
            nodes.push(Node {
                edges: self.edges(state, status.collect())?,
                weight,
                holds_values,
            });
        }

        nodes
            .iter_mut()
            .skip(1)
            .zip(self.found.values())
            .for_each(|(node, found)| node.weight = found.0);
        Ok(nodes)
    }

    fn edges(&mut self, state: State, mut edges: Vec<Edge>) -> Result<Vec<Edge>, TooLarge> {
        let mut cases = vec![Guard::ALWAYS];
        while let Some(mut case) = cases.pop() {
            let guards = &mut self.guards;
            // Where the case leaves a Boolean open, take it to hold, and come back for the rest.
            let mut holds = |graph: &Graph, term: Expr| {
                let term = guards.of_term(graph, term);
                let with = guards.and(case, term);
                let without = guards.and_not(case, term);
                if with != Guard::NEVER && without != Guard::NEVER {
                    cases.push(without);
                    case = with;
                }
                with != Guard::NEVER
            };

            let step = self.automaton.step(state, self.graph, &mut holds)?;
            let signals = [
                (step.fires, Destination::Fire),
                (step.engages, Destination::Engage),
            ]
            .into_iter()
            .filter(|signal| signal.0);
            edges.extend(signals.map(|(_, destination)| Edge {
                destination,
                loads: Vec::new(),
                guard: case,
            }));

            for successor in step.next {
                let destination = self.node_for(successor.state, !successor.loads.is_empty());
                edges.push(Edge {
                    destination,
                    loads: successor.loads,
                    guard: case,
                });
            }
            if self.found.len() > MAX_NODES || self.automaton.work() + self.guards.work() > MAX_WORK
            {
                return Err(TooLarge);
            }
        }

        Ok(normalized(edges, &mut self.guards))
    }

    fn node_for(&mut self, mut state: State, holds_values: bool) -> Destination {
        let mut weight = 1;
        if self.skips
            && !self.found.contains_key(&state)
            && let Some(Counted { count, first, last }) = self.automaton.counted(state)
            && last - first > LONGEST_LAID_OUT
            && count == first + MARGIN
        {
            weight = last - MARGIN - count + 1;
            state = self.automaton.shifted(state, (weight - 1).into());
        }

        let entry = self.found.entry(state);
        let index = entry.index();
        let known = entry.or_insert((weight, holds_values));
        // A state reached both by a skip and without one has no one weight. No chain accepts a
        // weight of 0.
        if known.0 != weight {
            known.0 = 0;
        }
        Destination::Node(NodeId::from(index + 1))
    }
}
