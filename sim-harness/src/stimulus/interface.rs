//! What the engine asks of a stimulus.

use rtlmon_frontend::AssertionId;
use rtlmon_support::{Diagnostic, Result};

use super::tape::Tape;
use crate::ports::{PortValues, Word};

/// A source of inputs. Its state is part of each checkpoint. Only `drive` is needed; the other
/// methods let it follow handshakes, meet assumptions, and run many cycles in one call.
pub(crate) trait Stimulus: Clone {
    /// Whether it can give a cycle other inputs, by a `variant` or by [`Stimulus::redraw`].
    const CAN_VARY: bool = false;

    /// Sets the inputs for a cycle. Each `variant` but 0 asks for another draw of them.
    fn drive(&mut self, cycle: u64, variant: u64, ports: &mut impl PortValues);

    /// Changes this cycle's inputs, which break some assumptions. Says whether it had any to
    /// change.
    fn redraw(
        &mut self,
        _broken: &[AssertionId],
        _cycle: u64,
        _ports: &mut impl PortValues,
    ) -> bool {
        false
    }

    /// Sees the ports just before the clock's edge.
    #[inline]
    fn observe(&mut self, _ports: &impl PortValues) -> Result<(), Box<Diagnostic>> {
        Ok(())
    }

    /// An error if a run of this length, which has ended, never got to the traffic it was for.
    fn check_ending(&self, _cycles: u64) -> Result<()> {
        Ok(())
    }

    /// As `clone_from`, which a derived `Clone` does by building each list anew.
    fn copy_from(&mut self, other: &Self) {
        self.clone_from(other);
    }

    /// Whether it can now write its inputs ahead, on a tape for each track of the model's program.
    #[inline]
    fn can_tape(&self) -> bool {
        false
    }

    /// Begins each tape with the values that the ports have.
    fn start_tapes(&mut self, _ports: &impl PortValues, _tapes: &mut Vec<Tape>) {}

    /// Fills the tapes that have ended, for at most `cycles` from `first` on. Says whether it
    /// could.
    fn fill_tapes(&mut self, _first: u64, _cycles: u64, _tapes: &mut [Tape]) -> bool {
        false
    }

    /// Hears what an output was before the last edge that was played from tapes.
    fn observe_logged(&mut self, _word: Word, _bits: u64) {}

    /// Leaves the stimulus and the inputs as the last cycle that was played did.
    fn leave_tapes(&mut self, _ports: &mut impl PortValues, _tapes: &mut [Tape]) {}
}

/// The run's owner sets the inputs.
#[derive(Clone)]
pub(crate) struct Manual;

impl Stimulus for Manual {
    fn drive(&mut self, _: u64, _: u64, _: &mut impl PortValues) {}
}
