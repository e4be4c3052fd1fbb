//! Splits the instance that a repair table shadows into its state and the logic around it.
//!
//! Yosys flattens it. Its flip-flops and memories are then cut out of the netlist, and what they
//! touched becomes ports.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use itertools::Itertools;
use rtlmon_frontend::Design;
use rtlmon_monitor_gen::{
    Additions, Attached, Chooser, Core, CoreMemory, CorePort, CoreRegister, Options, Repair,
    SHADOW_CORE, SHADOWED_ATTRIBUTE, Status, attach,
};
use rtlmon_support::tool::WorkDirectory;
use rtlmon_support::{Diagnostic, Result};
use serde_json::{Map, Value, json};

use crate::source::Source;
use crate::yosys::{self, Hdl, Reader, elements, members, quoted, read_json};

/// Resets become logic, and a memory with several write ports becomes flip-flops, so that two kinds
/// of state remain.
const FLATTEN: &str = "\
    hierarchy; proc; flatten; setattr -unset keep; opt -nosdff; wreduce; async2sync\n\
    memory_share -nowiden; opt -nosdff; memory_collect; \
    memory_map t:$mem_v2 r:WR_PORTS>1 %i; opt -nosdff\n\
    dffunmap -srst-only; opt_clean -purge";

/// The design as it goes on a chip: with its monitors and, if it has a table, repairing itself.
/// `directory` has the files that it reads.
pub fn attach_for_chip(
    design: &Design,
    directory: &Path,
    options: Options,
    repair: Option<&Repair>,
    status: Option<&Status>,
) -> Result<Attached, Vec<Diagnostic>> {
    let attach_with = |core| {
        attach(
            design,
            options,
            Additions {
                repair: repair.map(|repair| (repair, Chooser::Chip(core))),
                status,
                ..Additions::default()
            },
        )
    };

    // With all else in place, the instance has the added ports that it will have in the end.
    let unshadowed = attach_with(None)?;
    if !repair.is_some_and(Repair::needs_shadow) {
        return Ok(unshadowed);
    }
    let hdl = Hdl {
        files: &unshadowed.files,
        top: &design.top().name,
        directory,
    };
    let core = split(&hdl).map_err(|error| error.context("cannot build the shadow"))?;
    attach_with(Some(&core))
}

fn split(design: &Hdl) -> Result<Core> {
    yosys::require_slang("Yosys's own reader may misread the design")?;
    let work = WorkDirectory::new()?;
    let choose =
        format!("setattr -mod -unset top\nsetattr -mod -set top 1 a:{SHADOWED_ATTRIBUTE} %M");
    let script = format!(
        "{choose}\n{FLATTEN}\nwrite_json {}",
        quoted(&work, "flat.json")
    );

    design.run(&work, Reader::Slang("--best-effort-hierarchy"), "", &script)?;

    let flat: Value = read_json(&work, "flat.json")?;
    let mut modules = members(&flat["modules"]);
    let (name, module) = modules
        .find(|(_, module)| !module["attributes"]["top"].is_null())
        .ok_or_else(|| Diagnostic::new("synthesis does not see the instance"))?;
    let (mut core, logic) = Cutter::new(module)?.cut()?;

    // The instance may be connected by position. `read_slang` puts its path after the module's
    // name.
    let source = Source::new(design.files)?;
    let declared = source.ports_of(name.rsplit_once('$').map_or(name, |(module, _)| module));
    core.ports
        .sort_by_key(|port| declared.iter().position(|(name, _)| port.name == *name));
    for port in &mut core.ports {
        port.is_signed |= declared.contains(&(&port.name, true));
    }

    work.write(
        "core.json",
        json!({"modules": {SHADOW_CORE: logic}}).to_string(),
    )?;
    yosys::run(
        &work,
        "read_json core.json; opt_clean -purge; write_verilog -noattr core.v",
    )?;

    let text = work.read_text("core.v")?;
    let body = &text[text.find("module ").unwrap_or(0)..];
    core.verilog = format!(
        "// The logic of the shadowed instance, as Yosys flattened it.\n/* verilator lint_off \
         WIDTH */\n/* verilator lint_off UNUSED */\n/* verilator lint_off UNOPTFLAT */\n/* \
         verilator lint_off CASEOVERLAP */\n/* verilator lint_off VARHIDDEN */\n{body}"
    );
    Ok(core)
}

