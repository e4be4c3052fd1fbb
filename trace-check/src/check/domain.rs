//! The assertions and events that share one clock.

use std::ops::Range;

use indexmap::IndexMap;
use itertools::Itertools;
use rtlmon_automata::Failure;
use rtlmon_frontend::{Expr, Schedule};
use rtlmon_support::{Diagnostic, Result};
use rustc_hash::FxHashMap;

use super::Event;
use super::clock::Pulse;
use super::column::Column;
use super::evaluate::{Context, Evaluator};
use super::history::History;
use super::import::Importer;
use super::monitor::{Disable, Monitor, Round};
use super::sample::Ticks;
use super::since::Since;
use super::table::{Follower, Scratch};

/// What gives a `.triggered` node its values.
pub(super) enum Trigger {
    Since(Since),
    Sequence(Box<Follower>),
}

/// What a `SinceLastTick` node needs.
pub(super) struct Watch {
    /// Its operand among the unsampled expressions.
    pub between: Expr,
    pub has_held: bool,
}

/// The unsampled expressions on each time step of a window.
pub(super) struct Steps<'s> {
    pub settled: Context<'s>,
    pub sampled: Context<'s>,
}

/// How an assertion without a clock numbers its cycles: by the first clock, or else by the steps
/// with changes.
pub(super) struct Calendar<'c> {
    /// The number before the window.
    pub first: u64,
    pub ticks: &'c Ticks,
    pub has_clock: bool,
}

pub(super) struct Domain<'d> {
    pub schedule: Schedule,
    pub pulse: Option<Pulse>,
    pub importer: Importer,
    evaluator: Evaluator,
    pub monitors: Vec<Monitor<'d>>,
    /// Inner sequences come first.
    pub triggers: IndexMap<Expr, Trigger>,
    pub watches: IndexMap<Expr, Watch>,
    pub events: &'d [Event],
    /// The labels of the latest events, each with its cycle.
    pub labels: Vec<(u64, String)>,
    pub history: History,
    /// The ticks of this window.
    pub ticks: Ticks,
    pub next_cycle: u64,
    pub tick_count: u64,
    /// The ticks since the record began, if that was in the middle of a run.
    pub known_ticks: Option<u64>,
    /// Which of a file's traces this is, if it has several.
    pub trace: Option<u64>,
    scratch: Scratch,
    spare: Column,
}

/// Joins ranges that touch.
fn merged(ranges: impl Iterator<Item = Range<usize>>) -> Vec<Range<usize>> {
    let mut merged: Vec<Range<usize>> = Vec::new();
    for range in ranges {
        match merged.last_mut().filter(|last| last.end == range.start) {
            Some(last) => last.end = range.end,
            None => merged.push(range),
        }
    }
    merged
}

/// The positions on which a one-bit column is 1. Mostly there are none.
fn holding(column: &Column) -> impl Iterator<Item = usize> {
    let has_any = column.bits().iter().fold(0, |any, bits| any | bits) != 0;
    (0..if has_any { column.ticks() } else { 0 }).filter(|&at| column.holds(at))
}

/// The runs of ticks that a condition disables. An empty one ends the attempts between two ticks.
fn cuts(
    disable: Disable,
    pulse: Option<&Pulse>,
    ticks: &Ticks,
    steps: &mut Steps,
    context: &mut Context,
) -> Vec<Range<usize>> {
    let of_step = |step: usize| ticks.counts[step] as usize..ticks.counts[step + 1] as usize;
    match (disable, pulse) {
        (Disable::OnEdges(condition), Some(pulse)) => {
            let edges = if pulse.enable == Expr::TRUE {
                ticks
            } else {
                &pulse.edges
            };
            let values = if pulse.signal.is_some() {
                &mut steps.sampled
            } else {
                &mut steps.settled
            };
            merged(
                holding(values.column(condition))
                    .filter(|&step| edges.has(step))
                    .map(of_step),
            )
        }
        (Disable::Always(condition) | Disable::OnEdges(condition), _) => {
            merged(holding(steps.settled.column(condition)).map(of_step))
        }
        (Disable::WithSampled([current, sampled]), _) => {
            let holding = holding(steps.settled.column(current))
                .merge(holding(steps.sampled.column(sampled)));
            merged(holding.dedup().map(of_step))
        }
        (Disable::OnTicks(condition), _) => {
            merged(holding(context.column(condition)).map(|tick| tick..tick + 1))
        }
        (Disable::Never, _) => Vec::new(),
    }
}

