//! An assertion statement to its schedule and its property, under the conditions of its process.

use rtlmon_support::{Diagnostic, Result};

use super::lowerer::Lowerer;
use super::state::PropertyClient;
use crate::ast::{self, AssertionForm, AssertionKeyword, Extent};
use crate::elaborate::eval::EnvId;
use crate::{Clock, Expr, Kind, Op, Property, Schedule, Sequence, lexer};

/// The property, attempted on the cycles on which `first` matches.
fn started_by(first: Sequence, property: Property, kind: Kind, at: Extent) -> Property {
    match property {
        Property::Sequence { sequence, strong } if kind == Kind::CoverSequence => {
            Property::Sequence {
                sequence: first.fused(sequence, at),
                strong,
            }
        }
        _ => Property::Implication {
            antecedent: first,
            overlaps: true,
            consequent: property.into(),
        },
    }
}

impl<'a, C: PropertyClient<'a>> Lowerer<'_, 'a, C> {
    pub fn lower_statement(
        &mut self,
        written: &'a ast::Assertion,
        env: EnvId,
        kind: Kind,
    ) -> Result<(Schedule, Property)> {
        if written.keyword == AssertionKeyword::Expect {
            return Err(self
                .eval
                .error(written.at, "`expect` is testbench code")
                .help("write it as `assert property`"));
        }
        if let Some(process) = &self.eval.context.process
            && let Some(error) = &process.lost_jump
        {
            return Err(error.clone());
        }

        let mut enable = self.eval.enabling_condition();
        let (schedule, property) = match written.form {
            AssertionForm::Immediate => self.lower_immediate(written, env, kind, &mut enable)?,
            _ => self.lower_procedural(written, env, kind, &mut enable)?,
        };
        let property = match enable {
            Expr::TRUE => property,
            _ => started_by(Sequence::Boolean(enable), property, kind, written.at),
        };

        let graph = &self.eval.design.graph;
        let remembers = |&expr: &Expr| matches!(graph[expr].op, Op::Past { .. } | Op::Triggered(_));
        if !matches!(schedule, Schedule::Clocked(_))
            && graph.cone(property.exprs()).iter().any(remembers)
        {
            let error = self.eval.error(
                written.body.at,
                "this looks at earlier cycles, but has no clock",
            );
            return Err(
                error.help("give it one; an assumption that the run starts in reset is not needed")
            );
        }

        Ok((schedule, property))
    }

    /// When the process runs, with `None` for `initial`, and the first wait that it has passed.
    fn timing(&self) -> (Result<Option<Schedule>>, Option<Extent>) {
        match &self.eval.context.process {
            Some(process) => (process.schedule.clone(), process.timing_lost_at),
            None => (Ok(Some(Schedule::Continuous)), None),
        }
    }

    /// `enable` is when the statement is reached, and becomes when an attempt starts.
    fn lower_immediate(
        &mut self,
        written: &'a ast::Assertion,
        env: EnvId,
        kind: Kind,
        enable: &mut Expr,
    ) -> Result<(Schedule, Property)> {
        let timing = self.timing();
        let mut holds = self.term(&written.body, env)?;
        self.check_sensitivity([holds, *enable], written.body.at)?;

        // A check of parameters is the same at any time, but `assert (0)` asks whether a wait ends.
        let graph = &self.eval.design.graph;
        let is_constant = graph.value(holds).is_some() && graph.value(*enable).is_some();
        let tokens = self.eval.syntax.tokens_at(written.body.at);
        let has_names = tokens.iter().any(|token| token.kind == lexer::Kind::Name);
        let schedule = match timing {
            (Ok(None), None) if is_constant => Schedule::Continuous,
            (_, Some(_)) if is_constant && has_names => Schedule::Continuous,
            (_, Some(at)) => return Err(self.waited(at)),
            (runs, None) => runs?.unwrap_or(Schedule::Initial),
        };
        if let Schedule::Clocked(clock) = schedule {
            self.use_clock(clock, written.body.at)?;
        }

        // `if (c) assert (0)` is put to the test on every cycle, and not only when it fails.
        if holds == Expr::FALSE && kind == Kind::Assert {
            let reached = std::mem::replace(enable, Expr::TRUE);
            holds = self.eval.graph().not(reached);
            self.lowering().terms.clear();
        }
        let property = Property::Sequence {
            sequence: Sequence::Boolean(holds),
            strong: kind.is_cover(),
        };
        Ok((schedule, property))
    }

