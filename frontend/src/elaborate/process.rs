//! Assertions inside `always`, `initial` and `final` blocks: their clock, and the condition under
//! which they run.

use itertools::Itertools;
use rtlmon_support::{Diagnostic, Result};
use rustc_hash::FxHashSet;

use super::Elaborator;
use super::execute::{Jumps, Path};
use super::names::{EnvId, Meaning};
use crate::ast::{self, ExprKind, Extent, Name, Statement, StatementKind};
use crate::{Clock, Expr, Schedule, ScopeId};

/// The process that is being run.
pub(super) struct Process<'a> {
    pub scope: ScopeId,
    /// When it runs; `None` for an `initial` block.
    pub schedule: Result<Option<Schedule>>,
    /// The labels of the blocks and functions around the current statement.
    pub labels: Vec<Name>,
    /// When the function being run is called at all.
    called_if: Expr,
    call_depth: u32,
    /// A delay or an event control has been passed.
    pub timing_lost_at: Option<Extent>,
    /// A wait has been passed that can make the process miss its own events.
    stalled_at: Option<Extent>,
    /// The assertions that have been added, skipped or refused.
    met: FxHashSet<Extent>,
    pub guards: Vec<super::guard::Guard<'a>>,
    /// Why it is not known whether a jump has been taken.
    pub lost_jump: Option<Diagnostic>,
    /// The events of an `always` block that lists signals without edges.
    sensitivity: Option<(&'a [ast::Event], EnvId)>,
}

/// Whether a statement may jump past its own end. `labels` are those of the blocks that have been
/// entered.
fn jumps_out(statement: &Statement, is_in_loop: bool, labels: &[&Name]) -> bool {
    use StatementKind as S;
    let is_in_loop = is_in_loop
        || matches!(
            statement.kind,
            S::Loop { .. } | S::Repeat(..) | S::Foreach(..)
        );

    let labels = match &statement.kind {
        S::Break | S::Continue => return !is_in_loop,
        S::Disable(label) => return !labels.contains(&label),
        S::Block {
            label: Some(label), ..
        } => &[labels, &[label]].concat(),
        _ => labels,
    };
    statement
        .children()
        .into_iter()
        .any(|inner| jumps_out(inner, is_in_loop, labels))
}

impl<'a> Elaborator<'a> {
    pub(super) fn as_process(
        &mut self,
        env: EnvId,
        schedule: Result<Option<Schedule>>,
        run: impl FnOnce(&mut Self),
    ) {
        let scope = self.scope_around(env).unwrap_or(ScopeId::TOP);
        self.process = Some(Process {
            scope,
            schedule,
            labels: Vec::new(),
            called_if: Expr::TRUE,
            call_depth: 0,
            timing_lost_at: None,
            stalled_at: None,
            met: FxHashSet::default(),
            guards: Vec::new(),
            lost_jump: None,
            sensitivity: None,
        });
        run(self);
        (self.process, self.path) = (None, Path::default());
    }

