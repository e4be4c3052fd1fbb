//! Steps all attempts of a property with one look-up a tick.
//!
//! Following each attempt through its own decisions costs tens of nanoseconds a tick, most of it in mispredicted
//! branches. But a trace meets the same few sets of states again and again. So each set is a row of a table, filled as
//! the trace needs it, and the tick's Booleans are the column. Young attempts have their ages in the row, and queues
//! move with the cycle count, so most ticks have nothing else to do.
//!
//! What no table can hold, or holds without being used again, is left to [`Attempts::tick`].

mod plan;

use std::ops::Range;

use indexmap::IndexSet;
use itertools::Itertools;
use rtlmon_frontend::{Expr, Graph};
use rtlmon_monitor_gen::automaton::TooLarge;
use rustc_hash::FxBuildHasher;

use super::attempts::{Attempts, Fired};
use super::evaluate::Context;
use super::queue::Queue;
use plan::{Configuration, Effect, MOST_LANES, OLD, OLDEST_YOUNG, Origin, Planner};

const MOST_TERMS: usize = 8;
/// The table starts afresh at this size.
const MOST_ENTRIES: usize = 1 << 17;
const MOST_EFFECTS: usize = 1 << 13;

/// The table earns one for each tick that it takes, and pays for its upkeep in what that costs in plain ticks.
const MOST_CREDIT: i64 = 1 << 17;
const COST_OF_ENTRY: i64 = 24;
const COST_OF_LEAVING: i64 = 8;
/// For how many ticks a table without credit rests, and the credit that it has then.
const REST: u32 = 1 << 14;
const FRESH_CREDIT: i64 = 1 << 9;

const FIRES: u32 = 1;
const HAS_WORK: u32 = 2;
const FLAG_BITS: u32 = 2;

#[derive(Clone, Copy, PartialEq)]
struct Entry {
    /// Where the next configuration's row begins.
    row: u32,
    /// The number of the effect, and the flags.
    work: u32,
}

const UNKNOWN: Entry = Entry { row: u32::MAX, work: HAS_WORK };
const UNFIT: Entry = Entry { row: u32::MAX - 1, work: HAS_WORK };

/// All attempts of one property, in a table or one by one.
pub(super) struct Follower {
    pub attempts: Attempts,
    /// A column's number has a bit for each.
    terms: Vec<Expr>,
    configurations: IndexSet<Configuration, FxBuildHasher>,
    /// A row has an entry for each value of the terms, then two for an attempt that leaves each lane.
    entries: Vec<Entry>,
    effects: Vec<Effect>,
    /// The present row, if the table has the attempts.
    row: Option<u32>,
    registers: Vec<u64>,
    /// Their offsets are less the number of the next cycle.
    queues: Vec<Queue>,
    spare_queues: Vec<Queue>,
    starts: Vec<u64>,
    /// The cycle before which an attempt next leaves a lane.
    due: u64,
    next_cycle: u64,
    credit: i64,
    /// The ticks until the table is tried again.
    resting: u32,
}

/// What the followers of a domain share, one after the other.
#[derive(Default)]
pub(super) struct Scratch {
    /// For each tick, the column that it takes.
    letters: Vec<u8>,
    has_letters: bool,
    /// For each tick, 1 if an attempt fired.
    pub fired: Vec<u8>,
}

impl Scratch {
    /// Turns to another follower.
    pub fn reset(&mut self, ticks: usize) {
        self.has_letters = false;
        self.fired.clear();
        self.fired.resize(ticks, 0);
    }

    fn spell(&mut self, terms: &[Expr], context: &mut Context) {
        let instructions = context.samples.window.instructions;
        self.letters.clear();
        self.letters.resize(context.samples.ticks, 0);
        for (bit, &term) in terms.iter().enumerate() {
            let (limb, letters) = (&context.column(term).0[0], &mut self.letters[..]);
            instructions.vectorize(
                #[inline(always)]
                || {
                    for (letter, &holds) in letters.iter_mut().zip(&limb.bits) {
                        *letter |= (holds << bit) as u8;
                    }
                    for (letter, &unknown) in letters.iter_mut().zip(&limb.unknown) {
                        *letter &= !(unknown << bit) as u8;
                    }
                },
            );
        }
        self.has_letters = true;
    }
}

