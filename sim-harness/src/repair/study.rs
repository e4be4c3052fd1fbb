//! Seeds that learn: each plays its rounds, and after a mistake has the learner draw another move.

use std::ops::RangeInclusive;

use itertools::Itertools;
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_xoshiro::SplitMix64;
use rayon::prelude::*;
use rtlmon_frontend::AssertionId;
use rtlmon_monitor_gen::{Repair, Strategy};
use rtlmon_support::Result;

use super::learner::{Learner, LearnerModel};
use super::rounds::{Cause, Extent, Mark, Played, Player};
use super::search::{Diagnosis, Search};
use crate::simulator::Simulator;

/// How many of a seed's mistakes are kept in full.
const EPISODES_KEPT: usize = 8;

/// One round that failed, or was steered.
#[derive(Debug, Clone)]
pub struct Episode {
    pub round: u64,
    pub cause: Cause,
    pub diagnosis: Option<Diagnosis>,
    /// How many replays were run, and how many moves were found to pass.
    pub replays: usize,
    pub passing: usize,
    pub drawn: usize,
}

#[derive(Debug, Clone, Default)]
pub struct SeedRepair {
    pub seed: u64,
    pub failed_rounds: u64,
    /// Rounds that passed only because a site was steered.
    pub steered_rounds: u64,
    pub final_move: usize,
    pub episodes: Vec<Episode>,
    /// For each move, the rounds that passed under it, and how often its weight has been halved.
    pub(super) passed_rounds: Vec<u64>,
    penalties: Vec<u32>,
}

/// Many seeds under one strategy.
pub struct RepairStudy {
    pub strategy: Strategy,
    pub seeds: Vec<SeedRepair>,
}

pub struct Repairer<'s> {
    pub(super) simulator: &'s Simulator<'s>,
    pub(super) repair: &'s Repair,
    learner: LearnerModel,
    judged: Vec<AssertionId>,
    pub(super) seeds: RangeInclusive<u64>,
    pub(super) rounds: u64,
}

impl RepairStudy {
    /// The mean, the standard deviation and the most of the seeds' failed rounds.
    pub fn spread(&self) -> (f64, f64, u64) {
        let counts = || self.seeds.iter().map(|seed| seed.failed_rounds);
        let seeds = self.seeds.len() as f64;
        let mean = counts().sum::<u64>() as f64 / seeds;
        let variance = counts()
            .map(|count| (count as f64 - mean).powi(2))
            .sum::<f64>()
            / (seeds - 1.0).max(1.0);
        (mean, variance.sqrt(), counts().max().unwrap_or(0))
    }

    /// Each move's halvings, averaged over the seeds. `best` gets fewer than any other, so that a
    /// chip starts with it.
    pub fn penalties(&self, best: usize) -> Vec<u32> {
        let count = self.seeds.len() as u64;
        let mean = |number: usize| {
            (self
                .seeds
                .iter()
                .map(|seed| u64::from(seed.penalties[number]))
                .sum::<u64>()
                + count / 2)
                / count
        };

        let penalty = |number| {
            if number == best {
                0
            } else {
                mean(number).saturating_sub(mean(best)).max(1) as u32
            }
        };
        (0..self.seeds[0].penalties.len()).map(penalty).collect()
    }
}

impl<'s> Repairer<'s> {
    /// `simulator` must have been built with `repair`, and with its
    /// [`repair_probes`](crate::repair_probes).
    pub fn new(
        simulator: &'s Simulator<'s>,
        repair: &'s Repair,
        learner: LearnerModel,
        seeds: RangeInclusive<u64>,
        rounds: u64,
    ) -> Result<Self> {
        simulator.check_can_save()?;
        Ok(Self {
            simulator,
            repair,
            learner,
            judged: repair.judged(simulator.design)?,
            seeds,
            rounds,
        })
    }

