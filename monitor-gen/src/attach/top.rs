//! What only the top gets: its ports, the turn from exports to imports, and its parameters fixed.

use std::fmt::Write;

use itertools::Itertools;
use rtlmon_frontend::{PerAssertion, ScopeId, Shape, TopParameter};
use rtlmon_support::{Result, ti_vec};
use rustc_hash::FxHashMap;

use super::instances::{add_ports, range_of_bus};
use super::layout::{Buses, Layout};
use super::manifest::manifest;
use super::render::Edits;
use super::simulation::{AWAKE_PORT, FreePort, SAMPLE_PORT, drive_inouts, free_ports};
use super::{Additions, Attached, Bus, MonitorBits, Wire};
use crate::repair::{Chip, SHADOWED_MODULE};
use crate::verilog::{closed, identifier, number, range, string};
use crate::{Chooser, SHADOW_CORE};

/// Each wire of a bus with its lowest bit and its width.
fn placed(buses: &Buses, bus: Bus) -> impl Iterator<Item = (Wire, u32, u32)> {
    let wires = buses.wires.get(&bus).into_iter().flatten();
    wires.scan(0, |next, &(wire, width)| {
        Some((wire, std::mem::replace(next, *next + width), width))
    })
}

impl Layout<'_, '_> {
    pub fn finish(mut self, chip: Option<&Chip>) -> Result<Attached> {
        let design = self.design;
        let top = self.design.top();
        if top.keyword != "module" {
            return Err(design
                .syntax
                .error(top.at, "the top must be a module")
                .help("instantiate this in one"));
        }

        let (buses, mut edits) = self.instance(ScopeId::TOP)?;
        let needs_sample = self.delays_latches
            || placed(&buses, Bus::Control).any(|(wire, ..)| wire == Wire::Sample);
        let Additions {
            repair,
            status,
            simulation,
        } = self.additions;

        let is_observed = self.monitors.observed.is_some();
        let first_inner = if is_observed {
            Bus::Import
        } else if simulation.is_some() {
            Bus::Export
        } else {
            Bus::Probe
        };

        let (outer, inner): (Vec<_>, Vec<_>) = buses
            .widths
            .iter()
            .partition(|(bus, _)| **bus < first_inner);
        let mut ports = outer
            .into_iter()
            .map(|(bus, &width)| (false, range_of_bus(width), bus.port()))
            .collect_vec();

        let sample = needs_sample.then(|| (true, 1, SAMPLE_PORT.to_owned()));
        let free = if simulation.is_some() {
            free_ports(design)
        } else {
            Vec::new()
        };
        let others = sample
            .into_iter()
            .chain(self.needs_awake.then(|| (true, 1, AWAKE_PORT.to_owned())))
            .chain(
                free.iter()
                    .map(|port| (true, port.width, port.name.clone())),
            )
            .chain(
                repair
                    .iter()
                    .flat_map(|(repair, _)| repair.ports(chip.is_none())),
            )
            .chain(status.iter().flat_map(|status| status.ports()));
        ports.extend(others.map(|(is_input, width, name)| (is_input, range(width), name)));
        add_ports(top, &ports, &mut edits);

        for (bus, &width) in inner {
            edits.insert(
                top.body_start,
                &format!("\n  wire {}{};", range_of_bus(width), bus.port()),
            );
        }

        if let Some((repair, _)) = repair {
            let broken = placed(&buses, Bus::Broken).filter_map(|(wire, low, _)| {
                if let Wire::Site(site) = wire {
                    Some((site, low))
                } else {
                    None
                }
            });
            edits.insert(
                top.end,
                &repair.selectors(&broken.collect_vec(), chip.is_none()),
            );
        }

        edits.insert(top.end, &self.turnaround(&buses, &free));
        if simulation.is_some() {
            drive_inouts(design, &mut edits);
        }
        design
            .top_parameters
            .iter()
            .for_each(|parameter| self.fix_parameter(parameter, &mut edits));

        let mut bits = ti_vec![MonitorBits::default(); design.assertions.len()];
        for &bus in buses.wires.keys() {
            for (wire, low, _) in placed(&buses, bus) {
                if let Wire::Assertion(index) = wire {
                    bits[index].0.push((bus, low));
                }
            }
        }

        let silent = self.monitors.silent.iter().copied().sorted().collect_vec();
        let mut modules = Vec::new();
        if let (Some((repair, Chooser::Chip(core))), Some(chip)) = (repair, chip) {
            edits.insert(
                top.end,
                &repair.learner(chip, &bits, core, status.is_some()),
            );
            if let (Some(core), Some(shadow), Some((sites, assertions))) =
                (core, &repair.shadow, &self.shadowed)
            {
                modules.push((
                    SHADOWED_MODULE.to_owned(),
                    shadow.module(design, (repair, chip, core), sites, assertions)?,
                ));
                modules.push((SHADOW_CORE.to_owned(), core.verilog.clone()));
            }
        }

        let described = if is_observed {
            &PerAssertion::new()
        } else {
            &bits
        };
        let mut manifest = manifest(design, described, &silent, repair.map(|repair| repair.0));
        let mut files = self.files(&edits, &modules)?;
        if let Some(status) = status {
            // A build is known by all of its text but the number itself.
            let mut build = crc32fast::Hasher::new();
            let described = [
                manifest.to_string(),
                status.instances(design, &bits, chip, 0),
            ];
            files
                .iter()
                .map(|file| &file.text)
                .chain(&described)
                .for_each(|text| build.update(text.as_bytes()));

            let build = build.finalize();
            edits.insert(top.end, &status.instances(design, &bits, chip, build));
            (manifest["status"], files) = (
                status.describe(design, build),
                self.files(&edits, &modules)?,
            );
        }

        let signal = |(wire, low, _)| {
            if let Wire::Signal(signal) = wire {
                Some((signal, low))
            } else {
                None
            }
        };

        let exported = placed(&buses, Bus::Export).filter_map(signal).collect();
        Ok(Attached {
            files,
            bits,
            silent,
            symbolic: Vec::new(),
            exported,
            delays_latches: self.delays_latches,
            free,
            ports: ports.into_iter().map(|port| port.2).collect(),
            manifest,
        })
    }

