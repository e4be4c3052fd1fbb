//! Follows one bit back through ports, wires and inverters.

use super::{Driver, DriverGraph, NetId, NetKind, Trigger};
use crate::{Binary, Bit, Expr, Op, Unary};

/// A loop of wires ends the search after this many.
const LONGEST_PATH: usize = 10_000;

/// Where a bit comes from: the first node on the way back that is more than a wire or an inverter.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Origin {
    pub expr: Expr,
    pub bit: u32,
    pub is_inverted: bool,
}

impl Origin {
    fn behind(self, expr: Expr, bit: u32) -> Self {
        Self { expr, bit, ..self }
    }

    fn inverted_if(self, inverts: bool) -> Self {
        Self {
            is_inverted: self.is_inverted != inverts,
            ..self
        }
    }

    /// Whether both are the same bit, at either polarity.
    pub fn is_same_wire(self, other: Self) -> bool {
        self.expr == other.expr && self.bit == other.bit
    }
}

impl DriverGraph {
    pub fn origin(&self, expr: Expr, bit: u32) -> Origin {
        let start = Origin {
            expr,
            bit,
            is_inverted: false,
        };
        std::iter::successors(Some(start), |&here| self.step_back(here))
            .take(LONGEST_PATH)
            .last()
            .unwrap_or(start)
    }

    /// The input of the top that a bit is, and whether it is inverted on the way.
    pub fn input_behind(&self, expr: Expr) -> Option<(NetId, bool)> {
        let origin = self.origin(expr, 0);
        let net = self.net_of(origin.expr)?;
        (self[net].kind == NetKind::Input).then_some((net, origin.is_inverted))
    }

    /// The drivers of one bit, but for those that only give it its first value.
    pub(crate) fn drivers_of(&self, net: NetId, bit: u32) -> impl Iterator<Item = &Driver> {
        let drivers = self[net]
            .drivers
            .iter()
            .filter(move |driver| driver.bits.contains(&bit));
        drivers.filter(|driver| self[driver.process].trigger != Trigger::Initial)
    }

    fn step_back(&self, here: Origin) -> Option<Origin> {
        let node = &self.graph[here.expr];

        match (&node.op, &node.operands[..]) {
            (&Op::Signal(net), _) => self.step_through_net(here, NetId::of_leaf(net)),
            (&Op::Slice { low }, &[whole]) => Some(here.behind(whole, here.bit + low)),
            (Op::SignExtend, &[narrow]) => {
                Some(here.behind(narrow, here.bit.min(self.graph.width(narrow) - 1)))
            }
            (Op::Unary(Unary::Not), &[inner]) => {
                Some(here.behind(inner, here.bit).inverted_if(true))
            }
            (Op::Unary(Unary::TwoState), &[inner]) => Some(here.behind(inner, here.bit)),
            (Op::Unary(Unary::ReduceAnd | Unary::ReduceOr), &[inner])
                if self.graph.width(inner) == 1 =>
            {
                Some(here.behind(inner, 0))
            }
            (Op::Concat, parts) => self.step_into_part(here, parts),
            (&Op::Binary(op), &[left, right]) => self
                .step_past_constant(here, op, left, right)
                .or_else(|| self.step_past_constant(here, op, right, left)),
            _ => None,
        }
    }

    fn step_through_net(&self, here: Origin, net: NetId) -> Option<Origin> {
        let mut drivers = self.drivers_of(net, here.bit);
        let only = drivers.next().filter(|_| drivers.next().is_none())?;

        let is_logic = matches!(
            self[only.process].trigger,
            Trigger::Continuous | Trigger::Combinational
        );
        let is_wire = is_logic && only.condition == Expr::TRUE && only.indices.is_empty();
        (is_wire && self[net].kind != NetKind::Input)
            .then(|| here.behind(only.value, here.bit - only.bits.start))
    }

    fn step_into_part(&self, here: Origin, parts: &[Expr]) -> Option<Origin> {
        let mut bit = here.bit;
        for &part in parts.iter().rev() {
            match bit.checked_sub(self.graph.width(part)) {
                Some(rest) => bit = rest,
                None => return Some(here.behind(part, bit)),
            }
        }
        None
    }

    /// A gate with a constant on one side, as in `rst ^ POLARITY` or `rst_n == 1'b0`.
    fn step_past_constant(
        &self,
        here: Origin,
        op: Binary,
        own: Expr,
        other: Expr,
    ) -> Option<Origin> {
        let constant = self.graph.value(other).filter(|value| value.is_known())?;
        let is_one = constant.bit(here.bit.min(constant.width() - 1)) == Bit::One;
        let behind = here.behind(own, here.bit);

        match op {
            Binary::And if is_one => Some(behind),
            Binary::Or if !is_one => Some(behind),
            Binary::Xor => Some(behind.inverted_if(is_one)),
            Binary::Equal | Binary::Identical if constant.width() == 1 => {
                Some(behind.inverted_if(!is_one))
            }
            _ => None,
        }
    }
}
