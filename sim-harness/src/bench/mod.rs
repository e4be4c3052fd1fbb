//! From `bench.toml` and a design to a [`Plan`]: the clocks, the resets, and what each input is
//! drawn from. Ports are known by name here, since there is no model yet.

mod clocking;
mod distribution;
mod environment;
mod file;
mod format;
mod hints;
mod pcap;
mod plan;
mod resolver;
mod sections;
mod streams;
mod template;

pub(crate) use clocking::asynchronous_inputs;
pub(crate) use distribution::Distribution;
pub(crate) use environment::ProcessStep;
pub use file::Bench;
pub(crate) use hints::{Hint, Hints};
pub use plan::Plan;
pub(crate) use resolver::SetupStep;
pub(crate) use streams::{Stream, Traffic, axis_prefix};
