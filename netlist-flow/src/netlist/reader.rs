//! Adds one of Yosys's modules to a netlist.

use std::collections::BTreeMap;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::json::{Bit, Cell, Module, constant};
use super::{Net, Netlist};
use crate::aig::Lit;
use crate::source::{ASYNCHRONOUS, TRIGGERS};

/// What one cell puts on one net.
#[derive(Clone)]
pub(super) enum Driver {
    /// Passes on one of some bits, and so may pass on a Z: the data of the last arm whose select is
    /// high, if any is.
    Choice {
        otherwise: Bit,
        arms: Vec<(Bit, Bit)>,
    },
    Gate(Lit),
    /// High while a net floats. That is only known once all drivers are.
    Floats(Bit),
}

impl Driver {
    pub fn copy(bit: Bit) -> Self {
        Driver::Choice {
            otherwise: bit,
            arms: Vec::new(),
        }
    }

    pub fn copied_bit(&self) -> Option<Bit> {
        match self {
            Driver::Choice { otherwise, arms } if arms.is_empty() => Some(*otherwise),
            _ => None,
        }
    }
}

pub(super) struct Reader<'n> {
    pub netlist: &'n mut Netlist,
    pub module: &'n Module,
    wires: FxHashMap<u64, Lit>,
    pub initial: FxHashMap<u64, bool>,
    /// The nets that the source has a name for.
    pub named: FxHashSet<u64>,
    /// For the merged trigger of a process, the signals that it is made of.
    pub triggers: FxHashMap<u64, &'n [Bit]>,
    pub drivers: BTreeMap<u64, Vec<Driver>>,
    /// Nets that only rtlmon has are numbered downwards from here.
    spare: u64,
}

impl Netlist {
    /// Adds a flat module, and gives its named nets.
    pub fn add(&mut self, module: &Module) -> Vec<Net> {
        if self.doubt == Lit::FALSE {
            self.doubt = self.aig.input();
        }
        let mut reader = Reader::new(self, module);

        // A flip-flop looks back through the multiplexers before it, so those come first.
        let (stores, gates): (Vec<_>, Vec<_>) = module.cells.values().partition(|cell| {
            cell.kind == "$mem_v2"
                || cell.kind.starts_with('$') && cell.connections.contains_key("Q")
        });
        gates.into_iter().for_each(|cell| reader.cell(cell));
        let mut nets = Vec::new();
        for cell in stores {
            if cell.kind == "$mem_v2" {
                nets.extend(reader.memory(cell))
            } else {
                reader.flops(cell)
            }
        }

        reader.free_symbols();
        reader.infer_latches();
        reader.connect();

        for (name, wire) in module
            .netnames
            .iter()
            .filter(|(_, wire)| wire.hide_name == 0)
        {
            let is_input = module
                .ports
                .get(name)
                .is_some_and(|port| port.direction == "input");
            nets.push(Net {
                name: name.clone(),
                bits: reader.bits(&wire.bits),
                is_input,
            });
        }

        nets
    }
}

impl<'n> Reader<'n> {
    fn new(netlist: &'n mut Netlist, module: &'n Module) -> Self {
        let mut initial = FxHashMap::default();
        let mut named = FxHashSet::default();
        let mut triggers = FxHashMap::default();
        for (name, wire) in &module.netnames {
            let digits = wire
                .attributes
                .init
                .iter()
                .flat_map(|digits| digits.chars().rev().map(constant));
            initial.extend(
                wire.bits
                    .iter()
                    .zip(digits)
                    .filter_map(|(bit, value)| Some((bit.net()?, value?))),
            );
            named.extend(
                wire.bits
                    .iter()
                    .filter(|_| wire.hide_name == 0)
                    .filter_map(|bit| bit.net()),
            );

            let merged = name
                .strip_suffix(TRIGGERS)
                .filter(|name| name.contains(ASYNCHRONOUS));
            let merged = merged.and_then(|name| module.netnames.get(name)?.bits.first()?.net());
            triggers.extend(merged.map(|net| (net, &wire.bits[..])));
        }

        Self {
            netlist,
            module,
            wires: FxHashMap::default(),
            initial,
            named,
            triggers,
            drivers: BTreeMap::new(),
            spare: u64::MAX,
        }
    }

    pub fn new_net(&mut self) -> u64 {
        self.spare -= 1;
        self.spare
    }

    pub fn wire(&mut self, net: u64) -> Lit {
        *self
            .wires
            .entry(net)
            .or_insert_with(|| self.netlist.aig.input())
    }

    pub fn bit(&mut self, bit: Bit) -> Lit {
        match bit {
            Bit::Net(net) => self.wire(net),
            Bit::Constant(value) => value.map_or_else(|| self.netlist.unknown(), Lit::from),
        }
    }

    pub fn bits(&mut self, bits: &[Bit]) -> Vec<Lit> {
        bits.iter().map(|&bit| self.bit(bit)).collect()
    }

    pub fn port(&mut self, cell: &Cell, name: &str) -> Vec<Lit> {
        self.bits(cell.port(name))
    }

    pub fn drive(&mut self, outputs: &[Bit], drivers: impl IntoIterator<Item = Driver>) {
        for (output, driver) in outputs.iter().zip(drivers) {
            if let Some(net) = output.net() {
                self.drivers.entry(net).or_default().push(driver);
            }
        }
    }

    pub fn refuse(&mut self, bits: &[Bit], fault: &str) {
        for net in bits.iter().filter_map(|bit| bit.net()) {
            let wire = self.wire(net);
            self.netlist.faults.insert(wire.var(), fault.to_owned());
        }
    }

    /// `read_slang` ties a variable that nothing assigns to its initial value. In a proof it is
    /// free.
    fn free_symbols(&mut self) {
        for (name, wire) in &self.module.netnames {
            let attributes = &wire.attributes;
            if attributes.anyconst.is_none()
                && attributes.anyseq.is_none()
                && !self.module.undriven.contains(name)
            {
                continue;
            }

            let nets = wire.bits.iter().filter_map(|bit| bit.net()).collect_vec();
            let mut drivers = nets
                .iter()
                .filter_map(|net| self.drivers.get(net))
                .flatten();
            if drivers.all(|driver| matches!(driver.copied_bit(), Some(Bit::Constant(_)))) {
                nets.iter().for_each(|net| _ = self.drivers.remove(net));
                if attributes.anyconst.is_some() {
                    self.make_symbolic(&wire.bits);
                }
            }
        }
    }

    pub fn make_symbolic(&mut self, bits: &[Bit]) {
        let latches = bits
            .iter()
            .map(|_| self.netlist.aig.latch(None))
            .collect_vec();
        self.drive(bits, latches.iter().copied().map(Driver::Gate));
        self.netlist.symbols.push(latches);
    }
}