    /// A concurrent assertion, with what it takes from a process around it.
    fn lower_procedural(
        &mut self,
        written: &'a ast::Assertion,
        env: EnvId,
        kind: Kind,
        enable: &mut Expr,
    ) -> Result<(Schedule, Property)> {
        let inferred = match self.timing() {
            (_, Some(at)) => return Err(self.waited(at)),
            (runs, None) => match runs? {
                Some(Schedule::Clocked(clock)) => Some(clock),
                Some(_) => None,
                // An `initial` block starts one attempt.
                None => {
                    let first_tick = self.eval.first_tick();
                    *enable = self.eval.graph().and(*enable, first_tick);
                    None
                }
            },
        };

        let ((schedule, mut property), captures) =
            self.capturing(written.body.at, env, |this| {
                this.lower_concurrent(written, env, inferred)
            })?;
        if let Some(first) = captures {
            property = started_by(first, property, kind, written.at);
        }
        Ok((schedule, property))
    }

    fn waited(&self, at: Extent) -> Diagnostic {
        let error = self.eval.error(
            at,
            "the assertion comes after this wait, so it has no fixed clock",
        );
        error.help("write the wait as part of a property, with `##`")
    }

    /// An `always` block starts the attempts, so its clock counts even where the property names
    /// one.
    fn lower_concurrent(
        &mut self,
        written: &'a ast::Assertion,
        env: EnvId,
        inferred: Option<Clock>,
    ) -> Result<(Schedule, Property)> {
        let property =
            self.top_property(&written.body, env, written.form == AssertionForm::Sequence)?;
        if self.lowering().disable.is_none() {
            self.lowering().disable = Some(self.eval.default_disable(env)?);
        }

        if self.lowering().lacks_clock || inferred.is_some() {
            let default = inferred
                .map(Ok)
                .or_else(|| self.eval.default_clock(env))
                .transpose()?;
            default
                .into_iter()
                .try_for_each(|clock| self.use_clock(clock, written.body.at))?;
        }

        // The standard has no such property, but Yosys takes it as an immediate assertion.
        let is_immediate = matches!(
            property,
            Property::Sequence {
                sequence: Sequence::Boolean(_),
                ..
            }
        ) && self.lowering().disable == Some([Expr::FALSE; 2])
            && self.eval.context.process.is_none();

        let schedule = self
            .lowering()
            .clock
            .map(Schedule::Clocked)
            .or(is_immediate.then_some(Schedule::Continuous));
        let schedule = schedule.ok_or_else(|| {
            let error = self
                .eval
                .error(written.body.at, "this property has no clock");
            error.help("begin it with `@(posedge clk)`, or declare a `default clocking`")
        })?;
        Ok((schedule, property))
    }

    /// An assertion without a clock is checked on every change of what it reads, so its block must
    /// run on them all.
    fn check_sensitivity(&mut self, read: [Expr; 2], at: Extent) -> Result<()> {
        let process = self.eval.context.process.as_ref();
        let Some((events, env)) = process.and_then(|process| process.sensitivity) else {
            return Ok(());
        };

        let listed = self.eval.as_sampled(|eval| {
            events
                .iter()
                .map(|event| Ok(eval.value(&event.signal, env)?.expr))
                .collect::<Result<Vec<_>>>()
        })?;
        let listed = self.eval.design.graph.signals(listed);
        match self
            .eval
            .design
            .graph
            .signals(read)
            .into_iter()
            .find(|signal| !listed.contains(signal))
        {
            Some(signal) => {
                let name = &self.eval.design.signal(signal).name;
                Err(self
                    .eval
                    .error(
                        at,
                        format!("this depends on `{name}`, which its block is not sensitive to"),
                    )
                    .help("write `always_comb`"))
            }
            None => Ok(()),
        }
    }
}
