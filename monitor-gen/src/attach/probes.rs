//! Expressions that generated blocks in the top listen to. The top's monitor module computes them.

use indexmap::IndexSet;
use rtlmon_frontend::{Clock, Design, Expr};

use super::Bus;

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
        format!("{}{}", if clock.rising { "" } else { "!" }, self.net(design, design.alias(clock.signal)))
    }
}
