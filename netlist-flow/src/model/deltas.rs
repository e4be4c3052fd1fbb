//! The order in which flip-flops take their values within one step, as a simulator's delta cycles.
//!
//! A clock that is made by a flip-flop has its edge only after that flip-flop's own clock has done
//! its work. So what ticks on a divided clock sees the new values of the faster clock's registers,
//! and not those from before the step. Delta 0 is what the inputs' edges do, and each later delta
//! is what the edges do that the one before has made.

use rustc_hash::{FxHashMap, FxHashSet};

use super::timing::Timing;
use crate::aig::{Lit, Node, Var};
use crate::netlist::{Flop, Netlist};

pub struct DeltaCycles<'w> {
    flops: &'w [Flop],
    states: &'w [Lit],
    by_output: FxHashMap<Var, usize>,
    /// For each clock, the last delta that may hold its edge.
    depths: FxHashMap<Lit, usize>,
    /// The inputs that change only after all deltas.
    late_inputs: FxHashSet<Var>,
    /// By delta and node.
    values: FxHashMap<(usize, Var), Lit>,
    /// By delta and flip-flop.
    held: FxHashMap<(usize, usize), Lit>,
}

impl<'w> DeltaCycles<'w> {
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

    /// What a flip-flop holds after all deltas, but for what loads it at once.
    pub fn last_held(&mut self, timing: &mut Timing, index: usize) -> Lit {
        let deltas = self.flops[index]
            .clocked
            .map_or(0, |(_, clock)| self.depths[&clock] + 1);
        self.held(timing, deltas, index)
    }

    /// What it holds as a delta begins.
    fn held(&mut self, timing: &mut Timing, delta: usize, index: usize) -> Lit {
        let flop = &self.flops[index];
        let Some((data, clock)) = flop.clocked.filter(|_| delta > 0) else {
            return self.states[index];
        };
        let delta = (delta - 1).min(self.depths[&clock]);
        if let Some(&held) = self.held.get(&(delta, index)) {
            return held;
        }

        let data = timing.loaded(flop, data);
        let sampled = match delta {
            0 if timing.leaves_races_open => {
                // A simulator may or may not let logic settle on the clock's new level first.
                let old = timing.before(data, false);
                let new = self.value(timing, 0, data);
                let races = timing.netlist.aig.xor(old, new);
                timing.netlist.doubtful(old, races)
            }
            0 => timing.before(data, false),
            _ => self.value(timing, delta, data),
        };

        let edge = self.edge(timing, delta, clock);
        let earlier = self.held(timing, delta, index);
        let held = timing.netlist.aig.mux(edge, sampled, earlier);
        self.held.insert((delta, index), held);
        held
    }

    fn edge(&mut self, timing: &mut Timing, delta: usize, clock: Lit) -> Lit {
        let is_high = if delta == self.depths[&clock] {
            clock
        } else {
            self.value(timing, delta, clock)
        };
        let was_high = if delta == 0 {
            timing.before(clock, true)
        } else {
            self.value(timing, delta - 1, clock)
        };
        timing.netlist.aig.and(is_high, !was_high)
    }

    /// What some logic has settled to as a delta begins.
    pub fn value(&mut self, timing: &mut Timing, delta: usize, lit: Lit) -> Lit {
        let var = lit.var();
        if let Some(&value) = self.values.get(&(delta, var)) {
            return value.negated_if(lit.is_negated());
        }

        let value = match timing.netlist.aig[var] {
            Node::And(a, b) => {
                let a = self.value(timing, delta, a);
                let b = self.value(timing, delta, b);
                timing.netlist.aig.and(a, b)
            }
            _ if self.late_inputs.contains(&var) => timing.before(Lit::of(var), false),
            _ => self.wire(timing, delta, var),
        };
        self.values.insert((delta, var), value);
        value.negated_if(lit.is_negated())
    }

    fn wire(&mut self, timing: &mut Timing, delta: usize, var: Var) -> Lit {
        let flop = self.by_output.get(&var).copied();
        let Some(driver) = timing.netlist.driver(var).or(flop.map(|_| Lit::FALSE)) else {
            return Lit::of(var);
        };

        // The copy is a wire too, since the way may lead back here.
        let copy = timing.netlist.aig.input();
        self.values.insert((delta, var), copy);
        let value = match flop {
            Some(index) => self.output(timing, delta, index),
            None => self.value(timing, delta, driver),
        };
        timing.netlist.drive(copy, value);
        copy
    }

    /// A latch follows its inputs at once. An asynchronous load takes a delta, as a clock's edge
    /// does.
    fn output(&mut self, timing: &mut Timing, delta: usize, index: usize) -> Lit {
        let flop = &self.flops[index];
        let held = self.held(timing, delta, index);
        let Some(cause) = delta.checked_sub(flop.clocked.is_some().into()) else {
            return held;
        };

        flop.loads.iter().fold(held, |rest, &(loads, value)| {
            let loads = self.value(timing, cause, loads);
            let value = self.value(timing, cause, value);
            timing.netlist.aig.mux(loads, value, rest)
        })
    }
}
