//! Checks a design's assertions over a waveform, one time step at a time.
//!
//! The changes of a step are gathered first, so their order in the file does not matter. Then each clock that has an
//! edge ticks on the values from before the step.

mod attempts;
mod bind;
mod domain;
mod evaluate;
mod explain;
mod transitions;

use indexmap::IndexMap;
use itertools::Itertools;
use rtlmon_frontend::{Bit, Clock, Design, Diagnostic, Expr, Kind, Message, Result, Schedule, Value};

use crate::{Sink, Verdict, Waveform};
use bind::Binder;
use domain::{Domain, Setup, Unsampled};
use evaluate::{Evaluator, Importer};
use explain::Recent;

#[derive(Debug, Clone, Default)]
pub struct CheckOptions {
    /// The trace's scope that is the design's top.
    pub scope: Option<String>,
    /// Two states, and `disable iff` sampled on the clock.
    pub as_hardware: bool,
    /// How many failures of each assertion to list.
    pub max_failures: usize,
    /// Check only these assertions.
    pub only: Option<Vec<usize>>,
}

/// Something that happens on the cycles on which a condition holds.
#[derive(Debug, Clone)]
pub struct Event {
    pub when: Expr,
    pub label: Message,
}

impl Event {
    fn exprs(&self) -> impl Iterator<Item = Expr> {
        self.label.exprs().chain([self.when])
    }
}

pub struct Report {
    /// One for each of the design's assertions; none for a `restrict`, which no trace is held to.
    pub verdicts: Vec<Option<Verdict>>,
    pub scope: String,
    /// The most cycles of any clock.
    pub cycles: u64,
    /// One unit of the trace's time, in femtoseconds.
    pub timescale: Option<u64>,
    /// Whether the trace is a window of a longer run.
    pub is_window: bool,
    pub warnings: Vec<Diagnostic>,
}

/// A domain with the clock that drives it.
struct Driven<'d> {
    domain: Domain<'d>,
    signal: Expr,
    level: Bit,
    last_edge: Option<u64>,
    /// In units of the trace's time: the period that bounds rely on, and the first that was seen.
    expected_period: Option<u64>,
    first_period: Option<u64>,
    watches: bool,
}

struct Checker<'d, 'a> {
    design: &'d Design<'a>,
    options: &'d CheckOptions,
    domains: Vec<Driven<'d>>,
    unsampled: Unsampled,
    sampled: Vec<Value>,
    settled: Vec<Value>,
    changed: Vec<usize>,
    recent: Recent,
    time: u64,
    steps: u64,
    /// The next changes are first values, not edges.
    is_starting: bool,
    is_recording: bool,
    gaps: u64,
    stops_at_first_period: bool,
}

pub fn check(design: &Design, waveform: Waveform, options: &CheckOptions) -> Result<Report> {
    let all =
        || (0..design.assertions.len()).filter(|&index| design.assertions[index].kind != Kind::Restrict).collect();
    let (timescale, is_window, path) =
        (waveform.header.timescale, !waveform.header.first_cycles.is_empty(), waveform.path.clone());
    let (mut checker, scope, is_cut) =
        Checker::run(design, waveform, options, &options.only.clone().unwrap_or_else(all), None)?;
    let mut report = Report {
        verdicts: vec![None; design.assertions.len()],
        scope,
        cycles: 0,
        timescale,
        is_window,
        warnings: Vec::new(),
    };
    for Driven { domain, .. } in &mut checker.domains {
        if let Some(clock) = design.describe(domain.schedule) {
            if domain.ticks == 0 && !is_window {
                let assertion = domain.monitors[0].assertion;
                let error = assertion.place.error(format!(
                    "{}: its clock, {clock}, never ticks in {}",
                    assertion.name,
                    path.display()
                ));
                return Err(
                    error.help(format!("check --scope, or leave the assertion out with --skip '{}'", assertion.name))
                );
            }
            report.cycles = report.cycles.max(domain.ticks);
        }
        for mut monitor in domain.monitors.drain(..) {
            let (is_pending, is_nonvacuous) =
                (monitor.attempts.is_pending(&mut domain.importer.graph), monitor.attempts.has_engaged);
            report.verdicts[monitor.index] = Some(Verdict { is_pending, is_nonvacuous, ..monitor.verdict });
        }
    }
    if is_cut {
        report.warnings.push(Diagnostic::new(format!(
            "{} seems to be cut short; it is checked up to time {}",
            path.display(),
            checker.time
        )));
    }
    if checker.gaps > 0 {
        let message = format!(
            "{} has {} gap{} from $dumpoff; attempts end at each, and cycles in it are not counted",
            path.display(),
            checker.gaps,
            if checker.gaps == 1 { "" } else { "s" }
        );
        report.warnings.push(Diagnostic::new(message));
    }
    Ok(report)
}

