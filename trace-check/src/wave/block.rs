//! A run of time steps, kept by variable, so that the checker can work on whole columns.

use rtlmon_frontend::Value;

#[derive(Debug, Clone, Copy)]
pub struct Change {
    pub step: u32,
    /// If the value needs more than 64 bits or has X or Z bits: its place among the block's rare
    /// values, from 1.
    rare: u32,
    bits: u64,
}

impl Change {
    #[inline(always)]
    pub(crate) fn plain(step: u32, bits: u64) -> Self {
        Self {
            step,
            rare: 0,
            bits,
        }
    }

    /// The value, unless it is rare.
    #[inline(always)]
    pub(crate) fn bits(&self) -> u64 {
        self.bits
    }

    pub(crate) fn is_rare(&self) -> bool {
        self.rare != 0
    }
}

#[derive(Debug, Clone, Default)]
pub struct Block {
    /// The time of each step.
    pub times: Vec<u64>,
    /// Each slot's changes, in order. Of several in one step, the last counts.
    pub changes: Vec<Vec<Change>>,
    /// The steps before which part of the run was not recorded.
    pub gaps: Vec<u32>,
    rare: Vec<Value>,
}

impl Block {
    /// One step at time 0.
    pub(crate) fn new(slots: usize) -> Self {
        Self {
            times: vec![0],
            changes: vec![Vec::new(); slots],
            ..Self::default()
        }
    }

    /// Leaves no step.
    pub(crate) fn clear(&mut self) {
        self.times.clear();
        self.changes.iter_mut().for_each(Vec::clear);
        self.gaps.clear();
        self.rare.clear();
    }

    #[inline]
    pub(crate) fn last_step(&self) -> u32 {
        self.times.len() as u32 - 1
    }

    #[inline]
    pub(crate) fn now(&self) -> u64 {
        self.times[self.times.len() - 1]
    }

    pub(crate) fn has_rare(&self) -> bool {
        !self.rare.is_empty()
    }

    pub(crate) fn push(&mut self, slot: usize, step: u32, value: Value) {
        let change = match value.to_u64() {
            Some(bits) => Change::plain(step, bits),
            None => {
                // A few bytes can say that a wide bus is all X, so those are not kept again and
                // again.
                self.rare
                    .extend((self.rare.last() != Some(&value)).then_some(value));
                Change {
                    step,
                    rare: self.rare.len() as u32,
                    bits: 0,
                }
            }
        };
        self.changes[slot].push(change);
    }

    fn rare(&self, change: &Change) -> Option<&Value> {
        change
            .rare
            .checked_sub(1)
            .map(|index| &self.rare[index as usize])
    }

    pub fn value(&self, change: &Change, width: u32) -> Value {
        self.rare(change)
            .cloned()
            .unwrap_or_else(|| Value::new(width, change.bits))
    }

    /// As [`Value::word`].
    pub(crate) fn word(&self, change: &Change, index: usize) -> (u64, u64) {
        self.rare(change)
            .map_or((if index == 0 { change.bits } else { 0 }, 0), |value| {
                value.word(index)
            })
    }

    /// Recording stops. What changes until it starts again belongs to one new step, whose time
    /// moves on.
    pub(crate) fn begin_gap(&mut self) {
        self.times.push(self.now());
        self.gaps.push(self.last_step());
    }

    /// Moves the last step, which may yet get more changes, to `open`.
    pub(crate) fn split_last(&mut self, open: &mut Block) {
        let step = self.last_step();
        open.clear();
        open.times.extend(self.times.pop());
        open.gaps
            .extend(self.gaps.pop_if(|gap| *gap == step).map(|_| 0));

        for slot in 0..self.changes.len() {
            let Some(last) = self.changes[slot].pop_if(|change| change.step == step) else {
                continue;
            };
            while self.changes[slot]
                .pop_if(|change| change.step == step)
                .is_some()
            {}
            match self.rare(&last) {
                Some(value) => open.push(slot, 0, value.clone()),
                None => open.changes[slot].push(Change::plain(0, last.bits)),
            }
        }
    }
}
