//! Assertions over a waveform.

use itertools::Itertools;
use rtlmon_automata::Verdict;
use rtlmon_frontend::drivers::HazardKind;
use rtlmon_frontend::{AssertionId, Design, Elaborator, Kind, Sources, Syntax};
use rtlmon_support::{Result, SourceFile};
use rtlmon_trace_check::{CheckOptions, Source, Waveform, check_live, clock_period};
use serde_json::json;

use super::Arguments;
use crate::report::{self, Results};
use crate::{Errors, Outcome, load};

pub fn run(
    arguments: &Arguments,
    mut sources: Sources,
    source: &Source,
) -> Result<Outcome, Errors> {
    let options = CheckOptions {
        as_hardware: arguments.as_hardware,
        max_failures: arguments.report.max_failures,
        ..arguments.trace.options()?
    };

    sources.reads_reals = !arguments.as_hardware;
    loop {
        let syntax = load_syntax(&sources, source, &options)?;
        let mut elaborator = Elaborator::new(&syntax, &[])?;
        // Bounds in time become cycles, so a period that is not stated is measured first.
        if let Some(clock) = elaborator.unmeasured_clock() {
            sources.period = clock_period(
                elaborator.design(),
                Waveform::preview(source)?,
                &options,
                clock,
            )?;
            if sources.period.is_some() {
                continue;
            }
        }

        elaborator.watch_reset();
        if arguments.report.strict {
            elaborator.watch_hazards(HazardKind::is_violation);
        }
        return judge(arguments, &load::finish(elaborator)?, source, &options);
    }
}

/// `.mtl` files that come alone get a module that is made from the trace.
fn load_syntax(sources: &Sources, source: &Source, options: &CheckOptions) -> Result<Syntax> {
    if sources.top.is_some()
        || sources.files.is_empty()
        || !sources
            .files
            .iter()
            .all(|path| load::has_extension(path, "mtl"))
    {
        return Syntax::load(sources);
    }

    let mut files: Vec<_> = sources
        .files
        .iter()
        .map(|path| SourceFile::read(path))
        .try_collect()?;
    files.push(Waveform::preview(source)?.header.module_for(
        &Syntax::from_files(&files)?.tokens,
        options.scope.as_deref(),
    ));
    let mut syntax = Syntax::from_files(&files)?;
    syntax.sources = sources.clone();
    Ok(syntax)
}

fn judge(
    arguments: &Arguments,
    design: &Design,
    source: &Source,
    options: &CheckOptions,
) -> Result<Outcome, Errors> {
    report::warn_of_unmonitored(design);
    let waveform = Waveform::of(source)?;
    let timescale = waveform.header.timescale;
    let results = |entries| Results {
        design,
        entries,
        extent: String::new(),
        timescale,
        pending_fails: !arguments.open_ended,
        leads: Default::default(),
        stops: &[],
        directory: Some(&arguments.output),
        trace: arguments
            .trace
            .trace
            .as_deref()
            .filter(|path| path.is_file()),
    };

    let mut announce = |index: AssertionId, verdict: &Verdict, known: usize| {
        let so_far = Results {
            entries: vec![(&design.assertions[index], verdict)],
            ..results(Vec::new())
        };
        arguments.announce(&so_far.news(known))
    };

    let checked = check_live(
        design,
        waveform,
        options,
        arguments.trace.is_live().then_some(&mut announce),
    )?;
    report::print_warnings(&checked.warnings);

    let verdicts = design.assertions.iter().zip(&checked.verdicts);
    let unchecked = verdicts
        .clone()
        .filter(|(assertion, _)| assertion.kind == Kind::Restrict)
        .map(|(restriction, _)| &restriction.name)
        .collect_vec();
    if !unchecked.is_empty() {
        eprintln!(
            "note: `restrict` only limits proofs, so no trace is held to {}",
            report::some_of(&unchecked)
        );
    }

    let extent = format!(
        "{} of {}{}{}",
        report::count(checked.cycles as usize, "cycle"),
        if checked.scope.is_empty() {
            "the trace"
        } else {
            &checked.scope
        },
        if checked.rows_are_cycles {
            ", one for each row, since no column is the clock"
        } else {
            ""
        },
        checked.cut_at.map_or(String::new(), |time| format!(
            ", cut short at {}",
            report::show_time(time, timescale)
        )),
    );

    let extra = json!({
        "scope": checked.scope,
        "cycles": checked.cycles,
        "cut_short": checked.cut_at.is_some(),
        "warnings": checked.warnings.iter().map(|warning| &warning.message).collect_vec(),
    });

    let entries = verdicts
        .filter_map(|(assertion, verdict)| Some((assertion, verdict.as_ref()?)))
        .collect();
    let pending_fails = !arguments.open_ended && !checked.is_window;
    Results {
        extent,
        pending_fails,
        ..results(entries)
    }
    .publish("rtlmon check", &arguments.report, extra)
}
