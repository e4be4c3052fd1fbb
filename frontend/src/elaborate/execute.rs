//! Runs statements on expressions in place of numbers.
//!
//! With constant operands everything folds, and this is an interpreter for constant functions. With
//! signals, a branch runs both ways and the results meet in multiplexers, which turns a function
//! into one expression.

use rtlmon_support::Result;
use rustc_hash::FxHashMap;

use super::names::{EnvId, Meaning, Storage};
use super::relevance::ASSERTION_CONTROLS;
use super::{Elaborator, Typed};
use crate::ast::{
    self, Declares, ExprKind, Extent, Item, ItemKind, Name, Statement, StatementKind,
};
use crate::{Expr, Type};

/// The most iterations of a loop whose condition depends on signals.
const MAX_OPEN_ITERATIONS: u32 = 1_024;

/// One way through the code.
#[derive(Clone)]
pub(super) struct Path {
    /// The variables written so far. An error stands for a value that could not be worked out.
    values: FxHashMap<(EnvId, Name), (Type, Result<Expr>)>,
    /// When control is here, given that the function or process was entered.
    pub reach: Expr,
}

impl Default for Path {
    fn default() -> Self {
        Self {
            values: FxHashMap::default(),
            reach: Expr::TRUE,
        }
    }
}

impl Path {
    pub fn holds(&self, storage: &Storage) -> bool {
        self.value_of(storage).is_some()
    }

    pub fn value_of(&self, storage: &Storage) -> Option<Result<Expr>> {
        let is_whole = storage.steps.is_empty() && !self.values.is_empty();
        is_whole.then(|| {
            self.values
                .get(&(storage.env, storage.name.clone()))
                .map(|(_, value)| value.clone())
        })?
    }

    pub fn set(&mut self, storage: &Storage, value: Result<Expr>) {
        self.values.insert(
            (storage.env, storage.name.clone()),
            (storage.ty.clone(), value),
        );
    }

    pub fn variables(&self) -> impl Iterator<Item = (EnvId, &Name)> {
        self.values.keys().map(|(env, name)| (*env, name))
    }

    pub fn forget(&mut self, env: EnvId) {
        self.values.retain(|(owner, _), _| *owner != env);
    }

    /// The path with only the variables that `keep` accepts the name space of.
    pub fn restricted(&self, keep: impl Fn(EnvId) -> bool) -> Self {
        let values = self.values.iter().filter(|((env, _), _)| keep(*env));
        Self {
            values: values
                .map(|(key, value)| (key.clone(), value.clone()))
                .collect(),
            reach: self.reach,
        }
    }
}

/// The paths that have jumped, and wait to rejoin.
#[derive(Default)]
pub(super) struct Jumps<'a> {
    pub result: Option<Storage<'a>>,
    pub returned: Vec<Path>,
    broke: Vec<Path>,
    continued: Vec<Path>,
    /// The labels of the blocks being run, each with the paths that have left it by `disable`.
    blocks: Vec<(&'a Name, Vec<Path>)>,
}

impl Jumps<'_> {
    /// How many paths have gone beyond the loop being run.
    fn far_count(&self) -> usize {
        self.returned.len() + self.blocks.iter().map(|block| block.1.len()).sum::<usize>()
    }
}

