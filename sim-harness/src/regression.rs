//! Many seeds in parallel, and what they add up to. The result depends on the seeds alone.

use std::ops::RangeInclusive;

use itertools::Itertools;
use rayon::prelude::*;
use rtlmon_frontend::{Result, Schedule};
use rtlmon_monitor_gen::Bus;
use rtlmon_trace_check::{Failure, Verdict};

use crate::Simulator;
use crate::model::Halt;
use crate::replay::{History, Listed, Window};
use crate::run::{End, Run, for_each_set};
use crate::simulator::Trigger;

pub struct RegressionOptions {
    pub seeds: RangeInclusive<u64>,
    pub cycles: u64,
    /// How many failures of each assertion to list.
    pub max_failures: usize,
}

/// The design itself ended a seed with an error.
#[derive(Debug, Clone)]
pub struct Stop {
    pub seed: u64,
    pub cycle: u64,
    pub reason: String,
}

pub struct Regression {
    /// One for each of the design's assertions.
    pub verdicts: Vec<Verdict>,
    /// For each assertion that failed, the cycles around its first failure.
    pub windows: Vec<Window>,
    pub stops: Vec<Stop>,
    /// Over all seeds.
    pub cycles: u64,
}

/// What some seeds found.
struct Tally {
    verdicts: Vec<Verdict>,
    /// For each assertion, its first failures with the way back to each.
    listed: Vec<Vec<Listed>>,
    ticks: Vec<u64>,
    stops: Vec<Stop>,
    cycles: u64,
}

impl Tally {
    /// `later` holds later seeds.
    fn merge(mut self, later: Tally, kept: usize) -> Self {
        for (own, other) in self.verdicts.iter_mut().zip(later.verdicts) {
            own.count += other.count;
            own.is_nonvacuous |= other.is_nonvacuous;
            own.is_pending |= other.is_pending;
            own.has_overflowed |= other.has_overflowed;
        }
        for (own, other) in self.listed.iter_mut().zip(later.listed) {
            own.extend(other.into_iter().take(kept - own.len()));
        }
        self.ticks.iter_mut().zip(later.ticks).for_each(|(own, other)| *own += other);
        self.stops.extend(later.stops);
        self.cycles += later.cycles;
        self
    }
}

impl Simulator<'_, '_> {
    pub fn regress(&self, options: &RegressionOptions) -> Result<Regression> {
        let kept = options.max_failures.max(1);
        let seeds = options.seeds.clone().into_par_iter().map(|seed| self.run_seed(seed, options.cycles, kept));
        let tally = seeds.reduce_with(|earlier, later| Ok(earlier?.merge(later?, kept))).expect("there is a seed")?;
        for (domain, _) in
            self.domains.iter().zip(&tally.ticks).filter(|(_, ticks)| **ticks == 0 && tally.stops.is_empty())
        {
            let is_on_it = |assertion: &&rtlmon_frontend::Assertion| {
                self.design.describe(assertion.schedule).is_some_and(|clock| domain.names.contains(&clock))
            };
            if let Some(assertion) = self.design.assertions.iter().find(is_on_it) {
                let error =
                    assertion.place.error(format!("{}: its clock, {}, never ticks", assertion.name, domain.names[0]));
                return Err(error.help(format!(
                    "run more cycles, name the clock in a bench file, or pass --skip '{}'",
                    assertion.name
                )));
            }
        }
        let Tally { mut verdicts, listed, stops, cycles, .. } = tally;
        let replayed: Vec<_> =
            listed.into_par_iter().enumerate().map(|(index, listed)| self.replay_all(index, listed)).collect();
        let mut windows = Vec::new();
        for (verdict, replayed) in verdicts.iter_mut().zip(replayed) {
            let (failures, first) = replayed?;
            verdict.failures = failures.into_iter().take(options.max_failures).collect();
            if let Some((window, explanation)) = first {
                windows.push(window);
                verdict.explanation = explanation;
            }
        }
        Ok(Regression { verdicts, windows, stops, cycles })
    }

    fn run_seed(&self, seed: u64, cycles: u64, kept: usize) -> Result<Tally> {
        let (mut run, assertions) = (Run::new(self, seed), &self.design.assertions);
        let (mut verdicts, mut listed) =
            (vec![Verdict::default(); assertions.len()], vec![Vec::new(); assertions.len()]);
        let mut count = |run: &mut Run, history: &History| {
            for firing in run.firings.drain(..) {
                verdicts[firing.assertion].count += 1;
                let listed: &mut Vec<Listed> = &mut listed[firing.assertion];
                if listed.len() < kept && !assertions[firing.assertion].kind.is_cover() {
                    let failure =
                        Failure { cycle: firing.cycle, start_cycle: None, time: firing.time, seed: Some(seed) };
                    listed.push(Listed { failure, main_cycles: run.progress.cycle, way_back: history.snapshot() });
                }
            }
        };
        let (mut history, mut stops) = (History::new(self), Vec::new());
        while run.progress.cycle < cycles {
            history.record_if_due(&mut run);
            let result = run.cycle(|_| ());
            if !run.firings.is_empty() {
                count(&mut run, &history);
            }
            match result {
                Ok(()) => continue,
                Err(End::Halted(Halt::Finished)) => {}
                Err(End::Halted(Halt::Stopped(reason))) => stops.push(Stop { seed, cycle: run.progress.cycle, reason }),
                Err(End::Error(error)) => return Err(*error),
            }
            break;
        }
        self.domains
            .iter()
            .positions(|domain| domain.trigger == Trigger::Final)
            .for_each(|index| run.judge_settled(index, true));
        count(&mut run, &history);
        let ongoing =
            (0..assertions.len()).filter(|&index| assertions[index].schedule != Schedule::Final).collect_vec();
        for_each_set(&run.model, &self.bits(&[Bus::Pending], &ongoing), |index| verdicts[index].is_pending = true);
        for (index, verdict) in verdicts.iter_mut().enumerate() {
            (verdict.is_nonvacuous, verdict.has_overflowed) = (run.has_engaged[index], run.has_overflowed[index]);
        }
        Ok(Tally { verdicts, listed, ticks: run.progress.ticks.clone(), stops, cycles: run.progress.cycle })
    }
}
