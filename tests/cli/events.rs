//! Formulas, patterns and models over SEQUENCE traces, and `rtlmon events`.

use crate::support::{Scratch, Stimulus};

const TRACES: &str = "*** a comment\n\u{1}<initial\nstate>\u{2}\n\"OPEN !1\"\n  \"READ !1\"\r\n\"CLOSE \
     !1\"\n[]\n\"OPEN !2\"\n\"OPEN !2\"\n<deadlock>\n";

#[test]
fn formulas_over_two_traces() {
    let cases = [
        ("<\"OPEN !1\" . \"READ !1\"> true", true),
        ("<\"READ !1\"> true", false),
        ("<true* . \"CLOSE !1\" . \"OPEN !2\"> true", false),
        (
            "[true* . 'OPEN.*' . (not 'CLOSE.*')* . 'OPEN.*'] false",
            false,
        ),
        ("(* never *) [(not 'OPEN ![0-9]')* . 'READ.*'] false", true),
        (
            "<'OPEN !' # '\\([12]\\)'> <(\"X\" | nil) . true+ . 'C.*' or \"Y\"> true",
            true,
        ),
        ("<'OPEN'> true or not [true? . \"READ !1\"] false", true),
        ("<('OPEN.*' and not \"OPEN !1\") . \"READ !1\"> true", false),
        ("[nil] false", false),
        ("mu X . (<'CLOSE.*'> true or <true> X)", true),
        ("mu X . (<true> true and [not 'CLOSE.*'] X)", false),
        ("nu X . ([\"READ !2\"] false and [true] X)", true),
        (
            "<true*> [true] false and <\"OPEN !1\"> true and <\"OPEN !2\"> true",
            true,
        ),
        ("<'OPEN.*'+> @ or @ (true) or not [true . true*] -|", false),
        ("false and false or true equ false implies true", true),
    ];
    for (formula, holds) in cases {
        let output = Scratch::with(&[("f.mcl", formula), ("t.seq", TRACES)])
            .rtlmon("check f.mcl --trace t.seq");
        assert_eq!(output.status, i32::from(!holds), "{formula}\n{output:?}");
    }
}

#[test]
fn macros_come_from_libraries_and_differ_by_their_parameters() {
    let scratch = Scratch::with(&[
        (
            "lib/ctl.mcl",
            "library base.mcl end_library\nmacro AF (A) = AF (true, A) end_macro",
        ),
        (
            "lib/base.mcl",
            "macro AF (B, A) = mu X . (<true> true and [not (B)] false and [not (A)] X) end_macro",
        ),
        (
            "f.mcl",
            "library ctl.mcl, base.mcl end_library\nmacro ON (N) = \"CLOSE !\" # N \
             end_macro\n['OPEN.*'] AF (ON ('.'))\n",
        ),
        ("t.seq", TRACES),
    ]);
    scratch
        .rtlmon("check f.mcl --trace t.seq -I lib --seqno 1")
        .exits(0)
        .says(&["3 events in 1 trace"]);

    let output = scratch.rtlmon("check f.mcl --trace t.seq -I lib").exits(1);
    output.says(&[
        "f failed (f.mcl:3)",
        "['OPEN.*'] AF (ON ('.'))",
        "fails at the end of trace 2, after its event 2",
    ]);
}

#[test]
fn a_counterexample_gives_its_lines_is_a_trace_and_can_be_shown_again() {
    let longer = TRACES.replace("<deadlock>", "\"MORE\"");
    let scratch = Scratch::with(&[
        ("f.mcl", "[true* . 'OPEN.*' . 'OPEN.*'] false"),
        ("t.seq", &longer),
    ]);

    let said = ["fails at event 2 of trace 2", "line 9: \"OPEN !2\""];
    scratch
        .rtlmon("check f.mcl --trace t.seq --witness w.seq")
        .exits(1)
        .says(&said);
    scratch.rtlmon("show f").exits(0).says(&said);
    assert!(
        scratch
            .read("w.seq")
            .ends_with("-- trace 2, from line 8\n\"OPEN !2\"\n\"OPEN !2\"\n")
    );
    scratch
        .rtlmon("check f.mcl --trace w.seq")
        .exits(1)
        .says(&["fails at event 2 of trace 1"]);
    scratch
        .rtlmon("check f.mcl --trace t.seq --witness t.seq")
        .exits(1)
        .says(&["is the trace that is being read"]);

    let piped = scratch.finish(
        scratch
            .command("check f.mcl --trace - --witness p.seq --json")
            .stdin(std::fs::File::open(scratch.path("t.seq")).unwrap()),
    );
    assert_eq!(piped.exits(1).properties()["f"]["failures"][0]["line"], 9);
    assert_eq!(scratch.read("p.seq"), scratch.read("w.seq"));
}

