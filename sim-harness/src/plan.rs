//! A bench tied to a design: every name checked and every expression evaluated.

use std::path::PathBuf;

use itertools::Itertools;
use rtlmon_frontend::ast::{Direction, Name};
use rtlmon_frontend::{Clock, Elaborator, Expr, Level, Message, Piece};
use rtlmon_monitor_gen::free_port_name;
use rtlmon_support::{Diagnostic, Place, Result};
use rtlmon_trace_check::Event;
use toml::Spanned;

use crate::bench::{Amount, Bench, Drives, label_parts};
use crate::clocking::{self, ClockPlan, ResetPlan, check_input};
use crate::explore::Step;
use crate::model::Purpose;
use crate::stimulus::{Distribution, Hints, Stream};

const MAX_SETUP_STEPS: u64 = 1 << 20;

/// What the bench says, with ports as `P`: first by name, then as the model's.
pub(crate) struct SetupStep<P> {
    pub drives: Vec<(P, Distribution)>,
    /// The step lasts until this output is 1.
    pub until: Option<(P, Place)>,
}

pub struct Plan {
    pub(crate) clocks: Vec<ClockPlan>,
    pub(crate) resets: Vec<ResetPlan>,
    pub(crate) inputs: Vec<(Name, Distribution)>,
    /// The chance of a new reset on each cycle of traffic, out of 2^32.
    pub(crate) reset_chance: u64,
    pub(crate) hints: Hints,
    /// The data inputs that the first reset holds, and how long it lasts.
    pub(crate) held: Vec<Level>,
    pub(crate) reset_cycles: u64,
    /// The data inputs that must mostly be inactive for a run to get far.
    pub(crate) clears: Vec<Level>,
    /// Of what a two-state model cannot show truly.
    pub warnings: Vec<Diagnostic>,
    /// Whether the design makes its own clock, with delays.
    pub(crate) is_timed: bool,
    pub(crate) dpi: Vec<PathBuf>,
    /// Those that the bench lists.
    pub(crate) memory_files: Vec<PathBuf>,
    /// The bench's, where memory files are looked for first.
    pub(crate) directory: PathBuf,
    pub(crate) verilator_flags: Vec<String>,
    /// The bench's text.
    pub(crate) text: String,
    pub(crate) setup: Vec<SetupStep<Name>>,
    pub(crate) streams: Vec<Stream<Name>>,
    /// The processes that `explore` runs.
    pub(crate) environment: Vec<Vec<Step<Name>>>,
    pub(crate) events: Vec<Event>,
    /// The first clock, on which events are sampled.
    pub(crate) main_clock: Option<Clock>,
    pub purpose: Purpose,
}

pub(crate) struct Resolver<'r, 'a> {
    pub bench: &'r Bench,
    pub elaborator: &'r mut Elaborator<'a>,
}

impl Plan {
    /// Which of the bench's clocks a property's clock is.
    pub(crate) fn driven_clock(
        &self,
        design: &rtlmon_frontend::Design,
        clock: Clock,
    ) -> Option<usize> {
        let input = design.top_input(clock.signal)?;
        self.clocks
            .iter()
            .position(|driven| driven.port == input.name)
    }

    /// For random runs. Gives the plan, and the names of the `restrict` statements, which such runs
    /// leave out.
    pub fn for_random_runs(
        bench: &Bench,
        elaborator: &mut Elaborator,
    ) -> Result<(Self, Vec<String>)> {
        let dropped = elaborator.drop_restrictions();

        let plan = Self::for_model(bench, elaborator)?;
        plan.check_for_random_runs(bench)?;
        Ok((plan, dropped))
    }

    pub(crate) fn for_caller(bench: &Bench, elaborator: &mut Elaborator) -> Result<Self> {
        elaborator.drop_restrictions();
        Self::for_model(bench, elaborator)
    }

    pub fn for_search(bench: &Bench, elaborator: &mut Elaborator) -> Result<Self> {
        let plan = Self::for_model(bench, elaborator)?;
        plan.check_for_search(bench)?;
        Ok(Self {
            purpose: Purpose::Search,
            ..plan
        })
    }

