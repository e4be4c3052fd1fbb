//! Chooses the resets among the inputs that put registers to constants.
//!
//! Every synchronous clear does that, so the rest is ranking. A candidate that does less than
//! another is no reset, and one that nothing else bears out is asserted at the start but not held
//! inactive afterwards.

use std::cmp::Reverse;

use indexmap::IndexMap;
use itertools::Itertools;
use rtlmon_support::Diagnostic;

use super::effect::{Bits, Effect, Effects};
use super::hold::Hold;
use super::{names, roles};
use crate::drivers::{DriverGraph, NetId, Origin, Trigger};
use crate::level::Level;

/// A vector may hold a reset for each lane.
const WIDEST_RESET: u32 = 64;
/// The most bits of other vectors that are tried one by one.
const MOST_BITS: usize = 1_024;

#[derive(Default)]
pub(super) struct Choice {
    pub resets: Vec<Hold>,
    /// Data inputs that are held during the first reset.
    pub held: Vec<Hold>,
    pub clears: Vec<Hold>,
    pub inverted: Vec<NetId>,
    pub warnings: Vec<Diagnostic>,
}

struct Candidate {
    hold: Hold,
    /// What it forces, less the registers that merely copy it. If some of them need a reset, only
    /// those.
    forced: Bits,
    /// Whether they need a reset.
    clears_state: bool,
    asynchronous: Vec<NetId>,
    disables: bool,
    is_named: bool,
    /// Another input, without which it has no effect.
    partner: Option<Hold>,
    /// The clocks of what it forces, each with its share of the bits. The largest share is first.
    clocks: Vec<(Origin, u32)>,
}

impl Candidate {
    fn is_asynchronous(&self) -> bool {
        !self.asynchronous.is_empty()
    }

    fn shares_clock(&self, other: &Self) -> bool {
        self.clocks.iter().any(|own| other.bits_on(own.0) > 0)
    }

    fn bits_on(&self, clock: Origin) -> u32 {
        self.clocks
            .iter()
            .find(|own| own.0.is_same_wire(clock))
            .map_or(0, |own| own.1)
    }

    /// Whether its clock has that reset already. One that only reaches over, as into a FIFO's far
    /// side, does not count.
    fn is_beside(&self, reset: &Self) -> bool {
        let Some(&(clock, bits)) = self.clocks.first() else {
            return false;
        };
        reset
            .clocks
            .first()
            .is_some_and(|main| main.0.is_same_wire(clock))
            || reset.bits_on(clock) >= bits
    }

    /// How much speaks for it, beside what it forces.
    fn support(&self) -> u8 {
        u8::from(self.is_named) + u8::from(self.is_asynchronous()) + u8::from(self.disables)
    }

    fn is_outdone_by(&self, rival: &Self) -> bool {
        let does_less = !self.forced.is_empty()
            && rival.forced.covers(&self.forced)
            && rival.forced != self.forced;
        does_less && (rival.support() > 0 || self.support() < 2)
    }
}

fn shares_by_clock(drivers: &DriverGraph, forced: &Bits) -> Vec<(Origin, u32)> {
    let mut shares = IndexMap::<Origin, u32>::new();
    for register in forced.registers() {
        let edges = drivers[register]
            .drivers
            .iter()
            .flat_map(|driver| drivers[driver.process].trigger.clocks());
        for signal in edges.map(|edge| edge.signal).unique() {
            let wire = Origin {
                is_inverted: false,
                ..drivers.origin(signal, 0)
            };
            *shares.entry(wire).or_default() += drivers[register].ty.width.max(1);
        }
    }

    shares
        .into_iter()
        .sorted_by_key(|share| Reverse(share.1))
        .collect()
}

