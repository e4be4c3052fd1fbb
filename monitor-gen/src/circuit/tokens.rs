//! A machine without values to registers: gathers what enters each chain, and has the chain built.

use indexmap::IndexMap;
use rtlmon_frontend::{Expr, Graph};
use rtlmon_support::{Result, ti_vec};
use rustc_hash::FxHashMap;

use super::chain::ChainControl;
use super::{Circuit, Timing};
use crate::machine::{Atom, Chain, Destination, Edge, Guard, Machine, NodeId};

/// What reaches each destination: pairs of a condition and of the tokens that it lets through.
#[derive(Default)]
pub(super) struct Inflow(FxHashMap<Destination, IndexMap<Expr, Vec<Expr>>>);

impl Inflow {
    pub fn add(&mut self, destination: Destination, condition: Expr, token: Expr) {
        self.0
            .entry(destination)
            .or_default()
            .entry(condition)
            .or_default()
            .push(token);
    }

    pub fn total(&self, destination: Destination, graph: &mut Graph) -> Expr {
        self.0.get(&destination).into_iter().flatten().fold(
            Expr::FALSE,
            |total, (&condition, tokens)| {
                let any = graph.any(tokens.iter().copied());
                let through = graph.and(any, condition);
                graph.or(total, through)
            },
        )
    }

    pub fn signals(&self, overflow: Expr, graph: &mut Graph) -> Signals {
        let outputs = [
            Destination::Fire,
            Destination::Engage,
            Destination::Pending,
            Destination::Active,
        ];
        Signals {
            outputs: outputs
                .into_iter()
                .map(|output| (output, self.total(output, graph)))
                .collect(),
            overflow,
        }
    }
}

pub(super) struct Signals {
    outputs: FxHashMap<Destination, Expr>,
    pub overflow: Expr,
}

impl Signals {
    pub fn get(&self, output: Destination) -> Expr {
        self.outputs[&output]
    }
}

impl Circuit<'_, '_> {
    /// The gates for each guard of the machine.
    pub(super) fn conditions(
        &mut self,
        machine: &mut Machine,
        timing: Timing,
    ) -> FxHashMap<Guard, Expr> {
        let used: Vec<Guard> = machine
            .nodes
            .iter()
            .flat_map(|node| &node.edges)
            .map(|edge| edge.guard)
            .collect();

        let mut atoms = FxHashMap::default();
        for atom in machine.guards.atoms() {
            let expr = match atom {
                Atom::Now(term) => term,
                Atom::Before(term) => self.past(term, 1, timing.clock, Expr::FALSE),
            };
            atoms.insert(atom, expr);
        }

        let mut gates =
            FxHashMap::from_iter([(Guard::NEVER, Expr::FALSE), (Guard::ALWAYS, Expr::TRUE)]);
        for guard in used {
            machine
                .guards
                .gates(guard, &mut self.graph, &|atom| atoms[&atom], &mut gates);
        }
        gates
    }

    pub(super) fn build_chains(
        &mut self,
        machine: &mut Machine,
        chains: &[Chain],
        timing: Timing,
        first_only: bool,
    ) -> Result<Signals> {
        let gates = self.conditions(machine, timing);
        let predecessors = machine.predecessors();
        let mut inflow = Inflow::default();
        let send = |inflow: &mut Inflow, edges: &[Edge], token| {
            edges
                .iter()
                .for_each(|edge| inflow.add(edge.destination, gates[&edge.guard], token))
        };
        send(&mut inflow, &machine.nodes[NodeId::START].edges, Expr::TRUE);

        let mut is_built = ti_vec![false; machine.nodes.len()];
        let mut looped = Vec::new();
        is_built[NodeId::START] = true;

        for chain in chains {
            let head = chain.nodes[0];
            let entries = predecessors[head].iter().filter(|entry| entry.0 != head);
            // What a later chain sends back here is not built yet, so a placeholder stands for the
            // entry.
            let enter = if entries.clone().all(|entry| is_built[entry.0]) {
                inflow.total(Destination::Node(head), &mut self.graph)
            } else {
                let placeholder = self.placeholder("enter", timing);
                looped.push((head, placeholder));
                placeholder
            };

            let is_fed_by_start = entries.eq([&(NodeId::START, chain.advance)]);
            let control = ChainControl {
                enter,
                advance: gates[&chain.advance],
                wait: gates[&chain.wait],
                length: chain.length,
                feeds_itself: chain.wait == Guard::NEVER && is_fed_by_start,
                oldest_suffices: first_only && oldest_suffices(machine, chain),
                ends_in_failure: ends_in_failure(machine, chain),
            };
            let (any, last) = self.chain(
                control,
                !chain.exits.is_empty(),
                !chain.tail.is_empty(),
                timing,
            )?;
            send(&mut inflow, &chain.exits, any);
            send(&mut inflow, &chain.tail, last);
            chain.nodes.iter().for_each(|&node| is_built[node] = true);
        }

        for (head, placeholder) in looped {
            let enter = inflow.total(Destination::Node(head), &mut self.graph);
            self.register_mut(placeholder).next = enter;
        }
        Ok(inflow.signals(Expr::FALSE, &mut self.graph))
    }
}

/// A short chain would gain nothing from a timer, so it is not searched.
fn oldest_suffices(machine: &mut Machine, chain: &Chain) -> bool {
    chain.length > 4 && !chain.tail.is_empty() && machine.oldest_fires_first(chain)
}

fn ends_in_failure(machine: &mut Machine, chain: &Chain) -> bool {
    let last = &machine.nodes[chain.nodes[chain.nodes.len() - 1]];
    machine
        .guards
        .implies(chain.advance, last.guard_to(Destination::Fire))
}
