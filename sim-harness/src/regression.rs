//! Many seeds in parallel, and what they add up to. The result depends on the seeds alone.

use std::ops::RangeInclusive;

use itertools::Itertools;
use rayon::prelude::*;
use rtlmon_automata::{Failure, Verdict};
use rtlmon_frontend::{Assertion, AssertionId, PerAssertion, Role};
use rtlmon_support::{Diagnostic, Result, ti_vec};

use crate::effort::{Effort, Objection};
use crate::model::Halt;
use crate::replay::{History, Listed, Window};
use crate::run::{Driver, End, Run};
use crate::simulator::{Domain, Trigger};
use crate::{Record, Simulator};

/// How many cycles pass between reports of progress.
const STRETCH: u64 = 1 << 13;

pub struct RegressionOptions<'o> {
    pub seeds: RangeInclusive<u64>,
    pub cycles: u64,
    /// How many failures of each assertion to list.
    pub max_failures: usize,
    /// A stimulus to run in the place of a random one.
    pub record: Option<&'o Record>,
    /// Hears of cycles that have been run, and says whether to go on.
    pub go_on: &'o (dyn Fn(u64) -> bool + Sync),
}

/// A seed ended early.
#[derive(Debug, Clone)]
pub struct Stop {
    pub seed: u64,
    pub cycle: u64,
    pub reason: String,
}

pub struct Regression {
    /// One for each of the design's assertions.
    pub verdicts: PerAssertion<Verdict>,
    /// For each assertion that failed, the cycles around its first failure.
    pub windows: Vec<Window>,
    /// Where the design ended a seed with an error.
    pub stops: Vec<Stop>,
    /// Where no inputs met an assumption, which is the reason.
    pub voided: Vec<Stop>,
    /// Over all seeds.
    pub cycles: u64,
    /// How many seeds ran to their end. Fewer than all do if the run is interrupted.
    pub finished_seeds: u64,
    /// How many were still running when their cycles ran out.
    pub cut_seeds: u64,
    /// To be judged before a pass is believed.
    pub effort: Effort,
    pub warnings: Vec<Diagnostic>,
}

/// What some seeds found.
struct Tally {
    verdicts: PerAssertion<Verdict>,
    /// For each assertion, its first failures with the way back to each.
    listed: PerAssertion<Vec<Listed>>,
    ticks: Vec<u64>,
    stops: Vec<Stop>,
    /// Each with its assumption.
    voided: Vec<(AssertionId, Stop)>,
    cycles: u64,
    finished_seeds: u64,
    cut_seeds: u64,
}

impl Tally {
    /// `later` holds later seeds.
    fn merge(mut self, later: Tally, kept: usize) -> Self {
        for (own, other) in self.verdicts.iter_mut().zip(later.verdicts) {
            own.count += other.count;
            own.is_nonvacuous |= other.is_nonvacuous;
            own.is_only_in_reset &= other.is_only_in_reset;
            own.is_pending |= other.is_pending;
            own.has_overflowed |= other.has_overflowed;
        }
        for (own, other) in self.listed.iter_mut().zip(later.listed) {
            own.extend(other.into_iter().take(kept - own.len()));
        }

        self.ticks
            .iter_mut()
            .zip(later.ticks)
            .for_each(|(own, other)| *own += other);
        self.stops.extend(later.stops);
        self.voided.extend(later.voided);
        self.cycles += later.cycles;
        self.finished_seeds += later.finished_seeds;
        self.cut_seeds += later.cut_seeds;
        self
    }
}

