//! CTL formulas, which speak of all the runs from a state and not of one trace.

use crate::{Expr, Range};

/// A formula with its negations pushed down to the atoms.
#[derive(Debug, Clone, PartialEq)]
pub enum Ctl {
    /// A one-bit expression has this value.
    Is(Expr, bool),
    /// Whether the design is stuck has this value.
    Deadlock(bool),
    And(Box<Ctl>, Box<Ctl>),
    Or(Box<Ctl>, Box<Ctl>),
    Path(Box<Path>),
}

/// `left` until `right`, or its dual: `right` holds within the range until `left` has released it.
#[derive(Debug, Clone, PartialEq)]
pub struct Path {
    pub on_all: bool,
    pub is_until: bool,
    pub range: Range,
    pub left: Ctl,
    pub right: Ctl,
}

/// What a formula with path quantifiers means to a model checker.
#[derive(Debug, Clone)]
pub struct Branching {
    pub formula: Ctl,
    /// The assertion's property, which is the formula without its quantifiers, says just the same.
    pub is_linear: bool,
}

impl Ctl {
    pub fn constant(holds: bool) -> Self {
        Ctl::Is(Expr::TRUE, holds)
    }

    pub fn negated(&self) -> Self {
        match self {
            Ctl::Is(expr, value) => Ctl::Is(*expr, !value),
            Ctl::Deadlock(value) => Ctl::Deadlock(!value),
            Ctl::And(left, right) => Ctl::Or(left.negated().into(), right.negated().into()),
            Ctl::Or(left, right) => Ctl::And(left.negated().into(), right.negated().into()),
            Ctl::Path(path) => Ctl::Path(Box::new(Path {
                on_all: !path.on_all,
                is_until: !path.is_until,
                range: path.range,
                left: path.left.negated(),
                right: path.right.negated(),
            })),
        }
    }

    /// The formula and all that is inside it.
    pub fn parts(&self) -> Vec<&Ctl> {
        let mut parts = vec![self];
        let mut next = 0;
        while let Some(&part) = parts.get(next) {
            match part {
                Ctl::Is(..) | Ctl::Deadlock(_) => {}
                Ctl::And(left, right) | Ctl::Or(left, right) => parts.extend([&**left, &**right]),
                Ctl::Path(path) => parts.extend([&path.left, &path.right]),
            }
            next += 1;
        }
        parts
    }

    pub fn exprs(&self) -> impl Iterator<Item = Expr> {
        self.parts().into_iter().filter_map(|part| {
            if let Ctl::Is(expr, _) = part {
                Some(*expr)
            } else {
                None
            }
        })
    }

    /// Whether this is ACTL: what holds of a system then holds of every system that can do less.
    pub fn is_universal(&self) -> bool {
        self.parts().iter().all(|part| match part {
            Ctl::Path(path) => path.on_all,
            part => !matches!(part, Ctl::Deadlock(_)),
        })
    }
}
