//! Building the blocks of generate constructs.

use rtlmon_support::Result;

use super::client::Client;
use super::evaluator::Evaluator;
use super::names::{EnvId, Meaning};
use crate::ast::{self, CaseKeyword, Generate, Item, ItemKind, Name};
use crate::{Expr, ScopeKind, Type};

/// `number` is that of the construct in its scope.
fn block_name(block: &ast::Block, number: u32) -> String {
    block
        .label
        .as_ref()
        .map_or_else(|| format!("genblk{number}"), Name::to_string)
}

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
        let chosen = match construct {
            Generate::Plain(block) => Some(block),
            Generate::If(condition, then, otherwise) => {
                if self.constant_condition(condition, env)? {
                    Some(then)
                } else {
                    otherwise.as_ref()
                }
            }
            Generate::Case(subject, arms) => self.chosen_arm(subject, arms, env)?,
            Generate::For {
                genvar,
                first,
                condition,
                step,
                body,
            } => {
                let mut iterations = Vec::new();
                self.for_each_index(genvar, [first, condition, step], env, |this, index| {
                    let name = format!("{}[{index}]", block_name(body, number));
                    let kind = ScopeKind::Block {
                        block: body,
                        genvar: Some((genvar.clone(), index)),
                        is_on_demand,
                    };
                    iterations.push((index, this.new_block(name, kind, env)?));
                    Ok(())
                })?;
                return Ok(Meaning::Scopes(iterations.into()));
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
        self.new_block(block_name(block, number), kind, env)
    }

    fn new_block(&mut self, name: String, kind: ScopeKind<'a>, env: EnvId) -> Result<Meaning<'a>> {
        let (scope, _) = self.new_scope(name, self.names.scope_around(env), kind)?;
        Ok(Meaning::Scope(scope))
    }

    fn chosen_arm(
        &mut self,
        subject: &'a ast::Expr,
        arms: &'a [(Vec<ast::Expr>, ast::Block)],
        env: EnvId,
    ) -> Result<Option<&'a ast::Block>> {
        let conditions = self.case_conditions(CaseKeyword::Case, subject, arms, env)?;
        for &condition in &conditions {
            self.constant_value(condition, subject.at)?;
        }

        let matching = conditions
            .iter()
            .position(|&condition| condition == Expr::TRUE);
        let default = arms.iter().position(|(labels, _)| labels.is_empty());
        Ok(matching.or(default).map(|arm| &arms[arm].1))
    }

    /// Runs the head of a generate loop.
    fn for_each_index(
        &mut self,
        genvar: &Name,
        [first, condition, step]: [&'a ast::Expr; 3],
        env: EnvId,
        mut build: impl FnMut(&mut Self, i64) -> Result<()>,
    ) -> Result<()> {
        let control = self.names.new_env(Some(env), None);
        let mut index = self.integer(first, env)?;
        loop {
            self.define_integer(control, genvar, index);
            self.budget.restart();
            if !self.constant_condition(condition, control)? {
                return Ok(());
            }

            build(self, index)?;
            let next = self.assignment_value(step, control, &Type::INT)?;
            index = self
                .constant_value(next, step.at)?
                .to_i64(true)
                .unwrap_or(index);
        }
    }
}
