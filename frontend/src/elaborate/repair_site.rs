//! Finds the assignment that a repair table names, and checks what the table would put there.

use itertools::Itertools;
use rtlmon_support::{Place, Result};

use super::eval::{Client, EnvId, Evaluator};
use crate::ast::{
    self, BinaryOp, ExprKind, Extent, ItemKind, Name, Statement, StatementKind, UnaryOp,
};
use crate::{ScopeId, ScopeKind, Shape, Snippet, Type, Value};

/// One assignment of a module, found by [`Elaborator::locate`](crate::Elaborator::locate).
pub struct Located<'a> {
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

#[derive(Clone)]
struct Candidate<'a> {
    item: &'a ast::Item,
    at: Extent,
    target: &'a ast::Expr,
    value: &'a ast::Expr,
    is_blocking: bool,
    statement: Option<Extent>,
    /// The conditions around it, without spaces, outermost first.
    conditions: Vec<String>,
    /// The declarations of the blocks around it.
    blocks: Vec<&'a [ast::Item]>,
}

impl<'a> Candidate<'a> {
    /// The same surroundings with an expression in them, if it is a plain assignment.
    fn with(&self, assignment: &'a ast::Expr) -> Option<Self> {
        let ExprKind::Assign {
            target,
            operator: None,
            value: Some(value),
            is_blocking,
        } = &assignment.kind
        else {
            return None;
        };
        Some(Self {
            at: assignment.at,
            target,
            value,
            is_blocking: *is_blocking,
            ..self.clone()
        })
    }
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
    fn squeezed(&self, at: Extent) -> String {
        let text = self.eval.syntax.text(at).replace(' ', "");
        match text
            .strip_prefix('(')
            .and_then(|inner| inner.strip_suffix(')'))
        {
            Some(inner) if !inner.contains(['(', ')']) => inner.to_owned(),
            _ => text,
        }
    }

    fn collect_assignments(
        &self,
        statement: &'a Statement,
        around: &Candidate<'a>,
        found: &mut Vec<Candidate<'a>>,
    ) {
        let mut inside =
            |inner: &'a Statement, condition: Option<String>, items: Option<&'a [ast::Item]>| {
                let conditions = around.conditions.iter().cloned().chain(condition).collect();
                let blocks = around.blocks.iter().copied().chain(items).collect();
                self.collect_assignments(
                    inner,
                    &Candidate {
                        conditions,
                        blocks,
                        ..*around
                    },
                    found,
                );
            };
        match &statement.kind {
            StatementKind::Expr(assignment) => {
                found.extend(around.with(assignment).map(|own| Candidate {
                    statement: Some(statement.at),
                    ..own
                }))
            }
            StatementKind::If(condition, then, otherwise) => {
                let text = self.squeezed(condition.at);
                let is_simple = !matches!(
                    condition.kind,
                    ExprKind::Binary(..) | ExprKind::Conditional(..)
                );
                inside(then, Some(text.clone()), None);
                let negated = if is_simple {
                    format!("!{text}")
                } else {
                    format!("!({text})")
                };
                otherwise.iter().for_each(|arm| {
                    inside(arm, Some(negated.trim_start_matches("!!").to_owned()), None)
                });
            }
            StatementKind::Case(_, _, arms) => {
                for (labels, arm) in arms {
                    let labels = labels.iter().map(|label| self.squeezed(label.at)).join(",");
                    inside(
                        arm,
                        Some(if labels.is_empty() {
                            "default".to_owned()
                        } else {
                            labels
                        }),
                        None,
                    );
                }
            }
            StatementKind::Block { items, body, .. } => body
                .iter()
                .for_each(|inner| inside(inner, None, Some(items))),
            _ => statement
                .children()
                .into_iter()
                .for_each(|inner| inside(inner, None, None)),
        }
    }

    pub fn locate(
        &mut self,
        module: (&str, &Place),
        target: Snippet,
        Choice { when, line }: Choice,
        replacements: &[Snippet],
    ) -> Result<Located<'a>> {
        let Some(&unit) = self
            .eval
            .units
            .get(module.0)
            .filter(|_| !self.eval.design.instances_of(module.0).is_empty())
        else {
            return Err(module
                .1
                .error(format!("there is no module `{}` under the top", module.0))
                .suggest(module.0, self.eval.units.keys()));
        };

