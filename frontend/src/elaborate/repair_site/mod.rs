//! Finds the assignment that a repair table names, and checks what the table would put there.

mod candidate;

use itertools::Itertools;
use rtlmon_support::{Place, Result};

use crate::ast::{self, BinaryOp, ExprKind, Extent, ItemKind, Name, UnaryOp};
use crate::elaborate::eval::{Client, EnvId, Evaluator};
use crate::{ScopeId, ScopeKind, Shape, Snippet, Type, Value};
use candidate::{Candidate, assignments, squeezed};

/// One assignment of a module, found by [`Elaborator::locate`](crate::Elaborator::locate).
pub struct RepairSite<'a> {
    /// Each elaborated scope that holds it, with the type of its target there.
    pub scopes: Vec<(ScopeId, Type)>,
    /// The process or the `assign`.
    pub item: &'a ast::Item,
    /// The whole statement, unless the assignment is continuous.
    pub statement: Option<Extent>,
    pub assignment: Extent,
    pub target: &'a ast::Expr,
    pub value: &'a ast::Expr,
    pub is_blocking: bool,
    /// If the target is an enum, those of its members that the module can name.
    pub members: Option<Vec<(Name, Value)>>,
}

/// What tells one assignment to a target from the others.
#[derive(Clone, Copy)]
pub struct Choice {
    pub when: Option<Snippet>,
    pub line: Option<usize>,
}

pub(super) struct SiteFinder<'e, 'a, C> {
    pub eval: &'e mut Evaluator<'a, C>,
}

impl<'a, C: Client<'a>> SiteFinder<'_, 'a, C> {
    pub fn locate(
        &mut self,
        module: (&str, &Place),
        target: Snippet,
        Choice { when, line }: Choice,
        replacements: &[Snippet],
    ) -> Result<RepairSite<'a>> {
        let syntax = self.eval.syntax;
        let unit = self.module_under_top(module.0, module.1)?;
        let target = syntax.expr(target);
        let all = self.generated_assignments(unit, target)?;

        let when = when.map(|when| syntax.expr(when).at);
        let condition = when.map(|when| squeezed(syntax, when));
        let fits = |(_, candidate): &&(_, Candidate)| {
            (condition.is_none() || candidate.conditions.last() == condition.as_ref())
                && line.is_none_or(|line| syntax.place(candidate.at).line() == line)
        };
        if let Ok((holders, chosen)) = all.iter().filter(fits).exactly_one() {
            return self.located(holders, chosen, replacements);
        }

