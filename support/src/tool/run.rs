//! Runs a tool, and turns its failure into an error that says what to install or what it printed.

use std::path::Path;
use std::process::Command;

use itertools::Itertools;

use crate::{Diagnostic, Result};

/// How much of a failed tool's output is shown.
const LINES_SHOWN: usize = 30;

pub(super) fn name_of(command: &Command) -> String {
    Path::new(command.get_program())
        .file_name()
        .unwrap_or_default()
        .display()
        .to_string()
}

pub(super) fn not_runnable(name: &str, package: &str) -> impl Fn(std::io::Error) -> Diagnostic {
    move |cause| {
        let help = match package {
            "verilator" | "yosys" => "`rtlmon doctor --install` installs it".to_owned(),
            _ => format!("install it; on Debian or Ubuntu: apt-get install {package}"),
        };
        Diagnostic::new(format!("cannot run `{name}`: {cause}")).help(help)
    }
}

/// Gives the tool's standard output. `package` is the Debian package that has it.
pub fn run(command: &mut Command, package: &str) -> Result<String> {
    let name = name_of(command);
    let output = command.output().map_err(not_runnable(&name, package))?;
    if !output.status.success() {
        let printed = String::from_utf8_lossy(&output.stderr);
        return Err(Diagnostic::new(format!(
            "`{name}` failed:\n{}",
            printed.lines().take(LINES_SHOWN).join("\n")
        )));
    }
    Ok(String::from_utf8_lossy(&output.stdout).trim().to_owned())
}