        let target = self.eval.syntax.expr(target);
        let when = when.map(|when| self.eval.syntax.expr(when).at);
        let wanted = self.squeezed(target.at);
        let mut all = Vec::new();
        for item in ast::all_items(&unit.items) {
            let outside = Candidate {
                item,
                at: item.at,
                target,
                value: target,
                is_blocking: true,
                statement: None,
                conditions: vec![],
                blocks: vec![],
            };
            match &item.kind {
                ItemKind::Process(keyword, body) if keyword.repeats() => {
                    self.collect_assignments(body, &outside, &mut all)
                }
                ItemKind::Assign(assignments) => all.extend(
                    assignments
                        .iter()
                        .filter_map(|assignment| outside.with(assignment)),
                ),
                ItemKind::Declaration(ast::Declaration {
                    declares: ast::Declares::Net,
                    direction: None,
                    names,
                    ..
                }) => {
                    let own = names
                        .iter()
                        .filter(|net| net.name == wanted)
                        .filter_map(|net| Some((net.at, net.value.as_ref()?)));
                    all.extend(own.map(|(at, value)| Candidate {
                        at,
                        value,
                        ..outside.clone()
                    }));
                }
                _ => {}
            }
        }

        let names = all
            .iter()
            .flat_map(|candidate| candidate.target.root_names())
            .collect_vec();

        all.retain(|candidate| {
            self.squeezed(candidate.target.at) == wanted
                || candidate.target.root_names() == [&wanted]
        });
        if all.is_empty() {
            return Err(self
                .eval
                .error(
                    target.at,
                    format!("nothing in `{}` assigns to `{wanted}`", unit.name),
                )
                .suggest(&wanted, names));
        }

        let first = all[0].at;
        let all: Vec<_> = all
            .into_iter()
            .map(|candidate| Ok((self.holders(unit, candidate.at)?, candidate)))
            .collect::<Result<_>>()?;
        let all = all
            .into_iter()
            .filter(|(holders, _)| !holders.is_empty())
            .collect_vec();

        if all.is_empty() {
            return Err(self.eval.error(
                first,
                "this assignment is not generated with these parameters",
            ));
        }

        let condition = when.map(|when| self.squeezed(when));
        let fits = |(_, candidate): &&(_, Candidate)| {
            (condition.is_none() || candidate.conditions.last() == condition.as_ref())
                && line.is_none_or(|line| self.eval.syntax.place(candidate.at).line() == line)
        };
        let Ok((holders, chosen)) = all.iter().filter(fits).exactly_one() else {
            let describe = |(_, candidate): &(_, Candidate)| {
                let when = candidate
                    .conditions
                    .last()
                    .map_or("under no condition".to_owned(), |c| {
                        format!("when = \"{c}\"")
                    });
                format!("  {}: {when}", self.eval.syntax.place(candidate.at))
            };

            let error = self.eval.error(
                when.unwrap_or(target.at),
                "this does not pick exactly one assignment",
            );
            return Err(error.help(format!(
                "give `when` or `line`; `{wanted}` is assigned at:\n{}",
                all.iter().map(describe).join("\n")
            )));
        };
        self.located(holders, chosen, replacements)
    }

    /// The elaborated scopes whose own text holds a place of a module.
    fn holders(&mut self, unit: &'a ast::Unit, at: Extent) -> Result<Vec<ScopeId>> {
        let mut pending = self.eval.design.instances_of(&unit.name);
        let mut holders = Vec::new();
        while let Some(scope) = pending.pop() {
            let blocks = self.blocks_around(self.eval.names.env_of(scope), at)?;
            let holds_it = |&scope: &ScopeId| matches!(self.eval.design[scope].kind, ScopeKind::Block { block, .. } if block.at.contains(at));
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
    ) -> Result<Located<'a>> {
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

        Ok(Located {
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

    pub fn check_beside(&mut self, located: &Located<'a>, condition: Snippet) -> Result<()> {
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
