//! The exit status, from a report's JSON, so that merged shards get the same as one run.

use itertools::Itertools;
use serde_json::Value;

use super::document::{list, text};
use crate::Outcome;

fn has(document: &Value, status: &str) -> bool {
    list(document, "properties")
        .iter()
        .any(|property| property["status"] == status)
}

/// Whether a property was put to the test outside reset. A report of the first release says only
/// its status.
fn is_tested(property: &Value) -> bool {
    property["tested"]
        .as_bool()
        .unwrap_or(property["status"] != "vacuous" && property["status"] != "uncovered")
}

/// Whether each point of a sweep has tested something.
fn has_tested(document: &Value) -> bool {
    let points = list(document, "properties")
        .iter()
        .into_group_map_by(|property| text(property, "parameters"));
    points
        .values()
        .all(|properties| properties.iter().copied().any(is_tested))
}

pub fn is_open(document: &Value) -> bool {
    has(document, "undecided") || document["interrupted"] == true
}

/// What `--strict` does not let pass.
fn lapses(document: &Value) -> Vec<&'static str> {
    let lapses = [
        (has(document, "vacuous"), "a vacuous property"),
        (has(document, "uncovered"), "a cover that is not hit"),
        (has(document, "pending"), "a pending property"),
        (
            document["cut_short"] == true || document["cut_off"] == true,
            "a run that is cut short",
        ),
        (
            list(document, "hazards")
                .iter()
                .any(|hazard| hazard["violation"] == true),
            "a `unique` or `priority` violation",
        ),
    ];
    lapses
        .into_iter()
        .filter_map(|(is_there, lapse)| is_there.then_some(lapse))
        .collect()
}

/// Also says why, where the properties' statuses do not show it. `fails` is for a failure that the
/// JSON does not hold.
pub fn outcome(document: &Value, fails: bool, is_strict: bool) -> Outcome {
    for hazard in list(document, "hazards") {
        eprintln!(
            "warning: {}: {}",
            text(hazard, "source"),
            text(hazard, "message")
        );
    }
    if fails || has(document, "failed") || !list(document, "stops").is_empty() {
        return Outcome::Fails;
    }

    let is_cut_off = document["cut_off"] == true;
    if is_cut_off {
        eprintln!(
            "warning: the testbench had not reached its $finish when the cycles ran out; \
             raise --cycles"
        );
    }
    let is_open = is_open(document);
    let is_untested = !is_open && !has_tested(document);
    if is_untested {
        eprintln!("warning: no assertion was put to the test outside reset");
    }

    let lapses = if is_strict {
        lapses(document)
    } else {
        Vec::new()
    };
    if !lapses.is_empty() {
        eprintln!("error: --strict allows none of this: {}", lapses.join(", "));
    }
    Outcome::of(!lapses.is_empty(), is_open || is_untested || is_cut_off)
}
