//! The terms that states are made of: sequences, properties, and obligations in conjunctive form.
//!
//! The automaton interns them, so equal terms have equal handles.

use rtlmon_frontend::Expr;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct SeqId(pub u32);

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct EnvId(pub u32);

/// The values of local variables, sorted by variable.
pub(super) type Env = Vec<(u32, Expr)>;
pub(super) const NO_VALUES: EnvId = EnvId(0);

/// One way in which a sequence can still match.
pub(super) type Thread = (SeqId, EnvId);

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Join {
    Concat,
    /// `##0`
    Fuse,
    Or,
    And,
    Intersect,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Repeat {
    pub body: SeqId,
    pub min: u32,
    pub max: Option<u32>,
    /// The iterations begun so far.
    pub done: u32,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(super) enum Seq {
    Empty,
    Boolean(Expr),
    /// Takes one tick, and always matches.
    Assign(u32, Expr),
    Join(Join, SeqId, SeqId),
    Throughout(Expr, SeqId),
    Repeat(Repeat),
    /// Each thread holds only the values that it has assigned itself.
    FirstMatch(Vec<Thread>),
}

#[derive(Clone)]
pub(super) struct SeqInfo {
    pub matches_empty: bool,
    /// Whether it has a match of at least one tick if every Boolean holds.
    pub can_go_on: Option<bool>,
    /// Equal for terms that differ only in counts by which one can contain the other.
    pub skeleton: u64,
    /// The local variables that it reads, sorted.
    pub reads: Vec<u32>,
    /// Whether it holds counts or values, or is as the property wrote it.
    pub is_running: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct PropId(pub u32);

/// A property that has not started.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Prop {
    False,
    Match {
        sequence: SeqId,
        strong: bool,
    },
    ForAll {
        sequence: SeqId,
        then: Then,
    },
    Not(PropId),
    And(PropId, PropId),
    Or(PropId, PropId),
    Until {
        left: PropId,
        right: PropId,
        strong: bool,
    },
    AcceptOn {
        now: Expr,
        since: Expr,
        body: PropId,
    },
}

/// What follows each match of a sequence.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Then {
    pub property: PropId,
    /// The trace must go on until the sequence can match no more.
    pub strong: bool,
    /// The sequence is an antecedent that the user wrote, not the ticks of an `always`.
    pub is_antecedent: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(super) enum Obligation {
    Match { threads: Vec<Thread>, strong: bool },
    ForAll { threads: Vec<Thread>, then: Then },
    Until { until: PropId, env: EnvId },
    AcceptOn { now: Expr, since: Expr, inner: Cnf },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct Literal {
    pub obligation: u32,
    pub negated: bool,
}

/// All clauses must hold; a clause holds if any literal does. Both levels are sorted.
pub(super) type Cnf = Vec<Vec<Literal>>;

pub(super) fn constant(holds: bool) -> Cnf {
    if holds { Vec::new() } else { vec![Vec::new()] }
}
