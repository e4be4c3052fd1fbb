//! Decides each assertion of a design for all its runs.
//!
//! In goes a design; out comes a verdict for each assertion, with a waveform where there is a run
//! to show. `Proved` is said only where an engine has shown that no run of any length fails.

mod branching;
mod conjectures;
mod goals;
mod replay;
mod unknowns;
mod waveform;

use std::time::{Duration, Instant};

use itertools::Itertools;
use rtlmon_automata::{Status, Verdict};
use rtlmon_frontend::{AssertionId, Design, PerAssertion, Schedule};
use rtlmon_support::{Diagnostic, Result};

use crate::aig::Lit;
use crate::engines::{Answer, Goal, Need, System, Target, decide};
use crate::model::{Harness, Model, Stepping};
pub(crate) use conjectures::decide_with_conjectures;
pub(crate) use goals::{Questions, Rules};
use replay::Ending;

#[derive(Default)]
pub struct Conclusion {
    pub verdict: Verdict,
    /// The counterexample or the witness, as VCD.
    pub waveform: Option<String>,
    /// The engine that showed that there is none.
    pub engine: Option<&'static str>,
    /// Where the search was cut short: no run of this many steps or fewer fails, or hits a cover.
    pub depth: Option<usize>,
    pub is_shortest: bool,
    /// In a lasso, the cycle that comes again after the last.
    pub loop_start: Option<u64>,
}

impl Conclusion {
    fn of(status: Status, detail: impl Into<String>) -> Self {
        Self {
            verdict: Verdict {
                conclusion: Some((status, detail.into())),
                ..Verdict::default()
            },
            ..Self::default()
        }
    }

    pub fn status(&self) -> Option<Status> {
        self.verdict
            .conclusion
            .as_ref()
            .map(|conclusion| conclusion.0)
    }
}

pub struct Proofs {
    /// One for each assertion. An assumption that limits the runs has no status, unless it is part
    /// of a contradiction.
    pub conclusions: PerAssertion<Conclusion>,
    pub assumptions: Vec<AssertionId>,
    /// Whether a step is a cycle, and not any change of a clock.
    pub steps_are_cycles: bool,
    /// The length of the first reset.
    pub reset_cycles: u32,
    /// One unit of the waveforms' time, in femtoseconds.
    pub timescale: u64,
    pub warnings: Vec<Diagnostic>,
}

struct Prover<'p, 'a> {
    /// A replay changes it, and puts it back.
    design: &'p mut Design<'a>,
    model: Model,
    system: System,
    rules: Rules,
}

/// The engines stop after `limit`.
pub fn prove(
    design: &mut Design,
    harness: &Harness,
    limit: Duration,
) -> Result<Proofs, Vec<Diagnostic>> {
    let mut model = Model::new(design, harness, None)?;
    let rules = Rules::new(&mut model);
    let questions = Questions::new(design, &mut model, &rules);
    let system = questions.system(&mut model, &rules);
    let mut prover = Prover {
        design,
        model,
        system,
        rules,
    };
    let mut proofs = prover.conclude(&questions, limit)?;

    // These speak of every run, and so come with none that the user could look at.
    let is_claim = |status| matches!(status, Status::Proved | Status::Uncovered | Status::Vacuous);
    if proofs
        .conclusions
        .iter()
        .filter_map(Conclusion::status)
        .any(is_claim)
    {
        proofs
            .warnings
            .extend(prover.model.cross_check(prover.design, harness)?);
    }
    Ok(proofs)
}

