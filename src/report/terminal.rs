//! The report for a person: a line for each property, and then each failure in full.

use itertools::Itertools;
use rtlmon_automata::Status;

use super::finding::printable;
use super::{Finding, LONGEST_LIST, Results, count};

/// What sets the exit status is in capitals.
pub(super) fn status_line(status: Status, pending_fails: bool, name: &str, detail: &str) -> String {
    let stands_out = matches!(status, Status::Failed | Status::Undecided)
        || status == Status::Pending && pending_fails;
    let word = if stands_out {
        status.name().to_uppercase()
    } else {
        status.name().to_owned()
    };
    format!(
        "{word:<10}{name}{}{detail}\n",
        if detail.is_empty() { "" } else { "  " }
    )
}

pub(super) fn totals(statuses: impl Iterator<Item = Status>) -> impl Iterator<Item = String> {
    let counted = statuses
        .sorted_by_key(|&status| status as u8)
        .dedup_with_count();
    counted.map(|(count, status)| format!("{count} {}", status.name()))
}

pub fn render(results: &Results, findings: &[Finding]) -> String {
    let statuses = results
        .stated()
        .map(|(assertion, verdict)| verdict.status(assertion.kind))
        .collect_vec();
    let is_left_out = |status| {
        statuses.len() > LONGEST_LIST && matches!(status, Status::Passed | Status::Covered)
    };
    let mut text = String::new();
    for ((assertion, verdict), &status) in results.stated().zip(&statuses) {
        let detail = match status {
            _ if is_left_out(status) => continue,
            Status::Failed | Status::Covered => {
                format!("on {}", count(verdict.count as usize, "cycle"))
            }
            Status::Pending => {
                let attempt = verdict
                    .pending_since
                    .map(|start| format!(", in the attempt from cycle {start}"));
                format!(
                    "a strong obligation is open at the end{}",
                    attempt.unwrap_or_default()
                )
            }
            Status::Passed
                if verdict.is_only_in_reset && !results.design.is_constant(assertion) =>
            {
                "only in reset".to_owned()
            }
            Status::Vacuous => "no attempt got past its antecedent".to_owned(),
            Status::Undecided => "attempts were lost for want of slots; raise --slots".to_owned(),
            _ => String::new(),
        };
        let detail = verdict
            .conclusion
            .as_ref()
            .map_or(&detail, |(_, detail)| detail);
        text += &status_line(status, results.pending_fails, &assertion.name, detail);
    }

    if statuses.iter().copied().any(is_left_out) {
        text += "Those that pass or are covered are listed by --json and --html.\n";
    }
    for finding in findings {
        text += &format!("\n{}", finding.text());
    }

    for stop in results.stops.iter().take(LONGEST_LIST) {
        text += &format!(
            "\nThe design stopped seed {} on cycle {}: {}\n",
            stop.seed,
            stop.cycle,
            printable(&stop.reason)
        );
    }

    let stops = (!results.stops.is_empty()).then(|| count(results.stops.len(), "stopped seed"));
    format!(
        "{text}\n{} ({})\n",
        totals(statuses.into_iter()).chain(stops).join(", "),
        results.extent
    )
}
