//! Writes the files that a failure in a model leaves.

use std::path::{Path, PathBuf};

use rtlmon_sim_harness::{Record, Window};
use rtlmon_support::output::{MARKER, write_file};
use rtlmon_support::{Diagnostic, Result, Stored};
use rtlmon_trace_check::{Waveform, to_fst};

use crate::arguments::{MonitorArguments, SourceArguments};
use crate::report::{FailureFiles, Shrunk, file_name};
use crate::words::command_line;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum WaveFormat {
    Vcd,
    Fst,
}

pub struct FailureWriter<'w> {
    pub sources: &'w SourceArguments,
    pub monitors: &'w MonitorArguments,
    pub directory: &'w Path,
    pub waves: WaveFormat,
    /// The record that was run, if it was not a seed.
    pub replay: Option<&'w Path>,
}

fn read(path: &Path) -> Result<Vec<u8>> {
    std::fs::read(path).map_err(Diagnostic::io("read", path))
}

impl FailureWriter<'_> {
    fn path(&self, name: &str, ending: &str) -> PathBuf {
        self.directory.join(format!("{}.{ending}", file_name(name)))
    }

    fn command(&self, flags: impl IntoIterator<Item = String>) -> String {
        let start = ["rtlmon", "sim"].map(String::from);
        command_line(itertools::chain!(
            start,
            self.sources.as_words(),
            self.monitors.as_words(),
            flags
        ))
    }

    fn replaying(&self, record: &Path) -> String {
        self.command([format!("--replay={}", record.display())])
    }

    /// `name` is that of the window's assertion.
    pub fn write(&self, name: &str, window: &Window) -> Result<FailureFiles> {
        let waveform = self.path(name, "vcd");
        write_file(&waveform, &read(window.vcd.path())?)?;
        let events = window.sequence.as_ref().map(|sequence| {
            let path = self.path(name, "seq");
            write_file(&path, sequence.as_bytes()).map(|()| path)
        });
        let events = events.transpose()?;

        let command = match self.replay {
            Some(record) => self.replaying(record),
            None => self.command([
                format!("--seeds={}", window.failure.seed.unwrap_or(0)),
                format!("--cycles={}", window.cycles_needed.max(1)),
            ]),
        };
        let script = format!("#!/bin/sh\n# {MARKER}. Run it where `rtlmon sim` ran.\n{command}\n");
        write_file(&self.path(name, "sh"), script.as_bytes())?;

        if !window.is_confirmed {
            eprintln!(
                "warning: the waveform of {name} does not show its failure; \
                 the design may have a race, or state outside the model"
            );
        }
        let shrunk = window
            .shrunk
            .as_ref()
            .map(|(record, vcd)| self.write_shrunk(name, record, vcd.path()));
        Ok(FailureFiles {
            waveform,
            first_cycle: window.first_cycle,
            events,
            command,
            shrunk: shrunk.transpose()?,
        })
    }

    fn write_shrunk(&self, name: &str, record: &Record, vcd: &Path) -> Result<Shrunk> {
        let (ending, contents) = match self.waves {
            WaveFormat::Vcd => ("short.vcd", read(vcd)?),
            WaveFormat::Fst => ("short.fst", to_fst(Waveform::open(vcd)?, MARKER)?),
        };
        let waveform = self.path(name, ending);
        write_file(&waveform, &contents)?;

        let path = self.path(name, "json");
        record.save(&path)?;
        Ok(Shrunk {
            cycles: record.cycles(),
            waveform,
            command: self.replaying(&path),
            record: path,
        })
    }
}