/// The labels of the events in a waveform, each with its cycle of `clock`.
pub fn event_labels(
    design: &Design,
    waveform: Waveform,
    options: &CheckOptions,
    clock: Clock,
    events: &[Event],
) -> Result<Vec<(u64, String)>> {
    let (mut checker, ..) = Checker::run(design, waveform, options, &[], Some((clock, events)))?;
    Ok(checker.domains.swap_remove(0).domain.labels)
}

/// The time between a clock's first two edges, in femtoseconds.
pub fn clock_period(design: &Design, waveform: Waveform, options: &CheckOptions, clock: Clock) -> Result<Option<u64>> {
    let timescale = waveform.header.timescale;
    let (checker, ..) = Checker::run(design, waveform, options, &[], Some((clock, &[])))?;
    Ok(checker.domains[0].first_period.zip(timescale).and_then(|(period, unit)| period.checked_mul(unit)))
}

impl<'d, 'a> Checker<'d, 'a> {
    /// Gives the finished checker, the scope, and whether the file is cut short.
    fn run(
        design: &'d Design<'a>,
        waveform: Waveform,
        options: &'d CheckOptions,
        chosen: &[usize],
        events: Option<(Clock, &'d [Event])>,
    ) -> Result<(Self, String, bool)> {
        let for_events = events
            .iter()
            .flat_map(|(clock, events)| events.iter().flat_map(Event::exprs).chain([clock.signal, clock.enable]));
        let needed =
            design.signals_read(chosen.iter().flat_map(|&index| design.assertions[index].exprs()).chain(for_events));
        let binder = Binder::new(
            design,
            &waveform.header,
            &needed.into_iter().unique().collect_vec(),
            options.scope.as_deref(),
        )?;
        let unsampled = Unsampled { importer: Importer::new(options.as_hardware), evaluator: Evaluator::default() };
        let mut setup = Setup { design, binder, options, slots: IndexMap::new(), unsampled };
        let mut domains: IndexMap<Schedule, Domain> = IndexMap::new();
        if let Some((clock, events)) = events {
            let schedule = Schedule::Clocked(clock);
            domains
                .entry(schedule)
                .or_insert_with(|| Domain::new(schedule, &mut setup))
                .add_events(events, &mut setup)?;
        }
        for &index in chosen {
            let schedule = design.assertions[index].schedule;
            domains
                .entry(schedule)
                .or_insert_with(|| Domain::new(schedule, &mut setup))
                .add_assertion(index, &mut setup)?;
        }
        let drive = |mut domain: Domain<'d>| {
            let first_cycle = design
                .describe(domain.schedule)
                .and_then(|clock| waveform.header.first_cycles.get(&clock).copied())
                .unwrap_or(0);
            (domain.next_cycle, domain.known_ticks) = (first_cycle, (first_cycle > 0).then_some(0));
            let clock = if let Schedule::Clocked(clock) = domain.schedule { Some(clock) } else { None };
            let period = design.periods.iter().find(|period| Some(period.0) == clock).zip(waveform.header.timescale);
            Driven {
                signal: clock.map_or(Expr::FALSE, |clock| setup.import_unsampled(clock.signal)),
                level: Bit::X,
                last_edge: None,
                expected_period: period.map(|(period, unit)| period.1 / unit.max(1)),
                first_period: None,
                watches: domain.watches_between_ticks(),
                domain,
            }
        };
        // Assertions without a clock count the cycles of the first clock, so they come after it.
        let domains = domains
            .into_values()
            .sorted_by_key(|domain| !matches!(domain.schedule, Schedule::Clocked(_)))
            .map(drive)
            .collect();
        let Setup { binder, slots, unsampled, .. } = setup;
        let unknown = slots
            .values()
            .map(|&width| Value::filled(width, if options.as_hardware { Bit::Zero } else { Bit::X }))
            .collect_vec();
        let mut checker = Self {
            design,
            options,
            domains,
            unsampled,
            sampled: unknown.clone(),
            settled: unknown,
            changed: Vec::new(),
            recent: Recent::default(),
            time: 0,
            steps: 0,
            is_starting: true,
            is_recording: true,
            gaps: 0,
            stops_at_first_period: events.is_some_and(|events| events.1.is_empty()),
        };
        let scope = binder.scope;
        let is_cut = waveform.read(&slots.into_keys().collect_vec(), &mut checker)?;
        checker.end_step()?;
        checker.judge_unclocked(Schedule::Final)?;
        if checker.steps == 0 {
            checker.judge_unclocked(Schedule::Continuous)?;
        }
        Ok((checker, scope, is_cut))
    }