impl Simulator<'_, '_> {
    pub fn regress(&self, options: &RegressionOptions) -> Result<Regression> {
        let kept = options.max_failures.max(1);
        let script = options
            .record
            .map(|record| record.script(self))
            .transpose()?;
        let driver = script.as_ref().map_or(Driver::Random, Driver::Recorded);
        let run = |seed| {
            (seed == *options.seeds.start() || (options.go_on)(0))
                .then(|| self.run_seed(seed, driver, options, kept))
        };

        let seeds = options.seeds.clone().into_par_iter().map(run).while_some();
        let tally = seeds.reduce_with(|earlier, later| Ok(earlier?.merge(later?, kept)));
        let tally =
            tally.ok_or_else(|| Diagnostic::new("the run was interrupted before it began"))??;
        let has_failed =
            !tally.stops.is_empty() || tally.listed.iter().any(|listed| !listed.is_empty());
        if let Some((assumption, stop)) = tally
            .voided
            .first()
            .filter(|_| script.is_some() && !has_failed)
        {
            let assumption = &self.design.assertions[*assumption];
            let error = assumption.place.error(format!(
                "{}: the record breaks this assumption on cycle {}",
                assumption.name, stop.cycle
            ));
            return Err(error.help(
                "nothing fails before that, so this stimulus can no longer show a failure; \
                 run seeds instead",
            ));
        }

        let may_tick = tally.stops.is_empty() && tally.finished_seeds > 0 && script.is_none();
        let idle = |(domain, &ticks): (&Domain, &u64)| {
            self.idle(domain)
                .filter(|_| ticks == 0 && may_tick)
                .map(Objection)
        };

        let unmet = |(assumption, stop): &(AssertionId, Stop)| {
            Objection(self.unmet(*assumption, stop.cycle, Some(stop.seed)))
        };
        let effort = Effort {
            cycles_asked: tally.finished_seeds.saturating_mul(options.cycles),
            cycles_run: tally.cycles,
            has_failed,
            unmet: tally.voided.first().map(unmet),
            idle_clocks: self.domains.iter().zip(&tally.ticks).map(idle).collect(),
        };

        let ticks = tally.ticks.iter().copied().max().unwrap_or(0);
        let Tally {
            mut verdicts,
            listed,
            stops,
            voided,
            cycles,
            finished_seeds,
            cut_seeds,
            ..
        } = tally;
        self.discount(&mut verdicts);

        // One seed's share of the ticks, as long as all ran equally far.
        if stops.is_empty() && voided.is_empty() && !self.plan.is_timed {
            self.discount_deadlines(&mut verdicts, ticks.div_ceil(finished_seeds.max(1)));
        }

        let replay = |(index, listed): (AssertionId, Vec<Listed>)| {
            let failures = listed.iter().map(|listed| listed.failure).collect_vec();
            self.replay_all(driver, index, listed)
                .map_err(|error| (failures, error))
        };
        let replayed: Vec<_> = listed
            .into_iter_enumerated()
            .collect_vec()
            .into_par_iter()
            .map(replay)
            .collect();
        let mut windows = Vec::new();
        let mut warnings = Vec::new();
        for (verdict, replayed) in verdicts.iter_mut().zip(replayed) {
            // A failure stands, also where there is no room for its waveform.
            let (failures, first) = replayed.unwrap_or_else(|(failures, error)| {
                warnings.push(error.context("a failure has no waveform"));
                (failures, None)
            });
            verdict.failures = failures.into_iter().take(options.max_failures).collect();
            if let Some((window, explanation)) = first {
                windows.push(window);
                verdict.explanation = explanation;
            }
        }

        let voided = voided.into_iter().map(|(_, stop)| stop).collect();
        Ok(Regression {
            verdicts,
            windows,
            stops,
            voided,
            cycles,
            finished_seeds,
            cut_seeds,
            effort,
            warnings,
        })
    }

    /// The error for a domain whose clock never ticks.
    fn idle(&self, domain: &Domain) -> Option<Diagnostic> {
        let clock = domain.names.first()?;
        let is_on_it = |assertion: &&Assertion| {
            assertion.role == Role::Stated
                && self.design.describe(assertion.schedule).as_ref() == Some(clock)
        };
        let Assertion { name, place, .. } = self.design.assertions.iter().find(is_on_it)?;
        let error = place.error(format!("{name}: its clock, {clock}, never ticks"));
        Some(error.help(format!(
            "run more cycles, name the clock in a bench file, or pass --skip '{name}'"
        )))
    }

