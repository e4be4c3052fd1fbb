//! On traces that span many windows, the table gives what following each attempt gives, and both
//! give what the definitions of a few operators say. `tests/random` holds short traces to the whole
//! standard.

use std::collections::BTreeMap;

use itertools::Itertools;
use rand::Rng;
use rand::seq::IndexedRandom;
use rtlmon_automata::Verdict;
use rtlmon_frontend::{Elaborator, Syntax};
use rtlmon_support::SourceFile;
use rtlmon_trace_check::{CheckOptions, Instructions, Resources, Waveform, check};

use crate::support::Stimulus;
use crate::{Random, in_memory, seeds};

const CYCLES: usize = 9_000;
/// `M` and `N` are bounds.
const PROPERTIES: [&str; 18] = [
    "a |-> ##[M:N] b",
    "a |-> ##N b",
    "a |=> b[*N]",
    "a |-> b[*M:N] ##1 c",
    "a ##[M:N] b |-> c",
    "a |-> b[->M] ##1 c",
    "a |=> b[=M:N] ##1 c",
    "a |-> c throughout ##[1:N] b",
    "a |-> (eventually [0:N] b) implies (c until b)",
    "(eventually [0:N] b) implies (c until b)",
    "a |-> always [M:N] (b || c)",
    "a |-> (b ##1 c)[*1:M] ##1 a",
    "a |-> b s_until c",
    "a |-> ##[1:3] b ##[M:N] c",
    "a |-> (##[1:M] b) and (##[2:N] c)",
    "a |-> (b |-> ##[1:M] c) until d",
    "s.triggered |-> c",
    "held",
];
const FORMULAS: [&str; 4] = [
    "a -> once[M:N] b",
    "a -> (b since[M:N] c)",
    "a -> historically[M:N] b",
    "a -> (b since[M:$] c)",
];

/// Levels that last, so that long bounds are reached.
fn level(random: &mut Random, is_rare: bool) -> Vec<u64> {
    let mut flips = || *[0.002, 0.02, 0.3, 0.9].choose(random).unwrap();
    let (rise, fall) = if is_rare {
        (0.001, 0.5)
    } else {
        (flips(), flips())
    };
    let next = |&level: &bool| Some(level != random.random_bool(if level { fall } else { rise }));
    std::iter::successors(Some(false), next)
        .take(CYCLES)
        .map(u64::from)
        .collect()
}

pub fn verdicts(
    files: &[(&str, &str)],
    trace: &str,
    options: &CheckOptions,
) -> BTreeMap<String, Verdict> {
    let syntax = Syntax::from_files(
        &files
            .iter()
            .map(|(name, text)| SourceFile::new(name, text))
            .collect_vec(),
    )
    .unwrap();

    let design = Elaborator::new(&syntax, &[]).unwrap().finish().unwrap();
    let report = check(
        &design,
        Waveform::of(&in_memory("t.vcd", trace)).unwrap(),
        options,
    )
    .unwrap();
    design
        .assertions
        .iter()
        .map(|assertion| assertion.label.clone())
        .zip(report.verdicts.into_iter().flatten())
        .collect()
}

