//! Chooses the move to offer as the repair, by running moves alone on fresh seeds.
//!
//! No assertion fails in a design that does nothing. So a move that passes every round is still no
//! repair if it leaves an assertion vacuous, or a cover unhit, that the design as written engages
//! or hits.

use std::cmp::Reverse;

use itertools::Itertools;
use rayon::prelude::*;
use rtlmon_frontend::{AssertionId, PerAssertion};
use rtlmon_support::Result;

use super::rounds::{Cause, Extent};
use super::study::{RepairStudy, Repairer};

/// How many of the moves that did best are tried alone, and on how many fresh seeds.
const FINALISTS: usize = 8;
const FRESH_SEEDS: u64 = 8;
/// A property that fewer of them exercise could be missed by chance, so it is looked for on many
/// more.
const COMMON: u64 = 6;
const SEEDS_FOR_RARE: u64 = 128;

/// One move, alone on seeds that no learner has seen.
#[derive(Debug, Clone)]
pub struct Confirmation {
    pub chosen: usize,
    pub rounds: u64,
    pub failed_rounds: u64,
    /// Why the first of them failed.
    pub cause: Option<Cause>,
    /// The assertions that failed, though the table does not count them.
    pub others: Vec<AssertionId>,
    /// For each property, the seeds on which it was engaged or, if it is a cover, hit.
    exercised: PerAssertion<u64>,
}

/// A move that passes every round, and is no repair.
#[derive(Debug, Clone)]
pub struct Rejection {
    pub chosen: usize,
    /// The assertions that it leaves vacuous, and the covers that it leaves unhit.
    pub silenced: Vec<AssertionId>,
}

struct Comparison<'s> {
    repairer: &'s Repairer<'s>,
    as_written: &'s Confirmation,
    rejections: Vec<Rejection>,
}

