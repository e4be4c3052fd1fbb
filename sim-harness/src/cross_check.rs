//! Holds a model's short cuts to plain `eval()`, once for each design and bench.
//!
//! The short cuts rest on a reading of Verilator's C++, and a design may come that the reading gets
//! wrong. So the same seeds run both ways, and a short cut that changes a port, a firing or any
//! signal's value is not used.

use itertools::Itertools;
use rtlmon_frontend::{AssertionId, PerAssertion};
use rtlmon_monitor_gen::Bus;
use rtlmon_support::{Diagnostic, Result, ti_vec};

use crate::Simulator;
use crate::model::{Port, ShortCuts};
use crate::run::{Driver, Run};

/// The cycles of each trial. All signals are compared only at a trial's end, so there are several.
const TRIALS: [u64; 5] = [11, 47, 199, 797, 3_001];
/// How many cycles may go into a batch between two looks at the ports.
const STRETCHES: [u64; 6] = [0, 0, 37, 0, 5, 301];

/// All that a trial shows of a run.
#[derive(Default, PartialEq)]
struct Observed {
    /// Their words, before some of the edges.
    ports: Vec<u64>,
    /// For each assertion, how often it has fired, and the cycles on which it has failed.
    counts: PerAssertion<u64>,
    failures: Vec<(AssertionId, u64)>,
    has_engaged: PerAssertion<bool>,
    has_overflowed: PerAssertion<bool>,
    cycles: u64,
    /// Every signal on the last cycle, as VCD. It is empty if the run ended early.
    signals: String,
}

impl Simulator<'_, '_> {
    /// Turns off the short cuts that disagree with `eval()`.
    pub(crate) fn cross_check(&mut self) -> Result<()> {
        let offered = ShortCuts {
            clocking: self.is_direct(),
            checkpoints: self.library.can_save,
        };
        if offered == ShortCuts::NONE {
            return Ok(());
        }

        let identity = self.identity();
        let sound = match self.library.recall(&identity) {
            Some(sound) => sound,
            None => self
                .find_sound(offered)
                .inspect(|&sound| self.library.remember(&identity, sound))?,
        };
        self.library.allow(sound);
        self.has_disagreed = sound != offered;
        if !sound.checkpoints {
            self.foreseen.clear();
        }
        Ok(())
    }

    fn find_sound(&mut self, offered: ShortCuts) -> Result<ShortCuts> {
        // Looking ahead takes checkpoints, and would make each cycle cost several.
        let foreseen = std::mem::take(&mut self.foreseen);
        let plain = self.trials(ShortCuts::NONE)?;

        let candidates = [
            offered,
            ShortCuts {
                clocking: false,
                ..offered
            },
            ShortCuts {
                checkpoints: false,
                ..offered
            },
        ];

        let mut sound = ShortCuts::NONE;
        for candidate in candidates
            .into_iter()
            .unique()
            .filter(|&candidate| candidate != ShortCuts::NONE)
        {
            if self.trials(candidate)? == plain {
                sound = candidate;
                break;
            }
        }

        self.foreseen = foreseen;
        Ok(sound)
    }

    fn trials(&mut self, short_cuts: ShortCuts) -> Result<Vec<Observed>> {
        self.library.allow(short_cuts);
        (1..)
            .zip(TRIALS)
            .map(|(seed, cycles)| self.trial(seed, cycles))
            .collect()
    }

    fn muted_run(&self, seed: u64) -> Result<Run<'_, '_, '_>> {
        let mut run = Run::new(self, seed, Driver::Random)?;
        run.model.mute();
        Ok(run)
    }

    fn trial(&self, seed: u64, cycles: u64) -> Result<Observed> {
        // A batch does not keep up the vacuity outputs of assertions that have engaged.
        let compared = self
            .library
            .ports
            .iter()
            .positions(|port| port.name != Bus::Nonvacuous.port());
        let words = self.library.words_of(compared.map(Port));
        let mut seen = Observed {
            counts: ti_vec![0; self.design.assertions.len()],
            ..Observed::default()
        };
        let mut run = self.muted_run(seed)?;
        let mut spare = self.muted_run(!seed)?;

        let mut result = Ok(());
        for (turn, stretch) in STRETCHES.iter().cycle().enumerate() {
            let end = cycles.min(run.progress.cycle + stretch);
            while result.is_ok() && run.progress.cycle < end {
                result = run.cycles(end, &mut seen.counts);
            }

            let look = |run: &Run| {
                seen.ports.extend(
                    words
                        .iter()
                        .map(|&(port, index)| run.model.word(port, index)),
                )
            };
            result = result.and_then(|()| run.cycle(look));
            self.take_firings(&mut run, &mut seen);
            if result.is_err() || run.progress.cycle >= cycles {
                break;
            }

            // The run goes on in another model, which has only what the checkpoint holds.
            if self.library.can_save && turn % 4 == 3 {
                let checkpoint = run.checkpoint();
                run.exchange_models(&mut spare);
                run.roll_back(&checkpoint);
            }
        }

        if result.is_ok() {
            seen.signals = self.last_signals(&mut run)?;
        }
        Ok(Observed {
            cycles: run.progress.cycle,
            has_engaged: run.has_engaged,
            has_overflowed: run.has_overflowed,
            ..seen
        })
    }

    fn take_firings(&self, run: &mut Run, seen: &mut Observed) {
        for firing in run.firings.drain(..) {
            seen.counts[firing.assertion] += 1;
            // A batch only counts covers.
            if !self.design.assertions[firing.assertion].kind.is_cover() {
                seen.failures.push((firing.assertion, firing.cycle));
            }
        }
    }

    /// Traces one more cycle.
    fn last_signals(&self, run: &mut Run) -> Result<String> {
        let directory = std::env::temp_dir();
        let file =
            tempfile::NamedTempFile::new().map_err(Diagnostic::io("write in", &directory))?;
        run.start_trace(file.path())?;
        _ = run.cycle(|_| ());
        run.model
            .end_trace()
            .map_err(Diagnostic::io("write", file.path()))?;

        let text = std::fs::read(file.path()).map_err(Diagnostic::io("read", file.path()))?;
        let text = String::from_utf8_lossy(&text);
        // The header may have a date.
        Ok(text
            .split_once("$enddefinitions")
            .map_or("", |parts| parts.1)
            .to_owned())
    }
}
