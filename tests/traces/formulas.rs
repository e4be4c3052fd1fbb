//! Random MCL formulas against the textbook's semantics: sets of states of the whole graph, and
//! fixed points by iteration.

use std::collections::{BTreeSet, HashMap};

use itertools::Itertools;
use rand::Rng;
use rtlmon_automata::Status;
use rtlmon_trace_check::{EventOptions, EventProperty, EventVerdict, check_events, write_witness};

use crate::support::Scratch;
use crate::{Random, in_memory, seeds};

pub const LABELS: [&str; 3] = ["a", "b !1", "b !2"];
/// Each with the labels that it accepts.
const ACTIONS: [(&str, [bool; 3]); 6] = [
    ("\"a\"", [true, false, false]),
    ("'b !.'", [false, true, true]),
    ("true", [true; 3]),
    ("(not \"b !\" # \"1\")", [true, false, true]),
    ("('.*2' or \"a\" and false)", [false, false, true]),
    ("(\"a\" equ '\\(b\\) !1\\1*')", [false, false, true]),
];

type States = BTreeSet<usize>;

/// All traces from state 0.
struct Graph {
    count: usize,
    edges: Vec<(usize, usize, usize)>,
}

enum Path {
    Nil,
    Action(usize),
    Binary(&'static str, Box<Path>, Box<Path>),
    Postfix(&'static str, Box<Path>),
}

enum Formula {
    Constant(bool),
    Not(Box<Formula>),
    Binary(&'static str, Box<Formula>, Box<Formula>),
    Modal(bool, Path, Box<Formula>),
    Loop(Path),
    Variable(usize),
    Fixed(bool, usize, Box<Formula>),
}

impl Path {
    fn random(random: &mut Random, depth: u32) -> Self {
        let inner = |random: &mut Random| Box::new(Self::random(random, depth - 1));
        match if depth == 0 {
            0
        } else {
            random.random_range(0..12)
        } {
            0..=4 => Path::Action(random.random_range(0..ACTIONS.len())),
            5 => Path::Nil,
            6..=8 => Path::Binary(
                [".", ".", "|"][random.random_range(0..3)],
                inner(random),
                inner(random),
            ),
            _ => Path::Postfix(
                ["*", "*", "+", "?"][random.random_range(0..4)],
                inner(random),
            ),
        }
    }

    fn text(&self) -> String {
        match self {
            Path::Nil => "nil".to_owned(),
            Path::Action(action) => ACTIONS[*action].0.to_owned(),
            Path::Binary(operator, left, right) => {
                format!("({} {operator} {})", left.text(), right.text())
            }
            Path::Postfix(operator, body) => format!("({}){operator} ", body.text()),
        }
    }

    /// The states from which the path can lead into `goal`.
    fn before(&self, graph: &Graph, goal: &States) -> States {
        match self {
            Path::Nil => goal.clone(),
            Path::Action(action) => graph
                .edges
                .iter()
                .filter(|edge| ACTIONS[*action].1[edge.1] && goal.contains(&edge.2))
                .map(|edge| edge.0)
                .collect(),
            Path::Binary(".", first, second) => first.before(graph, &second.before(graph, goal)),
            Path::Binary(_, left, right) => &left.before(graph, goal) | &right.before(graph, goal),
            Path::Postfix("?", body) => goal | &body.before(graph, goal),
            Path::Postfix(operator, body) => {
                let any = iterate(States::new(), |known| goal | &body.before(graph, known));
                if *operator == "*" {
                    any
                } else {
                    body.before(graph, &any)
                }
            }
        }
    }
}

fn iterate(mut states: States, mut next: impl FnMut(&States) -> States) -> States {
    loop {
        match next(&states) {
            new if new == states => return states,
            new => states = new,
        }
    }
}

impl Formula {
    /// It may alternate or not be monotonic, and is then refused.
    fn random(random: &mut Random, depth: u32, bound: usize) -> Self {
        let inner = |random: &mut Random, bound| Box::new(Self::random(random, depth - 1, bound));
        match if depth == 0 {
            0
        } else {
            random.random_range(0..20)
        } {
            0..=1 if bound > 0 && random.random_bool(0.7) => {
                Formula::Variable(random.random_range(0..bound))
            }
            0..=1 => Formula::Constant(random.random()),
            2..=3 => Formula::Not(inner(random, bound)),
            4..=9 => Formula::Binary(
                ["and", "or", "and", "or", "implies", "equ"][random.random_range(0..6)],
                inner(random, bound),
                inner(random, bound),
            ),
            10..=15 => Formula::Modal(
                random.random(),
                Path::random(random, if bound > 0 { 1 } else { 3 }),
                inner(random, bound),
            ),
            16 => Formula::Loop(Path::random(random, 2)),
            _ => Formula::Fixed(random.random(), bound, inner(random, bound + 1)),
        }
    }

    fn text(&self) -> String {
        match self {
            Formula::Constant(holds) => holds.to_string(),
            Formula::Not(inner) => format!("not {}", inner.text()),
            Formula::Binary(operator, left, right) => {
                format!("({} {operator} {})", left.text(), right.text())
            }
            Formula::Modal(true, path, body) => format!("[{}] {}", path.text(), body.text()),
            Formula::Modal(false, path, body) => format!("<{}> {}", path.text(), body.text()),
            Formula::Loop(path) => format!("<{}> @", path.text()),
            Formula::Variable(number) => format!("X{number}"),
            Formula::Fixed(is_least, number, body) => {
                format!(
                    "{} X{number} . {}",
                    if *is_least { "mu" } else { "nu" },
                    body.text()
                )
            }
        }
    }

    fn states(&self, graph: &Graph, bound: &HashMap<usize, States>) -> States {
        let all: States = (0..graph.count).collect();
        match self {
            Formula::Constant(holds) => all.into_iter().filter(|_| *holds).collect(),
            Formula::Not(inner) => &all - &inner.states(graph, bound),
            Formula::Binary(operator, left, right) => {
                match (
                    *operator,
                    left.states(graph, bound),
                    right.states(graph, bound),
                ) {
                    ("and", left, right) => &left & &right,
                    ("or", left, right) => &left | &right,
                    ("implies", left, right) => &(&all - &left) | &right,
                    (_, left, right) => &all - &(&left ^ &right),
                }
            }
            Formula::Modal(true, path, body) => {
                &all - &path.before(graph, &(&all - &body.states(graph, bound)))
            }
            Formula::Modal(false, path, body) => path.before(graph, &body.states(graph, bound)),
            Formula::Loop(path) => iterate(all, |known| path.before(graph, known)),
            Formula::Variable(number) => bound[number].clone(),
            Formula::Fixed(is_least, number, body) => {
                iterate(if *is_least { States::new() } else { all }, |known| {
                    body.states(
                        graph,
                        &bound
                            .clone()
                            .into_iter()
                            .chain([(*number, known.clone())])
                            .collect(),
                    )
                })
            }
        }
    }

    fn holds(&self, traces: &[Vec<usize>]) -> bool {
        let mut graph = Graph {
            count: 1,
            edges: Vec::new(),
        };
        for (position, &label) in traces.iter().flat_map(|trace| trace.iter().enumerate()) {
            graph.edges.push((
                if position == 0 { 0 } else { graph.count - 1 },
                label,
                graph.count,
            ));
            graph.count += 1;
        }
        self.states(&graph, &HashMap::new()).contains(&0)
    }
}

pub fn random_traces(random: &mut Random, labels: usize) -> Vec<Vec<usize>> {
    (0..random.random_range(1..4))
        .map(|_| {
            (0..random.random_range(1..7))
                .map(|_| random.random_range(0..labels))
                .collect()
        })
        .collect()
}

pub fn sequence(traces: &[Vec<usize>], labels: &[&str]) -> String {
    traces
        .iter()
        .map(|trace| {
            trace
                .iter()
                .map(|&label| format!("\"{}\"\n", labels[label]))
                .join("")
        })
        .join("[]\n")
}

pub fn verdict(property: EventProperty, text: &str, options: &EventOptions) -> EventVerdict {
    check_events(&[property], &in_memory("t.seq", text), options, &mut |_| {
        Ok(())
    })
    .unwrap()
    .0
    .remove(0)
}

#[test]
fn a_formula_has_its_textbook_value_on_the_traces_and_on_its_witness() {
    let scratch = Scratch::with(&[]);
    let options = EventOptions::default();
    let mut outcomes = [0; 3];
    for (seed, mut random) in seeds(2_500) {
        let formula = Formula::random(&mut random, 5, 0);
        let traces = random_traces(&mut random, LABELS.len());
        scratch.write("f.mcl", formula.text());

        let property = match EventProperty::read(&scratch.path("f.mcl"), &options) {
            Err(error)
                if error.message.contains("not monotonic")
                    || error.message.contains("not alternation-free") =>
            {
                outcomes[2] += 1;
                continue;
            }
            property => property.unwrap(),
        };

        let text = sequence(&traces, &LABELS);
        let holds = formula.holds(&traces);
        let found = verdict(property, &text, &options);
        assert_eq!(
            found.status == Status::Passed,
            holds,
            "seed {seed}: {} over {traces:?}",
            formula.text()
        );
        outcomes[usize::from(holds)] += 1;

        let mut witness = Vec::new();
        write_witness(
            &in_memory("t.seq", &text),
            None,
            &found.witness,
            "w.seq".as_ref(),
            &mut witness,
        )
        .unwrap();

        let labels = |trace: &str| {
            trace
                .lines()
                .filter_map(|line| {
                    LABELS
                        .iter()
                        .position(|label| line == format!("\"{label}\""))
                })
                .collect()
        };

        let shown = String::from_utf8(witness)
            .unwrap()
            .split("[]")
            .map(labels)
            .collect_vec();
        assert_eq!(
            formula.holds(&shown),
            holds,
            "seed {seed}: {} over {traces:?} has the witness {shown:?}",
            formula.text()
        );
    }

    assert!(outcomes.iter().all(|&count| count > 200), "{outcomes:?}");
}

#[test]
fn a_formula_with_more_states_than_are_cached_stays_exact() {
    let scratch = Scratch::with(&[(
        "f.mcl",
        &format!("[true* . \"a\" . {} \"b !2\"] false", "true . ".repeat(24)),
    )]);
    let mut random = seeds(1).next().unwrap().1;
    let mut trace = (0..60_000).map(|_| random.random_range(0..2)).collect_vec();
    for (at, label) in [(40_000, 1), (40_025, 2), (59_000, 0), (59_025, 2)] {
        trace[at] = label;
    }

    let options = EventOptions::default();
    let text = sequence(&[trace], &LABELS);
    let found = verdict(
        EventProperty::read(&scratch.path("f.mcl"), &options).unwrap(),
        &text,
        &options,
    );
    assert_eq!(
        (found.status, found.point.unwrap().length),
        (Status::Failed, 59_026)
    );
}
