//! What in a design leaves a two-state simulator a choice that the standard does not give it, or
//! does not settle.

use itertools::Itertools;
use rtlmon_support::Diagnostic;

use crate::drivers::{Driver, DriverGraph, NetId, NetKind, Process, ProcessId, Trigger};
use crate::{Design, Expr, PerAssertion};

/// A reset that a narrower register makes is over long before a run is.
const NARROWEST_COUNTER: u32 = 6;

impl Design<'_> {
    /// The nets that the user's assertions depend on, over any number of cycles.
    fn checked_nets(&self) -> Vec<NetId> {
        let stated = self
            .assertions
            .iter()
            .filter(|assertion| assertion.role == crate::Role::Stated);
        let drivers = self.drivers();
        drivers.cone(&drivers.nets_read(self, stated.flat_map(|assertion| assertion.exprs())))
    }

    pub fn clock_nets(&self) -> Vec<NetId> {
        self.clocking()
            .clocks
            .iter()
            .filter_map(|clock| self.drivers().port(clock))
            .collect()
    }

    /// For each assertion, whether it depends on a register or a latch that has, or else lacks, an
    /// initial value.
    pub fn sees_state(&self, is_initialised: bool) -> PerAssertion<bool> {
        let drivers = self.drivers();
        let counts =
            |net: NetId| drivers.is_state(net) && drivers.has_initial_value(net) == is_initialised;
        let is_influenced = drivers.influenced_by(counts, |_| true);

        let read = self
            .assertions
            .iter()
            .map(|assertion| drivers.nets_read(self, assertion.property.exprs()));
        read.map(|nets| nets.iter().any(|net| is_influenced[net.index()]))
            .collect()
    }

    /// The condition under which a counter of the design's own holds most of it in reset, as after
    /// power-up.
    pub(crate) fn own_reset(&self) -> Option<Expr> {
        let drivers = self.drivers();
        let is_stimulus = |net: NetId| match drivers[net].kind {
            NetKind::Input => !self.clocking().is_timing(&drivers[net].name),
            _ => matches!(drivers[net].kind, NetKind::Inout | NetKind::Symbol { .. }),
        };
        let hears_stimulus = drivers.influenced_by(is_stimulus, |_| true);

        let clearing = |register: NetId| {
            let is_clear = |driver: &&Driver| {
                drivers.graph.value(driver.value).is_some()
                    && drivers.graph.value(driver.condition).is_none()
            };
            drivers[register]
                .drivers
                .iter()
                .filter(is_clear)
                .map(move |driver| (driver.condition, register))
        };

        let clears = drivers
            .nets()
            .filter(|&net| drivers.is_register(net))
            .flat_map(clearing)
            .collect_vec();
        let by_wire = clears
            .iter()
            .copied()
            .into_group_map_by(|&(condition, _)| drivers.origin(condition, 0));
        let cleared = clears.iter().map(|clear| clear.1).dedup().collect_vec();

        let holds_most = |clears: &Vec<(Expr, NetId)>| {
            let behind = drivers.fan_in([clears[0].0], |net| !hears_stimulus[net.index()]);
            let is_outside = |net: &NetId| behind.binary_search(net).is_err();
            let held = clears
                .iter()
                .map(|clear| clear.1)
                .dedup()
                .filter(is_outside)
                .count();

            behind.iter().all(|net| !hears_stimulus[net.index()])
                && behind.iter().any(|&net| {
                    drivers.is_register(net) && drivers[net].ty.width >= NARROWEST_COUNTER
                })
                && 2 * held > cleared.iter().copied().filter(is_outside).count()
        };
        by_wire
            .into_values()
            .filter(holds_most)
            .map(|clears| clears[0].0)
            .min()
    }

    /// The latches that a clock opens, and whose value a flip-flop takes.
    pub fn latches_before_flip_flops(&self) -> Vec<&Process> {
        let drivers = self.drivers();
        let is_logic = |net: NetId| !drivers.is_register(net);
        let clocks = self.clock_nets();
        let follows_clock =
            drivers.influenced_by(|net| clocks.contains(&net), |net| !drivers.is_state(net));

        let of_registers = drivers
            .nets()
            .filter(|&net| drivers.is_register(net))
            .flat_map(|net| &drivers[net].drivers);
        let taken = drivers.fan_in(of_registers.flat_map(Driver::reads), is_logic);
        let is_opened = |driver: &&Driver| {
            matches!(
                drivers[driver.process].trigger,
                Trigger::Combinational | Trigger::Latch
            ) && drivers
                .fan_in([driver.condition], |_| false)
                .iter()
                .any(|net| follows_clock[net.index()])
        };

        let reads_clock = |net: &NetId| {
            drivers
                .fan_in(drivers.reads(*net), |_| false)
                .iter()
                .any(|read| follows_clock[read.index()])
        };

        let latches = taken
            .into_iter()
            .filter(reads_clock)
            .flat_map(|net| &drivers[net].drivers)
            .filter(is_opened);
        latches
            .map(|driver| &drivers[driver.process])
            .unique_by(|process| process.at)
            .collect()
    }

    /// For each signal, whether it can change between a clock's edge and the moment when flip-flops
    /// read it.
    pub fn early_signals(&self) -> Vec<bool> {
        let drivers = self.drivers();
        let is_early = drivers.changes_early(&self.clock_nets());

        let signals = self.signals.keys();
        signals
            .map(|signal| {
                drivers
                    .locate(self, signal)
                    .is_none_or(|(net, _)| is_early[net.index()])
            })
            .collect()
    }

    /// An error if a verdict would depend on a net with two drivers. Otherwise, the warnings for a
    /// simulation.
    pub fn check_drivers(&self) -> Result<Vec<Diagnostic>, Diagnostic> {
        let drivers = self.drivers();
        let checked = self.checked_nets();
        let mut warnings = Vec::new();

        for conflict in drivers.conflicts() {
            let [first, second] = conflict.places;
            let name = drivers.path(conflict.net);
            let fault = format!(
                "`{name}` has two drivers, here and at {}",
                self.syntax.place(first)
            );
            if checked.binary_search(&conflict.net).is_ok() {
                let error = self
                    .syntax
                    .error(second, format!("{fault}, and a property depends on it"));
                return Err(error
                    .help("where they differ it is X; take one out, or let each give 'z in turn"));
            }
            warnings.push(self.syntax.error(second, fault));
        }

        let is_chosen = |net: NetId| self.symbols.iter().any(|symbol| symbol.net == net);
        for &net in checked
            .iter()
            .filter(|&&net| drivers.is_undriven(net) && !is_chosen(net))
        {
            let message = format!(
                "nothing drives `{}`, which a property depends on; here it is 0",
                drivers.path(net)
            );
            warnings.push(self.syntax.error(drivers[net].at, message));
        }

        warnings.extend(checked.iter().filter_map(|&net| self.race_on(drivers, net)));
        Ok(warnings
            .into_iter()
            .unique_by(|warning| warning.place.as_ref().map(ToString::to_string))
            .collect())
    }

    /// One process writes a variable with `=` on the edge on which another reads it.
    fn race_on(&self, drivers: &DriverGraph, net: NetId) -> Option<Diagnostic> {
        let clocks = |process: ProcessId| match &drivers[process].trigger {
            Trigger::Clocked { clocks, .. } => clocks
                .iter()
                .map(|edge| (drivers.origin(edge.signal, 0), edge.rising))
                .collect(),
            _ => Vec::new(),
        };
        let writer = drivers[net]
            .drivers
            .iter()
            .find(|driver| driver.is_blocking && !clocks(driver.process).is_empty())?;
        let edges = clocks(writer.process);

        let others = drivers.readers()[net.index()]
            .iter()
            .flat_map(|&reader| &drivers[reader].drivers);
        let mut others = others.filter(|other| {
            drivers[net]
                .drivers
                .iter()
                .all(|own| own.process != other.process)
        });

        let reader = others.find(|other| {
            clocks(other.process)
                .iter()
                .any(|edge| edges.contains(edge))
                && drivers.fan_in(other.reads(), |_| false).contains(&net)
        })?;

        let message = format!(
            "`{}` is written with `=` on the edge on which {} reads it; \
             that is a race, so write `<=`",
            drivers.path(net),
            self.syntax.place(reader.at)
        );
        Some(self.syntax.error(writer.at, message))
    }
}
