//! The design, its monitors and its reset as one graph.
//!
//! Where everything that the properties depend on ticks on one edge of one input, a step of the
//! graph is a cycle. Otherwise a step is any instant at which inputs change, clocks among them, and
//! each flip-flop looks for its own edge.

mod cross_check;
mod derived;
mod join;
mod parts;
mod timing;
mod transients;
mod waves;

use std::path::PathBuf;

use itertools::Itertools;
use rtlmon_frontend::{AssertionId, Design, Expr, Level, PerAssertion, SignalId};
use rtlmon_monitor_gen::{Repair, Watch};
use rtlmon_support::Diagnostic;
use rustc_hash::FxHashMap;

use crate::aig::{Aig, Lit, Var};
use crate::netlist::{Net, Table};
use cross_check::Reading;
use parts::Parts;

/// What surrounds the design.
#[derive(Debug, Clone, Default)]
pub struct Harness {
    /// The inputs that are clocks.
    pub clocks: Vec<String>,
    /// The inputs that are resets, each with its active level. Without any, runs start from initial
    /// values.
    pub resets: Vec<(String, bool)>,
    /// The data inputs that the first reset holds. They are free after it.
    pub held: Vec<Level>,
    pub reset_cycles: u32,
    /// The first reset lasts longer if a clock that the design makes needs that to tick.
    pub stretches_reset: bool,
    /// No reset comes after the first.
    pub resets_once: bool,
    /// Monitors stay exact after a failure, at which a proof ends.
    pub flags_every_failure: bool,
    /// The netlist is believed without a comparison with Verilator.
    pub skips_cross_check: bool,
    /// Where the files are that the design reads.
    pub directory: PathBuf,
    /// One-bit expressions that an analysis needs beside the properties.
    pub conditions: Vec<Expr>,
}

impl Harness {
    pub fn starts_in_reset(&self) -> bool {
        !self.resets.is_empty() || !self.held.is_empty()
    }

    /// All that the first reset holds.
    fn start_levels(&self) -> impl Iterator<Item = Level> {
        let resets = self
            .resets
            .iter()
            .map(|(name, is_high)| Level::whole(name.into(), *is_high));
        resets.chain(self.held.iter().cloned())
    }

    /// Where the runs start, in words.
    pub fn describe(&self) -> String {
        if !self.starts_in_reset() {
            return "from initial values".to_owned();
        }
        let levels = self.start_levels().join(" and ");
        let cycles = self.reset_cycles;
        let later = if self.resets_once {
            "never again"
        } else {
            "at any time after"
        };
        format!(
            "from reset, with {levels} for {cycles} cycle{} and {later}",
            if cycles == 1 { "" } else { "s" }
        )
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Stepping {
    /// With the level that rises on each cycle, if anything is clocked.
    Cycles(Option<Lit>),
    Instants,
}

pub struct Model {
    pub aig: Aig,
    pub stepping: Stepping,
    /// `clock` is high on the steps on which the clock has an edge. Verdicts are high on the step
    /// of their edge.
    pub watches: PerAssertion<Watch<Lit>>,
    /// For each assertion, whether it limits the runs.
    pub constrains: PerAssertion<bool>,
    /// For each assertion, the steps on which it is not checked, beside those that it disables
    /// itself.
    pub unchecked: PerAssertion<Lit>,
    pub conditions: Vec<Lit>,
    /// The first reset is under way.
    pub starting: Lit,
    /// The steps that it takes, where that is fixed.
    pub starting_steps: Option<usize>,
    /// Its cycles, which may be more than the harness has.
    pub reset_cycles: u32,
    /// The inputs that ask for a later reset.
    pub later_resets: Vec<Lit>,
    /// Each is high infinitely often in a run whose clocks do not stop.
    pub clock_edges: Vec<Lit>,
    pub signals: FxHashMap<SignalId, Vec<Lit>>,
    /// The design's named nets, but for those that the stepping does not show truly.
    pub nets: Vec<Net>,
    /// For a latch of the design, the nets that show it and its bit in each.
    pub names: FxHashMap<Var, Vec<(usize, usize)>>,
    pub registers: Vec<Var>,
    pub symbols: Vec<Vec<Lit>>,
    /// Only where a step is a cycle.
    pub tables: Vec<Table>,
    pub unknowns: Vec<Lit>,
    /// The repair move, which never changes.
    pub moves: Vec<Lit>,
    /// Nets that a property depends on and that nothing drives.
    pub undriven: Vec<String>,
    reading: Reading,
}

impl Model {
    /// The assertions that limit the runs.
    pub fn constraints(&self) -> impl Iterator<Item = AssertionId> {
        self.constrains
            .keys()
            .filter(|&assertion| self.constrains[assertion])
    }

    pub fn new(
        design: &Design,
        harness: &Harness,
        repair: Option<&Repair>,
    ) -> Result<Self, Vec<Diagnostic>> {
        Ok(Parts::read(design, harness, repair)?.model()?)
    }

    /// For each latch that is part of an array, its last index.
    pub fn rows(&self) -> FxHashMap<Var, u64> {
        let row = |&(net, _): &(usize, usize)| {
            self.nets[net]
                .name
                .strip_suffix(']')?
                .rsplit_once('[')?
                .1
                .parse()
                .ok()
        };
        self.names
            .iter()
            .filter_map(|(&latch, names)| Some((latch, names.iter().find_map(row)?)))
            .collect()
    }

    /// Some reset is active.
    pub fn resetting(&mut self) -> Lit {
        self.aig
            .any(self.later_resets.iter().copied().chain([self.starting]))
    }
}
