//! Breadth-first search of the real model: each state is a checkpoint, and each choice of the
//! environment a cycle.
//!
//! A state is the model's bytes, which hold the monitors too, with the environment's positions. All
//! states of a level are on one cycle, so the first failure that is found is a shortest one.
//! Threads expand a level in parts and their results are taken in order, so nothing depends on how
//! many there are.

mod environment;
mod gaps;
mod program;
mod visited;

use itertools::Itertools;
use rayon::prelude::*;
use rtlmon_frontend::{AssertionId, PerAssertion};
use rtlmon_support::{Diagnostic, Result};
use rustc_hash::FxHashMap;

use crate::model::{Halt, Saved};
use crate::run::{Driver, End, Progress, Run};
use crate::{Record, Simulator};
use environment::{Choice, Environment, Positions};
pub(crate) use program::Step;
use visited::Visited;

/// How many states one thread expands at a time, and how many such parts lie between two looks at
/// the limits.
const PART: usize = 512;
const PARTS_IN_BATCH: usize = 64;

pub struct ExploreOptions<'o> {
    /// Keep only a hash of each state that has been expanded.
    pub compact: bool,
    /// Go on after the level on which something first fails.
    pub keep_going: bool,
    /// Try no reset after the first.
    pub reset_once: bool,
    pub max_depth: u64,
    pub max_bytes: usize,
    /// Hears the states and the depth so far, and says whether to go on.
    pub go_on: &'o (dyn Fn(u64, u64) -> bool + Sync),
}

/// Why the search ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Ending {
    Exhausted,
    Failure,
    Depth,
    Memory,
    Interrupt,
}

/// What the search found out about one assertion.
#[derive(Default)]
pub struct Reach {
    /// A shortest run that ends with its failure, or with its hit.
    pub run: Option<Record>,
    pub has_engaged: bool,
    /// Whether it has engaged out of reset.
    pub is_tested: bool,
    pub has_overflowed: bool,
}

pub struct Exploration {
    pub ending: Ending,
    pub states: u64,
    pub transitions: u64,
    /// Every run of this many cycles has been covered.
    pub depth: u64,
    /// The states from which every choice breaks an assumption.
    pub dead_ends: u64,
    /// With hash compaction, a bound on the chance that a state was taken for another.
    pub miss_chance: Option<f64>,
    pub assertions: PerAssertion<Reach>,
    /// A shortest run on which the design stops with an error, and its reason.
    pub stop: Option<(Record, String)>,
}

/// How a state was first reached: from which, by its number, and by which of the choices there.
#[derive(Clone, Copy)]
struct Link {
    from: u32,
    choice: u32,
}

struct State {
    number: u32,
    model: Saved,
    positions: Positions,
}

/// What came of some states.
#[derive(Default)]
struct Expanded {
    successors: Vec<(Link, Saved, Positions)>,
    /// Each assertion's first firing.
    firings: Vec<(AssertionId, Link)>,
    stop: Option<(Link, String)>,
    transitions: u64,
    dead_ends: u64,
    has_returned: bool,
    broken: Option<AssertionId>,
    progress: Option<Progress>,
    engaged: PerAssertion<bool>,
    tested: PerAssertion<bool>,
    overflowed: PerAssertion<bool>,
}

struct Search<'s, 'd, 'a> {
    simulator: &'s Simulator<'d, 'a>,
    environment: Environment<'s, 'd, 'a>,
    visited: Visited,
    /// For each state but the first.
    links: Vec<Link>,
    /// Whether a run has come to a state that was known already, and so may go on for ever.
    has_returned: bool,
    /// The cycles after which the design cannot tell how many have passed.
    period: u64,
}

