//! The value of a net, from all that drives it.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Flop;
use super::json::{Attributes, Bit};
use super::reader::{Driver, Reader};
use crate::aig::Lit;

/// Where the value that a variable keeps is read.
pub(super) struct Feedback {
    variable: u64,
    /// The net that stands for the variable's value of the step before, once one is needed.
    pub previous: Option<u64>,
    /// For each multiplexer on the way, when it passes that value on.
    keeps: FxHashMap<u64, Lit>,
}

impl Feedback {
    pub fn of(variable: u64) -> Self {
        Self {
            variable,
            previous: None,
            keeps: FxHashMap::default(),
        }
    }
}

impl Reader<'_> {
    /// Cuts each path on which multiplexers of one process lead from the variable to `bit`. Gives
    /// when one is taken.
    pub(super) fn cut_feedback(&mut self, bit: &mut Bit, feedback: &mut Feedback) -> Lit {
        let Some(net) = bit.net() else {
            return Lit::FALSE;
        };
        if net == feedback.variable {
            *bit = Bit::Net(*feedback.previous.get_or_insert_with(|| self.new_net()));
            return Lit::TRUE;
        }
        if self.named.contains(&net) {
            Lit::FALSE
        } else {
            self.cut_feedback_into(net, feedback)
        }
    }

    fn cut_feedback_into(&mut self, net: u64, feedback: &mut Feedback) -> Lit {
        if let Some(&keeps) = feedback.keeps.get(&net) {
            return keeps;
        }

        let only = self
            .drivers
            .get(&net)
            .and_then(|all| all.iter().exactly_one().ok())
            .cloned();
        let Some(Driver::Choice {
            mut otherwise,
            mut arms,
        }) = only
        else {
            return Lit::FALSE;
        };
        feedback.keeps.insert(net, Lit::FALSE);

        let mut keeps = self.cut_feedback(&mut otherwise, feedback);
        for (select, data) in &mut arms {
            let arm_keeps = self.cut_feedback(data, feedback);
            if arm_keeps != keeps {
                let select = self.bit(*select);
                keeps = self.netlist.aig.mux(select, arm_keeps, keeps);
            }
        }

        self.drivers
            .insert(net, vec![Driver::Choice { otherwise, arms }]);
        feedback.keeps.insert(net, keeps);
        keeps
    }

    /// Makes a latch of each variable that keeps its value on some path, as in an `always_comb`
    /// that lacks an `else`.
    pub(super) fn infer_latches(&mut self) {
        for variable in self.named.iter().copied().sorted().collect_vec() {
            let mut feedback = Feedback::of(variable);
            let keeps = self.cut_feedback_into(variable, &mut feedback);
            let Some(previous) = feedback.previous else {
                continue;
            };

            let data = self.new_net();
            let output = self.netlist.aig.input();
            let drivers = self.drivers.insert(variable, vec![Driver::Gate(output)]);
            self.drivers.insert(data, drivers.unwrap_or_default());

            let latch = Flop::new(output, None, vec![(!keeps, self.wire(data))], None);
            let previous = Some(self.wire(previous));
            self.netlist.flops.push(Flop { previous, ..latch });
        }
    }

    /// The nets that the wires with some attribute are copies of, each with those attributes.
    fn marked(&self, is_marked: impl Fn(&Attributes) -> bool) -> Vec<(u64, &Attributes)> {
        let markers = self
            .module
            .netnames
            .values()
            .filter(|wire| is_marked(&wire.attributes));
        let original = |bit: &Bit| self.drivers.get(&bit.net()?)?.first()?.copied_bit()?.net();
        markers
            .flat_map(|wire| {
                wire.bits
                    .iter()
                    .filter_map(original)
                    .map(|net| (net, &wire.attributes))
            })
            .collect()
    }

    /// Gives each wire its one driver.
    pub(super) fn connect(&mut self) {
        let faults = self
            .marked(|marks| marks.rtlmon_fault.is_some())
            .into_iter();
        for (net, fault) in faults
            .filter_map(|(net, marks)| Some((net, marks.rtlmon_fault.clone()?)))
            .collect_vec()
        {
            self.refuse(&[Bit::Net(net)], &fault);
        }

        for net in self
            .marked(|marks| marks.rtlmon_races.is_some())
            .iter()
            .map(|mark| mark.0)
            .collect_vec()
        {
            let wire = self.wire(net);
            self.netlist.raced.push(wire);
        }

        let mut nets = Nets::new(self);
        let driven = nets
            .drivers
            .keys()
            .chain(&nets.inouts)
            .copied()
            .sorted()
            .dedup()
            .collect_vec();

        for net in driven {
            let Some(value) = nets.value(self, net) else {
                continue;
            };
            let wire = self.wire(net);
            self.netlist.drive(wire, value);
        }
    }
}

struct Nets {
    drivers: FxHashMap<u64, Vec<Driver>>,
    /// The level of each net that is pulled up or down.
    pulls: FxHashMap<u64, Bit>,
    inputs: FxHashSet<u64>,
    inouts: FxHashSet<u64>,
    floats: FxHashMap<u64, Lit>,
}

