//! `rtlmon doctor`

use std::process::Command;

use rayon::prelude::*;
use rtlmon_sim_harness::tool::{OLDEST_VERILATOR, is_supported_verilator};

use crate::{Errors, Outcome, report};

/// Say which outside tools are there, and how to get the others
#[derive(clap::Args)]
#[command(after_help = "Example: rtlmon doctor")]
pub struct Arguments {}

struct Tool {
    program: &'static str,
    /// The variable that names another program in its place.
    variable: Option<&'static str>,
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
    Tool { program, variable: None, flags, needed_by, source }
}

/// Without the first two, nothing can be simulated.
const TOOLS: [Tool; 9] = [
    Tool {
        variable: Some("RTLMON_VERILATOR"),
        ..tool(
            "verilator",
            &["--version"],
            "sim, repair, explore",
            "apt-get install verilator, or conda install -c conda-forge verilator",
        )
    },
    Tool { variable: Some("CXX"), ..tool("c++", &["--version"], "sim, repair, explore", "apt-get install g++") },
    Tool {
        variable: Some("RTLMON_YOSYS"),
        ..tool(
            "yosys",
            &["-V"],
            "prove, fpga, gen --verify",
            "apt-get install yosys, or conda install -c conda-forge yosys",
        )
    },
    tool("yosys-abc", &["-q", "version"], "prove, gen --verify", "it comes with Yosys"),
    tool("nextpnr-ice40", &["--version"], "fpga", "apt-get install nextpnr-ice40"),
    tool("icepack", &[], "fpga", "apt-get install fpga-icestorm"),
    tool("gtkwave", &[], "show --gtkwave", "apt-get install gtkwave"),
    tool("surfer", &["--version"], "show --surfer", "see surfer-project.org"),
    tool("sbatch", &[], "sim --slurm", "apt-get install slurm-client"),
];

impl Tool {
    /// Its version, or else where it is.
    fn examine(&self) -> Result<String, String> {
        let named = self.variable.and_then(|variable| std::env::var(variable).ok());
        let mut words = named
            .as_deref()
            .map_or(vec![self.program], |named| {
                if self.program == "c++" { named.split_whitespace().collect() } else { vec![named] }
            })
            .into_iter();
        let program = words.next().unwrap_or(self.program);
        let path = which::which(program).map_err(|_| format!("`{program}` is not found"))?;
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
