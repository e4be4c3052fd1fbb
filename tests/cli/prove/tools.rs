//! What is refused because a tool, or what an earlier release made with it, cannot be trusted.

use super::design;
use crate::support::{Output, Scratch};

/// `make test` installs Debian's Yosys, which has only its own reader.
fn without_slang(scratch: &Scratch, arguments: &str) -> Output {
    scratch.shell(&format!("RTLMON_YOSYS=yosys rtlmon {arguments}"))
}

#[test]
fn no_verdict_rests_on_the_reader_of_yosys_itself() {
    let scratch = design("input a", "assert property (a || !a);");
    for flags in ["", "--aiger", "--look-ahead"] {
        without_slang(&scratch, &format!("prove top.sv {flags}"))
            .exits(2)
            .says(&["rtlmon doctor --install"]);
    }

    let counter =
        "module count (input clk, output reg [1:0] n = 0); always @(posedge clk) n <= n + 1;
          low: assert property (@(posedge clk) n < 3); endmodule
        module top (input clk, output [1:0] n); count u (clk, n); endmodule";
    let table = "[round]\nstart = 'n == 0'\nwithin = 8\n[[site]]\nmodule = 'count'\ntarget = 'n'\nmoves = [0]\n\
                 [shadow]\ninstance = 'u'";
    let scratch = Scratch::with(&[("top.sv", counter), ("table.toml", table)]);
    without_slang(&scratch, "gen top.sv --table table.toml -o out")
        .exits(2)
        .says(&["cannot build the shadow", "rtlmon doctor --install"]);
}

#[test]
fn that_reader_builds_only_plain_verilog() {
    let fpga = |body: &str| {
        let scratch = design("input a, output y", &format!("{body} assert property (y);"));
        scratch.write(
            "top.sv",
            scratch.read("top.sv") + "module inner; reg r; endmodule",
        );
        without_slang(&scratch, "fpga top.sv --top top --device hx1k")
    };
    fpga("reg q; always @(posedge clk) q <= a; assign y = q;").exits(0);

    let members =
        "struct packed { logic b, c; } [1:0] s; always @(posedge clk) s[1].b <= a; assign y = |s;";
    fpga(members)
        .exits(2)
        .says(&["a struct", "rtlmon doctor --install"]);
    fpga("inner u (); always @(posedge clk) u.r <= a; assign y = u.r;")
        .exits(2)
        .says(&["rtlmon doctor --install"]);
}

#[test]
fn no_bitstream_is_written_if_any_clock_fails_timing() {
    let body = "reg [7:0] slow = 1; reg [1:0] fast = 0; assign y = slow[7] ^ fast[1];
        always @(posedge clk) fast <= fast + 1; always @(posedge other) slow <= slow * slow * slow + 1;
        assert property (fast != 3);";
    let scratch = design("input other, output y", body);
    let fpga = |frequency: &str| {
        scratch.write(
            "pins.pcf",
            format!(
                "set_io clk 21\nset_io other 20\nset_io y 99\nset_io rtlmon_fail[0] 98\n{frequency}"
            ),
        );
        scratch.rtlmon(
            "fpga top.sv --device hx1k --package tq144 --pins pins.pcf --clock-mhz 160 -o out",
        )
    };

    fpga("set_frequency other 10\n").exits(0);
    assert!(scratch.path("out/top.bin").exists());
    fpga("").exits(2).says(&["`other` reaches", "not 160"]);
    assert!(!scratch.path("out/top.bin").exists());
}

#[test]
fn a_record_of_the_first_release_is_read_and_needs_a_new_proof() {
    let scratch = Scratch::with(&[
        ("counter.sv", include_str!("released/counter.sv")),
        ("proofs/proofs.json", include_str!("released/proofs.json")),
    ]);
    let generate = || scratch.rtlmon("gen counter.sv --proved proofs -o out");

    generate()
        .exits(2)
        .says(&["comes from an earlier rtlmon", "run `rtlmon prove` again"]);
    scratch.rtlmon("prove counter.sv -o proofs").exits(0);
    generate().exits(0).says(&["Left out 1 assertion"]);
}
