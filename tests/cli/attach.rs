//! What `gen` does to the design around the monitors.

use crate::support::{Scratch, Stimulus};

const HIDDEN: &str = "
module counter (input logic clk, input logic step);
  logic [1:0] count = 0;
  always_ff @(posedge clk) if (step) count <= count + 1'b1;
endmodule

module watcher (input logic clk, input logic [1:0] seen);
  bound: assert property (@(posedge clk) seen != 2'd3);
endmodule

module top (input logic clk, input logic a);
  logic side;
  counter u_counter (.clk, .step(a));
`ifdef SYNTHESIS
  assign side = a;
`else
  assign side = !a;
`endif
`ifndef SYNTHESIS
  logic was_two = 0;
  real unsynthesizable [$];
  always @(posedge clk) begin
    was_two <= u_counter.count == 2'd2;
    $display(\"%t\", $realtime);
  end
  helper: assert property (@(posedge clk) !was_two);
  own_branch: assert property (@(posedge clk) side == a);
`endif
  // synthesis translate_off
`ifndef VERILATOR
  if (1) reaching: assert property (@(posedge clk) u_counter.count != 2'd1);
`endif
  // synthesis translate_on
endmodule

bind top watcher u_watcher (.clk, .seen(u_counter.count));
";

#[test]
fn hidden_assertions_survive_synthesis_with_what_they_read() {
    let scratch = Scratch::with(&[("top.sv", HIDDEN)]);
    scratch.rtlmon("gen top.sv -o out").exits(0);
    let files = scratch.listed_files("out");
    scratch
        .tool("out", &format!("verilator --lint-only {files}"))
        .exits(0);
    scratch
        .tool(
            "out",
            &format!(
                "yosys -q -p 'synth -flatten -top top; check -assert; \
                 write_verilog -noattr netlist.v' {files}"
            ),
        )
        .exits(0);
    scratch.write("out/files.f", "netlist.v\n");

    let flags = scratch.icarus("out", &Stimulus::of(&[("a", "1011010")]));
    let cycles = [
        "helper",
        "own_branch",
        "genblk1.reaching",
        "u_watcher.bound",
    ]
    .map(|name| flags[name].cycles.clone());
    assert_eq!(cycles, [vec![4], vec![], vec![1, 2], vec![4, 5]]);
}

const INTERFACE: &str = "
interface link #(parameter int LONGEST = 1) (input logic clk);
  logic valid, ready;
  modport sink (input valid, clk, output ready);
  waits: assert property (@(posedge clk) valid |-> ##[0:LONGEST] ready);
endinterface

module sink (link.sink port, input logic accept);
  assign port.ready = accept;
  through_port: assert property (@(posedge port.clk) port.valid || !port.ready);
endmodule

module top (input logic clk, a, b);
  link #(2) links [2] (clk);
  for (genvar i = 0; i < 2; i++) begin : lane
    assign links[i].valid = i == 0 ? a : b;
    sink u (.port(links[i]), .accept(b));
  end
endmodule
";

#[test]
fn an_interface_is_monitored_where_it_is_instantiated() {
    let scratch = Scratch::with(&[("top.sv", INTERFACE)]);
    let report = scratch.rtlmon("sim top.sv --cycles 200 --json").exits(1);
    assert!(!report.stderr.contains("warning"), "{}", report.stderr);

    let statuses: Vec<_> = report
        .properties()
        .into_iter()
        .map(|(name, property)| format!("{name} {}", property["status"].as_str().unwrap()))
        .collect();

    assert_eq!(
        statuses,
        [
            "lane[0].u.through_port failed",
            "lane[1].u.through_port passed",
            "links[0].waits failed",
            "links[1].waits passed"
        ]
    );
}

const PARAMETERS: &str =
    "module top #(parameter int DELAY = 1, parameter int OTHER = 0) (input logic clk, a, b, output int other);
  assign other = OTHER;
  p: assert property (@(posedge clk) a |-> ##DELAY b);
endmodule";

#[test]
fn a_parameter_that_a_monitor_depends_on_is_fixed() {
    let scratch = Scratch::with(&[("top.sv", PARAMETERS)]);
    scratch.rtlmon("gen top.sv -o out -G DELAY=3").exits(0);
    assert_eq!(
        scratch.icarus("out", &Stimulus::of(&[("a", "10000"), ("b", "01100")]))["p"].cycles,
        [3]
    );
    scratch
        .tool("out", "verilator --lint-only -Wall -f files.f -GOTHER=5")
        .exits(0);
    scratch
        .tool("out", "verilator --lint-only -f files.f -GDELAY=2")
        .exits(1)
        .says(&["rtlmon_run_gen_again_to_change_DELAY"]);
}

#[test]
fn the_manifest_describes_each_bit() {
    let scratch = Scratch::with(&[(
        "top.sv",
        &PARAMETERS.replace(
            "endmodule",
            "  known: assert property (@(negedge clk) !$isunknown(a));\nendmodule",
        ),
    )]);
    scratch
        .rtlmon("gen top.sv -o out")
        .exits(0)
        .says(&["top.known can never fail in hardware"]);

    let monitors = &scratch.manifest("out")["monitors"];
    let fields = |index: usize| {
        ["bit", "name", "clock", "source", "property", "can_fire"]
            .map(|key| monitors[index][key].to_string())
            .join(" ")
    };

    assert_eq!(
        fields(0),
        r#"0 "top.p" "posedge top.clk" "top.sv:3" "@(posedge clk) a |-> ##DELAY b" true"#
    );
    assert_eq!(
        fields(1),
        r#"1 "top.known" "negedge top.clk" "top.sv:4" "@(negedge clk) !$isunknown(a)" false"#
    );
}

#[test]
fn the_users_files_are_never_overwritten() {
    let scratch = Scratch::with(&[("top.sv", PARAMETERS), ("out/notes.v", "mine")]);
    scratch
        .rtlmon("gen top.sv -o .")
        .exits(2)
        .says(&["top.sv exists, and rtlmon did not write it"]);
    assert_eq!(scratch.read("top.sv"), PARAMETERS);
    scratch.rtlmon("gen top.sv -o out").exits(0);
    scratch.write("top.sv", PARAMETERS.replace("top", "renamed"));
    scratch.rtlmon("gen top.sv -o out").exits(0);
    assert!(!scratch.path("out/top.sv").exists() && scratch.read("out/notes.v") == "mine");
}

#[test]
fn a_list_or_a_link_of_the_users_is_left_alone() {
    let scratch = Scratch::with(&[("top.sv", PARAMETERS), ("out/bench.sv", "mine")]);
    scratch.rtlmon("gen top.sv -o out").exits(0);
    let list = scratch.read("out/files.f");
    for line in ["bench.sv\n", "+define+FAST\n", "../other.sv\n"] {
        scratch.write("out/files.f", list.clone() + line);
        scratch
            .rtlmon("gen top.sv -o out")
            .exits(2)
            .says(&["files.f exists, and rtlmon did not write it"]);
        assert_eq!(scratch.read("out/files.f"), list.clone() + line);
    }

    for target in ["nowhere.sv", "../out/top.sv"] {
        scratch
            .shell(&format!("mkdir -p linked && ln -sf {target} linked/top.sv"))
            .exits(0);
        scratch
            .rtlmon("gen top.sv -o linked")
            .exits(2)
            .says(&["top.sv exists, and rtlmon did not write it"]);
        assert!(scratch.path("linked/top.sv").is_symlink());
    }
}

#[test]
fn a_full_disk_or_a_kill_leaves_the_earlier_output_whole() {
    let scratch = Scratch::with(&[("top.sv", PARAMETERS)]);
    scratch.rtlmon("gen top.sv -o out").exits(0);
    let contents = |listing: &str| {
        scratch
            .shell(&format!("{listing} out && cat out/*"))
            .exits(0)
            .stdout
    };

    let before = contents("ls -A");
    scratch.write(
        "top.sv",
        format!(
            "// {}\n{}",
            "long ".repeat(10_000),
            PARAMETERS.replace("p:", "renamed:")
        ),
    );

    // A limit on the size of files fails a write as a full disk does, and kills unless its signal
    // is ignored.
    let full = |folder: &str| {
        scratch.shell(&format!(
            "trap '' XFSZ; ulimit -f 16; rtlmon gen top.sv -o {folder}"
        ))
    };
    full("out").exits(2).says(&["cannot write out/top.sv"]);
    assert_eq!(contents("ls -A"), before);
    full("new").exits(2);
    assert_eq!(scratch.shell("ls -A new").stdout, "");
    assert!(
        scratch
            .shell("ulimit -c 0; ulimit -f 16; rtlmon gen top.sv -o out; exit $?")
            .status
            > 128
    );
    assert_eq!(contents("ls"), before);
    scratch.rtlmon("gen top.sv -o out").exits(0);
    assert!(scratch.read("out/monitors.json").contains("renamed"));
}

#[test]
fn comments_and_strings_do_not_become_code() {
    let source = "/* To use this:\n`include \"missing.svh\"\n*/ `timescale 1ns / 1ps\nmodule unused; endmodule
        module sub (input clk, a); p: assert property (@(posedge clk) a); endmodule
        module top #(parameter string MODE = \"a\\001\\\"\") (input clk, a);
          // \u{1}
          if (MODE != \"b\") sub u (clk, a);
        endmodule";
    let scratch = Scratch::with(&[("top.sv", source)]);
    scratch.rtlmon("gen top.sv --top top -o out").exits(0);
    scratch
        .tool("out", "verilator --lint-only -f files.f")
        .exits(0);
    assert!(scratch.read("out/sub.sv").contains("`timescale 1ns / 1ps"));
}

#[test]
fn names_and_text_stay_text_in_the_output() {
    let source = "module top (input logic clk, \\a*/b , input logic [7:0] s);
        \\odd.label : assert property (@(posedge clk) \\a*/b  |-> s != \"// synthesis translate_off\\\n\");
        verilator: assert property (@(posedge clk) s != \"\\\\\");
        endmodule";
    let scratch = Scratch::with(&[("top.sv", source)]);
    scratch.rtlmon("gen top.sv -o out").exits(0);

    let files = scratch.listed_files("out");
    scratch
        .tool("out", &format!("verilator --lint-only {files}"))
        .exits(0);
    scratch
        .tool(
            "out",
            &format!("yosys -q -p 'synth -flatten -top top; check -assert' {files}"),
        )
        .exits(0);
}

#[test]
fn running_out_of_slots_is_flagged() {
    let source = "module top (input logic clk, a, b, input logic [3:0] v);
        property later; logic [3:0] x; (a, x = v) |=> b[->1] ##0 v != x; endproperty
        p: assert property (@(posedge clk) later);
        endmodule";
    let scratch = Scratch::with(&[("top.sv", source)]);
    let stimulus = Stimulus::of(&[("a", "111100"), ("b", "000010"), ("v:4", "112330")]);
    for (slots, expected) in [(3, (vec![4], false)), (2, (vec![], true))] {
        scratch
            .rtlmon(&format!("gen top.sv -o out --slots {slots}"))
            .exits(0);
        let flags = scratch.icarus("out", &stimulus).remove("p").unwrap();
        assert_eq!((flags.cycles, flags.has_overflowed), expected);
    }
}

#[test]
fn hidden_ports_tasks_gates_and_memory_files_come_out_when_needed() {
    let design = "module sub (input clk
        `ifndef SYNTHESIS
          , input debug
        `endif
        );
        `ifndef SYNTHESIS
          port: assert property (@(posedge clk) debug);
        `endif
        endmodule
        module top (input clk, a, b);
          sub u (.clk(clk)
        `ifndef SYNTHESIS
            , .debug(b)
        `endif
          );
        `ifndef SYNTHESIS
          reg [1:0] count = 0, rom[0:1];
          wire both;
          task bump; count <= count + 1; endtask
          always @(posedge clk) if (a) bump;
          and gate (both, a, b);
          initial $readmemh(\"rom.hex\", rom);
          by_task: assert property (@(posedge clk) count != 2);
          by_gate: assert property (@(posedge clk) !both);
          by_file: assert property (@(posedge clk) rom[a] != 3);
        `endif
        endmodule";
    let scratch = Scratch::with(&[("top.sv", design)]);
    scratch.rtlmon("gen top.sv -o out").exits(0);
    scratch.write("out/rom.hex", "3 1");
    scratch.write(
        "out/top.sv",
        format!("`define SYNTHESIS\n{}", scratch.read("out/top.sv")),
    );
    scratch.write(
        "out/sub.sv",
        format!("`define SYNTHESIS\n{}", scratch.read("out/sub.sv")),
    );

    let flags = scratch.icarus("out", &Stimulus::of(&[("a", "1101"), ("b", "0111")]));
    let cycles = ["u.port", "by_task", "by_gate", "by_file"].map(|name| flags[name].cycles.clone());
    assert_eq!(cycles, [vec![0], vec![2, 3], vec![1, 3], vec![2]]);
}
