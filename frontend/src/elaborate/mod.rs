//! Syntax to a [`Design`].
//!
//! Everything is lazy. A name is declared with its syntax and evaluated when first used, and an
//! instance or generate block is built only if it may hold an assertion or a name leads into it. So
//! the parts of a design that this front end does not understand cost nothing unless a property
//! depends on them.

mod assertion;
mod call;
mod capture;
mod ctl;
mod data_type;
mod divided;
mod execute;
mod first_cycle;
mod guard;
mod hierarchy;
mod message;
mod mtl;
mod names;
mod omissions;
mod operator;
mod pattern;
mod process;
mod query;
mod real;
mod relevance;
mod report;
mod select;
mod signal;
mod site;
mod system;
mod temporal;
mod trace;
mod walk;
mod watch;

use itertools::Itertools;
use rtlmon_support::{Diagnostic, Result};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::ast::{self, Extent, ItemKind, Name};
use crate::{Design, Expr, Graph, Probe, ScopeId, SignalId, Step, Syntax, Type};
pub use assertion::is_among;
use execute::Path;
use names::{Env, EnvId, Meaning};
use relevance::Relevance;
pub use site::{Choice, Located};

/// Bounds the statements run and the nodes built, which a loop or nested sequences could make
/// endless.
const MAX_STEPS: u64 = 2_000_000;
/// A call of no more steps than this is always followed.
const CHEAP_CALL: u64 = 5_000;
const MAX_DEPTH: u32 = 10_000;

/// A value with its type.
#[derive(Debug, Clone)]
struct Typed {
    expr: Expr,
    ty: Type,
}

pub struct Elaborator<'a> {
    syntax: &'a Syntax,
    design: Design<'a>,
    units: FxHashMap<&'a str, &'a ast::Unit>,
    packages: FxHashMap<&'a str, EnvId>,
    relevance: Relevance<'a>,
    writes: crate::Writes<'a>,
    envs: Vec<Env<'a>>,
    scope_envs: Vec<EnvId>,
    /// Instances and generate constructs that are built, by where they stand.
    built: FxHashMap<(EnvId, u32), Meaning<'a>>,
    enums: FxHashMap<(EnvId, u32), Type>,
    signals: FxHashMap<(ScopeId, Name, Vec<Step>), Expr>,
    /// Signals whose source is being worked out.
    tracing: FxHashSet<SignalId>,
    /// The node of each local variable.
    locals: Vec<Expr>,
    /// The variables' values, while a function or a process runs.
    path: Path,
    process: Option<process::Process<'a>>,
    /// The assertion being lowered.
    lowering: Option<temporal::Lowering>,
    /// Where references go while a term is built.
    probes: Option<Vec<Probe>>,
    /// Only types are wanted, so functions are not run.
    is_sizing: bool,
    /// How often `$sampled` has been lowered.
    sampled_calls: u64,
    steps: u64,
    depth: u32,
    refusals: Vec<Diagnostic>,
    refused: FxHashSet<String>,
    /// The immediate assertions that have a clock.
    immediates: FxHashSet<ast::Extent>,
    /// Constants that took long to compute and reached no `$error`. Their other copies are left to
    /// a simulator.
    costly_tables: FxHashSet<ast::Extent>,
    /// The clock that an `.mtl` bound needs the period of.
    unmeasured: Option<crate::Clock>,
    /// What is collected for the driver graph, if this elaborator builds that.
    tracer: Option<trace::Tracer>,
}

