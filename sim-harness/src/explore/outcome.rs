//! What a search is asked, and what it finds.

use rtlmon_frontend::PerAssertion;

use crate::stimulus::Record;

pub struct ExploreOptions<'o> {
    /// Keep only a hash of each state that has been expanded.
    pub compact: bool,
    /// Go on after the level on which something first fails.
    pub keep_going: bool,
    /// Try no reset after the first.
    pub reset_once: bool,
    pub max_depth: u64,
    pub max_bytes: usize,
    /// Hears the states and the depth so far, and says whether to go on.
    pub go_on: &'o (dyn Fn(u64, u64) -> bool + Sync),
}

/// Why the search ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Ending {
    Exhausted,
    Failure,
    Depth,
    Memory,
    Interrupt,
}

/// What the search found out about one assertion.
#[derive(Default)]
pub struct Reach {
    /// A shortest run that ends with its failure, or with its hit.
    pub run: Option<Record>,
    pub has_engaged: bool,
    /// Whether it has engaged out of reset.
    pub is_tested: bool,
    pub has_overflowed: bool,
}

pub struct Exploration {
    pub ending: Ending,
    pub states: u64,
    pub transitions: u64,
    /// Every run of this many cycles has been covered.
    pub depth: u64,
    /// The states from which every choice breaks an assumption.
    pub dead_ends: u64,
    /// With hash compaction, a bound on the chance that a state was taken for another.
    pub miss_chance: Option<f64>,
    pub assertions: PerAssertion<Reach>,
    /// A shortest run on which the design stops with an error, and its reason.
    pub stop: Option<(Record, String)>,
}
