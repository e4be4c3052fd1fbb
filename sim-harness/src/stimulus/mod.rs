//! What drives the inputs: reset, then the set-up sequence, then packet streams and random values.

mod draws;
mod hints;
mod input;
mod side;
mod source;
mod tapes;

use itertools::Itertools;
use rtlmon_frontend::ast::Name;
use rtlmon_monitor_gen::FreePort;
use rtlmon_support::{Diagnostic, Result};
use smallvec::SmallVec;

use crate::model::{Model, Port, PortInfo, find_port, words_of};
use crate::plan::{Plan, SetupStep};
use crate::streams::axis_prefix;
pub(crate) use draws::Distribution;
use draws::Draws;
pub(crate) use hints::Hints;
pub(crate) use input::mask;
use input::{ActiveBits, Bias, FreeInput, SHORTEST_PHASE, phase};
use side::SideSignals;
use source::Source;
pub(crate) use source::{Stream, Traffic};
pub(crate) use tapes::Tapes;

/// How long a set-up step may wait.
const MAX_WAIT: u64 = 1_000_000;

/// The plan's stimulus, with the model's ports.
pub(crate) struct Program {
    /// Each with its active level and its length in cycles.
    resets: Vec<(Port, bool, u64)>,
    reset_cycles: u64,
    /// The data inputs that a reset holds, with their values.
    held: Vec<(Port, u64)>,
    reset_chance: u64,
    /// The first `varying` are drawn on each cycle. Constants follow, and from `first_side` on the
    /// side signals.
    pub free: Vec<FreeInput>,
    varying: usize,
    first_side: usize,
    setup: Vec<SetupStep<Port>>,
    streams: Vec<Stream<Port>>,
    /// For each stream.
    sides: Vec<SideSignals>,
    widths: Vec<u32>,
    /// The words of a row, for the inputs that vary and then for each stream.
    taped: Vec<Vec<(Port, usize)>>,
}

/// All that the next inputs depend on, beside the model.
#[derive(Clone)]
pub(crate) struct Stimulus {
    seed: Draws,
    pub draws: Draws,
    /// The cycles since the last reset began, until traffic flows.
    age: u64,
    is_flowing: bool,
    step: usize,
    waited: u64,
    /// The values of the set-up step in progress.
    held: Vec<u64>,
    sources: SmallVec<[Source; 2]>,
    /// For each free input, once a cycle has been driven, and the block of cycles that they are
    /// for.
    biases: Vec<Bias>,
    block: Option<u64>,
}

