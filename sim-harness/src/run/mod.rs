//! One seed on one model, a cycle at a time.
//!
//! A monitor's output is high just before the edge that it speaks of, so outputs are read first and
//! clocks move after.

mod batch;
mod general;
mod start;
mod steer;

use itertools::Itertools;
use rtlmon_automata::Verdict;
use rtlmon_frontend::{AssertionId, PerAssertion, Schedule};
use rtlmon_monitor_gen::Bus;
use rtlmon_support::{Diagnostic, Result, ti_vec};
use smallvec::{SmallVec, smallvec};

use crate::Simulator;
use crate::model::{Halt, Interruption, Model, Port, Saved};
use crate::record::Script;
use crate::simulator::{Bits, Trigger};
use crate::stimulus::Stimulus;

/// An assertion fails, or a cover is hit.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Firing {
    pub assertion: AssertionId,
    pub cycle: u64,
    /// In the units of a waveform.
    pub time: u64,
}

/// Why a run cannot go on.
pub(crate) enum End {
    Halted(Halt),
    /// The inputs break this assumption, so that nothing after it counts.
    Voided(AssertionId),
    Error(Box<Diagnostic>),
}

impl From<Halt> for End {
    fn from(halt: Halt) -> Self {
        End::Halted(halt)
    }
}

impl From<Interruption> for End {
    fn from(interruption: Interruption) -> Self {
        match interruption {
            Interruption::Halted(halt) => End::Halted(halt),
            Interruption::Error(error) => End::Error(error),
        }
    }
}

/// Which random numbers a cycle takes: its own, and those of each stream's next slot unless these
/// just follow on.
#[derive(Clone)]
pub(crate) struct Tick {
    pub number: u64,
    pub slots: SmallVec<[u64; 2]>,
}

/// Where the inputs come from.
#[derive(Clone, Copy)]
pub(crate) enum Driver<'s> {
    Random,
    /// The random numbers of these cycles, in turn.
    Chosen(&'s [Tick]),
    Recorded(&'s Script),
    /// The run's owner sets them.
    Caller,
}

/// All that a run depends on beside the model.
#[derive(Clone)]
pub(crate) struct Progress {
    pub stimulus: Stimulus,
    /// The rising edges of the first clock so far.
    pub cycle: u64,
    /// In picoseconds.
    pub time: u64,
    /// For each clock, how many edges it has had.
    edges: SmallVec<[u64; 2]>,
    /// For each domain, how many ticks it has had.
    pub ticks: SmallVec<[u64; 4]>,
    /// The assertions without a clock that were false on the last settled values.
    false_when_settled: Vec<AssertionId>,
    past_probes: Vec<u64>,
    /// Whether the model has been through its power-up.
    is_powered: bool,
}

#[derive(Clone)]
pub(crate) struct Checkpoint {
    /// Empty if the model cannot be saved.
    model: Saved,
    pub progress: Progress,
}

impl Progress {
    /// `other` is of the same simulator. A derived `clone_from` would build each list anew.
    fn copy_from(&mut self, other: &Self) {
        let Self {
            stimulus,
            cycle,
            time,
            edges,
            ticks,
            false_when_settled,
            past_probes,
            is_powered,
        } = other;

        self.is_powered = *is_powered;
        (self.cycle, self.time) = (*cycle, *time);
        self.stimulus.copy_from(stimulus);
        self.edges
            .iter_mut()
            .zip(edges)
            .chain(self.ticks.iter_mut().zip(ticks))
            .for_each(|(own, other)| *own = *other);
        self.false_when_settled.clone_from(false_when_settled);
        self.past_probes.clone_from(past_probes);
    }
}

impl Checkpoint {
    pub fn size(&self) -> usize {
        self.model.size()
    }
}

pub(crate) struct Run<'s, 'd, 'a> {
    pub simulator: &'s Simulator<'d, 'a>,
    driver: Driver<'s>,
    pub model: Model,
    /// Whether the model is direct, and has been evaluated with its clock low.
    is_direct: bool,
    pub progress: Progress,
    /// What has fired since the owner last took it.
    pub firings: Vec<Firing>,
    pub has_engaged: PerAssertion<bool>,
    /// For each assertion, whether it has engaged out of reset.
    pub is_tested: PerAssertion<bool>,
    pub has_overflowed: PerAssertion<bool>,
    /// The output bits that need looking into when they are 1: all but those of assertions that
    /// have engaged.
    watched: Vec<(Port, usize, u64)>,
    /// The last cycle's values of [`Simulator::steered_words`].
    previous: Vec<u64>,
    batching: batch::Batching,
    /// Changes this cycle's random numbers.
    salt: u64,
    scout: Option<Box<Self>>,
    is_scout: bool,
    /// Whether steering may change a symbolic constant.
    may_choose_constants: bool,
}

