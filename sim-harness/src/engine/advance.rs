//! A cycle, and its short form for one clock.
//!
//! A monitor's output is high just before the edge that it speaks of, so outputs are read first and
//! clocks move after.

use super::monitors::Trigger;
use super::run::{End, LookAhead, Run};
use super::setup::Clock;
use crate::model::Interruption;
use crate::ports::{Port, PortValues};
use crate::stimulus::Stimulus;

impl<S: Stimulus> Run<'_, S> {
    /// Runs up to and through the next rising edge of the first clock. `before_edge` sees the model
    /// just before it.
    #[inline]
    pub fn cycle(&mut self, before_edge: impl FnOnce(&Self)) -> Result<(), End> {
        if let LookAhead::On(_) = self.look_ahead {
            self.avoid_dead_ends()?;
        }
        match self.engine.is_simple {
            true => self.simple_cycle(before_edge)?,
            false => self.general_cycle(before_edge)?,
        }
        self.progress.cycle += 1;
        Ok(())
    }

    /// The inputs change with the falling edge, so a cycle takes two evaluations.
    #[inline]
    fn simple_cycle(&mut self, before_edge: impl FnOnce(&Self)) -> Result<(), End> {
        let Clock { port, half_period } = self.engine.clocks[0];
        self.drive();
        self.progress.time = self.progress.cycle * 2 * half_period;
        if !self.is_direct {
            self.model.set(port, 0);
            self.hold_samples(false);
            self.power_up_once()?;
        }
        self.settle()?;

        if self.model.is_any_watched_set() || self.progress.cycle == 0 {
            self.look_into_outputs(half_period)?;
        } else {
            self.progress.ticks[self.engine.monitors.main_domain] += 1;
        }
        self.dump();
        self.end_inputs(before_edge)?;

        self.progress.time += half_period;
        self.is_direct = self.mode.short_cuts.clocking && !self.model.is_tracing;
        if self.is_direct {
            return Ok(self.model.pulse(self.progress.time)?);
        }
        self.model.set(port, 1);
        self.hold_samples(true);
        let result = self.settle();
        self.dump();
        Ok(result?)
    }

    #[inline(never)]
    fn look_into_outputs(&mut self, half_period: u64) -> Result<(), End> {
        self.meet_constraints(|_| true)?;
        for (index, domain) in self.engine.monitors.domains.iter_enumerated() {
            match domain.trigger {
                Trigger::Driven(..) => self.tick(index, self.progress.time + half_period),
                Trigger::Once if self.progress.cycle == 0 => self.tick(index, 0),
                _ => {}
            }
        }
        Ok(())
    }

    #[inline(always)]
    pub(super) fn drive(&mut self) {
        self.progress
            .stimulus
            .drive(self.progress.cycle, self.variant, &mut self.model);
    }

    #[inline]
    pub(super) fn settle(&mut self) -> Result<(), Interruption> {
        match self.is_direct {
            true => self.model.settle(self.progress.time),
            false => self.model.eval(self.progress.time),
        }
    }

    /// While this is on, monitors see the values from before it went on.
    #[inline]
    pub(super) fn hold_samples(&mut self, is_on: bool) {
        if let Some(port) = self.engine.sample {
            self.model.set_bit(port, is_on);
        }
    }

    #[inline]
    pub(super) fn end_inputs(&mut self, before_edge: impl FnOnce(&Self)) -> Result<(), End> {
        before_edge(self);
        self.progress
            .stimulus
            .observe(&self.model)
            .map_err(End::Error)
    }

    #[inline]
    pub(super) fn power_up_once(&mut self) -> Result<(), End> {
        if self.progress.is_powered {
            Ok(())
        } else {
            self.power_up()
        }
    }

    /// Gives an edge to each asynchronous reset that the first inputs make active.
    ///
    /// A two-state simulator takes an input's first value as having always been there.
    #[cold]
    fn power_up(&mut self) -> Result<(), End> {
        let engine = self.engine;
        self.progress.is_powered = true;

        let is_active = |&&(port, level): &&(Port, bool)| self.model.bit(port, 0) == level;
        let active: Vec<_> = engine.asynchronous.iter().filter(is_active).collect();
        if active.is_empty() && engine.awake.is_none() {
            return Ok(());
        }

        for &&(port, level) in &active {
            self.model.set_bit(port, !level);
        }
        let result = self.model.eval(0);
        for &(port, level) in active {
            self.model.set_bit(port, level);
        }
        if let Some(port) = engine.awake {
            self.model.set_bit(port, true);
        }
        Ok(result?)
    }
}
