//! Takes blocks of time steps, and hands each domain its ticks.

use indexmap::IndexMap;
use itertools::Itertools;
use rtlmon_automata::Verdict;
use rtlmon_frontend::{Assertion, AssertionId, Bit, Clock, Design, Graph, Schedule, Value};
use rtlmon_support::{Diagnostic, Result};

use super::bind::Binder;
use super::clock::Unsteady;
use super::domain::{Calendar, Domain, Steps};
use super::evaluate::{self, Evaluator};
use super::import::Importer;
use super::monitor::Monitor;
use super::sample::{Ticks, Window};
use super::setup::Setup;
use super::{CheckOptions, Event};
use crate::{Block, Header, Wanted};

/// The columns of a window should stay in a core's cache, and each must be long enough to repay its
/// set-up.
const WINDOW_WORDS: usize = 1 << 19;
const FEWEST_STEPS: usize = 16;
const MOST_STEPS: usize = 2_048;

pub(crate) struct Checker<'h, 'd, 'a> {
    design: &'d Design<'a>,
    options: &'d CheckOptions,
    pub(super) binder: Binder<'h, 'd, 'a>,
    pub wanted: Vec<Wanted>,
    /// Those with a clock come first.
    pub(super) domains: Vec<Domain<'d>>,
    /// The unsampled expressions, as they are after each step and before it.
    unsampled: [(Graph, Evaluator); 2],
    /// Each slot's value before the next block.
    values: Vec<Value>,
    window_steps: usize,
    every_step: Ticks,
    /// The steps of a window in which something changes, if an assertion has no clock.
    changing: Ticks,
    changing_count: u64,
    /// The next changes are first values, not edges.
    is_starting: bool,
    pub(super) rows_are_cycles: bool,
    pub(super) gaps: u64,
    pub(super) time: u64,
}

impl<'h, 'd, 'a> Checker<'h, 'd, 'a> {
    pub fn new(
        design: &'d Design<'a>,
        header: &'h Header,
        options: &'d CheckOptions,
        chosen: &[AssertionId],
        events: Option<(Clock, &'d [Event])>,
    ) -> Result<Self> {
        let assertions = || chosen.iter().map(|&index| &design.assertions[index]);
        let clock_of = |schedule| {
            if let Schedule::Clocked(clock) = schedule {
                Some(clock)
            } else {
                None
            }
        };

        let clocks = events
            .map(|events| events.0)
            .into_iter()
            .chain(assertions().filter_map(|assertion| clock_of(assertion.schedule)));
        let clocks = clocks.unique().collect_vec();
        let of_events = events
            .iter()
            .flat_map(|events| events.1)
            .flat_map(Event::exprs);

        let of_assertions = assertions().flat_map(|assertion| {
            assertion
                .property
                .exprs()
                .into_iter()
                .chain([assertion.disable])
        });

        let data = design.signals_read(
            of_assertions
                .chain(of_events)
                .chain(clocks.iter().map(|clock| clock.enable)),
        );
        let (binder, rows_are_cycles) =
            Binder::for_clocks(design, header, data, &clocks, options.scope.as_deref())?;

        let unsampled = Importer::new(options.as_hardware);
        let mut setup = Setup {
            design,
            binder: &binder,
            options,
            slots: IndexMap::new(),
            unsampled,
            rows_are_cycles,
        };

        let mut domains = IndexMap::new();
        for schedule in clocks
            .iter()
            .map(|&clock| Schedule::Clocked(clock))
            .chain(assertions().map(|assertion| assertion.schedule))
            .unique()
        {
            let mut domain = setup.domain(schedule)?;
            let first_cycle = design
                .describe(schedule)
                .and_then(|clock| header.first_cycles.get(&clock).copied())
                .unwrap_or(0);
            (domain.next_cycle, domain.known_ticks) = (first_cycle, (first_cycle > 0).then_some(0));
            let period = design
                .periods
                .iter()
                .find(|period| Some(period.0) == clock_of(schedule))
                .zip(header.timescale);
            domain.pulse.iter_mut().for_each(|pulse| {
                pulse.expected_period = period.map(|(period, unit)| period.1 / unit.max(1))
            });
            domains.insert(schedule, domain);
        }

        events
            .into_iter()
            .try_for_each(|(_, events)| setup.add_events(&mut domains[0], events))?;
        chosen.iter().try_for_each(|&index| {
            setup.add_assertion(&mut domains[&design.assertions[index].schedule], index)
        })?;

        let Setup {
            slots, unsampled, ..
        } = setup;
        let wanted = slots.into_values().collect_vec();
        let domains = domains.into_values().collect_vec();
        let words: usize = domains
            .iter()
            .map(|domain| &domain.importer.graph)
            .chain([&unsampled.graph])
            .map(evaluate::size)
            .sum();

        Ok(Self {
            design,
            options,
            binder,
            values: wanted
                .iter()
                .map(|wanted| Value::filled(wanted.ty.width, Bit::X))
                .collect(),
            wanted,
            domains,
            unsampled: [unsampled.graph.clone(), unsampled.graph]
                .map(|graph| (graph, Evaluator::default())),
            window_steps: (WINDOW_WORDS / words).clamp(FEWEST_STEPS, MOST_STEPS),
            every_step: Ticks::default(),
            changing: Ticks::default(),
            changing_count: 0,
            is_starting: true,
            rows_are_cycles,
            gaps: 0,
            time: 0,
        })
    }

    pub(super) fn monitors(&self) -> impl Iterator<Item = &Monitor<'d>> {
        self.domains.iter().flat_map(|domain| &domain.monitors)
    }

