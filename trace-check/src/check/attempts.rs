//! All attempts of one property that are in flight.
//!
//! Attempts in one state are one token, which remembers the oldest's start. Attempts that differ
//! only in how far they have counted share a queue, so a tick costs the same for a bound of ten as
//! for a bound of a million. Attempts that hold values are each a token, until there are many: those
//! that only wait then go into pools.

use indexmap::IndexMap;
use rtlmon_automata::{Automaton, State, TooLarge};
use rtlmon_frontend::Graph;
use rustc_hash::FxBuildHasher;

use super::evaluate::{Context, Values};
use super::pool::{Pools, Token};
use super::queue::Queue;
use super::transitions::{Onward, Transitions};

/// From this many attempts with values on, those that wait are pooled.
const CROWD: usize = 8;

/// The oldest attempt that fired on a tick.
pub(super) struct Fired {
    pub start: u64,
    pub state: State,
    pub values: Values,
}

#[derive(Default)]
pub(super) struct Tokens {
    pub plain: Vec<(State, u64)>,
    pub queues: Vec<Queue>,
    pub with_values: IndexMap<(State, Values), u64, FxBuildHasher>,
}

pub(super) struct Attempts {
    pub transitions: Transitions,
    pub now: Tokens,
    next: Tokens,
    pools: Pools,
    may_pool: bool,
    /// For each state, its place among the next plain tokens, if it is there.
    places: Vec<u32>,
    /// Whether anyone asks when an attempt began.
    pub needs_starts: bool,
    pub has_engaged: bool,
    fired: Option<Fired>,
}

impl Attempts {
    pub fn new(automaton: Automaton, needs_starts: bool, may_pool: bool) -> Self {
        Self {
            transitions: Transitions::new(automaton),
            now: Tokens::default(),
            next: Tokens::default(),
            pools: Pools::default(),
            may_pool,
            places: Vec::new(),
            needs_starts,
            has_engaged: false,
            fired: None,
        }
    }

    pub fn clear(&mut self) {
        self.now.plain.clear();
        self.now.queues.clear();
        self.now.with_values.clear();
        self.pools.clear();
    }

    pub fn hold_values(&self) -> bool {
        !self.now.with_values.is_empty() || !self.pools.is_empty()
    }

    /// Steps every attempt, and a new one.
    pub fn tick(&mut self, cycle: u64, context: &mut Context) -> Result<Option<Fired>, TooLarge> {
        if self.transitions.is_overgrown() {
            self.rebuild();
        }

        // Queues go first, so that the attempts which enter them find them in place.
        while let Some(queue) = self.now.queues.pop() {
            self.step_queue(queue, context)?;
        }
        if self.hold_values() {
            self.step_with_values(context)?;
        }
        while let Some((state, start)) = self.now.plain.pop() {
            self.step_token(state, start, Values::new(), context)?;
        }

        self.step_token(Automaton::START, cycle, Values::new(), context)?;
        std::mem::swap(&mut self.now.plain, &mut self.next.plain);
        std::mem::swap(&mut self.now.queues, &mut self.next.queues);
        if !self.next.with_values.is_empty() {
            std::mem::swap(&mut self.now.with_values, &mut self.next.with_values);
        }
        Ok(self.fired.take())
    }

    fn step_with_values(&mut self, context: &mut Context) -> Result<(), TooLarge> {
        let is_crowded = self.may_pool && self.now.with_values.len() >= CROWD;
        while let Some(token) = self.now.with_values.pop() {
            let left = match is_crowded {
                true => self.pools.admit(token, &mut self.transitions, context),
                false => Some(token),
            };
            left.map_or(Ok(()), |token| self.step_holding(token, context))?;
        }

        let woken = self.pools.tick(&mut self.transitions, context)?;
        self.has_engaged |= self.pools.has_engaged;
        woken
            .into_iter()
            .try_for_each(|token| self.step_holding(token, context))
    }

    #[inline]
    fn step_holding(&mut self, token: Token, context: &mut Context) -> Result<(), TooLarge> {
        let ((state, values), start) = token;
        context.enter_attempt(&values);
        self.step_token(state, start, values, context)
    }

    fn empty_pools(&mut self) {
        for (attempt, start) in self.pools.dissolve(&mut self.transitions) {
            let oldest = self.now.with_values.entry(attempt).or_insert(start);
            *oldest = start.min(*oldest);
        }
    }

    fn note_firing(&mut self, state: State, start: u64, values: Values) {
        if self
            .fired
            .as_ref()
            .is_none_or(|earlier| start < earlier.start)
        {
            self.fired = Some(Fired {
                start,
                state,
                values,
            });
        }
    }

