//! From a failure back to a waveform: checkpoints, and replays from them with tracing on.
//!
//! The offline checker then reads the waveform. That confirms the failure, and gives its start and
//! its explanation.

use std::io::{Read, Seek, Write};
use std::sync::Arc;

use itertools::Itertools;
use rtlmon_automata::{Explanation, Failure, Verdict};
use rtlmon_frontend::{AssertionId, Schedule};
use rtlmon_monitor_gen::Bus;
use rtlmon_support::output::MARKER;
use rtlmon_support::{Diagnostic, Result};
use rtlmon_trace_check::{
    CheckOptions, Waveform, check, event_labels, window_comment, write_sequence,
};

use crate::Simulator;
use crate::run::{Checkpoint, Driver, End, Run, for_each_set};
use crate::simulator::Bits;

/// The fewest cycles between checkpoints. A window reaches back at least as far.
const INTERVAL: u64 = 1_024;
/// A large model is saved less often, so that saving stays a small part of the run.
const BYTES_PER_CYCLE: u64 = 8;

/// A checkpoint, with the assertions that had attempts in flight at it.
pub(crate) struct Mark {
    checkpoint: Checkpoint,
    active: Vec<AssertionId>,
}

/// A run's checkpoints, thinned so that their gaps grow with their age. The first is always kept.
pub(crate) struct History {
    marks: Arc<Vec<Arc<Mark>>>,
    /// When the next is due.
    pub next_cycle: u64,
    active: Vec<Bits>,
}

#[derive(Clone)]
pub(crate) struct Listed {
    pub failure: Failure,
    /// How many cycles of the first clock it takes to get past the failure.
    pub main_cycles: u64,
    pub way_back: Arc<Vec<Arc<Mark>>>,
}

/// The cycles up to a failure.
pub struct Window {
    pub assertion: AssertionId,
    pub failure: Failure,
    /// How many cycles a run needs to reach the failure.
    pub cycles_needed: u64,
    pub first_cycle: u64,
    /// Whether the offline checker finds the same failure in it.
    pub is_confirmed: bool,
    pub vcd: tempfile::NamedTempFile,
    /// The bench's events as a SEQUENCE file, if it names any.
    pub sequence: Option<String>,
    /// A shorter stimulus that fails the same assertion, with its whole waveform.
    pub shrunk: Option<(crate::Record, tempfile::NamedTempFile)>,
}

impl History {
    pub fn new(simulator: &Simulator) -> Self {
        let all = simulator.design.assertions.keys().collect_vec();
        Self {
            marks: Arc::default(),
            next_cycle: 0,
            active: simulator.bits(&[Bus::Active], &all),
        }
    }

    #[inline]
    pub fn record_if_due(&mut self, run: &mut Run) {
        if run.progress.cycle == self.next_cycle {
            self.record(run);
        }
    }

    #[cold]
    fn record(&mut self, run: &mut Run) {
        let now = run.progress.cycle;
        let mut mark = Mark {
            checkpoint: run.checkpoint(),
            active: Vec::new(),
        };
        for_each_set(&run.model, &self.active, |assertion| {
            mark.active.push(assertion)
        });
        self.next_cycle = now + INTERVAL.max(mark.checkpoint.size() as u64 / BYTES_PER_CYCLE);

        let marks = Arc::make_mut(&mut self.marks);
        marks.push(mark.into());
        let age = |mark: &Mark| now - mark.checkpoint.progress.cycle;
        if let Some(crowded) = (1..marks.len().saturating_sub(3))
            .find(|&at| age(&marks[at - 1]) <= 2 * age(&marks[at + 1]))
        {
            marks.remove(crowded);
        }
    }

    pub fn snapshot(&self) -> Arc<Vec<Arc<Mark>>> {
        self.marks.clone()
    }
}

type Replayed = (Vec<Failure>, Option<(Window, Option<Explanation>)>);

