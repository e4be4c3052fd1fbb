//! One seed, a round at a time, under a move that the caller chooses.

use itertools::Itertools;
use num_bigint::BigUint;
use rtlmon_frontend::{AssertionId, Expr, Kind, PerAssertion};
use rtlmon_monitor_gen::Repair;
use rtlmon_support::{Diagnostic, Result, ti_vec};

use crate::engine::{Checkpoint, End, Run};
use crate::model::Halt;
use crate::ports::{Port, PortValues};
use crate::simulator::Simulator;
use crate::stimulus::Random;

/// A round whose cycles never count would never end.
const MAX_UNCOUNTED: u64 = 1 << 22;

const START_PROBE: u32 = 0;
const COUNTS_PROBE: u32 = 1;
const FIRST_PAIR_PROBE: u32 = 2;

/// The probes that a run needs first: the round's two, each pair's `when`, and then the bits of the
/// pairs' sides.
pub fn repair_probes(repair: &Repair) -> Vec<Expr> {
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
pub(super) enum Extent {
    /// The whole round, as it really happens.
    Live,
    /// A replay, which ends at the first thing that goes wrong, or with the round, or before a
    /// cycle.
    Trial { minds_pairs: bool, before: u64 },
}

#[derive(Clone)]
pub(super) struct Mark<'s> {
    checkpoint: Checkpoint<Random<'s>>,
    was_at_start: bool,
    length: u64,
}

pub(super) struct Player<'s> {
    pub repair: &'s Repair,
    simulator: &'s Simulator<'s>,
    run: Run<'s, Random<'s>>,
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

/// What the probes say of a cycle, in traffic.
#[derive(Default)]
struct Probed {
    /// The start condition has risen, which ends a round.
    starts_round: bool,
    counts: bool,
}

impl Played {
    /// The design cannot go on from this cycle.
    fn stuck(self, cause: Cause, cycle: u64) -> Self {
        Self {
            failure: self.failure.or(Some((cause, cycle))),
            is_stuck: true,
            ..self
        }
    }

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

impl Mark<'_> {
    pub fn cycle(&self) -> u64 {
        self.checkpoint.progress.cycle
    }
}

