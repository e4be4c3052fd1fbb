//! The patterns of the Timescales benchmark (Ulus, 2019) from CSV, beside `r2u2_cli`.
//!
//! Each trace satisfies its formula, and its scopes and gaps are about as long as the bound.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::Command;

use itertools::Itertools;
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use rtlmon_support::tool;

use super::{check, judged, kept, measure};

const PEER: &str = "r2u2_cli@4.2.4";
const ROWS: usize = 3_000_000;
const BOUNDS: [usize; 3] = [10, 100, 1_000];
/// The peer's queues have a fixed size, and its default is too small for the largest bound.
const PEER_SLOTS: &str = "131072";

/// `p`, `q`, `r` and `s`.
type Row = [bool; 4];
/// Adds one scope or gap to a trace, given the lower and the upper bound.
type Episode = fn(&mut Vec<Row>, &mut Xoshiro256PlusPlus, usize, usize);

const QUIET: Row = [false; 4];
const P: Row = [true, false, false, false];
const S: Row = [false, false, false, true];

fn noise(rows: &mut Vec<Row>, random: &mut Xoshiro256PlusPlus, count: usize) {
    rows.extend((0..count).map(|_| [random.random(), false, false, false]));
}

fn after_q<const P: bool>(
    rows: &mut Vec<Row>,
    random: &mut Xoshiro256PlusPlus,
    _: usize,
    high: usize,
) {
    rows.extend((0..=high).map(|at| [P, at == 0, false, false]));
    noise(rows, random, high);
}

fn before_r<const P: bool>(
    rows: &mut Vec<Row>,
    random: &mut Xoshiro256PlusPlus,
    _: usize,
    high: usize,
) {
    noise(rows, random, high);
    rows.extend((0..=high).map(|at| [P, false, at == high, false]));
}

fn between<const P: bool>(
    rows: &mut Vec<Row>,
    random: &mut Xoshiro256PlusPlus,
    low: usize,
    high: usize,
) {
    let length = random.random_range(low..=high);
    rows.extend((0..=length).map(|at| [P, at == 0, at == length, false]));
    noise(rows, random, low);
}

fn recurring(rows: &mut Vec<Row>, random: &mut Xoshiro256PlusPlus, _: usize, high: usize) {
    rows.push(P);
    rows.extend((0..random.random_range(0..high)).map(|_| QUIET));
}

fn responding(rows: &mut Vec<Row>, random: &mut Xoshiro256PlusPlus, low: usize, high: usize) {
    rows.push(P);
    rows.extend((1..random.random_range(low..high)).map(|_| QUIET));
    rows.push(S);
}

fn scoped<const RESPONDS: bool>(
    rows: &mut Vec<Row>,
    random: &mut Xoshiro256PlusPlus,
    low: usize,
    high: usize,
) {
    rows.push([false, true, false, false]);
    for _ in 0..random.random_range(1..6) {
        (if RESPONDS { responding } else { recurring })(rows, random, low, high);
    }
    rows.extend([[false, false, true, false], QUIET]);
}

/// Each with its past and its future formula. `A` and `B` are the bounds.
const PATTERNS: [(&str, Episode, [&str; 2]); 10] = [
    (
        "AbsentAQ",
        after_q::<false>,
        ["(once[0:B] q) -> ((!p) since q)", "q -> (always[0:B] (!p))"],
    ),
    (
        "AbsentBR",
        before_r::<false>,
        [
            "r -> (historically[0:B] (!p))",
            "(eventually[0:B] r) -> ((!p) until r)",
        ],
    ),
    (
        "AbsentBQR",
        between::<false>,
        [
            "(r && !q && (once q)) -> ((!p) since[A:B] q)",
            "(q && !r && (eventually r)) -> ((!p) until[A:B] r)",
        ],
    ),
    (
        "AlwaysAQ",
        after_q::<true>,
        ["(once[0:B] q) -> (p since q)", "q -> (always[0:B] p)"],
    ),
    (
        "AlwaysBR",
        before_r::<true>,
        [
            "r -> (historically[0:B] p)",
            "(eventually[0:B] r) -> (p until r)",
        ],
    ),
    (
        "AlwaysBQR",
        between::<true>,
        [
            "(r && !q && (once q)) -> (p since[A:B] q)",
            "(q && !r && (eventually r)) -> (p until[A:B] r)",
        ],
    ),
    ("RecurGLB", recurring, ["once[0:B] p", "eventually[0:B] p"]),
    (
        "RecurBQR",
        scoped::<false>,
        [
            "(r && !q && (once q)) -> ((once[0:B] (p || q)) since q)",
            "(q && !r && (eventually r)) -> ((eventually[0:B] (p || r)) until r)",
        ],
    ),
    (
        "RespondGLB",
        responding,
        [
            "(s -> (once[A:B] p)) && !((!s) since[B:$] p)",
            "p -> (eventually[A:B] s)",
        ],
    ),
    (
        "RespondBQR",
        scoped::<true>,
        [
            "(r && !q && (once q)) -> (((s -> (once[A:B] p)) && !((!s) since[B:$] p)) since q)",
            "(q && !r && (eventually r)) -> ((p -> (eventually[A:B] s)) until r)",
        ],
    ),
];

