//! The operators of expressions.

use super::spelled::spelled;

spelled! {
    pub enum UnaryOp {
        Plus = "+",
        Minus = "-",
        Not = "!",
        Invert = "~",
        And = "&",
        Nand = "~&",
        Or = "|",
        Nor = "~|",
        Xor = "^",
        Xnor = "~^",
        /// The other spelling of `~^`.
        XorNot = "^~",
    }
}

spelled! {
    pub enum BinaryOp {
        Implies = "->",
        Equivalent = "<->",
        LogicalOr = "||",
        LogicalAnd = "&&",
        Or = "|",
        Xor = "^",
        Xnor = "~^",
        /// The other spelling of `~^`.
        XorNot = "^~",
        And = "&",
        Equal = "==",
        NotEqual = "!=",
        CaseEqual = "===",
        CaseNotEqual = "!==",
        WildEqual = "==?",
        WildNotEqual = "!=?",
        Less = "<",
        LessEqual = "<=",
        Greater = ">",
        GreaterEqual = ">=",
        ShiftLeft = "<<",
        ShiftRight = ">>",
        ArithmeticLeft = "<<<",
        ArithmeticRight = ">>>",
        Add = "+",
        Subtract = "-",
        Multiply = "*",
        Divide = "/",
        Remainder = "%",
        Power = "**",
    }
}

impl BinaryOp {
    /// Whether it takes its operands as truth values. Only these can join `.mtl` formulas.
    pub fn is_logical(self) -> bool {
        matches!(
            self,
            Self::LogicalAnd | Self::LogicalOr | Self::Implies | Self::Equivalent
        )
    }
}

spelled! {
    /// What stands between the two expressions of a part select.
    pub enum SelectOp {
        Range = ":",
        Up = "+:",
        Down = "-:",
    }
}
