//! Repair runs. The harness only rolls back and replays; the generated learner keeps the weights and draws the move.

use std::ops::RangeInclusive;

use itertools::Itertools;
use rand::{RngCore, SeedableRng};
use rand_xoshiro::SplitMix64;
use rayon::prelude::*;
use rtlmon_frontend::{Diagnostic, Result};
use rtlmon_monitor_gen::Repair;

use crate::Simulator;
use crate::model::{Halt, Port};
use crate::run::{Driver, End, Run};

/// How many of a seed's failed rounds are kept in full.
const EPISODES_KEPT: usize = 8;

const ROUND_START_PROBE: u32 = 0;

/// One failed round.
#[derive(Debug, Clone)]
pub struct Episode {
    pub round: u64,
    /// The first assertion that failed, or none if the round did not end in time.
    pub assertion: Option<usize>,
    /// The moves under which the round passes.
    pub passing: Vec<usize>,
    pub drawn: usize,
}

#[derive(Debug, Clone)]
pub struct SeedRepair {
    pub seed: u64,
    pub failed_rounds: u64,
    pub final_move: usize,
    pub episodes: Vec<Episode>,
}

pub struct RepairStudy {
    pub seeds: Vec<SeedRepair>,
    /// The move on which most seeds ended.
    pub best_move: usize,
    /// How many fresh seeds it was then tried on alone, and how many of their rounds failed.
    pub fresh_seeds: u64,
    pub fresh_failures: u64,
}

/// A round failed, with the assertion if one did.
type Outcome = Result<(), Option<usize>>;

struct Repairer<'s, 'd, 'a> {
    simulator: &'s Simulator<'d, 'a>,
    repair: &'d Repair,
    run: Run<'s, 'd, 'a>,
    /// Whether the start condition held on the last cycle.
    was_at_start: bool,
}

impl Simulator<'_, '_> {
    pub fn study_repair(&self, seeds: RangeInclusive<u64>, rounds: u64) -> Result<RepairStudy> {
        let repair = self.repair.ok_or_else(|| Diagnostic::new("there is no repair table"))?;
        self.check_can_save()?;
        let start = |seed| {
            Run::new(self, seed, Driver::Random).map(|run| Repairer {
                simulator: self,
                repair,
                run,
                was_at_start: true,
            })
        };
        let learned: Vec<Result<SeedRepair>> =
            seeds.clone().into_par_iter().map(|seed| start(seed)?.learn(seed, rounds)).collect();
        let learned: Vec<SeedRepair> = learned.into_iter().try_collect()?;
        let votes = learned.iter().map(|seed| seed.final_move).counts();
        let best_move = votes
            .into_iter()
            .max_by_key(|&(chosen, votes)| (votes, std::cmp::Reverse(chosen)))
            .map_or(0, |best| best.0);
        let fresh_seeds = (learned.len() as u64).min(8);
        let fresh = (1..=fresh_seeds)
            .into_par_iter()
            .map(|offset| start(seeds.end().wrapping_add(offset))?.count_failures(best_move, rounds));
        Ok(RepairStudy { seeds: learned, best_move, fresh_seeds, fresh_failures: fresh.sum::<Result<u64>>()? })
    }
}

