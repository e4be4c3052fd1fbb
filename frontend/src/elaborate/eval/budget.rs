//! Bounds the work of evaluation, which a loop or nested sequences could make endless.

use rtlmon_support::Result;

use crate::Syntax;
use crate::ast::Extent;

/// For one item of a module.
const MAX_STEPS: u64 = 2_000_000;
const MAX_DEPTH: u32 = 10_000;
/// A call of no more steps than this is always followed.
pub const CHEAP_CALL: u64 = 5_000;

#[derive(Default)]
pub struct Budget {
    steps: u64,
    depth: u32,
}

impl Budget {
    /// The statements run and the expressions built since the last restart.
    pub fn steps(&self) -> u64 {
        self.steps
    }

    pub fn restart(&mut self) {
        self.steps = 0;
    }

    /// Counts a step, one level deeper. Unless it fails, [`Self::leave`] must follow.
    pub fn enter(&mut self, syntax: &Syntax, at: Extent) -> Result<()> {
        self.steps += 1;
        if self.steps > MAX_STEPS {
            let message = format!("evaluating this takes more than the limit of {MAX_STEPS} steps");
            return Err(syntax.error(at, message));
        }
        if self.depth >= MAX_DEPTH {
            let message = format!("evaluating this nests deeper than the limit of {MAX_DEPTH}");
            return Err(syntax.error(at, message));
        }

        self.depth += 1;
        Ok(())
    }

    pub fn leave(&mut self) {
        self.depth -= 1;
    }
}
