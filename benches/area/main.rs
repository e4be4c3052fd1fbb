//! Monitor size beside textbook token monitors, the speed of counted forms, and where delay lines
//! should leave flip-flops. It fails if a target for size is missed.

use std::path::{Path, PathBuf};

use itertools::Itertools;
use rayon::prelude::*;
use rtlmon_frontend::{Elaborator, Syntax};
use rtlmon_monitor_gen::{Additions, Detect, GeneratedFile, Options, Standalone, attach};
use rtlmon_netlist_flow::{Cost, FpgaTarget, Hdl, cost_of, place_and_route};
use rtlmon_support::SourceFile;
use rtlmon_support::tool::WorkDirectory;

const COLUMNS: [(&str, Detect, Option<u32>, f64); 3] = [
    ("never", Detect::Every, None, 22.0),
    ("ram-from 60", Detect::Every, Some(60), 15.0),
    ("first", Detect::First, None, 14.1),
];
const TARGET_MHZ: f64 = 300.0;

fn options(detect: Detect, ram_from: Option<u32>) -> Options {
    Options {
        detect,
        ram_from,
        ..Options::default()
    }
}

fn with_design<T>(source: &str, work: impl FnOnce(&rtlmon_frontend::Design) -> T) -> T {
    let syntax = Syntax::from_files(&[SourceFile::new("top.sv", source)]).unwrap();
    work(&Elaborator::new(&syntax, &[]).unwrap().finish().unwrap())
}

/// The whole of `gen`'s output.
fn cost(source: &str, options: Options) -> Cost {
    with_design(source, |design| {
        let files = attach(design, options, Additions::default()).unwrap().files;
        cost_of(
            &files.iter().map(|file| &file.text).join(""),
            &design.top().name,
        )
        .unwrap()
    })
}

/// With registered inputs and outputs on an HX8K, if the monitor has a timer.
fn megahertz(source: &str) -> Option<f64> {
    let monitor = with_design(source, |design| {
        Standalone::new(design, 0.into(), options(Detect::First, None), false).unwrap()
    });
    let module = Some(monitor.module("monitor")).filter(|module| module.contains("_timer_q"))?;
    let input = |(bit, (port, _, key)): (usize, &(String, u32, String))| {
        format!(
            ".{port}({})",
            if key == "clock" {
                "clk".to_owned()
            } else {
                format!("in_q[{bit}]")
            }
        )
    };

    let text = format!(
        "{module}{}module top (input clk, input [7:0] in, output reg out);\nreg [7:0] in_q; wire [2:0] bits;\n\
         monitor u ({}, .bits_o(bits));\nalways @(posedge clk) {{in_q, out}} <= {{in, bits[0]}};\nendmodule\n",
        Standalone::support(),
        monitor.inputs.iter().enumerate().map(input).join(", ")
    );

    let target = FpgaTarget {
        device: "hx8k".to_owned(),
        package: Some("ct256".to_owned()),
        pins: None,
        megahertz: TARGET_MHZ,
    };

    let files = [GeneratedFile {
        name: "top.v".to_owned(),
        text,
    }];
    let design = Hdl {
        files: &files,
        top: "top",
        directory: ".".as_ref(),
    };

    Some(
        place_and_route(&WorkDirectory::new().unwrap(), &design, "", &target)
            .unwrap()
            .clocks[0]
            .1,
    )
}

fn module_with(property: &str) -> String {
    format!(
        "module top (input clk, rst, req, ack);\np: assert property (@(posedge clk) disable iff \
         (rst) {property});\nendmodule\n"
    )
}

fn show(cost: Cost) -> String {
    if cost.rams == 0 {
        cost.cells.to_string()
    } else {
        format!("{} + {} RAM", cost.cells, cost.rams)
    }
}

fn main() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("benches/area");
    let paths: Vec<PathBuf> = std::fs::read_dir(folder.join("properties"))
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .sorted()
        .collect();

    let measure = |path: &PathBuf| {
        let name = path.file_stem().unwrap().display().to_string();
        let source = std::fs::read_to_string(path).unwrap();
        let token = cost_of(
            &std::fs::read_to_string(folder.join(format!("token/{name}.v"))).unwrap(),
            &format!("{name}_token"),
        )
        .unwrap();
        (
            name,
            token,
            COLUMNS.map(|(_, detect, ram_from, _)| cost(&source, options(detect, ram_from))),
            megahertz(&source),
        )
    };

    let rows: Vec<_> = paths.par_iter().map(measure).collect();
    let mut missed = Vec::new();
    println!(
        "iCE40 logic cells\n{:<14}{:>8}{}{:>12}",
        "",
        "token",
        COLUMNS.map(|column| format!("{:>14}", column.0)).concat(),
        "first, MHz"
    );

    for (name, token, costs, speed) in &rows {
        let shown = speed.map_or(String::new(), |speed| format!("{speed:.0}"));
        println!(
            "{name:<14}{:>8}{}{shown:>12}",
            token.cells,
            costs.map(|cost| format!("{:>14}", show(cost))).concat()
        );
        missed.extend(
            costs
                .iter()
                .any(|cost| cost.cells > token.cells + 1)
                .then(|| format!("{name} is larger than its token monitor")),
        );
    }

    let mean = |cells: Vec<u64>| {
        (cells.iter().map(|&cells| (cells as f64).ln()).sum::<f64>() / cells.len() as f64).exp()
    };
    let means = [0, 1, 2].map(|column| mean(rows.iter().map(|row| row.2[column].cells).collect()));
    println!(
        "{:<14}{:>8.1}{}",
        "geometric mean",
        mean(rows.iter().map(|row| row.1.cells).collect()),
        means.map(|mean| format!("{mean:>14.1}")).concat()
    );
    println!(
        "{:<22}{}",
        "target",
        COLUMNS.map(|column| format!("{:>14.1}", column.3)).concat()
    );
    missed.extend(
        COLUMNS
            .iter()
            .zip(means)
            .filter(|(column, mean)| *mean > column.3)
            .map(|(column, _)| format!("the mean for {}", column.0)),
    );

    let slow = rows
        .iter()
        .filter(|row| row.3.is_some_and(|speed| speed < TARGET_MHZ))
        .map(|row| &row.0);
    println!(
        "Below the target of {TARGET_MHZ} MHz: [{}]",
        slow.format(", ")
    );

    println!(
        "\n`req |-> ##[1:N] ack`, every failure\n{:<14}{:>14}{:>14}",
        "N", "flip-flops", "RAM"
    );
    for length in [16, 32, 64, 128, 256, 512] {
        let [plain, in_ram] = [None, Some(0)].map(|ram_from| {
            show(cost(
                &module_with(&format!("req |-> ##[1:{length}] ack")),
                options(Detect::Every, ram_from),
            ))
        });
        println!("{length:<14}{plain:>14}{in_ram:>14}");
    }

    let source = module_with("req |-> ##[1:1000000] ack");
    let first = options(Detect::First, None);
    let start = std::time::Instant::now();
    with_design(&source, |design| {
        attach(design, first, Additions::default()).unwrap()
    });
    println!(
        "\nN = 1,000,000, first failure: compiled in {:.0?} to {} cells",
        start.elapsed(),
        show(cost(&source, first))
    );
    assert!(missed.is_empty(), "missed: {missed:#?}");
}
