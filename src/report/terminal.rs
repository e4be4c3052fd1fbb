//! The report for a person: a line for each property, and for each failure the reason and a small waveform.

use itertools::Itertools;
use rtlmon_trace_check::Status;

use super::{LONGEST_LIST, Results, count};

pub fn render(results: &Results) -> String {
    let statuses = results.entries.iter().map(|(assertion, verdict)| verdict.status(assertion.kind)).collect_vec();
    let mut text = String::new();
    for ((assertion, verdict), &status) in results.entries.iter().zip(&statuses) {
        let (word, detail) = match status {
            Status::Passed | Status::Covered if statuses.len() > LONGEST_LIST => continue,
            Status::Failed => ("FAILED", format!("  on {}", count(verdict.count as usize, "cycle"))),
            Status::Covered => (status.name(), format!("  on {}", count(verdict.count as usize, "cycle"))),
            Status::Pending => (
                if results.pending_fails { "PENDING" } else { "pending" },
                "  a strong obligation is open at the end".to_owned(),
            ),
            Status::Vacuous => (status.name(), "  no attempt got past its antecedent".to_owned()),
            Status::Undecided => ("UNDECIDED", "  attempts were lost for want of slots; raise --slots".to_owned()),
            _ => (status.name(), String::new()),
        };
        let detail = verdict.conclusion.as_ref().map_or(detail, |(_, detail)| format!("  {detail}"));
        text += &format!("{word:<10}{}{detail}\n", assertion.name);
    }
    for finding in results.findings() {
        text += &format!("\n{}", finding.text());
    }
    for stop in results.stops.iter().take(LONGEST_LIST) {
        text += &format!("\nThe design stopped seed {} on cycle {}: {}\n", stop.seed, stop.cycle, stop.reason);
    }
    let totals = statuses
        .iter()
        .map(|&status| (status as u8, status.name()))
        .sorted()
        .dedup_with_count()
        .map(|(count, (_, name))| format!("{count} {name}"));
    let stops = (!results.stops.is_empty()).then(|| count(results.stops.len(), "stopped seed"));
    format!("{text}\n{} ({})\n", totals.chain(stops).join(", "), results.extent)
}
