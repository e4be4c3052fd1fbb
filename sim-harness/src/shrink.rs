//! Finds a short stimulus that fails the same assertion.
//!
//! It leaves out cycles' random numbers, not their input values. The bench and the assumptions then
//! make a legal stimulus of what remains, where cutting values would break handshakes and packets.

use rtlmon_frontend::AssertionId;
use rtlmon_support::Result;

use crate::run::{Driver, Run, Tick};
use crate::{Record, Simulator};

/// A failure that needs more cycles than this gets no record.
const LONGEST_RECORD: u64 = 1 << 20;
/// The work spent on one failure, as cycles times bytes of the design's text, and the bounds of
/// those cycles.
const EFFORT: u64 = 40_000_000_000;
const CYCLES_TRIED: (u64, u64) = (20_000, 3_000_000);
/// What a new model costs, in cycles.
const START_COST: u64 = 200;

impl Simulator<'_, '_> {
    /// How many of the cycles it takes until the assertion fails. `before_edge` sees each.
    fn cycles_to_fail(
        &self,
        assertion: AssertionId,
        seed: u64,
        (driver, cycles): (Driver, usize),
        mut before_edge: impl FnMut(&Run),
    ) -> Result<Option<usize>> {
        let mut run = Run::new(self, seed, driver)?;
        run.model.mute();
        for cycle in 1..=cycles {
            let result = run.cycle(&mut before_edge);
            if run
                .firings
                .drain(..)
                .any(|firing| firing.assertion == assertion)
            {
                return Ok(Some(cycle));
            }
            if result.is_err() {
                break;
            }
        }

        Ok(None)
    }

    /// The assertion fails within the first `cycles` of `seed`.
    pub(crate) fn shrink(
        &self,
        assertion: AssertionId,
        seed: u64,
        cycles: u64,
    ) -> Result<Option<Record>> {
        let size: usize = self.attached.files.iter().map(|file| file.text.len()).sum();
        let start_cost = if self.library.is_private() {
            100 * START_COST
        } else {
            START_COST
        };

        let mut budget = (EFFORT / size as u64).clamp(CYCLES_TRIED.0, CYCLES_TRIED.1);
        let attempt = |mut numbers: Vec<Tick>| -> Result<Option<Vec<Tick>>> {
            let needed = self.cycles_to_fail(
                assertion,
                seed,
                (Driver::Chosen(&numbers), numbers.len()),
                |_| (),
            )?;
            numbers.truncate(needed.unwrap_or(0));
            Ok(needed.map(|_| numbers))
        };

        let lengths = (3..)
            .map(|power| cycles.min(1 << power))
            .take_while(|&length| length <= LONGEST_RECORD);
        let mut endings =
            itertools::Itertools::take_while_inclusive(lengths, |&length| length < cycles);
        let found = endings.find_map(|length| {
            attempt(
                (cycles - length..cycles)
                    .map(|number| Tick {
                        number,
                        slots: Default::default(),
                    })
                    .collect(),
            )
            .transpose()
        });
        let Some(mut shortest) = found.transpose()? else {
            return Ok(None);
        };

        // From here on a beat keeps its values when cycles before it go.
        let mut slots = Vec::new();
        self.cycles_to_fail(
            assertion,
            seed,
            (Driver::Chosen(&shortest), shortest.len()),
            |run| slots.push(run.progress.stimulus.slots()),
        )?;
        shortest
            .iter_mut()
            .skip(1)
            .zip(slots)
            .for_each(|(tick, slots)| tick.slots = slots);

        let mut chunk = shortest.len().div_ceil(2);
        while chunk > 0 {
            let mut start = 0;
            let before = shortest.len();
            while start + chunk < shortest.len() && budget > 0 {
                budget = budget.saturating_sub(shortest.len() as u64 + start_cost);
                let mut shorter =
                    attempt([&shortest[..start], &shortest[start + chunk..]].concat())?;
                // A packet and the gap after it can only go together, and may have any length.
                if shorter.is_none() && chunk == 1 && start > 0 && !self.plan.streams.is_empty() {
                    shorter = attempt(shortest[start..].to_vec())?;
                    start = if shorter.is_some() { 0 } else { start };
                }
                match shorter {
                    Some(shorter) => shortest = shorter,
                    None => start += chunk,
                }
            }

            chunk = if chunk == 1 && shortest.len() < before {
                1
            } else {
                chunk / 2
            };
        }

        let mut record = Record::new(self, &self.design.assertions[assertion].name, seed);
        self.cycles_to_fail(
            assertion,
            seed,
            (Driver::Chosen(&shortest), shortest.len()),
            |run| record.push(self, &run.model),
        )?;

        // With several clocks, steering may change an input within a cycle, which a record cannot
        // hold.
        let replayed = self.cycles_to_fail(
            assertion,
            seed,
            (Driver::Recorded(&record.script(self)?), shortest.len()),
            |_| (),
        )?;
        Ok(replayed.filter(|_| record.cycles() > 0).map(|_| record))
    }
}
