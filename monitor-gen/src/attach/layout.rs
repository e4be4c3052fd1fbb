//! Gives every added signal its bits on the buses, and works out the edits to each module instance.

use std::collections::BTreeMap;

use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;
use rtlmon_frontend::ast::{Block, Extent, Unit};
use rtlmon_frontend::{
    AssertionId, Design, Op, Reference, ScopeId, ScopeKind, SignalId, SymbolSite,
};
use rtlmon_support::Result;
use rustc_hash::FxHashMap;

use super::expose::Exposure;
use super::instances::Instantiated;
use super::monitors::Monitors;
use super::render::Edits;
use super::template::{Iteration, Template, merge};
use super::{Additions, Bus, Wire};
use crate::circuit::Input;

/// What each bus of a module carries, lowest bits first.
#[derive(Default)]
pub(super) struct Buses {
    pub wires: BTreeMap<Bus, Vec<(Wire, u32)>>,
    pub widths: BTreeMap<Bus, u32>,
}

impl Buses {
    /// Adds wires to a bus, and the slice that they take to the text.
    pub fn connect(&mut self, bus: Bus, wires: &[(Wire, u32)], text: &mut Template) {
        let total = self.widths.entry(bus).or_default();
        let width = wires.iter().map(|wire| wire.1).sum();
        text.push_slice(&bus.port(), *total, width);
        *total += width;
        self.wires.entry(bus).or_default().extend(wires);
    }
}

/// Each piece of added text, with its form in each iteration of the loops around it.
type Pieces = Vec<(Iteration, Template)>;

/// The work on one module instance.
#[derive(Default)]
pub(super) struct Draft<'a> {
    buses: Buses,
    /// What goes at the end of each generate block, or with `None` of the module.
    pub endings: IndexMap<Option<Extent>, (Option<&'a Block>, bool, Pieces)>,
    references: IndexMap<Extent, Pieces>,
    pub instances: IndexMap<Extent, Instantiated<'a>>,
    pub edits: Edits,
}

pub(super) struct Layout<'d, 'a> {
    pub design: &'d Design<'a>,
    pub monitors: Monitors,
    pub additions: Additions<'d>,
    pub exposure: Exposure<'a>,
    pub common: Edits,
    /// Whether the copy reads [`AWAKE_PORT`](super::AWAKE_PORT).
    pub needs_awake: bool,
    pub delays_latches: bool,
    /// The signals that each scope sends up.
    pub exports: FxHashMap<ScopeId, IndexSet<SignalId>>,
    pub references: FxHashMap<ScopeId, Vec<&'d Reference>>,
    /// Each distinct edited module.
    pub clones: IndexSet<(Extent, Edits)>,
    /// The repair sites and the assertions on the buses of the instance that a shadow has replaced.
    pub shadowed: Option<(Vec<usize>, Vec<AssertionId>)>,
}

/// No source has this in it, since line ends are made plain as it is read.
pub(super) const CLONE_BRACKET: char = '\r';

/// Stands for a clone's name, which depends on what else the output holds.
pub(super) fn clone_marker(clone: usize) -> String {
    format!("{CLONE_BRACKET}{clone}{CLONE_BRACKET}")
}

