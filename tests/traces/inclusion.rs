//! Random models against a search through all their paths.

use std::collections::BTreeSet;

use itertools::Itertools;
use rand::Rng;
use rtlmon_trace_check::{CheckOptions, EventOptions, EventProperty, EventVerdict};

use crate::formulas::{random_traces, sequence, verdict};
use crate::seeds;
use crate::support::Scratch;

const LABELS: [&str; 3] = ["i", "a", "b, !1"];

type Edge = (u32, usize, u32);

/// Whether some path from `state` takes exactly these events.
fn accepts(edges: &[Edge], state: u32, events: &[usize], is_weak: bool) -> bool {
    !reached(edges, state, events, is_weak).is_empty()
}

/// The states after the events, and after any hidden steps that follow them.
fn reached(edges: &[Edge], state: u32, events: &[usize], is_weak: bool) -> BTreeSet<u32> {
    let mut seen = BTreeSet::new();
    let mut pending = vec![(state, 0)];
    while let Some((state, taken)) = pending.pop() {
        if seen.insert((state, taken)) {
            let leaving = edges.iter().filter(|edge| edge.0 == state);
            pending.extend(
                leaving
                    .clone()
                    .filter(|edge| is_weak && edge.1 == 0)
                    .map(|edge| (edge.2, taken)),
            );
            pending.extend(
                leaving
                    .filter(|edge| events.get(taken) == Some(&edge.1))
                    .map(|edge| (edge.2, taken + 1)),
            );
        }
    }

    seen.into_iter()
        .filter(|place| place.1 == events.len())
        .map(|place| place.0)
        .collect()
}

fn check(
    edges: &[Edge],
    traces: &[Vec<usize>],
    ignores_internal: bool,
) -> (EventVerdict, BTreeSet<Edge>) {
    let lines = edges
        .iter()
        .map(|(from, label, to)| format!("({from}, \"{}\", {to})\n", LABELS[*label]))
        .join("");
    let scratch = Scratch::with(&[("m.aut", &format!("des (0, {}, 5)\n{lines}", edges.len()))]);
    let options = EventOptions {
        ignores_internal,
        check: CheckOptions {
            max_failures: 9,
            ..CheckOptions::default()
        },
        ..EventOptions::default()
    };
    let found = verdict(
        EventProperty::read(&scratch.path("m.aut"), &options).unwrap(),
        &sequence(traces, &LABELS),
        &options,
    );

    let uncovered = found
        .coverage
        .iter()
        .flat_map(|coverage| &coverage.uncovered);
    let uncovered = uncovered
        .map(|missed| {
            (
                missed.from,
                LABELS
                    .iter()
                    .position(|label| *label == missed.label)
                    .unwrap(),
                missed.to,
            )
        })
        .collect();
    (found, uncovered)
}

#[test]
fn misfits_and_coverage_are_those_of_the_paths() {
    for (seed, mut random) in seeds(1_000) {
        let edge = |_| {
            (
                random.random_range(0..4),
                random.random_range(0..3),
                random.random_range(0..5),
            )
        };
        let edges = (0..14).map(edge).collect_vec();
        let is_weak = seed % 2 == 0;
        let traces = random_traces(&mut random, 3);
        let mut misfits = Vec::new();
        let mut uncovered = BTreeSet::from_iter(edges.clone());
        for (trace, number) in traces.iter().zip(1..) {
            let visible = |length: usize| {
                trace[..length]
                    .iter()
                    .copied()
                    .filter(|&label| !is_weak || label != 0)
                    .collect_vec()
            };
            let misfit =
                (0..trace.len()).find(|&at| !accepts(&edges, 0, &visible(at + 1), is_weak));
            misfits.extend(misfit.map(|at| (Some(number), at as u64)));

            let events = visible(misfit.unwrap_or(trace.len()));
            let is_taken_at = |&(from, label, to): &Edge, at: usize| {
                let rest = if is_weak && label == 0 {
                    Some(&events[at..])
                } else {
                    events[at..].strip_prefix(&[label])
                };
                reached(&edges, 0, &events[..at], is_weak).contains(&from)
                    && rest.is_some_and(|rest| accepts(&edges, to, rest, is_weak))
            };
            uncovered.retain(|edge| !(0..events.len()).any(|at| is_taken_at(edge, at)));
        }

        let (found, missed) = check(&edges, &traces, is_weak);
        assert_eq!(
            found
                .failures
                .iter()
                .map(|failure| (failure.seed, failure.cycle))
                .collect_vec(),
            misfits,
            "seed {seed}"
        );
        assert_eq!(missed, uncovered, "seed {seed}: {edges:?} {traces:?}");
    }
}

#[test]
fn a_choice_may_be_ruled_out_by_an_event_long_after() {
    let edges = [
        (0, 1, 1),
        (0, 1, 2),
        (1, 1, 1),
        (2, 1, 2),
        (1, 0, 0),
        (2, 2, 0),
    ];
    let trace = [vec![1; 200_000], vec![2]].concat();
    assert_eq!(
        check(&edges, &[trace], false).1,
        BTreeSet::from([(0, 1, 1), (1, 1, 1), (1, 0, 0)])
    );
}
