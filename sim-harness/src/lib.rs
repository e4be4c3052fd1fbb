//! Drives Verilator models of attached designs: seeded stimulus, rollback, regressions and repair runs.
//!
//! A [`Bench`] and a design give a [`Plan`]. With the attached design that becomes a [`Simulator`], which runs
//! regressions and repairs.

mod bench;
mod clocking;
mod model;
mod plan;
mod regression;
mod repair;
mod replay;
mod run;
mod simulator;
mod stimulus;
pub mod tool;

pub use bench::Bench;
pub use plan::Plan;
pub use regression::{Regression, RegressionOptions, Stop};
pub use repair::{Episode, RepairStudy, SeedRepair};
pub use replay::Window;
pub use simulator::Simulator;
