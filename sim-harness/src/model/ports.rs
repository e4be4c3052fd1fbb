//! A model's ports.

use super::Port;

#[derive(Debug, Clone)]
pub struct PortInfo {
    /// An unpacked port's elements are ports of their own, named with their indices from 0.
    pub name: String,
    /// The name as the design declares it, without those indices.
    pub declared: String,
    /// The member of the C++ class.
    pub(super) member: String,
    pub width: u32,
    pub is_input: bool,
}

impl PortInfo {
    /// Whether it is an input that is the design's own, or that stands for a value which the design
    /// leaves open.
    pub fn takes_stimulus(&self) -> bool {
        self.is_input
            && (!self.name.starts_with("rtlmon_")
                || self.name.starts_with(rtlmon_monitor_gen::FREE_PREFIX))
    }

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
    ports
        .into_iter()
        .flat_map(|port| (0..all[port.0].words()).map(move |index| (port, index)))
        .collect()
}
