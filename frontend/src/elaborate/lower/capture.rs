//! What a concurrent assertion in a process keeps from the moment that the process reaches it, by
//! IEEE 1800 clause 16.14.6.1: the values of automatic variables and of `const` casts. They become
//! local variables.

use rtlmon_support::Result;

use super::lowerer::Lowerer;
use super::state::{Captures, PropertyClient};
use crate::ast::{self, Extent};
use crate::elaborate::eval::{ControlPath, EnvId, Meaning, Typed};
use crate::{Expr, Sequence, lexer};

impl<'a, C: PropertyClient<'a>> Lowerer<'_, 'a, C> {
    /// Runs `lower` on the property at `body`. The sequence, if there is one, must be fused before
    /// the property.
    pub(super) fn capturing<T>(
        &mut self,
        body: Extent,
        env: EnvId,
        lower: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<(T, Option<Sequence>)> {
        if self.eval.context.process.is_none() {
            return Ok((lower(self)?, None));
        }

        let unsampled = self.eval.path.clone();
        self.lowering().captures = Some(Captures {
            unsampled: unsampled.clone(),
            assignments: None,
        });

        self.eval.path = self.eval.sampled_path();
        self.capture_variables(body, env, &unsampled);
        let lowered = lower(self);
        self.eval.path = unsampled;

        let captures = self.lowering().captures.take();
        Ok((lowered?, captures.and_then(|captures| captures.assignments)))
    }

    /// Makes the block's variables that the property names stand for their captured values.
    fn capture_variables(&mut self, body: Extent, env: EnvId, unsampled: &ControlPath) {
        let tokens = self.eval.syntax.tokens_at(body);
        for token in tokens
            .iter()
            .filter(|token| token.kind == lexer::Kind::Name)
        {
            let Ok(Meaning::Storage(storage)) = self.eval.lookup(env, &token.text, body) else {
                continue;
            };
            let Some(Ok(value)) = self.eval.path.value_of(&storage) else {
                continue;
            };
            let Some(Ok(original)) = unsampled.value_of(&storage) else {
                continue;
            };

            if storage
                .declared
                .is_some_and(|(declaration, _)| !declaration.is_automatic)
            {
                let message = format!(
                    "this samples `{}`, a static variable of a block",
                    storage.name
                );
                let error = self
                    .eval
                    .error(body, message)
                    .help("declare it `automatic`, or in the module");
                self.eval.path.set(&storage, Err(error));
            } else if value == original {
                let kept = self.captured(value);
                self.eval.path.set(&storage, Ok(kept));
            }
        }
    }

    fn captured(&mut self, value: Expr) -> Expr {
        if self.eval.design.graph.value(value).is_some() {
            return value;
        }

        let (local, expr) = self.unnamed_local(self.eval.design.graph.width(value), true);
        if let Some(Captures { assignments, .. }) = &mut self.lowering().captures {
            let after = assignments
                .take()
                .unwrap_or(Sequence::Boolean(Expr::TRUE))
                .into();
            *assignments = Some(Sequence::Assign {
                after,
                local,
                value,
            });
        }
        expr
    }

    pub fn const_cast(&mut self, operand: &'a ast::Expr, env: EnvId) -> Result<Typed> {
        let Some(captures) = &self.lowering().captures else {
            return self.eval.value(operand, env);
        };

        let unsampled = captures.unsampled.clone();
        let sampled = std::mem::replace(&mut self.eval.path, unsampled);
        let current = self.eval.value(operand, env);
        self.eval.path = sampled;
        current.map(|Typed { expr, ty }| Typed {
            expr: if self.eval.context.is_sizing {
                expr
            } else {
                self.captured(expr)
            },
            ty,
        })
    }
}
