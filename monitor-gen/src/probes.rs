//! Expressions that generated blocks in the top listen to. The top's monitor module computes them.

use indexmap::IndexSet;
use itertools::Itertools;
use rtlmon_frontend::{AssertionId, Clock, Design, Expr};

use crate::Bus;

/// One-bit expressions, in their order on [`Bus::Probe`].
#[derive(Default, Clone)]
pub(crate) struct Probes(pub IndexSet<Expr>);

impl Probes {
    /// The text of a net in the top that carries a one-bit expression.
    pub fn net(&mut self, design: &Design, expr: Expr) -> String {
        match design.top_input(expr) {
            _ if expr == Expr::TRUE => "1'b1".to_owned(),
            Some(input) => format!("{} ", input.local_name()),
            None => format!("{}[{}]", Bus::Probe.port(), self.0.insert_full(expr).0),
        }
    }

    /// The same for a net that rises when a clock ticks.
    pub fn rising_edge(&mut self, design: &Design, clock: Clock) -> String {
        format!(
            "{}{}",
            if clock.rising { "" } else { "!" },
            self.net(design, design.alias(clock.signal))
        )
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
