//! Splits the way through the code at a condition, and merges the ways again in multiplexers.

use rtlmon_support::Result;

use super::client::Client;
use super::evaluator::Evaluator;
use super::names::{Meaning, Storage};
use super::path::ControlPath;
use crate::Expr;
use crate::ast::Extent;

impl<'a, C: Client<'a>> Evaluator<'a, C> {
    /// Joins a path to the current one. `chosen` tells them apart, and holds on the other.
    pub(super) fn join(&mut self, other: ControlPath, chosen: Expr, at: Extent) {
        if other.reach == Expr::FALSE {
            return;
        }
        if self.path.reach == Expr::FALSE {
            self.path = other;
            return;
        }

        let own_reach = self.path.reach;
        let reach = self.graph().or(own_reach, other.reach);
        if self.path.shares_values_with(&other) {
            self.path.reach = reach;
            return;
        }

        // Where one path has not written a variable, that is read with no path current.
        let own = std::mem::take(&mut self.path);
        let mut joined = ControlPath::default();
        joined.reach = reach;
        for ((env, name), ty) in other.variables_with(&own) {
            let storage = match self.resolve_entry(env, &name, at) {
                Ok(Meaning::Storage(storage)) => storage,
                _ => Storage::undeclared(env, name, ty),
            };
            let value = self.merged(&storage, [&other, &own], chosen, at);
            joined.set(&storage, value);
        }
        self.path = joined;
    }

    /// A variable's value on the first path where `chosen` holds, and otherwise on the second.
    fn merged(
        &mut self,
        storage: &Storage<'a>,
        paths: [&ControlPath; 2],
        chosen: Expr,
        at: Extent,
    ) -> Result<Expr> {
        let mut on = |path: &ControlPath| {
            path.value_of(storage)
                .unwrap_or_else(|| self.read_storage(storage, at))
        };
        let theirs = on(paths[0])?;
        let ours = on(paths[1])?;

        if self.design.graph.width(theirs) != self.design.graph.width(ours) {
            return Err(self.error(at, "a string cannot depend on signals"));
        }
        Ok(if theirs == ours {
            ours
        } else {
            self.graph().mux(chosen, theirs, ours)
        })
    }

    pub(super) fn rejoin(&mut self, paths: Vec<ControlPath>, at: Extent) {
        for path in paths.into_iter().rev() {
            let chosen = path.reach;
            self.join(path, chosen, at);
        }
    }

    /// Takes the current path away, for the cases in which `condition` holds.
    pub(super) fn split_off(&mut self, condition: Expr) -> ControlPath {
        let reach = self.path.reach;
        let mut taken = self.path.clone();
        taken.reach = self.graph().and(reach, condition);
        self.path.reach = self.graph().and_not(reach, condition);
        taken
    }
}
