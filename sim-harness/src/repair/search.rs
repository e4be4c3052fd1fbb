//! Which moves would have passed a failed round: rollback, diagnosis and replays.

use itertools::Itertools;
use rtlmon_monitor_gen::Move;
use rtlmon_support::Result;

use super::rounds::{Divergence, Extent, Mark, Player};

/// Where the paired signals first differ, and the sites at which a single change prevents that.
#[derive(Debug, Clone)]
pub struct Diagnosis {
    pub divergence: Divergence,
    pub sites: Vec<usize>,
}

pub(super) struct Search<'p, 's> {
    pub player: &'p mut Player<'s>,
    pub usable: &'p [bool],
    /// The move that failed.
    pub current: usize,
    /// Whether the first move that passes is all that is needed.
    pub wants_first: bool,
    /// How many replays it has taken.
    pub replays: usize,
}

impl<'s> Search<'_, 's> {
    /// Goes back from the cycle on which a round went wrong by the fault model's steps, or to the
    /// round's start.
    pub fn way_back(&mut self, start: &Mark<'s>, cycle: u64) -> Result<Mark<'s>> {
        let target = self
            .player
            .repair
            .look_back
            .map_or(0, |steps| cycle.saturating_sub(steps));
        if target <= start.cycle() {
            return Ok(start.clone());
        }

        self.player.roll_back(start);
        self.player.play(
            self.current,
            Extent::Trial {
                minds_pairs: false,
                before: target,
            },
        )?;
        Ok(self.player.mark())
    }

    fn passes(
        &mut self,
        from: &Mark<'s>,
        candidate: usize,
        minds_pairs: bool,
        before: u64,
    ) -> Result<bool> {
        self.player.roll_back(from);
        self.replays += 1;
        let played = self.player.play(
            candidate,
            Extent::Trial {
                minds_pairs,
                before,
            },
        )?;
        Ok(played.passes() && played.divergence.is_none())
    }

    fn passing_among(
        &mut self,
        from: &Mark<'s>,
        candidates: &[usize],
        minds_pairs: bool,
    ) -> Result<Vec<usize>> {
        let mut passing = Vec::new();
        for &candidate in candidates {
            if (passing.is_empty() || !self.wants_first)
                && self.passes(from, candidate, minds_pairs, u64::MAX)?
            {
                passing.push(candidate);
            }
        }
        Ok(passing)
    }

    /// The changes of one site that keep the pairs equal through a cycle. These replays are short,
    /// and their number is the sum of the sites' choices, not the product.
    fn helpful_changes(
        &mut self,
        from: &Mark<'s>,
        candidates: &[usize],
        cycle: u64,
    ) -> Result<Vec<(usize, usize)>> {
        let repair = self.player.repair;
        let mut helpful = Vec::new();
        for &candidate in candidates {
            let own: &Move = &repair.moves[candidate];
            let current = &repair.moves[self.current];
            let touched = own
                .0
                .iter()
                .chain(&current.0)
                .map(|change| change.0)
                .unique();
            if let Ok(site) = touched
                .filter(|&site| own.choice(site) != current.choice(site))
                .exactly_one()
                && self.passes(from, candidate, true, cycle + 1)?
            {
                helpful.push((site, own.choice(site)));
            }
        }

        Ok(helpful)
    }

    /// The moves that pass, in order. Those that keep the pairs equal are preferred, and among them
    /// those that make a change that the diagnosis points to.
    pub fn passing(
        &mut self,
        from: &Mark<'s>,
        divergence: Option<Divergence>,
    ) -> Result<(Vec<usize>, Option<Diagnosis>)> {
        let repair = self.player.repair;
        let candidates = (0..repair.moves.len())
            .filter(|&number| self.usable[number] && number != self.current)
            .collect_vec();
        let Some(divergence) = divergence else {
            return Ok((self.passing_among(from, &candidates, false)?, None));
        };

        let helpful = self.helpful_changes(from, &candidates, divergence.cycle)?;
        let is_suspect = |number: &usize| {
            helpful
                .iter()
                .any(|&(site, choice)| repair.moves[*number].choice(site) == choice)
        };

        let (suspects, others): (Vec<usize>, Vec<usize>) =
            candidates.iter().copied().partition(is_suspect);
        let mut passing = Vec::new();
        for (group, minds_pairs) in [(&suspects, true), (&others, true), (&candidates, false)] {
            if passing.is_empty() {
                passing = self.passing_among(from, group, minds_pairs)?;
            }
        }

        let sites = helpful
            .iter()
            .map(|change| change.0)
            .sorted()
            .dedup()
            .collect();
        Ok((passing, Some(Diagnosis { divergence, sites })))
    }
}
