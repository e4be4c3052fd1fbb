//! The elaborated design: the part of the hierarchy that properties live in or read, and the
//! properties.

use std::collections::BTreeMap;
use std::ops::Index;
use std::sync::{Arc, OnceLock};

use itertools::Itertools;
use rtlmon_support::{Diagnostic, TiVec};
use rustc_hash::FxHashSet;

use crate::ast::{self, Direction, Extent, Name};
use crate::drivers::{DriverGraph, NetId, NetKind};
use crate::{
    Assertion, AssertionId, Clock, Clocking, Expr, Graph, Op, PerAssertion, Schedule, Sequence,
    SignalId, Syntax, Type, Value,
};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ScopeId(pub(crate) u32);

impl ScopeId {
    pub const TOP: ScopeId = ScopeId(0);
}

/// An instance or a generate block.
#[derive(Debug)]
pub struct Scope<'a> {
    /// With its indices, as in `lane[2]`.
    pub name: String,
    pub parent: Option<ScopeId>,
    pub children: Vec<ScopeId>,
    pub kind: ScopeKind<'a>,
}

#[derive(Debug, Clone)]
pub enum ScopeKind<'a> {
    /// The top has no site, nor has an interface that is a port of the top.
    Instance {
        unit: &'a ast::Unit,
        site: Option<Site<'a>>,
    },
    /// A block that is built on demand may be missing from other iterations of the loops around it.
    Block {
        block: &'a ast::Block,
        genvar: Option<(Name, i64)>,
        is_on_demand: bool,
    },
}

/// Where an instance is written.
#[derive(Debug, Clone, Copy)]
pub struct Site<'a> {
    pub instantiation: &'a ast::Instantiation,
    pub instance: &'a ast::Instance,
    /// The whole item, which may declare several instances.
    pub item: Extent,
    pub is_bound: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Step {
    Index(i64),
    Member(Name),
}

/// A packed variable or net, or one packed part of an unpacked one.
#[derive(Debug)]
pub struct Signal {
    pub scope: ScopeId,
    pub name: Name,
    pub steps: Vec<Step>,
    pub ty: Type,
    /// What `$past` sees before the first tick.
    pub initial: Value,
    /// What drives an input port, or a wire of a bound checker.
    pub source: Option<Expr>,
    pub is_top_input: bool,
    /// Where a property first reads it.
    pub read_at: Extent,
}

impl Signal {
    /// The name within its scope, as in `table[3].valid`.
    pub fn local_name(&self) -> String {
        let step = |step: &Step| match step {
            Step::Index(index) => format!("[{index}]"),
            Step::Member(member) => format!(".{member}"),
        };
        format!("{}{}", self.name, self.steps.iter().map(step).join(""))
    }
}

/// A hierarchical name, outside any assertion, that reads another module.
#[derive(Debug)]
pub struct Reference {
    pub scope: ScopeId,
    pub at: Extent,
    pub value: Expr,
    pub signed: bool,
}

/// A parameter of the top that is overridden, or that something elaborated depends on.
#[derive(Debug)]
pub struct TopParameter<'a> {
    pub declarator: &'a ast::Declarator,
    pub given: Option<Extent>,
    /// The value. A type has only its width.
    pub value: Option<Value>,
    pub ty: Type,
    /// Whether a property or the hierarchy around one depends on it.
    pub matters: bool,
}

/// A value that the design leaves open: an `anyconst`, an `anyseq`, or a variable that only
/// assumptions speak of.
#[derive(Debug)]
pub struct Symbol {
    pub net: NetId,
    pub scope: ScopeId,
    pub site: SymbolSite,
    pub width: u32,
    /// It has one value for a whole run.
    pub is_constant: bool,
}

#[derive(Debug)]
pub enum SymbolSite {
    /// A variable, or one packed part of it. Its initializer, with the `=`, does not count.
    Variable {
        name: Name,
        selects: String,
        initializer: Option<Extent>,
    },
    /// `$anyconst` or `$anyseq`.
    Call(Extent),
}