fn at_level(effects: &Effects, hold: Hold, own: &Effect, opposite: &Effect) -> Candidate {
    let drivers = effects.drivers;
    let is_asynchronous = |net: NetId| own.asynchronous.binary_search(&net).is_ok();
    let is_state = |net: NetId| effects.needs_reset[net.index()] || is_asynchronous(net);

    let copies = opposite.forced.of(|net| !is_asynchronous(net));
    let is_debouncer = roles::only_restarts_a_filter(effects, hold.input, &own.forced);
    let forced = if is_debouncer {
        Bits::default()
    } else {
        own.forced.without(&copies)
    };

    let state = forced.of(is_state);
    let clears_state = !state.is_empty();
    let forced = if clears_state { state } else { forced };

    Candidate {
        hold,
        clocks: shares_by_clock(drivers, &forced),
        forced,
        clears_state,
        asynchronous: own.asynchronous.clone(),
        disables: own.disables && !opposite.disables,
        is_named: hold.bit.is_none() && names::suggests_reset(&drivers[hold.input].name),
        partner: None,
    }
}

/// An input at each level, low first, with `partner` held too.
fn both_levels(effects: &mut Effects, input: NetId, partner: Option<Hold>) -> [Candidate; 2] {
    levels_of(effects, Hold::whole(input, false), partner)
}

fn levels_of(effects: &mut Effects, low: Hold, partner: Option<Hold>) -> [Candidate; 2] {
    let holds = [low, low.opposite()];
    let found = holds.map(|hold| effects.of(&partner.into_iter().chain([hold]).collect_vec()));
    [0, 1].map(|level| Candidate {
        partner,
        ..at_level(effects, holds[level], &found[level], &found[1 - level])
    })
}

/// The level at which an input does more, if the design tells.
fn active_level([low, high]: [Candidate; 2]) -> Option<Candidate> {
    let weight = |one: &Candidate| {
        (
            one.asynchronous.len(),
            one.clears_state,
            one.forced.count(),
            one.disables,
        )
    };
    let both_clear =
        low.clears_state && high.clears_state && low.is_asynchronous() == high.is_asynchronous();

    match weight(&low).cmp(&weight(&high)) {
        _ if both_clear && !low.is_named => None,
        _ if both_clear && low.disables != high.disables => {
            Some(if high.disables { high } else { low })
        }
        std::cmp::Ordering::Less => Some(high),
        std::cmp::Ordering::Equal => None,
        std::cmp::Ordering::Greater => Some(low),
    }
}

fn candidate(effects: &mut Effects, input: NetId, bits: &[NetId]) -> Option<Candidate> {
    let alone = active_level(both_levels(effects, input, None));
    let is_named = names::suggests_reset(&effects.drivers[input].name);
    if !is_named || alone.as_ref().is_some_and(|alone| alone.clears_state) {
        return alone;
    }

    // A reset may act only under a clock enable, or outside a test mode.
    let others = bits
        .iter()
        .filter(|&&other| other != input)
        .cartesian_product([false, true]);
    let with = |(&other, is_high)| {
        active_level(both_levels(
            effects,
            input,
            Some(Hold::whole(other, is_high)),
        ))
    };
    let paired = others.filter_map(with).filter(|paired| paired.clears_state);
    paired.max_by_key(|paired| paired.forced.count()).or(alone)
}

/// The bits of vectors and structs that may be resets: any if no input is plainly one, and else the
/// asynchronous ones.
fn bit_candidates(effects: &mut Effects, open: &[NetId], whole: &[Candidate]) -> Vec<Candidate> {
    let drivers = effects.drivers;
    let is_taken = |net: NetId| whole.iter().any(|candidate| candidate.hold.input == net);
    let vectors = open
        .iter()
        .copied()
        .filter(|&net| (2..=WIDEST_RESET).contains(&drivers[net].ty.width));
    let bits = vectors.filter(|&net| !is_taken(net)).flat_map(|input| {
        (0..drivers[input].ty.width).map(move |bit| Hold {
            input,
            bit: Some(bit),
            is_high: false,
        })
    });

    let has_reset = whole
        .iter()
        .any(|candidate| candidate.clears_state && candidate.support() > 0);
    let asynchronous = roles::behind_asynchronous_resets(drivers);
    let tried = bits
        .filter(|hold| !has_reset || asynchronous.contains(&hold.input))
        .take(MOST_BITS);
    let found = tried.filter_map(|low| active_level(levels_of(effects, low, None)));
    found
        .filter(|found| found.clears_state && (!has_reset || found.is_asynchronous()))
        .collect()
}

