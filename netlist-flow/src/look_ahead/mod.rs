//! Look-ahead monitors: assertions that fail as soon as another is bound to.
//!
//! They are written as a checker that is bound into the top, so every command takes them as one
//! more source.

mod checker;

use std::cmp::Reverse;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use itertools::Itertools;
use rtlmon_frontend::{AssertionId, Design};
use rtlmon_monitor_gen::Repair;
use rtlmon_support::Diagnostic;
use rustc_hash::FxHashMap;

use crate::aig::{Aig, Lit, Var};
use crate::model::{Harness, Model, Stepping};
use crate::proof::Assumptions;
use crate::symbolic::doom::{DoomProblem, DoomedSet};
use crate::symbolic::{self, Machine};
use checker::Checker;
pub use checker::EarlyWarning;

const OUT_OF_TIME: &str = "not one step fits the time and the size";

#[derive(Debug, Clone, Copy)]
pub struct LookAheadLimits {
    pub time: Duration,
    /// The most multiplexers in one monitor.
    pub size: usize,
}

pub struct LookAhead {
    /// For each assertion that was asked about, its monitor or why it has none.
    pub warnings: Vec<Result<EarlyWarning, &'static str>>,
    /// The checker, if it has any monitor.
    pub verilog: Option<String>,
}

/// The harness's first condition, if it has one, tells the stalled steps. With a repair table, a
/// state is doomed only if it is under every move.
pub fn look_ahead(
    design: &Design,
    harness: &Harness,
    repair: Option<&Repair>,
    assertions: &[AssertionId],
    limits: LookAheadLimits,
) -> Result<LookAhead, Vec<Diagnostic>> {
    let free = Harness {
        resets: Vec::new(),
        flags_every_failure: true,
        ..harness.clone()
    };
    let mut model = Model::new(design, &free, repair)?;
    let Stepping::Cycles(Some(clock)) = model.stepping else {
        return Err(vec![Diagnostic::new(
            "look-ahead needs a design whose flip-flops all tick on one edge of one input",
        )]);
    };

    let is_inactive = |(name, is_high): &(String, bool)| {
        Some(model.nets.iter().find(|net| net.name == *name)?.bits[0].negated_if(*is_high))
    };
    let inactive = harness.resets.iter().filter_map(is_inactive).collect_vec();
    let resetting = [
        !model.aig.all(inactive.iter().copied()),
        model.aig.all(inactive.iter().map(|&reset| !reset)),
    ];

    let problem = DoomProblem {
        fails: Lit::FALSE,
        legal: Assumptions::new(&mut model).constraint,
        resetting,
        reset_cycles: if inactive.is_empty() {
            0
        } else {
            harness.reset_cycles
        },
        stalled: model.conditions.first().copied().unwrap_or(Lit::FALSE),
        hidden: Vec::new(),
        moves: Vec::new(),
        max_size: limits.size,
    };

    let mut checker = Checker::new(design, &model, clock)?;
    let deadline = Instant::now() + limits.time;
    let mut warnings = Vec::new();
    for (position, &index) in assertions.iter().enumerate() {
        let share = deadline.saturating_duration_since(Instant::now())
            / (assertions.len() - position) as u32;
        let doomed = doomed(design, &model, &checker, index, problem.clone(), share);
        warnings.push(doomed.map(|doomed| checker.add(index, &doomed, harness)));
    }
    if warnings.iter().any(Result::is_ok) {
        model.cross_check(design, harness)?;
    }

    let verilog = warnings
        .iter()
        .any(Result::is_ok)
        .then(|| checker.text(harness));
    Ok(LookAhead { warnings, verilog })
}

fn doomed(
    design: &Design,
    model: &Model,
    checker: &Checker,
    index: AssertionId,
    mut problem: DoomProblem,
    limit: Duration,
) -> Result<DoomedSet, &'static str> {
    let watch = &model.watches[index];
    if watch.start != Lit::FALSE
        || design.assertions[index]
            .branching
            .as_ref()
            .is_some_and(|branching| !branching.is_linear)
    {
        return Err("it is not a plain safety property");
    }

    problem.fails = watch.fire;
    let cone = model.aig.cone(problem.lits().map(|lit| *lit));
    problem
        .lits()
        .into_iter()
        .for_each(|lit| *lit = lit.through(&cone.copies));
    let latches = || cone.aig.latches().map(|latch| latch.0);
    problem.hidden = latches()
        .filter(|latch| !checker.can_show(cone.originals[latch]))
        .collect();
    problem.moves = latches()
        .filter(|latch| model.moves.contains(&Lit::of(cone.originals[latch])))
        .collect();

    let rows = symbolic::rows_in(&cone, &model.rows());
    let mut doomed = best_set(&problem, &cone.aig, &rows, limit).ok_or(OUT_OF_TIME)?;
    for (latch, ..) in &mut doomed.decisions {
        *latch = cone.originals[latch];
    }

    let is_useless = doomed.root == (0, false) || doomed.cycles == 0 && doomed.steps == 0;
    match (is_useless, doomed.is_complete) {
        (false, _) => Ok(doomed),
        (true, true) => Err("no failure is certain before it comes"),
        (true, false) => Err(OUT_OF_TIME),
    }
}

/// Leaving out the states that never occur makes some sets simpler, and others far less so. So half
/// of the time goes to each way, unless the first is complete.
fn best_set(
    problem: &DoomProblem,
    aig: &Aig,
    rows: &FxHashMap<Var, u64>,
    limit: Duration,
) -> Option<DoomedSet> {
    let attempt = |forward_first: bool, deadline| {
        let latest = Arc::new(Mutex::new(None));
        let kept = latest.clone();
        let keep = move |doomed| *kept.lock().expect("nothing panics with it") = Some(doomed);

        let problem = problem.clone();
        let aig = aig.clone();
        let rows = rows.clone();
        let work = move |budget| {
            let machine = Machine::new(aig, &rows, budget)?;
            problem.answer(&machine, forward_first, keep)
        };
        _ = symbolic::within(deadline, || false, work);
        latest.lock().expect("nothing panics with it").take()
    };

    let deadline = Instant::now() + limit;
    let within_reach = attempt(true, deadline - limit / 2);
    if within_reach
        .as_ref()
        .is_some_and(|doomed| doomed.is_complete)
    {
        return within_reach;
    }

    let worth = |doomed: &DoomedSet| {
        (
            doomed.is_complete,
            doomed.steps,
            doomed.cycles,
            Reverse(doomed.decisions.len()),
        )
    };
    within_reach
        .into_iter()
        .chain(attempt(false, deadline))
        .max_by_key(worth)
}
