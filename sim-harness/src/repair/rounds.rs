//! One seed, a round at a time, under a move that the caller chooses.

use itertools::Itertools;
use num_bigint::BigUint;
use rtlmon_frontend::{AssertionId, Expr, Kind, PerAssertion};
use rtlmon_monitor_gen::Repair;
use rtlmon_support::{Diagnostic, Result, ti_vec};

use crate::Simulator;
use crate::model::{Halt, Port};
use crate::run::{Checkpoint, Driver, End, Run};

/// A round whose cycles never count would never end.
const MAX_UNCOUNTED: u64 = 1 << 22;

const START_PROBE: u32 = 0;
const COUNTS_PROBE: u32 = 1;
const FIRST_PAIR_PROBE: u32 = 2;

/// The probes that a run needs first: the round's two, each pair's `when`, and then the bits of the
/// pairs' sides.
pub(crate) fn probes(repair: &Repair) -> Vec<Expr> {
    let sides = repair
        .pairs
        .iter()
        .flat_map(|pair| &pair.sides)
        .flat_map(|side| side.1.iter().copied());
    [repair.round.start, repair.round.counts]
        .into_iter()
        .chain(repair.pairs.iter().map(|pair| pair.when))
        .chain(sides)
        .collect()
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Cause {
    /// This assertion failed first.
    Fails(AssertionId),
    /// The round did not end within its bound.
    IsLate,
    /// The design stopped itself, or left the stimulus no legal inputs.
    Stops,
    /// Nothing failed, but only because a site was steered away from the move.
    IsSteered,
}

/// The first cycle of a round on which paired signals differ.
#[derive(Debug, Clone)]
pub struct Divergence {
    pub cycle: u64,
    pub pair: usize,
    /// Spec's value, and Impl's.
    pub values: [BigUint; 2],
}

/// What happened in a round.
#[derive(Default)]
pub(super) struct Played {
    /// With its cycle.
    pub failure: Option<(Cause, u64)>,
    pub divergence: Option<Divergence>,
    /// The moves that would have broken an invariant, on the first cycle on which the one in force
    /// would have.
    pub steered: Option<Vec<bool>>,
    /// The model cannot go on without a rollback.
    pub is_stuck: bool,
}

/// How far to play.
#[derive(Clone, Copy)]
pub(super) enum Goal {
    /// The whole round, as it really happens.
    Live,
    /// A replay, which ends at the first thing that goes wrong, or with the round, or before a
    /// cycle.
    Trial { minds_pairs: bool, before: u64 },
}

#[derive(Clone)]
pub(super) struct Mark {
    checkpoint: Checkpoint,
    was_at_start: bool,
    length: u64,
}

pub(super) struct Player<'s, 'd, 'a> {
    pub repair: &'d Repair,
    run: Run<'s, 'd, 'a>,
    is_judged: PerAssertion<bool>,
    move_port: Port,
    steered_port: Option<Port>,
    /// Whether the start condition held on the last cycle.
    was_at_start: bool,
    /// The cycles of this round that have counted.
    length: u64,
    /// The assertions that have failed, though they define no failure.
    pub others: Vec<AssertionId>,
    /// For each property, whether it has failed or been hit.
    has_fired: PerAssertion<bool>,
}

impl Played {
    pub fn cause(&self) -> Option<Cause> {
        self.failure
            .clone()
            .map(|failure| failure.0)
            .or(self.steered.as_ref().map(|_| Cause::IsSteered))
    }

    pub fn passes(&self) -> bool {
        self.failure.is_none() && self.steered.is_none()
    }
}

impl Mark {
    pub fn cycle(&self) -> u64 {
        self.checkpoint.progress.cycle
    }
}

fn first_divergence(repair: &Repair, run: &Run) -> Option<Divergence> {
    let mut low = FIRST_PAIR_PROBE + repair.pairs.len() as u32;
    for (index, pair) in repair.pairs.iter().enumerate() {
        let width = pair.sides[0].1.len() as u32;
        let sides = [low, low + width];
        low += 2 * width;

        if run.probe(FIRST_PAIR_PROBE + index as u32)
            && (0..width).any(|bit| run.probe(sides[0] + bit) != run.probe(sides[1] + bit))
        {
            let value = |low: u32| {
                (low..low + width).rev().fold(BigUint::ZERO, |value, bit| {
                    value * 2u8 + u8::from(run.probe(bit))
                })
            };
            return Some(Divergence {
                cycle: run.progress.cycle,
                pair: index,
                values: sides.map(value),
            });
        }
    }

    None
}

impl<'s, 'd, 'a> Player<'s, 'd, 'a> {
    pub fn new(
        simulator: &'s Simulator<'d, 'a>,
        repair: &'d Repair,
        judged: &[AssertionId],
        seed: u64,
    ) -> Result<Self> {
        let mut run = Run::new(simulator, seed, Driver::Random)?;
        run.model.mute();
        let mut is_judged = ti_vec![false; simulator.design.assertions.len()];
        judged
            .iter()
            .for_each(|&assertion| is_judged[assertion] = true);

        let [move_port, steered_port] =
            [Repair::MOVE_PORT, Repair::STEERED_PORT].map(|name| simulator.library.port(name));
        let move_port = move_port.expect("the design is attached for a host");
        let has_fired = ti_vec![false; is_judged.len()];
        Ok(Self {
            repair,
            run,
            has_fired,
            is_judged,
            move_port,
            steered_port,
            was_at_start: true,
            length: 0,
            others: Vec::new(),
        })
    }