impl<'a> Layout<'_, 'a> {
    /// Lays out a module instance and all under it. Gives its buses and its edits.
    pub fn instance(&mut self, scope: ScopeId) -> Result<(Buses, Edits)> {
        let mut draft = Draft::default();
        let unit = self.design.instance_of(scope).1;
        self.scope(scope, &Vec::new(), &mut draft)?;
        self.rewrite_sites(scope, &mut draft.buses, &mut draft.edits);

        for (&at, pieces) in &draft.references {
            let [(_, text)] = &merge(pieces)[..] else {
                return Err(self.design.syntax.error(
                    at,
                    "this name has different widths in different iterations, which is not \
                     supported",
                ));
            };
            draft.edits.replace(at, text);
        }

        self.rewrite_instances(&mut draft);
        self.write_endings(unit, &mut draft);
        Ok((draft.buses, draft.edits))
    }

    fn scope(
        &mut self,
        scope: ScopeId,
        iteration: &Iteration,
        draft: &mut Draft<'a>,
    ) -> Result<()> {
        let design = self.design;
        let (block, is_partial) = match design[scope].kind {
            ScopeKind::Block { block, .. } => {
                let module = design.instance_of(scope).0;
                let mut blocks = design.ancestry(scope).take_while(|&outer| outer != module);
                (
                    Some(block),
                    !iteration.is_empty()
                        && blocks.any(|outer| {
                            matches!(
                                design[outer].kind,
                                ScopeKind::Block {
                                    is_on_demand: true,
                                    ..
                                }
                            )
                        }),
                )
            }
            ScopeKind::Instance { .. } => (None, false),
        };

        let mut ending = self.monitor_instance(scope, &mut draft.buses);
        for &signal in self.exports.get(&scope).into_iter().flatten() {
            ending.push("\n  assign ");
            draft.buses.connect(
                Bus::Export,
                &[(Wire::Signal(signal), design.signal(signal).ty.width)],
                &mut ending,
            );
            ending.push(&format!(" = {};", self.name_of(signal)));
        }

        for reference in self.references.get(&scope).into_iter().flatten() {
            if let Some(text) = self.imported(reference, &mut draft.buses) {
                draft
                    .references
                    .entry(reference.at)
                    .or_default()
                    .push((iteration.clone(), text));
            }
        }

        for (index, symbol) in design
            .symbols
            .iter()
            .enumerate()
            .filter(|(_, symbol)| symbol.scope == scope)
        {
            let mut value = Template::default();
            draft.buses.connect(
                Bus::Control,
                &[(Wire::Symbol(index), symbol.width)],
                &mut value,
            );

            match &symbol.site {
                SymbolSite::Call(at) => draft
                    .references
                    .entry(*at)
                    .or_default()
                    .push((iteration.clone(), value)),
                SymbolSite::Variable { name, selects, .. } => {
                    // The braces let it be an enum.
                    ending.push(&format!(
                        "\n  assign {{{}{selects}}} = ",
                        crate::verilog::closed(name)
                    ));
                    ending.append(value);
                    ending.push(";");
                }
            }
        }

        let by_source = |&child: &ScopeId| match design[child].kind {
            ScopeKind::Block { block, .. } => (false, block.at.start),
            ScopeKind::Instance { site, .. } => {
                site.map_or((false, 0), |site| (site.is_bound, site.instance.at.start))
            }
        };
        for (_, twins) in &design[scope]
            .children
            .iter()
            .copied()
            .sorted_by_key(by_source)
            .chunk_by(by_source)
        {
            let twins = twins.collect_vec();
            match &design[twins[0]].kind {
                ScopeKind::Block { .. } => {
                    for twin in twins {
                        let ScopeKind::Block { genvar, .. } = &design[twin].kind else {
                            continue;
                        };
                        self.scope(
                            twin,
                            &iteration.iter().chain(genvar).cloned().collect(),
                            draft,
                        )?;
                    }
                }
                ScopeKind::Instance {
                    unit,
                    site: Some(site),
                } if unit.keyword == "module" => {
                    let text = self.child(unit, *site, &twins, &mut draft.buses)?;
                    let first = Instantiated {
                        site: *site,
                        block: block.map(|block| block.at),
                        by_iteration: IndexMap::new(),
                    };
                    let entry = draft.instances.entry(site.item).or_insert(first);
                    entry
                        .by_iteration
                        .entry(iteration.clone())
                        .or_default()
                        .extend(text.map(|text| (&*site.instance.name, text)));
                }
                ScopeKind::Instance { .. } => {}
            }
        }

        draft
            .endings
            .entry(block.map(|block| block.at))
            .or_insert((block, is_partial, Vec::new()))
            .2
            .push((iteration.clone(), ending));
        Ok(())
    }

    fn monitor_instance(&self, scope: ScopeId, buses: &mut Buses) -> Template {
        let mut text = Template::default();
        let Some(monitor) = self.monitors.by_scope.get(&scope) else {
            return text;
        };
        text.push(&format!(
            "\n\n  {} u_rtlmon (",
            self.monitors.modules[monitor.module]
        ));

        for port in &monitor.inputs {
            text.push(&format!("\n      .{}(", port.name));
            match port.input {
                Input::Signal(signal) | Input::Clock(signal) if self.is_in_sight(signal, scope) => {
                    text.push(&self.name_of(signal))
                }
                Input::Signal(signal) | Input::Clock(signal) => buses.connect(
                    Bus::Import,
                    &[(Wire::Signal(signal), port.width)],
                    &mut text,
                ),
                Input::Sample | Input::Free(_) => {
                    buses.connect(Bus::Control, &[(Wire::Sample, 1)], &mut text)
                }
            }
            text.push("),");
        }

        for (position, (bus, wires)) in monitor.outputs.iter().enumerate() {
            text.push(&format!(
                "{}\n      .{}_o(",
                if position == 0 { "" } else { "," },
                bus.role()
            ));
            buses.connect(*bus, wires, &mut text);
            text.push(")");
        }
        text.push("\n  );");
        text
    }

    /// What stands for a hierarchical name that is a constant, a signal, or a fixed part of one.
    fn imported(&self, reference: &Reference, buses: &mut Buses) -> Option<Template> {
        let graph = &self.design.graph;
        let mut text = Template::default();
        let (whole, low) = match graph[reference.value].op {
            Op::Slice { low } => (graph[reference.value].operands[0], low),
            _ => (reference.value, 0),
        };

        text.push(if reference.signed { "$signed(" } else { "" });
        match &graph[whole].op {
            Op::Constant(value) => text.push(&crate::verilog::number(value)),
            &Op::Signal(signal) => {
                let width = graph.width(reference.value);
                buses.connect(
                    Bus::Import,
                    &[(Wire::Part { signal, low }, width)],
                    &mut text,
                );
            }
            _ => return None,
        }

        text.push(if reference.signed { ")" } else { "" });
        Some(text)
    }

    fn write_endings(&self, unit: &Unit, draft: &mut Draft<'a>) {
        let mut bare = BTreeMap::new();
        let mut bracketed = Vec::new();
        for (block, is_partial, pieces) in draft.endings.values() {
            let text = match &merge(pieces)[..] {
                [(_, only)] if !is_partial => only.clone(),
                several => {
                    let cases = several
                        .iter()
                        .filter(|(_, text)| !text.is_empty())
                        .enumerate();
                    cases
                        .map(|(case, (condition, text))| {
                            format!("\n  if ({condition}) begin : rtlmon_case{case}{text}\n  end")
                        })
                        .collect()
                }
            };

            match block {
                None => bracketed.push((unit.end, text)),
                Some(Block { end: Some(end), .. }) => bracketed.push((*end, text)),
                Some(block @ Block { end: None, .. })
                    if !text.is_empty() || draft.edits.replaces(block.at) =>
                {
                    bare.insert(block.at, (*block, text));
                }
                _ => {}
            }
        }

        // A construct that was opened for one of its items must not be left with an empty body by
        // the others.
        let opened = self
            .exposure
            .opened
            .iter()
            .filter(|(at, _)| unit.at.contains(**at))
            .flat_map(|(_, blocks)| blocks);
        for block in opened.filter(|block| block.end.is_none()) {
            if block.directly_nested().is_none() || !self.exposure.opened.contains_key(&block.at) {
                bare.entry(block.at).or_insert((*block, String::new()));
            }
        }

        // Where blocks end together, the innermost must close first.
        for (block, text) in bare.into_values().rev() {
            if self.common.replaces(block.at) {
                draft.edits.replace(block.at, "");
            }
            draft.edits.bracket(block.at, &text);
        }
        bracketed
            .iter()
            .for_each(|(end, text)| draft.edits.insert(*end, text));
    }
}
