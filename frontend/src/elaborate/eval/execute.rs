//! Runs statements on expressions in place of numbers.
//!
//! With constant operands everything folds, and this is an interpreter for constant functions. With
//! signals, a branch runs both ways and the results meet in multiplexers, which turns a function
//! into one expression.

use rtlmon_support::Result;
use rustc_hash::FxHashMap;

use super::client::Client;
use super::evaluator::Evaluator;
use super::names::{EnvId, Meaning, Storage};
use super::path::{ControlPath, Jumps};
use crate::Expr;
use crate::ast::{self, Declares, Extent, Item, ItemKind, Statement, StatementKind};

/// The most iterations of a loop whose condition depends on signals.
const MAX_OPEN_ITERATIONS: u32 = 1_024;

impl<'a, C: Client<'a>> Evaluator<'a, C> {
    /// Joins a path to the current one. `chosen` tells them apart, and holds on the other.
    pub(super) fn join(&mut self, other: ControlPath, chosen: Expr, at: Extent) {
        if other.reach == Expr::FALSE {
            return;
        }
        if self.path.reach == Expr::FALSE {
            self.path = other;
            return;
        }

        let mut keys: Vec<_> = other
            .values
            .iter()
            .chain(&self.path.values)
            .map(|(key, (ty, _))| (key.clone(), ty.clone()))
            .collect();
        keys.sort_by(|a, b| a.0.cmp(&b.0));
        keys.dedup_by(|a, b| a.0 == b.0);

        let own = std::mem::take(&mut self.path);
        let mut joined = ControlPath {
            values: FxHashMap::default(),
            reach: self.graph().or(own.reach, other.reach),
        };
        for ((env, name), ty) in keys {
            let storage = match self.resolve_entry(env, &name, at) {
                Ok(Meaning::Storage(storage)) => storage,
                _ => Storage {
                    env,
                    name,
                    steps: Vec::new(),
                    ty,
                    declared: None,
                },
            };
            let mut on = |path: &ControlPath| {
                path.value_of(&storage)
                    .unwrap_or_else(|| self.read_storage(&storage, at))
            };

            let value = on(&other)
                .and_then(|theirs| Ok((theirs, on(&own)?)))
                .and_then(|(theirs, ours)| {
                    let graph = self.graph();
                    let fits = graph.width(theirs) == graph.width(ours);
                    let merged = fits.then(|| {
                        if theirs == ours {
                            ours
                        } else {
                            graph.mux(chosen, theirs, ours)
                        }
                    });
                    merged.ok_or_else(|| self.error(at, "a string cannot depend on signals"))
                });
            joined.set(&storage, value);
        }

        self.path = joined;
    }

    pub(super) fn rejoin(&mut self, paths: Vec<ControlPath>, at: Extent) {
        for path in paths.into_iter().rev() {
            let chosen = path.reach;
            self.join(path, chosen, at);
        }
    }

    /// Takes the current path away, for the cases in which `condition` holds.
    fn split_off(&mut self, condition: Expr) -> ControlPath {
        let reach = self.path.reach;
        let taken = ControlPath {
            reach: self.graph().and(reach, condition),
            ..self.path.clone()
        };
        self.path.reach = self.graph().and_not(reach, condition);
        taken
    }

    /// Runs the first arm whose condition holds.
    fn branch(
        &mut self,
        arms: &[(Expr, &'a Statement)],
        env: EnvId,
        jumps: &mut Jumps<'a>,
    ) -> Result<()> {
        let Some(chosen) = arms
            .iter()
            .position(|(condition, _)| *condition != Expr::FALSE)
        else {
            return Ok(());
        };
        let (condition, arm) = arms[chosen];
        if condition == Expr::TRUE {
            return self.execute(arm, env, jumps);
        }

        let before = self.path.reach;
        let taken = self.split_off(condition);
        let reaches = (taken.reach, self.path.reach);
        let passed = std::mem::replace(&mut self.path, taken);
        self.execute(arm, env, jumps)?;
        let taken = std::mem::replace(&mut self.path, passed);
        self.descend(arm.at, |this| this.branch(&arms[chosen + 1..], env, jumps))?;
        let none_jumped = reaches == (taken.reach, self.path.reach);
        self.join(taken, condition, arm.at);
        if none_jumped {
            self.path.reach = before;
        }
        Ok(())
    }

    /// An expression as `if` takes it: one bit that is never unknown.
    pub fn holds(&mut self, expr: &'a ast::Expr, env: EnvId) -> Result<Expr> {
        let truth = self.truth(expr, env)?;
        Ok(self.graph().holds(truth))
    }

    pub fn execute(
        &mut self,
        statement: &'a Statement,
        env: EnvId,
        jumps: &mut Jumps<'a>,
    ) -> Result<()> {
        if self.path.reach == Expr::FALSE {
            return Ok(());
        }
        let reach = self.path.reach;
        let result = self.descend(statement.at, |this| {
            this.execute_kind(statement, env, jumps)
        });
        result.or_else(|error| self.recover(statement, env, reach, error))
    }

    fn execute_kind(
        &mut self,
        statement: &'a Statement,
        env: EnvId,
        jumps: &mut Jumps<'a>,
    ) -> Result<()> {
        use StatementKind as S;
        if let Some(token) = self.relevance.wait_in(statement) {
            self.lose_timing(token)?;
        }

        match &statement.kind {
            S::Empty => {}
            S::Block { label, items, body } => {
                let inner = if items.is_empty() {
                    env
                } else {
                    self.names.new_env(Some(env), None)
                };
                jumps
                    .blocks
                    .extend(label.iter().map(|label| (label, Vec::new())));

                let ran = self.within_label(label.as_ref(), |this| {
                    this.run_block(inner, items, body, jumps)
                });
                let disabled = label.as_ref().and_then(|_| jumps.blocks.pop());
                ran?;
                self.rejoin(disabled.map_or(Vec::new(), |block| block.1), statement.at);
                if inner != env {
                    self.path.forget(inner);
                }
            }
            S::Expr(expr) => self.effect(expr, env)?,
            S::If(condition, then, otherwise) => {
                let choose = |this: &mut Self| Ok(vec![C::condition(this, condition, env)?]);
                C::run_branches(self, statement, env, choose, |this, conditions| {
                    let otherwise = otherwise.as_deref().map(|arm| (Expr::TRUE, arm));
                    this.branch(
                        &Vec::from_iter([(conditions[0], &**then)].into_iter().chain(otherwise)),
                        env,
                        jumps,
                    )
                })?;
            }
            S::Case(keyword, subject, written) => {
                let choose =
                    |this: &mut Self| this.case_conditions(*keyword, subject, written, env);
                C::run_branches(self, statement, env, choose, |this, conditions| {
                    let mut arms: Vec<_> = conditions
                        .into_iter()
                        .zip(written.iter().map(|(_, arm)| arm))
                        .collect();
                    arms.extend(
                        written
                            .iter()
                            .filter(|(labels, _)| labels.is_empty())
                            .map(|(_, arm)| (Expr::TRUE, arm)),
                    );
                    this.branch(&arms, env, jumps)
                })?;
            }
            S::Loop {
                condition,
                steps,
                tests_first,
                body,
            } => self.run_loop(body, jumps, |this, iteration| {
                if iteration > 0 {
                    steps.iter().try_for_each(|step| this.effect(step, env))?;
                }
                let tested = condition.as_ref().filter(|_| *tests_first || iteration > 0);
                Ok((
                    tested.map_or(Ok(Expr::TRUE), |condition| {
                        C::condition(this, condition, env)
                    })?,
                    env,
                ))
            })?,
            S::Repeat(count, body) => {
                let count = self.integer(count, env)?;
                self.run_loop(body, jumps, |_, iteration| {
                    Ok(((iteration < count).into(), env))
                })?;
            }
            S::Foreach(array, variables, body) => {
                let mut ty = self.type_of(array, env)?;
                let mut dimensions = Vec::new();
                for variable in variables {
                    let (element, left, right) = ty.dimension();
                    dimensions.extend(variable.as_ref().map(|name| (name, left, right)));
                    ty = element;
                }

                self.run_loop(body, jumps, |this, mut rest| {
                    let inner = this.names.new_env(Some(env), None);
                    for &(name, left, right) in dimensions.iter().rev() {
                        let size = (left - right).abs() + 1;
                        this.define_integer(
                            inner,
                            name,
                            left + (rest % size) * (right - left).signum(),
                        );
                        rest /= size;
                    }
                    Ok(((rest == 0).into(), inner))
                })?;
            }
            S::Return(value) => {
                if let (Some(value), Some(result)) = (value, &jumps.result) {
                    let value = self.assigned(value, env, &result.ty)?;
                    self.path.set(result, Ok(value));
                }
                jumps.returned.push(self.split_off(Expr::TRUE));
            }
            S::Break => jumps.broke.push(self.split_off(Expr::TRUE)),
            S::Continue => jumps.continued.push(self.split_off(Expr::TRUE)),
            S::Assertion(assertion) | S::Report(assertion) => C::assertion(self, assertion, env),
            S::Disable(name) => {
                let leaves_function = jumps
                    .result
                    .as_ref()
                    .is_some_and(|result| result.name == *name);
                match jumps.blocks.iter_mut().rfind(|block| block.0 == name) {
                    Some((_, disabled)) => disabled.push(self.split_off(Expr::TRUE)),
                    None if leaves_function => jumps.returned.push(self.split_off(Expr::TRUE)),
                    None => {
                        return Err(self.error(
                            statement.at,
                            "`disable` can only leave a block that it stands in",
                        ));
                    }
                }
            }
            S::OnEvents(_, body) | S::Delayed(body) => self.execute(body, env, jumps)?,
            S::Opaque(what) => {
                return Err(self.error(statement.at, format!("{what} is not supported here")));
            }
        }

        Ok(())
    }

    /// Declares a block's variables in `env`, and runs its statements.
    pub fn run_block(
        &mut self,
        env: EnvId,
        items: &'a [Item],
        body: &'a [Statement],
        jumps: &mut Jumps<'a>,
    ) -> Result<()> {
        if !items.is_empty() {
            self.declare(env, items);
        }

        for item in items {
            let ItemKind::Declaration(
                declaration @ ast::Declaration {
                    declares: Declares::Variable,
                    ..
                },
            ) = &item.kind
            else {
                continue;
            };

            for variable in &declaration.names {
                let Meaning::Storage(storage) =
                    self.resolve_entry(env, &variable.name, variable.at)?
                else {
                    continue;
                };
                self.check_width(storage.ty.width.into(), variable.at)?;

                let is_accumulator = self.syntax.tokens[item.at.start as usize].is("static")
                    && body.iter().any(|statement| {
                        self.writes
                            .of_statement(statement)
                            .contains(&&variable.name)
                    });
                let value = match &variable.value {
                    _ if !declaration.is_automatic && self.keeps_state(is_accumulator) => {
                        let error = self.error(
                            variable.at,
                            format!(
                                "`{}` keeps its value from one run of the block to the next",
                                variable.name
                            ),
                        );
                        Err(error.help("declare it in the module, or assign it before it is read"))
                    }
                    Some(value) => self.assigned(value, env, &storage.ty),
                    None => Ok(self.graph().constant(storage.ty.default_value())),
                };
                self.path.set(&storage, value);
            }
        }

        body.iter()
            .try_for_each(|statement| self.execute(statement, env, jumps))
    }

    /// `enter` starts an iteration: it gives the condition for running the body, and the name space
    /// to run it in.
    fn run_loop(
        &mut self,
        body: &'a Statement,
        jumps: &mut Jumps<'a>,
        mut enter: impl FnMut(&mut Self, i64) -> Result<(Expr, EnvId)>,
    ) -> Result<()> {
        let outer = (
            std::mem::take(&mut jumps.broke),
            std::mem::take(&mut jumps.continued),
        );

        let before = self.path.reach;
        let returns = jumps.far_count();
        let mut open = 0;
        for iteration in 0.. {
            C::before_iteration(self, body.at)?;
            let (condition, env) = self.descend(body.at, |this| enter(this, iteration))?;
            if condition == Expr::FALSE {
                break;
            }
            if condition != Expr::TRUE {
                open += 1;
                if open > MAX_OPEN_ITERATIONS {
                    return Err(self.error(body.at, "this loop has no constant bound"));
                }
                let ends = self.graph().not(condition);
                jumps.broke.push(self.split_off(ends));
            }

            self.execute(body, env, jumps)?;
            self.rejoin(std::mem::take(&mut jumps.continued), body.at);
            if self.path.reach == Expr::FALSE
                || self.is_timing_lost() && iteration > MAX_OPEN_ITERATIONS.into()
            {
                break;
            }
        }

        self.rejoin(std::mem::take(&mut jumps.broke), body.at);
        if jumps.far_count() == returns {
            self.path.reach = before;
        }
        (jumps.broke, jumps.continued) = outer;
        Ok(())
    }
}
