//! Runs the shards as a Slurm array job. The nodes must see this program and the working directory
//! at the same paths.

use std::process::Command;

use itertools::Itertools;
use rtlmon_support::Diagnostic;
use rtlmon_support::output::{MARKER, write_file};

use super::{Arguments, Format, MergeArguments, Shard, command_line, merge};
use crate::{Errors, Outcome};

pub(super) fn run(arguments: &Arguments, count: u64) -> Result<Outcome, Errors> {
    Shard { index: 1, count }.seeds(&arguments.seeds)?;
    let directory = &arguments.output;
    let seeds = &arguments.seeds;
    let shards = (1..=count)
        .map(|index| Shard { index, count }.file(directory))
        .collect_vec();
    // An earlier run's result must not stand in for a task that dies.
    shards.iter().try_for_each(|path| {
        write_file(
            path,
            format!("{MARKER}: this task has not ended").as_bytes(),
        )
    })?;

    let program = std::env::current_exe()
        .map_err(|cause| Diagnostic::new(format!("cannot find this program: {cause}")))?;
    let own = [
        format!("--seeds={}..{}", seeds.start(), seeds.end()),
        format!("--max-failures={}", arguments.report.max_failures),
        format!(
            "--waves={}",
            if arguments.waves == Format::Fst {
                "fst"
            } else {
                "vcd"
            }
        ),
        format!("--output={}", directory.display()),
    ];

    let cycles = arguments.cycles.map(|cycles| format!("--cycles={cycles}"));
    let start = [program.display().to_string(), "sim".to_owned()];
    let command = command_line(itertools::chain!(
        start,
        arguments.sources.as_words(),
        arguments.monitors.as_words(),
        own,
        cycles
    ));
    let script = directory.join("slurm.sh");

    // A failing property is a result, and no fault of the task.
    let text = format!(
        "#!/bin/sh\n# {MARKER}\n{command} --shard=\"$SLURM_ARRAY_TASK_ID/{count}\"\nstatus=$?\n[ \
         $status -le 1 ] || [ $status -eq 3 ]\n"
    );
    write_file(&script, text.as_bytes())?;

    eprintln!(
        "Waiting for {count} Slurm tasks, which log to {}.",
        directory.join("slurm-N.log").display()
    );

    let log = format!(
        "--output={}/slurm-%a.log",
        directory.display().to_string().replace('%', "%%")
    );

    let mut sbatch = Command::new("sbatch");
    sbatch
        .args([
            "--wait",
            "--job-name=rtlmon",
            &format!("--array=1-{count}"),
            &log,
            "--",
        ])
        .arg(script);
    rtlmon_support::tool::run(&mut sbatch, "slurm-client")
        .map_err(|error| error.help("if the tasks began, their logs have the cause"))?;
    merge(&MergeArguments {
        shards,
        json: arguments.report.json,
        strict: arguments.report.strict,
        junit: arguments.junit.clone(),
        html: arguments.report.html.clone(),
    })
}