impl Nets {
    fn new(reader: &mut Reader) -> Self {
        let module = reader.module;
        let ports = |direction: &str| {
            let ports = module
                .ports
                .values()
                .filter(|port| port.direction == direction);
            ports
                .flat_map(|port| &port.bits)
                .filter_map(|bit| bit.net())
                .collect()
        };

        let weak = module
            .netnames
            .values()
            .filter(|wire| wire.attributes.rtlmon_weak.is_some());
        let weak = weak.flat_map(|wire| &wire.bits).collect_vec();

        let mut drivers: FxHashMap<_, _> =
            std::mem::take(&mut reader.drivers).into_iter().collect();
        let mut pulls = FxHashMap::default();
        for (&net, all) in &mut drivers {
            all.retain(|driver| match driver.copied_bit() {
                // This is how `read_slang` shows a variable that nothing drives, and a constant Z.
                Some(Bit::Constant(None)) => false,
                Some(level) if weak.contains(&&level) => {
                    pulls.insert(net, level);
                    false
                }
                _ => true,
            });
        }

        Self {
            drivers,
            pulls,
            inputs: ports("input"),
            inouts: ports("inout"),
            floats: FxHashMap::default(),
        }
    }

    /// Nothing for a net that is free, or has no model.
    fn value(&mut self, reader: &mut Reader, net: u64) -> Option<Lit> {
        let drivers = self.drivers.get(&net).cloned().unwrap_or_default();
        let is_input = self.inputs.contains(&net);
        let is_plain = !self.inouts.contains(&net) && !self.pulls.contains_key(&net);
        match &drivers[..] {
            [] if is_plain || is_input => return None,
            [only] if is_plain && !is_input => return Some(self.driven_value(reader, only)),
            _ => {}
        }

        let enables = drivers
            .iter()
            .map(|driver| !self.driver_floats(reader, driver))
            .collect_vec();
        if is_input
            || enables
                .iter()
                .filter(|&&enable| enable == Lit::TRUE)
                .count()
                > 1
        {
            reader.refuse(&[Bit::Net(net)], "has more than one driver");
            return None;
        }

        let mut high = Lit::FALSE;
        let mut low = Lit::FALSE;
        for (driver, enable) in drivers.iter().zip(enables) {
            let value = self.driven_value(reader, driver);
            let aig = &mut reader.netlist.aig;
            for (level, agrees) in [(&mut high, value), (&mut low, !value)] {
                let drives = aig.and(enable, agrees);
                *level = aig.or(*level, drives);
            }
        }

        let idle = self.idle_value(reader, net);
        let conflict = reader.netlist.unknown();
        let aig = &mut reader.netlist.aig;
        let if_high = aig.or(!low, conflict);
        let if_not = aig.and(!low, idle);
        Some(aig.mux(high, if_high, if_not))
    }

    /// What a net has while the design leaves it alone.
    fn idle_value(&self, reader: &mut Reader, net: u64) -> Lit {
        if !self.inouts.contains(&net) {
            return reader.bit(self.pulls.get(&net).copied().unwrap_or(Bit::Constant(None)));
        }
        let wire = reader.wire(net);
        let outside = reader.netlist.aig.input();
        reader.netlist.inouts.push(wire);
        reader.netlist.outside.push(outside);
        outside
    }

    fn driven_value(&mut self, reader: &mut Reader, driver: &Driver) -> Lit {
        match driver {
            Driver::Gate(value) => *value,
            Driver::Floats(bit) => self.bit_floats(reader, *bit),
            Driver::Choice { otherwise, arms } => {
                arms.iter()
                    .fold(reader.bit(*otherwise), |rest, &(select, data)| {
                        let select = reader.bit(select);
                        let data = reader.bit(data);
                        reader.netlist.aig.mux(select, data, rest)
                    })
            }
        }
    }

    fn driver_floats(&mut self, reader: &mut Reader, driver: &Driver) -> Lit {
        let Driver::Choice { otherwise, arms } = driver else {
            return Lit::FALSE;
        };
        arms.iter().fold(
            self.bit_floats(reader, *otherwise),
            |rest, &(select, data)| {
                let select = reader.bit(select);
                let floats = self.bit_floats(reader, data);
                reader.netlist.aig.mux(select, floats, rest)
            },
        )
    }

    fn bit_floats(&mut self, reader: &mut Reader, bit: Bit) -> Lit {
        let net = match bit {
            _ if !reader.module.has_tri_state => return Lit::FALSE,
            Bit::Constant(value) => return value.is_none().into(),
            Bit::Net(net) => net,
        };
        if let Some(&floats) = self.floats.get(&net) {
            return floats;
        }

        // This also ends the walk round a loop.
        self.floats.insert(net, Lit::FALSE);
        if self.inputs.contains(&net) || self.inouts.contains(&net) || self.pulls.contains_key(&net)
        {
            return Lit::FALSE;
        }

        // What has no driver at all is free, like a black box's output, and not a Z.
        let Some(drivers) = self.drivers.get(&net).cloned() else {
            return Lit::FALSE;
        };
        let each = drivers
            .iter()
            .map(|driver| self.driver_floats(reader, driver))
            .collect_vec();
        let floats = reader.netlist.aig.all(each);
        self.floats.insert(net, floats);
        floats
    }
}
