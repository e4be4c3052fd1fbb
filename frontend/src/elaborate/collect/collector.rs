//! The state of the search for assertions.

use rtlmon_support::Diagnostic;
use rustc_hash::FxHashSet;

use crate::Probe;
use crate::ast::{Extent, Statement};
use crate::elaborate::eval::Evaluator;
use crate::elaborate::lower::LoweringState;

/// An evaluator whose client is [`Findings`], with the work of the search.
pub struct Collector<'e, 'a> {
    pub(super) eval: &'e mut Evaluator<'a, Findings<'a>>,
}

impl<'e, 'a> Collector<'e, 'a> {
    pub fn new(eval: &'e mut Evaluator<'a, Findings<'a>>) -> Self {
        Self { eval }
    }
}

/// What the search keeps, beside the assertions that it adds to the design.
#[derive(Default)]
pub struct Findings<'a> {
    pub lowering: LoweringState,
    /// One error for each assertion that cannot be used.
    pub refusals: Vec<Diagnostic>,
    /// The names of those assertions.
    pub(super) refused: FxHashSet<String>,
    /// The immediate assertions that have a clock.
    pub(super) immediates: FxHashSet<Extent>,
    /// Constants that took long to compute and reached no `$error`. Their other copies are left to
    /// a simulator.
    pub(super) costly_tables: FxHashSet<Extent>,
    /// The assertions of the running process that have been added, skipped or refused.
    pub(super) reached: FxHashSet<Extent>,
    /// The conditions around the running statement, outermost first.
    pub(super) guards: Vec<Guard<'a>>,
}

/// An `if` or a `case` that is being run.
pub(super) struct Guard<'a> {
    pub statement: &'a Statement,
    /// What its condition or its subject and labels read.
    pub probes: Vec<Probe>,
}
