//! Tries each move of a repair table offline, so that the learner has fewer to choose from
//! (Seshia's section 5.2).

use std::path::Path;
use std::time::{Duration, Instant};

use itertools::Itertools;
use rtlmon_frontend::{AssertionId, Design};
use rtlmon_monitor_gen::{Repair, fingerprint};
use rtlmon_support::{Diagnostic, Result, Stored};
use serde::{Deserialize, Serialize};

use crate::engines::{Answer, Goal, Need, System};
use crate::model::{Harness, Model};
use crate::proof::{Questions, Rules, decide_with_conjectures};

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

struct Trials<'t> {
    design: &'t Design<'t>,
    model: Model,
    system: System,
    goals: Vec<Goal>,
    /// For each assertion that defines a failure: the goals that must be refuted, and the one that
    /// must be reached.
    judged: Vec<(AssertionId, Vec<usize>, Option<usize>)>,
    /// Whether the goals say all that those assertions do.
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
    let mut model = Model::new(design, harness, Some(repair))?;
    let rules = Rules::new(&mut model);
    let questions = Questions::new(design, &mut model, &rules);
    let system = questions.system(&mut model, &rules);
    let named = repair.judged(design)?;
    let mut goals = questions
        .goals
        .iter()
        .map(|goal| Goal {
            need: Need::Optional,
            ..goal.clone()
        })
        .collect_vec();

    let mut judged = Vec::new();
    for (index, asked) in named
        .iter()
        .filter_map(|&index| Some((index, questions.of[index].as_ref()?)))
    {
        let failing = asked
            .infinite
            .into_iter()
            .chain([asked.finite])
            .collect_vec();
        failing
            .iter()
            .for_each(|&goal| goals[goal].need = Need::Decisive);
        asked
            .tested
            .iter()
            .chain(&asked.overflow)
            .for_each(|&goal| goals[goal].need = Need::Answer);
        judged.push((
            index,
            failing.into_iter().chain(asked.overflow).collect(),
            asked.tested,
        ));
    }

    let trials = Trials {
        design,
        model,
        system,
        goals,
        is_whole: judged.len() == named.len(),
        judged,
    };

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

impl Trials<'_> {
    fn run(&self, number: usize, limit: Duration) -> Result<MoveVerdict> {
        let mut system = self.system.clone();
        for (position, &bit) in self.model.moves.iter().enumerate() {
            let value = number >> position & 1 == 1;
            system.aig.fix(bit, value);
            system.facts = system.aig.and(system.facts, bit.negated_if(!value));
        }

        let answers = decide_with_conjectures(&self.model, &mut system, &self.goals, limit)?;
        let failure = |(index, failing, _): &(AssertionId, Vec<usize>, _)| {
            let decisive = failing
                .iter()
                .filter(|&&goal| self.goals[goal].need == Need::Decisive);
            let steps = decisive
                .filter_map(|&goal| Some(answers[goal].run.as_ref()?.steps.len()))
                .min()?;
            Some(MoveVerdict::Refuted {
                assertion: self.design.assertions[*index].name.clone(),
                steps,
            })
        };

        let failing = || {
            self.judged
                .iter()
                .flat_map(|judged| &judged.1)
                .map(|&goal| &answers[goal])
        };
        let depth = failing()
            .filter(|answer| answer.refuted_by.is_none())
            .map(|answer: &Answer| answer.clear)
            .min();

        let is_tested = self
            .judged
            .iter()
            .filter_map(|judged| judged.2)
            .all(|goal| answers[goal].run.is_some());
        Ok(self.judged.iter().find_map(failure).unwrap_or(match depth {
            None if is_tested && self.is_whole => MoveVerdict::Fix,
            _ => MoveVerdict::Open {
                depth: depth.unwrap_or(0),
            },
        }))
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
        let refuted: std::collections::HashSet<&String> = self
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
