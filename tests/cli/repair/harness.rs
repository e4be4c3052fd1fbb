//! `rtlmon repair` on small designs.

use super::{decade, decade_table};
use crate::support::Scratch;

const CONSTANTS: &str = "moves = [{ generate = \"constants\" }]";

fn with_decade(style: &str, table: &str) -> Scratch {
    Scratch::with(&[("decade.sv", &decade(style)), ("table.toml", table)])
}

#[test]
fn the_patch_changes_nothing_but_the_value_and_mends_the_design() {
    let scratch = Scratch::with(&[("work/table.toml", &decade_table("clocked", CONSTANTS))]);
    let saved = |source: &str| {
        [
            b"\xef\xbb\xbf// Z\xe4hler\r\n",
            source.replace('\n', "\r\n").as_bytes(),
        ]
        .concat()
    };
    scratch.write("my rtl/decade.sv", saved(&decade("clocked")));

    let mut repair = scratch.command("repair '../my rtl/decade.sv' --table table.toml");
    let output = scratch
        .finish(repair.current_dir(scratch.path("work")))
        .exits(0)
        .says(&["Repaired: write `digit <= 0` at"]);
    let command = output
        .stdout
        .lines()
        .find_map(|line| line.strip_prefix("To apply it: "))
        .unwrap();

    scratch
        .tool(
            "work",
            &format!("sh -c {}", shlex::try_quote(command).unwrap()),
        )
        .exits(0);
    assert_eq!(
        std::fs::read(scratch.path("my rtl/decade.sv")).unwrap(),
        saved(&decade("clocked").replace("<= 12", "<= 0"))
    );
    scratch
        .rtlmon("repair 'my rtl/decade.sv' --table work/table.toml")
        .exits(0)
        .says(&["Nothing to repair"]);
}

#[test]
fn a_repair_inside_a_macro_is_given_in_words() {
    let source = format!(
        "`define SET(q, d) q <= d\n{}",
        decade("clocked").replace("digit <= 12", "`SET(digit, 12)")
    );
    let scratch = Scratch::with(&[
        ("decade.sv", &source),
        ("table.toml", &decade_table("clocked", CONSTANTS)),
    ]);
    scratch
        .rtlmon("repair decade.sv --table table.toml")
        .exits(0)
        .says(&["comes from a macro", "write `digit <= 0`"]);
    assert!(!scratch.path("rtlmon-out/repair.patch").exists());
}

#[test]
fn an_enum_gets_its_members_as_constants() {
    let source = "module light (input logic clk, rst, go);
      typedef enum logic [1:0] {Red, Green, Amber} colour_e;
      colour_e colour;
      always_ff @(posedge clk)
        if (rst) colour <= Red;
        else case (colour)
          Red: colour <= go ? Green : Red;
          Green: colour <= Red;
          default: colour <= Red;
        endcase
      warns: assert property (@(posedge clk) disable iff (rst) colour == Green |=> colour == Amber);
    endmodule";

    let table = format!(
        "[round]\nstart = 'colour == Red'\nwithin = 4\n[[site]]\nmodule = 'light'\ntarget = \
         'colour'\nwhen = 'Green'\n{CONSTANTS}"
    );
    Scratch::with(&[("light.sv", source), ("table.toml", &table)])
        .rtlmon("repair light.sv --table table.toml --rounds 50")
        .exits(0)
        .says(&["with 3 moves", "write `colour <= Amber`"]);
}

#[test]
fn with_no_fix_it_says_so_and_stays_with_the_best() {
    // Move 1 is right but for one count in 16.
    let source = decade("clocked").replace(
        "endmodule",
        "logic [3:0] laps = 0;\nalways_ff @(posedge clk) laps <= laps + 4'(up && digit == \
         9);\nendmodule",
    );
    let table = decade_table("clocked", "moves = [13, \"4'(laps == 0)\", 1, 2]");
    let scratch = Scratch::with(&[("decade.sv", &source), ("table.toml", &table)]);
    scratch
        .rtlmon("repair decade.sv --table table.toml")
        .exits(1)
        .says(&["No move fixes the design. The best is move 2 "]);

    let report = scratch
        .rtlmon("repair decade.sv --table table.toml --rounds 1600 --json")
        .exits(1)
        .json();
    assert_eq!(
        (&report["confirmed"], &report["patch"]),
        (&false.into(), &().into())
    );
    assert_eq!(report["fresh_seeds"]["best"]["failed_rounds"], 8 * 100);
    assert!(
        report["failed_rounds"]["mean"].as_f64().unwrap() < 250.0,
        "{}",
        report["failed_rounds"]
    );
}

