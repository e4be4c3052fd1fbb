//! Finds every assertion: builds the scopes that may hold one, applies `bind`, and visits what
//! stands in each.

use itertools::Itertools;
use rtlmon_support::Result;
use rustc_hash::FxHashSet;

use super::Elaborator;
use super::names::{EnvId, Meaning};
use crate::ast::{self, Bind, Declares, ExprKind, Extent, Item, ItemKind};
use crate::{Reference, ScopeId, ScopeKind, Site};

/// A module that only holds `bind` statements, as some flows compile beside the top.
pub(super) fn only_binds(unit: &ast::Unit) -> bool {
    let is_bind = |item: &Item| matches!(item.kind, ItemKind::Bind(_));
    unit.items.iter().any(is_bind)
        && unit.items.iter().all(|item| {
            is_bind(item) || matches!(item.kind, ItemKind::Import(_) | ItemKind::SteppedOver)
        })
}

fn binds<'a>(
    items: impl IntoIterator<Item = &'a Item>,
) -> impl Iterator<Item = (&'a Bind, Extent)> {
    items.into_iter().filter_map(|item| {
        if let ItemKind::Bind(bind) = &item.kind {
            Some((&**bind, item.at))
        } else {
            None
        }
    })
}

impl<'a> Elaborator<'a> {
    pub(super) fn walk_design(&mut self) -> Result<()> {
        self.build_scopes()?;
        self.check_mtl_targets()?;
        self.visit(ScopeId::TOP);
        Ok(())
    }

    pub(super) fn build_scopes(&mut self) -> Result<()> {
        let outside = self
            .syntax
            .units()
            .filter(|unit| only_binds(unit))
            .flat_map(|unit| binds(&unit.items));
        let top = self.env_of(ScopeId::TOP);
        let mut pending = binds(&self.syntax.items)
            .chain(outside)
            .map(|(bind, at)| (bind, at, top))
            .collect_vec();

        let mut known = Vec::new();
        let mut applied = FxHashSet::default();
        let mut built = 0;
        while built < self.design.scopes.len() {
            while built < self.design.scopes.len() {
                let env = self.env_of(ScopeId(built as u32));
                self.build_children(env)?;
                pending.extend(binds(self.env(env).items).map(|(bind, at)| (bind, at, env)));
                built += 1;
            }
            known.append(&mut pending);
            for &(bind, at, env) in &known {
                if self.apply_bind(bind, at, env)? {
                    applied.insert(at);
                }
            }
        }

        let unused = known
            .iter()
            .map(|&(bind, at, _)| (bind, at))
            .chain(self.binds_outside_the_top());
        for (bind, at) in unused.filter(|(_, at)| !applied.contains(at)).collect_vec() {
            let message = format!(
                "`{}` is not bound anywhere under the top",
                bind.instantiation.module
            );
            self.warn(self.error(at, message));
        }
        Ok(())
    }

    /// Those of a testbench, and those in other modules that name a module under the top.
    fn binds_outside_the_top(&self) -> Vec<(&'a Bind, Extent)> {
        let under = self.relevance.names_under(self.design.top());
        let mut found = Vec::new();
        let aims_under = |bind: &Bind| {
            bind.target
                .root_names()
                .iter()
                .any(|name| !self.instances_of(name).is_empty())
        };

        for unit in self
            .syntax
            .units()
            .filter(|unit| !under.contains(&*unit.name))
        {
            let is_root = !self.relevance.is_instantiated(&unit.name);
            found.extend(
                binds(ast::all_items(&unit.items)).filter(|(bind, _)| is_root || aims_under(bind)),
            );
        }

        found
    }