    fn end_step(&mut self) -> Result<()> {
        if self.changed.is_empty() || !self.is_recording {
            return Ok(());
        }
        if self.options.as_hardware {
            self.changed.iter().for_each(|&slot| self.settled[slot] = self.settled[slot].two_state());
        }
        self.unsampled.evaluator.invalidate();
        let (mut has_continuous, mut ended_cycle) = (false, None);
        for (position, driven) in self.domains.iter_mut().enumerate() {
            let Schedule::Clocked(clock) = driven.domain.schedule else {
                has_continuous |= driven.domain.schedule == Schedule::Continuous;
                ended_cycle
                    .into_iter()
                    .for_each(|cycle| driven.domain.end_cycle(cycle, self.time, self.options.max_failures));
                continue;
            };
            let level = self.unsampled.bit(driven.signal, &self.settled);
            let (from, to) = if clock.rising { (Bit::Zero, Bit::One) } else { (Bit::One, Bit::Zero) };
            let before = std::mem::replace(&mut driven.level, level);
            if !self.is_starting && before != level && (before == from || level == to) {
                driven.note_edge(self.time, self.design)?;
                ended_cycle = ended_cycle.or((position == 0).then_some(driven.domain.next_cycle));
                driven.domain.tick(
                    self.time,
                    &self.sampled,
                    &self.settled,
                    &mut self.unsampled,
                    &self.recent,
                    self.options.max_failures,
                )?;
            }
            if driven.watches {
                driven.domain.settle(&mut self.unsampled, &self.settled);
            }
        }
        for slot in self.changed.drain(..) {
            self.recent.record(slot, std::mem::replace(&mut self.sampled[slot], self.settled[slot].clone()));
        }
        if has_continuous {
            self.judge_unclocked(Schedule::Continuous)?;
        }
        if self.steps == 0 {
            self.judge_unclocked(Schedule::Initial)?;
        }
        (self.is_starting, self.steps) = (false, self.steps + 1);
        Ok(())
    }

    fn judge_unclocked(&mut self, schedule: Schedule) -> Result<()> {
        let clocked = self.domains.first().filter(|first| matches!(first.domain.schedule, Schedule::Clocked(_)));
        let cycle = clocked.map_or(self.steps, |first| first.domain.next_cycle);
        self.unsampled.evaluator.invalidate();
        for Driven { domain, .. } in self.domains.iter_mut().filter(|driven| driven.domain.schedule == schedule) {
            domain.next_cycle = cycle;
            domain.tick(
                self.time,
                &self.settled,
                &self.settled,
                &mut self.unsampled,
                &self.recent,
                self.options.max_failures,
            )?;
        }
        Ok(())
    }
}

impl Driven<'_> {
    fn note_edge(&mut self, time: u64, design: &Design) -> Result<()> {
        let Some(period) = self.last_edge.replace(time).map(|last| time - last) else { return Ok(()) };
        self.first_period.get_or_insert(period);
        // A period that is not a whole number of units is rounded one way or the other.
        match self.expected_period.filter(|&expected| expected.abs_diff(period) > u64::from(expected > 50)) {
            Some(expected) => {
                let clock = design.describe(self.domain.schedule).unwrap_or_default();
                let error =
                    Diagnostic::new(format!("at time {time}, {clock} has a period of {period} units, not {expected}"));
                Err(error.help("bounds in time need a steady clock; write them in cycles, or state the right period"))
            }
            None => Ok(()),
        }
    }
}

impl Sink for Checker<'_, '_> {
    #[inline]
    fn advance(&mut self, time: u64) -> Result<bool> {
        self.end_step()?;
        self.time = time;
        Ok(!self.stops_at_first_period || self.domains[0].first_period.is_none())
    }

    #[inline]
    fn change(&mut self, slot: usize) -> &mut Value {
        self.changed.push(slot);
        &mut self.settled[slot]
    }

    fn set_recording(&mut self, is_on: bool) -> Result<()> {
        if self.is_recording && !is_on {
            self.end_step()?;
            self.gaps += 1;
            self.is_starting = true;
            for driven in &mut self.domains {
                driven.last_edge = None;
                driven.domain.interrupt();
            }
        }
        self.is_recording = is_on;
        Ok(())
    }
}
