//! What holding an input at one level does to the registers, whatever the other inputs do.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::hold::Hold;
use crate::drivers::{DriverGraph, NetId, Simulation, Trigger};
use crate::{Binary, Bit, Design, Expr, Op, Unary, Value};

/// Some bits of some registers, as masks.
#[derive(Debug, Clone, Default, PartialEq)]
pub(super) struct Bits(BTreeMap<NetId, Value>);

fn known_bits(value: &Value) -> Value {
    let unknown = Op::Unary(Unary::UnknownMask).apply(value.width(), 1, |_| value);
    Op::Unary(Unary::Not).apply(value.width(), 1, |_| &unknown)
}

impl Bits {
    pub fn without(&self, other: &Self) -> Self {
        let rest = |(net, own): (&NetId, &Value)| {
            let Some(taken) = other.0.get(net) else {
                return Some((*net, own.clone()));
            };
            let kept = Op::Unary(Unary::Not).apply(own.width(), 1, |_| taken);
            let rest = Op::Binary(Binary::And).apply(own.width(), 2, |index| [own, &kept][index]);
            rest.is_true().then_some((*net, rest))
        };
        Self(self.0.iter().filter_map(rest).collect())
    }

    pub fn of(&self, keeps: impl Fn(NetId) -> bool) -> Self {
        Self(
            self.0
                .iter()
                .filter(|(net, _)| keeps(**net))
                .map(|(net, mask)| (*net, mask.clone()))
                .collect(),
        )
    }

    pub fn registers(&self) -> impl Iterator<Item = NetId> {
        self.0.keys().copied()
    }

    pub fn count(&self) -> u32 {
        self.0.values().map(Value::count_ones).sum()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn covers(&self, other: &Self) -> bool {
        other.without(self).is_empty()
    }
}

#[derive(Clone, Default)]
pub(super) struct Effect {
    /// The bits that become constant.
    pub forced: Bits,
    /// The registers whose asynchronous reset it makes active.
    pub asynchronous: Vec<NetId>,
    /// Whether it makes some assertion's disable condition true.
    pub disables: bool,
}

pub(super) struct Effects<'d, 'a> {
    pub design: &'d Design<'a>,
    pub drivers: &'d DriverGraph,
    /// With the registers that are constant under any inputs at their values.
    pub simulation: Simulation<'d>,
    /// The assertions' disable conditions that are not constant.
    pub conditions: Vec<Expr>,
    /// For each net, whether it could keep its first value for ever, or depends on one that could.
    pub needs_reset: Vec<bool>,
    /// The bits that are constant under any inputs.
    constant: Bits,
}

impl<'d, 'a> Effects<'d, 'a> {
    pub fn new(design: &'d Design<'a>) -> Self {
        let drivers = design.drivers();
        let mut simulation = Simulation::new(drivers);
        simulation.tick_until_steady(|_| true);

        let conditions = design
            .assertions
            .iter()
            .map(|assertion| assertion.disable)
            .unique();
        let conditions = conditions
            .filter(|&condition| !evaluate(&simulation, design, condition).is_known())
            .collect();
        let needs_reset = drivers.flush_ticks().iter().map(Option::is_none).collect();

        let mut this = Self {
            design,
            drivers,
            simulation,
            conditions,
            needs_reset,
            constant: Bits::default(),
        };
        this.constant = forced_bits(&this.simulation, &Bits::default());
        this
    }

    pub fn of(&mut self, holds: &[Hold]) -> Effect {
        self.simulation.trial(|simulation| {
            holds.iter().for_each(|hold| hold.apply(simulation));
            simulation.tick_until_steady(|_| true);

            let forced = forced_bits(simulation, &self.constant);
            let is_reset = |&net: &NetId| {
                self.drivers[net].drivers.iter().any(|driver| {
                    match &self.drivers[driver.process].trigger {
                        Trigger::Clocked { resets, .. } => resets
                            .iter()
                            .any(|edge| simulation.is_active(edge) == Bit::One),
                        _ => false,
                    }
                })
            };

            let is_true =
                |&condition: &Expr| evaluate(simulation, self.design, condition).is_true();
            Effect {
                asynchronous: forced.registers().filter(is_reset).collect(),
                disables: self.conditions.iter().any(is_true),
                forced,
            }
        })
    }

    /// Each disable condition's value once some inputs have been held for long enough.
    pub fn conditions_under(&mut self, holds: &[Hold]) -> Vec<Bit> {
        self.simulation.trial(|simulation| {
            holds.iter().for_each(|hold| hold.apply(simulation));
            simulation.tick_until_steady(|_| true);
            self.conditions
                .iter()
                .map(|&condition| evaluate(simulation, self.design, condition).bit(0))
                .collect()
        })
    }

    /// The disable conditions that hold out of reset, and need not in it.
    pub fn contradicted(&mut self, resets: &[Hold]) -> Vec<Expr> {
        let in_reset = self.conditions_under(resets);
        let running =
            self.conditions_under(&resets.iter().map(|reset| reset.opposite()).collect_vec());

        let conditions = itertools::izip!(&self.conditions, in_reset, running);
        conditions
            .filter(|&(_, in_reset, running)| running == Bit::One && in_reset != Bit::One)
            .map(|one| *one.0)
            .collect()
    }
}

/// The value of one of the design's expressions.
pub(super) fn evaluate(simulation: &Simulation, design: &Design, root: Expr) -> Value {
    let locate = |signal| design.drivers().locate(design, signal);
    simulation.evaluate(&design.graph, root, locate)
}

/// The bits that have become known in the trial that is running.
fn forced_bits(simulation: &Simulation, constant: &Bits) -> Bits {
    let known = simulation
        .changed_registers()
        .into_iter()
        .map(|net| (net, known_bits(simulation.value(net))));
    Bits(known.filter(|(_, mask)| mask.is_true()).collect()).without(constant)
}
