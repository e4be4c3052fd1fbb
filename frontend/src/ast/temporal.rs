//! The temporal operators of SVA and of `.mtl` files.

use super::spelled::spelled;

spelled! {
    /// What follows the `[` of a repetition.
    pub enum Repetition {
        Consecutive = "*",
        NonConsecutive = "=",
        Goto = "->",
    }
}

spelled! {
    pub enum SvaInfix {
        Implication = "|->",
        NextImplication = "|=>",
        FollowedBy = "#-#",
        NextFollowedBy = "#=#",
        Until = "until",
        StrongUntil = "s_until",
        UntilWith = "until_with",
        StrongUntilWith = "s_until_with",
        Implies = "implies",
        Iff = "iff",
        Or = "or",
        And = "and",
        Intersect = "intersect",
        Within = "within",
        Throughout = "throughout",
    }
}

spelled! {
    pub enum SvaPrefix {
        Not = "not",
        Nexttime = "nexttime",
        StrongNexttime = "s_nexttime",
        Always = "always",
        StrongAlways = "s_always",
        Eventually = "eventually",
        StrongEventually = "s_eventually",
        Strong = "strong",
        Weak = "weak",
        FirstMatch = "first_match",
    }
}

spelled! {
    pub enum Abort {
        AcceptOn = "accept_on",
        RejectOn = "reject_on",
        SyncAcceptOn = "sync_accept_on",
        SyncRejectOn = "sync_reject_on",
    }
}

spelled! {
    pub enum MtlPrefix {
        Initially = "initially",
        Not = "not",
        Always = "always",
        Eventually = "eventually",
        Next = "next",
        Ag = "AG",
        Af = "AF",
        Ax = "AX",
        Eg = "EG",
        Ef = "EF",
        Ex = "EX",
        Previous = "previous",
        Once = "once",
        Historically = "historically",
        Sum = "sum",
        Avg = "avg",
        Min = "min",
        Max = "max",
    }
}

spelled! {
    /// Those with a quantifier are written as `A[p U q]`.
    pub enum MtlInfix {
        Until = "until",
        Unless = "unless",
        Release = "release",
        Since = "since",
        Au = "AU",
        Aw = "AW",
        Eu = "EU",
        Ew = "EW",
    }
}

/// A path quantifier of CTL.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Quantifier {
    All,
    Exists,
}

/// Which cycles an `.mtl` operator speaks of.
#[derive(PartialEq, Eq)]
enum Tense {
    Present,
    Future,
    Past,
    /// It gives a number from the values of the last cycles.
    Window,
}

impl MtlPrefix {
    pub fn quantifier(self) -> Option<Quantifier> {
        match self {
            Self::Ag | Self::Af | Self::Ax => Some(Quantifier::All),
            Self::Eg | Self::Ef | Self::Ex => Some(Quantifier::Exists),
            _ => None,
        }
    }

    /// The operator without its quantifier.
    pub fn linear(self) -> Self {
        match self {
            Self::Ag | Self::Eg => Self::Always,
            Self::Af | Self::Ef => Self::Eventually,
            Self::Ax | Self::Ex => Self::Next,
            linear => linear,
        }
    }

    fn tense(self) -> Tense {
        match self {
            Self::Initially | Self::Not => Tense::Present,
            Self::Always | Self::Eventually | Self::Next => Tense::Future,
            Self::Ag | Self::Af | Self::Ax | Self::Eg | Self::Ef | Self::Ex => Tense::Future,
            Self::Previous | Self::Once | Self::Historically => Tense::Past,
            Self::Sum | Self::Avg | Self::Min | Self::Max => Tense::Window,
        }
    }

    pub fn looks_ahead(self) -> bool {
        self.tense() == Tense::Future
    }

    pub fn looks_back(self) -> bool {
        self.tense() == Tense::Past
    }

    pub fn is_window(self) -> bool {
        self.tense() == Tense::Window
    }
}

impl MtlInfix {
    pub fn looks_ahead(self) -> bool {
        match self {
            Self::Until | Self::Unless | Self::Release => true,
            Self::Au | Self::Aw | Self::Eu | Self::Ew => true,
            Self::Since => false,
        }
    }

    pub fn quantifier(self) -> Option<Quantifier> {
        match self {
            Self::Au | Self::Aw => Some(Quantifier::All),
            Self::Eu | Self::Ew => Some(Quantifier::Exists),
            _ => None,
        }
    }

    /// The operator without its quantifier.
    pub fn linear(self) -> Self {
        match self {
            Self::Au | Self::Eu => Self::Until,
            Self::Aw | Self::Ew => Self::Unless,
            linear => linear,
        }
    }
}