impl Program {
    pub fn new(plan: &Plan, ports: &[PortInfo], added: &[FreePort]) -> Result<Self> {
        let port = |name: &Name| {
            find_port(ports, name).ok_or_else(|| {
                Diagnostic::new(format!(
                    "the port `{name}` has a type that `sim` cannot drive"
                ))
            })
        };

        let optional = |name: &Option<Name>| name.as_ref().map(port).transpose();
        let drives = |drives: &[(Name, Distribution)]| {
            drives
                .iter()
                .map(|(name, value)| Ok((port(name)?, value.clone())))
                .collect::<Result<Vec<_>>>()
        };

        let step = |step: &SetupStep<Name>| {
            let until = step
                .until
                .as_ref()
                .map(|(name, place)| port(name).map(|port| (port, place.clone())))
                .transpose()?;
            Ok(SetupStep {
                drives: drives(&step.drives)?,
                until,
            })
        };

        let stream = |stream: &Stream<Name>| {
            let valid = port(&stream.valid)?;
            let data = port(&stream.data)?;
            let traffic = stream.traffic.clone();
            Ok(Stream {
                valid,
                ready: optional(&stream.ready)?,
                data,
                last: optional(&stream.last)?,
                keep: optional(&stream.keep)?,
                side: Vec::new(),
                traffic,
            })
        };

        let in_streams = plan.streams.iter().flat_map(|stream| {
            [&stream.valid, &stream.data]
                .into_iter()
                .chain(&stream.last)
                .chain(&stream.keep)
        });

        let taken = in_streams
            .chain(plan.clocks.iter().map(|clock| &clock.port))
            .chain(plan.resets.iter().map(|reset| &reset.port))
            .collect_vec();
        if let Some(twice) = taken
            .iter()
            .copied()
            .chain(plan.inputs.iter().map(|input| &input.0))
            .duplicates()
            .next()
        {
            return Err(Diagnostic::new(format!(
                "the bench drives `{twice}` in two ways"
            )));
        }

        let in_sides = plan
            .streams
            .iter()
            .flat_map(|stream| &stream.side)
            .collect_vec();
        if let Some(twice) = taken.iter().chain(&in_sides).duplicates().next() {
            return Err(Diagnostic::new(format!(
                "the bench drives `{twice}` in two ways"
            )));
        }

        let free = ports.iter().enumerate().filter(|(_, port)| {
            port.takes_stimulus() && taken.iter().all(|name| **name != port.name)
        });
        let stated = |name: &str| {
            plan.inputs
                .iter()
                .find(|input| input.0 == name)
                .map(|input| input.1.clone())
        };

        let free = free.map(|(index, port)| FreeInput {
            port: Port(index),
            width: port.width,
            stated: stated(&port.name),
            is_constant: added
                .iter()
                .any(|added| added.is_constant && added.name == port.name),
            clearing: ActiveBits::of(&plan.clears, &port.name),
        });

        let (fixed, varying): (Vec<_>, Vec<_>) = free.partition(|input| {
            input.is_constant || matches!(input.stated, Some(Distribution::Exactly(_)))
        });
        let (side, varying): (Vec<_>, Vec<_>) = varying.into_iter().partition(|input| {
            in_sides
                .iter()
                .any(|name| **name == ports[input.port.0].declared)
        });

        let held = |name: &Name| Ok((port(name)?, ActiveBits::of(&plan.held, name).high));
        let mut this = Self {
            sides: Vec::new(),
            first_side: varying.len() + fixed.len(),
            taped: Vec::new(),
            reset_chance: plan.reset_chance,
            varying: varying.len(),
            resets: plan
                .resets
                .iter()
                .map(|reset| Ok((port(&reset.port)?, reset.is_active_high, reset.cycles)))
                .collect::<Result<_>>()?,
            reset_cycles: plan.reset_cycles,
            held: plan
                .held
                .iter()
                .map(|held| &held.port)
                .unique()
                .map(held)
                .collect::<Result<_>>()?,
            free: varying.into_iter().chain(fixed).chain(side).collect(),
            setup: plan.setup.iter().map(step).collect::<Result<_>>()?,
            streams: plan.streams.iter().map(stream).collect::<Result<_>>()?,
            widths: ports.iter().map(|port| port.width).collect(),
        };
        this.add_side_signals(plan, ports);
        this.taped = this
            .tracks()
            .into_iter()
            .map(|track| words_of(ports, track.ports))
            .collect();
        Ok(this)
    }

    /// The values of the resets on a cycle since one began, and of the inputs that it holds for as
    /// long as it does.
    pub fn start_levels(&self, age: u64) -> impl Iterator<Item = (Port, u64)> {
        let is_high = self
            .resets
            .iter()
            .map(move |&(port, level, cycles)| (port, level == (age < cycles)));
        let resets = is_high.map(|(port, is_high)| (port, if is_high { u64::MAX } else { 0 }));
        let held = self
            .held
            .iter()
            .copied()
            .filter(move |_| age < self.reset_cycles);
        resets
            .chain(held)
            .map(|(port, value)| (port, value & mask(self.widths[port.0])))
    }

    pub fn is_in_reset(&self, model: &Model) -> bool {
        self.resets
            .iter()
            .any(|&(port, level, _)| model.bit(port, 0) == level)
    }

