//! All attempts of one property that are in flight.
//!
//! Attempts in one state are one token, which remembers the oldest's start. Attempts that differ only in how far they
//! have counted share a queue, so a tick costs the same for a bound of ten as for a bound of a million.

use std::collections::VecDeque;

use indexmap::IndexMap;
use rtlmon_frontend::{Expr, Graph, Value};
use rtlmon_monitor_gen::automaton::{Automaton, State, TooLarge};
use rustc_hash::FxBuildHasher;

use super::evaluate::Context;
use super::transitions::{Lane, Transitions};

pub(super) type Values = Vec<(Expr, Value)>;

/// The oldest attempt that fired on a tick.
pub(super) struct Fired {
    pub start: u64,
    pub state: State,
    pub values: Values,
}

struct Queue {
    lane: Lane,
    /// Added to each entry's position.
    offset: i64,
    /// Each attempt's position in the lane and its start, the furthest first.
    entries: VecDeque<(i64, u64)>,
}

#[derive(Default)]
struct Tokens {
    plain: Vec<(State, u64)>,
    queues: Vec<Queue>,
    with_values: IndexMap<(State, Values), u64, FxBuildHasher>,
}

pub(super) struct Attempts {
    pub transitions: Transitions,
    now: Tokens,
    next: Tokens,
    /// For each state, its place among the next plain tokens, if it is there.
    places: Vec<u32>,
    /// Whether anyone asks when an attempt began.
    needs_starts: bool,
    pub has_engaged: bool,
    fired: Option<Fired>,
}

impl Queue {
    fn absorb(&mut self, mut other: Queue) {
        if other.entries.len() > self.entries.len() {
            std::mem::swap(self, &mut other);
        }
        for (position, start) in other.entries {
            self.insert(position + other.offset, start);
        }
    }

    fn insert(&mut self, position: i64, start: u64) {
        let position = position - self.offset;
        let is_last = self.entries.back().is_none_or(|last| last.0 > position);
        let at = if is_last { self.entries.len() } else { self.entries.partition_point(|entry| entry.0 > position) };
        match self.entries.get_mut(at).filter(|entry| entry.0 == position) {
            Some(twin) => twin.1 = twin.1.min(start),
            None => self.entries.insert(at, (position, start)),
        }
    }
}

