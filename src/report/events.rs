//! Reports on properties over event traces.

use std::path::Path;

use itertools::Itertools;
use rtlmon_automata::{Failure, Status};
use rtlmon_trace_check::{Coverage, EventVerdict};
use serde_json::{Value, json};

use super::finding::{path_in, printable, reason};
use super::terminal::{status_line, totals};
use super::{Finding, LONGEST_LIST, Page, count, json as report_json, print, store_or_warn};
use crate::arguments::ReportArguments;
use crate::{Errors, Outcome};

pub struct EventResults<'r> {
    pub verdicts: &'r [EventVerdict],
    /// The trace's name, and how much of it there is.
    pub trace: &'r Path,
    pub extent: String,
    pub pending_fails: bool,
    /// Where failures are stored for `rtlmon show`.
    pub directory: &'r Path,
    /// The file that the witness was written to.
    pub witness: Option<&'r Path>,
}

fn coverage_lines(
    Coverage {
        transitions,
        uncovered,
    }: &Coverage,
) -> String {
    let listed = uncovered.iter().take(LONGEST_LIST).map(|missed| {
        format!(
            "  never taken: ({}, \"{}\", {})\n",
            missed.from, missed.label, missed.to
        )
    });

    let more = uncovered
        .len()
        .checked_sub(LONGEST_LIST)
        .filter(|&more| more > 0)
        .map(|more| format!("  and {more} more, which --json lists\n"));
    format!(
        "{} of {} are taken\n{}",
        transitions - uncovered.len(),
        count(*transitions, "transition"),
        listed.chain(more).join("")
    )
}

fn failure(failure: &Failure) -> Value {
    json!({"cycle": failure.cycle, "start_cycle": failure.start_cycle, "trace": failure.seed, "line": failure.time})
}

