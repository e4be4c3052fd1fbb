//! What reaches a chip: proofs of the optimisations, delay lines on each family, and the status
//! block.

use itertools::Itertools;

use crate::support::{Scratch, in_repository};

fn module(properties: &[&str]) -> String {
    let assertions = properties.iter().enumerate().map(|(index, property)| {
        format!("p{index}: assert property (@(posedge clk) disable iff (rst) {property});\n")
    });
    format!(
        "module top (input logic clk, rst, a, b, c, input logic [9:0] v);\n{}endmodule\n",
        assertions.format("")
    )
}

#[test]
fn every_optimisation_is_proved_and_passes_lint() {
    // Each with the flags that bring it about, and a name that shows it in the Verilog.
    let cases = [
        ("a |=> b[*14]", "", "_timer_q"),
        ("a ##[1:14] b |=> c", "", "_timer_q"),
        ("a[*14] |=> b", "", "_held_q"),
        ("a |=> b throughout ##[0:30] c", "", "_timer_q"),
        ("a |-> ##[3:14] b", "--detect first", "_timer_q"),
        ("a |-> ##[1:80] b", "--detect first", "_timer_q"),
        ("a |=> b[->3:15] ##1 c", "--detect first", "_timer_q"),
        ("a |-> ##[1:12] b ##1 c", "--detect first", "_past_q"),
        ("a |=> (##[0:5] b) and (##[0:5] c)", "", "_ages2_q"),
        ("a |-> ##[1:9] b", "--ram-from 5", "_ram"),
        ("a |=> b[->9] ##0 c", "--ram-from 5 --family ecp5", "_ram"),
        ("a |-> ##9 b", "--ram-from 5 --family xilinx", "_delay_q"),
        ("a |-> $past(b, 7)", "--ram-from 5", "_ram"),
        ("a |=> $stable(v)", "", "_pairs"),
    ];

    for (property, flags, sign) in cases {
        let scratch = Scratch::with(&[("top.sv", &module(&[property]))]);
        scratch
            .rtlmon(&format!(
                "gen top.sv -o out --verify --verify-timeout 100 {flags}"
            ))
            .exits(0)
            .says(&["Proved 1 of 1"]);
        assert!(
            scratch.read("out/rtlmon_top_monitor.v").contains(sign),
            "{property} has no {sign}"
        );

        scratch.assert_additions_pass_lint("out");
    }
}

#[test]
fn what_cannot_be_proved_is_undecided() {
    let scratch = Scratch::with(&[("top.sv", &module(&["a |=> b", "a |-> ##[1:1000000] b"]))]);
    scratch
        .rtlmon("gen top.sv -o out --verify --detect first")
        .exits(3)
        .says(&["undecided top.p1", "Proved 1 of 2"]);
}

#[test]
fn long_delay_lines_map_to_ram_or_shift_register_luts() {
    for (family, store) in [
        ("ice40", "SB_RAM40_4K"),
        ("ecp5", "PDPW16KD t:DP16KD"),
        ("xilinx", "SRL*"),
    ] {
        let scratch = Scratch::with(&[("top.sv", &module(&["a |-> ##[1:1000] b"]))]);
        scratch
            .rtlmon(&format!("gen top.sv -o out --family {family}"))
            .exits(0);
        let script = format!(
            "synth_{family} -flatten -top top; select -assert-min 1 t:{store}; \
             select -assert-max 20 t:*FF* t:FD*"
        );
        scratch
            .tool(
                "out",
                &format!("yosys -q -p '{script}' {}", scratch.listed_files("out")),
            )
            .exits(0);
    }
}

#[test]
fn properties_share_history_and_antecedents() {
    let scratch = Scratch::with(&[(
        "top.sv",
        &module(&[
            "$rose(a) ##3 b |=> c",
            "$rose(a) ##3 b |=> v == 1",
            "$past(a) |-> b",
        ]),
    )]);
    scratch.rtlmon("gen top.sv -o out").exits(0);
    let monitor = scratch.read("out/rtlmon_top_monitor.v");
    assert!(
        monitor.contains("reg p0_") && !monitor.contains("reg p1_") && !monitor.contains("reg p2_"),
        "{monitor}"
    );
}

fn filter(scratch: &Scratch, command: &str, flags: &str) {
    let bench = in_repository("testbenches/packet_filter/bench.toml");
    scratch
        .rtlmon(&format!(
            "{command} {bench:?} -G ALPHABET=4 -G LEN=16 --status uart --clock-mhz 12 --baud \
             3000000 {flags}"
        ))
        .exits(0);
}

fn uart_bench() -> String {
    ["uart_bench", "uart_listener"]
        .map(|name| {
            format!(
                "{:?}",
                in_repository(&format!("testbenches/packet_filter/{name}.sv"))
            )
        })
        .join(" ")
}

fn uart_stream(scratch: &Scratch, folder: &str, design: &str) -> String {
    let bench = uart_bench();
    let parameters = ["ALPHABET=4", "LEN=16", "CYCLES_PER_BIT=4"]
        .map(|setting| format!("-Puart_bench.{setting}"))
        .join(" ");
    scratch
        .tool(
            folder,
            &format!("iverilog -g2012 -s uart_bench {parameters} -o bench {design} {bench}"),
        )
        .exits(0);
    scratch.tool(folder, "vvp -n bench").exits(0).stdout
}