    fn turnaround(&self, buses: &Buses, free: &[FreePort]) -> String {
        let exported: FxHashMap<Wire, u32> = placed(buses, Bus::Export)
            .map(|(wire, low, _)| (wire, low))
            .collect();
        let mut text = String::new();
        for bus in [Bus::Import, Bus::Control] {
            for (wire, low, width) in placed(buses, bus) {
                let export = |signal, low| {
                    format!(
                        "{}[{} +: {width}]",
                        Bus::Export.port(),
                        exported[&Wire::Signal(signal)] + low
                    )
                };

                let source = match wire {
                    Wire::Signal(signal) => export(signal, 0),
                    Wire::Part { signal, low } => export(signal, low),
                    Wire::Site(site) => self
                        .additions
                        .repair
                        .map_or(String::new(), |(repair, _)| repair.choice_net(site)),
                    Wire::Symbol(symbol) => free[symbol].name.clone(),
                    _ => SAMPLE_PORT.to_owned(),
                };

                _ = write!(
                    text,
                    "\n  assign {}[{low} +: {width}] = {source};",
                    bus.port()
                );
            }
        }

        if placed(buses, Bus::Import).any(|(wire, ..)| matches!(wire, Wire::Part { .. }))
            || !exported.is_empty() && !buses.wires.contains_key(&Bus::Import)
        {
            _ = write!(
                text,
                "\n  wire rtlmon_unused_export = &{{1'b0, {}}};",
                Bus::Export.port()
            );
        }
        text
    }

    /// Writes an override in as the default, and stops elaboration if a parameter that monitors
    /// depend on changes.
    fn fix_parameter(&self, parameter: &TopParameter, edits: &mut Edits) {
        let syntax = self.design.syntax;
        let declarator = parameter.declarator;
        let literal = parameter
            .value
            .as_ref()
            .filter(|_| !parameter.ty.is_unpacked())
            .map(|value| match parameter.ty.shape {
                Shape::Real => format!("{:e}", f64::from_bits(value.to_u64().unwrap_or_default())),
                Shape::String => string(value),
                _ if parameter.ty.width == 32 && parameter.ty.signed && value.is_known() => {
                    value.to_int(true).to_string()
                }
                _ if parameter.ty.signed => format!("$signed({})", number(value)),
                _ => number(value),
            });

        if let Some(given) = parameter.given {
            let is_plain = matches!(parameter.ty.shape, Shape::Vector | Shape::Array { .. });
            let text = literal
                .clone()
                .filter(|_| is_plain)
                .unwrap_or_else(|| closed(&syntax.text(given)));
            match &declarator.value {
                Some(default) => edits.replace(default.at, text),
                None => edits.insert(declarator.at.end, &format!(" = {text}")),
            }
        }

        let differs = match (&parameter.value, literal) {
            _ if !parameter.matters || syntax.is_hidden(declarator.at.start) => return,
            (None, _) => format!("$bits({} ) != {}", declarator.name, parameter.ty.width),
            (_, Some(literal)) => format!("{} != {literal}", declarator.name),
            (_, None) => return,
        };
        let name = identifier(&declarator.name);
        let guard = format!(
            "\n  if ({differs}) begin : rtlmon_fixed_{name}\n    \
             rtlmon_run_gen_again_to_change_{name} u_error ();\n  end"
        );
        edits.insert(self.design.top().end, &guard);
    }
}
