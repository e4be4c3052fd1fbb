//! Designs that repair themselves with no host.

use itertools::Itertools;
use serde_json::Value;

use super::{decade, decade_table, filter};
use crate::support::{Scratch, Stimulus, in_repository};

const UART: &str = "--status uart --clock-mhz 12 --baud 6000000";

/// Sends 400 packets of 16 to a wire-speed filter. Gives the testbench's counts, and what the
/// status block says.
fn send_packets(scratch: &Scratch) -> ([i64; 5], Value) {
    let sizes = ["ALPHABET=8", "LEN=16", "PACKETS=400", "CYCLES_PER_BIT=2"]
        .map(|size| format!("-Pwire_speed_bench.{size}"))
        .join(" ");
    let benches = [filter("wire_speed_bench.sv"), filter("uart_listener.sv")].join(" ");
    scratch
        .tool(
            "out",
            &format!("iverilog -g2012 -s wire_speed_bench {sizes} -o bench -f files.f {benches}"),
        )
        .exits(0);
    let printed = scratch.tool("out", "vvp -n bench").exits(0).stdout;
    scratch.write("uart.txt", &printed);

    let counts = printed
        .lines()
        .find(|line| line.starts_with("packets"))
        .unwrap()
        .split(' ')
        .skip(1)
        .step_by(2);

    (
        counts
            .map(|count| count.parse().unwrap())
            .collect_array()
            .unwrap(),
        scratch.rtlmon("decode out uart.txt --json").json()["repair"].clone(),
    )
}

fn wire_speed(scratch: &Scratch, flags: &str) {
    scratch
        .rtlmon(&format!(
            "gen {} -G ALPHABET=8 -G LEN=16 {UART} -o out {flags}",
            filter("wire_speed.toml")
        ))
        .exits(0);
}

#[test]
fn the_filter_stops_misjudging_with_a_shadow_or_without() {
    for flags in ["--score all", "--score current", "--strategy uniform"] {
        let scratch = Scratch::with(&[]);
        wire_speed(&scratch, &format!("-G BUG=1 {flags}"));
        let benches = [filter("wire_speed_bench.sv"), filter("uart_listener.sv")].join(" ");
        scratch
            .tool("out", &format!("verilator --lint-only -Wall --timing -GALPHABET=8 -GLEN=16 -f files.f {benches}"))
            .exits(0);
        let ([packets, stalls, skipped, misjudged, last], status) = send_packets(&scratch);

        // Impl rests for one cycle between packets, and Spec has time for every other one.
        assert_eq!((packets, stalls, skipped), (400, 399, 200), "{flags}");
        assert!(
            misjudged > 0 && last < 300,
            "{flags}: {misjudged}, the last being {last}"
        );
        assert_eq!(
            (&status["move"], &status["moves"][1]["halvings"]),
            (&1.into(), &0.into()),
            "{flags}"
        );
        assert_ne!(status["moves"][0]["halvings"], 0);
    }
}

#[test]
fn saved_weights_start_the_chip_on_the_fix() {
    let scratch = Scratch::with(&[]);
    // The weights come from a table in another order.
    scratch
        .rtlmon(&format!(
            "repair {} --save-weights weights.toml",
            filter("paper.toml")
        ))
        .exits(0);
    wire_speed(&scratch, "-G BUG=1 --weights weights.toml");

    let ([.., misjudged, _], status) = send_packets(&scratch);
    assert_eq!(
        (misjudged, &status["move"], &status["scored_rounds"]),
        (0, &1.into(), &0.into())
    );

    for stored in toml_entries(&scratch.read("weights.toml")) {
        let moves = status["moves"].as_array().unwrap();
        assert_eq!(
            moves
                .iter()
                .find(|entry| stored.0.ends_with(entry["assignment"].as_str().unwrap()))
                .unwrap()["halvings"],
            stored.1
        );
    }

    scratch.write(
        "weights.toml",
        scratch.read("weights.toml").replace("= 8", "= 80"),
    );
    scratch
        .rtlmon(&format!(
            "gen {} --weights weights.toml -o out",
            filter("paper.toml")
        ))
        .exits(2)
        .says(&["weights.toml:", "no such move"]);
}

