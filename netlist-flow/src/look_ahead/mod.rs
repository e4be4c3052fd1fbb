//! Look-ahead monitors: assertions that fail as soon as another is bound to.
//!
//! They are written as a checker that is bound into the top, so every command takes them as one
//! more source.

mod checker;

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use itertools::Itertools;
use rtlmon_frontend::{AssertionId, Design};
use rtlmon_monitor_gen::Repair;
use rtlmon_support::Diagnostic;

use crate::aig::Lit;
use crate::model::{Harness, Model, Stepping};
use crate::proof::Rules;
use crate::symbolic::doom::{Doomed, Question};
use crate::symbolic::{self, Machine};
use checker::Checker;

#[derive(Debug, Clone, Copy)]
pub struct LookAheadLimits {
    pub time: Duration,
    /// The most multiplexers in one monitor.
    pub size: usize,
}

/// How early an assertion's look-ahead monitor fires.
#[derive(Debug, Clone)]
pub struct EarlyWarning {
    pub label: String,
    /// At most this many cycles before the failure,
    pub cycles: usize,
    /// and this many steps that are not stalled.
    pub steps: usize,
    pub size: usize,
    /// No monitor over these registers could fire earlier.
    pub is_complete: bool,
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

    let question = Question {
        fails: Lit::FALSE,
        legal: Rules::new(&mut model).constraint,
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
        let doomed = doomed(design, &model, &checker, index, question.clone(), share);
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
    mut question: Question,
    limit: Duration,
) -> Result<Doomed, &'static str> {
    let watch = &model.watches[index];
    if watch.start != Lit::FALSE
        || design.assertions[index]
            .branching
            .as_ref()
            .is_some_and(|branching| !branching.is_linear)
    {
        return Err("it is not a plain safety property");
    }

    question.fails = watch.fire;
    let cone = model.aig.cone(question.lits().map(|lit| *lit));
    question
        .lits()
        .into_iter()
        .for_each(|lit| *lit = lit.through(&cone.copies));
    let latches = || cone.aig.latches().map(|latch| latch.0);
    question.hidden = latches()
        .filter(|latch| !checker.can_show(cone.originals[latch]))
        .collect();
    question.moves = latches()
        .filter(|latch| model.moves.contains(&Lit::of(cone.originals[latch])))
        .collect();

    let rows = symbolic::rows_in(&cone, &model.rows());
    let deadline = Instant::now() + limit;
    let attempt = |forward_first: bool, deadline| {
        let best = Arc::new(Mutex::new(None));
        let kept = best.clone();
        let question = question.clone();
        let aig = cone.aig.clone();
        let rows = rows.clone();
        let keep = move |doomed| *kept.lock().expect("nothing panics with it") = Some(doomed);
        _ = symbolic::within(
            deadline,
            || false,
            move |budget| question.answer(&Machine::new(aig, &rows, budget)?, forward_first, keep),
        );
        best.lock().expect("nothing panics with it").take()
    };

    // Leaving out the states that never occur makes some sets simpler, and others far less so.
    let within_reach: Option<Doomed> = attempt(true, deadline - limit / 2);
    let anywhere = within_reach
        .as_ref()
        .is_none_or(|doomed| !doomed.is_complete)
        .then(|| attempt(false, deadline))
        .flatten();

    let worth = |doomed: &Doomed| {
        (
            doomed.is_complete,
            doomed.steps,
            doomed.cycles,
            std::cmp::Reverse(doomed.decisions.len()),
        )
    };

    let found = within_reach.into_iter().chain(anywhere).max_by_key(worth);
    let mut doomed = found.ok_or("not one step fits the time and the size")?;
    doomed
        .decisions
        .iter_mut()
        .for_each(|decision| decision.0 = cone.originals[&decision.0]);

    match doomed {
        Doomed {
            root: (0, false),
            is_complete: true,
            ..
        }
        | Doomed {
            cycles: 0,
            steps: 0,
            is_complete: true,
            ..
        } => Err("no failure is certain before it comes"),
        Doomed {
            root: (0, false), ..
        }
        | Doomed {
            cycles: 0,
            steps: 0,
            ..
        } => Err("not one step fits the time and the size"),
        _ => Ok(doomed),
    }
}
