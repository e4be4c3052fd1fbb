//! Verilog to gates and flip-flops, through Yosys.
//!
//! Yosys elaborates and maps arithmetic, and optimises nothing. Its optimiser may give an X whichever value suits it,
//! and a proof of the result would hold for that choice alone. Here each X is an input that takes any value.

mod cells;
mod flatten;
mod json;
mod loops;
mod memory;

use rustc_hash::FxHashMap;

use crate::aig::{Aig, Lit, Node, Var};
pub use flatten::{read_design, read_monitors};

/// One bit of state.
#[derive(Clone)]
pub struct Flop {
    pub output: Lit,
    /// What it takes, and the level whose rise makes it. A transparent latch has neither.
    pub clocked: Option<(Lit, Lit)>,
    /// Conditions under which it takes a value at once, the strongest last.
    pub loads: Vec<(Lit, Lit)>,
    pub initial: Option<bool>,
}

#[derive(Clone)]
pub struct Net {
    /// The path below the top.
    pub name: String,
    pub bits: Vec<Lit>,
    pub is_input: bool,
}

#[derive(Clone)]
pub struct WritePort {
    pub address: Vec<Lit>,
    pub enables: Vec<Lit>,
    pub data: Vec<Lit>,
}

/// A clocked memory whose first address is 0.
#[derive(Clone)]
pub struct Table {
    pub words: Vec<Vec<Lit>>,
    /// The strongest last.
    pub writes: Vec<WritePort>,
    /// The address and the data of each port whose address is not constant.
    pub reads: Vec<(Vec<Lit>, Vec<Lit>)>,
}

impl Table {
    pub fn map(&self, each: impl Fn(&[Lit]) -> Vec<Lit>) -> Self {
        let write = |port: &WritePort| WritePort {
            address: each(&port.address),
            enables: each(&port.enables),
            data: each(&port.data),
        };
        Self {
            words: self.words.iter().map(|word| each(word)).collect(),
            writes: self.writes.iter().map(write).collect(),
            reads: self.reads.iter().map(|(address, data)| (each(address), each(data))).collect(),
        }
    }
}

/// Gates over wires. A wire is an input of the graph that may be given a driver later, so cells come in any order.
#[derive(Clone, Default)]
pub struct Netlist {
    pub aig: Aig,
    drivers: FxHashMap<Var, Lit>,
    /// Wires that cannot be modelled, with what is wrong.
    faults: FxHashMap<Var, String>,
    pub flops: Vec<Flop>,
    pub tables: Vec<Table>,
    /// The inputs that stand for an X or a Z.
    pub unknowns: Vec<Lit>,
    /// Each symbolic constant's latches.
    pub symbols: Vec<Vec<Lit>>,
}

impl Netlist {
    pub fn drive(&mut self, wire: Lit, value: Lit) {
        if self.drivers.insert(wire.var(), value).is_some() {
            self.faults.insert(wire.var(), "has more than one driver".to_owned());
        }
    }

    /// Gives a wire another driver.
    pub fn force(&mut self, wire: Lit, value: Lit) {
        self.drivers.insert(wire.var(), value);
    }

    /// What a chain of plain connections leads to.
    pub fn source(&self, lit: Lit) -> Lit {
        let step = |lit: &Lit| Some(self.drivers.get(&lit.var())?.negated_if(lit.is_negated()));
        std::iter::successors(Some(lit), step).take(self.drivers.len() + 1).last().unwrap_or(lit)
    }

    fn unknown(&mut self) -> Lit {
        self.unknowns.push(self.aig.input());
        self.unknowns[self.unknowns.len() - 1]
    }

    fn make_symbolic(&mut self, wires: &[Lit]) {
        let latches: Vec<Lit> = wires.iter().map(|_| self.aig.latch(None)).collect();
        wires.iter().zip(&latches).for_each(|(&wire, &latch)| self.drive(wire, latch));
        self.symbols.push(latches);
    }

    /// The graph without its wires. A wire that has no driver is an input, and so is one that cannot be modelled.
    pub fn resolve(&self) -> Resolved {
        let (mut aig, mut faults, mut cuts) = (Aig::default(), Vec::new(), Vec::new());
        let (mut copies, mut is_done) = (vec![Lit::FALSE; self.aig.size()], vec![false; self.aig.size()]);
        let mut is_open = vec![false; self.aig.size()];
        let mut pending: Vec<Var> = (0..self.aig.size()).rev().collect();
        while let Some(&var) = pending.last() {
            let driver = self.drivers.get(&var).filter(|_| !self.faults.contains_key(&var));
            let reads = match self.aig[var] {
                Node::And(a, b) => [a, b],
                _ => [driver.copied().unwrap_or(Lit::FALSE); 2],
            };
            let waiting = reads.into_iter().map(Lit::var).find(|&read| read != 0 && !is_done[read]);
            match waiting.filter(|_| !is_done[var]) {
                // Only a wire can close a loop, so this ends at one.
                Some(_) if is_open[var] && driver.is_some() => {
                    (copies[var], is_done[var]) = (aig.input(), true);
                    cuts.push((copies[var].var(), reads[0]));
                    faults.push((copies[var].var(), var, "is part of a combinational loop".to_owned()));
                }
                Some(read) => {
                    is_open[var] = true;
                    pending.push(read);
                }
                None => {
                    if !std::mem::replace(&mut is_done[var], true) {
                        copies[var] =
                            driver.map_or_else(|| aig.copy(self.aig[var], &copies), |lit| lit.through(&copies));
                        faults.extend(self.faults.get(&var).map(|fault| (copies[var].var(), var, fault.clone())));
                    }
                    pending.pop();
                }
            }
        }
        self.aig.latches().for_each(|(var, next, _)| aig.drive(copies[var], next.through(&copies)));
        let cuts: Vec<_> =
            cuts.into_iter().map(|(input, driver): (Var, Lit)| (input, driver.through(&copies))).collect();
        let mut resolved = Resolved { aig, copies, faults };
        if !cuts.is_empty() {
            resolved.close_loops(&cuts);
        }
        resolved
    }
}

pub struct Resolved {
    pub aig: Aig,
    pub copies: Vec<Lit>,
    /// Each input that stands for a faulty wire, the wire, and what is wrong with it.
    pub faults: Vec<(Var, Var, String)>,
}