#[test]
fn a_fix_that_the_learner_never_reaches_is_found_and_an_old_patch_goes() {
    let scratch = with_decade(
        "clocked",
        &decade_table(
            "clocked",
            "moves = [{ generate = 'constants', min = 1 }, 0]",
        ),
    );

    scratch
        .rtlmon("repair decade.sv --table table.toml --score current --strategy greedy")
        .exits(0)
        .says(&["write `digit <= 0`"]);
    scratch.write("table.toml", decade_table("clocked", "moves = [1]"));
    scratch
        .rtlmon("repair decade.sv --table table.toml")
        .exits(1)
        .says(&["The first such round fails"]);
    assert!(!scratch.path("rtlmon-out/repair.patch").exists());
}

#[test]
fn a_site_may_be_a_declaration_in_a_generate_block_or_be_picked_by_its_line() {
    let source = "module top (input logic clk, a, output logic q, r);
      if (0) begin : off wire w = a; always @(posedge clk) q <= w; end
      else begin : on wire w = !a; always @(posedge clk) q <= w; end
      always @(posedge clk) begin
        r <= 0;
        r <= !a;
      end
      assert property (@(posedge clk) a |=> q && r);
    endmodule";

    let table = "round = { start = 'a', within = 100000 }\nfaults = { n_err = 2 }
site = [{ module = 'top', target = 'w', moves = ['a'] }, { module = 'top', target = 'r', line = 6, moves = ['a'] }]";
    Scratch::with(&[("top.sv", source), ("table.toml", table)])
        .rtlmon("repair top.sv --table table.toml --rounds 20")
        .exits(0)
        .says(&[
            "write `w = a` at top.sv:3 and `r <= a` at top.sv:6",
            "+      else begin : on wire w = a;",
        ]);
}

#[test]
fn only_the_listed_properties_define_a_failure() {
    let table = format!(
        "properties = ['decimal']\n{}",
        decade_table("clocked", "moves = [1]")
    );
    with_decade("clocked", &table)
        .rtlmon("repair decade.sv --table table.toml")
        .exits(0)
        .says(&["write `digit <= 1`", "these still fail: decade.wraps"]);
}

#[test]
fn a_rollback_goes_no_further_than_the_fault_model_says() {
    // The wrong value shows three cycles after it is written.
    let source = decade("clocked")
        .replace("digit < 10", "$past(digit, 2) < 10")
        .replace("up && digit == 9 |=>", "0 |=>");
    let replayed = |faults: &str| {
        let table = format!(
            "faults = {{ {faults} }}\n{}",
            decade_table("clocked", "moves = [0]")
        );
        Scratch::with(&[("decade.sv", &source), ("table.toml", &table)])
            .rtlmon("repair decade.sv --table table.toml --seeds 1")
            .stdout
    };
    assert!(replayed("n_steps = 3").contains("found 1 move to pass"));
    assert!(replayed("n_steps = 2").contains("found 0 moves to pass"));
    assert!(replayed("n_steps = 2, n_move = 2").contains("found 1 move to pass"));
}

#[test]
fn lockstep_steers_before_the_error_shows() {
    for (style, target) in [
        ("clocked", "digit"),
        ("combinational", "next"),
        ("continuous", "next"),
    ] {
        let table = decade_table(
            style,
            &format!("moves = [13, 0, 14]\ninvariant = \"{target} < 10\""),
        );
        let report = with_decade(style, &table)
            .rtlmon("repair decade.sv --table table.toml --rounds 50 --json")
            .exits(0)
            .json();

        assert_eq!(
            (&report["failed_rounds"]["max"], &report["best_move"]),
            (&0.into(), &2.into()),
            "{style}"
        );
        assert!(
            report["seeds"]
                .as_array()
                .unwrap()
                .iter()
                .all(|seed| seed["steered_rounds"] != 0 && seed["final_move"] == 2)
        );
    }
}

