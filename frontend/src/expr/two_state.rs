//! What an expression means in hardware, which has no X or Z.

use super::{Binary, Expr, Graph, Node, Op};

impl Graph {
    /// Builds here a node of the four-state graph `source`, given its operands' copies. In a two-state graph, a
    /// result that would be unknown is 0, and nothing is identical to a constant with an X or a Z in it.
    pub fn copy_node(&mut self, source: &Graph, node: &Node, operands: &[Expr]) -> Expr {
        match &node.op {
            op if !self.two_state => self.node(op.clone(), operands, node.width),
            Op::Constant(value) => self.constant(value.two_state()),
            Op::SinceLastTick => operands[0],
            Op::Binary(Binary::Identical) => {
                let has_unknown = |&side: &Expr| source.value(side).is_some_and(|value| !value.is_known());
                if node.operands.iter().any(has_unknown) {
                    Expr::FALSE
                } else {
                    self.binary(Binary::Equal, operands[0], operands[1])
                }
            }
            Op::Binary(op @ (Binary::Divide { .. } | Binary::Remainder { .. })) => {
                let defined = self.truth(operands[1]);
                let (result, zero) = (self.binary(*op, operands[0], operands[1]), self.number(node.width, 0));
                self.mux(defined, result, zero)
            }
            op => self.node(op.clone(), operands, node.width),
        }
    }
}
