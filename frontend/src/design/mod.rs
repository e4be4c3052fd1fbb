//! A design: what elaboration has found, with the analyses that are built when first asked for.
//!
//! The questions that need both the properties and the driver graph are answered here.

mod faults;
mod refutable;

use std::ops::{Deref, DerefMut};
use std::sync::{Arc, OnceLock};

use crate::ast::{Extent, Name};
use crate::drivers::{DriverGraph, NetId, NetKind};
use crate::elaborated::Elaborated;
use crate::scope::ScopeId;
use crate::{Assertion, AssertionId, Clocking, Expr, Schedule, SignalId, Syntax};

/// A value that the design leaves open: an `anyconst`, an `anyseq`, or a variable that only
/// assumptions speak of.
#[derive(Debug)]
pub struct Symbol {
    pub net: NetId,
    pub scope: ScopeId,
    pub site: SymbolSite,
    pub width: u32,
    /// It has one value for a whole run.
    pub is_constant: bool,
}

#[derive(Debug)]
pub enum SymbolSite {
    /// A variable, or one packed part of it. Its initializer, with the `=`, does not count.
    Variable {
        name: Name,
        selects: String,
        initializer: Option<Extent>,
    },
    /// `$anyconst` or `$anyseq`.
    Call(Extent),
}

pub struct Design<'a> {
    elaborated: Elaborated<'a>,
    /// The values that a simulation chooses, once
    /// [`Elaborator::list_symbols`](crate::Elaborator::list_symbols) has listed them.
    pub symbols: Vec<Symbol>,
    /// Building the driver graph is a second elaboration, so the elaborator supplies it.
    build_drivers: fn(&Syntax) -> DriverGraph,
    drivers: OnceLock<Arc<DriverGraph>>,
    clocking: OnceLock<Clocking>,
}

impl<'a> Deref for Design<'a> {
    type Target = Elaborated<'a>;

    fn deref(&self) -> &Elaborated<'a> {
        &self.elaborated
    }
}

impl<'a> DerefMut for Design<'a> {
    fn deref_mut(&mut self) -> &mut Elaborated<'a> {
        &mut self.elaborated
    }
}

impl<'a> Design<'a> {
    pub(crate) fn new(syntax: &'a Syntax, build_drivers: fn(&Syntax) -> DriverGraph) -> Self {
        Self {
            elaborated: Elaborated::new(syntax),
            symbols: Vec::new(),
            build_drivers,
            drivers: OnceLock::new(),
            clocking: OnceLock::new(),
        }
    }

    /// It is built when it is first asked for.
    pub fn drivers(&self) -> &Arc<DriverGraph> {
        self.drivers
            .get_or_init(|| (self.build_drivers)(self.syntax).into())
    }

    pub fn clocking(&self) -> &Clocking {
        self.clocking
            .get_or_init(|| Clocking::infer(self, self.drivers()))
    }

    /// Whether an assertion limits the runs.
    ///
    /// An assumption that reads nothing free could hide a bug, so it is checked unless the user
    /// says. A reset or a clock beside the design's own signals does not make it one about the
    /// inputs.
    pub fn is_constraint(&self, index: AssertionId) -> bool {
        let assertion = &self.assertions[index];
        match assertion.kind {
            crate::Kind::Assume if !self.assumed.contains(&index) => {}
            kind => return matches!(kind, crate::Kind::Assume | crate::Kind::Restrict),
        }

        let is_timing = |&signal: &SignalId| {
            let signal = self.signal(signal);
            signal.is_top_input && self.clocking().is_timing(&signal.name)
        };
        let (timing, others): (Vec<SignalId>, Vec<SignalId>) = self
            .origins(assertion.property.exprs())
            .into_iter()
            .partition(is_timing);
        others.iter().any(|&signal| self.free_net(signal).is_some())
            || others.is_empty() && !timing.is_empty()
    }

    /// The net from which a signal has its value, if the design does not decide that value.
    pub fn free_net(&self, signal: SignalId) -> Option<NetId> {
        let drivers = self.drivers();
        let (net, low) = drivers.locate(self, signal)?;
        if matches!(drivers[net].kind, NetKind::Input | NetKind::Inout) || drivers.is_undriven(net)
        {
            return Some(net);
        }

        let whole = drivers[net].expr;
        let origin = drivers.net_of(
            drivers
                .origin(whole, low.min(drivers.graph.width(whole).checked_sub(1)?))
                .expr,
        )?;
        matches!(drivers[origin].kind, NetKind::Symbol { .. }).then_some(origin)
    }

    /// The parts of an assertion's disable condition that can come and go between two ticks of its
    /// clock.
    ///
    /// Inputs last for a whole cycle of an only clock. A gated, divided or second clock may miss
    /// all of a reset.
    pub fn disable_between_ticks(&self, assertion: &Assertion) -> Vec<Expr> {
        let Schedule::Clocked(clock) = assertion.schedule else {
            return Vec::new();
        };
        let sees_all =
            || self.top_input(clock.signal).is_some() && self.clocking().clocks.len() == 1;
        let can_slip = |&part: &Expr| {
            self.graph.value(part).is_none() && self.history([part]) == Some(0) && !sees_all()
        };
        assertion
            .disable_parts
            .into_iter()
            .filter(can_slip)
            .collect()
    }
}
