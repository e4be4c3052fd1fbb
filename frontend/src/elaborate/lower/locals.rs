//! Local variables of sequences and properties.

use itertools::Itertools;
use rtlmon_support::Result;

use super::lowerer::Lowerer;
use super::state::PropertyClient;
use crate::ast::{self, ExprKind, Extent};
use crate::elaborate::eval::{Binding, EnvId, Meaning, Typed};
use crate::{Expr, Op, Range, Sequence, Type};

impl<'a, C: PropertyClient<'a>> Lowerer<'_, 'a, C> {
    pub(super) fn new_local(
        &mut self,
        env: EnvId,
        name: &ast::Name,
        ty: Type,
        is_assigned: bool,
    ) -> u32 {
        let (local, expr) = self.unnamed_local(ty.width, is_assigned);
        self.eval
            .names
            .define(env, name, Meaning::Value(Typed { expr, ty }));
        local
    }

    /// Declares the `local` arguments and the variables of an instance of a sequence or a property.
    /// Gives the sequence that initializes them.
    pub(super) fn declare_locals(
        &mut self,
        template: &'a ast::Template,
        inner: EnvId,
        formals: Vec<Binding<'a>>,
    ) -> Result<Option<Sequence>> {
        let formals = formals
            .into_iter()
            .map(|(declaration, formal, actual)| (declaration, formal, Some(actual)));
        let declared = ast::declarators(&template.locals)
            .map(|(d, local)| (d, local, local.value.as_ref().map(|value| (value, inner))));
        let mut initialization = None;
        for (declaration, name, initial) in formals.chain(declared) {
            if matches!(
                declaration.direction,
                Some(ast::Direction::Output | ast::Direction::Inout)
            ) {
                let error = self.eval.error(
                    name.at,
                    "a `local output` or `local inout` argument is not supported",
                );
                return Err(error.help("pass the variable as an argument without a type"));
            }

            let ty = self.eval.declared_type(declaration, name, inner)?;
            self.eval.check_width(ty.width.into(), name.at)?;
            let value = initial
                .map(|(value, env)| self.eval.assigned(value, env, &ty))
                .transpose()?;
            let local = self.new_local(inner, &name.name, ty, value.is_some());
            if let Some(value) = value {
                let after = Box::new(
                    initialization
                        .take()
                        .unwrap_or(Sequence::Boolean(Expr::TRUE)),
                );
                initialization = Some(Sequence::Assign {
                    after,
                    local,
                    value,
                });
            }
        }

        Ok(initialization)
    }

    pub(super) fn unnamed_local(&mut self, width: u32, is_assigned: bool) -> (u32, Expr) {
        let local = self.lowering_state().locals.len() as u32;
        let expr = self.eval.graph().node(Op::Local(local), &[], width);
        self.lowering_state().locals.push(expr);
        self.lowering()
            .assigned_locals
            .extend(is_assigned.then_some(local));
        (local, expr)
    }

    pub(super) fn locals_read(&mut self, exprs: Vec<Expr>) -> Vec<u32> {
        if self.lowering_state().locals.is_empty() {
            Vec::new()
        } else {
            self.eval.design.graph.locals(exprs)
        }
    }

    pub(super) fn check_locals(&mut self, expr: Expr, at: Extent) -> Result<()> {
        if self
            .locals_read(vec![expr])
            .iter()
            .any(|local| !self.lowering().assigned_locals.contains(local))
        {
            return Err(self
                .eval
                .error(at, "this reads a local variable before it is assigned"));
        }
        Ok(())
    }

    /// Calls among match items have no bearing on the verdict.
    pub(super) fn match_item(
        &mut self,
        after: Sequence,
        item: &'a ast::Expr,
        env: EnvId,
    ) -> Result<Sequence> {
        let ExprKind::Assign { target, .. } = &item.kind else {
            return Ok(after);
        };
        let target = self.eval.value(target, env)?;
        let Op::Local(local) = self.eval.design.graph[target.expr].op else {
            return Err(self.eval.error(
                item.at,
                "only a whole local variable can be assigned in a sequence",
            ));
        };

        let value = self.eval.assignment_value(item, env, &target.ty)?;
        self.check_locals(value, item.at)?;
        self.lowering().assigned_locals.push(local);
        Ok(Sequence::Assign {
            after: after.into(),
            local,
            value,
        })
    }

    /// The condition does not see what the body assigns, so if it reads that, the two run side by
    /// side.
    pub(super) fn throughout(&mut self, condition: Expr, body: Sequence, at: Extent) -> Sequence {
        let read = self.locals_read(vec![condition]);
        if body
            .assigned_locals()
            .iter()
            .all(|local| !read.contains(local))
        {
            return Sequence::Throughout(condition, body.into());
        }

        let held = Sequence::Repeat(Sequence::Boolean(condition).into(), Range::any(at));
        self.parallel(Sequence::Intersect, held, body, at)
    }

    /// Each of two sequences that run side by side has its own copy of the local variables. Only
    /// what one of them assigns flows out, so the other works on a renamed copy of that.
    pub(super) fn parallel(
        &mut self,
        join: fn(Box<Sequence>, Box<Sequence>) -> Sequence,
        left: Sequence,
        right: Sequence,
        at: Extent,
    ) -> Sequence {
        let right = self.with_own_copies(right, &left.assigned_locals(), at);
        let left = self.with_own_copies(left, &right.assigned_locals(), at);
        join(left.into(), right.into())
    }

    fn with_own_copies(&mut self, mut sequence: Sequence, shared: &[u32], at: Extent) -> Sequence {
        for &local in shared.iter().unique() {
            let touched = [
                self.locals_read(sequence.exprs()),
                sequence.assigned_locals(),
            ]
            .concat();
            if !touched.contains(&local) {
                continue;
            }

            let original = self.lowering_state().locals[local as usize];
            let (copy, renamed) = self.unnamed_local(self.eval.design.graph.width(original), false);
            let graph = &mut self.eval.design.graph;
            sequence.rename_local(local, copy, &mut |expr| {
                graph.substitute(expr, |_, part| (part == original).then_some(renamed))
            });

            // Taking the copy takes a tick, which an empty match does not have.
            let tick = || Box::new(Sequence::Boolean(Expr::TRUE));
            let empty = Sequence::Intersect(
                sequence.clone().into(),
                Sequence::Repeat(tick(), Range::exactly(0, at)).into(),
            );

            let copied = Sequence::Assign {
                after: tick(),
                local: copy,
                value: original,
            }
            .fused(sequence, at);
            sequence = Sequence::Or(copied.into(), empty.into());
        }

        sequence
    }
}
