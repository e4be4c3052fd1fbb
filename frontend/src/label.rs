//! The atoms of a formula over an event trace.

use std::ops::Range;

use crate::ast::Name;

/// A quoted label or regular expression in an `.mtl` file. It stands for a one-bit input.
#[derive(Debug, Clone)]
pub struct Label {
    /// With its quotes.
    pub bytes: Range<usize>,
    /// The inputs are numbered from 0. Labels that mean the same may share one.
    pub input: u32,
}

impl Label {
    /// The name of an input's signal, which no formula can spell.
    pub fn signal_name(input: u32) -> Name {
        format!("#{input}").into()
    }
}