fn first_divergence(repair: &Repair, run: &Run<Random>) -> Option<Divergence> {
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

impl<'s> Player<'s> {
    pub fn new(
        simulator: &'s Simulator<'s>,
        repair: &'s Repair,
        judged: &[AssertionId],
        seed: u64,
    ) -> Result<Self> {
        let run = simulator.start_random(seed)?.muted();
        let mut is_judged = ti_vec![false; simulator.design.assertions.len()];
        judged
            .iter()
            .for_each(|&assertion| is_judged[assertion] = true);

        let [move_port, steered_port] = [Repair::MOVE_PORT, Repair::STEERED_PORT]
            .map(|name| simulator.engine.ports().find(name));
        let move_port = move_port.expect("the design is attached for a host");
        let has_fired = ti_vec![false; is_judged.len()];
        Ok(Self {
            repair,
            simulator,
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
            &self.simulator.design.assertions,
            &self.run.has_engaged,
            &self.has_fired
        );
        properties.map(|(property, &has_engaged, &has_fired)| match property.kind {
            Kind::Assert => has_engaged || has_fired,
            kind => kind.is_cover() && has_fired,
        })
    }

    pub fn mark(&mut self) -> Mark<'s> {
        Mark {
            checkpoint: self.run.checkpoint(),
            was_at_start: self.was_at_start,
            length: self.length,
        }
    }

    /// The same, in the memory of an earlier mark.
    pub fn mark_in(&mut self, mark: &mut Mark<'s>) {
        self.run.checkpoint_in(&mut mark.checkpoint);
        mark.was_at_start = self.was_at_start;
        mark.length = self.length;
    }

    pub fn roll_back(&mut self, mark: &Mark<'s>) {
        self.run.roll_back(&mark.checkpoint);
        self.was_at_start = mark.was_at_start;
        self.length = mark.length;
    }

    /// Runs through the next cycle on which the start condition rises, unless the extent is less.
    pub fn play(&mut self, chosen: usize, extent: Extent) -> Result<Played> {
        let (is_live, minds_pairs, before) = match extent {
            Extent::Live => (true, true, u64::MAX),
            Extent::Trial {
                minds_pairs,
                before,
            } => (false, minds_pairs, before),
        };
        // What stops the design as it is written is an error. Under a move, it counts against that.
        let is_as_written = is_live && chosen == 0;
        self.run.model.set(self.move_port, chosen as u64);

        let mut played = Played::default();
        let mut uncounted = 0;
        while self.run.progress.cycle < before {
            let cycle = self.run.progress.cycle;
            let result = self.cycle(chosen, minds_pairs, &mut played);
            self.take_firings(cycle, is_live, &mut played);
            let probed = match result {
                Ok(probed) => probed,
                Err(end) => {
                    return match self.error_of(end, cycle).filter(|_| is_as_written) {
                        Some(error) => Err(error),
                        None => Ok(played.stuck(Cause::Stops, cycle)),
                    };
                }
            };

            if probed.starts_round || self.length == self.repair.round.bound {
                self.length = 0;
                played.failure = played
                    .failure
                    .or((!probed.starts_round).then_some((Cause::IsLate, cycle)));
                break;
            }
            if !is_live && (!played.passes() || played.divergence.is_some()) {
                break;
            }

            uncounted = if probed.counts { 0 } else { uncounted + 1 };
            if uncounted == MAX_UNCOUNTED {
                return match is_as_written {
                    true => Err(endless_round()),
                    false => Ok(Played {
                        failure: None,
                        ..played
                    }
                    .stuck(Cause::IsLate, cycle)),
                };
            }
        }
        Ok(played)
    }

    /// Runs a cycle, and notes the first divergence and the first steering.
    #[inline]
    fn cycle(
        &mut self,
        chosen: usize,
        minds_pairs: bool,
        played: &mut Played,
    ) -> Result<Probed, End> {
        let is_flowing = self.run.progress.stimulus.is_in_traffic();
        let mut is_at_start = false;
        let mut counts = false;
        self.run.cycle(|run| {
            is_at_start = run.probe(START_PROBE);
            if !is_flowing {
                return;
            }

            counts = !is_at_start && run.probe(COUNTS_PROBE);
            if minds_pairs && played.divergence.is_none() {
                played.divergence = first_divergence(self.repair, run);
            }
            if let Some(port) = self.steered_port
                && played.steered.is_none()
                && run.model.bit(port, chosen as u32)
            {
                let moves = 0..self.repair.moves.len() as u32;
                played.steered = Some(moves.map(|bit| run.model.bit(port, bit)).collect_vec());
            }
        })?;

        let was_at_start = std::mem::replace(&mut self.was_at_start, is_at_start);
        self.length = if is_flowing {
            self.length + u64::from(counts)
        } else {
            0
        };
        Ok(Probed {
            starts_round: is_flowing && is_at_start && !was_at_start,
            counts,
        })
    }

    #[inline]
    fn take_firings(&mut self, cycle: u64, is_live: bool, played: &mut Played) {
        for firing in self.run.firings.drain(..) {
            let assertion = firing.assertion;
            let is_assert = self.simulator.design.assertions[assertion].kind == Kind::Assert;
            self.has_fired[assertion] = true;
            if self.is_judged[assertion] {
                played
                    .failure
                    .get_or_insert((Cause::Fails(assertion), cycle));
            } else if is_live && is_assert && !self.others.contains(&assertion) {
                self.others.push(assertion);
            }
        }
    }

    /// A design that stops itself has only failed its round.
    fn error_of(&self, end: End, cycle: u64) -> Option<Diagnostic> {
        match end {
            End::Error(error) => Some(*error),
            End::Voided(assumption) => Some(self.simulator.unmet(assumption, cycle, None)),
            End::Halted(Halt::Finished) => Some(Diagnostic::new(
                "the design called $finish before the last round",
            )),
            End::Halted(Halt::Stopped(_)) => None,
        }
    }
}

fn endless_round() -> Diagnostic {
    Diagnostic::new(format!(
        "no round has ended, and no cycle has counted, for {MAX_UNCOUNTED} cycles"
    ))
    .help("`round.start` must fall and rise again, and `round.counts` must hold at times")
}
