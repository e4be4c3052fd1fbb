//! Runs the shards as a Slurm array job. The nodes must see this program and the working directory
//! at the same paths.

use std::path::Path;
use std::process::Command;

use itertools::Itertools;
use rtlmon_support::output::{MARKER, write_file};
use rtlmon_support::{Diagnostic, Result, tool};

use super::arguments::Arguments;
use crate::failure_files::WaveFormat;
use crate::outcome::{Errors, Outcome};
use crate::shard::{self, Shard};
use crate::words::command_line;

/// What each task runs.
fn script(arguments: &Arguments, count: u64) -> Result<String> {
    let program = std::env::current_exe()
        .map_err(|cause| Diagnostic::new(format!("cannot find this program: {cause}")))?;
    let waves = match arguments.waves {
        WaveFormat::Vcd => "vcd",
        WaveFormat::Fst => "fst",
    };
    let command = command_line(itertools::chain!(
        [program.display().to_string(), "sim".to_owned()],
        arguments.sources.as_words(),
        arguments.monitors.as_words(),
        [
            format!(
                "--seeds={}..{}",
                arguments.seeds.start(),
                arguments.seeds.end()
            ),
            format!("--max-failures={}", arguments.report.max_failures),
            format!("--waves={waves}"),
            format!("--output={}", arguments.output.display()),
        ],
        arguments.cycles.map(|cycles| format!("--cycles={cycles}")),
    ));

    // A failing property is a result, and no fault of the task.
    Ok(format!(
        "#!/bin/sh\n\
         # {MARKER}\n\
         {command} --shard=\"$SLURM_ARRAY_TASK_ID/{count}\"\n\
         status=$?\n\
         [ $status -le 1 ] || [ $status -eq 3 ]\n"
    ))
}

fn submit(script: &Path, count: u64, directory: &Path) -> Result<()> {
    eprintln!(
        "Waiting for {count} Slurm tasks, which log to {}.",
        directory.join("slurm-N.log").display()
    );
    let escaped = directory.display().to_string().replace('%', "%%");

    let mut sbatch = Command::new("sbatch");
    sbatch
        .args(["--wait", "--job-name=rtlmon"])
        .arg(format!("--array=1-{count}"))
        .arg(format!("--output={escaped}/slurm-%a.log"))
        .arg("--")
        .arg(script);
    tool::run(&mut sbatch, "slurm-client")
        .map(drop)
        .map_err(|error| error.help("if the tasks began, their logs have the cause"))
}

pub(super) fn run(arguments: &Arguments, count: u64) -> Result<Outcome, Errors> {
    Shard { index: 1, count }.seeds(&arguments.seeds)?;
    let directory = &arguments.output;
    let shards = (1..=count)
        .map(|index| Shard { index, count }.file(directory))
        .collect_vec();

    // An earlier run's result must not stand in for a task that dies.
    for path in &shards {
        write_file(
            path,
            format!("{MARKER}: this task has not ended").as_bytes(),
        )?;
    }
    let path = directory.join("slurm.sh");
    write_file(&path, script(arguments, count)?.as_bytes())?;

    submit(&path, count, directory)?;
    shard::merge(&shards, arguments.forms())
}
