//! Builds the [`DriverGraph`].
//!
//! A second elaborator builds every scope and runs every process on expressions, as the first does
//! for those that hold assertions. It is kept apart so that the first stays lazy: what that builds
//! decides what `gen` clones and fixes.

mod connect;
mod hazard;
mod import;
mod process;
mod symbol;
mod write;

use indexmap::IndexMap;
use itertools::Itertools;
use rtlmon_support::Result;
use rustc_hash::FxHashMap;

use super::Elaborator;
use super::names::{EnvId, Meaning, Storage};
use crate::ast::{Declaration, Declares, Direction, Extent, Item, ItemKind, Name};
use crate::drivers::{
    self, Block, BlockId, DriverGraph, FarWrite, HazardKind, Net, NetId, NetKind, ProcessId,
    Trigger,
};
use crate::lexer::Kind;
use crate::{Expr, Op, ScopeId, ScopeKind, Shape, Syntax, Type};

/// Nets of these kinds settle between their drivers, or have a value without any.
const RESOLVING_NETS: [&str; 10] = [
    "tri0",
    "tri1",
    "triand",
    "trior",
    "trireg",
    "wand",
    "wor",
    "supply0",
    "supply1",
    "interconnect",
];

#[derive(Default)]
pub(super) struct Tracer {
    nets: Vec<Net>,
    by_name: FxHashMap<(BlockId, Name), NetId>,
    processes: Vec<drivers::Process>,
    /// For each process, the conditions that it tests.
    tested: Vec<Vec<Expr>>,
    /// The block of the process being run, which is the last one.
    block: Option<BlockId>,
    hazards: IndexMap<(HazardKind, BlockId, ProcessId, Extent), Expr>,
    far_writes: Vec<FarWrite>,
    offset_indices: std::collections::BTreeSet<drivers::OffsetIndex>,
    /// For each function, the steps that its costly calls have taken.
    call_steps: FxHashMap<*const crate::ast::Function, u64>,
    /// The calls of `$anyconst` and `$anyseq`.
    symbols: FxHashMap<(Option<BlockId>, Extent), Expr>,
    /// Code that cannot be read, with the nets that it mentions. It drives those that nothing else
    /// does.
    unread: Vec<(Extent, Vec<NetId>)>,
}

impl Tracer {
    fn process(&self) -> ProcessId {
        ProcessId(self.processes.len() as u32 - 1)
    }
}

fn block_of(scope: ScopeId) -> BlockId {
    BlockId(scope.0)
}

impl DriverGraph {
    pub(crate) fn new(syntax: &Syntax) -> Self {
        let mut elaborator = Elaborator::with_top(syntax, &[], Some(Tracer::default()))
            .expect("it was built before");

        // What cannot be built stays out, and its connections are opaque.
        _ = elaborator.build_scopes();
        let mut next = 0;
        while next < elaborator.design.scopes.len() {
            elaborator.trace_scope(ScopeId(next as u32));
            next += 1;
        }
        elaborator.into_drivers()
    }
}

impl<'a> Elaborator<'a> {
    pub(super) fn is_tracing(&self) -> bool {
        self.tracer.is_some()
    }

    fn tracer(&mut self) -> &mut Tracer {
        self.tracer
            .as_mut()
            .expect("the driver graph is being built")
    }

    fn trace_scope(&mut self, scope: ScopeId) {
        self.tracer().block = Some(block_of(scope));
        let env = self.env_of(scope);

        for item in self.env(env).items {
            self.steps = 0;
            self.trace_item(item, env);
        }
        self.connect_ports(scope);
    }

    fn trace_item(&mut self, item: &'a Item, env: EnvId) {
        match &item.kind {
            ItemKind::Declaration(declaration) => self.trace_declaration(declaration, env),
            ItemKind::Assign(assignments) => assignments
                .iter()
                .for_each(|one| self.trace_assign(one, item, env)),
            ItemKind::Process(keyword, body) if keyword != "final" => {
                self.trace_process(keyword, body, env)
            }
            ItemKind::Gates(keyword, gates) => gates
                .iter()
                .for_each(|gate| self.trace_gate(keyword, gate, env)),
            ItemKind::Instantiation(instantiation) => {
                for instance in &instantiation.instances {
                    let is_read = self
                        .units
                        .get(&*instantiation.module)
                        .is_some_and(|unit| !self.is_black_box(unit));
                    if !is_read || !self.built.contains_key(&(env, instance.at.start)) {
                        self.note_unread(instance.connections_at, env);
                    }
                }
            }
            ItemKind::Generate(_) if !self.built.contains_key(&(env, item.at.start)) => {
                self.note_unread(item.at, env)
            }
            ItemKind::SteppedOver if self.syntax.tokens[item.at.start as usize].is("alias") => {
                self.note_unread(item.at, env)
            }
            ItemKind::Unreadable { .. } | ItemKind::Clocking { .. } if self.may_drive(item) => {
                self.note_unread(item.at, env)
            }
            _ => {}
        }
    }

