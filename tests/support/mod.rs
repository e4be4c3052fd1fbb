//! Runs the binary and other tools in a scratch directory.
#![allow(dead_code, reason = "each test program uses a part")]

pub mod mutation;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

use itertools::Itertools;
use serde_json::Value;

pub struct Scratch(tempfile::TempDir);

#[derive(Debug)]
pub struct Output {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

pub fn in_repository(path: &str) -> String {
    format!("{}/{path}", env!("CARGO_MANIFEST_DIR"))
}

/// A folder of the reference material beside the checkout, which is not part of the project.
pub fn shared(folder: &str) -> Option<PathBuf> {
    let path = PathBuf::from(in_repository("../shared")).join(folder);
    if !path.is_dir() {
        eprintln!("skipped: {} is not there", path.display());
    }
    path.is_dir().then_some(path)
}

pub fn sorted_entries(directory: &Path) -> Vec<PathBuf> {
    std::fs::read_dir(directory)
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .sorted()
        .collect()
}

impl Output {
    #[track_caller]
    pub fn exits(self, status: i32) -> Self {
        assert_eq!(self.status, status, "\n{}\n{}", self.stdout, self.stderr);
        self
    }

    /// Asserts that each part stands in what was printed.
    #[track_caller]
    pub fn says(self, parts: &[&str]) -> Self {
        for part in parts {
            assert!(
                self.stdout.contains(part) || self.stderr.contains(part),
                "no {part:?} in:\n{}\n{}",
                self.stdout,
                self.stderr
            );
        }
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout)
            .unwrap_or_else(|_| panic!("no JSON in:\n{}\n{}", self.stdout, self.stderr))
    }

    /// The properties of a JSON report, by name without the top's.
    #[track_caller]
    pub fn properties(&self) -> BTreeMap<String, Value> {
        let entry = |property: &Value| (below_top(property), property.clone());
        self.json()["properties"]
            .as_array()
            .unwrap()
            .iter()
            .map(entry)
            .collect()
    }

    #[track_caller]
    pub fn failing_cycles(&self) -> BTreeMap<String, Vec<u64>> {
        self.properties()
            .into_iter()
            .map(|(name, property)| (name, field_of_failures(&property, "cycle")))
            .collect()
    }
}

fn below_top(entry: &Value) -> String {
    let name = entry["name"].as_str().unwrap();
    name.split_once('.')
        .map_or(name, |(_, rest)| rest)
        .to_owned()
}

pub fn field_of_failures(property: &Value, field: &str) -> Vec<u64> {
    property["failures"]
        .as_array()
        .unwrap()
        .iter()
        .map(|failure| failure[field].as_u64().unwrap())
        .collect()
}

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

impl Scratch {
    pub fn with(files: &[(&str, &str)]) -> Self {
        let scratch = Self(tempfile::tempdir().unwrap());
        files
            .iter()
            .for_each(|(name, text)| scratch.write(name, text));
        scratch
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), contents).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn finish(&self, command: &mut Command) -> Output {
        let output = command.output().unwrap_or_else(|cause| {
            panic!("cannot run {command:?}: {cause}; `make test` installs it")
        });
        let [stdout, stderr] = [output.stdout, output.stderr]
            .map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        Output {
            status: output.status.code().unwrap_or(-1),
            stdout,
            stderr,
        }
    }

    /// The binary, with arguments as a shell would split them.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = self.program(env!("CARGO_BIN_EXE_rtlmon"));
        command.args(shlex::split(arguments).unwrap());
        command
    }

    fn program(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.0.path()).env(
            "RTLMON_CACHE",
            Path::new(env!("CARGO_TARGET_TMPDIR")).join("models"),
        );
        command
    }

    /// A line for `sh`, with the binary on the path.
    pub fn shell(&self, line: &str) -> Output {
        let directory = Path::new(env!("CARGO_BIN_EXE_rtlmon")).parent().unwrap();
        let path = format!("{}:{}", directory.display(), std::env::var("PATH").unwrap());
        self.finish(self.program("sh").args(["-c", line]).env("PATH", path))
    }

    pub fn rtlmon(&self, arguments: &str) -> Output {
        self.finish(&mut self.command(arguments))
    }

    /// Another tool, run in a folder of the scratch directory.
    pub fn tool(&self, folder: &str, line: &str) -> Output {
        let words = shlex::split(line).unwrap();
        self.finish(
            Command::new(&words[0])
                .args(&words[1..])
                .current_dir(self.path(folder)),
        )
    }

    pub fn listed_files(&self, folder: &str) -> String {
        self.read(&format!("{folder}/files.f")).lines().join(" ")
    }

    pub fn manifest(&self, folder: &str) -> Value {
        serde_json::from_str(&self.read(&format!("{folder}/monitors.json"))).unwrap()
    }

    /// Simulates what `gen` wrote to `folder` under Icarus, as synthesis would see it.
    pub fn icarus(&self, folder: &str, stimulus: &Stimulus) -> BTreeMap<String, Flags> {
        let manifest = self.manifest(folder);
        let monitors = manifest["monitors"].as_array().unwrap();
        let extra = [
            ("rtlmon_pending", "pending_bit"),
            ("rtlmon_overflow", "overflow_bit"),
        ];
        let present = extra
            .iter()
            .filter(|(_, key)| monitors.iter().any(|monitor| !monitor[key].is_null()))
            .map(|(port, _)| *port);

        let ports: BTreeSet<&str> = monitors
            .iter()
            .map(|monitor| monitor["port"].as_str().unwrap())
            .chain(present)
            .collect();
        let show: String = ports
            .iter()
            .map(|port| format!("$display(\"{port} %b\", dut.{port}); "))
            .collect();

        let mut bench = "module bench;\nreg clk = 0;\n".to_owned();
        stimulus
            .0
            .iter()
            .for_each(|(name, width, _)| writeln!(bench, "reg [{}:0] {name};", width - 1).unwrap());

        let connections: String = stimulus
            .0
            .iter()
            .map(|(name, ..)| format!(", .{name}({name})"))
            .collect();
        writeln!(
            bench,
            "{} dut (.clk(clk){connections});\ninitial begin",
            manifest["top"].as_str().unwrap()
        )
        .unwrap();

        for cycle in 0..stimulus.cycles() {
            let assignments: String = stimulus
                .0
                .iter()
                .map(|(name, width, values)| format!("{name} = {width}'d{}; ", values[cycle]))
                .collect();
            writeln!(bench, "{assignments}#4 {show}#1 clk = 1; #3 clk = 0; #2;").unwrap();
        }

        self.write(
            &format!("{folder}/bench.sv"),
            format!("{bench}{show}$finish;\nend\nendmodule\n"),
        );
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