    fn build_children(&mut self, env: EnvId) -> Result<()> {
        let mut constructs = 0;
        for item in self.env(env).items {
            self.steps = 0;
            match &item.kind {
                ItemKind::Generate(_) => {
                    constructs += 1;
                    if self.relevance.matters(item) {
                        self.generate(env, item, constructs)?;
                    } else if self.is_tracing() || self.relevance.may_report(item) {
                        _ = self.generate(env, item, constructs);
                    }
                }
                ItemKind::Instantiation(instantiation)
                    if !self.units.contains_key(&*instantiation.module) =>
                {
                    let message = format!(
                        "`{}` is not among the sources, so nothing in it is checked",
                        instantiation.module
                    );
                    self.warn(self.error(Extent::token(item.at.start), message));
                }
                ItemKind::Instantiation(instantiation) => {
                    let is_needed = self.relevance.module_matters(&instantiation.module);
                    let is_wanted =
                        is_needed || self.is_tracing() || self.relevance.may_report(item);

                    for instance in instantiation.instances.iter().filter(|_| is_wanted) {
                        let built = self.instance(
                            env,
                            Site {
                                instantiation,
                                instance,
                                item: item.at,
                                is_bound: false,
                            },
                        );
                        if is_needed {
                            built?;
                        }
                    }
                }
                _ => {}
            }
        }

        Ok(())
    }

    pub(super) fn instances_of(&self, module: &str) -> Vec<ScopeId> {
        let is_one = |&scope: &ScopeId| matches!(self.design[scope].kind, ScopeKind::Instance { unit, .. } if unit.name == module);
        self.design.scopes().filter(is_one).collect()
    }

    /// Says whether the statement has any target.
    fn apply_bind(&mut self, bind: &'a Bind, item: Extent, env: EnvId) -> Result<bool> {
        let mut paths = bind.only.iter().collect_vec();
        let mut targets = Vec::new();
        match &bind.target.kind {
            ExprKind::Name(module) if self.units.contains_key(&**module) => {
                targets.extend(
                    self.instances_of(module)
                        .into_iter()
                        .filter(|_| paths.is_empty()),
                );
            }
            ExprKind::Name(name) if self.declaring_env(env, name).is_none() => {
                let error = self.error(
                    bind.target.at,
                    format!("there is no module or instance `{name}` to bind into"),
                );
                return Err(error.suggest(name, self.units.keys()));
            }
            _ => paths.push(&bind.target),
        }

        for path in paths {
            match self.path_meaning(path, env)? {
                Meaning::Scope(scope) => targets.push(scope),
                _ => {
                    return Err(self.error(
                        path.at,
                        "the target of `bind` must be a module or one instance",
                    ));
                }
            }
        }

        for (&target, instance) in targets
            .iter()
            .cartesian_product(&bind.instantiation.instances)
        {
            let inside = self.env_of(target);
            let instantiation = &bind.instantiation;
            let bound = self.instance(
                inside,
                Site {
                    instantiation,
                    instance,
                    item,
                    is_bound: true,
                },
            )?;
            self.define(inside, &instance.name, bound);
        }

        Ok(!targets.is_empty())
    }

    fn visit(&mut self, scope: ScopeId) {
        let env = self.env_of(scope);
        let children = self.design[scope].children.clone();
        if let ScopeKind::Instance { unit, site } = self.design[scope].kind {
            if matches!(&*unit.keyword, "checker" | "program") {
                if self.relevance.asserts(unit.at) {
                    let error = self.error(
                        Extent::token(unit.name_at),
                        format!("a `{}` is not supported", unit.keyword),
                    );
                    self.refuse(self.design.path(scope), error.help("write it as a module"));
                }
                return;
            }

            if let (Some(site @ Site { is_bound: true, .. }), Some(parent)) =
                (site, self.design[scope].parent)
            {
                let connected = site
                    .instance
                    .connections
                    .iter()
                    .filter_map(|connection| connection.value.as_ref());
                connected.for_each(|value| self.find_references(value, self.env_of(parent)));
            }
        }

        for item in self.env(env).items {
            self.steps = 0;
            self.visit_item(item, scope);
        }

        self.lower_mtl(scope);
        for child in children {
            self.visit(child);
        }
    }

