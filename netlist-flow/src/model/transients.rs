//! Whether something can be stored in the middle of a cycle.
//!
//! Registers change on a clock's edge, and inputs some time after it. In between, a latch or an
//! asynchronous reset sees the new registers with the old inputs. A model whose steps are whole
//! cycles never shows it that mix.

use std::time::{Duration, Instant};

use itertools::Itertools;

use crate::aig::{Aig, Lit, Var};

const PATIENCE: Duration = Duration::from_secs(10);

/// A condition under which a latch or a flip-flop takes a value at once.
pub struct Load {
    pub condition: Lit,
    /// The value, if it is followed for as long as the condition holds.
    pub followed: Option<Lit>,
}

pub fn may_load_between_cycles(
    aig: &mut Aig,
    loads: &[Load],
    inputs: &[Var],
    registers: &[Var],
) -> bool {
    let reads_input = aig.computed_from(inputs.iter().copied());
    let reads_register = aig.computed_from(registers.iter().copied());
    let suspects = loads.iter().map(|load| {
        (
            load.condition,
            load.followed
                .is_some_and(|value| reads_register[value.var()]),
        )
    });
    let suspects = suspects.filter(|&(condition, follows_register)| {
        reads_input[condition.var()] && (follows_register || reads_register[condition.var()])
    });
    let suspects = suspects.unique().collect_vec();
    if suspects.is_empty() {
        return false;
    }

    let conditions = suspects.iter().map(|suspect| suspect.0).collect_vec();
    let mut with_others = |vars: &[Var]| {
        let others = vars.iter().map(|_| aig.input()).collect_vec();
        aig.rebuilt_with(&aig.gates_between(vars, &conditions), vars, &others)
    };
    let with_next_inputs = with_others(inputs);
    let with_old_registers = with_others(registers);

    // The load ends as the inputs change, and has stored something that the cycle before did not.
    let passes = suspects.into_iter().map(|(condition, follows_register)| {
        let is_new = if follows_register {
            Lit::TRUE
        } else {
            !condition.through(&with_old_registers)
        };
        aig.all([condition, !condition.through(&with_next_inputs), is_new])
    });
    let passes = passes.collect_vec();
    let any = aig.any(passes);
    !aig.are_equal(vec![(any, Lit::FALSE)], Instant::now() + PATIENCE)[0]
}
