//! A cycle in general: several clocks, either edge, clocks that the design makes, and assertions
//! without a clock.

use rtlmon_frontend::AssertionId;
use smallvec::SmallVec;

use super::{End, Firing, Run, for_each_set};
use crate::model::Halt;
use crate::simulator::{Domain, Trigger};

/// In picoseconds, for a design without a clock.
const CLOCKLESS_PERIOD: u64 = 10_000;

/// In a design that drives itself, this many delays count as a cycle if its first clock has
/// stopped.
const MAX_STEPS_IN_CYCLE: u32 = 1_000;

/// A domain's outputs, put by because it is known only afterwards whether its derived clock ticks.
struct DerivedTick {
    index: usize,
    bit: u32,
    rising: bool,
    /// `None` if they say nothing new.
    outputs: Option<Box<[Vec<AssertionId>; 3]>>,
}

impl Run<'_, '_, '_> {
    /// Lets the inputs that the owner has set take effect.
    pub fn take_inputs(&mut self) -> Result<(), End> {
        if !self.progress.is_powered {
            self.power_up()?;
        }
        let derived = if self.progress.cycle == 0 {
            SmallVec::new()
        } else {
            self.derived_ticks()
        };
        self.move_clocks(self.progress.time, &[], derived)
    }

    /// The inputs change in the time step of the last rising edge, as if from registers. Then each
    /// clock edge follows in its turn.
    #[inline(never)]
    pub(super) fn general_cycle(&mut self, before_edge: impl FnOnce(&Self)) -> Result<(), End> {
        let simulator = self.simulator;
        self.drive();
        self.take_inputs()?;

        let first_ticks = self.progress.ticks[simulator.main_domain];
        let mut steps = 0;
        loop {
            let edge_time =
                |clock: usize| (self.progress.edges[clock] + 1) * simulator.clocks[clock].1;
            let next_edge = (0..simulator.clocks.len()).map(edge_time).min();
            let next_delay = simulator.plan.is_timed.then(|| self.model.next_time());
            let time = next_edge
                .or(next_delay.flatten())
                .unwrap_or(self.progress.time + CLOCKLESS_PERIOD);
            let moving = (0..simulator.clocks.len())
                .filter(|&clock| edge_time(clock) == time)
                .map(|clock| (clock, self.progress.edges[clock].is_multiple_of(2)))
                .collect::<SmallVec<[_; 4]>>();
            let may_tick = |domain: &Domain| match domain.trigger {
                Trigger::Driven(clock, rising) => moving.contains(&(clock, rising)),
                trigger => trigger != Trigger::Final,
            };

            if simulator
                .sample
                .is_some_and(|sample| self.model.bit(sample, 0))
            {
                self.hold_samples(false);
                self.settle()?;
            }
            if !simulator.steered.is_empty() {
                self.meet_constraints(may_tick)?;
            }

            self.dump();
            let is_last = moving.is_empty() || moving.contains(&(0, true));
            let derived = self.derived_ticks();
            let is_quiet = !self.model.is_any_watched_set();
            for (index, domain) in simulator.domains.iter().enumerate() {
                match domain.trigger {
                    _ if domain.enable.is_some_and(|enable| !self.probe(enable)) => {}
                    Trigger::Driven(..) if may_tick(domain) && is_quiet => {
                        self.progress.ticks[index] += 1
                    }
                    Trigger::Driven(..) if may_tick(domain) => self.tick(index, time),
                    Trigger::Continuous => self.judge_settled(index, is_last),
                    Trigger::Once if self.progress.time == 0 => self.tick(index, 0),
                    _ => {}
                }
            }

            self.hold_samples(true);
            if let Some(next_delay) = next_delay {
                // A design that drives itself ends when it has nothing more to do, and counts its
                // first clock.
                self.move_clocks(next_delay.ok_or(Halt::Finished)?, &[], derived)?;
                let is_clocked = matches!(
                    simulator.domains[simulator.main_domain].trigger,
                    Trigger::Derived(..)
                );
                steps += 1;
                if !is_clocked
                    || self.progress.ticks[simulator.main_domain] > first_ticks
                    || steps == MAX_STEPS_IN_CYCLE
                {
                    return Ok(());
                }
                continue;
            }

            if is_last {
                self.end_inputs(before_edge)?;
                return self.move_clocks(time, &moving, derived);
            }
            self.move_clocks(time, &moving, derived)?;
        }
    }

    fn derived_ticks(&self) -> SmallVec<[DerivedTick; 4]> {
        let has_news = self.model.is_any_watched_set();
        let may_tick = |(index, domain): (usize, &Domain)| match domain.trigger {
            Trigger::Derived(bit, rising)
                if self.probe(bit) != rising
                    && domain.enable.is_none_or(|enable| self.probe(enable)) =>
            {
                Some(DerivedTick {
                    index,
                    bit,
                    rising,
                    outputs: has_news.then(|| self.outputs(domain).into()),
                })
            }
            _ => None,
        };
        self.simulator
            .domains
            .iter()
            .enumerate()
            .filter_map(may_tick)
            .collect()
    }

    fn move_clocks(
        &mut self,
        time: u64,
        moving: &[(usize, bool)],
        derived: SmallVec<[DerivedTick; 4]>,
    ) -> Result<(), End> {
        for &(clock, rises) in moving {
            self.model.set(self.simulator.clocks[clock].0, rises.into());
            self.progress.edges[clock] += 1;
        }

        self.progress.time = time;
        let result = self.settle();
        for DerivedTick {
            index,
            bit,
            rising,
            outputs,
        } in derived
        {
            if self.probe(bit) == rising {
                let [fires, overflows, engages] =
                    outputs.map_or(Default::default(), |outputs| *outputs);
                let cycle = self.progress.ticks[index];
                let time = time / self.simulator.time_unit;
                self.firings
                    .extend(fires.into_iter().map(|assertion| Firing {
                        assertion,
                        cycle,
                        time,
                    }));
                overflows
                    .into_iter()
                    .for_each(|assertion| self.has_overflowed[assertion] = true);
                engages
                    .into_iter()
                    .for_each(|assertion| self.engage(assertion));
                self.progress.ticks[index] += 1;
            }
        }

        Ok(result?)
    }

    fn outputs(&self, domain: &Domain) -> [Vec<AssertionId>; 3] {
        let mut outputs = [&domain.fires, &domain.overflows, &domain.engages].map(|buses| {
            let mut set = Vec::new();
            for_each_set(&self.model, buses, |assertion| set.push(assertion));
            set
        });
        outputs[2].retain(|&assertion| !self.is_tested[assertion]);
        outputs
    }

    /// An assertion without a clock fails when it turns false, and on each cycle of the first clock
    /// at whose end it still is.
    pub fn judge_settled(&mut self, index: usize, ends_cycle: bool) {
        let earlier = self.firings.len();
        let cycle = self.progress.cycle;
        self.progress.ticks[index] = cycle;
        self.tick(index, self.progress.time);

        let now = self.firings.split_off(earlier);
        let before = std::mem::replace(
            &mut self.progress.false_when_settled,
            now.iter().map(|firing| firing.assertion).collect(),
        );
        for firing in now
            .into_iter()
            .filter(|firing| ends_cycle || !before.contains(&firing.assertion))
        {
            if self
                .firings
                .iter()
                .all(|other| (other.assertion, other.cycle) != (firing.assertion, cycle))
            {
                self.firings.push(firing);
            }
        }
    }
}
