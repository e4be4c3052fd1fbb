//! Which engine gets the next turn.

mod turn;

use std::collections::BTreeSet;
use std::sync::{Condvar, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use itertools::Itertools;
use rtlmon_support::{Diagnostic, Result};

use super::{Answer, Goal, Need, System, Target};
use crate::aig::{Lit, Var};
use turn::Turn;

/// The first turn of an engine that works on one goal.
const FIRST_TURN: Duration = Duration::from_secs(1);
/// A lemma is given to a goal if it brings no more latches than this into its cone.
const LEMMA_LATCHES: usize = 12;
/// BDDs are not tried on more.
const MAX_BDD_LATCHES: usize = 600;

/// In the order in which they get their turns.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Engine {
    Induction,
    Random,
    Explicit,
    Search,
    Pdr,
    /// PDR, on how often a liveness goal's conditions can come round.
    Rounds,
    Forward,
    Backward,
    /// PDR, with one row of each table.
    OneRow,
    Bmc,
    /// ABC's BDDs, which are slower, but find their own order of variables.
    Sifting,
}

impl Engine {
    /// These work on all goals at once.
    const SHARED: [Engine; 3] = [Engine::Induction, Engine::Random, Engine::Search];
}

struct Job {
    engine: Engine,
    goal: usize,
    turns: u32,
    is_running: bool,
}

struct State {
    answers: Vec<Answer>,
    jobs: Vec<Job>,
    retired: BTreeSet<(Engine, usize)>,
    error: Option<Diagnostic>,
    /// A decisive goal has a run.
    is_settled: bool,
    /// It comes nearer once only optional goals are left.
    deadline: Instant,
}

struct Portfolio<'p> {
    system: &'p System,
    goals: &'p [Goal],
    /// For each goal, the latches that it and the constraint depend on.
    latches: Vec<Vec<Var>>,
    /// For each helpful goal, the assertions that it would be a lemma for.
    helped: Vec<Vec<usize>>,
    /// How long optional goals are given after the others.
    grace: Duration,
    state: Mutex<State>,
    turn_ended: Condvar,
}

/// Whether a lemma with these latches is worth giving to a goal with those.
fn fits(lemma: &[Var], goal: &[Var]) -> bool {
    let foreign = lemma
        .iter()
        .filter(|latch| goal.binary_search(latch).is_err())
        .count();
    foreign <= LEMMA_LATCHES && foreign < lemma.len()
}

/// One answer for each goal, as far as the time allows.
pub fn decide(system: &System, goals: &[Goal], limit: Duration) -> Result<Vec<Answer>> {
    resume(system, goals, Vec::new(), limit)
}

/// Goes on from what is known of the first goals.
pub fn resume(
    system: &System,
    goals: &[Goal],
    mut answers: Vec<Answer>,
    limit: Duration,
) -> Result<Vec<Answer>> {
    let support = |goal: &Goal| {
        system
            .aig
            .support(goal.target.lits().into_iter().chain([system.constraint]))
    };

    let latches = goals
        .iter()
        .map(|goal| {
            support(goal)
                .into_iter()
                .filter(|&var| system.aig.is_latch(var))
                .collect_vec()
        })
        .collect_vec();

    let helped = |(goal, own): (&Goal, &Vec<Var>)| {
        let helps = |&other: &usize| {
            goal.need == Need::Helpful
                && goals[other].need >= Need::Shortest
                && fits(own, &latches[other])
        };
        (0..goals.len()).filter(helps).collect()
    };

    let helped = goals.iter().zip(&latches).map(helped).collect();
    let shared = Engine::SHARED.map(|engine| (engine, 0));
    let own = [
        Engine::Explicit,
        Engine::OneRow,
        Engine::Pdr,
        Engine::Rounds,
        Engine::Forward,
        Engine::Backward,
        Engine::Bmc,
        Engine::Sifting,
    ]
    .into_iter()
    .cartesian_product(0..goals.len());

    let suits = |&(engine, goal): &(Engine, usize)| match engine {
        Engine::Rounds => matches!(goals[goal].target, Target::Recur(_)),
        Engine::Explicit | Engine::OneRow | Engine::Sifting
            if matches!(goals[goal].target, Target::Recur(_)) =>
        {
            false
        }
        Engine::Backward | Engine::Forward | Engine::Sifting => {
            latches[goal].len() <= MAX_BDD_LATCHES
        }
        Engine::OneRow => !system.tables.is_empty(),
        _ => true,
    };

    let jobs = shared
        .into_iter()
        .chain(own.filter(suits))
        .map(|(engine, goal)| Job {
            engine,
            goal,
            turns: 0,
            is_running: false,
        });

    let trivial = |goal: &Goal| Answer {
        refuted_by: goal
            .target
            .lits()
            .contains(&Lit::FALSE)
            .then_some("simplification"),
        ..Answer::default()
    };
    answers.extend(goals[answers.len()..].iter().map(trivial));

    let state = State {
        answers,
        jobs: jobs.collect(),
        retired: BTreeSet::new(),
        error: None,
        is_settled: false,
        deadline: Instant::now() + limit,
    };

    let grace = (limit / 12).max(2 * FIRST_TURN);
    let portfolio = Portfolio {
        system,
        goals,
        latches,
        helped,
        grace,
        state: Mutex::new(state),
        turn_ended: Condvar::new(),
    };
    rayon::scope(|scope| {
        (0..rayon::current_num_threads()).for_each(|_| scope.spawn(|_| portfolio.work()))
    });

    let mut state = portfolio.state();
    state
        .error
        .take()
        .map_or_else(|| Ok(std::mem::take(&mut state.answers)), Err)
}

