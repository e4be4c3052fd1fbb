//! And-inverter graphs with latches: the one form that every engine reads.

use std::ops::{Index, Not};

use itertools::Itertools;
use rustc_hash::FxHashMap;

/// A node's number. A gate's operands have lower ones.
pub type Var = usize;

/// A node or its negation.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Lit(u32);

impl Lit {
    pub const FALSE: Lit = Lit(0);
    pub const TRUE: Lit = Lit(1);

    pub fn of(var: Var) -> Self {
        Lit(var as u32 * 2)
    }

    pub fn var(self) -> Var {
        self.0 as usize / 2
    }

    /// The literal's number in AIGER: twice its node's, and one more if it is negated.
    pub fn code(self) -> u32 {
        self.0
    }

    pub fn is_negated(self) -> bool {
        self.0 & 1 == 1
    }

    pub fn negated_if(self, negates: bool) -> Self {
        Lit(self.0 ^ u32::from(negates))
    }

    /// The literal in another graph, given each node's copy there.
    pub fn through(self, copies: &[Lit]) -> Self {
        copies[self.var()].negated_if(self.is_negated())
    }
}

impl From<bool> for Lit {
    fn from(value: bool) -> Self {
        Lit(value.into())
    }
}

impl Not for Lit {
    type Output = Lit;

