//! Expressions that generated blocks in the top listen to. The top's monitor module computes them.

use indexmap::IndexSet;
use itertools::Itertools;
use rtlmon_frontend::{AssertionId, Clock, Design, Expr};

use crate::Bus;
use crate::wiring::Net;

/// One-bit expressions, in their order on [`Bus::Probe`].
#[derive(Default, Clone)]
pub(crate) struct Probes(pub IndexSet<Expr>);

impl Probes {
    /// A net in the top that carries a one-bit expression.
    pub fn net(&mut self, design: &Design, expr: Expr) -> Net {
        match design.top_input(expr) {
            _ if expr == Expr::TRUE => Net::HIGH,
            Some(input) => Net::UserName(input.local_name()),
            None => Net::bit(Bus::Probe.port(), self.0.insert_full(expr).0),
        }
    }

    /// A net that rises when a clock ticks.
    pub fn rising_edge(&mut self, design: &Design, clock: Clock) -> Net {
        self.net(design, design.alias(clock.signal))
            .negated_if(!clock.rising)
    }
}

/// Whether a net that [`Probes`] gave is computed in the design, and is not one of its inputs.
pub(crate) fn is_probe(net: &Net) -> bool {
    match net {
        Net::Unary(_, operand) => is_probe(operand),
        _ => matches!(net, Net::Bit(..)),
    }
}

/// The disable condition that most of some assertions share.
pub(crate) fn usual_reset(
    design: &Design,
    members: impl Iterator<Item = AssertionId>,
) -> Option<Expr> {
    let conditions = members.map(|index| design.assertions[index].disable);
    let resets = conditions
        .filter(|&reset| design.graph.value(reset).is_none() && design.history([reset]) == Some(0));
    resets
        .counts()
        .into_iter()
        .max_by_key(|&(reset, count)| (count, std::cmp::Reverse(reset)))
        .map(|(reset, _)| reset)
}