fn number(cell: &Value, parameter: &str) -> u64 {
    cell["parameters"][parameter]
        .as_str()
        .and_then(|digits| u64::from_str_radix(digits, 2).ok())
        .unwrap_or(0)
}

/// Whether a kind of cell is a black box, a latch or a flip-flop.
fn may_hold_state(kind: &str) -> bool {
    let is_storage = ["latch", "ff", "$sr"]
        .iter()
        .any(|part| kind.contains(part));
    !kind.starts_with('$') || is_storage && kind != "$tribuf"
}

/// Takes the state out of a module of Yosys's JSON.
struct Cutter<'m> {
    module: &'m Value,
    ports: Map<String, Value>,
    /// Each clock's net, and whether the state takes its rising edge.
    clocks: HashSet<(Option<u64>, bool)>,
    initial: HashMap<u64, char>,
}

impl<'m> Cutter<'m> {
    fn new(module: &'m Value) -> Result<Self> {
        if let Some((name, _)) =
            members(&module["ports"]).find(|(_, port)| port["direction"] == "inout")
        {
            return Err(Diagnostic::new(format!("`{name}` is an inout port")));
        }

        let digits = |net: &'m Value| {
            elements(&net["bits"]).iter().zip(
                net["attributes"]["init"]
                    .as_str()
                    .unwrap_or("")
                    .chars()
                    .rev(),
            )
        };

