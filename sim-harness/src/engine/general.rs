//! A cycle in general: several clocks, either edge, clocks that the design makes, and assertions
//! without a clock.

use rtlmon_frontend::AssertionId;
use smallvec::SmallVec;

use super::monitors::{Domain, DomainId, Trigger};
use super::run::{End, Firing, Run};
use crate::model::Halt;
use crate::ports::PortValues;
use crate::stimulus::Stimulus;

/// In picoseconds, for a design without a clock.
const CLOCKLESS_PERIOD: u64 = 10_000;

/// In a design that drives itself, this many delays count as a cycle if its first clock has
/// stopped.
const MAX_STEPS_IN_CYCLE: u32 = 1_000;

/// The next time at which something happens.
struct Instant {
    time: u64,
    /// The plan's clocks that move then, each with whether it rises.
    edges: SmallVec<[(usize, bool); 4]>,
}

/// A domain's outputs, put by because it is known only afterwards whether its derived clock ticks.
struct DerivedTick {
    domain: DomainId,
    bit: u32,
    rising: bool,
    /// `None` if they say nothing new.
    outputs: Option<Box<Outputs>>,
}

struct Outputs {
    fires: Vec<AssertionId>,
    overflows: Vec<AssertionId>,
    engages: Vec<AssertionId>,
}

type DerivedTicks = SmallVec<[DerivedTick; 4]>;

impl Instant {
    fn at(time: u64) -> Self {
        Self {
            time,
            edges: SmallVec::new(),
        }
    }

    fn may_tick(&self, domain: &Domain) -> bool {
        match domain.trigger {
            Trigger::Driven(clock, rising) => self.edges.contains(&(clock, rising)),
            trigger => trigger != Trigger::Final,
        }
    }

    fn ends_cycle(&self) -> bool {
        self.edges.is_empty() || self.edges.contains(&(0, true))
    }
}