impl Follower {
    pub fn new(attempts: Attempts, uses_table: bool) -> Self {
        Self {
            attempts,
            terms: Vec::new(),
            configurations: IndexSet::default(),
            entries: Vec::new(),
            effects: Vec::new(),
            row: None,
            registers: Vec::new(),
            queues: Vec::new(),
            spare_queues: Vec::new(),
            starts: Vec::new(),
            due: u64::MAX,
            next_cycle: 0,
            credit: MOST_CREDIT,
            resting: if uses_table { 0 } else { u32::MAX },
        }
    }

    /// Ends every attempt.
    pub fn clear(&mut self) {
        self.attempts.clear();
        self.queues.clear();
        (self.row, self.due) = (self.row.map(|_| 0), u64::MAX);
    }

    pub fn pending_since(&mut self, graph: &mut Graph) -> Option<u64> {
        self.unload();
        self.attempts.pending_since(graph)
    }

    /// Steps the attempts through `ticks`, with a new one on each, and marks those on which one fires. `first_cycle`
    /// is the window's. If it `stops`, it does so after the first firing, which it gives with its tick.
    pub fn run(
        &mut self,
        Range { start: mut tick, end }: Range<usize>,
        first_cycle: u64,
        stops: bool,
        scratch: &mut Scratch,
        context: &mut Context,
    ) -> Result<Option<(usize, Fired)>, TooLarge> {
        while tick < end {
            self.next_cycle = first_cycle + tick as u64;
            if self.row.is_none() && self.resting == 0 {
                self.load();
            }
            let fired =
                if self.row.is_some() { self.run_table(&mut tick, end, stops, scratch, context)? } else { None };
            if let Some(fired) = fired {
                return Ok(Some((tick - 1, fired)));
            } else if self.row.is_none() && tick < end {
                if self.attempts.transitions.is_overgrown() {
                    self.forget();
                }
                context.go_to(tick);
                let fired = self.attempts.tick(self.next_cycle, context)?;
                scratch.fired[tick] = fired.is_some().into();
                self.resting -= u32::from(self.resting != 0 && self.resting != u32::MAX);
                tick += 1;
                if let Some(fired) = fired.filter(|_| stops) {
                    return Ok(Some((tick - 1, fired)));
                }
            }
        }
        Ok(None)
    }

    /// Returns at `end`, after a firing if it `stops`, or when it has given the attempts up.
    fn run_table(
        &mut self,
        tick: &mut usize,
        end: usize,
        stops: bool,
        scratch: &mut Scratch,
        context: &mut Context,
    ) -> Result<Option<Fired>, TooLarge> {
        let first_cycle = self.next_cycle - *tick as u64;
        while let (Some(mut row), true) = (self.row, *tick < end) {
            if !scratch.has_letters {
                scratch.spell(&self.terms, context);
            }
            let (from, limit) = (*tick, (self.due - first_cycle).min(end as u64) as usize);
            let (mask, entries) = (if stops { HAS_WORK | FIRES } else { HAS_WORK }, &self.entries[..]);
            let mut at = from;
            for (&letter, fired) in scratch.letters[from..limit].iter().zip(&mut scratch.fired[from..limit]) {
                let entry = entries[row as usize + usize::from(letter)];
                if entry.work & mask != 0 {
                    break;
                }
                (row, *fired, at) = (entry.row, (entry.work & FIRES) as u8, at + 1);
            }
            (self.row, self.next_cycle, *tick) = (Some(row), first_cycle + at as u64, at);
            self.credit = MOST_CREDIT.min(self.credit + (at - from) as i64 + 1);
            let mut fired = None;
            if at < limit {
                let place = row as usize + usize::from(scratch.letters[at]);
                let entry = self.entries[place];
                if entry == UNKNOWN {
                    context.go_to(at);
                    scratch.has_letters &= self.learn_tick(place, context)?;
                    continue;
                } else if entry == UNFIT {
                    self.give_up(COST_OF_LEAVING);
                    break;
                }
                let effect = (entry.work >> FLAG_BITS) as usize;
                if stops {
                    let firings =
                        self.effects[effect].fired.iter().map(|&(origin, state)| (self.start(origin, 0), state));
                    fired = firings.min().map(|(start, state)| Fired { start, state, values: Vec::new() });
                }
                self.apply(effect, 0, 1);
                (self.row, scratch.fired[at], *tick) = (Some(entry.row), (entry.work & FIRES) as u8, at + 1);
            }
            while self.due <= self.next_cycle {
                self.leave_lane();
            }
            if fired.is_some() {
                return Ok(fired);
            }
        }
        Ok(None)
    }

