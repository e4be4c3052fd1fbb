//! Name spaces, and what a name means.

use std::rc::Rc;

use rtlmon_support::{Diagnostic, Result};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Elaborator, Typed};
use crate::ast::{
    self, Declaration, Declarator, Declares, ExprKind, Extent, Item, ItemKind, Name, TypeKind,
};
use crate::{ScopeId, ScopeKind, Shape, Site, Step, Type};

/// The most wildcard imports in a row that a name is followed through.
const MAX_IMPORT_CHAIN: u32 = 3;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct EnvId(pub u32);

/// An expression with the name space that it was written in.
pub(super) type Closure<'a> = (&'a ast::Expr, EnvId);

/// A module, package, block, call or sequence instance, as a name space.
#[derive(Default)]
pub(super) struct Env<'a> {
    pub parent: Option<EnvId>,
    /// The scope of the hierarchy that this is, if it is one.
    pub scope: Option<ScopeId>,
    pub items: &'a [Item],
    pub entries: FxHashMap<Name, Entry<'a>>,
    pub inputs: FxHashSet<&'a Name>,
    /// An old-style port is signed if either of its declarations says so.
    signed_ports: FxHashSet<&'a Name>,
    wildcard_imports: Vec<&'a Name>,
    pub default_clocking: Option<(Option<&'a Name>, &'a [ast::Event])>,
    pub default_disable: Option<&'a ast::Expr>,
    /// For the instance of a sequence or property: which one, and from where.
    pub instantiated: Option<(&'a ast::Template, EnvId)>,
    /// For a call: the function, and where it is declared.
    pub function: Option<(&'a ast::Function, EnvId)>,
}

#[derive(Clone)]
pub(super) enum Entry<'a> {
    /// With the parameter's override, if it has one.
    Declared(&'a Declaration, &'a Declarator, Option<Closure<'a>>),
    EnumMember(&'a ast::DataType),
    Imported(&'a Name),
    Instance(Site<'a>),
    /// With the construct's number in its scope.
    Generate(&'a Item, u32),
    Resolving(Extent),
    Resolved(Result<Meaning<'a>>),
}

/// A variable or net, or an unpacked part of one, whose value is not yet read.
#[derive(Clone)]
pub(super) struct Storage<'a> {
    pub env: EnvId,
    pub name: Name,
    pub steps: Vec<Step>,
    pub ty: Type,
    pub declared: Option<(&'a Declaration, &'a Declarator)>,
}

#[derive(Clone)]
pub(super) enum Meaning<'a> {
    Value(Typed),
    Storage(Storage<'a>),
    Type(Type),
    /// A parameter that is `$`.
    Unbounded,
    Scope(ScopeId),
    /// An array of instances, or a generate loop: each index from left to right.
    Scopes(Rc<[(i64, Meaning<'a>)]>),
    Function(&'a ast::Function, EnvId),
    Template(&'a ast::Template, EnvId),
    /// A formal argument of a sequence, a property or a `let`, with the type that it is cast to.
    Actual(Closure<'a>, Option<Type>),
    Clocking(&'a [ast::Event], EnvId),
}

impl<'a> Elaborator<'a> {
    pub(super) fn env(&self, env: EnvId) -> &Env<'a> {
        &self.envs[env.0 as usize]
    }

    pub(super) fn env_mut(&mut self, env: EnvId) -> &mut Env<'a> {
        &mut self.envs[env.0 as usize]
    }

    pub(super) fn env_of(&self, scope: ScopeId) -> EnvId {
        self.scope_envs[scope.0 as usize]
    }

    pub(super) fn new_env(&mut self, parent: Option<EnvId>, scope: Option<ScopeId>) -> EnvId {
        self.envs.push(Env {
            parent,
            scope,
            ..Env::default()
        });
        EnvId(self.envs.len() as u32 - 1)
    }

    /// The name space and those around it, innermost first.
    pub(super) fn enclosing(&self, env: EnvId) -> impl Iterator<Item = EnvId> {
        std::iter::successors(Some(env), |&env| self.env(env).parent)
    }

    pub(super) fn scope_around(&self, env: EnvId) -> Option<ScopeId> {
        self.enclosing(env).find_map(|env| self.env(env).scope)
    }

    pub(super) fn define(&mut self, env: EnvId, name: &Name, meaning: Meaning<'a>) {
        self.enter(env, name, Entry::Resolved(Ok(meaning)));
    }

    fn enter(&mut self, env: EnvId, name: &Name, entry: Entry<'a>) {
        self.env_mut(env).entries.insert(name.clone(), entry);
    }

    /// Enters the names that the items declare, evaluating nothing.
    pub(super) fn declare(&mut self, env: EnvId, items: &'a [Item]) {
        self.env_mut(env).items = items;
        let mut constructs = 0;
        for item in items {
            match &item.kind {
                ItemKind::Declaration(declaration) => self.declare_names(env, declaration),
                ItemKind::Import(imports) => {
                    for (package, name) in imports {
                        match name {
                            Some(name) => self.enter(env, name, Entry::Imported(package)),
                            None => self.env_mut(env).wildcard_imports.push(package),
                        }
                    }
                }
                ItemKind::Function(function) => {
                    self.define(env, &function.name, Meaning::Function(function, env))
                }
                ItemKind::Template(template) => {
                    self.define(env, &template.name, Meaning::Template(template, env))
                }
                ItemKind::Instantiation(instantiation) => {
                    for instance in &instantiation.instances {
                        let site = Site {
                            instantiation,
                            instance,
                            item: item.at,
                            is_bound: false,
                        };
                        self.enter(env, &instance.name, Entry::Instance(site));
                    }
                }
                ItemKind::Generate(generate) => {
                    constructs += 1;
                    let mut blocks = generate.blocks();
                    while let Some(block) = blocks.pop() {
                        blocks.extend(
                            block
                                .directly_nested()
                                .into_iter()
                                .flat_map(ast::Generate::blocks),
                        );
                        let name = block
                            .label
                            .clone()
                            .unwrap_or_else(|| format!("genblk{constructs}").into());
                        self.enter(env, &name, Entry::Generate(item, constructs));
                    }
                }
                ItemKind::Clocking {
                    name,
                    is_default,
                    events,
                    items,
                } => {
                    if *is_default {
                        self.env_mut(env).default_clocking = Some((name.as_ref(), events));
                    }
                    if let Some(name) = name.as_ref().filter(|_| !events.is_empty()) {
                        let inner = self.new_env(Some(env), None);
                        self.declare(inner, items);
                        self.env_mut(inner).default_clocking = Some((None, events));
                        self.define(env, name, Meaning::Clocking(events, inner));
                    }
                }
                ItemKind::DefaultDisable(condition) => {
                    self.env_mut(env).default_disable = Some(condition)
                }
                _ => {}
            }
        }

        self.declare_implicit_nets(env, items);
    }

    fn declare_names(&mut self, env: EnvId, declaration: &'a Declaration) {
        self.declare_enum_members(env, &declaration.data_type);
        for declarator in &declaration.names {
            if declaration.direction == Some(ast::Direction::Input) {
                self.env_mut(env).inputs.insert(&declarator.name);
            }
            if declaration.direction.is_some() && declaration.data_type.signed == Some(true) {
                self.env_mut(env).signed_ports.insert(&declarator.name);
            }

            // An old-style port is declared twice: once with its direction, and once with its type.
            let only_directs = declaration.direction.is_some()
                && self.env(env).entries.contains_key(&declarator.name);
            if !only_directs {
                self.enter(
                    env,
                    &declarator.name,
                    Entry::Declared(declaration, declarator, None),
                );
            }
        }
    }

    fn declare_enum_members(&mut self, env: EnvId, data_type: &'a ast::DataType) {
        match &data_type.kind {
            TypeKind::Enum(_, members) => {
                for member in members {
                    for name in self
                        .aside(|this| this.enum_names(member, env))
                        .unwrap_or_default()
                    {
                        self.enter(env, &name, Entry::EnumMember(data_type));
                    }
                }
            }
            TypeKind::Struct { members, .. } => {
                members
                    .iter()
                    .for_each(|member| self.declare_enum_members(env, &member.data_type));
            }
            _ => {}
        }
    }

    /// An undeclared name that is assigned continuously, or connected to a port, is a one-bit net.
    fn declare_implicit_nets(&mut self, env: EnvId, items: &'a [Item]) {
        for item in items {
            let names: Vec<&Name> = match &item.kind {
                ItemKind::Assign(assignments) => assignments
                    .iter()
                    .flat_map(ast::Expr::assigned_names)
                    .collect(),
                ItemKind::Instantiation(ast::Instantiation { instances, .. })
                | ItemKind::Gates(_, instances) => {
                    let connections = instances.iter().flat_map(|instance| &instance.connections);
                    let bare = |value: &'a ast::Expr| {
                        if let ExprKind::Name(name) = &value.kind {
                            Some(name)
                        } else {
                            None
                        }
                    };
                    connections
                        .filter_map(|connection| bare(connection.value.as_ref()?))
                        .collect()
                }
                _ => continue,
            };

            for name in names {
                if self.declaring_env(env, name).is_none()
                    && self.unreadable_mention(env, name).is_none()
                {
                    let net = Storage {
                        env,
                        name: name.clone(),
                        steps: Vec::new(),
                        ty: Type::LOGIC,
                        declared: None,
                    };
                    self.define(env, name, Meaning::Storage(net));
                }
            }
        }
    }

    pub(super) fn declaring_env(&self, env: EnvId, name: &str) -> Option<EnvId> {
        // `export` is not read, so what a package imports must not hide a name that is plainly
        // visible.
        (1..=MAX_IMPORT_CHAIN).find_map(|reach| {
            self.enclosing(env)
                .find_map(|env| self.exporting_env(env, name, reach))
        })
    }

    /// Where a name is declared that `env` declares, or imports through at most `reach` packages.
    fn exporting_env(&self, env: EnvId, name: &str, reach: u32) -> Option<EnvId> {
        if self.env(env).entries.contains_key(name) {
            return Some(env);
        }
        let imports = &self.env(env).wildcard_imports;
        let rest = reach.checked_sub(1)?;
        imports.iter().find_map(|package| {
            self.exporting_env(*self.packages.get(package.as_str())?, name, rest)
        })
    }

    pub(super) fn lookup(&mut self, env: EnvId, name: &Name, at: Extent) -> Result<Meaning<'a>> {
        match self.declaring_env(env, name) {
            Some(owner) => self.resolve_entry(owner, name, at),
            None => Err(self.unknown_name(env, name, at)),
        }
    }

    pub(super) fn lookup_in_package(
        &mut self,
        package: &Name,
        name: &Name,
        at: Extent,
    ) -> Result<Meaning<'a>> {
        let env = if package == "$unit" {
            Some(EnvId(0))
        } else {
            self.packages.get(&**package).copied()
        };
        let missing = || {
            self.error(at, format!("there is no package `{package}`"))
                .suggest(package, self.packages.keys())
        };
        let env = env.ok_or_else(missing)?;
        self.lookup(env, name, at)
    }

    fn unreadable_mention(&self, env: EnvId, name: &str) -> Option<&'a Diagnostic> {
        let imported = |env| {
            self.env(env)
                .wildcard_imports
                .iter()
                .filter_map(|name| self.packages.get(name.as_str()))
        };

        let searched = self
            .enclosing(env)
            .flat_map(|env| imported(env).copied().chain([env]));
        searched
            .flat_map(|env| self.env(env).items)
            .find_map(|item| match &item.kind {
                ItemKind::Unreadable { error, .. }
                    if self.syntax.tokens_at(item.at).iter().any(|t| t.is(name)) =>
                {
                    Some(&**error)
                }
                _ => None,
            })
    }

    pub(super) fn unknown_name(&self, env: EnvId, name: &str, at: Extent) -> Diagnostic {
        if let Some(error) = self.unreadable_mention(env, name) {
            return error.clone();
        }

        let within = self
            .scope_around(env)
            .map(|scope| format!(" in `{}`", self.design.instance_of(scope).1.name));
        let visible = self
            .enclosing(env)
            .flat_map(|env| self.env(env).entries.keys());
        let error = self
            .error(
                at,
                format!("`{name}` is not declared{}", within.unwrap_or_default()),
            )
            .suggest(name, visible);

        let mut imports = self
            .enclosing(env)
            .flat_map(|env| &self.env(env).wildcard_imports);
        match imports.find(|package| !self.packages.contains_key(package.as_str())) {
            Some(package) => error.help(format!(
                "the package `{package}` is imported here, but is not among the sources"
            )),
            None => error,
        }
    }

    /// The meaning of a name that `env` itself declares.
    pub(super) fn resolve_entry(
        &mut self,
        env: EnvId,
        name: &Name,
        at: Extent,
    ) -> Result<Meaning<'a>> {
        let entry = match self.env(env).entries[name].clone() {
            Entry::Resolved(meaning) => return meaning,
            Entry::Resolving(at) => {
                return Err(self.error(at, format!("`{name}` is defined in terms of itself")));
            }
            entry => entry,
        };
        self.enter(env, name, Entry::Resolving(at));

        let meaning = self.aside(|this| match entry {
            Entry::Declared(declaration, declarator, given) => {
                this.declared(env, declaration, declarator, given)
            }
            Entry::EnumMember(data_type) => {
                let ty = this.data_type(data_type, env)?;
                let Shape::Enum { members, .. } = &ty.shape else {
                    return Err(this.unknown_name(env, name, at));
                };
                let value = members
                    .iter()
                    .find(|(member, _)| member == name)
                    .map(|(_, value)| value.clone());
                let value = value.ok_or_else(|| this.unknown_name(env, name, at))?;
                Ok(Meaning::Value(Typed {
                    expr: this.graph().constant(value),
                    ty,
                }))
            }
            Entry::Imported(package) => this.lookup_in_package(package, name, at),
            Entry::Instance(site) => this.instance(env, site),
            Entry::Generate(item, number) => match this.generate(env, item, number)? {
                Meaning::Scope(scope) if this.design[scope].name != *name => Err(this.error(
                    at,
                    format!("the block `{name}` is not generated with these parameters"),
                )),
                generated => Ok(generated),
            },
            Entry::Resolving(_) | Entry::Resolved(_) => unreachable!("handled above"),
        });
        self.enter(env, name, Entry::Resolved(meaning.clone()));
        meaning
    }

    fn declared(
        &mut self,
        env: EnvId,
        declaration: &'a Declaration,
        declarator: &'a Declarator,
        given: Option<Closure<'a>>,
    ) -> Result<Meaning<'a>> {
        let Declares::Parameter { is_type, .. } = declaration.declares else {
            if let Some(interface) = self.interface_port(env, declaration, declarator)? {
                return Ok(interface);
            }

            let mut ty = self.declared_type(declaration, declarator, env)?;
            ty.signed |= !ty.is_unpacked() && self.env(env).signed_ports.contains(&declarator.name);
            let name = declarator.name.clone();
            let declared = Some((declaration, declarator));
            return Ok(match declaration.declares {
                Declares::Typedef => Meaning::Type(ty),
                _ => Meaning::Storage(Storage {
                    env,
                    name,
                    steps: Vec::new(),
                    ty,
                    declared,
                }),
            });
        };

        let missing = || {
            self.error(
                declarator.at,
                format!("the parameter `{}` has no value", declarator.name),
            )
        };
        let (value, value_env) = given
            .or(declarator.value.as_ref().map(|value| (value, env)))
            .ok_or_else(missing)?;
        if is_type {
            return self.type_named(value, value_env).map(Meaning::Type);
        }

        if self.is_unbounded(value, value_env) {
            return Ok(Meaning::Unbounded);
        }

        let data_type = &declaration.data_type;
        let is_untyped =
            matches!(data_type.kind, TypeKind::Implicit) && data_type.dimensions.is_empty();
        let typed = if is_untyped && declarator.dimensions.is_empty() {
            let Typed { expr, ty } = self.value(value, value_env)?;
            Typed {
                expr,
                ty: Type {
                    signed: data_type.signed.unwrap_or(ty.signed),
                    ..ty
                },
            }
        } else {
            let ty = self.declared_type(declaration, declarator, env)?;
            let expr = self.assigned(value, value_env, &ty)?;
            Typed {
                expr,
                ty: Type {
                    width: self.design.graph.width(expr),
                    ..ty
                },
            }
        };
        self.constant_value(typed.expr, value.at)?;
        Ok(Meaning::Value(typed))
    }

    /// What the first name of a hierarchical path means. It may be an instance anywhere up the
    /// hierarchy.
    pub(super) fn lookup_upward(
        &mut self,
        env: EnvId,
        name: &Name,
        at: Extent,
    ) -> Result<Meaning<'a>> {
        if self.declaring_env(env, name).is_some() {
            return self.lookup(env, name, at);
        }

        let start = self.scope_around(env).unwrap_or(ScopeId::TOP);
        for scope in self.design.ancestry(start).collect::<Vec<_>>() {
            let outer = self.env_of(scope);
            if let Some(
                Entry::Instance(_)
                | Entry::Generate(..)
                | Entry::Resolved(Ok(Meaning::Scope(_) | Meaning::Scopes(_))),
            ) = self.env(outer).entries.get(name)
            {
                return self.resolve_entry(outer, name, at);
            }
            if matches!(self.design[scope].kind, ScopeKind::Instance { unit, .. } if unit.name == *name)
            {
                return Ok(Meaning::Scope(scope));
            }
        }

        Err(self.unknown_name(env, name, at))
    }

    /// Whether a name is a declared object or an interface port, without evaluating it.
    pub(super) fn is_variable(&self, env: EnvId, name: &Name) -> bool {
        self.declaring_env(env, name)
            .is_some_and(|owner| match &self.env(owner).entries[name] {
                Entry::Instance(_) | Entry::Generate(..) => false,
                Entry::Resolved(meaning) => {
                    !matches!(meaning, Ok(Meaning::Scope(_) | Meaning::Scopes(_)))
                }
                _ => true,
            })
    }
}
