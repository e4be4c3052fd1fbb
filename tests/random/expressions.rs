//! Random expressions of mixed widths and signs, with Icarus as the oracle for their values.

use itertools::Itertools;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::batches;
use crate::support::Scratch;

const VARIABLES: [(&str, &str, usize); 8] = [
    ("a", "", 1),
    ("b", "[3:0]", 4),
    ("c", "signed [3:0]", 4),
    ("d", "[0:8]", 9),
    ("e", "signed [32:0]", 33),
    ("f", "[69:6]", 64),
    ("g", "signed [69:0]", 70),
    ("h", "[130:0]", 131),
];
const EXPRESSIONS: usize = 120;
const CYCLES: usize = 24;

/// With `is_defined`, it has no X or Z unless a variable has.
fn expression(random: &mut Xoshiro256PlusPlus, depth: u32, is_defined: bool) -> String {
    let pick = |random: &mut Xoshiro256PlusPlus, words: &'static str| {
        *words.split(' ').collect_vec().choose(random).unwrap()
    };
    let inner = |random: &mut Xoshiro256PlusPlus| expression(random, depth - 1, is_defined);
    if depth == 0 {
        return match random.random_range(0..10) {
            0 => pick(
                random,
                "32'sd3 4'sd9 8'hf0 1'b1 3'd0 (-32'sd2) 65'h1_0000_0000_0000_0001",
            )
            .to_owned(),
            1 => pick(
                random,
                "d[2:5] f[40:9] g[69] h[b+:9] h[b+8'd20-:7] d[b[2:0]] e[b] d[b[1:0]+:3] f[b+7'd6]",
            )
            .to_owned(),
            2 if !is_defined => pick(random, "4'b1x0z b[c] d[b] f[d+:5] e[c-:3]").to_owned(),
            _ => VARIABLES.choose(random).unwrap().0.to_owned(),
        };
    }

    match random.random_range(0..12) {
        0 => format!(
            "({}{})",
            pick(random, "- ~ ! & | ^ ~& ~| ~^"),
            inner(random)
        ),
        // Icarus keeps a Z that both arms have under an unknown condition, where table 11-20 gives
        // X.
        1 => format!(
            "({} ? ~{} : {})",
            pick(random, "a b[0] (c<0)"),
            inner(random),
            inner(random)
        ),
        2 => format!("{{{}, {{2{{{}}}}}}}", inner(random), inner(random)),
        3 => format!("{}({})", pick(random, "$signed $unsigned"), inner(random)),
        4 => format!(
            "({} {} {})",
            inner(random),
            pick(random, "<< >> <<< >>>"),
            pick(random, "a b c d")
        ),
        5 if is_defined => format!(
            "({} {} {})",
            pick(random, "b c d e"),
            pick(random, "/ %"),
            pick(random, "(c|4'sd1) (b|4'd2) (e|33'sd4)")
        ),
        5 => format!(
            "({} {} {})",
            pick(random, "b c d e"),
            pick(random, "/ %"),
            pick(random, "b c e")
        ),
        _ => format!(
            "({} {} {})",
            inner(random),
            pick(random, "+ - * & | ^ ~^ == != === !== < <= > >= && ||"),
            inner(random)
        ),
    }
}

fn value(random: &mut Xoshiro256PlusPlus, width: usize, is_defined: bool) -> String {
    let digits = if is_defined {
        ["01", "0", "1", "0001"]
    } else {
        ["01", "0001", "01", "00001111xz"]
    }
    .choose(random)
    .unwrap()
    .as_bytes();
    format!(
        "{width}'b{}",
        (0..width)
            .map(|_| char::from(*digits.choose(random).unwrap()))
            .join("")
    )
}

/// Where an X may come from.
#[derive(Clone, Copy, PartialEq)]
enum Unknowns {
    Nowhere,
    /// Results are then compared after a cast to two states, as a condition's truth is.
    Expressions,
    VariablesToo,
}

