//! Cases with known verdicts: `props.sv`, `trace.vcd`, and in `expected.txt` each failing cycle or
//! `pending`.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use crate::support::{Scratch, Stimulus, field_of_failures, in_repository, shared, sorted_entries};

fn own_cases() -> Vec<PathBuf> {
    sorted_entries(Path::new(&in_repository("tests/conformance")))
}

/// Those whose licence keeps them out of the project.
fn public_cases() -> Vec<PathBuf> {
    let own = own_cases();
    let mut cases = sorted_entries(&shared("conformance"));
    cases.retain(|case| own.iter().all(|own| own.file_name() != case.file_name()));
    assert!(!cases.is_empty());
    cases
}

fn check(case: &Path, flags: &str) -> crate::support::Output {
    Scratch::with(&[]).rtlmon(&format!(
        "check {0:?}/props.sv --trace {0:?}/trace.vcd --json --max-failures all {flags}",
        case
    ))
}

/// The values before each rising edge, read by the `vcd` crate, with X and Z as 0.
fn sampled(trace: &Path) -> Stimulus {
    let mut parser = vcd::Parser::new(std::io::BufReader::new(std::fs::File::open(trace).unwrap()));
    let header = parser.parse_header().unwrap();
    let items = header.find_scope(&["tb"]).unwrap().items.iter();
    let variables: Vec<&vcd::Var> = items
        .filter_map(|item| {
            if let vcd::ScopeItem::Var(variable) = item {
                Some(variable)
            } else {
                None
            }
        })
        .collect();

    let (clocks, inputs): (Vec<&vcd::Var>, Vec<&vcd::Var>) = variables
        .into_iter()
        .partition(|variable| variable.reference == "clk");
    let mut stimulus = Stimulus(
        inputs
            .iter()
            .map(|input| (input.reference.clone(), input.size, Vec::new()))
            .collect(),
    );

    let mut before = HashMap::new();
    let mut now = HashMap::new();
    for command in parser
        .map(Result::unwrap)
        .chain([vcd::Command::Timestamp(0)])
    {
        match command {
            vcd::Command::ChangeScalar(code, bit) => {
                _ = now.insert(code, u64::from(bit == vcd::Value::V1))
            }
            vcd::Command::ChangeVector(code, bits) => {
                _ = now.insert(
                    code,
                    bits.iter().fold(0, |value, bit| {
                        value << 1 | u64::from(bit == vcd::Value::V1)
                    }),
                )
            }
            vcd::Command::Timestamp(_) => {
                if (before.get(&clocks[0].code), now.get(&clocks[0].code)) == (Some(&0), Some(&1)) {
                    inputs
                        .iter()
                        .zip(&mut stimulus.0)
                        .for_each(|(input, row)| row.2.push(before[&input.code]));
                }
                before = now.clone();
            }
            _ => {}
        }
    }

    stimulus
}

fn compare_with_expected(cases: Vec<PathBuf>) {
    for case in cases {
        let output = check(&case, "");
        let mut found = BTreeSet::new();
        for (name, property) in output.properties() {
            found.extend(
                field_of_failures(&property, "cycle")
                    .iter()
                    .map(|cycle| format!("{name} {cycle}")),
            );
            found.extend((property["status"] == "pending").then(|| format!("{name} pending")));
        }

        let expected: BTreeSet<String> = std::fs::read_to_string(case.join("expected.txt"))
            .unwrap()
            .lines()
            .map(str::to_owned)
            .collect();
        assert_eq!(found, expected, "{case:?}");
        output.exits(i32::from(!expected.is_empty()));
    }
}

fn compare_with_monitors(cases: Vec<PathBuf>) {
    // These have an antecedent that matches more than once, so a failed attempt may be flagged
    // again.
    let has_allowance = ["once_per_attempt", "noncon"];
    for case in cases {
        let scratch = Scratch::with(&[]);
        scratch
            .rtlmon(&format!("gen {case:?}/props.sv -o out"))
            .exits(0);

        let flags = scratch.icarus("out", &sampled(&case.join("trace.vcd")));
        for (name, property) in check(&case, "--as-hardware").properties() {
            let expected = field_of_failures(&property, "cycle");
            let flagged = &flags[&name];
            if has_allowance.contains(&name.as_str()) {
                assert!(
                    flagged.cycles.first() == expected.first()
                        && expected.iter().all(|cycle| flagged.cycles.contains(cycle)),
                    "{case:?} {name}"
                );
            } else {
                assert_eq!(
                    (&flagged.cycles, flagged.is_pending),
                    (&expected, property["pending"] == true),
                    "{case:?} {name}"
                );
            }
        }
    }
}

#[test]
fn check_gives_the_expected_verdicts() {
    compare_with_expected(own_cases());
}

#[test]
fn monitors_under_icarus_agree_with_check_as_hardware() {
    compare_with_monitors(own_cases());
}

#[test]
#[ignore = "needs ../shared"]
fn check_and_monitors_give_the_verdicts_of_a_public_suite() {
    compare_with_expected(public_cases());
    compare_with_monitors(public_cases());
}
