//! Attempts that hold values give the same verdicts in pools as one by one, and those of a plain
//! scoreboard.

use itertools::Itertools;
use rand::Rng;
use rand::seq::IndexedRandom;
use rtlmon_automata::Verdict;
use rtlmon_trace_check::CheckOptions;

use crate::engines::verdicts;
use crate::support::Stimulus;
use crate::{Random, seeds};

const CYCLES: usize = 1_000;
/// A value that the trace has as X.
const UNKNOWN: u64 = 1 << 20;
/// What follows `(v, x = d, t = tag) |->`. `M` and `N` are bounds.
const CONSEQUENTS: [&str; 18] = [
    "##[M:N] o == x",
    "strong(##[1:$] o == x)",
    "s_eventually (w && o === x)",
    "##N o != x",
    "##[1:N] (w && tag == t) ##0 o == x",
    "strong(##[1:$] (tag == t && o != x))",
    "strong(##[M:$] (o == x || d == x))",
    "strong(##[1:$] (o == x || tag == t && w))",
    "strong(##[1:$] w ##1 o == x + 1)",
    "##1 (o != x)[*N]",
    "##1 (o != x) s_until (w && tag == t)",
    "(w && tag == t)[->1] ##0 o == x",
    "nexttime always (o == x |-> tag != t)",
    "strong(##[1:$] (w ? o : d) == x ##[1:M] tag == t)",
    "strong(##[1:$] (w && o > x))",
    "strong((1, x = x + w)[*1:$] ##1 o == x)",
    "!stop throughout ##[1:$] {tag, o} == {t, x}",
    "not (##[M:N] (o == x && tag == t))",
];

fn bits(random: &mut Random, chances: &[f64]) -> Vec<u64> {
    let chance = *chances.choose(random).unwrap();
    (0..CYCLES)
        .map(|_| random.random_bool(chance).into())
        .collect()
}

fn numbers(random: &mut Random, range: u64, unknown: f64) -> Vec<u64> {
    let number = |_| match random.random_bool(unknown) {
        true => UNKNOWN,
        false => random.random_range(0..range),
    };
    (0..CYCLES).map(number).collect()
}

fn source(low: usize, high: usize) -> String {
    let statements = CONSEQUENTS.iter().enumerate().map(|(at, consequent)| {
        let consequent = consequent.replace('M', &low.to_string()).replace('N', &high.to_string());
        format!(
            "property q{at}; logic [11:0] x; logic [5:0] t; (v, x = d, t = tag) |-> {consequent}; endproperty
            p{at}: assert property (disable iff (rst) q{at});
            c{at}: cover property (q{at});"
        )
    });
    format!(
        "module top (input clk, rst, stop, v, w, input [11:0] d, o, input [5:0] tag);
        default clocking @(posedge clk); endclocking\n{}\nendmodule",
        statements.format("\n")
    )
}

#[test]
fn pools_agree_with_single_attempts() {
    for (seed, mut random) in seeds(6) {
        let low = random.random_range(1..40);
        let high = low + *[12, 60, 300].choose(&mut random).unwrap();
        let range = *[8, 100, 2_000].choose(&mut random).unwrap();
        let unknown = *[0.0, 0.0, 0.01].choose(&mut random).unwrap();
        let rows = [
            ("rst", 1, bits(&mut random, &[0.0, 0.001])),
            ("v", 1, bits(&mut random, &[0.1, 0.5, 1.0])),
            ("d", 12, numbers(&mut random, range, unknown)),
            ("o", 12, numbers(&mut random, range, unknown)),
            ("stop", 1, bits(&mut random, &[0.003])),
            ("w", 1, bits(&mut random, &[0.02, 0.5])),
            ("tag", 6, numbers(&mut random, 64, 0.0)),
        ]
        .map(|(name, width, values)| (name.to_owned(), width, values));

        let trace = Stimulus(rows.to_vec())
            .vcd()
            .replace(&format!("b{UNKNOWN:b} "), "bx ");
        let source = source(low, high);
        let [pooled, plain] = [false, true].map(|is_plain| {
            let options = CheckOptions {
                is_plain,
                max_failures: usize::MAX,
                ..CheckOptions::default()
            };
            verdicts(&[("top.sv", &source)], &trace, &options)
        });

        let facts = |verdict: &Verdict| {
            (
                verdict.count,
                verdict.pending_since,
                verdict.is_nonvacuous,
                verdict.failures.clone(),
            )
        };
        for (label, verdict) in &pooled {
            assert!(
                facts(verdict) == facts(&plain[label]),
                "seed {seed}, {label}"
            );
        }

        let [rst, v, d, o, ..] = rows.each_ref().map(|row| &row.2);
        let is_lost = |&start: &usize| {
            let is_answered =
                d[start] != UNKNOWN && o[start + low..=start + high].contains(&d[start]);
            v[start] == 1 && !is_answered && !rst[start..=start + high].contains(&1)
        };
        let lost = (0..CYCLES - high)
            .filter(is_lost)
            .map(|start| Some(start as u64));
        let reported = pooled["p0"]
            .failures
            .iter()
            .map(|failure| failure.start_cycle);
        assert_eq!(reported.collect_vec(), lost.collect_vec(), "seed {seed}");
    }
}
