//! What a tick does to all attempts at once, worked out without knowing when the old ones began.

use std::collections::BTreeMap;

use rtlmon_automata::{Automaton, State, TooLarge};
use rtlmon_frontend::Expr;

use crate::check::attempts::Attempts;
use crate::check::evaluate::Context;
use crate::check::transitions::{Lane, Onward};

/// For so many ticks after an attempt begins or leaves a lane, it needs no register: its age is in
/// the configuration.
pub(super) const LONGEST_COUNTED: u8 = 14;
/// An attempt in a queue or a register is older than this.
const YOUNGER_THAN_QUEUED: u32 = 3;
pub(super) const MOST_LANES: usize = 5;
const MOST_TOKENS: usize = 64;

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(super) struct Age {
    /// The age with which it left its lane.
    pub base: u32,
    pub counted: u8,
}

impl Age {
    pub fn ticks(self) -> u32 {
        self.base + u32::from(self.counted)
    }
}

/// Which states and lanes have attempts in them, both sorted. Tokens without an age have registers,
/// in order.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(super) struct Configuration {
    pub plain: Vec<(State, Option<Age>)>,
    pub lanes: Vec<Lane>,
}

impl Configuration {
    pub fn has_room(tokens: usize, lanes: usize) -> bool {
        tokens <= MOST_TOKENS && lanes <= MOST_LANES
    }

    /// Each plain token with where its start is found.
    pub fn origins(&self) -> impl Iterator<Item = (State, Origin)> {
        let mut registers = (0..).map(Origin::Register);
        let mut origin = move |age: Option<Age>| {
            age.map_or_else(|| registers.next().expect("it is endless"), Origin::Age)
        };
        self.plain
            .iter()
            .map(move |&(state, age)| (state, origin(age)))
    }
}

/// Where an attempt's start is found.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Origin {
    Age(Age),
    Register(u8),
    /// The oldest of this queue.
    Queue(u8),
    /// The one that has just left its lane.
    Leaver,
}

/// A queue, and how much further than one position it moves.
type Mover = (u8, i64);

/// The work of a transition, besides changing the configuration.
#[derive(Default)]
pub(super) struct Effect {
    pub fired: Vec<(Origin, State)>,
    /// If the registers change: for each, the attempts whose oldest it holds.
    pub registers: Option<Vec<Vec<Origin>>>,
    /// If the queues do more than move on by one: for each, its lane and the queues that join it.
    pub queues: Option<Vec<(Lane, Vec<Mover>)>>,
    /// The attempts that enter a queue, with the queue and their position.
    pub entrants: Vec<(u8, i64, Origin)>,
}

impl Effect {
    pub fn has_work(&self) -> bool {
        self.registers.is_some() || self.queues.is_some() || !self.entrants.is_empty()
    }
}

#[derive(Default)]
struct Joining {
    queues: Vec<Mover>,
    entrants: Vec<(i64, Origin)>,
}

#[derive(Default)]
pub(super) struct Planner {
    plain: BTreeMap<State, Vec<Origin>>,
    lanes: BTreeMap<Lane, Joining>,
    fired: Vec<(Origin, State)>,
    /// The terms that the plan rests on.
    pub asked: Vec<Expr>,
}

impl Planner {
    fn add(&mut self, state: State, origin: Origin, attempts: &mut Attempts) {
        match attempts.transitions.facts(state).lane {
            Some((lane, position)) => self
                .lanes
                .entry(lane)
                .or_default()
                .entrants
                .push((position.into(), origin)),
            None => self.plain.entry(state).or_default().push(origin),
        }
    }

    /// A state's successors, unless one holds values.
    fn step(
        &mut self,
        state: State,
        origin: Origin,
        attempts: &mut Attempts,
        context: &mut Context,
    ) -> Result<Option<Vec<State>>, TooLarge> {
        let index = attempts.transitions.step(state, context)?;
        self.asked
            .extend(attempts.transitions.asked(state, context).0);
        let step = &attempts.transitions.steps[index];
        attempts.has_engaged |= step.engages;
        self.fired.extend(step.fires.then_some((origin, state)));
        Ok(step
            .next
            .iter()
            .map(|successor| successor.loads.is_empty().then_some(successor.state))
            .collect())
    }

