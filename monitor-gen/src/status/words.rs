//! The words of the status block, as the modules `rtlmon_status_*` in `verilog/` send them.

/// Of the words. In layout 1, a clock recorded all its monitors or none, and none said whether it
/// had been enabled.
pub(super) const LAYOUT: u32 = 2;
pub(super) const HEADER_WORDS: usize = 4;
pub(super) const DOMAIN_WORDS: usize = 3;
pub(super) const REPAIR_WORDS: usize = 2;

pub(super) const MAGIC: u32 = u32::from_be_bytes(*b"RTLM");
pub(super) const ANSWERED: u32 = 1 << 31;
/// In the header and in a domain's state, something has failed. In a monitor's word, it has fired.
pub(super) const FLAGGED: u32 = 1 << 30;
/// In a domain's state.
pub(super) const LEFT_RESET: u32 = 1 << 29;
pub(super) const SAW_RESET: u32 = 1 << 28;
/// In a monitor's word, above its count.
pub(super) const OVERFLOWED: u32 = 1 << 29;
pub(super) const WAS_ENABLED: u32 = 1 << 28;
