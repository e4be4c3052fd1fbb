//! The files that a failure leaves.

use std::path::Path;

use rtlmon_frontend::Design;
use rtlmon_sim_harness::Window;
use rtlmon_support::output::{MARKER, write_file};
use rtlmon_support::{Diagnostic, Result, Stored};
use rtlmon_trace_check::{Waveform, to_fst};

use super::{Format, command_line};
use crate::arguments::MonitorArguments;
use crate::load::SourceArguments;
use crate::report::{Lead, Shrunk, file_name};

fn read(path: &Path) -> Result<Vec<u8>> {
    std::fs::read(path).map_err(Diagnostic::io("read", path))
}

/// Writes the files of a model's failures.
pub struct Keeper<'k> {
    pub sources: &'k SourceArguments,
    pub monitors: &'k MonitorArguments,
    pub directory: &'k Path,
    pub waves: Format,
    /// The record that was run, if it was not a seed.
    pub replay: Option<&'k Path>,
}

impl Keeper<'_> {
    fn command(&self, flags: impl IntoIterator<Item = String>) -> String {
        let start = ["rtlmon", "sim"].map(String::from).into_iter();
        command_line(
            start
                .chain(self.sources.as_words())
                .chain(self.monitors.as_words())
                .chain(flags),
        )
    }

    /// Writes a failure's files, and says where they are and how to get the failure again.
    pub fn store<'d>(&self, window: &Window, design: &'d Design) -> Result<(&'d str, Lead)> {
        let name = &design.assertions[window.assertion].name;
        let seed = window.failure.seed.unwrap_or(0);
        let path = |ending: &str| self.directory.join(format!("{}.{ending}", file_name(name)));
        let replaying = |record: &Path| self.command([format!("--replay={}", record.display())]);
        let seeded = || {
            self.command([
                format!("--seeds={seed}"),
                format!("--cycles={}", window.cycles_needed.max(1)),
            ])
        };

        let command = self.replay.map_or_else(seeded, replaying);
        write_file(&path("vcd"), &read(window.vcd.path())?)?;
        window
            .sequence
            .iter()
            .try_for_each(|sequence| write_file(&path("seq"), sequence.as_bytes()))?;
        write_file(
            &path("sh"),
            format!("#!/bin/sh\n# {MARKER}. Run it where `rtlmon sim` ran.\n{command}\n")
                .as_bytes(),
        )?;

        if !window.is_confirmed {
            eprintln!(
                "warning: the waveform of {name} does not show its failure; \
                 the design may have a race, or state outside the model"
            );
        }

        let mut shrunk = None;
        if let Some((record, vcd)) = &window.shrunk {
            let (waveform, contents) = match self.waves {
                Format::Vcd => (path("short.vcd"), read(vcd.path())?),
                Format::Fst => (
                    path("short.fst"),
                    to_fst(Waveform::open(vcd.path())?, MARKER)?,
                ),
            };
            write_file(&waveform, &contents)?;
            record.save(&path("json"))?;
            shrunk = Some(Shrunk {
                cycles: record.cycles(),
                waveform,
                command: replaying(&path("json")),
                record: path("json"),
            });
        }

        let events = window.sequence.is_some().then(|| path("seq"));
        Ok((
            name,
            Lead {
                waveform: path("vcd"),
                first_cycle: window.first_cycle,
                events,
                command,
                shrunk,
            },
        ))
    }
}
