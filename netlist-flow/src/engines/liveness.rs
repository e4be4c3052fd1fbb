//! Two ways to turn "these all hold infinitely often" into a target that is reached or not.

use crate::aig::{Aig, Lit};

/// High on each step that ends a stretch in which every condition has held, while `counts`.
fn round_ends(aig: &mut Aig, conditions: &[Lit], counts: Lit, starts_anew: bool) -> Lit {
    let seen: Vec<Lit> = conditions.iter().map(|_| aig.latch(Some(false))).collect();
    let mut by_now = Vec::new();
    for (&condition, &seen) in conditions.iter().zip(&seen) {
        let now = aig.and(condition, counts);
        by_now.push(aig.or(seen, now));
    }
    let ends = aig.all(by_now.iter().copied());
    for (seen, by_now) in seen.into_iter().zip(by_now) {
        let next = aig.and(by_now, if starts_anew { !ends } else { Lit::TRUE });
        aig.drive(seen, next);
    }
    ends
}

/// A lasso: some state is saved, every condition holds after it, and the next state is that one
/// again (Biere, Artho and Schuppan). Gives the target, and whether the loop has begun.
pub fn lasso(aig: &mut Aig, conditions: &[Lit]) -> (Lit, Lit) {
    let latches = aig.latches().collect::<Vec<_>>();
    let saves = aig.input();
    let is_saved = aig.has_been(saves);
    let is_looping = aig.or(is_saved, saves);
    let mut closes = vec![is_looping, round_ends(aig, conditions, is_looping, false)];
    for (var, next, _) in latches
        .into_iter()
        .filter(|&(var, next, _)| next != Lit::of(var))
    {
        let copy = aig.latch(Some(false));
        let saved = aig.mux(is_saved, copy, Lit::of(var));
        aig.drive(copy, saved);
        closes.push(!aig.xor(saved, next));
    }
    (aig.all(closes), is_looping)
}

/// The conditions have all come round more than `times` times. If they cannot, no run has them do
/// so for ever (Claessen and Sörensson).
pub fn more_rounds_than(aig: &mut Aig, conditions: &[Lit], times: usize) -> Lit {
    let ends = round_ends(aig, conditions, Lit::TRUE, true);
    (0..times).fold(ends, |earlier, _| {
        let has_ended = aig.has_been(earlier);
        aig.and(has_ended, ends)
    })
}
