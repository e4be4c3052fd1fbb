//! `rtlmon repair`

use std::ops::RangeInclusive;

use itertools::Itertools;
use rtlmon_frontend::{Design, Diagnostic, Elaborator};
use rtlmon_monitor_gen::{Repair, Strategy};
use rtlmon_sim_harness::{Plan, RepairStudy, Simulator};
use serde_json::json;

use crate::load::{self, MonitorArguments, SourceArguments, parse_seeds, show_seeds};
use crate::{Errors, Outcome, report, sim};

#[derive(Clone, Copy, clap::ValueEnum)]
enum StrategyArgument {
    /// Randomized Weighted Majority: prefer the moves that have failed least
    Rwm,
    /// Any move that passes the failed round
    Uniform,
    /// The first move in the table that passes the failed round
    Greedy,
}

/// Run the design in rounds, and on each failure let its repair table choose another move
#[derive(clap::Args)]
#[command(after_help = "Example: rtlmon repair testbenches/packet_filter/bench.toml -G BUG=1")]
pub struct Arguments {
    /// How the next move is chosen
    #[arg(long, value_enum, default_value = "rwm")]
    strategy: StrategyArgument,
    /// One seed, or a range that includes both ends
    #[arg(long, value_name = "N|A..B", default_value = "1..8", value_parser = parse_seeds)]
    seeds: RangeInclusive<u64>,
    /// Rounds for each seed
    #[arg(long, value_name = "N", default_value_t = 200, value_parser = clap::value_parser!(u64).range(1..))]
    rounds: u64,
    /// Print one JSON object in the place of the report
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    sources: SourceArguments,
    #[command(flatten)]
    monitors: MonitorArguments,
}

pub fn run(arguments: &Arguments) -> Result<Outcome, Errors> {
    let mut project = arguments.sources.load()?;
    project.bench.parse_expressions(&mut project.syntax)?;
    let missing = || {
        Diagnostic::new("there is no repair table").help("give a bench file that names one: repair = \"repair.toml\"")
    };
    let table = project.repair_table()?.ok_or_else(missing)?;
    let mut elaborator = Elaborator::new(&project.syntax, &table.modules())?;
    let strategy = [Strategy::Rwm, Strategy::Uniform, Strategy::Greedy][arguments.strategy as usize];
    let (repair, plan) = (table.resolve(&mut elaborator, strategy)?, Plan::new(&project.bench, &mut elaborator));
    let (design, plan) = (load::finish(elaborator)?, plan?);
    let simulator = Simulator::new(&design, &plan, arguments.monitors.options(), Some(&repair), sim::note_build)?;
    let study = simulator.study_repair(arguments.seeds.clone(), arguments.rounds)?;
    report::print(&if arguments.json {
        as_json(&study, &repair, arguments)
    } else {
        as_text(&study, &repair, &design, arguments)
    })?;
    Ok(if study.fresh_failures == 0 { Outcome::Holds } else { Outcome::Fails })
}

/// The mean, the standard deviation and the most of the seeds' failed rounds.
fn spread(study: &RepairStudy) -> (f64, f64, u64) {
    let counts = || study.seeds.iter().map(|seed| seed.failed_rounds);
    let (seeds, mean) = (study.seeds.len() as f64, counts().sum::<u64>() as f64 / study.seeds.len() as f64);
    let variance = counts().map(|count| (count as f64 - mean).powi(2)).sum::<f64>() / (seeds - 1.0).max(1.0);
    (mean, variance.sqrt(), counts().max().unwrap_or(0))
}

fn as_json(study: &RepairStudy, repair: &Repair, arguments: &Arguments) -> String {
    let ((mean, sd, max), endings) = (spread(study), study.seeds.iter().map(|seed| seed.final_move).counts());
    let moves = repair.moves.iter().enumerate().map(|(number, (text, place))| {
        json!({"move": number, "assignment": text, "source": place.to_string(), "seeds_ending_on_it": endings.get(&number).unwrap_or(&0)})
    });
    let seeds = study
        .seeds
        .iter()
        .map(|seed| json!({"seed": seed.seed, "failed_rounds": seed.failed_rounds, "final_move": seed.final_move}));
    let object = json!({
        "version": 1,
        "strategy": format!("{:?}", repair.strategy).to_lowercase(),
        "rounds": arguments.rounds,
        "failed_rounds": {"mean": mean, "sd": sd, "max": max},
        "best_move": study.best_move,
        "confirmed": study.fresh_failures == 0,
        "moves": moves.collect_vec(),
        "seeds": seeds.collect_vec(),
    });
    format!("{object:#}\n")
}

fn as_text(study: &RepairStudy, repair: &Repair, design: &Design, arguments: &Arguments) -> String {
    let name = |number: usize| format!("move {number} ({})", repair.moves[number].0);
    let mut lines = Vec::new();
    if let Some(seed) = study.seeds.iter().find(|seed| seed.failed_rounds > 0) {
        lines.push(format!("Seed {}, as an example:", seed.seed));
        for episode in &seed.episodes {
            let cause = episode
                .assertion
                .map_or("does not end in time".to_owned(), |index| format!("fails {}", design.assertions[index].label));
            let (passing, all) = (episode.passing.len(), repair.moves.len());
            lines.push(format!(
                "  round {} {cause}; replayed, {passing} of {all} moves pass; go on with {}",
                episode.round,
                name(episode.drawn)
            ));
        }
        lines.push(format!("  {} in all\n", report::count(seed.failed_rounds as usize, "failed round")));
    }
    let (mean, sd, max) = spread(study);
    lines.push(format!(
        "Failed rounds out of {}, over {}: mean {mean:.2}, sd {sd:.2}, max {max}",
        arguments.rounds,
        show_seeds(&arguments.seeds)
    ));
    for (number, seeds) in study
        .seeds
        .iter()
        .map(|seed| seed.final_move)
        .counts()
        .into_iter()
        .sorted_by_key(|&(number, seeds)| (usize::MAX - seeds, number))
    {
        lines.push(format!("  {} ended on {}", report::count(seeds, "seed"), name(number)));
    }
    let (fresh, (assignment, place)) =
        (report::count(study.fresh_seeds as usize, "fresh seed"), &repair.moves[study.best_move]);
    lines.push(match (study.fresh_failures, study.best_move) {
        (0, 0) => format!("Nothing to repair: the design as written also passes every round of {fresh}."),
        (0, _) => format!("Repaired: write `{assignment};` at {place}. With it, every round of {fresh} passes."),
        (failures, best) => format!(
            "Not repaired: with {}, {} of {fresh} still fail.",
            name(best),
            report::count(failures as usize, "round")
        ),
    });
    lines.join("\n") + "\n"
}
