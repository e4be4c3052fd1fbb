//! Names, and runs of tokens.

use std::ops::Range;

use smol_str::SmolStr;

pub type Name = SmolStr;

/// A run of tokens, by index.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Extent {
    pub start: u32,
    pub end: u32,
}

impl Extent {
    pub fn token(index: u32) -> Self {
        Self {
            start: index,
            end: index + 1,
        }
    }

    /// No tokens, just before token `index`.
    pub fn before(index: u32) -> Self {
        Self {
            start: index,
            end: index,
        }
    }

    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    pub fn contains(self, inner: Extent) -> bool {
        self.start <= inner.start && inner.end <= self.end
    }
}
