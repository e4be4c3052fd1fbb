//! The automaton's tables, and the types at its interface. The modules above add its behaviour.

use indexmap::IndexSet;
use rtlmon_frontend::ast::Extent;
use rtlmon_frontend::{Assertion, Expr, Graph, Kind, Property, Sequence};
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

use super::terms::{Cnf, Env, Obligation, Prop, PropId, Seq, SeqId, SeqInfo};

pub(super) type Table<T> = IndexSet<T, FxBuildHasher>;

/// The most terms that one step may handle.
pub(super) const MAX_STEP_WORK: u64 = 4_000_000;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct State(pub(super) u32);

impl State {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// What makes the automaton fire.
#[derive(Clone, Copy)]
pub enum FiresOn<'a> {
    Failure(&'a Property, Split),
    /// An attempt succeeds and is not vacuous.
    Success(&'a Property),
    /// Any match ends.
    Match(&'a Sequence),
    /// One attempt, begun by `start` and steered by `choices`, has nothing left to meet. See the
    /// module `run`.
    Run {
        property: &'a Property,
        start: Expr,
        choices: &'a [Expr],
    },
}

impl<'a> FiresOn<'a> {
    /// What an assertion's monitor flags.
    pub fn of(assertion: &'a Assertion) -> Self {
        match (assertion.kind, &assertion.property) {
            (Kind::CoverSequence, Property::Sequence { sequence, .. }) => FiresOn::Match(sequence),
            (Kind::Cover | Kind::CoverSequence, property) => FiresOn::Success(property),
            (_, property) => FiresOn::Failure(property, Split::Antecedents),
        }
    }
}

/// How far an attempt is broken into tokens that run on their own.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Split {
    /// An attempt is one token, and fails once.
    Never,
    /// Each thread of an antecedent is a token, and so is the consequent of each match.
    Antecedents,
    /// Everything that must hold is a token. Only an attempt's first failure is exact.
    Conjuncts,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Successor {
    pub state: State,
    /// The values that the state holds: each `Op::Local` node, with what it becomes.
    pub loads: Vec<(Expr, Expr)>,
}

#[derive(Debug, Clone, Default)]
pub struct Transition {
    pub next: SmallVec<[Successor; 1]>,
    pub fires: bool,
    /// The attempt got past its antecedents, so it is not vacuous.
    pub engages: bool,
}

/// A state or a step is past the limit of size.
#[derive(Debug, Clone, Copy)]
pub struct TooLarge;

/// Tells whether a Boolean holds on this tick.
pub(super) type Holds<'a> = &'a mut dyn FnMut(&Graph, Expr) -> bool;

/// The free Booleans that steer a run.
#[derive(Clone)]
pub(super) struct Guesses {
    pub start: Expr,
    pub choices: Vec<Expr>,
}

/// One tick, as a derivative sees it.
pub(super) struct Tick<'a> {
    pub graph: &'a mut Graph,
    /// `None` is the standard's top letter, which satisfies every Boolean.
    pub holds: Option<Holds<'a>>,
    pub engages: bool,
}

/// The states reached so far, and the terms that they are made of.
#[derive(Clone)]
pub struct Automaton {
    pub(super) seqs: Table<Seq>,
    pub(super) seq_info: Vec<SeqInfo>,
    pub(super) envs: Table<Env>,
    pub(super) props: Table<Prop>,
    pub(super) obligations: Table<Obligation>,
    /// With whether the attempt has engaged, where that matters.
    pub(super) states: Table<(Cnf, bool)>,
    pub(super) prop_reads: FxHashMap<PropId, Vec<u32>>,
    /// Where each repetition is written.
    pub(super) origins: FxHashMap<(SeqId, u32, Option<u32>), Extent>,
    pub(super) split: Split,
    pub(super) fires_on_success: bool,
    pub(super) guesses: Option<Guesses>,
    pub(super) has_locals: bool,
    pub(super) has_intersect: bool,
    pub(super) work: u64,
    pub(super) work_limit: u64,
}
