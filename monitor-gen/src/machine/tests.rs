//! Shrinking and chains, held to a plain simulation of random machines.

use std::collections::BTreeSet;

use itertools::Itertools;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use rtlmon_frontend::{Expr, Graph, Op};

use super::*;

/// A machine of only a start, the two terms that it may read, and their guards.
fn empty() -> (Machine, [Expr; 2], [Guard; 2]) {
    let mut graph = Graph::two_state();
    let terms = [0, 1].map(|signal| graph.node(Op::Signal(signal.into()), &[], 1));
    let mut guards = Guards::new(&graph, &terms);
    let tests = terms.map(|term| guards.of_term(&graph, term));
    (
        Machine {
            nodes: PerNode::new(),
            guards,
        },
        terms,
        tests,
    )
}

fn to(node: usize) -> Destination {
    Destination::Node(node.into())
}

fn add(machine: &mut Machine, edges: &[(Destination, Guard)]) {
    let edge = |&(destination, guard)| Edge {
        destination,
        loads: Vec::new(),
        guard,
    };
    let edges = normalized(edges.iter().map(edge).collect(), &mut machine.guards);
    machine.nodes.push(Node {
        edges,
        weight: 1,
        holds_values: false,
    });
}

/// Most edges go a short way forwards, as in the machine of a sequence.
fn random_machine(random: &mut Xoshiro256PlusPlus) -> (Machine, [Expr; 2]) {
    let (mut machine, terms, [a, b]) = empty();
    let not_a = machine.guards.not(a);
    let guards = [Guard::ALWAYS, a, not_a, b, machine.guards.and(a, b)];

    let size = random.random_range(3..12);
    for node in 0..size {
        let mut edge = |_| {
            let destination = match random.random_range(0..8) {
                0 => to(random.random_range(1..size)),
                step @ 1..6 if node + 1 + step / 4 < size => to(node + 1 + step / 4),
                _ => Destination::Fire,
            };
            (destination, *guards.choose(random).unwrap())
        };
        add(&mut machine, &[0, 1].map(&mut edge));
    }
    (machine, terms)
}

/// For each tick, whether the machine fires. An input has a bit for each term.
fn firings(machine: &Machine, terms: [Expr; 2], inputs: &[u8]) -> Vec<bool> {
    let atoms = machine.guards.atoms();
    let mut active = BTreeSet::new();
    let tick = |(&before, &now): (&u8, &u8)| {
        let holds = |mut guard: Guard| {
            while guard.constant().is_none() {
                let (variable, clear, set) = machine.guards.parts(guard);
                let (input, term) = match atoms[variable as usize] {
                    Atom::Now(term) => (now, term),
                    Atom::Before(term) => (before, term),
                };
                let is_set = input >> u8::from(term == terms[1]) & 1 == 1;
                guard = if is_set { set } else { clear };
            }
            guard == Guard::ALWAYS
        };

        active.insert(NodeId::START);
        let edges = std::mem::take(&mut active)
            .into_iter()
            .flat_map(|node| &machine.nodes[node].edges);
        let mut fires = false;
        for edge in edges.filter(|edge| holds(edge.guard)) {
            match edge.destination {
                Destination::Node(node) => _ = active.insert(node),
                other => fires |= other == Destination::Fire,
            }
        }
        fires
    };
    [0].iter().chain(inputs).tuple_windows().map(tick).collect()
}

#[test]
fn no_pass_changes_when_a_machine_fires() {
    let passes: [fn(&mut Machine); 4] = [
        |machine| machine.keep(&[Destination::Fire]),
        Machine::minimize,
        Machine::drop_echoes_of_start,
        |machine| match machine.guards.atoms()[0] {
            Atom::Now(term) | Atom::Before(term) => machine.merge_by_history(term),
        },
    ];
    let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
    let mut removed = [0; 4];
    for _ in 0..2_000 {
        let (mut machine, terms) = random_machine(&mut random);
        let inputs = (0..60).map(|_| random.random_range(0..4)).collect_vec();
        let expected = firings(&machine, terms, &inputs);
        for (pass, removed) in passes.iter().zip(&mut removed) {
            let before = machine.nodes.len();
            pass(&mut machine);
            assert_eq!(firings(&machine, terms, &inputs), expected);
            *removed += before - machine.nodes.len();
        }
    }
    assert!(
        !removed.contains(&0),
        "each pass had work to do: {removed:?}"
    );
}

#[test]
fn chains_hold_each_node_once_and_all_its_edges() {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(2);
    let mut longest = 0;
    for _ in 0..2_000 {
        let (mut machine, terms) = random_machine(&mut random);
        machine.keep(&[Destination::Fire]);
        let chains = machine.chains();
        let members = chains.iter().flat_map(|chain| chain.nodes.clone());
        assert!(members.sorted().eq(machine.nodes.keys().skip(1)));

        // Give each node only the edges that its chain says it has.
        let mut rebuilt = machine.clone();
        for chain in &chains {
            for (position, &node) in chain.nodes.iter().enumerate() {
                let edge = |node, guard| Edge {
                    destination: Destination::Node(node),
                    loads: Vec::new(),
                    guard,
                };
                let mut edges = chain.exits.clone();
                edges.push(edge(node, chain.wait));
                match chain.nodes.get(position + 1) {
                    Some(&next) => edges.push(edge(next, chain.advance)),
                    None => edges.extend(chain.tail.clone()),
                }
                rebuilt.nodes[node].edges = edges;
            }
            longest = longest.max(chain.length);
        }
        let inputs = (0..60).map(|_| random.random_range(0..4)).collect_vec();
        assert_eq!(
            firings(&rebuilt, terms, &inputs),
            firings(&machine, terms, &inputs)
        );
    }
    assert!(longest >= 3);
}

/// Tokens enter on `a`, go through six nodes while `advance` holds, and then fire on `b`.
fn oldest_suffices(advance: impl Fn(Guard) -> Guard) -> bool {
    let (mut machine, _, [a, b]) = empty();
    add(&mut machine, &[(to(1), a)]);
    (2..=6).for_each(|next| add(&mut machine, &[(to(next), advance(b))]));
    add(&mut machine, &[(Destination::Fire, b)]);

    let chain = machine.chains().into_iter().exactly_one().ok().unwrap();
    assert_eq!((chain.length, chain.advance), (6, advance(b)));
    machine.oldest_fires_first(&chain)
}

#[test]
fn the_oldest_token_suffices_for_a_timeout_but_not_for_a_delay() {
    assert!(oldest_suffices(|no_answer| no_answer));
    assert!(!oldest_suffices(|_| Guard::ALWAYS));
}