impl Repairer<'_, '_, '_> {
    fn port(&self, role: &str) -> Port {
        self.simulator.library.port(&Repair::port(role)).expect("the top has the learner's ports")
    }

    fn force(&mut self, chosen: Option<usize>) {
        self.run.model.set(self.port("try_move"), chosen.is_some().into());
        self.run.model.set(self.port("trial"), chosen.unwrap_or(0) as u64);
    }

    /// Runs through the next cycle on which the start condition rises. A trial stops at its first failure.
    fn round(&mut self, is_trial: bool) -> Result<Outcome> {
        let (assertions, mut outcome, mut length) = (&self.simulator.design.assertions, Ok(()), 0);
        while length < self.repair.round_bound {
            let (counts, mut is_at_start) = (self.run.is_in_traffic(), false);
            match self.run.cycle(|run| is_at_start = run.probe(ROUND_START_PROBE)) {
                Ok(()) => length += u64::from(counts),
                Err(End::Error(error)) if !is_trial => return Err(*error),
                Err(End::Voided(assumption)) if !is_trial => {
                    return Err(self.simulator.unmet(assumption, self.run.progress.cycle, None));
                }
                Err(End::Halted(Halt::Finished)) => {
                    return Err(Diagnostic::new("the design called $finish before the last round"));
                }
                Err(_) => return Ok(outcome.and(Err(None))),
            }
            if let Some(failure) =
                self.run.firings.drain(..).find(|firing| !assertions[firing.assertion].kind.is_cover())
            {
                outcome = outcome.and(Err(Some(failure.assertion)));
            }
            let has_risen = !std::mem::replace(&mut self.was_at_start, is_at_start) && is_at_start;
            if has_risen && counts || is_trial && outcome.is_err() {
                return Ok(outcome);
            }
        }
        Ok(outcome.and(Err(None)))
    }

    fn learn(mut self, seed: u64, rounds: u64) -> Result<SeedRepair> {
        self.run.model.mute();
        let mut entropy = SplitMix64::seed_from_u64(!seed);
        let mut result = SeedRepair { seed, failed_rounds: 0, final_move: 0, episodes: Vec::new() };
        for round in 0..rounds {
            let start = (self.run.checkpoint(), self.was_at_start);
            let Err(assertion) = self.round(false)? else { continue };
            let roll_back = |this: &mut Self, chosen| {
                this.run.roll_back(&start.0);
                this.was_at_start = start.1;
                this.force(chosen);
            };
            let mut passing = Vec::new();
            for candidate in (0..self.repair.moves.len()).filter(|&candidate| candidate != result.final_move) {
                roll_back(&mut self, Some(candidate));
                passing.extend(self.round(true)?.ok().map(|()| candidate));
            }
            roll_back(&mut self, None);
            result.final_move = self.score(&passing, entropy.next_u32())?;
            result.failed_rounds += 1;
            if result.episodes.len() < EPISODES_KEPT {
                result.episodes.push(Episode { round, assertion, passing, drawn: result.final_move });
            }
            // The round is counted already. Running it under the new move leaves the state that the move gives.
            _ = self.round(false)?;
        }
        Ok(result)
    }

    /// Clocks the learner alone, with the design standing still, until it has drawn.
    fn score(&mut self, passing: &[usize], entropy: u32) -> Result<usize> {
        let [clock, score, losses, busy] = ["clk", "score", "losses", "busy"].map(|role| self.port(role));
        for (index, moves) in (0..self.repair.moves.len()).collect_vec().chunks(64).enumerate() {
            let lost = moves.iter().filter(|candidate| passing.binary_search(candidate).is_err());
            self.run.model.set_word(losses, index, lost.fold(0, |word, candidate| word | 1 << (candidate % 64)));
        }
        self.run.model.set(self.port("entropy"), entropy.into());
        self.run.model.set(score, 1);
        loop {
            for level in [0, 1] {
                self.run.model.set(clock, level);
                self.run
                    .model
                    .eval(self.run.progress.time)
                    .map_err(|_| Diagnostic::new("the design stopped while a move was drawn"))?;
            }
            self.run.model.set(score, 0);
            if !self.run.model.bit(busy, 0) {
                self.run.note_clock_moved();
                return Ok(self.run.model.word(self.port("move"), 0) as usize);
            }
        }
    }

    fn count_failures(mut self, chosen: usize, rounds: u64) -> Result<u64> {
        self.run.model.mute();
        self.force(Some(chosen));
        (0..rounds).map(|_| Ok(u64::from(self.round(false)?.is_err()))).sum()
    }
}