    fn for_model(bench: &Bench, elaborator: &mut Elaborator) -> Result<Self> {
        elaborator.list_symbols();
        elaborator.disable_from_power_up();

        let warnings = elaborator.design().check_drivers()?;
        Ok(Self {
            warnings,
            ..Self::new(bench, elaborator)?
        })
    }

    pub fn new(bench: &Bench, elaborator: &mut Elaborator) -> Result<Self> {
        let design = elaborator.design();
        let clocks = clocking::clocks(bench, design)?;
        let resets = clocking::resets(bench, design, &clocks)?;
        let held = design.clocking().held_at_start.clone();
        let clears = design.clocking().clears.clone();
        let for_held = (!held.is_empty()).then(|| clocking::usual_reset_cycles(design, &clocks));
        let reset_cycles = resets
            .iter()
            .map(|reset| reset.cycles)
            .max()
            .or(for_held)
            .unwrap_or(0);

        let main_clock = clocks
            .first()
            .map(|clock| elaborator.port(&clock.port))
            .transpose()?;
        let main_clock = main_clock.map(|port| Clock {
            signal: port.expr,
            rising: true,
            enable: Expr::TRUE,
        });
        let hints = Hints::find(elaborator);
        let is_timed = clocks.is_empty() && clocking::drives_itself(elaborator.design());

        let contents = &bench.contents;
        let mut resolver = Resolver { bench, elaborator };
        if contents.reset_every.is_some() && resets.is_empty() {
            return Err(Diagnostic::new("`reset_every` needs a reset")
                .help("name one: [[reset]] port = \"...\""));
        }

        // Verilator runs in a directory of its own.
        let absolute = |path: PathBuf| std::path::absolute(&path).unwrap_or(path);
        let located = |path: &Spanned<String>| bench.existing(path).map(absolute);
        let flag = |word: &String| {
            Some(bench.file.0.sibling(word))
                .filter(|path| path.is_file())
                .map_or(word.clone(), |path| absolute(path).display().to_string())
        };

        let timing = clocks
            .iter()
            .map(|clock| &clock.port)
            .chain(resets.iter().map(|reset| &reset.port));
        let streams = resolver.streams(&timing.collect_vec())?;
        Ok(Self {
            reset_chance: contents
                .reset_every
                .map_or(0, |mean| (1 << 32) / u64::from(mean.get())),
            hints,
            held,
            reset_cycles,
            clears,
            warnings: Vec::new(),
            is_timed,
            dpi: contents.dpi.iter().map(located).try_collect()?,
            memory_files: contents.memory_files.iter().map(located).try_collect()?,
            directory: bench
                .file
                .0
                .path
                .parent()
                .map(PathBuf::from)
                .unwrap_or_default(),
            verilator_flags: contents.verilator_flags.iter().map(flag).collect(),
            text: bench.file.0.text().to_owned(),
            environment: contents
                .environment
                .iter()
                .map(|process| {
                    resolver.process(
                        process,
                        clocks.first().map(|clock| 2_000 * clock.half_period),
                    )
                })
                .try_collect()?,
            clocks,
            resets,
            inputs: resolver.drives(&contents.inputs, None)?,
            setup: resolver.setup()?,
            streams,
            events: resolver.events()?,
            main_clock,
            purpose: Purpose::ShortRun,
        })
    }

    pub fn clock_ports(&self) -> Vec<String> {
        self.clocks
            .iter()
            .map(|clock| clock.port.to_string())
            .collect()
    }

    /// What each input is driven as, but not with which random values.
    pub(crate) fn roles(&self) -> String {
        let constants = self
            .inputs
            .iter()
            .filter(|input| matches!(input.1, Distribution::Exactly(_)));

        let streams = self.streams.iter().map(|stream| {
            (
                &stream.valid,
                &stream.ready,
                &stream.data,
                &stream.last,
                &stream.keep,
                &stream.side,
            )
        });

        let resets = self
            .resets
            .iter()
            .map(|reset| (&reset.port, reset.is_active_high));
        format!(
            "{:?}",
            (
                constants.collect_vec(),
                streams.collect_vec(),
                resets.collect_vec()
            )
        )
    }