#[test]
fn faults_in_a_table_are_errors_with_their_place() {
    let site = |keys: &str| decade_table("combinational", keys);
    let more = |text: &str| site(&format!("{CONSTANTS}\n{text}"));
    let cases: [(String, &[&str]); 14] = [
        (
            site("moves = [{ generate = 'hold' }]"),
            &["table.toml:10", "would read its own result"],
        ),
        (
            site("moves = [{ generate = 'hold', off = 'digit' }]"),
            &["table.toml:10", "did you mean `of`"],
        ),
        (
            site("moves = [{ generate = 'incrment' }]"),
            &["table.toml:10", "did you mean `increment`"],
        ),
        (
            site("moves = [{ generate = 'constants', max = 16 }]"),
            &["table.toml:10", "16 does not fit in the target's 4 bits"],
        ),
        (
            site("moves = ['{digit, up} + 1']"),
            &["table.toml:10", "5 bits, more than the target's 4"],
        ),
        (
            site("moves = ['digit + 17']"),
            &["table.toml:10", "17 does not fit"],
        ),
        (
            site("moves = [12]"),
            &["table.toml:7", "written there already"],
        ),
        (
            more("invariant = 'digit < 10'"),
            &["table.toml:11", "must read the target, `next`"],
        ),
        (
            more("invariant = 'next < limit'"),
            &["table.toml:11", "`limit` is not declared"],
        ),
        (
            more("[[pair]]\nspec = 'digit'\nimpl = 'up'"),
            &["table.toml:13", "has 1 bits, but `digit` has 4"],
        ),
        (
            more("[shadow]\ninstance = 'u_core'"),
            &["table.toml:12", "not an instance below the top"],
        ),
        (
            format!("properties = ['decimel']\n{}", more("")),
            &["table.toml:1", "did you mean `decimal`"],
        ),
        (
            more("[faults]\nn_steps = 0"),
            &["table.toml:12", "from 1 to"],
        ),
        (more("").replace("digit == 3", "1"), &["no round has ended"]),
    ];
    for (table, parts) in cases {
        with_decade("combinational", &table)
            .rtlmon("repair decade.sv --table table.toml --seeds 1")
            .exits(2)
            .says(parts);
    }
}

#[test]
fn too_many_combinations_are_refused() {
    let site = |index| format!("[[site]]\nmodule = 'wide'\ntarget = 'v{index}'\n{CONSTANTS}\n");
    let assigns: String = (0..40)
        .map(|index| format!("wire [4:0] v{index};\nassign v{index} = 0;\n"))
        .collect();
    let source = format!(
        "module wide (input clk, a);\n{assigns}assert property (@(posedge clk) a);\nendmodule"
    );
    let table = format!(
        "[faults]\nn_err = 20\n[round]\nstart = 'a'\nwithin = 9\n{}",
        (0..40).map(site).collect::<String>()
    );
    Scratch::with(&[("wide.sv", &source), ("table.toml", &table)])
        .rtlmon("gen wide.sv --table table.toml -o out")
        .exits(2)
        .says(&["table.toml:2", "limit of 2048 moves"]);
}

#[test]
fn a_move_that_stops_the_design_or_never_comes_back_loses() {
    let source = decade("clocked").replace(
        "endmodule",
        "always @(posedge clk) if (digit == 15) $fatal; endmodule",
    );
    let table = decade_table("clocked", "moves = [\"15\", \"9\", \"0\"]");
    let scratch = Scratch::with(&[("decade.sv", &source), ("table.toml", &table)]);
    scratch
        .rtlmon("repair decade.sv --table table.toml")
        .exits(0)
        .says(&["Repaired: write `digit <= 0` at"]);
}
