//! What a module costs on an iCE40.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;
use rayon::prelude::*;
use rtlmon_frontend::Design;
use rtlmon_monitor_gen::{Options, Standalone, monitor_support};
use rtlmon_support::Result;
use rtlmon_support::tool::WorkDirectory;
use serde_json::Value;

use crate::yosys::{self, elements, members, read_json};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Cost {
    /// A logic cell is a lookup table and a flip-flop. The two share one if the table drives only
    /// that flip-flop.
    pub cells: u64,
    pub rams: u64,
}

fn bits(value: &Value) -> impl Iterator<Item = u64> {
    elements(value).iter().filter_map(Value::as_u64)
}

/// Counts a module of Yosys's JSON.
fn count(module: &Value) -> Cost {
    let cells = || members(&module["cells"]).map(|(_, cell)| cell);
    let is = |cell: &Value, kind: &str| {
        cell["type"]
            .as_str()
            .is_some_and(|own| own.starts_with(kind))
    };

    let mut loads: HashMap<u64, Vec<bool>> = HashMap::new();
    for cell in cells() {
        for (port, nets) in members(&cell["connections"])
            .filter(|(port, _)| cell["port_directions"][*port] == "input")
        {
            bits(nets).for_each(|net| {
                loads
                    .entry(net)
                    .or_default()
                    .push(is(cell, "SB_DFF") && port == "D")
            });
        }
    }

    let outputs = members(&module["ports"]).filter(|(_, port)| port["direction"] == "output");
    outputs
        .flat_map(|(_, port)| bits(&port["bits"]))
        .for_each(|net| loads.entry(net).or_default().push(false));
    let is_packed = |table: &Value| {
        bits(&table["connections"]["O"])
            .all(|net| loads.get(&net).is_some_and(|loads| loads == &[true]))
    };
    let takes_cell = |cell: &&Value| is(cell, "SB_DFF") || is(cell, "SB_LUT4") && !is_packed(cell);
    Cost {
        cells: cells().filter(takes_cell).count() as u64,
        rams: cells().filter(|cell| is(cell, "SB_RAM")).count() as u64,
    }
}

/// Synthesizes some Verilog by itself.
pub fn cost_of(verilog: &str, top: &str) -> Result<Cost> {
    let work = WorkDirectory::new()?;
    work.write("design.v", verilog)?;
    yosys::run(
        &work,
        &format!("read_verilog -sv design.v; synth_ice40 -top {top} -json netlist.json"),
    )?;
    Ok(count(
        &read_json::<Value>(&work, "netlist.json")?["modules"][top],
    ))
}

/// Each assertion's monitor by itself. Together they cost less, since they share.
pub fn monitor_costs(design: &Design, options: Options) -> Result<Vec<Cost>> {
    let text = |index| {
        let monitor = Standalone::new(design, index, options, false)?;
        Ok((!monitor.inputs.is_empty()).then(|| monitor.module("monitor")))
    };
    let texts: Vec<Option<String>> = design
        .assertions
        .keys()
        .collect_vec()
        .into_par_iter()
        .map(text)
        .collect::<Result<_>>()?;

    let distinct: HashSet<&String> = texts.iter().flatten().collect();
    let support = monitor_support();
    let cost = |text| Ok((text, cost_of(&format!("{text}{support}"), "monitor")?));
    let costs: HashMap<_, _> = distinct.into_par_iter().map(cost).collect::<Result<_>>()?;
    Ok(texts
        .iter()
        .map(|text| {
            text.as_ref()
                .map_or(Cost { cells: 0, rams: 0 }, |text| costs[text])
        })
        .collect())
}
