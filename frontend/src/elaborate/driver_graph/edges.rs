//! Tells the asynchronous resets of a process from its clocks.

use crate::Expr;
use crate::drivers::{DriverGraph, Edge, NetKind, Trigger};

/// Of several edges of one process, those whose level it tests are resets.
pub(super) fn tell_resets_from_clocks(drivers: &mut DriverGraph, tested: &[Vec<Expr>]) {
    for (index, conditions) in tested.iter().enumerate() {
        let Trigger::Clocked { clocks: edges, .. } = &drivers.processes[index].trigger else {
            continue;
        };
        if edges.len() < 2 {
            continue;
        }

        // A reset is tested before all else. A later test may be of the clock itself.
        let mut clocks = edges.clone();
        let mut resets = Vec::new();
        for &condition in conditions {
            let is_tested = |edge: &Edge| tests(drivers, condition, edge);
            if clocks.len() > 1 && !clocks.iter().all(is_tested) {
                resets.extend(clocks.extract_if(.., |edge| is_tested(edge)));
            }
        }
        drivers.processes[index].trigger = Trigger::Clocked { clocks, resets };
    }
}

fn tests(drivers: &DriverGraph, condition: Expr, edge: &Edge) -> bool {
    let wire = drivers.origin(edge.signal, 0);
    let is_wire =
        |expr: Expr| drivers.graph.width(expr) == 1 && drivers.origin(expr, 0).is_same_wire(wire);

    // The test may be of a wire that joins several resets, or may not be readable.
    let behind = |expr: Expr| match drivers.net_of(expr) {
        Some(net) if matches!(drivers[net].kind, NetKind::Opaque(_)) => drivers.reads(net),
        Some(_) => drivers.graph.cone([drivers.origin(expr, 0).expr]),
        None => Vec::new(),
    };
    drivers
        .graph
        .cone([condition])
        .into_iter()
        .any(|expr| is_wire(expr) || behind(expr).into_iter().any(is_wire))
}