    fn row_length(&self) -> usize {
        // Before the next tick, each lane may pass an attempt to a new one.
        (1 << self.terms.len()) + 4 * MOST_LANES
    }

    fn configuration(&self, row: u32) -> &Configuration {
        &self.configurations[row as usize / self.row_length()]
    }

    fn row_of(&mut self, configuration: Configuration) -> u32 {
        // The first row is the one without attempts.
        self.configurations.insert(Configuration::default());
        let row = self.configurations.insert_full(configuration).0 * self.row_length();
        self.entries.resize(self.configurations.len() * self.row_length(), UNKNOWN);
        row as u32
    }

    fn entry(&mut self, (next, effect): (Configuration, Effect)) -> Entry {
        let flags = if effect.fired.is_empty() { 0 } else { FIRES } | if effect.has_work() { HAS_WORK } else { 0 };
        self.effects.extend((flags != 0).then_some(effect));
        Entry { row: self.row_of(next), work: (self.effects.len().saturating_sub(1) as u32) << FLAG_BITS | flags }
    }

    /// Empties the table, which must not have the attempts.
    fn forget(&mut self) {
        self.configurations.clear();
        self.entries.clear();
        self.effects.clear();
    }

    /// Fills an entry of the present row, or else changes the table. Says whether the terms are as they were.
    #[cold]
    fn learn_tick(&mut self, place: usize, context: &mut Context) -> Result<bool, TooLarge> {
        self.credit -= COST_OF_ENTRY;
        let is_full = self.entries.len() > MOST_ENTRIES || self.effects.len() > MOST_EFFECTS;
        if is_full || self.credit < 0 || self.attempts.transitions.is_overgrown() {
            self.give_up(0);
            is_full.then(|| self.forget());
            return Ok(true);
        }
        let (from, mut planner) = (self.configuration(place as u32).clone(), Planner::default());
        let fits = planner.tick(&from, &mut self.attempts, context)?;
        let new_terms = planner.asked.iter().copied().unique().filter(|term| !self.terms.contains(term)).collect_vec();
        if !new_terms.is_empty() {
            self.unload();
            self.forget();
            self.terms.extend(new_terms);
            if self.terms.len() > MOST_TERMS {
                self.resting = u32::MAX;
            }
            return Ok(false);
        }
        let plan = planner.finish(&from, 1, self.attempts.needs_starts);
        self.entries[place] = if fits && Configuration::has_room(plan.0.plain.len(), plan.0.lanes.len()) {
            self.entry(plan)
        } else {
            UNFIT
        };
        Ok(true)
    }

    fn leave_lane(&mut self) {
        let (Some(row), Some(queue)) = (self.row, self.queues.iter().position_min_by_key(|queue| queue.room())) else {
            return;
        };
        let (leaver, empties) = (self.queues[queue].pop(), self.queues[queue].is_empty());
        let place = row as usize + (1 << self.terms.len()) + 2 * queue + usize::from(empties);
        if self.entries[place] == UNKNOWN {
            let (from, mut planner) = (self.configuration(row).clone(), Planner::default());
            planner.leave(&from, queue, empties, &mut self.attempts);
            let plan = planner.finish(&from, 0, self.attempts.needs_starts);
            self.entries[place] = self.entry(plan);
        }
        let entry = self.entries[place];
        self.row = Some(entry.row);
        if entry.work & HAS_WORK != 0 {
            self.apply((entry.work >> FLAG_BITS) as usize, leaver, 0)
        } else {
            self.find_due()
        }
    }