    fn add_side_signals(&mut self, plan: &Plan, ports: &[PortInfo]) {
        for (stream, written) in self.streams.iter_mut().zip(&plan.streams) {
            let is_own = |input: &&FreeInput| {
                written
                    .side
                    .iter()
                    .any(|name| *name == ports[input.port.0].declared)
            };
            let inputs = self.free[self.first_side..]
                .iter()
                .filter(is_own)
                .cloned()
                .collect_vec();

            let is_strobe = |input: &FreeInput| {
                let fits_keep = stream
                    .keep
                    .is_some_and(|keep| ports[keep.0].width == input.width);
                fits_keep
                    && input.stated.is_none()
                    && axis_prefix(&ports[input.port.0].name, "tstrb").is_some()
            };

            let strobe = inputs.iter().position(is_strobe);
            stream.side = inputs.iter().map(|input| input.port).collect();
            self.sides.push(SideSignals::new(inputs, strobe));
        }
    }
}

impl Stimulus {
    pub fn new(program: &Program, seed: u64) -> Self {
        let seed = Draws::new(seed);
        let sources = (0..program.streams.len())
            .map(|index| Source::new(seed.fork(!(index as u64))))
            .collect();
        let held = Vec::new();
        let biases = Vec::new();
        Self {
            seed,
            draws: seed,
            age: 0,
            is_flowing: false,
            step: 0,
            waited: 0,
            held,
            sources,
            biases,
            block: None,
        }
    }

    /// `other` is of the same program.
    pub fn copy_from(&mut self, other: &Self) {
        let Self {
            seed,
            draws,
            age,
            is_flowing,
            step,
            waited,
            ref held,
            ref sources,
            ref biases,
            block,
        } = *other;

        (
            self.seed,
            self.draws,
            self.age,
            self.is_flowing,
            self.step,
            self.waited,
            self.block,
        ) = (seed, draws, age, is_flowing, step, waited, block);
        self.held.clone_from(held);
        self.sources.copy_from_slice(sources);
        self.biases.clone_from(biases);
    }

    pub fn draw_constants(&self, program: &Program, model: &mut Model) {
        let mut draws = self.seed.fork(1 << 40);
        program
            .free
            .iter()
            .filter(|input| input.is_constant)
            .for_each(|input| input.draw_constant(&mut draws, model));
    }

    /// Whether reset and set-up are over.
    pub fn is_in_traffic(&self, program: &Program) -> bool {
        self.age >= program.reset_cycles && self.step >= program.setup.len()
    }

    /// An error if the set-up step in progress has waited for `cycles` or more.
    pub fn check_wait(&self, program: &Program, cycles: u64) -> Result<()> {
        let until = program
            .setup
            .get(self.step)
            .and_then(|step| step.until.as_ref())
            .filter(|_| self.waited >= cycles);
        until.map_or(Ok(()), |(_, place)| {
            Err(place.error(format!(
                "this set-up step has waited for {} cycles",
                self.waited
            )))
        })
    }

    /// Whether the set-up sequence or a stalled stream holds a port on this cycle.
    pub fn is_directed(&self, program: &Program, port: Port) -> bool {
        let is_set_up = self.age >= program.reset_cycles
            && program
                .setup
                .get(self.step)
                .is_some_and(|step| step.drives.iter().any(|drive| drive.0 == port));
        let mut streams = program.streams.iter().zip(&self.sources);
        is_set_up
            || streams.any(|(stream, source)| source.is_stalled && stream.side.contains(&port))
    }

    /// Sets the inputs for the coming cycle, from the random numbers of cycle `number`.
    #[inline(always)]
    pub fn drive(&mut self, program: &Program, number: u64, model: &mut Model) {
        self.lean_for(program, number);
        for (input, bias) in program.free.iter().zip(&self.biases) {
            for index in 0..input.words() {
                let mut word = model.word(input.port, index);
                input.fill_column(
                    bias,
                    self.seed,
                    (number, index),
                    word,
                    std::iter::once(&mut word),
                );
                model.set_word(input.port, index, word);
            }
        }

        if self.is_flowing && self.resets_on(program, number) {
            self.restart(program, model);
        }

        self.draws = self.seed.branch(number).branch(1 << 40);
        if self.is_flowing || self.prepare(program, self.draws.branch(1 << 40), model) {
            for (index, source) in self.sources.iter_mut().enumerate() {
                source.is_stalled = source.is_offering;
                if source.is_stalled {
                    continue;
                }
                let words = &program.taped[1 + index];
                let mut row: SmallVec<[u64; 8]> = words
                    .iter()
                    .map(|&(port, index)| model.word(port, index))
                    .collect();
                source.advance(&program.streams[index], &program.sides[index], &mut row);
                words
                    .iter()
                    .zip(row)
                    .for_each(|(&(port, index), word)| model.set_word(port, index, word));
            }
        }
    }

