//! Tries each move of a repair table offline, so that the learner has fewer to choose from
//! (Seshia's section 5.2).

use std::collections::HashSet;
use std::path::Path;
use std::time::{Duration, Instant};

use itertools::Itertools;
use rtlmon_frontend::{AssertionId, Design};
use rtlmon_monitor_gen::{Repair, fingerprint};
use rtlmon_support::{Diagnostic, Result, Stored};
use serde::{Deserialize, Serialize};

use crate::engines::{PerQuery, Priority, Query, QueryId, System};
use crate::model::{Harness, Model};
use crate::proof::{Assumptions, Queries, decide_with_conjectures};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "verdict", rename_all = "lowercase")]
pub enum MoveVerdict {
    /// With this move in force from the start, the assertion fails on a run of so many steps.
    Refuted { assertion: String, steps: usize },
    /// Every assertion that the table names is proved, and none vacuously.
    Fix,
    /// No run of this many steps or fewer fails.
    Open { depth: usize },
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct TriedMove {
    #[serde(rename = "move")]
    pub description: String,
    #[serde(flatten)]
    pub finding: MoveVerdict,
}

#[derive(Serialize, Deserialize)]
pub struct Pruning {
    sources: String,
    pub moves: Vec<TriedMove>,
}

/// The queries about one assertion that defines a failure.
struct Judged {
    assertion: AssertionId,
    /// A run for one of these refutes a move.
    failures: Vec<QueryId>,
    /// It must be unreachable too, for a move to be a fix.
    overflow: Option<QueryId>,
    /// It must have a run, for a fix not to be vacuous.
    tested: Option<QueryId>,
}

/// The design with the move as a symbolic constant, which each trial fixes.
struct Trials<'t> {
    design: &'t Design<'t>,
    model: Model,
    system: System,
    queries: PerQuery<Query>,
    judged: Vec<Judged>,
    /// Whether the queries say all that those assertions do.
    is_whole: bool,
}

/// Most wrong moves fail on a short run. So each gets a brief try first, and those that are left
/// share the rest.
pub fn prune(
    design: &Design,
    harness: &Harness,
    repair: &Repair,
    limit: Duration,
) -> Result<Pruning, Vec<Diagnostic>> {
    let trials = Trials::new(design, harness, repair)?;
    let deadline = Instant::now() + limit;
    let mut findings = vec![MoveVerdict::Open { depth: 0 }; repair.moves.len()];
    for parts in [3, 1] {
        let open = findings
            .iter()
            .positions(|finding| matches!(finding, MoveVerdict::Open { .. }))
            .collect_vec();
        for (position, &number) in open.iter().enumerate() {
            let share = deadline.saturating_duration_since(Instant::now())
                / (parts * (open.len() - position) as u32);
            findings[number] = trials.run(number, share)?;
        }
    }

    if findings
        .iter()
        .any(|finding| !matches!(finding, MoveVerdict::Open { .. }))
    {
        trials.model.cross_check(design, harness)?;
    }

    let moves = findings
        .into_iter()
        .enumerate()
        .map(|(number, finding)| TriedMove {
            description: repair.describe(number),
            finding,
        });
    Ok(Pruning {
        sources: fingerprint(design, None),
        moves: moves.collect(),
    })
}

impl<'t> Trials<'t> {
    fn new(
        design: &'t Design,
        harness: &Harness,
        repair: &Repair,
    ) -> Result<Self, Vec<Diagnostic>> {
        let mut model = Model::new(design, harness, Some(repair))?;
        let assumed = Assumptions::new(&mut model);
        let asked = Queries::new(design, &mut model, &assumed);
        let system = asked.system(&mut model, &assumed);

        let named = repair.judged(design)?;
        let judge = |&assertion: &AssertionId| {
            let own = asked.of[assertion].as_ref()?;
            Some(Judged {
                assertion,
                failures: own.infinite.into_iter().chain([own.finite]).collect(),
                overflow: own.overflow,
                tested: own.tested,
            })
        };
        let judged = named.iter().filter_map(judge).collect_vec();

        // The other assertions are worth proving only as lemmas.
        let mut queries = asked.all;
        queries
            .iter_mut()
            .for_each(|query| query.priority = Priority::Optional);
        for own in &judged {
            for &query in &own.failures {
                queries[query].priority = Priority::Decisive;
            }
            for &query in own.tested.iter().chain(&own.overflow) {
                queries[query].priority = Priority::AnyRun;
            }
        }
        Ok(Self {
            design,
            model,
            system,
            queries,
            is_whole: judged.len() == named.len(),
            judged,
        })
    }

    fn run(&self, number: usize, limit: Duration) -> Result<MoveVerdict> {
        let mut system = self.system.clone();
        for (position, &bit) in self.model.moves.iter().enumerate() {
            let value = number >> position & 1 == 1;
            system.aig.fix(bit, value);
            system.facts = system.aig.and(system.facts, bit.negated_if(!value));
        }

        let answers = decide_with_conjectures(&self.model, &mut system, &self.queries, limit)?;
        for own in &self.judged {
            let runs = own.failures.iter().flat_map(|&query| &answers[query].run);
            if let Some(steps) = runs.map(|run| run.steps.len()).min() {
                let assertion = self.design.assertions[own.assertion].name.clone();
                return Ok(MoveVerdict::Refuted { assertion, steps });
            }
        }

        let depth = self
            .judged
            .iter()
            .flat_map(|own| own.failures.iter().chain(&own.overflow))
            .map(|&query| &answers[query])
            .filter(|answer| answer.unreachable_by.is_none())
            .map(|answer| answer.safe_steps)
            .min();
        let mut tests = self.judged.iter().filter_map(|own| own.tested);
        let is_tested = tests.all(|query| answers[query].run.is_some());
        Ok(match depth {
            None if is_tested && self.is_whole => MoveVerdict::Fix,
            _ => MoveVerdict::Open {
                depth: depth.unwrap_or(0),
            },
        })
    }
}

impl Stored for Pruning {
    const KIND: &str = "list of tried moves";
    const VERSION: u32 = 1;
}

impl Pruning {
    pub const FILE: &str = "moves.json";

    /// Reads the file, or the one in a directory.
    pub fn read(path: &Path) -> Result<Self> {
        let path = if path.is_dir() {
            path.join(Self::FILE)
        } else {
            path.to_owned()
        };
        Self::load(&path)
            .map_err(|error| error.help(format!("`rtlmon prove --prune` writes {}", Self::FILE)))
    }

    pub fn is_about(&self, design: &Design) -> bool {
        self.sources == fingerprint(design, None)
    }

    /// Takes the refuted moves out of the table, but for the design as written. If that would leave
    /// no other, the best of the wrong moves is still worth finding, and all stay. Gives how many
    /// were taken out.
    pub fn apply(&self, repair: &mut Repair) -> usize {
        let is_refuted = |tried: &&TriedMove| matches!(tried.finding, MoveVerdict::Refuted { .. });
        let refuted: HashSet<&String> = self
            .moves
            .iter()
            .filter(is_refuted)
            .map(|tried| &tried.description)
            .collect();

        let count = repair.moves.len();
        let kept = (0..count)
            .filter(|&number| number == 0 || !refuted.contains(&repair.describe(number)))
            .collect_vec();
        if kept.len() > 1 {
            repair.moves = kept
                .iter()
                .map(|&number| repair.moves[number].clone())
                .collect();
            repair.learning.penalties = kept
                .iter()
                .map(|&number| repair.learning.penalties[number])
                .collect();
        }

        count - repair.moves.len()
    }
}
