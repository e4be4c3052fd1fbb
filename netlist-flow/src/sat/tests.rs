//! The encoding and induction, held to an explicit search.

use std::time::Duration;

use itertools::Itertools;

use super::{Induction, Unrolling};
use crate::aig::Lit;
use crate::testing::{later, samples};

#[test]
fn a_step_is_satisfiable_if_some_run_hits_the_target_on_it() {
    for sample in samples(60) {
        let mut unrolling = Unrolling::new(&sample.aig, true);
        for (step, states) in sample.layers(sample.initial_states()).take(8).enumerate() {
            let is_hit = states.iter().any(|&state| sample.is_target(state));
            let hit = unrolling.at(sample.target, step);
            assert_eq!(unrolling.solve(&[hit], later()), Some(is_hit));
            assert!(!is_hit || sample.ends_in_target(&unrolling.trace(step + 1)));
        }
    }
}

#[test]
fn nodes_are_equal_if_their_truth_tables_are() {
    for sample in samples(10) {
        let table = |var| {
            let rows = (0..32).cartesian_product(0..4);
            rows.map(|(state, input)| sample.holds(Lit::of(var), state, input))
                .collect_vec()
        };
        let tables = (0..sample.aig.size()).map(table).collect_vec();
        let (pairs, expected): (Vec<_>, Vec<_>) = (0..tables.len())
            .tuple_combinations()
            .map(|(a, b)| ((Lit::of(a), Lit::of(b)), tables[a] == tables[b]))
            .unzip();
        assert_eq!(sample.aig.clone().are_equal(pairs, later()), expected);
    }
}

#[test]
fn induction_keeps_the_largest_inductive_set() {
    let mut kept = 0;
    for sample in samples(60) {
        let targets = sample
            .latches
            .iter()
            .flat_map(|&latch| [latch, !latch])
            .step_by(3)
            .chain([sample.target])
            .collect_vec();
        let is_hit = |position: usize, state| sample.holds(targets[position], state, 0);

        // Drop what one step can hit from a state that hits none, until nothing changes.
        let mut expected = (0..targets.len()).collect_vec();
        for _ in 0..targets.len() {
            let safe =
                (0..32).filter(|&state| !expected.iter().any(|&position| is_hit(position, state)));
            let next = sample.successors(&safe.collect());
            expected.retain(|&position| !next.iter().any(|&state| is_hit(position, state)));
        }

        let cases = vec![&sample.inputs[..1]; targets.len()];
        let patience = Duration::from_secs(600);
        let (proved, slow) =
            Induction::new(&sample.aig, 1).unreachable(&targets, &cases, patience, later());
        assert_eq!((&proved, slow.len()), (&expected, 0));
        kept += proved.len();
    }
    assert!(kept > 0);
}
