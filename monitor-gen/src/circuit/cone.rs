//! What a circuit's nodes depend on, through registers too.

use itertools::Itertools;
use rtlmon_frontend::{Expr, Op};
use rustc_hash::FxHashSet;

use super::{Circuit, Input, Register};

impl Circuit<'_, '_> {
    /// The inputs that a node depends on, through registers too.
    pub(super) fn inputs_of(&self, root: Expr) -> Vec<Input> {
        let input = |expr| {
            if let Op::Signal(index) = self.graph[expr].op {
                Some(self.inputs[index.index()])
            } else {
                None
            }
        };
        self.reach(vec![root], |_| false)
            .into_iter()
            .filter_map(input)
            .collect()
    }

    pub(super) fn register_of(&self, expr: Expr) -> Option<&Register> {
        if let Op::Register(index) = self.graph[expr].op {
            Some(&self.registers[index as usize])
        } else {
            None
        }
    }

    /// A node's operands, or all that drives a register.
    pub(super) fn reads(&self, expr: Expr) -> Vec<Expr> {
        match self.register_of(expr) {
            None => self.graph[expr].operands.to_vec(),
            Some(wire) if wire.is_wire => vec![wire.next],
            Some(register) => {
                let addresses = register
                    .memory
                    .iter()
                    .flat_map(|memory| [memory.write_address, memory.read_address]);
                addresses
                    .chain([
                        register.clock.0,
                        register.reset,
                        register.clear,
                        register.enable,
                        register.next,
                    ])
                    .collect()
            }
        }
    }

    /// All that the roots depend on, through registers too, operands first.
    pub(super) fn reach(
        &self,
        mut pending: Vec<Expr>,
        is_done: impl Fn(Expr) -> bool,
    ) -> Vec<Expr> {
        let mut seen = FxHashSet::default();
        while let Some(expr) = pending.pop() {
            if !is_done(expr) && seen.insert(expr) {
                pending.extend(self.reads(expr));
            }
        }
        seen.into_iter().sorted().collect()
    }
}
