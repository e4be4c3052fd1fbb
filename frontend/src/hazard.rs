//! The kinds of run-time hazard that the driver graph finds and a cover can watch.

/// Something that the standard reports or leaves undefined, and that tools treat each in their own
/// way.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum HazardKind {
    /// No arm of a `unique` or `priority` statement matches.
    NoMatch,
    /// Several arms of a `unique` statement match.
    Overlap,
    ReadOutOfRange,
    WriteOutOfRange,
}

impl HazardKind {
    /// Whether the standard itself calls it a violation.
    pub fn is_violation(self) -> bool {
        matches!(self, Self::NoMatch | Self::Overlap)
    }
}
