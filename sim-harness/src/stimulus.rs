//! What drives the inputs: reset, then the set-up sequence, then packet streams and random values.

use itertools::Itertools;
use rand::{Rng, RngCore, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use rtlmon_frontend::ast::Name;
use rtlmon_frontend::{Diagnostic, Result};

use crate::model::{Library, Model, Port};
use crate::plan::{Plan, SetupStep, Span, Stream, Traffic};

/// How long a set-up step may wait.
const MAX_WAIT: u64 = 1_000_000;

/// An input that is drawn anew on each cycle.
pub(crate) struct FreeInput {
    pub port: Port,
    width: u32,
    span: Option<Span>,
}

/// The plan's stimulus, with the model's ports.
pub(crate) struct Program {
    /// Each with its active level and its length in cycles.
    resets: Vec<(Port, bool, u64)>,
    reset_cycles: u64,
    pub free: Vec<FreeInput>,
    setup: Vec<SetupStep<Port>>,
    streams: Vec<Stream<Port>>,
    widths: Vec<u32>,
}

#[derive(Clone, Default)]
struct Source {
    beats_left: u64,
    /// The symbol that the packet repeats, and how many more times.
    repeated: Option<(u64, u64)>,
    is_offering: bool,
}

/// All that the next inputs depend on, beside the model.
#[derive(Clone)]
pub(crate) struct Stimulus {
    pub random: Xoshiro256PlusPlus,
    cycle: u64,
    step: usize,
    waited: u64,
    /// The values of the set-up step in progress.
    held: Vec<u64>,
    sources: Vec<Source>,
}

impl Program {
    pub fn new(plan: &Plan, library: &Library) -> Result<Self> {
        let port = |name: &Name| {
            library
                .port(name)
                .ok_or_else(|| Diagnostic::new(format!("the port `{name}` has a type that `sim` cannot drive")))
        };
        let optional = |name: &Option<Name>| name.as_ref().map(port).transpose();
        let drives = |drives: &[(Name, Span)]| {
            drives.iter().map(|(name, span)| Ok((port(name)?, *span))).collect::<Result<Vec<_>>>()
        };
        let step = |step: &SetupStep<Name>| {
            let until =
                step.until.as_ref().map(|(name, place)| port(name).map(|port| (port, place.clone()))).transpose()?;
            Ok(SetupStep { drives: drives(&step.drives)?, until })
        };
        let stream = |stream: &Stream<Name>| {
            let (valid, data, traffic) = (port(&stream.valid)?, port(&stream.data)?, stream.traffic.clone());
            Ok(Stream { valid, ready: optional(&stream.ready)?, data, last: optional(&stream.last)?, traffic })
        };
        let in_streams =
            plan.streams.iter().flat_map(|stream| [&stream.valid, &stream.data].into_iter().chain(&stream.last));
        let taken = in_streams
            .chain(plan.clocks.iter().map(|clock| &clock.port))
            .chain(plan.resets.iter().map(|reset| &reset.port))
            .collect_vec();
        if let Some(twice) = taken.iter().copied().chain(plan.inputs.iter().map(|input| &input.0)).duplicates().next() {
            return Err(Diagnostic::new(format!("the bench drives `{twice}` in two ways")));
        }
        let free = library.ports.iter().enumerate().filter(|(_, port)| {
            port.is_input && !port.name.starts_with("rtlmon_") && taken.iter().all(|name| **name != port.name)
        });
        let stated = |name: &str| plan.inputs.iter().find(|input| input.0 == name).map(|input| input.1);
        Ok(Self {
            resets: plan
                .resets
                .iter()
                .map(|reset| Ok((port(&reset.port)?, reset.is_active_high, reset.cycles)))
                .collect::<Result<_>>()?,
            reset_cycles: plan.resets.iter().map(|reset| reset.cycles).max().unwrap_or(0),
            free: free
                .map(|(index, port)| FreeInput { port: Port(index), width: port.width, span: stated(&port.name) })
                .collect(),
            setup: plan.setup.iter().map(step).collect::<Result<_>>()?,
            streams: plan.streams.iter().map(stream).collect::<Result<_>>()?,
            widths: library.ports.iter().map(|port| port.width).collect(),
        })
    }
}

fn mask(width: u32) -> u64 {
    u64::MAX >> (64 - width.min(64))
}

impl Span {
    /// The arithmetic wraps, so a range may begin below 0.
    #[inline]
    fn draw(self, random: &mut Xoshiro256PlusPlus) -> u64 {
        match self.chance {
            Some(chance) if random.next_u64() >> 32 < chance => self.max,
            None if self.min != self.max => {
                self.min.wrapping_add(random.random_range(0..=self.max.wrapping_sub(self.min)))
            }
            _ => self.min,
        }
    }
}

impl FreeInput {
    pub fn words(&self) -> usize {
        self.width.div_ceil(64) as usize
    }

    #[inline]
    pub fn draw(&self, random: &mut Xoshiro256PlusPlus, model: &mut Model) {
        match self.span {
            Some(span) => model.set(self.port, span.draw(random) & mask(self.width)),
            None => (0..self.words()).for_each(|index| {
                model.set_word(self.port, index, random.next_u64() & mask(self.width - 64 * index as u32))
            }),
        }
    }

    /// A value that constraints often ask for and that a wide draw would miss: a small one, or one bit.
    pub fn draw_sparse(&self, random: &mut Xoshiro256PlusPlus, model: &mut Model) {
        if self.span.is_some() {
            return self.draw(random, model);
        }
        let bit = random.random_range(0..self.width);
        (0..self.words()).for_each(|index| model.set_word(self.port, index, 0));
        match random.random() {
            true => model.set_word(self.port, bit as usize / 64, 1 << (bit % 64)),
            false => model.set(self.port, random.next_u64() & mask(bit + 1) >> 1),
        }
    }
}

impl Source {
    fn start_packet(&mut self, traffic: &Traffic, symbols: u64, random: &mut Xoshiro256PlusPlus) {
        self.beats_left = traffic.length.draw(random);
        let mut ticket = random.random_range(0..traffic.packets.iter().map(|packet| u64::from(packet.0)).sum());
        let chosen = traffic
            .packets
            .iter()
            .find(|packet| ticket.checked_sub(packet.0.into()).inspect(|&rest| ticket = rest).is_none());
        self.repeated = chosen.map(|packet| &packet.1).filter(|counts| !counts.is_empty()).map(|counts| {
            let symbol = random.random_range(0..symbols);
            (symbol, (counts[symbol as usize % counts.len()].draw(random) as i64).max(0) as u64)
        });
    }

    /// Every position is as likely as any other to hold the repeated symbol, and the rest of the packet avoids it.
    fn next_symbol(&mut self, symbols: u64, random: &mut Xoshiro256PlusPlus) -> u64 {
        let Some((symbol, times)) = &mut self.repeated else { return random.random_range(0..symbols) };
        if symbols == 1 || random.random_range(0..self.beats_left) < *times {
            *times = times.saturating_sub(1);
            return *symbol;
        }
        let other = random.random_range(0..symbols - 1);
        other + u64::from(other >= *symbol)
    }
}

impl Stimulus {
    pub fn new(program: &Program, seed: u64) -> Self {
        let sources = vec![Source::default(); program.streams.len()];
        Self {
            random: Xoshiro256PlusPlus::seed_from_u64(seed),
            cycle: 0,
            step: 0,
            waited: 0,
            held: Vec::new(),
            sources,
        }
    }

    /// Whether reset and set-up are over.
    pub fn is_in_traffic(&self, program: &Program) -> bool {
        self.cycle >= program.reset_cycles && self.step >= program.setup.len()
    }

    /// The ports that the set-up sequence holds on this cycle.
    pub fn is_directed(&self, program: &Program, port: Port) -> bool {
        self.cycle >= program.reset_cycles
            && program.setup.get(self.step).is_some_and(|step| step.drives.iter().any(|drive| drive.0 == port))
    }

    /// Sets the inputs for the coming cycle.
    #[inline]
    pub fn drive(&mut self, program: &Program, model: &mut Model) {
        program.free.iter().for_each(|input| input.draw(&mut self.random, model));
        if self.cycle <= program.reset_cycles {
            program
                .resets
                .iter()
                .for_each(|&(port, level, cycles)| model.set(port, (level == (self.cycle < cycles)).into()));
            if self.cycle < program.reset_cycles {
                return;
            }
        }
        if let Some(step) = program.setup.get(self.step) {
            if self.waited == 0 {
                self.held = step
                    .drives
                    .iter()
                    .map(|(port, span)| span.draw(&mut self.random) & mask(program.widths[port.0]))
                    .collect();
            }
            return step.drives.iter().zip(&self.held).for_each(|(drive, &value)| model.set(drive.0, value));
        }
        for (stream, source) in program.streams.iter().zip(&mut self.sources).filter(|(_, source)| !source.is_offering)
        {
            source.is_offering = stream.traffic.idle == 0 || self.random.next_u64() >> 32 >= stream.traffic.idle;
            model.set(stream.valid, source.is_offering.into());
            if !source.is_offering {
                continue;
            }
            let width = program.widths[stream.data.0];
            let symbols = stream.traffic.symbols.unwrap_or(1 << width.min(63));
            if source.beats_left == 0 {
                source.start_packet(&stream.traffic, symbols, &mut self.random);
            }
            match stream.traffic.symbols.is_none() && source.repeated.is_none() {
                true => FreeInput { port: stream.data, width, span: None }.draw(&mut self.random, model),
                false => model.set(stream.data, source.next_symbol(symbols, &mut self.random)),
            }
            source.beats_left -= 1;
            stream.last.into_iter().for_each(|last| model.set(last, (source.beats_left == 0).into()));
        }
    }

    /// Looks at the handshakes, just before the clock's edge.
    #[inline]
    pub fn observe(&mut self, program: &Program, model: &Model) -> Result<()> {
        self.cycle += 1;
        if self.cycle <= program.reset_cycles {
            return Ok(());
        }
        if let Some(step) = program.setup.get(self.step) {
            match step.until.as_ref().filter(|(until, _)| !model.bit(*until, 0)) {
                None => (self.step, self.waited) = (self.step + 1, 0),
                Some((_, place)) if self.waited >= MAX_WAIT => {
                    return Err(place.error(format!("this set-up step has waited for {MAX_WAIT} cycles")));
                }
                Some(_) => self.waited += 1,
            }
            return Ok(());
        }
        for (stream, source) in program.streams.iter().zip(&mut self.sources) {
            source.is_offering &= stream.ready.is_some_and(|ready| !model.bit(ready, 0));
        }
        Ok(())
    }
}