#[test]
fn the_uart_reports_the_bug_and_only_to_its_own_build() {
    let scratch = Scratch::with(&[]);
    for bug in [0, 1] {
        filter(
            &scratch,
            "gen",
            &format!("--no-repair -G BUG={bug} -o bug{bug}"),
        );
        scratch.write(
            &format!("bug{bug}.txt"),
            uart_stream(&scratch, &format!("bug{bug}"), "-f files.f"),
        );
    }

    scratch
        .tool("bug1", "verilator --lint-only -Wall -f files.f")
        .exits(0);

    let bench = uart_bench();
    scratch
        .tool(
            "bug1",
            &format!(
                "verilator --lint-only -Wall --timing -GALPHABET=4 -GLEN=16 -f files.f {bench}"
            ),
        )
        .exits(0);
    scratch
        .rtlmon("decode bug0 bug0.txt")
        .exits(0)
        .says(&["covered   packet_filter.u_props.packet_dropped  on 1 cycle"]);

    let said = [
        "FAILED    packet_filter.u_props.same_verdict  on 1 cycle",
        "filter_props.sv:24",
        "Spec says drop={spec_drop}",
        "on cycle 21 of posedge",
    ];
    scratch
        .rtlmon("decode bug1/monitors.json bug1.txt")
        .exits(1)
        .says(&said);

    let stream = scratch.read("bug1.txt");
    let words = stream
        .lines()
        .last()
        .unwrap()
        .split('=')
        .next()
        .unwrap()
        .split(' ');

    let bytes: Vec<u8> = words
        .flat_map(|word| u32::from_str_radix(word, 16).unwrap().to_le_bytes())
        .collect();
    scratch.write("bug1.bin", bytes);
    scratch
        .shell("rtlmon decode bug1 - < bug1.bin")
        .exits(1)
        .says(&said);
    scratch
        .rtlmon("decode bug0 bug1.txt")
        .exits(2)
        .says(&["the data is from build"]);
    scratch.write("noise.txt", scratch.read("bug1.txt").replace(" c0", " 80"));
    scratch
        .rtlmon("decode bug1 noise.txt")
        .exits(2)
        .says(&["no whole line with the right sum"]);
}

#[test]
fn fpga_builds_a_bitstream_whose_netlist_reports_the_bug() {
    let pins =
        std::fs::read_to_string(in_repository("testbenches/packet_filter/hx8k_breakout.pcf"))
            .unwrap();
    let scratch = Scratch::with(&[("pins.pcf", &pins)]);
    filter(
        &scratch,
        "fpga",
        "-G BUG=1 --package ct256 --pins pins.pcf -o out",
    );
    scratch
        .tool("out", "icepack -u packet_filter.bin unpacked.asc")
        .exits(0);
    scratch
        .tool(
            "out",
            "yosys -q -p 'read_verilog rtlmon_netlist.v; \
             read_verilog -D NO_ICE40_DEFAULT_ASSIGNMENTS -defer +/ice40/cells_sim.v; \
             hierarchy -top packet_filter; proc; write_verilog whole.v'",
        )
        .exits(0);
    scratch.write("uart.txt", uart_stream(&scratch, "out", "whole.v"));
    assert_eq!(
        scratch.rtlmon("decode out uart.txt --json").exits(1).json()["first_failure"],
        "packet_filter.u_props.same_verdict"
    );
}

