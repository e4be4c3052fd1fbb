//! `rtlmon repair`

mod arguments;
mod json;
mod page;
mod plot;
mod text;

use std::ops::RangeInclusive;
use std::path::PathBuf;

use itertools::Itertools;
use rtlmon_frontend::{Design, Elaborator};
use rtlmon_monitor_gen::{Patch, Repair, Strategy};
use rtlmon_sim_harness::{Confirmation, LearnerModel, Rejection, RepairStudy, Repairer, Simulator};
use rtlmon_support::Diagnostic;
use rtlmon_support::output::{MARKER, remove_file, write_file};

use crate::arguments::{MonitorArguments, parse_seeds};
use crate::load::{self, SourceArguments};
use crate::{Errors, Outcome, report, sim};
pub use arguments::{ChipArguments, no_table};
use arguments::{StrategyArgument, TableArguments};

const PATCH: &str = "repair.patch";
/// The fewest moves in a study of scaling.
const FEWEST_MOVES: usize = 4;

/// Run the design in rounds, and on each failure let its repair table choose another move
#[derive(clap::Args)]
#[command(after_help = "Example: rtlmon repair counter.sv --table repair.toml")]
pub struct Arguments {
    /// How the next move is chosen; several, with commas between them, are compared
    #[arg(long, value_enum, default_value = "rwm", value_delimiter = ',')]
    strategy: Vec<StrategyArgument>,
    /// One seed, or a range that includes both ends
    #[arg(long, value_name = "N|A..B", default_value = "1..8", value_parser = parse_seeds)]
    seeds: RangeInclusive<u64>,
    /// Rounds for each seed
    #[arg(long, value_name = "N", default_value_t = 200, value_parser = clap::value_parser!(u64).range(1..))]
    rounds: u64,
    /// Run again with 4, 8, 16 and so on of the moves, the best always among them
    #[arg(long)]
    scaling: bool,
    /// The directory for repair.patch
    #[arg(short, long, value_name = "DIR", default_value = "rtlmon-out")]
    output: PathBuf,
    /// Write the learned weights, for --weights
    #[arg(long, value_name = "FILE")]
    save_weights: Option<PathBuf>,
    /// Print one JSON object in the place of the report
    #[arg(long)]
    json: bool,
    /// Also write the report as one self-contained page
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    #[command(flatten)]
    sources: SourceArguments,
    #[command(flatten)]
    table: TableArguments,
    #[command(flatten)]
    monitors: MonitorArguments,
}

/// All that a run found.
struct Findings<'f> {
    arguments: &'f Arguments,
    design: &'f Design<'f>,
    repair: &'f Repair,
    /// One for each strategy.
    studies: Vec<RepairStudy>,
    /// The same with fewer moves, and last with all.
    scaling: Vec<(usize, Vec<RepairStudy>)>,
    as_written: Confirmation,
    best: Confirmation,
    rejections: Vec<Rejection>,
    /// With the file that it is in.
    patch: Option<(PathBuf, Patch)>,
}

impl Findings<'_> {
    /// The names of the assertions that a move leaves vacuous, and of the covers that it never
    /// hits.
    fn silenced(&self, rejection: &Rejection) -> [Vec<&String>; 2] {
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
    fn is_undecided(&self) -> bool {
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

fn name_of(strategy: Strategy) -> &'static str {
    ["rwm", "uniform", "greedy"][strategy as usize]
}

pub fn run(arguments: &Arguments) -> Result<Outcome, Errors> {
    let mut project = arguments.sources.load()?;
    project.bench.parse_expressions(&mut project.syntax)?;
    let table = arguments
        .table
        .read(&mut project)?
        .ok_or_else(arguments::no_table)?;
    let mut elaborator = Elaborator::new(&project.syntax, &table.modules())?;
    let repair = arguments.table.resolve(&table, &mut elaborator)?;
    let plan = load::plan_random_runs(&project.bench, &mut elaborator);
    let design = load::finish(elaborator)?;
    let plan = plan?;
    repair.judged(&design)?;

    let strategies = arguments
        .strategy
        .iter()
        .map(|&strategy| Strategy::from(strategy))
        .unique()
        .collect_vec();
    let weighted = strategies
        .iter()
        .position(|&strategy| strategy == Strategy::Rwm);
    if arguments.save_weights.is_some() && weighted.is_none() {
        return Err(Diagnostic::new("only --strategy rwm learns weights").into());
    }

    eprintln!(
        "Repairing `{}` with {}: {}.",
        design.top().name,
        report::count(repair.moves.len(), "move"),
        plan.describe()
    );

    let (simulator, learner) = rayon::join(
        || {
            Simulator::new(
                &design,
                &plan,
                arguments.monitors.options(),
                Some(&repair),
                sim::note_build,
            )
        },
        || LearnerModel::new(&repair.learning, || ()),
    );

    let simulator = simulator?;
    let repairer = Repairer::new(
        &simulator,
        &repair,
        learner?,
        arguments.seeds.clone(),
        arguments.rounds,
    )?;
    let studies: Vec<_> = strategies
        .iter()
        .map(|&strategy| repairer.study(strategy))
        .try_collect()?;

    let as_written = repairer.confirm(0)?;
    let (best, rejections) = repairer.best(&studies, &as_written)?;
    let counts = std::iter::successors(Some(FEWEST_MOVES), |count| Some(2 * count))
        .take_while(|&count| count < repair.moves.len());
    let mut scaling = Vec::new();
    for count in counts
        .chain([repair.moves.len()])
        .filter(|_| arguments.scaling)
    {
        scaling.push((
            count,
            strategies
                .iter()
                .map(|&strategy| repairer.study_some(strategy, count, best.chosen))
                .try_collect()?,
        ));
    }

    if let (Some(path), Some(study)) = (&arguments.save_weights, weighted) {
        write_file(
            path,
            repair
                .weights_text(&studies[study].penalties(best.chosen))
                .as_bytes(),
        )?;
    }

    remove_file(&arguments.output.join(PATCH))?;
    let patch = if best.failed_rounds == 0 && best.chosen != 0 {
        write_patch(arguments, &repair, &design, best.chosen)?
    } else {
        None
    };

    let findings = Findings {
        arguments,
        design: &design,
        repair: &repair,
        studies,
        scaling,
        as_written,
        best,
        rejections,
        patch,
    };

    arguments
        .html
        .iter()
        .try_for_each(|path| findings.page().write(path))?;
    report::print(&if arguments.json {
        format!("{:#}\n", findings.json())
    } else {
        findings.text()
    })?;
    Ok(Outcome::of(
        findings.best.failed_rounds > 0,
        findings.is_undecided(),
    ))
}

/// A repair that cannot be a patch is still a repair, which the report gives in words.
fn write_patch(
    arguments: &Arguments,
    repair: &Repair,
    design: &Design,
    chosen: usize,
) -> Result<Option<(PathBuf, Patch)>, Errors> {
    let Ok(patch) = repair
        .patch(chosen, design.syntax)
        .inspect_err(|cause| report::print_warnings(std::slice::from_ref(cause)))
    else {
        return Ok(None);
    };
    let path = arguments.output.join(PATCH);
    write_file(
        &path,
        &[format!("{MARKER}: a repair.\n").as_bytes(), &patch.diff].concat(),
    )?;
    Ok(Some((path, patch)))
}
