//! Questions that bench files and repair tables ask of a design.

use itertools::Itertools;

use super::Elaborator;
use super::names::EnvId;
use crate::ast::{self, ExprKind, Extent, ItemKind, Statement, StatementKind};
use crate::{Place, Probe, Result, ScopeId, ScopeKind, Snippet, Type, Value};

/// One assignment of a module, found by [`Elaborator::locate`].
pub struct Located<'a> {
    /// Each elaborated scope that holds it, with the width of its target there.
    pub scopes: Vec<(ScopeId, u32)>,
    /// The whole statement, unless the assignment is continuous.
    pub statement: Option<Extent>,
    pub assignment: Extent,
    pub value: &'a ast::Expr,
}

struct Candidate<'a> {
    assignment: &'a ast::Expr,
    statement: Option<Extent>,
    /// The conditions around it, without spaces, outermost first.
    conditions: Vec<String>,
    /// The declarations of the blocks around it.
    blocks: Vec<&'a [ast::Item]>,
}

impl<'a> Elaborator<'a> {
    /// An expression in the top's scope.
    pub fn probe(&mut self, snippet: Snippet) -> Result<Probe> {
        let written = self.syntax.expr(snippet);
        self.steps = 0;
        let value = self.value(written, self.env_of(ScopeId::TOP))?;
        Ok(Probe { text: self.syntax.text(written.at), expr: value.expr, ty: value.ty })
    }

    /// The value of one of the top's ports.
    pub fn port(&mut self, name: &ast::Name) -> Result<Probe> {
        let at = Extent::token(self.design.top().name_at);
        let value = self.lookup(self.env_of(ScopeId::TOP), name, at).and_then(|port| self.read(port, at))?;
        Ok(Probe { text: name.to_string(), expr: value.expr, ty: value.ty })
    }

    /// Each bit of a value, the least significant first.
    pub fn bits_of(&mut self, value: crate::Expr) -> Vec<crate::Expr> {
        (0..self.design.graph.width(value)).map(|low| self.graph().slice(value, low, 1)).collect()
    }

    /// An expression in the top's scope, as one bit.
    pub fn condition_at_top(&mut self, snippet: Snippet) -> Result<crate::Expr> {
        let value = self.probe(snippet)?.expr;
        Ok(self.graph().holds(value))
    }

    /// A constant in the top's scope, where `index` may stand for a number, with whether it is signed.
    pub fn constant(&mut self, snippet: Snippet, index: Option<i64>) -> Result<(Value, bool)> {
        let (written, env) = (self.syntax.expr(snippet), self.new_env(Some(self.env_of(ScopeId::TOP)), None));
        if let Some(index) = index {
            self.define_integer(env, &"index".into(), index);
        }
        self.steps = 0;
        let value = self.integral(written, env)?;
        Ok((self.constant_value(value.expr, written.at)?.clone(), value.ty.signed))
    }

    fn squeezed(&self, at: Extent) -> String {
        let text = self.syntax.text(at).replace(' ', "");
        match text.strip_prefix('(').and_then(|inner| inner.strip_suffix(')')) {
            Some(inner) if !inner.contains(['(', ')']) => inner.to_owned(),
            _ => text,
        }
    }

    fn collect_assignments(&self, statement: &'a Statement, around: &Candidate<'a>, found: &mut Vec<Candidate<'a>>) {
        let mut inside = |inner: &'a Statement, condition: Option<String>, items: Option<&'a [ast::Item]>| {
            let conditions = around.conditions.iter().cloned().chain(condition).collect();
            let blocks = around.blocks.iter().copied().chain(items).collect();
            self.collect_assignments(inner, &Candidate { conditions, blocks, ..*around }, found);
        };
        match &statement.kind {
            StatementKind::Expr(assignment) => {
                let (conditions, blocks) = (around.conditions.clone(), around.blocks.clone());
                found.push(Candidate { assignment, statement: Some(statement.at), conditions, blocks });
            }
            StatementKind::If(condition, then, otherwise) => {
                let text = self.squeezed(condition.at);
                let is_simple = !matches!(condition.kind, ExprKind::Binary(..) | ExprKind::Conditional(..));
                inside(then, Some(text.clone()), None);
                let negated = if is_simple { format!("!{text}") } else { format!("!({text})") };
                otherwise.iter().for_each(|arm| inside(arm, Some(negated.trim_start_matches("!!").to_owned()), None));
            }
            StatementKind::Case(_, _, arms) => {
                for (labels, arm) in arms {
                    let labels = labels.iter().map(|label| self.squeezed(label.at)).join(",");
                    inside(arm, Some(if labels.is_empty() { "default".to_owned() } else { labels }), None);
                }
            }
            StatementKind::Block { items, body, .. } => body.iter().for_each(|inner| inside(inner, None, Some(items))),
            _ => statement.children().into_iter().for_each(|inner| inside(inner, None, None)),
        }
    }