    #[inline]
    fn start(&self, origin: Origin, leaver: u64) -> u64 {
        match origin {
            Origin::Age(age) => self.next_cycle - u64::from(age),
            Origin::Register(register) => self.registers[usize::from(register)],
            Origin::Queue(queue) => self.queues[usize::from(queue)].oldest(self.attempts.needs_starts),
            Origin::Leaver => leaver,
        }
    }

    /// Does an effect's work, while `ticks` pass.
    #[inline]
    fn apply(&mut self, effect: usize, leaver: u64, ticks: u64) {
        let (effect, mut starts) = (&self.effects[effect], std::mem::take(&mut self.starts));
        starts.clear();
        starts.extend(effect.entrants.iter().map(|entrant| self.start(entrant.2, leaver)));
        if let Some(registers) = &effect.registers {
            let oldest =
                |origins: &Vec<Origin>| origins.iter().map(|&origin| self.start(origin, leaver)).min().unwrap_or(0);
            starts.extend(registers.iter().map(oldest));
            starts[effect.entrants.len()..].clone_into(&mut self.registers);
        }
        self.next_cycle += ticks;
        if let Some(queues) = &effect.queues {
            let old = self.queues.len();
            for (lane, joining) in queues {
                let mut queue = self.spare_queues.pop().unwrap_or_else(|| Queue::new(*lane));
                queue.clear();
                queue.lane = *lane;
                for &(other, moved) in joining {
                    let other = &mut self.queues[usize::from(other)];
                    (other.lane, other.offset) = (*lane, other.offset + moved);
                    queue.absorb(other);
                }
                self.queues.push(queue);
            }
            self.spare_queues.extend(self.queues.drain(..old));
        }
        for (&(queue, position, _), &start) in effect.entrants.iter().zip(&starts) {
            self.queues[usize::from(queue)].insert(position - self.next_cycle as i64, start);
        }
        self.starts = starts;
        self.find_due();
    }

    #[inline]
    fn find_due(&mut self) {
        self.due = self.queues.iter().map(|queue| (queue.room() + 1) as u64).min().unwrap_or(u64::MAX);
    }

    fn give_up(&mut self, cost: i64) {
        self.unload();
        self.credit -= cost;
        if self.credit < 0 {
            (self.resting, self.credit) = (REST, FRESH_CREDIT);
        }
    }

    /// Takes the attempts into the table, if it can hold them.
    fn load(&mut self) {
        let (tokens, needs_starts) = (&mut self.attempts.now, self.attempts.needs_starts);
        if !tokens.with_values.is_empty() || !Configuration::has_room(tokens.plain.len(), tokens.queues.len()) {
            return;
        }
        tokens.plain.sort_unstable();
        tokens.queues.sort_unstable_by_key(|queue| queue.lane);
        self.registers.clear();
        let mut age = |start: u64| match if needs_starts { self.next_cycle - start } else { 0 } {
            age if age <= OLDEST_YOUNG.into() => age as u8,
            _ => {
                self.registers.push(start);
                OLD
            }
        };
        let plain = tokens.plain.drain(..).map(|(state, start)| (state, age(start))).collect();
        self.queues.append(&mut tokens.queues);
        self.queues.iter_mut().for_each(|queue| queue.offset -= self.next_cycle as i64);
        self.row =
            Some(self.row_of(Configuration { plain, lanes: self.queues.iter().map(|queue| queue.lane).collect() }));
        self.find_due();
    }

    fn unload(&mut self) {
        let Some(row) = self.row.take() else { return };
        let plain =
            self.configuration(row).origins().map(|(state, origin)| (state, self.start(origin, 0))).collect_vec();
        self.attempts.now.plain.extend(plain);
        self.queues.iter_mut().for_each(|queue| queue.offset += self.next_cycle as i64);
        self.attempts.now.queues.append(&mut self.queues);
        self.due = u64::MAX;
    }
}
