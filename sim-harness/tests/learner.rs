//! The generated learner's draws, against Randomized Weighted Majority in floating point.

use rand::{Rng, SeedableRng};
use rand_xoshiro::SplitMix64;
use rtlmon_monitor_gen::{Learning, Strategy};
use rtlmon_sim_harness::LearnerModel;

const MOVES: usize = 11;
const BETA: f64 = 0.25;

fn model(draws_from_passing: bool) -> LearnerModel {
    let learning = Learning {
        strategy: Strategy::Rwm,
        beta_shift: 2,
        draws_from_passing,
        scores_all: true,
        penalties: vec![0; MOVES],
    };
    LearnerModel::new(&learning, || ()).unwrap()
}

/// Each move's count over many short histories must be what the ideal chances add up to.
fn check(model: &LearnerModel, strategy: Strategy, ideal_weight: impl Fn(f64, bool) -> f64) {
    let mut random = SplitMix64::seed_from_u64(1);
    let mut counts = [0.0; MOVES];
    let mut expected = [0.0; MOVES];
    for seed in 0..200 {
        let mut learner = model.start(strategy, &[true; MOVES], seed).unwrap();
        let mut weights = [1.0; MOVES];
        for round in 0..200 {
            // Later moves lose more often. Past the first rounds the weights stay put, so none
            // reaches the least.
            let losses: [bool; MOVES] =
                std::array::from_fn(|index| round < 4 && random.random_range(0..MOVES) < index);
            weights
                .iter_mut()
                .zip(losses)
                .filter(|(_, has_lost)| *has_lost)
                .for_each(|(weight, _)| *weight *= BETA);

            let chances: [f64; MOVES] =
                std::array::from_fn(|index| ideal_weight(weights[index], losses[index]));
            let drawn = learner.score(&losses).unwrap();
            assert!(chances[drawn] > 0.0);
            counts[drawn] += 1.0;
            expected
                .iter_mut()
                .zip(chances)
                .for_each(|(sum, chance)| *sum += chance / chances.iter().sum::<f64>());
        }

        assert_eq!(
            learner.penalties().unwrap(),
            weights.map(|weight: f64| -weight.log2() as u32)
        );
    }

    let chi_squared: f64 = counts
        .iter()
        .zip(expected)
        .map(|(count, expected)| (count - expected).powi(2) / expected)
        .sum();

    // With ten degrees of freedom, chance passes this once in a thousand.
    assert!(
        chi_squared < 29.6,
        "{strategy:?}: {counts:?} against {expected:?}"
    );
}

#[test]
fn draws_follow_the_ideal_distribution() {
    let from_all = model(false);
    let from_passing = model(true);
    check(&from_all, Strategy::Rwm, |weight, _| weight);
    check(&from_all, Strategy::Uniform, |_, _| 1.0);
    check(&from_passing, Strategy::Rwm, |weight, has_lost| {
        if has_lost { 0.0 } else { weight }
    });
    check(&from_passing, Strategy::Uniform, |_, has_lost| {
        f64::from(!has_lost)
    });
}

#[test]
fn weights_are_scaled_back_up_and_have_a_floor() {
    let mut learner = model(false)
        .start(Strategy::Greedy, &[true; MOVES], 1)
        .unwrap();
    for _ in 0..100 {
        assert_eq!(
            learner
                .score(&std::array::from_fn::<_, MOVES, _>(
                    |index| index != 3 && index != 7
                ))
                .unwrap(),
            3
        );
        learner.score(&[true; MOVES]).unwrap();
    }

    assert_eq!(
        learner.penalties().unwrap(),
        [12, 12, 12, 0, 12, 12, 12, 0, 12, 12, 12]
    );
}