impl<'d> Domain<'d> {
    pub fn new(schedule: Schedule, pulse: Option<Pulse>, importer: Importer) -> Self {
        Self {
            schedule,
            pulse,
            importer,
            evaluator: Evaluator::default(),
            monitors: Vec::new(),
            triggers: IndexMap::new(),
            watches: IndexMap::new(),
            events: &[],
            labels: Vec::new(),
            history: History::default(),
            ticks: Ticks::default(),
            next_cycle: 0,
            tick_count: 0,
            known_ticks: None,
            trace: None,
            scratch: Scratch::default(),
            spare: Column::default(),
        }
    }

    /// Makes the waves that are owed, with however few cycles after the failure.
    pub fn draw_now(&mut self) {
        self.monitors
            .iter_mut()
            .for_each(|monitor| monitor.draw(&self.history, u64::MAX));
    }

    /// Ends every attempt, because part of the run was not recorded.
    pub fn interrupt(&mut self) {
        self.draw_now();
        self.history.clear();
        self.monitors
            .iter_mut()
            .for_each(|monitor| monitor.follower.clear());
        for trigger in self.triggers.values_mut() {
            match trigger {
                Trigger::Since(since) => since.clear(),
                Trigger::Sequence(follower) => follower.clear(),
            }
        }
        self.pulse.iter_mut().for_each(Pulse::interrupt);
        self.known_ticks = Some(0);
    }

    /// Notes what is pending at the end of a trace, and makes ready for another.
    pub fn end_trace(&mut self) {
        for monitor in &mut self.monitors {
            let since = monitor.follower.pending_since(&mut self.importer.graph);
            monitor.verdict.is_pending |= since.is_some();
            monitor.verdict.pending_since = monitor
                .verdict
                .pending_since
                .or(since.filter(|_| self.pulse.is_some()));
            monitor.verdict.is_nonvacuous = monitor.follower.attempts.has_engaged;
        }
        self.interrupt();
        self.evaluator.restart(&self.importer.graph);
        (self.next_cycle, self.known_ticks) = (0, None);
    }

