//! States that differ only in a count.
//!
//! Away from a repetition's bounds, a derivative does not depend on how many iterations are done.
//! One state then stands for a whole run of them, which gives the offline checker its deadline
//! queues and lets hardware skip the middle of a long range.

use itertools::Itertools;
use rtlmon_frontend::ast::Extent;

use super::rewrite::Rewrite;
use super::tables::{Automaton, State};
use super::terms::{Repeat, Seq};

/// Smaller counts are part of a state's shape. After a step they are still below `FIRST_COUNT`.
const MOVING_FROM: u32 = 4;
const FIRST_COUNT: u32 = MOVING_FROM + 1;
const SHORTEST_RUN: u32 = 8;

/// A state whose counts are all `count`, and which steps alike for every count from `first` to
/// `last`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Counted {
    pub count: u32,
    pub first: u32,
    pub last: u32,
}

fn is_moving(repeat: &Repeat, from: u32) -> bool {
    repeat.done >= from && (repeat.max.is_some() || repeat.done < repeat.min)
}

impl Automaton {
    fn repeats_in(&mut self, state: State) -> Vec<Repeat> {
        let mut repeats = Vec::new();
        let mut note = |repeat: Repeat| {
            repeats.push(repeat);
            repeat.done
        };
        self.rewrite_state(
            state,
            &mut Rewrite {
                source: None,
                value: &mut |value| value,
                count: &mut note,
            },
        );
        repeats
    }

    pub fn counted(&mut self, state: State) -> Option<Counted> {
        if self.has_locals {
            return None;
        }
        self.counted_with_values(state)
    }

    /// As [`Self::counted`], for a caller that keeps each attempt's values while it counts.
    pub fn counted_with_values(&mut self, state: State) -> Option<Counted> {
        // Whether an intersection can still match depends on every count.
        if self.has_intersect {
            return None;
        }

        let moving = self
            .repeats_in(state)
            .into_iter()
            .filter(|repeat| is_moving(repeat, MOVING_FROM))
            .collect_vec();
        let count = moving
            .iter()
            .map(|repeat| repeat.done)
            .all_equal_value()
            .ok()?;

        let mut first = FIRST_COUNT;
        let mut last = u32::MAX;
        for repeat in moving {
            let (from, before) = if count < repeat.min {
                (0, repeat.min)
            } else {
                (repeat.min, repeat.max?)
            };
            first = first.max(from);
            last = last.min(before.saturating_sub(2));
        }

        ((first..=last).contains(&count) && last - first >= SHORTEST_RUN).then_some(Counted {
            count,
            first,
            last,
        })
    }

    /// Whether the successor of a counted state still has one of its counts.
    pub fn keeps_count(&mut self, successor: State) -> bool {
        self.repeats_in(successor)
            .iter()
            .any(|repeat| is_moving(repeat, FIRST_COUNT))
    }

    /// Adds to the counts of a counted state, or to those that its successor kept.
    pub fn shifted(&mut self, state: State, by: i64) -> State {
        let mut shift = |repeat: Repeat| {
            (i64::from(repeat.done)
                + if is_moving(&repeat, FIRST_COUNT) {
                    by
                } else {
                    0
                }) as u32
        };

        self.rewrite_state(
            state,
            &mut Rewrite {
                source: None,
                value: &mut |value| value,
                count: &mut shift,
            },
        )
    }

    /// The repetition that does most to make the automaton large: the one that the newest state
    /// follows most copies of, or else the one that has counted furthest.
    pub fn largest_part(&mut self) -> Option<Extent> {
        let key = |repeat: &Repeat| (repeat.body, repeat.min, repeat.max);
        let copies = self
            .repeats_in(State(self.states.len() as u32 - 1))
            .into_iter()
            .unique()
            .map(|repeat| key(&repeat))
            .counts();

        let repeats = self.seqs.iter().filter_map(|seq| {
            if let Seq::Repeat(repeat) = seq {
                Some(repeat)
            } else {
                None
            }
        });

        let written = repeats.filter(|repeat| self.origins.contains_key(&key(repeat)));
        let largest = written.max_by_key(|repeat| {
            (
                copies.get(&key(repeat)).filter(|&&copies| copies > 1),
                repeat.done,
            )
        })?;
        self.origins.get(&key(largest)).copied()
    }
}
