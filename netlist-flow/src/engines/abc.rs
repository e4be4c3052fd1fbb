//! ABC's engines, each run on one target.

use std::process::Command;
use std::time::Instant;

use itertools::Itertools;
use rtlmon_support::Result;
use rtlmon_support::tool::{self, WorkDirectory};

use super::Said;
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
    let inputs = plain.input().var();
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

    let number = |lit: Lit| lit.var() * 2 + usize::from(lit.is_negated());
    let last = plain.size() - 1;
    let first_gate = inputs + latches.len() + 2;
    let header = format!(
        "aig {last} {inputs} {} 1 {}\n",
        latches.len() + 1,
        plain.size() - first_gate
    );

    let lines = plain
        .latches()
        .map(|latch| latch.1)
        .chain([target.through(&copies)])
        .map(|lit| format!("{}\n", number(lit)));

    let mut bytes = (header + &lines.collect::<String>()).into_bytes();
    for var in first_gate..plain.size() {
        let Node::And(low, high) = plain[var] else {
            unreachable!("gates come last")
        };
        for delta in [var * 2 - number(high), number(high) - number(low)] {
            leb128::write::unsigned(&mut bytes, delta as u64).expect("it is written to memory");
        }
    }

    (bytes, free)
}

pub fn number_after(said: &str, words: &str) -> Option<usize> {
    said.rsplit_once(words)?
        .1
        .split(|c: char| !c.is_ascii_digit())
        .next()?
        .parse()
        .ok()
}

/// What ABC prints for its commands, by the time that it `is_late`.
pub fn say(work: &WorkDirectory, commands: &str, is_late: impl Fn() -> bool) -> Result<String> {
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
) -> Result<Said> {
    let work = WorkDirectory::new()?;
    let (bytes, free) = aiger(aig, target);
    work.write("goal.aig", bytes)?;

    let commands = format!("read goal.aig; {script}; write_status goal.status");
    let said = say(&work, &commands, || is_moot() || Instant::now() > deadline)?;
    let status = work.read_text("goal.status").unwrap_or_default();
    let lines = status.lines().collect_vec();
    Ok(
        match lines.first().and_then(|line| line.split(' ').next()) {
            Some("snl_UNSAT") => Said::Unreachable,
            Some("snl_SAT") if lines.len() >= 3 => {
                let steps =
                    lines[2]
                        .as_bytes()
                        .chunks(free.len() + 1)
                        .enumerate()
                        .map(|(step, digits)| {
                            free.iter()
                                .zip(digits)
                                .filter(|&(&var, &digit)| digit == b'1' && aig.is_free(var, step))
                                .map(|(&var, _)| var)
                                .collect()
                        });
                Said::Reached(Trace {
                    steps: steps.collect(),
                    loop_start: None,
                })
            }
            _ => Said::Unknown(
                number_after(&said, "No output asserted in ")
                    .filter(|_| script.starts_with("bmc"))
                    .unwrap_or(0),
            ),
        },
    )
}
