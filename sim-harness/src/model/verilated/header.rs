//! Reads a model's ports from the header that Verilator generates.

use itertools::Itertools;
use regex::Captures;
use rtlmon_frontend::ast::Direction;

use super::patch::pattern;
use crate::ports::{PortInfo, Ports};

/// The name that Verilator made a C++ member of.
pub(super) fn demangle(member: &str) -> String {
    let unescape = |code: &Captures| {
        u8::from_str_radix(&code[1], 16).map_or(String::new(), |byte| char::from(byte).to_string())
    };
    pattern("__0([0-9A-Fa-f]{2})")
        .replace_all(member.trim_start_matches("__SYM__"), unescape)
        .into_owned()
}

/// The ports, by name. `declared` are the design's, which settle what the header leaves out: the
/// direction of an unpacked port, and the backslash of an escaped name.
pub fn read_ports(header: &str, declared: &[rtlmon_frontend::Port]) -> Ports {
    let by_macro = pattern(
        r"VL_(?<way>IN|OUT|INOUT)(?:8|16|64|W)?\(\(?&(?<member>\w+)\)?(?<sizes>[\[\]\d]*),(?<left>-?\d+),(?<right>-?\d+)",
    );
    let by_template = pattern(
        r"VlUnpacked<.*/\*(?<left>-?\d+):(?<right>-?\d+)\*/(?<sizes>[, \d>]*) &(?<member>\w+);",
    );
    let number = pattern(r"\d+");
    let members = by_macro
        .captures_iter(header)
        .chain(by_template.captures_iter(header));

    let mut ports = Vec::new();
    for found in members.sorted_by_key(|found| found["member"].to_owned()) {
        let member = &found["member"];
        let plain = if member.contains("__") {
            demangle(member)
        } else {
            member.to_owned()
        };
        let twin = declared
            .iter()
            .find(|port| port.name.strip_prefix('\\').unwrap_or(&port.name) == plain);
        let name = twin.map_or(plain, |port| port.name.to_string());
        let [left, right] = ["left", "right"].map(|group| found[group].parse::<i64>().unwrap_or(0));

        let sizes = number.find_iter(&found["sizes"]);
        let mut sizes = sizes
            .map(|size| 0..size.as_str().parse().unwrap_or(0))
            .collect_vec();
        let is_input = match found.name("way") {
            Some(way) => way.as_str() == "IN",
            None => {
                // A template has the innermost size first.
                sizes.reverse();
                twin.is_some_and(|port| port.direction == Direction::Input)
            }
        };

        for indices in sizes.into_iter().multi_cartesian_product() {
            let index = indices
                .iter()
                .map(|index: &usize| format!("[{index}]"))
                .join("");
            ports.push(PortInfo {
                name: format!("{name}{index}"),
                declared: name.clone(),
                member: format!("{member}{index}"),
                width: left.abs_diff(right) as u32 + 1,
                is_input,
            });
        }
    }

    Ports(ports.into())
}
