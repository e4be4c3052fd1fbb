//! The report for a person: a line for each property, and for each failure the reason and a small waveform.

use itertools::Itertools;
use rtlmon_frontend::{Assertion, Severity};
use rtlmon_trace_check::{Explanation, Row, Status, Verdict};

use super::{LONGEST_LIST, Results, count};

/// The columns that a waveform may take.
const WAVEFORM_WIDTH: usize = 100;

fn time(units: u64, timescale: Option<u64>) -> String {
    let Some(timescale) = timescale else { return format!("time {units}") };
    let femtoseconds = u128::from(units) * u128::from(timescale);
    let power = (0..3).rev().find(|&power| femtoseconds % 1000u128.pow(power) == 0).unwrap_or(0);
    format!("{} {}", femtoseconds / 1000u128.pow(power), ["fs", "ps", "ns"][power as usize])
}

fn waveform(rows: &[Row], last_cycle: u64) -> Vec<String> {
    let (Some(first), Some(label)) = (rows.first(), rows.iter().map(|row| row.name.chars().count().max(5)).max())
    else {
        return Vec::new();
    };
    let cell = rows
        .iter()
        .flat_map(|row| &row.values)
        .map(String::len)
        .chain([last_cycle.to_string().len(), 2])
        .max()
        .unwrap_or(0)
        + 1;
    let shown = (WAVEFORM_WIDTH.saturating_sub(label) / cell).max(2).min(first.values.len());
    let cycles = (0..shown as u64).rev().map(|back| format!("{:<cell$}", last_cycle - back)).join("");
    let mut lines = vec![format!("{:>label$}  {cycles}", "cycle")];
    for row in rows {
        let values = &row.values[row.values.len() - shown..];
        let draw = |(position, value): (usize, &String)| match (row.is_bit, value.as_str()) {
            (true, "0") => "_".repeat(cell),
            (true, "1") => "▔".repeat(cell),
            (true, _) => value.repeat(cell),
            _ if position > 0 && values[position - 1] == *value => format!("{:<cell$}", "·"),
            _ => format!("{value:<cell$}"),
        };
        lines.push(format!("{:>label$}  {}", row.name, values.iter().enumerate().map(draw).join("")));
    }
    lines.push(format!("{}^ fails", " ".repeat(label + 2 + cell * (shown - 1))));
    lines
}

fn reasons(explanation: &Explanation, severity: Severity) -> Vec<String> {
    let mut lines = Vec::new();
    lines.extend(explanation.message.as_ref().map(|message| format!("{severity}: {message}")));
    for term in &explanation.terms {
        let signals = term
            .signals
            .iter()
            .filter(|(name, _)| *name != term.text)
            .map(|(name, value)| format!("{name} = {value}"))
            .join(", ");
        lines.push(format!("`{}` is {}{}{signals}", term.text, term.truth, if signals.is_empty() { "" } else { ": " }));
    }
    lines
}

fn failure(results: &Results, assertion: &Assertion, verdict: &Verdict) -> String {
    let mut lines = vec![format!("{} property ({})", assertion.kind.keyword(), assertion.text)];
    if let Some(first) =
        verdict.explanation.as_ref().map(|explanation| &explanation.failure).or(verdict.failures.first())
    {
        let seed = first.seed.map_or(String::new(), |seed| format!(" of seed {seed}"));
        let start = first
            .start_cycle
            .filter(|&start| start != first.cycle)
            .map_or(String::new(), |start| format!(", in the attempt from cycle {start}"));
        lines.push(format!(
            "fails first on cycle {}{seed} ({}){start}",
            first.cycle,
            time(first.time, results.timescale)
        ));
    }
    if let Some(explanation) = &verdict.explanation {
        lines.extend(reasons(explanation, assertion.severity));
        lines.extend(
            (!explanation.rows.is_empty())
                .then(String::new)
                .into_iter()
                .chain(waveform(&explanation.rows, explanation.failure.cycle)),
        );
    }
    if verdict.count > 1 && verdict.failures.len() > 1 {
        let by_seed = verdict.failures.iter().chunk_by(|failure| failure.seed);
        let listed = |(seed, failures): (Option<u64>, itertools::Group<_, _, _>)| {
            let cycles = failures.map(|failure: &rtlmon_trace_check::Failure| failure.cycle).join(", ");
            seed.map_or(cycles.clone(), |seed| format!("{cycles} of seed {seed}"))
        };
        let more = if verdict.count > verdict.failures.len() as u64 { ", ..." } else { "" };
        lines.push(format!("failing cycles: {}{more}", by_seed.into_iter().map(listed).join("; ")));
    }
    if let Some(lead) = results.lead(assertion) {
        lines.push(format!("waveform:  {} (from cycle {})", lead.waveform.display(), lead.first_cycle));
        lines.extend(lead.events.as_ref().map(|path| format!("events:    {}", path.display())));
        lines.push(format!("reproduce: {}", lead.command));
        if let Some(shrunk) = &lead.shrunk {
            lines.push(format!(
                "shrunk:    {} ({})",
                shrunk.waveform.display(),
                count(shrunk.cycles as usize, "cycle")
            ));
            lines.push(format!("replay:    {}", shrunk.command));
        }
    }
    format!(
        "\n{} failed ({})\n{}",
        assertion.name,
        assertion.place,
        lines.iter().map(|line| format!("  {line}").trim_end().to_owned() + "\n").join("")
    )
}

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
    for (assertion, verdict) in
        results.entries.iter().filter(|(assertion, verdict)| verdict.status(assertion.kind) == Status::Failed)
    {
        text += &failure(results, assertion, verdict);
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