fn peer() -> PathBuf {
    let root = kept("peer");
    let mut install = Command::new(env!("CARGO"));
    if !root.join("bin/r2u2_cli").exists() {
        println!("Installing {PEER}, which needs Python's headers.");
        install
            .args(["install", "--locked", PEER, "--root"])
            .arg(&root)
            .env("R2U2_MAX_QUEUE_SLOTS", PEER_SLOTS);
        tool::run(&mut install, "cargo").unwrap();
    }
    root.join("bin/r2u2_cli")
}

/// Both tools read this one file.
fn write_trace(episode: Episode, low: usize, high: usize) -> PathBuf {
    let mut rows = Vec::new();
    let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
    while rows.len() < ROWS {
        episode(&mut rows, &mut random, low, high);
    }
    let path = kept(&format!("bound-{high}.csv"));
    let mut file = BufWriter::new(File::create(&path).unwrap());
    file.write_all(b"# p,q,r,s\n").unwrap();
    for [p, q, r, s] in rows.iter().map(|row| row.map(|bit| b'0' + u8::from(bit))) {
        file.write_all(&[p, b',', q, b',', r, b',', s, b'\n'])
            .unwrap();
    }
    file.flush().unwrap();
    path
}

/// The formula for R2U2, whose operators all have bounds: one that has none gets one longer than
/// any scope.
fn for_peer(formula: &str, is_past: bool, high: usize) -> String {
    let operators = [
        ("once", "O"),
        ("historically", "H"),
        ("since", "S"),
        ("eventually", "F"),
        ("always", "G"),
        ("until", "U"),
    ];

    let rename = |text: String, (ours, theirs): &(&str, &str)| {
        text.replace(&format!("{ours} "), &format!("{ours}[0:$] "))
            .replace(ours, theirs)
    };
    let formula = operators
        .iter()
        .fold(formula.to_owned(), rename)
        .replace('$', &(6 * high).to_string())
        .replace(':', ",");
    format!(
        "INPUT\n  p, q, r, s: bool;\n\n{}\n  {formula};\n",
        if is_past { "PTSPEC" } else { "FTSPEC" }
    )
}

/// The peer's command and ours, for a pattern at one bound.
fn commands(
    peer: &Path,
    module: &Path,
    (pattern, is_past): (&str, bool),
    high: usize,
    trace: &Path,
) -> (Command, Command) {
    let low = high * 3 / 10;
    let formula = pattern
        .replace('A', &low.to_string())
        .replace('B', &high.to_string());
    let file = kept(&format!("bound-{high}.mtl"));
    let text = format!("clock posedge clk;\nassert pattern: always ({formula});\n");
    std::fs::write(&file, text).unwrap();

    // The peer's compiler is written in Python, and is not timed.
    let directory = kept(&format!("bound-{high}"));
    std::fs::create_dir_all(&directory).unwrap();
    _ = std::fs::remove_file(directory.join("spec.bin"));
    std::fs::write(
        directory.join("spec.c2po"),
        for_peer(&formula, is_past, high),
    )
    .unwrap();
    std::fs::write(directory.join("spec.map"), "p:0\nq:1\nr:2\ns:3\n").unwrap();
    let mut compile = Command::new(peer);
    compile.args(["compile", "spec.c2po", "spec.map"]);
    tool::run(compile.current_dir(&directory), "").unwrap();

    let mut theirs = Command::new(peer);
    theirs.arg("run").arg(directory.join("spec.bin")).arg(trace);
    let mut ours = check(&[module, &file], trace, 1);
    ours.arg("--open-ended");
    (theirs, ours)
}

pub fn run() {
    let peer = peer();
    let module = kept("pattern.sv");
    std::fs::write(
        &module,
        "module pattern (input clk, p, q, r, s);\nendmodule\n",
    )
    .unwrap();
    println!(
        "Timescales, {ROWS} rows of CSV: nanoseconds of CPU time a row for r2u2_cli and rtlmon, at \
         bounds {BOUNDS:?}"
    );

    let mut least_lead = f64::MAX;
    let mut most_growth = 0f64;
    for (name, episode, formulas) in PATTERNS {
        let traces = BOUNDS.map(|high| write_trace(episode, high * 3 / 10, high));
        for (formula, tense) in formulas.into_iter().zip(["past", "future"]) {
            let mut commands = std::array::from_fn::<_, 3, _>(|at| {
                commands(
                    &peer,
                    &module,
                    (formula, tense == "past"),
                    BOUNDS[at],
                    &traces[at],
                )
            });

            let per_row = |cost: super::Cost| cost.cpu * 1e9 / ROWS as f64;
            let theirs = measure(1, commands.each_mut().map(|pair| &mut pair.0)).map(per_row);
            let ours = measure(9, commands.each_mut().map(|pair| &mut pair.1)).map(per_row);
            let lead = theirs
                .iter()
                .zip(ours)
                .map(|(theirs, ours)| theirs / ours)
                .fold(f64::MAX, f64::min);

            let cells = theirs
                .iter()
                .zip(ours)
                .map(|(theirs, ours)| format!("{theirs:>7.0}{ours:>6.1}"))
                .join("");
            println!(
                "  {name:<11}{tense:<7}{cells}   lead {lead:>5.1}   growth {:.2}",
                ours[2] / ours[0]
            );
            least_lead = least_lead.min(lead);
            most_growth = most_growth.max(ours[2] / ours[0]);
        }
    }

    println!(
        "  the least lead is {least_lead:.1} times (at least 12: {})",
        judged(least_lead >= 12.0)
    );
    println!(
        "  bound 1,000 costs at most {most_growth:.2} times bound 10 (at most 1.3: {})",
        judged(most_growth <= 1.3)
    );
}