    /// Plans the context's tick. Says whether a table can hold what it does.
    pub fn tick(
        &mut self,
        from: &Configuration,
        attempts: &mut Attempts,
        context: &mut Context,
    ) -> Result<bool, TooLarge> {
        for (&lane, queue) in from.lanes.iter().zip(0..) {
            let Some(successors) =
                self.step(lane.first, Origin::Queue(queue), attempts, context)?
            else {
                return Ok(false);
            };

            let mut has_moved = false;
            for successor in successors {
                match attempts.transitions.onward(lane, successor) {
                    Onward::Merged => self.add(successor, Origin::Queue(queue), attempts),
                    Onward::Along(next, moved) if !std::mem::replace(&mut has_moved, true) => {
                        self.lanes
                            .entry(next)
                            .or_default()
                            .queues
                            .push((queue, i64::from(moved) - 1));
                    }
                    _ => return Ok(false),
                }
            }
        }

        for (state, origin) in from
            .origins()
            .chain([(Automaton::START, Origin::Age(Age::default()))])
        {
            let Some(successors) = self.step(state, origin, attempts, context)? else {
                return Ok(false);
            };
            successors
                .into_iter()
                .for_each(|successor| self.add(successor, origin, attempts));
        }
        Ok(true)
    }

    /// Plans that an attempt leaves a lane between two ticks.
    pub fn leave(
        &mut self,
        from: &Configuration,
        queue: usize,
        empties: bool,
        leaver: Origin,
        attempts: &mut Attempts,
    ) {
        for (&lane, other) in from
            .lanes
            .iter()
            .zip(0..)
            .filter(|&(_, other)| usize::from(other) != queue || !empties)
        {
            self.lanes.entry(lane).or_default().queues.push((other, 0));
        }
        from.origins()
            .for_each(|(state, origin)| self.add(state, origin, attempts));
        self.add(from.lanes[queue].exit, leaver, attempts);
    }

    /// `ticks` is how much older the attempts get.
    pub fn finish(
        self,
        from: &Configuration,
        ticks: u8,
        needs_starts: bool,
    ) -> (Configuration, Effect) {
        let mut next = Configuration::default();
        let mut registers = Vec::new();
        for (state, origins) in self.plain {
            let age = if needs_starts {
                age_after(origins, ticks, &mut registers)
            } else {
                Some(Age::default())
            };
            next.plain.push((state, age));
        }

        let mut queues = Vec::new();
        let mut entrants = Vec::new();
        for ((lane, joining), queue) in self.lanes.into_iter().zip(0..=u8::MAX) {
            next.lanes.push(lane);
            queues.push((lane, joining.queues));
            entrants.extend(
                joining
                    .entrants
                    .into_iter()
                    .map(|(position, origin)| (queue, position, origin)),
            );
        }

        let keeps_registers = registers
            .iter()
            .zip(0..=u8::MAX)
            .all(|(origins, own)| origins[..] == [Origin::Register(own)]);
        let keeps_queues = next.lanes == from.lanes
            && queues
                .iter()
                .zip(0..)
                .all(|((_, from), own)| from[..] == [(own, 0)]);

        let registers = (!keeps_registers).then_some(registers);
        let queues = (!keeps_queues).then_some(queues);
        (
            next,
            Effect {
                fired: self.fired,
                registers,
                queues,
                entrants,
            },
        )
    }
}

/// The age of the oldest of some attempts, `ticks` later, if the table's row can count it. If not,
/// a register gets those that may be the oldest.
fn age_after(origins: Vec<Origin>, ticks: u8, registers: &mut Vec<Vec<Origin>>) -> Option<Age> {
    let age = |origin: &Origin| match origin {
        Origin::Age(age) => Some(*age),
        _ => None,
    };
    let oldest = origins.iter().filter_map(age).max_by_key(|age| age.ticks());
    let are_young = origins.iter().all(|origin| age(origin).is_some());
    if let Some(age) = oldest.filter(|age| are_young && age.counted + ticks <= LONGEST_COUNTED) {
        return Some(Age {
            counted: age.counted + ticks,
            ..age
        });
    }

    let rival = oldest
        .filter(|age| age.ticks() > YOUNGER_THAN_QUEUED)
        .map(Origin::Age);
    let uncounted = origins.into_iter().filter(|origin| age(origin).is_none());
    registers.push(uncounted.chain(rival).collect());
    None
}
