//! A bench tied to a design: every name checked and every expression evaluated.

use itertools::Itertools;
use rtlmon_frontend::ast::{Direction, Name};
use rtlmon_frontend::{Clock, Elaborator, Expr, Message, Piece, Place, Result};
use rtlmon_trace_check::Event;
use toml::Spanned;

use crate::bench::{Amount, Bench, Drives, StreamEntry, label_parts};
use crate::clocking::{self, ClockPlan, ResetPlan, check_input};

const MAX_SETUP_STEPS: u64 = 1 << 20;
/// With more symbols than this, a repeat count cannot depend on the symbol.
const MAX_INDEXED_SYMBOLS: u64 = 1 << 16;

/// A range to draw from, ends included.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Span {
    pub min: u64,
    pub max: u64,
    /// If set, the value is `max` with this chance out of 2^32, and otherwise `min`.
    pub chance: Option<u64>,
}

/// What the bench says, with ports as `P`: first by name, then as the model's.
pub(crate) struct SetupStep<P> {
    pub drives: Vec<(P, Span)>,
    /// The step lasts until this output is 1.
    pub until: Option<(P, Place)>,
}

pub(crate) struct Stream<P> {
    pub valid: P,
    pub ready: Option<P>,
    pub data: P,
    pub last: Option<P>,
    pub traffic: Traffic,
}

#[derive(Clone)]
pub(crate) struct Traffic {
    pub length: Span,
    /// `None` for any value of the data port.
    pub symbols: Option<u64>,
    /// The chance of an idle cycle before a beat, out of 2^32.
    pub idle: u64,
    /// Each kind's weight, and how often it repeats each symbol. A kind without counts is uniform.
    pub packets: Vec<(u32, Vec<Span>)>,
}

pub struct Plan {
    pub(crate) clocks: Vec<ClockPlan>,
    pub(crate) resets: Vec<ResetPlan>,
    pub(crate) inputs: Vec<(Name, Span)>,
    pub(crate) setup: Vec<SetupStep<Name>>,
    pub(crate) streams: Vec<Stream<Name>>,
    pub(crate) events: Vec<Event>,
    /// The first clock, on which events are sampled.
    pub(crate) main_clock: Option<Clock>,
}

struct Resolver<'r, 'a> {
    bench: &'r Bench,
    elaborator: &'r mut Elaborator<'a>,
}

impl Plan {
    /// Which of the bench's clocks a property's clock is.
    pub(crate) fn driven_clock(&self, design: &rtlmon_frontend::Design, clock: Clock) -> Option<usize> {
        let input = design.top_input(clock.signal)?;
        self.clocks.iter().position(|driven| driven.port == input.name)
    }

    pub fn new(bench: &Bench, elaborator: &mut Elaborator) -> Result<Self> {
        let inputs = elaborator.design().top_ports().into_iter().filter(|port| port.direction == Direction::Input);
        let bit_inputs = inputs
            .map(|port| port.name)
            .filter(|name| elaborator.port(name).is_ok_and(|port| port.ty.width == 1))
            .collect_vec();
        let resets = clocking::resets(bench, elaborator.design(), &bit_inputs)?;
        let clocks = clocking::clocks(bench, elaborator.design(), &bit_inputs, &resets)?;
        let main_clock = clocks.first().map(|clock| elaborator.port(&clock.port)).transpose()?;
        let main_clock = main_clock.map(|port| Clock { signal: port.expr, rising: true, enable: Expr::TRUE });
        let (contents, mut resolver) = (&bench.contents, Resolver { bench, elaborator });
        Ok(Self {
            clocks,
            resets,
            inputs: resolver.drives(&contents.inputs, None)?,
            setup: resolver.setup()?,
            streams: contents.stream.iter().map(|stream| resolver.stream(stream)).try_collect()?,
            events: resolver.events()?,
            main_clock,
        })
    }

    /// The clocks and resets, in words.
    pub fn describe(&self) -> String {
        let clocks =
            self.clocks.iter().map(|clock| format!("clock {} ({} ns)", clock.port, clock.half_period as f64 / 500.0));
        let level = |reset: &ResetPlan| if reset.is_active_high { "high" } else { "low" };
        let resets = self
            .resets
            .iter()
            .map(|reset| format!("reset {} (active {}, {} cycles)", reset.port, level(reset), reset.cycles));
        clocks.chain(resets).chain(self.resets.is_empty().then(|| "no reset".to_owned())).join(", ")
    }
}

impl Resolver<'_, '_> {
    /// A negative number stands for its two's complement in `width` bits.
    fn span(&mut self, amount: &Spanned<Amount>, index: Option<u64>, width: u32) -> Result<Span> {
        let (bench, width) = (self.bench, width.min(64));
        let [min, max] = amount.get_ref().bounds().map(|bound| {
            let (value, signed) =
                self.elaborator.constant(bench.snippet(amount, &bound.text()), index.map(|index| index as i64))?;
            let number = i128::try_from(value.to_int(signed))
                .ok()
                .filter(|number| value.is_known() && (-(1 << width >> 1)..1 << width).contains(number));
            number.ok_or_else(|| {
                bench.file.place(amount).error(format!("{} does not fit in {width} bits", value.to_int(signed)))
            })
        });
        match (min?, max?) {
            (min, max) if min > max => Err(bench.file.place(amount).error(format!("min, {min}, is above max, {max}"))),
            (min, max) => {
                let chance = if let Amount::Sometimes { chance } = amount.get_ref() {
                    Some(self.chance(*chance, amount)?)
                } else {
                    None
                };
                Ok(Span { min: min as u64, max: max as u64, chance })
            }
        }
    }

