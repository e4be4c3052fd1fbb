//! A model's ports, read from the header that Verilator generates. Every version writes them alike.

use regex::{Captures, Regex};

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

/// An unpacked port's elements are ports of their own, named with their index from 0.
pub(super) fn read_ports(header: &str) -> Vec<PortInfo> {
    let packed = r"VL_(IN|OUT|INOUT)(?:8|16|64|W)?\(\(?&(\w+)\)?(?:\[(\d+)\])?,(-?\d+),(-?\d+)";
    let declaration = Regex::new(packed).expect("valid");
    let escape = Regex::new("__0([0-9A-Fa-f]{2})").expect("valid");
    let unescape =
        |code: &Captures| u8::from_str_radix(&code[1], 16).map_or(String::new(), |byte| char::from(byte).to_string());
    let mut ports = Vec::new();
    for found in declaration.captures_iter(header) {
        let [left, right] = [4, 5].map(|group| found[group].parse::<i64>().unwrap_or(0));
        let name = escape.replace_all(found[2].trim_start_matches("__SYM__"), unescape);
        let count = found.get(3).and_then(|count| count.as_str().parse::<usize>().ok());
        for index in count.map_or(vec![String::new()], |count| (0..count).map(|index| format!("[{index}]")).collect()) {
            let (name, member) = (format!("{name}{index}"), format!("{}{index}", &found[2]));
            ports.push(PortInfo { name, member, width: left.abs_diff(right) as u32 + 1, is_input: &found[1] == "IN" });
        }
    }
    ports
}
