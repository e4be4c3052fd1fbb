//! From the answers to an assertion's queries to its verdict.

use rtlmon_automata::Status;
use rtlmon_frontend::{AssertionId, Schedule};
use rtlmon_support::Result;

use super::queries::AssertionQueries;
use super::replay::Ending;
use super::{Conclusion, Prover, unknowns};
use crate::aig::Lit;
use crate::engines::{Answer, Objective, PerQuery};

impl Prover<'_, '_> {
    pub(super) fn linear(
        &mut self,
        index: AssertionId,
        own: &AssertionQueries,
        answers: &PerQuery<Answer>,
    ) -> Result<Conclusion> {
        let finite = &answers[own.finite];
        if finite.run.is_some() {
            if self.design.assertions[index].schedule == Schedule::Final {
                let detail = "it is false at times, and a proof does not know when a run ends";
                return Ok(Conclusion::of(Status::Undecided, detail));
            }
            let objective = Objective::Reach(self.model.watches[index].fire);
            return self.show(index, &objective, finite, Ending::Fires);
        }

        if let Some(infinite) = own.infinite
            && answers[infinite].run.is_some()
        {
            let objective = Objective::Recur(own.recurring.clone());
            return self.show(index, &objective, &answers[infinite], Ending::Loops);
        }
        Ok(self.without_run(index, own, answers))
    }

    /// No counterexample or witness was found, so each way to one needs its proof.
    fn without_run(
        &self,
        index: AssertionId,
        own: &AssertionQueries,
        answers: &PerQuery<Answer>,
    ) -> Conclusion {
        let is_cover = self.design.assertions[index].kind.is_cover();
        let finite = &answers[own.finite];
        let Some(mut engine) = finite.unreachable_by else {
            return self.bounded(if is_cover { "run hits it" } else { "run fails" }, finite);
        };

        if let Some(infinite) = own.infinite {
            match answers[infinite].unreachable_by {
                Some(other) => engine = other,
                None => return self.bounded("loop fails", &answers[infinite]),
            }
        }
        if own
            .overflow
            .is_some_and(|query| answers[query].unreachable_by.is_none())
        {
            return Conclusion::of(
                Status::Undecided,
                "its attempts may need more slots than there are",
            );
        }

        let conclusion = if is_cover {
            Conclusion::of(Status::Uncovered, format!("no run hits it, by {engine}"))
        } else {
            self.proved_unless_vacuous(index, own, answers, engine)
        };
        Conclusion {
            engine: Some(engine),
            ..conclusion
        }
    }

    fn bounded(&self, event: &str, answer: &Answer) -> Conclusion {
        let depth = self.steps(answer.safe_steps);
        let detail = format!("no {event} within {depth}; longer ones were not searched");
        Conclusion {
            depth: Some(answer.safe_steps),
            ..Conclusion::of(Status::Undecided, detail)
        }
    }

    /// The assertion cannot fail, which means little if it was never put to the test.
    fn proved_unless_vacuous(
        &self,
        index: AssertionId,
        own: &AssertionQueries,
        answers: &PerQuery<Answer>,
        engine: &str,
    ) -> Conclusion {
        let tested = own.tested.map(|query| &answers[query]);
        let tested_for_x = unknowns::tested_signals(self.design, &self.design.assertions[index]);
        let is_trivial = self.model.watches[index].fire == Lit::FALSE && own.infinite.is_none();

        if tested_for_x.is_some() && is_trivial {
            Conclusion::of(
                Status::Vacuous,
                "it tests for X or Z, and a proof has only 0 and 1",
            )
        } else if tested.is_some_and(|answer| answer.unreachable_by.is_some()) {
            Conclusion::of(
                Status::Vacuous,
                "no run gets an attempt past its antecedent",
            )
        } else if tested_for_x
            .is_some_and(|signals| unknowns::may_be_unknown(&self.model, &signals))
        {
            Conclusion::of(
                Status::Undecided,
                "it holds for 0 and 1, but what it tests for X or Z may be one",
            )
        } else if tested.is_some_and(|answer| answer.run.is_none()) {
            let doubt = "it may be vacuous, as no run past its antecedent was found";
            Conclusion::of(Status::Proved, format!("by {engine}; {doubt}"))
        } else {
            Conclusion::of(Status::Proved, format!("by {engine}"))
        }
    }
}
