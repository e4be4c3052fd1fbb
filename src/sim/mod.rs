//! `rtlmon sim`

mod failure;
mod shard;
mod slurm;

use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use indicatif::{ProgressBar, ProgressStyle};
use itertools::Itertools;
use rtlmon_sim_harness::{Effort, Purpose, Record, RegressionOptions, Simulator};
use rtlmon_support::Diagnostic;
use serde_json::{Value, json};

use crate::arguments::{MonitorArguments, ReportArguments, parse_seeds, show_seeds};
use crate::load::SourceArguments;
use crate::report::{self, Finding, Page, Results, command_line};
use crate::{Errors, Outcome, interrupt};
pub use failure::Keeper;
use shard::Shard;
pub use shard::{MergeArguments, merge};

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Format {
    Vcd,
    Fst,
}

/// The cycles from which a model is compiled for speed.
const LONG_RUN: u64 = 10_000_000;
const USUAL_CYCLES: u64 = 100_000;

/// Simulate the design and its monitors under Verilator, with seeded random stimulus
#[derive(clap::Args)]
#[command(after_help = "Example: rtlmon sim fifo.sv --seeds 1..8 --cycles 50000")]
pub struct Arguments {
    /// One seed, or a range that includes both ends
    #[arg(long, value_name = "N|A..B", default_value = "1..8", value_parser = parse_seeds)]
    seeds: RangeInclusive<u64>,
    /// Cycles of the first clock for each seed, reset included [default: 100000]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    cycles: Option<u64>,
    /// Run the stimulus of a failure record in the place of random seeds
    #[arg(long, value_name = "FILE", conflicts_with_all = ["seeds", "cycles", "shard", "slurm"])]
    replay: Option<PathBuf>,
    /// The directory for the waveforms, records and event traces of failures
    #[arg(short, long, value_name = "DIR", default_value = "rtlmon-out")]
    output: PathBuf,
    /// The format of a shrunk failure's waveform
    #[arg(long, default_value = "vcd")]
    waves: Format,
    /// Also write the results as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Run the I-th of N parts of the seeds, and write DIR/shard-I-of-N.json for `merge`
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// Run N shards as a Slurm array job, wait for them, and merge them
    #[arg(long, value_name = "N", conflicts_with = "shard", value_parser = clap::value_parser!(u64).range(1..))]
    slurm: Option<u64>,
    #[command(flatten)]
    report: ReportArguments,
    #[command(flatten)]
    sources: SourceArguments,
    #[command(flatten)]
    monitors: MonitorArguments,
}

impl Arguments {
    fn cycles(&self) -> u64 {
        self.cycles.unwrap_or(USUAL_CYCLES)
    }
}

pub fn note_build() {
    eprintln!("Compiling the model with Verilator; it is cached for the next run.");
}

/// One point of a sweep, which is the whole run if there is none.
struct Point<'p> {
    arguments: &'p Arguments,
    /// With the point's parameters among them.
    sources: SourceArguments,
    directory: PathBuf,
}

pub fn run(arguments: &Arguments) -> Result<Outcome, Errors> {
    let seeds = arguments
        .shard
        .map_or(Ok(arguments.seeds.clone()), |shard| {
            shard.seeds(&arguments.seeds)
        })?;

    let (bench, _) = arguments.sources.resolve()?;
    let points = bench.sweep(|name| arguments.sources.sets(name))?;
    if let Some(count) = arguments.slurm {
        return slurm::run(arguments, count);
    }
    if arguments.replay.is_some() && points.len() > 1 {
        return Err(Diagnostic::new("a record is for one point of the sweep")
            .help("give its parameters with -G")
            .into());
    }

    let directory = arguments.shard.map_or(arguments.output.clone(), |shard| {
        arguments.output.join(shard.name())
    });
    let mut documents = Vec::new();
    let mut efforts = Vec::new();
    for settings in points.iter().map(|point| {
        point
            .iter()
            .map(|(name, value)| format!("{name}={value}"))
            .collect_vec()
    }) {
        let title = settings.join(",");
        let sources = arguments.sources.with_parameters(&settings);
        let directory = if title.is_empty() {
            directory.clone()
        } else {
            directory.join(report::file_name(&title))
        };
        let (text, document, effort) = match (Point {
            arguments,
            sources,
            directory,
        })
        .simulate(&seeds)
        {
            // Ctrl-C reaches the compiler too.
            Err(_) if interrupt::has_come() && !documents.is_empty() => break,
            result => result?,
        };
        if !arguments.report.json {
            report::print(&if title.is_empty() {
                text
            } else {
                format!("With {title}:\n{text}\n")
            })?;
        }

        documents.push((title, document));
        efforts.push(effort);
        if interrupt::has_come() {
            break;
        }
    }

    let mut document = report::side_by_side(documents);
    if interrupt::has_come() {
        document["interrupted"] = true.into();
    }
    let stored = arguments
        .shard
        .map_or(Ok(()), |shard| shard.store(&document, efforts, arguments));

    let ReportArguments {
        json,
        strict,
        ref html,
        ..
    } = arguments.report;
    let ending = Ending {
        as_json: json,
        is_strict: strict && arguments.shard.is_none(),
        junit: arguments.junit.as_deref(),
        html: html.as_deref(),
    };

    let outcome = match ending.conclude(&document)? {
        // Whether anything was tested is for `merge` to judge.
        Outcome::Undecided if arguments.shard.is_some() && !report::is_open(&document) => {
            Outcome::Holds
        }
        outcome => outcome,
    };
    report::unless_failed(outcome, stored)
}

