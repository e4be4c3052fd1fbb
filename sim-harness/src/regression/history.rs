//! The checkpoints that a seed keeps, so that a failure can be replayed from near it.
//!
//! They are thinned so that their gaps grow with their age. A long run then holds few, and an old
//! attempt can still be seen whole.

use std::sync::Arc;

use rtlmon_automata::Failure;
use rtlmon_frontend::AssertionId;

use crate::engine::{Checkpoint, Run};
use crate::stimulus::Stimulus;

/// The fewest cycles between checkpoints. A window reaches back at least as far.
pub(super) const INTERVAL: u64 = 1_024;
/// A large model is saved less often, so that saving stays a small part of the run.
const BYTES_PER_CYCLE: u64 = 8;

/// A checkpoint, with the assertions that had attempts in flight at it.
pub(super) struct Mark<S> {
    pub checkpoint: Checkpoint<S>,
    pub active: Vec<AssertionId>,
}

/// From the oldest to the newest. The first is that of cycle 0.
pub(super) type Marks<S> = Arc<Vec<Arc<Mark<S>>>>;

/// A failure, with the way back to it.
#[derive(Clone)]
pub(super) struct Listed<S> {
    pub failure: Failure,
    /// How many cycles of the first clock it takes to get past the failure.
    pub main_cycles: u64,
    pub way_back: Marks<S>,
}

pub(super) struct History<S> {
    marks: Marks<S>,
    /// When the next is due.
    pub next_cycle: u64,
}

/// One that can go, among checkpoints of these ages. The oldest and the newest three stay.
fn crowded(count: usize, age: impl Fn(usize) -> u64) -> Option<usize> {
    (1..count.saturating_sub(3)).find(|&at| age(at - 1) <= 2 * age(at + 1))
}

impl<S: Stimulus> History<S> {
    pub fn new() -> Self {
        Self {
            marks: Arc::default(),
            next_cycle: 0,
        }
    }

    #[inline]
    pub fn record_if_due(&mut self, run: &mut Run<S>) {
        if run.progress.cycle == self.next_cycle {
            self.record(run);
        }
    }

    #[cold]
    fn record(&mut self, run: &mut Run<S>) {
        let now = run.progress.cycle;
        let checkpoint = run.checkpoint();
        let active = run.engine.monitors.active.set_in(&run.model);
        self.next_cycle = now + INTERVAL.max(checkpoint.size() as u64 / BYTES_PER_CYCLE);

        let marks = Arc::make_mut(&mut self.marks);
        marks.push(Mark { checkpoint, active }.into());
        if let Some(at) = crowded(marks.len(), |at| now - marks[at].checkpoint.progress.cycle) {
            marks.remove(at);
        }
    }

    pub fn snapshot(&self) -> Marks<S> {
        self.marks.clone()
    }
}

#[cfg(test)]
mod tests {
    use super::crowded;

    #[test]
    fn few_checkpoints_are_kept_and_one_is_near_any_age() {
        let mut kept: Vec<u64> = Vec::new();
        for now in 0..100_000 {
            kept.push(now);
            if let Some(at) = crowded(kept.len(), |at| now - kept[at]) {
                kept.remove(at);
            }
        }

        let ages: Vec<u64> = kept.iter().map(|cycle| 99_999 - cycle).collect();
        assert_eq!(kept[0], 0);
        assert!(kept.len() < 50, "{} are kept", kept.len());
        for pair in ages.windows(2) {
            assert!(pair[0] <= 2 * pair[1] + 1, "the gap between {pair:?}");
        }
    }
}