impl Simulator<'_, '_> {
    /// Gives each failure its start, and the first one its window and explanation.
    pub(crate) fn replay_all(
        &self,
        driver: Driver,
        assertion: AssertionId,
        mut listed: Vec<Listed>,
    ) -> Result<Replayed> {
        let Some(first) = listed.first() else {
            return Ok((Vec::new(), None));
        };

        let (mut window, verdict) = self.replay(driver, assertion, first, first.main_cycles)?;
        let seed = first.failure.seed.unwrap_or(0);
        if matches!(driver, Driver::Random) && self.data_inputs().next().is_some() {
            let traced = |record: crate::Record| -> Result<_> {
                let vcd = self.trace(
                    Driver::Recorded(&record.script(self)?),
                    None,
                    seed,
                    record.cycles(),
                )?;
                Ok((record, vcd))
            };
            window.shrunk = self
                .shrink(assertion, seed, first.main_cycles)?
                .map(traced)
                .transpose()?;
        }

        let explanation = verdict.explanation.map(|explanation| Explanation {
            failure: window.failure,
            ..explanation
        });
        listed[0].failure = window.failure;

        let is_near = |a: &Listed, b: &Listed| {
            a.failure.seed == b.failure.seed && b.main_cycles - a.main_cycles <= 2 * INTERVAL
        };
        let is_clocked = matches!(
            self.design.assertions[assertion].schedule,
            Schedule::Clocked(_)
        );
        for cluster in listed[1..].chunk_by_mut(is_near) {
            let found = if is_clocked {
                self.replay(
                    driver,
                    assertion,
                    &cluster[0],
                    cluster[cluster.len() - 1].main_cycles,
                )?
                .1
                .failures
            } else {
                Vec::new()
            };

            for Listed { failure, .. } in cluster {
                let twin = found
                    .binary_search_by_key(&failure.cycle, |found| found.cycle)
                    .ok();
                failure.start_cycle = if is_clocked {
                    twin.and_then(|twin| found[twin].start_cycle)
                } else {
                    Some(failure.cycle)
                };
            }
        }

        Ok((
            listed.into_iter().map(|listed| listed.failure).collect(),
            Some((window, explanation)),
        ))
    }

