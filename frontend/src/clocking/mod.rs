//! Which inputs are clocks and resets, by what they do in the driver graph.
//!
//! Taking data for a reset holds it still and hides the bugs behind it, and taking a reset for data
//! leaves the design in a state that it never has. So an input that may be either is asserted at
//! the start and is random after it.

mod candidate;
mod clocks;
mod effect;
mod first_reset;
mod hold;
mod names;
mod resets;
mod roles;

use itertools::Itertools;
use rtlmon_support::Diagnostic;

use crate::ast::Name;
use crate::drivers::{DriverGraph, NetId, NetKind};
use crate::level::Level;
use crate::{Assertion, Elaborated, Expr};
use effect::Effects;
use hold::Hold;

#[derive(Debug, Default)]
pub struct Clocking {
    /// The first is the one whose cycles are counted.
    pub clocks: Vec<Name>,
    /// Each at its active level.
    pub resets: Vec<Level>,
    /// Data inputs that the first reset holds too: those that may be resets, and enables that let
    /// it take effect.
    pub held_at_start: Vec<Level>,
    /// Data inputs that clear the design or disable assertions, at the level at which they do.
    pub clears: Vec<Level>,
    /// How often each clock must tick until the first reset has reached all that it can.
    pub reset_ticks: u64,
    /// How often until it has come through synchronisers and derived clocks, and taken effect once.
    pub fewest_reset_ticks: u64,

    pub warnings: Vec<Diagnostic>,
    /// The resets that the bench states at a level at which they do not reset, though they do at
    /// the other.
    pub inverted: Vec<Name>,
    /// The disable conditions that hold out of reset, and not in it.
    contradicted: Vec<Expr>,
    /// Those that a reset makes true only some ticks after it has begun.
    delayed: Vec<Expr>,
    /// The registers that the first reset puts to a constant, in order.
    reached: Vec<NetId>,
}

fn levels(drivers: &DriverGraph, holds: &[Hold]) -> Vec<Level> {
    let level = |&Hold {
                     input,
                     bit,
                     is_high,
                 }: &Hold| Level {
        port: drivers[input].name.clone(),
        bit,
        is_high,
    };
    holds.iter().map(level).collect()
}

impl Clocking {
    pub(crate) fn infer(design: &Elaborated, drivers: &DriverGraph) -> Self {
        let stated = &design.syntax.sources.clocking;
        let is_stated = |name: &Name| {
            stated.data.contains(name) || stated.resets.iter().any(|reset| reset.port == *name)
        };
        let is_input =
            |&net: &NetId| drivers[net].kind == NetKind::Input && !drivers[net].ty.is_unpacked();
        let ports = design
            .top_ports()
            .into_iter()
            .filter_map(|port| drivers.port(&port.name));

        let open = ports
            .filter(is_input)
            .filter(|&net| !is_stated(&drivers[net].name))
            .unique()
            .collect_vec();

        let mut effects = Effects::new(design, drivers);
        let edges = clocks::find(design, drivers, &open);
        let is_stated_clock = |net: NetId| stated.clocks.contains(&drivers[net].name);
        let (framing, clocks): (Vec<_>, Vec<_>) = edges.iter().partition(|&&net| {
            !is_stated_clock(net) && resets::clears_another_clock(&mut effects, net)
        });
        let open = open
            .into_iter()
            .filter(|input| !clocks.contains(input))
            .collect_vec();

        let choice = resets::choose_as_stated(&mut effects, &stated.resets, &open, &framing);
        let first = first_reset::follow(&mut effects, &clocks, &choice, &open);

        let mut this = Self {
            clocks: clocks
                .iter()
                .map(|&clock| drivers[clock].name.clone())
                .collect(),
            resets: levels(drivers, &choice.resets),
            held_at_start: levels(drivers, &first.held),
            clears: levels(drivers, &choice.clears),
            reset_ticks: first.ticks,
            fewest_reset_ticks: first.fewest_ticks,
            reached: first.reached,
            warnings: choice.warnings,
            inverted: choice
                .inverted
                .iter()
                .map(|&net| drivers[net].name.clone())
                .collect(),
            contradicted: effects.contradicted(&choice.resets),
            delayed: first.delayed,
        };
        this.warn_of_contradictions(design);
        this
    }

    fn warn_of_contradictions(&mut self, design: &Elaborated) {
        let contradicted = design
            .assertions
            .iter()
            .filter(|assertion| self.contradicts(assertion));

        let warning = |assertion: &Assertion| {
            let resets = self
                .resets
                .iter()
                .map(|reset| format!("`{}` is active {}", reset.port, reset.word()));
            assertion.place.error(format!(
                "{}: its `disable iff` holds whenever the design is out of reset, so it is checked \
                 only in reset: {}",
                assertion.name,
                resets.format(" and ")
            ))
        };

        let warnings = contradicted
            .unique_by(|assertion| assertion.at)
            .map(warning)
            .collect_vec();
        self.warnings.extend(warnings);
    }

    /// Whether an assertion is disabled all the time that the design runs.
    pub fn contradicts(&self, assertion: &Assertion) -> bool {
        self.contradicted.contains(&assertion.disable)
    }

    /// Whether the first reset disables an assertion only once it has come through a synchroniser.
    pub(crate) fn disables_late(&self, assertion: &Assertion) -> bool {
        self.delayed.contains(&assertion.disable)
    }

    /// The registers and latches whose first value is not given, and may matter after a reset of so
    /// many ticks.
    pub fn left_unset(&self, drivers: &DriverGraph, ticks: u64) -> Vec<NetId> {
        drivers.left_unset(|net| self.is_reset(net), ticks)
    }

    /// Whether the first reset puts all of a register to a constant.
    pub fn is_reset(&self, register: NetId) -> bool {
        self.reached.binary_search(&register).is_ok()
    }

    /// Whether an input is a clock, a reset, or what may be a reset.
    pub fn is_timing(&self, port: &str) -> bool {
        let mut resets = self.resets.iter().chain(self.possible_resets());
        self.clocks.iter().any(|clock| clock == port)
            || resets.any(|reset| reset.port == port && reset.bit.is_none())
    }

    /// The data inputs that may be resets.
    pub fn possible_resets(&self) -> impl Iterator<Item = &Level> {
        self.held_at_start
            .iter()
            .filter(|held| self.clears.contains(held))
    }
}
