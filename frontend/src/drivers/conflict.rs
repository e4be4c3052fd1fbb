//! Nets with two drivers. The standard makes them X where the drivers differ, and a two-state tool
//! picks one.

use itertools::Itertools;

use super::{Driver, DriverGraph, NetId, NetKind, Trigger};
use crate::ast::Extent;
use crate::{Bit, Expr, Op};

pub struct Conflict {
    pub net: NetId,
    /// Where it is driven. An input of the top is driven at its declaration too.
    pub places: [Extent; 2],
}

impl DriverGraph {
    pub fn conflicts(&self) -> Vec<Conflict> {
        self.nets()
            .filter_map(|net| {
                Some(Conflict {
                    net,
                    places: self.conflict_on(net)?,
                })
            })
            .collect()
    }

    fn conflict_on(&self, net: NetId) -> Option<[Extent; 2]> {
        let drivers = self[net]
            .drivers
            .iter()
            .filter(|driver| driver.indices.is_empty());

        let is_lasting = |driver: &&Driver| {
            !matches!(
                self[driver.process].trigger,
                Trigger::Initial | Trigger::Unknown
            )
        };
        let lasting = drivers
            .filter(is_lasting)
            .sorted_by_key(|driver| driver.bits.start)
            .collect_vec();
        let is_continuous = |driver: &Driver| self[driver.process].trigger == Trigger::Continuous;

        match self[net].kind {
            NetKind::Input => {
                let inside = lasting
                    .into_iter()
                    .find(|driver| !self.may_float(driver.value))?;
                return Some([self[net].at, inside.at]);
            }
            NetKind::Plain
                if !super::is_memory(&self[net].ty)
                    && lasting.iter().any(|&one| is_continuous(one)) => {}
            _ => return None,
        }

        // Processes may take turns at a variable. A continuous driver never lets go, unless it
        // gives Z.
        for (position, &first) in lasting.iter().enumerate() {
            let overlapping = lasting[position + 1..]
                .iter()
                .take_while(|second| second.bits.start < first.bits.end);
            for &second in overlapping {
                let agree = first.bits == second.bits && first.value == second.value;
                let fight = (is_continuous(first) || is_continuous(second)) && !agree;
                if fight && !self.may_float(first.value) && !self.may_float(second.value) {
                    return Some([first.at, second.at]);
                }
            }
        }
        None
    }

    /// Whether a Z, or what may be one, reaches a value through wires and multiplexers.
    fn may_float(&self, value: Expr) -> bool {
        let mut seen = rustc_hash::FxHashSet::default();
        let mut pending = vec![value];

        while let Some(expr) = pending.pop() {
            let node = &self.graph[expr];
            match &node.op {
                _ if !seen.insert(expr) => {}
                Op::Constant(value) if (0..value.width()).any(|bit| value.bit(bit) == Bit::Z) => {
                    return true;
                }
                Op::Mux => pending.extend(&node.operands[1..]),
                Op::Concat | Op::Slice { .. } | Op::SignExtend => pending.extend(&node.operands),
                &Op::Signal(net) => match &self[NetId::of_leaf(net)] {
                    net if net.kind == NetKind::Input => {}
                    net if net.kind != NetKind::Plain || net.drivers.is_empty() => return true,
                    net => pending.extend(net.drivers.iter().map(|driver| driver.value)),
                },
                _ => {}
            }
        }

        false
    }
}
