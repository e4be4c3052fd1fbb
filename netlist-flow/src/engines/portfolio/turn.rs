//! What each engine does in its turn.

use std::time::{Duration, Instant};

use itertools::Itertools;
use rtlmon_support::{Diagnostic, Result};

use super::{Engine, FIRST_TURN, Portfolio, fits};
use crate::aig::{Cone, Lit, Var};
use crate::engines::{Need, Said, Target, abc, explicit, lemmas, liveness, random};
use crate::sat::{Induction, Unrolling};
use crate::symbolic::{self, Machine};
use crate::trace::{Simulator, Trace};

/// A turn that serves many goals is at most this many times as long.
const MOST_SHARES: usize = 16;
/// The most nodes in an unrolling.
const MAX_UNROLLED: usize = 8_000_000;

pub struct Turn<'t> {
    pub(super) portfolio: &'t Portfolio<'t>,
    pub(super) engine: Engine,
    pub(super) goal: usize,
    pub(super) turns: u32,
    pub(super) start: Instant,
}

impl Turn<'_> {
    /// The time for one goal.
    fn patience(&self) -> Duration {
        let first = match self.engine {
            Engine::Random => FIRST_TURN / 40,
            Engine::Search => FIRST_TURN / 20,
            Engine::Explicit => FIRST_TURN / 5,
            Engine::Induction => FIRST_TURN * 2,
            // It ends early where the abstraction is too coarse.
            Engine::OneRow => FIRST_TURN * 6,
            _ => FIRST_TURN,
        };
        first * 3u32.pow(self.turns.min(12))
    }

    /// Fewer goals leave less time to an engine that works on all at once.
    fn deadline(&self) -> Instant {
        let share = self.served().len().clamp(1, MOST_SHARES) as u32;
        self.portfolio
            .state()
            .deadline
            .min(self.start + self.patience() * share)
    }

    fn served(&self) -> Vec<usize> {
        self.portfolio
            .served(&self.portfolio.state(), self.engine, self.goal, self.turns)
    }

    fn is_moot(&self) -> bool {
        self.served().is_empty()
            || Instant::now() > self.portfolio.state().deadline + FIRST_TURN / 2
    }

    fn target(&self, goal: usize) -> Lit {
        self.portfolio.goals[goal].target.lits()[0]
    }

    fn restated(&self, goal: usize) -> Lit {
        self.portfolio.goals[goal]
            .restated
            .unwrap_or(self.target(goal))
    }

    fn disagreement(&self) -> Diagnostic {
        Diagnostic::new(format!(
            "the engine {:?} gave an answer that a replay does not bear out",
            self.engine
        ))
        .help("this is a fault in rtlmon or in ABC; please report it")
    }

    fn found(&self, goal: usize, run: Trace) -> Result<()> {
        let run = self
            .portfolio
            .system
            .confirm(&self.portfolio.goals[goal].target, run);
        let mut state = self.portfolio.state();
        let answer = &mut state.answers[goal];
        let run = run
            .filter(|run| answer.refuted_by.is_none() && run.steps.len() > answer.clear)
            .ok_or_else(|| self.disagreement())?;
        answer.run = [answer.run.take(), Some(run)]
            .into_iter()
            .flatten()
            .min_by_key(|run| run.steps.len());
        state.is_settled |= self.portfolio.goals[goal].need == Need::Decisive;
        Ok(())
    }

    fn refuted(&self, goal: usize, engine: &'static str) -> Result<()> {
        let answer = &mut self.portfolio.state().answers[goal];
        answer.refuted_by.get_or_insert(engine);
        answer
            .run
            .as_ref()
            .map_or(Ok(()), |_| Err(self.disagreement()))
    }

    fn cleared(&self, goal: usize, steps: usize) {
        let answer = &mut self.portfolio.state().answers[goal];
        answer.clear = answer.clear.max(steps);
    }

    fn clear(&self, goal: usize) -> usize {
        self.portfolio.state().answers[goal].clear
    }

    /// The goals that are proved never to be reached.
    fn lemmas(&self) -> Vec<usize> {
        let goals = self.portfolio.goals;
        let state = self.portfolio.state();
        (0..goals.len())
            .filter(|&goal| {
                state.answers[goal].refuted_by.is_some()
                    && matches!(goals[goal].target, Target::Reach(_))
            })
            .collect()
    }

    pub fn take(&self) -> Result<()> {
        let system = self.portfolio.system;
        match (self.engine, &self.portfolio.goals[self.goal].target) {
            (Engine::Random, _) => {
                let is_finite =
                    |&goal: &usize| matches!(self.portfolio.goals[goal].target, Target::Reach(_));
                let (goals, endless): (Vec<_>, Vec<_>) =
                    self.served().into_iter().partition(is_finite);
                let mut result = Ok(());
                for goal in endless {
                    let conditions = self.portfolio.goals[goal].target.lits();
                    let deadline = Instant::now() + self.patience();
                    let run = random::idle_loop(
                        system,
                        &conditions,
                        self.turns.into(),
                        deadline.min(self.deadline()),
                    );
                    run.into_iter().try_for_each(|run| self.found(goal, run))?;
                }

                let targets = goals.iter().map(|&goal| self.target(goal)).collect_vec();
                random::search(
                    system,
                    &targets,
                    self.turns.into(),
                    self.deadline(),
                    |position, run| {
                        result = self.found(goals[position], run);
                        result.is_ok()
                    },
                );
                result
            }
            (Engine::Search, _) => self.search(
                &mut Unrolling::new(&system.aig, true),
                0..usize::MAX,
                &mut Vec::new(),
            ),
            (Engine::Induction, _) => self.induct(),
            (Engine::Forward | Engine::Backward, target) => self.ask_bdds(target),
            (Engine::Explicit, &Target::Reach(target)) => self.visit_states(target),
            (Engine::OneRow, &Target::Reach(target)) => self.prove_one_row(target),
            _ => self.ask_abc(),
        }
    }

    /// Looks for runs that end on each of the steps in turn. A goal that takes too long joins the
    /// `hard` ones.
    fn search(
        &self,
        unrolling: &mut Unrolling,
        steps: std::ops::Range<usize>,
        hard: &mut Vec<usize>,
    ) -> Result<()> {
        for step in steps {
            let mut goals = self.served();
            goals.retain(|goal| !hard.contains(goal));
            if goals.is_empty()
                || Instant::now() > self.deadline()
                || unrolling.size() > MAX_UNROLLED
            {
                hard.extend(goals);
                break;
            }

            unrolling.require(self.portfolio.system.constraint, step);
            if goals
                .iter()
                .any(|&goal| self.portfolio.goals[goal].restated.is_some())
            {
                unrolling.require(self.portfolio.system.row_facts, step);
            }

            for goal in goals.into_iter().filter(|&goal| self.clear(goal) == step) {
                let hit = unrolling.at(self.restated(goal), step);
                match unrolling.solve(
                    &[hit],
                    self.deadline().min(Instant::now() + self.patience()),
                ) {
                    Some(true) => self.found(goal, unrolling.trace(step + 1))?,
                    Some(false) => self.cleared(goal, step + 1),
                    None => hard.push(goal),
                }
            }
        }

        Ok(())
    }

    fn induct(&self) -> Result<()> {
        let system = self.portfolio.system;
        let goals = self.portfolio.goals;
        let mut base = Unrolling::new(&system.aig, true);
        let mut hard = Vec::new();
        let mut searched = 0;
        let depths = [1, 2, 3, 4]
            .into_iter()
            .chain((3..).map(|power| 1 << power))
            .take(3 + 2 * self.turns as usize);
        for depth in depths {
            let base_steps = system.settling + depth;
            self.search(
                &mut base,
                std::mem::replace(&mut searched, base_steps)..base_steps,
                &mut hard,
            )?;

            let mut induction = Induction::new(&system.aig, depth);
            let mut known = Vec::new();
            induction.know(system.constraint);
            induction.know(system.facts);

            loop {
                let mut open = self.served();
                open.retain(|goal| !hard.contains(goal) && self.clear(*goal) >= base_steps);
                if open.is_empty()
                    || Instant::now() > self.deadline()
                    || system.aig.size() * depth > MAX_UNROLLED
                {
                    return Ok(());
                }

                for lemma in self
                    .lemmas()
                    .into_iter()
                    .filter(|lemma| !known.contains(lemma))
                    .collect_vec()
                {
                    let lits = [self.target(lemma), goals[lemma].corollary]
                        .into_iter()
                        .chain(goals[lemma].restated);
                    lits.for_each(|lit| induction.know(!lit));
                    known.push(lemma);
                }

                let targets = open.iter().map(|&goal| self.restated(goal)).collect_vec();
                let cases = open
                    .iter()
                    .map(|&goal| &goals[goal].cases[..])
                    .collect_vec();
                let (shown, slow) =
                    induction.unreachable(&targets, &cases, self.patience(), self.deadline());
                shown
                    .iter()
                    .try_for_each(|&position| self.refuted(open[position], "induction"))?;
                hard.extend(slow.into_iter().map(|position| open[position]));

                if shown
                    .iter()
                    .all(|&position| goals[open[position]].corollary == Lit::FALSE)
                {
                    break;
                }
            }
        }

        Ok(())
    }

    /// The goal's cone, and what holds on each step of it: the constraint, and with `uses_lemmas`
    /// those that fit in.
    fn cone(&self, uses_lemmas: bool) -> (Cone, Lit) {
        let Portfolio {
            system,
            goals,
            latches,
            ..
        } = self.portfolio;
        let fits = |&lemma: &usize| uses_lemmas && fits(&latches[lemma], &latches[self.goal]);
        let lemmas = self
            .lemmas()
            .into_iter()
            .filter(fits)
            .flat_map(|lemma| [!self.target(lemma), !goals[lemma].corollary]);

        let known = lemmas.chain([system.constraint]).collect_vec();
        let mut cone = system
            .aig
            .cone(known.iter().copied().chain(goals[self.goal].target.lits()));
        let holds = cone
            .aig
            .all(known.iter().map(|lit| lit.through(&cone.copies)));
        (cone, holds)
    }

    /// ABC is told its limit too, so that it ends even if this process is killed.
    fn seconds(&self) -> u64 {
        (self
            .deadline()
            .saturating_duration_since(Instant::now())
            .as_secs_f64()
            .round() as u64)
            .max(1)
    }

    /// Registers that are always equal are merged first.
    fn pdr(&self) -> String {
        format!("scorr; dc2; pdr -F 1000000 -T {}", self.seconds() + 1)
    }

    fn ask_abc(&self) -> Result<()> {
        let goal = &self.portfolio.goals[self.goal];
        let is_finite = matches!(goal.target, Target::Reach(_));
        // A lemma's monitor would have to repeat too, and so make a lasso longer.
        let (mut cone, holds) =
            self.cone(self.engine == Engine::Rounds || self.engine == Engine::Pdr && is_finite);
        let lits = goal
            .target
            .lits()
            .iter()
            .map(|lit| lit.through(&cone.copies))
            .collect_vec();

        let (target, is_looping) = match self.engine {
            _ if is_finite => (lits[0], Lit::FALSE),
            Engine::Rounds => (
                liveness::more_rounds_than(&mut cone.aig, &lits, 4 << (2 * self.turns.min(4))),
                Lit::FALSE,
            ),
            _ => liveness::lasso(&mut cone.aig, &lits),
        };

        let is_legal = cone.aig.so_far(holds);
        let target = cone.aig.and(target, is_legal);
        let seconds = self.seconds();
        let (script, name) = match self.engine {
            Engine::Bmc => (
                format!("bmc3 -g -S {} -T {seconds}", self.clear(self.goal)),
                "a search as deep as there are states",
            ),
            Engine::Sifting => (
                format!("reach -F 1000000000 -B 5000000 -T {}", seconds + 1),
                "BDDs",
            ),
            _ => (self.pdr(), "PDR"),
        };

        // A bounded search is left to stop by itself, and say how far it came.
        let deadline = if self.engine == Engine::Bmc {
            Instant::now() + Duration::from_secs(seconds) + FIRST_TURN / 3
        } else {
            self.deadline()
        };
        let said = match (
            abc::run(&cone.aig, target, &script, deadline, || self.is_moot())?,
            self.engine,
        ) {
            (Said::Reached(_), Engine::Rounds) => Said::Unknown(0),
            (Said::Reached(run), _) => {
                let mut simulator = Simulator::new(&cone.aig, cone.aig.support([is_looping]));
                let mut loop_start = None;
                simulator.replay(&run, |step, now| {
                    loop_start = loop_start.or(now.holds(is_looping).then_some(step))
                });
                Said::Reached(Trace { loop_start, ..run })
            }
            (said, _) => said,
        };
        self.record(said, &cone, name)
    }

    fn visit_states(&self, target: Lit) -> Result<()> {
        const NAME: &str = "visiting every state";
        let system = self.portfolio.system;
        let (whole, holds) = self.cone(false);
        let is_late = || Instant::now() > self.deadline() || self.is_moot();

        // Assumptions about other inputs only multiply the choices, and what holds without them
        // holds with them.
        let bare = system.aig.cone([target]);
        let inputs = |cone: &Cone| cone.originals.len() - cone.aig.latches().count();
        if inputs(&whole) > inputs(&bare) + 2 {
            match explicit::search(&bare.aig, Lit::TRUE, target.through(&bare.copies), is_late) {
                Said::Reached(run)
                    if system
                        .confirm(&Target::Reach(target), bare.lift(&run))
                        .is_none() => {}
                said => return self.record(said, &bare, NAME),
            }
        }

        self.record(
            explicit::search(&whole.aig, holds, target.through(&whole.copies), is_late),
            &whole,
            NAME,
        )
    }

    /// A run of the abstraction counts only if its inputs do the same to the real system.
    fn prove_one_row(&self, target: Lit) -> Result<()> {
        let system = self.portfolio.system;
        let restated = self.portfolio.goals[self.goal].restated;
        let mut aig = system.aig.clone();
        let restated = restated.map(|restated| (restated, system.row_facts));
        let Some((target, facts)) =
            lemmas::with_one_row(&mut aig, &system.tables, target, restated)
        else {
            return self.retire();
        };

        let holds = aig.and(facts, system.constraint);
        let is_legal = aig.so_far(holds);
        let target = aig.and(target, is_legal);
        match abc::run(&aig, target, &self.pdr(), self.deadline(), || {
            self.is_moot()
        })? {
            Said::Unreachable => self.refuted(self.goal, "PDR on one row of its tables"),
            Said::Reached(mut run) => {
                let is_real =
                    |var: Var, step| var < system.aig.size() && system.aig.is_free(var, step);
                run.steps
                    .iter_mut()
                    .enumerate()
                    .for_each(|(step, ones)| ones.retain(|&var| is_real(var, step)));
                let real = system.confirm(&self.portfolio.goals[self.goal].target, run);
                real.map_or_else(|| self.retire(), |run| self.found(self.goal, run))
            }
            Said::Unknown(_) => Ok(()),
        }
    }

    /// No longer turn would tell more.
    fn retire(&self) -> Result<()> {
        self.portfolio
            .state()
            .retired
            .insert((self.engine, self.goal));
        Ok(())
    }

    fn record(&self, said: Said, cone: &Cone, name: &'static str) -> Result<()> {
        match said {
            Said::Unreachable => self.refuted(self.goal, name)?,
            Said::Reached(run) => {
                self.found(self.goal, cone.lift(&run))?;
                let goes_breadth_first = self.engine == Engine::Bmc
                    || self.engine != Engine::Pdr && run.loop_start.is_none();
                self.cleared(
                    self.goal,
                    if goes_breadth_first {
                        run.steps.len() - 1
                    } else {
                        0
                    },
                );
            }
            Said::Unknown(steps) => self.cleared(self.goal, steps),
        }

        Ok(())
    }

    fn ask_bdds(&self, target: &Target) -> Result<()> {
        let is_finite = matches!(target, Target::Reach(_));
        let (cone, holds) = self.cone(is_finite);
        let lits = target
            .lits()
            .iter()
            .map(|lit| lit.through(&cone.copies))
            .collect_vec();

        let aig = cone.aig.clone();
        let rows = symbolic::rows_in(&cone, &self.portfolio.system.rows);
        let goes_forward = self.engine == Engine::Forward;
        let search = move |budget| {
            let machine = Machine::new(aig, &rows, budget)?;
            let mut legal = machine.set(holds)?;
            let goal = if is_finite {
                machine.and(&legal, &machine.set(lits[0])?)?
            } else {
                machine.none.clone()
            };

            if goes_forward {
                legal = machine.and(
                    &legal,
                    &machine
                        .image(|_| true)?
                        .reach(&machine.initial()?, &legal, &goal)?,
                )?;
            } else if rows.keys().any(|&latch| machine.is_in_table(latch)) {
                legal = machine.roughly_reachable(&legal)?;
            }

            if is_finite {
                machine.shortest_run(&legal, &machine.and(&legal, &goal)?)
            } else {
                machine.fair_run(&legal, &lits)
            }
        };
        let found = symbolic::within(self.deadline(), || self.is_moot(), search);
        self.record(
            found.map_or(Said::Unknown(0), |run| {
                run.map_or(Said::Unreachable, Said::Reached)
            }),
            &cone,
            "BDDs",
        )
    }
}
