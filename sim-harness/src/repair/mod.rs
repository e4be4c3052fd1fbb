//! Repair runs. The harness only rolls back and replays; the generated learner keeps the weights
//! and draws the move.

mod best;
mod learner;
mod rounds;
mod search;
mod study;

pub use best::{Confirmation, Rejection};
pub use learner::{Learner, LearnerModel};
pub use rounds::{Cause, Divergence, repair_probes};
pub use search::Diagnosis;
pub use study::{Episode, RepairStudy, Repairer, SeedRepair};