/// Calls `visit` with the assertion of each bit that is set.
#[inline]
pub(crate) fn for_each_set(model: &Model, buses: &[Bits], mut visit: impl FnMut(AssertionId)) {
    for bits in buses {
        for &(index, mask) in &bits.words {
            let mut set = model.word(bits.port, index) & mask;
            while set != 0 {
                visit(bits.owners[index * 64 + set.trailing_zeros() as usize]);
                set &= set - 1;
            }
        }
    }
}

impl<'s, 'd, 'a> Run<'s, 'd, 'a> {
    pub fn new(simulator: &'s Simulator<'d, 'a>, seed: u64, driver: Driver<'s>) -> Result<Self> {
        let mut this = Self::unstarted(simulator, seed, driver)?;
        this.choose_constants(seed)?;
        Ok(this)
    }

    fn unstarted(simulator: &'s Simulator<'d, 'a>, seed: u64, driver: Driver<'s>) -> Result<Self> {
        let stimulus = Stimulus::new(&simulator.program, seed);
        let count = simulator.design.assertions.len();
        let hinted_words = simulator
            .probe
            .filter(|_| !simulator.plan.hints.bits.is_empty())
            .map_or(0, |port| simulator.library.ports[port.0].words());
        let mut this = Self {
            simulator,
            driver,
            model: simulator.library.instantiate(seed)?,
            is_direct: false,
            progress: Progress {
                stimulus,
                cycle: 0,
                time: 0,
                edges: smallvec![0; simulator.clocks.len()],
                ticks: smallvec![0; simulator.domains.len()],
                false_when_settled: Vec::new(),
                past_probes: vec![0; hinted_words],
                is_powered: false,
            },
            firings: Vec::new(),
            has_engaged: ti_vec![false; count],
            is_tested: ti_vec![false; count],
            has_overflowed: ti_vec![false; count],
            watched: Vec::new(),
            batching: Default::default(),
            salt: 0,
            scout: None,
            is_scout: false,
            may_choose_constants: false,
            previous: vec![0; simulator.steered_words.len()],
        };
        this.watch_for_engagement();
        Ok(this)
    }

    /// Watches every bit again.
    pub fn watch_for_engagement(&mut self) {
        if self.watched != self.simulator.watched {
            self.watched.clone_from(&self.simulator.watched);
            self.model.watch(&self.watched);
        }
    }

    pub fn checkpoint(&mut self) -> Checkpoint {
        let mut model = Saved::default();
        if self.simulator.library.can_save {
            self.model.save(&mut model);
        }
        Checkpoint {
            model,
            progress: self.progress.clone(),
        }
    }

    /// The same, in the memory of an earlier checkpoint. The model must be one that can be saved.
    pub fn checkpoint_in(&mut self, checkpoint: &mut Checkpoint) {
        self.model.save(&mut checkpoint.model);
        checkpoint.progress.copy_from(&self.progress);
    }

