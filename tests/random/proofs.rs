//! Proofs of random properties over a design that plays one trace, held to the plain evaluator.

use itertools::Itertools;
use rand::SeedableRng;
use rand_xoshiro::Xoshiro256PlusPlus;

use super::grammar::Generator;
use super::reference::Reference;
use super::support::Scratch;
use super::{Case, Flavour, HORIZON, batches, case, trace, write_sources};

const LENGTH: usize = 24;
const BATCH: usize = 25;

/// Gives how many properties fail, and how many do not.
fn run_batch(flavour: Flavour, seed: u64) -> [usize; 2] {
    let random = Xoshiro256PlusPlus::seed_from_u64(!(seed * 4 + flavour as u64));
    let reach = if flavour == Flavour::LongBounds { 9 } else { 3 };
    let mut generator = Generator {
        random,
        reach,
        local: (false, false),
        is_mtl: flavour == Flavour::Mtl,
    };

    let trace = trace(&mut generator.random, LENGTH);
    let fits = |case: &Case| {
        LENGTH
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
    let (sources, texts) = write_sources(&scratch, &cases, flavour == Flavour::Mtl);

    // After the trace the reset stays on, so no attempt lasts for ever.
    let letters = trace.iter().enumerate().map(|(cycle, letter)| {
        let [a, b, c] = letter.bits.map(u8::from);
        format!(
            "t == {cycle} ? 6'b{}{a}{b}{c}{:02b} :",
            u8::from(letter.reset),
            letter.data
        )
    });

    let player = format!(
        "module top (input bit clk); bit rst, a, b, c; bit [1:0] d; bit [4:0] t = 0;\n\
         always @(posedge clk) if (t < {LENGTH}) t <= t + 1;\nassign {{rst, a, b, c, d}} = {} 6'b100000;",
        letters.format(" ")
    );
    scratch.write(
        "top.sv",
        format!(
            "{player}\n{}",
            scratch.read("top.sv").split_once('\n').unwrap().1
        ),
    );

    let mut output = scratch.rtlmon(&format!("prove {sources} --json --no-cross-check"));
    if output.status == 2 {
        assert!(output.stderr.contains("limit"), "{}", output.stderr);
        let refused = (0..BATCH).filter(|index| output.stderr.contains(&format!("top.p{index}: ")));
        output = scratch.rtlmon(&format!(
            "prove {sources} --json --no-cross-check {}",
            refused.map(|index| format!("--skip p{index}")).join(" ")
        ));
    }

    let proved = output.properties();
    let mut counts = [0; 2];
    for (index, case) in cases.iter().enumerate() {
        let (Some(result), reference) = (proved.get(&format!("p{index}")), Reference::new(&trace))
        else {
            continue;
        };

        let context = format!("batch {seed}: {}\n{result}\n{player}", texts[index]);
        let (first, statuses) = match case {
            Case::Assert(property) => (
                (0..LENGTH)
                    .filter_map(|start| reference.failure(property, start))
                    .min(),
                ["failed", "proved vacuous"],
            ),
            Case::Cover(sequence, _) => (
                (0..LENGTH)
                    .flat_map(|start| reference.match_ends(sequence, start))
                    .min(),
                ["covered", "uncovered"],
            ),
        };
        assert!(
            statuses[usize::from(first.is_none())]
                .split(' ')
                .any(|status| result["status"] == status),
            "{context}"
        );

        if let Some(cycle) = first {
            assert!(
                result["detail"]
                    .as_str()
                    .unwrap()
                    .split([' ', ',', ';'])
                    .nth(2)
                    == Some(&cycle.to_string()),
                "{cycle}: {context}"
            );
        }
        counts[usize::from(first.is_none())] += 1;
    }

    counts
}

#[test]
fn proofs_agree_with_the_plain_evaluator() {
    let flavours = [
        Flavour::Nested,
        Flavour::LongBounds,
        Flavour::Locals,
        Flavour::Mtl,
    ];

    let counts = batches(2)
        .cartesian_product(flavours)
        .map(|(seed, flavour)| run_batch(flavour, seed));
    let [failing, holding] = counts.fold([0; 2], |sum, counts| {
        [sum[0] + counts[0], sum[1] + counts[1]]
    });
    println!("{failing} properties fail where they should, and {holding} are proved");
    assert!(
        failing > 20 && holding > 20,
        "the comparison is too weak to mean much"
    );
}
