//! Changes inputs, before the edge, until no assumption is broken.

use itertools::Itertools;
use rtlmon_frontend::AssertionId;

use super::{Driver, End, Run, for_each_set};
use crate::simulator::{Domain, Trigger};

/// How often inputs are drawn again on one cycle.
const MAX_REDRAWS: u32 = 4_000;
/// The same in the model that runs ahead, which meets dead ends often.
const MAX_SCOUT_REDRAWS: u32 = MAX_REDRAWS / 32;
/// How many draws of a cycle are tried ahead.
const MAX_LOOKS: u64 = 64;

impl Run<'_, '_, '_> {
    fn broken_constraints(&self, may_tick: &impl Fn(&Domain) -> bool) -> Vec<AssertionId> {
        let mut broken = Vec::new();
        let applies = |domain: &&Domain| match domain.trigger {
            Trigger::Once => self.progress.time == 0,
            _ => may_tick(domain),
        };

        for domain in self
            .simulator
            .domains
            .iter()
            .filter(|domain| !domain.constraints.is_empty())
            .filter(applies)
        {
            for_each_set(&self.model, &domain.constraints, |assumption| {
                broken.push(assumption)
            });
        }

        broken
    }

    /// Keeps the inputs that a redraw may go back to, before new ones are driven.
    #[inline]
    pub(super) fn remember_inputs(&mut self) {
        for (&(port, index), word) in self.simulator.steered_words.iter().zip(&mut self.previous) {
            *word = self.model.word(port, index);
        }
    }

    /// Keeps what `$past` in a hint will read, just before the edge.
    #[inline]
    pub(super) fn remember_probes(&mut self) {
        for (index, word) in self.progress.past_probes.iter_mut().enumerate() {
            *word = self
                .simulator
                .probe
                .map_or(0, |port| self.model.word(port, index));
        }
    }

    /// Finds random numbers for this cycle that leave the next a way to meet the assumptions, such
    /// as one that counts stalls. A second model runs ahead, so that this one's outputs and
    /// waveform show nothing of it.
    #[inline(never)]
    pub(super) fn avoid_dead_ends(&mut self) -> Result<(), End> {
        if self.is_scout || matches!(self.driver, Driver::Recorded(_) | Driver::Caller) {
            return Ok(());
        }

        let new_scout = || Run::new(self.simulator, 0, Driver::Random).map(Box::new);
        let mut scout = self
            .scout
            .take()
            .map_or_else(new_scout, Ok)
            .map_err(|error| End::Error(error.into()))?;
        scout.model.mute();
        (scout.is_scout, self.salt) = (true, 0);

        let here = self.checkpoint();
        for salt in (0..MAX_LOOKS).map(|look| look << 56) {
            scout.roll_back(&here);
            (scout.driver, scout.salt) = (self.driver, salt);
            let ahead = scout.cycle(|_| ()).and_then(|()| {
                (scout.driver, scout.salt) = (Driver::Random, 0);
                scout.cycle(|_| ())
            });
            if !matches!(ahead, Err(End::Voided(broken)) if self.simulator.foreseen.contains(&broken))
            {
                self.salt = salt;
                break;
            }
        }

        self.scout = Some(scout);
        Ok(())
    }

    pub(super) fn meet_constraints(
        &mut self,
        may_tick: impl Fn(&Domain) -> bool,
    ) -> Result<(), End> {
        let redraws = if self.is_scout {
            MAX_SCOUT_REDRAWS
        } else {
            MAX_REDRAWS
        };

        for attempt in 0.. {
            let broken = self.broken_constraints(&may_tick);
            let Some(&first) = broken.first() else { break };
            if attempt == redraws
                || matches!(self.driver, Driver::Recorded(_) | Driver::Caller)
                || !self.redraw(&broken)
            {
                return Err(End::Voided(first));
            }
            self.settle()?;
        }

        Ok(())
    }

    /// The inputs that the assumptions read are all held from the last cycle, or each is held,
    /// drawn, drawn sparse or given a hint's value. Gives `false` if there are none.
    fn redraw(&mut self, broken: &[AssertionId]) -> bool {
        let simulator = self.simulator;
        let program = &self.simulator.program;
        let stimulus = &mut self.progress.stimulus;
        let model = &mut self.model;
        let read = broken
            .iter()
            .flat_map(|assumption| &simulator.steered[assumption])
            .sorted()
            .dedup();

        let inputs = read
            .map(|&input| &program.free[input])
            .filter(|input| !stimulus.is_directed(program, input.port))
            .filter(|input| !input.is_constant || self.may_choose_constants)
            .collect_vec();

        let draws = &mut stimulus.draws;
        let can_hold = self.progress.cycle > 0;
        let holds_all = can_hold && draws.coin();
        for input in &inputs {
            match if holds_all {
                0
            } else {
                draws.below(4).max((!can_hold).into())
            } {
                0 => {
                    let own = simulator
                        .steered_words
                        .iter()
                        .zip(&self.previous)
                        .filter(|(word, _)| word.0 == input.port);
                    own.for_each(|(&(port, index), &word)| model.set_word(port, index, word));
                }
                1 => input.draw_sparse(draws, model),
                _ => input.draw(draws, model),
            }
        }

        let hints = &simulator.plan.hints;
        let relevant = hints
            .all
            .iter()
            .filter(|hint| !holds_all && broken.contains(&hint.assumption))
            .collect_vec();
        let first = draws.below(relevant.len() as u64) as usize;
        for hint in relevant[first..].iter().chain(&relevant[..first]) {
            let own = inputs.iter().find(|input| {
                input.stated.is_none() && simulator.library.ports[input.port.0].name == hint.input()
            });
            let Some(input) = own.filter(|_| draws.below(4) > 0) else {
                continue;
            };

            let bit = |index: u32, is_past: bool| {
                let index = simulator.first_hint_probe + index;
                let now = || simulator.probe.is_some_and(|port| model.bit(port, index));
                if is_past {
                    self.progress.past_probes[index as usize / 64] >> (index % 64) & 1 == 1
                } else {
                    now()
                }
            };
            let words = hints.suggest(simulator.design, hint, draws, bit);
            hint.write(&words, input.port, model);
        }

        !inputs.is_empty()
    }
}
