//! A stimulus written out value by value, so that it means the same to every later release.

use std::path::Path;

use itertools::Itertools;
use rtlmon_support::{Diagnostic, Result, Stored};

use serde::{Deserialize, Serialize};

use crate::Simulator;
use crate::model::{Model, Port};

#[derive(Serialize, Deserialize)]
pub struct Record {
    /// The assertion that it makes fail.
    pub property: String,
    /// For the design's `$random`.
    pub seed: u64,
    inputs: Vec<String>,
    /// For each cycle, the inputs' values in hexadecimal, with spaces between them.
    cycles: Vec<String>,
}

/// A record with a model's ports.
pub(crate) struct Script {
    words: Vec<(Port, usize)>,
    rows: Vec<Vec<u64>>,
}

impl Stored for Record {
    const KIND: &str = "failure record";
    const VERSION: u32 = 1;
}

impl Record {
    pub fn read(path: &Path) -> Result<Self> {
        let record = Self::load(path)?;
        if record.cycles.is_empty() {
            Err(Self::refusal(path, "it has no cycles"))
        } else {
            Ok(record)
        }
    }

    pub fn cycles(&self) -> u64 {
        self.cycles.len() as u64
    }

    pub(crate) fn new(simulator: &Simulator, property: &str, seed: u64) -> Self {
        let inputs = simulator
            .data_inputs()
            .map(|port| simulator.library.ports[port.0].name.clone())
            .collect();
        Self {
            property: property.to_owned(),
            seed,
            inputs,
            cycles: Vec::new(),
        }
    }

    pub(crate) fn push(&mut self, simulator: &Simulator, model: &Model) {
        let value = |port: Port| {
            let words = (0..simulator.library.ports[port.0].words())
                .rev()
                .map(|index| format!("{:016x}", model.word(port, index)));
            format!("{:0>1}", words.collect::<String>().trim_start_matches('0'))
        };
        self.cycles
            .push(simulator.data_inputs().map(value).join(" "));
    }

    pub(crate) fn script(&self, simulator: &Simulator) -> Result<Script> {
        let library = &simulator.library;
        let top = &simulator.design.top().name;
        let unknown = |name: &String| {
            Diagnostic::new(format!(
                "the record drives `{name}`, which is no input of `{top}`"
            ))
        };
        let port = |name: &String| {
            simulator
                .data_inputs()
                .find(|port| library.ports[port.0].name == *name)
                .ok_or_else(|| unknown(name))
        };

        let ports: Vec<Port> = self.inputs.iter().map(port).try_collect()?;
        let is_added = |port: &Port| {
            library.ports[port.0]
                .name
                .starts_with(rtlmon_monitor_gen::FREE_PREFIX)
        };

        if let Some(missing) = simulator
            .data_inputs()
            .find(|port| !ports.contains(port) && !is_added(port))
        {
            return Err(Diagnostic::new(format!(
                "the record has no values for the input `{}`",
                library.ports[missing.0].name
            )));
        }

        let row = |(cycle, line): (usize, &String)| {
            let faulty =
                |cause: String| Diagnostic::new(format!("cycle {cycle} of the record {cause}"));
            let values = line.split_whitespace().collect_vec();
            let mut row = Vec::new();
            if values.len() != ports.len() {
                return Err(faulty(format!(
                    "has {} values for {} inputs",
                    values.len(),
                    ports.len()
                )));
            }

            for (digits, port) in values
                .iter()
                .zip(ports.iter().map(|port| &library.ports[port.0]))
            {
                let value = num_bigint::BigUint::parse_bytes(digits.as_bytes(), 16)
                    .filter(|value| value.bits() <= port.width.into());
                let value = value.ok_or_else(|| {
                    faulty(format!(
                        "gives `{}` {digits}, which is no hexadecimal number of {} bits",
                        port.name, port.width
                    ))
                })?;
                row.extend(value.iter_u64_digits().pad_using(port.words(), |_| 0));
            }

            Ok(row)
        };
        Ok(Script {
            words: library.words_of(ports.iter().copied()),
            rows: self.cycles.iter().enumerate().map(row).try_collect()?,
        })
    }
}

impl Script {
    pub fn drive(&self, cycle: u64, model: &mut Model) {
        let row = self.rows.get(cycle as usize).into_iter().flatten();
        self.words
            .iter()
            .zip(row)
            .for_each(|(&(port, index), &word)| model.set_word(port, index, word));
    }
}
