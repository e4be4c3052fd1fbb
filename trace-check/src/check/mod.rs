//! Checks a design's assertions over a waveform.
//!
//! In come blocks of time steps; out come verdicts. The obvious way, one step and one expression at
//! a time, spends its time on finding out what to do next. So each stage takes a window of about a
//! thousand cycles at once: the clock's edges are found, each signal is sampled into a column, each
//! operator is a loop over columns, and each property then walks a table along the columns of its
//! terms.

mod attempts;
mod bind;
mod checker;
mod clock;
mod column;
mod domain;
mod evaluate;
mod explain;
mod history;
mod import;
mod kernel;
mod monitor;
mod queue;
mod sample;
mod setup;
mod since;
mod table;
mod transitions;

use rtlmon_automata::Verdict;
use rtlmon_frontend::{
    AssertionId, Clock, Design, Expr, Kind, Message, PerAssertion, Role, Schedule,
};
use rtlmon_support::{Diagnostic, Result, ti_vec};

use crate::{Block, Header, Resources, Waveform};
pub(crate) use checker::Checker;

#[derive(Debug, Clone, Default)]
pub struct CheckOptions {
    /// The trace's scope that is the design's top.
    pub scope: Option<String>,
    /// Two states, and `disable iff` sampled on the clock.
    pub as_hardware: bool,
    /// With that, as `sim` does: a disable condition that a clock could miss counts between its
    /// ticks too.
    pub as_simulation: bool,
    /// How many failures of each assertion to list.
    pub max_failures: usize,
    /// Check only these assertions.
    pub only: Option<Vec<AssertionId>>,
    pub resources: Resources,
    /// Follow every attempt on its own, with no short cut. The verdicts are the same.
    pub is_plain: bool,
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
    pub verdicts: PerAssertion<Option<Verdict>>,
    pub scope: String,
    /// The most cycles of any clock.
    pub cycles: u64,
    /// One unit of the trace's time, in femtoseconds.
    pub timescale: Option<u64>,
    /// Whether the trace is a window of a longer run.
    pub is_window: bool,
    /// The trace is a table without the clock, so each row was a cycle.
    pub rows_are_cycles: bool,
    /// If the trace seems to be cut short: the time up to which it is checked.
    pub cut_at: Option<u64>,
    pub warnings: Vec<Diagnostic>,
}

/// Hears of an assertion that has failed anew: its position, its verdict so far, and how many of
/// its failures it has heard of before.
pub type Listener<'l> = &'l mut (dyn FnMut(AssertionId, &Verdict, usize) -> Result<()> + Send);

/// Takes events as they are found, each with its cycle.
pub type LabelSink<'l> = &'l mut (dyn FnMut(Vec<(u64, String)>) -> Result<()> + Send);

pub fn check(design: &Design, waveform: Waveform, options: &CheckOptions) -> Result<Report> {
    check_live(design, waveform, options, None)
}

/// Like [`check`], and tells the listener of each listed failure as soon as its time step is
/// complete.
pub fn check_live(
    design: &Design,
    waveform: Waveform,
    options: &CheckOptions,
    mut listener: Option<Listener>,
) -> Result<Report> {
    let Waveform { header, path, body } = waveform;
    let mut chosen = options.chosen(design);
    let mut checker = Checker::new(design, &header, options, &chosen, None);

    // What is only watched beside the properties gives way, if the trace lacks its signals.
    let mut unwatched = None;
    for dropped in [
        |role| matches!(role, Role::Hazard(_)),
        |role| role == Role::OutOfReset,
    ] {
        let count = chosen.len();
        if let Err(error) = &checker {
            chosen.retain(|&index| !dropped(design.assertions[index].role));
            unwatched = unwatched.or(Some((error.clone(), chosen.len() < count)));
        }
        if chosen.len() < count {
            checker = Checker::new(design, &header, options, &chosen, None);
        }
    }

    let mut checker = checker?;
    let wanted = checker.wanted.clone();
    let mut told = ti_vec![None; design.assertions.len()];
    let mut take = |block: &Block| {
        checker.take(block)?;
        listener
            .as_mut()
            .map_or(Ok(()), |listener| checker.tell(&mut told, listener))
            .map(|()| true)
    };
    let is_cut = body.read(&wanted, options.resources, &mut take)?;
    checker.end_trace()?;

    let mut report = checker.report(design, &header, &path.display().to_string(), is_cut)?;
    if let Some((cause, true)) = unwatched {
        report
            .warnings
            .push(cause.context("`unique` and `priority` are not checked"));
    }
    if options.only.is_none() {
        report.discount(design, options.as_hardware);
    }
    Ok(report)
}

impl Report {
    /// Says of each pass whether the trace has put it to the test.
    fn discount(&mut self, design: &Design, has_two_states: bool) {
        let mut watched = design
            .assertions
            .iter()
            .zip(&self.verdicts)
            .filter(|one| one.0.role == Role::OutOfReset);
        let stays_in_reset =
            watched.any(|(_, verdict)| verdict.as_ref().is_some_and(|verdict| verdict.count == 0));

        for (assertion, verdict) in design.assertions.iter().zip(&mut self.verdicts) {
            let Some(verdict) = verdict else { continue };
            verdict.is_only_in_reset = stays_in_reset && assertion.disable == Expr::FALSE;
            verdict.discount(design, assertion, has_two_states);
        }
    }
}

/// The labels of the events in a waveform, each with its cycle of `clock`.
pub fn event_labels(
    design: &Design,
    waveform: Waveform,
    options: &CheckOptions,
    clock: Clock,
    events: &[Event],
) -> Result<Vec<(u64, String)>> {
    let mut all = Vec::new();
    stream_events(design, waveform, options, clock, events, &mut |labels| {
        all.extend(labels);
        Ok(())
    })?;
    Ok(all)
}

