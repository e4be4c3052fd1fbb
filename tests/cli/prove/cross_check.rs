//! The comparison of the netlist with Verilator's model.

use rtlmon_support::tool::{abc, verilator, yosys};

use super::{design, expect, prove};
use crate::support::Scratch;

/// Writes a script that stands in for a tool.
fn wrap(scratch: &Scratch, name: &str, script: &str) {
    scratch.write(name, format!("#!/bin/sh\n{script}\n"));
    scratch.shell(&format!("chmod +x {name}")).exits(0);
}

#[test]
fn a_misread_design_is_not_proved() {
    let body = "reg [3:0] flags = 0; always @(posedge clk) flags <= flags | d; \
                stays_clear: assert property (flags == 0);";
    let scratch = design("input [3:0] d", body);

    // This Yosys takes `|` for `&`.
    let misread = r#"for script; do :; done; grep -q read_slang "$script" && sed -i 's/^write_json/chtype -map $or $and; &/' "$script""#;
    wrap(
        &scratch,
        "yosys",
        &format!(
            "{{ {misread}; }} 2>/dev/null\nexec '{}' \"$@\"",
            yosys().display()
        ),
    );
    wrap(
        &scratch,
        "yosys-abc",
        &format!("exec '{}' \"$@\"", abc().display()),
    );
    let prove =
        |flags: &str| scratch.shell(&format!("RTLMON_YOSYS=./yosys rtlmon prove top.sv {flags}"));

    prove("")
        .exits(2)
        .says(&["disagree", "on cycle 0", "`flags`"]);
    assert!(!scratch.path("rtlmon-out/proofs.json").exists());
    prove("--aiger").exits(2).says(&["disagree"]);
    prove("--no-cross-check")
        .exits(0)
        .says(&["1 proved", "not cross-checked"]);
}

#[test]
fn a_second_proof_does_not_run_verilator() {
    let scratch = design(
        "input a",
        "reg q = 0; always @(posedge clk) q <= a; p: assert property (a |=> q);",
    );
    let logged = format!(
        "echo ran >>'{}'\nexec '{}' \"$@\"",
        scratch.path("log").display(),
        verilator().display()
    );
    wrap(&scratch, "verilator", &logged);

    let prove = || {
        scratch
            .shell("RTLMON_VERILATOR=./verilator rtlmon prove top.sv")
            .exits(0)
    };

    prove();
    let first = scratch.read("log");
    prove();
    assert_eq!(scratch.read("log"), first);

    scratch
        .shell("RTLMON_VERILATOR=absent rtlmon prove top.sv")
        .exits(2)
        .says(&["rtlmon doctor --install"]);
}

#[test]
fn there_is_no_alarm_where_the_standard_allows_both_or_verilator_departs_from_it() {
    let body = "reg [3:0] first = 0, second = 0, offset = 0, words [4], inverted = 0, cleared = 5; reg [99:0] wide = 0;
        reg open, through = 0, pulse = 0, hold = 1;
        always @(posedge clk) first = d;
        always @(posedge clk) second <= first;
        always @(posedge clk) begin
          offset <= d;
        `ifndef SYNTHESIS
          offset <= d + 1;
        `endif
        end
        always @(posedge clk) begin words[at] <= d; wide[{at, d} +: 4] <= d; end
        wire [3:0] word = words[at], part = wide[at - 2 +: 4];
        wire clk_n = !clk; always @(posedge clk_n) inverted <= inverted + 1;
        always @* if (clk) open = d[0];
        always @(posedge clk) through <= open;
        always @(posedge clk) hold <= d[1];
        always @(posedge clk or posedge hold) if (hold) cleared <= 0; else cleared <= cleared + 1;
        wire [5:-2] around = {d, ~d}; wire signed [1:0] back = at[1:0];
        assign seen = {around[back], around[at[0] + 1'b1], second, offset, word, part, inverted, cleared, through, ^wide};
        p: assert property (##1 cleared < 16 || seen[0]);";

    let output = prove(
        "input [2:0] at, input [3:0] d, output [27:0] seen",
        body,
        "",
    );
    expect(&output, &[("proved", "p")]);
    assert!(
        !output.stderr.contains("cross-checked"),
        "{}",
        output.stderr
    );
}

#[test]
fn a_design_that_verilator_refuses_is_proved_with_a_warning() {
    let scratch = design(
        "input a",
        "reg q = 1; always @(posedge clk) q <= a; p: assert property (a |=> q);",
    );
    let refusing = format!(
        "case \"$*\" in --cc*) echo unsupported >&2; exit 1;; esac\nexec '{}' \"$@\"",
        verilator().display()
    );
    wrap(&scratch, "verilator", &refusing);

    let output = scratch.shell("RTLMON_VERILATOR=./verilator rtlmon prove top.sv");
    output
        .exits(0)
        .says(&["1 proved", "was not cross-checked", "unsupported"]);
}
