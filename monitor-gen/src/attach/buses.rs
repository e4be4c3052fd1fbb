//! What the added ports of one module carry.

use std::collections::BTreeMap;

use rtlmon_frontend::{AssertionId, SignalId};

use super::template::Template;
use crate::Bus;
use crate::wiring::AddedPort;

/// What some bits of a bus carry.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Wire {
    Assertion(AssertionId),
    Probe,
    Signal(SignalId),
    /// A signal's bits from `low` up.
    Part {
        signal: SignalId,
        low: u32,
    },
    /// Of a repair site.
    Site(usize),
    Shadow,
    Sample,
    /// One of the design's symbols.
    Symbol(usize),
}

/// What each bus of a module carries, lowest bits first.
#[derive(Default)]
pub(super) struct Buses {
    pub wires: BTreeMap<Bus, Vec<(Wire, u32)>>,
    pub widths: BTreeMap<Bus, u32>,
}

impl Buses {
    /// Adds wires to a bus, and the slice that they take to the text.
    pub fn connect(&mut self, bus: Bus, wires: &[(Wire, u32)], text: &mut Template) {
        let total = self.widths.entry(bus).or_default();
        let width = wires.iter().map(|wire| wire.1).sum();
        text.push_slice(&bus.port(), *total, width);
        *total += width;
        self.wires.entry(bus).or_default().extend(wires);
    }

    /// Each wire of a bus with its lowest bit and its width.
    pub fn placed(&self, bus: Bus) -> impl Iterator<Item = (Wire, u32, u32)> {
        let wires = self.wires.get(&bus).into_iter().flatten();
        wires.scan(0, |next, &(wire, width)| {
            Some((wire, std::mem::replace(next, *next + width), width))
        })
    }

    pub fn ports(&self) -> impl Iterator<Item = AddedPort> {
        self.widths
            .iter()
            .map(|(bus, &width)| bus.added_port(width))
    }
}