    /// The bench's events, and the clock on which they are sampled.
    pub fn events(&self) -> Result<(Clock, &[Event])> {
        match (self.main_clock, &self.events[..]) {
            (_, []) => Err(Diagnostic::new("the bench defines no events").help(
                "add them to a bench.toml, as in: [[event]] when = \"valid && ready\" label = \
                 \"PUT !{data}\"",
            )),
            (None, _) => {
                Err(Diagnostic::new("events need a clock")
                    .help("name one: [[clock]] port = \"...\""))
            }
            (Some(clock), events) => Ok((clock, events)),
        }
    }

    /// The clocks and resets, in words.
    pub fn describe(&self) -> String {
        let clocks = self.clocks.iter().map(|clock| {
            format!(
                "clock {} ({} ns)",
                clock.port,
                clock.half_period as f64 / 500.0
            )
        });

        let level = |reset: &ResetPlan| if reset.is_active_high { "high" } else { "low" };
        let resets = self.resets.iter().map(|reset| {
            format!(
                "reset {} (active {}, {} cycles)",
                reset.port,
                level(reset),
                reset.cycles
            )
        });

        let timing = self.is_timed.then(|| "it makes its own clock".to_owned());
        let held = self
            .held
            .iter()
            .map(|held| format!("{held} for {} cycles and then random", self.reset_cycles));

        clocks
            .chain(timing)
            .chain(resets)
            .chain(held)
            .chain(
                (self.resets.is_empty() && self.held.is_empty() && !self.is_timed)
                    .then(|| "no reset".to_owned()),
            )
            .join(", ")
    }
}

impl Resolver<'_, '_> {
    /// A negative number stands for its two's complement in `width` bits.
    pub fn distribution(
        &mut self,
        amount: &Spanned<Amount>,
        index: Option<u64>,
        width: u32,
    ) -> Result<Distribution> {
        let bench = self.bench;
        let width = width.min(64);
        let fault = |message: String| bench.file.place(amount).error(message);
        let number = |formula: &rtlmon_frontend::Formula| {
            let (value, signed) = self.elaborator.constant(
                bench.snippet(amount, &formula.text()),
                index.map(|index| index as i64),
            )?;
            let number = i128::try_from(value.to_int(signed)).ok();
            let number = number.filter(|number| (-(1 << width >> 1)..1 << width).contains(number));
            if !value.is_known() {
                return Err(fault("this value has X or Z bits".to_owned()));
            }
            number.ok_or_else(|| {
                fault(format!(
                    "{} does not fit in {width} bits",
                    value.to_int(signed)
                ))
            })
        };
        let numbers: Vec<i128> = amount
            .get_ref()
            .formulas()
            .into_iter()
            .map(number)
            .try_collect()?;

        match (amount.get_ref(), &numbers[..]) {
            (Amount::Sometimes { chance }, _) => {
                self.chance(*chance, amount).map(Distribution::Sometimes)
            }
            (Amount::OneOf { weights, .. }, _) => {
                let weights = weights.clone().unwrap_or(vec![1; numbers.len()]);
                if weights.len() != numbers.len() || weights.iter().all(|&weight| weight == 0) {
                    return Err(fault(
                        "there must be a weight for each value, and one above 0".to_owned(),
                    ));
                }
                Ok(Distribution::OneOf(
                    numbers
                        .iter()
                        .map(|&number| number as u64)
                        .zip(weights)
                        .collect(),
                ))
            }
            (_, &[min, max]) if min > max => Err(fault(format!("min, {min}, is above max, {max}"))),
            (_, &[min, max]) => Ok(Distribution::Between(min as u64, max as u64)),
            _ => Ok(Distribution::Exactly(numbers[0] as u64)),
        }
    }

    pub fn chance<T>(&self, chance: f64, entry: &Spanned<T>) -> Result<u64> {
        let scaled = (0.0..=1.0)
            .contains(&chance)
            .then(|| (chance * 2f64.powi(32)) as u64);
        scaled.ok_or_else(|| {
            self.bench
                .file
                .place(entry)
                .error("a chance must be from 0 to 1")
        })
    }