    fn not(self) -> Lit {
        self.negated_if(true)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Node {
    False,
    Input,
    /// Without an initial value, it may start at either.
    Latch {
        next: Lit,
        initial: Option<bool>,
    },
    And(Lit, Lit),
}

#[derive(Clone)]
pub struct Aig {
    nodes: Vec<Node>,
    gates: FxHashMap<(Lit, Lit), Lit>,
}

impl Default for Aig {
    fn default() -> Self {
        Self {
            nodes: vec![Node::False],
            gates: FxHashMap::default(),
        }
    }
}

impl Index<Var> for Aig {
    type Output = Node;

    fn index(&self, var: Var) -> &Node {
        &self.nodes[var]
    }
}

/// Part of a graph as a graph of its own.
pub struct Cone {
    pub aig: Aig,
    /// For each node of the whole, its copy. What lies outside is 0.
    pub copies: Vec<Lit>,
    /// For each input and latch of the part, its original.
    pub originals: FxHashMap<Var, Var>,
}

impl Aig {
    pub fn size(&self) -> usize {
        self.nodes.len()
    }

    fn push(&mut self, node: Node) -> Lit {
        self.nodes.push(node);
        Lit::of(self.nodes.len() - 1)
    }

    pub fn input(&mut self) -> Lit {
        self.push(Node::Input)
    }

    /// It keeps its value until it is driven.
    pub fn latch(&mut self, initial: Option<bool>) -> Lit {
        self.push(Node::Latch {
            next: Lit::of(self.nodes.len()),
            initial,
        })
    }

    pub fn drive(&mut self, latch: Lit, value: Lit) {
        let Node::Latch { next, .. } = &mut self.nodes[latch.var()] else {
            unreachable!("not a latch")
        };
        *next = value;
    }

    /// Makes a latch a constant.
    pub fn fix(&mut self, latch: Lit, value: bool) {
        self.nodes[latch.var()] = Node::Latch {
            next: value.into(),
            initial: Some(value),
        };
    }

    /// The value one step ago.
    pub fn before(&mut self, value: Lit, initial: bool) -> Lit {
        self.push(Node::Latch {
            next: value,
            initial: Some(initial),
        })
    }

    /// Whether `event` has held on an earlier step.
    pub fn has_been(&mut self, event: Lit) -> Lit {
        if event == Lit::FALSE {
            return event;
        }
        let flag = self.latch(Some(false));
        let next = self.or(flag, event);
        self.drive(flag, next);
        flag
    }

    /// Whether `condition` holds now and has on every earlier step.
    pub fn so_far(&mut self, condition: Lit) -> Lit {
        let was_broken = self.has_been(!condition);
        self.and(condition, !was_broken)
    }

    pub fn and(&mut self, a: Lit, b: Lit) -> Lit {
        let low = a.min(b);
        let high = a.max(b);
        match low {
            Lit::FALSE => low,
            _ if low == Lit::TRUE || low == high => high,
            _ if low == !high => Lit::FALSE,
            _ => *self.gates.entry((low, high)).or_insert_with(|| {
                self.nodes.push(Node::And(low, high));
                Lit::of(self.nodes.len() - 1)
            }),
        }
    }

    pub fn or(&mut self, a: Lit, b: Lit) -> Lit {
        !self.and(!a, !b)
    }

    pub fn xor(&mut self, a: Lit, b: Lit) -> Lit {
        self.mux(a, !b, b)
    }

    pub fn mux(&mut self, select: Lit, if_set: Lit, if_clear: Lit) -> Lit {
        match (if_set, if_clear) {
            _ if if_set == if_clear => if_set,
            (Lit::TRUE, _) => self.or(select, if_clear),
            (_, Lit::TRUE) => self.or(!select, if_set),
            _ => {
                let set = self.and(select, if_set);
                let clear = self.and(!select, if_clear);
                self.or(set, clear)
            }
        }
    }

    /// One of two words.
    pub fn choose(&mut self, select: Lit, if_set: &[Lit], if_clear: &[Lit]) -> Vec<Lit> {
        if_set
            .iter()
            .zip(if_clear)
            .map(|(&set, &clear)| self.mux(select, set, clear))
            .collect()
    }

    pub fn all(&mut self, lits: impl IntoIterator<Item = Lit>) -> Lit {
        lits.into_iter()
            .tree_reduce(|a, b| self.and(a, b))
            .unwrap_or(Lit::TRUE)
    }

    pub fn any(&mut self, lits: impl IntoIterator<Item = Lit>) -> Lit {
        !self.all(lits.into_iter().map(Lit::not))
    }

    pub fn is_latch(&self, var: Var) -> bool {
        matches!(self[var], Node::Latch { .. })
    }

    /// Whether a run has to say what the node is on this step.
    pub fn is_free(&self, var: Var, step: usize) -> bool {
        self[var] == Node::Input
            || step == 0 && matches!(self[var], Node::Latch { initial: None, .. })
    }

    /// Each latch with its next and its initial value.
    pub fn latches(&self) -> impl Iterator<Item = (Var, Lit, Option<bool>)> {
        self.nodes
            .iter()
            .enumerate()
            .filter_map(|(var, node)| match *node {
                Node::Latch { next, initial } => Some((var, next, initial)),
                _ => None,
            })
    }

    fn reads(&self, var: Var) -> impl Iterator<Item = Var> + use<> {
        let (lits, count) = match self[var] {
            Node::And(a, b) => ([a, b], 2),
            Node::Latch { next, .. } => ([next; 2], 1),
            _ => ([Lit::FALSE; 2], 0),
        };
        lits.into_iter().take(count).map(Lit::var)
    }

    fn closure<I: Iterator<Item = Var>>(
        &self,
        mut pending: Vec<Var>,
        beside: impl Fn(Var) -> I,
    ) -> Vec<bool> {
        let mut is_in = vec![false; self.size()];
        while let Some(var) = pending.pop() {
            if !std::mem::replace(&mut is_in[var], true) {
                pending.extend(beside(var));
            }
        }
        is_in
    }

    /// The cone of influence: all that the roots depend on, over any number of steps. It is sorted.
    pub fn support(&self, roots: impl IntoIterator<Item = Lit>) -> Vec<Var> {
        let is_in = self.closure(roots.into_iter().map(Lit::var).collect(), |var| {
            self.reads(var)
        });
        is_in.into_iter().positions(|is_in| is_in).collect()
    }

    /// What the roots depend on within a step, sorted.
    pub fn gates_under(&self, roots: impl IntoIterator<Item = Lit>) -> Vec<Var> {
        let reads = |var| self.reads(var).filter(move |_| !self.is_latch(var));
        self.closure(roots.into_iter().map(Lit::var).collect(), reads)
            .into_iter()
            .positions(|is_in| is_in)
            .collect()
    }

    /// For each node, whether it depends on one of the sources.
    pub fn influenced_by(&self, sources: impl IntoIterator<Item = Var>) -> Vec<bool> {
        let mut readers = vec![Vec::new(); self.size()];
        (0..self.size()).for_each(|var| self.reads(var).for_each(|read| readers[read].push(var)));
        self.closure(sources.into_iter().collect(), |var| {
            readers[var].iter().copied()
        })
    }

    /// For each node, whether it depends on one of the sources within a step.
    pub fn computed_from(&self, sources: impl IntoIterator<Item = Var>) -> Vec<bool> {
        let mut depends = vec![false; self.size()];
        sources.into_iter().for_each(|var| depends[var] = true);
        for (var, node) in self.nodes.iter().enumerate() {
            depends[var] |= matches!(node, Node::And(a, b) if depends[a.var()] || depends[b.var()]);
        }
        depends
    }

    /// Lets a node take any value on each step.
    pub fn cut(&mut self, var: Var) {
        if let Node::And(a, b) = std::mem::replace(&mut self.nodes[var], Node::Input) {
            self.gates.remove(&(a, b));
        }
    }

    /// Latches that have been fixed become constants, and what only they let through is left out.
    pub fn cone(&self, roots: impl IntoIterator<Item = Lit>) -> Cone {
        let roots = roots.into_iter().collect_vec();
        let outer = self.part(&roots);
        let inner = outer.aig.part(
            &roots
                .iter()
                .map(|root| root.through(&outer.copies))
                .collect_vec(),
        );

        Cone {
            copies: outer
                .copies
                .iter()
                .map(|copy| copy.through(&inner.copies))
                .collect(),
            originals: inner
                .originals
                .iter()
                .map(|(&var, between)| (var, outer.originals[between]))
                .collect(),
            aig: inner.aig,
        }
    }

    fn part(&self, roots: &[Lit]) -> Cone {
        let mut vars = self.support(roots.iter().copied());
        let mut aig = Aig::default();
        let mut copies = vec![Lit::FALSE; self.size()];
        let mut originals = FxHashMap::default();
        vars.retain(|&var| match self[var] {
            Node::Latch {
                next,
                initial: Some(value),
            } if next == value.into() => {
                copies[var] = next;
                false
            }
            _ => true,
        });

        for &var in &vars {
            copies[var] = aig.copy(self[var], &copies);
            if matches!(self[var], Node::Input | Node::Latch { .. }) {
                originals.insert(copies[var].var(), var);
            }
        }
        for &var in &vars {
            if let Node::Latch { next, .. } = self[var] {
                aig.drive(copies[var], next.through(&copies));
            }
        }

        Cone {
            aig,
            copies,
            originals,
        }
    }

    /// A node like `node` over the copies of its operands. A latch is still to be driven.
    pub fn copy(&mut self, node: Node, copies: &[Lit]) -> Lit {
        match node {
            Node::False => Lit::FALSE,
            Node::Input => self.input(),
            Node::Latch { initial, .. } => self.latch(initial),
            Node::And(a, b) => self.and(a.through(copies), b.through(copies)),
        }
    }

    /// Builds the sorted `vars` again over what `copies` has for the nodes that they read, and
    /// notes them there.
    pub fn rebuild(&mut self, vars: &[Var], copies: &mut [Lit]) {
        vars.iter()
            .for_each(|&var| copies[var] = self.copy(self[var], copies));
        for &var in vars {
            if let Node::Latch { next, .. } = self[var] {
                self.drive(copies[var], next.through(copies));
            }
        }
    }

    pub fn identity(&self) -> Vec<Lit> {
        (0..self.size()).map(Lit::of).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::samples;
    use crate::trace::AigSimulator;

    #[test]
    fn every_gate_over_any_operands_has_its_truth_table() {
        let mut aig = Aig::default();
        let inputs = [0xaa, 0xcc, 0xf0].map(|table: u8| (aig.input(), table));
        let operands = inputs
            .into_iter()
            .chain([(Lit::FALSE, 0)])
            .flat_map(|(lit, table)| [(lit, table), (!lit, !table)])
            .collect_vec();

        let mut gates = Vec::new();
        for (a, b, c) in itertools::iproduct!(&operands, &operands, &operands) {
            gates.extend([
                (aig.and(a.0, b.0), a.1 & b.1),
                (aig.xor(a.0, b.0), a.1 ^ b.1),
                (aig.any([a.0, b.0, c.0]), a.1 | b.1 | c.1),
                (aig.mux(a.0, b.0, c.0), a.1 & b.1 | !a.1 & c.1),
            ]);
        }

        let mut simulator = AigSimulator::new(&aig, 0..aig.size());
        for (input, table) in inputs {
            simulator.values[input.var()] = table.into();
        }
        simulator.settle();
        for (gate, table) in gates {
            assert_eq!(simulator.word(gate) as u8, table);
        }
    }

    #[test]
    fn trivial_and_repeated_gates_add_no_node() {
        let mut aig = Aig::default();
        let [a, b] = [(); 2].map(|()| aig.input());
        let both = aig.and(a, b);
        let size = aig.size();

        assert_eq!([aig.and(b, a), aig.or(!a, !b)], [both, !both]);
        assert_eq!(
            [aig.and(a, a), aig.and(a, Lit::TRUE), aig.mux(b, a, a)],
            [a; 3]
        );
        assert_eq!(
            [aig.and(a, !a), aig.and(a, Lit::FALSE), aig.xor(a, a)],
            [Lit::FALSE; 3]
        );
        assert_eq!(aig.size(), size);
    }

    #[test]
    fn a_cone_leaves_out_what_a_fixed_latch_shuts_off() {
        let mut aig = Aig::default();
        let [a, b] = [(); 2].map(|()| aig.input());
        let select = aig.latch(None);
        let chosen = aig.mux(select, a, b);
        aig.fix(select, true);

        let cone = aig.cone([chosen]);
        assert_eq!(cone.aig.size(), 2);
        assert_eq!(cone.originals[&chosen.through(&cone.copies).var()], a.var());
    }

    #[test]
    fn a_cone_runs_as_the_whole_graph_does() {
        for sample in samples(30) {
            let root = sample.latches[2];
            let cone = sample.aig.cone([root]);
            let mut part = AigSimulator::new(&cone.aig, 0..cone.aig.size());
            let mut state = 0b10;
            for input in [0, 3, 1, 1, 2, 0, 3, 2] {
                let ones = part
                    .inputs
                    .iter()
                    .copied()
                    .filter(|var| sample.holds(Lit::of(cone.originals[var]), state, input));
                part.apply(&ones.collect_vec());
                assert_eq!(
                    part.holds(root.through(&cone.copies)),
                    sample.holds(root, state, input)
                );
                part.advance();
                state = sample.next(state, input);
            }
        }
    }
}
