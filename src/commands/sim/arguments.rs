//! The flags of `rtlmon sim`.

use std::ops::RangeInclusive;
use std::path::PathBuf;

use crate::arguments::{MonitorArguments, ReportArguments, SourceArguments, parse_seeds};
use crate::failure_files::WaveFormat;
use crate::report::Forms;
use crate::shard::Shard;

const USUAL_CYCLES: u64 = 100_000;

/// Simulate the design and its monitors under Verilator, with seeded random stimulus
#[derive(clap::Args)]
#[command(after_help = "Example: rtlmon sim fifo.sv --seeds 1..8 --cycles 50000")]
pub struct Arguments {
    /// One seed, or a range that includes both ends
    #[arg(long, value_name = "N|A..B", default_value = "1..8", value_parser = parse_seeds)]
    pub seeds: RangeInclusive<u64>,
    /// Cycles of the first clock for each seed, reset included [default: 100000]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    pub cycles: Option<u64>,
    /// Run the stimulus of a failure record in the place of random seeds
    #[arg(long, value_name = "FILE", conflicts_with_all = ["seeds", "cycles", "shard", "slurm"])]
    pub replay: Option<PathBuf>,
    /// The directory for the waveforms, records and event traces of failures
    #[arg(short, long, value_name = "DIR", default_value = "rtlmon-out")]
    pub output: PathBuf,
    /// The format of a shrunk failure's waveform
    #[arg(long, default_value = "vcd")]
    pub waves: WaveFormat,
    /// Also write the results as JUnit XML
    #[arg(long, value_name = "FILE")]
    pub junit: Option<PathBuf>,
    /// Run the I-th of N parts of the seeds, and write DIR/shard-I-of-N.json for `merge`
    #[arg(long, value_name = "I/N")]
    pub shard: Option<Shard>,
    /// Run N shards as a Slurm array job, wait for them, and merge them
    #[arg(long, value_name = "N", conflicts_with = "shard", value_parser = clap::value_parser!(u64).range(1..))]
    pub slurm: Option<u64>,
    #[command(flatten)]
    pub report: ReportArguments,
    #[command(flatten)]
    pub sources: SourceArguments,
    #[command(flatten)]
    pub monitors: MonitorArguments,
}

impl Arguments {
    pub fn cycles(&self) -> u64 {
        self.cycles.unwrap_or(USUAL_CYCLES)
    }

    /// For a shard, `--strict` is left to `merge`.
    pub fn forms(&self) -> Forms<'_> {
        Forms {
            junit: self.junit.as_deref(),
            is_strict: self.report.strict && self.shard.is_none(),
            ..self.report.forms()
        }
    }
}
