//! Assertion statements: their names, clocks and conditions, and their refusal.

use rtlmon_support::{Diagnostic, Result};

use super::Elaborator;
use super::names::{EnvId, Meaning};
use super::temporal::Lowering;
use crate::ast::{self, AssertionForm, ExprKind};
use crate::{Assertion, Clock, Expr, Kind, Op, Property, Schedule, ScopeId, Sequence, lexer};

/// Whether `text` fits a pattern in which `*` stands for anything.
fn fits(pattern: &str, text: &str) -> bool {
    let Some((first, rest)) = pattern.split_once('*') else {
        return pattern == text;
    };
    let (middle, last) = rest.rsplit_once('*').unwrap_or(("", rest));
    let inner = text
        .strip_prefix(first)
        .and_then(|text| text.strip_suffix(last));
    inner.is_some_and(|inner| {
        middle
            .split('*')
            .try_fold(inner, |text, part| Some(text.split_once(part)?.1))
            .is_some()
    })
}

/// A pattern may match the whole name or any tail of it.
pub fn is_among(patterns: &[String], name: &str) -> bool {
    let mut tails =
        std::iter::once(name).chain(name.match_indices('.').map(|(at, _)| &name[at + 1..]));
    tails.any(|tail| patterns.iter().any(|pattern| fits(pattern, tail)))
}

impl<'a> Elaborator<'a> {
    /// Records the name if the user leaves it out.
    fn skips(&mut self, name: &str) -> bool {
        let skips = is_among(&self.syntax.sources.skip, name);
        self.design.skipped.extend(skips.then(|| name.to_owned()));
        skips
    }

    pub(super) fn refuse(&mut self, name: String, error: Diagnostic) {
        let error = error.context(&name).help(format!(
            "to go on without this assertion, pass --skip '{name}'"
        ));
        if !self.skips(&name) && self.refused.insert(name) {
            self.refusals.push(error);
        }
    }

    fn home_scope(&self, env: EnvId) -> ScopeId {
        self.process
            .as_ref()
            .map(|process| process.scope)
            .or(self.scope_around(env))
            .unwrap_or(ScopeId::TOP)
    }

    /// The full name and the label.
    pub(super) fn assertion_name(&self, written: &ast::Assertion, env: EnvId) -> (String, String) {
        let unlabelled = || {
            format!(
                "{}_{}",
                written.keyword,
                self.syntax.place(written.at).line()
            )
        };
        let label = written
            .label
            .as_ref()
            .map_or_else(unlabelled, |label| label.to_string());

        let blocks: String = self
            .process
            .iter()
            .flat_map(|process| &process.labels)
            .map(|block| format!("{block}."))
            .collect();
        (
            format!("{}.{blocks}{label}", self.design.path(self.home_scope(env))),
            label,
        )
    }

    pub(super) fn add_assertion(&mut self, written: &'a ast::Assertion, env: EnvId) {
        self.note_met(written);
        self.add_lowered(written, env, |this, kind| {
            this.lower_statement(written, env, kind)
        });
        self.refuse_nested(written, env);
    }

    fn refuse_nested(&mut self, outer: &'a ast::Assertion, env: EnvId) {
        for statement in outer
            .on_pass
            .iter()
            .chain(&outer.on_fail)
            .flat_map(ast::Statement::descendants)
        {
            let ast::StatementKind::Assertion(inner) = &statement.kind else {
                continue;
            };
            let error = self.error(
                inner.at,
                "this assertion stands in an action block, and those are not run",
            );
            self.note_met(inner);
            self.refuse(
                self.assertion_name(inner, env).0,
                error.help("move it out, under an `if` or after `|->`"),
            );
            self.refuse_nested(inner, env);
        }
    }

