//! The assertions and events that share one clock.

use std::collections::VecDeque;

use itertools::Itertools;
use rtlmon_frontend::{Assertion, Bit, Design, Diagnostic, Expr, Kind, Op, Property, Result, Schedule, Value};
use rtlmon_monitor_gen::automaton::{Automaton, Goal, Split, TooLarge};

use super::attempts::Attempts;
use super::bind::Binder;
use super::evaluate::{Context, Evaluator, Importer, Slots};
use super::explain::{CYCLES_SHOWN, Recent, explain};
use super::{CheckOptions, Event};
use crate::{Failure, Verdict};

/// What is judged on every time step, on its settled values.
pub(super) struct Unsampled {
    pub importer: Importer,
    pub evaluator: Evaluator,
}

impl Unsampled {
    pub fn bit(&mut self, expr: Expr, slots: &[Value]) -> Bit {
        self.evaluator.value(&self.importer.graph, expr, slots).bit(0)
    }
}

/// What building a domain needs.
pub(super) struct Setup<'s, 'h, 'd, 'a> {
    pub design: &'d Design<'a>,
    pub binder: Binder<'h, 'd, 'a>,
    pub options: &'s CheckOptions,
    pub slots: Slots,
    pub unsampled: Unsampled,
}

impl Setup<'_, '_, '_, '_> {
    fn import(&mut self, importer: &mut Importer, expr: Expr) -> Option<Expr> {
        importer.import(expr, self.design, &self.binder, &mut self.slots)
    }

    pub fn import_unsampled(&mut self, expr: Expr) -> Expr {
        self.unsampled
            .importer
            .import(expr, self.design, &self.binder, &mut self.slots)
            .expect("the binder found every signal")
    }
}

pub(super) struct Monitor<'d> {
    pub index: usize,
    pub assertion: &'d Assertion,
    pub attempts: Attempts,
    pub verdict: Verdict,
    /// The disable condition, among the domain's expressions or among the unsampled ones.
    disable: (Expr, bool),
    /// How many ticks it looks back. After a gap in the record, no attempt starts until they have passed.
    history: u64,
    last_fired: Option<u64>,
    /// It has no clock, and fired on the last values.
    is_firing: bool,
}

pub(super) struct Domain<'d> {
    pub schedule: Schedule,
    pub importer: Importer,
    evaluator: Evaluator,
    pub monitors: Vec<Monitor<'d>>,
    enable: Expr,
    /// Each `.triggered` node with the attempts of its sequence, inner ones first.
    triggers: Vec<(Expr, Attempts)>,
    /// Each `SinceLastTick` node, its operand among the unsampled expressions, and whether that has held.
    watches: Vec<(Expr, Expr, bool)>,
    events: &'d [Event],
    /// The labels of the events so far, each with its cycle.
    pub labels: Vec<(u64, String)>,
    pub next_cycle: u64,
    pub ticks: u64,
    /// The ticks since the record began, if that was in the middle of a run.
    pub known_ticks: Option<u64>,
    /// The last ticks, as positions in the log of changes.
    recent: VecDeque<u64>,
}

fn too_large(assertion: &Assertion) -> Diagnostic {
    let error =
        assertion.place.error(format!("{}: an attempt has more alternatives than can be followed", assertion.name));
    error.help(format!("simplify its nested `or`, `iff` and `until`, or pass --skip '{}'", assertion.name))
}

impl Monitor<'_> {
    /// Counts a cycle once. Says whether this is the first failure.
    fn record(&mut self, failure: Failure, max_failures: usize) -> bool {
        if self.last_fired.replace(failure.cycle) == Some(failure.cycle) {
            return false;
        }
        let (verdict, is_failure) = (&mut self.verdict, !self.assertion.kind.is_cover());
        verdict.count += 1;
        verdict.failures.extend((is_failure && verdict.failures.len() < max_failures).then_some(failure));
        is_failure && verdict.count == 1
    }
}

impl<'d> Domain<'d> {
    /// An assertion without a clock fails when it turns false, and on each cycle at whose end it still is.
    pub fn end_cycle(&mut self, cycle: u64, time: u64, max_failures: usize) {
        for monitor in self.monitors.iter_mut().filter(|monitor| monitor.is_firing) {
            monitor.record(Failure { cycle, start_cycle: Some(cycle), time, seed: None }, max_failures);
        }
    }

