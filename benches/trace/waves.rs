//! Ten properties over waveforms from Icarus and Verilator, beside wellen, which only reads their
//! signals.

use std::convert::Infallible;
use std::path::{Path, PathBuf};
use std::process::Command;

use itertools::Itertools;
use rtlmon_support::tool::{self, WorkDirectory};
use rtlmon_trace_check::Instructions;
use wellen::stream::Filter;

use super::{check, judged, kept, measure};

pub const AS_PEER: &str = "--as-wellen";
const DESIGN: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/benches/trace/lanes.sv");
/// What the properties read.
const SIGNALS: &str = "clk rst level write_at read_at in_valid in_ready in_data out_valid out_ready out_data req ack \
     pop address state empty";

pub fn read_with_wellen(trace: &Path, scope: &str) {
    let options = wellen::LoadOptions {
        multi_thread: false,
        ..Default::default()
    };
    let mut waveform = wellen::stream::read_from_file(trace, &options).unwrap();
    let hierarchy = waveform.hierarchy();
    let scope = scope.split('.').collect_vec();
    let find = |name: &str| {
        let path = format!("{}.{name}", scope.join("."));
        hierarchy
            .all_vars()
            .map(|variable| &hierarchy[variable])
            .find(|variable| variable.full_name(hierarchy) == path)
            .unwrap()
            .signal_ref()
    };

    let signals = SIGNALS.split(' ').map(find).collect_vec();
    let mut changes = 0u64;
    let count = |_, _, _: wellen::SignalValueRef| {
        changes += 1;
        Ok::<_, Infallible>(())
    };
    waveform
        .stream_changes(Filter::include_signals(&signals), count)
        .unwrap();
    assert!(changes > 0);
}

/// Runs a simulator's commands, and gives its VCD and the same as FST.
fn simulate(name: &str, package: &str, commands: [&str; 2]) -> [PathBuf; 2] {
    let [vcd, fst] = ["vcd", "fst"].map(|ending| kept(&format!("{name}.{ending}")));
    if !fst.exists() {
        let work = WorkDirectory::new().unwrap();
        work.write("lanes.sv", include_str!("lanes.sv")).unwrap();
        for line in commands {
            work.run(Command::new("sh").args(["-c", line]), package)
                .unwrap();
        }

        std::fs::copy(work.path("lanes.vcd"), &vcd).unwrap();
        tool::run(
            Command::new("vcd2fst")
                .arg(&vcd)
                .arg(kept("unfinished.fst")),
            "gtkwave",
        )
        .unwrap();
        std::fs::rename(kept("unfinished.fst"), &fst).unwrap();
    }

    [vcd, fst]
}

pub fn run() {
    let icarus = [
        "iverilog -g2012 -s lanes -Planes.CYCLES=3000000 -o lanes lanes.sv",
        "vvp lanes",
    ];

    let verilator = [
        "verilator --binary --trace --no-trace-params -j 0 --top lanes -GLANES=111 -GCYCLES=38000 \
         lanes.sv",
        "obj_dir/Vlanes",
    ];
    let cases = [
        (
            "20 signals, Icarus",
            "lanes.g[0].u",
            simulate("narrow", "iverilog", icarus),
        ),
        (
            "2,000 signals, Verilator",
            "TOP.lanes.g[0].u",
            simulate("wide", "verilator", verilator),
        ),
    ];
    for (title, scope, [vcd, fst]) in cases {
        compare_on_vcd(title, scope, &vcd);
        compare_on_fst(scope, &fst);
    }
}

fn our_check(scope: &str, trace: &Path, threads: usize) -> Command {
    let mut command = check(&[DESIGN.as_ref()], trace, threads);
    command.args(["--top", "lane", "-DPROPERTIES", "--scope", scope]);
    command
}

fn their_read(scope: &str, trace: &Path) -> Command {
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.arg(AS_PEER).arg(trace).arg(scope);
    command
}

/// In megabytes.
fn size(path: &Path) -> f64 {
    path.metadata().unwrap().len() as f64 / 1e6
}

fn compare_on_vcd(title: &str, scope: &str, vcd: &Path) {
    assert!(
        size(vcd) >= 300.0,
        "{} has only {} MB",
        vcd.display(),
        size(vcd)
    );

    let [wellen, one, two] = measure(
        5,
        [
            &mut their_read(scope, vcd),
            &mut our_check(scope, vcd, 1),
            &mut our_check(scope, vcd, 2),
        ],
    );
    let share = one.cpu / wellen.cpu;
    let gain = one.wall / two.wall;
    let memory = one.megabytes.max(two.megabytes);
    println!("{title}: a VCD of {:.0} MB", size(vcd));
    println!(
        "  wellen reads in {:.3} s of CPU time and {:.0} MB",
        wellen.cpu, wellen.megabytes
    );
    println!(
        "  rtlmon checks in {:.3} s: {share:.2} of that (at most 0.33: {})",
        one.cpu,
        judged(share <= 1.0 / 3.0)
    );
    println!(
        "  two threads give {gain:.2} times one (at least 1.5: {})",
        judged(gain >= 1.5)
    );
    println!(
        "  memory is {memory:.0} MB (under 64: {})",
        judged(memory < 64.0)
    );

    for set in Instructions::available().filter(|&set| set != Instructions::default()) {
        let [cost] = measure(
            5,
            [our_check(scope, vcd, 1).env("RTLMON_VECTOR", set.name())],
        );
        println!(
            "  with {} code only, {:.3} s: {:.2} of wellen's",
            set.name(),
            cost.cpu,
            cost.cpu / wellen.cpu
        );
    }
}

fn compare_on_fst(scope: &str, fst: &Path) {
    let [wellen, one] = measure(
        15,
        [&mut their_read(scope, fst), &mut our_check(scope, fst, 1)],
    );
    let share = one.cpu / wellen.cpu;
    println!(
        "  as FST of {:.0} MB, wellen reads in {:.4} s and {:.0} MB",
        size(fst),
        wellen.cpu,
        wellen.megabytes
    );
    println!(
        "  rtlmon checks in {:.4} s and {:.0} MB: {share:.2} of that (at most 1.3: {})",
        one.cpu,
        one.megabytes,
        judged(share <= 1.3)
    );
}
