//! The keywords that say which kind of item or statement a node is.

use super::spelled::spelled;

spelled! {
    pub enum UnitKeyword {
        Module = "module",
        Interface = "interface",
        Program = "program",
        Package = "package",
        Checker = "checker",
    }
}

spelled! {
    pub enum ProcessKeyword {
        Always = "always",
        AlwaysFf = "always_ff",
        AlwaysComb = "always_comb",
        AlwaysLatch = "always_latch",
        Initial = "initial",
        Final = "final",
    }
}

impl ProcessKeyword {
    pub fn repeats(self) -> bool {
        !matches!(self, Self::Initial | Self::Final)
    }
}

spelled! {
    pub enum TemplateKeyword {
        Let = "let",
        Sequence = "sequence",
        Property = "property",
    }
}

spelled! {
    pub enum AssertionKeyword {
        Assert = "assert",
        Assume = "assume",
        Cover = "cover",
        Restrict = "restrict",
        Expect = "expect",
        /// A call of `$error`.
        Error = "error",
        /// A call of `$fatal`.
        Fatal = "fatal",
    }
}

spelled! {
    pub enum CaseKeyword {
        Case = "case",
        Casez = "casez",
        Casex = "casex",
        /// Any of the others, with `inside` after the subject.
        Inside = "inside",
    }
}

spelled! {
    pub enum EdgeKeyword {
        Posedge = "posedge",
        Negedge = "negedge",
        Edge = "edge",
    }
}
