//! A model's ports, read from the header that Verilator generates.

use itertools::Itertools;
use regex::Captures;

use super::Port;
use super::generated::pattern;

#[derive(Debug, Clone)]
pub struct PortInfo {
    pub name: String,
    /// The member of the C++ class.
    pub(super) member: String,
    pub width: u32,
    pub is_input: bool,
}

impl PortInfo {
    pub fn words(&self) -> usize {
        self.width.div_ceil(64) as usize
    }

    /// The size of the C++ type that holds it.
    pub(super) fn bytes(&self) -> usize {
        if self.width <= 64 {
            self.width.div_ceil(8).next_power_of_two() as usize
        } else {
            self.width.div_ceil(32) as usize * 4
        }
    }
}

pub fn find_port(all: &[PortInfo], name: &str) -> Option<Port> {
    all.iter().position(|port| port.name == name).map(Port)
}

/// Each word of some ports.
pub fn words_of(all: &[PortInfo], ports: impl IntoIterator<Item = Port>) -> Vec<(Port, usize)> {
    ports.into_iter().flat_map(|port| (0..all[port.0].words()).map(move |index| (port, index))).collect()
}

/// The ports, by name. An unpacked port's elements are ports of their own, named with their indices from 0.
/// `is_input` is asked of those whose direction the header leaves out.
pub(super) fn read_ports(header: &str, is_input: impl Fn(&str) -> bool) -> Vec<PortInfo> {
    let by_macro = pattern(
        r"VL_(?<way>IN|OUT|INOUT)(?:8|16|64|W)?\(\(?&(?<member>\w+)\)?(?<sizes>[\[\]\d]*),(?<left>-?\d+),(?<right>-?\d+)",
    );
    let by_template = pattern(r"VlUnpacked<.*/\*(?<left>-?\d+):(?<right>-?\d+)\*/(?<sizes>[, \d>]*) &(?<member>\w+);");
    let (escape, number) = (pattern("__0([0-9A-Fa-f]{2})"), pattern(r"\d+"));
    let unescape =
        |code: &Captures| u8::from_str_radix(&code[1], 16).map_or(String::new(), |byte| char::from(byte).to_string());
    let mut ports = Vec::new();
    for found in by_macro
        .captures_iter(header)
        .chain(by_template.captures_iter(header))
        .sorted_by_key(|found| found["member"].to_owned())
    {
        let [left, right] = ["left", "right"].map(|group| found[group].parse::<i64>().unwrap_or(0));
        let name = escape.replace_all(found["member"].trim_start_matches("__SYM__"), unescape);
        let mut sizes =
            number.find_iter(&found["sizes"]).map(|size| 0..size.as_str().parse().unwrap_or(0)).collect_vec();
        // A template has the innermost size first.
        let is_input = found.name("way").map(|way| way.as_str() == "IN").unwrap_or_else(|| {
            sizes.reverse();
            is_input(&name)
        });
        for indices in sizes.into_iter().multi_cartesian_product() {
            let index = indices.iter().map(|index: &usize| format!("[{index}]")).join("");
            let (name, member) = (format!("{name}{index}"), format!("{}{index}", &found["member"]));
            ports.push(PortInfo { name, member, width: left.abs_diff(right) as u32 + 1, is_input });
        }
    }
    ports
}
