//! Assumptions that no infinite run satisfies, from which anything could be proved.

use std::time::Duration;

use itertools::Itertools;
use rtlmon_automata::Status;
use rtlmon_frontend::{AssertionId, PerAssertion};
use rtlmon_support::{Result, ti_vec};

use super::{Assumptions, Conclusion, Prover};
use crate::aig::Lit;
use crate::engines::{Priority, Query, System, decide};

impl Prover<'_, '_> {
    /// Leaves out each assumption without which the others are quickly shown to contradict too.
    fn unsatisfiable_core(
        &mut self,
        assumptions: &[AssertionId],
        limit: Duration,
    ) -> Result<Vec<AssertionId>> {
        let mut core = assumptions.to_vec();
        for suspect in assumptions {
            let others = core
                .iter()
                .copied()
                .filter(|other| other != suspect)
                .collect_vec();
            if others.is_empty() {
                continue;
            }

            let assumed = Assumptions::of(&mut self.model, &others);
            let query = Query::new(assumed.endless(&mut self.model), Priority::Optional);
            let system = System {
                aig: self.model.aig.clone(),
                constraint: assumed.constraint,
                ..self.system.clone()
            };
            let share = limit / (4 * assumptions.len() as u32);
            let answers = decide(&system, &ti_vec![query], share)?;
            if answers.iter().all(|answer| answer.unreachable_by.is_some()) {
                core = others;
            }
        }
        Ok(core)
    }

    /// Names assumptions that contradict each other, as few as can be found quickly. What was
    /// proved from them is void.
    pub(super) fn contradiction(
        &mut self,
        assumptions: &[AssertionId],
        conclusions: &mut PerAssertion<Conclusion>,
        limit: Duration,
    ) -> Result<()> {
        let core = self.unsatisfiable_core(assumptions, limit)?;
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
        for &index in &core {
            let others = core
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
