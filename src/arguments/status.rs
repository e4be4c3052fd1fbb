//! The flags about the status block.

use rtlmon_frontend::Design;
use rtlmon_monitor_gen::{Interface, Repair, Status, StatusOptions};
use rtlmon_support::{Diagnostic, Result};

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
