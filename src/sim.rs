//! `rtlmon sim`

use std::ops::RangeInclusive;
use std::path::PathBuf;

use itertools::Itertools;
use rtlmon_frontend::{Design, Elaborator, Result};
use rtlmon_monitor_gen::write_file;
use rtlmon_sim_harness::{Plan, RegressionOptions, Simulator, Window};

use crate::load::{self, MonitorArguments, ReportArguments, SourceArguments, parse_seeds, show_seeds};
use crate::report::{self, Lead, Results};
use crate::{Errors, Outcome};

/// Simulate the design and its monitors under Verilator, with seeded random stimulus
#[derive(clap::Args)]
#[command(after_help = "Example: rtlmon sim fifo.sv --seeds 1..8 --cycles 50000")]
pub struct Arguments {
    /// One seed, or a range that includes both ends
    #[arg(long, value_name = "N|A..B", default_value = "1..8", value_parser = parse_seeds)]
    seeds: RangeInclusive<u64>,
    /// Cycles of the first clock for each seed, reset included
    #[arg(long, value_name = "N", default_value_t = 100_000, value_parser = clap::value_parser!(u64).range(1..))]
    cycles: u64,
    /// The directory for the waveforms and event traces of failures
    #[arg(short, long, value_name = "DIR", default_value = "rtlmon-out")]
    output: PathBuf,
    #[command(flatten)]
    report: ReportArguments,
    #[command(flatten)]
    sources: SourceArguments,
    #[command(flatten)]
    monitors: MonitorArguments,
}

pub fn note_build() {
    eprintln!("Compiling the model with Verilator; it is cached for the next run.");
}

pub fn run(arguments: &Arguments) -> Result<Outcome, Errors> {
    let mut project = arguments.sources.load()?;
    project.bench.parse_expressions(&mut project.syntax)?;
    let mut elaborator = Elaborator::new(&project.syntax, &[])?;
    let plan = Plan::new(&project.bench, &mut elaborator);
    let (design, plan) = (load::finish(elaborator)?, plan?);
    eprintln!("Simulating `{}`: {}.", design.top().name, plan.describe());
    let simulator = Simulator::new(&design, &plan, arguments.monitors.options(), None, note_build)?;
    report::note_silent(&design, simulator.silent());
    let options = RegressionOptions {
        seeds: arguments.seeds.clone(),
        cycles: arguments.cycles,
        max_failures: arguments.report.max_failures,
    };
    let regression = simulator.regress(&options)?;
    let results = Results {
        entries: design.assertions.iter().zip(&regression.verdicts).collect(),
        extent: format!(
            "{}, {} in all",
            show_seeds(&arguments.seeds),
            report::count(regression.cycles as usize, "cycle")
        ),
        timescale: Some(simulator.timescale()),
        pending_fails: false,
        leads: regression.windows.iter().map(|window| store(window, &design, arguments)).try_collect()?,
        stops: &regression.stops,
    };
    results.print(arguments.report.json, serde_json::json!({"cycles": regression.cycles}))
}

/// Writes a failure's files, and says where they are and how to get the failure again.
fn store<'d>(window: &Window, design: &'d Design, arguments: &Arguments) -> Result<Lead<'d>> {
    let (assertion, seed) = (&design.assertions[window.assertion], window.failure.seed.unwrap_or(0));
    let name: String =
        assertion.name.chars().map(|c| if c.is_ascii_alphanumeric() || c == '.' { c } else { '_' }).collect();
    let path = |ending: &str| arguments.output.join(format!("{}.{ending}", &name[name.len().saturating_sub(200)..]));
    let flags = [format!("--seeds={seed}"), format!("--cycles={}", window.cycles_needed.max(1))];
    let words = ["rtlmon".to_owned(), "sim".to_owned()]
        .into_iter()
        .chain(arguments.sources.as_words())
        .chain(arguments.monitors.as_words())
        .chain(flags);
    let is_plain =
        |word: &str| !word.is_empty() && word.chars().all(|c| c.is_ascii_alphanumeric() || "+-./=_".contains(c));
    let command = words
        .map(|word| if is_plain(&word) { word } else { shlex::try_quote(&word).map_or(String::new(), String::from) })
        .join(" ");
    write_file(&path("vcd"), &window.vcd()?)?;
    window.sequence.iter().try_for_each(|sequence| write_file(&path("seq"), sequence.as_bytes()))?;
    let script = format!("#!/bin/sh\n# {}. Run it where `rtlmon sim` ran.\n{command}\n", rtlmon_monitor_gen::MARKER);
    write_file(&path("sh"), script.as_bytes())?;
    if !window.is_confirmed {
        eprintln!(
            "warning: the waveform of {} does not show its failure; the design may have a race, or state outside the model",
            assertion.name
        );
    }
    Ok(Lead {
        name: &assertion.name,
        waveform: path("vcd"),
        first_cycle: window.first_cycle,
        events: window.sequence.is_some().then(|| path("seq")),
        command,
    })
}
