//! The order in which flip-flops take their values within one step.
//!
//! A clock that is made by a flip-flop has its edge only after that flip-flop's own clock has done
//! its work. So what ticks on a divided clock sees the new values of the faster clock's registers,
//! and not those from before the step. Wave 0 is what the inputs' edges do, and each later wave is
//! what the edges do that the one before has made.

use rustc_hash::{FxHashMap, FxHashSet};

use super::timing::Timer;
use crate::aig::{Lit, Node, Var};
use crate::netlist::{Flop, Netlist};

pub struct Waves<'w> {
    flops: &'w [Flop],
    states: &'w [Lit],
    by_output: FxHashMap<Var, usize>,
    /// For each clock, the last wave that may hold its edge.
    depths: FxHashMap<Lit, usize>,
    /// The inputs that change only after all waves.
    late_inputs: FxHashSet<Var>,
    /// By wave and node.
    values: FxHashMap<(usize, Var), Lit>,
    /// By wave and flip-flop.
    held: FxHashMap<(usize, usize), Lit>,
}

impl<'w> Waves<'w> {
    /// `inputs` are those that change after a clock's edge, unless they make one themselves.
    pub fn new(netlist: &Netlist, flops: &'w [Flop], states: &'w [Lit], inputs: &[Lit]) -> Self {
        let mut this = Self {
            flops,
            states,
            by_output: flops
                .iter()
                .enumerate()
                .map(|(index, flop)| (flop.output.var(), index))
                .collect(),
            depths: FxHashMap::default(),
            late_inputs: inputs.iter().map(|input| input.var()).collect(),
            values: FxHashMap::default(),
            held: FxHashMap::default(),
        };
        for (_, clock) in flops.iter().filter_map(|flop| flop.clocked) {
            this.depth(netlist, clock);
        }
        this
    }

    /// The latch of a clock gate does not count, since it is shut whenever an edge goes through.
    fn depth(&mut self, netlist: &Netlist, clock: Lit) -> usize {
        if let Some(&depth) = self.depths.get(&clock) {
            return depth;
        }
        // This also ends the walk where a clock depends on a flip-flop that it ticks.
        self.depths.insert(clock, 0);

        let mut depth = 0;
        for var in netlist.sources([clock]) {
            self.late_inputs.remove(&var);
            if let Some((_, earlier)) = self
                .by_output
                .get(&var)
                .and_then(|&index| self.flops[index].clocked)
            {
                depth = depth.max(self.depth(netlist, earlier) + 1);
            }
        }
        self.depths.insert(clock, depth);
        depth
    }

    /// What a flip-flop holds after all waves, but for what loads it at once.
    pub fn last_held(&mut self, timer: &mut Timer, index: usize) -> Lit {
        let waves = self.flops[index]
            .clocked
            .map_or(0, |(_, clock)| self.depths[&clock] + 1);
        self.held(timer, waves, index)
    }

    /// What it holds as a wave begins.
    fn held(&mut self, timer: &mut Timer, wave: usize, index: usize) -> Lit {
        let flop = &self.flops[index];
        let Some((data, clock)) = flop.clocked.filter(|_| wave > 0) else {
            return self.states[index];
        };
        let wave = (wave - 1).min(self.depths[&clock]);
        if let Some(&held) = self.held.get(&(wave, index)) {
            return held;
        }

        let data = timer.loaded(flop, data);
        let sampled = match wave {
            0 if timer.doubts => {
                // A simulator may or may not let logic settle on the clock's new level first.
                let old = timer.before(data, false);
                let new = self.value(timer, 0, data);
                let races = timer.netlist.aig.xor(old, new);
                timer.netlist.doubtful(old, races)
            }
            0 => timer.before(data, false),
            _ => self.value(timer, wave, data),
        };

        let edge = self.edge(timer, wave, clock);
        let earlier = self.held(timer, wave, index);
        let held = timer.netlist.aig.mux(edge, sampled, earlier);
        self.held.insert((wave, index), held);
        held
    }

    fn edge(&mut self, timer: &mut Timer, wave: usize, clock: Lit) -> Lit {
        let is_high = if wave == self.depths[&clock] {
            clock
        } else {
            self.value(timer, wave, clock)
        };
        let was_high = if wave == 0 {
            timer.before(clock, true)
        } else {
            self.value(timer, wave - 1, clock)
        };
        timer.netlist.aig.and(is_high, !was_high)
    }

    /// What some logic has settled to as a wave begins.
    pub fn value(&mut self, timer: &mut Timer, wave: usize, lit: Lit) -> Lit {
        let var = lit.var();
        if let Some(&value) = self.values.get(&(wave, var)) {
            return value.negated_if(lit.is_negated());
        }

        let value = match timer.netlist.aig[var] {
            Node::And(a, b) => {
                let a = self.value(timer, wave, a);
                let b = self.value(timer, wave, b);
                timer.netlist.aig.and(a, b)
            }
            _ if self.late_inputs.contains(&var) => timer.before(Lit::of(var), false),
            _ => self.wire(timer, wave, var),
        };
        self.values.insert((wave, var), value);
        value.negated_if(lit.is_negated())
    }

    fn wire(&mut self, timer: &mut Timer, wave: usize, var: Var) -> Lit {
        let flop = self.by_output.get(&var).copied();
        let Some(driver) = timer.netlist.driver(var).or(flop.map(|_| Lit::FALSE)) else {
            return Lit::of(var);
        };

        // The copy is a wire too, since the way may lead back here.
        let copy = timer.netlist.aig.input();
        self.values.insert((wave, var), copy);
        let value = match flop {
            Some(index) => self.output(timer, wave, index),
            None => self.value(timer, wave, driver),
        };
        timer.netlist.drive(copy, value);
        copy
    }

    /// A latch follows its inputs at once. An asynchronous load takes a wave, as a clock's edge
    /// does.
    fn output(&mut self, timer: &mut Timer, wave: usize, index: usize) -> Lit {
        let flop = &self.flops[index];
        let held = self.held(timer, wave, index);
        let Some(cause) = wave.checked_sub(flop.clocked.is_some().into()) else {
            return held;
        };

        flop.loads.iter().fold(held, |rest, &(loads, value)| {
            let loads = self.value(timer, cause, loads);
            let value = self.value(timer, cause, value);
            timer.netlist.aig.mux(loads, value, rest)
        })
    }
}
