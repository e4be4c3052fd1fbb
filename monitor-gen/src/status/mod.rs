//! The status block, which keeps what the monitors flag so that it can be read from a running chip.
//!
//! Monitors are grouped by clock. Each group records on its own clock, and is read a word at a time
//! by a handshake.
//!
//! `domain` and `gate` find the groups in the design, `block` gives them addresses, and `instances`
//! wires them to an `interface`. On the host, `framing` finds a reading in what was captured, and
//! `decode` gives its `words` their meaning.

mod block;
mod decode;
mod domain;
mod framing;
mod gate;
mod instances;
mod interface;
mod words;

pub use block::{Status, StatusOptions};
pub use decode::{Decoded, FirstFailure, MonitorStatus, RepairStatus, decode};
pub use interface::Interface;