#[test]
fn patterns_are_searched_as_exhibitor_does() {
    let cases = [
        ("\"OPEN !1\"\n\"READ !1\"", "", true),
        ("\"READ !1\"", "", false),
        ("a comment\n<until> \"CLOSE !1\"\n<deadlock>", "", true),
        ("<until> \"READ !1\"\n<deadlock>", "", false),
        ("<any>*\n\"CLOSE !1\"", "", false),
        ("[OPEN.*]+\n<deadlock>", "", true),
        ("<while> [OPEN ![0-9]] <until> [C.*]", "", false),
        (
            "<while> [OPEN ![0-9]] | [R.*] <until> [C.*]\n\"X\"*",
            "",
            true,
        ),
        ("<any> | \"X\" & \"X\"", "", false),
        ("~(\"OPEN !1\" ^ [O.*])\n~\"OPEN !2\"", "", true),
        ("\"open !1\"\n[read ![[:digit:]]]", "", true),
        ("\"open !1\"", "--case", false),
        ("\"X\"\n[]\n\"OPEN !2\"", "", false),
        ("\"X\"\n[]\n\"OPEN !2\"", "--pattern 2", true),
    ];
    for (pattern, flags, is_found) in cases {
        let output = Scratch::with(&[("p.seq", pattern), ("t.seq", TRACES)])
            .rtlmon(&format!("check p.seq --trace t.seq {flags}"));
        assert_eq!(output.status, i32::from(!is_found), "{pattern}\n{output:?}");
    }

    let scratch = Scratch::with(&[
        ("p.seq", "<until> [READ.*]\n\"READ !2\"\n"),
        ("t.seq", TRACES),
    ]);
    scratch.rtlmon("check p.seq --trace t.seq").exits(1).says(&[
        "trace 1 comes nearest, and has its event 3 in the place of `\"READ !2\"` of line 2",
    ]);
}

#[test]
fn a_model_names_the_first_misfit_and_what_was_never_taken() {
    let model = "des (0, 5, 4)\r\n(0, REQ, 1)\r\n(0,\"REQ\",2)\r\n(1, i, 3)\r\n(3, \"ACK, \"x\"\", \
                 0)\r\n(2, NAK, 0)";
    let scratch = Scratch::with(&[
        ("m.aut", &model.replace("ACK, \"x\"", "ACK, 1")),
        ("q.aut", model),
        ("t.seq", "\"REQ\"\n\"ACK, 1\"\n"),
    ]);

    let strong = scratch.rtlmon("check m.aut --trace t.seq").exits(1);
    strong.says(&[
        "event 2 of trace 1 does not fit: in states 1, 2 the model allows \"i\", \"NAK\"",
        "line 2: \"ACK, 1\"",
    ]);
    scratch
        .rtlmon("check m.aut --trace t.seq --weak")
        .exits(0)
        .says(&[
            "3 of 5 transitions are taken",
            "never taken: (0, \"REQ\", 2)",
        ]);
    scratch
        .rtlmon("check q.aut --trace t.seq --weak")
        .exits(1)
        .says(&["allows \"NAK\", \"ACK, \"x\"\""]);
}

#[test]
fn temporal_formulas_start_afresh_in_each_trace() {
    let formulas = "// don't \"mind\" this\nassert closed: always ('OPEN.*' -> eventually 'CLOSE.*');\n\
                    assert once_only: always ('OPEN.*' -> !(previous (once 'OPEN.*')));\n\
                    assert soon: always (\"OPEN !1\" -> next (\"READ !1\") && true);\nassert first: initially 'OPEN.*';\ncover two: sum[2]('OPEN.*') == 2'd2;\n";
    let scratch = Scratch::with(&[("f.mtl", formulas), ("run.log", TRACES)]);
    let found = scratch
        .rtlmon("check f.mtl --trace run.log --json")
        .exits(1)
        .properties();

    let statuses = ["closed", "once_only", "soon", "first", "two"]
        .map(|name| found[name]["status"].as_str().unwrap());
    assert_eq!(
        statuses,
        ["pending", "failed", "passed", "passed", "covered"]
    );
    assert_eq!(
        found["once_only"]["failures"],
        serde_json::json!([{"cycle": 1, "start_cycle": 1, "trace": 2, "line": 9}])
    );

    let output = scratch
        .rtlmon("check f.mtl --trace run.log --skip once_only")
        .exits(1);
    output.says(&[
        "closed failed (f.mtl:2)",
        "always ('OPEN.*' -> eventually 'CLOSE.*')",
        "open at the end of trace 2, in the attempt from event 1",
    ]);
    scratch
        .rtlmon("check f.mtl --trace run.log --skip once_only --open-ended")
        .exits(0);
}

#[test]
fn a_label_may_be_huge_and_a_file_may_be_cut() {
    let trace = format!("\"A\"\n\"{}B\"\n\"C", "x".repeat(20 << 20));
    let scratch = Scratch::with(&[("f.mcl", "<\"A\" . 'x*B'> [true] false"), ("t.seq", &trace)]);
    let output = scratch
        .rtlmon("check f.mcl --trace t.seq")
        .exits(0)
        .says(&["2 events in 1 trace, cut short on line 3"]);
    assert!(output.stdout.len() < 1_000);
}

