//! Look-ahead monitors in the other commands, and pruned repair tables.

use itertools::Itertools;
use rtlmon_sim_harness::Compiled;

use super::design;
use crate::support::{Stimulus, in_repository};

#[test]
fn a_look_ahead_monitor_fires_early_in_hardware() {
    // A request for 3 is never answered, which the first stage already knows.
    let scratch = design(
        "input rst, req, input [1:0] d",
        "reg [3:0] line; wire ack = line[3]; always @(posedge clk) line <= rst ? 0 : {line[2:0], req && d != 3};
         answered: assert property (disable iff (rst) req |-> ##4 ack);",
    );
    scratch.rtlmon("prove top.sv --look-ahead").exits(1).says(&[
        "answered_ahead fires up to 3 cycles early",
        "none could fire earlier",
    ]);
    scratch
        .rtlmon("gen top.sv rtlmon-out/look_ahead.sv -o out")
        .exits(0);
    scratch
        .tool(
            "out",
            &format!(
                "yosys -q -p 'hierarchy -check' {}",
                scratch.listed_files("out")
            ),
        )
        .exits(0);

    let flags = scratch.icarus(
        "out",
        &Stimulus::of(&[
            ("rst", "1000000000"),
            ("req", "0101000000"),
            ("d:2", "0103000000"),
        ]),
    );

    assert_eq!(
        (
            &flags["answered"].cycles[..],
            &flags["u_look_ahead.answered_ahead"].cycles[..]
        ),
        (&[7][..], &[4, 5, 6, 7][..])
    );
    scratch
        .tool(
            "out",
            &format!("verilator --lint-only {}", scratch.listed_files("out")),
        )
        .exits(0);
    scratch.write("top.sv", scratch.read("top.sv").replace("d != 3", "1"));
    scratch
        .rtlmon("gen top.sv rtlmon-out/look_ahead.sv -o out")
        .exits(2)
        .says(&["was made for other sources"]);
}

#[test]
fn only_refuted_moves_are_pruned_and_only_a_proved_one_is_a_fix() {
    let scratch = design(
        "input rst, up",
        "reg [3:0] digit; always @(posedge clk) if (rst) digit <= 0; else if (up) begin if (digit == 9) digit <= 10; else digit <= digit + 1; end
         default disable iff (rst); decimal: assert property (digit < 10); wraps: assert property (up && digit == 9 |=> digit < 2);",
    );
    let table = "[round]\nstart = \"digit == 5\"\nwithin = 400\n[[site]]\nmodule = \"top\"\ntarget \
                 = \"digit\"\nwhen = \"digit == 9\"\n";
    scratch.write(
        "repair.toml",
        format!("{table}moves = [{{ generate = \"constants\", max = 3 }}]"),
    );

    let report = scratch
        .rtlmon("prove top.sv --prune --table repair.toml --json")
        .exits(1)
        .json();
    let verdicts = report["moves"]
        .as_array()
        .unwrap()
        .iter()
        .map(|tried| tried["verdict"].as_str().unwrap())
        .collect_vec();
    assert_eq!(verdicts, ["refuted", "fix", "fix", "refuted", "refuted"]);

    let generate = "gen top.sv --table repair.toml --pruned rtlmon-out -o out";
    scratch.rtlmon(generate).exits(0).says(&[
        "leaves out 2 of 5 moves",
        "proved to be a fix: digit <= 0, digit <= 1",
        "which of 3 moves",
    ]);
    scratch
        .rtlmon(&format!("{generate} -D OTHER"))
        .exits(0)
        .says(&["tried on other sources"]);

    // The best of several wrong moves is still worth finding.
    scratch.write("repair.toml", format!("{table}moves = [2, 3]"));
    scratch
        .rtlmon(generate)
        .exits(0)
        .says(&["leaves out 0 of 3 moves"]);
    scratch
        .rtlmon("prove top.sv --prune")
        .exits(2)
        .says(&["there is no repair table"]);
    scratch
        .rtlmon("gen top.sv --table repair.toml --proved rtlmon-out -o out")
        .exits(2)
        .says(&["a repair move changes it"]);
}

#[test]
fn the_filters_table_is_pruned_to_its_fix() {
    let [bench, lemmas] = ["paper.toml", "filter_lemmas.sv"]
        .map(|name| in_repository(&format!("testbenches/packet_filter/{name}")));
    let report = design("input a", "")
        .rtlmon(&format!(
            "prove '{bench}' '{lemmas}' --prune --json --timeout 300"
        ))
        .json();

    let left = report["moves"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|tried| tried["verdict"] != "refuted")
        .collect_vec();
    assert_eq!(
        left,
        [&serde_json::json!({"move": "count_d = 1", "verdict": "fix"})]
    );
}

#[test]
fn the_rust_api_refuses_a_look_ahead_monitor_of_other_sources() {
    let scratch = design(
        "input rst, req",
        "reg [1:0] line; always @(posedge clk) line <= rst ? 0 : {line[0], req};
         never: assert property (disable iff (rst) !line[1]);",
    );
    scratch.rtlmon("prove top.sv --look-ahead").exits(1);
    scratch.write("top.sv", scratch.read("top.sv").replace("req}", "!req}"));

    let files = ["top.sv", "rtlmon-out/look_ahead.sv"].map(|name| scratch.path(name));
    let error = Compiled::from_files(&files, &[]).err().unwrap();
    assert!(
        error.message.contains("was made for other sources"),
        "{error}"
    );
}
