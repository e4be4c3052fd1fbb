//! `rtlmon check`

use std::path::{Path, PathBuf};

use itertools::Itertools;
use rtlmon_frontend::{Diagnostic, Elaborator, Syntax};
use rtlmon_trace_check::{CheckOptions, EventFormula, Waveform, check, clock_period};

use crate::load::{self, ReportArguments, SourceArguments, has_extension};
use crate::report::{self, Results};
use crate::{Errors, Outcome};

/// Check the assertions over a saved waveform, or .mcl formulas over a SEQUENCE trace
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  rtlmon check fifo.sv --trace dump.vcd\n  rtlmon check no_loss.mcl --trace run.seq"
)]
pub struct Arguments {
    /// A VCD waveform, or a SEQUENCE file of events
    #[arg(long, value_name = "FILE")]
    trace: PathBuf,
    /// The waveform's scope that is the top module [default: the one that has all the signals]
    #[arg(long, value_name = "PATH")]
    scope: Option<String>,
    /// Judge as the monitors do: X and Z are 0, and `disable iff` is sampled on the clock
    #[arg(long)]
    as_hardware: bool,
    /// Do not fail on obligations that are still open at the end
    #[arg(long)]
    open_ended: bool,
    /// The directory in which failures are stored for `rtlmon show`
    #[arg(short, long, value_name = "DIR", default_value = "rtlmon-out")]
    output: PathBuf,
    #[command(flatten)]
    report: ReportArguments,
    #[command(flatten)]
    sources: SourceArguments,
}

pub fn run(arguments: &Arguments) -> Result<Outcome, Errors> {
    let words = &arguments.sources.words;
    match words.iter().filter(|word| has_extension(word, "mcl")).count() {
        0 if has_extension(&arguments.trace, "seq") => {
            Err(Diagnostic::new("a SEQUENCE trace is checked against .mcl formulas")
                .help("assertions on signals need a waveform")
                .into())
        }
        0 => check_waveform(arguments),
        count if count == words.len() => check_events(words, &arguments.trace, arguments.report.json),
        _ => Err(Diagnostic::new(
            ".mcl formulas are checked over a SEQUENCE trace, and cannot be mixed with other sources",
        )
        .into()),
    }
}

fn check_waveform(arguments: &Arguments) -> Result<Outcome, Errors> {
    let options = CheckOptions {
        scope: arguments.scope.clone(),
        as_hardware: arguments.as_hardware,
        max_failures: arguments.report.max_failures,
        only: None,
    };
    let mut sources = arguments.sources.resolve()?.1;
    loop {
        let syntax = Syntax::load(&sources)?;
        let elaborator = Elaborator::new(&syntax, &[])?;
        // Bounds in time become cycles, so a period that is not stated is measured first.
        if let Some(clock) = elaborator.unmeasured_clock() {
            sources.period = clock_period(elaborator.design(), Waveform::open(&arguments.trace)?, &options, clock)?;
            if sources.period.is_some() {
                continue;
            }
        }
        let design = load::finish(elaborator)?;
        let checked = check(&design, Waveform::open(&arguments.trace)?, &options)?;
        report::print_warnings(&checked.warnings);
        let unchecked = design
            .assertions
            .iter()
            .zip(&checked.verdicts)
            .filter(|(_, verdict)| verdict.is_none())
            .map(|(restriction, _)| &restriction.name)
            .collect_vec();
        if !unchecked.is_empty() {
            eprintln!("note: `restrict` only limits stimulus, so no trace is held to {}", report::some_of(&unchecked));
        }
        let results = Results {
            entries: design
                .assertions
                .iter()
                .zip(&checked.verdicts)
                .filter_map(|(assertion, verdict)| Some((assertion, verdict.as_ref()?)))
                .collect(),
            extent: format!(
                "{} of {}",
                report::count(checked.cycles as usize, "cycle"),
                if checked.scope.is_empty() { "the trace" } else { &checked.scope }
            ),
            timescale: checked.timescale,
            pending_fails: !arguments.open_ended && !checked.is_window,
            leads: Vec::new(),
            stops: &[],
            directory: Some(&arguments.output),
            trace: Some(&arguments.trace),
        };
        return results.publish(
            "rtlmon check",
            &arguments.report,
            serde_json::json!({"scope": checked.scope, "cycles": checked.cycles}),
        );
    }
}

fn check_events(paths: &[String], trace: &Path, as_json: bool) -> Result<Outcome, Errors> {
    let formulas: Vec<EventFormula> = paths.iter().map(|path| EventFormula::read(path.as_ref())).try_collect()?;
    let verdicts: Vec<_> =
        formulas.iter().map(|formula| formula.check(trace).map(|verdict| (formula, verdict))).try_collect()?;
    report::print(&if as_json { report::events_json(&verdicts) } else { report::events_text(&verdicts, trace) })?;
    Ok(if verdicts.iter().all(|(_, verdict)| verdict.holds) { Outcome::Holds } else { Outcome::Fails })
}