impl Search<'_, '_, '_> {
    fn key(&self, model: &Saved, positions: &Positions, cycle: u64, key: &mut Vec<u8>) {
        let resets = self.environment.reset_cycles;
        let phase = cycle.min(resets + 1 + cycle.saturating_sub(resets + 1) % self.period);
        key.clear();
        key.extend_from_slice(model.bytes());
        key.extend(
            positions
                .iter()
                .flat_map(|position| position.bytes())
                .chain(phase.to_le_bytes()),
        );
    }

    fn expand(&self, states: &[State], progress: &Progress) -> Result<Expanded> {
        let mut run = Run::new(self.simulator, 0, Driver::Caller)?;
        let mut expanded = Expanded::default();
        let mut known = FxHashMap::<Positions, Vec<Choice>>::default();
        let mut model = Saved::default();
        let mut key = Vec::new();
        let mut is_fresh = Visited::new(self.visited.is_compact());
        run.model.mute();

        for state in states {
            if !known.contains_key(&state.positions) {
                known.insert(
                    state.positions.clone(),
                    self.environment.choices(&state.positions, progress.cycle)?,
                );
            }

            let before = expanded.transitions;
            for (choice, index) in known[&state.positions].iter().zip(0..) {
                let link = Link {
                    from: state.number,
                    choice: index,
                };
                let mut positions = Positions::new();
                run.resume(&state.model, progress);
                choice.drive(&mut run.model);
                let result =
                    run.cycle(|run| positions = self.environment.observe(choice, &run.model));
                if let Err(End::Voided(assumption)) = result {
                    expanded.broken = Some(assumption);
                    continue;
                }

                expanded.transitions += 1;
                for firing in run.firings.drain(..) {
                    if expanded
                        .firings
                        .iter()
                        .all(|first| first.0 != firing.assertion)
                    {
                        expanded.firings.push((firing.assertion, link));
                    }
                }

                match result {
                    Err(End::Halted(Halt::Stopped(reason))) => {
                        expanded.stop.get_or_insert((link, reason.into()));
                    }
                    Err(End::Error(error)) => return Err(*error),
                    Err(_) => {}
                    Ok(()) => {
                        run.model.save(&mut model);
                        self.key(&model, &positions, run.progress.cycle, &mut key);
                        let is_known = self.visited.contains(&key);
                        expanded.has_returned |= is_known;
                        if !is_known && is_fresh.insert(&key) {
                            expanded.successors.push((link, model.clone(), positions));
                            expanded
                                .progress
                                .get_or_insert_with(|| run.progress.clone());
                        }
                    }
                }
            }

            expanded.dead_ends += u64::from(expanded.transitions == before);
        }

        Ok(Expanded {
            engaged: run.has_engaged,
            tested: run.is_tested,
            overflowed: run.has_overflowed,
            ..expanded
        })
    }

    /// Runs from the start through a link, and keeps the inputs.
    fn record(&self, last: Link, property: &str) -> Result<Record> {
        let links = std::iter::successors(Some(last), |link| {
            link.from
                .checked_sub(1)
                .map(|earlier| self.links[earlier as usize])
        });

        let mut run = Run::new(self.simulator, 0, Driver::Caller)?;
        let mut record = Record::new(self.simulator, property, 0);
        let mut positions = self.environment.start();
        run.model.mute();

        for link in links.collect_vec().into_iter().rev() {
            let choice = self
                .environment
                .choices(&positions, run.progress.cycle)?
                .swap_remove(link.choice as usize);
            choice.drive(&mut run.model);
            record.push(self.simulator, &run.model);
            // Only the last cycle can end the run.
            _ = run.cycle(|run| positions = self.environment.observe(&choice, &run.model));
        }
        Ok(record)
    }

    /// Takes in what one part found, and adds its new states to the next level.
    fn absorb(
        &mut self,
        expanded: Expanded,
        found: &mut Exploration,
        next: &mut Vec<State>,
    ) -> Result<()> {
        found.transitions += expanded.transitions;
        found.dead_ends += expanded.dead_ends;
        self.has_returned |= expanded.has_returned;
        for (reach, engaged, tested, overflowed) in itertools::izip!(
            &mut found.assertions,
            expanded.engaged,
            expanded.tested,
            expanded.overflowed
        ) {
            reach.is_tested |= tested;
            reach.has_engaged |= engaged;
            reach.has_overflowed |= overflowed;
        }

        for (assertion, link) in expanded.firings {
            if found.assertions[assertion].run.is_none() {
                found.assertions[assertion].run =
                    Some(self.record(link, &self.simulator.design.assertions[assertion].name)?);
            }
        }
        if let (None, Some((link, reason))) = (&found.stop, expanded.stop) {
            found.stop = Some((self.record(link, "")?, reason));
        }

        let mut key = Vec::new();
        for (link, model, positions) in expanded.successors {
            self.key(&model, &positions, found.depth + 1, &mut key);
            if self.visited.insert(&key) {
                self.links.push(link);
                next.push(State {
                    number: self.links.len() as u32,
                    model,
                    positions,
                });
            }
        }

        found.states = self.links.len() as u64 + 1;
        Ok(())
    }

    fn run(&mut self, options: &ExploreOptions, found: &mut Exploration) -> Result<Ending> {
        let mut first = Run::new(self.simulator, 0, Driver::Caller)?;
        let mut model = Saved::default();
        first.model.save(&mut model);

        let state_size = size_of::<State>() + model.size();
        let mut level = vec![State {
            number: 0,
            model,
            positions: self.environment.start(),
        }];

        let mut progress = first.progress;
        while found.depth < options.max_depth {
            let mut next = Vec::new();
            let mut next_progress = None;
            let mut broken = None;
            let dead_ends = found.dead_ends;
            let mut batch_size = PART;
            let mut rest = &level[..];
            while !rest.is_empty() {
                let batch = rest
                    .split_off(..batch_size.min(rest.len()))
                    .unwrap_or_default();
                let earlier = next.len();
                let parts: Vec<_> = batch
                    .par_chunks(PART)
                    .map(|part| self.expand(part, &progress))
                    .collect();

                for mut expanded in parts.into_iter().collect::<Result<Vec<_>>>()? {
                    (next_progress, broken) = (
                        next_progress.or(expanded.progress.take()),
                        broken.or(expanded.broken),
                    );
                    self.absorb(expanded, found, &mut next)?;
                }

                // Where states have very many successors, a whole batch of them would pass the
                // limit unseen.
                batch_size = if next.len() - earlier > 16 * batch.len() {
                    PART
                } else {
                    PART * PARTS_IN_BATCH
                };

                let bytes = self.visited.bytes()
                    + size_of_val(&self.links[..])
                    + (level.len() + next.len()) * state_size;
                if bytes > options.max_bytes || self.links.len() > i32::MAX as usize {
                    return Ok(Ending::Memory);
                }
                if !(options.go_on)(found.states, found.depth) {
                    return Ok(Ending::Interrupt);
                }
            }

            // Assumptions that end every run would prove anything.
            if let Some(assumption) = broken
                .filter(|_| found.dead_ends - dead_ends == level.len() as u64 && !self.has_returned)
            {
                return Err(self.simulator.unmet(assumption, found.depth, None));
            }

            found.depth += 1;
            let is_failure = |(reach, assertion): (&Reach, &rtlmon_frontend::Assertion)| {
                reach.run.is_some() && !assertion.kind.is_cover()
            };
            let has_failed = found.stop.is_some()
                || found
                    .assertions
                    .iter()
                    .zip(&self.simulator.design.assertions)
                    .any(is_failure);

            match next_progress.filter(|_| !next.is_empty()) {
                None => return Ok(Ending::Exhausted),
                Some(_) if has_failed && !options.keep_going => return Ok(Ending::Failure),
                Some(later) => (level, progress) = (next, later),
            }
        }

        Ok(Ending::Depth)
    }
}

