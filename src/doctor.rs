//! `rtlmon doctor`

use std::ffi::OsString;
use std::process::Command;

use rayon::prelude::*;
use rtlmon_sim_harness::tool::{OLDEST_VERILATOR, abc, is_supported_verilator, verilator, yosys};

use crate::{Errors, Outcome, report};

/// Say which outside tools are there, and how to get the others
#[derive(clap::Args)]
#[command(after_help = "Example: rtlmon doctor")]
pub struct Arguments {}

struct Tool {
    program: &'static str,
    /// What is run for it, with any first arguments, if the environment may name another program.
    command: Option<fn() -> Vec<OsString>>,
    /// What makes it say its version, if anything does.
    flags: &'static [&'static str],
    needed_by: &'static str,
    source: &'static str,
}

const fn tool(
    program: &'static str,
    flags: &'static [&'static str],
    needed_by: &'static str,
    source: &'static str,
) -> Tool {
    Tool { program, command: None, flags, needed_by, source }
}

fn compiler() -> Vec<OsString> {
    std::env::var("CXX").unwrap_or_default().split_whitespace().map(OsString::from).collect()
}

/// Without the first two, nothing can be simulated.
const TOOLS: [Tool; 9] = [
    Tool {
        command: Some(|| vec![verilator().into()]),
        ..tool(
            "verilator",
            &["--version"],
            "sim, repair, explore",
            "apt-get install verilator, or conda install -c conda-forge verilator",
        )
    },
    Tool { command: Some(compiler), ..tool("c++", &["--version"], "sim, repair, explore", "apt-get install g++") },
    Tool {
        command: Some(|| vec![yosys().into()]),
        ..tool(
            "yosys",
            &["-V"],
            "prove, fpga, gen --verify",
            "apt-get install yosys, or conda install -c conda-forge yosys",
        )
    },
    Tool {
        command: Some(|| vec![abc().into()]),
        ..tool("yosys-abc", &["-q", "version"], "prove, gen --verify", "it comes with Yosys")
    },
    tool("nextpnr-ice40", &["--version"], "fpga", "apt-get install nextpnr-ice40"),
    tool("icepack", &[], "fpga", "apt-get install fpga-icestorm"),
    tool("gtkwave", &[], "show --gtkwave", "apt-get install gtkwave"),
    tool("surfer", &["--version"], "show --surfer", "see surfer-project.org"),
    tool("sbatch", &[], "sim --slurm", "apt-get install slurm-client"),
];

impl Tool {
    /// Its version, or else where it is.
    fn examine(&self) -> Result<String, String> {
        let mut words = self.command.map(|command| command()).unwrap_or_default().into_iter();
        let program = words.next().unwrap_or(self.program.into());
        let path = which::which(&program).map_err(|_| format!("`{}` is not found", program.display()))?;
        if self.flags.is_empty() {
            return Ok(path.display().to_string());
        }
        let output = Command::new(&path).args(words).args(self.flags).output().map_err(|cause| cause.to_string())?;
        let said = String::from_utf8_lossy(&[output.stdout, output.stderr].concat())
            .trim()
            .lines()
            .next()
            .unwrap_or_default()
            .to_owned();
        match self.program {
            _ if !output.status.success() => Err(format!("it fails: {said}")),
            "verilator" if !is_supported_verilator(&said) => Err(format!("{said} is older than {OLDEST_VERILATOR}")),
            _ => Ok(said),
        }
    }
}

pub fn run(_: &Arguments) -> Result<Outcome, Errors> {
    let findings: Vec<_> = TOOLS.par_iter().map(Tool::examine).collect();
    let mut text = format!(
        "rtlmon {}. `gen`, `check` and the other commands need no outside tool.\n\n",
        env!("CARGO_PKG_VERSION")
    );
    for (tool, finding) in TOOLS.iter().zip(&findings) {
        let (word, detail) = match finding {
            Ok(version) => ("ok", version.clone()),
            Err(problem) => ("MISSING", format!("{problem}; to get it: {}", tool.source)),
        };
        text += &format!("{word:<9}{:<15}{:<27}{detail}\n", tool.program, tool.needed_by);
    }
    report::print(&text)?;
    Ok(Outcome::of(findings[..2].iter().any(Result::is_err), false))
}
