//! One seed on one model, a cycle at a time.
//!
//! A monitor's output is high just before the edge that it speaks of, so outputs are read first and clocks move after.

use std::sync::Arc;

use itertools::Itertools;
use rand::Rng;
use rtlmon_frontend::Diagnostic;

use crate::Simulator;
use crate::model::{Halt, Model, Saved};
use crate::simulator::{Bits, Domain, Trigger};
use crate::stimulus::Stimulus;

/// How often inputs are drawn again to meet the assumptions, on one cycle.
const MAX_REDRAWS: u32 = 4_000;
/// In picoseconds, for a design without a clock.
const CLOCKLESS_PERIOD: u64 = 10_000;

/// An assertion fails, or a cover is hit.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Firing {
    pub assertion: usize,
    pub cycle: u64,
    /// In the units of a waveform.
    pub time: u64,
}

/// A domain's outputs, put by because it is known only afterwards whether its derived clock ticks.
struct DerivedTick {
    index: usize,
    bit: u32,
    rising: bool,
    outputs: [Vec<usize>; 3],
}

/// Why a run cannot go on.
pub(crate) enum End {
    Halted(Halt),
    Error(Box<Diagnostic>),
}

impl From<Halt> for End {
    fn from(halt: Halt) -> Self {
        End::Halted(halt)
    }
}

/// All that a run depends on beside the model.
#[derive(Clone)]
pub(crate) struct Progress {
    stimulus: Stimulus,
    /// The rising edges of the first clock so far.
    pub cycle: u64,
    /// In picoseconds.
    pub time: u64,
    /// For each clock, how many edges it has had.
    edges: Vec<u64>,
    /// For each domain, how many ticks it has had.
    pub ticks: Vec<u64>,
    /// The assertions without a clock that were false on the last settled values.
    false_when_settled: Vec<usize>,
}

#[derive(Clone)]
pub(crate) struct Checkpoint {
    model: Arc<Saved>,
    pub progress: Progress,
}

impl Checkpoint {
    pub fn size(&self) -> usize {
        self.model.size()
    }
}

pub(crate) struct Run<'s, 'd, 'a> {
    simulator: &'s Simulator<'d, 'a>,
    seed: u64,
    pub model: Model<'s>,
    pub progress: Progress,
    /// What has fired since the owner last took it.
    pub firings: Vec<Firing>,
    pub has_engaged: Vec<bool>,
    pub has_overflowed: Vec<bool>,
    /// For each domain's words of [`Domain::engages`], the bits that have not been seen yet.
    unengaged: Vec<Vec<u64>>,
    /// The last cycle's free inputs.
    previous: Vec<Vec<u64>>,
}

