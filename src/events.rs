//! `rtlmon events`

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use rtlmon_frontend::{Diagnostic, Elaborator, Result};
use rtlmon_monitor_gen::{MARKER, write_file};
use rtlmon_sim_harness::Plan;
use rtlmon_trace_check::{Source, Waveform, sequence_comment, sequence_events, stream_events};

use crate::load::SourceArguments;
use crate::trace::TraceArguments;
use crate::{Errors, Outcome, report};

/// Turn a waveform into a SEQUENCE trace, by the event definitions of a bench
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  rtlmon events bench.toml --trace dump.vcd -o run.seq\n  rtlmon events bench.toml --trace dump.vcd | rtlmon check no_loss.mcl --trace -"
)]
pub struct Arguments {
    /// The file to write [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    trace: TraceArguments,
    #[command(flatten)]
    sources: SourceArguments,
}

/// A SEQUENCE file that may be too large to hold. Unless it is finished it is removed, since a part would pass for a
/// whole trace.
pub struct SequenceFile<'p> {
    path: &'p Path,
    writer: BufWriter<File>,
    is_finished: bool,
}

impl<'p> SequenceFile<'p> {
    pub fn create(path: &'p Path, heading: &str, source: &Source) -> Result<Self> {
        if source.file().is_some_and(|input| input.canonicalize().ok() == path.canonicalize().ok()) {
            return Err(Diagnostic::new(format!("{} is the trace that is being read", path.display())));
        }
        write_file(path, sequence_comment(&format!("{MARKER}: {heading}")).as_bytes())?;
        let file = File::options().append(true).open(path).map_err(Diagnostic::io("write", path))?;
        Ok(Self { path, writer: BufWriter::with_capacity(1 << 16, file), is_finished: false })
    }

    pub fn writer(&mut self) -> &mut dyn Write {
        &mut self.writer
    }

    /// It is flushed, for whoever follows the file.
    fn append(&mut self, text: &str) -> Result<()> {
        self.writer
            .write_all(text.as_bytes())
            .and_then(|()| self.writer.flush())
            .map_err(Diagnostic::io("write", self.path))
    }

    pub fn finish(mut self) -> Result<()> {
        self.append("").map(|()| self.is_finished = true)
    }
}

impl Drop for SequenceFile<'_> {
    fn drop(&mut self) {
        if !self.is_finished {
            _ = std::fs::remove_file(self.path);
        }
    }
}

pub fn run(arguments: &Arguments) -> Result<Outcome, Errors> {
    let mut project = arguments.sources.load()?;
    project.bench.parse_expressions(&mut project.syntax)?;
    // The design need not have any assertion.
    let mut elaborator = Elaborator::new(&project.syntax, &[])?;
    let plan = Plan::new(&project.bench, &mut elaborator)?;
    let (clock, events) = plan.events()?;
    let (options, source) = (arguments.trace.options()?, arguments.trace.open()?);
    let (waveform, heading) = (Waveform::of(&source)?, format!("the events of {}", source.name.display()));

    let mut file = arguments.output.as_deref().map(|path| SequenceFile::create(path, &heading, &source)).transpose()?;
    let mut count = 0;
    let mut write = |labels: Vec<(u64, String)>| {
        count += labels.len();
        let text = sequence_events(&labels);
        file.as_mut().map_or_else(|| report::print(&text), |file| file.append(&text))
    };
    let read = stream_events(elaborator.design(), waveform, &options, clock, events, &mut write)?;
    report::print_warnings(&read.warnings);
    let cycles = report::count(read.cycles as usize, "cycle");
    if count == 0 {
        let error = Diagnostic::new(format!("no event happens in the {cycles} of {}", source.name.display()));
        return Err(error.help("check each event's `when`, and --scope").into());
    }
    file.map(SequenceFile::finish).transpose()?;
    eprintln!("{} in {cycles}.", report::count(count, "event"));
    Ok(Outcome::Holds)
}
