//! `rtlmon gen`

use std::path::PathBuf;
use std::time::Duration;

use itertools::Itertools;
use rtlmon_monitor_gen::Repair;
use rtlmon_netlist_flow::{Proof, attach_for_chip, verify};

use crate::load::{MonitorArguments, SourceArguments, StatusArguments};
use crate::repair::ChipArguments;
use crate::{Errors, Outcome, report};

/// Write a copy of the design with its assertions turned into synthesizable monitors
#[derive(clap::Args)]
#[command(after_help = "Example: rtlmon gen fifo.sv -o monitored")]
pub struct Arguments {
    /// The directory for files.f, monitors.json and the Verilog
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
    /// Have ABC prove each optimised monitor equal to the plain one
    #[arg(long)]
    verify: bool,
    /// How long to try for each monitor
    #[arg(long, value_name = "SECONDS", default_value_t = 20, requires = "verify")]
    verify_timeout: u32,
    #[command(flatten)]
    sources: SourceArguments,
    #[command(flatten)]
    monitors: MonitorArguments,
    #[command(flatten)]
    status: StatusArguments,
    #[command(flatten)]
    repair: ChipArguments,
}

pub fn run(arguments: &Arguments) -> Result<Outcome, Errors> {
    let mut project = arguments.sources.load()?;
    let table = arguments.repair.read(&mut project)?;
    let (design, repair) = arguments.repair.elaborate(&project, table.as_ref())?;
    let (options, status) = (arguments.monitors.options(), arguments.status.status(&design, repair.as_ref())?);
    let attached = attach_for_chip(&design, options, repair.as_ref(), status.as_ref())?;
    let limit = Duration::from_secs(arguments.verify_timeout.into());
    let proofs = if arguments.verify { verify(&design, options, limit)? } else { Vec::new() };
    let mut undecided = Vec::new();
    for (assertion, proof) in design.assertions.iter().zip(&proofs) {
        match proof {
            Proof::Equal => {}
            Proof::Undecided(reason) => undecided.push(format!("undecided {}: {reason}\n", assertion.name)),
            Proof::Differs(cycle) => {
                let error = assertion.place.error(format!(
                    "{}: its optimised monitor differs from the plain one on cycle {cycle}",
                    assertion.name
                ));
                return Err(error.help("this is a fault in rtlmon, and nothing was written; please report it").into());
            }
        }
    }
    attached.write(&arguments.output)?;
    report::note_silent(&design, &attached.silent);

    let mut text = format!(
        "Wrote {} for `{}`, listed in {}\n",
        report::count(attached.files.len(), "file"),
        design.top().name,
        arguments.output.join("files.f").display()
    );
    let monitors = design.assertions.iter().zip(&attached.bits).sorted_by_key(|(_, bits)| bits.verdict()).collect_vec();
    for (assertion, bits) in monitors.iter().take(report::LONGEST_LIST) {
        text += &format!("  {:<24}{}\n", format!("{}[{}]", bits.verdict().0.port(), bits.verdict().1), assertion.name);
    }
    if monitors.len() > report::LONGEST_LIST {
        text += &format!("  ... monitors.json lists all {}\n", monitors.len());
    }
    if let Some(repair) = &repair {
        let scoring =
            if repair.needs_shadow() { "a shadow replays each failed round" } else { "a failure counts against it" };
        text += &format!("  {:<24}which of {} moves is in force; {scoring}\n", Repair::MOVE_PORT, repair.moves.len());
    }
    if status.is_some() {
        text += &format!(
            "  {:<24}high from the first failure on; `rtlmon decode` reads the status block\n",
            "rtlmon_trigger"
        );
    }
    if arguments.verify {
        text += &format!(
            "{}Proved {} of {} equal to the plain ones.\n",
            undecided.concat(),
            proofs.len() - undecided.len(),
            report::count(proofs.len(), "monitor")
        );
    }
    report::print(&text)?;
    Ok(Outcome::of(false, !undecided.is_empty()))
}