    #[inline]
    fn step_token(
        &mut self,
        state: State,
        start: u64,
        values: Values,
        context: &mut Context,
    ) -> Result<(), TooLarge> {
        let index = self.transitions.step(state, context)?;
        let step = &self.transitions.steps[index];
        let fires = step.fires;
        let successors = step.next.len();
        self.has_engaged |= step.engages;

        for position in 0..successors {
            let successor = &self.transitions.steps[index].next[position];
            if successor.loads.is_empty() {
                self.add(successor.state, start);
            } else {
                let values = successor
                    .loads
                    .iter()
                    .map(|&(holder, value)| (holder, context.value(value)))
                    .collect();
                let oldest = self
                    .next
                    .with_values
                    .entry((successor.state, values))
                    .or_insert(start);
                *oldest = start.min(*oldest);
            }
        }

        if fires {
            self.note_firing(state, start, values);
        }
        Ok(())
    }

    #[inline]
    fn add(&mut self, state: State, start: u64) {
        if let Some((lane, position)) = self.transitions.facts(state).lane {
            return match self.next.queues.iter_mut().find(|queue| queue.lane == lane) {
                Some(queue) => queue.insert(position.into(), start, 1),
                None => self
                    .next
                    .queues
                    .push(Queue::of(lane, position.into(), start)),
            };
        }
        if state.index() >= self.places.len() {
            self.places.resize(state.index() + 1, 0);
        }

        match self
            .next
            .plain
            .get_mut(self.places[state.index()] as usize)
            .filter(|token| token.0 == state)
        {
            Some(token) => token.1 = start.min(token.1),
            None => {
                self.places[state.index()] = self.next.plain.len() as u32;
                self.next.plain.push((state, start));
            }
        }
    }

    fn step_queue(&mut self, mut queue: Queue, context: &mut Context) -> Result<(), TooLarge> {
        let first = queue.lane.first;
        let index = self.transitions.step(queue.lane.first, context)?;
        let needs_starts = self.needs_starts;
        let step = &self.transitions.steps[index];
        let fires = step.fires;
        let successors = step.next.len();
        self.has_engaged |= step.engages;
        if fires {
            self.note_firing(first, queue.oldest(needs_starts), Values::new());
        }

        let mut onward = None;
        for position in 0..successors {
            let successor = self.transitions.steps[index].next[position].state;
            match self.transitions.onward(queue.lane, successor) {
                Onward::Merged => self.add(successor, queue.oldest(needs_starts)),
                Onward::Along(lane, moved) if onward.is_none() => onward = Some((lane, moved)),
                _ => {
                    for (position, start) in queue.attempts() {
                        let state = self.transitions.automaton.shifted(successor, position);
                        self.add(state, start);
                    }
                }
            }
        }

        let Some((lane, moved)) = onward else {
            return Ok(());
        };
        (queue.lane, queue.offset) = (lane, queue.offset + i64::from(moved));
        if queue.room() < 0 {
            self.add(lane.exit, queue.front().0);
            queue.pop(1);
        }

        match self.next.queues.iter_mut().find(|other| other.lane == lane) {
            _ if queue.is_empty() => {}
            Some(other) => other.absorb(&mut queue),
            None => self.next.queues.push(queue),
        }
        Ok(())
    }

    #[cold]
    fn rebuild(&mut self) {
        self.empty_pools();
        let Tokens {
            plain,
            queues,
            with_values,
        } = &mut self.now;
        let mut valued: Vec<_> = with_values.drain(..).collect();
        let lanes = queues
            .iter_mut()
            .flat_map(|queue| [&mut queue.lane.first, &mut queue.lane.exit]);
        self.transitions.rebuild(
            plain
                .iter_mut()
                .map(|token| &mut token.0)
                .chain(lanes)
                .chain(valued.iter_mut().map(|token| &mut token.0.0)),
        );
        with_values.extend(valued);
    }

    /// The start of the oldest attempt that has a strong obligation open.
    pub fn pending_since(&mut self, graph: &mut Graph) -> Option<u64> {
        self.empty_pools();
        let Tokens {
            plain,
            queues,
            with_values,
        } = &self.now;
        let queued = queues
            .iter()
            .map(|queue| (queue.lane.first, queue.oldest(true)));
        let tokens = plain
            .iter()
            .copied()
            .chain(queued)
            .chain(with_values.iter().map(|(token, &start)| (token.0, start)));
        tokens
            .filter(|token| self.transitions.automaton.is_pending(token.0, graph))
            .map(|token| token.1)
            .min()
    }
}