impl Portfolio<'_> {
    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().expect("no worker panics")
    }

    /// Whether the goal has neither a run nor a refutation, and still matters.
    fn is_open(&self, state: &State, goal: usize) -> bool {
        let is_moot = self.goals[goal]
            .unless
            .is_some_and(|other| state.answers[other].run.is_some())
            || self.goals[goal].need == Need::Helpful
                && !self.helped[goal]
                    .iter()
                    .any(|&other| self.is_open(state, other));
        state.answers[goal].refuted_by.is_none() && state.answers[goal].run.is_none() && !is_moot
    }

    /// Whether a turn of the engine could tell more about the goal.
    fn can_help(&self, state: &State, engine: Engine, goal: usize, turns: u32) -> bool {
        let Goal { target, need, .. } = &self.goals[goal];
        let answer = &state.answers[goal];
        let is_finite = matches!(target, Target::Reach(_));
        let wants_shorter = answer.run.is_some() && !answer.is_shortest() && *need > Need::Optional;
        let must_shorten = wants_shorter && *need == Need::Shortest;
        match engine {
            _ if state.is_settled || state.retired.contains(&(engine, goal)) => false,
            _ if *need == Need::Helpful
                && !matches!(engine, Engine::Induction | Engine::Random | Engine::OneRow) =>
            {
                false
            }
            Engine::Random => self.is_open(state, goal),
            Engine::Induction => is_finite && self.is_open(state, goal),
            Engine::Search => {
                is_finite
                    && turns < 2
                    && (self.is_open(state, goal) || must_shorten || wants_shorter && turns == 0)
            }
            Engine::OneRow | Engine::Pdr | Engine::Rounds => self.is_open(state, goal),
            Engine::Explicit | Engine::Backward | Engine::Forward | Engine::Sifting => {
                self.is_open(state, goal) || must_shorten && is_finite
            }
            Engine::Bmc => {
                self.is_open(state, goal)
                    || must_shorten
                    || wants_shorter && !is_finite && turns == 0
            }
        }
    }

    fn served(&self, state: &State, engine: Engine, goal: usize, turns: u32) -> Vec<usize> {
        let goals = if Engine::SHARED.contains(&engine) {
            0..self.goals.len()
        } else {
            goal..goal + 1
        };
        goals
            .filter(|&goal| self.can_help(state, engine, goal, turns))
            .collect()
    }

    fn work(&self) {
        let mut state = self.state();
        while state.error.is_none() && Instant::now() < state.deadline {
            let need = |job: &Job| {
                self.served(&state, job.engine, job.goal, job.turns)
                    .into_iter()
                    .map(|goal| self.goals[goal].need)
                    .max()
            };
            let useful = state
                .jobs
                .iter()
                .enumerate()
                .filter_map(|(index, job)| Some((index, job, need(job)? <= Need::Optional)))
                .collect_vec();

            let is_done = useful.is_empty();
            let all_are_optional = useful.iter().all(|job| job.2);
            let next = useful
                .into_iter()
                .filter(|job| !job.1.is_running)
                .min_by_key(|&(_, job, is_optional)| (job.turns, job.engine, is_optional));
            let next = next.map(|(index, job, _)| (index, job.engine, job.goal, job.turns));
            if is_done {
                break;
            }

            if all_are_optional {
                state.deadline = state.deadline.min(Instant::now() + self.grace);
            }

            let Some((index, engine, goal, turns)) = next else {
                state = self.turn_ended.wait(state).expect("no worker panics");
                continue;
            };
            state.jobs[index].is_running = true;
            drop(state);

            let result = Turn {
                portfolio: self,
                engine,
                goal,
                turns,
                start: Instant::now(),
            }
            .take();
            state = self.state();
            (state.jobs[index].is_running, state.jobs[index].turns) = (false, turns + 1);
            state.error = state.error.take().or(result.err());
            self.turn_ended.notify_all();
        }

        self.turn_ended.notify_all();
    }
}
