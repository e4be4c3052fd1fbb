//! What else an input does, beside putting registers to constants.

use itertools::Itertools;

use super::effect::{Bits, Effect, Effects};
use crate::drivers::{Driver, DriverGraph, NetId, NetKind, Trigger};

/// A counter that debounces a button has no more bits than this, with the flip-flops around it.
const LARGEST_FILTER: u32 = 64;

/// The nets from which logic alone makes an asynchronous reset.
pub(super) fn behind_asynchronous_resets(drivers: &DriverGraph) -> Vec<NetId> {
    let edges = drivers
        .processes()
        .flat_map(|process| process.trigger.resets());
    drivers.fan_in(edges.map(|edge| edge.signal), |net| !drivers.is_state(net))
}

/// Whether a register with no asynchronous reset reads the input, and does not become constant by
/// it.
pub(super) fn is_also_data(drivers: &DriverGraph, input: NetId, effect: &Effect) -> bool {
    let forced = effect.forced.registers().collect_vec();
    let others = drivers
        .nets()
        .filter(|net| drivers.is_register(*net) && forced.binary_search(net).is_err());

    let is_synchronous = |driver: &&Driver| match &drivers[driver.process].trigger {
        Trigger::Clocked { resets, .. } => resets.is_empty(),
        _ => false,
    };
    let reads = others
        .flat_map(|net| &drivers[net].drivers)
        .filter(is_synchronous)
        .flat_map(Driver::reads);
    drivers
        .fan_in(reads, |net| !drivers.is_state(net))
        .contains(&input)
}

/// Whether all that an input forces hears of nothing else, and in its turn clears other registers,
/// as a debouncer does.
///
/// The level that restarts its count is then the one at which the design runs.
pub(super) fn only_restarts_a_filter(effects: &Effects, input: NetId, forced: &Bits) -> bool {
    let drivers = effects.drivers;
    let has_counter = forced
        .registers()
        .any(|net| effects.needs_reset[net.index()]);
    if !has_counter || forced.count() > LARGEST_FILTER {
        return false;
    }

    let is_data = |net: NetId| net != input && drivers[net].kind != NetKind::Plain;
    let forced = forced.registers().collect_vec();
    let mut heard = forced.clone();
    let mut pending = forced.clone();
    while let Some(register) = pending.pop() {
        let reads = drivers[register].drivers.iter().flat_map(Driver::reads);
        for net in drivers.fan_in(reads, |net| !drivers.is_state(net)) {
            if is_data(net) {
                return false;
            }
            if drivers.is_state(net) && !heard.contains(&net) {
                heard.push(net);
                pending.push(net);
            }
        }
    }

    let is_cleared_by_it = |driver: &Driver| {
        let deciding = drivers.fan_in([driver.condition], |net| !drivers.is_state(net));
        let mut state = deciding
            .iter()
            .filter(|&&net| drivers.is_state(net))
            .peekable();
        drivers.graph.value(driver.value).is_some()
            && state.peek().is_some()
            && state.all(|net| forced.contains(net))
            && !deciding.iter().copied().any(is_data)
    };

    let others = drivers
        .nets()
        .filter(|net| effects.needs_reset[net.index()] && !heard.contains(net));
    others
        .filter(|&net| drivers.is_register(net))
        .flat_map(|net| &drivers[net].drivers)
        .any(is_cleared_by_it)
}