    /// The model must be one that can be saved.
    pub fn roll_back(&mut self, checkpoint: &Checkpoint) {
        self.resume(&checkpoint.model, &checkpoint.progress);
    }

    pub fn resume(&mut self, model: &Saved, progress: &Progress) {
        self.model.restore(model);
        self.progress.copy_from(progress);
        self.firings.clear();
        // The clock may now be high.
        self.is_direct = false;
    }

    /// Both runs must be rolled back before they go on.
    pub fn exchange_models(&mut self, other: &mut Self) {
        std::mem::swap(&mut self.model, &mut other.model);
        self.model.watch(&self.watched);
        other.model.watch(&other.watched);
    }

    /// A traced model is evaluated by the scheduler.
    pub fn start_trace(&mut self, path: &std::path::Path) -> Result<()> {
        self.is_direct = false;
        self.model.start_trace(
            path,
            if self.simulator.time_unit == 1 {
                c"1ps"
            } else {
                c"1ns"
            },
        )
    }

    /// `counts` are the cycles on which each assertion has fired.
    pub fn verdicts(&self, counts: &PerAssertion<u64>) -> PerAssertion<Verdict> {
        let verdict = |(index, &count): (AssertionId, &u64)| Verdict {
            count,
            is_nonvacuous: self.has_engaged[index],
            is_only_in_reset: !self.is_tested[index],
            has_overflowed: self.has_overflowed[index],
            ..Verdict::default()
        };

        let mut verdicts: PerAssertion<_> = counts.iter_enumerated().map(verdict).collect();
        let ongoing = self
            .simulator
            .design
            .assertions_where(|assertion| assertion.schedule != Schedule::Final);
        for_each_set(
            &self.model,
            &self.simulator.bits(&[Bus::Pending], &ongoing.collect_vec()),
            |index| verdicts[index].is_pending = true,
        );
        verdicts
    }

    pub fn is_in_traffic(&self) -> bool {
        self.progress
            .stimulus
            .is_in_traffic(&self.simulator.program)
    }

    pub fn probe(&self, bit: u32) -> bool {
        self.simulator
            .probe
            .is_some_and(|port| self.model.bit(port, bit))
    }

    #[inline]
    fn settle(&mut self) -> Result<(), Interruption> {
        if self.is_direct {
            self.model.settle(self.progress.time)
        } else {
            self.model.eval(self.progress.time)
        }
    }

    #[inline]
    pub fn dump(&mut self) {
        self.model
            .dump(self.progress.time / self.simulator.time_unit);
    }

    /// Runs up to and through the next rising edge of the first clock. `before_edge` sees the model
    /// just before it.
    #[inline]
    pub fn cycle(&mut self, before_edge: impl FnOnce(&Self)) -> Result<(), End> {
        if !self.simulator.foreseen.is_empty() {
            self.avoid_dead_ends()?;
        }
        if self.simulator.is_simple {
            self.simple_cycle(before_edge)
        } else {
            self.general_cycle(before_edge)
        }?;
        self.progress.cycle += 1;
        Ok(())
    }

    #[inline(always)]
    fn drive(&mut self) {
        self.remember_inputs();
        let number = match self.driver {
            Driver::Random => self.progress.cycle,
            Driver::Chosen(ticks) => {
                let tick = &ticks[self.progress.cycle as usize];
                self.progress.stimulus.skip_to(&tick.slots);
                tick.number
            }
            Driver::Recorded(script) => return script.drive(self.progress.cycle, &mut self.model),
            Driver::Caller => return,
        };
        self.progress
            .stimulus
            .drive(&self.simulator.program, number ^ self.salt, &mut self.model);
    }

