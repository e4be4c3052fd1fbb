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
mod tables;
mod terms;
mod translate;

use rtlmon_frontend::{Expr, Graph};
use rustc_hash::FxHashMap;

pub use counter::Counted;
pub use tables::{Automaton, FiresOn, Split, State, Successor, TooLarge, Transition};
use tables::{Guesses, MAX_STEP_WORK, Table, Tick};
use terms::{Env, NO_VALUES};

impl Automaton {
    /// The state of an attempt that is about to start.
    pub const START: State = State(0);

    /// `import` gives the node of `graph` for each expression of the property.
    pub fn new(
        fires_on: FiresOn,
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
            split: match fires_on {
                FiresOn::Failure(_, split) => split,
                FiresOn::Success(_) | FiresOn::Run { .. } => Split::Never,
                FiresOn::Match(_) => Split::Antecedents,
            },
            fires_on_success: matches!(fires_on, FiresOn::Success(_)),
            guesses: match fires_on {
                FiresOn::Run { start, choices, .. } => Some(Guesses {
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
        let root = this.translate(fires_on, graph, import);
        let owed = this.start(root, NO_VALUES, false);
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
