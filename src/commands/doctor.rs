//! `rtlmon doctor`

use std::ffi::OsString;
use std::path::Path;
use std::process::Command;

use rayon::prelude::*;
use rtlmon_netlist_flow::has_slang;
use rtlmon_support::tool::pinned::{self, Package};
use rtlmon_support::tool::{OLDEST_VERILATOR, abc, is_supported_verilator, verilator, yosys};

use crate::console::print;
use crate::outcome::{Errors, Outcome};

/// Say which outside tools are in use, and install Verilator and Yosys
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  rtlmon doctor\n  rtlmon doctor --install")]
pub struct Arguments {
    /// Install the pinned Verilator and Yosys from conda-forge into your data directory, and prefer
    /// them to PATH's
    #[arg(long)]
    install: bool,
    /// Install another version of Verilator, and print its path for RTLMON_VERILATOR
    #[arg(long, value_name = "VERSION", conflicts_with = "install", hide = true, value_parser = version)]
    install_verilator: Option<String>,
}

fn version(text: &str) -> Result<String, &'static str> {
    let is_version = text.split('.').all(|part| part.parse::<u32>().is_ok());
    if is_version {
        Ok(text.to_owned())
    } else {
        Err("a version is like 5.020")
    }
}

struct Tool {
    program: &'static str,
    /// What is run for it, with any first arguments, if the environment may name another program.
    command: Option<fn() -> Vec<OsString>>,
    /// The variable that names another program, and the package that is otherwise preferred.
    pinned: Option<(&'static str, Package<'static>)>,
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
    Tool {
        program,
        command: None,
        pinned: None,
        flags,
        needed_by,
        source,
    }
}

fn compiler() -> Vec<OsString> {
    std::env::var("CXX")
        .unwrap_or_default()
        .split_whitespace()
        .map(OsString::from)
        .collect()
}

const INSTALL: &str = "rtlmon doctor --install";
const SIMULATING: &str = "sim, repair, explore, prove";

/// Without the first two, nothing can be simulated.
const TOOLS: [Tool; 9] = [
    Tool {
        command: Some(|| vec![verilator().into()]),
        pinned: Some(("RTLMON_VERILATOR", pinned::VERILATOR)),
        ..tool("verilator", &["--version"], SIMULATING, INSTALL)
    },
    Tool {
        command: Some(compiler),
        ..tool("c++", &["--version"], SIMULATING, "apt-get install g++")
    },
    Tool {
        command: Some(|| vec![yosys().into()]),
        pinned: Some(("RTLMON_YOSYS", pinned::YOSYS)),
        ..tool("yosys", &["-V"], "prove, fpga, gen --verify", INSTALL)
    },
    Tool {
        command: Some(|| vec![abc().into()]),
        ..tool(
            "yosys-abc",
            &["-q", "version"],
            "prove, gen --verify",
            "it comes with Yosys",
        )
    },
    tool(
        "nextpnr-ice40",
        &["--version"],
        "fpga",
        "apt-get install nextpnr-ice40",
    ),
    tool("icepack", &[], "fpga", "apt-get install fpga-icestorm"),
    tool("gtkwave", &[], "show --gtkwave", "apt-get install gtkwave"),
    tool(
        "surfer",
        &["--version"],
        "show --surfer",
        "see surfer-project.org",
    ),
    tool("sbatch", &[], "sim --slurm", "apt-get install slurm-client"),
];

impl Tool {
    /// Its version, or else where it is.
    fn examine(&self) -> Result<String, String> {
        let mut words = self
            .command
            .map(|command| command())
            .unwrap_or_default()
            .into_iter();
        let program = words.next().unwrap_or(self.program.into());
        let path =
            which::which(&program).map_err(|_| format!("`{}` is not found", program.display()))?;
        if self.flags.is_empty() {
            return Ok(path.display().to_string());
        }

        let output = Command::new(&path)
            .args(words)
            .args(self.flags)
            .output()
            .map_err(|cause| cause.to_string())?;
        let printed =
            String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        let line = printed.trim().lines().next().unwrap_or_default();
        let said = line.split(" (git sha1").next().unwrap_or(line).trim();

        match self.program {
            _ if !output.status.success() => Err(format!("it fails: {said}")),
            "verilator" if !is_supported_verilator(said) => {
                Err(format!("{said} is older than {OLDEST_VERILATOR}"))
            }
            _ => Ok(format!("{said}{}", self.origin(&path))),
        }
    }

    /// Why this copy of a pinned tool is the one in use.
    fn origin(&self, path: &Path) -> String {
        let reason = match self.pinned {
            None => return String::new(),
            Some((variable, _))
                if std::env::var_os(variable).is_some_and(|named| !named.is_empty()) =>
            {
                format!("named by {variable}")
            }
            Some((_, package)) if package.installed().is_some() => "installed by rtlmon".to_owned(),
            Some(_) => "on PATH".to_owned(),
        };
        format!("; {reason}: {}", path.display())
    }

    fn row(&self, finding: &Result<String, String>) -> String {
        let (word, detail) = match finding {
            Ok(version) => ("ok", version.clone()),
            Err(problem) => ("MISSING", format!("{problem}; to get it: {}", self.source)),
        };
        format!(
            "{word:<9}{:<15}{:<29}{detail}\n",
            self.program, self.needed_by
        )
    }
}

fn install(packages: &[Package]) -> Result<(), Errors> {
    let announce = |package: &Package| {
        eprintln!(
            "Installing {} {} from conda-forge.",
            package.name, package.version
        )
    };
    Ok(pinned::install(packages, announce)?)
}

fn slang_row() -> String {
    let finding = if has_slang() {
        Ok("this Yosys has it".to_owned())
    } else {
        Err("this Yosys does not have it".to_owned())
    };
    tool("read_slang", &[], "prove, repair on a chip", INSTALL).row(&finding)
}

pub fn run(arguments: &Arguments) -> Result<Outcome, Errors> {
    if let Some(version) = &arguments.install_verilator {
        let package = Package {
            version,
            ..pinned::VERILATOR
        };
        install(&[package])?;
        print(&format!(
            "{}\n",
            package.installed().unwrap_or_default().display()
        ))?;
        return Ok(Outcome::Holds);
    }

    if arguments.install {
        install(&[pinned::VERILATOR, pinned::YOSYS])?;
    }

    let findings: Vec<_> = TOOLS.par_iter().map(Tool::examine).collect();
    let mut text = format!(
        "rtlmon {}. `gen`, `check` and the other commands need no outside tool.\n\n",
        env!("CARGO_PKG_VERSION")
    );
    for (tool, finding) in TOOLS.iter().zip(&findings) {
        text += &tool.row(finding);
        if tool.program == "yosys" {
            text += &slang_row();
        }
    }

    print(&text)?;
    Ok(Outcome::of(findings[..2].iter().any(Result::is_err), false))
}