impl Simulator<'_, '_> {
    pub fn explore(&self, options: &ExploreOptions) -> Result<Exploration> {
        self.check_can_save()?;
        if self.library.is_random {
            return Err(Diagnostic::new(
                "the design calls $random or $urandom, whose values `explore` cannot choose",
            )
            .help("make them inputs of the top"));
        }
        if self.library.reads_time && options.max_depth == u64::MAX {
            return Err(Diagnostic::new(
                "the design computes with $time, so no state comes twice and a search has no end",
            )
            .help("bound it with --depth"));
        }

        let first = self.clocks.first().map_or(1, |clock| clock.1);
        let clock_cycle = self
            .clocks
            .iter()
            .fold(first, |all, clock| num_integer::lcm(all, clock.1))
            / first;
        let mut search = Search {
            simulator: self,
            environment: Environment::new(
                self,
                !options.reset_once && self.plan.can_reset_again(),
            )?,
            visited: Visited::new(options.compact),
            links: Vec::new(),
            has_returned: false,
            period: if self.library.reads_time {
                u64::MAX
            } else {
                clock_cycle
            },
        };

        let assertions = self
            .design
            .assertions
            .iter()
            .map(|_| Reach::default())
            .collect();
        let mut found = Exploration {
            ending: Ending::Exhausted,
            states: 1,
            transitions: 0,
            depth: 0,
            dead_ends: 0,
            miss_chance: None,
            assertions,
            stop: None,
        };
        found.ending = search.run(options, &mut found)?;
        Ok(Exploration {
            miss_chance: search.visited.miss_chance(),
            ..found
        })
    }
}
