//! MCL formulas over SEQUENCE traces.

use crate::support::Scratch;

const TRACES: &str = "*** a comment\n\u{1}<initial\nstate>\u{2}\n\"OPEN !1\"\n  \"READ !1\"\r\n\"CLOSE !1\"\n[]\n\"OPEN !2\"\n\"OPEN !2\"\n<deadlock>\n";

#[test]
fn formulas_over_two_traces() {
    let cases = [
        ("<\"OPEN !1\" . \"READ !1\"> true", true),
        ("<\"READ !1\"> true", false),
        ("<true* . \"CLOSE !1\" . \"OPEN !2\"> true", false),
        ("[true* . 'OPEN.*' . (not 'CLOSE.*')* . 'OPEN.*'] false", false),
        ("(* never *) [(not 'OPEN ![0-9]')* . 'READ.*'] false", true),
        ("<'OPEN !' # '\\([12]\\)'> <(\"X\" | nil) . true+ . 'C.*' or \"Y\"> true", true),
        ("<'OPEN'> true or not [true? . \"READ !1\"] false", true),
        ("<('OPEN.*' and not \"OPEN !1\") . \"READ !1\"> true", false),
        ("[nil] false", false),
    ];
    for (formula, holds) in cases {
        let output = Scratch::with(&[("f.mcl", formula), ("t.seq", TRACES)]).rtlmon("check f.mcl --trace t.seq");
        assert_eq!(output.status, i32::from(!holds), "{formula}\n{output:?}");
    }
}

#[test]
fn a_counterexample_gives_its_lines() {
    let scratch = Scratch::with(&[("f.mcl", "[true* . 'OPEN.*' . 'OPEN.*'] false"), ("t.seq", TRACES)]);
    scratch
        .rtlmon("check f.mcl --trace t.seq")
        .exits(1)
        .says(&["trace 2 of t.seq matches up to its event 2", "line 9: \"OPEN !2\""]);
}

#[test]
fn faults_have_their_places() {
    let cases: [(&str, &str, &[&str]); 4] = [
        ("[true* . ] false", TRACES, &["f.mcl:1:10", "expected a \"label\""]),
        ("mu X . <true> X", TRACES, &["f.mcl:1:1", "`mu` is not supported"]),
        ("<true> true", "\"A\"\n\"B\n", &["t.seq:2", "no closing quote"]),
        ("[true] false", "A\nB\n", &["t.seq holds no events"]),
    ];
    for (formula, trace, said) in cases {
        Scratch::with(&[("f.mcl", formula), ("t.seq", trace)]).rtlmon("check f.mcl --trace t.seq").exits(2).says(said);
    }
}
