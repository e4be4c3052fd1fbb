//! VCD files as other tools write them.

use itertools::Itertools;
use rtlmon_frontend::Result;
use rtlmon_trace_check::{Block, Resources, Waveform};

use crate::support::{Scratch, Stimulus, in_repository, shared};

/// Every change of one variable, as `value@time`.
fn changes(file: &str, path: &str) -> Result<String> {
    let waveform = Waveform::open(in_repository(&format!("tests/dialects/{file}.vcd")).as_ref())?;
    let wanted = [waveform.header.variables.iter().find(|variable| variable.path == path).unwrap().as_bits()];
    let mut changes = Vec::new();
    waveform.read(&wanted, Resources::default(), &mut |block: &Block| {
        let timed = |change| (block.value(change, wanted[0].ty.width), block.times[change.step as usize]);
        changes.extend(block.changes[0].iter().map(timed));
        Ok(true)
    })?;
    let distinct = changes.iter().dedup_by(|a, b| a.0 == b.0);
    Ok(distinct.map(|(value, time)| format!("{}@{time}", value.digits(1).unwrap())).join(" "))
}

#[test]
fn each_dialect_reads_right() {
    let cases = [
        ("01_dumpall", "t.b", "0@0 1@20"),
        ("02_float_time", "t.a", "0@0 1@4 0@8"),
        ("03_same_line", "t.v", "00@0 10@7"),
        ("04_real_param", "t.a", "0@0 1@5"),
        ("05_scope_kinds", "t.pkg::run.b", "1@0"),
        ("06_escaped", "t.lane[2].q.ok", "0@0 1@5"),
        ("06_escaped", "t.^sum", "01@0"),
        ("07_neg_index", "t.acc", "1000@0 0001@5"),
        ("08_glued_range", "t.p", "xxxx@0 zzz1@5"),
        ("08_glued_range", "t.q", "0010@0 000x@5"),
        ("09_vector_on_scalar", "t.a", "0@0 z@5 1@9"),
        ("10_reopen_alias", "t.b", "0@0 1@5"),
        ("11_hash_ids", "t.v", "01@0 11@3"),
        ("12_no_first_time", "t.a", "0@0 1@4"),
        ("13_no_newline", "t.a", "0@0 1@5"),
    ];
    cases.into_iter().for_each(|(file, path, expected)| assert_eq!(changes(file, path).unwrap(), expected, "{file}"));
    assert!(
        changes("14_missing_id", "t.v")
            .unwrap_err()
            .message
            .contains("14_missing_id.vcd:9: this value has no declared identifier")
    );
}

#[test]
fn a_vector_is_found_whole_by_bit_or_by_member() {
    let source = "module top (input clk, input struct packed { logic hi; logic [1:0] lo; } w);\np: assert property (@(posedge clk) w != 3'b110);\nendmodule";
    let layouts: [&[(&str, &str)]; 4] = [
        &[("w:3", "36")],
        &[("w[0]", "10"), ("w[1]", "11"), ("w[2]", "01")],
        &[("w[1:0]:2", "32"), ("w[2:2]", "01")],
        &[("w.lo:2", "32"), ("w.hi", "01")],
    ];
    for rows in layouts {
        let scratch = Scratch::with(&[("top.sv", source), ("trace.vcd", &Stimulus::of(rows).vcd())]);
        assert_eq!(scratch.rtlmon("check top.sv --trace trace.vcd --json").failing_cycles()["p"], [1], "{rows:?}");
    }
}

#[test]
fn attempts_end_at_a_gap_and_a_cut_file_is_checked_as_far_as_it_goes() {
    let source = "module top (input clk, a);\np: assert property (@(posedge clk) a |=> a);\nendmodule";
    let trace = Stimulus::of(&[("a", "10010")]).vcd();
    let run = |trace: &str| {
        Scratch::with(&[("top.sv", source), ("trace.vcd", trace)]).rtlmon("check top.sv --trace trace.vcd --json")
    };
    let with_gap = trace.replace("#10\n", "#7\n$dumpoff x! bx s0 $end\n#10\n$dumpon\n");
    assert_eq!(run(&with_gap).says(&["1 gap from $dumpoff"]).failing_cycles()["p"], [4]);
    assert_eq!(run(&trace[..trace.rfind(" s0").unwrap()]).says(&["cut short"]).failing_cycles()["p"], [1]);
}

#[test]
fn a_true_and_a_false_property_in_waveforms_of_three_simulators() {
    let Some(public) = shared("waveforms/public") else { return };
    let cases = [
        (
            "icarus/counter_tb.vcd",
            "counter_tb",
            "clock, reset, enable, input [1:0] out",
            "clock",
            "enable && !reset |=> out == $past(out) + 2'd1",
            "out != 3",
        ),
        (
            "model-sim/clkdiv2n_tb.vcd",
            "clkdiv2n_tb",
            "clk, reset, clk_out",
            "clk",
            "$rose(clk_out) |=> clk_out",
            "$rose(clk_out) |-> clk_out[*9]",
        ),
        (
            "amaranth/up_counter.vcd",
            "bench.top",
            "clk, en, ovf, input [15:0] count",
            "clk",
            "en && !ovf |=> count == $past(count) + 16'd1",
            "!ovf",
        ),
    ];
    for (file, scope, ports, clock, holds, fails) in cases {
        let source = format!(
            "module top (input {ports});\nholds: assert property (@(posedge {clock}) {holds});\nfails: assert property (@(posedge {clock}) {fails});\nendmodule"
        );
        let report = Scratch::with(&[("top.sv", &source)])
            .rtlmon(&format!("check top.sv --trace {:?} --scope {scope} --json", public.join(file)))
            .properties();
        assert_eq!(
            (&report["holds"]["status"], &report["fails"]["status"]),
            (&"passed".into(), &"failed".into()),
            "{file}"
        );
    }
}
