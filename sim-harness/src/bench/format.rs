//! The sections and keys of `bench.toml`, as they are written.

use std::collections::BTreeMap;

use rtlmon_frontend::TomlExpr;
use serde::Deserialize;
use toml::Spanned;

/// A constant, or a range to draw from.
#[derive(Debug, Deserialize)]
#[serde(
    untagged,
    deny_unknown_fields,
    expecting = "expected a number, an expression in quotes, { min = ..., max = ... }, { chance = \
                 ... } or { one_of = [...], weights = [...] }"
)]
pub(crate) enum Amount {
    Exactly(TomlExpr),
    Between {
        min: TomlExpr,
        max: TomlExpr,
    },
    /// 1 with this chance, and otherwise 0.
    Sometimes {
        chance: f64,
    },
    OneOf {
        one_of: Vec<TomlExpr>,
        weights: Option<Vec<u32>>,
    },
}

impl Amount {
    pub fn formulas(&self) -> Vec<&TomlExpr> {
        match self {
            Amount::Exactly(formula) => vec![formula],
            Amount::Between { min, max } => vec![min, max],
            Amount::Sometimes { .. } => Vec::new(),
            Amount::OneOf { one_of, .. } => one_of.iter().collect(),
        }
    }
}

pub(crate) type Drives = BTreeMap<Spanned<String>, Spanned<Amount>>;

#[derive(Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub(crate) struct Contents {
    #[serde(rename = "version")]
    _version: Option<i64>,
    pub sources: Vec<Spanned<String>>,
    pub file_lists: Vec<Spanned<String>>,
    pub include_dirs: Vec<String>,
    pub top: Option<String>,
    pub defines: BTreeMap<String, TomlExpr>,
    pub parameters: BTreeMap<String, TomlExpr>,
    pub plusargs: Vec<String>,
    pub skip: Vec<String>,
    pub assume: Vec<String>,
    pub repair: Option<Spanned<String>>,
    pub dpi: Vec<Spanned<String>>,
    pub memory_files: Vec<Spanned<String>>,
    pub verilator_flags: Vec<String>,
    pub sweep: BTreeMap<String, Spanned<Vec<TomlExpr>>>,
    pub reset_every: Option<std::num::NonZeroU32>,
    pub clock: Vec<ClockEntry>,
    pub reset: Vec<ResetEntry>,
    pub inputs: Drives,
    pub setup: Vec<SetupEntry>,
    pub stream: Vec<Spanned<StreamEntry>>,
    pub event: Vec<EventEntry>,
    pub environment: Vec<ProcessEntry>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct ProcessEntry {
    pub steps: Spanned<Vec<StepEntry>>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct StepEntry {
    pub name: Option<Spanned<String>>,
    #[serde(default)]
    pub drive: Drives,
    pub cycles: Option<Spanned<Delay>>,
    pub until: Option<Spanned<String>>,
    pub next: Option<Vec<Spanned<String>>>,
}

#[derive(Debug, Deserialize)]
#[serde(
    untagged,
    deny_unknown_fields,
    expecting = "expected cycles, a time in quotes, or { min = ..., max = ... }"
)]
pub(crate) enum Delay {
    Exactly(TomlExpr),
    Between {
        min: Option<TomlExpr>,
        max: Option<TomlExpr>,
    },
}

impl Delay {
    pub fn bounds(&self) -> (Option<&TomlExpr>, Option<&TomlExpr>) {
        match self {
            Delay::Exactly(formula) => (Some(formula), Some(formula)),
            Delay::Between { min, max } => (min.as_ref(), max.as_ref()),
        }
    }
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct ClockEntry {
    pub port: Spanned<String>,
    pub period: Option<Spanned<String>>,
}

#[derive(Debug, Default, Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Level {
    #[default]
    High,
    Low,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct ResetEntry {
    pub port: Spanned<String>,
    pub active: Level,
    pub cycles: Option<u64>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct SetupEntry {
    pub repeat: Option<Spanned<Amount>>,
    #[serde(default)]
    pub drive: Drives,
    pub until: Option<Spanned<String>>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct StreamEntry {
    pub axis: Option<Spanned<String>>,
    pub valid: Option<Spanned<String>>,
    pub ready: Option<Spanned<String>>,
    pub data: Option<Spanned<String>>,
    pub last: Option<Spanned<String>>,
    pub keep: Option<Spanned<String>>,
    pub side: Option<Vec<Spanned<String>>>,
    pub pcap: Option<Spanned<String>>,
    pub length: Option<Spanned<Amount>>,
    pub gap: Option<Spanned<Amount>>,
    pub values: Option<Spanned<Amount>>,
    pub symbols: Option<Spanned<Amount>>,
    pub idle: Option<Spanned<f64>>,
    #[serde(default)]
    pub packet: Vec<PacketEntry>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct PacketEntry {
    pub weight: Option<u32>,
    pub repeat: Option<Spanned<Amount>>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct EventEntry {
    pub when: Spanned<TomlExpr>,
    pub label: Spanned<String>,
}

/// The parts of a label: text, and at odd positions the expressions that stood in braces.
pub(crate) fn label_parts(label: &str) -> impl Iterator<Item = (bool, &str)> {
    [false, true]
        .into_iter()
        .cycle()
        .zip(label.split(['{', '}']))
}

impl Contents {
    /// The steps of all `[[environment]]` processes.
    pub fn steps(&self) -> impl Iterator<Item = &StepEntry> {
        self.environment
            .iter()
            .flat_map(|process| process.steps.get_ref())
    }

    /// Every value or range that the bench gives.
    pub fn amounts(&self) -> impl Iterator<Item = &Spanned<Amount>> {
        let in_setup = self
            .setup
            .iter()
            .flat_map(|step| step.drive.values().chain(&step.repeat));
        let in_streams = self.stream.iter().map(Spanned::get_ref).flat_map(|stream| {
            let own = [&stream.symbols, &stream.length, &stream.gap, &stream.values];
            let repeats = stream.packet.iter().map(|packet| &packet.repeat);
            repeats.chain(own).flatten()
        });
        let in_steps = self.steps().flat_map(|step| step.drive.values());
        itertools::chain!(self.inputs.values(), in_setup, in_streams, in_steps)
    }
}
