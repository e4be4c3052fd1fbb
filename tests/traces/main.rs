//! The trace readers and checkers, held to independent oracles on public files and on seeded random
//! input.

mod engines;
mod formulas;
mod inclusion;
mod mutation;
mod pools;
mod public;
mod scanners;
#[path = "../support/mod.rs"]
mod support;

use std::io::Cursor;

use rtlmon_frontend::Value;
use rtlmon_support::Result;
use rtlmon_trace_check::{Block, Resources, Source, Wanted, Waveform};
use support::mutation::{Random, seeds};

fn in_memory(name: &str, contents: impl AsRef<[u8]>) -> Source {
    Source::stream(name.as_ref(), Cursor::new(contents.as_ref().to_vec()))
}

/// For each wanted variable, its value at the end of each time in which that is new.
fn histories(
    waveform: Waveform,
    wanted: &[Wanted],
    resources: Resources,
) -> Result<Vec<Vec<(u64, Value)>>> {
    let mut histories = vec![Vec::new(); wanted.len()];
    waveform.read(wanted, resources, &mut |block: &Block| {
        for ((history, changes), wanted) in histories.iter_mut().zip(&block.changes).zip(wanted) {
            changes.iter().for_each(|change| {
                note(
                    history,
                    block.times[change.step as usize],
                    block.value(change, wanted.ty.width),
                )
            });
        }
        Ok(true)
    })?;
    Ok(histories)
}

fn in_four_states(digit: char) -> char {
    match digit.to_ascii_lowercase() {
        'h' => '1',
        'l' => '0',
        'u' | 'w' | '-' => 'x',
        digit => digit,
    }
}

fn note<T: PartialEq>(history: &mut Vec<(u64, T)>, time: u64, value: T) {
    history.pop_if(|last| last.0 == time);
    if history.last().is_none_or(|last| last.1 != value) {
        history.push((time, value));
    }
}
