//! Many cycles in one call, for as long as nothing happens but covers.

use rtlmon_frontend::PerAssertion;

use super::monitors::Domain;
use super::run::{Batching, End, LookAhead, Run};
use crate::model::{BatchLayout, BatchStart, Interruption};
use crate::stimulus::Stimulus;

/// A batch that ends sooner has cost more than it saved.
const WORTHWHILE: u64 = 16;
const LONGEST_PAUSE: u64 = 4_096;

impl Batching {
    /// `is_cut` says that something else than the run's end has ended the batch.
    fn note(&mut self, first: u64, next: u64, is_cut: bool) {
        self.last_length = next - first;
        self.pause = match is_cut && self.last_length < WORTHWHILE {
            true => (2 * self.pause + 1).min(LONGEST_PAUSE),
            false => 0,
        };
        self.resumes_at = next + self.pause;
    }
}

impl<'e, S: Stimulus> Run<'e, S> {
    /// Runs at least one cycle, and none from `end` on. Covers that are hit go to `firings` or are
    /// added to `counts`.
    #[inline]
    pub fn cycles(&mut self, end: u64, counts: &mut PerAssertion<u64>) -> Result<(), End> {
        if self.is_direct
            && self.progress.cycle >= self.batching.resumes_at
            && matches!(self.look_ahead, LookAhead::Off)
            && self.progress.stimulus.can_tape()
            && let Some(layout) = &self.engine.library.batch
        {
            self.batch(layout, end, counts)?;
            if self.progress.cycle == end {
                return Ok(());
            }
        }
        self.cycle(|_| ())
    }

    fn main_domain(&self) -> &'e Domain {
        let monitors = &self.engine.monitors;
        &monitors.domains[monitors.main_domain]
    }

    #[inline(never)]
    fn batch(
        &mut self,
        layout: &BatchLayout,
        end: u64,
        counts: &mut PerAssertion<u64>,
    ) -> Result<(), Interruption> {
        let first = self.progress.cycle;
        let is_engaged = self.choose_masks(layout);
        self.progress
            .stimulus
            .start_tapes(&self.model, &mut self.batching.tapes);

        let mut result = Ok(());
        while result.is_ok() && self.progress.cycle < end {
            // Rows that are not played are wasted, so tapes grow with the batch.
            let cycle = self.progress.cycle;
            let expected = 2 * (cycle - first + self.batching.last_length).max(WORTHWHILE);
            if !self.progress.stimulus.fill_tapes(
                cycle,
                expected.min(end - cycle),
                &mut self.batching.tapes,
            ) {
                break;
            }

            result = self.play(layout, is_engaged, counts);
            // With rows left on every tape, it is an output that has stopped the model.
            if !self.batching.tapes.iter().any(|tape| tape.has_ended()) {
                break;
            }
        }

        let progress = &mut self.progress;
        progress.time = (2 * progress.cycle - 1) * self.engine.clocks[0].half_period;
        progress
            .stimulus
            .leave_tapes(&mut self.model, &mut self.batching.tapes);
        self.batching
            .note(first, progress.cycle, progress.cycle < end);
        result
    }

    /// Chooses the output bits that end a batch. Says whether no vacuity bit is watched any more.
    fn choose_masks(&mut self, layout: &BatchLayout) -> bool {
        let domain = self.main_domain();
        self.batching.masks.clear();
        for &word in &layout.watched {
            self.batching
                .masks
                .push(domain.mask_of(word) & self.watched_in(word));
        }

        let domains = self.engine.monitors.domains.iter();
        let mut vacuity = domains.flat_map(|domain| domain.engages.words());
        vacuity.all(|own| self.watched_in(own.word) == 0)
    }

    /// Plays the tapes, and takes in the outputs that were logged.
    fn play(
        &mut self,
        layout: &BatchLayout,
        is_engaged: bool,
        counts: &mut PerAssertion<u64>,
    ) -> Result<(), Interruption> {
        let domain = self.main_domain();
        let half_period = self.engine.clocks[0].half_period;
        let Batching {
            tapes, masks, log, ..
        } = &mut self.batching;
        let start = BatchStart {
            masks,
            is_engaged,
            time: self.progress.cycle * 2 * half_period,
            half_period,
        };
        let (played, result) = self.model.play(layout, tapes, start, log);
        self.progress.ticks[self.engine.monitors.main_domain] += played.ticks as u64;
        self.progress.cycle += played.edges as u64;

        let stride = layout.logged.len();
        let rows = &log[..played.ticks * stride];
        for (column, &word) in layout
            .logged
            .iter()
            .enumerate()
            .filter(|_| played.ticks > 0)
        {
            match domain.fires.at(word) {
                Some(covers) => count_hits(rows, (column, stride), covers.mask, |bit, hits| {
                    counts[covers.owner(bit as u32)] += hits
                }),
                None => self
                    .progress
                    .stimulus
                    .observe_logged(word, rows[rows.len() - stride + column]),
            }
        }
        result
    }
}

/// Calls `add` with each of the masked bits that is 1 anywhere in a column, and how often it is.
fn count_hits(
    rows: &[u64],
    (column, stride): (usize, usize),
    mask: u64,
    mut add: impl FnMut(usize, u64),
) {
    const LOW_BITS: u64 = u64::from_le_bytes([1; 8]);
    // A bit of each byte is summed at once, over as many rows as a byte can count.
    for chunk in rows.chunks(255 * stride) {
        for shift in (0..8).filter(|shift| mask >> shift & LOW_BITS != 0) {
            let lane = |word: &u64| (word & mask) >> shift & LOW_BITS;
            let sums: u64 = if stride == 1 {
                chunk.iter().map(lane).sum()
            } else {
                chunk[column..].iter().step_by(stride).map(lane).sum()
            };
            let hits = sums
                .to_le_bytes()
                .into_iter()
                .enumerate()
                .filter(|(_, hits)| *hits > 0);
            hits.for_each(|(byte, hits)| add(8 * byte + shift, hits.into()));
        }
    }
}

#[cfg(test)]
mod tests {
    use rand::{Rng, SeedableRng};
    use rand_xoshiro::SplitMix64;

    use super::count_hits;

    #[test]
    fn hits_are_those_counted_bit_by_bit() {
        let mut random = SplitMix64::seed_from_u64(1);
        for stride in 1..4 {
            // Mostly ones, so that a byte's count would overflow past 255 rows.
            let word = |random: &mut SplitMix64| random.random::<u64>() | 0xff00_ffff;
            let rows: Vec<u64> = (0..700 * stride).map(|_| word(&mut random)).collect();
            let mask: u64 = random.random();
            let column = stride - 1;

            let mut counts = [0; 64];
            count_hits(&rows, (column, stride), mask, |bit, hits| {
                counts[bit] += hits
            });
            for (bit, count) in counts.into_iter().enumerate() {
                let bits = rows
                    .chunks(stride)
                    .map(|row| (row[column] & mask) >> bit & 1);
                assert_eq!(
                    count,
                    bits.sum::<u64>(),
                    "bit {bit} at a stride of {stride}"
                );
            }
        }
    }
}