/// Icarus computes each expression into a register. An assertion then says that the expression
/// equals the register.
fn run_batch(seed: u64, unknowns: Unknowns) {
    let is_defined = unknowns != Unknowns::VariablesToo;
    let is_cast = unknowns == Unknowns::Expressions;
    let top_bit = |index: usize| [79, 2, 299][index % 7 % 3];

    let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
    let expressions = (0..EXPRESSIONS)
        .map(|index| {
            expression(
                &mut random,
                1 + index as u32 % 3,
                unknowns == Unknowns::Nowhere,
            )
        })
        .collect_vec();

    let inputs = VARIABLES
        .iter()
        .map(|(name, ty, _)| format!("{ty} {name}"))
        .chain((0..EXPRESSIONS).map(|index| format!("[{}:0] r{index}", top_bit(index))))
        .collect_vec();

    let assertions = (0..EXPRESSIONS)
        .map(|index| {
            let kind = if is_cast { "bit" } else { "logic" };
            let value = format!("t{index}'($bits(r{index})'({}))", expressions[index]);
            format!(
                "typedef {kind} [{}:0] t{index};\np{index}: assert property (@(posedge clk) \
                 {value} === r{index});\n",
                top_bit(index)
            )
        })
        .join("");

    let top = format!(
        "module top (input logic clk, {});\n{assertions}endmodule\n",
        inputs
            .iter()
            .map(|input| format!("input logic {input}"))
            .join(", ")
    );

    let through = if is_cast { "two_states" } else { "" };
    let compute = (0..EXPRESSIONS)
        .map(|index| {
            format!(
                "r{index} = {}; r{index} = {through}(r{index});\n",
                expressions[index]
            )
        })
        .join("");

    let mut cycle = |_| {
        format!(
            "{} step;\n",
            VARIABLES
                .iter()
                .map(|(name, _, width)| format!(
                    "{name} = {};",
                    value(&mut random, *width, is_defined)
                ))
                .join(" ")
        )
    };

    let bench = format!(
        "module tb;\nreg clk = 0;\n{}\n\
         function [299:0] two_states(input [299:0] value);\n\
         for (int at = 0; at < 300; at++) two_states[at] = value[at] === 1'b1;\nendfunction\n\
         top dut (.*, .rtlmon_fail());\ntask step; begin\n{compute}#1 if (dut.rtlmon_fail !== 0) $display(\"fails %b\", dut.rtlmon_fail);\n\
         clk = 1; #1 clk = 0; #1; end endtask\ninitial begin $dumpfile(\"../trace.vcd\"); $dumpvars(1, tb);\n{}end\nendmodule\n",
        inputs
            .iter()
            .map(|input| format!("reg {input};"))
            .join("\n"),
        (0..CYCLES).map(&mut cycle).join("")
    );
    let scratch = Scratch::with(&[("top.sv", &top), ("tb.sv", &bench)]);
    scratch.rtlmon("gen top.sv -o out").exits(0);
    scratch
        .tool("out", "iverilog -g2012 -s tb -o bench -f files.f ../tb.sv")
        .exits(0);

    let printed = scratch.tool("out", "vvp -n bench").exits(0).stdout;
    let checked = scratch.rtlmon("check top.sv --trace trace.vcd --json");
    assert_eq!(checked.json()["cycles"], CYCLES);
    for (name, property) in checked.properties() {
        assert_eq!(
            property["status"], "passed",
            "batch {seed}, {name}: {}",
            property["terms"]
        );
    }

    if is_defined {
        let wrong = printed
            .lines()
            .filter_map(|line| line.strip_prefix("fails "))
            .flat_map(|bits| bits.bytes().rev().positions(|bit| bit != b'0'));
        assert_eq!(
            wrong
                .unique()
                .map(|index| &expressions[index])
                .collect_vec(),
            [""; 0],
            "batch {seed}: hardware differs"
        );
    }
}

#[test]
fn four_state_values_in_check() {
    batches(3)
        .take(100)
        .for_each(|seed| run_batch(seed, Unknowns::VariablesToo));
}

#[test]
fn two_state_values_in_check_and_in_hardware() {
    batches(3)
        .take(100)
        .for_each(|seed| run_batch(seed, Unknowns::Nowhere));
}

#[test]
fn an_x_that_an_expression_makes_is_the_same_in_hardware() {
    batches(3)
        .take(100)
        .for_each(|seed| run_batch(seed, Unknowns::Expressions));
}
