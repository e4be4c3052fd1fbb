//! Building instances and generate blocks.

use itertools::Itertools;
use rtlmon_support::Result;

use super::names::{Closure, Entry, EnvId, Meaning};
use super::{Elaborator, Typed};
use crate::ast::{
    self, Declaration, Declarator, Declares, ExprKind, Generate, Item, ItemKind, Name, TypeKind,
};
use crate::{Expr, Scope, ScopeId, ScopeKind, Site, TopParameter, Type};

const MAX_SCOPES: usize = 500_000;
const MAX_HIERARCHY_DEPTH: usize = 500;

/// The parameters that an instance may override, in order.
pub(super) fn overridable(unit: &ast::Unit) -> impl Iterator<Item = (&Declaration, &Declarator)> {
    let in_reach = move |item: &&Item| !unit.has_parameter_list || item.at.start < unit.body_start;
    let declarations = unit
        .items
        .iter()
        .filter(in_reach)
        .filter_map(|item| match &item.kind {
            ItemKind::Declaration(
                found @ Declaration {
                    declares:
                        Declares::Parameter {
                            is_local: false, ..
                        },
                    ..
                },
            ) => Some(found),
            _ => None,
        });
    declarations.flat_map(|declaration| {
        declaration
            .names
            .iter()
            .map(move |name| (declaration, name))
    })
}

/// What an instance connects to one port.
pub(super) enum Connection<'a> {
    Explicit(Closure<'a>),
    /// By `.*`, to the same name in this name space.
    Wildcard(EnvId),
}

impl<'a> Elaborator<'a> {
    fn new_scope(
        &mut self,
        name: String,
        parent: Option<ScopeId>,
        kind: ScopeKind<'a>,
    ) -> Result<(ScopeId, EnvId)> {
        let scope = ScopeId(self.design.scopes.len() as u32);
        let (outer, items, at) = match &kind {
            ScopeKind::Instance { unit, .. } => (
                Some(EnvId(0)),
                &unit.items,
                ast::Extent::token(unit.name_at),
            ),
            ScopeKind::Block { block, .. } => (
                parent.map(|parent| self.env_of(parent)),
                &block.items,
                block.at,
            ),
        };

        if self.design.scopes.len() >= MAX_SCOPES {
            return Err(self.error(
                at,
                format!("the design has more than the limit of {MAX_SCOPES} instances and blocks"),
            ));
        }

        if parent.is_some_and(|parent| self.design.ancestry(parent).count() >= MAX_HIERARCHY_DEPTH)
        {
            return Err(self.error(
                at,
                format!("the hierarchy is deeper than the limit of {MAX_HIERARCHY_DEPTH}"),
            ));
        }

        let env = self.new_env(outer, Some(scope));
        self.scope_envs.push(env);
        if let ScopeKind::Block {
            genvar: Some((name, value)),
            ..
        } = &kind
        {
            self.define_integer(env, name, *value);
        }

        self.design.scopes.push(Scope {
            name,
            parent,
            children: Vec::new(),
            kind,
        });
        if let Some(parent) = parent {
            self.design.scopes[parent.0 as usize].children.push(scope);
        }
        self.declare(env, items);
        Ok((scope, env))
    }

    pub(super) fn define_integer(&mut self, env: EnvId, name: &Name, value: i64) {
        let expr = self.graph().number(32, value as u64);
        self.define(
            env,
            name,
            Meaning::Value(Typed {
                expr,
                ty: Type::INT,
            }),
        );
    }

    pub(super) fn build_top(&mut self, unit: &'a ast::Unit) -> Result<()> {
        let (_, env) = self.new_scope(
            unit.name.to_string(),
            None,
            ScopeKind::Instance { unit, site: None },
        )?;
        for (name, snippet) in &self.syntax.overrides {
            let value = self.syntax.expr(*snippet);
            self.override_parameter(unit, env, name, (value, env), value.at)?;
        }
        Ok(())
    }

