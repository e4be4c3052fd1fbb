//! Formulas, patterns and models over a SEQUENCE trace.

use std::path::{Path, PathBuf};

use itertools::Itertools;
use rtlmon_frontend::Sources;
use rtlmon_support::{Diagnostic, Result};
use rtlmon_trace_check::{
    CheckOptions, EventOptions, EventProperty, EventVerdict, Source, Witness, check_events,
    write_witness,
};
use serde_json::json;

use super::Arguments;
use crate::report::{self, EventResults};
use crate::sequence_file::SequenceFile;
use crate::{Errors, Outcome};

#[derive(clap::Args)]
#[command(next_help_heading = "Event traces")]
pub struct EventArguments {
    /// Write the events that show the verdict, a witness or a counterexample, as a SEQUENCE file
    #[arg(long, value_name = "FILE", conflicts_with = "live")]
    witness: Option<PathBuf>,
    /// Check only the N-th trace of the file
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    seqno: Option<u64>,
    /// Search for the N-th pattern of a .seq file [default: the first]
    #[arg(long, value_name = "N")]
    pattern: Option<usize>,
    /// Match a .seq pattern only as it is written, and not also in upper case
    #[arg(long)]
    case: bool,
    /// Ignore the internal event `i`, in the traces and in an .aut model
    #[arg(long, visible_alias = "ignore-internal")]
    weak: bool,
}

impl EventArguments {
    /// A flag that is given, with the ending of the files that it is for.
    pub fn given(&self) -> impl Iterator<Item = (&'static str, Option<&'static str>)> {
        let flags = [
            (self.witness.is_some(), "--witness", None),
            (self.seqno.is_some(), "--seqno", None),
            (self.pattern.is_some(), "--pattern", Some("seq")),
            (self.case, "--case", Some("seq")),
            (self.weak, "--weak", Some("aut")),
        ];
        flags
            .into_iter()
            .filter(|flag| flag.0)
            .map(|(_, flag, ending)| (flag, ending))
    }
}

fn store_witness(
    verdicts: &[EventVerdict],
    source: &Source,
    only: Option<u64>,
    path: &Path,
) -> Result<()> {
    let witness = verdicts.iter().fold(Witness::default(), |all, verdict| {
        all.join(&verdict.witness)
    });
    let shown = verdicts
        .iter()
        .map(|verdict| format!("{} {}", verdict.name, verdict.status.name()))
        .join(", ");

    let mut file = SequenceFile::create(path, &format!("the events that show {shown}"), source)?;
    if witness.is_empty() {
        eprintln!(
            "note: no particular events show the verdict, so {} has none",
            path.display()
        );
    } else {
        write_witness(source, only, &witness, path, file.writer())?;
    }

    file.finish()
}

pub fn run(arguments: &Arguments, sources: Sources, source: Source) -> Result<Outcome, Errors> {
    let flags = &arguments.events;
    let options = EventOptions {
        library_dirs: sources.include_dirs,
        trace: flags.seqno,
        pattern: flags.pattern,
        keeps_case: flags.case,
        ignores_internal: flags.weak,
        skip: sources.skip,
        check: CheckOptions {
            max_failures: arguments.report.max_failures,
            scope: None,
            ..arguments.trace.options()?
        },
    };

    let files = sources.files.iter().unique();
    let properties: Vec<_> = files
        .map(|path| EventProperty::read(path, &options))
        .try_collect()?;
    properties
        .iter()
        .filter_map(EventProperty::note)
        .for_each(|note| eprintln!("note: {note}"));
    let name = source.name.clone();

    // A witness is copied in a second pass.
    let (source, _copy) = if flags.witness.is_some() {
        source.spooled()?
    } else {
        (source, None)
    };

    let results = EventResults {
        verdicts: &[],
        trace: &name,
        extent: String::new(),
        pending_fails: !arguments.open_ended,
        directory: &arguments.output,
        witness: flags.witness.as_deref(),
    };

    let mut announce = |verdict: &EventVerdict| {
        arguments.announce(
            &EventResults {
                verdicts: std::slice::from_ref(verdict),
                extent: String::new(),
                ..results
            }
            .news(),
        )
    };

    let (verdicts, totals) = check_events(&properties, &source, &options, &mut announce)?;
    let warnings = totals.cut_on.iter().map(|line| {
        Diagnostic::new(format!(
            "{} seems to be cut short on line {line}",
            name.display()
        ))
    });
    let warnings = warnings.collect_vec();
    report::print_warnings(&warnings);

    let stored = flags
        .witness
        .iter()
        .try_for_each(|path| store_witness(&verdicts, &source, flags.seqno, path));
    let witness = results.witness.filter(|_| stored.is_ok());

    let cut = totals
        .cut_on
        .map_or(String::new(), |line| format!(", cut short on line {line}"));
    let extent = format!(
        "{} in {}{cut}",
        report::count(totals.events as usize, "event"),
        report::count(totals.traces as usize, "trace")
    );

    let warnings = warnings
        .iter()
        .map(|warning| &warning.message)
        .collect_vec();
    let extra = json!({"events": totals.events, "traces": totals.traces, "cut_short": totals.cut_on.is_some(), "warnings": warnings});
    let outcome = EventResults {
        verdicts: &verdicts,
        extent,
        witness,
        ..results
    }
    .publish(&arguments.report, extra)?;
    report::unless_failed(outcome, stored)
}