        let known = members(&module["netnames"])
            .flat_map(|(_, net)| digits(net))
            .filter(|(_, digit)| "01".contains(*digit));
        let initial = known
            .filter_map(|(bit, digit)| Some((bit.as_u64()?, digit)))
            .collect();
        Ok(Self {
            module,
            ports: module["ports"].as_object().cloned().unwrap_or_default(),
            clocks: HashSet::new(),
            initial,
        })
    }

    fn expose(&mut self, name: &str, outputs: &[(&str, &[Value])], input: (&str, &[Value])) {
        let ports = outputs
            .iter()
            .map(|port| (port, "output"))
            .chain([(&input, "input")]);
        self.ports.extend(ports.map(|((role, bits), direction)| {
            (
                format!("{name}_{role}"),
                json!({"direction": direction, "bits": bits}),
            )
        }));
    }

    fn register(
        &mut self,
        name: String,
        cell: &Value,
        read_data: &HashSet<u64>,
        logic: &mut Map<String, Value>,
    ) -> CoreRegister {
        let net = |port: &str| elements(&cell["connections"][port]);
        self.clocks
            .insert((net("CLK")[0].as_u64(), number(cell, "CLK_POLARITY") == 1));
        let mut enable = net("EN").first().cloned().unwrap_or("1".into());
        if !net("EN").is_empty() && number(cell, "EN_POLARITY") == 0 {
            // Yosys numbers nets from 2 up, so this one is free.
            let inverted = Value::from(i32::MAX as usize - logic.len());
            logic.insert(
                format!("${name}_not"),
                json!({"type": "$_NOT_", "connections": {"A": [enable], "Y": [inverted]}}),
            );
            enable = inverted;
        }

        self.expose(
            &name,
            &[("d", net("D")), ("enable", &[enable])],
            ("q", net("Q")),
        );

        let digit = |bit: &Value| {
            bit.as_u64()
                .and_then(|bit| self.initial.get(&bit))
                .copied()
                .unwrap_or('x')
        };

        let follows_memory = net("D")
            .iter()
            .any(|bit| bit.as_u64().is_some_and(|bit| read_data.contains(&bit)));
        CoreRegister {
            name,
            initial: net("Q").iter().rev().map(digit).collect(),
            follows_memory,
        }
    }

    fn memory(&mut self, name: String, cell: &Value) -> CoreMemory {
        let net = |port: &str| elements(&cell["connections"][port]);
        self.clocks.insert((
            net("WR_CLK")[0].as_u64(),
            number(cell, "WR_CLK_POLARITY") == 1,
        ));

        let enables = net("WR_EN");
        let is_whole = |size: &usize| {
            enables.len() % size == 0 && enables.chunks(*size).all(|lane| lane.iter().all_equal())
        };
        let lane_width = (1..=enables.len()).rev().find(is_whole).unwrap_or(1);
        let lanes = enables.iter().step_by(lane_width).cloned().collect_vec();
        let outputs = [
            ("write", &lanes[..]),
            ("write_address", net("WR_ADDR")),
            ("write_data", net("WR_DATA")),
            ("read_address", net("RD_ADDR")),
        ];

        self.expose(&name, &outputs, ("read_data", net("RD_DATA")));
        CoreMemory {
            name,
            width: number(cell, "WIDTH") as u32,
            address_width: number(cell, "ABITS") as u32,
            first_address: number(cell, "OFFSET"),
            depth: number(cell, "SIZE"),
            reads: number(cell, "RD_PORTS") as u32,
            lanes: lanes.len() as u32,
            // The live memory and its mirror must agree from the start.
            initial: cell["parameters"]["INIT"]
                .as_str()
                .unwrap_or("")
                .replace(['x', 'z'], "0"),
        }
    }

    /// The input that clocks all the state, if one does, and whether on its rising edge.
    fn clock(&self) -> Option<(String, bool)> {
        let &(net, is_rising) = self.clocks.iter().exactly_one().ok()?;
        let is_clock = |port: &Value| {
            port["direction"] == "input"
                && matches!(elements(&port["bits"]), [only] if only.as_u64() == net)
        };
        let (name, _) = members(&self.module["ports"]).find(|(_, port)| is_clock(port))?;
        Some((name.clone(), is_rising))
    }

    /// The core without its text, and the module of its logic.
    fn cut(mut self) -> Result<(Core, Value)> {
        let cells = members(&self.module["cells"]);
        let is_ram = |cell: &Value| cell["type"] == "$mem_v2" && number(cell, "WR_PORTS") > 0;
        let outputs = cells
            .filter(|(_, cell)| is_ram(cell))
            .flat_map(|(_, cell)| elements(&cell["connections"]["RD_DATA"]));
        let read_data = outputs.filter_map(Value::as_u64).collect();
        let mut registers = Vec::new();
        let mut memories = Vec::new();
        let mut logic = Map::new();
        for (name, cell) in members(&self.module["cells"]) {
            match cell["type"].as_str().unwrap_or("") {
                "$dff" | "$dffe" => registers.push(self.register(
                    format!("rtlmon_register{}", registers.len()),
                    cell,
                    &read_data,
                    &mut logic,
                )),
                _ if is_ram(cell) && number(cell, "WR_CLK_ENABLE") == 1 => {
                    memories.push(self.memory(format!("rtlmon_memory{}", memories.len()), cell))
                }
                kind if is_ram(cell) || may_hold_state(kind) => {
                    let place = cell["attributes"]["src"]
                        .as_str()
                        .and_then(|places| places.rsplit('|').next())
                        .unwrap_or(name);
                    return Err(Diagnostic::new(format!(
                        "the instance holds a latch or a black box, `{kind}` at {place}, whose \
                         state cannot be copied"
                    )));
                }
                _ => drop(logic.insert(name.clone(), cell.clone())),
            }
        }

        let clock = self.clock().ok_or_else(|| {
            Diagnostic::new("all of the instance's state must be on one edge of one of its inputs")
        })?;
        let port = |(name, port): (&String, &Value)| CorePort {
            name: name.clone(),
            is_input: port["direction"] == "input",
            width: elements(&port["bits"]).len() as u32,
            is_signed: port["signed"] == 1,
        };

        let ports = members(&self.module["ports"]).map(port).collect();
        Ok((
            Core {
                verilog: String::new(),
                ports,
                clock,
                registers,
                memories,
            },
            json!({"ports": self.ports, "cells": logic}),
        ))
    }
}