    /// For each property, whether it is an assertion that has engaged or a cover that has been hit.
    /// A rollback does not take that back.
    pub fn exercised(&self) -> impl Iterator<Item = bool> {
        let properties = itertools::izip!(
            &self.run.simulator.design.assertions,
            &self.run.has_engaged,
            &self.has_fired
        );
        properties.map(|(property, &has_engaged, &has_fired)| match property.kind {
            Kind::Assert => has_engaged || has_fired,
            kind => kind.is_cover() && has_fired,
        })
    }

    pub fn mark(&mut self) -> Mark {
        Mark {
            checkpoint: self.run.checkpoint(),
            was_at_start: self.was_at_start,
            length: self.length,
        }
    }

    /// The same, in the memory of an earlier mark.
    pub fn mark_in(&mut self, mark: &mut Mark) {
        self.run.checkpoint_in(&mut mark.checkpoint);
        (mark.was_at_start, mark.length) = (self.was_at_start, self.length);
    }

    pub fn roll_back(&mut self, mark: &Mark) {
        self.run.roll_back(&mark.checkpoint);
        (self.was_at_start, self.length) = (mark.was_at_start, mark.length);
    }

    /// Runs through the next cycle on which the start condition rises, unless the goal is nearer.
    pub fn play(&mut self, chosen: usize, goal: Goal) -> Result<Played> {
        let repair = self.repair;
        let simulator = self.run.simulator;
        let mut played = Played::default();
        let (is_live, minds_pairs, before) = match goal {
            Goal::Live => (true, true, u64::MAX),
            Goal::Trial {
                minds_pairs,
                before,
            } => (false, minds_pairs, before),
        };

        let mut uncounted = 0;
        self.run.model.set(self.move_port, chosen as u64);
        while self.run.progress.cycle < before {
            let cycle = self.run.progress.cycle;
            let is_flowing = self.run.is_in_traffic();
            let mut is_at_start = false;
            let mut counts = false;
            let result = self.run.cycle(|run| {
                is_at_start = run.probe(START_PROBE);
                counts = is_flowing && !is_at_start && run.probe(COUNTS_PROBE);
                if is_flowing && minds_pairs && played.divergence.is_none() {
                    played.divergence = first_divergence(repair, run);
                }
                if let Some(port) = self.steered_port.filter(|&port| {
                    is_flowing && played.steered.is_none() && run.model.bit(port, chosen as u32)
                }) {
                    played.steered = Some(
                        (0..repair.moves.len() as u32)
                            .map(|bit| run.model.bit(port, bit))
                            .collect_vec(),
                    );
                }
            });

            for firing in self.run.firings.drain(..) {
                self.has_fired[firing.assertion] = true;
                if self.is_judged[firing.assertion] {
                    played
                        .failure
                        .get_or_insert((Cause::Fails(firing.assertion), cycle));
                } else if is_live
                    && simulator.design.assertions[firing.assertion].kind == Kind::Assert
                    && !self.others.contains(&firing.assertion)
                {
                    self.others.push(firing.assertion);
                }
            }

            match result {
                Ok(()) => {}
                Err(End::Error(error)) if is_live && chosen == 0 => return Err(*error),
                Err(End::Voided(assumption)) if is_live && chosen == 0 => {
                    return Err(simulator.unmet(assumption, cycle, None));
                }
                Err(End::Halted(Halt::Finished)) if is_live && chosen == 0 => {
                    return Err(Diagnostic::new(
                        "the design called $finish before the last round",
                    ));
                }
                Err(_) => {
                    return Ok(Played {
                        failure: played.failure.or(Some((Cause::Stops, cycle))),
                        is_stuck: true,
                        ..played
                    });
                }
            }

            let rises = !std::mem::replace(&mut self.was_at_start, is_at_start)
                && is_at_start
                && is_flowing;
            self.length = if is_flowing {
                self.length + u64::from(counts)
            } else {
                0
            };

            if rises || self.length == repair.round.bound {
                self.length = 0;
                played.failure = played
                    .failure
                    .or((!rises).then_some((Cause::IsLate, cycle)));
                break;
            }
            if !is_live && (!played.passes() || played.divergence.is_some()) {
                break;
            }

            uncounted = if counts { 0 } else { uncounted + 1 };
            if uncounted == MAX_UNCOUNTED {
                if is_live && chosen == 0 {
                    return Err(Diagnostic::new(format!(
                        "no round has ended, and no cycle has counted, for {MAX_UNCOUNTED} cycles"
                    ))
                    .help(
                        "`round.start` must fall and rise again, and `round.counts` must hold at \
                         times",
                    ));
                }
                return Ok(Played {
                    failure: Some((Cause::IsLate, cycle)),
                    is_stuck: true,
                    ..played
                });
            }
        }

        Ok(played)
    }
}