    /// Each assertion with its position, and its verdict so far.
    pub fn verdicts(&self) -> impl Iterator<Item = (AssertionId, &'d Assertion, &Verdict)> {
        self.monitors()
            .map(|monitor| (monitor.index, monitor.assertion, &monitor.verdict))
    }

    pub fn take(&mut self, block: &Block) -> Result<()> {
        let mut start = 0;
        let end = block.times.len() as u32;
        let mut gaps = block.gaps.iter().copied().peekable();
        while start < end {
            if gaps.next_if_eq(&start).is_some() {
                self.domains.iter_mut().for_each(Domain::interrupt);
                (self.gaps, self.is_starting) = (self.gaps + 1, true);
            }
            let stop = gaps
                .peek()
                .map_or(end, |&gap| gap)
                .min(start + self.window_steps as u32);
            self.judge(block, start..stop, false)?;
            start = stop;
        }

        for (value, changes) in self.values.iter_mut().zip(&block.changes) {
            changes
                .last()
                .into_iter()
                .for_each(|last| *value = block.value(last, value.width()));
        }
        self.time = block.times.last().copied().unwrap_or(self.time);
        Ok(())
    }

    /// Judges the last values, and notes what is pending. Another trace may follow.
    pub fn end_trace(&mut self) -> Result<()> {
        if self.domains.iter().any(|domain| domain.pulse.is_none()) {
            let mut last = Block::new(self.wanted.len());
            last.times[0] = self.time;
            self.judge(&last, 0..1, true)?;
        }
        self.domains.iter_mut().for_each(Domain::end_trace);
        Ok(())
    }

    pub fn number_trace(&mut self, number: u64) {
        self.domains
            .iter_mut()
            .for_each(|domain| domain.trace = Some(number));
    }

    /// At the end of the trace, the one step is no step of the trace, and only assertions without a
    /// clock see it.
    fn judge(&mut self, block: &Block, steps: std::ops::Range<u32>, is_end: bool) -> Result<()> {
        let count = steps.len();
        let options = self.options;
        let instructions = options.resources.instructions;
        let window = &Window {
            block,
            steps,
            before: &self.values,
            is_two_state: options.as_hardware,
            instructions,
        };
        if self.every_step.steps.len() != count {
            self.every_step.choose(count, |_| true);
        }

        let [settled, sampled] = &mut self.unsampled;
        let steps = &mut Steps {
            settled: settled
                .1
                .enter(&mut settled.0, self.every_step.settled(window)),
            sampled: sampled
                .1
                .enter(&mut sampled.0, self.every_step.sampled(window)),
        };

        let clocked = self
            .domains
            .partition_point(|domain| domain.pulse.is_some());
        let mut quiet = 0;
        if self.is_starting && !self.rows_are_cycles || clocked < self.domains.len() {
            let mut has_change = vec![self.rows_are_cycles && !is_end; count];
            let changes = (0..self.values.len()).flat_map(|slot| window.changes(slot).1);
            changes
                .for_each(|change| has_change[(change.step - window.steps.start) as usize] = true);
            self.changing.choose(count, |step| has_change[step]);
            if self.is_starting {
                quiet = self
                    .changing
                    .steps
                    .first()
                    .map_or(count, |&first| first as usize + 1);
                self.is_starting = self.changing.steps.is_empty();
            }
        }

        let (clocked, unclocked) = self.domains.split_at_mut(clocked);
        let first_cycle = clocked.first().map(|main| main.next_cycle);
        for domain in clocked.iter_mut() {
            let Some(pulse) = domain.pulse.as_mut().filter(|_| !is_end) else {
                domain.ticks.choose(count, |_| false);
                continue;
            };
            pulse
                .find_ticks(
                    &mut steps.settled,
                    &mut steps.sampled,
                    quiet,
                    &mut domain.ticks,
                )
                .map_err(|Unsteady(time, period)| {
                    let clock = self.design.describe(domain.schedule).unwrap_or_default();
                    let expected = pulse.expected_period.unwrap_or(0);
                    Diagnostic::new(format!(
                        "at time {time}, {clock} has a period of {period} units, not {expected}"
                    ))
                    .help(
                        "bounds in time need a steady clock; \
                         write them in cycles, or state the right period",
                    )
                })?;
            domain.run(steps, None, options.max_failures)?;
        }

        // A row's values are those of its own cycle, and not those after its edge.
        let main = clocked.first();
        let has_clock = !clocked.is_empty() && !self.rows_are_cycles;
        let ticks = main.map_or(&self.changing, |main| &main.ticks);
        let calendar = Calendar {
            first: first_cycle.unwrap_or(self.changing_count),
            ticks,
            has_clock,
        };

        let changing = &self.changing;
        let is_first = self.changing_count == 0;
        for domain in unclocked.iter_mut() {
            domain.ticks.choose(count, |step| match domain.schedule {
                Schedule::Final => is_end,
                Schedule::Initial => {
                    is_first && (is_end || changing.has(step) && changing.counts[step] == 0)
                }
                _ => changing.has(step) || is_first && is_end,
            });
            domain.run(steps, Some(&calendar), options.max_failures)?;
        }

        self.changing_count += if unclocked.is_empty() {
            0
        } else {
            changing.steps.len() as u64
        };
        Ok(())
    }
}
