//! Simulates the driver graph with 0, 1 and X, where X stands for either value.
//!
//! That differs from a four-state simulator, whose `if` takes X as false and so may reach a value
//! that real hardware need not have. Only what changes is worked out again, and a trial is undone
//! from a journal, so trying an input costs no more than the logic that the input reaches.

use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap};

use itertools::Itertools;

use super::{Driver, DriverGraph, Edge, NetId, NetKind, ProcessId, Trigger, is_memory};
use crate::{Binary, Bit, Expr, Graph, Node, Op, SignalId, Unary, Value};

/// After this many passes, the logic is taken to oscillate, and is left as it is.
const MOST_PASSES: usize = 10_000;

pub(crate) struct Simulation<'g> {
    drivers: &'g DriverGraph,
    /// For each node. Those that no driver reads are empty.
    values: Vec<Value>,
    users: Vec<Vec<Expr>>,
    /// For each node, the nets with a driver that reads it.
    driven: Vec<Vec<NetId>>,
    is_register: Vec<bool>,
    stale_nodes: BinaryHeap<Reverse<Expr>>,
    stale_wires: BTreeSet<NetId>,
    stale_registers: BTreeSet<NetId>,
    /// Each change, with the value before it.
    journal: Vec<(Expr, Value)>,
}

fn unknown(width: u32) -> Value {
    Value::filled(width, Bit::X)
}

/// The one where the bit is 1, the other where it is 0, and what they agree on where it is X.
fn choose(bit: Bit, if_set: &Value, if_clear: &Value) -> Value {
    let condition = Value::filled(1, bit);
    Op::Mux.apply(if_set.width(), 3, |index| {
        [&condition, if_set, if_clear][index]
    })
}

fn apply<'v>(node: &Node, operand: impl Fn(usize) -> &'v Value) -> Value {
    match &node.op {
        Op::Constant(value) => value.clone(),
        Op::Unary(Unary::TwoState) | Op::SinceLastTick => operand(0).clone(),
        Op::Unary(Unary::UnknownMask | Unary::FloatingMask) => Value::new(node.width, 0),
        Op::Unary(Unary::CountOnes) if !operand(0).is_known() => unknown(node.width),
        Op::Binary(Binary::Identical) => Op::Binary(Binary::Equal).apply(1, 2, operand),
        Op::Real(_) => unknown(node.width),
        op if op.is_combinational() => op.apply(node.width, node.operands.len(), operand),
        _ => unknown(node.width),
    }
}

impl<'g> Simulation<'g> {
    /// Starts with every input and register at X.
    pub fn new(drivers: &'g DriverGraph) -> Self {
        let graph = &drivers.graph;
        let size = graph.exprs_from(0).count();
        let mut this = Self {
            drivers,
            values: vec![Value::new(0, 0); size],
            users: vec![Vec::new(); size],
            driven: vec![Vec::new(); size],
            is_register: drivers.nets().map(|net| drivers.is_register(net)).collect(),
            stale_nodes: BinaryHeap::new(),
            stale_wires: BTreeSet::new(),
            stale_registers: BTreeSet::new(),
            journal: Vec::new(),
        };

        let mut roots = Vec::new();
        for net in drivers.nets() {
            for read in drivers[net].drivers.iter().flat_map(Driver::reads).unique() {
                this.driven[read.index()].push(net);
            }
            roots.extend(drivers.reads(net).into_iter().chain([drivers[net].expr]));
            this.mark_stale(net);
        }
        for process in drivers.processes() {
            if let Trigger::Clocked { clocks, resets } = &process.trigger {
                roots.extend(clocks.iter().chain(resets).map(|edge| edge.signal));
            }
        }

        for expr in graph.cone(roots) {
            graph[expr]
                .operands
                .iter()
                .for_each(|operand| this.users[operand.index()].push(expr));
            this.values[expr.index()] = this.compute(expr);
        }
        this.settle();
        this
    }

    pub fn value(&self, net: NetId) -> &Value {
        &self.values[self.drivers[net].expr.index()]
    }

    pub fn bit(&self, expr: Expr) -> Bit {
        self.values[expr.index()].bit(0)
    }

