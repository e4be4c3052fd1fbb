//! Seeded random properties, on which the plain evaluator, the offline engine and the generated
//! Verilog must agree.
//!
//! `RTLMON_BATCHES=FIRST..END` chooses the batches of each test. `make soak` runs many more than
//! `make test`.

mod expressions;
mod grammar;
mod proofs;
mod reference;
#[path = "../support/mod.rs"]
mod support;

use std::collections::BTreeMap;

use itertools::Itertools;
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use rayon::prelude::*;

use grammar::{Bool, Generator, Printer, Prop, Seq};
use reference::{Letter, Reference};
use support::{Flags, Scratch, Stimulus, field_of_failures};

const BATCH: usize = 50;
/// The plain evaluator follows matches up to this position.
const HORIZON: usize = 127;

pub fn batches(quick: u64) -> std::ops::Range<u64> {
    let chosen = std::env::var("RTLMON_BATCHES").ok();
    chosen
        .as_deref()
        .and_then(|range| range.split_once(".."))
        .map_or(0..quick, |(first, end)| {
            first.parse().unwrap()..end.parse().unwrap()
        })
}

#[derive(Clone, Copy, PartialEq)]
enum Flavour {
    Nested,
    LongBounds,
    Locals,
    Mtl,
}

enum Case {
    Assert(Prop),
    /// With `true`, every match counts and not only an attempt's first.
    Cover(Seq, bool),
}

/// Runs of equal values, so that long repetitions match and long waits expire.
fn trace(random: &mut Xoshiro256PlusPlus, length: usize) -> Vec<Letter> {
    let mut flips = || [0; 2].map(|_| [0.04, 0.2, 0.5, 0.9][random.random_range(0..4)]);
    let flips = [flips(), flips(), flips()];
    let mut bits = [true, false, true];
    let resets = random.random_range(0..3) as f64 * 0.015;
    let letter = |_| {
        bits = std::array::from_fn(|index| {
            bits[index] ^ random.random_bool(flips[index][usize::from(bits[index])])
        });
        Letter {
            bits,
            data: random.random_range(0..4),
            reset: random.random_bool(resets),
        }
    };
    (0..length).map(letter).collect()
}

fn stimulus(trace: &[Letter]) -> Stimulus {
    let bits = ["a", "b", "c"]
        .into_iter()
        .enumerate()
        .map(|(index, name)| {
            (
                name.to_owned(),
                1,
                trace.iter().map(|l| l.bits[index].into()).collect(),
            )
        });

    let others = [
        ("d".to_owned(), 2, trace.iter().map(|l| l.data).collect()),
        (
            "rst".to_owned(),
            1,
            trace.iter().map(|l| l.reset.into()).collect(),
        ),
    ];
    Stimulus(bits.chain(others).collect())
}

fn case(generator: &mut Generator, flavour: Flavour) -> Case {
    let depth = generator
        .random
        .random_range(1..=if flavour == Flavour::LongBounds { 2 } else { 3 });
    if flavour == Flavour::Locals || flavour == Flavour::Mtl && generator.random.random_bool(0.2) {
        let first = if flavour == Flavour::Mtl {
            Bool::Constant(true)
        } else {
            generator.boolean()
        };
        generator.local = (true, flavour == Flavour::Locals);
        let body = generator.property(depth - 1);
        generator.local = (false, false);
        return Case::Assert(Prop::Implication(
            Seq::Assign(Seq::Bool(first).into(), false),
            true,
            body.into(),
        ));
    }

    match generator.random.random_range(0..12) {
        0 if flavour != Flavour::Mtl => {
            Case::Cover(generator.sequence(2), generator.random.random())
        }
        _ => Case::Assert(generator.property(depth)),
    }
}

