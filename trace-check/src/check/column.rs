//! An expression's values on each tick of a window.

use std::collections::VecDeque;

use rtlmon_frontend::Value;

/// One 64-bit word of each value, in the two planes of [`Value::word`].
#[derive(Debug, Clone, Default)]
pub(super) struct Limb {
    pub bits: Vec<u64>,
    /// Empty if every bit is known.
    pub unknown: Vec<u64>,
}

impl Limb {
    #[inline]
    pub fn word(&self, tick: usize) -> (u64, u64) {
        (
            self.bits[tick],
            self.unknown.get(tick).copied().unwrap_or(0),
        )
    }

    /// Restores the rule that a plane of zeros is empty.
    pub fn settle(&mut self) {
        if self.unknown.iter().all(|&word| word == 0) {
            self.unknown.clear();
        }
    }
}

/// The least significant limb first. No bit above the width is set.
#[derive(Debug, Clone, Default)]
pub(super) struct Column(pub Vec<Limb>);

pub(super) fn limb_count(width: u32) -> usize {
    width.div_ceil(64).max(1) as usize
}

impl Column {
    /// Makes room for known values, whose bits the caller then writes.
    #[inline]
    pub fn reset(&mut self, width: u32, ticks: usize) {
        self.0.resize_with(limb_count(width), Limb::default);
        for limb in &mut self.0 {
            limb.bits.resize(ticks, 0);
            limb.unknown.clear();
        }
    }

    pub fn fill(&mut self, value: &Value, ticks: usize) {
        self.reset(value.width(), ticks);
        for (index, limb) in self.0.iter_mut().enumerate() {
            let (bits, unknown) = value.word(index);
            limb.bits.fill(bits);
            limb.unknown
                .resize(if unknown == 0 { 0 } else { ticks }, unknown);
        }
    }

    pub fn ticks(&self) -> usize {
        self.0.first().map_or(0, |limb| limb.bits.len())
    }

    /// The lowest limb's.
    #[inline]
    pub fn bits(&self) -> &[u64] {
        &self.0[0].bits
    }

    pub fn bits_mut(&mut self) -> &mut [u64] {
        &mut self.0[0].bits
    }

    pub fn is_known(&self) -> bool {
        self.0.iter().all(|limb| limb.unknown.is_empty())
    }

    pub fn is_known_at(&self, tick: usize) -> bool {
        self.0.iter().all(|limb| limb.word(tick).1 == 0)
    }

    /// Whether a one-bit value is 1.
    #[inline]
    pub fn holds(&self, tick: usize) -> bool {
        self.0[0].word(tick) == (1, 0)
    }

    #[inline]
    pub fn value(&self, tick: usize, width: u32) -> Value {
        Value::from_words(width, |index| self.0[index].word(tick))
    }

    /// 1 for each tick on which a one-bit value is 1.
    pub fn truths(&self, out: &mut Vec<u64>) {
        self.0[0].bits.clone_into(out);
        out.iter_mut()
            .zip(&self.0[0].unknown)
            .for_each(|(bits, unknown)| *bits &= !unknown);
    }

    pub fn tail(&self, from: usize) -> Self {
        let tail = |plane: &[u64]| plane.get(from..).unwrap_or_default().to_vec();
        Self(
            self.0
                .iter()
                .map(|limb| Limb {
                    bits: tail(&limb.bits),
                    unknown: tail(&limb.unknown),
                })
                .collect(),
        )
    }

    pub fn set(&mut self, tick: usize, word: impl Fn(usize) -> (u64, u64)) {
        for (index, limb) in self.0.iter_mut().enumerate() {
            let (bits, unknown) = word(index);
            limb.bits[tick] = bits;
            if unknown != 0 || !limb.unknown.is_empty() {
                limb.unknown.resize(limb.bits.len(), 0);
                limb.unknown[tick] = unknown;
            }
        }
    }
}

/// A queue of words that starts full of one word, at no cost however deep it is.
#[derive(Clone)]
pub(super) struct Delay {
    first: u64,
    /// How many times `first` is still to come out.
    repeats: usize,
    queue: VecDeque<u64>,
}

impl Delay {
    pub fn new(first: u64, depth: usize) -> Self {
        Self {
            first,
            repeats: depth,
            queue: VecDeque::new(),
        }
    }

    pub fn front(&self) -> u64 {
        if self.repeats > 0 {
            self.first
        } else {
            self.queue[0]
        }
    }

    /// Whether only zeros can come out until something else goes in.
    pub fn is_clear(&self) -> bool {
        self.first == 0 && self.queue.is_empty()
    }

    pub fn step(&mut self, word: u64) {
        self.queue.push_back(word);
        match self.repeats.checked_sub(1) {
            Some(repeats) => self.repeats = repeats,
            None => _ = self.queue.pop_front(),
        }
    }

    /// A step for each word of `input`. `output` gets the front before each.
    #[inline(always)]
    pub fn run(&mut self, input: &[u64], output: &mut [u64]) {
        let (repeated, output) = output.split_at_mut(self.repeats.min(input.len()));
        repeated.fill(self.first);
        self.repeats -= repeated.len();
        let (queued, direct) = output.split_at_mut(self.queue.len().min(output.len()));
        let (older, newer) = self.queue.as_slices();
        let (from_older, from_newer) = queued.split_at_mut(older.len().min(queued.len()));
        from_older.copy_from_slice(&older[..from_older.len()]);
        from_newer.copy_from_slice(&newer[..from_newer.len()]);
        self.queue.drain(..queued.len());
        direct.copy_from_slice(&input[..direct.len()]);
        self.queue.extend(&input[direct.len()..]);
    }
}
