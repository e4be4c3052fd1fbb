//! Parts of a regression that run apart, and `rtlmon merge`, which joins them with neither sources
//! nor Verilator.

use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use rtlmon_sim_harness::Effort;
use rtlmon_support::{Diagnostic, Result, Stored};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Arguments, Ending};
use crate::{Errors, Outcome, report};

/// Join the results of `sim --shard`
#[derive(clap::Args)]
#[command(after_help = "Example: rtlmon merge rtlmon-out --junit results.xml")]
pub struct MergeArguments {
    /// The shards' files, or directories that hold them
    #[arg(required = true)]
    pub shards: Vec<PathBuf>,
    /// Print one JSON object in the place of the report
    #[arg(long)]
    pub json: bool,
    /// Also exit with 1 on a vacuous, uncovered or pending property, a run that is cut short, or a
    /// `unique` violation
    #[arg(long)]
    pub strict: bool,
    /// Also write the results as JUnit XML
    #[arg(long, value_name = "FILE")]
    pub junit: Option<PathBuf>,
    /// Also write the results as one self-contained web page
    #[arg(long, value_name = "FILE")]
    pub(super) html: Option<PathBuf>,
}

/// `index` counts from 1.
#[derive(Clone, Copy)]
pub struct Shard {
    pub index: u64,
    pub count: u64,
}

/// What all shards of one run agree on.
#[derive(PartialEq, Serialize, Deserialize)]
struct Whole {
    shards: u64,
    seeds: RangeInclusive<u64>,
    cycles: u64,
    max_failures: usize,
    build: Value,
}

#[derive(Serialize, Deserialize)]
struct Part {
    shard: u64,
    run: Whole,
    results: Value,
    /// For each point of the sweep.
    efforts: Vec<Effort>,
}

impl Stored for Part {
    const KIND: &str = "shard's result";
    const VERSION: u32 = 1;
}

impl std::str::FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let shard = text.split_once('/').and_then(|(index, count)| {
            Some(Self {
                index: index.parse().ok()?,
                count: count.parse().ok()?,
            })
        });
        shard
            .filter(|shard| (1..=shard.count).contains(&shard.index))
            .ok_or("expected I/N with I from 1 to N, such as 2/8")
    }
}

impl Shard {
    pub fn name(self) -> String {
        format!("shard-{}-of-{}", self.index, self.count)
    }

    pub fn file(self, directory: &Path) -> PathBuf {
        directory.join(self.name() + ".json")
    }

    /// Shards take the seeds in order, so their results join end to end.
    pub fn seeds(self, all: &RangeInclusive<u64>) -> Result<RangeInclusive<u64>> {
        let seeds = u128::from(all.end() - all.start()) + 1;
        if seeds < self.count.into() {
            return Err(Diagnostic::new(format!(
                "{} shards need at least as many seeds, not {seeds}",
                self.count
            )));
        }
        let end = |index: u64| seeds * u128::from(index) / u128::from(self.count);
        Ok(all.start() + end(self.index - 1) as u64..=all.start() + (end(self.index) - 1) as u64)
    }

    pub(super) fn store(
        self,
        results: &Value,
        efforts: Vec<Effort>,
        arguments: &Arguments,
    ) -> Result<()> {
        let seeds = arguments.seeds.clone();
        let max_failures = arguments.report.max_failures;
        let run = Whole {
            shards: self.count,
            seeds,
            cycles: arguments.cycles(),
            max_failures,
            build: results["build"].clone(),
        };

        Part {
            shard: self.index,
            run,
            results: results.clone(),
            efforts,
        }
        .save(&self.file(&arguments.output))
    }
}

fn files_in(path: &Path) -> Vec<PathBuf> {
    let is_shard = |path: &PathBuf| {
        path.file_name()
            .is_some_and(|name| name.as_encoded_bytes().starts_with(b"shard-"))
            && crate::load::has_extension(path, "json")
    };
    std::fs::read_dir(path).map_or(vec![path.to_owned()], |entries| {
        entries
            .flatten()
            .map(|entry| entry.path())
            .filter(is_shard)
            .collect()
    })
}

fn read(path: PathBuf) -> Result<(String, Part)> {
    let name = path.display().to_string();
    let stored = Part::load(&path)?;
    let is_object = |value: &Value| value.is_object();
    match stored.results["properties"].as_array() {
        _ if stored.results["interrupted"] == true => {
            Err(Diagnostic::new(format!("{name} was interrupted")).help("run it again"))
        }
        Some(properties)
            if properties.iter().all(is_object)
                && (1..=stored.run.shards).contains(&stored.shard) =>
        {
            Ok((name, stored))
        }
        _ => Err(Diagnostic::new(format!("{name} is damaged"))),
    }
}

pub fn merge(arguments: &MergeArguments) -> Result<Outcome, Errors> {
    let mut shards: Vec<_> = arguments
        .shards
        .iter()
        .flat_map(|path| files_in(path))
        .sorted()
        .map(read)
        .try_collect()?;
    shards.sort_by_key(|(_, stored)| stored.shard);
    let Some((first_name, Part { run, .. })) = shards.first() else {
        return Err(Diagnostic::new("there is no file named shard-I-of-N.json there").into());
    };

    if let Some((name, other)) = shards.iter().find(|(_, other)| other.run != *run) {
        let cause = if other.run.build == run.build {
            "other flags"
        } else {
            "another design, bench or rtlmon"
        };
        return Err(Diagnostic::new(format!(
            "{name} is from another run than {first_name}, with {cause}"
        ))
        .into());
    }

    if let Some((earlier, later)) = shards
        .iter()
        .tuple_windows()
        .find(|(earlier, later)| earlier.1.shard == later.1.shard)
    {
        return Err(
            Diagnostic::new(format!("{} and {} are the same shard", earlier.0, later.0)).into(),
        );
    }

    if let Some(missing) = (1..=run.shards).find(|&index| {
        shards
            .get(index as usize - 1)
            .is_none_or(|shard| shard.1.shard != index)
    }) {
        return Err(Diagnostic::new(format!("shard {missing}/{} is missing", run.shards)).into());
    }

    let join = |all: Vec<Effort>, later| {
        all.into_iter()
            .zip(later)
            .map(|(own, later)| own.join(later))
            .collect()
    };
    let efforts = shards
        .iter()
        .map(|(_, stored)| stored.efforts.clone())
        .reduce(join);
    efforts.iter().flatten().try_for_each(Effort::judge)?;

    let merged = report::end_to_end(
        shards.iter().map(|(_, stored)| &stored.results),
        run.max_failures,
    );
    if !arguments.json {
        report::print(&report::summary(
            &merged,
            &crate::arguments::show_seeds(&run.seeds),
        ))?;
    }

    let ending = Ending {
        as_json: arguments.json,
        is_strict: arguments.strict,
        junit: arguments.junit.as_deref(),
        html: arguments.html.as_deref(),
    };
    ending.conclude(&merged)
}