impl<S: Stimulus> Run<'_, S> {
    /// Lets the inputs that the owner has set take effect.
    pub fn take_inputs(&mut self) -> Result<(), End> {
        self.power_up_once()?;
        let derived = if self.progress.cycle == 0 {
            SmallVec::new()
        } else {
            self.derived_ticks()
        };
        self.move_clocks(&Instant::at(self.progress.time), derived)
    }

    /// The inputs change in the time step of the last rising edge, as if from registers. Then each
    /// clock edge follows in its turn.
    #[inline(never)]
    pub(super) fn general_cycle(&mut self, before_edge: impl FnOnce(&Self)) -> Result<(), End> {
        self.drive();
        self.take_inputs()?;
        if self.engine.is_timed {
            return self.timed_cycle();
        }

        loop {
            let next = self.next_edges();
            let derived = self.read_before(&next)?;
            if next.ends_cycle() {
                self.end_inputs(before_edge)?;
                return self.move_clocks(&next, derived);
            }
            self.move_clocks(&next, derived)?;
        }
    }

    /// A design that drives itself counts its first clock, and ends when it has nothing more to do.
    fn timed_cycle(&mut self) -> Result<(), End> {
        let monitors = &self.engine.monitors;
        let main = monitors.main_domain;
        let is_clocked = matches!(monitors.domains[main].trigger, Trigger::Derived(..));
        let first_ticks = self.progress.ticks[main];

        for _ in 0..MAX_STEPS_IN_CYCLE {
            let time = self.model.next_time();
            let next = Instant::at(time.unwrap_or(self.progress.time + CLOCKLESS_PERIOD));
            let derived = self.read_before(&next)?;
            time.ok_or(Halt::Finished)?;

            self.move_clocks(&next, derived)?;
            if !is_clocked || self.progress.ticks[main] > first_ticks {
                break;
            }
        }
        Ok(())
    }

    #[inline]
    fn next_edges(&self) -> Instant {
        let counts = &self.progress.edges;
        let clocks = 0..self.engine.clocks.len();
        let edge_time = |clock: usize| (counts[clock] + 1) * self.engine.clocks[clock].half_period;

        let time = clocks
            .clone()
            .map(edge_time)
            .min()
            .unwrap_or(self.progress.time + CLOCKLESS_PERIOD);
        let moving = clocks.filter(|&clock| edge_time(clock) == time);
        Instant {
            time,
            edges: moving
                .map(|clock| (clock, counts[clock].is_multiple_of(2)))
                .collect(),
        }
    }

    /// Reads the monitors that tick at an instant, and leaves their samples held for its edges.
    #[inline]
    fn read_before(&mut self, next: &Instant) -> Result<DerivedTicks, End> {
        let engine = self.engine;
        if engine
            .sample
            .is_some_and(|sample| self.model.bit(sample, 0))
        {
            self.hold_samples(false);
            self.settle()?;
        }
        self.meet_constraints(|domain| next.may_tick(domain))?;
        self.dump();

        let derived = self.derived_ticks();
        let is_quiet = !self.model.is_any_watched_set();
        for (index, domain) in engine.monitors.domains.iter_enumerated() {
            match domain.trigger {
                _ if !self.is_enabled(domain) => {}
                Trigger::Driven(..) if !next.may_tick(domain) => {}
                Trigger::Driven(..) if is_quiet => self.progress.ticks[index] += 1,
                Trigger::Driven(..) => self.tick(index, next.time),
                Trigger::Continuous => self.judge_settled(index, next.ends_cycle()),
                Trigger::Once if self.progress.time == 0 => self.tick(index, 0),
                _ => {}
            }
        }

        self.hold_samples(true);
        Ok(derived)
    }

    fn is_enabled(&self, domain: &Domain) -> bool {
        domain.enable.is_none_or(|enable| self.probe(enable))
    }

    /// One for each derived clock that is at the level before its edge.
    fn derived_ticks(&self) -> DerivedTicks {
        let has_news = self.model.is_any_watched_set();
        let mut ticks = SmallVec::new();
        for (index, domain) in self.engine.monitors.domains.iter_enumerated() {
            if let Trigger::Derived(bit, rising) = domain.trigger
                && self.probe(bit) != rising
                && self.is_enabled(domain)
            {
                let outputs = has_news.then(|| self.outputs(domain).into());
                ticks.push(DerivedTick {
                    domain: index,
                    bit,
                    rising,
                    outputs,
                });
            }
        }
        ticks
    }

    fn outputs(&self, domain: &Domain) -> Outputs {
        let mut outputs = Outputs {
            fires: domain.fires.set_in(&self.model),
            overflows: domain.overflows.set_in(&self.model),
            engages: domain.engages.set_in(&self.model),
        };
        outputs
            .engages
            .retain(|assertion| !self.is_tested[*assertion]);
        outputs
    }

    fn move_clocks(&mut self, next: &Instant, derived: DerivedTicks) -> Result<(), End> {
        for &(clock, rises) in &next.edges {
            self.model.set_bit(self.engine.clocks[clock].port, rises);
            self.progress.edges[clock] += 1;
        }
        self.progress.time = next.time;
        let result = self.settle();

        for tick in derived {
            if self.probe(tick.bit) == tick.rising {
                if let Some(outputs) = tick.outputs {
                    self.take_outputs(tick.domain, &outputs);
                }
                self.progress.ticks[tick.domain] += 1;
            }
        }
        Ok(result?)
    }

    fn take_outputs(&mut self, domain: DomainId, outputs: &Outputs) {
        let cycle = self.progress.ticks[domain];
        let time = self.progress.time / self.engine.time_unit;
        for &assertion in &outputs.fires {
            self.firings.push(Firing {
                assertion,
                cycle,
                time,
            });
        }
        for &assertion in &outputs.overflows {
            self.has_overflowed[assertion] = true;
        }
        for &assertion in &outputs.engages {
            self.engage(domain, assertion);
        }
    }

    /// Judges the assertions of `final` blocks, once the run is over.
    pub fn judge_final(&mut self) {
        let domains = &self.engine.monitors.domains;
        if let Some(index) = domains.position(|domain| domain.trigger == Trigger::Final) {
            self.judge_settled(index, true);
        }
    }

    /// An assertion without a clock fails when it turns false, and on each cycle of the first clock
    /// at whose end it still is.
    fn judge_settled(&mut self, domain: DomainId, ends_cycle: bool) {
        let earlier = self.firings.len();
        let cycle = self.progress.cycle;
        self.progress.ticks[domain] = cycle;
        self.tick(domain, self.progress.time);

        let now = self.firings.split_off(earlier);
        let are_false = now.iter().map(|firing| firing.assertion).collect();
        let were_false = std::mem::replace(&mut self.progress.false_when_settled, are_false);
        for firing in now {
            let is_same =
                |other: &Firing| other.assertion == firing.assertion && other.cycle == cycle;
            let counts = ends_cycle || !were_false.contains(&firing.assertion);
            if counts && !self.firings.iter().any(is_same) {
                self.firings.push(firing);
            }
        }
    }
}
