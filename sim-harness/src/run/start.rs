//! What happens once, before the first clock edge.

use rtlmon_support::Result;

use super::{Driver, End, Run};
use crate::model::Port;

/// How many cycles after the reset a choice of constants is tried for, and how many choices.
const TRIAL_CYCLES: u64 = 16;
const MOST_TRIALS: usize = 32;

impl Run<'_, '_, '_> {
    /// Gives an edge to each asynchronous reset that the first inputs make active.
    ///
    /// A two-state simulator takes an input's first value as having always been there.
    #[cold]
    pub(super) fn power_up(&mut self) -> Result<(), End> {
        let simulator = self.simulator;
        self.progress.is_powered = true;

        let is_active = |&&(port, level): &&(Port, bool)| self.model.bit(port, 0) == level;
        let active: Vec<(Port, bool)> = simulator
            .asynchronous
            .iter()
            .filter(is_active)
            .copied()
            .collect();
        if active.is_empty() && simulator.awake.is_none() {
            return Ok(());
        }

        active
            .iter()
            .for_each(|&(port, level)| self.model.set_bit(port, !level));
        let result = self.model.eval(0);
        active
            .iter()
            .for_each(|&(port, level)| self.model.set_bit(port, level));
        simulator
            .awake
            .into_iter()
            .for_each(|port| self.model.set_bit(port, true));
        Ok(result?)
    }

    /// Draws the symbolic constants.
    ///
    /// An assumption on one may be disabled during the reset, after which the constant can no
    /// longer change. So the start is run apart, with the constants open to steering, until it
    /// leaves them as they are.
    pub(super) fn choose_constants(&mut self, seed: u64) -> Result<()> {
        let simulator = self.simulator;
        let program = &simulator.program;
        if matches!(self.driver, Driver::Recorded(_)) {
            return Ok(());
        }
        self.progress
            .stimulus
            .draw_constants(program, &mut self.model);

        let is_steered = simulator
            .steered
            .values()
            .flatten()
            .any(|&input| program.free[input].is_constant);
        if !is_steered || matches!(self.driver, Driver::Caller) {
            return Ok(());
        }

        let constants = program.free.iter().filter(|input| input.is_constant);
        let words = simulator
            .library
            .words_of(constants.map(|input| input.port));
        for _ in 0..MOST_TRIALS {
            let mut trial = Run::unstarted(simulator, seed, Driver::Random)?;
            trial.model.mute();
            trial.may_choose_constants = true;
            words.iter().for_each(|&(port, index)| {
                trial
                    .model
                    .set_word(port, index, self.model.word(port, index))
            });

            _ = (0..simulator.plan.reset_cycles + TRIAL_CYCLES)
                .try_for_each(|_| trial.cycle(|_| ()));
            if words
                .iter()
                .all(|&(port, index)| trial.model.word(port, index) == self.model.word(port, index))
            {
                break;
            }
            words.iter().for_each(|&(port, index)| {
                self.model
                    .set_word(port, index, trial.model.word(port, index))
            });
        }

        Ok(())
    }
}
