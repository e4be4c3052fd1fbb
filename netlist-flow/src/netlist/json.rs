//! The part of Yosys's JSON that is read.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;
use serde::Deserialize;
use serde::de::{Deserializer, Visitor};
use serde_json::Value;

use crate::source::MemoryLoad;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Bit {
    Net(u64),
    /// None for X and Z.
    Constant(Option<bool>),
}

impl Bit {
    pub fn net(self) -> Option<u64> {
        if let Bit::Net(net) = self {
            Some(net)
        } else {
            None
        }
    }
}

pub fn constant(digit: char) -> Option<bool> {
    digit.to_digit(2).map(|digit| digit == 1)
}

impl<'de> Deserialize<'de> for Bit {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Either;
        impl Visitor<'_> for Either {
            type Value = Bit;

            fn expecting(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
                formatter.write_str("a net's number or a digit")
            }

            fn visit_u64<E>(self, net: u64) -> Result<Bit, E> {
                Ok(Bit::Net(net))
            }

            fn visit_str<E>(self, digit: &str) -> Result<Bit, E> {
                Ok(Bit::Constant(digit.chars().next().and_then(constant)))
            }
        }
        deserializer.deserialize_any(Either)
    }
}

#[derive(Deserialize)]
pub struct Document {
    pub modules: BTreeMap<String, Module>,
}

#[derive(Deserialize)]
pub struct Module {
    pub(super) ports: BTreeMap<String, Port>,
    pub(super) cells: BTreeMap<String, Cell>,
    pub(super) netnames: BTreeMap<String, Wire>,
    /// Whether the source has a Z anywhere. `read_slang` gives one as an X.
    #[serde(skip)]
    pub(super) has_tri_state: bool,
    /// The variables that nothing drives. It ties those of two states to 0.
    #[serde(skip)]
    pub(super) undriven: FxHashSet<String>,
    #[serde(skip)]
    pub loads: Vec<MemoryLoad>,
}

#[derive(Deserialize)]
pub struct Port {
    pub direction: String,
    pub bits: Vec<Bit>,
}

#[derive(Deserialize)]
pub struct Cell {
    #[serde(rename = "type")]
    pub kind: String,
    pub parameters: BTreeMap<String, Value>,
    pub attributes: Attributes,
    #[serde(default)]
    pub port_directions: BTreeMap<String, String>,
    pub connections: BTreeMap<String, Vec<Bit>>,
}

impl Cell {
    pub fn port(&self, name: &str) -> &[Bit] {
        self.connections.get(name).map_or(&[], Vec::as_slice)
    }

    /// A parameter's bits, the least significant first.
    pub fn digits(&self, name: &str) -> impl Iterator<Item = Option<bool>> {
        self.parameters
            .get(name)
            .and_then(Value::as_str)
            .unwrap_or_default()
            .chars()
            .rev()
            .map(constant)
    }

    pub fn number(&self, name: &str) -> u64 {
        self.digits(name)
            .zip(0..64)
            .map(|(digit, position)| u64::from(digit == Some(true)) << position)
            .sum()
    }

    pub fn flag(&self, name: &str) -> bool {
        self.digits(name).any(|digit| digit == Some(true))
    }
}

#[derive(Deserialize)]
pub struct Wire {
    pub hide_name: u8,
    pub bits: Vec<Bit>,
    pub attributes: Attributes,
}

#[derive(Deserialize)]
pub struct Attributes {
    pub init: Option<String>,
    pub anyconst: Option<Value>,
    pub anyseq: Option<Value>,
    /// These three mark wires that rtlmon has added to the source.
    pub rtlmon_fault: Option<String>,
    pub rtlmon_races: Option<Value>,
    pub rtlmon_weak: Option<Value>,
}
