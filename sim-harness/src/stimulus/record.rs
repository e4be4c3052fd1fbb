//! A stimulus written out value by value, so that it means the same to every later release.

use std::path::Path;

use itertools::Itertools;
use num_bigint::BigUint;
use rtlmon_monitor_gen::FREE_PREFIX;
use rtlmon_support::{Diagnostic, Result, Stored};
use serde::{Deserialize, Serialize};

use super::interface::Stimulus;
use crate::ports::{Port, PortValues, Ports, Word};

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
    words: Vec<Word>,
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

    /// It has no cycles yet. `inputs` are the ports that a stimulus sets.
    pub(crate) fn new(ports: &Ports, inputs: &[Port], property: &str, seed: u64) -> Self {
        Self {
            property: property.to_owned(),
            seed,
            inputs: inputs
                .iter()
                .map(|&port| ports[port].name.clone())
                .collect(),
            cycles: Vec::new(),
        }
    }

    /// Adds a cycle, with the values that the inputs have.
    pub(crate) fn push(&mut self, ports: &Ports, inputs: &[Port], values: &impl PortValues) {
        let hexadecimal = |&port: &Port| {
            let words = (0..ports[port].words()).rev();
            let digits: String = words
                .map(|index| format!("{:016x}", values.word(port, index)))
                .collect();
            format!("{:0>1}", digits.trim_start_matches('0'))
        };
        self.cycles.push(inputs.iter().map(hexadecimal).join(" "));
    }

    /// `inputs` are the ports of `top` that a stimulus sets.
    pub(crate) fn script(&self, ports: &Ports, inputs: &[Port], top: &str) -> Result<Script> {
        let port = |name: &String| {
            let unknown = || {
                Diagnostic::new(format!(
                    "the record drives `{name}`, which is no input of `{top}`"
                ))
            };
            ports
                .find(name)
                .filter(|port| inputs.contains(port))
                .ok_or_else(unknown)
        };
        let driven: Vec<Port> = self.inputs.iter().map(port).try_collect()?;

        // A value that the design leaves open may stay 0.
        let is_missing =
            |port: &&Port| !driven.contains(port) && !ports[**port].name.starts_with(FREE_PREFIX);
        if let Some(&missing) = inputs.iter().find(is_missing) {
            let name = &ports[missing].name;
            return Err(Diagnostic::new(format!(
                "the record has no values for the input `{name}`"
            )));
        }

        let row = |(cycle, line): (usize, &String)| {
            parse_row(line, ports, &driven)
                .map_err(|cause| Diagnostic::new(format!("cycle {cycle} of the record {cause}")))
        };
        Ok(Script {
            words: ports.words_of(driven.iter().copied()),
            rows: self.cycles.iter().enumerate().map(row).try_collect()?,
        })
    }
}

fn parse_row(line: &str, ports: &Ports, driven: &[Port]) -> Result<Vec<u64>, String> {
    let values = line.split_whitespace().collect_vec();
    if values.len() != driven.len() {
        return Err(format!(
            "has {} values for {} inputs",
            values.len(),
            driven.len()
        ));
    }

    let mut row = Vec::new();
    for (digits, &port) in values.iter().zip(driven) {
        let port = &ports[port];
        let value = BigUint::parse_bytes(digits.as_bytes(), 16);
        let Some(value) = value.filter(|value| value.bits() <= port.width.into()) else {
            return Err(format!(
                "gives `{}` {digits}, which is no hexadecimal number of {} bits",
                port.name, port.width
            ));
        };
        row.extend(value.iter_u64_digits().pad_using(port.words(), |_| 0));
    }
    Ok(row)
}

impl Stimulus for &Script {
    /// Past the last row, the inputs keep their values.
    fn drive(&mut self, cycle: u64, _: u64, ports: &mut impl PortValues) {
        if let Some(row) = self.rows.get(cycle as usize) {
            ports.write_row(&self.words, row);
        }
    }
}
