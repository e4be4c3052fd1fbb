//! Answers reachability and liveness queries over one graph, with a portfolio of engines.
//!
//! In go a [`System`] and some [`Query`]s. Out comes an [`Answer`] to each: a counterexample, the
//! engine that proved that there is none, or how deep the search went. `portfolio` shares the time
//! between the engines. No engine's run is believed until [`System::confirm`] has replayed it.

pub mod abc;
mod explicit;
mod lemmas;
mod liveness;
mod portfolio;
mod random;
#[cfg(test)]
mod tests;

use rtlmon_support::{TiVec, handle};
use rustc_hash::FxHashMap;

use crate::aig::{Aig, Lit, Var};
use crate::netlist::Memory;
use crate::trace::{AigSimulator, Trace};
pub use lemmas::{Rows, fails_for_some_value};
pub use portfolio::{decide, resume};
pub use random::unreached;

/// A graph, with what is assumed and what is known of its runs.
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
    pub memories: Vec<Memory>,
    /// Inputs that random runs leave at 0.
    pub quiet: Vec<Lit>,
    /// For latches that are part of a memory, the index. See [`crate::symbolic::Machine::new`].
    pub rows: FxHashMap<Var, u64>,
}

/// The kind of run that is looked for.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Objective {
    /// A run on whose last step this holds.
    Reach(Lit),
    /// An infinite run on which each of these holds infinitely often.
    Recur(Vec<Lit>),
}

/// How much an answer is worth, the least first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Priority {
    /// It matters only as an invariant for other queries, while one of those is open.
    Lemma,
    /// Any answer, and only if it comes soon after the others.
    Optional,
    /// Any run will do, but a short one is better.
    AnyRun,
    /// A run must be shown to be a shortest one.
    Shortest,
    /// Any run will do, and makes all other queries pointless.
    Decisive,
}

handle! {
    pub struct QueryId;
}

pub type PerQuery<T> = TiVec<QueryId, T>;

/// Is there a run that meets the objective?
#[derive(Debug, Clone)]
pub struct Query {
    pub objective: Objective,
    pub priority: Priority,
    /// Never holds either, if the objective is unreachable.
    pub corollary: Lit,
    /// What the SAT solver takes in the place of the objective, to which it is equal in every run.
    pub restated: Option<Lit>,
    /// Bits whose values induction takes one at a time.
    pub cases: Vec<Lit>,
    /// A run for this other query makes this one pointless.
    pub unless: Option<QueryId>,
}

impl Query {
    pub fn new(objective: Objective, priority: Priority) -> Self {
        Self {
            objective,
            priority,
            corollary: Lit::FALSE,
            restated: None,
            cases: Vec::new(),
            unless: None,
        }
    }
}

#[derive(Debug, Clone, Default)]
pub struct Answer {
    /// The engine which proved that there is no such run.
    pub unreachable_by: Option<&'static str>,
    pub run: Option<Trace>,
    /// No run of this many steps or fewer meets the objective.
    pub safe_steps: usize,
}

/// What one turn of an engine found out about one objective.
#[derive(Debug)]
enum Finding {
    Unreachable,
    Reached(Trace),
    /// With the number of steps that are known to be safe.
    Undecided(usize),
}

impl Answer {
    pub fn is_decided(&self) -> bool {
        self.run.is_some() || self.unreachable_by.is_some()
    }

    pub fn is_shortest(&self) -> bool {
        self.run
            .as_ref()
            .is_some_and(|run| run.steps.len() <= self.safe_steps + 1)
    }
}

impl Objective {
    pub fn is_finite(&self) -> bool {
        matches!(self, Objective::Reach(_))
    }

    pub fn lits(&self) -> Vec<Lit> {
        match self {
            Objective::Reach(lit) => vec![*lit],
            Objective::Recur(lits) => lits.clone(),
        }
    }
}

impl System {
    /// The run, cut where it first meets the objective, if it does so within the constraint.
    pub fn confirm(&self, objective: &Objective, mut run: Trace) -> Option<Trace> {
        let lits = objective.lits();
        let mut simulator = AigSimulator::new(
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

        let state = |now: &AigSimulator| {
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

        match objective {
            Objective::Reach(_) => run.steps.truncate(end?),
            Objective::Recur(_)
                if is_legal && unmet.is_empty() && saved == Some(state(&simulator)) => {}
            Objective::Recur(_) => return None,
        }
        Some(run)
    }
}
