//! `rtlmon explore`

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use indicatif::{ProgressBar, ProgressStyle};
use itertools::Itertools;
use rtlmon_automata::{Status, Verdict};
use rtlmon_frontend::{Assertion, AssertionId, PerAssertion, Schedule};
use rtlmon_monitor_gen::Options;
use rtlmon_sim_harness::{
    Ending, Exploration, ExploreOptions, Plan, Record, Regression, RegressionOptions, Simulator,
    Stop,
};
use rtlmon_support::{Diagnostic, Stored};
use serde_json::json;

use crate::arguments::{MonitorArguments, ReportArguments};
use crate::load::SourceArguments;
use crate::report::{self, Results, count, file_name};
use crate::sim::{Format, Keeper, note_build};
use crate::{Errors, Outcome, interrupt};

/// Search every state that the design can reach under its environment, on the Verilator model
#[derive(clap::Args)]
#[command(after_help = "Example: rtlmon explore scheduler.sv --depth 200")]
pub struct Arguments {
    /// Stop after runs of this many cycles, reset included
    #[arg(long, value_name = "CYCLES", value_parser = clap::value_parser!(u64).range(1..))]
    depth: Option<u64>,
    /// Stop when the states take this much memory
    #[arg(long, value_name = "MB", default_value_t = 2_048)]
    memory: u32,
    /// Keep a 64-bit hash of each state in its place, at a small chance of missing some
    #[arg(long)]
    compact: bool,
    /// Go on after the first failure, to decide the other properties too
    #[arg(long)]
    keep_going: bool,
    /// Try no reset after the first
    #[arg(long)]
    reset_once: bool,
    /// The directory for the waveforms and records of failures
    #[arg(short, long, value_name = "DIR", default_value = "rtlmon-out")]
    output: PathBuf,
    #[command(flatten)]
    report: ReportArguments,
    #[command(flatten)]
    sources: SourceArguments,
    #[command(flatten)]
    monitors: MonitorArguments,
}

/// Stores a run, and simulates it again with a waveform.
fn replay(simulator: &Simulator, record: &Record, path: &Path) -> Result<Regression, Diagnostic> {
    report::or_warn(record.save(path));
    let seeds = record.seed..=record.seed;
    let cycles = record.cycles();
    simulator.regress(&RegressionOptions {
        seeds,
        cycles,
        max_failures: 1,
        record: Some(record),
        go_on: &|_| true,
    })
}

/// What the search says of an assertion that it did not make fail.
fn conclusion(
    simulator: &Simulator,
    found: &Exploration,
    index: AssertionId,
    gap: Option<&str>,
    assertion: &Assertion,
) -> (Status, String) {
    let reach = &found.assertions[index];
    let is_cover = assertion.kind.is_cover();
    let (status, detail) = match &reach.run {
        Some(run) => {
            return (
                Status::Covered,
                format!(
                    "after {} at the soonest",
                    count(run.cycles() as usize, "cycle")
                ),
            );
        }
        None if simulator.steers(index) => (Status::Passed, "assumed of the inputs"),
        None if found.ending != Ending::Exhausted => {
            let what = if is_cover { "hit" } else { "failure" };
            return (
                Status::Undecided,
                format!("no {what} within {}", count(found.depth as usize, "cycle")),
            );
        }
        None if reach.has_overflowed => (
            Status::Undecided,
            "attempts were lost for want of slots; raise --slots",
        ),
        None if is_cover => (Status::Uncovered, "no run hits it"),
        None if assertion.schedule == Schedule::Final => {
            (Status::Undecided, "a search has no end to check it at")
        }
        None if !reach.has_engaged => (Status::Vacuous, "no attempt gets past its antecedent"),
        None if simulator.can_stay_pending(index) => (
            Status::Undecided,
            "no finite run refutes it; `rtlmon prove` decides liveness",
        ),
        None if found.miss_chance.is_some() => {
            (Status::Passed, "in every state that was told apart")
        }
        None => (Status::Proved, "in every state"),
    };
    match (status, gap) {
        (Status::Proved, Some(gap)) => (
            Status::Passed,
            format!("{detail} that was reached with {gap}"),
        ),
        (Status::Uncovered | Status::Vacuous, Some(gap)) => {
            (status, format!("{detail}, with {gap}"))
        }
        _ => (status, detail.to_owned()),
    }
}

fn extent(found: &Exploration) -> String {
    let ending = match found.ending {
        Ending::Exhausted => "which is all",
        Ending::Failure => "up to the first failure",
        Ending::Depth => "up to --depth",
        Ending::Memory => "up to --memory",
        Ending::Interrupt => "until the interrupt",
    };

    let chance = found
        .miss_chance
        .map(|chance| format!("; the chance of a missed state is below {chance:.1e}"));
    format!(
        "{} to depth {}, {ending}{}",
        count(found.states as usize, "state"),
        found.depth,
        chance.unwrap_or_default()
    )
}

