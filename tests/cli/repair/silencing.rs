//! Moves that pass only because they leave nothing to check.

use crate::support::Scratch;

/// It wraps one count late.
const COUNTER: &str =
    "module top (input logic clk, rst, en, output logic [3:0] n, output logic valid);
  wire is_last;
  assign is_last = n == 10;
  assign valid = en;
  always_ff @(posedge clk) if (rst) n <= 0; else if (en) n <= is_last ? 0 : n + 1;
  digit: assert property (@(posedge clk) disable iff (rst) valid |-> n < 10);
  nine: cover property (@(posedge clk) disable iff (rst) n == 9);
  never: cover property (@(posedge clk) disable iff (rst) n == 15);
endmodule";

fn table(last: &str) -> String {
    format!(
        "[round]\nstart = 'n == 0'\nwithin = 100\ncounts = 'en'\n\
         [[site]]\nmodule = 'top'\ntarget = 'valid'\nmoves = [\"1'b0\"]\n\
         [[site]]\nmodule = 'top'\ntarget = 'is_last'\nmoves = ['n == 4', '{last}']\n"
    )
}

#[test]
fn a_move_that_silences_a_property_is_no_repair() {
    let scratch = Scratch::with(&[
        ("top.sv", COUNTER),
        ("none.toml", &table("n == 11")),
        ("fix.toml", &table("n == 9")),
    ]);
    let reasons = [
        "Rejected move 1",
        "leaves top.digit vacuous",
        "Rejected move 2",
        "never hits top.nine",
    ];

    let refused = scratch
        .rtlmon("repair top.sv --table none.toml --rounds 20")
        .exits(1)
        .says(&reasons);
    assert!(
        !refused.stdout.contains("Repaired") && !scratch.path("rtlmon-out/repair.patch").exists()
    );

    // The greedy learner always ends on the first move that passes.
    let report = scratch
        .rtlmon("repair top.sv --table fix.toml --rounds 20 --strategy greedy --json")
        .exits(0)
        .json();
    assert_eq!(
        (&report["best_move"], &report["confirmed"]),
        (&3.into(), &true.into())
    );
    assert_eq!(
        report["rejected"][0],
        serde_json::json!({"move": 1, "vacuous": ["top.digit"], "uncovered": []})
    );
    assert!(scratch.read("rtlmon-out/repair.patch").contains("n == 9"));
}