/// Each safety property and cover with its cone of influence, in AIGER, for other model checkers.
pub fn export(
    design: &Design,
    harness: &Harness,
) -> Result<Vec<(AssertionId, Vec<u8>)>, Vec<Diagnostic>> {
    let mut model = Model::new(design, harness, None)?;
    model.cross_check(design, harness)?;
    let rules = Rules::new(&mut model);
    let is_legal = model.aig.so_far(rules.constraint);
    let is_plain = |&index: &AssertionId| {
        let assertion = &design.assertions[index];
        !model.constrains[index]
            && assertion.branching.is_none()
            && (assertion.kind.is_cover() || assertion.property.is_safety())
    };

    let file = |index: AssertionId| {
        // A monitor that has run out of slots may miss a failure, so a proof must rule that out
        // too.
        let watch = &model.watches[index];
        let happens = model.aig.or(watch.fire, watch.overflow);
        let target = model.aig.and(happens, is_legal);
        (index, crate::engines::abc::aiger(&model.aig, target).0)
    };

    Ok(design
        .assertions
        .keys()
        .filter(is_plain)
        .collect_vec()
        .into_iter()
        .map(file)
        .collect())
}

impl Prover<'_, '_> {
    fn conclude(&mut self, questions: &Questions, limit: Duration) -> Result<Proofs> {
        let deadline = Instant::now() + limit;
        let count = self.design.assertions.len();
        let assumptions = self.model.constraints().collect_vec();

        let is_branching =
            |index: AssertionId| !self.model.constrains[index] && questions.of[index].is_none();
        let answers = decide_with_conjectures(
            &self.model,
            &mut self.system,
            &questions.goals,
            if (0..count).map(AssertionId::from).any(is_branching) {
                limit / 2
            } else {
                limit
            },
        )?;

        let linear = |index: AssertionId| {
            questions.of[index]
                .as_ref()
                .map_or(Ok(Conclusion::default()), |asked| {
                    self.linear(index, asked, &answers)
                })
        };
        let mut conclusions: PerAssertion<Conclusion> = (0..count)
            .map(AssertionId::from)
            .map(linear)
            .try_collect()?;
        self.branching(&mut conclusions, deadline)?;

        let mut warnings = Vec::new();
        if !self.model.undriven.is_empty() {
            let names = self
                .model
                .undriven
                .iter()
                .take(4)
                .map(|name| format!("`{name}`"))
                .join(", ");
            warnings.push(Diagnostic::new(format!(
                "nothing drives {names}, so any value is tried on each cycle"
            )));
        }

        match questions.endless.map(|goal| &answers[goal]) {
            Some(Answer {
                refuted_by: Some(_),
                ..
            }) => self.contradiction(&assumptions, &mut conclusions, limit)?,
            Some(Answer { run: None, .. }) => {
                warnings.push(Diagnostic::new(
                    "no endless run was found in time that keeps the assumptions, so they may \
                     contradict each other",
                ));
            }
            _ => {}
        }

        let steps_are_cycles = self.model.stepping != Stepping::Instants;
        Ok(Proofs {
            conclusions,
            assumptions,
            steps_are_cycles,
            reset_cycles: self.model.reset_cycles,
            timescale: waveform::scale(self.design).0,
            warnings,
        })
    }

    fn steps(&self, count: usize) -> String {
        let unit = if self.model.stepping == Stepping::Instants {
            "clock change"
        } else {
            "cycle"
        };
        format!("{count} {unit}{}", if count == 1 { "" } else { "s" })
    }

