//! Results go to standard output; diagnostics and notes go to standard error.

mod document;
mod events;
mod finding;
mod json;
mod outcome;
mod page;
mod terminal;
mod wave;

use std::collections::HashMap;
use std::io::{IsTerminal, Write};
use std::path::{Path, PathBuf};

use itertools::Itertools;
use miette::{GraphicalReportHandler, GraphicalTheme};
use rtlmon_automata::{Status, Verdict};
use rtlmon_frontend::{Assertion, Design, Role};
use rtlmon_sim_harness::Stop;
use rtlmon_support::Diagnostic;

use crate::arguments::ReportArguments;
use crate::{Errors, Outcome};
pub use document::{end_to_end, junit, side_by_side, summary};
pub use events::EventResults;
pub use finding::{Finding, file_name, show_time};
pub use outcome::{is_open, outcome};
pub use page::Page;

/// Longer lists are cut.
pub const LONGEST_LIST: usize = 40;
/// Later errors get one line each.
const ERRORS_IN_FULL: usize = 10;

/// Where to look further into a failure.
pub struct Lead {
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
    pub design: &'r Design<'r>,
    pub entries: Vec<(&'r Assertion, &'r Verdict)>,
    /// What was run or read, in words.
    pub extent: String,
    /// One unit of the failures' times, in femtoseconds.
    pub timescale: Option<u64>,
    pub pending_fails: bool,
    /// By the assertion's name.
    pub leads: HashMap<&'r str, Lead>,
    pub stops: &'r [Stop],
    /// Where failures are stored for `rtlmon show`.
    pub directory: Option<&'r Path>,
    /// The file that was checked, which is the waveform of every failure that has no lead.
    pub trace: Option<&'r Path>,
}

impl Results<'_> {
    pub fn text(&self, findings: &[Finding]) -> String {
        terminal::render(self, findings)
    }

    /// `extra` holds the fields that are the command's own.
    pub fn json(&self, extra: serde_json::Value) -> serde_json::Value {
        json::render(self, extra)
    }

    /// The properties that the user wrote.
    fn stated(&self) -> impl Iterator<Item = &(&Assertion, &Verdict)> + Clone {
        self.entries
            .iter()
            .filter(|(assertion, _)| assertion.role == Role::Stated)
    }

    /// Stores this run's failures, and marks those that are there from earlier runs.
    pub fn store(&self, findings: &[Finding]) {
        self.directory.into_iter().for_each(Finding::mark_earlier);
        store_or_warn(findings);
    }

    /// One for each failed property.
    pub fn findings(&self) -> Vec<Finding> {
        let failed = self
            .entries
            .iter()
            .filter(|(assertion, verdict)| verdict.status(assertion.kind) == Status::Failed);
        failed
            .map(|(assertion, verdict)| Finding::new(self, assertion, verdict))
            .collect()
    }

    /// For a live trace: the first failure in full, which is stored at once, and a line for each
    /// after the `known`.
    pub fn news(&self, known: usize) -> String {
        let findings = if known == 0 {
            self.findings()
        } else {
            Vec::new()
        };
        store_or_warn(&findings);

        let later = self.entries.iter().flat_map(|(assertion, verdict)| {
            let line = |failure| {
                format!(
                    "{} failed on {}\n",
                    assertion.name,
                    finding::moment(failure, self.timescale)
                )
            };
            verdict.failures.iter().skip(known.max(1)).map(line)
        });

        findings
            .iter()
            .map(|finding| finding.text() + "\n")
            .chain(later)
            .collect()
    }

    /// Stores the failures, prints the report, and writes the page if one is asked for.
    pub fn publish(
        &self,
        title: &str,
        flags: &ReportArguments,
        extra: serde_json::Value,
    ) -> Result<Outcome, Errors> {
        let document = self.json(extra);
        let findings = self.findings();
        print(&if flags.json {
            format!("{document:#}\n")
        } else {
            self.text(&findings)
        })?;
        self.store(&findings);

        let is_pending = |(assertion, verdict): &(&Assertion, &Verdict)| {
            verdict.status(assertion.kind) == Status::Pending
        };
        let outcome = outcome(
            &document,
            self.pending_fails && self.stated().any(is_pending),
            flags.strict,
        );

        let page = |path: &PathBuf| {
            Page::new(title, &self.extent)
                .results(&document, &findings)
                .write(path)
        };
        unless_failed(outcome, flags.html.iter().try_for_each(page))
    }

    fn stored_path(&self, assertion: &Assertion) -> Option<PathBuf> {
        self.directory
            .map(|directory| finding::path_in(directory, &assertion.name))
    }

    fn lead(&self, assertion: &Assertion) -> Option<&Lead> {
        self.leads.get(&*assertion.name)
    }
}

