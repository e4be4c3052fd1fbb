//! The `--json` report.

use itertools::Itertools;
use rtlmon_automata::{Failure, Status, TermValue, Verdict};
use rtlmon_frontend::drivers::HazardKind;
use rtlmon_frontend::{Assertion, Kind, Role};
use serde_json::{Value, json};

use super::Results;

fn failure(failure: &Failure) -> Value {
    let mut object =
        json!({"cycle": failure.cycle, "start_cycle": failure.start_cycle, "time": failure.time});
    if let Some(seed) = failure.seed {
        object["seed"] = seed.into();
    }
    object
}

pub(super) fn term(term: &TermValue) -> Value {
    let signals: serde_json::Map<_, _> = term
        .signals
        .iter()
        .map(|(name, value)| (name.clone(), value.as_str().into()))
        .collect();
    json!({"text": term.text, "value": term.truth, "signals": signals})
}

fn property(results: &Results, assertion: &Assertion, verdict: &Verdict) -> Value {
    let is_cover = assertion.kind.is_cover();
    let mut object = json!({
        "name": assertion.name,
        "label": assertion.label,
        "kind": assertion.kind.keyword(),
        "status": verdict.status(assertion.kind).name(),
        "failure_count": if is_cover { 0 } else { verdict.count },
        "failures": verdict.failures.iter().map(failure).collect_vec(),
        "pending": verdict.is_pending,
        "severity": assertion.severity.to_string(),
        "source": assertion.place.to_string(),
        "property": assertion.text,
    });
    if let Some((_, detail)) = &verdict.conclusion {
        object["detail"] = detail.as_str().into();
    }

    if let Some(start) = verdict.pending_since {
        object["pending_since"] = start.into();
    }
    if is_cover {
        object["hit_count"] = verdict.count.into();
    }

    if let Some(explanation) = &verdict.explanation {
        object["message"] = json!(explanation.message);
        object["terms"] = explanation.terms.iter().map(term).collect();
    }
    if let Some(path) = results
        .stored_path(assertion)
        .filter(|_| verdict.status(assertion.kind) == Status::Failed)
    {
        object["stored"] = path.to_string_lossy().into();
    }

    if let Some(lead) = results.lead(assertion) {
        object["waveform"] = lead.waveform.to_string_lossy().into();
        object["events"] = json!(lead.events.as_ref().map(|path| path.to_string_lossy()));
        object["reproduce"] = lead.command.as_str().into();
        if let Some(shrunk) = &lead.shrunk {
            let [record, waveform] =
                [&shrunk.record, &shrunk.waveform].map(|path| path.to_string_lossy());
            object["shrunk"] =
                json!({"cycles": shrunk.cycles, "record": record, "waveform": waveform});
            object["replay"] = shrunk.command.as_str().into();
        }
    }
    object
}

fn is_tested(results: &Results, assertion: &Assertion, verdict: &Verdict) -> bool {
    match verdict.status(assertion.kind) {
        Status::Vacuous | Status::Uncovered | Status::Undecided => false,
        Status::Failed | Status::Covered => true,
        Status::Passed | Status::Pending | Status::Proved => {
            !verdict.is_only_in_reset || results.design.is_constant(assertion)
        }
    }
}

fn hazard(assertion: &Assertion, verdict: &Verdict) -> Option<Value> {
    let Role::Hazard(kind) = assertion.role else {
        return None;
    };

    let text = &assertion.text;
    let message = match kind {
        HazardKind::NoMatch => {
            format!("no arm of this `{text}` statement matches, on some cycle out of reset")
        }
        HazardKind::Overlap => {
            format!("several arms of this `{text}` statement match, on some cycle out of reset")
        }
        HazardKind::ReadOutOfRange => {
            format!("`{text}` is read out of range, which gives X; here it gives one value")
        }
        HazardKind::WriteOutOfRange => {
            format!(
                "`{text}` is written out of range, which changes nothing; \
                 synthesis may write another element"
            )
        }
    };

    let hazard = json!({"source": assertion.place.to_string(), "message": message, "violation": kind.is_violation()});
    (verdict.status(assertion.kind) == Status::Covered).then_some(hazard)
}

pub fn render(results: &Results, extra: Value) -> Value {
    // A run is about its assertions. Covers, assumptions and checks of parameters count only where
    // there are no others.
    let is_subject = |assertion: &Assertion| {
        assertion.kind == Kind::Assert && !results.design.is_constant(assertion)
    };
    let has_subjects = results.stated().any(|(assertion, _)| is_subject(assertion));

    let is_held = results.entries.iter().any(|(assertion, verdict)| {
        assertion.role == Role::Released && verdict.status(assertion.kind) == Status::Uncovered
    });

    let entry = |(assertion, verdict): &(&Assertion, &Verdict)| {
        let mut object = property(results, assertion, verdict);
        let counts = !is_held && (is_subject(assertion) || !has_subjects);
        object["tested"] = (counts && is_tested(results, assertion, verdict)).into();
        object
    };

    let properties = results.stated().map(entry).collect_vec();
    let mut object =
        json!({"version": 1, "properties": properties, "time_unit_fs": results.timescale});
    let hazards = results
        .entries
        .iter()
        .filter_map(|(assertion, verdict)| hazard(assertion, verdict))
        .unique()
        .collect_vec();
    if !hazards.is_empty() {
        object["hazards"] = hazards.into();
    }

    if !results.stops.is_empty() {
        object["stops"] = results
            .stops
            .iter()
            .map(|stop| json!({"seed": stop.seed, "cycle": stop.cycle, "reason": stop.reason}))
            .collect();
    }

    extra
        .as_object()
        .into_iter()
        .flatten()
        .for_each(|(key, value)| object[key] = value.clone());
    object
}
