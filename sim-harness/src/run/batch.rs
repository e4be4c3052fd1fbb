//! Many cycles in one call, for as long as nothing happens but covers.

use rtlmon_frontend::PerAssertion;

use super::{Driver, End, Run};
use crate::model::{BatchLayout, Cue, Port};
use crate::simulator::Bits;
use crate::stimulus::Tapes;

/// A batch that ends sooner has cost more than it saved.
const WORTHWHILE: u64 = 16;
const LONGEST_PAUSE: u64 = 4_096;

/// It bears on speed alone, and is in no checkpoint.
#[derive(Default)]
pub(super) struct Batching {
    tapes: Tapes,
    masks: Vec<u64>,
    log: Vec<u64>,
    /// After short batches, single cycles run for a while that doubles.
    pause: u64,
    resumes_at: u64,
    last_length: u64,
}

fn mask_of(buses: &[Bits], (port, index): (Port, usize)) -> u64 {
    let words = buses
        .iter()
        .filter(|bits| bits.port == port)
        .flat_map(|bits| &bits.words);
    words
        .filter(|word| word.0 == index)
        .fold(0, |mask, word| mask | word.1)
}

impl Run<'_, '_, '_> {
    /// Runs at least one cycle, and none from `end` on. Covers that are hit go to `firings` or are
    /// added to `counts`.
    #[inline]
    pub fn cycles(&mut self, end: u64, counts: &mut PerAssertion<u64>) -> Result<(), End> {
        let is_steady = self.is_direct
            && self.simulator.foreseen.is_empty()
            && matches!(self.driver, Driver::Random)
            && self.progress.stimulus.is_flowing();
        if let Some(layout) = self
            .simulator
            .library
            .batch
            .as_ref()
            .filter(|_| is_steady && self.progress.cycle >= self.batching.resumes_at)
        {
            self.batch(layout, end, counts)?;
            if self.progress.cycle == end {
                return Ok(());
            }
        }

        self.cycle(|_| ())
    }

    #[inline(never)]
    fn batch(
        &mut self,
        layout: &BatchLayout,
        end: u64,
        counts: &mut PerAssertion<u64>,
    ) -> Result<(), End> {
        let simulator = self.simulator;
        let first = self.progress.cycle;
        let domain = &simulator.domains[simulator.main_domain];
        let half_period = simulator.clocks[0].1;
        let Batching {
            tapes,
            masks,
            log,
            last_length,
            ..
        } = &mut self.batching;

        masks.clear();
        masks.extend(layout.watched.iter().map(|&word| {
            let unseen = self
                .watched
                .iter()
                .filter(|own| (own.0, own.1) == word)
                .fold(0, |mask, own| mask | own.2);
            [
                &domain.fires,
                &domain.overflows,
                &domain.engages,
                &domain.constraints,
            ]
            .iter()
            .fold(0, |mask, buses| mask | mask_of(buses, word))
                & unseen
        }));

        let is_engaged = self
            .watched
            .iter()
            .all(|own| own.2 == 0 || Some(own.0) != simulator.nonvacuous);

        let progress = &mut self.progress;
        let mut result = Ok(());
        progress
            .stimulus
            .start_tapes(&simulator.program, &self.model, tapes);

        while result.is_ok() && progress.cycle < end {
            let expected = 2 * (progress.cycle - first + *last_length).max(WORTHWHILE);
            if !progress.stimulus.fill_tapes(
                &simulator.program,
                progress.cycle,
                expected.min(end - progress.cycle),
                tapes,
            ) {
                break;
            }

            let played;
            (played, result) = self.model.play(
                layout,
                &mut tapes.all,
                Cue {
                    masks,
                    is_engaged,
                    time: progress.cycle * 2 * half_period,
                    half_period,
                },
                log,
            );

            let rows = &log[..played.ticks * layout.logged.len()];
            for (column, &(port, index)) in layout
                .logged
                .iter()
                .enumerate()
                .filter(|_| played.ticks > 0)
            {
                match domain.fires.iter().find(|bits| bits.port == port) {
                    Some(covers) => count_hits(
                        rows,
                        (column, layout.logged.len()),
                        mask_of(&domain.fires, (port, index)),
                        |bit, hits| counts[covers.owners[index * 64 + bit]] += hits,
                    ),
                    None if Some(port) == simulator.probe => {
                        progress.past_probes[index] =
                            rows[rows.len() - layout.logged.len() + column]
                    }
                    None => {}
                }
            }

            progress.ticks[simulator.main_domain] += played.ticks as u64;
            progress.cycle += played.edges as u64;
            if !tapes.all.iter().any(|tape| tape.has_ended()) {
                break;
            }
        }

        progress.time = (2 * progress.cycle - 1) * half_period;
        progress
            .stimulus
            .leave_tapes(&simulator.program, &mut self.model, tapes);
        let batching = &mut self.batching;
        batching.last_length = progress.cycle - first;

        let is_short = batching.last_length < WORTHWHILE && progress.cycle < end;
        batching.pause = if is_short {
            (2 * batching.pause + 1).min(LONGEST_PAUSE)
        } else {
            0
        };
        batching.resumes_at = progress.cycle + batching.pause;
        Ok(result?)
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
