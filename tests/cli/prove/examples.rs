//! The examples in `testbenches/`.

use super::expect;
use crate::support::{Scratch, in_repository};

fn files(directory: &str, names: &str) -> String {
    names
        .split(' ')
        .map(|name| {
            format!(
                "'{}' ",
                in_repository(&format!("testbenches/{directory}/{name}"))
            )
        })
        .collect()
}

#[test]
fn the_adaptive_system_needs_its_environment() {
    let guards = (
        "proved",
        "u_m1.guards_exclusive u_m1.guards_complete u_m2.guards_exclusive u_m2.guards_complete",
    );

    let scratch = Scratch::with(&[]);
    let prove = |names: &str, flags: &str| {
        scratch.rtlmon(&format!(
            "prove {} --json {flags}",
            files("adaptive", names)
        ))
    };
    expect(
        &prove("bench.toml", ""),
        &[guards, ("failed", "u_m1.available u_m1.stabilizes")],
    );

    for sensors in ["exclusive.mtl", "either.mtl"] {
        let toggling = prove(&format!("bench.toml {sensors}"), "");
        expect(
            &toggling,
            &[
                guards,
                ("proved", "u_m1.available"),
                ("failed", "u_m1.stabilizes"),
            ],
        );
        assert!(toggling.properties()["u_m1.stabilizes"]["loop_start"].is_u64());
        expect(
            &prove(&format!("bench.toml {sensors} settles.mtl"), ""),
            &[guards, ("proved", "u_m1.available u_m1.stabilizes")],
        );
    }

    expect(
        &prove("bench.toml settles.mtl", ""),
        &[guards, ("failed", "u_m1.available u_m1.stabilizes")],
    );
    expect(
        &prove("bench.toml exclusive.mtl", "-G DIRECT=0"),
        &[guards, ("failed", "u_m1.available u_m1.stabilizes")],
    );
}

#[test]
fn the_filter_fails_with_its_bug_and_is_proved_without() {
    let scratch = Scratch::with(&[]);
    let sources = files("packet_filter", "paper.toml filter_lemmas.sv");
    let faulty = scratch.rtlmon(&format!("prove {sources} --json")).exits(1);
    // A cycle of reset, eight to clear, eight symbols, and two to the verdict.
    assert_eq!(faulty.failing_cycles()["u_props.same_verdict"], [18]);

    let waveform = "rtlmon-out/packet_filter.u_props.same_verdict.vcd";
    let checked = scratch.rtlmon(&format!(
        "check {} --trace {waveform} --json",
        files("packet_filter", "paper.toml")
    ));
    assert_eq!(checked.failing_cycles()["u_props.same_verdict"], [18]);
    scratch
        .rtlmon(&format!("prove {sources} -G BUG=0"))
        .exits(0)
        .says(&["4 covered, 19 proved"]);

    let unaided = format!(
        "prove {} -G BUG=0 --timeout 600",
        files("packet_filter", "paper.toml")
    );
    scratch
        .rtlmon(&unaided)
        .exits(0)
        .says(&["4 covered, 10 proved"]);

    // Too few generations for the alphabet: a count comes round again.
    let wrapping = scratch.rtlmon(&format!(
        "prove {sources} -G BUG=0 -G ALPHABET=4 -G LEN=4 -G GEN_W=1 --json"
    ));
    assert_eq!(
        wrapping.properties()["u_props.same_verdict"]["status"],
        "failed"
    );
}