    fn may_drive(&self, item: &Item) -> bool {
        let has_outputs = || {
            self.syntax
                .tokens_at(item.at)
                .iter()
                .any(|token| token.is("output") || token.is("inout"))
        };
        matches!(item.kind, ItemKind::Unreadable { .. }) || has_outputs()
    }

    fn is_black_box(&self, unit: &crate::ast::Unit) -> bool {
        unit.items
            .iter()
            .all(|item| matches!(item.kind, ItemKind::Declaration(_) | ItemKind::SteppedOver))
    }

    fn trace_declaration(&mut self, declaration: &'a Declaration, env: EnvId) {
        if !matches!(declaration.declares, Declares::Variable | Declares::Net) {
            return;
        }

        for declarator in &declaration.names {
            let Ok(Meaning::Storage(storage)) =
                self.resolve_entry(env, &declarator.name, declarator.at)
            else {
                continue;
            };
            let Some(net) = self.net(&storage) else {
                continue;
            };

            let is_in_top = self.env(env).scope == Some(ScopeId::TOP);
            let kind = match declaration.direction {
                Some(Direction::Input) if is_in_top => Some(NetKind::Input),
                Some(Direction::Inout) if is_in_top => Some(NetKind::Inout),
                Some(Direction::Inout) => Some(NetKind::Resolved),
                _ => self
                    .symbol_kind(declaration, declarator)
                    .or(self.resolves(declaration).then_some(NetKind::Resolved)),
            };
            let is_symbol = matches!(kind, Some(NetKind::Symbol { .. }));
            if let Some(kind) = kind {
                self.tracer().nets[net.index()].kind = kind;
            }

            // The value of an input is its default, for where it is not connected.
            if let Some(value) = declarator
                .value
                .as_ref()
                .filter(|_| declaration.direction != Some(Direction::Input) && !is_symbol)
            {
                let trigger = if declaration.declares == Declares::Net {
                    Trigger::Continuous
                } else {
                    Trigger::Initial
                };
                self.begin_process(trigger, declarator.at);
                self.in_process(env, |this| this.drive_whole(net, value, env));
            }
        }
    }

    fn resolves(&self, declaration: &Declaration) -> bool {
        let before = self.syntax.tokens[..declaration.data_type.at.start as usize].last();
        let has_strength = |text: &str| declaration.declares == Declares::Net && text == ")";
        before.is_some_and(|token| {
            RESOLVING_NETS.contains(&&*token.text) || has_strength(&token.text)
        })
    }

    /// The net of a variable of a module, an interface or a generate block.
    fn net(&mut self, storage: &Storage<'a>) -> Option<NetId> {
        let scope = self
            .env(storage.env)
            .scope
            .filter(|_| !matches!(storage.ty.shape, Shape::Real | Shape::String))?;
        let key = (block_of(scope), storage.name.clone());
        if let Some(&known) = self.tracer().by_name.get(&key) {
            return Some(known);
        }

        let at = storage
            .declared
            .map_or(Extent::before(0), |(_, declarator)| {
                Extent::token(declarator.at.start)
            });

        let is_outside = scope != ScopeId::TOP
            && matches!(
                self.design[scope].kind,
                ScopeKind::Instance { site: None, .. }
            );
        let kind = if is_outside {
            NetKind::Resolved
        } else {
            NetKind::Plain
        };
        let net = self.add_net(key.0, key.1.clone(), storage.ty.clone(), kind, at);
        self.tracer().by_name.insert(key, net);
        Some(net)
    }

    fn add_net(
        &mut self,
        block: BlockId,
        name: Name,
        ty: Type,
        kind: NetKind,
        at: Extent,
    ) -> NetId {
        let net = NetId(self.tracer().nets.len() as u32);
        let width = if drivers::is_memory(&ty) {
            1
        } else {
            ty.width.min(crate::MAX_WIDTH)
        };

        let expr = self.graph().node(Op::Signal(net.leaf()), &[], width);
        self.tracer().nets.push(Net {
            block,
            name,
            ty,
            kind,
            expr,
            at,
            drivers: Vec::new(),
        });
        net
    }

    fn net_expr(&mut self, net: NetId) -> Expr {
        self.tracer().nets[net.index()].expr
    }

    /// The value of a whole variable, if it is a net of the graph.
    pub(super) fn read_net(&mut self, storage: &Storage<'a>, at: Extent) -> Option<Result<Expr>> {
        let net = self.net(storage)?;
        if drivers::is_memory(&storage.ty) || !storage.steps.is_empty() {
            return Some(Err(self.error(at, "a memory has no one value")));
        }
        Some(
            self.check_width(storage.ty.width.into(), at)
                .map(|_| self.net_expr(net)),
        )
    }

