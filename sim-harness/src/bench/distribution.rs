//! What a bench says that a value is drawn from.

#[derive(Debug, Clone)]
pub(crate) enum Distribution {
    Exactly(u64),
    /// Both ends are included. The arithmetic wraps, so a range may begin below 0.
    Between(u64, u64),
    /// 1 with this chance out of 2^32, and otherwise 0.
    Sometimes(u64),
    /// Each value with its weight.
    OneOf(Vec<(u64, u32)>),
}

impl Distribution {
    /// The values that it can give, or the first `most` of them.
    pub fn values(&self, most: usize) -> Vec<u64> {
        match *self {
            Self::Between(min, max) => (0..=max.wrapping_sub(min))
                .take(most)
                .map(|offset| min.wrapping_add(offset))
                .collect(),
            Self::Sometimes(0) => vec![0],
            Self::Sometimes(chance) if chance >> 32 > 0 => vec![1],
            Self::OneOf(ref choices) => choices
                .iter()
                .filter(|choice| choice.1 > 0)
                .map(|choice| choice.0)
                .collect(),
            _ => self.extremes(),
        }
    }

    /// The values at its ends, or all of them.
    pub fn extremes(&self) -> Vec<u64> {
        match *self {
            Self::Exactly(value) => vec![value],
            Self::Between(min, max) => vec![min, max],
            Self::Sometimes(_) => vec![0, 1],
            Self::OneOf(ref choices) => choices.iter().map(|choice| choice.0).collect(),
        }
    }
}
