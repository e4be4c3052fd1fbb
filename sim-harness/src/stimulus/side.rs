//! A stream's side signals, such as `tuser`.
//!
//! They are drawn as any input is, but by the number of the beat and not of the cycle. So they hold
//! during a stall.

use smallvec::SmallVec;

use super::draws::Draws;
use super::input::{Bias, FreeInput, SHORTEST_PHASE, phase};

/// They take the last words of each of the stream's rows.
pub(super) struct SideSignals {
    inputs: Vec<FreeInput>,
    words: usize,
    /// Which of them is a `tstrb`. AXI-Stream lets it be 1 only where `tkeep` is, whose words come
    /// just before theirs.
    strobe: Option<usize>,
}

impl SideSignals {
    pub fn new(inputs: Vec<FreeInput>, strobe: Option<usize>) -> Self {
        Self {
            words: inputs.iter().map(FreeInput::words).sum(),
            inputs,
            strobe,
        }
    }

    pub fn words(&self) -> usize {
        self.words
    }

    /// Writes their words in each row after the first, for the slots from `first` on.
    #[inline]
    pub fn fill(&self, seed: Draws, first: u64, stride: usize, mut rows: &mut [u64]) {
        let mut slot = first;
        while self.words > 0 && rows.len() > stride {
            let next_phase = ((slot >> SHORTEST_PHASE) + 1) << SHORTEST_PHASE;
            let count = ((next_phase - slot) as usize).min(rows.len() / stride - 1);
            self.fill_within_phase(seed, slot, stride, &mut rows[..(1 + count) * stride]);
            rows = &mut rows[count * stride..];
            slot += count as u64;
        }
    }

    /// The same for one row, in its place.
    #[inline]
    pub fn advance(&self, seed: Draws, slot: u64, row: &mut [u64]) {
        if self.words > 0 {
            let mut rows = SmallVec::<[u64; 32]>::from_slice(row);
            rows.extend_from_slice(row);
            self.fill_within_phase(seed, slot, row.len(), &mut rows);
            row.copy_from_slice(&rows[row.len()..]);
        }
    }

    fn fill_within_phase(&self, seed: Draws, first: u64, stride: usize, rows: &mut [u64]) {
        let start = stride - self.words;
        let mut leanings = phase(seed, first);
        let mut offset = start;
        for (position, input) in self.inputs.iter().enumerate() {
            let is_strobe = self.strobe == Some(position);
            let bias = Bias::draw(input.width, &mut leanings);
            // A value that is masked afterwards must not depend on the one before it.
            let bias = if is_strobe && input.width > 1 {
                bias.on_every_draw()
            } else {
                bias
            };

            for index in 0..input.words() {
                let previous = rows[offset];
                input.fill_column(
                    &bias,
                    seed,
                    (first, index),
                    previous,
                    rows[stride + offset..].iter_mut().step_by(stride),
                );
                if is_strobe {
                    let keep = start - input.words() + index;
                    rows.chunks_exact_mut(stride)
                        .skip(1)
                        .for_each(|row| row[offset] &= row[keep]);
                }
                offset += 1;
            }
        }
    }
}
