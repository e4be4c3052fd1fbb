//! What is made of `sim`'s JSON: the joining of sweeps and shards, a summary, and JUnit XML.

use itertools::Itertools;
use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};
use rtlmon_support::output::MARKER;
use serde_json::{Value, json};

use super::finding::printable;
use super::{LONGEST_LIST, count};

/// Over several seeds, a property has the first of these that it has in any.
const PRECEDENCE: [&str; 7] = [
    "failed",
    "covered",
    "undecided",
    "pending",
    "passed",
    "vacuous",
    "uncovered",
];

pub(super) fn list<'v>(document: &'v Value, key: &str) -> &'v [Value] {
    document[key].as_array().map_or(&[], Vec::as_slice)
}

pub(super) fn text<'v>(object: &'v Value, key: &str) -> &'v str {
    object[key].as_str().unwrap_or("")
}

fn add(into: &mut Value, other: &Value, key: &str) {
    if let Some(more) = other[key].as_u64() {
        into[key] = into[key].as_u64().unwrap_or(0).saturating_add(more).into();
    }
}

fn append(into: &mut Value, other: &Value, key: &str, most: usize) {
    if other[key].is_array() {
        into[key] = list(into, key)
            .iter()
            .chain(list(other, key))
            .take(most)
            .cloned()
            .collect();
    }
}

fn add_totals(into: &mut Value, other: &Value) {
    add(into, other, "cycles");
    ["stops", "voided"]
        .iter()
        .for_each(|key| append(into, other, key, usize::MAX));

    if other["hazards"].is_array() {
        into["hazards"] = list(into, "hazards")
            .iter()
            .chain(list(other, "hazards"))
            .unique()
            .cloned()
            .collect();
    }
    if other["cut_off"] == true {
        into["cut_off"] = true.into();
    }
}

/// The points of a sweep as one document. Each entry gets its point's title as `parameters`.
pub fn side_by_side(points: Vec<(String, Value)>) -> Value {
    let titled = |(title, mut document): (String, Value)| {
        for key in ["properties", "stops", "voided"]
            .into_iter()
            .filter(|_| !title.is_empty())
        {
            let entries = document
                .get_mut(key)
                .and_then(Value::as_array_mut)
                .into_iter()
                .flatten();
            entries.for_each(|entry| entry["parameters"] = title.as_str().into());
        }
        document
    };

    let join = |mut all: Value, next: Value| {
        append(&mut all, &next, "properties", usize::MAX);
        add_totals(&mut all, &next);
        all["build"] = format!("{}-{}", text(&all, "build"), text(&next, "build")).into();
        all
    };
    points
        .into_iter()
        .map(titled)
        .reduce(join)
        .unwrap_or(json!({}))
}

/// The shards of one run, in order, as one document.
pub fn end_to_end<'v>(mut shards: impl Iterator<Item = &'v Value>, max_failures: usize) -> Value {
    let first = shards.next().cloned().unwrap_or(json!({}));
    shards.fold(first, |mut all, shard| {
        add_totals(&mut all, shard);
        for (own, other) in all["properties"]
            .as_array_mut()
            .into_iter()
            .flatten()
            .zip(list(shard, "properties"))
        {
            // Only the first failure has an explanation and files.
            for (key, value) in other
                .as_object()
                .into_iter()
                .flatten()
                .filter(|_| own["status"] != "failed")
                .collect_vec()
            {
                own.as_object_mut()
                    .map(|own| own.entry(key).or_insert(value.clone()));
            }

            own["status"] = json!(
                PRECEDENCE
                    .iter()
                    .find(|status| own["status"] == **status || other["status"] == **status)
            );
            own["pending"] = (own["pending"] == true || other["pending"] == true).into();
            if other["tested"] == true {
                own["tested"] = true.into();
            }
            ["failure_count", "hit_count"]
                .iter()
                .for_each(|key| add(own, other, key));
            append(own, other, "failures", max_failures);
        }

        all
    })
}

