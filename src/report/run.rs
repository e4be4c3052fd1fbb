//! What each command adds to a report. The fields stand at the top of its JSON object.

use rtlmon_monitor_gen::FirstFailure;
use rtlmon_netlist_flow::TriedMove;
use serde::{Deserialize, Serialize};

/// Only a simulation's report is stored and read back.
#[derive(Serialize, Deserialize)]
#[serde(untagged)]
pub enum Run {
    Simulation(Simulation),
    #[serde(skip_deserializing)]
    Waveform(WaveformCheck),
    #[serde(skip_deserializing)]
    Events(EventCheck),
    #[serde(skip_deserializing)]
    Exploration(Exploration),
    #[serde(skip_deserializing)]
    Proofs(Proofs),
    #[serde(skip_deserializing)]
    Chip(Chip),
}

#[derive(Serialize, Deserialize)]
pub struct Simulation {
    pub time_unit_fs: u64,
    /// Over all seeds.
    pub cycles: u64,
    pub voided: Vec<Voided>,
    /// The same for two runs only if they are of the same design and bench.
    pub build: String,
    /// Whether the model was clocked without Verilator's scheduler.
    pub direct: bool,
    /// A testbench had not reached its `$finish` within the default cycles.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub cut_off: bool,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub interrupted: bool,
}

/// A seed that ended early, because no inputs met an assumption.
#[derive(Serialize, Deserialize)]
pub struct Voided {
    pub seed: u64,
    pub cycle: u64,
    pub assumption: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub parameters: Option<String>,
}

#[derive(Default, Serialize)]
pub struct WaveformCheck {
    pub time_unit_fs: Option<u64>,
    pub scope: String,
    pub cycles: u64,
    pub cut_short: bool,
    pub warnings: Vec<String>,
}

#[derive(Default, Serialize)]
pub struct EventCheck {
    pub events: u64,
    pub traces: u64,
    pub cut_short: bool,
    pub warnings: Vec<String>,
}

#[derive(Serialize)]
pub struct Exploration {
    pub time_unit_fs: u64,
    pub states: u64,
    pub transitions: u64,
    pub depth: u64,
    pub exhaustive: bool,
    pub dead_ends: u64,
    pub miss_chance: Option<f64>,
}

#[derive(Serialize)]
pub struct Proofs {
    pub time_unit_fs: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub look_ahead: Option<LookAhead>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub moves: Option<Vec<TriedMove>>,
    /// Where runs start, and what one step of them is.
    pub start: &'static str,
    pub step: &'static str,
    pub assumptions: Vec<String>,
}

#[derive(Serialize)]
pub struct LookAhead {
    pub file: Option<String>,
    pub monitors: Vec<LookAheadMonitor>,
}

#[derive(Serialize)]
#[serde(untagged)]
pub enum LookAheadMonitor {
    Made {
        name: String,
        label: String,
        cycles: usize,
        steps: usize,
        size: usize,
        complete: bool,
    },
    /// Its label is null.
    Missing {
        name: String,
        label: (),
        reason: String,
    },
}

#[derive(Serialize)]
pub struct Chip {
    /// The name of the property that failed first of all.
    pub first_failure: Option<String>,
    pub repair: Option<SelfRepair>,
    /// One for each clock that has had a failure.
    #[serde(skip)]
    pub first_failures: Vec<FirstFailure>,
}

#[derive(Serialize)]
pub struct SelfRepair {
    #[serde(rename = "move")]
    pub in_force: usize,
    pub scored_rounds: u32,
    pub moves: Vec<WeightedMove>,
}

#[derive(Serialize)]
pub struct WeightedMove {
    pub assignment: String,
    pub halvings: u32,
}

impl Run {
    pub fn simulation(&self) -> Option<&Simulation> {
        match self {
            Run::Simulation(simulation) => Some(simulation),
            _ => None,
        }
    }

    pub fn is_interrupted(&self) -> bool {
        self.simulation().is_some_and(|run| run.interrupted)
    }

    pub fn is_cut_off(&self) -> bool {
        self.simulation().is_some_and(|run| run.cut_off)
    }

    /// Whether a trace or a testbench has ended before its time.
    pub fn is_cut_short(&self) -> bool {
        match self {
            Run::Waveform(check) => check.cut_short,
            Run::Events(check) => check.cut_short,
            Run::Simulation(run) => run.cut_off,
            Run::Exploration(_) | Run::Proofs(_) | Run::Chip(_) => false,
        }
    }

    pub fn warnings(&self) -> &[String] {
        match self {
            Run::Waveform(check) => &check.warnings,
            Run::Events(check) => &check.warnings,
            Run::Simulation(_) | Run::Exploration(_) | Run::Proofs(_) | Run::Chip(_) => &[],
        }
    }
}
