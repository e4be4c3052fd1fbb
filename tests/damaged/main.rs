//! Damaged sources, benches, tables and stored results are used or refused, and never cause a
//! panic.

#[path = "../support/mod.rs"]
mod support;

use rtlmon_frontend::{Elaborator, Sources, Syntax};
use rtlmon_monitor_gen::{Additions, Chooser, Options, RepairTable, attach, decode};
use rtlmon_sim_harness::{Bench, Plan};
use rtlmon_support::SourceFile;

use support::mutation::survive;
use support::{Scratch, in_repository, sorted_entries};

fn text(path: &str) -> String {
    std::fs::read_to_string(in_repository(path)).unwrap()
}

fn load(files: &[(&str, &[u8])]) -> Option<Syntax> {
    Syntax::from_files(
        &files
            .iter()
            .map(|(name, bytes)| SourceFile::new(name, &String::from_utf8_lossy(bytes)))
            .collect::<Vec<_>>(),
    )
    .ok()
}

fn compiles(files: &[(&str, &[u8])]) -> Option<()> {
    let syntax = load(files)?;
    attach(
        &Elaborator::new(&syntax, &[]).ok()?.finish().ok()?,
        Options::default(),
        Additions::default(),
    )
    .ok()
    .map(drop)
}

fn filter() -> String {
    let parts = [
        "filter_intake",
        "filter_limits",
        "filter_spec",
        "filter_impl",
        "packet_filter",
    ]
    .map(|name| text(&format!("rtl/packet_filter/{name}.sv")));
    (parts.concat() + &text("testbenches/packet_filter/filter_props.sv"))
        .replace("= 256", "= 8")
        .replace("= 1024", "= 8")
}

#[test]
fn systemverilog() {
    survive(
        "everything.sv",
        text("tests/damaged/everything.sv").as_bytes(),
        600,
        &|bytes| compiles(&[("t.sv", bytes)]).is_some(),
    );
    survive("the filter", filter().as_bytes(), 100, &|bytes| {
        compiles(&[("t.sv", bytes)]).is_some()
    });
    for case in sorted_entries(in_repository("tests/conformance").as_ref()) {
        let original = std::fs::read(case.join("props.sv")).unwrap();
        survive(&case.display().to_string(), &original, 100, &|bytes| {
            compiles(&[("t.sv", bytes)]).is_some()
        });
    }
}

#[test]
fn temporal_logic() {
    let design = text("rtl/cruise/cruise.sv");
    let formulas = text("testbenches/cruise/cruise.mtl");
    survive("cruise.mtl", formulas.as_bytes(), 600, &|bytes| {
        compiles(&[("t.sv", design.as_bytes()), ("t.mtl", bytes)]).is_some()
    });
}

#[test]
fn file_lists() {
    let scratch = Scratch::with(&[("inner.f", "b.sv"), ("b.sv", ""), ("a b.sv", "")]);
    let list = "// a list\n+incdir+a+b -I c -Id\n+define+A=1+B /* two */ -DC -GN=2\n--top t -y lib \
                -v lib.v \"a b.sv\" -I${HOME}/x +incdir+$(HOME)\n-F inner.f # end\n";
    survive("list.f", list.as_bytes(), 1_000, &|bytes| {
        scratch.write("list.f", bytes);
        Sources::default().add_list(&scratch.path("list.f")).is_ok()
    });
}

#[test]
fn benches() {
    let without_sources = |path: &str, first: &str| {
        text(path)
            .split_once(first)
            .map(|(_, rest)| format!("{first}{rest}"))
            .unwrap()
    };

    let cases = [
        (
            filter(),
            without_sources("testbenches/packet_filter/bench.toml", "[[clock]]"),
        ),
        (
            text("rtl/axis_fifo/axis_fifo.sv"),
            without_sources("testbenches/axis_fifo/bench.toml", "reset_every"),
        ),
        (
            text("rtl/robot/robot.sv") + &text("testbenches/robot/robot_props.sv"),
            without_sources("testbenches/robot/bench.toml", "[inputs]"),
        ),
    ];

    let scratch = Scratch::with(&[]);
    for (design, original) in cases {
        let plans = || {
            let mut bench = Bench::read(&scratch.path("bench.toml")).ok()?;
            let mut syntax = load(&[("t.sv", design.as_bytes())])?;
            bench.sweep(|_| false).ok()?;
            bench.parse_expressions(&mut syntax).ok()?;
            Plan::new(&bench, &mut Elaborator::new(&syntax, &[]).ok()?).ok()
        };
        survive("bench.toml", original.as_bytes(), 300, &|bytes| {
            scratch.write("bench.toml", bytes);
            plans().is_some()
        });
    }
}

