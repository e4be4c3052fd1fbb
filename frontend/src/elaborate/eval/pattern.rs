//! Values made of parts: concatenations, streams and assignment patterns.

use rtlmon_support::Result;

use super::client::Client;
use super::evaluator::Evaluator;
use super::names::{EnvId, Meaning};
use super::value::Typed;
use crate::ast::{self, ExprKind};
use crate::{Expr, Shape, Type};

type Entries = [(Option<ast::Expr>, ast::Expr)];

/// Whether the expression has no type of its own.
fn needs_target(expr: &ast::Expr) -> bool {
    match &expr.kind {
        ExprKind::Pattern { .. } => true,
        ExprKind::Conditional(_, if_set, if_clear) => {
            needs_target(if_set) || needs_target(if_clear)
        }
        _ => false,
    }
}

impl<'a, C: Client<'a>> Evaluator<'a, C> {
    pub(super) fn concatenation(&mut self, expr: &'a ast::Expr, env: EnvId) -> Result<Typed> {
        let (written, count) = match &expr.kind {
            ExprKind::Replicate(count, parts) => (parts, self.integer(count, env)?.max(0) as u64),
            ExprKind::Concat(parts) | ExprKind::Stream { parts, .. } => (parts, 1),
            _ => unreachable!("not a concatenation"),
        };
        let parts = written
            .iter()
            .map(|part| self.value(part, env))
            .collect::<Result<Vec<_>>>()?;
        let once: u64 = parts.iter().map(|part| u64::from(part.ty.width)).sum();
        let width = self.check_width(once.max(1).saturating_mul(count), expr.at)?;
        let once = self.graph().concat(parts.iter().map(|part| part.expr));
        let mut joined = self.graph().concat((0..count).map(|_| once));
        if let ExprKind::Stream {
            reverses: true,
            slice,
            ..
        } = &expr.kind
        {
            let step = match slice
                .as_deref()
                .map(|slice| (slice, self.meaning(slice, env)))
            {
                None => 1,
                Some((_, Ok(Meaning::Type(ty)))) => ty.width,
                Some((slice, _)) => self.integer(slice, env)?.clamp(1, width.max(1).into()) as u32,
            };
            let graph = self.graph();
            let slices: Vec<_> = (0..width)
                .step_by(step as usize)
                .map(|low| graph.slice(joined, low, step.min(width - low)))
                .collect();
            joined = graph.concat(slices);
        }

        let four_state = parts.iter().any(|part| part.ty.four_state);
        Ok(Typed {
            expr: joined,
            ty: Type::vector(self.design.graph.width(joined), false, four_state),
        })
    }

    /// The value of an expression that takes its meaning from the type it is assigned to, if it is
    /// one.
    pub(super) fn aggregate(
        &mut self,
        expr: &'a ast::Expr,
        env: EnvId,
        target: &Type,
    ) -> Result<Option<Expr>> {
        Ok(Some(match &expr.kind {
            ExprKind::Conditional(condition, if_set, if_clear) if needs_target(expr) => {
                match self.truth(condition, env)? {
                    Expr::TRUE => self.assigned(if_set, env, target)?,
                    Expr::FALSE => self.assigned(if_clear, env, target)?,
                    condition => {
                        let if_set = self.assigned(if_set, env, target)?;
                        let if_clear = self.assigned(if_clear, env, target)?;
                        self.graph().mux(condition, if_set, if_clear)
                    }
                }
            }
            ExprKind::Stream { .. } => {
                let stream = self.value(expr, env)?;
                let graph = self.graph();
                let padding = graph.number(target.width.saturating_sub(stream.ty.width), 0);
                let padded = graph.concat([stream.expr, padding]);
                graph.slice(padded, graph.width(padded) - target.width, target.width)
            }
            ExprKind::Concat(elements)
                if target.is_unpacked() && elements.len() == parts_of(target).len() =>
            {
                self.by_position(elements.iter(), env, target)?
            }
            ExprKind::Pattern { count, entries }
                if entries.iter().all(|(key, _)| key.is_none()) =>
            {
                let count = count
                    .as_ref()
                    .map_or(Ok(1), |count| self.integer(count, env))?
                    as usize;
                let given = entries.len().saturating_mul(count);
                let needed = parts_of(target).len();
                if given != needed {
                    return Err(self.error(
                        expr.at,
                        format!("this pattern has {given} values, but its type has {needed} parts"),
                    ));
                }
                self.by_position(entries.iter().map(|(_, value)| value).cycle(), env, target)?
            }
            ExprKind::Pattern { entries, .. } => self.by_key(entries, env, target, expr.at)?,
            _ => return Ok(None),
        }))
    }

    fn by_position(
        &mut self,
        values: impl Iterator<Item = &'a ast::Expr>,
        env: EnvId,
        target: &Type,
    ) -> Result<Expr> {
        let parts = parts_of(target)
            .into_iter()
            .zip(values)
            .map(|((_, ty), value)| self.assigned(value, env, &ty));
        let parts = parts.collect::<Result<Vec<_>>>()?;
        Ok(self.graph().concat(parts))
    }

    fn by_key(
        &mut self,
        entries: &'a Entries,
        env: EnvId,
        target: &Type,
        at: ast::Extent,
    ) -> Result<Expr> {
        let mut keyed = rustc_hash::FxHashMap::default();
        for (key, value) in entries {
            let key = match key.as_ref().map(|key| (key, &key.kind)) {
                Some((_, ExprKind::Name(name)))
                    if name == "default" || matches!(target.shape, Shape::Struct { .. }) =>
                {
                    name.to_string()
                }
                Some((index, _)) => self.integer(index, env)?.to_string(),
                None => return Err(self.error(value.at, "this value needs a key, like the others")),
            };
            keyed.insert(key, value);
        }

        let mut parts = Vec::new();
        for (key, ty) in parts_of(target) {
            parts.push(match (keyed.get(&key), keyed.get("default")) {
                (Some(value), _) => self.assigned(value, env, &ty)?,
                (None, Some(default)) => self.defaulted(default, env, &ty)?,
                (None, None) => {
                    return Err(self.error(at, format!("this pattern has no value for `{key}`")));
                }
            });
        }
        Ok(self.graph().concat(parts))
    }

    /// `default:` reaches down into each struct and unpacked array that its value does not fit
    /// whole.
    fn defaulted(&mut self, default: &'a ast::Expr, env: EnvId, ty: &Type) -> Result<Expr> {
        let has_parts = ty.is_unpacked() || matches!(ty.shape, Shape::Struct { .. });
        let fits = needs_target(default) && !ty.is_unpacked()
            || self.type_of(default, env).is_ok_and(|given| {
                given.width == ty.width
                    && std::mem::discriminant(&given.shape) == std::mem::discriminant(&ty.shape)
            });
        if !has_parts || fits || needs_target(default) && self.assigned(default, env, ty).is_ok() {
            return self.assigned(default, env, ty);
        }
        let parts = parts_of(ty)
            .iter()
            .map(|(_, part)| self.defaulted(default, env, part))
            .collect::<Result<Vec<_>>>()?;
        Ok(self.graph().concat(parts))
    }
}

/// The members or elements from left to right, each with its key.
fn parts_of(ty: &Type) -> Vec<(String, Type)> {
    match &ty.shape {
        Shape::Struct { members, .. } => members
            .iter()
            .map(|member| (member.name.to_string(), member.ty.clone()))
            .collect(),
        _ => ty
            .indices()
            .map(|index| (index.to_string(), ty.dimension().0))
            .collect(),
    }
}
