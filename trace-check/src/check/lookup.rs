//! Whether a term has one value for all attempts, but for those whose key it seeks.

use std::cmp::Reverse;

use itertools::Itertools;
use rtlmon_frontend::{Binary, Bit, Expr, Op, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::evaluate::Context;

/// The values of the key for which a term may differ on this tick. For every other known value it
/// is the same. `None` if the key does not tell that much.
pub(super) fn sought_by(
    term: Expr,
    key: Option<Expr>,
    context: &mut Context,
) -> Option<Vec<Value>> {
    // While `valid` is low, `valid && o == x` seeks nothing.
    [None, key].into_iter().find_map(|key| {
        let mut lookup = Lookup {
            key,
            sought: Vec::new(),
            shared: FxHashMap::default(),
        };
        lookup.value(term, context).map(|_| lookup.sought)
    })
}

/// The widest key that decides a term: an operand of `==` that reads an attempt's values alone.
pub(super) fn key_for(term: Expr, context: &mut Context) -> Option<Expr> {
    let graph = &*context.graph;
    let is_fixed = |op: &Op| op.is_combinational() || matches!(op, Op::Local(_) | Op::Constant(_));
    let is_held = |&operand: &Expr| {
        graph
            .cone([operand])
            .into_iter()
            .all(|part| is_fixed(&graph[part].op))
    };

    let nodes = graph.cone([term]).into_iter().map(|expr| &graph[expr]);
    nodes
        .filter(|node| matches!(node.op, Op::Binary(Binary::Equal | Binary::Identical)))
        .flat_map(|node| node.operands.iter().copied())
        .filter(|operand| graph.value(*operand).is_none() && is_held(operand))
        .sorted_by_key(|&key| Reverse(graph.width(key)))
        .find(|&key| sought_by(term, Some(key), context).is_some())
}

/// Evaluates a term for any attempt whose key is known and is none of those sought.
struct Lookup {
    key: Option<Expr>,
    /// What the term compares the key with.
    sought: Vec<Value>,
    /// Each node's value, if all such attempts agree on it.
    shared: FxHashMap<Expr, Option<Value>>,
}

impl Lookup {
    fn value(&mut self, expr: Expr, context: &mut Context) -> Option<Value> {
        if context.is_shared(expr) {
            return Some(context.value(expr));
        }
        if let Some(known) = self.shared.get(&expr) {
            return known.clone();
        }

        let value = self
            .comparison(expr, context)
            .or_else(|| self.operation(expr, context));
        self.shared.insert(expr, value.clone());
        value
    }

    /// A comparison of the key with what all attempts see is false.
    fn comparison(&mut self, expr: Expr, context: &mut Context) -> Option<Value> {
        let node = &context.graph[expr];
        let is_exact = match node.op {
            Op::Binary(Binary::Equal) => false,
            Op::Binary(Binary::Identical) => true,
            _ => return None,
        };
        let side = node
            .operands
            .iter()
            .position(|&side| Some(side) == self.key)?;
        let other = node.operands[1 - side];

        let sought = self.value(other, context)?;
        if !is_exact && !sought.is_known() {
            return None;
        }
        self.sought.push(sought);
        Some(Value::new(1, 0))
    }

    fn operation(&mut self, expr: Expr, context: &mut Context) -> Option<Value> {
        let node = context.graph[expr].clone();
        if !node.op.is_combinational() {
            return None;
        }

        let operands: SmallVec<[_; 3]> = node
            .operands
            .iter()
            .map(|&operand| self.value(operand, context))
            .collect();
        let is = |index: usize, bit| {
            operands[index]
                .as_ref()
                .is_some_and(|value| value.bit(0) == bit)
        };
        match node.op {
            Op::Binary(Binary::And)
                if node.width == 1 && (is(0, Bit::Zero) || is(1, Bit::Zero)) =>
            {
                Some(Value::new(1, 0))
            }
            Op::Binary(Binary::Or) if node.width == 1 && (is(0, Bit::One) || is(1, Bit::One)) => {
                Some(Value::new(1, 1))
            }
            Op::Mux if is(0, Bit::One) => operands[1].clone(),
            Op::Mux if is(0, Bit::Zero) => operands[2].clone(),
            op => {
                let operands: SmallVec<[Value; 3]> = operands.into_iter().collect::<Option<_>>()?;
                Some(op.apply(node.width, operands.len(), |index| &operands[index]))
            }
        }
    }
}
