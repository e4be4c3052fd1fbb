//! Every run of Yosys, ABC and nextpnr: proofs that monitors are right, cell counts, and FPGA builds.

mod aig;
mod cells;
mod engines;
mod fpga;
mod look_ahead;
mod model;
mod netlist;
mod proof;
mod prune;
mod record;
mod shadow;
mod symbolic;
mod trace;
mod verify;

use std::process::Command;

use rtlmon_frontend::Result;
use rtlmon_sim_harness::tool::Workshop;

pub use cells::{Cost, cost_of, monitor_costs};
pub use fpga::{Built, Placed, Target, build, place_and_route};
pub use look_ahead::{Lead, LookAhead, LookAheadLimits, look_ahead};
pub use model::Harness;
pub use proof::{Conclusion, Proofs, export, prove};
pub use prune::{Finding, Pruning, Tried, prune};
pub use record::{Record, check_derived};
pub use shadow::attach_for_chip;
pub use verify::{Proof, compare, verify};

/// Runs a script over files in the workshop. Their names, and any in the script, must be plain words.
fn yosys<'f>(workshop: &Workshop, files: impl IntoIterator<Item = &'f str>, script: &str) -> Result<()> {
    let reads: String = files.into_iter().map(|file| format!("read_verilog -sv {file}\n")).collect();
    workshop.write("script.ys", &format!("{reads}{script}\n"))?;
    workshop.run(Command::new("yosys").args(["-q", "-w", ".*", "-s", "script.ys"]), "yosys").map(drop)
}

/// The top's name, if a script can hold it.
fn plain_name(top: &str) -> Result<&str> {
    let error =
        || rtlmon_frontend::Diagnostic::new(format!("the top's name, `{top}`, is not one that Yosys scripts can hold"));
    top.chars().all(|c| c.is_ascii_alphanumeric() || c == '_').then_some(top).ok_or_else(error)
}

fn members(value: &serde_json::Value) -> impl Iterator<Item = (&String, &serde_json::Value)> {
    value.as_object().into_iter().flatten()
}

fn read_json(workshop: &Workshop, name: &str) -> Result<serde_json::Value> {
    serde_json::from_slice(&workshop.read(name)?)
        .map_err(|cause| rtlmon_frontend::Diagnostic::new(format!("cannot read {name}: {cause}")))
}
