//! The bench's environment: processes whose steps drive inputs for a time, with choices among
//! values, delays and steps.

use itertools::Itertools;
use rtlmon_frontend::ast::Name;
use rtlmon_frontend::parse_time;
use rtlmon_support::Result;
use toml::Spanned;

use super::distribution::Distribution;
use super::format::{Delay, ProcessEntry, StepEntry};
use super::resolver::{Resolver, SetupStep};

/// What the bench says, with ports as `P`: first by name, then as the model's.
pub(crate) struct ProcessStep<P> {
    /// Each is chosen as the step begins. An input keeps its value until a later step drives it.
    pub drives: Vec<(P, Distribution)>,
    /// The step lasts at least the first number of cycles, and at most the second if there is one.
    pub cycles: (u32, Option<u32>),
    /// It also lasts through a cycle on which this output is 1.
    pub until: Option<P>,
    /// The steps that may follow. With none, the process ends.
    pub next: Vec<usize>,
}

impl ProcessStep<Name> {
    pub fn of_setup(index: usize, steps: &[SetupStep<Name>]) -> Self {
        let step = &steps[index];
        let next = (index + 1..steps.len()).take(1).collect();
        Self {
            drives: step.drives.clone(),
            cycles: (1, Some(1)),
            until: step.until.as_ref().map(|until| until.0.clone()),
            next,
        }
    }
}

impl Resolver<'_, '_> {
    fn delay(
        &mut self,
        written: &Spanned<Delay>,
        period: Option<u64>,
    ) -> Result<(u32, Option<u32>)> {
        let bench = self.bench;
        let (min, max) = written.get_ref().bounds();
        let fault = |message: &str| bench.file.place(written).error(message);
        let mut cycles = |bound: &rtlmon_frontend::TomlExpr| {
            let count = match parse_time(&bound.text()).zip(period) {
                Some((time, period)) if time % period != 0 => {
                    return Err(fault("this is no whole number of clock periods"));
                }
                Some((time, period)) => u32::try_from(time / period).ok(),
                None => {
                    let (value, signed) = self
                        .elaborator
                        .constant(bench.snippet(written, &bound.text()), None)?;
                    u32::try_from(value.to_int(signed)).ok()
                }
            };
            count
                .filter(|&count| count < 1 << 30)
                .ok_or_else(|| fault("a step lasts from 0 to 2^30 cycles"))
        };
        match (
            min.map(&mut cycles).transpose()?.unwrap_or(0),
            max.map(cycles).transpose()?,
        ) {
            (min, Some(max)) if min > max => Err(fault("min is above max")),
            bounds => Ok(bounds),
        }
    }

    /// `period` is that of the first clock, in femtoseconds.
    pub fn environment(&mut self, period: Option<u64>) -> Result<Vec<Vec<ProcessStep<Name>>>> {
        let processes = self.bench.contents.environment.iter();
        processes
            .map(|process| self.process(process, period))
            .collect()
    }

    fn process(
        &mut self,
        process: &ProcessEntry,
        period: Option<u64>,
    ) -> Result<Vec<ProcessStep<Name>>> {
        let file = &self.bench.file;
        let entries = process.steps.get_ref();
        let names = entries.iter().filter_map(|entry| entry.name.as_ref());
        if let Some(twice) = names.clone().duplicates().next() {
            return Err(file.place(twice).error("two steps have this name"));
        }

        let find = |name: &Spanned<String>| {
            let unknown = || {
                file.place(name)
                    .error("no step of this process has this name")
                    .suggest(name.get_ref(), names.clone().map(Spanned::get_ref))
            };
            entries
                .iter()
                .position(|entry| entry.name.as_ref() == Some(name))
                .ok_or_else(unknown)
        };
        let step = |(index, entry): (usize, &StepEntry)| {
            Ok(ProcessStep {
                drives: self.drives(&entry.drive, None)?,
                cycles: entry
                    .cycles
                    .as_ref()
                    .map_or(Ok((1, Some(1))), |delay| self.delay(delay, period))?,
                until: entry
                    .until
                    .as_ref()
                    .map(|until| self.output(until))
                    .transpose()?,
                next: entry
                    .next
                    .as_ref()
                    .map_or(Ok(vec![(index + 1) % entries.len()]), |next| {
                        next.iter().map(find).collect()
                    })?,
            })
        };
        let steps: Vec<_> = entries
            .iter()
            .enumerate()
            .map(step)
            .collect::<Result<_>>()?;
        if steps
            .iter()
            .all(|step| step.cycles.1 == Some(0) && step.until.is_none())
        {
            return Err(file
                .place(&process.steps)
                .error("a process needs a step that takes a cycle"));
        }

        Ok(steps)
    }
}