#[test]
fn the_table_agrees_with_single_attempts() {
    for (seed, mut random) in seeds(12) {
        let low = random.random_range(1..30);
        let high = low + *[1, 9, 40].choose(&mut random).unwrap();
        let bounded = |text: &str| {
            text.replace('M', &low.to_string())
                .replace('N', &high.to_string())
        };

        let statements = PROPERTIES.iter().enumerate().map(|(at, property)| {
            format!(
                "p{at}: assert property (disable iff (d && a) {property});\nc{at}: cover property \
                 ({property});\n"
            )
        });
        let source = bounded(&format!(
            "module top (input clk, a, b, c, d);\ndefault clocking @(posedge clk); endclocking\nsequence s; a ##[M:N] b; endsequence\n\
             property held; logic v; (a && d, v = b) |-> ##M c == v; endproperty\n{}endmodule",
            statements.format("")
        ));

        let formulas = bounded(
            &FORMULAS
                .iter()
                .enumerate()
                .map(|(at, formula)| format!("assert f{at}: always ({formula});\n"))
                .join(""),
        );

        let rows =
            ["a", "b", "c", "d"].map(|name| (name.to_owned(), 1, level(&mut random, name == "d")));
        let trace = Stimulus(rows.to_vec()).vcd();
        let files = [("top.sv", &*source), ("top.mtl", &*formulas)];
        let instructions = *Instructions::available()
            .collect_vec()
            .choose(&mut random)
            .unwrap();

        let max_failures = *[3, usize::MAX].choose(&mut random).unwrap();
        let options = CheckOptions {
            max_failures,
            resources: Resources {
                threads: 1,
                instructions,
            },
            ..CheckOptions::default()
        };

        let quick = verdicts(&files, &trace, &options);
        let plain = verdicts(
            &files,
            &trace,
            &CheckOptions {
                is_plain: true,
                ..options
            },
        );

        let facts = |verdict: &Verdict| {
            (
                verdict.count,
                verdict.pending_since,
                verdict.is_nonvacuous,
                verdict.failures.clone(),
            )
        };

        for (label, verdict) in &quick {
            assert!(
                facts(verdict) == facts(&plain[label]),
                "seed {seed}, {label}: {:?}",
                verdict
                    .failures
                    .iter()
                    .zip(&plain[label].failures)
                    .find(|pair| pair.0 != pair.1)
            );
        }

        let [a, b, c, d] = rows.each_ref().map(|row| |cycle: usize| row.2[cycle] == 1);
        let is_late = |start: usize| {
            a(start)
                && !(start + low..=start + high).any(b)
                && !(start..=start + high).any(|at| d(at) && a(at))
        };
        let late = (0..CYCLES - high).filter(|&start| is_late(start));
        let late = late
            .map(|start| ((start + high) as u64, Some(start as u64)))
            .take(max_failures)
            .collect_vec();

        assert_eq!(
            quick["p0"]
                .failures
                .iter()
                .map(|failure| (failure.cycle, failure.start_cycle))
                .collect_vec(),
            late,
            "seed {seed}"
        );

        let since = |now: usize| {
            (low..=high.min(now)).any(|back| c(now - back) && (now - back + 1..=now).all(b))
        };
        assert_eq!(
            quick["f1"].count,
            (0..CYCLES).filter(|&now| a(now) && !since(now)).count() as u64,
            "seed {seed}"
        );
    }
}

#[test]
fn history_memories_and_wide_values_carry_across_windows() {
    for (seed, mut random) in seeds(3) {
        let depth = [1, 700, 3_000][seed as usize % 3];
        let source = format!(
            "module top (input clk, en, input [5:0] at, input [63:0] x, y);\nlocalparam logic [7:0] T [64] = '{{{}}};\n\
             default clocking @(posedge clk); endclocking\n\
             past: assert property (4'($past({{x, y}}, {depth}) >> 62) != x[3:0]);\n\
             gated: assert property ($past(at, 3, en) != at);\ntable_: assert property (T[at] > x[7:0]);\nendmodule",
            (0..64).map(|at| at * 37 % 256).join(", ")
        );

        let rows = [("en", 1), ("at", 6), ("x", 64), ("y", 64)];
        let rows = rows.map(|(name, width)| {
            (
                name.to_owned(),
                width,
                (0..CYCLES)
                    .map(|_| random.random::<u64>() >> (64 - width))
                    .collect_vec(),
            )
        });

        let found = verdicts(
            &[("top.sv", &source)],
            &Stimulus(rows.to_vec()).vcd(),
            &CheckOptions::default(),
        );

        let [en, at, x, y] = rows.each_ref().map(|row| &row.2);
        let count =
            |fails: &dyn Fn(usize) -> bool| (0..CYCLES).filter(|&now| fails(now)).count() as u64;
        assert_eq!(
            found["past"].count,
            count(&|now| now < depth
                || (x[now - depth] << 2 | y[now - depth] >> 62) & 15 == x[now] & 15)
        );
        assert_eq!(
            found["gated"].count,
            count(&|now| (0..now)
                .rev()
                .filter(|&then| en[then] == 1)
                .nth(2)
                .is_none_or(|then| at[then] == at[now]))
        );
        assert_eq!(
            found["table_"].count,
            count(&|now| at[now] * 37 % 256 <= x[now] & 255)
        );
    }
}
