//! `--html`: one page that needs no other file. `maud` escapes all text, and the script takes its
//! data from attributes.

use std::path::Path;

use itertools::Itertools;
use maud::{DOCTYPE, Markup, PreEscaped, html};
use rtlmon_support::Result;
use rtlmon_support::output::{MARKER, write_file};
use serde_json::{Value, json};

use super::document::{list, stop_line, text, title};
use super::finding::show_time;
use super::{Finding, count};

/// The page loads nothing, and says so to the browser.
const POLICY: &str =
    "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:";
/// What needs attention comes first.
const ORDER: [&str; 8] = [
    "failed",
    "undecided",
    "pending",
    "vacuous",
    "uncovered",
    "proved",
    "passed",
    "covered",
];
/// Later failures start folded, and their waveforms are drawn when they are opened.
const OPEN_FAILURES: usize = 20;

pub struct Page {
    title: String,
    subtitle: String,
    sections: Vec<(String, Markup)>,
}

fn rank(status: &str) -> usize {
    ORDER
        .iter()
        .position(|known| *known == status)
        .unwrap_or(ORDER.len())
}

fn badge(status: &str, label: &str) -> Markup {
    html! { span class={ "badge " (status) } { (label) } }
}

fn detail(property: &Value) -> String {
    let cycles = |key: &str| {
        format!(
            "on {}",
            count(property[key].as_u64().unwrap_or(0) as usize, "cycle")
        )
    };
    match (text(property, "status"), property["detail"].as_str()) {
        (_, Some(detail)) => detail.to_owned(),
        ("failed", _) => cycles("failure_count"),
        ("covered", _) => cycles("hit_count"),
        ("vacuous", _) => "no attempt got past its antecedent".to_owned(),
        ("pending", _) => "a strong obligation is open at the end".to_owned(),
        ("undecided", _) => "attempts were lost for want of slots".to_owned(),
        _ => String::new(),
    }
}

fn table(properties: &[&Value], findings: &[Finding]) -> Markup {
    let anchors = findings
        .iter()
        .enumerate()
        .map(|(index, finding)| (finding.name.as_str(), index))
        .into_group_map();
    html! {
        table {
            thead { tr { th { "Status" } th { "Name" } th { "Property" } th { "Result" } th { "Source" } } }
            tbody {
                @for property in properties.iter().sorted_by_key(|property| rank(text(property, "status"))) {
                    @let name = title(property);
                    tr {
                        td { (badge(text(property, "status"), text(property, "status"))) }
                        td {
                            @match anchors.get(name.as_str()) {
                                Some(index) => a href={ "#failure-" (index[0]) } { (name) },
                                None => (name),
                            }
                        }
                        td { code { (text(property, "property")) } }
                        td { (detail(property)) }
                        td.quiet { (text(property, "source")) }
                    }
                }
            }
        }
    }
}

fn meter(label: &str, part: u64, whole: u64) -> Markup {
    html! { @if whole > 0 { p { meter value=(part) max=(whole) {} " " b { (part) " of " (whole) } " " (label) } } }
}

fn coverage(properties: &[Value], findings: &[Finding]) -> Markup {
    let (covers, others): (Vec<_>, Vec<_>) = properties
        .iter()
        .partition(|property| property["kind"] == "cover");
    let without = |all: &[&Value], status: &str| {
        all.iter().filter(|one| one["status"] != status).count() as u64
    };
    let hit = covers
        .iter()
        .filter(|cover| cover["status"] == "covered")
        .count() as u64;

    html! {
        (meter("assertions and assumptions are not vacuous", without(&others, "vacuous"), others.len() as u64))
        (meter("covers are hit", hit, covers.len() as u64))
        @if !covers.is_empty() { (table(&covers, findings)) }
        @for model in properties.iter().filter(|property| property["coverage"].is_object()) {
            @let [covered, all] = ["covered", "transitions"].map(|key| model["coverage"][key].as_u64().unwrap_or(0));
            (meter(&format!("transitions of {} are taken", title(model)), covered, all))
            ul {
                @for missed in list(&model["coverage"], "uncovered") {
                    li { "never taken: " code { "(" (missed["from"]) ", " (missed["label"]) ", " (missed["to"]) ")" } }
                }
            }
        }
    }
}