    /// An assertion in a function that no process called. A constant function's is not run.
    pub(super) fn pass_assertion(&mut self, written: &'a ast::Assertion, env: EnvId) {
        if self.lowering.is_none()
            || self
                .truth(&written.body, env)
                .is_ok_and(|holds| holds == Expr::TRUE)
        {
            return;
        }
        let error = self.error(
            written.at,
            "a property calls the function that holds this assertion",
        );
        self.refuse(
            self.assertion_name(written, env).0,
            error.help("give the property a function without it"),
        );
    }

    /// Adds the assertion that `lower` gives the schedule and the property of, or refuses it.
    pub(super) fn add_lowered(
        &mut self,
        written: &'a ast::Assertion,
        env: EnvId,
        lower: impl FnOnce(&mut Self, Kind) -> Result<(Schedule, Property)>,
    ) {
        let (name, label) = self.assertion_name(written, env);
        if self.skips(&name) {
            return;
        }

        let is_assumed = is_among(&self.syntax.sources.assume, &name);
        let kind = match (&*written.keyword, written.form) {
            ("assume", _) => Kind::Assume,
            ("restrict", _) => Kind::Restrict,
            ("cover", AssertionForm::Sequence) => Kind::CoverSequence,
            ("cover", _) => Kind::Cover,
            _ if is_assumed => Kind::Assume,
            _ => Kind::Assert,
        };

        let outer = self.lowering.replace(Lowering::new(kind.is_cover()));
        let lowered = lower(self, kind);
        let lowering = std::mem::replace(&mut self.lowering, outer).expect("set above");
        let (schedule, property) = match lowered {
            Ok(lowered) => lowered,
            Err(error) if written.is_report() => return self.leave_to_simulator(written, error),
            Err(error) => return self.refuse(name, error),
        };

        let scope = self.home_scope(env);
        let (severity, message) = self.action(written, env, &name);
        let guards = self.guards_of(written.at);
        let text = format!("{}{}", guards.text, self.syntax.text(written.body.at));
        let place = self.syntax.place(written.at);
        let disable_parts = lowering.disable.unwrap_or([Expr::FALSE; 2]);
        let mut terms = lowering.terms;

        terms.splice(..0, Some(guards).filter(|guards| !guards.probes.is_empty()));
        let disable = self.either(disable_parts);
        self.design
            .assumed
            .extend((is_assumed && !kind.is_cover()).then_some(self.design.assertions.next_key()));
        self.design.assertions.push(Assertion {
            name,
            label,
            kind,
            role: crate::Role::Stated,
            scope,
            schedule,
            disable,
            disable_parts,
            property,
            text,
            place,
            terms,
            severity,
            message,
            at: written.at,
            branching: lowering.branching,
        });
    }

