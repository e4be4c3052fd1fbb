//! Which inputs are clocks and resets: as the bench says, or as the properties and the ports' names show.

use rtlmon_frontend::ast::{Direction, Name};
use rtlmon_frontend::{Design, Diagnostic, Expr, Op, Result, Schedule, Value};

use crate::bench::{Bench, Level};

/// In picoseconds. Inferred clocks get periods with no small common multiple, so that every phase comes up.
const PERIODS: [u64; 6] = [10_000, 14_000, 22_000, 26_000, 34_000, 38_000];
const RESET_CYCLES: u64 = 4;

#[derive(Debug, Clone)]
pub(crate) struct ClockPlan {
    pub port: Name,
    /// In picoseconds.
    pub half_period: u64,
}

#[derive(Debug, Clone)]
pub(crate) struct ResetPlan {
    pub port: Name,
    pub is_active_high: bool,
    pub cycles: u64,
}

/// Whether one of the words in a name is among `words`, with or without an `a` before it or an `n` after it.
fn is_called(name: &str, words: &[&str]) -> bool {
    let is_word = |word: &str| {
        words.iter().any(|known| {
            ["", "a", "n", "h", "p", "s"].iter().any(|prefix| {
                word.strip_prefix(prefix)
                    .and_then(|rest| rest.strip_prefix(known))
                    .is_some_and(|rest| matches!(rest, "" | "n" | "b" | "ni") || rest.parse::<u8>().is_ok())
            })
        })
    };
    let lower = name.to_lowercase();
    lower.split('_').any(is_word)
        && !lower
            .split('_')
            .any(|word| matches!(word, "en" | "enable" | "sel" | "div" | "req" | "gate" | "value" | "val"))
}

fn looks_active_low(name: &str) -> bool {
    name.to_lowercase().split('_').any(|word| {
        matches!(word, "n" | "ni" | "b" | "l" | "nrst" | "nreset") || word.ends_with("tn") || word.ends_with("tb")
    })
}

pub(crate) fn inputs<'d>(design: &'d Design) -> impl Iterator<Item = Name> + 'd {
    design.top_ports().into_iter().filter(|port| port.direction == Direction::Input).map(|port| port.name)
}

pub(crate) fn check_input(bench: &Bench, design: &Design, name: &toml::Spanned<String>) -> Result<Name> {
    let missing = || {
        bench
            .file
            .place(name)
            .error(format!("`{}` has no input `{}`", design.top().name, name.get_ref()))
            .suggest(name.get_ref(), inputs(design))
    };
    inputs(design).find(|input| input == name.get_ref()).ok_or_else(missing)
}

/// Whether the top has no inputs, and so must make its own clock.
pub(crate) fn drives_itself(design: &Design) -> bool {
    inputs(design).next().is_none()
}

/// The first clock is the one whose cycles are counted. `bit_inputs` are the top's inputs of one bit.
pub(crate) fn clocks(
    bench: &Bench,
    design: &Design,
    bit_inputs: &[Name],
    resets: &[ResetPlan],
) -> Result<Vec<ClockPlan>> {
    let mut named: Vec<(Name, Option<u64>)> = Vec::new();
    for entry in &bench.contents.clock {
        named.push((check_input(bench, design, &entry.port)?, bench.period(entry)?));
    }
    let mut add = |port: &Name, period: Option<u64>| match named.iter_mut().find(|known| known.0 == *port) {
        Some(known) => known.1 = known.1.or(period),
        None if resets.iter().any(|reset| reset.port == *port) => {}
        None => named.push((port.clone(), period)),
    };
    for assertion in &design.assertions {
        let Schedule::Clocked(clock) = assertion.schedule else { continue };
        let period = design.periods.iter().find(|period| period.0 == clock).map(|period| period.1);
        design.top_input(clock.signal).into_iter().for_each(|input| add(&input.name, period));
    }
    if bench.contents.clock.is_empty() {
        bit_inputs.iter().filter(|name| is_called(name, &["clk", "clock"])).for_each(|name| add(name, None));
    }
    if named.is_empty()
        && !drives_itself(design)
        && design.assertions.iter().any(|assertion| matches!(assertion.schedule, Schedule::Clocked(_)))
    {
        let error = Diagnostic::new(format!("cannot tell which input of `{}` is its clock", design.top().name));
        return Err(error.help("name it in a bench file: [[clock]] port = \"...\""));
    }
    let plan = |((port, period), default): ((Name, Option<u64>), &u64)| ClockPlan {
        port,
        half_period: period.map_or(*default, |period| period / 1_000) / 2,
    };
    Ok(named.into_iter().zip(PERIODS.iter().cycle()).map(plan).collect())
}

/// The value of an expression if one top-level input is `level` and every other signal is unknown.
fn value_with(design: &Design, root: Expr, input: &Name, level: bool) -> Value {
    design.graph.evaluate(root, |_, node| {
        let unknown = Value::filled(node.width, rtlmon_frontend::Bit::X);
        match &node.op {
            Op::Constant(value) => value.clone(),
            &Op::Signal(signal) => match design.signal(signal) {
                signal if signal.is_top_input && signal.name == *input => Value::new(node.width, level.into()),
                signal => signal.source.map_or(unknown, |source| value_with(design, source, input, level)),
            },
            _ => unknown,
        }
    })
}

pub(crate) fn resets(bench: &Bench, design: &Design, bit_inputs: &[Name]) -> Result<Vec<ResetPlan>> {
    let stated = bench.contents.reset.iter().map(|entry| {
        let (is_active_high, cycles) = (entry.active == Level::High, entry.cycles.unwrap_or(RESET_CYCLES));
        Ok(ResetPlan { port: check_input(bench, design, &entry.port)?, is_active_high, cycles })
    });
    if !bench.contents.reset.is_empty() {
        return stated.collect();
    }
    let conditions: std::collections::BTreeSet<Expr> =
        design.assertions.iter().map(|assertion| assertion.disable).collect();
    let disabling_level = |name: &Name| {
        let only = |&condition: &Expr| {
            let [low, high] = [false, true].map(|level| value_with(design, condition, name, level).is_true());
            (low != high).then(|| (high, design.origins([condition]).len() == 1))
        };
        conditions.iter().filter_map(only).max_by_key(|(_, is_alone)| *is_alone)
    };
    let is_named = |name: &Name| is_called(name, &["rst", "reset"]);
    let has_named = bit_inputs.iter().any(is_named);
    let inferred = |name: &Name| {
        let is_active_high = match disabling_level(name) {
            Some((level, is_alone)) if is_named(name) || is_alone && !has_named => level,
            _ if is_named(name) => !looks_active_low(name),
            _ => return None,
        };
        Some(ResetPlan { port: name.clone(), is_active_high, cycles: RESET_CYCLES })
    };
    let is_free = |name: &&Name| bench.contents.inputs.keys().all(|stated| stated.get_ref() != name.as_str());
    Ok(bit_inputs.iter().filter(is_free).filter_map(inferred).collect())
}