    /// Judges a window, whose ticks have been chosen. Only a domain without a clock has a calendar.
    pub fn run(
        &mut self,
        steps: &mut Steps,
        calendar: Option<&Calendar>,
        max_failures: usize,
    ) -> Result<()> {
        let window = steps.settled.samples.window;
        let ticks = &self.ticks;
        let first_cycle = self.next_cycle;
        let has_edges = self
            .pulse
            .as_ref()
            .is_some_and(|pulse| pulse.signal.is_some());

        let samples = if has_edges {
            ticks.sampled(window)
        } else {
            ticks.settled(window)
        };
        let Importer { graph, copies } = &mut self.importer;
        let context = &mut self.evaluator.enter(graph, samples);

        for (&node, trigger) in &mut self.triggers {
            self.spare.reset(1, samples.ticks);
            match trigger {
                Trigger::Since(since) => since.run(context, &mut self.spare),
                Trigger::Sequence(follower) => {
                    self.scratch.reset(samples.ticks);
                    let run = follower.run(
                        0..samples.ticks,
                        first_cycle,
                        false,
                        &mut self.scratch,
                        context,
                    );
                    run.map_err(|_| Diagnostic::new("a `.triggered` sequence is too complex"))?;
                    self.spare
                        .bits_mut()
                        .iter_mut()
                        .zip(&self.scratch.fired)
                        .for_each(|(bits, &fired)| *bits = fired.into());
                }
            }

            context.provide(node, &mut self.spare);
        }

        for (&node, watch) in &mut self.watches {
            self.spare.reset(1, 0);
            let holds = &mut self.spare.0[0].bits;
            context
                .column(context.graph[node].operands[0])
                .truths(holds);
            holds.push(0);
            holds[0] |= u64::from(watch.has_held);
            holding(steps.settled.column(watch.between))
                .for_each(|step| holds[ticks.counts[step + 1] as usize] = 1);
            watch.has_held = holds.pop() == Some(1);
            context.provide(node, &mut self.spare);
        }

        let time_of = |tick: usize| window.times()[ticks.steps[tick] as usize];
        let failure = |tick: usize, start: u64| {
            let own = calendar.map(|calendar| calendar.cycle_after(ticks.steps[tick] as usize));
            let (cycle, start) =
                own.map_or((first_cycle + tick as u64, start), |cycle| (cycle, cycle));
            Failure {
                cycle,
                start_cycle: Some(start),
                time: time_of(tick),
                seed: self.trace,
            }
        };

        let listed = if calendar.is_some() { 0 } else { max_failures };
        let round = &mut Round {
            context,
            scratch: &mut self.scratch,
            copies,
            first_cycle,
            failure: &failure,
            max_failures: listed,
        };

        let mut known_cuts = FxHashMap::default();
        for monitor in &mut self.monitors {
            let find_cuts = || {
                cuts(
                    monitor.disable,
                    self.pulse.as_ref(),
                    ticks,
                    steps,
                    round.context,
                )
            };

            let cuts = known_cuts.entry(monitor.disable).or_insert_with(find_cuts);
            let warm_up = self
                .known_ticks
                .map_or(0, |known| monitor.history.saturating_sub(known));
            monitor.run(warm_up.min(samples.ticks as u64) as usize, cuts, round)?;

            match calendar {
                Some(calendar) => calendar.count(
                    monitor,
                    ticks,
                    &round.scratch.fired,
                    window.times(),
                    max_failures,
                ),
                None => {
                    monitor.verdict.count += u64::from(
                        round
                            .scratch
                            .fired
                            .iter()
                            .map(|&fired| u32::from(fired))
                            .sum::<u32>(),
                    )
                }
            }
        }

        let mut happenings = Vec::new();
        for (position, event) in self.events.iter().enumerate() {
            happenings
                .extend(holding(context.column(copies[&event.when])).map(|tick| (tick, position)));
        }

        happenings.sort_unstable();
        for (tick, position) in happenings {
            context.go_to(tick);
            let label = self.events[position]
                .label
                .render(Some(time_of(tick)), |expr| {
                    Some(context.value(copies[&expr]))
                });
            self.labels.push((first_cycle + tick as u64, label));
        }

        let count = samples.ticks as u64;
        if count > 0 && self.monitors.iter().any(Monitor::is_drawn) {
            let owed = self
                .monitors
                .iter()
                .filter_map(|monitor| monitor.owed_wave)
                .min();
            self.history.record(first_cycle, time_of, owed, context);
            self.monitors
                .iter_mut()
                .for_each(|monitor| monitor.draw(&self.history, first_cycle + count));
        }

        context.finish();
        (self.next_cycle, self.tick_count) = (first_cycle + count, self.tick_count + count);
        self.known_ticks = self.known_ticks.map(|known| known + count);
        Ok(())
    }
}

impl Calendar<'_> {
    /// The cycle that is under way once a step has settled.
    fn cycle_after(&self, step: usize) -> u64 {
        self.first + u64::from(self.ticks.counts[step + usize::from(self.has_clock)])
    }

    /// An assertion without a clock fails when it turns false, and on each cycle at whose end it
    /// still is.
    fn count(
        &self,
        monitor: &mut Monitor,
        own: &Ticks,
        fired: &[u8],
        times: &[u64],
        max_failures: usize,
    ) {
        if !monitor.is_firing && !fired.contains(&1) {
            return;
        }

        for (step, &time) in times.iter().enumerate() {
            let failure = |cycle| Failure {
                cycle,
                start_cycle: Some(cycle),
                time,
                seed: None,
            };
            if monitor.is_firing && self.has_clock && self.ticks.has(step) {
                monitor.record(failure(self.cycle_after(step) - 1), max_failures);
            }

            if own.has(step) {
                let fires = fired[own.counts[step] as usize] != 0;
                if fires && !monitor.is_firing {
                    monitor.record(failure(self.cycle_after(step)), max_failures);
                }
                monitor.is_firing = fires && monitor.assertion.schedule == Schedule::Continuous;
            }
        }
    }
}