/// Whether an input whose edges are events also holds the registers of another clock in reset, as a
/// chip select does. Were it to tick, they would never get far.
pub(super) fn clears_another_clock(effects: &mut Effects, input: NetId) -> bool {
    let drivers = effects.drivers;
    let Some(candidate) = active_level(both_levels(effects, input, None)) else {
        return false;
    };

    let is_supported = candidate.support() > 0 && !names::suggests_clock(&drivers[input].name);
    let own = drivers.origin(drivers[input].expr, 0);
    let has_other_clock = candidate
        .clocks
        .iter()
        .any(|clock| !clock.0.is_same_wire(own));
    is_supported && (has_other_clock || candidate.is_named && candidate.disables)
}

/// Whether a candidate is a reset beyond doubt, given those that are.
fn is_firm(candidate: &Candidate, all: &[Candidate], firm: &[&Candidate]) -> bool {
    let rivals = || all.iter().filter(|rival| rival.hold != candidate.hold);
    let is_beside_one = firm.iter().any(|reset| candidate.is_beside(reset));
    let adds_nothing = !candidate.forced.is_empty()
        && firm
            .iter()
            .any(|reset| reset.forced.covers(&candidate.forced));

    if adds_nothing || rivals().any(|rival| candidate.is_outdone_by(rival)) {
        return false;
    }
    if candidate.is_named {
        return candidate.disables || !is_beside_one && !candidate.forced.is_empty();
    }
    let could_be_instead =
        |rival: &Candidate| rival.shares_clock(candidate) && !rival.is_outdone_by(candidate);
    candidate.is_asynchronous()
        && !is_beside_one
        && !rivals().any(|rival| rival.is_named && could_be_instead(rival))
}

/// Whether another input sets or clears, with no clock, a register that this one does.
fn has_asynchronous_twin(effects: &Effects, candidate: &Candidate) -> bool {
    let drivers = effects.drivers;
    let has_two = |&net: &NetId| {
        let mut triggers = drivers[net]
            .drivers
            .iter()
            .map(|driver| &drivers[driver.process].trigger);
        triggers
            .any(|trigger| matches!(trigger, Trigger::Clocked { resets, .. } if resets.len() > 1))
    };
    candidate.asynchronous.iter().all(has_two)
}

/// Whether a register has no value until the candidate gives it one.
fn is_needed(effects: &Effects, candidate: &Candidate, chosen: &[&Candidate]) -> bool {
    let unset = candidate
        .forced
        .of(|net| !effects.drivers.has_initial_value(net));
    let left = chosen
        .iter()
        .fold(unset, |left, other| left.without(&other.forced));
    candidate.clears_state && !left.is_empty()
}

fn is_an_enable(effects: &mut Effects, candidate: &Candidate, partner: Hold) -> bool {
    let is_frozen = effects.simulation.trial(|simulation| {
        partner.opposite().apply(simulation);
        candidate
            .forced
            .registers()
            .all(|register| simulation.is_frozen(register))
    });
    is_frozen || candidate.is_asynchronous()
}

