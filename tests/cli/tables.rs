//! CSV files as analysers, spreadsheets and scripts write them.

use crate::support::{Scratch, Stimulus};

const DESIGN: &str = "module top (input clk, req, input [7:0] data);\np: assert property (@(posedge clk) req |=> \
     data != 8'h10);\nendmodule";

fn check(table: &str) -> crate::support::Output {
    Scratch::with(&[("top.sv", DESIGN), ("t.csv", table)])
        .rtlmon("check top.sv --trace t.csv --json")
}

#[test]
fn each_layout_fails_on_the_same_cycle() {
    let tables = [
        "req,data\n0,16\n1,3\n0,16\n",
        "\u{feff}Capture of 2 \
         channels\r\n\r\n\"REQ\";\"Data\"\r\nFalse;0x10\r\n;\r\nTRUE;x\r\nfalse;8'b0001_0000",
        "# req,data\n0,0\n1,00000011\n0,00010000\n",
        "Exported\t2024\n\t\t\ntime\treq\tdata\n0,5\t0\t0\n1,5\t1\t0\n2,5\t0\t16\n",
        "time [ns], req, data,\n0, 0, 0,\n10, 1, 0,\n20, 0, 16.0,\n",
        "Sample in Buffer,TRIGGER,u_dut/req,u_dut/data[7:0]\nRadix - \
         UNSIGNED,UNSIGNED,HEX,HEX\n0,0,0,16\n1,1,1,ff\n2,0,0,10\n",
        "req|data[7:4]|data[3:0]\n0|0|0\n1|0|0\n0|1|0\n",
        "; sigrok\nTime \
         [s],clk,req,data\n-1e-6,0,0,0\n0,1,1,0\n0.000001,0,1,0\n0.000002,1,0,16\n0.000003,0,0,16\n0.000004,1,0,0\n",
    ];
    for table in tables {
        assert_eq!(check(table).exits(1).failing_cycles()["p"], [2], "{table}");
    }
}

#[test]
fn what_is_unclear_is_refused_with_its_line() {
    let cases = [
        (
            "req,data\n0,1\n0,1F\n",
            "t.csv:3: in column `data`, `1F` is not a value of 8 bits; hexadecimal needs `0x`",
        ),
        (
            "req,data\n0,256\n",
            "t.csv:2: in column `data`, `256` is not a value of 8 bits",
        ),
        ("req,data\n0,1\n,1\n", "t.csv:3: column `req` is empty"),
        (
            "req,data\n0,1\n0\n1,1\n",
            "t.csv:3: the header has 2 cells, and this row has 1",
        ),
        ("time,req,data\n5,0,1\n4,0,1\n", "t.csv:3: time goes back"),
        (
            "time,req,data\n#DIV/0!,1,1\n4,0,16\n",
            "t.csv:2: `#DIV/0!` is not a time",
        ),
        ("req,data\n\0\u{1}binary\n", "neither FST nor text"),
        ("req,data,req\n0,1,1\n", "two columns are named `req`"),
        ("0,1\n1,1\n", "t.csv:1: expected a row of signal names"),
        ("req,data\n", "has no rows of values"),
        ("req,dta\n0,1\n", "did you mean `dta`"),
        ("u/clk,req,data\n0,0,1\n", "no signal `clk`"),
        ("req,data\r0,1\r", "lone carriage return"),
    ];
    cases
        .into_iter()
        .for_each(|(table, said)| _ = check(table).exits(2).says(&[said]));

    for cut in ["req,data\n1,1\n0,16\n0", "data,req\n1,True\n16,False\n3,Fa"] {
        check(cut).exits(1).says(&["cut short"]);
    }
}

#[test]
fn a_bound_in_time_takes_its_period_from_the_rows_of_a_pipe() {
    let formula = "clock posedge clk;\nassert soon: always (req -> eventually[0:2us] data == 1);";
    let table = "Time [us],req,data\n0,1,0\n1,0,0\n2,0,0\n3,0,1\n";
    let scratch = Scratch::with(&[("top.sv", DESIGN), ("t.mtl", formula), ("t.csv", table)]);
    let output = scratch.finish(
        scratch
            .command("check top.sv t.mtl --trace - --json")
            .stdin(std::fs::File::open(scratch.path("t.csv")).unwrap()),
    );
    assert_eq!(output.exits(1).failing_cycles()["soon"], [2]);
}

#[test]
fn formulas_alone_take_their_signals_from_the_trace() {
    let formula = "assert p: always (Req -> eventually[1:2] (level < 0 && volts > 0.5));";
    let table = "time,req,level,volts\n0,True,0,0.1\n1,False,-3,0.7\n2,True,4,0.7\n3,False,-1,0.2\n4,False,300,1\n";
    let scratch = Scratch::with(&[("t.mtl", formula), ("t.csv", table)]);
    assert_eq!(
        scratch
            .rtlmon("check t.mtl --trace t.csv --json")
            .exits(1)
            .failing_cycles()["p"],
        [4]
    );

    scratch.write(
        "t.vcd",
        Stimulus::of(&[("a", "011"), ("v[5:2]:4", "481")]).vcd(),
    );
    scratch.write("t.mtl", "clock posedge clk;\nassert p: always (a -> v[5]);");
    assert_eq!(
        scratch
            .rtlmon("check t.mtl --trace t.vcd --json")
            .exits(1)
            .failing_cycles()["p"],
        [2]
    );
    scratch.write("t.mtl", "clock posedge clk;\nassert p: always b;");
    scratch
        .rtlmon("check t.mtl --trace t.vcd")
        .exits(2)
        .says(&["t.mtl:2:18", "`b`"]);
}

#[test]
fn a_large_number_never_turns_negative_and_the_last_row_needs_no_line_end() {
    let check = |rows: &str| {
        Scratch::with(&[
            ("v.mtl", "assert low: always (v < 50);"),
            ("v.csv", &format!("v\n{rows}")),
        ])
        .rtlmon("check v.mtl --trace v.csv")
    };

    for large in [
        "18446744073709551615",
        "9223372036854775808",
        "0xffffffffffffffff",
    ] {
        check(&format!("7\n{large}\n")).exits(1);
        check(&format!("{}{large}\n", "7\n".repeat(300)))
            .exits(2)
            .says(&["v.csv:302", "not a value of 64 bits"]);
    }

    check("1\n100").exits(1);
}
