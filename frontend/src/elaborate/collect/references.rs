//! Finds the hierarchical names, outside assertions, that read another module.

use super::collector::Collector;
use crate::Reference;
use crate::ast::{self, ExprKind, UnitKeyword};
use crate::elaborate::eval::{EnvId, Meaning};

impl<'a> Collector<'_, 'a> {
    /// Records the names in an expression that reach into another module.
    pub(super) fn find_references(&mut self, expr: &'a ast::Expr, env: EnvId) {
        if let ExprKind::Assign { value, .. } = &expr.kind {
            return value
                .iter()
                .for_each(|value| self.find_references(value, env));
        }

        if matches!(expr.kind, ExprKind::Member(..) | ExprKind::Index(..))
            && self.leaves_module(expr, env)
        {
            let graph_reads_one =
                |this: &Self, value| this.eval.design.graph.signals([value]).len() <= 1;
            if let Ok(found) = self.eval.value(expr, env)
                && let Some(scope) = self.eval.names.scope_around(env)
                && graph_reads_one(self, found.expr)
                && !found.ty.is_unpacked()
            {
                let reference = Reference {
                    scope,
                    at: expr.at,
                    value: found.expr,
                    signed: found.ty.signed,
                };
                return self.eval.design.references.push(reference);
            }
        }

        expr.operands()
            .into_iter()
            .for_each(|operand| self.find_references(operand, env));
    }

    fn leaves_module(&mut self, path: &'a ast::Expr, env: EnvId) -> bool {
        let (ExprKind::Member(base, _) | ExprKind::Index(base, _)) = &path.kind else {
            return false;
        };

        // Resolving `port.field` would only make a parameter seem to matter.
        let is_variable = |root: &&ast::Name| self.eval.names.is_variable(env, root);
        if path.root_names().iter().any(is_variable)
            || !self
                .eval
                .syntax
                .tokens_at(path.at)
                .iter()
                .any(|token| token.is("."))
        {
            return false;
        }

        match (&path.kind, self.eval.path_meaning(base, env)) {
            (ExprKind::Member(..), Ok(Meaning::Scope(inner))) => {
                let (instance, unit) = self.eval.design.instance_of(inner);
                let here = self
                    .eval
                    .names
                    .scope_around(env)
                    .map(|scope| self.eval.design.instance_of(scope).0);
                unit.keyword == UnitKeyword::Module && Some(instance) != here
                    || self.leaves_module(base, env)
            }
            _ => self.leaves_module(base, env),
        }
    }
}