/// Calls `visit` with the assertion of each bit that is set.
#[inline]
pub(crate) fn for_each_set(model: &Model, buses: &[Bits], mut visit: impl FnMut(usize)) {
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
    pub fn new(simulator: &'s Simulator<'d, 'a>, seed: u64) -> Self {
        let (stimulus, count) = (Stimulus::new(&simulator.program, seed), simulator.design.assertions.len());
        let masks = |domain: &Domain| domain.engages.iter().flat_map(|bits| &bits.words).map(|word| word.1).collect();
        Self {
            simulator,
            seed,
            model: simulator.library.instantiate(seed),
            progress: Progress {
                stimulus,
                cycle: 0,
                time: 0,
                edges: vec![0; simulator.clocks.len()],
                ticks: vec![0; simulator.domains.len()],
                false_when_settled: Vec::new(),
            },
            firings: Vec::new(),
            has_engaged: vec![false; count],
            has_overflowed: vec![false; count],
            unengaged: simulator.domains.iter().map(masks).collect(),
            previous: simulator.program.free.iter().map(|input| vec![0; input.words()]).collect(),
        }
    }

    pub fn checkpoint(&mut self) -> Checkpoint {
        Checkpoint { model: self.model.save().into(), progress: self.progress.clone() }
    }

    pub fn roll_back(&mut self, checkpoint: &Checkpoint) {
        self.model.restore(&checkpoint.model);
        self.progress.clone_from(&checkpoint.progress);
        self.firings.clear();
    }

    pub fn is_in_traffic(&self) -> bool {
        self.progress.stimulus.is_in_traffic(&self.simulator.program)
    }

    pub fn probe(&self, bit: u32) -> bool {
        self.simulator.probe.is_some_and(|port| self.model.bit(port, bit))
    }

    #[inline]
    fn eval(&mut self) -> Result<(), Halt> {
        self.model.eval(self.progress.time)
    }

    #[inline]
    pub fn dump(&mut self) {
        self.model.dump(self.progress.time / self.simulator.time_unit);
    }

    /// Runs up to and through the next rising edge of the first clock. `before_edge` sees the model just before it.
    #[inline]
    pub fn cycle(&mut self, before_edge: impl FnOnce(&Self)) -> Result<(), End> {
        let simulator = self.simulator;
        if !simulator.steered.is_empty() {
            for (input, previous) in simulator.program.free.iter().zip(&mut self.previous) {
                previous.iter_mut().enumerate().for_each(|(index, word)| *word = self.model.word(input.port, index));
            }
        }
        if simulator.is_simple { self.simple_cycle(before_edge) } else { self.general_cycle(before_edge) }?;
        self.progress.cycle += 1;
        Ok(())
    }

    /// The inputs change with the falling edge, so a cycle takes two evaluations.
    #[inline]
    fn simple_cycle(&mut self, before_edge: impl FnOnce(&Self)) -> Result<(), End> {
        self.progress.stimulus.drive(&self.simulator.program, &mut self.model);
        let (clock, half_period) = self.simulator.clocks[0];
        self.progress.time = self.progress.cycle * 2 * half_period;
        self.model.set(clock, 0);
        self.eval()?;
        self.meet_constraints(|_| true)?;
        self.dump();
        for (index, domain) in self.simulator.domains.iter().enumerate() {
            match domain.trigger {
                Trigger::Driven(..) => self.tick(index, self.progress.time + half_period),
                Trigger::Once if self.progress.cycle == 0 => self.tick(index, 0),
                _ => {}
            }
        }
        self.end_inputs(before_edge)?;
        self.progress.time += half_period;
        self.model.set(clock, 1);
        let result = self.eval();
        self.dump();
        Ok(result?)
    }

    fn end_inputs(&mut self, before_edge: impl FnOnce(&Self)) -> Result<(), End> {
        before_edge(self);
        self.progress.stimulus.observe(&self.simulator.program, &self.model).map_err(|error| End::Error(error.into()))
    }

    /// The inputs change in the time step of the last rising edge, as if from registers. Then each clock edge follows
    /// in its turn.
    fn general_cycle(&mut self, before_edge: impl FnOnce(&Self)) -> Result<(), End> {
        let simulator = self.simulator;
        // A clock that the design derives may follow an input, too.
        let derived = if self.progress.cycle == 0 { Vec::new() } else { self.derived_ticks() };
        self.progress.stimulus.drive(&simulator.program, &mut self.model);
        self.move_clocks(self.progress.time, &[], derived)?;
        loop {
            let edge_time = |clock: usize| (self.progress.edges[clock] + 1) * simulator.clocks[clock].1;
            let time =
                (0..simulator.clocks.len()).map(edge_time).min().unwrap_or(self.progress.time + CLOCKLESS_PERIOD);
            let moving = (0..simulator.clocks.len())
                .filter(|&clock| edge_time(clock) == time)
                .map(|clock| (clock, self.progress.edges[clock].is_multiple_of(2)))
                .collect_vec();
            let may_tick = |domain: &Domain| match domain.trigger {
                Trigger::Driven(clock, rising) => moving.contains(&(clock, rising)),
                trigger => trigger != Trigger::Final,
            };
            self.meet_constraints(may_tick)?;
            self.dump();
            let is_last = moving.is_empty() || moving.contains(&(0, true));
            if let Some(sample) = simulator.sample {
                for level in [1, 0] {
                    self.model.set(sample, level);
                    self.eval()?;
                }
            }
            let derived = self.derived_ticks();
            for (index, domain) in simulator
                .domains
                .iter()
                .enumerate()
                .filter(|(_, domain)| domain.enable.is_none_or(|enable| self.probe(enable)))
                .collect_vec()
            {
                match domain.trigger {
                    Trigger::Driven(..) if may_tick(domain) => self.tick(index, time),
                    Trigger::Continuous => self.judge_settled(index, is_last),
                    Trigger::Once if self.progress.time == 0 => self.tick(index, 0),
                    _ => {}
                }
            }
            if is_last {
                self.end_inputs(before_edge)?;
                return self.move_clocks(time, &moving, derived);
            }
            self.move_clocks(time, &moving, derived)?;
        }
    }

    fn derived_ticks(&self) -> Vec<DerivedTick> {
        let may_tick = |(index, domain): (usize, &Domain)| match domain.trigger {
            Trigger::Derived(bit, rising)
                if self.probe(bit) != rising && domain.enable.is_none_or(|enable| self.probe(enable)) =>
            {
                Some(DerivedTick { index, bit, rising, outputs: self.outputs(domain) })
            }
            _ => None,
        };
        self.simulator.domains.iter().enumerate().filter_map(may_tick).collect()
    }

    fn move_clocks(&mut self, time: u64, moving: &[(usize, bool)], derived: Vec<DerivedTick>) -> Result<(), End> {
        for &(clock, rises) in moving {
            self.model.set(self.simulator.clocks[clock].0, rises.into());
            self.progress.edges[clock] += 1;
        }
        self.progress.time = time;
        let result = self.eval();
        for DerivedTick { index, bit, rising, outputs: [fires, overflows, engages] } in derived {
            if self.probe(bit) == rising {
                let (cycle, time) = (self.progress.ticks[index], time / self.simulator.time_unit);
                self.firings.extend(fires.into_iter().map(|assertion| Firing { assertion, cycle, time }));
                overflows.into_iter().for_each(|assertion| self.has_overflowed[assertion] = true);
                engages.into_iter().for_each(|assertion| self.has_engaged[assertion] = true);
                self.progress.ticks[index] += 1;
            }
        }
        Ok(result?)
    }

    fn outputs(&self, domain: &Domain) -> [Vec<usize>; 3] {
        [&domain.fires, &domain.overflows, &domain.engages].map(|buses| {
            let mut set = Vec::new();
            for_each_set(&self.model, buses, |assertion| set.push(assertion));
            set
        })
    }

    /// An assertion without a clock fails when it turns false, and on each cycle of the first clock at whose end it
    /// still is.
    pub fn judge_settled(&mut self, index: usize, ends_cycle: bool) {
        let (earlier, cycle) = (self.firings.len(), self.progress.cycle);
        self.progress.ticks[index] = cycle;
        self.tick(index, self.progress.time);
        let now = self.firings.split_off(earlier);
        let before = std::mem::replace(
            &mut self.progress.false_when_settled,
            now.iter().map(|firing| firing.assertion).collect(),
        );
        for firing in now.into_iter().filter(|firing| ends_cycle || !before.contains(&firing.assertion)) {
            if self.firings.iter().all(|other| (other.assertion, other.cycle) != (firing.assertion, cycle)) {
                self.firings.push(firing);
            }
        }
    }

    /// Reads a domain's outputs for a tick at `time`.
    #[inline]
    fn tick(&mut self, index: usize, time: u64) {
        let (domain, cycle) = (&self.simulator.domains[index], self.progress.ticks[index]);
        self.progress.ticks[index] += 1;
        for_each_set(&self.model, &domain.fires, |assertion| {
            self.firings.push(Firing { assertion, cycle, time: time / self.simulator.time_unit })
        });
        for_each_set(&self.model, &domain.overflows, |assertion| self.has_overflowed[assertion] = true);
        let Some(bits) = domain.engages.first() else { return };
        for (&(word, _), unseen) in bits.words.iter().zip(&mut self.unengaged[index]) {
            let now = self.model.word(bits.port, word);
            if now & *unseen != 0 {
                *unseen &= !now;
                for_each_set(&self.model, &domain.engages, |assertion| self.has_engaged[assertion] = true);
            }
        }
    }

    #[inline]
    fn broken_constraints(&self, may_tick: &impl Fn(&Domain) -> bool) -> Vec<usize> {
        let mut broken = Vec::new();
        for domain in self.simulator.domains.iter().filter(|domain| !domain.constraints.is_empty() && may_tick(domain))
        {
            for_each_set(&self.model, &domain.constraints, |assumption| broken.push(assumption));
        }
        broken
    }

    #[inline]
    fn meet_constraints(&mut self, may_tick: impl Fn(&Domain) -> bool) -> Result<(), End> {
        if self.simulator.steered.is_empty() || self.broken_constraints(&may_tick).is_empty() {
            Ok(())
        } else {
            self.redraw(&may_tick)
        }
    }

    /// Changes the inputs that broken assumptions read. Each is held from the last cycle, drawn, or drawn sparse.
    #[cold]
    fn redraw(&mut self, may_tick: &impl Fn(&Domain) -> bool) -> Result<(), End> {
        let (simulator, program) = (self.simulator, &self.simulator.program);
        for attempt in 0..MAX_REDRAWS {
            let broken = self.broken_constraints(may_tick);
            let Some(&first) = broken.first() else { return Ok(()) };
            let stimulus = &mut self.progress.stimulus;
            let read = broken.iter().flat_map(|assumption| &simulator.steered[assumption]).sorted().dedup();
            let inputs = read.filter(|&&input| !stimulus.is_directed(program, program.free[input].port)).collect_vec();
            if inputs.is_empty() || attempt + 1 == MAX_REDRAWS {
                let assumption = &simulator.design.assertions[first];
                let message = format!(
                    "{}: no stimulus meets this assumption on cycle {} of seed {}",
                    assumption.name, self.progress.cycle, self.seed
                );
                return Err(End::Error(
                    assumption
                        .place
                        .error(message)
                        .help(
                            "it may contradict another assumption, or the bench file; narrow its inputs under [inputs]",
                        )
                        .into(),
                ));
            }
            for &position in inputs {
                let input = &program.free[position];
                match if attempt == 0 && self.progress.cycle > 0 {
                    0
                } else {
                    stimulus.random.random_range(u8::from(self.progress.cycle == 0)..4)
                } {
                    0 => self.previous[position]
                        .iter()
                        .enumerate()
                        .for_each(|(index, &word)| self.model.set_word(input.port, index, word)),
                    1 => input.draw_sparse(&mut stimulus.random, &mut self.model),
                    _ => input.draw(&mut stimulus.random, &mut self.model),
                }
            }
            self.eval()?;
        }
        Ok(())
    }
}
