//! From a run of the graph to a waveform that the offline checker confirms and explains.

use std::io::Cursor;
use std::path::Path;

use itertools::Itertools;
use rtlmon_automata::{Failure, Status, Verdict};
use rtlmon_frontend::{AssertionId, Expr, Kind, Op, Property, ScopeId, Signal, Type, Value};
use rtlmon_support::{Diagnostic, Result};
use rtlmon_trace_check::{CheckOptions, Waveform, check};

use rustc_hash::FxHashSet;

use super::waveform::{self, END, UNCHECKED};
use super::{Conclusion, Prover};
use crate::aig::{Lit, Var};
use crate::engines::{Answer, Target};
use crate::model::Stepping;
use crate::trace::{Simulator, Trace};

/// The most steps of gates that go into making one run plainer.
const TIDYING_WORK: usize = 100_000_000;

#[derive(Clone, Copy, PartialEq)]
pub enum Ending {
    /// The monitor fires on the last step.
    Fires,
    Loops,
    /// The run is one branch of what refutes a CTL formula.
    Branches,
}

impl Prover<'_, '_> {
    pub(super) fn show(
        &mut self,
        index: AssertionId,
        target: &Target,
        answer: &Answer,
        ending: Ending,
    ) -> Result<Conclusion> {
        let (run, mut remarks) = self.tidied(target, answer.run.clone().expect("there is a run"));
        let is_shortest = run.steps.len() <= answer.clear + 1;
        if ending == Ending::Fires && !self.design.assertions[index].kind.is_cover() {
            let bound = if is_shortest {
                ", by a shortest run".to_owned()
            } else {
                format!("; no run fails within {}", self.steps(answer.clear))
            };
            remarks.insert_str(0, &bound);
        }
        Ok(Conclusion {
            is_shortest,
            depth: (!is_shortest).then_some(answer.clear),
            ..self.replay(index, &run, ending, remarks)?
        })
    }

    /// The run with 0 for whatever does not matter, and in words what it needs that a simulation
    /// may never give it.
    fn tidied(&self, target: &Target, mut run: Trace) -> (Trace, String) {
        let model = &self.model;
        let mut tries = (TIDYING_WORK / (model.aig.size() * (run.steps.len() + 8))).max(3);
        let first_ones: FxHashSet<Var> = run.steps[0].iter().copied().collect();
        let mut is_needed = |vars: &[Var]| {
            let cleared = |ones: &Vec<Var>| {
                ones.iter()
                    .copied()
                    .filter(|var| vars.binary_search(var).is_err())
                    .collect()
            };
            let plainer = Trace {
                steps: run.steps.iter().map(cleared).collect(),
                ..run
            };
            if plainer == run || tries == 0 {
                return plainer != run;
            }

            tries -= 1;
            self.system
                .confirm(target, plainer)
                .map(|plainer| run = plainer)
                .is_none()
        };

        let vars = |lits: &[Lit]| lits.iter().map(|lit| lit.var()).sorted().collect_vec();
        let mut needs = Vec::new();
        let when = if model.stepping == Stepping::Instants {
            ", which may fall between two edges"
        } else {
            ""
        };
        needs
            .extend(is_needed(&vars(&model.later_resets)).then(|| format!("a second reset{when}")));

        if is_needed(&model.registers.iter().copied().sorted().collect_vec()) {
            let named = model
                .names
                .iter()
                .filter(|(latch, _)| first_ones.contains(latch));
            let by_name = named
                .filter_map(|(&latch, names)| Some((&model.nets[names.last()?.0].name, latch)))
                .sorted()
                .into_group_map();

            let kept = by_name
                .into_iter()
                .sorted()
                .filter(|(_, latches)| is_needed(latches))
                .map(|(name, _)| format!("`{name}`"))
                .collect_vec();
            let names = if (1..=3).contains(&kept.len()) {
                kept.join(", ")
            } else {
                "registers".to_owned()
            };
            needs.push(format!("{names}, with no initial value, not to start at 0"));
        }

        needs.extend(is_needed(&vars(&model.unknowns)).then(|| "an X to be 1".to_owned()));
        let needs = needs.join(" and ");
        model
            .nets
            .iter()
            .filter(|net| net.is_input)
            .for_each(|net| _ = is_needed(&vars(&net.bits)));
        (
            run,
            if needs.is_empty() {
                needs
            } else {
                format!("; this run needs {needs}")
            },
        )
    }

    /// A signal of the top that only the waveform has.
    fn marker(&mut self, name: &str) -> Expr {
        let design = &mut *self.design;
        let ty = Type::BIT;
        let index = design
            .signals
            .iter()
            .position(|signal| signal.name == name)
            .unwrap_or_else(|| {
                let initial = Value::new(1, 0);
                let read_at = design.top().at;
                let scope = ScopeId::TOP;
                let name = name.into();
                let steps = Vec::new();
                design.signals.push(Signal {
                    scope,
                    name,
                    steps,
                    ty,
                    initial,
                    source: None,
                    is_top_input: false,
                    read_at,
                });
                design.signals.len() - 1
            });
        design.graph.node(Op::Signal(index.into()), &[], 1)
    }

