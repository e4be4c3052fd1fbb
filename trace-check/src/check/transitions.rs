//! An automaton's steps, worked out when a trace first needs them and kept as a decision tree for
//! each state.

use rtlmon_automata::{Automaton, Counted, State, TooLarge, Transition};
use rtlmon_frontend::{Expr, Graph};

use super::evaluate::{Context, Reader};

/// The automaton is rebuilt from its live states once it is this large.
const LARGEST_CACHE: usize = 100_000;

#[derive(Clone, Copy)]
enum Decision {
    Unexplored,
    /// The next decisions are at `next` if the term does not hold, and after it if it does.
    Test {
        term: Expr,
        next: u32,
    },
    Transition(u32),
}

/// A run of counted states, named by its first.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct Lane {
    pub first: State,
    /// How far a count may exceed the first's.
    pub span: u32,
    /// The state just past the run.
    pub exit: State,
}

pub(super) enum Onward {
    /// All to the one state, which has no count.
    Merged,
    /// Into this lane, each so much further along.
    Along(Lane, u32),
    /// Each to a state of its own.
    Scattered,
}

#[derive(Clone, Copy)]
pub(super) struct Facts {
    decision: u32,
    /// The lane that the state is in, and how far along.
    pub lane: Option<(Lane, u32)>,
    /// As a successor of a lane's first state, it depends on the count.
    keeps_count: bool,
    first_count: u32,
    /// It has been seen to lead to itself.
    loops: bool,
}

pub(super) struct Transitions {
    pub automaton: Automaton,
    pristine: Automaton,
    facts: Vec<Option<Facts>>,
    decisions: Vec<Decision>,
    pub steps: Vec<Transition>,
    rebuild_at: usize,
}

impl Transitions {
    pub fn new(automaton: Automaton) -> Self {
        let rebuild_at = automaton.size() + LARGEST_CACHE;
        Self {
            pristine: automaton.clone(),
            automaton,
            facts: Vec::new(),
            decisions: Vec::new(),
            steps: Vec::new(),
            rebuild_at,
        }
    }

    #[inline]
    pub fn facts(&mut self, state: State) -> Facts {
        match self.facts.get(state.index()) {
            Some(&Some(facts)) => facts,
            _ => self.learn(state),
        }
    }

    #[cold]
    fn learn(&mut self, state: State) -> Facts {
        let counted = self.automaton.counted(state);
        let lane = counted.map(|Counted { count, first, last }| {
            let [first_state, exit] = [first, last + 1].map(|to| {
                self.automaton
                    .shifted(state, i64::from(to) - i64::from(count))
            });
            (
                Lane {
                    first: first_state,
                    span: last - first,
                    exit,
                },
                count - first,
            )
        });

        let keeps_count = self.automaton.keeps_count(state);
        let first_count = counted.map_or(0, |counted| counted.first);
        let facts = Facts {
            decision: self.decisions.len() as u32,
            lane,
            keeps_count,
            first_count,
            loops: false,
        };
        self.decisions.push(Decision::Unexplored);
        self.facts
            .resize(self.facts.len().max(state.index() + 1), None);
        self.facts[state.index()] = Some(facts);
        facts
    }

    /// The index in `steps` of what the state does on this tick.
    #[inline]
    pub fn step(&mut self, state: State, context: &mut Context) -> Result<usize, TooLarge> {
        let mut at = self.facts(state).decision as usize;
        loop {
            match self.decisions[at] {
                Decision::Test { term, next } => {
                    at = next as usize + usize::from(context.holds(term))
                }
                Decision::Transition(step) => return Ok(step as usize),
                Decision::Unexplored => return self.explore(state, context),
            }
        }
    }

    /// The terms that a state asks about on this tick, as far as that is known, and where its
    /// decisions stop.
    pub fn asked(&mut self, state: State, context: &mut Context) -> (Vec<Expr>, usize) {
        let mut at = self.facts(state).decision as usize;
        let mut asked = Vec::new();
        while let Decision::Test { term, next } = self.decisions[at] {
            asked.push(term);
            at = next as usize + usize::from(context.holds(term));
        }
        (asked, at)
    }

    #[cold]
    fn explore(&mut self, state: State, context: &mut Context) -> Result<usize, TooLarge> {
        let (mut asked, mut at) = self.asked(state, context);
        let mut holds = |graph: &Graph, term: Expr| {
            let holds = Reader {
                graph,
                evaluator: context.evaluator,
                samples: context.samples,
            }
            .holds(term, context.tick);

            if !asked.contains(&term) {
                asked.push(term);
                self.decisions[at] = Decision::Test {
                    term,
                    next: self.decisions.len() as u32,
                };
                at = self.decisions.len() + usize::from(holds);
                self.decisions.extend([Decision::Unexplored; 2]);
            }

            holds
        };
        let step = self.automaton.step(state, context.graph, &mut holds)?;

        if let Some(facts) = &mut self.facts[state.index()] {
            facts.loops |= step.next.iter().any(|next| next.state == state);
        }
        self.steps.push(step);
        self.decisions[at] = Decision::Transition(self.steps.len() as u32 - 1);
        Ok(self.steps.len() - 1)
    }

    /// The terms that decide a state's step on this tick: those without which it would not fire, or
    /// else all.
    pub fn deciding_terms(&mut self, state: State, context: &mut Context) -> Vec<Expr> {
        let (asked, _) = self.asked(state, context);
        let mut is_decisive = |&flipped: &Expr| {
            let mut holds = |graph: &Graph, term| {
                let mut reader = Reader {
                    graph,
                    evaluator: context.evaluator,
                    samples: context.samples,
                };
                reader.holds(term, context.tick) != (term == flipped)
            };
            self.automaton
                .step(state, context.graph, &mut holds)
                .is_ok_and(|step| !step.fires)
        };
        let decisive: Vec<Expr> = asked.iter().copied().filter(&mut is_decisive).collect();
        if decisive.is_empty() { asked } else { decisive }
    }

    /// Where the attempts that have counted along a lane go, if its first state goes to
    /// `successor`.
    pub fn onward(&mut self, lane: Lane, successor: State) -> Onward {
        let facts = self.facts(successor);
        let own = self.facts(lane.first);
        match facts.lane {
            _ if !facts.keeps_count => Onward::Merged,
            Some((next, moved))
                if next.span == lane.span && facts.first_count == own.first_count =>
            {
                Onward::Along(next, moved)
            }
            _ => Onward::Scattered,
        }
    }

    pub fn loops(&mut self, state: State) -> bool {
        self.facts(state).loops
    }

    pub fn is_overgrown(&self) -> bool {
        self.automaton.size() + self.steps.len() > self.rebuild_at
    }

    /// Forgets every state but these, which get new numbers.
    pub fn rebuild<'s>(&mut self, live: impl Iterator<Item = &'s mut State>) {
        let mut fresh = Self::new(self.pristine.clone());
        live.for_each(|state| *state = fresh.automaton.adopt(&self.automaton, *state));
        fresh.rebuild_at += 2 * fresh.automaton.size();
        *self = fresh;
    }
}