    /// The value of an expression of another graph. `locate` gives a signal's net and lowest bit.
    pub fn evaluate(
        &self,
        graph: &Graph,
        root: Expr,
        locate: impl Fn(SignalId) -> Option<(NetId, u32)>,
    ) -> Value {
        let mut values = rustc_hash::FxHashMap::default();
        for expr in graph.cone([root]) {
            let node = &graph[expr];
            let value = match node.op {
                Op::Signal(signal) => match locate(signal) {
                    Some((net, low)) if !is_memory(&self.drivers[net].ty) => {
                        self.value(net).slice(low.into(), node.width)
                    }
                    _ => unknown(node.width),
                },
                _ => apply(node, |index| &values[&node.operands[index]]),
            };
            values.insert(expr, value);
        }
        values[&root].clone()
    }

    /// Runs `work`, and takes back all that it has changed.
    pub fn trial<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let earlier = std::mem::take(&mut self.journal);
        let stale_registers = self.stale_registers.clone();
        let result = work(self);

        for (expr, value) in std::mem::replace(&mut self.journal, earlier)
            .into_iter()
            .rev()
        {
            self.values[expr.index()] = value;
        }
        self.stale_registers = stale_registers;
        result
    }

    /// The registers that have changed in this trial.
    pub fn changed_registers(&self) -> Vec<NetId> {
        let nets = self
            .journal
            .iter()
            .filter_map(|change| self.drivers.net_of(change.0));
        nets.filter(|net| self.is_register[net.index()])
            .sorted()
            .dedup()
            .collect()
    }

    /// Holds every bit of an input at one level.
    pub fn hold(&mut self, input: NetId, level: bool) {
        self.set(
            input,
            Value::filled(self.value(input).width(), level.into()),
        );
        self.settle();
    }

    pub fn hold_bit(&mut self, input: NetId, bit: u32, level: bool) {
        let mut value = self.value(input).clone();
        value.set_bit(bit, level.into());
        self.set(input, value);
        self.settle();
    }

    pub fn forget(&mut self, register: NetId) {
        self.set(register, unknown(self.value(register).width()));
    }

    /// Gives registers the values that a two-state simulator starts them at.
    pub fn power_up(&mut self) {
        for net in self
            .drivers
            .nets()
            .filter(|&net| self.drivers.is_register(net))
        {
            let zero = Value::new(self.value(net).width(), 0);
            let runs =
                |process: ProcessId| (self.drivers[process].trigger == Trigger::Initial).into();
            self.set(net, self.written(net, zero, runs));
        }
        self.settle();
    }

    /// Lets every clock tick until no register changes. Gives the last tick that changed one that
    /// `counts` accepts.
    pub fn tick_until_steady(&mut self, counts: impl Fn(NetId) -> bool) -> u64 {
        let drivers = self.drivers;
        let runs = |process: ProcessId| (drivers[process].trigger != Trigger::Initial).into();

        let mut last = 0;
        for tick in 1..=MOST_PASSES as u64 {
            let earlier = self.journal.len();
            if !self.update_registers(runs) {
                break;
            }
            let mut changed = self.journal[earlier..]
                .iter()
                .filter_map(|change| drivers.net_of(change.0));
            if changed.any(|net| self.is_register[net.index()] && counts(net)) {
                last = tick;
            }
        }

        last
    }

    /// Moves the clocks to a level, and follows the edges that come of it. Says whether a register
    /// has changed.
    pub fn move_clocks(&mut self, clocks: &[NetId], level: bool) -> bool {
        let mut before = self.clock_levels();
        clocks.iter().for_each(|&clock| self.hold(clock, level));

        let mut has_changed = false;
        for _ in 0..MOST_PASSES {
            let now = self.clock_levels();
            let runs = self.drivers.processes().zip(before.iter().zip(&now));
            let runs = runs
                .map(|(process, (&before, &now))| self.runs(&process.trigger, before, now))
                .collect_vec();

            // A register whose clock has not ticked still has its next value before it.
            let waiting = self.stale_registers.clone();
            let changes = self.update_registers(|process| runs[process.0 as usize]);
            self.stale_registers.extend(waiting);
            if !changes {
                break;
            }
            has_changed = true;
            before = now;
        }

        has_changed
    }

    /// Whether no assignment to a register can happen.
    pub fn is_frozen(&self, register: NetId) -> bool {
        let drivers = self.drivers[register].drivers.iter();
        let mut lasting =
            drivers.filter(|driver| self.drivers[driver.process].trigger != Trigger::Initial);
        lasting.all(|driver| self.bit(driver.condition) == Bit::Zero)
    }

    /// 1 if the signal is at the level to which the edge leads.
    pub fn is_active(&self, edge: &Edge) -> Bit {
        match self.bit(edge.signal) {
            Bit::Zero => (!edge.rising).into(),
            Bit::One => edge.rising.into(),
            _ => Bit::X,
        }
    }

    fn clock_levels(&self) -> Vec<Bit> {
        let level = |trigger: &Trigger| match trigger {
            Trigger::Clocked { clocks, .. } if clocks.len() == 1 => self.is_active(&clocks[0]),
            _ => Bit::X,
        };
        self.drivers
            .processes()
            .map(|process| level(&process.trigger))
            .collect()
    }

    fn runs(&self, trigger: &Trigger, before: Bit, now: Bit) -> Bit {
        let Trigger::Clocked { resets, .. } = trigger else {
            return Bit::Zero;
        };
        let ticks = match (before, now) {
            (Bit::Zero, Bit::One) => Bit::One,
            (Bit::One, _) | (_, Bit::Zero) => Bit::Zero,
            _ => Bit::X,
        };

        let causes = resets
            .iter()
            .map(|reset| self.is_active(reset))
            .chain([ticks])
            .collect_vec();
        [Bit::One, Bit::X]
            .into_iter()
            .find(|bit| causes.contains(bit))
            .unwrap_or(Bit::Zero)
    }

    fn update_registers(&mut self, runs: impl Fn(ProcessId) -> Bit + Copy) -> bool {
        let stale = std::mem::take(&mut self.stale_registers);
        let next = stale
            .into_iter()
            .map(|net| (net, self.written(net, self.value(net).clone(), runs)))
            .collect_vec();

        let earlier = self.journal.len();
        next.into_iter()
            .for_each(|(net, value)| self.set(net, value));
        self.settle();
        self.journal.len() > earlier
    }

    /// A net's value after its drivers have run on `value`.
    fn written(&self, net: NetId, mut value: Value, runs: impl Fn(ProcessId) -> Bit) -> Value {
        let net = &self.drivers[net];
        if net.kind != NetKind::Plain || is_memory(&net.ty) {
            return unknown(value.width());
        }

        for driver in &net.drivers {
            let happens = match (runs(driver.process), self.bit(driver.condition)) {
                (Bit::Zero, _) | (_, Bit::Zero) => continue,
                (Bit::One, Bit::One) => Bit::One,
                _ => Bit::X,
            };
            let width = driver.bits.len() as u32;
            let new = if driver.indices.is_empty() {
                &self.values[driver.value.index()]
            } else {
                &unknown(width)
            };
            let old = value.slice(driver.bits.start.into(), width);
            value.splice(driver.bits.start, &choose(happens, new, &old));
        }

        value
    }

    fn compute(&self, expr: Expr) -> Value {
        let node = &self.drivers.graph[expr];
        apply(node, |index| &self.values[node.operands[index].index()])
    }

    fn set(&mut self, net: NetId, value: Value) {
        self.change(self.drivers[net].expr, value);
    }

    fn change(&mut self, expr: Expr, value: Value) {
        if self.values[expr.index()] == value {
            return;
        }
        self.journal.push((
            expr,
            std::mem::replace(&mut self.values[expr.index()], value),
        ));
        self.stale_nodes
            .extend(self.users[expr.index()].iter().copied().map(Reverse));
        for position in 0..self.driven[expr.index()].len() {
            self.mark_stale(self.driven[expr.index()][position]);
        }
    }

    fn mark_stale(&mut self, net: NetId) {
        if self.is_register[net.index()] {
            self.stale_registers.insert(net);
        } else if self.drivers[net].kind == NetKind::Plain {
            self.stale_wires.insert(net);
        }
    }

    /// Lets the logic follow.
    fn settle(&mut self) {
        for _ in 0..MOST_PASSES {
            // Operands have lower numbers, so each node is worked out once in a pass.
            let mut last = None;
            while let Some(Reverse(expr)) = self.stale_nodes.pop() {
                if last.replace(expr) != Some(expr) {
                    self.change(expr, self.compute(expr));
                }
            }

            if self.stale_wires.is_empty() {
                return;
            }
            for net in std::mem::take(&mut self.stale_wires) {
                self.set(net, self.wire_value(net));
            }
        }
    }

    fn wire_value(&self, net: NetId) -> Value {
        let trigger = |process: ProcessId| &self.drivers[process].trigger;
        let is_constant = self.drivers[net]
            .drivers
            .iter()
            .all(|driver| *trigger(driver.process) == Trigger::Initial);
        let runs = |process| (is_constant || *trigger(process) != Trigger::Initial).into();
        self.written(net, self.value(net).clone(), runs)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Elaborator;
    use crate::testing::load;

    const DESIGN: &str =
        "module top (input clk, rst, a, b, s, output logic y, output logic [1:0] q, r);
        always_comb if (s) y = a; else y = b;
        always_ff @(posedge clk) if (rst) q <= 2; else q <= q + 1;
        always_ff @(posedge clk) r <= q;
    endmodule";

    fn simulate(test: impl FnOnce(&mut Simulation, &dyn Fn(&str) -> NetId)) {
        let syntax = load(DESIGN);
        let elaborator = Elaborator::new(&syntax, &[]).unwrap();
        let drivers = elaborator.design().drivers();
        test(&mut Simulation::new(drivers), &|name| {
            drivers.port(&name.into()).unwrap()
        });
    }

    #[test]
    fn a_known_output_holds_for_every_reading_of_the_unknown_inputs() {
        simulate(|simulation, net| {
            let levels = [Some(false), Some(true), None];
            for (s, a, b) in itertools::iproduct!(levels, levels, levels) {
                let found = simulation.trial(|simulation| {
                    for (name, level) in [("s", s), ("a", a), ("b", b)] {
                        level
                            .into_iter()
                            .for_each(|level| simulation.hold(net(name), level));
                    }
                    simulation.value(net("y")).bit(0)
                });

                let readings =
                    |level: Option<bool>| level.map_or(vec![false, true], |level| vec![level]);
                let outputs = itertools::iproduct!(readings(s), readings(a), readings(b));
                let agreed = outputs
                    .map(|(s, a, b)| if s { a } else { b })
                    .all_equal_value();
                assert!(
                    found == Bit::X || agreed.map(Bit::from) == Ok(found),
                    "{s:?} {a:?} {b:?}"
                );
                assert!(
                    s.is_none() || found == agreed.map_or(Bit::X, Bit::from),
                    "{s:?} {a:?} {b:?}"
                );
            }
        });
    }

    #[test]
    fn a_reset_goes_down_a_pipeline_and_a_trial_takes_it_back() {
        simulate(|simulation, net| {
            simulation.trial(|simulation| {
                simulation.hold(net("rst"), true);
                assert_eq!(simulation.tick_until_steady(|_| true), 2);
                assert_eq!(simulation.value(net("r")).to_u64(), Some(2));
            });
            assert_eq!(*simulation.value(net("r")), unknown(2));
        });
    }

    #[test]
    fn registers_take_one_step_on_each_rising_edge() {
        simulate(|simulation, net| {
            simulation.power_up();
            simulation.hold(net("rst"), false);
            simulation.hold(net("clk"), false);
            for cycle in 0..6 {
                simulation.move_clocks(&[net("clk")], true);
                simulation.move_clocks(&[net("clk")], false);
                assert_eq!(simulation.value(net("q")).to_u64(), Some((cycle + 1) % 4));
                assert_eq!(simulation.value(net("r")).to_u64(), Some(cycle % 4));
            }
        });
    }
}
