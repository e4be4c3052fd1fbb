//! A property as an automaton for one attempt.
//!
//! In goes a property tree; out comes a function from a state and one tick's Booleans to what
//! remains. A state is what the attempt still owes: a conjunction of clauses over obligations, each
//! the derivative of a part of the property. States are made as they are reached, so bounds cost
//! nothing until a trace or a circuit needs them.
//!
//! The obvious construction, one token per position in a sequence, is wrong for a consequent:
//! `##[1:4] ack` has not failed when one of its alternatives dies, only when the last does. So
//! alternatives stay together in one state. Only what must *all* hold, such as the matches of an
//! antecedent, may be split into separate tokens.

mod counter;
mod obligation;
mod rewrite;
mod run;
mod sequence;
mod translate;

use indexmap::IndexSet;
use rtlmon_frontend::ast::Extent;
use rtlmon_frontend::{Assertion, Expr, Graph, Kind, Property, Sequence};
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

pub use counter::Counted;
use obligation::{Cnf, Obligation, Prop, PropId};
use sequence::{Env, Seq, SeqInfo};

type Table<T> = IndexSet<T, FxBuildHasher>;

/// The most terms that one step may handle.
const MAX_STEP_WORK: u64 = 4_000_000;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct State(u32);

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
type Holds<'a> = &'a mut dyn FnMut(&Graph, Expr) -> bool;

/// One tick, as a derivative sees it.
struct Tick<'a> {
    graph: &'a mut Graph,
    /// `None` is the standard's top letter, which satisfies every Boolean.
    holds: Option<Holds<'a>>,
    engages: bool,
}

#[derive(Clone)]
pub struct Automaton {
    seqs: Table<Seq>,
    seq_info: Vec<SeqInfo>,
    envs: Table<Env>,
    props: Table<Prop>,
    obligations: Table<Obligation>,
    /// With whether the attempt has engaged, where that matters.
    states: Table<(Cnf, bool)>,
    prop_reads: FxHashMap<PropId, Vec<u32>>,
    /// Where each repetition is written.
    origins: FxHashMap<(sequence::SeqId, u32, Option<u32>), Extent>,
    split: Split,
    fires_on_success: bool,
    guesses: Option<run::Guesses>,
    has_locals: bool,
    has_intersect: bool,
    work: u64,
    work_limit: u64,
}

impl Automaton {
    /// The state of an attempt that is about to start.
    pub const START: State = State(0);

    /// `import` gives the node of `graph` for each expression of the property.
    pub fn new(
        goal: FiresOn,
        graph: &mut Graph,
        import: &dyn Fn(Expr) -> Expr,
    ) -> Result<Self, TooLarge> {
        let mut this = Self {
            seqs: Table::default(),
            seq_info: Vec::new(),
            envs: Table::from_iter([Env::new()]),
            props: Table::default(),
            obligations: Table::default(),
            states: Table::default(),
            prop_reads: FxHashMap::default(),
            origins: FxHashMap::default(),
            split: match goal {
                FiresOn::Failure(_, split) => split,
                FiresOn::Success(_) | FiresOn::Run { .. } => Split::Never,
                FiresOn::Match(_) => Split::Antecedents,
            },
            fires_on_success: matches!(goal, FiresOn::Success(_)),
            guesses: match goal {
                FiresOn::Run { start, choices, .. } => Some(run::Guesses {
                    start,
                    choices: choices.to_vec(),
                }),
                _ => None,
            },
            has_locals: false,
            has_intersect: false,
            work: 0,
            work_limit: MAX_STEP_WORK,
        };
        let root = this.translate(goal, graph, import);
        let owed = this.start(root, sequence::NO_VALUES, false);
        this.states.insert((owed, false));

        if this.is_exhausted() {
            Err(TooLarge)
        } else {
            Ok(this)
        }
    }

    /// Follows a token through one tick, on which `holds` tells each Boolean.
    pub fn step(
        &mut self,
        state: State,
        graph: &mut Graph,
        holds: &mut dyn FnMut(&Graph, Expr) -> bool,
    ) -> Result<Transition, TooLarge> {
        self.work_limit = self.work + MAX_STEP_WORK;
        let (owed, was_engaged) = self.states[state.index()].clone();
        let mut tick = Tick {
            graph,
            holds: Some(holds),
            engages: false,
        };

        if let Some(guesses) = self.guesses.clone() {
            let step = self.step_run(state, &guesses, &mut tick);
            return if self.is_exhausted() {
                Err(TooLarge)
            } else {
                step
            };
        }

        // A token with values lives in one slot, so it cannot fork.
        let splits =
            self.split != Split::Never && (!self.has_locals || self.values_in(&owed).is_empty());
        let mut tokens = Vec::new();
        if splits {
            self.derive_tokens(&owed, &mut tick, &mut tokens);
        } else {
            tokens.push(self.derive_all(&owed, &mut tick));
        }

        let is_engaged = self.fires_on_success && (was_engaged || tick.engages);
        let mut step = Transition {
            engages: tick.engages,
            ..Transition::default()
        };
        for token in tokens {
            if !self.judge(&token, obligation::Tail::Top, graph) {
                step.fires |= !self.fires_on_success;
            } else if self.judge(&token, obligation::Tail::Bottom, graph) {
                step.fires |= is_engaged;
            } else {
                let (token, loads) = self.with_canonical_values(token, graph);
                let successor = Successor {
                    state: State(self.states.insert_full((token, is_engaged)).0 as u32),
                    loads,
                };
                if !step.next.contains(&successor) {
                    step.next.push(successor);
                }
            }
        }

        if self.is_exhausted() {
            Err(TooLarge)
        } else {
            Ok(step)
        }
    }

    /// Whether a strong obligation is unmet if the trace ends in this state.
    pub fn is_pending(&mut self, state: State, graph: &mut Graph) -> bool {
        if self.guesses.is_some() {
            return self.states[state.index()]
                .0
                .iter()
                .any(|clause| run::is_marked(clause));
        }
        !self.fires_on_success
            && !self.judge(
                &self.states[state.index()].0.clone(),
                obligation::Tail::End,
                graph,
            )
    }

    /// A measure of the time spent so far.
    pub fn work(&self) -> u64 {
        self.work
    }

    /// A measure of the memory in use.
    pub fn size(&self) -> usize {
        self.states.len() + self.seqs.len() + self.obligations.len()
    }

    fn is_exhausted(&self) -> bool {
        self.work > self.work_limit
    }
}