    fn unnamed_net(&mut self, ty: Type, kind: NetKind, at: Extent) -> Expr {
        let block = self.tracer().block.unwrap_or(BlockId::TOP);
        let net = self.add_net(block, Name::default(), ty, kind, at);
        self.net_expr(net)
    }

    /// What stands for the result of code that cannot be read.
    pub(super) fn opaque(&mut self, width: u32, at: Extent, env: EnvId) -> Expr {
        let nets = self.mentioned(at, env);
        let reads = nets.iter().map(|&net| self.net_expr(net)).collect();

        // It may write its arguments.
        self.tracer().unread.push((at, nets));
        self.unnamed_net(Type::vector(width, false, true), NetKind::Opaque(reads), at)
    }

    /// The nets that some code names, also through instances and interfaces.
    fn mentioned(&mut self, at: Extent, env: EnvId) -> Vec<NetId> {
        let tokens = self.syntax.tokens_at(at);
        let mut nets = Vec::new();
        let mut inside = None;

        for (position, token) in tokens
            .iter()
            .enumerate()
            .filter(|(_, token)| token.kind == Kind::Name)
        {
            let is_member = position > 0 && tokens[position - 1].is(".");
            let meaning = match inside
                .filter(|&inner| is_member && self.declaring_env(inner, &token.text).is_some())
            {
                Some(inner) => self.lookup(inner, &token.text, at).ok(),
                None if self.declaring_env(env, &token.text).is_some() => {
                    self.lookup(env, &token.text, at).ok()
                }
                None if tokens.get(position + 1).is_some_and(|next| next.is(".")) => {
                    self.lookup_upward(env, &token.text, at).ok()
                }
                None => None,
            };
            match meaning {
                Some(Meaning::Storage(storage)) => nets.extend(self.net(&storage)),
                Some(Meaning::Scope(scope)) => inside = Some(self.env_of(scope)),
                _ => {}
            }
        }

        nets.into_iter().unique().collect()
    }

    fn note_unread(&mut self, at: Extent, env: EnvId) {
        let nets = self.mentioned(at, env);
        self.tracer().unread.push((at, nets));
    }

    fn drive_from_unread_code(&mut self) {
        for (at, nets) in std::mem::take(&mut self.tracer().unread) {
            let reads = nets.iter().map(|&net| self.net_expr(net)).collect_vec();
            let source = self.unnamed_net(Type::LOGIC, NetKind::Opaque(reads), at);
            self.begin_process(Trigger::Unknown, at);

            for net in nets {
                let own = &self.tracer().nets[net.index()];
                if own.kind == NetKind::Plain && own.drivers.is_empty() {
                    self.drive_somewhere(net, source, at, true);
                }
            }
        }
    }

    fn blocks(&self) -> Vec<Block> {
        let mut blocks: Vec<Block> = Vec::new();
        for scope in &self.design.scopes {
            let is_plain = match scope.kind {
                ScopeKind::Instance { site: None, .. } => scope.parent.is_none(),
                ScopeKind::Instance {
                    site: Some(site), ..
                } => site.instance.dimensions.is_empty() && !self.syntax.is_hidden(site.item.start),
                ScopeKind::Block { block, .. } => !self.syntax.is_hidden(block.at.start),
            };

            let is_plain = is_plain
                && scope
                    .parent
                    .is_none_or(|parent| blocks[parent.0 as usize].is_plain);
            blocks.push(Block {
                name: scope.name.clone(),
                parent: scope.parent.map(block_of),
                is_plain,
            });
        }

        blocks
    }

    fn into_drivers(mut self) -> DriverGraph {
        self.drive_from_unread_code();
        let blocks = self.blocks();
        let named = |(block, number): (&Block, u32)| {
            Some(((block.parent?, block.name.clone()), BlockId(number)))
        };
        let children = blocks.iter().zip(0..).filter_map(named).collect();

        let tracer = std::mem::take(self.tracer());
        let hazards = tracer.hazards.into_iter();
        let hazards = hazards.map(|((kind, block, process, at), condition)| drivers::Hazard {
            kind,
            block,
            process,
            at,
            condition,
        });

        let mut drivers = DriverGraph {
            graph: self.design.graph,
            hazards: hazards.collect(),
            far_writes: tracer.far_writes.into_iter().sorted().dedup().collect(),
            offset_indices: tracer.offset_indices.into_iter().collect(),
            blocks,
            nets: tracer.nets,
            processes: tracer.processes,
            by_name: tracer.by_name,
            children,
            readers: Default::default(),
        };
        process::tell_resets_from_clocks(&mut drivers, &tracer.tested);
        drivers
    }
}