    fn chance<T>(&self, chance: f64, entry: &Spanned<T>) -> Result<u64> {
        let scaled = (0.0..=1.0).contains(&chance).then(|| (chance * 2f64.powi(32)) as u64);
        scaled.ok_or_else(|| self.bench.file.place(entry).error("a chance must be from 0 to 1"))
    }

    fn count(&mut self, amount: &Spanned<Amount>, least: u64, most: u64) -> Result<Span> {
        let span = self.span(amount, None, 64)?;
        if span.min < least || span.min > most || span.max > most {
            return Err(self.bench.file.place(amount).error(format!("this must be from {least} to {most}")));
        }
        Ok(span)
    }

    fn input(&mut self, name: &Spanned<String>) -> Result<(Name, u32)> {
        let name = check_input(self.bench, self.elaborator.design(), name)?;
        let port = self.elaborator.port(&name)?;
        Ok((name, port.ty.width))
    }

    fn output(&self, name: &Spanned<String>) -> Result<Name> {
        let design = self.elaborator.design();
        let outputs = design
            .top_ports()
            .into_iter()
            .filter(|port| port.direction != Direction::Input)
            .map(|port| port.name)
            .collect_vec();
        let missing =
            || self.bench.file.place(name).error(format!("`{}` has no output `{}`", design.top().name, name.get_ref()));
        outputs
            .iter()
            .find(|output| *output == name.get_ref())
            .cloned()
            .ok_or_else(|| missing().suggest(name.get_ref(), &outputs))
    }

    fn drives(&mut self, drives: &Drives, index: Option<u64>) -> Result<Vec<(Name, Span)>> {
        let drive = |(name, amount)| {
            let (name, width) = self.input(name)?;
            Ok((name, self.span(amount, index, width)?))
        };
        drives.iter().map(drive).collect()
    }

    fn setup(&mut self) -> Result<Vec<SetupStep<Name>>> {
        let mut steps = Vec::new();
        for entry in &self.bench.contents.setup {
            let until = entry
                .until
                .as_ref()
                .map(|until| self.output(until).map(|name| (name, self.bench.file.place(until))))
                .transpose()?;
            let count = entry.repeat.as_ref().map(|repeat| self.count(repeat, 0, MAX_SETUP_STEPS)).transpose()?;
            for index in 0..count.map_or(1, |count| count.max) {
                steps.push(SetupStep { drives: self.drives(&entry.drive, Some(index))?, until: until.clone() });
            }
        }
        Ok(steps)
    }

    fn stream(&mut self, entry: &StreamEntry) -> Result<Stream<Name>> {
        let (data, width) = self.input(&entry.data)?;
        let values = 1u64 << width.min(63);
        let symbols = entry
            .symbols
            .as_ref()
            .map(|symbols| self.count(symbols, 1, values))
            .transpose()?
            .map(|symbols| symbols.max);
        let mut packets = Vec::new();
        for packet in &entry.packet {
            let indices = Some(symbols.unwrap_or(values))
                .filter(|&count| count <= MAX_INDEXED_SYMBOLS)
                .map_or(vec![None], |count| (0..count).map(Some).collect());
            let counts = packet
                .repeat
                .iter()
                .cartesian_product(indices)
                .map(|(repeat, index)| self.span(repeat, index, 64))
                .try_collect()?;
            packets.push((packet.weight.unwrap_or(1), counts));
        }
        if packets.iter().all(|packet| packet.0 == 0) {
            packets = vec![(1, Vec::new())];
        }
        let idle = entry.idle.as_ref().map_or(Ok(0), |idle| self.chance(*idle.get_ref(), idle))?;
        Ok(Stream {
            valid: self.input(&entry.valid)?.0,
            ready: entry.ready.as_ref().map(|ready| self.output(ready)).transpose()?,
            data,
            last: entry.last.as_ref().map(|last| self.input(last)).transpose()?.map(|last| last.0),
            traffic: Traffic { length: self.count(&entry.length, 1, u32::MAX.into())?, symbols, idle, packets },
        })
    }

    fn events(&mut self) -> Result<Vec<Event>> {
        let (bench, mut events) = (self.bench, Vec::new());
        for entry in &bench.contents.event {
            let piece = |(is_value, text): (bool, &str)| match is_value {
                true => self.elaborator.probe(bench.snippet(&entry.label, text)).map(|probe| {
                    let letter = if matches!(probe.ty.shape, rtlmon_frontend::Shape::Enum { .. }) { 's' } else { 'd' };
                    Piece::Value(probe, letter)
                }),
                false => Ok(Piece::Text(text.to_owned())),
            };
            let label = Message(label_parts(entry.label.get_ref()).map(piece).try_collect()?);
            events.push(Event {
                when: self.elaborator.condition_at_top(bench.snippet(&entry.when, &entry.when.get_ref().text()))?,
                label,
            });
        }
        Ok(events)
    }
}
