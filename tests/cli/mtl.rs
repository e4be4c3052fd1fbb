//! `.mtl` formulas that would be read otherwise than they were meant.

use crate::support::{Output, Scratch, Stimulus};

fn check(formulas: &str) -> Output {
    let trace = Stimulus::of(&[("a", "1101101"), ("b", "0111011"), ("initially", "1111110")]).vcd();
    Scratch::with(&[
        ("f.mtl", &format!("clock posedge clk;\n{formulas}")),
        ("t.vcd", &trace),
    ])
    .rtlmon("check f.mtl --trace t.vcd --json")
}

#[test]
fn a_formula_of_the_first_cycle_must_say_so() {
    let formulas = [
        "a",
        "a -> next b",
        "eventually[0:9] b",
        "eventually b",
        "always[0:1] a",
        "a until b",
        "a && always b",
        "a -> always b",
        "(always a) -> (always b)",
        "!always a",
        "let x = a in always (x == a)",
        "historically a",
        "AF b",
    ];

    for (formula, keyword) in formulas
        .into_iter()
        .zip(["assert", "assume"].into_iter().cycle())
    {
        let said = [
            "f.mtl:2",
            "only of the first cycle",
            &format!("`always ({formula})`"),
            "`initially ",
        ];
        check(&format!("{keyword} p: {formula};"))
            .exits(2)
            .says(&said);

        let stated = check(&format!("{keyword} p: initially {formula};"));
        assert_ne!(stated.status, 2, "{formula}: {}", stated.stderr);
    }
}

#[test]
fn formulas_of_every_cycle_and_of_the_first_fail_where_they_should() {
    let formulas = "assert both: always a && AG (b || a && !b && 0);
        assert never: !eventually (a && b);
        assert later: always[3:$] a;
        assert recurs: always eventually[0:1] a && always eventually[0:1] b;
        assert first: initially a -> b;
        assert boots: initially eventually[0:1] b;
        assert signal: always (initially || !a);
        assert same_name: initially initially && a;
        assert edges: always (previous a && !a -> next (a) && b);
        cover seen: a && b;";

    let failing = check(formulas).exits(1).failing_cycles();
    let expected: [(&str, &[u64]); 9] = [
        ("both", &[0, 2, 4, 5]),
        ("never", &[1]),
        ("later", &[5]),
        ("recurs", &[]),
        ("first", &[0]),
        ("boots", &[]),
        ("signal", &[6]),
        ("same_name", &[]),
        ("edges", &[]),
    ];
    for (name, cycles) in expected {
        assert_eq!(failing[name], cycles, "{name}");
    }

    check("assert p: initially;")
        .exits(2)
        .says(&["only of the first cycle"]);
    check("assert p: always (a -> initially b);")
        .exits(2)
        .says(&["only at the start"]);
    check("cover p: initially a;")
        .exits(2)
        .says(&["a cover starts on every cycle"]);
}

#[test]
fn an_operator_that_reaches_less_far_than_it_seems_to_needs_brackets() {
    let cases = [
        ("always a -> b", "`always (a -> ...)`"),
        ("always (a && b) -> next b", "`(always (a && b)) -> ...`"),
        ("always a && b", "`always (a && ...)`"),
        ("always !a || eventually b", "`always (!a || ...)`"),
        ("always a until b", "`always (a until ...)`"),
        (
            "always eventually a <-> b",
            "`always (eventually a <-> ...)`",
        ),
        ("AG a -> AF b", "`AG (a -> ...)`"),
        ("initially eventually a -> b", "`eventually (a -> ...)`"),
        (
            "always (a -> eventually[1:2] a && b)",
            "`eventually[1:2] (a && ...)`",
        ),
        ("always (a -> next a || b)", "`next (a || ...)`"),
        ("always (a -> next a until b)", "`next (a until ...)`"),
        ("always (b -> once[0:2] a && b)", "`once[0:2] (a && ...)`"),
    ];
    for (formula, offer) in cases {
        check(&format!("assert p: {formula};"))
            .exits(2)
            .says(&["needs brackets", offer]);
    }

    for formula in [
        "next a -> b",
        "once a && b -> a",
        "a -> next a && next[2] b",
        "(eventually[0:1] a) -> b",
    ] {
        let output = check(&format!("assert p: always ({formula});"));
        assert_ne!(output.status, 2, "{formula}: {}", output.stderr);
    }
}