    fn linear(
        &mut self,
        index: AssertionId,
        asked: &goals::Asked,
        answers: &[Answer],
    ) -> Result<Conclusion> {
        let assertion = &self.design.assertions[index];
        let finite = &answers[asked.finite];
        let [infinite, overflow, tested] = [asked.infinite, asked.overflow, asked.tested]
            .map(|goal| goal.map(|goal| &answers[goal]));
        let is_cover = assertion.kind.is_cover();
        let fire = self.model.watches[index].fire;
        if finite.run.is_some() && assertion.schedule == Schedule::Final {
            return Ok(Conclusion::of(
                Status::Undecided,
                "it is false at times, and a proof does not know when a run ends",
            ));
        }

        if finite.run.is_some() {
            return self.show(index, &Target::Reach(fire), finite, Ending::Fires);
        }
        if let Some(answer) = infinite.filter(|answer| answer.run.is_some()) {
            return self.show(
                index,
                &Target::Recur(asked.recurring.clone()),
                answer,
                Ending::Loops,
            );
        }

        let undecided = |depth: usize, detail: String| {
            Ok(Conclusion {
                depth: Some(depth),
                ..Conclusion::of(Status::Undecided, detail)
            })
        };

        let Some(mut engine) = finite.refuted_by else {
            let outcome = if is_cover { "hits it" } else { "fails" };
            return undecided(
                finite.clear,
                format!(
                    "no run {outcome} within {}; longer ones were not searched",
                    self.steps(finite.clear)
                ),
            );
        };

        if let Some(Answer {
            refuted_by, clear, ..
        }) = infinite
        {
            let Some(other) = refuted_by else {
                return undecided(
                    *clear,
                    format!(
                        "no loop fails within {}; longer ones were not searched",
                        self.steps(*clear)
                    ),
                );
            };
            engine = other;
        }

        if overflow.is_some_and(|answer| answer.refuted_by.is_none()) {
            return Ok(Conclusion::of(
                Status::Undecided,
                "its attempts may need more slots than there are",
            ));
        }

        let tested_for_x = unknowns::tested_signals(self.design, assertion);
        let tests_unknown = tested_for_x.is_some();
        let is_trivial = fire == Lit::FALSE && infinite.is_none();
        let conclusion = match tested {
            _ if is_cover => {
                Conclusion::of(Status::Uncovered, format!("no run hits it, by {engine}"))
            }
            _ if tests_unknown && is_trivial => Conclusion::of(
                Status::Vacuous,
                "it tests for X or Z, and a proof has only 0 and 1",
            ),
            Some(Answer {
                refuted_by: Some(_),
                ..
            }) => Conclusion::of(
                Status::Vacuous,
                "no run gets an attempt past its antecedent",
            ),
            _ if tested_for_x
                .is_some_and(|signals| unknowns::may_be_unknown(&self.model, &signals)) =>
            {
                Conclusion::of(
                    Status::Undecided,
                    "it holds for 0 and 1, but what it tests for X or Z may be one",
                )
            }
            Some(Answer { run: None, .. }) => {
                let detail = format!(
                    "by {engine}; it may be vacuous, as no run past its antecedent was found"
                );
                Conclusion::of(Status::Proved, detail)
            }
            _ => Conclusion::of(Status::Proved, format!("by {engine}")),
        };
        Ok(Conclusion {
            engine: Some(engine),
            ..conclusion
        })
    }

    /// Names assumptions that contradict each other, as few as can be found quickly. What was
    /// proved from them is void.
    fn contradiction(
        &mut self,
        assumptions: &[AssertionId],
        conclusions: &mut PerAssertion<Conclusion>,
        limit: Duration,
    ) -> Result<()> {
        let mut guilty = assumptions.to_vec();
        for suspect in assumptions {
            let others = guilty
                .iter()
                .copied()
                .filter(|other| other != suspect)
                .collect_vec();
            let rules = Rules::of(&mut self.model, &others);
            let goal = Goal::new(rules.endless(&mut self.model), Need::Optional);
            let system = System {
                aig: self.model.aig.clone(),
                constraint: rules.constraint,
                ..self.system.clone()
            };

            if !others.is_empty()
                && decide(&system, &[goal], limit / (4 * assumptions.len() as u32))?[0]
                    .refuted_by
                    .is_some()
            {
                guilty = others;
            }
        }

        for conclusion in conclusions
            .iter_mut()
            .filter(|conclusion| conclusion.status() == Some(Status::Proved))
        {
            *conclusion = Conclusion::of(Status::Vacuous, "the assumptions contradict each other");
        }

        let reset = if self.model.starting == Lit::FALSE {
            ""
        } else {
            " after one reset"
        };
        for &index in &guilty {
            let others = guilty
                .iter()
                .filter(|&&other| other != index)
                .map(|&other| &self.design.assertions[other].label)
                .join(", ");
            let with = if others.is_empty() {
                "the design or itself"
            } else {
                &others
            };
            conclusions[index] = Conclusion::of(
                Status::Failed,
                format!("it contradicts {with}: no run can go on for ever{reset}"),
            );
        }

        Ok(())
    }
}