pub(super) fn title(property: &Value) -> String {
    let point = property["parameters"]
        .as_str()
        .map_or(String::new(), |point| format!(" with {point}"));
    format!("{}{point}", text(property, "name"))
}

fn details(property: &Value) -> Vec<String> {
    let first = list(property, "failures").first().map(|first| {
        format!(
            "fails first on cycle {} of seed {}",
            first["cycle"], first["seed"]
        )
    });

    let keyed = ["message", "waveform", "reproduce", "replay"]
        .into_iter()
        .filter_map(|key| Some(format!("{key}: {}", property[key].as_str()?)));
    [format!(
        "{}: {}",
        text(property, "source"),
        text(property, "property")
    )]
    .into_iter()
    .chain(first)
    .chain(keyed)
    .collect()
}

pub(super) fn stop_line(stop: &Value) -> String {
    format!(
        "The design stopped seed {} on cycle {}: {}",
        stop["seed"],
        stop["cycle"],
        printable(text(stop, "reason"))
    )
}

pub fn summary(document: &Value, seeds: &str) -> String {
    let properties = list(document, "properties");
    let mut lines = Vec::new();
    for property in properties {
        match text(property, "status") {
            "failed" => {
                lines.push(format!(
                    "FAILED    {}  on {}",
                    title(property),
                    count(
                        property["failure_count"].as_u64().unwrap_or(0) as usize,
                        "cycle"
                    )
                ));
                lines.extend(
                    details(property)
                        .iter()
                        .map(|line| format!("          {line}")),
                );
            }
            "passed" | "covered" if properties.len() > LONGEST_LIST => {}
            status => lines.push(format!("{status:<10}{}", title(property))),
        }
    }

    lines.extend(
        list(document, "stops")
            .iter()
            .take(LONGEST_LIST)
            .map(stop_line),
    );

    let voided = Some(list(document, "voided").len())
        .filter(|&seeds| seeds > 0)
        .map(|seeds| count(seeds, "voided seed"));
    let totals = properties
        .iter()
        .map(|property| text(property, "status"))
        .sorted()
        .dedup_with_count();

    let totals = totals
        .map(|(count, status)| format!("{count} {status}"))
        .chain(voided)
        .join(", ");
    format!(
        "{}\n\n{totals} ({seeds}, {} cycles in all)\n",
        lines.join("\n"),
        document["cycles"]
    )
}

pub fn junit(document: &Value) -> String {
    let case = |name: String, mut status: TestCaseStatus, message: &str, description: String| {
        status.set_message(message).set_description(description);
        let mut case = TestCase::new(name, status);
        case.set_classname("rtlmon");
        case
    };

    let of_property = |property: &Value| {
        let status = match text(property, "status") {
            "failed" => TestCaseStatus::non_success(NonSuccessKind::Failure),
            "undecided" => TestCaseStatus::non_success(NonSuccessKind::Error),
            "vacuous" | "uncovered" => TestCaseStatus::skipped(),
            _ => TestCaseStatus::success(),
        };
        case(
            title(property),
            status,
            text(property, "status"),
            details(property).join("\n"),
        )
    };

    let error = || TestCaseStatus::non_success(NonSuccessKind::Error);
    let stops = list(document, "stops").iter().map(|stop| {
        case(
            format!("seed {}", stop["seed"]),
            error(),
            "stopped",
            stop_line(stop),
        )
    });

    let interrupted = (document["interrupted"] == true)
        .then(|| case("the run".to_owned(), error(), "interrupted", String::new()));
    let mut report = Report::new(MARKER);
    let mut suite = TestSuite::new("rtlmon sim");
    suite.add_test_cases(
        list(document, "properties")
            .iter()
            .map(of_property)
            .chain(stops)
            .chain(interrupted),
    );
    report
        .add_test_suite(suite)
        .to_string()
        .expect("it is written to memory")
}
