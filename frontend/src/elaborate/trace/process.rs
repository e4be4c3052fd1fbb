//! Processes: when each runs, and which of its edges are clocks.

use itertools::Itertools;
use rtlmon_support::Result;

use super::{Elaborator, EnvId};
use crate::ast::{self, Extent, Statement, StatementKind};
use crate::drivers::{self, DriverGraph, Edge, NetKind, Trigger};
use crate::elaborate::execute::Jumps;
use crate::{Clock, Expr, Schedule};

/// Past this many steps in one process, a loop is not followed further. Such a loop fills a memory.
const LOOP_STEPS: u64 = 100_000;

impl<'a> Elaborator<'a> {
    pub(super) fn begin_process(&mut self, trigger: Trigger, at: Extent) {
        self.tracer().processes.push(drivers::Process {
            at,
            body: at,
            trigger,
        });
        self.tracer().tested.push(Vec::new());
    }

    /// Runs code of the process that was begun last.
    pub(super) fn in_process(&mut self, env: EnvId, run: impl FnOnce(&mut Self)) {
        let process = self.tracer().process();
        let schedule = match self.tracer().processes[process.0 as usize].trigger {
            Trigger::Initial => None,
            // Only the kind of schedule counts, for whether a block's variables keep their values.
            Trigger::Clocked { .. } => Some(Schedule::Clocked(Clock {
                signal: Expr::FALSE,
                rising: true,
                enable: Expr::TRUE,
            })),
            _ => Some(Schedule::Continuous),
        };
        self.as_process(env, Ok(schedule), run);
    }

    pub(super) fn trace_process(&mut self, keyword: &str, statement: &'a Statement, env: EnvId) {
        let (events, body) = match &statement.kind {
            StatementKind::OnEvents(events, body) if keyword != "initial" => {
                (Some(&events[..]), &**body)
            }
            _ => (None, statement),
        };
        let edges = events
            .into_iter()
            .flatten()
            .flat_map(|event| self.edges(event, env))
            .collect_vec();

        // A delay after an event control stands for that of a gate.
        let is_delay = |token: u32| events.is_some() && self.syntax.tokens[token as usize].is("#");
        let wait_in = |inner| {
            self.relevance
                .wait_in(inner)
                .or_else(|| self.relevance.waiting_call_in(inner))
        };
        let waits = body
            .descendants()
            .into_iter()
            .filter_map(wait_in)
            .any(|token| !is_delay(token));

        let trigger = match keyword {
            _ if !edges.is_empty() => Trigger::Clocked {
                clocks: edges,
                resets: Vec::new(),
            },
            _ if waits => Trigger::Unknown,
            "initial" => Trigger::Initial,
            "always_latch" => Trigger::Latch,
            _ => Trigger::Combinational,
        };

        self.begin_process(trigger, statement.at);
        self.tracer()
            .processes
            .last_mut()
            .expect("it has just begun")
            .body = body.at;

        self.in_process(env, |this| match waits {
            true => this.trace_unreadable(body, env),
            false => {
                _ = this.execute(body, env, &mut Jumps::default());
                this.note_latch();
            }
        });
        if waits {
            self.trace_inner_clocks(body, env);
        }
    }

    /// The edges that a process waits for further down are clocks too.
    fn trace_inner_clocks(&mut self, body: &'a Statement, env: EnvId) {
        for inner in body.descendants() {
            let StatementKind::OnEvents(events, _) = &inner.kind else {
                continue;
            };

            let clocks = events
                .iter()
                .flat_map(|event| self.edges(event, env))
                .collect_vec();
            if clocks.len() > 1 || self.repeats_in(body, inner) && !clocks.is_empty() {
                self.begin_process(
                    Trigger::Clocked {
                        clocks,
                        resets: Vec::new(),
                    },
                    inner.at,
                );
            }
        }
    }

    /// A single wait for an edge is as likely to be for the end of a reset.
    fn repeats_in(&self, body: &Statement, wait: &Statement) -> bool {
        let is_loop = |outer: &&Statement| {
            matches!(
                outer.kind,
                StatementKind::Loop { .. } | StatementKind::Repeat(..)
            )
        };
        body.descendants()
            .into_iter()
            .filter(is_loop)
            .any(|outer| outer.at.contains(wait.at))
    }

    fn edges(&mut self, event: &'a ast::Event, env: EnvId) -> Vec<Edge> {
        let at = event.signal.at;
        let Some(keyword) = &event.edge else {
            // The name of a clocking block.
            let clock = self.clock_named(&event.signal, env).ok().flatten();
            return clock
                .into_iter()
                .map(|clock| Edge {
                    signal: clock.signal,
                    rising: clock.rising,
                    at,
                })
                .collect();
        };

        let whole = match self.value(&event.signal, env) {
            Ok(value) => value.expr,
            Err(_) => self.opaque(1, at, env),
        };
        let signal = self.graph().slice(whole, 0, 1);
        let directions = [("negedge", true), ("posedge", false)]
            .into_iter()
            .filter(|(other, _)| keyword != other);
        directions
            .map(|(_, rising)| Edge { signal, rising, at })
            .collect()
    }