    pub fn is_flowing(&self) -> bool {
        self.is_flowing
    }

    /// For each stream, the number of the next beat or idle cycle, which decides its random
    /// numbers.
    pub fn slots(&self) -> SmallVec<[u64; 2]> {
        self.sources.iter().map(|source| source.slot).collect()
    }

    pub fn skip_to(&mut self, slots: &[u64]) {
        self.sources
            .iter_mut()
            .zip(slots)
            .for_each(|(source, &slot)| source.slot = slot);
    }

    #[inline]
    fn resets_on(&self, program: &Program, number: u64) -> bool {
        program.reset_chance > 0 && self.seed.branch(number).happens(program.reset_chance)
    }

    #[inline]
    fn lean_for(&mut self, program: &Program, number: u64) {
        if self.block != Some(number >> SHORTEST_PHASE) {
            self.lean(program, number);
        }
    }

    #[cold]
    fn lean(&mut self, program: &Program, number: u64) {
        self.block = Some(number >> SHORTEST_PHASE);
        if self.biases.len() == program.varying
            && program.free.iter().all(|input| input.stated.is_some())
        {
            return;
        }
        self.biases.clear();
        let mut draws = phase(self.seed, number);
        self.biases.extend(
            program.free[..program.varying]
                .iter()
                .map(|input| input.lean(number, &mut draws)),
        );
    }

    #[cold]
    fn restart(&mut self, program: &Program, model: &mut Model) {
        (self.age, self.step, self.is_flowing) = (0, 0, false);
        for (stream, source) in program.streams.iter().zip(&mut self.sources) {
            *source = source.restarted();
            model.set(stream.valid, 0);
        }
    }

    /// Drives the resets and the set-up sequence, and says whether they are over.
    #[cold]
    fn prepare(&mut self, program: &Program, mut draws: Draws, model: &mut Model) -> bool {
        program.free[program.varying..]
            .iter()
            .filter(|input| !input.is_constant)
            .for_each(|input| input.draw(&mut draws, model));
        program
            .start_levels(self.age)
            .for_each(|(port, value)| model.set(port, value));

        if let Some(step) = program
            .setup
            .get(self.step)
            .filter(|_| self.age >= program.reset_cycles)
        {
            if self.waited == 0 {
                self.held = step
                    .drives
                    .iter()
                    .map(|(port, value)| value.draw(&mut draws) & mask(program.widths[port.0]))
                    .collect();
            }
            step.drives
                .iter()
                .zip(&self.held)
                .for_each(|(drive, &value)| model.set(drive.0, value));
        }

        self.is_flowing = self.is_in_traffic(program);
        self.is_flowing
    }

    /// Looks at the handshakes, just before the clock's edge.
    #[inline]
    pub fn observe(&mut self, program: &Program, model: &Model) -> Result<(), Box<Diagnostic>> {
        if !self.is_flowing {
            return self.observe_setup(program, model);
        }
        for (stream, source) in program.streams.iter().zip(&mut self.sources) {
            source.is_offering &= stream.ready.is_some_and(|ready| !model.bit(ready, 0));
        }
        Ok(())
    }

    #[cold]
    fn observe_setup(&mut self, program: &Program, model: &Model) -> Result<(), Box<Diagnostic>> {
        self.age += 1;
        if let Some(step) = program
            .setup
            .get(self.step)
            .filter(|_| self.age > program.reset_cycles)
        {
            match step
                .until
                .as_ref()
                .filter(|(until, _)| !model.bit(*until, 0))
            {
                None => (self.step, self.waited) = (self.step + 1, 0),
                Some(_) => self.waited += 1,
            }
        }

        Ok(self.check_wait(program, MAX_WAIT)?)
    }
}