    fn lower_statement(
        &mut self,
        written: &'a ast::Assertion,
        env: EnvId,
        kind: Kind,
    ) -> Result<(Schedule, Property)> {
        if written.keyword == "expect" {
            return Err(self
                .error(written.at, "`expect` is testbench code")
                .help("write it as `assert property`"));
        }
        if let Some(error) = self
            .process
            .as_ref()
            .and_then(|process| process.lost_jump.clone())
        {
            return Err(error);
        }

        let mut enable = self.enabling_condition();
        let process = self
            .process
            .as_ref()
            .map(|process| (process.schedule.clone(), process.timing_lost_at));
        let (runs, timing_lost_at) = process.unwrap_or((Ok(Some(Schedule::Continuous)), None));
        let (schedule, property) = if written.form == AssertionForm::Immediate {
            let mut holds = self.term(&written.body, env)?;
            self.check_sensitivity([holds, enable], written.body.at)?;
            let is_constant = [holds, enable]
                .iter()
                .all(|&expr| self.design.graph.value(expr).is_some());

            // A check of parameters is the same at any time, but `assert (0)` asks whether a wait
            // ends.
            let has_names = self
                .syntax
                .tokens_at(written.body.at)
                .iter()
                .any(|token| token.kind == lexer::Kind::Name);

            let schedule = match (runs, timing_lost_at) {
                (Ok(None), None) if is_constant => Schedule::Continuous,
                (_, Some(_)) if is_constant && has_names => Schedule::Continuous,
                (_, Some(at)) => return Err(self.waited(at)),
                (runs, None) => runs?.unwrap_or(Schedule::Initial),
            };
            if let Schedule::Clocked(clock) = schedule {
                self.use_clock(clock, written.body.at)?;
                self.immediates.insert(written.at);
            }

            // `if (c) assert (0)` is put to the test on every cycle, and not only when it fails.
            if holds == Expr::FALSE && kind == Kind::Assert {
                let reached = std::mem::replace(&mut enable, Expr::TRUE);
                holds = self.graph().not(reached);
                self.lowering().terms.clear();
            }
            (
                schedule,
                Property::Sequence {
                    sequence: Sequence::Boolean(holds),
                    strong: kind.is_cover(),
                },
            )
        } else {
            if let Some(at) = timing_lost_at {
                return Err(self.waited(at));
            }
            let runs = runs?;
            if runs.is_none() {
                let first_tick = self.first_tick();
                enable = self.graph().and(enable, first_tick);
            }

            let inferred = runs.and_then(|runs| {
                if let Schedule::Clocked(clock) = runs {
                    Some(clock)
                } else {
                    None
                }
            });

            let ((schedule, property), captures) =
                self.capturing(written.body.at, env, |this| {
                    this.lower_concurrent(written, env, inferred)
                })?;
            let property = captures.into_iter().fold(property, |property, first| {
                self.started_by(first, property, kind, written.at)
            });
            (schedule, property)
        };
        let property = match enable {
            Expr::TRUE => property,
            _ => self.started_by(Sequence::Boolean(enable), property, kind, written.at),
        };

        let graph = &self.design.graph;
        let remembers = |&expr: &Expr| matches!(graph[expr].op, Op::Past { .. } | Op::Triggered(_));
        if !matches!(schedule, Schedule::Clocked(_))
            && graph.cone(property.exprs()).iter().any(remembers)
        {
            let error = self.error(
                written.body.at,
                "this looks at earlier cycles, but has no clock",
            );
            return Err(
                error.help("give it one; an assumption that the run starts in reset is not needed")
            );
        }

        Ok((schedule, property))
    }

