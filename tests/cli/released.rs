//! What users stored with a release opens in this one. `tests/released/` has the files as that
//! release wrote them.

use crate::support::{Output, Scratch, in_repository};

fn run(arguments: &str) -> Output {
    let scratch = Scratch::with(&[]);
    scratch
        .shell(&format!(
            "cp -R '{}/.' .",
            in_repository("tests/released/0.1.0")
        ))
        .exits(0);
    scratch.rtlmon(arguments)
}

#[test]
fn benches_records_and_waveforms_open() {
    let simulated = run("sim bench.toml --seeds 1 --cycles 200 --json")
        .exits(1)
        .properties();
    assert_eq!(simulated["is_a_digit"]["status"], "failed");
    assert_eq!(simulated["rests"]["status"], "passed");

    for arguments in [
        "sim bench.toml --replay stored/decade.is_a_digit.json",
        "check decade.sv --trace stored/decade.is_a_digit.vcd --as-hardware",
    ] {
        assert_eq!(
            run(&format!("{arguments} --json")).exits(1).properties()["is_a_digit"]["status"],
            "failed"
        );
    }
}

#[test]
fn failures_shards_and_status_data_open() {
    run("show stored/decade.is_a_digit.failure.json")
        .exits(0)
        .says(&["decade.is_a_digit failed", "digit = 10"]);
    for arguments in ["merge shards --json", "decode chip uart.txt --json"] {
        assert_eq!(
            run(arguments).exits(1).properties()["is_a_digit"]["status"],
            "failed"
        );
    }
}

#[test]
fn tables_and_weights_open() {
    run("repair bench.toml --table repair.toml --weights weights.toml --seeds 1..2 --rounds 50")
        .exits(0)
        .says(&["Repaired"]);
}