    /// The checkpoints from which the failing attempt is seen whole, the latest first.
    fn starting_points<'l>(
        &self,
        assertion: AssertionId,
        listed: &'l Listed,
    ) -> impl Iterator<Item = &'l Checkpoint> {
        let written = &self.design.assertions[assertion];
        let domain = self.domains.iter().position(|domain| {
            self.design
                .describe(written.schedule)
                .is_some_and(|clock| domain.names.contains(&clock))
        });

        let tick = move |mark: &Mark| {
            domain.map_or(mark.checkpoint.progress.cycle, |domain| {
                mark.checkpoint.progress.ticks[domain]
            })
        };
        let last_idle = listed
            .way_back
            .iter()
            .rfind(|mark| !mark.active.contains(&assertion))
            .map_or(0, |mark| tick(mark));

        let earliest_start = written
            .property
            .longest()
            .map_or(0, |longest| listed.failure.cycle.saturating_sub(longest))
            .max(last_idle);
        let latest =
            earliest_start.saturating_sub(self.design.history(written.exprs()).unwrap_or(INTERVAL));
        let is_early = move |mark: &&Arc<Mark>| {
            tick(mark) <= latest && mark.checkpoint.progress.cycle + INTERVAL <= listed.main_cycles
        };
        listed
            .way_back
            .iter()
            .skip(1)
            .rev()
            .filter(is_early)
            .chain(listed.way_back.first())
            .map(|mark| &mark.checkpoint)
    }

    /// Replays up to `main_cycles`, from further and further back until the offline checker sees
    /// the listed failure.
    fn replay(
        &self,
        driver: Driver,
        assertion: AssertionId,
        listed: &Listed,
        main_cycles: u64,
    ) -> Result<(Window, Verdict)> {
        let options = CheckOptions {
            as_hardware: true,
            as_simulation: true,
            max_failures: usize::MAX,
            only: Some(vec![assertion]),
            ..CheckOptions::default()
        };
        let is_clocked = matches!(
            self.design.assertions[assertion].schedule,
            Schedule::Clocked(_)
        );

        let seed = listed.failure.seed.unwrap_or(0);
        let mut last = None;
        for checkpoint in self.starting_points(assertion, listed) {
            let vcd = self.trace(driver, Some(checkpoint), seed, main_cycles)?;
            let report = check(self.design, Waveform::open(vcd.path())?, &options)?;
            let verdict = report
                .verdicts
                .into_iter()
                .flatten()
                .next()
                .unwrap_or_default();
            let twin = verdict
                .failures
                .iter()
                .find(|found| !is_clocked || found.cycle == listed.failure.cycle);

            let failure = Failure {
                start_cycle: twin.and_then(|twin| {
                    if is_clocked {
                        twin.start_cycle
                    } else {
                        Some(listed.failure.cycle)
                    }
                }),
                ..listed.failure
            };

            let is_confirmed = twin.is_some();
            let first_cycle = checkpoint.progress.cycle;
            last = Some((
                Window {
                    assertion,
                    failure,
                    cycles_needed: main_cycles,
                    first_cycle,
                    is_confirmed,
                    vcd,
                    sequence: None,
                    shrunk: None,
                },
                verdict,
            ));

            if is_confirmed {
                break;
            }
        }

        let (mut window, verdict) = last.expect("the first checkpoint is always kept");
        if let Some(clock) = self
            .plan
            .main_clock
            .filter(|_| !self.plan.events.is_empty())
        {
            let labels = event_labels(
                self.design,
                Waveform::open(window.vcd.path())?,
                &options,
                clock,
                &self.plan.events,
            )?;
            window.sequence = Some(write_sequence(
                &format!(
                    "{MARKER}: the events of seed {seed} from cycle {}",
                    window.first_cycle
                ),
                &labels,
            ));
        }

        Ok((window, verdict))
    }

    fn trace(
        &self,
        driver: Driver,
        from: Option<&Checkpoint>,
        seed: u64,
        main_cycles: u64,
    ) -> Result<tempfile::NamedTempFile> {
        let directory = std::env::temp_dir();
        let unwritable = Diagnostic::io("write in", &directory);
        let mut raw = tempfile::NamedTempFile::new().map_err(&unwritable)?;
        let mut window = tempfile::NamedTempFile::new().map_err(&unwritable)?;
        let mut run = Run::new(self, seed, driver)?;
        run.model.mute();

        match from {
            Some(checkpoint) if self.library.can_save => run.roll_back(checkpoint),
            _ => {
                while from.is_some_and(|from| run.progress.cycle < from.progress.cycle)
                    && run.cycle(|_| ()).is_ok()
                {
                    run.firings.clear();
                }
            }
        }

        let progress = run.progress.clone();
        run.start_trace(raw.path())?;
        loop {
            match run.cycle(|_| ()) {
                Err(End::Error(error)) => return Err(*error),
                Ok(()) if run.progress.cycle < main_cycles => run.firings.clear(),
                _ => break,
            }
        }
        if !self.is_simple {
            run.dump();
        }

        run.model.end_trace().map_err(&unwritable)?;
        let clocks = self
            .domains
            .iter()
            .zip(&progress.ticks)
            .flat_map(|(domain, &ticks)| {
                domain.names.iter().map(move |name| (name.clone(), ticks))
            });

        let main = self
            .plan
            .main_clock
            .and_then(|clock| self.design.describe(Schedule::Clocked(clock)))
            .map(|name| (name, progress.cycle));
        let comments = clocks
            .chain(main)
            .unique()
            .map(|(name, first)| window_comment(&name, first))
            .join("");

        let mut copy = || {
            write!(window, "$comment {MARKER}: seed {seed} $end\n{comments}")?;
            raw.rewind()?;
            std::io::copy(&mut Read::by_ref(&mut raw), &mut window)
        };
        copy().map_err(unwritable)?;
        Ok(window)
    }
}
