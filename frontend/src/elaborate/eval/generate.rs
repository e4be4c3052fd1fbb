//! Building the blocks of generate constructs.

use rtlmon_support::Result;

use super::client::Client;
use super::evaluator::Evaluator;
use super::names::{EnvId, Meaning};
use crate::ast::{self, CaseKeyword, Generate, Item, ItemKind, Name};
use crate::{Expr, ScopeKind, Type};

impl<'a, C: Client<'a>> Evaluator<'a, C> {
    pub fn generate(&mut self, env: EnvId, item: &'a Item, number: u32) -> Result<Meaning<'a>> {
        let ItemKind::Generate(construct) = &item.kind else {
            unreachable!("only generate items are entered as such")
        };
        if let Some(built) = self.cache.built.get(&(env, item.at.start)) {
            return Ok(built.clone());
        }
        let is_on_demand = !self.relevance.matters(item) && !self.relevance.may_report(item);
        let built = self.generate_construct(env, construct, number, is_on_demand)?;
        self.cache.built.insert((env, item.at.start), built.clone());
        Ok(built)
    }

    fn generate_construct(
        &mut self,
        env: EnvId,
        construct: &'a Generate,
        number: u32,
        is_on_demand: bool,
    ) -> Result<Meaning<'a>> {
        let name_of = |block: &ast::Block| {
            block
                .label
                .as_ref()
                .map_or(format!("genblk{number}"), Name::to_string)
        };
        let chosen = match construct {
            Generate::Plain(block) => Some(block),
            Generate::If(condition, then, otherwise) => {
                if self.constant_condition(condition, env)? {
                    Some(then)
                } else {
                    otherwise.as_ref()
                }
            }
            Generate::Case(subject, arms) => {
                let conditions = self.case_conditions(CaseKeyword::Case, subject, arms, env)?;
                conditions.iter().try_for_each(|&condition| {
                    self.constant_value(condition, subject.at).map(drop)
                })?;
                let matching = conditions
                    .iter()
                    .position(|&condition| condition == Expr::TRUE);
                matching
                    .or(arms.iter().position(|(labels, _)| labels.is_empty()))
                    .map(|arm| &arms[arm].1)
            }
            Generate::For {
                genvar,
                first,
                condition,
                step,
                body,
            } => {
                let control = self.names.new_env(Some(env), None);
                let mut iterations = Vec::new();
                let mut index = self.integer(first, env)?;
                loop {
                    self.define_integer(control, genvar, index);
                    self.budget.restart();
                    if !self.constant_condition(condition, control)? {
                        return Ok(Meaning::Scopes(iterations.into()));
                    }

                    let kind = ScopeKind::Block {
                        block: body,
                        genvar: Some((genvar.clone(), index)),
                        is_on_demand,
                    };
                    let (scope, _) = self.new_scope(
                        format!("{}[{index}]", name_of(body)),
                        self.names.scope_around(env),
                        kind,
                    )?;
                    iterations.push((index, Meaning::Scope(scope)));

                    let next = self.assignment_value(step, control, &Type::INT)?;
                    index = self
                        .constant_value(next, step.at)?
                        .to_i64(true)
                        .unwrap_or(index);
                }
            }
        };
        let Some(block) = chosen else {
            return Ok(Meaning::Scopes([].into()));
        };

        if let Some(nested) = block.directly_nested() {
            return self.generate_construct(env, nested, number, is_on_demand);
        }

        let kind = ScopeKind::Block {
            block,
            genvar: None,
            is_on_demand,
        };
        Ok(Meaning::Scope(
            self.new_scope(name_of(block), self.names.scope_around(env), kind)?
                .0,
        ))
    }
}
