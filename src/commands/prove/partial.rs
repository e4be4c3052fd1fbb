//! What is worth having where a proof fails or does not end: look-ahead monitors, and a smaller
//! repair table.

use std::path::Path;
use std::time::Duration;

use itertools::Itertools;
use rtlmon_automata::Status;
use rtlmon_frontend::{AssertionId, Design};
use rtlmon_monitor_gen::Repair;
use rtlmon_netlist_flow::{
    EarlyWarning, Harness, LookAheadLimits, MoveVerdict, Proofs, Pruning, TriedMove, look_ahead,
    prune,
};
use rtlmon_support::Stored;
use rtlmon_support::output::write_file;

use crate::outcome::Errors;
use crate::report::{LookAhead, LookAheadMonitor};
use crate::words::{LONGEST_LIST, count};

/// What follows the report of the proofs.
#[derive(Default)]
pub struct Appendix {
    pub text: String,
    pub look_ahead: Option<LookAhead>,
    pub moves: Option<Vec<TriedMove>>,
}

fn describe(warning: &EarlyWarning) -> String {
    let steps =
        (warning.steps > 0).then(|| format!("{} without a stall", count(warning.steps, "step")));
    let early = steps
        .into_iter()
        .chain((warning.cycles > 0).then(|| count(warning.cycles, "cycle")))
        .join(" and ");
    let end = if warning.is_complete {
        "none could fire earlier"
    } else {
        "the time or the size allowed no more"
    };
    format!(
        "{} fires up to {early} early, with {}; {end}",
        warning.label,
        count(warning.size, "multiplexer")
    )
}

fn monitor(name: String, warning: Result<EarlyWarning, &str>) -> LookAheadMonitor {
    match warning {
        Ok(warning) => LookAheadMonitor::Made {
            name,
            label: warning.label,
            cycles: warning.cycles,
            steps: warning.steps,
            size: warning.size,
            complete: warning.is_complete,
        },
        Err(reason) => LookAheadMonitor::Missing {
            name,
            label: (),
            reason: reason.to_owned(),
        },
    }
}

impl Appendix {
    pub fn prune(
        &mut self,
        design: &Design,
        harness: &Harness,
        repair: &Repair,
        limit: Duration,
        directory: &Path,
    ) -> Result<(), Errors> {
        let pruning = prune(design, harness, repair, limit)?;
        let path = directory.join(Pruning::FILE);
        pruning.save(&path)?;

        let is_refuted = |tried: &&TriedMove| matches!(tried.finding, MoveVerdict::Refuted { .. });
        self.text += "\nMoves\n";
        for tried in pruning
            .moves
            .iter()
            .filter(|tried| pruning.moves.len() <= LONGEST_LIST || !is_refuted(tried))
        {
            let (word, detail) = match &tried.finding {
                MoveVerdict::Refuted { assertion, steps } => (
                    "refuted",
                    format!("{assertion} fails within {}", count(*steps, "step")),
                ),
                MoveVerdict::Fix => ("FIX", "proved".to_owned()),
                MoveVerdict::Open { depth: 0 } => ("open", "neither refuted nor proved".to_owned()),
                MoveVerdict::Open { depth } => (
                    "open",
                    format!("no run fails within {}", count(*depth, "step")),
                ),
            };
            self.text += &format!("  {word:<9}{}: {detail}\n", tried.description);
        }

        let refuted = pruning.moves.iter().filter(is_refuted).count();
        self.text += &format!(
            "{refuted} of {} refuted. Pass --pruned {} to `repair`, `gen` or `fpga`.\n",
            count(pruning.moves.len(), "move"),
            path.display()
        );
        self.moves = Some(pruning.moves);
        Ok(())
    }

    pub fn look_ahead(
        &mut self,
        design: &Design,
        harness: &Harness,
        repair: Option<&Repair>,
        proofs: &Proofs,
        limits: LookAheadLimits,
        directory: &Path,
    ) -> Result<(), Errors> {
        let may_fail = |&index: &AssertionId| {
            let is_open = matches!(
                proofs.conclusions[index].status(),
                Some(Status::Failed | Status::Undecided)
            );
            is_open
                && !design.assertions[index].kind.is_cover()
                && !proofs.assumptions.contains(&index)
        };
        let assertions = design.assertions.keys().filter(may_fail).collect_vec();
        let found = look_ahead(design, harness, repair, &assertions, limits)?;
        let path = directory.join("look_ahead.sv");
        self.text += "\nLook-ahead\n";

        let mut monitors = Vec::new();
        for (&index, warning) in assertions.iter().zip(found.warnings) {
            let name = design.assertions[index].name.clone();
            self.text += &match &warning {
                Ok(warning) => format!("  {name}: {}\n", describe(warning)),
                Err(cause) => format!("  {name}: none, since {cause}\n"),
            };
            monitors.push(monitor(name, warning));
        }

        match &found.verilog {
            Some(verilog) => {
                write_file(&path, verilog.as_bytes())?;
                self.text += &format!(
                    "Wrote {}. Add it to the sources of any command.\n",
                    path.display()
                );
            }
            None => self.text += "There is no monitor to write.\n",
        }
        let file = found.verilog.map(|_| path.display().to_string());
        self.look_ahead = Some(LookAhead { file, monitors });
        Ok(())
    }
}
