//! Gives a netlist's clocks, resets and flip-flops their meaning.

use itertools::Itertools;
use rtlmon_frontend::{AssertionId, Schedule};
use rtlmon_monitor_gen::Watch;
use rustc_hash::FxHashMap;

use super::parts::{Parts, net, wires};
use super::waves::Waves;
use crate::aig::Lit;
use crate::netlist::{Flop, Netlist};

pub struct Timer {
    pub netlist: Netlist,
    /// The later values of the inputs that the first reset holds.
    pub held: Vec<Lit>,
    by_cycles: bool,
    /// Whatever simulators may differ on is left open.
    pub doubts: bool,
    earlier: FxHashMap<(Lit, bool), Lit>,
}

impl Timer {
    pub fn new(mut netlist: Netlist, by_cycles: bool) -> Self {
        netlist.force(netlist.doubt, Lit::FALSE);
        Self {
            netlist,
            held: Vec::new(),
            by_cycles,
            doubts: false,
            earlier: FxHashMap::default(),
        }
    }

    /// For a comparison with a simulator, in which each change of an input is a step.
    pub fn doubting(mut netlist: Netlist) -> Self {
        for wire in netlist.raced.clone() {
            let either = netlist.unknown();
            netlist.force(wire, either);
        }
        Self {
            netlist,
            held: Vec::new(),
            by_cycles: false,
            doubts: true,
            earlier: FxHashMap::default(),
        }
    }

    pub fn before(&mut self, value: Lit, initial: bool) -> Lit {
        let value = self.netlist.source(value);
        if value == Lit::from(initial) {
            return value;
        }
        *self.earlier.entry((value, initial)).or_insert_with(|| {
            // A simulator may see an edge at time 0.
            let latch = self.netlist.aig.latch((!self.doubts).then_some(initial));
            self.netlist.aig.drive(latch, value);
            latch
        })
    }

    fn rises(&mut self, level: Lit) -> Lit {
        if self.by_cycles {
            return Lit::TRUE;
        }
        let was_high = self.before(level, true);
        self.netlist.aig.and(level, !was_high)
    }

    /// A clock that `is_alone` toggles on each step. Others change as they like, and the edges
    /// returned keep them going.
    pub fn run_clocks(&mut self, clocks: &[Lit], is_alone: bool) -> Vec<Lit> {
        match clocks {
            _ if self.by_cycles => Vec::new(),
            &[only] if is_alone => {
                let level = self.netlist.aig.latch(Some(false));
                self.netlist.aig.drive(level, !level);
                self.netlist.force(only, level);
                Vec::new()
            }
            _ => clocks.iter().map(|&clock| self.rises(clock)).collect(),
        }
    }

    /// Lets the inputs change either with the clock's edge or half a cycle later, but not both
    /// times.
    pub fn change_once_a_cycle(&mut self, inputs: &[Lit], edge: Lit) {
        let is_early = self.netlist.aig.input();
        let was_early = self.netlist.aig.before(is_early, false);
        let changes = self.netlist.aig.mux(edge, is_early, !was_early);

        for &wire in inputs {
            let aig = &mut self.netlist.aig;
            let new = aig.input();
            let old = aig.before(wire, false);
            let value = aig.mux(changes, new, old);
            self.netlist.force(wire, value);
        }
    }

    /// Holds the resets until each clock has been through its cycles. Gives that time, and what
    /// asks for later resets.
    pub fn reset(&mut self, parts: &Parts, clocks: &[Lit], cycles: u32) -> (Lit, Vec<Lit>) {
        let harness = parts.harness;
        let mut starting = Lit::FALSE;
        let mut later = Vec::new();
        let clocks = if self.by_cycles || clocks.is_empty() {
            &[Lit::TRUE]
        } else {
            clocks
        };

        for &clock in clocks.iter().filter(|_| harness.starts_in_reset()) {
            let edges = if clock == Lit::TRUE {
                vec![clock]
            } else {
                vec![self.rises(clock), self.rises(!clock)]
            };
            let aig = &mut self.netlist.aig;
            let is_over = (0..cycles)
                .flat_map(|_| &edges)
                .fold(Lit::TRUE, |is_due, &edge| {
                    let comes = aig.and(is_due, edge);
                    aig.has_been(comes)
                });
            starting = aig.or(starting, !is_over);
        }

        for (name, is_active_high) in &harness.resets {
            let asks = if harness.resets_once {
                Lit::FALSE
            } else {
                self.netlist.aig.input()
            };
            let is_active = self.netlist.aig.or(starting, asks);
            net(&parts.nets, name).iter().for_each(|&wire| {
                self.netlist
                    .force(wire, is_active.negated_if(!is_active_high))
            });
            later.extend((asks != Lit::FALSE).then_some(asks));
        }

        for level in &harness.held {
            for &wire in wires(&parts.nets, level) {
                let free = self.netlist.aig.input();
                let value = self.netlist.aig.mux(starting, level.is_high.into(), free);
                self.netlist.force(wire, value);
                self.held.push(free);
            }
        }
        (starting, later)
    }

