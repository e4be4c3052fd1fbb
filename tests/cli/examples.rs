//! The example designs. Set `RTLMON_BLESS` to write `hdl-out/` anew.

use std::path::Path;

use crate::support::{Scratch, in_repository, sorted_entries};

fn bench(example: &str) -> String {
    format!(
        "{:?}",
        in_repository(&format!("testbenches/{example}/bench.toml"))
    )
}

fn contents(directory: &Path) -> Vec<(String, String)> {
    let file = |path: &std::path::PathBuf| {
        (
            path.file_name().unwrap().display().to_string(),
            std::fs::read_to_string(path).unwrap(),
        )
    };
    sorted_entries(directory).iter().map(file).collect()
}

#[test]
fn committed_output_is_current_and_every_tool_reads_it() {
    for example in ["packet_filter", "cruise"] {
        let scratch = Scratch::with(&[]);
        let committed = in_repository(&format!("hdl-out/{example}"));
        if std::env::var_os("RTLMON_BLESS").is_some() {
            scratch
                .rtlmon(&format!("gen {} -o {committed:?}", bench(example)))
                .exits(0);
        }

        scratch
            .rtlmon(&format!("gen {} -o out", bench(example)))
            .exits(0);
        assert!(
            contents(&scratch.path("out")) == contents(Path::new(&committed)),
            "hdl-out/{example} is out of date; run `make bless`"
        );

        let files = scratch.listed_files("out");
        scratch
            .tool("out", &format!("verilator --lint-only -Wall {files}"))
            .exits(0);
        scratch
            .tool("out", &format!("iverilog -g2012 -o compiled {files}"))
            .exits(0);
        scratch
            .tool(
                "out",
                &format!("yosys -q -p 'synth_ice40 -top {example}; check -assert' {files}"),
            )
            .exits(0);
    }
}

/// Four symbols in packets of eight. Symbol 0 may appear twice, and appears three times.
const FILTER_BENCH: &str = "
module bench;
  reg clk = 0, rst = 1, thr_valid = 0, in_valid = 0;
  reg [15:0] packet = {2'd0, 2'd1, 2'd0, 2'd2, 2'd3, 2'd0, 2'd1, 2'd2};
  packet_filter dut (.clk, .rst, .thr_valid, .thr_symbol(2'd0), .thr_shift(3'd2), .in_valid, .in_data(packet[1:0]));
  always #5 clk = !clk;
  always @(posedge clk) begin
    if (in_valid && dut.in_ready) packet <= {packet[1:0], packet[15:2]};
    if (dut.verdict_valid) $display(\"drop=%b fail=%b\", dut.verdict_drop, dut.rtlmon_fail);
    else if (dut.rtlmon_fail !== 0 || dut.rtlmon_assume_fail !== 0) $display(\"stray\");
  end
  initial begin
    #20 {rst, thr_valid} = 2'b01;
    #10 {thr_valid, in_valid} = 2'b01;
    #400 $finish;
  end
endmodule";

#[test]
fn icarus_shows_the_planted_bug_on_the_first_failure_bit() {
    for (bug, verdict) in [(0, "drop=1 fail=0000000000"), (1, "drop=0 fail=0000000001")] {
        let scratch = Scratch::with(&[("bench.sv", FILTER_BENCH)]);
        scratch
            .rtlmon(&format!(
                "gen {} -o out -G ALPHABET=4 -G LEN=8 -G BUG={bug}",
                bench("packet_filter")
            ))
            .exits(0);
        scratch
            .tool("out", "iverilog -g2012 -o compiled -f files.f ../bench.sv")
            .exits(0);

        let printed = scratch
            .tool("out", "vvp -n compiled")
            .exits(0)
            .says(&[verdict])
            .stdout;
        assert!(!printed.contains("stray"), "{printed}");
    }
}

#[test]
fn the_correct_filter_passes_and_hits_every_cover() {
    let output = Scratch::with(&[])
        .rtlmon(&format!(
            "sim {} --seeds 1..8 --cycles 50000 --json",
            bench("packet_filter")
        ))
        .exits(0);
    for (name, property) in output.properties() {
        assert!(
            property["status"] == "passed" || property["status"] == "covered",
            "{name} is {}",
            property["status"]
        );
    }
}

#[test]
fn the_planted_bug_is_caught_reproduced_and_confirmed_offline() {
    let scratch = Scratch::with(&[]);
    let bench = bench("packet_filter");
    let report = scratch
        .rtlmon(&format!(
            "sim {bench} --seeds 1..8 --cycles 50000 -G BUG=1 --json"
        ))
        .exits(1)
        .properties();

    let failed = &report["u_props.same_verdict"];
    assert_eq!(
        report
            .values()
            .filter(|property| property["status"] == "failed")
            .count(),
        1
    );
    assert_eq!(failed["message"], "Spec says drop=1, but Impl says drop=0");
    let [command, waveform, events] =
        ["reproduce", "waveform", "events"].map(|key| failed[key].as_str().unwrap());

    let again = scratch
        .rtlmon(&format!(
            "{} --json -o again",
            command.strip_prefix("rtlmon ").unwrap()
        ))
        .exits(1)
        .properties();
    assert_eq!(
        again["u_props.same_verdict"]["failures"]
            .as_array()
            .unwrap()[..],
        [failed["failures"][0].clone()]
    );

    let offline = scratch
        .rtlmon(&format!("check {bench} --trace {waveform} --json"))
        .exits(1)
        .properties();
    for field in ["cycle", "start_cycle", "time"] {
        assert_eq!(
            offline["u_props.same_verdict"]["failures"][0][field],
            failed["failures"][0][field]
        );
    }

    let formula = in_repository("testbenches/packet_filter/same_verdict.mcl");
    scratch
        .rtlmon(&format!("check {formula:?} --trace {events}"))
        .exits(1)
        .says(&["\"SPEC !DROP\"", "\"IMPL !PASS\""]);
}

#[test]
fn cruise_control_holds_its_speed_unless_it_reacts_late() {
    let scratch = Scratch::with(&[]);
    let report = scratch
        .rtlmon(&format!("sim {} --cycles 20000 --json", bench("cruise")))
        .exits(0)
        .properties();

    assert_eq!(
        (&report["steady"]["status"], &report["long_run"]["status"]),
        (&"passed".into(), &"covered".into())
    );
    scratch
        .rtlmon(&format!(
            "sim {} --cycles 20000 -G DEAD_BAND=3",
            bench("cruise")
        ))
        .exits(1)
        .says(&["FAILED    cruise.steady", "is false: speed_q = ", ", s = "]);
}
