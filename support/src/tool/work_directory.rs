//! Where a tool runs.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use super::run::{name_of, not_runnable, run};
use crate::{Diagnostic, Result};

const POLL: Duration = Duration::from_millis(3);

/// A directory for a tool's files, removed when it is dropped.
pub struct WorkDirectory(tempfile::TempDir);

impl WorkDirectory {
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