    /// What a flip-flop's loads make of a value.
    pub fn loaded(&mut self, flop: &Flop, value: Lit) -> Lit {
        flop.loads.iter().fold(value, |rest, &(loads, value)| {
            self.netlist.aig.mux(loads, value, rest)
        })
    }

    /// Gives the latch that holds each flip-flop's state. The design's come first, and then the
    /// monitors'. `inputs` change only after a clock's edge has done all that it does.
    pub fn flops(&mut self, flops: &[Flop], design_flops: usize, inputs: &[Lit]) -> Vec<Lit> {
        let states = flops
            .iter()
            .map(|flop| self.netlist.aig.latch(flop.initial))
            .collect_vec();
        for (flop, &state) in flops.iter().zip(&states) {
            flop.previous
                .into_iter()
                .for_each(|wire| self.netlist.force(wire, state));
        }

        let stepped = if self.by_cycles { 0 } else { design_flops };
        let mut waves = Waves::new(&self.netlist, &flops[..stepped], &states, inputs);

        for (index, (flop, &state)) in flops.iter().zip(&states).enumerate() {
            let held = match flop.clocked {
                _ if index < stepped => waves.last_held(self, index),
                // A monitor samples what stood before the step, however late in it its clock ticks.
                Some((data, clock)) if !self.by_cycles => {
                    let data = self.loaded(flop, data);
                    let sampled = self.before(data, false);
                    let edge = self.rises(clock);
                    self.netlist.aig.mux(edge, sampled, state)
                }
                _ => state,
            };

            let mut output = self.output(flop, held);
            if self.doubts && index < stepped {
                output = self.doubt_glitches(&mut waves, flop, output);
            }
            self.netlist.force(flop.output, output);

            let next = flop
                .clocked
                .filter(|_| self.by_cycles)
                .map_or(flop.output, |(data, _)| self.loaded(flop, data));
            self.netlist.aig.drive(state, next);
        }

        states
    }

    /// A real flip-flop is loaded by a level, and a simulated one by an edge. The two differ where
    /// a set is released under a reset, or the loaded value changes. Then either may happen.
    fn output(&mut self, flop: &Flop, held: Lit) -> Lit {
        let loaded = self.loaded(flop, held);
        let is_constant = flop
            .loads
            .iter()
            .all(|load| self.netlist.source(load.1).var() == 0);
        if flop.triggers.is_empty() || is_constant && !self.doubts {
            return loaded;
        }

        let mut causes = vec![self.netlist.unknown()];
        for &trigger in &flop.triggers {
            let was_active = self.before(trigger, false);
            causes.push(self.netlist.aig.and(trigger, !was_active));
        }
        let acts = self.netlist.aig.any(causes);
        let aig = &mut self.netlist.aig;

        // The last term changes nothing, but shows a three-valued simulation that there is no doubt
        // if both are 1.
        let terms = [
            aig.and(acts, loaded),
            aig.and(!acts, held),
            aig.and(loaded, held),
        ];
        aig.any(terms)
    }

    /// A load may be active only from a clock's edge until the registers have changed.
    fn doubt_glitches(&mut self, waves: &mut Waves, flop: &Flop, output: Lit) -> Lit {
        flop.loads.iter().fold(output, |output, &(loads, _)| {
            let glitch = [
                !self.before(loads, false),
                waves.value(self, 0, loads),
                !loads,
            ];
            let glitch = self.netlist.aig.all(glitch);
            self.netlist.doubtful(output, glitch)
        })
    }

    pub fn watch(&mut self, parts: &Parts, index: AssertionId, mut disabled: Lit) -> Watch<Lit> {
        let mut watch = parts.watches[index].clone();
        let schedule = parts.design.assertions[index].schedule;
        let is_clocked = matches!(schedule, Schedule::Clocked(_));
        watch.clock = if is_clocked {
            self.rises(watch.clock)
        } else {
            Lit::TRUE
        };

        if is_clocked && !self.by_cycles {
            // A disable condition counts between the ticks too, as does the reset that it usually
            // is.
            let now = self.netlist.aig.or(disabled, watch.disable);
            let remembered = self.netlist.aig.latch(Some(false));
            let lasts = self.netlist.aig.and(remembered, !watch.clock);
            disabled = self.netlist.aig.or(now, lasts);
            self.netlist.aig.drive(remembered, disabled);

            let counts = self.netlist.aig.and(watch.clock, !now);
            let edge = watch.clock;
            let verdicts = [&mut watch.fire, &mut watch.nonvacuous, &mut watch.overflow]
                .map(|bit| (bit, counts));
            let others = watch
                .accepting
                .iter_mut()
                .chain([&mut watch.start, &mut watch.clock_enable])
                .map(|bit| (bit, edge));
            for (bit, when) in verdicts.into_iter().chain(others) {
                let sampled = self.before(*bit, false);
                *bit = self.netlist.aig.and(when, sampled);
            }
        }

        if schedule == Schedule::Initial {
            let is_later = self.before(Lit::TRUE, false);
            disabled = self.netlist.aig.or(disabled, is_later);
        }

        parts.disables[index]
            .into_iter()
            .for_each(|wire| self.netlist.force(wire, disabled));
        watch.disable = self.netlist.aig.or(watch.disable, disabled);
        watch
    }
}
