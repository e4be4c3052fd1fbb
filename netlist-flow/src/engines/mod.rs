//! Decides goals over one graph, with a portfolio of engines.
//!
//! No engine is best on all designs, and none can say how long it will take. So each gets a short
//! turn, then one three times as long, and so on, each on the cone of influence of its goal. What
//! is proved is known to all later turns. No engine's run is believed until it has been replayed
//! here.

pub mod abc;
mod explicit;
mod lemmas;
mod liveness;
mod portfolio;
mod random;

use crate::aig::{Aig, Lit, Var};
use crate::netlist::Table;
use crate::trace::{Simulator, Trace};

pub use lemmas::{Rows, fails_for_some_value};
pub use portfolio::{decide, resume};
pub use random::unreached;

#[derive(Clone)]
pub struct System {
    pub aig: Aig,
    /// Holds on every step of a run.
    pub constraint: Lit,
    /// Holds on every step of a run but the first `settling`, by the way that the graph was built.
    pub facts: Lit,
    pub settling: usize,
    /// What [`Rows`] knows, which holds on every step.
    pub row_facts: Lit,
    pub tables: Vec<Table>,
    /// Inputs that random runs leave at 0.
    pub quiet: Vec<Lit>,
    /// For latches that are part of a table, the index. See [`crate::symbolic::Machine::new`].
    pub rows: rustc_hash::FxHashMap<Var, u64>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Target {
    /// A run on whose last step this holds.
    Reach(Lit),
    /// An infinite run on which each of these holds infinitely often.
    Recur(Vec<Lit>),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Need {
    /// It matters only as a lemma, while an assertion is open.
    Helpful,
    /// Any answer, and only if it comes soon after the others.
    Optional,
    /// Any run will do, but a short one is better.
    Answer,
    /// A run must be shown to be a shortest one.
    Shortest,
    /// Any run will do, and makes all other goals pointless.
    Decisive,
}

#[derive(Debug, Clone)]
pub struct Goal {
    pub target: Target,
    pub need: Need,
    /// Never holds either, if the target is not reached.
    pub corollary: Lit,
    /// What the SAT solver takes in the place of the target, to which it is equal in every run.
    pub restated: Option<Lit>,
    /// Bits whose values induction takes one at a time.
    pub cases: Vec<Lit>,
    /// A run to this other goal makes this one pointless.
    pub unless: Option<usize>,
}

impl Goal {
    pub fn new(target: Target, need: Need) -> Self {
        Self {
            target,
            need,
            corollary: Lit::FALSE,
            restated: None,
            cases: Vec::new(),
            unless: None,
        }
    }
}

#[derive(Debug, Clone, Default)]
pub struct Answer {
    /// The engine which showed that there is no such run.
    pub refuted_by: Option<&'static str>,
    pub run: Option<Trace>,
    /// No run of this many steps or fewer meets the target.
    pub clear: usize,
}

/// What one turn of an engine found out about one target.
enum Said {
    Unreachable,
    Reached(Trace),
    /// With the number of steps that are known to be clear.
    Unknown(usize),
}

impl Answer {
    pub fn is_shortest(&self) -> bool {
        self.run
            .as_ref()
            .is_some_and(|run| run.steps.len() <= self.clear + 1)
    }
}

impl Target {
    pub fn lits(&self) -> Vec<Lit> {
        match self {
            Target::Reach(lit) => vec![*lit],
            Target::Recur(lits) => lits.clone(),
        }
    }
}

impl System {
    /// The run, cut where it first meets the target, if it does so within the constraint.
    pub fn confirm(&self, target: &Target, mut run: Trace) -> Option<Trace> {
        let lits = target.lits();
        let mut simulator = Simulator::new(
            &self.aig,
            self.aig
                .support(lits.iter().copied().chain([self.constraint])),
        );

        // Only the latches of the cone need come round again.
        let cone = run
            .loop_start
            .map(|_| self.aig.cone(lits.iter().copied().chain([self.constraint])));
        let latches: Vec<Var> = cone
            .iter()
            .flat_map(|cone| cone.originals.values())
            .copied()
            .filter(|&var| self.aig.is_latch(var))
            .collect();

        let state = |now: &Simulator| {
            latches
                .iter()
                .map(|&var| now.holds(Lit::of(var)))
                .collect::<Vec<_>>()
        };

        let mut is_legal = true;
        let mut end = None;
        let mut unmet = lits.clone();
        let mut saved = None;
        simulator.replay(&run, |step, now| {
            is_legal &= now.holds(self.constraint);
            end = end.or((is_legal && lits.iter().all(|&lit| now.holds(lit))).then_some(step + 1));
            if run.loop_start.is_some_and(|start| step >= start) {
                saved.get_or_insert_with(|| state(now));
                unmet.retain(|&lit| !now.holds(lit));
            }
        });

        match target {
            Target::Reach(_) => run.steps.truncate(end?),
            Target::Recur(_)
                if is_legal && unmet.is_empty() && saved == Some(state(&simulator)) => {}
            Target::Recur(_) => return None,
        }
        Some(run)
    }
}