/// A file that cannot be written is an error, unless that would hide a failure.
pub fn unless_failed(outcome: Outcome, written: Result<(), Diagnostic>) -> Result<Outcome, Errors> {
    match written {
        Err(error) if outcome == Outcome::Fails => print_errors(&[error]),
        written => written?,
    }
    Ok(outcome)
}

/// The files of a failure, or a warning that they could not be written.
pub fn or_warn<T>(written: Result<T, Diagnostic>) -> Option<T> {
    written
        .map_err(|error| print_warnings(&[error.context("a failure's files are not written")]))
        .ok()
}

/// Names the calls of `$error` and `$fatal` that only a simulator runs.
pub fn warn_of_unmonitored(design: &Design) {
    print_warnings(&design.unmonitored.values().cloned().collect_vec());
}

/// A verdict stands also where nothing can be written.
fn store_or_warn(findings: &[Finding]) {
    if let Err(error) = findings.iter().try_for_each(Finding::store) {
        print_warnings(&[error.context("failures are not stored for `rtlmon show`")]);
    }
}

/// Words as a shell reads them.
pub fn command_line(words: impl IntoIterator<Item = String>) -> String {
    let is_plain = |word: &str| {
        !word.is_empty()
            && word
                .chars()
                .all(|c| c.is_ascii_alphanumeric() || "+-./=_".contains(c))
    };

    words
        .into_iter()
        .map(|word| {
            if is_plain(&word) {
                word
            } else {
                shlex::try_quote(&word).map_or(String::new(), String::from)
            }
        })
        .join(" ")
}

/// A reader that has gone away, as `head` does, is no error.
pub fn print(text: &str) -> Result<(), Diagnostic> {
    let mut out = std::io::stdout().lock();
    match out.write_all(text.as_bytes()).and_then(|()| out.flush()) {
        Err(cause) if cause.kind() != std::io::ErrorKind::BrokenPipe => {
            Err(Diagnostic::new(format!("cannot write the report: {cause}")))
        }
        _ => Ok(()),
    }
}

fn one_line(diagnostic: &Diagnostic) -> String {
    diagnostic
        .place
        .as_ref()
        .map_or(diagnostic.message.clone(), |place| {
            format!("{place}: {}", diagnostic.message)
        })
}

pub fn print_errors(errors: &[Diagnostic]) {
    let is_styled = std::io::stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none();
    let theme = if is_styled {
        GraphicalTheme::unicode()
    } else {
        GraphicalTheme::unicode_nocolor()
    };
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
    warnings
        .iter()
        .for_each(|warning| eprintln!("warning: {}", one_line(warning)));
}

/// Says which assertions no two-state run can make fail, and which values only a proof leaves open.
pub fn note_hardware(design: &Design, attached: &rtlmon_monitor_gen::Attached) {
    if !attached.symbolic.is_empty() {
        eprintln!(
            "note: nothing here chooses a value for {}, so each is 0",
            some_of(&attached.symbolic)
        );
    }

    let (covers, others): (Vec<_>, Vec<_>) = attached
        .silent
        .iter()
        .map(|&index| &design.assertions[index])
        .filter(|assertion| assertion.role == Role::Stated)
        .partition(|assertion| assertion.kind.is_cover());

    for (group, what) in [(others, "fail"), (covers, "be hit")]
        .into_iter()
        .filter(|(group, _)| !group.is_empty())
    {
        let names = group.iter().map(|assertion| &assertion.name).collect_vec();
        eprintln!(
            "note: {} can never {what} in hardware: it is constant, or needs X, Z, or a start or \
             end",
            some_of(&names)
        );
    }
}

/// The first few names, and how many more there are.
pub fn some_of(names: &[impl std::fmt::Display]) -> String {
    let more = names
        .len()
        .checked_sub(4)
        .filter(|&more| more > 0)
        .map(|more| format!(" and {more} more"));
    format!(
        "{}{}",
        names.iter().take(4).join(", "),
        more.unwrap_or_default()
    )
}

pub fn count(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
