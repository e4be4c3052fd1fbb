//! Breadth-first search of the real model: each state is a checkpoint, and each choice of the
//! environment a cycle.
//!
//! A state is the model's bytes, which hold the monitors too, with the environment's positions. All
//! states of a level are on one cycle, so the first failure that is found is a shortest one.
//! Threads expand a level in parts and their results are taken in order, so nothing depends on how
//! many there are.

mod environment;
mod gaps;
mod outcome;
mod search;
mod visited;

pub use outcome::{Ending, Exploration, ExploreOptions, Reach};
