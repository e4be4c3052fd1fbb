//! What a concurrent assertion in a process keeps from the moment that the process reaches it, by
//! IEEE 1800 clause 16.14.6.1: the values of automatic variables and of `const` casts. They become
//! local variables.

use rtlmon_support::Result;

use super::execute::Path;
use super::names::{EnvId, Meaning};
use super::{Elaborator, Typed};
use crate::ast::{self, Extent};
use crate::{Expr, Sequence};

pub(super) struct Captures {
    /// The process's variables at the assertion.
    unsampled: Path,
    assignments: Option<Sequence>,
}

impl<'a> Elaborator<'a> {
    /// Runs `lower` on the property at `body`. The sequence, if there is one, must be fused before
    /// the property.
    pub(super) fn capturing<T>(
        &mut self,
        body: Extent,
        env: EnvId,
        lower: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<(T, Option<Sequence>)> {
        if self.process.is_none() {
            return Ok((lower(self)?, None));
        }

        let unsampled = self.path.clone();
        self.lowering().captures = Some(Captures {
            unsampled: unsampled.clone(),
            assignments: None,
        });

        let lowered = self.as_sampled(|this| {
            for token in this
                .syntax
                .tokens_at(body)
                .iter()
                .filter(|token| token.kind == crate::lexer::Kind::Name)
            {
                let Ok(Meaning::Storage(storage)) = this.lookup(env, &token.text, body) else {
                    continue;
                };
                let (Some(Ok(value)), Some(Ok(original))) =
                    (this.path.value_of(&storage), unsampled.value_of(&storage))
                else {
                    continue;
                };

                if storage
                    .declared
                    .is_some_and(|(declaration, _)| !declaration.is_automatic)
                {
                    let error = this.error(
                        body,
                        format!(
                            "this samples `{}`, a static variable of a block",
                            storage.name
                        ),
                    );
                    this.path.set(
                        &storage,
                        Err(error.help("declare it `automatic`, or in the module")),
                    );
                } else if value == original {
                    let kept = this.captured(value);
                    this.path.set(&storage, Ok(kept));
                }
            }

            lower(this)
        })?;
        Ok((
            lowered,
            self.lowering()
                .captures
                .take()
                .and_then(|captures| captures.assignments),
        ))
    }

    fn captured(&mut self, value: Expr) -> Expr {
        if self.design.graph.value(value).is_some() {
            return value;
        }

        let (local, expr) = self.unnamed_local(self.design.graph.width(value), true);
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

    pub(super) fn const_cast(&mut self, operand: &'a ast::Expr, env: EnvId) -> Result<Typed> {
        let Some(captures) = self
            .lowering
            .as_ref()
            .and_then(|lowering| lowering.captures.as_ref())
        else {
            return self.value(operand, env);
        };

        let sampled = std::mem::replace(&mut self.path, captures.unsampled.clone());
        let current = self.value(operand, env);
        self.path = sampled;
        current.map(|Typed { expr, ty }| Typed {
            expr: if self.is_sizing {
                expr
            } else {
                self.captured(expr)
            },
            ty,
        })
    }
}
