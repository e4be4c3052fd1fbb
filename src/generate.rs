//! `rtlmon gen`

use std::path::PathBuf;

use itertools::Itertools;
use rtlmon_frontend::Elaborator;
use rtlmon_monitor_gen::{Strategy, attach};

use crate::load::{self, MonitorArguments, SourceArguments};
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
    #[command(flatten)]
    sources: SourceArguments,
    #[command(flatten)]
    monitors: MonitorArguments,
}

pub fn run(arguments: &Arguments) -> Result<Outcome, Errors> {
    let mut project = arguments.sources.load()?;
    let table = if arguments.no_repair { None } else { project.repair_table()? };
    let mut elaborator =
        Elaborator::new(&project.syntax, &table.as_ref().map(|table| table.modules()).unwrap_or_default())?;
    let repair = table.as_ref().map(|table| table.resolve(&mut elaborator, Strategy::Rwm)).transpose()?;
    let design = load::finish(elaborator)?;
    let attached = attach(&design, arguments.monitors.options(), repair.as_ref(), None)?;
    attached.write(&arguments.output, &attached.manifest(&design, repair.as_ref()))?;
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
    report::print(&text)?;
    Ok(Outcome::Holds)
}
