//! Evaluates expressions over a trace's values, each node at most once a tick and only when it is asked for.

use std::collections::VecDeque;

use indexmap::IndexMap;
use rtlmon_frontend::{Bit, Design, Expr, Graph, Op, Unary, Value};
use rustc_hash::FxHashMap;

use super::bind::{Binder, Source};

/// The trace's variables that are read: each code with its width. A variable's position is its slot.
pub(super) type Slots = IndexMap<u32, u32>;

/// The design's expressions, copied to read slots.
pub(super) struct Importer {
    pub graph: Graph,
    copies: FxHashMap<Expr, Expr>,
}

impl Importer {
    pub fn new(as_hardware: bool) -> Self {
        Self { graph: if as_hardware { Graph::two_state() } else { Graph::four_state() }, copies: FxHashMap::default() }
    }

    pub fn copy_of(&self, expr: Expr) -> Option<Expr> {
        self.copies.get(&expr).copied()
    }

    /// `None` if the trace lacks a signal.
    pub fn import(&mut self, root: Expr, design: &Design, binder: &Binder, slots: &mut Slots) -> Option<Expr> {
        for expr in design.graph.cone_until([root], |expr| self.copies.contains_key(&expr)) {
            let node = &design.graph[expr];
            let copy = if let Op::Signal(signal) = node.op {
                let value = match binder.source(signal)? {
                    Source::Derived(source) => self.import(source, design, binder, slots)?,
                    Source::Trace(pieces) => {
                        let mut slot = |(code, width)| {
                            self.graph.node(Op::Signal(slots.insert_full(code, width).0 as u32), &[], width)
                        };
                        let pieces: Vec<Expr> = pieces.into_iter().map(&mut slot).collect();
                        self.graph.concat(pieces)
                    }
                };
                if design.signal(signal).ty.four_state { value } else { self.graph.unary(Unary::TwoState, value) }
            } else {
                let operands: Vec<Expr> = node.operands.iter().map(|operand| self.copies[operand]).collect();
                self.graph.copy_node(&design.graph, node, &operands)
            };
            self.copies.insert(expr, copy);
        }
        self.copy_of(root)
    }

    /// The graph, and the copy of each expression that was imported.
    pub fn parts(&mut self) -> (&mut Graph, impl Fn(Expr) -> Expr) {
        (&mut self.graph, |expr| self.copies[&expr])
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    /// Its value is set from outside, or never changes.
    Given,
    Slot(u32),
    Computed,
    /// It depends on an attempt's own values.
    PerAttempt,
}

#[derive(Default)]
pub(super) struct Evaluator {
    values: Vec<Value>,
    roles: Vec<Role>,
    /// When each value was computed.
    stamps: Vec<u64>,
    tick: u64,
    attempt: u64,
    /// Each `$past` node with the values that it will show, oldest first.
    histories: Vec<(Expr, VecDeque<Value>)>,
}

impl Evaluator {
    /// Takes in the nodes that the graph has gained.
    pub fn extend(&mut self, graph: &Graph) {
        for expr in graph.exprs_from(self.values.len()) {
            let node = &graph[expr];
            let is_per_attempt = |operand: &Expr| {
                self.roles[operand.index()] == Role::PerAttempt || matches!(graph[*operand].op, Op::Local(_))
            };
            self.roles.push(match node.op {
                Op::Signal(slot) => Role::Slot(slot),
                _ if !node.op.is_combinational() => Role::Given,
                _ if node.operands.iter().any(is_per_attempt) => Role::PerAttempt,
                _ => Role::Computed,
            });
            let initial = if let Op::Past { .. } = node.op {
                self.histories.push((expr, VecDeque::new()));
                graph.value(node.operands[2])
            } else {
                graph.value(expr)
            };
            self.values.push(initial.cloned().unwrap_or_else(|| Value::new(node.width, 0)));
            self.stamps.push(0);
        }
    }

    /// Forgets what was computed, because the trace's values have changed.
    pub fn invalidate(&mut self) {
        self.attempt += 1;
        self.tick = self.attempt;
    }

    pub fn set(&mut self, expr: Expr, value: Value) {
        self.values[expr.index()] = value;
    }

    /// Turns to another attempt, with its values.
    pub fn enter_attempt(&mut self, values: &[(Expr, Value)]) {
        self.attempt += 1;
        values.iter().for_each(|(holder, value)| self.set(*holder, value.clone()));
    }

    #[inline]
    pub fn value<'v>(&'v mut self, graph: &Graph, expr: Expr, slots: &'v [Value]) -> &'v Value {
        if expr.index() >= self.values.len() {
            self.extend(graph);
        }
        self.refresh(graph, expr, slots);
        self.known(expr, slots)
    }

    #[inline]
    pub fn holds(&mut self, graph: &Graph, expr: Expr, slots: &[Value]) -> bool {
        self.value(graph, expr, slots).bit(0) == Bit::One
    }

    #[inline]
    fn known<'v>(&'v self, expr: Expr, slots: &'v [Value]) -> &'v Value {
        match self.roles[expr.index()] {
            Role::Slot(slot) => &slots[slot as usize],
            _ => &self.values[expr.index()],
        }
    }

    #[inline]
    fn refresh(&mut self, graph: &Graph, expr: Expr, slots: &[Value]) {
        let now = match self.roles[expr.index()] {
            Role::Given | Role::Slot(_) => return,
            Role::Computed => self.tick,
            Role::PerAttempt => self.attempt,
        };
        if self.stamps[expr.index()] != now {
            self.stamps[expr.index()] = now;
            self.compute(graph, expr, slots);
        }
    }

    fn compute(&mut self, graph: &Graph, expr: Expr, slots: &[Value]) {
        let node = &graph[expr];
        let mut needed = &node.operands[..];
        if node.op == Op::Mux {
            // Only one element of an array is read.
            self.refresh(graph, needed[0], slots);
            needed = match self.known(needed[0], slots).bit(0) {
                Bit::One => &needed[1..2],
                Bit::Zero => &needed[2..],
                _ => needed,
            };
        }
        needed.iter().for_each(|&operand| self.refresh(graph, operand, slots));
        self.values[expr.index()] =
            node.op.apply(node.width, node.operands.len(), |index| self.known(node.operands[index], slots));
    }

    /// Ends a tick: every `$past` takes in the present.
    pub fn remember(&mut self, graph: &Graph, slots: &[Value]) {
        for index in 0..self.histories.len() {
            let operands = &graph[self.histories[index].0].operands;
            if self.holds(graph, operands[1], slots) {
                let present = self.value(graph, operands[0], slots).clone();
                self.histories[index].1.push_back(present);
            }
        }
        for (past, history) in &mut self.histories {
            if matches!(graph[*past].op, Op::Past { depth } if history.len() >= depth as usize) {
                self.values[past.index()] = history.pop_front().expect("a depth is at least 1");
            }
        }
    }
}

/// An evaluator with all that it reads.
pub(super) struct Context<'c> {
    pub graph: &'c mut Graph,
    pub evaluator: &'c mut Evaluator,
    pub slots: &'c [Value],
}

impl Context<'_> {
    #[inline]
    pub fn holds(&mut self, expr: Expr) -> bool {
        self.evaluator.holds(self.graph, expr, self.slots)
    }

    pub fn value(&mut self, expr: Expr) -> Value {
        self.evaluator.value(self.graph, expr, self.slots).clone()
    }
}