impl EventResults<'_> {
    fn fails(&self, verdict: &EventVerdict) -> bool {
        verdict.status == Status::Failed || verdict.status == Status::Pending && self.pending_fails
    }

    /// Two files may have one name, or one label.
    fn name(&self, verdict: &EventVerdict) -> String {
        let is_shared = self
            .verdicts
            .iter()
            .filter(|other| other.name == verdict.name)
            .nth(1)
            .is_some();
        if is_shared {
            format!("{}:{}", verdict.place.file.path.display(), verdict.name)
        } else {
            verdict.name.clone()
        }
    }

    fn finding(&self, verdict: &EventVerdict) -> Finding {
        let lines = [verdict.text.clone(), verdict.detail.clone()]
            .into_iter()
            .chain(verdict.terms.iter().map(reason));
        let failing = verdict
            .failures
            .iter()
            .map(|failure| failure.time.to_string());

        let more = (verdict.count > verdict.failures.len() as u64).then(|| "...".to_owned());
        let failing =
            (verdict.failures.len() > 1).then(|| ("failing lines", failing.chain(more).join(", ")));
        let files = [("trace", Some(self.trace)), ("witness", self.witness)].into_iter();
        let files =
            files.filter_map(|(heading, path)| Some((heading, path?.display().to_string())));
        Finding {
            name: self.name(verdict),
            source: verdict.place.to_string(),
            lines: lines.collect(),
            events: verdict
                .point
                .as_ref()
                .map(|point| point.events.clone())
                .unwrap_or_default(),
            leads: failing
                .into_iter()
                .chain(files)
                .map(|(heading, text)| (heading.to_owned(), text))
                .collect(),
            path: Some(path_in(self.directory, &self.name(verdict))),
            ..Finding::default()
        }
    }

    fn findings(&self) -> Vec<Finding> {
        self.verdicts
            .iter()
            .filter(|verdict| self.fails(verdict))
            .map(|verdict| self.finding(verdict))
            .collect()
    }

    fn summary(&self, verdict: &EventVerdict) -> String {
        let detail = if self.fails(verdict) {
            ""
        } else {
            &verdict.detail
        };
        printable(&status_line(
            verdict.status,
            self.pending_fails,
            &self.name(verdict),
            detail,
        ))
    }

    /// For a live trace: verdicts that are certain already.
    pub fn news(&self) -> String {
        let news = |verdict| {
            if self.fails(verdict) {
                self.finding(verdict).text() + "\n"
            } else {
                self.summary(verdict)
            }
        };
        self.verdicts.iter().map(news).collect()
    }

    fn text(&self, findings: &[Finding]) -> String {
        let mut text: String = self
            .verdicts
            .iter()
            .map(|verdict| self.summary(verdict))
            .collect();
        text.extend(
            findings
                .iter()
                .map(|finding| format!("\n{}", finding.text())),
        );

        for verdict in self.verdicts {
            if let Some(point) = verdict
                .point
                .as_ref()
                .filter(|point| !self.fails(verdict) && !point.events.is_empty())
            {
                let events = point
                    .events
                    .iter()
                    .map(|(line, label)| format!("    line {line}: \"{label}\"\n"))
                    .join("");
                text += &printable(&format!(
                    "\n{} ({}): {}\n{events}",
                    self.name(verdict),
                    verdict.place,
                    verdict.detail
                ));
            }

            text.extend(verdict.coverage.iter().map(|coverage| {
                printable(&format!(
                    "\n{}: {}",
                    self.name(verdict),
                    coverage_lines(coverage)
                ))
            }));
        }

        format!(
            "{text}\n{} ({})\n",
            totals(self.verdicts.iter().map(|verdict| verdict.status)).join(", "),
            self.extent
        )
    }

    fn property(&self, verdict: &EventVerdict) -> Value {
        let is_cover = verdict.kind.is_cover();
        let witness = verdict.point.as_ref().map(|point| {
            let cycle = point.length.saturating_sub(1);
let line = point.events.last().map(|event| event.0);
            json!({"cycle": cycle, "start_cycle": 0, "trace": point.trace, "line": line, "label": point.events.last().map(|event| &event.1)})
        });
        let mut object = json!({
            "name": self.name(verdict),
            "label": verdict.name,
            "kind": verdict.kind.keyword(),
            "status": verdict.status.name(),
            "failure_count": if is_cover { 0 } else { verdict.count },
            "failures": verdict.failures.iter().map(failure).collect_vec(),
            "witness": witness,
            "source": verdict.place.to_string(),
            "property": verdict.text,
            "detail": verdict.detail,
            "terms": verdict.terms.iter().map(report_json::term).collect_vec(),
        });
        if is_cover {
            object["hit_count"] = verdict.count.into();
        }

        if self.fails(verdict) {
            object["stored"] = path_in(self.directory, &self.name(verdict))
                .to_string_lossy()
                .into();
        }

        if let Some(Coverage {
            transitions,
            uncovered,
        }) = &verdict.coverage
        {
            let missed = uncovered
                .iter()
                .map(|missed| json!({"from": missed.from, "label": missed.label, "to": missed.to}));
            object["coverage"] = json!({"transitions": transitions, "covered": transitions - uncovered.len(), "uncovered": missed.collect_vec()});
        }
        object
    }

    /// As [`super::Results::publish`].
    pub fn publish(&self, flags: &ReportArguments, extra: Value) -> Result<Outcome, Errors> {
        let properties = self
            .verdicts
            .iter()
            .map(|verdict| self.property(verdict))
            .collect_vec();

        let findings = self.findings();
        let mut document = json!({"version": 1, "properties": properties});
        extra
            .as_object()
            .into_iter()
            .flatten()
            .for_each(|(key, value)| document[key] = value.clone());
        print(&if flags.json {
            format!("{document:#}\n")
        } else {
            self.text(&findings)
        })?;
        Finding::mark_earlier(self.directory);
        store_or_warn(&findings);

        let outcome = super::outcome(&document, !findings.is_empty(), flags.strict);
        let page = |path: &std::path::PathBuf| {
            Page::new("rtlmon check", &self.extent)
                .results(&document, &findings)
                .write(path)
        };
        super::unless_failed(outcome, flags.html.iter().try_for_each(page))
    }
}
