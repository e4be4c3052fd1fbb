//! Gives every added signal its bits on the buses, and works out the edits to each module instance.

use std::collections::BTreeMap;

use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;
use rtlmon_frontend::ast::{Block, Extent, Unit};
use rtlmon_frontend::{Design, Op, Reference, Result, ScopeId, ScopeKind, Site};
use rustc_hash::FxHashMap;

use super::expose::Exposure;
use super::monitors::Monitors;
use super::render::{Edits, Renderer};
use super::template::{Iteration, Template, merge};
use super::{Bus, Wire, anchor};
use crate::Repair;
use crate::circuit::Input;

/// What each bus of a module carries, lowest bits first.
#[derive(Default)]
pub(super) struct Buses {
    pub wires: BTreeMap<Bus, Vec<(Wire, u32)>>,
    pub widths: BTreeMap<Bus, u32>,
}

impl Buses {
    /// Adds wires to a bus, and the slice that they take to the text.
    fn connect(&mut self, bus: Bus, wires: &[(Wire, u32)], text: &mut Template) {
        let (total, width) = (self.widths.entry(bus).or_default(), wires.iter().map(|wire| wire.1).sum());
        text.push_slice(&bus.port(), *total, width);
        *total += width;
        self.wires.entry(bus).or_default().extend(wires);
    }
}

/// Each piece of added text, with its form in each iteration of the loops around it.
type Pieces = Vec<(Iteration, Template)>;

/// The work on one module instance.
#[derive(Default)]
struct Draft<'a> {
    buses: Buses,
    /// What goes at the end of each generate block, or with `None` of the module.
    endings: IndexMap<Option<Extent>, (Option<&'a Block>, bool, Pieces)>,
    references: IndexMap<Extent, Pieces>,
    /// For each instantiation and iteration, the clone and added connections of each instance, by its name.
    instances: IndexMap<Extent, (Site<'a>, Option<Extent>, IndexMap<Iteration, FxHashMap<&'a str, Template>>)>,
    edits: Edits,
}

pub(super) struct Layout<'d, 'a> {
    pub design: &'d Design<'a>,
    pub monitors: Monitors,
    pub repair: Option<&'d Repair>,
    pub exposure: Exposure<'a>,
    pub common: Edits,
    /// The signals that each scope sends up.
    exports: FxHashMap<ScopeId, IndexSet<u32>>,
    references: FxHashMap<ScopeId, Vec<&'d Reference>>,
    /// Each distinct edited module.
    pub clones: IndexSet<(Extent, Edits)>,
}

/// Stands for a clone's name, which depends on what else the output holds.
pub(super) fn clone_marker(clone: usize) -> String {
    format!("\u{1}{clone}\u{1}")
}

fn escaped(name: &str) -> String {
    if name.starts_with('\\') { format!("{name} ") } else { name.to_owned() }
}

impl<'d, 'a> Layout<'d, 'a> {
    pub fn new(design: &'d Design<'a>, monitors: Monitors, repair: Option<&'d Repair>) -> Result<Self> {
        let (exposure, common) = (Exposure::new(design.syntax), super::strip::strip(design.syntax));
        let (exports, references) = Default::default();
        let mut this =
            Self { design, monitors, repair, exposure, common, exports, references, clones: IndexSet::new() };
        for (home, signal) in this
            .monitors
            .by_scope
            .iter()
            .flat_map(|(&home, monitor)| monitor.inputs.iter().map(move |port| (home, port.input)))
            .collect_vec()
        {
            if let Input::Signal(signal) | Input::Clock(signal) = signal {
                this.tap(signal, Some(home))?;
            }
        }
        for home in this
            .monitors
            .by_scope
            .keys()
            .copied()
            .chain(design.assertions.iter().map(|assertion| assertion.scope))
            .unique()
            .collect_vec()
        {
            this.open(home)?;
        }
        let mut waiting = design
            .references
            .iter()
            .filter(|reference| anchor(design, reference.scope) == reference.scope)
            .collect_vec();
        loop {
            let visible =
                waiting.extract_if(.., |reference| this.exposure.is_visible(reference.at.start)).collect_vec();
            if visible.is_empty() {
                return Ok(this);
            }
            for reference in visible {
                design.graph.signals([reference.value]).into_iter().try_for_each(|signal| this.tap(signal, None))?;
                this.references.entry(reference.scope).or_default().push(reference);
            }
        }
    }

