//! The shadowed instance, split into its logic and its state. `netlist-flow` makes the split.

/// Marks the instance in a design that is attached without its core yet.
pub const SHADOWED_ATTRIBUTE: &str = "rtlmon_shadowed";
/// The module that takes the instance's place, and the one that is its core.
pub(crate) const SHADOWED_MODULE: &str = "rtlmon_shadowed";
pub const SHADOW_CORE: &str = "rtlmon_shadow_core";

/// An instance's logic without its state.
pub struct Core {
    /// The text of [`SHADOW_CORE`]. It has the instance's ports, and those that the registers and
    /// memories name.
    pub verilog: String,
    pub ports: Vec<CorePort>,
    /// The input that clocks all of the state, and whether on its rising edge.
    pub clock: (String, bool),
    pub registers: Vec<CoreRegister>,
    pub memories: Vec<CoreMemory>,
}

pub struct CorePort {
    pub name: String,
    pub is_input: bool,
    pub width: u32,
    pub is_signed: bool,
}

/// The core has the ports `NAME_d`, `NAME_enable` and `NAME_q` for it.
pub struct CoreRegister {
    pub name: String,
    /// Binary digits, with `x` where it has no initial value.
    pub initial: String,
    /// Whether it takes a memory's output, and so may be a part of a block RAM.
    pub follows_memory: bool,
}

/// The core has the ports `NAME_write`, `NAME_write_address`, `NAME_write_data`,
/// `NAME_read_address` and `NAME_read_data`.
pub struct CoreMemory {
    pub name: String,
    pub width: u32,
    pub address_width: u32,
    pub first_address: u64,
    pub depth: u64,
    pub reads: u32,
    /// The equal parts of a word that are written apart.
    pub lanes: u32,
    /// Binary digits, the first word last.
    pub initial: String,
}
