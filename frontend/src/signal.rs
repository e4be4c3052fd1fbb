//! The variables and nets that properties read.

use itertools::Itertools;

use crate::ast::{Extent, Name};
use crate::scope::ScopeId;
use crate::{Expr, Type, Value};

/// One index or member name on the way into an unpacked variable.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Selector {
    Index(i64),
    Member(Name),
}

/// A packed variable or net, or one packed part of an unpacked one.
#[derive(Debug)]
pub struct Signal {
    pub scope: ScopeId,
    pub name: Name,
    pub selectors: Vec<Selector>,
    pub ty: Type,
    /// What `$past` sees before the first tick.
    pub initial: Value,
    /// What drives an input port, or a wire of a bound checker.
    pub source: Option<Expr>,
    pub is_top_input: bool,
    /// Where a property first reads it.
    pub read_at: Extent,
}

impl Signal {
    /// The name within its scope, as in `table[3].valid`.
    pub fn local_name(&self) -> String {
        let selector = |selector: &Selector| match selector {
            Selector::Index(index) => format!("[{index}]"),
            Selector::Member(member) => format!(".{member}"),
        };
        format!(
            "{}{}",
            self.name,
            self.selectors.iter().map(selector).join("")
        )
    }
}
