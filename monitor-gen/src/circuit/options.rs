//! The choices that a user has in how monitors are built.

#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub enum Detect {
    /// Flag exactly the cycles on which an attempt fails.
    #[default]
    Every,
    /// Be exact up to the first failure since power-up or since the disable condition held.
    First,
}

/// The FPGA family that the Verilog is shaped for. It is correct on any.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub enum Family {
    /// Delay lines are block RAM, and each flip-flop comes with a lookup table that is free to use.
    #[default]
    Ice40,
    /// Delay lines are block RAM.
    Ecp5,
    /// Delay lines are shift registers without a reset, which map to SRLs.
    Xilinx,
}

#[derive(Debug, Clone, Copy)]
pub struct Options {
    pub detect: Detect,
    /// Delay lines of at least this many cycles leave flip-flops.
    pub ram_from: Option<u32>,
    pub family: Family,
    /// How many attempts with local variables may be in flight, where the property does not bound
    /// them.
    pub slots: Option<u32>,
    /// With `false`, every state is a flip-flop. That is the reference which the other forms are
    /// proved against.
    pub optimize: bool,
}

impl Family {
    /// From here on, a delay line saves a larger share of a chip's cells than it takes of its RAM.
    /// Shift-register LUTs take no RAM, and pay as soon as they outweigh their timer.
    pub fn usual_ram_from(self) -> u32 {
        if self == Family::Xilinx { 32 } else { 256 }
    }
}

impl Options {
    pub(super) const DEFAULT_SLOTS: u32 = 8;
}

impl Default for Options {
    fn default() -> Self {
        Self {
            detect: Detect::Every,
            ram_from: Some(Family::Ice40.usual_ram_from()),
            family: Family::Ice40,
            slots: None,
            optimize: true,
        }
    }
}