    /// The offline checker's verdict, and whether it finds an assumption broken.
    fn check(&mut self, index: AssertionId, vcd: &str, ending: Ending) -> Result<(Verdict, bool)> {
        let original = self.design.assertions[index].clone();
        let periods = std::mem::take(&mut self.design.periods);
        let unchecked = self.marker(UNCHECKED);
        let end = self.marker(END);
        let graph = &mut self.design.graph;
        let assertion = &mut self.design.assertions[index];
        if ending != Ending::Fires {
            // No cycle of such a run fails. A stand-in that does so on the last one has the signals
            // drawn.
            (assertion.kind, assertion.disable, assertion.property) =
                (Kind::Assert, Expr::FALSE, Property::boolean(graph.not(end)));
        } else {
            assertion.disable = graph.or(assertion.disable, unchecked);
        }

        // Only `disable iff` between two ticks tells the checker's hardware from the model's.
        let assumptions = self
            .model
            .constraints()
            .filter(|_| self.model.stepping != Stepping::Instants);
        let assumptions = assumptions.collect_vec();
        let options = CheckOptions {
            scope: Some(self.design.top().name.to_string()),
            as_hardware: true,
            max_failures: usize::MAX,
            only: Some([&assumptions[..], &[index]].concat()),
            ..CheckOptions::default()
        };

        let waveform = Waveform::new(
            Path::new("the counterexample"),
            Box::new(Cursor::new(vcd.to_owned())),
        );
        let report = waveform.and_then(|waveform| check(self.design, waveform, &options));
        (self.design.assertions[index], self.design.periods) = (original, periods);

        let mut verdicts = report?.verdicts;
        let is_illegal = assumptions.iter().any(|&other| {
            verdicts[other]
                .as_ref()
                .is_some_and(|verdict| verdict.count > 0)
        });
        Ok((verdicts[index].take().unwrap_or_default(), is_illegal))
    }

    pub(super) fn replay(
        &mut self,
        index: AssertionId,
        run: &Trace,
        ending: Ending,
        remarks: String,
    ) -> Result<Conclusion> {
        let aig = &self.model.aig;
        let watch = &self.model.watches[index];
        let mut ticks = Vec::new();
        let mut started = None;
        Simulator::new(
            aig,
            aig.support([watch.clock, watch.clock_enable, watch.start]),
        )
        .replay(run, |step, now| {
            if now.holds(watch.clock) && now.holds(watch.clock_enable) {
                started = started.or(now.holds(watch.start).then_some(ticks.len() as u64));
                ticks.push(step);
            }
        });

        let cycle = ticks.len().saturating_sub(1) as u64;
        let loop_start = run
            .loop_start
            .map(|start| ticks.partition_point(|&tick| tick < start) as u64);
        let last_sampled = ticks.last().map_or(0, |tick| {
            tick - usize::from(self.model.stepping == Stepping::Instants)
        });
        let vcd = waveform::write(
            self.design,
            &self.model,
            run,
            self.model.unchecked[index],
            last_sampled,
        )
        .map_err(|cause| Diagnostic::new(format!("cannot write a waveform: {cause}")))?;
        let (mut verdict, is_illegal) = match self.check(index, &vcd, ending) {
            Err(_) if ticks.is_empty() => (Verdict::default(), false),
            checked => checked?,
        };

        let is_clocked = self
            .design
            .describe(self.design.assertions[index].schedule)
            .is_some();

        let is_cover = self.design.assertions[index].kind.is_cover();
        let is_shown = verdict.count > 0
            && (is_cover
                || !is_clocked
                || self.model.stepping == Stepping::Instants
                || verdict.failures.len() == 1);

        if is_illegal || ending == Ending::Fires && !is_shown {
            let cause = if is_illegal {
                "breaks an assumption that has run out of slots"
            } else {
                "does not show it; please report this"
            };
            return Ok(Conclusion {
                waveform: Some(vcd),
                ..Conclusion::of(
                    Status::Undecided,
                    format!("a run was found, but its replay {cause}"),
                )
            });
        }

        verdict
            .failures
            .drain(..verdict.failures.len().saturating_sub(1));
        if !is_clocked && self.model.stepping != Stepping::Instants {
            // The checker was given no clock, so it has counted changes.
            let explained = verdict
                .explanation
                .as_mut()
                .map(|explanation| &mut explanation.failure);
            for failure in verdict.failures.iter_mut().chain(explained) {
                (failure.cycle, failure.start_cycle) = (cycle, Some(cycle));
            }
        }

        if ending != Ending::Fires {
            let restart = |failure: &mut Failure| failure.start_cycle = started;
            verdict.failures.iter_mut().for_each(restart);
            verdict.failures.retain(|_| !is_cover);
            if let Some(explanation) = &mut verdict.explanation {
                restart(&mut explanation.failure);
                explanation.terms.clear();
            }
        }

        let cycle = verdict
            .failures
            .last()
            .map_or(cycle, |failure| failure.cycle);
        let place = match loop_start {
            Some(start) if start as usize == ticks.len() => {
                "in a run on which its clock stops".to_owned()
            }
            Some(start) if start == cycle => {
                format!("in a run that repeats cycle {cycle} for ever")
            }
            Some(start) => format!("in a run that repeats cycles {start} to {cycle} for ever"),
            None if ending == Ending::Branches => format!("in the state of cycle {cycle}"),
            None => format!("on cycle {cycle}"),
        };

        (verdict.count, verdict.is_pending) = (1, ending == Ending::Loops);
        verdict.conclusion = Some((
            if is_cover {
                Status::Covered
            } else {
                Status::Failed
            },
            place + &remarks,
        ));
        Ok(Conclusion {
            verdict,
            waveform: Some(vcd),
            loop_start,
            ..Conclusion::default()
        })
    }
}