/// Writes the sources, and gives their names and the text of each case.
fn write_sources(scratch: &Scratch, cases: &[Case], is_mtl: bool) -> (&'static str, Vec<String>) {
    let mut printer = Printer {
        declarations: Vec::new(),
        is_mtl,
    };
    let line = |(index, case): (usize, &Case)| match case {
        Case::Assert(property) if is_mtl => {
            format!("assert p{index}: always {};", printer.property(property))
        }
        Case::Assert(property) => format!(
            "property q{index}; bit [1:0] x; {}; endproperty p{index}: assert property (q{index});",
            printer.property(property)
        ),
        Case::Cover(sequence, is_every) => format!(
            "p{index}: cover {} ({});",
            if *is_every { "sequence" } else { "property" },
            printer.sequence(sequence)
        ),
    };

    let lines = cases.iter().enumerate().map(line).collect_vec();
    let all = lines.join("\n");
    let header = "module top (input bit clk, rst, a, b, c, input bit [1:0] d);";
    if is_mtl {
        scratch.write("top.sv", format!("{header}\nendmodule\n"));
        scratch.write(
            "top.mtl",
            format!("module top; clock posedge clk; reset rst;\n{all}\n"),
        );
        return ("top.sv top.mtl", lines);
    }

    let declarations = printer.declarations.join("\n");
    scratch.write(
        "top.sv",
        format!(
            "{header}\ndefault clocking @(posedge clk); \
             endclocking\ndefault disable iff (rst);\n{declarations}\n{all}\nendmodule\n"
        ),
    );
    ("top.sv", lines)
}

/// What the monitors flag. Those that would be too large are left out.
fn hardware(
    scratch: &Scratch,
    sources: &str,
    flags: &str,
    stimulus: &Stimulus,
) -> BTreeMap<String, Flags> {
    let command = format!("gen {sources} -o out {flags}");
    let first = scratch.rtlmon(&command);
    if first.status != 0 {
        let errors = first
            .stderr
            .lines()
            .filter(|line| line.contains("× ") || line.starts_with("error: "))
            .collect_vec();
        assert!(
            errors.iter().all(|line| line.contains("limit"))
                && (1..BATCH / 4).contains(&errors.len()),
            "{}",
            first.stderr
        );

        let skips = errors
            .iter()
            .map(|line| {
                format!(
                    "--skip {}",
                    line.split("top.")
                        .filter_map(|rest| rest.split_once(": "))
                        .last()
                        .unwrap()
                        .0
                )
            })
            .join(" ");
        scratch.rtlmon(&format!("{command} {skips}")).exits(0);
    }

    scratch.icarus("out", stimulus)
}

/// The first of the cycles after power-up and after each reset.
fn firsts(cycles: &[u64], trace: &[Letter]) -> Vec<u64> {
    cycles
        .iter()
        .copied()
        .unique_by(|&cycle| {
            trace[..cycle as usize]
                .iter()
                .rposition(|letter| letter.reset)
        })
        .collect()
}