impl Attempts {
    pub fn new(automaton: Automaton, needs_starts: bool) -> Self {
        let (now, next) = Default::default();
        Self {
            transitions: Transitions::new(automaton),
            now,
            next,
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
    }

    /// Steps every attempt, and a new one if it is given its cycle.
    pub fn tick(&mut self, new: Option<u64>, context: &mut Context) -> Result<Option<Fired>, TooLarge> {
        if self.transitions.is_overgrown() {
            self.rebuild();
        }
        // Queues go first, so that the attempts which enter them find them in place.
        while let Some(queue) = self.now.queues.pop() {
            self.step_queue(queue, context)?;
        }
        while let Some(((state, values), start)) = self.now.with_values.pop() {
            context.evaluator.enter_attempt(&values);
            self.step_token(state, start, values, context)?;
        }
        while let Some((state, start)) = self.now.plain.pop() {
            self.step_token(state, start, Values::new(), context)?;
        }
        if let Some(start) = new {
            self.step_token(Automaton::START, start, Values::new(), context)?;
        }
        std::mem::swap(&mut self.now.plain, &mut self.next.plain);
        std::mem::swap(&mut self.now.queues, &mut self.next.queues);
        if !self.next.with_values.is_empty() {
            std::mem::swap(&mut self.now.with_values, &mut self.next.with_values);
        }
        Ok(self.fired.take())
    }

    fn note_firing(&mut self, state: State, start: u64, values: Values) {
        if self.fired.as_ref().is_none_or(|earlier| start < earlier.start) {
            self.fired = Some(Fired { start, state, values });
        }
    }

    #[inline]
    fn step_token(&mut self, state: State, start: u64, values: Values, context: &mut Context) -> Result<(), TooLarge> {
        let index = self.transitions.step(state, context)?;
        let step = &self.transitions.steps[index];
        let (fires, successors) = (step.fires, step.next.len());
        self.has_engaged |= step.engages;
        for position in 0..successors {
            let successor = &self.transitions.steps[index].next[position];
            if successor.loads.is_empty() {
                self.add(successor.state, start);
            } else {
                let values = successor.loads.iter().map(|&(holder, value)| (holder, context.value(value))).collect();
                let oldest = self.next.with_values.entry((successor.state, values)).or_insert(start);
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
                Some(queue) => queue.insert(position.into(), start),
                None => self.next.queues.push(Queue { lane, offset: 0, entries: [(position.into(), start)].into() }),
            };
        }
        if state.index() >= self.places.len() {
            self.places.resize(state.index() + 1, 0);
        }
        match self.next.plain.get_mut(self.places[state.index()] as usize).filter(|token| token.0 == state) {
            Some(token) => token.1 = start.min(token.1),
            None => {
                self.places[state.index()] = self.next.plain.len() as u32;
                self.next.plain.push((state, start));
            }
        }
    }

    fn step_queue(&mut self, mut queue: Queue, context: &mut Context) -> Result<(), TooLarge> {
        let (first, index) = (queue.lane.first, self.transitions.step(queue.lane.first, context)?);
        let oldest = |this: &Self, queue: &Queue| {
            queue.entries.iter().take(if this.needs_starts { usize::MAX } else { 1 }).map(|entry| entry.1).min()
        };
        let step = &self.transitions.steps[index];
        let (fires, successors) = (step.fires, step.next.len());
        self.has_engaged |= step.engages;
        if let Some(start) = fires.then(|| oldest(self, &queue)).flatten() {
            self.note_firing(first, start, Values::new());
        }
        let mut onward = None;
        for position in 0..successors {
            let successor = self.transitions.steps[index].next[position].state;
            let (facts, own) = (self.transitions.facts(successor), self.transitions.facts(first));
            match facts.lane {
                _ if !facts.keeps_count => {
                    oldest(self, &queue).into_iter().for_each(|start| self.add(successor, start))
                }
                Some((lane, moved))
                    if onward.is_none() && lane.span == queue.lane.span && facts.first_count == own.first_count =>
                {
                    onward = Some((lane, moved));
                }
                _ => {
                    for &(position, start) in &queue.entries {
                        let state = self.transitions.automaton.shifted(successor, position + queue.offset);
                        self.add(state, start);
                    }
                }
            }
        }
        let Some((lane, moved)) = onward else { return Ok(()) };
        (queue.lane, queue.offset) = (lane, queue.offset + i64::from(moved));
        if let Some(&(_, start)) = queue.entries.front().filter(|entry| entry.0 + queue.offset > lane.span.into()) {
            queue.entries.pop_front();
            self.add(lane.exit, start);
        }
        match self.next.queues.iter_mut().find(|other| other.lane == lane) {
            _ if queue.entries.is_empty() => {}
            Some(other) => other.absorb(queue),
            None => self.next.queues.push(queue),
        }
        Ok(())
    }

    #[cold]
    fn rebuild(&mut self) {
        let Tokens { plain, queues, with_values } = &mut self.now;
        let mut valued: Vec<_> = with_values.drain(..).collect();
        let lanes = queues.iter_mut().flat_map(|queue| [&mut queue.lane.first, &mut queue.lane.exit]);
        self.transitions.rebuild(
            plain
                .iter_mut()
                .map(|token| &mut token.0)
                .chain(lanes)
                .chain(valued.iter_mut().map(|token| &mut token.0.0)),
        );
        with_values.extend(valued);
    }

    pub fn is_pending(&mut self, graph: &mut Graph) -> bool {
        let Tokens { plain, queues, with_values } = &self.now;
        let states = plain.iter().map(|token| token.0).chain(queues.iter().map(|queue| queue.lane.first));
        states
            .chain(with_values.keys().map(|token| token.0))
            .any(|state| self.transitions.automaton.is_pending(state, graph))
    }
}