#[test]
fn fpga_finds_memory_files_and_leaves_no_earlier_bitstream() {
    let top = "module top (input logic clk, input logic [1:0] at, output logic [3:0] q);
      logic [3:0] rom [4]; initial $readmemh(\"rom.hex\", rom);
      always_ff @(posedge clk) q <= rom[at];
      p: assert property (@(posedge clk) q != 9);
    endmodule";

    let ports = [
        "clk",
        "at[0]",
        "at[1]",
        "q[0]",
        "q[1]",
        "q[2]",
        "q[3]",
        "rtlmon_fail[0]",
    ];

    let pins: String = ports
        .iter()
        .zip([21, 1, 2, 3, 4, 7, 8, 9])
        .map(|(port, pin)| format!("set_io {port} {pin}\n"))
        .collect();
    let scratch = Scratch::with(&[
        ("a b/top.sv", top),
        ("a b/rom.hex", "1\n2\n9\n4\n"),
        ("pins.pcf", &pins),
    ]);
    scratch.write("a b/bench.toml", "sources = ['top.sv']");

    let build = |flags: &str| {
        scratch
            .rtlmon(&format!(
                "fpga 'a b/bench.toml' --device hx1k -o out {flags}"
            ))
            .exits(0);
        std::fs::read(scratch.path("out/top.bin")).ok()
    };
    let bitstream = build("--pins pins.pcf");
    assert!(bitstream.is_some() && build("--pins pins.pcf") == bitstream);
    scratch.write("a b/rom.hex", "1\n2\n9\n6\n");
    assert_ne!(build("--pins pins.pcf"), bitstream);
    assert_eq!(build(""), None);

    let unplaced = "fpga 'a b/bench.toml' --pins pins.pcf --status uart --clock-mhz 12";
    scratch
        .rtlmon(unplaced)
        .exits(2)
        .says(&["does not place `rtlmon_uart_tx`"]);
}

const THREE_CLOCKS: &str = "module top (input logic fast, slow, stopped, rst, early);
  logic [7:0] f = 0, s = 0;
  always_ff @(posedge fast) f <= rst ? 0 : f + 1;
  always_ff @(negedge slow) s <= rst ? 0 : s + 1;
  before_reset: assert property (@(posedge fast) disable iff (rst) !early);
  late: assert property (@(posedge fast) disable iff (rst) f < 100);
  soon: assert property (@(negedge slow) disable iff (rst) s != 3 && s != 9);
  never_clocked: assert property (@(posedge stopped) early);
endmodule";

const AXI_BENCH: &str = "module bench;
  reg fast = 0, slow = 0, rst = 0, early = 1, aclk = 0, arvalid = 0;
  reg [6:0] araddr = 0;
  always #2 fast = !fast;
  always #11 slow = !slow;
  always #7 aclk = !aclk;
  top dut (.fast, .slow, .stopped(1'b0), .rst, .early, .rtlmon_axi_aclk(aclk), .rtlmon_axi_aresetn(1'b1), .rtlmon_axi_araddr(araddr),
    .rtlmon_axi_arvalid(arvalid), .rtlmon_axi_rready(1'b1), .rtlmon_axi_awvalid(1'b0), .rtlmon_axi_wvalid(1'b0), .rtlmon_axi_bready(1'b1));
  initial begin
    #41 {rst, early} = 2'b10;
    #60 rst = 0;
    if (dut.rtlmon_trigger !== 0) $fatal;
    #900 if (dut.rtlmon_trigger !== 1) $fatal;
    repeat (20) begin
      @(negedge aclk) arvalid = 1;
      @(negedge aclk) arvalid = 0;
      @(posedge dut.rtlmon_axi_rvalid) @(negedge aclk) $display(\"%h:   %h\", araddr, dut.rtlmon_axi_rdata);
      araddr += 4;
    end
    $finish;
  end
endmodule";

#[test]
fn axi_reads_each_clock_safely_from_the_first_reset_on() {
    let scratch = Scratch::with(&[("top.sv", THREE_CLOCKS), ("bench.sv", AXI_BENCH)]);
    scratch
        .rtlmon("gen top.sv -o out --status axi --count-bits 3")
        .exits(0);
    scratch
        .tool("out", "verilator --lint-only -Wall -f files.f")
        .exits(0);
    scratch
        .tool("out", "iverilog -g2012 -o bench -f files.f ../bench.sv")
        .exits(0);
    scratch.write(
        "dump.txt",
        scratch.tool("out", "vvp -n bench").exits(0).stdout,
    );

    let output = scratch
        .rtlmon("decode out dump.txt --json")
        .exits(1)
        .says(&["posedge top.stopped did not answer"]);
    let summary = |(name, property): (String, serde_json::Value)| {
        format!(
            "{name} {} {} {}",
            property["status"], property["failure_count"], property["saturated"]
        )
    };

    let expected = [
        "before_reset \"passed\" 0 false",
        "late \"failed\" 7 true",
        "never_clocked \"undecided\" 0 false",
        "soon \"failed\" 2 false",
    ];

    assert_eq!(
        output.properties().into_iter().map(summary).collect_vec(),
        expected
    );
    assert_eq!(
        (
            &output.json()["first_failure"],
            &output.failing_cycles()["soon"],
            &output.failing_cycles()["late"]
        ),
        (&"top.soon".into(), &vec![3], &vec![100])
    );
}

#[test]
fn fpga_reports_on_a_module_with_more_ports_than_the_package_has_pins() {
    let top =
        "module top (input logic clk, input logic [99:0] d, output logic [99:0] q, inout wire pad, input logic on);
      always_ff @(posedge clk) q <= {q[98:0], pad} ^ d;
      assign pad = on ? q[0] : 1'bz;
      for (genvar i = 0; i < 50; i++) begin : g
        p: assert property (@(posedge clk) q[0] |=> q[1]);
      end
    endmodule";

    let scratch = Scratch::with(&[("top.sv", top)]);
    let report = scratch
        .rtlmon("fpga top.sv --device up5k -o out")
        .exits(0)
        .says(&["MHz (clk)", "top.g[49].p"])
        .stdout;

    let cells = |row: &str| {
        report.lines().find_map(|line| {
            line.strip_prefix(row)?
                .split('/')
                .next()?
                .trim()
                .parse()
                .ok()
        })
    };

    let [without, with]: [u32; 2] =
        ["without monitors", "with monitors"].map(|row| cells(row).unwrap());
    assert!((100..110).contains(&without) && with > without, "{report}");
    assert!(
        scratch
            .read("out/rtlmon_netlist.v")
            .contains("input [99:0] d;")
    );
}