/// Cycles go to the script as offsets and text, since a JavaScript number cannot hold every 64-bit
/// one.
fn waveform(finding: &Finding) -> Option<Markup> {
    let wave = &finding.wave;
    let failure = finding.failure.filter(|_| !finding.wave.rows.is_empty())?;
    let data = json!({
        "firstCycle": wave.first_cycle.to_string(),
        "times": wave.times.iter().map(|&time| show_time(time, finding.time_unit_fs)).collect_vec(),
        "rows": wave.rows,
        "start": failure.start_cycle.map(|start| wave.offset(start).map_or(-1, |offset| offset as i64)),
        "fails": wave.offset(failure.cycle)?,
        "alsoFails": finding.failing_cycles.iter().filter_map(|&cycle| wave.offset(cycle)).collect_vec(),
    });

    let actions = [
        ("in", "Zoom in"),
        ("out", "Zoom out"),
        ("attempt", "Attempt"),
        ("all", "All"),
    ];

    Some(html! {
        figure.wave data-wave=(data) {
            div.tools {
                @for (action, label) in actions { button type="button" data-action=(action) { (label) } }
                output {}
                span.quiet { "Drag or ← → to move, Ctrl+wheel or + − to zoom, click to read a cycle" }
            }
            svg tabindex="0" role="img" aria-label={ "The cycles around the failure of " (finding.name) } {}
        }
    })
}

fn failure(index: usize, finding: &Finding) -> Markup {
    html! {
        details.failure id={ "failure-" (index) } open[index < OPEN_FAILURES] {
            summary { b { (finding.name) } " " span.quiet { (finding.source) } }
            @if let Some((property, reasons)) = finding.lines.split_first() {
                pre { (property) }
                ul { @for reason in reasons { li {
                    @for (position, part) in reason.split('`').enumerate() {
                        @if position % 2 == 1 { code { (part) } } @else { (part) }
                    }
                } } }
            }
            @if let Some(waveform) = waveform(finding) { (waveform) }
            @if !finding.events.is_empty() {
                table.events { @for (line, label) in &finding.events {
                    tr { td.quiet { "line " (line) } td { code { (label) } } }
                } }
            }
            dl { @for (heading, text) in finding.all_leads() { dt { (heading) } dd { code { (text) } } } }
        }
    }
}

impl Page {
    pub fn new(title: &str, subtitle: &str) -> Self {
        Self {
            title: title.to_owned(),
            subtitle: subtitle.to_owned(),
            sections: Vec::new(),
        }
    }

    /// Adds a command's own part, such as a table or an inline SVG plot.
    pub fn section(mut self, heading: &str, body: Markup) -> Self {
        self.sections.push((heading.to_owned(), body));
        self
    }

    /// Adds the summary and coverage of a JSON report, and its failures.
    pub fn results(self, report: &Value, findings: &[Finding]) -> Self {
        let properties = list(report, "properties");
        let statuses = properties
            .iter()
            .map(|property| text(property, "status"))
            .sorted_by_key(|status| rank(status));

        let checks = properties
            .iter()
            .filter(|property| property["kind"] != "cover")
            .collect_vec();
        let summary = html! {
            p.totals { @for (count, status) in statuses.dedup_with_count() { (badge(status, &format!("{count} {status}"))) } }
            @if report["interrupted"] == true { p.notice { "The run was interrupted." } }
            @for stop in list(report, "stops") { p.notice { (stop_line(stop)) } }
            @for warning in list(report, "warnings") { p.notice { (warning.as_str().unwrap_or("")) } }
            @if !checks.is_empty() { (table(&checks, findings)) }
        };
        self.section("Summary", summary)
            .failures(findings)
            .section("Coverage", coverage(properties, findings))
    }

    pub fn failures(self, findings: &[Finding]) -> Self {
        if findings.is_empty() {
            return self;
        }
        self.section(
            "Failures",
            html! { @for (index, finding) in findings.iter().enumerate() { (failure(index, finding)) } },
        )
    }

    pub fn write(&self, path: &Path) -> Result<()> {
        let page = html! {
            (DOCTYPE)
            html lang="en" {
                head {
                    meta charset="utf-8";
                    meta name="generator" content=(MARKER);
                    meta name="viewport" content="width=device-width, initial-scale=1";
                    meta http-equiv="Content-Security-Policy" content=(POLICY);
                    title { (self.title) }
                    style { (PreEscaped(include_str!("page.css"))) }
                }
                body {
                    header { h1 { (self.title) } p.quiet { (self.subtitle) } }
                    main { @for (heading, body) in &self.sections { section { h2 { (heading) } (body) } } }
                    script type="module" { (PreEscaped(include_str!("wave.js"))) }
                }
            }
        };
        write_file(path, page.into_string().as_bytes())
    }
}
