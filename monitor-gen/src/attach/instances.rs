//! Rewrites instantiations to name their clones and to connect the added ports.

use std::collections::BTreeMap;

use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;
use rtlmon_frontend::ast::{Extent, Unit};
use rtlmon_frontend::{ScopeId, Site};
use rtlmon_support::Result;
use rustc_hash::FxHashMap;

use super::layout::{Buses, Draft, Layout, clone_marker};
use super::render::{Edits, Renderer};
use super::template::{Iteration, Template, merge};
use super::{Bus, Wire};
use crate::repair::SHADOWED_MODULE;
use crate::verilog::closed;

/// One instantiation in the source, over all iterations of the loops around it.
pub(super) struct Instantiated<'a> {
    pub site: Site<'a>,
    /// The generate block that it stands in.
    pub block: Option<Extent>,
    /// What [`Layout::child`] gave for each instance, by the instance's name.
    pub by_iteration: IndexMap<Iteration, FxHashMap<&'a str, Template>>,
}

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
            add_ports(
                unit,
                &own.widths
                    .iter()
                    .map(|(bus, &width)| (bus.flows_down(), range_of_bus(width), bus.port()))
                    .collect_vec(),
                &mut edits,
            );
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

        let mut text = Template::default();
        let connections = &site.instance.connections;
        text.push(&format!(
            "{}\n",
            self.shadow_or(elements[0], clone_marker(clone), earlier_clones, &mut all)
        ));

        let is_positional = connections
            .first()
            .is_some_and(|first| first.name.is_none());
        text.push(&",".repeat(if is_positional && !all.is_empty() {
            unit.ports.len().saturating_sub(connections.len())
        } else {
            0
        }));

        for (position, (bus, wires)) in all.iter().enumerate() {
            text.push(if position == 0 && connections.is_empty() {
                "\n      "
            } else {
                ",\n      "
            });
            text.push(&if is_positional {
                String::new()
            } else {
                format!(".{}(", bus.port())
            });
            buses.connect(*bus, wires, &mut text);
            text.push(if is_positional { "" } else { ")" });
        }

        Ok(Some(text))
    }

    pub fn rewrite_instances(&self, draft: &mut Draft<'a>) {
        let renderer = Renderer {
            syntax: self.design.syntax,
            visibility: &self.exposure.visibility,
            common: &self.common,
        };
        for (
            item,
            Instantiated {
                site,
                block,
                by_iteration,
            },
        ) in std::mem::take(&mut draft.instances)
        {
            if !site.is_bound && by_iteration.values().all(FxHashMap::is_empty) {
                continue;
            }

            let render = |start, end| renderer.render(Extent { start, end }, &draft.edits).0;
            let head = site.instantiation.head;
            let none = FxHashMap::default();
            let statement = |added: &FxHashMap<&str, Template>| {
                let mut text = Template::default();
                for (position, instance) in site.instantiation.instances.iter().enumerate() {
                    let mut connections = added.get(&*instance.name).cloned().unwrap_or_default();
                    let (module, rest) = connections
                        .text
                        .split_once('\n')
                        .map_or((closed(&site.instantiation.module), ""), |(m, r)| {
                            (m.to_owned(), r)
                        });
                    connections.text = rest.to_owned();
                    text.push(if position == 0 { "" } else { "\n  " });

                    // A shadow is built for the parameters that it has.
                    let parameters = if module == SHADOWED_MODULE {
                        String::new()
                    } else {
                        render(head.start + 1, head.end)
                    };

                    text.push(&format!(
                        "{module}{parameters} {}",
                        render(instance.at.start, instance.connections_at.end).trim_start()
                    ));
                    text.append(connections);
                    text.push(&format!(
                        "{});",
                        self.design.syntax.tokens[instance.connections_at.end as usize].lead
                    ));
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
                    let name =
                        format!("rtlmon_{}", crate::verilog::identifier(&site.instance.name));
                    let test = |(position, condition)| {
                        if position + 1 == texts.len() {
                            String::new()
                        } else {
                            format!("if ({condition}) ")
                        }
                    };

                    texts
                        .iter()
                        .enumerate()
                        .map(|(position, (condition, text))| {
                            format!(
                                "{}begin : {name}\n  {text}\n  end",
                                test((position, condition))
                            )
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
}

/// A bus is a vector even if it has one bit, so that it can be sliced.
pub(super) fn range_of_bus(width: u32) -> String {
    format!("[{}:0] ", width - 1)
}

/// Adds ports, each given as whether it is an input, its range and its name.
pub(super) fn add_ports(unit: &Unit, ports: &[(bool, String, String)], edits: &mut Edits) {
    if ports.is_empty() {
        return;
    }

    let declare = |(is_input, range, name): &(bool, String, String)| {
        format!(
            "{} wire {range}{name}",
            if *is_input { "input " } else { "output" }
        )
    };
    let list = ports
        .iter()
        .map(|port| {
            format!(
                "\n    {}",
                if unit.is_ansi {
                    declare(port)
                } else {
                    port.2.clone()
                }
            )
        })
        .join(",");
    match unit.ports_at {
        Some(at) => edits.insert(
            at.end,
            &format!("{}{list}", if at.range().is_empty() { "" } else { "," }),
        ),
        None => edits.insert(unit.body_start - 1, &format!(" ({list}\n)")),
    }

    if !unit.is_ansi {
        edits.insert(
            unit.body_start,
            &ports
                .iter()
                .map(|port| format!("\n  {};", declare(port)))
                .join(""),
        );
    }
}