        let describe = |(_, candidate): &(_, Candidate)| {
            let when = match candidate.conditions.last() {
                Some(condition) => format!("when = \"{condition}\""),
                None => "under no condition".to_owned(),
            };
            format!("  {}: {when}", syntax.place(candidate.at))
        };
        let error = syntax.error(
            when.unwrap_or(target.at),
            "this does not pick exactly one assignment",
        );
        Err(error.help(format!(
            "give `when` or `line`; `{}` is assigned at:\n{}",
            squeezed(syntax, target.at),
            all.iter().map(describe).join("\n")
        )))
    }

    fn module_under_top(&self, name: &str, place: &Place) -> Result<&'a ast::Unit> {
        match self.eval.units.get(name) {
            Some(unit) if !self.eval.design.instances_of(name).is_empty() => Ok(unit),
            _ => Err(place
                .error(format!("there is no module `{name}` under the top"))
                .suggest(name, self.eval.units.keys())),
        }
    }

    /// The assignments to `target` that these parameters generate, each with the scopes that hold
    /// it. There is at least one.
    fn generated_assignments(
        &mut self,
        unit: &'a ast::Unit,
        target: &'a ast::Expr,
    ) -> Result<Vec<(Vec<ScopeId>, Candidate<'a>)>> {
        let syntax = self.eval.syntax;
        let wanted = squeezed(syntax, target.at);
        let mut all = assignments(syntax, unit, target);
        let names = all
            .iter()
            .flat_map(|candidate| candidate.target.root_names())
            .collect_vec();

        all.retain(|candidate| {
            squeezed(syntax, candidate.target.at) == wanted
                || candidate.target.root_names() == [&wanted]
        });
        let Some(first) = all.first().map(|candidate| candidate.at) else {
            let message = format!("nothing in `{}` assigns to `{wanted}`", unit.name);
            return Err(syntax.error(target.at, message).suggest(&wanted, names));
        };

        let mut generated = Vec::new();
        for candidate in all {
            let holders = self.holders(unit, candidate.at)?;
            generated.extend((!holders.is_empty()).then_some((holders, candidate)));
        }
        if generated.is_empty() {
            return Err(syntax.error(
                first,
                "this assignment is not generated with these parameters",
            ));
        }
        Ok(generated)
    }

    /// The elaborated scopes whose own text holds a place of a module.
    fn holders(&mut self, unit: &'a ast::Unit, at: Extent) -> Result<Vec<ScopeId>> {
        let mut pending = self.eval.design.instances_of(&unit.name);
        let mut holders = Vec::new();
        while let Some(scope) = pending.pop() {
            let blocks = self.blocks_around(self.eval.names.env_of(scope), at)?;
            let holds_it = |&scope: &ScopeId| {
                let block = self.eval.design[scope].block();
                block.is_some_and(|block| block.at.contains(at))
            };
            match blocks {
                Some(blocks) => pending.extend(blocks.into_iter().filter(holds_it)),
                None => holders.push(scope),
            }
        }
        Ok(holders)
    }

    fn located(
        &mut self,
        holders: &[ScopeId],
        chosen: &Candidate<'a>,
        replacements: &[Snippet],
    ) -> Result<RepairSite<'a>> {
        let Candidate {
            item,
            at: assignment,
            target,
            value,
            is_blocking,
            statement,
            ..
        } = *chosen;

        let mut scopes = Vec::new();
        let mut members = None;
        for &scope in holders {
            let mut env = self.eval.names.env_of(scope);
            for items in &chosen.blocks {
                env = self.eval.names.new_env(Some(env), None);
                self.eval.declare(env, items);
            }

            let ty = self.eval.type_of(target, env).or_else(|_| {
                self.with_block_variables(env, |this| this.eval.type_of(target, env))
            })?;
            for &replacement in replacements {
                self.with_block_variables(env, |this| {
                    this.check_fits(this.eval.syntax.expr(replacement), env, &ty)
                })?;
            }

            if let Shape::Enum { members: all, .. } = &ty.shape {
                members = Some(
                    all.iter()
                        .filter(|member| self.eval.lookup(env, &member.0, target.at).is_ok())
                        .cloned()
                        .collect(),
                );
            }
            scopes.push((scope, ty));
        }

        Ok(RepairSite {
            scopes,
            item,
            statement,
            assignment,
            target,
            value,
            is_blocking,
            members,
        })
    }

    pub fn check_beside(&mut self, located: &RepairSite<'a>, condition: Snippet) -> Result<()> {
        let written = self.eval.syntax.expr(condition);
        for &(scope, _) in &located.scopes {
            if matches!(self.eval.design[scope].kind, ScopeKind::Block { .. }) {
                return Err(self.eval.error(
                    written.at,
                    "a site in a generate block cannot have an invariant",
                ));
            }
            self.eval
                .sizing(|eval| eval.value(written, eval.names.env_of(scope)))?;
        }
        Ok(())
    }

    /// The blocks of the generate construct that holds `inner`, if one in this scope does.
    fn blocks_around(&mut self, env: EnvId, inner: Extent) -> Result<Option<Vec<ScopeId>>> {
        let constructs = self.eval.names[env]
            .items
            .iter()
            .filter(|item| matches!(item.kind, ItemKind::Generate(_)));
        let Some((item, number)) = constructs
            .zip(1..)
            .find(|(item, _)| item.at.contains(inner))
        else {
            return Ok(None);
        };
        self.eval.generate(env, item, number)?;
        Ok(self
            .eval
            .names
            .scope_around(env)
            .map(|scope| self.eval.design[scope].children.clone()))
    }

    /// Gives the variables of procedural blocks some value, so that expressions over them can be
    /// typed.
    fn with_block_variables<T>(
        &mut self,
        env: EnvId,
        work: impl FnOnce(&mut SiteFinder<'_, 'a, C>) -> Result<T>,
    ) -> Result<T> {
        for block in self
            .eval
            .names
            .enclosing(env)
            .take_while(|&env| self.eval.names[env].scope.is_none())
            .collect_vec()
        {
            self.eval.run_block(
                block,
                self.eval.names[block].items,
                &[],
                &mut Default::default(),
            )?;
        }
        let result = self.eval.sizing(|eval| work(&mut SiteFinder { eval }));
        self.eval.path = Default::default();
        result
    }

    fn check_fits(&mut self, replacement: &'a ast::Expr, env: EnvId, target: &Type) -> Result<()> {
        self.eval.assigned(replacement, env, target)?;
        self.check_operands_fit(replacement, env, target.width)
    }

    /// An unsized number widens a sum to 32 bits, so it is the operands that must fit.
    fn check_operands_fit(&mut self, expr: &'a ast::Expr, env: EnvId, width: u32) -> Result<()> {
        let operands: Vec<&ast::Expr> = match &expr.kind {
            ExprKind::Binary(
                BinaryOp::Add
                | BinaryOp::Subtract
                | BinaryOp::Multiply
                | BinaryOp::Or
                | BinaryOp::Xor,
                left,
                right,
            ) => {
                vec![left, right]
            }
            ExprKind::Unary(UnaryOp::Plus | UnaryOp::Minus | UnaryOp::Invert, operand) => {
                vec![operand]
            }
            ExprKind::Conditional(_, if_set, if_clear) => vec![if_set, if_clear],
            // These may well give less than they take.
            ExprKind::Binary(..) | ExprKind::Pattern { .. } | ExprKind::Fill(_) => Vec::new(),
            _ => {
                let operand = self.eval.value(expr, env)?;
                let constant = self
                    .eval
                    .design
                    .graph
                    .value(operand.expr)
                    .map(|value| value.to_int(operand.ty.signed));

                let problem = match constant {
                    Some(number) if number.bits() > width.into() => {
                        format!("{number} does not fit in")
                    }
                    None if operand.ty.width > width => {
                        format!("this has {} bits, more than", operand.ty.width)
                    }
                    _ => return Ok(()),
                };
                return Err(self
                    .eval
                    .error(expr.at, format!("{problem} the target's {width} bits")));
            }
        };
        operands
            .into_iter()
            .try_for_each(|operand| self.check_operands_fit(operand, env, width))
    }
}