pub fn stream_events(
    design: &Design,
    waveform: Waveform,
    options: &CheckOptions,
    clock: Clock,
    events: &[Event],
    sink: LabelSink,
) -> Result<Report> {
    let Waveform { header, path, body } = waveform;
    let mut checker = Checker::new(design, &header, options, &[], Some((clock, events)))?;
    let wanted = checker.wanted.clone();
    let mut take = |block: &Block| {
        checker.take(block)?;
        sink(std::mem::take(&mut checker.domains[0].labels)).map(|()| true)
    };
    let is_cut = body.read(&wanted, options.resources, &mut take)?;
    checker.report(design, &header, &path.display().to_string(), is_cut)
}

/// The time between a clock's first two edges, in femtoseconds.
pub fn clock_period(
    design: &Design,
    waveform: Waveform,
    options: &CheckOptions,
    clock: Clock,
) -> Result<Option<u64>> {
    let Waveform { header, body, .. } = waveform;
    let mut checker = Checker::new(design, &header, options, &[], Some((clock, &[])))?;
    let period = |checker: &Checker| checker.domains[0].pulse.as_ref()?.first_period;
    let wanted = checker.wanted.clone();
    let resources = Resources {
        threads: 1,
        ..options.resources
    };
    body.read(&wanted, resources, &mut |block| {
        checker.take(block).map(|()| period(&checker).is_none())
    })?;
    Ok(period(&checker)
        .zip(header.timescale)
        .and_then(|(period, unit)| period.checked_mul(unit))
        .filter(|&period| period > 0))
}

impl CheckOptions {
    pub(crate) fn chosen(&self, design: &Design) -> Vec<AssertionId> {
        let all = || {
            design
                .assertions
                .keys()
                .filter(|&index| design.assertions[index].kind != Kind::Restrict)
                .collect()
        };
        self.only.clone().unwrap_or_else(all)
    }
}

impl Checker<'_, '_, '_> {
    /// `told` has, for each assertion that the listener knows to have failed, how many failures it
    /// knows.
    pub(crate) fn tell(
        &mut self,
        told: &mut PerAssertion<Option<usize>>,
        listener: Listener,
    ) -> Result<()> {
        self.domains.iter_mut().for_each(domain::Domain::draw_now);
        for monitor in self
            .monitors()
            .filter(|monitor| monitor.verdict.explanation.is_some())
        {
            let listed = monitor.verdict.failures.len();
            match told[monitor.index].replace(listed) {
                Some(known) if known == listed => {}
                known => listener(monitor.index, &monitor.verdict, known.unwrap_or(0))?,
            }
        }
        Ok(())
    }

    pub(crate) fn report(
        self,
        design: &Design,
        header: &Header,
        name: &str,
        is_cut: bool,
    ) -> Result<Report> {
        let is_window = !header.first_cycles.is_empty();
        let mut warnings: Vec<_> = header
            .warnings
            .iter()
            .map(|warning| Diagnostic::new(warning).context(name))
            .collect();
        if is_cut {
            warnings.push(Diagnostic::new(format!(
                "{name} seems to be cut short; it is checked up to time {}",
                self.time
            )));
        }

        if self.gaps > 0 {
            let gaps = format!("{} gap{}", self.gaps, if self.gaps == 1 { "" } else { "s" });
            warnings.push(Diagnostic::new(format!(
                "{name} has {gaps} from $dumpoff; attempts end at each, and cycles in it are not \
                 counted"
            )));
        }

        let mut verdicts = ti_vec![None; design.assertions.len()];
        let mut cycles = 0;
        let mut monitors = self.domains.iter().flat_map(|domain| &domain.monitors);
        let has_failed =
            monitors.any(|monitor| monitor.verdict.count > 0 && !monitor.assertion.kind.is_cover());
        for domain in self.domains {
            if let Some(clock) = design.describe(domain.schedule) {
                let is_only_watched = domain
                    .monitors
                    .first()
                    .is_some_and(|first| first.assertion.role != Role::Stated);
                if domain.tick_count == 0 && !is_window && !is_only_watched {
                    let message = format!("its clock, {clock}, never ticks in {name}");
                    let Some(assertion) = domain.monitors.first().map(|monitor| monitor.assertion)
                    else {
                        return Err(Diagnostic::new(message)
                            .context("the bench")
                            .help("check --scope"));
                    };

                    let help = format!(
                        "check --scope, or leave the assertion out with --skip '{}'",
                        assertion.name
                    );
                    let error = assertion
                        .place
                        .error(message)
                        .context(&assertion.name)
                        .help(help);

                    // An error would hide the failure.
                    if !has_failed {
                        return Err(error);
                    }
                    warnings.push(error);
                }

                cycles = cycles.max(domain.tick_count);
            }

            for mut monitor in domain.monitors {
                if let (Some(explanation), false) =
                    (&mut monitor.verdict.explanation, header.is_table)
                {
                    let clock = if let Schedule::Clocked(clock) = domain.schedule {
                        Some(clock.signal)
                    } else {
                        None
                    };
                    explanation.wave.variables = self
                        .binder
                        .names(clock.into_iter().chain(monitor.assertion.exprs()).collect());
                }
                verdicts[monitor.index] = Some(monitor.verdict);
            }
        }

        Ok(Report {
            verdicts,
            scope: self.binder.scope,
            cycles,
            timescale: header.timescale,
            is_window,
            rows_are_cycles: self.rows_are_cycles,
            cut_at: is_cut.then_some(self.time),
            warnings,
        })
    }
}
