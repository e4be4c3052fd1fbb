//! The design's expressions, copied to read the trace's variables.

use indexmap::IndexMap;
use rtlmon_frontend::{Design, Expr, Graph, Op, Unary};
use rustc_hash::FxHashMap;

use super::bind::{Binder, Piece, Source};
use crate::Wanted;

/// The trace's variables that are read, by code. A variable's position is its slot.
pub(super) type Slots = IndexMap<u32, Wanted>;

pub(super) struct Importer {
    pub graph: Graph,
    pub copies: FxHashMap<Expr, Expr>,
}

impl Importer {
    pub fn new(as_hardware: bool) -> Self {
        Self {
            graph: if as_hardware {
                Graph::two_state()
            } else {
                Graph::four_state()
            },
            copies: FxHashMap::default(),
        }
    }

    pub fn copy_of(&self, expr: Expr) -> Option<Expr> {
        self.copies.get(&expr).copied()
    }

    fn slot(&mut self, Piece { variable, ty }: Piece, slots: &mut Slots) -> Expr {
        let entry = slots.entry(variable.code);
        let width = ty.width;
        let slot = entry.index().into();
        let wanted = entry.or_insert(Wanted {
            code: variable.code,
            ty,
        });
        let value = self.graph.node(Op::Signal(slot), &[], wanted.ty.width);
        self.graph.resize(value, width, wanted.ty.signed)
    }

    /// `None` if the trace lacks a signal.
    pub fn import(
        &mut self,
        root: Expr,
        design: &Design,
        binder: &Binder,
        slots: &mut Slots,
    ) -> Option<Expr> {
        for expr in design
            .graph
            .cone_until([root], |expr| self.copies.contains_key(&expr))
        {
            let node = &design.graph[expr];
            let copy = if let Op::Signal(signal) = node.op {
                let value = match binder.source(signal)? {
                    Source::Derived(source) => self.import(source, design, binder, slots)?,
                    Source::Trace(pieces) => {
                        let pieces: Vec<Expr> = pieces
                            .into_iter()
                            .map(|piece| self.slot(piece, slots))
                            .collect();
                        self.graph.concat(pieces)
                    }
                };
                if design.signal(signal).ty.four_state {
                    value
                } else {
                    self.graph.unary(Unary::TwoState, value)
                }
            } else {
                let operands: Vec<Expr> = node
                    .operands
                    .iter()
                    .map(|operand| self.copies[operand])
                    .collect();
                self.graph.copy_node(&design.graph, expr, &operands)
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