/// Gives how many properties were compared in hardware too, and how many of all failed somewhere.
fn run_batch(flavour: Flavour, seed: u64) -> (usize, usize) {
    let (reach, length) = if flavour == Flavour::LongBounds {
        (22, 76)
    } else {
        (3, 32)
    };

    let random = Xoshiro256PlusPlus::seed_from_u64(seed * 4 + flavour as u64);
    let mut generator = Generator {
        random,
        reach,
        local: (false, false),
        is_mtl: flavour == Flavour::Mtl,
    };

    let trace = trace(&mut generator.random, length);
    let fits = |case: &Case| {
        length
            + if let Case::Assert(property) = case {
                property.span()
            } else {
                0
            }
            < HORIZON
    };
    let cases = std::iter::repeat_with(|| case(&mut generator, flavour))
        .filter(fits)
        .take(BATCH)
        .collect_vec();

    let scratch = Scratch::with(&[]);
    let stimulus = stimulus(&trace);
    let (sources, texts) = write_sources(&scratch, &cases, flavour == Flavour::Mtl);
    scratch.write("trace.vcd", stimulus.vcd());

    let offline = scratch
        .rtlmon(&format!(
            "check {sources} --trace trace.vcd --json --max-failures all {}",
            ["", "--as-hardware"][seed as usize % 2]
        ))
        .properties();

    let detects_first = seed % 3 == 2;
    let lines = [
        "--ram-from never",
        "--ram-from 5",
        "--ram-from 6 --family xilinx",
        "--ram-from 9 --family ecp5 --slots 3",
    ][seed as usize / 3 % 4];

    let monitors = hardware(
        &scratch,
        sources,
        &format!(
            "{lines} --detect {}",
            if detects_first { "first" } else { "every" }
        ),
        &stimulus,
    );

    let mut counts = (0, 0);
    for (index, case) in cases.iter().enumerate() {
        let reference = Reference::new(&trace);
        let name = format!("p{index}");
        let context = format!(
            "batch {seed}: {}\n{:?}",
            texts[index],
            stimulus
                .0
                .iter()
                .map(|input| (&input.0, input.2.iter().join("")))
                .collect_vec()
        );

        let checked = &offline[&name];
        let flags = monitors.get(&name).filter(|flags| !flags.has_overflowed);
        counts.0 += usize::from(flags.is_some());

        let property = match case {
            Case::Assert(property) => property,
            Case::Cover(sequence, is_every) => {
                let ends = |start| {
                    reference
                        .match_ends(sequence, start)
                        .into_iter()
                        .take(if *is_every { length } else { 1 })
                };

                let hits = (0..length)
                    .flat_map(ends)
                    .map(|cycle| cycle as u64)
                    .sorted()
                    .dedup()
                    .collect_vec();
                assert_eq!(checked["hit_count"], hits.len(), "{context}");
                assert!(
                    flags.is_none_or(|flags| flags.cycles == hits),
                    "{context}\n{flags:?}, not {hits:?}"
                );
                continue;
            }
        };

        let failures = (0..length)
            .filter_map(|start| Some((reference.failure(property, start)? as u64, start as u64)));
        let (cycles, starts): (Vec<u64>, Vec<u64>) =
            failures.sorted().dedup_by(|a, b| a.0 == b.0).unzip();
        let is_pending = (0..length).any(|start| reference.is_pending(property, start));
        counts.1 += usize::from(!cycles.is_empty());
        assert_eq!(
            (
                field_of_failures(checked, "cycle"),
                field_of_failures(checked, "start_cycle")
            ),
            (cycles.clone(), starts),
            "{context}"
        );
        assert_eq!(checked["pending"], is_pending, "{context}");
        let Some(flags) = flags else { continue };
        assert_eq!(
            firsts(&flags.cycles, &trace),
            firsts(&cycles, &trace),
            "{context}"
        );

        if !detects_first && property.has_allowance() {
            assert!(
                cycles.iter().all(|cycle| flags.cycles.contains(cycle)),
                "{context}\n{flags:?} misses one of {cycles:?}"
            );
        } else if !detects_first {
            assert_eq!(flags.cycles, cycles, "{context}");
        }

        assert!(
            !cycles.is_empty() || flags.is_pending == is_pending,
            "{context}\npending differs in hardware"
        );
    }

    counts
}

fn agree(flavour: Flavour) {
    let counts: Vec<_> = batches(12)
        .into_par_iter()
        .map(|seed| run_batch(flavour, seed))
        .collect();
    let all = counts.len() * BATCH;
    let in_hardware = counts.iter().map(|count| count.0).sum::<usize>();
    let failing = counts.iter().map(|count| count.1).sum::<usize>();
    println!(
        "{all} properties agree; {in_hardware} of them also in hardware; \
         {failing} fail on their trace"
    );
    assert!(
        in_hardware * 2 > all && failing * 5 > all && failing < all,
        "the comparison is too weak to mean much"
    );
}

#[test]
fn nested_operators() {
    agree(Flavour::Nested);
}

#[test]
fn long_bounds() {
    agree(Flavour::LongBounds);
}

#[test]
fn local_variables() {
    agree(Flavour::Locals);
}

#[test]
fn mtl_formulas() {
    agree(Flavour::Mtl);
}