    pub(super) fn run_process(&mut self, keyword: &str, statement: &'a Statement, env: EnvId) {
        let mut sensitivity = None;
        let repeats = keyword.starts_with("always");
        let (schedule, body) = match (keyword, &statement.kind) {
            ("initial", _) => (Ok(None), statement),
            ("final", _) => (Ok(Some(Schedule::Final)), statement),
            (_, StatementKind::OnEvents(events, body))
                if events.iter().any(|event| event.edge.is_some()) =>
            {
                (
                    self.inferred_clock(events, body, env)
                        .map(|clock| Some(Schedule::Clocked(clock))),
                    &**body,
                )
            }
            (_, StatementKind::OnEvents(events, body)) => match self.clock_of(events, env) {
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
        self.as_process(env, schedule, |this| {
            this.process
                .iter_mut()
                .for_each(|process| process.sensitivity = sensitivity);
            if let StatementKind::OnEvents(events, _) = &statement.kind
                && let ([edge], true) = (&events[..], repeats)
            {
                this.pass_edge(edge, env);
            }
            let earlier = this.design.assertions.len();
            _ = this.execute(body, env, &mut Jumps::default());
            this.note_unreached(body, env);

            if let Some(at) = this
                .process
                .as_ref()
                .and_then(|process| process.stalled_at)
                .filter(|_| repeats)
            {
                let error = this.error(
                    at,
                    "the assertion's block waits here, so it has no fixed clock",
                );
                this.refuse_from(
                    earlier,
                    &error.help("move the assertion to a block of its own"),
                );
            }
        });
    }

    pub(super) fn note_met(&mut self, written: &ast::Assertion) {
        self.process
            .iter_mut()
            .for_each(|process| _ = process.met.insert(written.at));
    }

    fn note_unreached(&mut self, body: &'a Statement, env: EnvId) {
        let met = self
            .process
            .as_mut()
            .map(|process| std::mem::take(&mut process.met))
            .unwrap_or_default();
        for statement in body.descendants() {
            if let StatementKind::Assertion(written) = &statement.kind
                && !met.contains(&written.at)
            {
                self.design
                    .unreached
                    .push(self.assertion_name(written, env).0);
            }
        }
    }

    /// A process that reads its own clock sees the level after the edge, not the sampled one.
    fn pass_edge(&mut self, event: &'a ast::Event, env: EnvId) {
        if let Some(edge @ ("posedge" | "negedge")) = event.edge.as_deref()
            && let Ok(Meaning::Storage(clock)) = self.meaning(&event.signal, env)
            && clock.ty.width == 1
            && clock.steps.is_empty()
        {
            self.path.set(&clock, Ok((edge == "posedge").into()));
        }
    }

    /// An assertion without a clock is checked on every change of what it reads, so its block must
    /// run on them all.
    pub(super) fn check_sensitivity(&mut self, read: [Expr; 2], at: Extent) -> Result<()> {
        let Some((events, env)) = self
            .process
            .as_ref()
            .and_then(|process| process.sensitivity)
        else {
            return Ok(());
        };

        let listed = self.as_sampled(|this| {
            events
                .iter()
                .map(|event| Ok(this.value(&event.signal, env)?.expr))
                .collect::<Result<Vec<_>>>()
        })?;
        let listed = self.design.graph.signals(listed);
        match self
            .design
            .graph
            .signals(read)
            .into_iter()
            .find(|signal| !listed.contains(signal))
        {
            Some(signal) => {
                let name = &self.design.signal(signal).name;
                Err(self
                    .error(
                        at,
                        format!("this depends on `{name}`, which its block is not sensitive to"),
                    )
                    .help("write `always_comb`"))
            }
            None => Ok(()),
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
        if self.costly_tables.contains(&expr.at) {
            return;
        }

        let asserts = self.relevance.asserts(expr.at);
        let steps = self.steps;
        let assertions = self.design.assertions.len();
        self.as_process(env, Ok(Some(Schedule::Continuous)), |this| {
            match this.value(read, env) {
                Err(error) if asserts => this.refuse_call(expr.at, error),
                Ok(value) if !asserts && this.design.graph.value(value.expr).is_some() => {
                    let is_costly = this.steps.saturating_sub(steps) > super::CHEAP_CALL;
                    this.costly_tables.extend(
                        (is_costly && this.design.assertions.len() == assertions)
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
                .flat_map(|expr| self.syntax.tokens_at(expr.at));
            let name = self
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
            Ok(event) => self.clock(event, env),
            Err(_) => Err(self.error(
                events[0].signal.at,
                "cannot tell which of these events is the clock",
            )),
        }
    }

    /// When the current statement runs.
    pub(super) fn enabling_condition(&mut self) -> Expr {
        let called_if = self
            .process
            .as_ref()
            .map_or(Expr::TRUE, |process| process.called_if);
        let reach = self.path.reach;
        self.graph().and(called_if, reach)
    }

    /// Works out an operand that is evaluated only if `condition` may hold. One that never is may
    /// be invalid.
    pub(super) fn only_if<T>(
        &mut self,
        condition: Expr,
        at: Extent,
        work: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<Option<T>> {
        if condition == Expr::FALSE {
            return Ok(self.sizing(work).ok());
        }
        let holds = self.graph().holds(condition);
        let reach = self.path.reach;
        if holds == Expr::TRUE {
            return work(self).map(Some);
        }

        let skipped = self.path.clone();
        let is_skipped = self.graph().not(holds);
        if self.process.is_some() {
            self.path.reach = self.graph().and(reach, holds);
        }
        let result = work(self);

        // A function in the operand may write variables.
        self.join(skipped, is_skipped, at);
        self.path.reach = reach;
        result.map(Some)
    }

    /// Runs a function's body, whose own paths start afresh.
    pub(super) fn entering(
        &mut self,
        function: &Name,
        body: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        let called_if = self.enabling_condition();
        let reach = std::mem::replace(&mut self.path.reach, Expr::TRUE);
        let outer = self.process.as_mut().map(|process| {
            process.call_depth += 1;
            std::mem::replace(&mut process.called_if, called_if)
        });
        let result = self.within_label(Some(function), body);
        if let (Some(process), Some(outer)) = (&mut self.process, outer) {
            (process.called_if, process.call_depth) = (outer, process.call_depth - 1);
        }
        self.path.reach = reach;
        result
    }

    pub(super) fn within_label<T>(
        &mut self,
        label: Option<&Name>,
        work: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let Some(process) = &mut self.process else {
            return work(self);
        };
        let depth = process.labels.len();
        process.labels.extend(label.cloned());
        let result = work(self);
        self.process
            .iter_mut()
            .for_each(|process| process.labels.truncate(depth));
        result
    }

    /// Whether a static variable declared here outlives the run that is being followed. Outside
    /// clocked blocks, only an accumulator counts: one that is declared `static` in so many words,
    /// and is written.
    pub(super) fn keeps_state(&self, is_accumulator: bool) -> bool {
        match self
            .process
            .as_ref()
            .map(|process| (process.call_depth, &process.schedule))
        {
            Some((0, Ok(Some(Schedule::Clocked(_))))) => true,
            Some((0, Ok(None | Some(Schedule::Final)))) => false,
            Some(_) => is_accumulator,
            None => is_accumulator && self.lowering.is_some(),
        }
    }

    pub(super) fn is_timing_lost(&self) -> bool {
        self.process
            .as_ref()
            .is_some_and(|process| process.timing_lost_at.is_some())
    }

    pub(super) fn lose_timing(&mut self, token: u32) -> Result<()> {
        let at = Extent::token(token);
        let Some(process) = &mut self.process else {
            return Err(self.error(at, "a function cannot wait"));
        };
        process.timing_lost_at.get_or_insert(at);
        // A delay in a clocked block stands for that of a gate, and ends before the next edge.
        let is_brief = self.syntax.tokens[token as usize].is("#")
            && matches!(process.schedule, Ok(Some(Schedule::Clocked(_))));
        process.stalled_at = process.stalled_at.or((!is_brief).then_some(at));
        Ok(())
    }

    /// Reads variables of modules as they were before the process ran.
    pub(super) fn as_sampled<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let sampled = self.path.restricted(|env| self.env(env).scope.is_none());
        let current = std::mem::replace(&mut self.path, sampled);
        let result = work(self);
        self.path = current;
        result
    }

    /// A statement of a process could not be followed. That matters only to its assertions and to
    /// what it assigns.
    pub(super) fn recover(
        &mut self,
        statement: &'a Statement,
        env: EnvId,
        reach: Expr,
        error: Diagnostic,
    ) -> Result<()> {
        if self
            .process
            .as_ref()
            .is_none_or(|process| process.call_depth > 0)
        {
            return Err(error);
        }

        self.path.reach = reach;
        if self.is_tracing() {
            self.trace_unreadable(statement, env);
        }
        if let Some(process) = self
            .process
            .as_mut()
            .filter(|_| jumps_out(statement, false, &[]))
        {
            process.lost_jump.get_or_insert(error.clone());
        }

        for inner in statement.descendants() {
            match &inner.kind {
                StatementKind::Assertion(assertion) => {
                    self.note_met(assertion);
                    self.refuse(self.assertion_name(assertion, env).0, error.clone())
                }
                StatementKind::Report(report) => self.leave_to_simulator(report, error.clone()),
                StatementKind::Opaque(_) if self.relevance.asserts(inner.at) => {
                    self.refuse_call(inner.at, error.clone())
                }
                _ => {}
            }

            if let Some(token) = self
                .relevance
                .wait_in(inner)
                .or_else(|| self.relevance.waiting_call_in(inner))
            {
                self.lose_timing(token)?;
            }

            if let Some(call) = inner
                .exprs()
                .into_iter()
                .find(|expr| self.relevance.asserts(expr.at))
            {
                self.refuse_call(call.at, error.clone());
            }
        }

        for name in self.writes.of_statement(statement) {
            if let Ok(Meaning::Storage(storage)) = self.lookup(env, name, statement.at) {
                self.path.set(&storage, Err(error.clone()));
            }
        }
        Ok(())
    }

    /// Refuses assertions that stand out of reach: in a function that cannot be run, or in code
    /// that is stepped over.
    pub(super) fn refuse_call(&mut self, at: Extent, error: Diagnostic) {
        let scope = self
            .process
            .as_ref()
            .map_or(ScopeId::TOP, |process| process.scope);
        let place = self.syntax.place(at);
        self.refuse(
            format!("{}.line_{}", self.design.path(scope), place.line()),
            error,
        );
    }
}