    /// Finds the assignment in `module` to `target` whose nearest enclosing condition is `when`, and checks that each
    /// of `replacements` could be its right side.
    pub fn locate(
        &mut self,
        module: (&str, &Place),
        target: Snippet,
        when: Option<Snippet>,
        replacements: &[Snippet],
    ) -> Result<Located<'a>> {
        let Some(&unit) = self.units.get(module.0).filter(|_| !self.instances_of(module.0).is_empty()) else {
            return Err(module
                .1
                .error(format!("there is no module `{}` under the top", module.0))
                .suggest(module.0, self.units.keys()));
        };
        let (target, when) = (self.syntax.expr(target), when.map(|when| self.syntax.expr(when).at));
        let outside = Candidate { assignment: target, statement: None, conditions: Vec::new(), blocks: Vec::new() };
        let mut all = Vec::new();
        for item in ast::all_items(&unit.items) {
            match &item.kind {
                ItemKind::Process(keyword, body) if keyword.starts_with("always") => {
                    self.collect_assignments(body, &outside, &mut all)
                }
                ItemKind::Assign(assignments) => {
                    all.extend(assignments.iter().map(|assignment| Candidate {
                        assignment,
                        statement: None,
                        conditions: vec![],
                        blocks: vec![],
                    }));
                }
                _ => {}
            }
        }
        let names = all.iter().flat_map(|candidate| candidate.assignment.assigned_names()).collect_vec();
        let wanted = self.squeezed(target.at);
        all.retain(|candidate| match &candidate.assignment.kind {
            ExprKind::Assign { target, operator: None, .. } => {
                self.squeezed(target.at) == wanted || target.root_names() == [&wanted]
            }
            _ => false,
        });
        if all.is_empty() {
            return Err(self
                .error(target.at, format!("nothing in `{}` assigns to `{wanted}`", unit.name))
                .suggest(&wanted, names));
        }
        let condition = when.map(|when| self.squeezed(when));
        let fits = |candidate: &&Candidate| condition.is_none() || candidate.conditions.last() == condition.as_ref();
        let Ok(chosen) = all.iter().filter(fits).exactly_one() else {
            let describe = |candidate: &Candidate| {
                let when =
                    candidate.conditions.last().map_or("under no condition".to_owned(), |c| format!("when = \"{c}\""));
                format!("  {}: {when}", self.syntax.place(candidate.assignment.at))
            };
            let error = self.error(when.unwrap_or(target.at), "this does not pick exactly one assignment");
            return Err(error.help(format!("`{wanted}` is assigned at:\n{}", all.iter().map(describe).join("\n"))));
        };
        self.located(unit, chosen, replacements)
    }

    fn located(
        &mut self,
        unit: &'a ast::Unit,
        chosen: &Candidate<'a>,
        replacements: &[Snippet],
    ) -> Result<Located<'a>> {
        let ExprKind::Assign { target, value: Some(value), .. } = &chosen.assignment.kind else {
            unreachable!("filtered")
        };
        let mut pending = self.instances_of(&unit.name);
        let mut scopes = Vec::new();
        while let Some(scope) = pending.pop() {
            let mut env = self.env_of(scope);
            if let Some(blocks) = self.blocks_around(env, chosen.assignment.at)? {
                let holds_it = |&scope: &ScopeId| matches!(self.design[scope].kind, ScopeKind::Block { block, .. } if block.at.contains(chosen.assignment.at));
                pending.extend(blocks.into_iter().filter(holds_it));
                continue;
            }
            for items in &chosen.blocks {
                env = self.new_env(Some(env), None);
                self.declare(env, items);
            }
            let ty = self
                .type_of(target, env)
                .or_else(|_| self.with_block_variables(env, |this| this.type_of(target, env)))?;
            for &replacement in replacements {
                self.with_block_variables(env, |this| this.check_fits(this.syntax.expr(replacement), env, &ty))?;
            }
            scopes.push((scope, ty.width));
        }
        if scopes.is_empty() {
            return Err(self.error(chosen.assignment.at, "this assignment is not generated with these parameters"));
        }
        Ok(Located { scopes, statement: chosen.statement, assignment: chosen.assignment.at, value })
    }

    /// The blocks of the generate construct that holds `inner`, if one in this scope does.
    fn blocks_around(&mut self, env: EnvId, inner: Extent) -> Result<Option<Vec<ScopeId>>> {
        let constructs = self.env(env).items.iter().filter(|item| matches!(item.kind, ItemKind::Generate(_)));
        let Some((item, number)) = constructs.zip(1..).find(|(item, _)| item.at.contains(inner)) else {
            return Ok(None);
        };
        self.generate(env, item, number)?;
        Ok(self.scope_around(env).map(|scope| self.design[scope].children.clone()))
    }

    /// Gives the variables of procedural blocks some value, so that expressions over them can be typed.
    fn with_block_variables<T>(&mut self, env: EnvId, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        for block in self.enclosing(env).take_while(|&env| self.env(env).scope.is_none()).collect_vec() {
            self.run_block(block, self.env(block).items, &[], &mut Default::default())?;
        }
        let result = self.sizing(work);
        self.path = Default::default();
        result
    }

    fn check_fits(&mut self, replacement: &'a ast::Expr, env: EnvId, target: &Type) -> Result<()> {
        self.assigned(replacement, env, target)?;
        let ExprKind::Number { value, .. } = &replacement.kind else { return Ok(()) };
        if value.to_int(false).bits() > target.width.into() {
            return Err(
                self.error(replacement.at, format!("{value} does not fit in the target's {} bits", target.width))
            );
        }
        Ok(())
    }
}
