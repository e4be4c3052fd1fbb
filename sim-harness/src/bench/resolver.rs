//! Checks a bench's names against a design, and evaluates its expressions.

use itertools::Itertools;
use rtlmon_frontend::ast::{Direction, Name};
use rtlmon_frontend::{Elaborator, Message, Piece};
use rtlmon_monitor_gen::free_port_name;
use rtlmon_support::{Place, Result};
use rtlmon_trace_check::Event;
use toml::Spanned;

use super::clocking::check_input;
use super::distribution::Distribution;
use super::file::Bench;
use super::format::{Amount, Drives, label_parts};

const MAX_SETUP_STEPS: u64 = 1 << 20;

/// What the bench says, with ports as `P`: first by name, then as the model's.
pub(crate) struct SetupStep<P> {
    pub drives: Vec<(P, Distribution)>,
    /// The step lasts until this output is 1.
    pub until: Option<(P, Place)>,
}

pub(super) struct Resolver<'r, 'a> {
    pub bench: &'r Bench,
    pub elaborator: &'r mut Elaborator<'a>,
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
        let number = |formula: &rtlmon_frontend::TomlExpr| {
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

    pub fn setup(&mut self) -> Result<Vec<SetupStep<Name>>> {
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

    pub fn events(&mut self) -> Result<Vec<Event>> {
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