fn toml_entries(text: &str) -> Vec<(String, u32)> {
    let values = text.lines().filter_map(|line| {
        line.strip_prefix("move = ")
            .or(line.strip_prefix("halvings = "))
    });
    values
        .tuples()
        .map(|(name, halvings)| (name.trim_matches('"').to_owned(), halvings.parse().unwrap()))
        .collect()
}

/// The first round writes 5 at address 2. Each later one reads that word, which it then overwrites
/// twice, and checks the sum. So a replay gives the right scores only from the memory and the
/// registers of the round's start.
const STORE: &str = "
module store (input logic clk, rst_n, input logic [2:0] step, input logic is_first, output logic [7:0] sum);
  logic [7:0] words[2:5];
  logic [7:0] word_q, laps_q;
  always_ff @(posedge clk) begin
    if (is_first || step == 1 || step == 2) words[3'd2 + 3'(step == 7)] <= step == 1 ? 8'd99 : laps_q + 8'd5;
    if (step == 0) word_q <= words[3'd2 + 3'(is_first)];
  end
  always_ff @(posedge clk or negedge rst_n)
    if (!rst_n) laps_q <= 0;
    else if (step == 5 && !is_first) laps_q <= laps_q + 1;
  assign sum = word_q + 8'd1;
  right: assert property (@(posedge clk) disable iff (!rst_n) step == 4 && laps_q > 0 |-> sum == laps_q + 8'd7);
endmodule
module top (input logic clk, rst_n, noise, output logic [7:0] sum);
  logic [2:0] step = 0;
  logic is_first = 1;
  always_ff @(posedge clk) if (rst_n) {is_first, step} <= {is_first && step != 7, step + 3'd1};
  store u_store (clk, rst_n, step, is_first, sum);
  quiet: assert property (@(posedge clk) disable iff (!rst_n) !noise);
endmodule";

#[test]
fn a_shadow_replays_from_the_rounds_state_and_scores_only_what_recurs() {
    let table = "[round]\nstart = 'step == 7'\nwithin = 8\n[shadow]\ninstance = 'u_store'\n\
                 [[site]]\nmodule = 'store'\ntarget = 'sum'\nmoves = ['word_q + 2', 'word_q + 3', \"laps_q + 8'd7\", 'word_q']";
    let penalties = |source: &str, noise: u8| {
        let bench = format!(
            "module bench; reg clk = 0, rst_n = 0; top dut (.clk, .rst_n, .noise(1'b{noise})); always #5 clk = !clk;
             initial begin #20 rst_n = 1;
               for (int i = 0; i < 500 && dut.rtlmon_repair_scores == 0; i++) #10;
               #400 for (int i = 0; i < 5; i++) $write(\"%0d\", dut.u_rtlmon_repair.u_learner.penalties[i]);
               $finish; end endmodule"
        );
        let scratch = Scratch::with(&[
            ("store.sv", source),
            ("table.toml", table),
            ("bench.sv", &bench),
        ]);

        scratch
            .rtlmon("gen store.sv --table table.toml -o out")
            .exits(0)
            .says(&["a shadow replays"]);
        scratch
            .tool("out", "iverilog -g2012 -o bench -f files.f ../bench.sv")
            .exits(0);
        scratch.tool("out", "vvp -n bench").exits(0).stdout[..5].to_owned()
    };
    assert_eq!(penalties(STORE, 0), "11001");
    assert_eq!(
        penalties(&STORE.replace("word_q + 8'd1", "word_q + 8'd3"), 1),
        "00000"
    );
}

#[test]
fn with_a_shadow_a_move_that_never_ends_a_round_is_left() {
    // Wrapping to 4 breaks no assertion here, but never comes back to 3. The round reads a signal
    // of the instance.
    let source = decade("clocked").replace("digit == 0", "digit < 5")
        + "module top (input logic clk, rst_n, up, output logic [3:0] shown); \
           decade u (clk, rst_n, up, shown); endmodule";
    let table = decade_table("clocked", "moves = [4, 0]\n[shadow]\ninstance = 'u'")
        .replace("digit == 3", "u.digit == 3");
    let bench = "module bench; reg clk = 0, rst_n = 0; top dut (.clk, .rst_n, .up(1'b1)); always #5 clk = !clk;
        initial begin #20 rst_n = 1; #100000 $display(\"move %0d\", dut.rtlmon_move); $finish; end endmodule";
    let weights = "weight = [{ move = 'decade: digit <= 4', halvings = 0 }, { move = 'the design as \
         written', halvings = 3 }]";
    let scratch = Scratch::with(&[
        ("top.sv", &source),
        ("table.toml", &table),
        ("bench.sv", bench),
        ("weights.toml", weights),
    ]);

    scratch
        .rtlmon("gen top.sv --table table.toml --weights weights.toml -o out")
        .exits(0);
    scratch
        .tool("out", "iverilog -g2012 -o bench -f files.f ../bench.sv")
        .exits(0);
    scratch
        .tool("out", "vvp -n bench")
        .exits(0)
        .says(&["move 2"]);
}

#[test]
fn lockstep_hardware_never_shows_the_error() {
    let stimulus = Stimulus::of(&[
        ("rst_n", &format!("00{}", "1".repeat(200))),
        ("up", &"1".repeat(202)),
    ]);
    for (style, target) in [
        ("clocked", "digit"),
        ("combinational", "next"),
        ("continuous", "next"),
    ] {
        let failures = |invariant: &str| {
            let table = decade_table(style, &format!("moves = [13, 0, 14]\n{invariant}"));
            let scratch = Scratch::with(&[("decade.sv", &decade(style)), ("table.toml", &table)]);
            scratch
                .rtlmon("gen decade.sv --table table.toml -o out")
                .exits(0);
            scratch
                .tool(
                    "out",
                    "verilator --lint-only -Wall -Wno-SYNCASYNCNET -f files.f",
                )
                .exits(0);
            scratch
                .tool(
                    "out",
                    &format!(
                        "yosys -q -p 'synth_ice40 -top decade; check -assert' {}",
                        scratch.listed_files("out")
                    ),
                )
                .exits(0);
            scratch
                .icarus("out", &stimulus)
                .values()
                .map(|flags| flags.cycles.len())
                .sum::<usize>()
        };
        assert_eq!(
            failures(&format!("invariant = '{target} < 10'")),
            0,
            "{style}"
        );
        assert_ne!(failures(""), 0, "{style}");
    }
}

/// With any inputs, from a power-up state of zeros.
#[test]
fn until_a_failure_the_filter_that_repairs_itself_equals_the_original() {
    let scratch = Scratch::with(&[]);
    scratch
        .rtlmon(&format!("gen {} -o out", filter("paper.toml")))
        .exits(0);

    let sources = [
        "filter_intake",
        "filter_limits",
        "filter_spec",
        "filter_impl",
        "packet_filter",
    ];

    let sources = sources
        .map(|name| {
            format!(
                "{:?}",
                in_repository(&format!("rtl/packet_filter/{name}.sv"))
            )
        })
        .join(" ");

    let instance = |module: &str, more: &str| {
        let outputs = [
            "thr_ready",
            "in_ready",
            "verdict_valid",
            "verdict_drop",
            "mismatch",
        ]
        .into_iter()
        .enumerate();

        let outputs = outputs
            .map(|(bit, port)| format!(", .{port}({module}_outputs[{bit}])"))
            .join("");
        format!(
            "wire [4:0] {module}_outputs;\n{module} u_{module} (.clk, .rst, .thr_valid, \
             .thr_symbol, .thr_shift, .in_valid, .in_data{outputs}{more});"
        )
    };

    let check = |constraint: &str, engine: &str| {
        let miter = format!(
            "module miter (input clk, rst, thr_valid, in_valid, input [2:0] thr_symbol, thr_shift, in_data);
               wire fails;\n{}\n{}
               reg has_failed = 0;
               always @(posedge clk) has_failed <= has_failed || fails;
               always @* begin {constraint} assert (original_outputs == packet_filter_outputs); end
             endmodule",
            instance("original", ""),
            instance("packet_filter", ", .rtlmon_repair_fails(fails)")
        );

        let flatten = "hierarchy -top packet_filter; proc; flatten; hierarchy -top packet_filter";
        let script = format!(
            "read_verilog -sv {sources}\nchparam -set ALPHABET 8 -set LEN 8 -set BUG 1 packet_filter\n{flatten}\nrename packet_filter original\n\
             design -stash original\nread_verilog -sv {}\n{flatten}\nexpose w:rtlmon_repair_fails\ndesign -copy-from original original\n\
             read_verilog -formal -sv miter.sv\nhierarchy -top miter; proc; flatten; memory_collect; memory_map; setattr -unset keep\n\
             setundef -zero -init; opt -nosdff -nodffe; techmap; dffunmap; aigmap; setundef -zero; opt_clean; write_aiger -zinit miter.aig",
            scratch.listed_files("out")
        );

        scratch.write("out/miter.sv", miter);
        scratch.write("out/miter.ys", script);
        scratch.tool("out", "yosys -q -s miter.ys").exits(0);
        scratch.tool(
            "out",
            &format!("yosys-abc -q 'read miter.aig; strash; {engine}'"),
        )
    };
    check("assume (!has_failed);", "scorr -c -F 2; fold; pdr").says(&["Property proved"]);
    // After a failure they may differ, and do.
    check("", "sim3 -F 200 -W 50 -R 200").says(&["was asserted"]);
}

#[test]
fn moves_lend_no_width_or_sign_to_a_continuous_assignment() {
    let source = r"module top (input logic clk, input logic [3:0] v);
          wire signed [3:0] s = v;
          wire [3:0] \odd.name = ~v;
          wire [3:0] wrapped, halved;
          logic [3:0] kept;
          assign wrapped = (v + v) >> 1;
          assign halved = s >>> 1;
          always_comb kept = \odd.name ;
          wraps: assert property (@(posedge clk) wrapped == {1'b0, v[2:0]});
          extends_sign: assert property (@(posedge clk) halved == {v[3], v[3:1]});
        endmodule";

    let site = |target: &str| {
        format!("[[site]]\nmodule = 'top'\ntarget = '{target}'\nmoves = [3, 'v', \"'1\"]\n")
    };
    let table = format!(
        "[round]\nstart = 'v == 0'\nwithin = 40\n{}",
        ["wrapped", "halved", "kept"].map(site).concat()
    );
    let scratch = Scratch::with(&[("top.sv", source), ("table.toml", &table)]);
    scratch
        .rtlmon("gen top.sv --table table.toml -o out")
        .exits(0);

    let files = scratch.listed_files("out");
    scratch
        .tool("out", &format!("verilator --lint-only {files}"))
        .exits(0);
    scratch
        .tool(
            "out",
            &format!("yosys -q -p 'synth -flatten -top top; write_verilog netlist.v' {files}"),
        )
        .exits(0);

    for list in [scratch.read("out/files.f"), "netlist.v\n".to_owned()] {
        scratch.write("out/files.f", list);
        let flags = scratch.icarus("out", &Stimulus::of(&[("v:4", "19f7")]));
        assert!(
            flags.values().all(|flags| flags.cycles.is_empty()),
            "{flags:?}"
        );
    }
}