/// `framing` are the inputs whose edges are events too, so that holding them still would hide what
/// follows those.
fn choose(effects: &mut Effects, open: &[NetId], framing: &[NetId]) -> Choice {
    let drivers = effects.drivers;
    let is_named = |net: NetId| names::suggests_reset(&drivers[net].name);
    let bits = open
        .iter()
        .copied()
        .filter(|&net| drivers[net].ty.width == 1)
        .collect_vec();
    let vectors = open
        .iter()
        .copied()
        .filter(|&net| (2..=WIDEST_RESET).contains(&drivers[net].ty.width) && is_named(net));

    let inputs = bits.iter().copied().chain(vectors).collect_vec();
    let mut all = inputs
        .iter()
        .filter_map(|&input| candidate(effects, input, &bits))
        .collect_vec();
    all.extend(bit_candidates(effects, open, &all));
    all.sort_by_key(|one| {
        let plainness = Reverse(names::length(&drivers[one.hold.input].name));
        let is_plain_reset = one.is_named && one.support() > 1;
        Reverse((
            is_plain_reset,
            one.clears_state && one.support() > 0,
            one.forced.count(),
            one.support(),
            one.is_named,
            plainness,
        ))
    });

    let mut firm = Vec::new();
    for candidate in &all {
        let mut has_other_use = || {
            candidate.hold.bit.is_some()
                || framing.contains(&candidate.hold.input)
                || has_asynchronous_twin(effects, candidate)
                || roles::is_also_data(
                    drivers,
                    candidate.hold.input,
                    &effects.of(&[candidate.hold]),
                )
        };
        if is_firm(candidate, &all, &firm) && (candidate.is_named || !has_other_use()) {
            firm.push(candidate);
        }
    }

    let mut choice = Choice {
        resets: firm.iter().map(|reset| reset.hold).collect(),
        ..Choice::default()
    };
    choice
        .resets
        .sort_by_key(|reset| inputs.iter().position(|&input| input == reset.input));
    let mut chosen = firm.clone();

    for candidate in all
        .iter()
        .filter(|candidate| !choice.resets.contains(&candidate.hold))
    {
        let stands_alone = !chosen
            .iter()
            .any(|other| other.shares_clock(candidate) && !other.is_outdone_by(candidate));
        let is_own_reset = stands_alone
            || candidate.is_asynchronous() && !has_asynchronous_twin(effects, candidate);
        let may_be_reset = candidate.is_named && (candidate.disables || firm.is_empty())
            || (is_own_reset || candidate.is_named) && is_needed(effects, candidate, &chosen);
        let clears_all = candidate.clears_state
            && firm
                .iter()
                .any(|reset| candidate.forced.covers(&reset.forced));

        if may_be_reset {
            choice.held.push(candidate.hold);
            chosen.push(candidate);
        }
        if may_be_reset || clears_all || candidate.disables {
            choice.clears.push(candidate.hold);
        }
    }

    for candidate in chosen {
        let enable = candidate
            .partner
            .filter(|&partner| is_an_enable(effects, candidate, partner));
        let is_free = |enable: &Hold| {
            choice
                .resets
                .iter()
                .chain(&choice.held)
                .all(|other| other.input != enable.input)
        };
        choice.held.extend(enable.filter(is_free));
    }

    let is_used = |input: &NetId| !drivers.readers()[input.index()].is_empty();
    let unsettled = bits
        .iter()
        .filter(|&&input| is_named(input) && all.iter().all(|one| one.hold.input != input));
    for &input in unsettled.filter(|input| firm.is_empty() && is_used(input)) {
        let message = format!(
            "no level of `{}` puts a register to a constant, so it is data; \
             if it is a reset, say so in a bench: [[reset]] port = \"{0}\" active = \"high\" or \
             \"low\"",
            drivers[input].name
        );
        choice
            .warnings
            .push(effects.design.syntax.error(drivers[input].at, message));
    }

    choice
}

/// A bench that states just the resets that would be found, as `init` writes it, changes nothing.
pub(super) fn choose_as_stated(
    effects: &mut Effects,
    stated: &[Level],
    open: &[NetId],
    framing: &[NetId],
) -> Choice {
    if stated.is_empty() {
        return choose(effects, open, framing);
    }

    let checked = check_stated(effects, stated);
    let inputs = checked
        .resets
        .iter()
        .map(|reset| reset.input)
        .chain(open.iter().copied())
        .collect_vec();

    let found = choose(effects, &inputs, framing);
    if found.resets == checked.resets {
        Choice {
            warnings: Vec::new(),
            ..found
        }
    } else {
        checked
    }
}

/// Takes the bench's resets, and notes those that the design has the other way round.
fn check_stated(effects: &mut Effects, stated: &[Level]) -> Choice {
    let mut choice = Choice::default();
    for reset in stated {
        let Some(input) = effects.drivers.port(&reset.port) else {
            continue;
        };
        choice.resets.push(Hold::whole(input, reset.is_high));

        let levels = both_levels(effects, input, None);
        if levels[usize::from(reset.is_high)].forced.is_empty()
            && levels[usize::from(!reset.is_high)].clears_state
        {
            choice.inverted.push(input);
        }
    }
    choice
}