    pub fn new(schedule: Schedule, setup: &mut Setup<'_, '_, 'd, '_>) -> Self {
        let mut this = Self {
            schedule,
            importer: Importer::new(setup.options.as_hardware),
            evaluator: Evaluator::default(),
            monitors: Vec::new(),
            enable: Expr::TRUE,
            triggers: Vec::new(),
            watches: Vec::new(),
            events: &[],
            labels: Vec::new(),
            next_cycle: 0,
            ticks: 0,
            known_ticks: None,
            recent: VecDeque::new(),
        };
        if let Schedule::Clocked(clock) = schedule {
            this.enable = setup.import(&mut this.importer, clock.enable).unwrap_or(Expr::TRUE);
        }
        this
    }

    /// Imports expressions, and sets up the nodes among them that follow a sequence or watch between ticks.
    fn prepare(&mut self, exprs: Vec<Expr>, setup: &mut Setup) -> Result<(), TooLarge> {
        let design = setup.design;
        for expr in design.graph.cone(exprs) {
            let copy = setup.import(&mut self.importer, expr).expect("the binder found every signal");
            match design.graph[expr].op {
                Op::Triggered(sequence) if self.triggers.iter().all(|trigger| trigger.0 != copy) => {
                    let sequence = &design.sequences[sequence as usize];
                    self.prepare(sequence.exprs(), setup)?;
                    let attempts = self.attempts(Goal::Match(sequence), false)?;
                    self.triggers.push((copy, attempts));
                }
                Op::SinceLastTick if !setup.options.as_hardware && self.watches.iter().all(|watch| watch.0 != copy) => {
                    // What looks at earlier ticks has no value between them.
                    let operand = design.graph[expr].operands[0];
                    let between = if design.history([operand]) == Some(0) {
                        setup.import_unsampled(operand)
                    } else {
                        Expr::FALSE
                    };
                    self.watches.push((copy, between, false));
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn attempts(&mut self, goal: Goal, needs_starts: bool) -> Result<Attempts, TooLarge> {
        let (graph, copy_of) = self.importer.parts();
        Ok(Attempts::new(Automaton::new(goal, graph, &copy_of)?, needs_starts))
    }

    pub fn add_assertion(&mut self, index: usize, setup: &mut Setup<'_, '_, 'd, '_>) -> Result<()> {
        let (design, assertion) = (setup.design, &setup.design.assertions[index]);
        self.prepare(assertion.exprs(), setup).map_err(|_| too_large(assertion))?;
        let shown = assertion.terms.iter().flat_map(|term| &term.probes).map(|probe| probe.expr);
        for optional in shown.chain(assertion.message.iter().flat_map(|message| message.exprs())) {
            setup.import(&mut self.importer, optional);
        }
        let goal = match (assertion.kind, &assertion.property) {
            (Kind::CoverSequence, Property::Sequence { sequence, .. }) => Goal::Match(sequence),
            (Kind::Cover | Kind::CoverSequence, property) => Goal::Success(property),
            (_, property) => Goal::Failure(property, Split::Never),
        };
        let attempts = self.attempts(goal, !assertion.kind.is_cover()).map_err(|_| too_large(assertion))?;
        let is_sampled = setup.options.as_hardware || design.history([assertion.disable]) != Some(0);
        let disable = match self.importer.copy_of(assertion.disable).filter(|_| is_sampled) {
            Some(sampled) => (sampled, true),
            None => (setup.import_unsampled(assertion.disable), false),
        };
        let history = design.history(assertion.exprs()).unwrap_or(1);
        self.monitors.push(Monitor {
            index,
            assertion,
            attempts,
            verdict: Verdict::default(),
            disable,
            history,
            last_fired: None,
            is_firing: false,
        });
        Ok(())
    }

    pub fn add_events(&mut self, events: &'d [Event], setup: &mut Setup) -> Result<()> {
        self.events = events;
        self.prepare(events.iter().flat_map(Event::exprs).collect_vec(), setup)
            .map_err(|_| Diagnostic::new("an event is too complex"))
    }

    /// Ends every attempt, because part of the run was not recorded.
    pub fn interrupt(&mut self) {
        self.monitors.iter_mut().for_each(|monitor| monitor.attempts.clear());
        self.triggers.iter_mut().for_each(|trigger| trigger.1.clear());
        self.known_ticks = Some(0);
        self.recent.clear();
    }

    /// Whether anything must be looked at on time steps without a tick.
    pub fn watches_between_ticks(&self) -> bool {
        !self.watches.is_empty()
            || self.monitors.iter().any(|monitor| !monitor.disable.1 && monitor.disable.0 != Expr::FALSE)
    }

    /// Looks at the settled values of a time step, after any tick in it.
    pub fn settle(&mut self, unsampled: &mut Unsampled, settled: &[Value]) {
        for monitor in self.monitors.iter_mut().filter(|monitor| !monitor.disable.1) {
            if unsampled.bit(monitor.disable.0, settled) == Bit::One {
                monitor.attempts.clear();
            }
        }
        for (_, condition, has_held) in &mut self.watches {
            *has_held |= unsampled.bit(*condition, settled) == Bit::One;
        }
    }

    /// An edge of the clock. `sampled` are the values from before the time step, and `settled` those after it.
    pub fn tick(
        &mut self,
        time: u64,
        sampled: &[Value],
        settled: &[Value],
        unsampled: &mut Unsampled,
        recent: &Recent,
        max_failures: usize,
    ) -> Result<()> {
        self.evaluator.extend(&self.importer.graph);
        self.evaluator.invalidate();
        let mut context = Context { graph: &mut self.importer.graph, evaluator: &mut self.evaluator, slots: sampled };
        if !context.holds(self.enable) {
            let disabled =
                self.monitors.iter_mut().filter(|monitor| monitor.disable.1 && context.holds(monitor.disable.0));
            disabled.for_each(|monitor| monitor.attempts.clear());
            return Ok(());
        }
        let cycle = self.next_cycle;
        for (node, attempts) in &mut self.triggers {
            let fired = attempts
                .tick(Some(cycle), &mut context)
                .map_err(|_| Diagnostic::new("a `.triggered` sequence is too complex"))?;
            context.evaluator.set(*node, Value::new(1, fired.is_some().into()));
        }
        for (node, _, has_held) in &mut self.watches {
            let holds = std::mem::take(has_held) | context.holds(context.graph[*node].operands[0]);
            context.evaluator.set(*node, Value::new(1, holds.into()));
        }
        if self.recent.len() == CYCLES_SHOWN {
            self.recent.pop_front();
        }
        self.recent.push_back(recent.position());
        let mut unexplained = Vec::new();
        for (position, monitor) in self.monitors.iter_mut().enumerate() {
            let (disable, is_sampled) = monitor.disable;
            if disable != Expr::FALSE
                && if is_sampled { context.holds(disable) } else { unsampled.bit(disable, settled) == Bit::One }
            {
                monitor.attempts.clear();
                continue;
            }
            let new = self.known_ticks.is_none_or(|known| known >= monitor.history).then_some(cycle);
            let fired = monitor.attempts.tick(new, &mut context).map_err(|_| too_large(monitor.assertion))?;
            let was_firing =
                self.schedule == Schedule::Continuous && std::mem::replace(&mut monitor.is_firing, fired.is_some());
            let Some(fired) = fired.filter(|_| !was_firing) else { continue };
            let failure = Failure { cycle, start_cycle: Some(fired.start), time, seed: None };
            if monitor.record(failure, max_failures) {
                unexplained.push((position, failure, fired));
            }
        }
        for (position, failure, fired) in unexplained {
            let rows = if matches!(self.schedule, Schedule::Clocked(_)) {
                recent.snapshots(&self.recent, sampled)
            } else {
                Vec::new()
            };
            let monitor = &mut self.monitors[position];
            monitor.verdict.explanation =
                Some(explain(monitor, failure, fired, &mut self.importer, &mut self.evaluator, sampled, &rows));
        }
        for event in self.events {
            let mut value =
                |expr| Some(self.evaluator.value(&self.importer.graph, self.importer.copy_of(expr)?, sampled).clone());
            if value(event.when).is_some_and(|when| when.is_true()) {
                self.labels.push((cycle, event.label.render(Some(time), value)));
            }
        }
        self.evaluator.remember(&self.importer.graph, sampled);
        (self.next_cycle, self.ticks, self.known_ticks) =
            (cycle + 1, self.ticks + 1, self.known_ticks.map(|known| known + 1));
        Ok(())
    }
}