    pub(super) fn top_parameters(&mut self) -> Result<Vec<TopParameter<'a>>> {
        let env = self.env_of(ScopeId::TOP);
        let syntax = self.syntax;
        let was_used = |name| matches!(self.env(env).entries[name], Entry::Resolved(Ok(_)));
        let declarators = overridable(self.design.top())
            .map(|(_, name)| (name, was_used(&name.name)))
            .collect_vec();
        let mut parameters = Vec::new();
        for (declarator, matters) in declarators {
            let given = syntax
                .overrides
                .iter()
                .find(|(name, _)| *name == declarator.name);
            let given = given.map(|(_, snippet)| syntax.expr(*snippet).at);
            if matters || given.is_some() {
                let (value, ty) = match self.resolve_entry(env, &declarator.name, declarator.at)? {
                    Meaning::Value(Typed { expr, ty }) => {
                        (self.design.graph.value(expr).cloned(), ty)
                    }
                    Meaning::Type(ty) => (None, ty),
                    _ => continue,
                };
                parameters.push(TopParameter {
                    declarator,
                    given,
                    value,
                    ty,
                    matters,
                });
            }
        }

        Ok(parameters)
    }

    fn override_parameter(
        &mut self,
        unit: &'a ast::Unit,
        env: EnvId,
        name: &Name,
        value: Closure<'a>,
        at: ast::Extent,
    ) -> Result<()> {
        let Some((declaration, declarator)) =
            overridable(unit).find(|(_, parameter)| parameter.name == *name)
        else {
            let error = self.error(
                at,
                format!("`{}` has no parameter `{name}` that can be set", unit.name),
            );
            return Err(error.suggest(
                name,
                overridable(unit).map(|(_, parameter)| &parameter.name),
            ));
        };
        self.env_mut(env).entries.insert(
            name.clone(),
            Entry::Declared(declaration, declarator, Some(value)),
        );
        Ok(())
    }

    /// Builds an instance, or an array of them, in the scope of `env`.
    pub(super) fn instance(&mut self, env: EnvId, site: Site<'a>) -> Result<Meaning<'a>> {
        if let Some(built) = self.built.get(&(env, site.instance.at.start)) {
            return Ok(built.clone());
        }

        let module = &site.instantiation.module;
        let Some(&unit) = self.units.get(&**module) else {
            let error = self.error(
                site.instantiation.head,
                format!("there is no module `{module}` among the sources"),
            );
            return Err(error.suggest(module, self.units.keys()));
        };

        let shape =
            self.with_unpacked(Type::BIT, &site.instance.dimensions, env, site.instance.at)?;
        let built = self.instances(
            env,
            unit,
            Some(site),
            site.instance.name.to_string(),
            &shape,
        )?;
        self.built
            .insert((env, site.instance.at.start), built.clone());
        Ok(built)
    }

    fn instances(
        &mut self,
        outer: EnvId,
        unit: &'a ast::Unit,
        site: Option<Site<'a>>,
        name: String,
        shape: &Type,
    ) -> Result<Meaning<'a>> {
        if shape.is_unpacked() {
            let element = shape.dimension().0;
            let one = |index| {
                Ok((
                    index,
                    self.instances(outer, unit, site, format!("{name}[{index}]"), &element)?,
                ))
            };
            return Ok(Meaning::Scopes(
                shape.indices().map(one).collect::<Result<_>>()?,
            ));
        }

        let (scope, env) = self.new_scope(
            name,
            self.scope_around(outer),
            ScopeKind::Instance { unit, site },
        )?;
        let Some(site) = site else {
            return Ok(Meaning::Scope(scope));
        };

        for (position, argument) in site.instantiation.parameters.iter().enumerate() {
            let name = argument.name.as_ref().or(overridable(unit)
                .nth(position)
                .map(|(_, parameter)| &parameter.name));
            let name = name.ok_or_else(|| {
                self.error(argument.at, format!("`{}` has fewer parameters", unit.name))
            })?;
            if let Some(value) = &argument.value {
                self.override_parameter(unit, env, name, (value, outer), argument.at)?;
            }
        }
        self.apply_defparams(unit, scope)?;
        Ok(Meaning::Scope(scope))
    }

    /// Applies each `defparam` further up whose path leads to the new instance.
    fn apply_defparams(&mut self, unit: &'a ast::Unit, scope: ScopeId) -> Result<()> {
        if !self.relevance.has_defparams {
            return Ok(());
        }

        let path = self.design.path(scope);
        for above in self.design.ancestry(scope).skip(1).collect_vec() {
            let outer = self.env_of(above);
            for item in self.env(outer).items {
                let ItemKind::Defparam(settings) = &item.kind else {
                    continue;
                };

                for setting in settings {
                    let ExprKind::Assign {
                        target,
                        value: Some(value),
                        ..
                    } = &setting.kind
                    else {
                        continue;
                    };
                    let ExprKind::Member(instance, name) = &target.kind else {
                        continue;
                    };

                    let written = self.written_path(instance, outer)?;
                    if path == written || path == format!("{}.{written}", self.design.path(above)) {
                        self.override_parameter(
                            unit,
                            self.env_of(scope),
                            name,
                            (value, outer),
                            target.at,
                        )?;
                    }
                }
            }
        }

        Ok(())
    }

    fn written_path(&mut self, path: &'a ast::Expr, env: EnvId) -> Result<String> {
        Ok(match &path.kind {
            ExprKind::Member(base, name) => format!("{}.{name}", self.written_path(base, env)?),
            ExprKind::Index(base, index) => format!(
                "{}[{}]",
                self.written_path(base, env)?,
                self.integer(index, env)?
            ),
            _ => self.syntax.text(path.at),
        })
    }

    pub(super) fn connection(&self, scope: ScopeId, port: &Name) -> Option<Connection<'a>> {
        let ScopeKind::Instance {
            unit,
            site: Some(site),
        } = self.design[scope].kind
        else {
            return None;
        };

        let outer = self.env_of(self.design[scope].parent?);
        let connections = &site.instance.connections;
        let named = |name: &str| {
            connections
                .iter()
                .find(|connection| connection.name.as_deref() == Some(name))
        };

        let position = unit.ports.iter().position(|name| name == port)?;
        match named(port).or(connections
            .get(position)
            .filter(|connection| connection.name.is_none()))
        {
            Some(connection) => Some(Connection::Explicit((connection.value.as_ref()?, outer))),
            None => named("*").map(|_| Connection::Wildcard(outer)),
        }
    }

    /// What a port stands for, if its type is an interface.
    pub(super) fn interface_port(
        &mut self,
        env: EnvId,
        declaration: &'a Declaration,
        port: &'a Declarator,
    ) -> Result<Option<Meaning<'a>>> {
        let interface = match &declaration.data_type.kind {
            TypeKind::Keyword(keyword) if keyword == "interface" => None,
            TypeKind::Named(name) => {
                let root = name
                    .root_names()
                    .pop()
                    .filter(|root| self.declaring_env(env, root).is_none());
                let Some(&unit) = root.and_then(|root| self.units.get(&**root)) else {
                    return Ok(None);
                };
                Some(unit)
            }
            _ => return Ok(None),
        };

        let shape = self.with_unpacked(Type::BIT, &port.dimensions, env, port.at)?;
        let scope = self.scope_around(env).unwrap_or(ScopeId::TOP);
        let actual = match (self.connection(scope, &port.name), interface) {
            (Some(Connection::Explicit((actual, outer))), _) => self.meaning(actual, outer)?,
            (Some(Connection::Wildcard(outer)), _) => self.lookup(outer, &port.name, port.at)?,
            (None, Some(unit)) if scope == ScopeId::TOP => {
                self.instances(env, unit, None, port.name.to_string(), &shape)?
            }
            (None, _) => {
                return Err(self.error(
                    port.at,
                    format!("the interface port `{}` is not connected", port.name),
                ));
            }
        };
        Ok(Some(renumbered(actual, &shape)))
    }

    pub(super) fn generate(
        &mut self,
        env: EnvId,
        item: &'a Item,
        number: u32,
    ) -> Result<Meaning<'a>> {
        let ItemKind::Generate(construct) = &item.kind else {
            unreachable!("only generate items are entered as such")
        };
        if let Some(built) = self.built.get(&(env, item.at.start)) {
            return Ok(built.clone());
        }
        let is_on_demand = !self.relevance.matters(item) && !self.relevance.may_report(item);
        let built = self.generate_construct(env, construct, number, is_on_demand)?;
        self.built.insert((env, item.at.start), built.clone());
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
                let conditions = self.case_conditions("case", subject, arms, env)?;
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
                let control = self.new_env(Some(env), None);
                let mut iterations = Vec::new();
                let mut index = self.integer(first, env)?;
                loop {
                    self.define_integer(control, genvar, index);
                    self.steps = 0;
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
                        self.scope_around(env),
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
            self.new_scope(name_of(block), self.scope_around(env), kind)?
                .0,
        ))
    }
}

/// An array of interfaces under the indices of the port that it is connected to.
fn renumbered<'a>(actual: Meaning<'a>, port: &Type) -> Meaning<'a> {
    let Meaning::Scopes(elements) = &actual else {
        return actual;
    };
    let element = port.dimension().0;
    Meaning::Scopes(
        port.indices()
            .zip(&**elements)
            .map(|(index, (_, one))| (index, renumbered(one.clone(), &element)))
            .collect(),
    )
}
