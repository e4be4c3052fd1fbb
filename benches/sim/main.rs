//! `rtlmon sim` beside a tuned C++ testbench on the output of `gen`, under the Verilator that
//! `RTLMON_VERILATOR` names.

use std::process::Command;
use std::time::Instant;

use rtlmon_sim_harness::{Bench, Compiled};
use rtlmon_support::tool::{WorkDirectory, run};

const HERE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/benches/sim");
const FILTER: &str = "../../testbenches/packet_filter/bench.toml";
/// Each design's sources, its stimulus in C++, and the cycles to run.
const DESIGNS: [(&str, &str, &str, u64); 4] = [
    ("packet filter", FILTER, "packet_filter.h", 40_000_000),
    (
        "AXI-Stream FIFO",
        "axis_fifo.toml",
        "axis_fifo.h",
        60_000_000,
    ),
    ("arbiter", "arbiter.toml", "random.h", 100_000_000),
    ("32 datapaths", "cores.toml", "random.h", 10_000_000),
];

fn verilator() -> Command {
    Command::new(rtlmon_support::tool::verilator())
}

fn rtlmon(arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_rtlmon"));
    command.current_dir(HERE).args(arguments);
    command
}

/// The lesser of two, in seconds.
fn time(command: &mut Command) -> f64 {
    let once = |_| {
        let start = Instant::now();
        run(command, "").unwrap();
        start.elapsed().as_secs_f64()
    };
    (0..2).map(once).fold(f64::MAX, f64::min)
}

/// Builds `main` around the attached design, and gives the command that runs it.
fn peer(work: &WorkDirectory, sources: &str, main: &str, flags: &[&str]) -> Command {
    run(
        rtlmon(&["gen", sources, "--no-repair", "-o"]).arg(work.path("")),
        "",
    )
    .unwrap();

    let fixed = "--cc --exe --build -j 0 --prefix Vtop -O3 --x-assign fast --x-initial fast \
                 -Wno-fatal -f files.f -o peer";
    let mut build = verilator();
    build.args(fixed.split(' ')).args([
        "-CFLAGS",
        "-O3 -march=native -flto",
        "-LDFLAGS",
        "-O3 -march=native -flto",
    ]);
    build
        .args([
            "-MAKEFLAGS",
            "OPT_FAST= OPT_GLOBAL= CXX=c++ LINK=c++ AR=gcc-ar",
        ])
        .args(flags)
        .arg(format!("{HERE}/{main}"));
    work.run(&mut build, "verilator").unwrap();
    Command::new(work.path("obj_dir/peer"))
}

fn main() {
    println!(
        "{}\n{:<18}{:>14}{:>14}{:>8}",
        run(verilator().arg("--version"), "verilator").unwrap(),
        "Mcycles/s",
        "C++",
        "rtlmon",
        "ratio"
    );

    let sim = |sources, cycles: u64, seeds, threads| {
        time(&mut rtlmon(&[
            "sim",
            sources,
            "--cycles",
            &cycles.to_string(),
            "--seeds",
            seeds,
            "-j",
            threads,
        ]))
    };

    for (name, sources, stimulus, cycles) in DESIGNS {
        let work = WorkDirectory::new().unwrap();
        work.write(
            "chosen.h",
            format!("#define STIMULUS \"{HERE}/{stimulus}\"\n"),
        )
        .unwrap();

        let theirs = time(
            peer(
                &work,
                sources,
                "testbench.cpp",
                &["-CFLAGS", "-include ../chosen.h"],
            )
            .arg(cycles.to_string()),
        );
        let [theirs, ours] =
            [theirs, sim(sources, cycles, "1", "1")].map(|seconds| cycles as f64 / seconds / 1e6);
        println!("{name:<18}{theirs:>14.2}{ours:>14.2}{:>8.2}", ours / theirs);
    }

    println!(
        "Two threads give {:.2} times one.",
        sim(FILTER, 10_000_000, "1..4", "1") / sim(FILTER, 10_000_000, "1..4", "2")
    );
    println!(
        "A cached run of 10 cycles takes {:.2} s.",
        sim(FILTER, 10, "1", "1")
    );

    compare_checkpoints();
}

fn compare_checkpoints() {
    let work = WorkDirectory::new().unwrap();
    let theirs: f64 = run(&mut peer(&work, FILTER, "savable.cpp", &["--savable"]), "")
        .unwrap()
        .parse()
        .unwrap();

    let bench = Bench::read(format!("{HERE}/{FILTER}").as_ref()).unwrap();
    let mut filter = Compiled::new(&bench.sources().unwrap(), bench)
        .unwrap()
        .start(1)
        .unwrap();
    let rounds = 10_000_000;
    let start = Instant::now();

    // The peer keeps its buffer too.
    let mut checkpoint = filter.checkpoint().unwrap();
    for _ in 0..rounds {
        filter.checkpoint_in(&mut checkpoint);
        filter.roll_back(&checkpoint);
    }
    let ours = start.elapsed().as_secs_f64() * 1e9 / f64::from(rounds);
    println!(
        "A checkpoint and rollback takes {ours:.0} ns, and {theirs:.0} ns with --savable: {:.1} \
         times as fast.",
        theirs / ours
    );
}
