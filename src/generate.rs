//! `rtlmon gen`

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

use itertools::Itertools;
use rtlmon_frontend::{Assertion, Design};
use rtlmon_monitor_gen::Repair;
use rtlmon_netlist_flow::{Proof, ProofRecord, attach_for_chip, verify};
use rtlmon_support::Diagnostic;

use crate::arguments::{MonitorArguments, StatusArguments};
use crate::load::SourceArguments;
use crate::repair::ChipArguments;
use crate::{Errors, Outcome, report};

/// Write a copy of the design with its assertions turned into synthesizable monitors
#[derive(clap::Args)]
#[command(after_help = "Example: rtlmon gen fifo.sv -o monitored")]
pub struct Arguments {
    /// The directory for files.f, monitors.json and the Verilog
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
    /// Leave out what `rtlmon prove` has proved of the same sources; its assumptions are still
    /// monitored
    #[arg(long, value_name = "DIR|FILE")]
    proved: Option<PathBuf>,
    /// Have ABC prove each optimised monitor equal to the plain one
    #[arg(long)]
    verify: bool,
    /// How long to try for each monitor
    #[arg(
        long,
        value_name = "SECONDS",
        default_value_t = 20,
        requires = "verify"
    )]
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

fn leave_out_proved(
    design: &mut Design,
    path: &Path,
    sources: &SourceArguments,
    has_repair: bool,
) -> Result<ProofRecord, Errors> {
    let mut record = ProofRecord::read(path, design, &sources.directory())?;
    if has_repair {
        let error = Diagnostic::new(
            "the proofs are of the design as it is written, and a repair move changes it",
        );
        return Err(error.help("pass --no-repair, or leave out --proved").into());
    }

    let names: HashSet<&String> = design
        .assertions
        .iter()
        .map(|assertion| &assertion.name)
        .collect();
    record.proved.retain(|name| names.contains(name));
    let proved: HashSet<&String> = record.proved.iter().collect();
    design.retain_assertions(|assertion| !proved.contains(&assertion.name));

    let has_no_monitor = |assertion: &&Assertion| {
        assertion
            .branching
            .as_ref()
            .is_some_and(|branching| !branching.formula.is_universal())
    };

    let refusal = |assertion: &Assertion| {
        assertion.refusal(Diagnostic::new(
            "this is not proved, and speaks of other runs, which no monitor sees",
        ))
    };

    let refusals = design
        .assertions
        .iter()
        .filter(has_no_monitor)
        .map(refusal)
        .collect_vec();
    if refusals.is_empty() {
        Ok(record)
    } else {
        Err(refusals)
    }
}

pub fn run(arguments: &Arguments) -> Result<Outcome, Errors> {
    let mut project = arguments.sources.load()?;
    project.syntax.keeps_branching = arguments.proved.is_some();
    let table = arguments.repair.read(&mut project)?;
    let (mut design, repair) = arguments.repair.elaborate(&project, table.as_ref())?;
    let leave_out =
        |path| leave_out_proved(&mut design, path, &arguments.sources, repair.is_some());
    let proved = arguments.proved.as_deref().map(leave_out).transpose()?;
    let options = arguments.monitors.options();
    let status = arguments.status.status(&design, repair.as_ref())?;
    let mut attached = attach_for_chip(
        &design,
        &arguments.sources.directory(),
        options,
        repair.as_ref(),
        status.as_ref(),
    )?;

    let limit = Duration::from_secs(arguments.verify_timeout.into());
    let proofs = if arguments.verify {
        verify(&design, options, limit)?
    } else {
        Vec::new()
    };

    let mut undecided = Vec::new();
    for (assertion, proof) in design.assertions.iter().zip(&proofs) {
        match proof {
            Proof::Equal => {}
            Proof::Undecided(reason) => {
                undecided.push(format!("undecided {}: {reason}\n", assertion.name))
            }
            Proof::Differs(cycle) => {
                let error = assertion.place.error(format!(
                    "{}: its optimised monitor differs from the plain one on cycle {cycle}",
                    assertion.name
                ));
                return Err(error
                    .help("this is a fault in rtlmon, and nothing was written; please report it")
                    .into());
            }
        }
    }

    if let Some(ProofRecord {
        proved,
        assumptions,
        start,
        ..
    }) = &proved
    {
        attached.note(
            "proved",
            serde_json::json!({"names": proved, "assumptions": assumptions, "start": start}),
        );
    }

    attached.write(&arguments.output)?;
    report::note_hardware(&design, &attached);

    let mut text = format!(
        "Wrote {} for `{}`, listed in {}\n",
        report::count(attached.files.len(), "file"),
        design.top().name,
        arguments.output.join("files.f").display()
    );

    let monitors = design
        .assertions
        .iter()
        .zip(&attached.bits)
        .sorted_by_key(|(_, bits)| bits.verdict())
        .collect_vec();
    for (assertion, bits) in monitors.iter().take(report::LONGEST_LIST) {
        text += &format!(
            "  {:<24}{}\n",
            format!("{}[{}]", bits.verdict().0.port(), bits.verdict().1),
            assertion.name
        );
    }

    if monitors.len() > report::LONGEST_LIST {
        text += &format!("  ... monitors.json lists all {}\n", monitors.len());
    }

    if let Some(repair) = &repair {
        let scoring = if repair.needs_shadow() {
            "a shadow replays each failed round"
        } else {
            "a failure counts against it"
        };
        text += &format!(
            "  {:<24}which of {} moves is in force; {scoring}\n",
            Repair::MOVE_PORT,
            repair.moves.len()
        );
    }

    if status.is_some() {
        text += &format!(
            "  {:<24}high from the first failure on; `rtlmon decode` reads the status block\n",
            "rtlmon_trigger"
        );
    }

    if let Some(ProofRecord {
        proved,
        assumptions,
        start,
        ..
    }) = &proved
    {
        text += &format!(
            "Left out {}, proved {start}.\n",
            report::count(proved.len(), "assertion")
        );
        if !assumptions.is_empty() {
            text += &format!(
                "The proofs hold while `rtlmon_assume_fail` stays low: {}\n",
                report::some_of(assumptions)
            );
        }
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
