//! Notes the assertions in branches that are not taken, so that none is left out in silence.

use std::path::PathBuf;

use rtlmon_support::Place;
use rustc_hash::{FxHashMap, FxHashSet};
use smol_str::SmolStr;

/// Something in a branch that is not taken.
#[derive(Debug, Clone)]
pub(crate) struct LeftOut {
    /// The macro that the branch depends on, and its `ifdef`.
    pub condition: SmolStr,
    pub branch: Place,
    /// The token of the design that it would stand before.
    pub before: u32,
    pub what: Omission,
}

#[derive(Debug, Clone)]
pub(crate) enum Omission {
    /// By its label, or else by its place.
    Assertion(String),
    /// A name, which may be that of a module with assertions.
    Name(SmolStr),
}

#[derive(Default)]
pub(super) struct Skipped {
    pub left_out: Vec<LeftOut>,
    /// The last two tokens, which may be a label and its colon.
    pub recent: [SmolStr; 2],
    pub names: FxHashSet<(SmolStr, SmolStr)>,
    /// The macros that a branch which is not taken defines as assertions.
    pub macros: FxHashMap<SmolStr, (SmolStr, Place)>,
    pub included: FxHashSet<PathBuf>,
}