/// What becomes of the JSON of a whole run.
struct Ending<'e> {
    as_json: bool,
    is_strict: bool,
    junit: Option<&'e Path>,
    html: Option<&'e Path>,
}

impl Ending<'_> {
    fn conclude(&self, document: &Value) -> Result<Outcome, Errors> {
        if self.as_json {
            report::print(&format!("{document:#}\n"))?;
        }

        let extent = format!("{} cycles in all", document["cycles"]);
        let page = |path| {
            Page::new("rtlmon sim", &extent)
                .results(document, &Finding::stored_in(document))
                .write(path)
        };
        let junit =
            |path| rtlmon_support::output::write_file(path, report::junit(document).as_bytes());
        let written = self
            .html
            .map_or(Ok(()), page)
            .and(self.junit.map_or(Ok(()), junit));
        report::unless_failed(report::outcome(document, false, self.is_strict), written)
    }
}

impl Point<'_> {
    /// The report as text and as JSON, and what `merge` must judge if this is a shard.
    fn simulate(&self, seeds: &RangeInclusive<u64>) -> Result<(String, Value, Effort), Errors> {
        let arguments = self.arguments;
        let record = arguments.replay.as_deref().map(Record::read).transpose()?;
        let (seeds, cycles) = record
            .as_ref()
            .map_or((seeds.clone(), arguments.cycles()), |record| {
                (record.seed..=record.seed, record.cycles())
            });

        let mut project = self.sources.load()?;
        let (design, mut plan) = project.plan(|bench, elaborator| {
            let plan = crate::load::plan_random_runs(bench, elaborator)?;
            elaborator.watch_hazards(|_| true);
            elaborator.watch_own_reset();
            Ok(plan)
        })?;

        let cycles_in_all = (seeds.end() - seeds.start())
            .saturating_add(1)
            .saturating_mul(cycles);
        plan.purpose = if cycles_in_all < LONG_RUN {
            Purpose::ShortRun
        } else {
            Purpose::LongRun
        };
        eprintln!("Simulating `{}`: {}.", design.top().name, plan.describe());

        let simulator = Simulator::new(
            &design,
            &plan,
            arguments.monitors.options(),
            None,
            note_build,
        )?;
        report::note_hardware(&design, simulator.attached());

        if simulator.has_disagreed {
            eprintln!(
                "note: a short cut disagreed with Verilator's eval() on this design, so the run \
                 does without it"
            );
        }

        interrupt::catch();
        let style = ProgressStyle::with_template("{wide_bar} {human_pos} cycles, {eta} left")
            .expect("valid");
        let bar = ProgressBar::new(cycles_in_all).with_style(style);
        let go_on = |cycles| {
            bar.inc(cycles);
            !interrupt::has_come()
        };

        let max_failures = arguments.report.max_failures;
        let regression = simulator.regress(&RegressionOptions {
            seeds: seeds.clone(),
            cycles,
            max_failures,
            record: record.as_ref(),
            go_on: &go_on,
        });
        bar.finish_and_clear();

        let regression = regression?;
        report::print_warnings(&regression.warnings);
        if arguments.shard.is_none() {
            regression.effort.judge()?;
        }

        if let Some(first) = regression.voided.first() {
            let count = report::count(regression.voided.len(), "seed");
            let assumption = &first.reason;
            eprintln!(
                "warning: {count} ended early because no inputs met an assumption: first \
                 {assumption}, on cycle {} of seed {}",
                first.cycle, first.seed
            );
        }

        let ran = match interrupt::has_come() {
            true => format!(
                "interrupted after {}",
                report::count(regression.finished_seeds as usize, "whole seed")
            ),
            false => arguments
                .replay
                .as_ref()
                .map_or(show_seeds(&seeds), |path| path.display().to_string()),
        };

        let keeper = Keeper {
            sources: &self.sources,
            monitors: &arguments.monitors,
            directory: &self.directory,
            waves: arguments.waves,
            replay: arguments.replay.as_deref(),
        };
        let results = Results {
            design: &design,
            entries: design.assertions.iter().zip(&regression.verdicts).collect(),
            extent: format!(
                "{ran}, {} in all",
                report::count(regression.cycles as usize, "cycle")
            ),
            timescale: Some(simulator.timescale()),
            pending_fails: false,
            leads: regression
                .windows
                .iter()
                .filter_map(|window| report::or_warn(keeper.store(window, &design)))
                .collect(),
            stops: &regression.stops,
            directory: Some(&self.directory),
            trace: None,
        };
        let findings = results.findings();
        results.store(&findings);

        let voided = regression
            .voided
            .iter()
            .map(|stop| json!({"seed": stop.seed, "cycle": stop.cycle, "assumption": stop.reason}));
        let mut extra = json!({"cycles": regression.cycles, "voided": voided.collect_vec(), "build": simulator.identity(), "direct": simulator.is_direct()});
        if simulator.is_testbench()
            && regression.cut_seeds > 0
            && arguments.cycles.is_none()
            && record.is_none()
        {
            extra["cut_off"] = true.into();
        }

        Ok((
            results.text(&findings),
            results.json(extra),
            regression.effort.clone(),
        ))
    }
}
