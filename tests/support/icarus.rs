//! A stimulus as a waveform, and generated monitors under it in Icarus.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use itertools::Itertools;
use serde_json::Value;

use super::scratch::{Scratch, below_top};

/// Inputs by name, each with its width and its value on every cycle.
#[derive(Default, Clone)]
pub struct Stimulus(pub Vec<(String, u32, Vec<u64>)>);

impl Stimulus {
    /// Each row is a name and a hexadecimal digit for each cycle. A width follows the name after a
    /// colon.
    pub fn of(rows: &[(&str, &str)]) -> Self {
        let row = |(name, digits): &(&str, &str)| {
            let (name, width) = name
                .rsplit_once(':')
                .and_then(|(name, width)| Some((name, width.parse().ok()?)))
                .unwrap_or((name, 1));
            (
                name.to_owned(),
                width,
                digits
                    .chars()
                    .map(|digit| digit.to_digit(16).unwrap().into())
                    .collect(),
            )
        };
        Self(rows.iter().map(row).collect())
    }

    pub fn cycles(&self) -> usize {
        self.0[0].2.len()
    }

    /// Scope `tb`, with `clk` rising at 5, 15 and so on, and the inputs changing as it falls.
    pub fn vcd(&self) -> String {
        let mut text =
            "$timescale 1ns $end\n$scope module tb $end\n$var wire 1 ! clk $end\n".to_owned();
        self.0
            .iter()
            .enumerate()
            .for_each(|(code, (name, width, _))| {
                writeln!(text, "$var wire {width} s{code} {name} $end").unwrap()
            });
        text += "$upscope $end\n$enddefinitions $end\n";

        for cycle in 0..self.cycles() {
            writeln!(text, "#{}\n0!", cycle * 10).unwrap();
            self.0
                .iter()
                .enumerate()
                .for_each(|(code, input)| writeln!(text, "b{:b} s{code}", input.2[cycle]).unwrap());
            writeln!(text, "#{}\n1!", cycle * 10 + 5).unwrap();
        }
        text
    }
}

/// What each monitor flagged under Icarus.
#[derive(Debug, Default)]
pub struct Flags {
    pub cycles: Vec<u64>,
    pub is_pending: bool,
    pub has_overflowed: bool,
}

/// The ports that have a bit of any monitor.
fn ports_of(monitors: &[Value]) -> BTreeSet<&str> {
    let mut ports: BTreeSet<_> = monitors
        .iter()
        .map(|monitor| monitor["port"].as_str().unwrap())
        .collect();
    for (port, key) in [
        ("rtlmon_pending", "pending_bit"),
        ("rtlmon_overflow", "overflow_bit"),
    ] {
        ports.extend(
            monitors
                .iter()
                .any(|monitor| !monitor[key].is_null())
                .then_some(port),
        );
    }
    ports
}

/// It prints the ports before each rising edge, and once more at the end.
fn testbench(top: &str, ports: &BTreeSet<&str>, stimulus: &Stimulus) -> String {
    let inputs = &stimulus.0;
    let show = ports
        .iter()
        .map(|port| format!("$display(\"{port} %b\", dut.{port}); "))
        .join("");
    let connections = inputs
        .iter()
        .map(|(name, ..)| format!(", .{name}({name})"))
        .join("");

    let mut bench = "module bench;\nreg clk = 0;\n".to_owned();
    for (name, width, _) in inputs {
        writeln!(bench, "reg [{}:0] {name};", width - 1).unwrap();
    }
    writeln!(bench, "{top} dut (.clk(clk){connections});\ninitial begin").unwrap();
    for cycle in 0..stimulus.cycles() {
        for (name, width, values) in inputs {
            write!(bench, "{name} = {width}'d{}; ", values[cycle]).unwrap();
        }
        writeln!(bench, "#4 {show}#1 clk = 1; #3 clk = 0; #2;").unwrap();
    }
    format!("{bench}{show}$finish;\nend\nendmodule\n")
}

impl Scratch {
    /// Simulates what `gen` wrote to `folder` under Icarus, as synthesis would see it.
    pub fn icarus(&self, folder: &str, stimulus: &Stimulus) -> BTreeMap<String, Flags> {
        let manifest = self.manifest(folder);
        let monitors = manifest["monitors"].as_array().unwrap();
        let bench = testbench(
            manifest["top"].as_str().unwrap(),
            &ports_of(monitors),
            stimulus,
        );
        self.write(&format!("{folder}/bench.sv"), bench);
        self.tool(
            folder,
            "iverilog -g2012 -DSYNTHESIS -s bench -o bench -f files.f bench.sv",
        )
        .exits(0);

        let printed = self.tool(folder, "vvp -n bench").exits(0).stdout;
        let by_port = printed
            .lines()
            .filter_map(|line| line.split_once(' '))
            .into_group_map();
        let bit = |port: &str, bit: &Value, cycle: usize| {
            bit.as_u64().is_some_and(|bit| {
                match by_port[port][cycle]
                    .as_bytes()
                    .iter()
                    .nth_back(bit as usize)
                {
                    Some(digit @ (b'0' | b'1')) => *digit == b'1',
                    other => panic!("{port}[{bit}] is {other:?} on cycle {cycle}"),
                }
            })
        };

        let cycles = stimulus.cycles();
        let flags = |monitor: &Value| Flags {
            cycles: (0..cycles)
                .filter(|&cycle| bit(monitor["port"].as_str().unwrap(), &monitor["bit"], cycle))
                .map(|cycle| cycle as u64)
                .collect(),
            is_pending: bit("rtlmon_pending", &monitor["pending_bit"], cycles),
            has_overflowed: (0..cycles)
                .any(|cycle| bit("rtlmon_overflow", &monitor["overflow_bit"], cycle)),
        };
        monitors
            .iter()
            .map(|monitor| (below_top(monitor), flags(monitor)))
            .collect()
    }
}
