//! Finds a design's signals among the nets of its driver graph.

use crate::drivers::{BlockId, DriverGraph, NetId};
use crate::{Design, Expr, Selector, Shape, SignalId, Type};

impl DriverGraph {
    /// The net that holds one of the design's signals, and the signal's lowest bit in it.
    pub fn locate(&self, design: &Design, signal: SignalId) -> Option<(NetId, u32)> {
        let signal = design.signal(signal);
        let scopes: Vec<_> = design.ancestry(signal.scope).collect();
        let mut names = scopes
            .into_iter()
            .rev()
            .skip(1)
            .map(|scope| design[scope].name.clone());
        let block = names.try_fold(BlockId::TOP, |block, name| {
            self.children.get(&(block, name)).copied()
        })?;
        let net = *self.by_name.get(&(block, signal.name.clone()))?;

        let mut ty = self[net].ty.clone();
        let mut low = 0u32;
        for selector in &signal.selectors {
            let (inner, offset) = match (selector, &ty.shape) {
                (Selector::Member(name), Shape::Struct { members, .. }) => members
                    .iter()
                    .find(|member| member.name == *name)
                    .map(|member| (member.ty.clone(), member.low))?,
                (Selector::Index(index), Shape::Array { element, right, .. }) => (
                    Type::clone(element),
                    element.width.saturating_mul(index.abs_diff(*right) as u32),
                ),
                _ => return None,
            };
            ty = inner;
            low = low.saturating_add(offset);
        }

        Some((net, low))
    }

    /// The nets that some of the design's expressions read.
    pub fn nets_read(&self, design: &Design, exprs: impl IntoIterator<Item = Expr>) -> Vec<NetId> {
        let signals = design.signals_read(exprs).into_iter();
        signals
            .filter_map(|signal| Some(self.locate(design, signal)?.0))
            .collect()
    }
}
