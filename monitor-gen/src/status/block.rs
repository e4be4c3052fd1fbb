//! What a design's status block holds, and at which addresses.

use itertools::Itertools;
use rtlmon_frontend::Design;
use rtlmon_support::{Diagnostic, Result, TiVec};
use serde_json::{Value, json};

use super::domain::{Domain, DomainId, domains};
use super::interface::Interface;
use super::words::{HEADER_WORDS, LAYOUT, REPAIR_WORDS};
use crate::Repair;
use crate::probes::Probes;
use crate::wiring::{AddedPort, Net};

const MAX_MONITORS: usize = 1 << 16;

/// An output of the top, which is high once anything has failed.
pub(super) const TRIGGER_PORT: &str = "rtlmon_trigger";

#[derive(Debug, Clone)]
pub struct StatusOptions {
    pub interface: Interface,
    /// The input of the top that clocks the UART, and monitors without a clock.
    pub clock: Option<String>,
    pub count_bits: u32,
}

pub struct Status {
    pub(super) options: StatusOptions,
    pub(super) domains: TiVec<DomainId, Domain>,
    pub(super) uart_clock: Net,
    /// How many moves the design repairs itself with.
    pub(super) moves: Option<usize>,
    pub(crate) probes: Probes,
}

impl Status {
    pub fn new(design: &Design, options: StatusOptions, repair: Option<&Repair>) -> Result<Self> {
        if design.assertions.len() > MAX_MONITORS {
            return Err(Diagnostic::new(format!(
                "a status block holds at most {MAX_MONITORS} monitors"
            )));
        }

        let inputs = design
            .top_ports()
            .into_iter()
            .map(|port| port.name)
            .collect_vec();

        if let Some(unknown) = options
            .clock
            .as_ref()
            .filter(|&clock| inputs.iter().all(|input| input != clock))
        {
            return Err(Diagnostic::new(format!(
                "`{}` has no port `{unknown}`",
                design.top().name
            ))
            .suggest(unknown, &inputs));
        }

        let mut probes = Probes::default();
        let (domains, uart_clock) = domains(design, options.clock.as_deref(), &mut probes)?;
        Ok(Self {
            options,
            domains,
            uart_clock,
            moves: repair.map(|repair| repair.moves.len()),
            probes,
        })
    }

    pub(super) fn repair_base(&self) -> usize {
        self.domains.last().map_or(HEADER_WORDS, Domain::end)
    }

    pub(super) fn words(&self) -> usize {
        self.repair_base() + self.moves.map_or(0, |moves| REPAIR_WORDS + moves)
    }

    /// Wide enough for one more than the last word.
    pub(super) fn address_width(&self) -> u32 {
        self.words().ilog2() + 1
    }

    /// What the block adds to the top.
    pub(crate) fn ports(&self) -> Vec<AddedPort> {
        let interface = self.options.interface;
        let signals = interface.signals(self.address_width()).into_iter();
        signals
            .map(|signal| AddedPort {
                name: interface.prefix() + &signal.name,
                ..signal
            })
            .chain([AddedPort::output(TRIGGER_PORT, 1)])
            .collect()
    }

    /// What [`decode`](crate::decode()) needs to know.
    pub(crate) fn describe(&self, design: &Design, build: u32) -> Value {
        let domain = |domain: &Domain| {
            let names = domain
                .assertions()
                .map(|index| &design.assertions[index].name);
            json!({
                "clock": domain.name,
                "word": domain.base,
                "waits_for_reset": domain.gates.iter().any(|gate| gate.waits),
                "monitors": names.collect_vec(),
            })
        };

        json!({
            "layout": LAYOUT,
            "interface": self.options.interface.name(),
            "build": format!("{build:08x}"),
            "words": self.words(),
            "count_bits": self.options.count_bits,
            "domains": self.domains.iter().map(domain).collect_vec(),
            "repair_word": self.moves.map(|_| self.repair_base()),
        })
    }
}
