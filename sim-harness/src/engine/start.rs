//! Starts runs with values for the symbolic constants.

use rtlmon_support::Result;

use super::run::Run;
use super::setup::{Engine, Mode};
use crate::ports::PortValues;
use crate::stimulus::{Manual, Random};

/// How many cycles after the reset a choice of constants is tried for, and how many choices.
const TRIAL_CYCLES: u64 = 16;
const MOST_TRIALS: usize = 32;

impl Engine {
    /// A run whose owner sets the inputs. `seed` is also for the symbolic constants.
    pub fn start_manual(&self, mode: Mode, seed: u64) -> Result<Run<'_, Manual>> {
        let mut run = Run::new(self, mode, seed, Manual)?;
        self.random(seed).draw_constants(&mut run.model);
        Ok(run)
    }

    /// A run under the bench's stimulus, with constants that meet the assumptions.
    ///
    /// An assumption on one may be disabled during the reset, after which the constant can no
    /// longer change. So the start is run apart, with the constants open to steering, until it
    /// leaves them as they are.
    pub fn start_random(&self, mode: Mode, seed: u64) -> Result<Run<'_, Random<'_>>> {
        let mut run = Run::new(self, mode, seed, self.random(seed))?;
        run.progress.stimulus.draw_constants(&mut run.model);
        if !self.steering.steers_a_constant() {
            return Ok(run);
        }

        let words = self.ports().words_of(self.program.symbolic_constants());
        let mut values = vec![0; words.len()];
        run.model.read_row(&words, &mut values);
        for _ in 0..MOST_TRIALS {
            let mut trial =
                Run::new(self, mode, seed, self.random(seed).choosing_constants())?.muted();
            trial.model.write_row(&words, &values);
            _ = (0..self.program.reset_cycles() + TRIAL_CYCLES)
                .try_for_each(|_| trial.cycle(|_| ()));

            let before = values.clone();
            trial.model.read_row(&words, &mut values);
            if values == before {
                break;
            }
        }

        run.model.write_row(&words, &values);
        Ok(run)
    }
}
