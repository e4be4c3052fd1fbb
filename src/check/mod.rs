//! `rtlmon check`

mod events;
mod waveform;

use std::path::PathBuf;

use rtlmon_support::Diagnostic;
use rtlmon_trace_check::{EventProperty, is_sequence};

use crate::arguments::ReportArguments;
use crate::load::{SourceArguments, has_extension};
use crate::trace::TraceArguments;
use crate::{Errors, Outcome, report};

/// Check assertions over a waveform, or .mcl, .seq, .aut and .mtl files over a SEQUENCE trace
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  rtlmon check fifo.sv --trace dump.vcd\n  rtlmon check fifo.sv --trace \
         dump.vcd --follow\n  rtlmon check no_loss.mcl --trace run.seq --witness loss.seq"
)]
pub struct Arguments {
    /// Judge as the monitors do: X and Z are 0, and `disable iff` is sampled on the clock
    #[arg(long)]
    as_hardware: bool,
    /// Do not fail on obligations that are still open at the end
    #[arg(long)]
    open_ended: bool,
    /// The directory in which failures are stored for `rtlmon show`
    #[arg(short, long, value_name = "DIR", default_value = "rtlmon-out")]
    output: PathBuf,
    #[command(flatten)]
    report: ReportArguments,
    #[command(flatten)]
    trace: TraceArguments,
    #[command(flatten)]
    events: events::EventArguments,
    #[command(flatten)]
    sources: SourceArguments,
}

pub fn run(arguments: &Arguments) -> Result<Outcome, Errors> {
    let sources = arguments.sources.resolve()?.1;
    let has = |ending| sources.files.iter().any(|path| has_extension(path, ending));
    let source = arguments.trace.open()?;
    let is_only_mtl = || sources.files.iter().all(|path| has_extension(path, "mtl"));
    let has_events = EventProperty::ENDINGS.into_iter().any(has)
        || source.is_named("seq")
        || is_only_mtl() && is_sequence(&source)?;
    if let Some((flag, ending)) = arguments
        .events
        .given()
        .find(|(_, ending)| !has_events || !ending.is_none_or(has))
    {
        let files = ending.map_or(String::new(), |ending| format!("a .{ending} file over "));
        return Err(Diagnostic::new(format!("{flag} is for {files}a SEQUENCE trace")).into());
    }

    if has_events {
        events::run(arguments, sources, source)
    } else {
        waveform::run(arguments, sources, &source)
    }
}

impl Arguments {
    /// News from a live trace. Standard output is kept for the one JSON object, if that is asked
    /// for.
    fn announce(&self, text: &str) -> Result<(), Diagnostic> {
        if self.report.json {
            eprint!("{text}");
            return Ok(());
        }
        report::print(text)
    }
}