    pub fn count(
        &mut self,
        amount: &Spanned<Amount>,
        least: u64,
        most: u64,
    ) -> Result<Distribution> {
        let count = self.distribution(amount, None, 64)?;
        if count
            .extremes()
            .iter()
            .any(|value| !(least..=most).contains(value))
        {
            return Err(self
                .bench
                .file
                .place(amount)
                .error(format!("this must be from {least} to {most}")));
        }
        Ok(count)
    }

    pub fn constant_count(
        &mut self,
        amount: &Spanned<Amount>,
        least: u64,
        most: u64,
    ) -> Result<u64> {
        match self.count(amount, least, most)? {
            Distribution::Exactly(count) => Ok(count),
            _ => Err(self
                .bench
                .file
                .place(amount)
                .error("this must be one number")),
        }
    }

    pub fn input(&mut self, name: &Spanned<String>) -> Result<(Name, u32)> {
        let mut ports = self.elaborator.design().top_ports().into_iter();
        if let Some(inout) =
            ports.find(|port| port.direction == Direction::Inout && port.name == name.get_ref())
        {
            return Ok((
                free_port_name(&inout.name).into(),
                self.elaborator.port(&inout.name)?.ty.width,
            ));
        }

        let name = check_input(self.bench, self.elaborator.design(), name)?;
        let port = self.elaborator.port(&name)?;
        Ok((name, port.ty.width))
    }

    pub fn output(&self, name: &Spanned<String>) -> Result<Name> {
        let design = self.elaborator.design();
        let outputs = design
            .top_ports()
            .into_iter()
            .filter(|port| port.direction != Direction::Input)
            .map(|port| port.name)
            .collect_vec();

        let missing = || {
            self.bench.file.place(name).error(format!(
                "`{}` has no output `{}`",
                design.top().name,
                name.get_ref()
            ))
        };
        outputs
            .iter()
            .find(|output| *output == name.get_ref())
            .cloned()
            .ok_or_else(|| missing().suggest(name.get_ref(), &outputs))
    }

    pub fn drives(
        &mut self,
        drives: &Drives,
        index: Option<u64>,
    ) -> Result<Vec<(Name, Distribution)>> {
        let drive = |(name, amount)| {
            let (name, width) = self.input(name)?;
            Ok((name, self.distribution(amount, index, width)?))
        };
        drives.iter().map(drive).collect()
    }

    fn setup(&mut self) -> Result<Vec<SetupStep<Name>>> {
        let mut steps = Vec::new();
        for entry in &self.bench.contents.setup {
            let until = entry
                .until
                .as_ref()
                .map(|until| {
                    self.output(until)
                        .map(|name| (name, self.bench.file.place(until)))
                })
                .transpose()?;

            let count = entry
                .repeat
                .as_ref()
                .map(|repeat| self.constant_count(repeat, 0, MAX_SETUP_STEPS))
                .transpose()?;
            for index in 0..count.unwrap_or(1) {
                steps.push(SetupStep {
                    drives: self.drives(&entry.drive, Some(index))?,
                    until: until.clone(),
                });
            }
        }

        Ok(steps)
    }

    fn events(&mut self) -> Result<Vec<Event>> {
        let bench = self.bench;
        let mut events = Vec::new();
        for entry in &bench.contents.event {
            let piece = |(is_value, text): (bool, &str)| match is_value {
                true => self
                    .elaborator
                    .probe(bench.snippet(&entry.label, text))
                    .map(|probe| {
                        let letter =
                            if matches!(probe.ty.shape, rtlmon_frontend::Shape::Enum { .. }) {
                                's'
                            } else {
                                'd'
                            };
                        Piece::Value(probe, letter)
                    }),
                false => Ok(Piece::Text(text.to_owned())),
            };

            let label = Message(
                label_parts(entry.label.get_ref())
                    .map(piece)
                    .try_collect()?,
            );
            events.push(Event {
                when: self
                    .elaborator
                    .condition_at_top(bench.snippet(&entry.when, &entry.when.get_ref().text()))?,
                label,
            });
        }

        Ok(events)
    }
}
