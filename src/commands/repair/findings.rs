//! The flags of `rtlmon repair`, and all that a run finds.

use std::ops::RangeInclusive;
use std::path::PathBuf;

use rtlmon_frontend::Design;
use rtlmon_monitor_gen::{Patch, Repair, Strategy};
use rtlmon_sim_harness::{Confirmation, Rejection, RepairStudy};

use crate::arguments::{
    MonitorArguments, SourceArguments, StrategyArgument, TableArguments, parse_seeds,
};

/// Run the design in rounds, and on each failure let its repair table choose another move
#[derive(clap::Args)]
#[command(after_help = "Example: rtlmon repair counter.sv --table repair.toml")]
pub struct Arguments {
    /// How the next move is chosen; several, with commas between them, are compared
    #[arg(long, value_enum, default_value = "rwm", value_delimiter = ',')]
    pub strategy: Vec<StrategyArgument>,
    /// One seed, or a range that includes both ends
    #[arg(long, value_name = "N|A..B", default_value = "1..8", value_parser = parse_seeds)]
    pub seeds: RangeInclusive<u64>,
    /// Rounds for each seed
    #[arg(long, value_name = "N", default_value_t = 200, value_parser = clap::value_parser!(u64).range(1..))]
    pub rounds: u64,
    /// Run again with 4, 8, 16 and so on of the moves, the best always among them
    #[arg(long)]
    pub scaling: bool,
    /// The directory for repair.patch
    #[arg(short, long, value_name = "DIR", default_value = "rtlmon-out")]
    pub output: PathBuf,
    /// Write the learned weights, for --weights
    #[arg(long, value_name = "FILE")]
    pub save_weights: Option<PathBuf>,
    /// Print one JSON object in the place of the report
    #[arg(long)]
    pub json: bool,
    /// Also write the report as one self-contained page
    #[arg(long, value_name = "FILE")]
    pub html: Option<PathBuf>,
    #[command(flatten)]
    pub sources: SourceArguments,
    #[command(flatten)]
    pub table: TableArguments,
    #[command(flatten)]
    pub monitors: MonitorArguments,
}

/// All that a run found.
pub struct Findings<'f> {
    pub arguments: &'f Arguments,
    pub design: &'f Design<'f>,
    pub repair: &'f Repair,
    /// One for each strategy.
    pub studies: Vec<RepairStudy>,
    /// The same with fewer moves, and last with all.
    pub scaling: Vec<(usize, Vec<RepairStudy>)>,
    pub as_written: Confirmation,
    pub best: Confirmation,
    pub rejections: Vec<Rejection>,
    /// With the file that it is in.
    pub patch: Option<(PathBuf, Patch)>,
}

impl Findings<'_> {
    /// The names of the assertions that a move leaves vacuous, and of the covers that it never
    /// hits.
    pub fn silenced(&self, rejection: &Rejection) -> [Vec<&String>; 2] {
        let properties = rejection
            .silenced
            .iter()
            .map(|&index| &self.design.assertions[index]);
        [false, true].map(|is_cover| {
            let own = properties
                .clone()
                .filter(|property| property.kind.is_cover() == is_cover);
            own.map(|property| &property.name).collect()
        })
    }

    /// The design as written failed while the learner ran, and yet no move does better on fresh
    /// seeds.
    pub fn is_undecided(&self) -> bool {
        let has_failed = self
            .studies
            .iter()
            .flat_map(|study| &study.seeds)
            .any(|seed| !seed.episodes.is_empty());
        (
            self.best.failed_rounds,
            self.best.chosen,
            self.repair.learning.first_move(),
        ) == (0, 0, 0)
            && has_failed
    }
}

pub fn name_of(strategy: Strategy) -> &'static str {
    ["rwm", "uniform", "greedy"][strategy as usize]
}