impl Repairer<'_> {
    /// Runs a move alone on one fresh seed, until `most` rounds have failed.
    fn run_alone(&self, chosen: usize, offset: u64, most: u64) -> Result<Confirmation> {
        let mut player = self.player(self.seeds.end().wrapping_add(offset))?;
        let mut failed_rounds = 0;
        let mut cause = None;
        for round in 0..self.rounds {
            let played = player.play(chosen, Extent::Live)?;
            failed_rounds += if played.is_stuck {
                self.rounds - round
            } else {
                u64::from(!played.passes())
            };
            cause = cause.or(played.cause());
            if played.is_stuck || failed_rounds >= most {
                break;
            }
        }

        let exercised = player.exercised().map(u64::from).collect();
        Ok(Confirmation {
            chosen,
            rounds: self.rounds,
            failed_rounds,
            cause,
            others: player.others,
            exercised,
        })
    }

    /// Runs a move on the [`FRESH_SEEDS`] after the first `skipped`.
    fn run_fresh(&self, chosen: usize, skipped: u64) -> Result<Confirmation> {
        let offsets = skipped + 1..=skipped + FRESH_SEEDS;
        let runs: Vec<_> = offsets
            .into_par_iter()
            .map(|offset| self.run_alone(chosen, offset, u64::MAX))
            .collect::<Result<_>>()?;

        let properties = self.simulator.design.assertions.keys();
        Ok(Confirmation {
            chosen,
            rounds: FRESH_SEEDS * self.rounds,
            failed_rounds: runs.iter().map(|run| run.failed_rounds).sum(),
            cause: runs.iter().find_map(|run| run.cause.clone()),
            exercised: properties
                .map(|index| runs.iter().map(|run| run.exercised[index]).sum())
                .collect(),
            others: runs
                .into_iter()
                .flat_map(|run| run.others)
                .sorted()
                .dedup()
                .collect(),
        })
    }

    pub fn confirm(&self, chosen: usize) -> Result<Confirmation> {
        self.run_fresh(chosen, 0)
    }

    /// The first move from `first` on under which no round of the fresh seeds fails. A wrong one
    /// seldom lasts long.
    fn first_to_pass(&self, first: usize) -> Result<Option<usize>> {
        let passes = |number: usize| {
            (1..=FRESH_SEEDS).try_fold(true, |holds, offset| {
                Ok(holds && self.run_alone(number, offset, 1)?.failed_rounds == 0)
            })
        };
        (first..self.repair.moves.len())
            .into_par_iter()
            .find_map_first(|number| {
                passes(number)
                    .map(|holds: bool| holds.then_some(number))
                    .transpose()
            })
            .transpose()
    }

    /// The moves that the seeds ended on, and those that they passed most rounds under.
    fn finalists(&self, studies: &[RepairStudy]) -> Vec<usize> {
        let seeds = || studies.iter().flat_map(|study| &study.seeds);
        let passed = |number: usize| seeds().map(|seed| seed.passed_rounds[number]).sum::<u64>();
        let ranked =
            (0..self.repair.moves.len()).sorted_by_cached_key(|&number| Reverse(passed(number)));

        let endings = seeds()
            .map(|seed| seed.final_move)
            .sorted()
            .dedup_with_count();
        let endings = endings
            .sorted_by_key(|ending| Reverse(ending.0))
            .map(|ending| ending.1);
        endings
            .interleave(ranked)
            .filter(|&number| number != 0)
            .unique()
            .take(FINALISTS)
            .collect()
    }

    /// The move that fails least on fresh seeds, less any change that it does not need. Also gives
    /// the moves that were rejected on the way to it.
    pub fn best(
        &self,
        studies: &[RepairStudy],
        as_written: &Confirmation,
    ) -> Result<(Confirmation, Vec<Rejection>)> {
        let mut comparison = Comparison {
            repairer: self,
            as_written,
            rejections: Vec::new(),
        };
        let mut best = as_written.clone();

        // A fault may be too rare to show on the fresh seeds.
        let mut seeds = studies.iter().flat_map(|study| &study.seeds);
        let has_failed =
            self.repair.learning.first_move() == 0 && seeds.any(|seed| !seed.episodes.is_empty());
        let rank = |tried: &Confirmation| {
            (
                tried.failed_rounds,
                has_failed && tried.chosen == 0 && tried.failed_rounds == 0,
            )
        };

        for finalist in self.finalists(studies) {
            if rank(&best) > (0, false)
                && let Some(tried) = comparison.judge(finalist)?
            {
                best = std::cmp::min_by_key(best, tried, rank);
            }
        }

        // The learner may never have come to the fix.
        let mut next = 1;
        while best.failed_rounds > 0
            && let Some(passing) = self.first_to_pass(next)?
        {
            best = comparison.judge(passing)?.unwrap_or(best);
            next = passing + 1;
        }

        let moves = &self.repair.moves;
        let changes = &moves[best.chosen].0;
        let is_part = |&number: &usize| {
            moves[number]
                .0
                .iter()
                .all(|change| changes.contains(change))
        };

        for smaller in (1..best.chosen).filter(is_part) {
            if let Some(tried) = comparison
                .judge(smaller)?
                .filter(|tried| tried.failed_rounds <= best.failed_rounds)
            {
                best = tried;
                break;
            }
        }

        comparison
            .rejections
            .sort_by_key(|rejection| rejection.chosen);
        Ok((best, comparison.rejections))
    }
}

impl Comparison<'_> {
    /// How a move does on the fresh seeds, unless it is rejected.
    fn judge(&mut self, chosen: usize) -> Result<Option<Confirmation>> {
        if self
            .rejections
            .iter()
            .any(|rejection| rejection.chosen == chosen)
        {
            return Ok(None);
        }

        let tried = self.repairer.confirm(chosen)?;
        let silenced = if tried.failed_rounds == 0 {
            self.silenced_by(&tried)?
        } else {
            Vec::new()
        };
        if silenced.is_empty() {
            return Ok(Some(tried));
        }
        self.rejections.push(Rejection { chosen, silenced });
        Ok(None)
    }

    fn silenced_by(&self, tried: &Confirmation) -> Result<Vec<AssertionId>> {
        let before = &self.as_written.exercised;
        let lost = before
            .keys()
            .filter(|&index| before[index] > 0 && tried.exercised[index] == 0);
        let (common, mut rare): (Vec<_>, Vec<_>) = lost.partition(|&index| before[index] >= COMMON);
        if !common.is_empty() {
            return Ok(common);
        }

        let mut seeds = FRESH_SEEDS;
        while !rare.is_empty() && seeds < SEEDS_FOR_RARE {
            let more = self.repairer.run_fresh(tried.chosen, seeds)?;
            rare.retain(|&index| more.exercised[index] == 0);
            seeds += FRESH_SEEDS;
        }
        Ok(rare)
    }
}