    /// The inputs change with the falling edge, so a cycle takes two evaluations.
    #[inline]
    fn simple_cycle(&mut self, before_edge: impl FnOnce(&Self)) -> Result<(), End> {
        let (clock, half_period) = self.simulator.clocks[0];
        self.drive();
        self.progress.time = self.progress.cycle * 2 * half_period;
        if !self.is_direct {
            self.model.set(clock, 0);
            self.hold_samples(false);
            if !self.progress.is_powered {
                self.power_up()?;
            }
        }

        self.settle()?;
        if self.model.is_any_watched_set() || self.progress.cycle == 0 {
            self.look_into_outputs(half_period)?;
        } else {
            self.progress.ticks[self.simulator.main_domain] += 1;
        }

        self.dump();
        self.end_inputs(before_edge)?;
        self.progress.time += half_period;
        self.is_direct = self.simulator.library.is_direct && !self.model.is_tracing;
        if self.is_direct {
            return Ok(self.model.pulse(self.progress.time)?);
        }
        self.model.set(clock, 1);
        self.hold_samples(true);
        let result = self.settle();
        self.dump();
        Ok(result?)
    }

    /// While this is on, monitors see the values from before it went on.
    #[inline]
    fn hold_samples(&mut self, is_on: bool) {
        self.simulator
            .sample
            .into_iter()
            .for_each(|port| self.model.set_bit(port, is_on));
    }

    #[inline(never)]
    fn look_into_outputs(&mut self, half_period: u64) -> Result<(), End> {
        if !self.simulator.steered.is_empty() {
            self.meet_constraints(|_| true)?;
        }
        for (index, domain) in self.simulator.domains.iter().enumerate() {
            match domain.trigger {
                Trigger::Driven(..) => self.tick(index, self.progress.time + half_period),
                Trigger::Once if self.progress.cycle == 0 => self.tick(index, 0),
                _ => {}
            }
        }
        Ok(())
    }

    #[inline]
    fn end_inputs(&mut self, before_edge: impl FnOnce(&Self)) -> Result<(), End> {
        before_edge(self);
        self.remember_probes();
        match self.driver {
            Driver::Recorded(_) | Driver::Caller => Ok(()),
            _ => self
                .progress
                .stimulus
                .observe(&self.simulator.program, &self.model)
                .map_err(End::Error),
        }
    }

    /// Reads a domain's outputs for a tick at `time`.
    #[inline]
    fn tick(&mut self, index: usize, time: u64) {
        let domain = &self.simulator.domains[index];
        let cycle = self.progress.ticks[index];
        self.progress.ticks[index] += 1;
        for_each_set(&self.model, &domain.fires, |assertion| {
            self.firings.push(Firing {
                assertion,
                cycle,
                time: time / self.simulator.time_unit,
            })
        });
        for_each_set(&self.model, &domain.overflows, |assertion| {
            self.has_overflowed[assertion] = true
        });
        let Some(bits) = domain.engages.first() else {
            return;
        };

        for &(word, mask) in &bits.words {
            let unseen = self
                .watched
                .iter()
                .filter(|own| (own.0, own.1) == (bits.port, word))
                .fold(0, |all, own| all | own.2);
            let now = self.model.word(bits.port, word) & mask & unseen;
            (0..u64::BITS - now.leading_zeros())
                .filter(|bit| now >> bit & 1 == 1)
                .for_each(|bit| self.engage(bits.owners[word * 64 + bit as usize]));
        }
    }

    /// Notes that an assertion is not vacuous, and stops watching for that once it has been so out
    /// of reset.
    fn engage(&mut self, assertion: AssertionId) {
        self.has_engaged[assertion] = true;
        if self.simulator.program.is_in_reset(&self.model) {
            return;
        }

        self.is_tested[assertion] = true;
        let Some(bit) = self.simulator.attached.bits[assertion].on(Bus::Nonvacuous) else {
            return;
        };
        let place = (self.simulator.nonvacuous, bit as usize / 64);
        self.watched
            .iter_mut()
            .filter(|own| (Some(own.0), own.1) == place)
            .for_each(|own| own.2 &= !(1 << (bit % 64)));
        self.model.watch(&self.watched);
    }
}