impl<'a> Elaborator<'a> {
    /// Joins a path to the current one. `chosen` tells them apart, and holds on the other.
    pub(super) fn join(&mut self, other: Path, chosen: Expr, at: Extent) {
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
        let mut joined = Path {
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
            let mut on = |path: &Path| {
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

    pub(super) fn rejoin(&mut self, paths: Vec<Path>, at: Extent) {
        for path in paths.into_iter().rev() {
            let chosen = path.reach;
            self.join(path, chosen, at);
        }
    }

    /// Takes the current path away, for the cases in which `condition` holds.
    fn split_off(&mut self, condition: Expr) -> Path {
        let reach = self.path.reach;
        let taken = Path {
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

    fn condition(&mut self, expr: &'a ast::Expr, env: EnvId) -> Result<Expr> {
        if self.is_tracing() && self.process.is_some() {
            return Ok(self.trace_condition(expr, env));
        }
        let truth = self.truth(expr, env)?;
        Ok(self.graph().holds(truth))
    }

    pub(super) fn execute(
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
                    self.new_env(Some(env), None)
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
                let choose = |this: &mut Self| Ok(vec![this.condition(condition, env)?]);
                self.run_guarded(statement, choose, |this, conditions| {
                    this.note_violations(statement, &conditions, env);
                    let otherwise = otherwise.as_deref().map(|arm| (Expr::TRUE, arm));
                    this.branch(
                        &Vec::from_iter([(conditions[0], &**then)].into_iter().chain(otherwise)),
                        env,
                        jumps,
                    )
                })?;
            }
            S::Case(keyword, subject, written) => {
                let choose = |this: &mut Self| this.case_conditions(keyword, subject, written, env);
                self.run_guarded(statement, choose, |this, conditions| {
                    this.note_violations(statement, &conditions, env);
                    conditions
                        .iter()
                        .for_each(|&condition| this.note_tested(condition));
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
                    tested.map_or(Ok(Expr::TRUE), |condition| this.condition(condition, env))?,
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
                    let inner = this.new_env(Some(env), None);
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
            S::Assertion(_) | S::Report(_) if self.is_tracing() => {}
            S::Report(report) => self.add_report(report, env),
            S::Assertion(assertion) if self.process.is_some() => self.add_assertion(assertion, env),
            S::Assertion(assertion) => self.pass_assertion(assertion, env),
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
    pub(super) fn run_block(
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
            self.check_loop_steps(body.at)?;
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

    /// Runs an assignment or a call. A nonblocking assignment changes nothing that later statements
    /// see.
    fn effect(&mut self, expr: &'a ast::Expr, env: EnvId) -> Result<()> {
        match &expr.kind {
            ExprKind::Assign {
                is_blocking: false, ..
            } if self.is_tracing() => self.trace_assignment(expr, env, false),
            ExprKind::Assign {
                target,
                value: Some(value),
                is_blocking: false,
                ..
            } => target
                .operands()
                .into_iter()
                .chain([&**value])
                .try_for_each(|part| self.side_effects(part, env)),
            ExprKind::Assign { target, .. } => {
                let ty = self.type_of(target, env)?;
                let value = self.assignment_value(expr, env, &ty)?;
                self.assign(target, env, value, expr.at)
            }
            ExprKind::SystemCall(task, _) if ASSERTION_CONTROLS.contains(&&**task) => {
                let error = self.error(
                    expr.at,
                    format!("`{task}` is not supported: monitors are always on"),
                );
                self.refuse_call(
                    expr.at,
                    error.help("use `disable iff`, or `default disable iff`"),
                );
                Ok(())
            }
            ExprKind::SystemCall(task, _) => {
                let in_arguments = expr
                    .operands()
                    .into_iter()
                    .map(|argument| self.writes.of_expr(argument).len());
                if self.writes.of_expr(expr).len() > in_arguments.sum() {
                    return Err(self.error(expr.at, format!("what `{task}` writes is not known")));
                }
                expr.operands()
                    .into_iter()
                    .try_for_each(|argument| self.side_effects(argument, env))
            }
            _ => self.value(expr, env).map(drop),
        }
    }

    /// Works out an expression whose value is not needed, if it asserts or writes anything.
    fn side_effects(&mut self, expr: &'a ast::Expr, env: EnvId) -> Result<()> {
        let matters = self.relevance.asserts(expr.at) || !self.writes.of_expr(expr).is_empty();
        if matters {
            self.value(expr, env).map(drop)
        } else {
            Ok(())
        }
    }

    /// The value that an assignment gives a target of type `ty`.
    pub(super) fn assignment_value(
        &mut self,
        assignment: &'a ast::Expr,
        env: EnvId,
        ty: &Type,
    ) -> Result<Expr> {
        let ExprKind::Assign {
            target,
            operator,
            value,
            ..
        } = &assignment.kind
        else {
            return Err(self.error(assignment.at, "this must be an assignment"));
        };

        let right = match (operator, value) {
            (None, Some(value)) => return self.assigned(value, env, ty),
            (_, Some(value)) => self.operand(value, env)?,
            (_, None) => Typed {
                expr: self.graph().number(2, 1),
                ty: Type::vector(2, true, false),
            }
            .into(),
        };

        let left = self.operand(target, env)?;
        let result = self.binary(
            operator.as_deref().unwrap_or("+"),
            left,
            right,
            assignment.at,
        )?;
        self.convert(result, ty, assignment.at)
    }

    /// A blocking assignment.
    pub(super) fn assign(
        &mut self,
        target: &'a ast::Expr,
        env: EnvId,
        value: Expr,
        at: Extent,
    ) -> Result<()> {
        if !self.is_tracing() || self.process.is_none() {
            return self.store(target, env, value);
        }

        let is_to_memory = self.trace_write(target, env, value, at, true)?;
        if is_to_memory {
            Ok(())
        } else {
            self.without_hazards(|this| this.store(target, env, value))
        }
    }

    fn store(&mut self, target: &'a ast::Expr, env: EnvId, value: Expr) -> Result<()> {
        match &target.kind {
            ExprKind::Concat(parts) => {
                let mut low = 0;
                for part in parts.iter().rev() {
                    let width = self.type_of(part, env)?.width;
                    let bits = self.graph().slice(value, low, width);
                    self.store(part, env, bits)?;
                    low += width;
                }
                return Ok(());
            }
            ExprKind::Member(base, _)
            | ExprKind::Index(base, _)
            | ExprKind::PartSelect(base, ..)
                if !matches!(
                    self.path_meaning(base, env)?,
                    Meaning::Scope(_) | Meaning::Scopes(_)
                ) =>
            {
                let whole = self.value(base, env)?;
                let part = self.part(&whole.ty, target, env)?;
                let written = self.insert(whole.expr, &part, value);
                return self.store(base, env, written);
            }
            _ => {}
        }

        match self.meaning(target, env)? {
            Meaning::Storage(storage) if storage.steps.is_empty() => {
                self.path.set(&storage, Ok(value))
            }
            _ => return Err(self.error(target.at, "this cannot be assigned to")),
        }
        Ok(())
    }
}
