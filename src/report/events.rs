//! Reports on formulas over event traces.

use std::path::Path;

use itertools::Itertools;
use rtlmon_trace_check::{EventFormula, EventVerdict};
use serde_json::json;

use super::count;

fn name(formula: &EventFormula) -> String {
    formula.place.file.path.file_stem().unwrap_or_default().display().to_string()
}

pub fn events_text(verdicts: &[(&EventFormula, EventVerdict)], trace: &Path) -> String {
    let mut text = String::new();
    for (formula, verdict) in verdicts {
        let events = count(verdict.event_count as usize, "event");
        text += &format!(
            "{:<10}{} ({}), over {events}\n  {}\n",
            if verdict.holds { "passed" } else { "FAILED" },
            name(formula),
            formula.place,
            formula.text
        );
        match &verdict.witness {
            Some(witness) => {
                text += &format!(
                    "  trace {} of {} matches up to its event {}:\n",
                    witness.trace,
                    trace.display(),
                    witness.length
                );
                text += &witness.events.iter().map(|(line, label)| format!("    line {line}: \"{label}\"\n")).join("");
            }
            None if !verdict.holds => text += "  no trace matches\n",
            None => {}
        }
    }
    text
}

pub fn events_json(verdicts: &[(&EventFormula, EventVerdict)]) -> String {
    let property = |(formula, verdict): &(&EventFormula, EventVerdict)| {
        let witness = verdict.witness.as_ref().map(|witness| {
            json!({"cycle": witness.length.saturating_sub(1), "start_cycle": 0, "trace": witness.trace, "line": witness.events.last().map(|event| event.0)})
        });
        json!({
            "name": name(formula),
            "label": name(formula),
            "kind": "assert",
            "status": if verdict.holds { "passed" } else { "failed" },
            "failure_count": u8::from(!verdict.holds),
            "failures": witness.iter().filter(|_| !verdict.holds).collect_vec(),
            "witness": witness,
            "source": formula.place.to_string(),
            "property": formula.text,
        })
    };
    format!("{:#}\n", json!({"version": 1, "properties": verdicts.iter().map(property).collect_vec()}))
}