    /// The property, attempted on the cycles on which `first` matches.
    fn started_by(
        &self,
        first: Sequence,
        property: Property,
        kind: Kind,
        at: ast::Extent,
    ) -> Property {
        match property {
            Property::Sequence { sequence, strong } if kind == Kind::CoverSequence => {
                Property::Sequence {
                    sequence: self.fused(first, sequence, at),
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

    fn waited(&self, at: ast::Extent) -> Diagnostic {
        let error = self.error(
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
            self.lowering().disable = Some(self.default_disable(env)?);
        }

        if self.lowering().lacks_clock || inferred.is_some() {
            let default = inferred
                .map(Ok)
                .or_else(|| self.default_clock(env))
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
            && self.process.is_none();

        let schedule = self
            .lowering()
            .clock
            .map(Schedule::Clocked)
            .or(is_immediate.then_some(Schedule::Continuous));
        let schedule = schedule.ok_or_else(|| {
            let error = self.error(written.body.at, "this property has no clock");
            error.help("begin it with `@(posedge clk)`, or declare a `default clocking`")
        })?;
        Ok((schedule, property))
    }

    pub(super) fn default_disable(&mut self, env: EnvId) -> Result<[Expr; 2]> {
        let callers = std::iter::successors(Some(env), |&env| Some(self.env(env).instantiated?.1));
        let written = self
            .enclosing(callers.last().unwrap_or(env))
            .find_map(|env| Some((self.env(env).default_disable?, env)));
        written.map_or(Ok([Expr::FALSE; 2]), |(condition, env)| {
            self.disable_condition(condition, env)
        })
    }

    /// Its alternatives that read current values, and those that call `$sampled`.
    pub(super) fn disable_condition(
        &mut self,
        written: &'a ast::Expr,
        env: EnvId,
    ) -> Result<[Expr; 2]> {
        let earlier = self.sampled_calls;
        let condition = self.truth(written, env)?;
        if !self.design.graph.locals([condition]).is_empty() {
            return Err(self.error(
                written.at,
                "a disable condition cannot read a local variable",
            ));
        }

        Ok(match &written.kind {
            _ if self.sampled_calls == earlier => [condition, Expr::FALSE],
            ExprKind::Binary(operator, left, right) if operator == "||" => {
                let left = self.disable_condition(left, env)?;
                let right = self.disable_condition(right, env)?;
                [0, 1].map(|part| self.either([left[part], right[part]]))
            }
            _ => [Expr::FALSE, condition],
        })
    }

    /// A lone condition stays the very signal that it is, so that it is known as a reset.
    pub(super) fn either(&mut self, conditions: [Expr; 2]) -> Expr {
        match conditions {
            [only, Expr::FALSE] | [Expr::FALSE, only] => only,
            [first, second] => self.graph().or(first, second),
        }
    }

    pub(super) fn default_clock(&mut self, env: EnvId) -> Option<Result<Clock>> {
        let ((name, events), owner) = self
            .enclosing(env)
            .find_map(|env| Some((self.env(env).default_clocking?, env)))?;
        let events = match name
            .filter(|_| events.is_empty())
            .map(|name| self.lookup(owner, name, ast::Extent::before(0)))
        {
            Some(Ok(Meaning::Clocking(events, _))) => events,
            _ => events,
        };
        self.clock_of(events, owner).transpose()
    }

    /// The clock of an event control. There is none for `$inferred_clock`.
    pub(super) fn clock_of(
        &mut self,
        events: &'a [ast::Event],
        env: EnvId,
    ) -> Result<Option<Clock>> {
        match events {
            [] => Ok(None),
            [
                ast::Event {
                    edge: None,
                    signal,
                    enable: None,
                },
            ] => self.clock_named(signal, env),
            [event] => self.clock(event, env).map(Some),
            [_, second, ..] => Err(self.error(
                second.signal.at,
                "a property's clock must be one edge of one signal",
            )),
        }
    }

    pub(super) fn clock_named(&mut self, name: &'a ast::Expr, env: EnvId) -> Result<Option<Clock>> {
        match &name.kind {
            ExprKind::Event(event) => self.clock_of(std::slice::from_ref(event), env),
            ExprKind::SystemCall(function, _) if function == "$inferred_clock" => Ok(None),
            _ => match self.meaning(name, env)? {
                Meaning::Actual((actual, outer), _) => self.clock_named(actual, outer),
                Meaning::Clocking(events, inner) => self.clock_of(events, inner),
                _ => Err(self.both_edges(name.at)),
            },
        }
    }

    fn both_edges(&self, at: ast::Extent) -> Diagnostic {
        self.error(at, "a clock that ticks on both edges is not supported")
            .help("write `posedge` or `negedge`")
    }

    pub(super) fn clock(&mut self, event: &'a ast::Event, env: EnvId) -> Result<Clock> {
        let edge = event
            .edge
            .as_ref()
            .filter(|&edge| edge != "edge")
            .ok_or_else(|| self.both_edges(event.signal.at))?;
        self.aside(|this| {
            let signal = this.as_sampled(|this| this.value(&event.signal, env))?.expr;
            let enable = event
                .enable
                .as_ref()
                .map_or(Ok(Expr::TRUE), |enable| this.truth(enable, env))?;
            let graph = this.graph();
            let mut clock = Clock {
                signal: graph.slice(signal, 0, 1),
                rising: edge == "posedge",
                enable,
            };

            // A port of type `bit` only renames the clock.
            while let Op::Unary(op @ (crate::Unary::TwoState | crate::Unary::Not)) =
                graph[clock.signal].op
            {
                clock = Clock {
                    signal: graph[clock.signal].operands[0],
                    rising: clock.rising != (op == crate::Unary::Not),
                    enable,
                };
            }
            Ok(clock)
        })
    }
}