    fn visit_item(&mut self, item: &'a Item, scope: ScopeId) {
        let env = self.env_of(scope);
        let exprs: Vec<&ast::Expr> = match &item.kind {
            ItemKind::Assertion(assertion) => return self.add_assertion(assertion, env),
            ItemKind::Unreadable { error, .. } if self.relevance.matters(item) => {
                let tokens = self.syntax.tokens_at(item.at);
                let label = tokens
                    .iter()
                    .tuple_windows()
                    .find(|(_, colon, next)| colon.is(":") && next.starts_assertion());
                let label = label.map_or(
                    format!("line_{}", self.syntax.place(item.at).line()),
                    |(l, ..)| l.text.to_string(),
                );
                return self.refuse(
                    format!("{}.{label}", self.design.path(scope)),
                    error.as_ref().clone(),
                );
            }
            ItemKind::Unit(nested) if self.relevance.asserts(item.at) => {
                let error = self.error(
                    Extent::token(nested.name_at),
                    format!("a nested `{}` is not supported", nested.keyword),
                );
                return self.refuse(
                    format!("{}.{}", self.design.path(scope), nested.name),
                    error,
                );
            }
            ItemKind::Process(keyword, body) => {
                if self.relevance.matters(item) || self.relevance.may_report(item) {
                    self.run_process(keyword, body, env);
                }
                let statements = body
                    .descendants()
                    .into_iter()
                    .flat_map(ast::Statement::exprs);
                return statements.for_each(|expr| self.find_references(expr, env));
            }
            ItemKind::Assign(assignments) => assignments.iter().collect(),
            ItemKind::Declaration(declaration) if matches!(declaration.declares, Declares::Net) => {
                declaration
                    .names
                    .iter()
                    .filter_map(|net| net.value.as_ref())
                    .collect()
            }
            ItemKind::Instantiation(instantiation) => {
                let connections = instantiation
                    .instances
                    .iter()
                    .flat_map(|instance| &instance.connections);
                connections
                    .filter_map(|connection| connection.value.as_ref())
                    .collect()
            }
            _ => return,
        };
        for expr in exprs {
            if self.relevance.asserts(expr.at) || self.relevance.reports(expr.at) {
                self.run_continuous(expr, env);
            }
            self.find_references(expr, env);
        }
    }

    /// Records the names in an expression that reach into another module.
    fn find_references(&mut self, expr: &'a ast::Expr, env: EnvId) {
        if let ExprKind::Assign { value, .. } = &expr.kind {
            return value
                .iter()
                .for_each(|value| self.find_references(value, env));
        }

        if matches!(expr.kind, ExprKind::Member(..) | ExprKind::Index(..))
            && self.leaves_module(expr, env)
        {
            let graph_reads_one =
                |this: &Self, value| this.design.graph.signals([value]).len() <= 1;
            if let (Ok(found), Some(scope)) = (self.value(expr, env), self.scope_around(env))
                && graph_reads_one(self, found.expr)
                && !found.ty.is_unpacked()
            {
                let reference = Reference {
                    scope,
                    at: expr.at,
                    value: found.expr,
                    signed: found.ty.signed,
                };
                return self.design.references.push(reference);
            }
        }

        expr.operands()
            .into_iter()
            .for_each(|operand| self.find_references(operand, env));
    }

    fn leaves_module(&mut self, path: &'a ast::Expr, env: EnvId) -> bool {
        let (ExprKind::Member(base, _) | ExprKind::Index(base, _)) = &path.kind else {
            return false;
        };

        // Resolving `port.field` would only make a parameter seem to matter.
        let is_variable = |root: &&ast::Name| self.is_variable(env, root);
        if path.root_names().iter().any(is_variable)
            || !self
                .syntax
                .tokens_at(path.at)
                .iter()
                .any(|token| token.is("."))
        {
            return false;
        }

        match (&path.kind, self.path_meaning(base, env)) {
            (ExprKind::Member(..), Ok(Meaning::Scope(inner))) => {
                let (instance, unit) = self.design.instance_of(inner);
                let here = self
                    .scope_around(env)
                    .map(|scope| self.design.instance_of(scope).0);
                unit.keyword == "module" && Some(instance) != here || self.leaves_module(base, env)
            }
            _ => self.leaves_module(base, env),
        }
    }
}
