//! The table itself: a row for each configuration that has been met, and what each tick does to it.

use indexmap::IndexSet;
use rtlmon_frontend::Expr;
use rustc_hash::FxBuildHasher;

use super::plan::{Configuration, Effect, MOST_LANES, Origin};

/// The table starts afresh at this size.
const MOST_ENTRIES: usize = 1 << 17;
const MOST_EFFECTS: usize = 1 << 13;

pub(super) const FIRES: u32 = 1;
pub(super) const HAS_WORK: u32 = 1 << 8;
const FLAG_BITS: u32 = 9;
const MOST_ENTRANCES: usize = 127;

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Entry {
    /// Where the next configuration's row begins.
    pub row: u32,
    /// The low byte is for the log: `FIRES`, and above it the number of an entrance, from 1. Then
    /// come `HAS_WORK`, and the number of the effect.
    pub work: u32,
}

pub(super) const UNKNOWN: Entry = Entry {
    row: u32::MAX,
    work: HAS_WORK,
};
pub(super) const UNFIT: Entry = Entry {
    row: u32::MAX - 1,
    work: HAS_WORK,
};

impl Entry {
    pub fn effect(self) -> usize {
        (self.work >> FLAG_BITS) as usize
    }

    /// The `work` of a steady leaving, in which an attempt of this age leaves and nothing else is
    /// to be done.
    pub fn steady(age: u64) -> Option<u32> {
        u32::try_from(age << FLAG_BITS)
            .ok()
            .filter(|_| age < 1 << 32)
    }
}

/// An attempt of this age enters a queue at its back. If that is all that a tick does, it can be
/// done afterwards.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Entrance {
    pub queue: u8,
    pub age: u32,
}

/// How an attempt leaves a lane.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Leaving {
    Last,
    NotLast,
    /// One of a train, all of which leave at the same age.
    Steady,
}

#[derive(Default)]
pub(super) struct Table {
    /// A column's number has a bit for each.
    pub terms: Vec<Expr>,
    configurations: IndexSet<Configuration, FxBuildHasher>,
    /// A row has an entry for each value of the terms, and then one for each way of leaving each
    /// lane.
    pub entries: Vec<Entry>,
    pub effects: Vec<Effect>,
    pub entrances: Vec<Entrance>,
}

impl Table {
    fn row_length(&self) -> usize {
        // Before the next tick, each lane may pass an attempt to a new one.
        self.column_of(2 * MOST_LANES, Leaving::Last)
    }

    pub fn column_of(&self, queue: usize, leaving: Leaving) -> usize {
        (1 << self.terms.len()) + 3 * queue + leaving as usize
    }

    pub fn configuration(&self, row: u32) -> &Configuration {
        &self.configurations[row as usize / self.row_length()]
    }

    /// Row 0 is the one without attempts.
    pub fn row_of(&mut self, configuration: Configuration) -> u32 {
        self.configurations.insert(Configuration::default());
        let row = self.configurations.insert_full(configuration).0 * self.row_length();
        self.entries
            .resize(self.configurations.len() * self.row_length(), UNKNOWN);
        row as u32
    }

    fn entrance(&mut self, effect: &Effect) -> Option<u32> {
        let ([(queue, 0, Origin::Age(age))], None, None) =
            (&effect.entrants[..], &effect.registers, &effect.queues)
        else {
            return None;
        };
        let entrance = Entrance {
            queue: *queue,
            age: age.ticks(),
        };
        if !self.entrances.contains(&entrance) && self.entrances.len() < MOST_ENTRANCES {
            self.entrances.push(entrance);
        }

        self.entrances
            .iter()
            .position(|&known| known == entrance)
            .map(|at| at as u32 + 1)
    }

    /// Only a tick's work can be left for later.
    pub fn entry(&mut self, (next, effect): (Configuration, Effect), is_tick: bool) -> Entry {
        let later = is_tick.then(|| self.entrance(&effect)).flatten();
        let flags = u32::from(!effect.fired.is_empty())
            | later.map_or(u32::from(effect.has_work()) * HAS_WORK, |number| {
                number << 1
            });
        let work = (self.effects.len() as u32) << FLAG_BITS | flags;
        self.effects
            .extend((flags & (FIRES | HAS_WORK) != 0).then_some(effect));
        Entry {
            row: self.row_of(next),
            work,
        }
    }

    pub fn is_full(&self) -> bool {
        self.entries.len() > MOST_ENTRIES || self.effects.len() > MOST_EFFECTS
    }

    /// Keeps only the terms.
    pub fn forget(&mut self) {
        *self = Self {
            terms: std::mem::take(&mut self.terms),
            ..Self::default()
        };
    }
}
