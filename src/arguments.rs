//! The flags about monitors, the status block, reports and seeds, which several commands share.

use std::ops::RangeInclusive;
use std::path::PathBuf;

use rtlmon_frontend::Design;
use rtlmon_monitor_gen::{Detect, Family, Interface, Options, Repair, Status, StatusOptions};
use rtlmon_support::{Diagnostic, Result};

/// A number, or a word that stands for no limit.
fn number_or<T: std::str::FromStr>(text: &str, word: &str) -> Result<Option<T>, String> {
    (text != word)
        .then(|| {
            text.parse()
                .map_err(|_| format!("expected a number or `{word}`"))
        })
        .transpose()
}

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

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum InterfaceArgument {
    /// An AXI4-Lite slave with its own clock
    Axi,
    /// One output pin that repeats the status as text
    Uart,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Status block")]
pub struct StatusArguments {
    /// Add a block that records failures and covers, to be read by `rtlmon decode`
    #[arg(long, value_enum, requires_if("uart", "clock_mhz"))]
    status: Option<InterfaceArgument>,
    /// The input that clocks the UART [default: the first property's clock]
    #[arg(long, value_name = "PORT", requires = "status")]
    status_clock: Option<String>,
    /// That clock's frequency
    #[arg(long, value_name = "MHZ")]
    pub clock_mhz: Option<f64>,
    /// The UART's bits per second
    #[arg(long, default_value_t = 115_200)]
    baud: u32,
    /// The width of each monitor's saturating count
    #[arg(long, value_name = "N", default_value_t = 16, value_parser = clap::value_parser!(u32).range(1..=28))]
    count_bits: u32,
}

impl StatusArguments {
    pub fn status(&self, design: &Design, repair: Option<&Repair>) -> Result<Option<Status>> {
        let cycles = self.clock_mhz.unwrap_or(0.0) * 1e6 / f64::from(self.baud);
        let interface = match self.status {
            None => return Ok(None),
            Some(InterfaceArgument::Axi) => Interface::Axi,
            // A receiver bears about 2% of error.
            Some(InterfaceArgument::Uart)
                if (1.0..=65_536.0).contains(&cycles)
                    && (cycles.round() / cycles - 1.0).abs() < 0.02 =>
            {
                Interface::Uart(cycles.round() as u32)
            }
            Some(InterfaceArgument::Uart) => {
                let message = format!(
                    "a bit would take {cycles:.2} clock cycles, which is not near a whole number \
                     up to 65536"
                );
                return Err(Diagnostic::new(message).help("choose another --baud"));
            }
        };

        Status::new(
            design,
            StatusOptions {
                interface,
                clock: self.status_clock.clone(),
                count_bits: self.count_bits,
            },
            repair,
        )
        .map(Some)
    }
}

#[derive(clap::Args)]
pub struct ReportArguments {
    /// Print one JSON object in the place of the report
    #[arg(long)]
    pub json: bool,
    /// Also write one self-contained web page: summary, coverage, and a waveform of each failure
    #[arg(long, value_name = "FILE")]
    pub html: Option<PathBuf>,
    /// Also exit with 1 on a vacuous, uncovered or pending property, a run that is cut short, or a
    /// `unique` violation
    #[arg(long)]
    pub strict: bool,
    /// How many failures of each property to list
    #[arg(long, value_name = "N|all", default_value = "10", value_parser = |text: &str| number_or(text, "all").map(|most| most.unwrap_or(usize::MAX)))]
    pub max_failures: usize,
}

pub fn parse_seeds(text: &str) -> Result<RangeInclusive<u64>, &'static str> {
    let (first, last) = text.split_once("..").unwrap_or((text, text));
    let seeds = first
        .parse()
        .ok()
        .zip(last.trim_start_matches('=').parse().ok())
        .map(|(first, last)| first..=last);
    seeds
        .filter(|seeds| !seeds.is_empty())
        .ok_or("expected a seed such as 7, or a range such as 1..8")
}

pub fn show_seeds(seeds: &RangeInclusive<u64>) -> String {
    if seeds.start() == seeds.end() {
        format!("seed {}", seeds.start())
    } else {
        format!("seeds {}..{}", seeds.start(), seeds.end())
    }
}
