//! The flags about the form of monitors.

use rtlmon_monitor_gen::{Detect, Family, Options};

use super::limit::number_or;

#[derive(Clone, Copy)]
pub struct RamFrom(Option<u32>);

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum DetectArgument {
    /// Flag exactly the cycles on which an attempt fails
    Every,
    /// Be exact up to the first failure since power-up or reset, in less logic
    First,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum FamilyArgument {
    Ice40,
    Ecp5,
    Xilinx,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Monitors")]
pub struct MonitorArguments {
    /// Which failures a monitor must flag
    #[arg(long, value_enum, default_value = "every")]
    detect: DetectArgument,
    /// Take delay lines of at least N cycles out of flip-flops [default: 256, or 32 on xilinx]
    #[arg(long, value_name = "N|never", value_parser = |text: &str| number_or(text, "never").map(RamFrom))]
    ram_from: Option<RamFrom>,
    /// The FPGA family to shape the logic for; delay lines go to block RAM, or on xilinx to
    /// shift-register LUTs
    #[arg(long, value_enum, default_value = "ice40")]
    family: FamilyArgument,
    /// Attempts with local variables that may be in flight [default: as many as the property needs,
    /// or 8]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    slots: Option<u32>,
}

impl MonitorArguments {
    pub fn options(&self) -> Options {
        let family = [Family::Ice40, Family::Ecp5, Family::Xilinx][self.family as usize];
        Options {
            detect: if self.detect == DetectArgument::First {
                Detect::First
            } else {
                Detect::Every
            },
            ram_from: self
                .ram_from
                .map_or(Some(family.usual_ram_from()), |given| given.0),
            family,
            slots: self.slots,
            optimize: true,
        }
    }

    /// The arguments that bear on verdicts, for a command that the user can run.
    pub fn as_words(&self) -> Vec<String> {
        let detect = (self.detect == DetectArgument::First).then(|| "--detect=first".to_owned());
        detect
            .into_iter()
            .chain(self.slots.map(|slots| format!("--slots={slots}")))
            .collect()
    }
}
