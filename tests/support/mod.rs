//! What the test programs share.
#![allow(dead_code, unused_imports, reason = "each test program uses a part")]

mod icarus;
pub mod mutation;
mod scratch;

pub use icarus::{Flags, Stimulus};
pub use scratch::{Output, Scratch, field_of_failures, in_repository, shared, sorted_entries};
