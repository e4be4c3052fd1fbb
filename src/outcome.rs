//! How a command ends.

use rtlmon_support::Diagnostic;

use crate::console::print_errors;

/// The exit status of a command that ran.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Outcome {
    Holds = 0,
    Fails = 1,
    Undecided = 3,
}

/// Why a command could not run.
pub type Errors = Vec<Diagnostic>;

impl Outcome {
    pub fn of(fails: bool, is_undecided: bool) -> Self {
        match (fails, is_undecided) {
            (true, _) => Outcome::Fails,
            (false, true) => Outcome::Undecided,
            (false, false) => Outcome::Holds,
        }
    }

    /// A file that cannot be written is an error, unless that would hide a failure.
    pub fn unless_unwritten(self, written: Result<(), Diagnostic>) -> Result<Self, Errors> {
        match written {
            Err(error) if self == Outcome::Fails => print_errors(&[error]),
            written => written?,
        }
        Ok(self)
    }
}
