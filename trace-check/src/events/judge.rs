//! What each kind of property over events must do.

use rtlmon_support::Result;

use super::sequence::Stretch;
use super::verdict::EventVerdict;

/// Decides the properties of one file.
pub(super) trait Judge {
    fn take(&mut self, stretch: &Stretch) -> Result<()>;

    /// Whether no further event can change a status.
    fn is_settled(&self) -> bool;

    /// The verdicts so far that no further event can undo, or all if the file `has_ended`.
    fn verdicts(&mut self, has_ended: bool) -> Vec<EventVerdict>;
}