impl<'a> Elaborator<'a> {
    /// Elaborates every assertion under the top. Instances of the modules in `wanted` are built
    /// too.
    pub fn new(syntax: &'a Syntax, wanted: &[&'a str]) -> Result<Self> {
        let mut this = Self::with_top(syntax, wanted, None)?;
        this.note_omissions();

        this.walk_design()?;
        this.refuse_early_reads();
        this.design.top_parameters = this.top_parameters()?;
        Ok(this)
    }

    fn with_top(
        syntax: &'a Syntax,
        wanted: &[&'a str],
        tracer: Option<trace::Tracer>,
    ) -> Result<Self> {
        let mut this = Self {
            syntax,
            design: Design {
                syntax,
                graph: Graph::four_state(),
                signals: Default::default(),
                sequences: Vec::new(),
                assertions: Default::default(),
                references: Vec::new(),
                top_parameters: Vec::new(),
                skipped: Vec::new(),
                unreached: Vec::new(),
                assumed: Vec::new(),
                periods: Vec::new(),
                largest_array: 0,
                warnings: Vec::new(),
                scopes: Vec::new(),
                symbols: Vec::new(),
                reports: Default::default(),
                unmonitored: Default::default(),
                drivers: Default::default(),
                clocking: Default::default(),
            },
            units: FxHashMap::default(),
            packages: FxHashMap::default(),
            relevance: Relevance::new(syntax, wanted),
            writes: crate::Writes::new(syntax),
            envs: Vec::new(),
            scope_envs: Vec::new(),
            built: FxHashMap::default(),
            enums: FxHashMap::default(),
            signals: FxHashMap::default(),
            tracing: FxHashSet::default(),
            locals: Vec::new(),
            path: Path::default(),
            process: None,
            lowering: None,
            probes: None,
            is_sizing: false,
            sampled_calls: 0,
            steps: 0,
            depth: 0,
            refusals: Vec::new(),
            refused: FxHashSet::default(),
            immediates: FxHashSet::default(),
            costly_tables: FxHashSet::default(),
            unmeasured: None,
            tracer,
        };

        this.declare_units()?;
        let top = this.choose_top()?;
        this.check_syntax(top)?;
        this.build_top(top)?;
        Ok(this)
    }

    pub fn design(&self) -> &Design<'a> {
        &self.design
    }

    /// A clock whose period must be given in [`Sources::period`](crate::Sources) before its
    /// properties can be used.
    pub fn unmeasured_clock(&self) -> Option<crate::Clock> {
        self.unmeasured
    }

    /// The design, or one error for each assertion that cannot be used.
    pub fn finish(mut self) -> Result<Design<'a>, Vec<Diagnostic>> {
        if !self.refusals.is_empty() {
            return Err(self.refusals);
        }
        if self
            .design
            .assertions
            .iter()
            .all(|assertion| assertion.role != crate::Role::Stated)
        {
            return Err(vec![self.nothing_found()]);
        }

        // An assertion in a procedural loop, or twice on a line without a label, comes more than
        // once.
        let repeats = self
            .design
            .assertions
            .iter()
            .map(|assertion| assertion.name.clone())
            .counts();

        let mut seen: FxHashMap<String, usize> = FxHashMap::default();
        for assertion in self
            .design
            .assertions
            .iter_mut()
            .filter(|assertion| repeats[&assertion.name] > 1)
        {
            let index = seen.entry(assertion.name.clone()).or_default();
            assertion.name += &format!("[{index}]");
            *index += 1;
        }
        Ok(self.design)
    }

    fn nothing_found(&self) -> Diagnostic {
        let top = self.design.top();
        let error = self.error(
            Extent::token(top.name_at),
            format!("there is no property in `{}` or under it", top.name),
        );
        if !self.design.skipped.is_empty() {
            return error.help("--skip left out all of them");
        }
        error.help(
            "add `assert property (...)` to the RTL, or list a bound checker or an .mtl file with \
             the sources",
        )
    }

    fn declare_units(&mut self) -> Result<()> {
        let root = self.new_env(None, None);
        self.declare(root, &self.syntax.items);
        for unit in self.syntax.units() {
            if unit.keyword == "package" {
                let env = self.new_env(Some(root), None);
                self.declare(env, &unit.items);
                self.packages.entry(&unit.name).or_insert(env);
            } else if let Some(first) = self.units.insert(&unit.name, unit) {
                let error = self.error(
                    Extent::token(unit.name_at),
                    format!("`{}` is defined twice", unit.name),
                );
                return Err(error.help(format!("it is also at {}", self.syntax.place(first.at))));
            }
        }

        Ok(())
    }

    fn choose_top(&self) -> Result<&'a ast::Unit> {
        if let Some(name) = &self.syntax.sources.top {
            let missing = || {
                Diagnostic::new(format!("there is no module `{name}`"))
                    .suggest(name, self.units.keys())
            };
            return self
                .units
                .get(&**name)
                .copied()
                .ok_or_else(|| self.first_unreadable().unwrap_or_else(missing));
        }

        let is_candidate = |unit: &&ast::Unit| {
            unit.keyword == "module"
                && !self.relevance.is_instantiated(&unit.name)
                && !walk::only_binds(unit)
        };
        match self.syntax.units().filter(is_candidate).collect_vec()[..] {
            [top] => Ok(top),
            ref candidates => Err(self.first_unreadable().unwrap_or_else(|| match candidates {
                [] => Diagnostic::new("the sources hold no module that could be the top"),
                _ => {
                    let names = candidates.iter().take(12).map(|unit| &unit.name).join(", ");
                    Diagnostic::new(format!(
                        "{} modules could be the top: {names}",
                        candidates.len()
                    ))
                    .help("choose one with --top")
                }
            })),
        }
    }

    fn first_unreadable(&self) -> Option<Diagnostic> {
        self.syntax.all_items().find_map(|item| match &item.kind {
            ItemKind::Unreadable {
                error,
                is_testbench_code: false,
            } => Some(Diagnostic::clone(error)),
            _ => None,
        })
    }

    /// Fails on a syntax error in synthesizable code that the top uses.
    fn check_syntax(&self, top: &'a ast::Unit) -> Result<()> {
        let used = self.relevance.names_under(top);
        let units = self
            .syntax
            .units()
            .filter(|unit| used.contains(&*unit.name));
        for item in self
            .syntax
            .items
            .iter()
            .chain(units.flat_map(|unit| ast::all_items(&unit.items)))
        {
            let ItemKind::Unreadable {
                error,
                is_testbench_code,
            } = &item.kind
            else {
                continue;
            };

            let tokens = self.syntax.tokens_at(item.at);
            let is_unit = matches!(
                &*tokens[0].text,
                "module" | "interface" | "package" | "program" | "checker"
            );
            let counts = match tokens.get(1) {
                Some(name) if is_unit => {
                    used.contains(&*name.text) || tokens.iter().any(|token| token.is("bind"))
                }
                _ => {
                    !is_testbench_code
                        && (!self.syntax.is_hidden(item.at.start) || tokens[0].is("bind"))
                }
            };
            if counts {
                return Err(Diagnostic::clone(error));
            }
        }

        Ok(())
    }

    fn error(&self, at: Extent, message: impl Into<String>) -> Diagnostic {
        self.syntax.error(at, message)
    }

    fn warn(&mut self, warning: Diagnostic) {
        if self
            .design
            .warnings
            .iter()
            .all(|earlier| earlier.message != warning.message)
        {
            self.design.warnings.push(warning);
        }
    }

    fn graph(&mut self) -> &mut Graph {
        &mut self.design.graph
    }

    /// Counts a step of work, one level deeper.
    fn descend<T>(&mut self, at: Extent, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.steps += 1;
        if self.steps > MAX_STEPS {
            return Err(self.error(
                at,
                format!("evaluating this takes more than the limit of {MAX_STEPS} steps"),
            ));
        }
        if self.depth >= MAX_DEPTH {
            return Err(self.error(
                at,
                format!("evaluating this nests deeper than the limit of {MAX_DEPTH}"),
            ));
        }

        self.depth += 1;
        let result = work(self);
        self.depth -= 1;
        result
    }

    /// Works on a declaration apart from whatever assertion or process happened to need it first.
    fn aside<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let outer = (
            self.process.take(),
            self.lowering.take(),
            self.probes.take(),
            std::mem::take(&mut self.is_sizing),
        );
        let result = work(self);
        (self.process, self.lowering, self.probes, self.is_sizing) = outer;
        result
    }
}
