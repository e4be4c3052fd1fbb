//! Results go to standard output; diagnostics and notes go to standard error.

mod document;
mod events;
mod json;
mod terminal;

use std::io::{IsTerminal, Write};
use std::path::PathBuf;

use itertools::Itertools;
use miette::{GraphicalReportHandler, GraphicalTheme};
use rtlmon_frontend::{Assertion, Design, Diagnostic};
use rtlmon_sim_harness::Stop;
use rtlmon_trace_check::{Status, Verdict};

use crate::{Errors, Outcome};
pub use document::{end_to_end, junit, outcome, side_by_side, summary};
pub use events::{events_json, events_text};

/// Longer lists are cut.
pub const LONGEST_LIST: usize = 40;
/// Later errors get one line each.
const ERRORS_IN_FULL: usize = 10;

/// Where to look further into a failure.
pub struct Lead<'r> {
    pub name: &'r str,
    pub waveform: PathBuf,
    pub first_cycle: u64,
    pub events: Option<PathBuf>,
    pub command: String,
    pub shrunk: Option<Shrunk>,
}

/// A short stimulus that fails the same property.
pub struct Shrunk {
    pub cycles: u64,
    pub record: PathBuf,
    pub waveform: PathBuf,
    pub command: String,
}

pub struct Results<'r> {
    pub entries: Vec<(&'r Assertion, &'r Verdict)>,
    /// What was run or read, in words.
    pub extent: String,
    /// One unit of the failures' times, in femtoseconds.
    pub timescale: Option<u64>,
    pub pending_fails: bool,
    pub leads: Vec<Lead<'r>>,
    pub stops: &'r [Stop],
}

impl Results<'_> {
    pub fn text(&self) -> String {
        terminal::render(self)
    }

    /// `extra` holds the fields that are the command's own.
    pub fn json(&self, extra: serde_json::Value) -> serde_json::Value {
        json::render(self, extra)
    }

    pub fn print(&self, as_json: bool, extra: serde_json::Value) -> Result<Outcome, Errors> {
        print(&if as_json { format!("{:#}\n", self.json(extra)) } else { self.text() })?;
        let has = |status| self.entries.iter().any(|(assertion, verdict)| verdict.status(assertion.kind) == status);
        let fails = has(Status::Failed) || self.pending_fails && has(Status::Pending) || !self.stops.is_empty();
        Ok(Outcome::of(fails, has(Status::Undecided)))
    }

    fn lead(&self, assertion: &Assertion) -> Option<&Lead<'_>> {
        self.leads.iter().find(|lead| lead.name == assertion.name)
    }
}

/// A reader that has gone away, as `head` does, is no error.
pub fn print(text: &str) -> Result<(), Diagnostic> {
    match std::io::stdout().write_all(text.as_bytes()) {
        Err(cause) if cause.kind() != std::io::ErrorKind::BrokenPipe => {
            Err(Diagnostic::new(format!("cannot write the report: {cause}")))
        }
        _ => Ok(()),
    }
}

fn one_line(diagnostic: &Diagnostic) -> String {
    diagnostic.place.as_ref().map_or(diagnostic.message.clone(), |place| format!("{place}: {}", diagnostic.message))
}

pub fn print_errors(errors: &[Diagnostic]) {
    let is_styled = std::io::stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none();
    let theme = if is_styled { GraphicalTheme::unicode() } else { GraphicalTheme::unicode_nocolor() };
    let handler = GraphicalReportHandler::new_themed(theme).with_wrap_lines(false);
    for (position, error) in errors.iter().enumerate() {
        let mut text = String::new();
        let fits = error.place.as_ref().is_none_or(|place| place.is_quotable());
        if position >= ERRORS_IN_FULL || !fits || handler.render_report(&mut text, error).is_err() {
            text = format!("error: {}", one_line(error));
        }
        eprintln!("{text}");
    }
}

pub fn print_warnings(warnings: &[Diagnostic]) {
    warnings.iter().for_each(|warning| eprintln!("warning: {}", one_line(warning)));
}

/// Says which assertions no two-state run can make fail.
pub fn note_silent(design: &Design, silent: &[usize]) {
    let (covers, others): (Vec<_>, Vec<_>) =
        silent.iter().map(|&index| &design.assertions[index]).partition(|assertion| assertion.kind.is_cover());
    for (group, what) in [(others, "fail"), (covers, "be hit")].into_iter().filter(|(group, _)| !group.is_empty()) {
        let names = group.iter().map(|assertion| &assertion.name).collect_vec();
        eprintln!("note: {} can never {what} in hardware, which has no X or Z, and no start or end", some_of(&names));
    }
}

/// The first few names, and how many more there are.
pub fn some_of(names: &[impl std::fmt::Display]) -> String {
    let more = names.len().checked_sub(4).filter(|&more| more > 0).map(|more| format!(" and {more} more"));
    format!("{}{}", names.iter().take(4).join(", "), more.unwrap_or_default())
}

pub fn count(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
