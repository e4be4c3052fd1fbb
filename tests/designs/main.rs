//! Holds `sim`, `explore`, `prove`, and `check` over Icarus's waveforms to one verdict on random
//! designs.
//!
//! `RTLMON_DESIGNS=0..2000` chooses the seeds.

mod generate;
#[path = "../support/mod.rs"]
mod support;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use itertools::Itertools;
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use rayon::prelude::*;
use serde_json::Value;

use generate::Design;
use support::{Output, Scratch};

const QUICK: Range<u64> = 0..12;
const RANDOM_CYCLES: usize = 300;

/// For each cycle, each input's value by name.
type Rows = Vec<BTreeMap<String, u64>>;

/// The cycle on which each property that fails does so first.
type Failures = BTreeMap<String, u64>;

struct Trial {
    design: Design,
    scratch: Scratch,
}

fn failures(output: &Output) -> Failures {
    let first = |(name, cycles): (String, Vec<u64>)| Some((name, *cycles.first()?));
    output
        .failing_cycles()
        .into_iter()
        .filter_map(first)
        .collect()
}

fn failing(output: &Output) -> BTreeSet<String> {
    output
        .properties()
        .into_iter()
        .filter(|(_, property)| property["status"] == "failed")
        .map(|entry| entry.0)
        .collect()
}

fn rows_of(record: &Value) -> Rows {
    let names = record["inputs"]
        .as_array()
        .unwrap()
        .iter()
        .map(|name| name.as_str().unwrap().to_owned());
    let row = |line: &Value| {
        let values = line
            .as_str()
            .unwrap()
            .split(' ')
            .map(|digits| u64::from_str_radix(digits, 16).unwrap());
        names.clone().zip(values).collect()
    };

    record["cycles"]
        .as_array()
        .unwrap()
        .iter()
        .map(row)
        .collect()
}

impl Trial {
    fn run(&self, arguments: &str) -> Output {
        let output = self.scratch.rtlmon(&format!("{arguments} --json -j 1"));
        assert!(
            matches!(output.status, 0 | 1),
            "{arguments} exits with {}:\n{}",
            output.status,
            output.stderr
        );
        output
    }

    /// A testbench that changes the inputs just after each rising edge. `before_edge` runs just
    /// before one.
    fn testbench(&self, rows: &Rows, before_edge: &str) -> String {
        let Design { clock, inputs, .. } = &self.design;
        let declarations = inputs
            .iter()
            .map(|(name, width)| format!("reg [{}:0] {name};", width - 1))
            .join(" ");
        let connections = inputs
            .iter()
            .map(|(name, _)| format!(", .{name}({name})"))
            .join("");

        // In hardware an asynchronous reset acts by its level. Icarus needs an edge, which an
        // initial value does not give.
        let power_up = match self.design.text.contains("inner_reset = 1") {
            true => "top.inner_reset = 0; #0 top.inner_reset = 1;",
            false => "",
        };
        let cycle = |row: &BTreeMap<String, u64>| {
            let assignments = row
                .iter()
                .map(|(name, value)| format!("{name} = {value}; "))
                .join("");
            format!("{assignments}#4 {clock} = 0; #4 {before_edge} #1 {clock} = 1; #1;\n")
        };

        format!(
            "module tb; reg {clock} = 0; {declarations}\ntop top (.{clock}({clock}){connections});\n\
             initial begin $dumpfile(\"icarus.vcd\"); $dumpvars(0, tb); #0; {power_up}\n\
             {}$finish; end\nendmodule\n",
            rows.iter().map(cycle).join("")
        )
    }

    /// What `check` finds in Icarus's run of the design as it is written.
    fn check_under_icarus(&self, rows: &Rows) -> Failures {
        self.scratch.write("tb.sv", self.testbench(rows, ""));
        self.scratch
            .tool(".", "iverilog -g2012 -s tb -o tb top.sv tb.sv")
            .exits(0);
        self.scratch.tool(".", "vvp -n tb").exits(0);

        // A short run may end before a gated clock has ticked.
        let mut skipped = String::new();
        loop {
            let checked = self.scratch.rtlmon(&format!(
                "check top.sv --trace icarus.vcd -o checked --json -j 1{skipped}"
            ));
            match checked
                .stderr
                .split_once("--skip '")
                .filter(|_| checked.stderr.contains("never ticks"))
            {
                Some((_, rest)) => {
                    skipped += &format!(" --skip '{}'", rest.split('\'').next().unwrap())
                }
                None => return failures(&checked),
            }
        }
    }

    /// The cycles on which the monitors of the first clock flag a failure first, in Icarus's run of
    /// what `gen` writes.
    fn monitors_under_icarus(&self, rows: &Rows) -> BTreeMap<String, Option<u64>> {
        self.scratch.rtlmon("gen top.sv -o out").exits(0);
        self.scratch.write(
            "out/tb.sv",
            self.testbench(rows, "$display(\"fail %b\", top.rtlmon_fail);"),
        );
        self.scratch
            .tool("out", "iverilog -g2012 -s tb -o tb -f files.f tb.sv")
            .exits(0);
        let printed = self.scratch.tool("out", "vvp -n tb").exits(0).stdout;

        let flags = printed
            .lines()
            .filter_map(|line| line.strip_prefix("fail "))
            .collect_vec();
        let first = |monitor: &Value| {
            let bit = monitor["bit"].as_u64().unwrap() as usize;
            let cycle = flags
                .iter()
                .position(|flags| flags.bytes().nth_back(bit) == Some(b'1'));
            (
                monitor["name"].as_str().unwrap()["top.".len()..].to_owned(),
                cycle.map(|cycle| cycle as u64),
            )
        };

        let clock = format!("posedge top.{}", self.design.clock);
        let manifest = self.scratch.manifest("out");
        manifest["monitors"]
            .as_array()
            .unwrap()
            .iter()
            .filter(|monitor| monitor["clock"] == *clock)
            .map(first)
            .collect()
    }

