//! Takes the wires out of a netlist.
//!
//! In goes a netlist whose cells came in any order; out comes a graph in which each gate follows
//! its operands. A depth-first walk copies the nodes, and cuts a wire where it finds a
//! combinational loop.

use super::Netlist;
use crate::aig::{Aig, Lit, Node, Var};

pub struct Resolved {
    pub aig: Aig,
    /// For each node of the netlist, its copy.
    pub copies: Vec<Lit>,
    pub faults: Vec<Fault>,
}

/// A wire that cannot be modelled.
pub struct Fault {
    /// The input of the graph that stands for it.
    pub input: Var,
    pub wire: Var,
    /// What is wrong, in words that follow its name.
    pub cause: String,
}

#[derive(Clone, Copy, PartialEq)]
enum Visit {
    New,
    /// It waits for what it reads.
    Open,
    Done,
}

impl Netlist {
    /// A wire that has no driver becomes an input, and so does one that cannot be modelled.
    pub fn resolve(&self) -> Resolved {
        let mut resolved = Resolved {
            aig: Aig::default(),
            copies: vec![Lit::FALSE; self.aig.size()],
            faults: Vec::new(),
        };
        let mut cuts = self.copy_nodes(&mut resolved);

        let Resolved { aig, copies, .. } = &mut resolved;
        for (var, next, _) in self.aig.latches() {
            aig.drive(copies[var], next.through(copies));
        }
        for (_, driver) in &mut cuts {
            *driver = driver.through(copies);
        }

        if !cuts.is_empty() {
            resolved.close_loops(&cuts);
        }
        resolved
    }

    /// Gives the input that stands for each wire that was cut, with the wire's driver.
    fn copy_nodes(
        &self,
        Resolved {
            aig,
            copies,
            faults,
        }: &mut Resolved,
    ) -> Vec<(Var, Lit)> {
        let mut cuts = Vec::new();
        let mut visits = vec![Visit::New; self.aig.size()];
        let mut pending: Vec<Var> = (0..self.aig.size()).rev().collect();
        while let Some(&var) = pending.last() {
            if visits[var] == Visit::Done {
                pending.pop();
                continue;
            }

            let driver = self.driver(var);
            let reads = match self.aig[var] {
                Node::And(a, b) => [a, b],
                _ => [driver.unwrap_or(Lit::FALSE); 2],
            };
            let awaited = reads
                .into_iter()
                .map(Lit::var)
                .find(|&read| read != 0 && visits[read] != Visit::Done);

            let mut fault = self.faults.get(&var).cloned();
            copies[var] = match (awaited, driver) {
                // Only a wire can close a loop, so the walk round it ends at one.
                (Some(_), Some(driver)) if visits[var] == Visit::Open => {
                    let input = aig.input();
                    cuts.push((input.var(), driver));
                    fault = Some("is part of a combinational loop".to_owned());
                    input
                }
                (Some(read), _) => {
                    visits[var] = Visit::Open;
                    pending.push(read);
                    continue;
                }
                (None, Some(driver)) => driver.through(copies),
                (None, None) => aig.copy(self.aig[var], copies),
            };

            visits[var] = Visit::Done;
            faults.extend(fault.map(|cause| Fault {
                input: copies[var].var(),
                wire: var,
                cause,
            }));
        }
        cuts
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Two multiplexers that feed each other, each on one level of its select.
    fn ring(selects: impl Fn(Lit) -> [Lit; 2]) -> (Resolved, [Lit; 2]) {
        let mut netlist = Netlist::default();
        let [select, data, first, second] = [(); 4].map(|()| netlist.aig.input());
        for (select, (wire, other)) in selects(select)
            .into_iter()
            .zip([(first, second), (second, first)])
        {
            let value = netlist.aig.mux(select, other, data);
            netlist.drive(wire, value);
        }
        let resolved = netlist.resolve();
        let pair = [data, first].map(|lit| lit.through(&resolved.copies));
        (resolved, pair)
    }

    #[test]
    fn a_false_loop_gets_its_value() {
        let (mut resolved, [data, wire]) = ring(|select| [select, !select]);
        assert!(resolved.faults.is_empty());
        assert_eq!(
            resolved
                .aig
                .are_equal(vec![(data, wire)], crate::testing::later()),
            [true]
        );
    }

    #[test]
    fn a_true_loop_is_a_fault() {
        let (resolved, _) = ring(|select| [select, select]);
        let [fault] = &resolved.faults[..] else {
            panic!("one wire is cut")
        };
        assert_eq!(fault.cause, "is part of a combinational loop");
    }
}
