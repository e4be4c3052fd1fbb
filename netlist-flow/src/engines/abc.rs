//! ABC's engines, each run on one target.

use std::process::Command;
use std::time::Instant;

use itertools::Itertools;
use rtlmon_support::Result;
use rtlmon_support::tool::{self, WorkDirectory};

use super::Finding;
use crate::aig::{Aig, Lit, Node, Var};
use crate::trace::Trace;

/// The graph in binary AIGER, whose latches start at 0, and what each of its inputs stands for.
pub fn aiger(aig: &Aig, target: Lit) -> (Vec<u8>, Vec<Var>) {
    let vars = aig.support([target]);
    let mut plain = Aig::default();
    let free = vars
        .iter()
        .copied()
        .filter(|&var| aig.is_free(var, 0))
        .collect_vec();
    let mut copies = vec![Lit::FALSE; aig.size()];
    free.iter().for_each(|&var| copies[var] = plain.input());

    // ABC wants an input and a latch in any case.
    plain.input();
    let is_later = plain.before(Lit::TRUE, false);
    let latches = vars
        .iter()
        .filter(|&&var| aig.is_latch(var))
        .map(|&var| (var, plain.latch(Some(false))))
        .collect_vec();

    for &(var, latch) in &latches {
        let Node::Latch { initial, .. } = aig[var] else {
            unreachable!("filtered")
        };
        copies[var] = initial.map_or_else(
            || plain.mux(is_later, latch, copies[var]),
            |value| latch.negated_if(value),
        );
    }

    for &var in vars
        .iter()
        .filter(|&&var| matches!(aig[var], Node::And(..)))
    {
        copies[var] = plain.copy(aig[var], &copies);
    }

    for &(var, latch) in &latches {
        let Node::Latch { next, initial } = aig[var] else {
            unreachable!("filtered")
        };
        plain.drive(
            latch,
            next.through(&copies).negated_if(initial == Some(true)),
        );
    }

    (encode(&plain, target.through(&copies)), free)
}

/// The graph must have its inputs first, then its latches, and then its gates.
fn encode(plain: &Aig, output: Lit) -> Vec<u8> {
    let number = |lit: Lit| lit.var() * 2 + usize::from(lit.is_negated());
    let last = plain.size() - 1;
    let inputs = (1..=last)
        .take_while(|&var| plain[var] == Node::Input)
        .count();
    let latches = plain.latches().count();
    let first_gate = 1 + inputs + latches;
    let mut text = format!(
        "aig {last} {inputs} {latches} 1 {}\n",
        plain.size() - first_gate
    );
    for lit in plain.latches().map(|(_, next, _)| next).chain([output]) {
        text += &format!("{}\n", number(lit));
    }

    let mut bytes = text.into_bytes();
    for var in first_gate..plain.size() {
        let Node::And(low, high) = plain[var] else {
            unreachable!("gates come last")
        };
        for delta in [var * 2 - number(high), number(high) - number(low)] {
            leb128::write::unsigned(&mut bytes, delta as u64).expect("it is written to memory");
        }
    }

    bytes
}

pub fn number_after(output: &str, words: &str) -> Option<usize> {
    output
        .rsplit_once(words)?
        .1
        .split(|c: char| !c.is_ascii_digit())
        .next()?
        .parse()
        .ok()
}

/// What ABC prints for its commands, by the time that it `is_late`.
pub fn output_of(
    work: &WorkDirectory,
    commands: &str,
    is_late: impl Fn() -> bool,
) -> Result<String> {
    work.run_until(
        Command::new(tool::abc()).args(["-s", "-q", commands]),
        "yosys",
        is_late,
    )
}

/// Runs a script that keeps the inputs as they are, until the deadline or until `is_moot`.
pub(super) fn run(
    aig: &Aig,
    target: Lit,
    script: &str,
    deadline: Instant,
    is_moot: impl Fn() -> bool,
) -> Result<Finding> {
    let work = WorkDirectory::new()?;
    let (bytes, free) = aiger(aig, target);
    work.write("query.aig", bytes)?;

    let commands = format!("read query.aig; {script}; write_status query.status");
    let output = output_of(&work, &commands, || is_moot() || Instant::now() > deadline)?;
    let status = work.read_text("query.status").unwrap_or_default();
    let lines = status.lines().collect_vec();
    Ok(
        match lines.first().and_then(|line| line.split(' ').next()) {
            Some("snl_UNSAT") => Finding::Unreachable,
            Some("snl_SAT") if lines.len() >= 3 => {
                Finding::Reached(counterexample(aig, &free, lines[2]))
            }
            _ if script.starts_with("bmc") => {
                Finding::Undecided(number_after(&output, "No output asserted in ").unwrap_or(0))
            }
            _ => Finding::Undecided(0),
        },
    )
}

/// For each step there is a digit for each of the `free` nodes, and one for the spare input.
fn counterexample(aig: &Aig, free: &[Var], digits: &str) -> Trace {
    let ones = |(step, digits): (usize, &[u8])| {
        let is_one = |&(&var, &digit): &(&Var, &u8)| digit == b'1' && aig.is_free(var, step);
        free.iter()
            .zip(digits)
            .filter(is_one)
            .map(|(&var, _)| var)
            .collect()
    };
    let steps = digits.as_bytes().chunks(free.len() + 1);
    Trace::finite(steps.enumerate().map(ones).collect())
}