    pub(crate) fn unmet(
        &self,
        assumption: AssertionId,
        cycle: u64,
        seed: Option<u64>,
    ) -> Diagnostic {
        let assumption = &self.design.assertions[assumption];
        let seed = seed.map_or(String::new(), |seed| format!(" of seed {seed}"));
        let error = assumption.place.error(format!(
            "{}: no stimulus meets this assumption on cycle {cycle}{seed}",
            assumption.name
        ));
        error.help(
            "it may contradict another assumption, or the bench file; \
             narrow its inputs under [inputs]",
        )
    }

    fn run_seed(
        &self,
        seed: u64,
        driver: Driver,
        options: &RegressionOptions,
        kept: usize,
    ) -> Result<Tally> {
        let mut run = Run::new(self, seed, driver)?;
        let assertions = &self.design.assertions;
        let mut counts = ti_vec![0; assertions.len()];
        let mut listed = ti_vec![Vec::new(); assertions.len()];
        let mut count =
            |run: &mut Run, counts: &mut PerAssertion<u64>, history: &History, has_halted: bool| {
                // The cycle on which a design halts is not counted, but a replay needs it.
                let main_cycles = run.progress.cycle + u64::from(has_halted);
                for firing in run.firings.drain(..) {
                    counts[firing.assertion] += 1;
                    let listed: &mut Vec<Listed> = &mut listed[firing.assertion];
                    if listed.len() < kept && !assertions[firing.assertion].kind.is_cover() {
                        let failure = Failure {
                            cycle: firing.cycle,
                            start_cycle: None,
                            time: firing.time,
                            seed: Some(seed),
                        };
                        listed.push(Listed {
                            failure,
                            main_cycles,
                            way_back: history.snapshot(),
                        });
                    }
                }
            };

        let mut history = History::new(self);
        let mut result = Ok(());
        let mut goes_on = true;
        while run.progress.cycle < options.cycles && result.is_ok() && goes_on {
            let first = run.progress.cycle;
            let last = options.cycles.min(run.progress.cycle + STRETCH);
            while run.progress.cycle < last && result.is_ok() {
                history.record_if_due(&mut run);
                result = run.cycles(last.min(history.next_cycle), &mut counts);
                if !run.firings.is_empty() {
                    count(&mut run, &mut counts, &history, result.is_err());
                }
            }
            goes_on = (options.go_on)(run.progress.cycle - first);
        }

        let cycles = run.progress.cycle;
        let mut stops = Vec::new();
        let mut voided = Vec::new();
        let has_halted = result.is_err();
        let is_finished = has_halted || cycles == options.cycles;
        match result {
            Ok(()) | Err(End::Halted(Halt::Finished)) => {}
            Err(End::Halted(Halt::Stopped(reason))) => stops.push(Stop {
                seed,
                cycle: cycles,
                reason: reason.into(),
            }),
            Err(End::Voided(index)) => voided.push((
                index,
                Stop {
                    seed,
                    cycle: cycles,
                    reason: assertions[index].name.clone(),
                },
            )),
            Err(End::Error(error)) => return Err(*error),
        }

        self.domains
            .iter()
            .positions(|domain| {
                domain.trigger == Trigger::Final && is_finished && voided.is_empty()
            })
            .for_each(|index| run.judge_settled(index, true));
        count(&mut run, &mut counts, &history, has_halted);
        if is_finished && listed.iter().all(Vec::is_empty) && stops.is_empty() {
            // A run that was mostly one wait has tested nothing.
            run.progress
                .stimulus
                .check_wait(&self.program, cycles / 2 + 1)?;
        }

        let verdicts = run.verdicts(&counts);
        let ticks = run.progress.ticks.to_vec();
        Ok(Tally {
            verdicts,
            listed,
            ticks,
            stops,
            voided,
            cycles,
            finished_seeds: is_finished.into(),
            cut_seeds: (is_finished && !has_halted).into(),
        })
    }
}
