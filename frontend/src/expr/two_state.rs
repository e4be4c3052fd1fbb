//! What an expression means in hardware, whose signals have no X or Z.
//!
//! An expression can still make an X of its own: by a select out of range, a division by zero or a
//! literal. Reading that as 0 would let `!v[i]` hold where the standard fails it. So beside such a
//! value goes a mask of its unknown bits, which costs nothing where there are none. A value from an
//! earlier cycle has lost its mask.

use itertools::Itertools;

use super::{Binary, Bit, Expr, Graph, Node, Op, Unary, Value};

impl Graph {
    /// Builds here a node of the four-state graph `source`, given its operands' copies.
    pub fn copy_node(&mut self, source: &Graph, expr: Expr, operands: &[Expr]) -> Expr {
        let node = &source[expr];
        if !self.two_state {
            return self.node(node.op.clone(), operands, node.width);
        }

        let keys = node.operands.iter().copied().zip(operands.iter().copied());
        let known_masks = keys
            .map(|key| self.unknown.get(&key).copied())
            .collect_vec();
        let makes_unknown = matches!(
            node.op,
            Op::Constant(_) | Op::Binary(Binary::Divide { .. } | Binary::Remainder { .. })
        );
        if !makes_unknown && known_masks.iter().all(Option::is_none) {
            return self.plain_copy(node, operands);
        }

        let or_zero = |(mask, &operand): (Option<Expr>, &Expr)| {
            mask.unwrap_or(self.number(self.width(operand), 0))
        };
        let masks = known_masks
            .into_iter()
            .zip(operands)
            .map(or_zero)
            .collect_vec();
        let value = self.masked_copy(node, operands, &masks);
        let mask = self.unknown_bits(node, operands, &masks);

        // One bit may be taken as a condition, and an X is then false.
        let copy = if node.width == 1 {
            self.and_not(value, mask)
        } else {
            value
        };

        if !self.value(mask).is_some_and(Value::is_zero) {
            self.unknown.insert((expr, copy), mask);
        }
        copy
    }

    /// Whether the copy of a node has a mask, so that nothing else may stand for it.
    pub fn may_be_unknown(&self, original: Expr, copy: Expr) -> bool {
        self.unknown.contains_key(&(original, copy))
    }

    fn plain_copy(&mut self, node: &Node, operands: &[Expr]) -> Expr {
        match &node.op {
            Op::Constant(value) => self.constant(value.two_state()),
            Op::SinceLastTick => operands[0],
            Op::Binary(Binary::Identical) => self.binary(Binary::Equal, operands[0], operands[1]),
            Op::Binary(op @ (Binary::Divide { .. } | Binary::Remainder { .. })) => {
                let is_defined = self.truth(operands[1]);
                let result = self.binary(*op, operands[0], operands[1]);
                let zero = self.number(node.width, 0);
                self.mux(is_defined, result, zero)
            }
            op => self.node(op.clone(), operands, node.width),
        }
    }

    /// A node's value, which is right in each bit that is known.
    fn masked_copy(&mut self, node: &Node, operands: &[Expr], masks: &[Expr]) -> Expr {
        match node.op {
            Op::Unary(Unary::TwoState) => self.and_not(operands[0], masks[0]),
            Op::Unary(Unary::UnknownMask) => masks[0],
            Op::Binary(Binary::Identical) => {
                let [left, right] = [0, 1].map(|side| self.and_not(operands[side], masks[side]));
                let values_agree = self.binary(Binary::Equal, left, right);
                let masks_agree = self.binary(Binary::Equal, masks[0], masks[1]);
                self.and(masks_agree, values_agree)
            }
            _ => self.plain_copy(node, operands),
        }
    }

    fn unknown_bits(&mut self, node: &Node, operands: &[Expr], masks: &[Expr]) -> Expr {
        match &node.op {
            Op::Constant(value) => {
                self.constant(Op::Unary(Unary::UnknownMask).apply(node.width, 1, |_| value))
            }
            Op::Concat | Op::Slice { .. } | Op::SignExtend => {
                self.node(node.op.clone(), masks, node.width)
            }
            Op::Unary(Unary::Not) => masks[0],
            Op::Unary(Unary::ReduceOr) => self.unless_any_set(operands[0], masks[0]),
            Op::Unary(Unary::ReduceAnd) => {
                let zeros = self.not(operands[0]);
                self.unless_any_set(zeros, masks[0])
            }
            Op::Unary(Unary::ReduceXor) => self.truth(masks[0]),
            Op::Binary(op) => self.unknown_bits_of_binary(*op, node.width, operands, masks),
            Op::Mux => {
                let differing = self.binary(Binary::Xor, operands[1], operands[2]);
                let either = self.or(masks[1], masks[2]);
                let merged = self.or(differing, either);
                let chosen = self.mux(operands[0], masks[1], masks[2]);
                self.mux(masks[0], merged, chosen)
            }
            _ => self.number(node.width, 0),
        }
    }

    fn unknown_bits_of_binary(
        &mut self,
        op: Binary,
        width: u32,
        operands: &[Expr],
        masks: &[Expr],
    ) -> Expr {
        let all = self.filled(width, Bit::One);
        let none = self.number(width, 0);

        match op {
            Binary::Identical => none,
            Binary::Xor => self.or(masks[0], masks[1]),
            Binary::And | Binary::Or => {
                let [left, right] = [0, 1].map(|side| {
                    let lets_through = if op == Binary::And {
                        operands[side]
                    } else {
                        self.not(operands[side])
                    };
                    let is_undecided = self.or(lets_through, masks[side]);
                    self.and(masks[1 - side], is_undecided)
                });
                self.or(left, right)
            }
            Binary::Equal => {
                let differing = self.binary(Binary::Xor, operands[0], operands[1]);
                let either = self.or(masks[0], masks[1]);
                self.unless_any_set(differing, either)
            }
            Binary::ShiftLeft | Binary::ShiftRight { .. } => {
                let shifted = self.binary(op, masks[0], operands[1]);
                let is_lost = self.truth(masks[1]);
                self.mux(is_lost, all, shifted)
            }
            _ => {
                let either = self.or(masks[0], masks[1]);
                let mut is_lost = self.truth(either);
                if matches!(op, Binary::Divide { .. } | Binary::Remainder { .. }) {
                    let is_defined = self.truth(operands[1]);
                    let is_by_zero = self.not(is_defined);
                    is_lost = self.or(is_lost, is_by_zero);
                }
                self.mux(is_lost, all, none)
            }
        }
    }

    /// Whether some bit is unknown, and no known bit is 1.
    fn unless_any_set(&mut self, bits: Expr, mask: Expr) -> Expr {
        let known_ones = self.and_not(bits, mask);
        let is_decided = self.truth(known_ones);
        let has_unknown = self.truth(mask);
        self.and_not(has_unknown, is_decided)
    }
}
