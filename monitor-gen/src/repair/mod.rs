//! Repair tables: which assignments may be replaced, and by what.
//!
//! Each site has choices, of which 0 is the assignment as written. A move is a choice for every
//! site, and the moves are the experts of one learner. With a learner for each site, a round that
//! two faults spoil could reward neither.

mod chip;
mod file;
mod moves;
mod parsed_site;
mod patch;
mod selectors;
mod shadow;
mod shadow_core;
mod shadow_wiring;
mod site;
mod table;
mod weights;

pub(crate) use chip::Chip;
pub use moves::{Chooser, Learning, Move, Repair, Strategy};
pub use patch::Patch;
pub(crate) use shadow_core::SHADOWED_MODULE;
pub use shadow_core::{Core, CoreMemory, CorePort, CoreRegister, SHADOW_CORE, SHADOWED_ATTRIBUTE};
pub(crate) use shadow_wiring::ShadowedBuses;
pub use table::RepairTable;