#[test]
fn repair_tables_and_weights() {
    let more = "invariant = 'count_d <= LEN'\n[shadow]\ninstance = 'u_impl'\nanswer = { port = \
                'verdict_drop', when = 'spec_valid', expected = 'spec_drop' }\n[[pair]]";
    let table = text("testbenches/packet_filter/tables/two_faults.toml").replace("[[pair]]", more);
    let weights = "# A move has a weight of 1, halved so many times.\nversion = 1\n[[weight]]\nmove = 'the \
         design as written'\nhalvings = 3\n[[weight]]\nmove = 'filter_impl: count_d = 1 when \
         stale'\nhalvings = 0";
    let scratch = Scratch::with(&[]);
    let design = filter();
    let attaches = |table: &[u8], weights: &[u8]| {
        scratch.write("table.toml", table);
        scratch.write("weights.toml", weights);
        let mut syntax = load(&[("t.sv", design.as_bytes())])?;
        let table = RepairTable::read(&scratch.path("table.toml"), &mut syntax).ok()?;
        let mut elaborator = Elaborator::new(&syntax, &table.modules()).ok()?;
        let mut repair = table.resolve(&mut elaborator).ok()?;
        repair.load_weights(&scratch.path("weights.toml")).ok()?;
        let additions = Additions {
            repair: Some((&repair, Chooser::Chip(None))),
            ..Additions::default()
        };
        attach(&elaborator.finish().ok()?, Options::default(), additions).ok()
    };
    survive("table.toml", table.as_bytes(), 400, &|bytes| {
        attaches(bytes, b"weight = []").is_some()
    });
    survive("weights.toml", weights.as_bytes(), 100, &|bytes| {
        attaches(table.as_bytes(), bytes).is_some()
    });
}

#[test]
fn status_readings() {
    let scratch = Scratch::with(&[]);
    scratch
        .rtlmon(&format!(
            "gen {:?} --status axi -o out",
            in_repository("testbenches/robot/bench.toml")
        ))
        .exits(0);

    let manifest = scratch.read("out/monitors.json");
    let status = &scratch.manifest("out")["status"];
    let words = status["words"].as_u64().unwrap() as usize;
    let reading = format!(
        "0: 52544c4d {} {words:x}\nc: c0000000 e0000001{}\n",
        status["build"].as_str().unwrap(),
        " 0x80000002".repeat(words - 5)
    );

    let decodes = |manifest: &[u8], reading: &[u8]| {
        scratch.write("monitors.json", manifest);
        decode(&scratch.path("monitors.json"), reading).is_ok()
    };
    survive("monitors.json", manifest.as_bytes(), 1_000, &|bytes| {
        decodes(bytes, reading.as_bytes())
    });
    survive("a reading", reading.as_bytes(), 1_000, &|bytes| {
        decodes(manifest.as_bytes(), bytes)
    });
}

#[test]
fn stored_results() {
    let source = "module t (input clk, input [69:0] v);\np: assert property (@(posedge clk) v[1:0] != 3 |=> \
         v[69]);\nendmodule";
    let scratch = Scratch::with(&[("t.sv", source)]);
    scratch
        .rtlmon("sim t.sv --seeds 1..2 --cycles 50 --shard 1/1 -o .")
        .exits(1);

    let cases = [
        (
            "shard-1-of-1.json",
            "merge damaged.json --junit out.xml --html out.html",
            150,
        ),
        (
            "shard-1-of-1/t.p.failure.json",
            "show damaged.failure.json --html out.html",
            150,
        ),
        (
            "shard-1-of-1/t.p.json",
            "sim t.sv --replay damaged.json",
            20,
        ),
    ];

    for (stored, command, count) in cases {
        survive(stored, scratch.read(stored).as_bytes(), count, &|bytes| {
            scratch.write(
                command
                    .split(' ')
                    .find(|word| word.starts_with("damaged"))
                    .unwrap(),
                bytes,
            );
            let output = scratch.rtlmon(command);
            assert!((0..4).contains(&output.status), "{}", output.stderr);
            output.status != 2
        });
    }
}
