//! Rewrites instantiations to name their clones and to connect the added ports.

use std::collections::BTreeMap;

use indexmap::IndexSet;
use itertools::Itertools;
use rtlmon_frontend::ast::{Extent, Unit};
use rtlmon_frontend::{ScopeId, Site};
use rtlmon_support::Result;
use rustc_hash::FxHashMap;

use super::buses::{Buses, Wire};
use super::layout::{Draft, Instantiated, Layout, clone_marker};
use super::render::Edits;
use super::template::{Template, merge};
use crate::Bus;
use crate::repair::SHADOWED_MODULE;
use crate::verilog::{closed, identifier};
use crate::wiring::AddedPort;

impl<'a> Layout<'_, 'a> {
    /// The clone's name, a newline, and the added connections, for an instance or an array of them.
    pub fn child(
        &mut self,
        unit: &'a Unit,
        site: Site<'a>,
        elements: &[ScopeId],
        buses: &mut Buses,
    ) -> Result<Option<Template>> {
        let mut all = BTreeMap::<Bus, Vec<(Wire, u32)>>::new();
        let mut clones = IndexSet::new();
        let earlier_clones = self.clones.len();

        // An array's rightmost element takes the lowest bits.
        for &element in elements.iter().rev() {
            let (own, mut edits) = self.instance(element)?;
            add_ports(unit, &own.ports().collect_vec(), &mut edits);
            own.wires
                .into_iter()
                .for_each(|(bus, wires)| all.entry(bus).or_default().extend(wires));
            clones.insert((!edits.is_empty()).then(|| self.clones.insert_full((unit.at, edits)).0));
        }

        let Ok(clone) = clones.into_iter().exactly_one() else {
            let error = self.design.syntax.error(
                site.instance.at,
                "the elements of this array need different monitors",
            );
            return Err(error.help("write the array as a generate loop"));
        };
        let Some(clone) = clone else { return Ok(None) };

        let module = self.shadow_or(elements[0], clone_marker(clone), earlier_clones, &mut all);
        let mut text = Template::default();
        text.push(&format!("{module}\n"));
        add_connections(unit, site, &all, buses, &mut text);
        Ok(Some(text))
    }

    pub fn rewrite_instances(&self, draft: &mut Draft<'a>) {
        for (item, instantiated) in std::mem::take(&mut draft.instances) {
            let Instantiated {
                site,
                block,
                by_iteration,
            } = instantiated;
            if !site.is_bound && by_iteration.values().all(FxHashMap::is_empty) {
                continue;
            }

            // An iteration that was not elaborated keeps the statement as it is written.
            let none = FxHashMap::default();
            let statement = |added| self.instantiation(site, added, &draft.edits);
            let ending = &draft.endings[&block];
            let pieces = ending
                .pieces
                .iter()
                .map(|(at, _)| (at.clone(), statement(by_iteration.get(at).unwrap_or(&none))));
            let mut cases = merge(&pieces.collect_vec());
            if ending.is_partial {
                cases.push((String::new(), statement(&none).text));
            }

            let text = generate_if(&site.instance.name, &cases);
            if site.is_bound {
                let (_, ending) = &mut draft.endings[&block].pieces[0];
                ending.push(&format!("\n\n  {text}"));
            } else {
                draft.edits.replace(item, text);
            }
        }
    }

    /// An instantiation as one statement for each instance, with what [`Self::child`] `added` to
    /// it.
    fn instantiation(
        &self,
        site: Site,
        added: &FxHashMap<&str, Template>,
        edits: &Edits,
    ) -> Template {
        let render = |start, end| self.renderer().render(Extent { start, end }, edits).0;
        let head = site.instantiation.head;

        let mut text = Template::default();
        for (position, instance) in site.instantiation.instances.iter().enumerate() {
            let mut connections = added.get(&*instance.name).cloned().unwrap_or_default();
            let (module, rest) = match connections.text.split_once('\n') {
                Some((clone, rest)) => (clone.to_owned(), rest),
                None => (closed(&site.instantiation.module), ""),
            };
            connections.text = rest.to_owned();

            // A shadow is built for the parameters that it has.
            let parameters = if module == SHADOWED_MODULE {
                String::new()
            } else {
                render(head.start + 1, head.end)
            };

            let end = instance.connections_at.end;
            let written = render(instance.at.start, end);
            text.push(if position == 0 { "" } else { "\n  " });
            text.push(&format!("{module}{parameters} {}", written.trim_start()));
            text.append(connections);
            text.push(&format!(
                "{});",
                self.design.syntax.tokens[end as usize].lead
            ));
        }
        text
    }
}

/// Connects a child's buses to its parent's, by name or by position as the user has done.
fn add_connections(
    unit: &Unit,
    site: Site,
    wires: &BTreeMap<Bus, Vec<(Wire, u32)>>,
    parent: &mut Buses,
    text: &mut Template,
) {
    let written = &site.instance.connections;
    let is_positional = written.first().is_some_and(|first| first.name.is_none());
    if is_positional && !wires.is_empty() {
        text.push(&",".repeat(unit.ports.len().saturating_sub(written.len())));
    }

    for (position, (&bus, wires)) in wires.iter().enumerate() {
        let is_first = position == 0 && written.is_empty();
        text.push(if is_first { "\n      " } else { ",\n      " });
        if is_positional {
            parent.connect(bus, wires, text);
        } else {
            text.push(&format!(".{}(", bus.port()));
            parent.connect(bus, wires, text);
            text.push(")");
        }
    }
}

/// Chooses between texts, each with its condition. The last needs none.
fn generate_if(instance: &str, cases: &[(String, String)]) -> String {
    if let [(_, only)] = cases {
        return only.clone();
    }

    let name = identifier(instance);
    let branch = |(position, (condition, text)): (usize, &(String, String))| {
        let block = format!("begin : rtlmon_{name}\n  {text}\n  end");
        if position + 1 == cases.len() {
            block
        } else {
            format!("if ({condition}) {block}")
        }
    };
    cases.iter().enumerate().map(branch).join(" else ")
}

pub(super) fn add_ports(unit: &Unit, ports: &[AddedPort], edits: &mut Edits) {
    if ports.is_empty() {
        return;
    }

    let entry = |port: &AddedPort| {
        if unit.is_ansi {
            format!("\n    {port}")
        } else {
            format!("\n    {}", port.name)
        }
    };
    let list = ports.iter().map(entry).join(",");
    match unit.ports_at {
        Some(at) if at.range().is_empty() => edits.insert(at.end, &list),
        Some(at) => edits.insert(at.end, &format!(",{list}")),
        None => edits.insert(unit.body_start - 1, &format!(" ({list}\n)")),
    }

    if !unit.is_ansi {
        for port in ports {
            edits.insert(unit.body_start, &format!("\n  {port};"));
        }
    }
}