    /// Random inputs, with the reset active for the first `reset_cycles`.
    fn random_rows(&self, seed: u64, reset_cycles: usize) -> Rows {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
        let mut value = |cycle: usize, name: &str, width: u32| match self.design.reset {
            Some((reset, level)) if reset == name => u64::from(level == (cycle < reset_cycles)),
            _ => random.random_range(0..1 << width),
        };
        let inputs = &self.design.inputs;
        let row = |cycle| {
            inputs
                .iter()
                .map(|&(name, width)| (name.to_owned(), value(cycle, name, width)))
                .collect()
        };
        (0..RANDOM_CYCLES).map(row).collect()
    }

    /// Asserts that `sim` has found the clock and the reset. Gives the length of the first reset.
    fn reset_cycles(&self, said: &str) -> usize {
        let line = said
            .lines()
            .find(|line| line.starts_with("Simulating"))
            .unwrap();
        assert!(
            line.contains(&format!(": clock {} (10 ns), ", self.design.clock))
                && !line.contains(", clock"),
            "{line}"
        );

        let Some((reset, is_high)) = self.design.reset else {
            assert!(line.ends_with("no reset."), "{line}");
            return 0;
        };

        let level = if is_high { "high" } else { "low" };
        let starts = [
            format!("reset {reset} (active {level}, "),
            format!("), {reset} {level} for "),
        ];
        let rest = starts
            .iter()
            .find_map(|start| line.split_once(start))
            .unwrap_or_else(|| panic!("{line}"))
            .1;
        rest.split(' ').next().unwrap().parse().unwrap()
    }

    /// Asserts that each failure's record fails on the same cycle under Icarus.
    fn confirm(&self, output: &Output, directory: &str) {
        for name in failing(output) {
            let path = format!("{directory}/top.{name}.json");
            let record: Value = serde_json::from_str(&self.scratch.read(&path)).unwrap();
            let replayed = failures(&self.run(&format!("sim top.sv --replay {path} -o replayed")));
            let checked = self.check_under_icarus(&rows_of(&record));
            assert!(replayed.contains_key(&name), "{path} does not fail in sim");
            assert_eq!(
                checked.get(&name),
                replayed.get(&name),
                "{path}: Icarus and sim"
            );
        }
    }

    /// Gives how many properties fail, and how many there are.
    fn compare(&self, seed: u64) -> [usize; 2] {
        let simulated = self.run("sim top.sv --seeds 1..16 --cycles 300 -o simulated");
        let reset_cycles = self.reset_cycles(&simulated.stderr);

        let once = if seed.is_multiple_of(2) && reset_cycles > 0 {
            "--reset-once"
        } else {
            ""
        };
        let length = if reset_cycles > 0 {
            format!("--reset-cycles {reset_cycles}")
        } else {
            String::new()
        };

        let explored = self.run(&format!("explore top.sv --keep-going {once} -o explored"));
        let proved = self.run(&format!("prove top.sv {once} {length} -o proved"));
        assert_eq!(explored.json()["exhaustive"], true);
        assert!(
            proved
                .properties()
                .values()
                .all(|property| property["status"] != "undecided")
        );

        // A proof that steps by edges also tries resets that come and go between two of them.
        let refuted = failing(&proved);
        if proved.json()["step"] == "cycle" || !once.is_empty() || reset_cycles == 0 {
            assert_eq!(failing(&explored), refuted, "explore and prove");
        }
        assert!(failing(&explored).is_subset(&refuted), "explore and prove");
        assert!(
            failing(&simulated).is_subset(&failing(&explored)),
            "sim and explore"
        );
        self.confirm(&explored, "explored");

        let rows = self.random_rows(seed, reset_cycles);
        let checked = self.check_under_icarus(&rows);
        assert!(
            checked.keys().all(|name| failing(&explored).contains(name)),
            "check finds {checked:?}"
        );

        for (name, cycle) in self.monitors_under_icarus(&rows) {
            assert_eq!(
                cycle,
                checked.get(&name).copied(),
                "{name}: its monitor and check"
            );
        }
        [refuted.len(), proved.properties().len()]
    }
}

fn seeds() -> Range<u64> {
    let Ok(text) = std::env::var("RTLMON_DESIGNS") else {
        return QUICK;
    };
    let (start, end) = text
        .split_once("..")
        .expect("RTLMON_DESIGNS is a range, as in 0..2000");
    start.parse().unwrap()..end.parse().unwrap()
}

#[test]
fn every_command_gives_one_verdict() {
    let attempt = |seed: u64| {
        let design = Design::new(seed);
        let trial = Trial {
            scratch: Scratch::with(&[("top.sv", &design.text)]),
            design,
        };
        let result = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| trial.compare(seed)));
        result
            .inspect_err(|_| eprintln!("That was design {seed}:\n{}", trial.design.text))
            .map_err(|_| seed)
    };

    let (counts, differing): (Vec<_>, Vec<_>) = seeds()
        .into_par_iter()
        .map(attempt)
        .collect::<Vec<_>>()
        .into_iter()
        .partition_result();
    assert!(
        differing.is_empty(),
        "the commands differ on designs {differing:?}"
    );

    let [failed, all] = counts
        .iter()
        .fold([0, 0], |sum, own| [sum[0] + own[0], sum[1] + own[1]]);
    println!(
        "{} designs: {failed} of {all} properties fail",
        counts.len()
    );
    // A few designs may well agree on one verdict, but many that do test nothing.
    assert!(counts.len() < 5 || failed > 0 && failed < all);
}