#[derive(Debug, Clone)]
pub struct Port {
    pub name: Name,
    pub direction: Direction,
}

pub struct Design<'a> {
    pub syntax: &'a Syntax,
    pub graph: Graph,
    pub signals: TiVec<SignalId, Signal>,
    /// The sequences that [`Op::Triggered`] refers to.
    pub sequences: Vec<Sequence>,
    pub assertions: PerAssertion<Assertion>,
    pub references: Vec<Reference>,
    pub top_parameters: Vec<TopParameter<'a>>,
    /// The names of the assertions that the user left out.
    pub skipped: Vec<String>,
    /// The names of those under a condition of their process that is false for these parameters.
    pub unreached: Vec<String>,
    /// The assertions that the user has made assumptions.
    pub assumed: Vec<AssertionId>,
    /// Clocks whose period the bounds of an `.mtl` file were computed from, with the period in
    /// femtoseconds.
    pub periods: Vec<(Clock, u64)>,
    /// The most elements of any unpacked array that is read.
    pub largest_array: u64,
    pub warnings: Vec<Diagnostic>,
    /// The values that a simulation chooses, once [`Elaborator::list_symbols`](crate::Elaborator)
    /// has listed them.
    pub symbols: Vec<Symbol>,
    /// The calls of `$error` and `$fatal` that are taken as assertions.
    pub reports: FxHashSet<Extent>,
    /// Those that cannot be, in some instance or in all, each with the reason.
    pub unmonitored: BTreeMap<Extent, Diagnostic>,
    pub(crate) scopes: Vec<Scope<'a>>,
    pub(crate) drivers: OnceLock<Arc<DriverGraph>>,
    pub(crate) clocking: OnceLock<Clocking>,
}

impl<'a> Index<ScopeId> for Design<'a> {
    type Output = Scope<'a>;

    fn index(&self, scope: ScopeId) -> &Scope<'a> {
        &self.scopes[scope.0 as usize]
    }
}

impl<'a> Design<'a> {
    /// It is built when it is first asked for.
    pub fn drivers(&self) -> &Arc<DriverGraph> {
        self.drivers
            .get_or_init(|| DriverGraph::new(self.syntax).into())
    }

    pub fn clocking(&self) -> &Clocking {
        self.clocking.get_or_init(|| Clocking::infer(self))
    }

    /// Every scope, each after its parent.
    pub fn scopes(&self) -> impl DoubleEndedIterator<Item = ScopeId> + use<> {
        (0..self.scopes.len() as u32).map(ScopeId)
    }

    /// The scope, then its parent, and so on up to the top.
    pub fn ancestry(&self, scope: ScopeId) -> impl Iterator<Item = ScopeId> {
        std::iter::successors(Some(scope), |&scope| self[scope].parent)
    }

    pub fn path(&self, scope: ScopeId) -> String {
        self.ancestry(scope)
            .map(|scope| &self[scope].name)
            .collect_vec()
            .iter()
            .rev()
            .join(".")
    }

    /// The instance whose text holds the scope, and its definition.
    pub fn instance_of(&self, scope: ScopeId) -> (ScopeId, &'a ast::Unit) {
        let instance = |scope| match self[scope].kind {
            ScopeKind::Instance { unit, .. } => Some((scope, unit)),
            ScopeKind::Block { .. } => None,
        };
        self.ancestry(scope)
            .find_map(instance)
            .expect("the top is an instance")
    }

