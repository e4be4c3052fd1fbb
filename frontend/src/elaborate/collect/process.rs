//! Assertions inside `always`, `initial` and `final` blocks: their clock, and the condition under
//! which they run.

use itertools::Itertools;
use rtlmon_support::Result;

use super::collector::Collector;
use crate::ast::{self, EdgeKeyword, ExprKind, ProcessKeyword, Statement, StatementKind};
use crate::elaborate::eval::{CHEAP_CALL, EnvId, Jumps, Meaning};
use crate::{Clock, Schedule};

impl<'a> Collector<'_, 'a> {
    pub(super) fn run_process(
        &mut self,
        keyword: ProcessKeyword,
        statement: &'a Statement,
        env: EnvId,
    ) {
        let mut sensitivity = None;
        let repeats = keyword.repeats();
        let (schedule, body) = match (keyword, &statement.kind) {
            (ProcessKeyword::Initial, _) => (Ok(None), statement),
            (ProcessKeyword::Final, _) => (Ok(Some(Schedule::Final)), statement),
            (_, StatementKind::OnEvents(events, body))
                if events.iter().any(|event| event.edge.is_some()) =>
            {
                (
                    self.inferred_clock(events, body, env)
                        .map(|clock| Some(Schedule::Clocked(clock))),
                    &**body,
                )
            }
            (_, StatementKind::OnEvents(events, body)) => match self.eval.clock_of(events, env) {
                // The name of a clocking block.
                Ok(Some(clock)) => (Ok(Some(Schedule::Clocked(clock))), &**body),
                _ => {
                    sensitivity = (!events.is_empty()).then_some((&events[..], env));
                    (Ok(Some(Schedule::Continuous)), &**body)
                }
            },
            _ => (Ok(Some(Schedule::Continuous)), statement),
        };

        // `recover` turns every error into refusals.
        self.eval.as_process(env, schedule, |eval| {
            eval.context
                .process
                .iter_mut()
                .for_each(|process| process.sensitivity = sensitivity);
            if let StatementKind::OnEvents(events, _) = &statement.kind
                && let [edge] = &events[..]
                && repeats
            {
                Collector::new(eval).pass_edge(edge, env);
            }
            let earlier = eval.design.assertions.len();
            _ = eval.execute(body, env, &mut Jumps::default());
            Collector::new(eval).note_unreached(body, env);

            if let Some(at) = eval
                .context
                .process
                .as_ref()
                .and_then(|process| process.stalled_at)
                .filter(|_| repeats)
            {
                let error = eval.error(
                    at,
                    "the assertion's block waits here, so it has no fixed clock",
                );
                Collector::new(eval).refuse_from(
                    earlier,
                    &error.help("move the assertion to a block of its own"),
                );
            }
        });
    }

    pub(super) fn note_met(&mut self, written: &ast::Assertion) {
        self.eval.client.met.insert(written.at);
    }

    fn note_unreached(&mut self, body: &'a Statement, env: EnvId) {
        let met = std::mem::take(&mut self.eval.client.met);
        for statement in body.descendants() {
            if let StatementKind::Assertion(written) = &statement.kind
                && !met.contains(&written.at)
            {
                let (name, _) = self.assertion_name(written, env);
                self.eval.design.unreached.push(name);
            }
        }
    }

    /// A process that reads its own clock sees the level after the edge, not the sampled one.
    fn pass_edge(&mut self, event: &'a ast::Event, env: EnvId) {
        if let Some(edge @ (EdgeKeyword::Posedge | EdgeKeyword::Negedge)) = event.edge
            && let Ok(Meaning::Storage(clock)) = self.eval.meaning(&event.signal, env)
            && clock.ty.width == 1
            && clock.steps.is_empty()
        {
            self.eval
                .path
                .set(&clock, Ok((edge == EdgeKeyword::Posedge).into()));
        }
    }

    /// Finds the assertions in functions that a continuous assignment or a port connection calls.
    pub(super) fn run_continuous(&mut self, expr: &'a ast::Expr, env: EnvId) {
        let read = if let ExprKind::Assign {
            value: Some(value), ..
        } = &expr.kind
        {
            value
        } else {
            expr
        };
        if self.eval.client.costly_tables.contains(&expr.at) {
            return;
        }

        let asserts = self.eval.relevance.asserts(expr.at);
        let steps = self.eval.budget.steps();
        let assertions = self.eval.design.assertions.len();
        self.eval
            .as_process(env, Ok(Some(Schedule::Continuous)), |eval| {
                match eval.value(read, env) {
                    Err(error) if asserts => Collector::new(eval).refuse_call(expr.at, error),
                    Ok(value) if !asserts && eval.design.graph.value(value.expr).is_some() => {
                        let is_costly = eval.budget.steps().saturating_sub(steps) > CHEAP_CALL;
                        eval.client.costly_tables.extend(
                            (is_costly && eval.design.assertions.len() == assertions)
                                .then_some(expr.at),
                        );
                    }
                    _ => {}
                }
            });
    }

    /// The one edge whose signal the body does not read, by IEEE 1800 clause 16.14.6. The others
    /// are resets.
    fn inferred_clock(
        &mut self,
        events: &'a [ast::Event],
        body: &Statement,
        env: EnvId,
    ) -> Result<Clock> {
        let statements = body.descendants();
        let is_read = |event: &ast::Event| {
            let tokens = statements
                .iter()
                .flat_map(|statement| statement.exprs())
                .flat_map(|expr| self.eval.syntax.tokens_at(expr.at));
            let name = self
                .eval
                .syntax
                .tokens_at(event.signal.at)
                .iter()
                .rfind(|token| token.kind == crate::lexer::Kind::Name);
            tokens
                .into_iter()
                .any(|token| Some(&token.text) == name.map(|name| &name.text))
        };

        match events
            .iter()
            .filter(|event| events.len() == 1 || event.edge.is_some() && !is_read(event))
            .exactly_one()
        {
            Ok(event) => self.eval.clock(event, env),
            Err(_) => Err(self.eval.error(
                events[0].signal.at,
                "cannot tell which of these events is the clock",
            )),
        }
    }
}