#[test]
fn a_waveform_becomes_the_events_of_its_bench() {
    let design = "module top (input clk, put, input [3:0] data, input enum logic {GET, SET} \
         kind);\nendmodule";
    let bench = "sources = [\"top.sv\"]\n[[event]]\nwhen = \"put\"\nlabel = \"{kind} \
                 !{data}\"\n[[event]]\nwhen = \"$fell(put) && data == 0\"\nlabel = \"IDLE\"\n";
    let trace = Stimulus::of(&[("put", "0110"), ("data:4", "1c30"), ("kind", "0100")]).vcd();
    let scratch = Scratch::with(&[
        ("top.sv", design),
        ("bench.toml", bench),
        ("t.vcd", &trace),
        ("f.mcl", "<'SET.*' . true . \"IDLE\"> true"),
    ]);

    let events = "-- cycle 1\n\"SET !12\"\n-- cycle 2\n\"GET !3\"\n-- cycle 3\n\"IDLE\"\n";
    assert_eq!(
        scratch
            .rtlmon("events bench.toml --trace t.vcd")
            .exits(0)
            .stdout,
        events
    );
    scratch
        .rtlmon("events bench.toml --trace t.vcd -o run.seq")
        .exits(0)
        .says(&["3 events in 4 cycles"]);
    scratch.rtlmon("check f.mcl --trace run.seq").exits(0);
    scratch
        .rtlmon("events bench.toml --trace t.vcd -o f.mcl")
        .exits(2)
        .says(&["rtlmon did not write it"]);
    scratch
        .rtlmon("events top.sv --trace t.vcd")
        .exits(2)
        .says(&["defines no events"]);
    scratch.write(
        "t.vcd",
        Stimulus::of(&[("put", "00"), ("data:4", "11"), ("kind", "00")]).vcd(),
    );
    scratch
        .rtlmon("events bench.toml --trace t.vcd -o none.seq")
        .exits(2)
        .says(&["no event happens"]);
    assert!(!scratch.path("none.seq").exists());
}

#[test]
fn faults_have_their_places() {
    let cases: [(&str, &str, &str, &[&str]); 17] = [
        (
            "f.mcl",
            "[true* . ] false",
            TRACES,
            &["f.mcl:1:10", "expected a \"label\""],
        ),
        (
            "f.mcl",
            "mu X . <true> X or X",
            TRACES,
            &["f.mcl:1:20", "binds `X`"],
        ),
        (
            "f.mcl",
            "mu X . not <true> X",
            TRACES,
            &["f.mcl:1:19", "not monotonic"],
        ),
        (
            "f.mcl",
            "nu X . <true* . \"A\"> X",
            TRACES,
            &["f.mcl:1:22", "not alternation-free"],
        ),
        (
            "f.mcl",
            "macro M (P) = M (P) end_macro M (true)",
            TRACES,
            &["limit of 200"],
        ),
        (
            "f.mcl",
            "library none.mcl end_library true",
            TRACES,
            &["f.mcl:1:9", "cannot find the library"],
        ),
        (
            "f.mcl",
            "<true> true",
            "\"A\"\n\"B\n",
            &["t.seq:2", "no closing quote"],
        ),
        (
            "f.mcl",
            "[true] false",
            "A\nB\n",
            &["t.seq holds no events"],
        ),
        (
            "f.seq",
            "\"A\"\n<until>\n",
            TRACES,
            &["f.seq:2:8", "expected a \"label\""],
        ),
        ("f.seq", "A\n", TRACES, &["holds no pattern"]),
        (
            "f.aut",
            "des (0, 2, 2)\n(0, A, 1)\n",
            TRACES,
            &["f.aut:1:1", "declares 2 transitions, but the file has 1"],
        ),
        (
            "f.aut",
            "des (0, 1, 2)\n(0, A, 2)\n",
            TRACES,
            &["f.aut:2:1", "no state 2"],
        ),
        ("f.aut", "des (0, 0, 1)\n", "", &["holds no events"]),
        (
            "f.mtl",
            "assert a: always (\"A\" -> 'B.*' && req);",
            TRACES,
            &["f.mtl:1:35", "`req`"],
        ),
        (
            "f.mtl",
            "assert a: always (\"A -> true);",
            TRACES,
            &["f.mtl:1:19", "not closed"],
        ),
        (
            "f.mtl",
            "assert a: always \"A\";",
            "-- nothing\n",
            &["holds no events"],
        ),
        (
            "f.sv",
            "module f; endmodule",
            TRACES,
            &["cannot be checked over a SEQUENCE trace"],
        ),
    ];
    for (name, text, trace, said) in cases {
        Scratch::with(&[(name, text), ("t.seq", trace)])
            .rtlmon(&format!("check {name} --trace t.seq"))
            .exits(2)
            .says(said);
    }
}
