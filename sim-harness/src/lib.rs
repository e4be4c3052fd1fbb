//! Drives Verilator models of attached designs: seeded stimulus, rollback, regressions and repair
//! runs.
//!
//! A [`Bench`] and a design give a [`Plan`]. With the attached design that becomes a [`Simulator`],
//! which runs regressions and repairs. A test that drives a design itself starts at [`Compiled`].

mod bench;
mod clocking;
mod cross_check;
mod effort;
mod explore;
mod model;
mod pcap;
mod plain;
mod plan;
mod record;
mod regression;
mod repair;
mod replay;
mod run;
mod sections;
mod shrink;
mod simulator;
mod stimulus;

mod streams;
mod template;
mod testbench;

pub use bench::Bench;
pub use effort::Effort;
pub use explore::{Ending, Exploration, ExploreOptions, Reach};
pub use model::Purpose;
pub use plain::{Pin, PlainDesign, PlainModel, PlainRun};
pub use plan::Plan;
pub use record::Record;
pub use regression::{Regression, RegressionOptions, Stop};
pub use repair::{
    Cause, Confirmation, Diagnosis, Divergence, Episode, Learner, LearnerModel, Rejection,
    RepairStudy, Repairer, SeedRepair,
};
pub use replay::Window;
pub use rtlmon_automata::Status;
pub use rtlmon_frontend::Sources;
pub use rtlmon_support::Diagnostic;
pub use simulator::Simulator;

pub use testbench::{Checkpoint, Compiled, Testbench};
