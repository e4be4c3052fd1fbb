//! The end of `event ##1 kept[*min:max]`, which is what every past operator of an `.mtl` file
//! becomes.
//!
//! Of the events that are old enough, only the newest matters, so this needs no attempts at all.

use rtlmon_frontend::{Expr, Range, Sequence};

use super::column::{Column, Delay};
use super::evaluate::Context;

/// A longer wait is left to attempts, which take no memory while there is no event.
const LONGEST_WAIT: u32 = 1 << 16;
const NEVER: u64 = u64::MAX / 2;

pub(super) struct Since {
    event: Expr,
    kept: Expr,
    min: u64,
    max: u64,
    waiting: Delay,
    /// The ticks since the newest event that is old enough, and since `kept` last failed.
    event_age: u64,
    break_age: u64,
    events: Vec<u64>,
}

impl Since {
    pub fn of(sequence: &Sequence, copy_of: impl Fn(Expr) -> Expr) -> Option<Self> {
        let Sequence::Delay(
            Some(event),
            Range {
                min: 1,
                max: Some(1),
                ..
            },
            rest,
        ) = sequence
        else {
            return None;
        };
        let (Sequence::Boolean(event), Sequence::Repeat(kept, Range { min, max, .. })) =
            (&**event, &**rest)
        else {
            return None;
        };
        let (Sequence::Boolean(kept), ..=LONGEST_WAIT) = (&**kept, *min) else {
            return None;
        };
        Some(Self {
            event: copy_of(*event),
            kept: copy_of(*kept),
            min: (*min).into(),
            max: max.map_or(NEVER - 1, u64::from),
            waiting: Delay::new(0, *min as usize),
            event_age: NEVER,
            break_age: 0,
            events: Vec::new(),
        })
    }

    pub fn clear(&mut self) {
        (self.waiting, self.event_age) = (Delay::new(0, self.min as usize), NEVER);
    }

    pub fn run(&mut self, context: &mut Context, out: &mut Column) {
        let [event, kept] = context.columns([self.event, self.kept]);
        let out = out.bits_mut();
        event.truths(&mut self.events);
        self.waiting.run(&self.events, out);
        kept.truths(&mut self.events);
        let mut event_age = self.event_age;
        let mut break_age = self.break_age;
        for (word, &kept) in out.iter_mut().zip(&self.events) {
            event_age = std::hint::select_unpredictable(*word != 0, self.min, event_age + 1);
            break_age = (break_age + 1) & kept.wrapping_neg();
            *word = u64::from((event_age <= self.max) & (event_age <= break_age));
        }
        (self.event_age, self.break_age) = (event_age, break_age);
    }
}