pub fn run(arguments: &Arguments) -> Result<Outcome, Errors> {
    let mut project = arguments.sources.load()?;
    if project
        .bench
        .sweep(|name| arguments.sources.sets(name))?
        .len()
        > 1
    {
        return Err(Diagnostic::new("a search is of one point of the sweep")
            .help("give its parameters with -G")
            .into());
    }

    let (design, plan) = project.plan(|bench, elaborator| {
        let plan = Plan::for_search(bench, elaborator)?;
        elaborator.watch_hazards(|_| true);
        Ok(plan)
    })?;
    report::print_warnings(&plan.warnings);
    eprintln!("Exploring `{}`: {}.", design.top().name, plan.describe());

    // A small monitor may have a timer that runs freely, and would multiply the states by its
    // period.
    let build = |options| Simulator::new(&design, &plan, options, None, note_build);
    let options = arguments.monitors.options();
    let simulator = build(Options {
        optimize: false,
        ram_from: None,
        ..options
    })
    .or_else(|_| build(options))?;
    report::note_hardware(&design, simulator.attached());
    interrupt::catch();

    let bar = ProgressBar::no_length().with_style(
        ProgressStyle::with_template("{human_pos} states, depth {msg}").expect("valid"),
    );
    let go_on = |states, depth: u64| {
        bar.set_position(states);
        bar.set_message(depth.to_string());
        !interrupt::has_come()
    };

    let max_depth = arguments.depth.unwrap_or(u64::MAX);
    let max_bytes = (arguments.memory as usize) << 20;
    let options = ExploreOptions {
        compact: arguments.compact,
        keep_going: arguments.keep_going,
        reset_once: arguments.reset_once,
        max_depth,
        max_bytes,
        go_on: &go_on,
    };
    let found = simulator.explore(&options);
    bar.finish_and_clear();

    let found = found?;
    if found.dead_ends > 0 {
        eprintln!(
            "warning: in {}, every choice of inputs breaks an assumption",
            count(found.dead_ends as usize, "state")
        );
    }

    let gaps = simulator.gaps(&options);
    let mut verdicts = PerAssertion::new();
    let mut leads = HashMap::new();
    for (index, assertion) in design.assertions.iter_enumerated() {
        let Some(run) = found.assertions[index]
            .run
            .as_ref()
            .filter(|_| !assertion.kind.is_cover())
        else {
            let conclusion = Some(conclusion(
                &simulator,
                &found,
                index,
                gaps[index].as_deref(),
                assertion,
            ));
            verdicts.push(Verdict {
                conclusion,
                count: found.assertions[index].run.is_some().into(),
                is_only_in_reset: !found.assertions[index].is_tested,
                ..Verdict::default()
            });
            continue;
        };

        let path = arguments
            .output
            .join(format!("{}.json", file_name(&assertion.name)));
        let mut replayed = replay(&simulator, run, &path)?;
        let keeper = Keeper {
            sources: &arguments.sources,
            monitors: &arguments.monitors,
            directory: &arguments.output,
            waves: Format::Vcd,
            replay: Some(&path),
        };

        leads.extend(
            replayed
                .windows
                .iter()
                .find(|window| window.assertion == index)
                .and_then(|window| report::or_warn(keeper.store(window, &design))),
        );

        let conclusion = Some((
            Status::Failed,
            format!(
                "the shortest failing run has {}",
                count(run.cycles() as usize, "cycle")
            ),
        ));
        let mut verdict = Verdict {
            conclusion,
            ..replayed.verdicts.swap_remove(index)
        };

        let explained = verdict
            .explanation
            .iter_mut()
            .map(|explanation| &mut explanation.failure);
        verdict
            .failures
            .iter_mut()
            .chain(explained)
            .for_each(|failure| failure.seed = None);
        verdicts.push(verdict);
    }

    simulator.discount(&mut verdicts);

    let mut stops = Vec::new();
    if let Some((run, reason)) = &found.stop {
        let path = arguments.output.join("stop.json");
        report::or_warn(run.save(&path));
        stops.push(Stop {
            seed: 0,
            cycle: run.cycles() - 1,
            reason: format!("{reason} (`sim --replay {}` repeats it)", path.display()),
        });
    }

    let results = Results {
        design: &design,
        entries: design.assertions.iter().zip(&verdicts).collect_vec(),
        extent: extent(&found),
        timescale: Some(simulator.timescale()),
        pending_fails: false,
        leads,
        stops: &stops,
        directory: Some(&arguments.output),
        trace: None,
    };

    let extra = json!({
        "states": found.states,
        "transitions": found.transitions,
        "depth": found.depth,
        "exhaustive": found.ending == Ending::Exhausted,
        "dead_ends": found.dead_ends,
        "miss_chance": found.miss_chance,
    });
    results.publish("rtlmon explore", &arguments.report, extra)
}