    pub fn top(&self) -> &'a ast::Unit {
        self.instance_of(ScopeId::TOP).1
    }

    pub fn top_ports(&self) -> Vec<Port> {
        self.ports_of(ScopeId::TOP)
    }

    pub fn ports_of(&self, instance: ScopeId) -> Vec<Port> {
        let declarations = self
            .instance_of(instance)
            .1
            .items
            .iter()
            .filter_map(|item| match &item.kind {
                ast::ItemKind::Declaration(declaration) => {
                    Some((declaration.direction?, &declaration.names))
                }
                _ => None,
            });

        let ports = declarations
            .flat_map(|(direction, names)| names.iter().map(move |port| (direction, port)));
        ports
            .map(|(direction, port)| Port {
                name: port.name.clone(),
                direction,
            })
            .collect()
    }

    /// A signal's path below the top, as a waveform has it.
    pub fn path_of(&self, signal: SignalId) -> String {
        let signal = self.signal(signal);
        let scopes = self
            .ancestry(signal.scope)
            .take_while(|&scope| scope != ScopeId::TOP);
        let scopes = scopes.map(|scope| self[scope].name.as_str()).collect_vec();
        let name = signal.local_name();
        let parts = scopes
            .into_iter()
            .rev()
            .chain([name.as_str()])
            .filter(|part| !part.is_empty());
        parts.map(|part| part.trim_start_matches('\\')).join(".")
    }

    /// Whether an assertion limits the runs.
    ///
    /// An assumption that reads nothing free could hide a bug, so it is checked unless the user
    /// says. A reset or a clock beside the design's own signals does not make it one about the
    /// inputs.
    pub fn is_constraint(&self, index: AssertionId) -> bool {
        let assertion = &self.assertions[index];
        match assertion.kind {
            crate::Kind::Assume if !self.assumed.contains(&index) => {}
            kind => return matches!(kind, crate::Kind::Assume | crate::Kind::Restrict),
        }

        let is_timing = |&signal: &SignalId| {
            let signal = self.signal(signal);
            signal.is_top_input && self.clocking().is_timing(&signal.name)
        };
        let (timing, others): (Vec<SignalId>, Vec<SignalId>) = self
            .origins(assertion.property.exprs())
            .into_iter()
            .partition(is_timing);
        others.iter().any(|&signal| self.free_net(signal).is_some())
            || others.is_empty() && !timing.is_empty()
    }

    /// The net from which a signal has its value, if the design does not decide that value.
    pub fn free_net(&self, signal: SignalId) -> Option<NetId> {
        let drivers = self.drivers();
        let (net, low) = drivers.locate(self, signal)?;
        if matches!(drivers[net].kind, NetKind::Input | NetKind::Inout) || drivers.is_undriven(net)
        {
            return Some(net);
        }

        let whole = drivers[net].expr;
        let origin = drivers.net_of(
            drivers
                .origin(whole, low.min(drivers.graph.width(whole).checked_sub(1)?))
                .expr,
        )?;
        matches!(drivers[origin].kind, NetKind::Symbol { .. }).then_some(origin)
    }

    pub fn assertions_where(
        &self,
        accepts: impl Fn(&Assertion) -> bool,
    ) -> impl Iterator<Item = AssertionId> {
        let all = self.assertions.iter_enumerated();
        all.filter_map(move |(id, assertion)| accepts(assertion).then_some(id))
    }

    /// Leaves out the assertions that `keeps` does not accept.
    pub fn retain_assertions(&mut self, keeps: impl Fn(&Assertion) -> bool) {
        let kept = self.assertions_where(&keeps).collect_vec();
        self.assumed = self
            .assumed
            .iter()
            .filter_map(|index| kept.binary_search(index).ok().map(AssertionId::from))
            .collect();
        self.assertions.retain(keeps);
    }

    pub fn signal(&self, signal: SignalId) -> &Signal {
        &self.signals[signal]
    }

    /// The signals that the expressions read, also inside `.triggered` sequences.
    pub fn signals_read(&self, exprs: impl IntoIterator<Item = Expr>) -> Vec<SignalId> {
        let mut signals = Vec::new();
        for expr in self.graph.cone(exprs) {
            match self.graph[expr].op {
                Op::Signal(signal) => signals.push(signal),
                Op::Triggered(sequence) => {
                    signals.extend(self.signals_read(self.sequences[sequence as usize].exprs()))
                }
                _ => {}
            }
        }
        signals
    }

    /// The signals that the expressions read, followed up through input ports as far as they go.
    pub fn origins(&self, exprs: impl IntoIterator<Item = Expr>) -> Vec<SignalId> {
        let mut origins = Vec::new();
        let mut seen = FxHashSet::default();
        let mut pending = self.signals_read(exprs);
        while let Some(signal) = pending.pop() {
            match self.signal(signal).source {
                _ if !seen.insert(signal) => {}
                Some(source) => pending.extend(self.signals_read([source])),
                None => origins.push(signal),
            }
        }
        origins
    }

    /// The outermost name of an expression that only passes through ports.
    pub fn alias(&self, expr: Expr) -> Expr {
        match self.graph[expr].op {
            Op::Signal(signal) => self
                .signal(signal)
                .source
                .map_or(expr, |source| self.alias(source)),
            Op::Unary(crate::Unary::TwoState) => self.alias(self.graph[expr].operands[0]),
            _ => expr,
        }
    }

    /// The top-level input that the expression is, under whatever name.
    pub fn top_input(&self, expr: Expr) -> Option<&Signal> {
        let Op::Signal(signal) = self.graph[self.alias(expr)].op else {
            return None;
        };
        Some(self.signal(signal)).filter(|signal| signal.is_top_input)
    }

    /// How many ticks back the expressions look, if there is a bound.
    pub fn history(&self, exprs: impl IntoIterator<Item = Expr>) -> Option<u64> {
        let mut depths = rustc_hash::FxHashMap::default();
        for expr in self.graph.cone(exprs) {
            let node = &self.graph[expr];
            let own = match node.op {
                Op::Past { depth } if node.operands[1] == Expr::TRUE => depth.into(),
                Op::Past { .. } => return None,
                Op::Triggered(sequence) => {
                    let sequence = &self.sequences[sequence as usize];
                    sequence
                        .longest()?
                        .saturating_add(self.history(sequence.exprs())?)
                }
                _ => 0,
            };
            depths.insert(
                expr,
                own.saturating_add(node.operands.iter().map(|o| depths[o]).max().unwrap_or(0)),
            );
        }

        Some(depths.into_values().max().unwrap_or(0))
    }

    /// The parts of an assertion's disable condition that can come and go between two ticks of its
    /// clock.
    ///
    /// Inputs last for a whole cycle of an only clock. A gated, divided or second clock may miss
    /// all of a reset.
    pub fn disable_between_ticks(&self, assertion: &Assertion) -> Vec<Expr> {
        let Schedule::Clocked(clock) = assertion.schedule else {
            return Vec::new();
        };
        let sees_all =
            || self.top_input(clock.signal).is_some() && self.clocking().clocks.len() == 1;
        let can_slip = |&part: &Expr| {
            self.graph.value(part).is_none() && self.history([part]) == Some(0) && !sees_all()
        };
        assertion
            .disable_parts
            .into_iter()
            .filter(can_slip)
            .collect()
    }

    /// The clock as in `posedge top.clk`, by its outermost name.
    pub fn describe(&self, schedule: Schedule) -> Option<String> {
        let Schedule::Clocked(clock) = schedule else {
            return None;
        };

        let name = |signal| {
            format!(
                "{}.{}",
                self.path(self.signal(signal).scope),
                self.signal(signal).local_name()
            )
        };
        let [signal, enable] = [clock.signal, clock.enable].map(|expr| {
            self.signals_read([self.alias(expr)])
                .into_iter()
                .map(name)
                .join(", ")
        });

        let edge = if clock.rising { "posedge" } else { "negedge" };
        Some(if enable.is_empty() {
            format!("{edge} {signal}")
        } else {
            format!("{edge} {signal} iff {enable}")
        })
    }
}