    /// Logic that has but one assignment to a variable, under a condition, keeps the value
    /// otherwise.
    fn note_latch(&mut self) {
        let written = self
            .path
            .variables()
            .map(|(env, name)| (self.env(env).scope, name.clone()))
            .collect_vec();
        let tracer = self.tracer();
        let process = tracer.process();

        let keeps = |(scope, name): (Option<_>, _)| {
            let net = scope.and_then(|scope| tracer.by_name.get(&(super::block_of(scope), name)));
            let drivers = net
                .into_iter()
                .flat_map(|net| &tracer.nets[net.index()].drivers);
            let own = drivers.filter(|driver| driver.process == process);
            own.exactly_one()
                .is_ok_and(|only| only.condition != Expr::TRUE)
        };
        let is_latch = written.into_iter().any(keeps);

        let trigger = &mut tracer.processes[process.0 as usize].trigger;
        if is_latch && *trigger == Trigger::Combinational {
            *trigger = Trigger::Latch;
        }
    }

    /// The condition of an `if` or a loop, which may be opaque.
    pub(in crate::elaborate) fn trace_condition(
        &mut self,
        written: &'a ast::Expr,
        env: EnvId,
    ) -> Expr {
        let truth = self
            .truth(written, env)
            .unwrap_or_else(|_| self.opaque(1, written.at, env));
        self.note_tested(truth);
        self.graph().holds(truth)
    }

    pub(in crate::elaborate) fn note_tested(&mut self, condition: Expr) {
        let Some(tested) = self
            .tracer
            .as_mut()
            .and_then(|tracer| tracer.tested.last_mut())
        else {
            return;
        };
        if self.design.graph.value(condition).is_none() {
            tested.push(condition);
        }
    }

    /// A function that is costly and is called for every bit, as for the masks of a CRC, is opaque
    /// after a few calls.
    pub(in crate::elaborate) fn check_call_budget(
        &self,
        function: &ast::Function,
        at: Extent,
    ) -> Result<()> {
        let spent = self
            .tracer
            .as_ref()
            .and_then(|tracer| tracer.call_steps.get(&std::ptr::from_ref(function)));
        match spent {
            Some(&spent) if spent > LOOP_STEPS && self.process.is_some() => {
                Err(self.error(at, "this call is not followed"))
            }
            _ => Ok(()),
        }
    }

    pub(in crate::elaborate) fn charge_call(&mut self, function: &ast::Function, steps: u64) {
        if let Some(tracer) = self
            .tracer
            .as_mut()
            .filter(|_| steps > crate::elaborate::CHEAP_CALL)
        {
            *tracer.call_steps.entry(function).or_default() += steps;
        }
    }

    pub(in crate::elaborate) fn check_loop_steps(&self, at: Extent) -> Result<()> {
        let is_too_long = self.is_tracing() && self.steps > LOOP_STEPS;
        if is_too_long {
            Err(self.error(at, "this loop is not followed to its end"))
        } else {
            Ok(())
        }
    }
}

/// Of several edges of one process, those whose level it tests are resets.
pub(super) fn tell_resets_from_clocks(drivers: &mut DriverGraph, tested: &[Vec<Expr>]) {
    for (index, conditions) in tested.iter().enumerate() {
        let Trigger::Clocked { clocks: edges, .. } = &drivers.processes[index].trigger else {
            continue;
        };
        if edges.len() < 2 {
            continue;
        }

        // A reset is tested before all else. A later test may be of the clock itself.
        let mut clocks = edges.clone();
        let mut resets = Vec::new();
        for &condition in conditions {
            let is_tested = |edge: &Edge| tests(drivers, condition, edge);
            if clocks.len() > 1 && !clocks.iter().all(is_tested) {
                resets.extend(clocks.extract_if(.., |edge| is_tested(edge)));
            }
        }
        drivers.processes[index].trigger = Trigger::Clocked { clocks, resets };
    }
}

fn tests(drivers: &DriverGraph, condition: Expr, edge: &Edge) -> bool {
    let wire = drivers.origin(edge.signal, 0);
    let is_wire =
        |expr: Expr| drivers.graph.width(expr) == 1 && drivers.origin(expr, 0).is_same_wire(wire);

    // The test may be of a wire that joins several resets, or may not be readable.
    let behind = |expr: Expr| match drivers.net_of(expr) {
        Some(net) if matches!(drivers[net].kind, NetKind::Opaque(_)) => drivers.reads(net),
        Some(_) => drivers.graph.cone([drivers.origin(expr, 0).expr]),
        None => Vec::new(),
    };
    drivers
        .graph
        .cone([condition])
        .into_iter()
        .any(|expr| is_wire(expr) || behind(expr).into_iter().any(is_wire))
}
