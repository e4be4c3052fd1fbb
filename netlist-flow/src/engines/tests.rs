//! The engines that run in this process, held to an explicit search.

use std::time::{Duration, Instant};

use rustc_hash::FxHashMap;

use super::{Finding, Objective, System, explicit, liveness, random};
use crate::aig::Lit;
use crate::symbolic::{Budget, Machine};
use crate::testing::{Sample, samples};

fn system_of(sample: &Sample) -> System {
    System {
        aig: sample.aig.clone(),
        constraint: Lit::TRUE,
        facts: Lit::TRUE,
        settling: 0,
        row_facts: Lit::TRUE,
        memories: Vec::new(),
        quiet: Vec::new(),
        rows: FxHashMap::default(),
    }
}

#[test]
fn explicit_search_gives_a_shortest_run() {
    for sample in samples(60) {
        match explicit::search(&sample.aig, Lit::TRUE, sample.target, || false) {
            Finding::Reached(run) => {
                assert_eq!(Some(run.steps.len()), sample.shortest());
                assert!(sample.ends_in_target(&run));
            }
            Finding::Unreachable => assert_eq!(sample.shortest(), None),
            other => panic!("{other:?}"),
        }
    }
}

#[test]
fn bdds_give_a_shortest_run_and_a_fair_lasso() {
    for sample in samples(30) {
        let machine =
            Machine::new(sample.aig.clone(), &FxHashMap::default(), Budget::default()).unwrap();
        let run = machine
            .shortest_run(&machine.all, &machine.set(sample.target).unwrap())
            .unwrap();
        assert_eq!(run.as_ref().map(|run| run.steps.len()), sample.shortest());
        assert!(run.is_none_or(|run| sample.ends_in_target(&run)));

        let lasso = machine.fair_run(&machine.all, &[sample.target]).unwrap();
        assert_eq!(lasso.is_some(), sample.recurs());
        let objective = Objective::Recur(vec![sample.target]);
        assert!(lasso.is_none_or(|lasso| system_of(&sample).confirm(&objective, lasso).is_some()));
    }
}

#[test]
fn liveness_reduces_to_safety() {
    for sample in samples(60) {
        let mut with_lasso = sample.aig.clone();
        let (closes, _) = liveness::lasso(&mut with_lasso, &[sample.target]);
        // A run that meets one state twice has a loop through it.
        let mut with_rounds = sample.aig.clone();
        let twice = liveness::more_rounds_than(&mut with_rounds, &[sample.target], 1);

        for (aig, target) in [(with_lasso, closes), (with_rounds, twice)] {
            let finding = explicit::search(&aig, Lit::TRUE, target, || false);
            assert_eq!(matches!(finding, Finding::Unreachable), !sample.recurs());
        }
    }
}

#[test]
fn random_runs_are_real_and_a_replay_refuses_a_short_one() {
    for sample in samples(60).filter(|sample| sample.shortest().is_some_and(|steps| steps <= 3)) {
        let system = system_of(&sample);
        let mut found = None;
        let deadline = Instant::now() + Duration::from_secs(60);
        random::search(&system, &[sample.target], 0, deadline, |_, run| {
            found.replace(run).is_none()
        });

        let mut run = found.unwrap();
        let objective = Objective::Reach(sample.target);
        assert!(sample.ends_in_target(&run));
        assert_eq!(system.confirm(&objective, run.clone()).as_ref(), Some(&run));
        run.steps.pop();
        assert_eq!(system.confirm(&objective, run), None);
    }
}
