//! `passed` and `proved` are said only of what was put to the test.

use crate::support::{Output, Scratch, Stimulus};

/// A module with a clock, a reset, an input `en` and a counter `n` that wraps after 10.
fn design(body: &str) -> Scratch {
    let text = format!(
        "module top (input logic clk, rst, en);\n  logic [3:0] n;\n  \
         always_ff @(posedge clk) if (rst) n <= 0; else if (en) n <= n == 10 ? 0 : n + 1;\n  \
         default clocking @(posedge clk); endclocking\n{body}\nendmodule\n"
    );
    Scratch::with(&[("top.sv", &text)])
}

#[track_caller]
fn assert_statuses(output: &Output, expected: &[(&str, &str)]) {
    let properties = output.properties();
    for (name, status) in expected {
        assert_eq!(
            properties[*name]["status"], *status,
            "{name} in {}",
            output.stdout
        );
    }
}

/// Writes `trace.vcd`, in which the counter stays at 0.
fn trace(scratch: &Scratch, reset: &str) {
    scratch.write(
        "trace.vcd",
        Stimulus::of(&[("rst", reset), ("en", "0000"), ("n:4", "0000")]).vcd(),
    );
}

#[test]
fn a_run_that_tests_nothing_is_undecided() {
    let scratch = design(
        "never: assert property (disable iff (rst) n == 12 |=> n == 0);
         known: assert property (disable iff (rst) !$isunknown(n));
         unbounded: assert property (disable iff (rst) en |-> ##[1:$] n == 15);
         lacks_a_not: assert property (disable iff (!rst) en |=> n < 9);
         initial width: assert ($bits(n) == 4);
         counts: cover property (n == 1);",
    );
    let vacuous = ["never", "known", "unbounded", "lacks_a_not"].map(|name| (name, "vacuous"));

    for command in ["sim top.sv --cycles 500", "explore top.sv", "prove top.sv"] {
        let output = scratch.rtlmon(&format!("{command} --json")).exits(3);
        assert_statuses(&output, &vacuous);
        output.says(&[
            "no assertion was put to the test",
            "top.lacks_a_not: its `disable iff` holds",
            "`rst` is active high",
        ]);
    }
    scratch
        .rtlmon("sim top.sv --cycles 500 --strict")
        .exits(1)
        .says(&["a vacuous property"]);

    scratch
        .rtlmon("sim top.sv --cycles 500 --shard 1/2")
        .exits(0);
    scratch
        .rtlmon("sim top.sv --cycles 500 --shard 2/2")
        .exits(0);
    scratch.rtlmon("merge rtlmon-out").exits(3);
    scratch.rtlmon("merge rtlmon-out --strict").exits(1);
}

#[test]
fn a_run_that_stays_in_reset_is_undecided() {
    let scratch = design("digit: assert property (n < 10);");
    scratch
        .rtlmon("sim top.sv --cycles 4")
        .exits(3)
        .says(&["only in reset"]);
    scratch.rtlmon("sim top.sv --cycles 5").exits(0);

    trace(&scratch, "1111");
    scratch.rtlmon("check top.sv --trace trace.vcd").exits(3);
    trace(&scratch, "1110");
    scratch.rtlmon("check top.sv --trace trace.vcd").exits(0);
    scratch.write("trace.vcd", Stimulus::of(&[("n:4", "0000")]).vcd());
    scratch.rtlmon("check top.sv --trace trace.vcd").exits(0);
}

#[test]
fn a_testbench_must_reach_its_finish() {
    let text = "module tb; logic clk = 0; int n = 0;
      always #5 clk = !clk;
      always @(posedge clk) n <= n + 1;
      initial begin #1500000 if (n != 7) $fatal(1, \"wrong result\"); $finish; end
      positive: assert property (@(posedge clk) n >= 0);
    endmodule";

    let scratch = Scratch::with(&[("tb.sv", text)]);
    scratch
        .rtlmon("sim tb.sv --seeds 1")
        .exits(3)
        .says(&["$finish"]);
    scratch.rtlmon("sim tb.sv --seeds 1 --cycles 1000").exits(0);
    scratch
        .rtlmon("sim tb.sv --seeds 1 --cycles 200000")
        .exits(1)
        .says(&["wrong result"]);
    scratch
        .rtlmon("gen tb.sv -o out")
        .exits(0)
        .says(&["tb.sv:4: only `sim` and `explore` heed this call"]);
}

#[test]
fn error_and_fatal_are_assertions() {
    let scratch = design(
        "`ifndef SYNTHESIS
         always @(posedge clk) if (!rst && n > 9) $error(\"not a digit: %0d\", n);
         `endif
         always_comb case (n) 11, 12: if (!rst) $fatal(1, \"far out\"); default: ; endcase",
    );

    for (command, holds) in [
        ("sim top.sv --cycles 500", "passed"),
        ("explore top.sv --keep-going", "proved"),
        ("prove top.sv", "proved"),
    ] {
        let output = scratch.rtlmon(&format!("{command} --json")).exits(1);
        assert_statuses(&output, &[("error_6", "failed"), ("fatal_8", holds)]);
        assert_eq!(output.properties()["error_6"]["message"], "not a digit: 10");
    }

    scratch.write(
        "trace.vcd",
        Stimulus::of(&[("rst", "1000"), ("n:4", "09a0")]).vcd(),
    );
    assert_eq!(
        scratch
            .rtlmon("check top.sv --trace trace.vcd --json")
            .exits(1)
            .failing_cycles()["error_6"],
        [2]
    );
    scratch.rtlmon("gen top.sv -o out").exits(0);

    let flags = scratch.icarus(
        "out",
        &Stimulus::of(&[("rst", "1000000000000"), ("en", "0111111111111")]),
    );
    assert_eq!(flags["error_6"].cycles, [11]);
}

#[test]
fn assumptions_bind_only_what_is_free() {
    let scratch = design(
        "always @(posedge clk) if (!rst) under_reset: assume (n < 10);
         limited: restrict property (n < 3);
         low: assert property (disable iff (rst) n < 5);",
    );
    let simulated = scratch.rtlmon("sim top.sv --cycles 500 --json").exits(1);
    assert_statuses(&simulated, &[("under_reset", "failed"), ("low", "failed")]);
    assert!(!simulated.properties().contains_key("limited"));

    assert_statuses(
        &scratch.rtlmon("prove top.sv --json").exits(0),
        &[("low", "proved")],
    );
    let unlimited = scratch
        .rtlmon("prove top.sv --skip limited --json")
        .exits(1);
    assert_statuses(&unlimited, &[("under_reset", "failed"), ("low", "failed")]);
}

const OPEN: &str = "module lane (input logic clk, rst, output logic [1:0] k);
  (* anyconst *) logic [1:0] own;
  assign k = own;
endmodule
module top (input logic clk, rst, drives, inout wire pad);
  default clocking @(posedge clk); endclocking
  default disable iff (rst);
  wire [1:0] k [2];
  for (genvar i = 0; i < 2; i++) begin : g lane u (.clk, .rst, .k(k[i])); end
  wire [2:0] bounded = $anyconst;
  (* anyseq *) logic noise;
  bit index;
  assign pad = drives ? 1'b1 : 1'bz;

  below: assume property (bounded < 2);
  kept: assume property (##1 $stable(index));
  constant: assert property (##1 $stable({k[0], k[1], bounded}));
  meets_bound: assert property (bounded < 3);
  lanes_agree: assert property (k[0] == k[1]);
  is_zero: assert property (bounded == 0);
  is_quiet: assert property (##1 $stable(noise));
  index_is_zero: assert property (!index);
  design_wins: assert property (drives |-> pad);
  pad_is_low: assert property (!drives |-> !pad);
endmodule";

#[test]
fn open_values_are_chosen() {
    let scratch = Scratch::with(&[("top.sv", OPEN)]);
    let failed = [
        "lanes_agree",
        "is_zero",
        "is_quiet",
        "index_is_zero",
        "pad_is_low",
    ]
    .map(|name| (name, "failed"));

    let simulated = scratch
        .rtlmon("sim top.sv --seeds 1..32 --cycles 200 --json")
        .exits(1);
    assert_statuses(&simulated, &failed);
    assert_statuses(
        &simulated,
        &[
            ("constant", "passed"),
            ("meets_bound", "passed"),
            ("design_wins", "passed"),
        ],
    );
    assert_eq!(simulated.json()["voided"], serde_json::json!([]));

    let replayed = scratch
        .rtlmon("sim top.sv --replay rtlmon-out/top.lanes_agree.json --json")
        .exits(1);
    assert_statuses(&replayed, &[("lanes_agree", "failed")]);

    let explored = scratch
        .rtlmon("explore top.sv --keep-going --json")
        .exits(1);
    assert_statuses(&explored, &failed);
    assert_statuses(&explored, &[("constant", "proved")]);
}

#[test]
fn a_search_proves_only_what_it_left_at_no_one_value() {
    let scratch = design(
        "logic unset, sticky = 0, piped;
         always_ff @(posedge clk) begin if (n == 3) unset <= 0; if (n == 3) sticky <= 1; piped <= en; end
         wire [3:0] undefined = n == 2 ? 'x : 0;
         bounded: assert property (disable iff (rst) n < 11);
         follows: assert property (disable iff (rst) en |=> piped);
         starts_low: assert property (disable iff (rst) !unset);
         is_zero: assert property (disable iff (rst) undefined == 0);
         cleared: assert property (rst |=> !sticky);",
    );

    let output = scratch
        .rtlmon("explore top.sv --keep-going --json")
        .exits(1);
    assert_statuses(
        &output,
        &[
            ("bounded", "proved"),
            ("follows", "proved"),
            ("cleared", "failed"),
        ],
    );
    assert_statuses(&output, &[("starts_low", "passed"), ("is_zero", "passed")]);
    output.says(&["`unset` starting at 0", "`undefined` at one value"]);

    scratch.write(
        "bench.toml",
        "sources = ['top.sv']\n[[setup]]\ndrive = { en = 0 }\n",
    );
    let once = scratch.rtlmon("explore bench.toml --json").exits(0);
    assert_statuses(&once, &[("bounded", "proved"), ("cleared", "passed")]);
}

const HAZARDS: &str = "module table_of (input logic clk, rst, input logic [2:0] at, output logic [3:0] first, read);
  logic [3:0] words [4];
  logic [15:0] lanes;
  always_ff @(posedge clk) if (rst) words[0] <= 0; else if (at != 0) words[at] <= 9; else lanes[at[1:0]*4 +: 4] <= 1;
  assign first = words[0];
  assign read = words[at];
endmodule
module top (input logic clk, rst, input logic [2:0] at);
  logic [3:0] first, read;
  logic [1:0] state, grant, full;
  table_of u (.*);
  always_ff @(posedge clk) if (rst) state <= 1; else unique case (1'b1) state[0]: state <= 2; state[1]: state <= 1; endcase
  always_comb begin grant = 0; unique case (1'b1) at[0]: grant = 1; at[1]: grant = 2; default: ; endcase end
  always_comb begin full = 0; priority if (at[0]) full = 1; else if (at[2]) full = 2; end
  kept: assert property (@(posedge clk) disable iff (rst) first == 0 && grant != 3 && full != 3);
endmodule";

#[test]
fn violations_and_far_indices_are_reported_by_line() {
    let scratch = Scratch::with(&[("top.sv", HAZARDS)]);
    let report = scratch
        .rtlmon("sim top.sv --cycles 500 --json")
        .exits(0)
        .json();
    let mut hazards: Vec<String> = report["hazards"]
        .as_array()
        .unwrap()
        .iter()
        .map(|hazard| {
            format!(
                "{} {}",
                hazard["source"].as_str().unwrap(),
                &hazard["message"].as_str().unwrap()[..24]
            )
        })
        .collect();

    hazards.sort();
    assert_eq!(
        hazards,
        [
            "top.sv:13 several arms of this `un",
            "top.sv:14 no arm of this `priority",
            "top.sv:4 `words[at]` is written o",
            "top.sv:6 `words[at]` is read out "
        ]
    );

    scratch
        .rtlmon("sim top.sv --cycles 500 --strict")
        .exits(1)
        .says(&["`unique` or `priority` violation"]);
    scratch
        .rtlmon("prove top.sv --strict")
        .exits(1)
        .says(&["top.sv:13: several arms"]);
}

#[test]
fn two_drivers_are_an_error_where_a_property_depends_on_them() {
    let drivers = "wire y, z; assign y = en; assign y = n[0]; assign z = en ? 1'b1 : 1'bz; \
         assign z = en ? 1'bz : 1'b0;";
    let scratch = design(&format!("{drivers}\np: assert property (y == z);"));
    scratch
        .rtlmon("sim top.sv")
        .exits(2)
        .says(&["`y` has two drivers"]);
}

#[test]
fn a_bench_section_that_a_command_would_ignore_is_an_error() {
    let scratch = design("p: assert property (n < 11);");
    scratch.write(
        "search.toml",
        "sources = ['top.sv']\n[[environment]]\nsteps = [{ drive = { en = 0 } }]\n",
    );
    scratch
        .rtlmon("sim search.toml")
        .exits(2)
        .says(&["search.toml:3", "[[environment]] is for `explore`"]);

    scratch.write(
        "top.sv",
        "module top (input clk, v, d); assert property (@(posedge clk) v |-> d); endmodule",
    );
    scratch.write(
        "stream.toml",
        "sources = ['top.sv']\n[[stream]]\nvalid = 'v'\ndata = 'd'\nlength = 1\n",
    );
    scratch
        .rtlmon("explore stream.toml")
        .exits(2)
        .says(&["[[stream]] is for `sim`"]);
}

#[test]
fn assertions_that_an_ifdef_leaves_out_are_named() {
    let scratch = design(
        "p: assert property (n < 11);
         `ifdef FORMAL
         digit: assert property (n < 10);
         `include \"more.svh\"
         `endif
         `ifdef CHECKS
         `define CHECK(x) assert property (x);
         `else
         `define CHECK(x)
         `endif
         `CHECK(n < 9)
         `ifdef BOUND
         props u (.*);
         `endif",
    );

    scratch.write("more.svh", "assert property (en);\n");
    scratch.write(
        "props.sv",
        "module props (input clk, en); assert property (@(posedge clk) en); endmodule\n",
    );
    scratch.rtlmon("gen top.sv props.sv --top top -o out").exits(0).says(&[
        "`FORMAL` is not taken (see -D), so these assertions are not checked: `digit`, those in \
         more.svh",
        "`CHECKS` is not taken (see -D), so these assertions are not checked: the one at top.sv:15",
        "those of an instance of `props`",
    ]);
}

#[test]
fn a_failure_outlives_its_files_and_is_marked_once_it_is_old() {
    let scratch = design("digit: assert property (disable iff (rst) n < 10);");
    scratch.write("blocked", "");
    for command in ["sim top.sv --cycles 500", "explore top.sv", "prove top.sv"] {
        let arguments = format!("{command} -o blocked/out --html blocked/page.html");
        scratch
            .rtlmon(&arguments)
            .exits(1)
            .says(&["top.digit failed", "n = 10", "blocked"]);
    }

    scratch.rtlmon("sim top.sv --cycles 500").exits(1);
    assert!(
        !scratch
            .rtlmon("show")
            .exits(0)
            .stdout
            .contains("earlier run")
    );
    scratch.rtlmon("sim top.sv --cycles 8").exits(0);
    scratch
        .rtlmon("show")
        .exits(0)
        .says(&["in an earlier run and not in the latest"]);
}

#[test]
fn an_index_keeps_its_sign_and_drops_its_carry_in_any_range() {
    let text = "module top (input logic clk, input logic signed [1:0] s, input logic [1:0] a, b, input logic [7:0] d);
      wire [5:-2] below = d;
      wire [8:1] above = d;
      wire [1:0] sum = a + b;
      logic [7:0] words[-2:5];
      always @(posedge clk) words[s] <= d;
      wire signed_bit = below[s];
      wire [1:0] signed_pair = below[s+:2];
      wire wrapped_bit = above[a + b];
      default clocking @(posedge clk); endclocking
      one: assert property (signed_bit == d[s + 2]);
      two: assert property (signed_pair == d[s + 2 +: 2]);
      wrapped: assert property (sum != 0 |-> wrapped_bit == d[sum - 1]);
      written: assert property (s == -1 |=> words[-1] == $past(d));
    endmodule";
    let scratch = Scratch::with(&[("top.sv", text)]);
    scratch
        .rtlmon("sim top.sv --cycles 200")
        .exits(0)
        .says(&["4 passed"]);
    scratch.rtlmon("prove top.sv").exits(0).says(&["4 proved"]);
}

#[test]
fn an_inout_of_any_form_gives_way_to_the_design() {
    let text = "module top (input clk, oe, input [3:0] d, inout [3:0] plain, inout wire [3:0] typed, inout one, other);
      assign plain = oe ? d : 'z, typed = oe ? d : 'z, one = oe ? 1'b0 : 1'bz;
      bufif1 (other, d[0], oe);
      driven: assert property (@(posedge clk) oe |-> plain == d && typed == d && !one && other == d[0]);
      free: assert property (@(posedge clk) !oe |-> !(plain == 5 && typed[0] && one && other));
    endmodule";
    let old_style = "module top (clk, oe, d, plain, typed, one, other);
      input clk, oe; input [3:0] d; inout [3:0] plain, typed; wire [3:0] typed; inout one; inout wire other;";

    for text in [
        text.to_owned(),
        old_style.to_owned() + text.split_once('\n').unwrap().1,
    ] {
        let output = Scratch::with(&[("top.sv", &text)])
            .rtlmon("sim top.sv --cycles 2000 --json")
            .exits(1);
        assert_statuses(&output, &[("driven", "passed"), ("free", "failed")]);
    }
}

#[test]
fn a_run_goes_on_past_a_far_write_in_a_concatenation_and_an_error_in_a_task() {
    let scratch = design(
        "logic [3:0] w = 0; logic x = 0;
         always @(posedge clk) if (n > 3) {x, w[n]} <= 2'b11;
         task automatic look(input [3:0] value); if (value == 1) $error(\"one\"); endtask
         always @(posedge clk) look(n);
         untouched: assert property (w == 0);
         written: assert property (!x);",
    );
    let output = scratch.rtlmon("sim top.sv --cycles 300 --json").exits(1);
    assert_statuses(&output, &[("untouched", "passed"), ("written", "failed")]);
    assert!(output.json()["stops"].is_null(), "{}", output.stdout);
}

#[test]
fn a_design_that_holds_itself_in_reset_has_passed_nothing() {
    let text = "module top (input logic clk, en);
      logic [9:0] age = 0; logic [3:0] n = 0;
      always @(posedge clk) if (!age[9]) age <= age + 1;
      always @(posedge clk) if (!age[9]) n <= 0; else n <= n + en;
      low: assert property (@(posedge clk) n < 10);
    endmodule";
    let scratch = Scratch::with(&[("top.sv", text)]);
    scratch
        .rtlmon("sim top.sv --cycles 500")
        .exits(3)
        .says(&["no assertion was put to the test"]);
    scratch.rtlmon("sim top.sv --cycles 515").exits(0);
    scratch.rtlmon("sim top.sv --cycles 2000").exits(1);
}

#[test]
fn an_x_that_a_property_makes_fails_it_in_every_command() {
    let text = "module top (input logic clk, input logic [1:0] a);
      logic [2:0] v = 0;
      always @(posedge clk) v <= v << a;
      far: assert property (@(posedge clk) !v[a]);
      guarded: assert property (@(posedge clk) a == 3 || v[a] == 0);
      divided: assert property (@(posedge clk) v / a == 0);
    endmodule";
    let scratch = Scratch::with(&[("top.sv", text)]);

    for (command, holds) in [
        ("sim --cycles 100", "passed"),
        ("explore --keep-going", "proved"),
        ("prove", "proved"),
    ] {
        let output = scratch.rtlmon(&format!("{command} top.sv --json")).exits(1);
        assert_statuses(
            &output,
            &[("far", "failed"), ("guarded", holds), ("divided", "failed")],
        );
    }
}

#[test]
fn an_immediate_assertion_is_not_given_old_values_on_a_divided_clock() {
    let with = |statement: &str| {
        let clocked = "logic half = 0, own = 0; logic [1:0] k = 0; \
             always @(posedge clk) begin half <= !half; k <= k + 1; end";
        design(&format!(
            "{clocked}\nalways @(posedge half) begin own <= !own; \
             {statement} end\nlow: assert property (n < 11);"
        ))
    };

    with("assert (!k[0]);")
        .rtlmon("prove top.sv")
        .exits(2)
        .says(&["reads the new value of `k`"]);
    with("assert (!own);").rtlmon("prove top.sv").exits(1);
    with("if (k[0]) $error(\"odd\");")
        .rtlmon("sim top.sv --cycles 50")
        .exits(1)
        .says(&["odd"]);
}

#[test]
fn a_clock_that_never_ticks_hides_no_failure_and_a_far_deadline_is_no_pass() {
    let scratch = design(
        "digit: assert property (disable iff (rst) n < 10);
         idle: assert property (@(posedge clk iff n == 12) en);
         far: assert property (disable iff (rst) en |-> ##500 n == 12);",
    );
    let output = scratch.rtlmon("sim top.sv --cycles 300 --json").exits(1);
    assert_statuses(
        &output,
        &[("digit", "failed"), ("idle", "vacuous"), ("far", "vacuous")],
    );

    scratch.write(
        "trace.vcd",
        Stimulus::of(&[("rst", "1000"), ("en", "0000"), ("n:4", "00aa")]).vcd(),
    );
    assert_statuses(
        &scratch
            .rtlmon("check top.sv --trace trace.vcd --json")
            .exits(1),
        &[("digit", "failed")],
    );
}