    pub(super) fn player(&self, seed: u64) -> Result<Player<'s>> {
        Player::new(self.simulator, self.repair, &self.judged, seed)
    }

    pub fn study(&self, strategy: Strategy) -> Result<RepairStudy> {
        self.study_among(strategy, |_| vec![true; self.repair.moves.len()])
    }

    /// The same with only `count` moves: the first one in force, `kept`, and others that each seed
    /// picks at random.
    pub fn study_some(&self, strategy: Strategy, count: usize, kept: usize) -> Result<RepairStudy> {
        let all = self.repair.moves.len();
        let kept = [self.repair.learning.first_move(), kept];
        self.study_among(strategy, |seed| {
            let mut order = (0..all).collect_vec();
            let mut usable = vec![false; all];
            order.shuffle(&mut SplitMix64::seed_from_u64(seed));
            kept.into_iter()
                .chain(order)
                .unique()
                .take(count)
                .for_each(|number| usable[number] = true);
            usable
        })
    }

    fn study_among(
        &self,
        strategy: Strategy,
        usable: impl Fn(u64) -> Vec<bool> + Sync,
    ) -> Result<RepairStudy> {
        // The first error is that of the first seed, whichever thread is fastest.
        let seeds: Vec<_> = self
            .seeds
            .clone()
            .into_par_iter()
            .map(|seed| self.learn(strategy, &usable(seed), seed))
            .collect();
        Ok(RepairStudy {
            strategy,
            seeds: seeds.into_iter().try_collect()?,
        })
    }

    fn learn(&self, strategy: Strategy, usable: &[bool], seed: u64) -> Result<SeedRepair> {
        let mut player = self.player(seed)?;
        let mut learner = self.learner.start(strategy, usable, seed)?;
        let final_move = self.repair.learning.first_move();
        let passed_rounds = vec![0; usable.len()];
        let mut result = SeedRepair {
            seed,
            final_move,
            passed_rounds,
            ..SeedRepair::default()
        };

        let mut start = player.mark();
        for round in 0..self.rounds {
            player.mark_in(&mut start);
            let played = player.play(result.final_move, Extent::Live)?;
            if played.passes() {
                result.passed_rounds[result.final_move] += 1;
                continue;
            }

            match played.failure {
                Some(_) => result.failed_rounds += 1,
                None => result.steered_rounds += 1,
            }

            let is_blind =
                strategy == Strategy::Uniform && !self.repair.learning.draws_from_passing;
            let wants_first = is_blind || strategy == Strategy::Greedy;
            let search = Search {
                player: &mut player,
                usable,
                current: result.final_move,
                wants_first,
                replays: 0,
            };
            let (episode, is_stuck) =
                self.recover(search, &mut learner, (round, &start), played)?;
            result.final_move = episode.drawn;

            if result.episodes.len() < EPISODES_KEPT {
                result.episodes.push(episode);
            }
            if is_stuck {
                result.failed_rounds += self.rounds - round - 1;
                break;
            }
        }

        Ok(SeedRepair {
            penalties: learner.penalties()?,
            ..result
        })
    }

    /// Scores the moves after a mistake. Also says whether the design is left unable to go on.
    fn recover(
        &self,
        mut search: Search<'_, 's>,
        learner: &mut Learner,
        (round, start): (u64, &Mark<'s>),
        played: Played,
    ) -> Result<(Episode, bool)> {
        let moves = 0..search.usable.len();
        let current = search.current;
        let cause = played.cause().expect("the round went wrong");

        // With no replays, only the move in force has lost, or those that steering has ruled out.
        let Some((_, cycle)) = played.failure.filter(|_| self.repair.learning.scores_all) else {
            let losses = played
                .steered
                .unwrap_or_else(|| moves.map(|number| number == current).collect());
            let passing = losses.iter().filter(|&&has_lost| !has_lost).count();
            let drawn = learner.score(&losses)?;
            let episode = Episode {
                round,
                cause,
                diagnosis: None,
                replays: 0,
                passing,
                drawn,
            };
            return Ok((episode, played.is_stuck));
        };

        let divergence = played
            .divergence
            .filter(|divergence| divergence.cycle <= cycle);
        let first_wrong = divergence
            .as_ref()
            .map_or(cycle, |divergence| divergence.cycle);
        let from = search.way_back(start, first_wrong)?;
        let (passing, diagnosis) = search.passing(&from, divergence)?;
        let losses = moves.map(|number| passing.binary_search(&number).is_err());
        let drawn = learner.score(&losses.collect_vec())?;

        // The round is counted already. It runs again under a move that passes it, so that the next
        // starts from a sound state.
        let fallback = passing.first().copied().unwrap_or(current);
        let recovery = if passing.contains(&drawn) {
            drawn
        } else {
            fallback
        };
        search.player.roll_back(&from);
        let is_stuck = search.player.play(recovery, Extent::Live)?.is_stuck;

        let episode = Episode {
            round,
            cause,
            diagnosis,
            replays: search.replays,
            passing: passing.len(),
            drawn,
        };
        Ok((episode, is_stuck))
    }
}
