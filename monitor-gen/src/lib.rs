//! Properties to automata, automata to circuits, and circuits to Verilog that is attached to a copy
//! of the design.
//!
//! [`automaton`] follows one attempt, and is shared with the offline checker. `machine` lays all
//! its states out and shrinks them, `circuit` gives them registers, and [`attach`] prints the
//! result into the design.

mod attach;

mod bus;
mod circuit;

mod derived;
mod library;
mod machine;
mod output;
mod probes;
mod repair;
mod standalone;
mod status;
mod verilog;

pub use attach::{
    AWAKE_PORT, Additions, Attached, FREE_PREFIX, FreePort, SAMPLE_PORT, attach, free_port_name,
    observe,
};
pub use bus::{Bus, MonitorBits};
pub use circuit::{Detect, Family, Feed, Options, ProofMonitors, Watch};
pub use derived::{DERIVED_FROM, check_derived, fingerprint};
pub use library::learner_files;
pub use output::GeneratedFile;
pub use repair::{
    Chooser, Core, CoreMemory, CorePort, CoreRegister, Learning, Move, Patch, Repair, RepairTable,
    SHADOW_CORE, SHADOWED_ATTRIBUTE, Strategy,
};
pub use standalone::Standalone;
pub use status::{
    Decoded, FirstFailure, Interface, MonitorStatus, RepairStatus, Status, StatusOptions, decode,
};
pub use verilog::{comment, identifier};