    /// Makes every tool see a scope, and all the way up to the top.
    fn open(&mut self, scope: ScopeId) -> Result<()> {
        let design = self.design;
        for (scope, parent) in design.ancestry(scope).tuple_windows() {
            let outer = design.instance_of(parent).1;
            match design[scope].kind {
                ScopeKind::Block { block, .. } => self.exposure.expose(outer, Extent::before(block.at.start)),
                ScopeKind::Instance { site: Some(site), .. } if site.is_bound => {
                    if outer.keyword != "module" {
                        return Err(design
                            .syntax
                            .error(site.item, "a checker cannot be bound into an interface")
                            .help("bind it where the interface is used"));
                    }
                    self.exposure.adopt(outer, Extent { start: site.instantiation.head.start, end: site.item.end });
                    if let (true, ScopeKind::Instance { unit, .. }) =
                        (site.instance.connections.iter().any(|c| c.name.as_deref() == Some("*")), &design[scope].kind)
                    {
                        unit.ports.iter().for_each(|port| self.exposure.need(outer, port));
                    }
                }
                ScopeKind::Instance { site: Some(site), .. }
                    if self.exposure.is_replaced(site.item, &site.instance.name) =>
                {
                    let message = format!(
                        "`{}` holds assertions, but synthesis or Verilator builds it from another branch",
                        design.path(scope)
                    );
                    return Err(design
                        .syntax
                        .error(site.item, message)
                        .help(format!("leave them out with --skip '{}.*'", design.path(scope))));
                }
                ScopeKind::Instance { site: Some(site), .. } => self.exposure.expose(outer, site.item),
                ScopeKind::Instance { site: None, .. } => {}
            }
        }
        Ok(())
    }

    /// Makes a signal readable from `reader`: by its name if that reaches it, and otherwise over the buses.
    fn tap(&mut self, index: u32, reader: Option<ScopeId>) -> Result<()> {
        let signal = self.design.signal(index);
        self.exposure.need(self.design.instance_of(signal.scope).1, &signal.name);
        self.open(signal.scope)?;
        if reader.is_none_or(|reader| !self.is_in_sight(index, reader)) {
            self.exports.entry(anchor(self.design, signal.scope)).or_default().insert(index);
        }
        Ok(())
    }

    /// A signal's name as written in its anchor.
    fn name_of(&self, signal: u32) -> String {
        let signal = self.design.signal(signal);
        let anchor = anchor(self.design, signal.scope);
        let inner = self
            .design
            .ancestry(signal.scope)
            .take_while(|&scope| scope != anchor)
            .map(|scope| escaped(&self.design[scope].name) + ".");
        let steps = &signal.local_name()[signal.name.len()..];
        format!("{}{}{steps}", inner.collect_vec().into_iter().rev().format(""), escaped(&signal.name))
    }

    fn is_in_sight(&self, signal: u32, reader: ScopeId) -> bool {
        let (owner, name) = (anchor(self.design, self.design.signal(signal).scope), self.name_of(signal));
        let first = name.split(['.', '[']).next().unwrap_or_default();
        let hides = |scope: ScopeId| match self.design[scope].kind {
            ScopeKind::Instance { .. } => true,
            ScopeKind::Block { block, .. } => block.declares(first),
        };
        self.design.ancestry(reader).find(|&scope| scope == owner || hides(scope)) == Some(owner)
    }

