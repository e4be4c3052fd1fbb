//! An input that is held at one level during a trial.

use crate::drivers::{NetId, Simulation};

/// An input at one level, as the graph has it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Hold {
    pub input: NetId,
    pub bit: Option<u32>,
    pub is_high: bool,
}

impl Hold {
    pub fn whole(input: NetId, is_high: bool) -> Self {
        Self {
            input,
            bit: None,
            is_high,
        }
    }

    pub fn opposite(self) -> Self {
        Self {
            is_high: !self.is_high,
            ..self
        }
    }

    pub fn apply(self, simulation: &mut Simulation) {
        match self.bit {
            Some(bit) => simulation.hold_bit(self.input, bit, self.is_high),
            None => simulation.hold(self.input, self.is_high),
        }
    }
}
