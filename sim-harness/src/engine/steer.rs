//! Has the stimulus change its inputs, before the edge, until no assumption is broken.

use rtlmon_frontend::AssertionId;
use rtlmon_support::Result;
use smallvec::SmallVec;

use super::monitors::{Domain, Trigger};
use super::run::{End, LookAhead, Run};
use crate::stimulus::Stimulus;

/// How often inputs are drawn again on one cycle.
const MAX_REDRAWS: u32 = 4_000;
/// The same in the model that runs ahead, which meets dead ends often.
const MAX_TRIAL_REDRAWS: u32 = MAX_REDRAWS / 32;
/// How many draws of a cycle are tried ahead.
const MAX_VARIANTS: u64 = 64;

impl<S: Stimulus> Run<'_, S> {
    fn broken_constraints(
        &self,
        may_tick: &impl Fn(&Domain) -> bool,
    ) -> SmallVec<[AssertionId; 4]> {
        let applies = |domain: &Domain| match domain.trigger {
            Trigger::Once => self.progress.time == 0,
            _ => may_tick(domain),
        };

        let mut broken = SmallVec::new();
        for domain in &self.engine.monitors.domains {
            if !domain.constraints.words().is_empty() && applies(domain) {
                domain
                    .constraints
                    .visit_set(&self.model, |assumption| broken.push(assumption));
            }
        }
        broken
    }

    #[inline]
    pub(super) fn meet_constraints(
        &mut self,
        may_tick: impl Fn(&Domain) -> bool,
    ) -> Result<(), End> {
        if self.engine.steering.is_idle() {
            return Ok(());
        }

        let mut redraws_left = match self.look_ahead {
            LookAhead::Trial => MAX_TRIAL_REDRAWS,
            _ => MAX_REDRAWS,
        };
        loop {
            let broken = self.broken_constraints(&may_tick);
            let Some(&first) = broken.first() else {
                return Ok(());
            };

            let progress = &mut self.progress;
            if redraws_left == 0
                || !progress
                    .stimulus
                    .redraw(&broken, progress.cycle, &mut self.model)
            {
                return Err(End::Voided(first));
            }
            redraws_left -= 1;
            self.settle()?;
        }
    }

    /// Finds a variant of this cycle that leaves the next a way to meet the assumptions, such as
    /// one that counts stalls. A second model runs ahead, so that this one's outputs and waveform
    /// show nothing of it.
    #[inline(never)]
    pub(super) fn avoid_dead_ends(&mut self) -> Result<(), End> {
        let mut trial = match std::mem::replace(&mut self.look_ahead, LookAhead::On(None)) {
            LookAhead::On(Some(trial)) => trial,
            _ => self.new_trial().map_err(|error| End::Error(error.into()))?,
        };

        let here = self.checkpoint();
        let leads_on = |&variant: &u64| {
            trial.roll_back(&here);
            let ahead = [variant, 0].into_iter().try_for_each(|variant| {
                trial.variant = variant;
                trial.cycle(|_| ())
            });
            !matches!(ahead, Err(End::Voided(broken)) if self.engine.foreseen.contains(&broken))
        };
        self.variant = (0..MAX_VARIANTS).find(leads_on).unwrap_or(0);
        self.look_ahead = LookAhead::On(Some(trial));
        Ok(())
    }

    fn new_trial(&self) -> Result<Box<Self>> {
        let run = Run::new(self.engine, self.mode, 0, self.progress.stimulus.clone())?;
        Ok(Box::new(Run {
            look_ahead: LookAhead::Trial,
            ..run.muted()
        }))
    }
}