    /// Lays out a module instance and all under it. Gives its buses and its edits.
    pub fn instance(&mut self, scope: ScopeId) -> Result<(Buses, Edits)> {
        let (mut draft, unit) = (Draft::default(), self.design.instance_of(scope).1);
        self.scope(scope, &Vec::new(), &mut draft)?;
        if let Some(repair) = self.repair {
            for site in repair.sites.iter().filter(|site| site.instances.contains(&scope)) {
                let mut selector = Template::default();
                draft.buses.connect(Bus::Control, &[(Wire::Move, repair.move_width())], &mut selector);
                let (at, text) =
                    site.selector(&merge(&[(Vec::new(), selector)])[0].1, repair.move_width(), self.design.syntax);
                draft.edits.replace(at, text);
            }
        }
        for (&at, pieces) in &draft.references {
            let [(_, text)] = &merge(pieces)[..] else {
                return Err(self
                    .design
                    .syntax
                    .error(at, "this name has different widths in different iterations, which is not supported"));
            };
            draft.edits.replace(at, text);
        }
        self.rewrite_instances(&mut draft);
        self.write_endings(unit, &mut draft);
        Ok((draft.buses, draft.edits))
    }

    fn scope(&mut self, scope: ScopeId, iteration: &Iteration, draft: &mut Draft<'a>) -> Result<()> {
        let design = self.design;
        let (block, is_partial) = match design[scope].kind {
            ScopeKind::Block { block, .. } => {
                let module = design.instance_of(scope).0;
                let mut blocks = design.ancestry(scope).take_while(|&outer| outer != module);
                (
                    Some(block),
                    !iteration.is_empty()
                        && blocks
                            .any(|outer| matches!(design[outer].kind, ScopeKind::Block { is_on_demand: true, .. })),
                )
            }
            ScopeKind::Instance { .. } => (None, false),
        };
        let mut ending = self.monitor_instance(scope, &mut draft.buses);
        for &signal in self.exports.get(&scope).into_iter().flatten() {
            ending.push("\n  assign ");
            draft.buses.connect(Bus::Export, &[(Wire::Signal(signal), design.signal(signal).ty.width)], &mut ending);
            ending.push(&format!(" = {};", self.name_of(signal)));
        }
        for reference in self.references.get(&scope).into_iter().flatten() {
            if let Some(text) = self.imported(reference, &mut draft.buses) {
                draft.references.entry(reference.at).or_default().push((iteration.clone(), text));
            }
        }
        let by_source = |&child: &ScopeId| match design[child].kind {
            ScopeKind::Block { block, .. } => (false, block.at.start),
            ScopeKind::Instance { site, .. } => site.map_or((false, 0), |site| (site.is_bound, site.instance.at.start)),
        };
        for (_, twins) in &design[scope].children.iter().copied().sorted_by_key(by_source).chunk_by(by_source) {
            let twins = twins.collect_vec();
            match &design[twins[0]].kind {
                ScopeKind::Block { .. } => {
                    for twin in twins {
                        let ScopeKind::Block { genvar, .. } = &design[twin].kind else { continue };
                        self.scope(twin, &iteration.iter().chain(genvar).cloned().collect(), draft)?;
                    }
                }
                ScopeKind::Instance { unit, site: Some(site) } if unit.keyword == "module" => {
                    let text = self.child(unit, *site, &twins, &mut draft.buses)?;
                    let entry = draft.instances.entry(site.item).or_insert((
                        *site,
                        block.map(|block| block.at),
                        IndexMap::new(),
                    ));
                    entry.2.entry(iteration.clone()).or_default().extend(text.map(|text| (&*site.instance.name, text)));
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
        let Some(monitor) = self.monitors.by_scope.get(&scope) else { return text };
        text.push(&format!("\n\n  {} u_rtlmon (", self.monitors.modules[monitor.module]));
        for port in &monitor.inputs {
            text.push(&format!("\n      .{}(", port.name));
            match port.input {
                Input::Signal(signal) | Input::Clock(signal) if self.is_in_sight(signal, scope) => {
                    text.push(&self.name_of(signal))
                }
                Input::Signal(signal) | Input::Clock(signal) => {
                    buses.connect(Bus::Import, &[(Wire::Signal(signal), port.width)], &mut text)
                }
                Input::Sample => buses.connect(Bus::Control, &[(Wire::Sample, 1)], &mut text),
            }
            text.push("),");
        }
        for (position, (bus, wires)) in monitor.outputs.iter().enumerate() {
            text.push(&format!("{}\n      .{}_o(", if position == 0 { "" } else { "," }, bus.role()));
            buses.connect(*bus, wires, &mut text);
            text.push(")");
        }
        text.push("\n  );");
        text
    }

    /// What stands for a hierarchical name that is a constant, a signal, or a fixed part of one.
    fn imported(&self, reference: &Reference, buses: &mut Buses) -> Option<Template> {
        let (graph, mut text) = (&self.design.graph, Template::default());
        let (whole, low) = match graph[reference.value].op {
            Op::Slice { low } => (graph[reference.value].operands[0], low),
            _ => (reference.value, 0),
        };
        text.push(if reference.signed { "$signed(" } else { "" });
        match &graph[whole].op {
            Op::Constant(value) => text.push(&crate::circuit::number(value)),
            &Op::Signal(signal) => {
                let width = graph.width(reference.value);
                buses.connect(Bus::Import, &[(Wire::Part { signal, low }, width)], &mut text);
            }
            _ => return None,
        }
        text.push(if reference.signed { ")" } else { "" });
        Some(text)
    }

    /// The clone's name, a newline, and the added connections, for an instance or an array of them.
    fn child(
        &mut self,
        unit: &'a Unit,
        site: Site<'a>,
        elements: &[ScopeId],
        buses: &mut Buses,
    ) -> Result<Option<Template>> {
        let (mut all, mut clones) = (BTreeMap::<Bus, Vec<(Wire, u32)>>::new(), IndexSet::new());
        // An array's rightmost element takes the lowest bits.
        for &element in elements.iter().rev() {
            let (own, mut edits) = self.instance(element)?;
            add_ports(
                unit,
                &own.widths.iter().map(|(bus, &width)| (bus.flows_down(), width, bus.port())).collect_vec(),
                &mut edits,
            );
            own.wires.into_iter().for_each(|(bus, wires)| all.entry(bus).or_default().extend(wires));
            clones.insert((!edits.is_empty()).then(|| self.clones.insert_full((unit.at, edits)).0));
        }
        let Ok(clone) = clones.into_iter().exactly_one() else {
            let error =
                self.design.syntax.error(site.instance.at, "the elements of this array need different monitors");
            return Err(error.help("write the array as a generate loop"));
        };
        let Some(clone) = clone else { return Ok(None) };
        let (mut text, connections) = (Template::default(), &site.instance.connections);
        text.push(&format!("{}\n", clone_marker(clone)));
        let is_positional = connections.first().is_some_and(|first| first.name.is_none());
        text.push(&",".repeat(if is_positional && !all.is_empty() {
            unit.ports.len().saturating_sub(connections.len())
        } else {
            0
        }));
        for (position, (bus, wires)) in all.iter().enumerate() {
            text.push(if position == 0 && connections.is_empty() { "\n      " } else { ",\n      " });
            text.push(&if is_positional { String::new() } else { format!(".{}(", bus.port()) });
            buses.connect(*bus, wires, &mut text);
            text.push(if is_positional { "" } else { ")" });
        }
        Ok(Some(text))
    }

    fn rewrite_instances(&self, draft: &mut Draft<'a>) {
        let renderer =
            Renderer { syntax: self.design.syntax, visibility: &self.exposure.visibility, common: &self.common };
        for (item, (site, block, by_iteration)) in std::mem::take(&mut draft.instances) {
            if !site.is_bound && by_iteration.values().all(FxHashMap::is_empty) {
                continue;
            }
            let render = |start, end| renderer.render(Extent { start, end }, &draft.edits).0;
            let (head, none) = (site.instantiation.head, FxHashMap::default());
            let statement = |added: &FxHashMap<&str, Template>| {
                let mut text = Template::default();
                for (position, instance) in site.instantiation.instances.iter().enumerate() {
                    let mut connections = added.get(&*instance.name).cloned().unwrap_or_default();
                    let (module, rest) = connections
                        .text
                        .split_once('\n')
                        .map_or((escaped(&site.instantiation.module), ""), |(m, r)| (m.to_owned(), r));
                    connections.text = rest.to_owned();
                    text.push(if position == 0 { "" } else { "\n  " });
                    text.push(&format!(
                        "{module}{} {}",
                        render(head.start + 1, head.end),
                        render(instance.at.start, instance.connections_at.end).trim_start()
                    ));
                    text.append(connections);
                    text.push(&format!("{});", self.design.syntax.tokens[instance.connections_at.end as usize].lead));
                }
                text
            };
            let (_, is_partial, iterations) = &draft.endings[&block];
            let pieces = iterations
                .iter()
                .map(|(at, _)| (at.clone(), statement(by_iteration.get(at).unwrap_or(&none))))
                .collect_vec();
            let mut texts = merge(&pieces);
            if *is_partial {
                texts.push((String::new(), statement(&none).text));
            }
            let text = match &texts[..] {
                [(_, only)] => only.clone(),
                _ => {
                    let name = format!("rtlmon_{}", crate::circuit::identifier(&site.instance.name));
                    let test = |(position, condition)| {
                        if position + 1 == texts.len() { String::new() } else { format!("if ({condition}) ") }
                    };
                    texts
                        .iter()
                        .enumerate()
                        .map(|(position, (condition, text))| {
                            format!("{}begin : {name}\n  {text}\n  end", test((position, condition)))
                        })
                        .join(" else ")
                }
            };
            if site.is_bound {
                draft.endings[&block].2[0].1.push(&format!("\n\n  {text}"));
            } else {
                draft.edits.replace(item, text);
            }
        }
    }

    fn write_endings(&self, unit: &Unit, draft: &mut Draft<'a>) {
        let (mut bare, mut bracketed) = (BTreeMap::new(), Vec::new());
        for (block, is_partial, pieces) in draft.endings.values() {
            let text = match &merge(pieces)[..] {
                [(_, only)] if !is_partial => only.clone(),
                several => {
                    let cases = several.iter().filter(|(_, text)| !text.is_empty()).enumerate();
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
                Some(block @ Block { end: None, .. }) if !text.is_empty() || draft.edits.replaces(block.at) => {
                    bare.insert(block.at, (*block, text));
                }
                _ => {}
            }
        }
        // A construct that was opened for one of its items must not be left with an empty body by the others.
        let opened =
            self.exposure.opened.iter().filter(|(at, _)| unit.at.contains(**at)).flat_map(|(_, blocks)| blocks);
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
        bracketed.iter().for_each(|(end, text)| draft.edits.insert(*end, text));
    }
}

/// Adds ports, each given as whether it is an input, its width and its name.
pub(super) fn add_ports(unit: &Unit, ports: &[(bool, u32, String)], edits: &mut Edits) {
    if ports.is_empty() {
        return;
    }
    let declare = |(is_input, width, name): &(bool, u32, String)| {
        format!("{} wire [{}:0] {name}", if *is_input { "input " } else { "output" }, width - 1)
    };
    let list = ports
        .iter()
        .map(|port| format!("\n    {}", if unit.is_ansi { declare(port) } else { port.2.clone() }))
        .join(",");
    match unit.ports_at {
        Some(at) => edits.insert(at.end, &format!("{}{list}", if at.range().is_empty() { "" } else { "," })),
        None => edits.insert(unit.body_start - 1, &format!(" ({list}\n)")),
    }
    if !unit.is_ansi {
        edits.insert(unit.body_start, &ports.iter().map(|port| format!("\n  {};", declare(port))).join(""));
    }
}
