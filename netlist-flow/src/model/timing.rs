//! Gives a netlist's clocks, resets and flip-flops their meaning.

use rtlmon_frontend::Schedule;
use rtlmon_monitor_gen::Watch;
use rustc_hash::FxHashMap;

use super::parts::{Parts, net};
use crate::aig::{Aig, Lit};
use crate::netlist::Netlist;

pub struct Timer {
    pub netlist: Netlist,
    by_cycles: bool,
    earlier: FxHashMap<(Lit, bool), Lit>,
}

impl Timer {
    pub fn new(netlist: Netlist, by_cycles: bool) -> Self {
        Self { netlist, by_cycles, earlier: FxHashMap::default() }
    }

    fn before(&mut self, value: Lit, initial: bool) -> Lit {
        match self.netlist.source(value) {
            value if value == Lit::from(initial) => value,
            value => *self.earlier.entry((value, initial)).or_insert_with(|| self.netlist.aig.before(value, initial)),
        }
    }

    fn rises(&mut self, level: Lit) -> Lit {
        if self.by_cycles {
            return Lit::TRUE;
        }
        let was_high = self.before(level, true);
        self.netlist.aig.and(level, !was_high)
    }

    /// A clock that `is_alone` toggles on each step. Others change as they like, and the edges returned keep them going.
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

    /// Holds the resets until each clock has been through its cycles. Gives that time, and what asks for later resets.
    pub fn reset(&mut self, parts: &Parts, clocks: &[Lit]) -> (Lit, Vec<Lit>) {
        let (harness, mut starting, mut later) = (parts.harness, Lit::FALSE, Vec::new());
        let clocks = if self.by_cycles || clocks.is_empty() { &[Lit::TRUE] } else { clocks };
        for &clock in clocks.iter().filter(|_| !harness.resets.is_empty()) {
            let edges = if clock == Lit::TRUE { vec![clock] } else { vec![self.rises(clock), self.rises(!clock)] };
            let aig = &mut self.netlist.aig;
            let is_over = (0..harness.reset_cycles).flat_map(|_| &edges).fold(Lit::TRUE, |is_due, &edge| {
                let comes = aig.and(is_due, edge);
                aig.has_been(comes)
            });
            starting = aig.or(starting, !is_over);
        }
        for (name, is_active_high) in &harness.resets {
            let asks = if harness.resets_once { Lit::FALSE } else { self.netlist.aig.input() };
            let is_active = self.netlist.aig.or(starting, asks);
            net(&parts.nets, name)
                .iter()
                .for_each(|&wire| self.netlist.force(wire, is_active.negated_if(!is_active_high)));
            later.extend((asks != Lit::FALSE).then_some(asks));
        }
        (starting, later)
    }

    /// Gives the latch that holds the flip-flop's state.
    pub fn flop(&mut self, index: usize) -> Lit {
        let flop = self.netlist.flops[index].clone();
        let loaded =
            |aig: &mut Aig, rest| flop.loads.iter().fold(rest, |rest, &(loads, value)| aig.mux(loads, value, rest));
        let state = self.netlist.aig.latch(flop.initial);
        let (held, next) = match flop.clocked.map(|(data, clock)| (loaded(&mut self.netlist.aig, data), clock)) {
            None => (state, flop.output),
            Some((data, _)) if self.by_cycles => (state, data),
            Some((data, clock)) => {
                let (edge, sampled) = (self.rises(clock), self.before(data, false));
                (self.netlist.aig.mux(edge, sampled, state), flop.output)
            }
        };
        self.netlist.aig.drive(state, next);
        let output = loaded(&mut self.netlist.aig, held);
        self.netlist.force(flop.output, output);
        state
    }

    pub fn watch(&mut self, parts: &Parts, index: usize, mut disabled: Lit) -> Watch<Lit> {
        let (mut watch, schedule) = (parts.watches[index].clone(), parts.design.assertions[index].schedule);
        let is_clocked = matches!(schedule, Schedule::Clocked(_));
        watch.clock = if is_clocked { self.rises(watch.clock) } else { Lit::TRUE };
        if is_clocked && !self.by_cycles {
            // A disable condition counts between the ticks too, as does the reset that it usually is.
            let (now, remembered) = (self.netlist.aig.or(disabled, watch.disable), self.netlist.aig.latch(Some(false)));
            let lasts = self.netlist.aig.and(remembered, !watch.clock);
            disabled = self.netlist.aig.or(now, lasts);
            self.netlist.aig.drive(remembered, disabled);
            let counts = self.netlist.aig.and(watch.clock, !now);
            let edge = watch.clock;
            let verdicts = [&mut watch.fire, &mut watch.nonvacuous, &mut watch.overflow].map(|bit| (bit, counts));
            let others =
                watch.accepting.iter_mut().chain([&mut watch.start, &mut watch.clock_enable]).map(|bit| (bit, edge));
            for (bit, when) in verdicts.into_iter().chain(others) {
                let sampled = self.before(*bit, false);
                *bit = self.netlist.aig.and(when, sampled);
            }
        }
        if schedule == Schedule::Initial {
            let is_later = self.before(Lit::TRUE, false);
            disabled = self.netlist.aig.or(disabled, is_later);
        }
        parts.disables[index].into_iter().for_each(|wire| self.netlist.force(wire, disabled));
        watch.disable = self.netlist.aig.or(watch.disable, disabled);
        watch
    }
}
