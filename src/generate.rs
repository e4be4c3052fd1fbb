//! `rtlmon gen`

use std::path::PathBuf;
use std::time::Duration;

use itertools::Itertools;
use rtlmon_frontend::Elaborator;
use rtlmon_monitor_gen::{Additions, Strategy, attach};
use rtlmon_netlist_flow::{Proof, verify};

use crate::load::{self, MonitorArguments, SourceArguments, StatusArguments};
use crate::{Errors, Outcome, report};

/// Write a copy of the design with its assertions turned into synthesizable monitors
#[derive(clap::Args)]
#[command(after_help = "Example: rtlmon gen fifo.sv -o monitored")]
pub struct Arguments {
    /// The directory for files.f, monitors.json and the Verilog
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
    /// Leave out the bench's repair table
    #[arg(long)]
    no_repair: bool,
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
}

pub fn run(arguments: &Arguments) -> Result<Outcome, Errors> {
    let mut project = arguments.sources.load()?;
    let table = if arguments.no_repair { None } else { project.repair_table()? };
    let mut elaborator =
        Elaborator::new(&project.syntax, &table.as_ref().map(|table| table.modules()).unwrap_or_default())?;
    let repair = table.as_ref().map(|table| table.resolve(&mut elaborator, Strategy::Rwm)).transpose()?;
    let design = load::finish(elaborator)?;
    let (options, status) = (arguments.monitors.options(), arguments.status.status(&design)?);
    let attached =
        attach(&design, options, Additions { repair: repair.as_ref(), status: status.as_ref(), simulation: None })?;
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
        text += &format!("  {:<24}a learner that chooses among {} moves\n", "rtlmon_repair_*", repair.moves.len());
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
