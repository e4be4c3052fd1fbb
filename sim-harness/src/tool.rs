//! Runs outside tools.

pub mod pinned;

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use itertools::Itertools;
use rtlmon_frontend::{Diagnostic, Result};

/// How much of a failed tool's output is shown.
const LINES_SHOWN: usize = 30;
const POLL: Duration = Duration::from_millis(3);

pub const OLDEST_VERILATOR: f64 = 5.006;

/// `banner` is what `verilator --version` prints. One that has no number in its usual place gets
/// the benefit of the doubt.
pub fn is_supported_verilator(banner: &str) -> bool {
    banner
        .split(' ')
        .nth(1)
        .and_then(|version| version.parse::<f64>().ok())
        .is_none_or(|version| version >= OLDEST_VERILATOR)
}

/// The program that an environment variable names, or else the pinned one if it is installed, or
/// else the one on `PATH`.
fn program(variable: &str, pinned: pinned::Package) -> PathBuf {
    let Some(named) = std::env::var_os(variable)
        .filter(|named| !named.is_empty())
        .map(PathBuf::from)
    else {
        return pinned.installed().unwrap_or(pinned.name.into());
    };
    // Tools run in other directories.
    if named.components().count() > 1 {
        std::path::absolute(&named).unwrap_or(named)
    } else {
        named
    }
}

pub fn verilator() -> PathBuf {
    program("RTLMON_VERILATOR", pinned::VERILATOR)
}

pub fn yosys() -> PathBuf {
    program("RTLMON_YOSYS", pinned::YOSYS)
}

/// The ABC that comes with Yosys.
pub fn abc() -> PathBuf {
    yosys().with_file_name("yosys-abc")
}

fn name_of(command: &Command) -> String {
    Path::new(command.get_program())
        .file_name()
        .unwrap_or_default()
        .display()
        .to_string()
}

fn not_runnable(name: &str, package: &str) -> impl Fn(std::io::Error) -> Diagnostic {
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
        let said = String::from_utf8_lossy(&output.stderr);
        return Err(Diagnostic::new(format!(
            "`{name}` failed:\n{}",
            said.lines().take(LINES_SHOWN).join("\n")
        )));
    }
    Ok(String::from_utf8_lossy(&output.stdout).trim().to_owned())
}

/// A directory for a tool's files, removed when it is dropped.
pub struct Workshop(tempfile::TempDir);

impl Workshop {
    pub fn new() -> Result<Self> {
        Self::within(&std::env::temp_dir())
    }

    pub fn within(parent: &Path) -> Result<Self> {
        tempfile::tempdir_in(parent)
            .map(Self)
            .map_err(Diagnostic::io("write in", parent))
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> Result<()> {
        std::fs::write(self.path(name), contents).map_err(Diagnostic::io("write", &self.path(name)))
    }

    pub fn read(&self, name: &str) -> Result<Vec<u8>> {
        std::fs::read(self.path(name)).map_err(Diagnostic::io("read", &self.path(name)))
    }

    pub fn read_text(&self, name: &str) -> Result<String> {
        self.read(name)
            .map(|bytes| String::from_utf8_lossy(&bytes).into_owned())
    }

    pub fn run(&self, command: &mut Command, package: &str) -> Result<String> {
        run(command.current_dir(self.0.path()), package)
    }

    /// Stops the tool once it `is_late`, and gives what it has printed by then, however it ended.
    pub fn run_until(
        &self,
        command: &mut Command,
        package: &str,
        is_late: impl Fn() -> bool,
    ) -> Result<String> {
        let name = name_of(command);
        let log = self.path("tool.log");
        let output = std::fs::File::create(&log).map_err(Diagnostic::io("write", &log))?;
        command
            .current_dir(self.0.path())
            .stdin(Stdio::null())
            .stdout(output)
            .stderr(Stdio::null());

        let mut wait = || {
            let mut child = command.spawn()?;
            while child.try_wait()?.is_none() {
                if is_late() {
                    child.kill()?;
                }
                std::thread::sleep(POLL);
            }
            Ok(())
        };
        wait().map_err(not_runnable(&name, package))?;
        self.read_text("tool.log")
    }
}
