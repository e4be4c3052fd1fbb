//! The status block, which keeps what the monitors flag so that it can be read from a running chip.
//!
//! Monitors are grouped by clock. Each group records on its own clock, and is read a word at a time
//! by a handshake.

mod decode;
mod gate;

use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;
use rtlmon_frontend::{AssertionId, Design, Expr, PerAssertion, Schedule};
use rtlmon_support::{Diagnostic, Result};
use serde_json::{Value, json};

use crate::bus::concatenation;
use crate::library::instance;
use crate::probes::Probes;
use crate::repair::Chip;
use crate::{Bus, MonitorBits, Repair};
pub use decode::{Decoded, FirstFailure, MonitorStatus, RepairStatus, decode};
use gate::{Gate, any, input_resets, usual_reset};

/// Of the words. In layout 1, a clock recorded all its monitors or none, and none said whether it
/// had been enabled.
const LAYOUT: u32 = 2;
const HEADER_WORDS: usize = 4;
const DOMAIN_WORDS: usize = 3;
const REPAIR_WORDS: usize = 2;
const MAX_MONITORS: usize = 1 << 16;

#[derive(Debug, Clone, Copy)]
pub enum Interface {
    Axi,
    /// With the cycles of its clock in one bit.
    Uart(u32),
}

#[derive(Debug, Clone)]
pub struct StatusOptions {
    pub interface: Interface,
    /// The input of the top that clocks the UART, and monitors without a clock.
    pub clock: Option<String>,
    pub count_bits: u32,
}

struct Domain {
    name: String,
    /// The clock's text in the top, for its rising edge.
    clock: String,
    /// The cycles are counted from the end of the first time that any of these nets is 1.
    resets: Vec<String>,

    /// Those that can fail come first.
    monitors: Vec<AssertionId>,
    gates: IndexSet<Gate>,
    /// For each monitor, its position in `gates`.
    gate_of: Vec<Option<usize>>,
}

impl Domain {
    /// The text of its gates, and the connections that carry their outputs to its monitors.
    fn gates(&self, number: usize) -> (String, [(&'static str, String); 2]) {
        let net = |output: &str, gate: usize| format!("rtlmon_domain{number}_{output}{gate}");
        let outputs = ["armed", "was_enabled"];

        let mut text = String::new();
        for (position, gate) in self.gates.iter().enumerate() {
            let inputs = [
                ("clk", self.clock.clone()),
                ("reset", any(&self.resets)),
                ("disabled", any(&gate.disabled)),
                ("ticks", format!("!({})", any(&gate.stopped))),
            ];
            let connections = inputs
                .into_iter()
                .chain(outputs.map(|output| (output, net(output, position))));
            let name = format!("domain{number}_gate{position}");

            text += &format!(
                "\n\n  wire {};",
                outputs.map(|output| net(output, position)).join(", ")
            );
            text += &instance(
                "status_gate",
                &[("WAITS", u8::from(gate.waits).to_string())],
                &name,
                connections,
            );
        }

        let gather = |output: &'static str| {
            let runs = self
                .gate_of
                .iter()
                .rev()
                .dedup_with_count()
                .map(|(count, gate)| {
                    let bit = gate.map_or("1'b1".to_owned(), |gate| net(output, gate));
                    if count == 1 {
                        bit
                    } else {
                        format!("{{{count}{{{bit}}}}}")
                    }
                });
            (output, format!("{{{}}}", runs.format(", ")))
        };
        (text, outputs.map(gather))
    }
}

pub struct Status {
    options: StatusOptions,
    domains: Vec<Domain>,
    uart_clock: String,
    /// How many moves the design repairs itself with.
    moves: Option<usize>,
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
        let mut groups = IndexMap::<String, (String, Vec<AssertionId>)>::new();
        let mut unclocked = Vec::new();
        for (index, assertion) in design.assertions.iter_enumerated() {
            let Schedule::Clocked(clock) = assertion.schedule else {
                unclocked.push(index);
                continue;
            };

            let text = probes.rising_edge(design, clock);
            let name = design
                .describe(Schedule::Clocked(rtlmon_frontend::Clock {
                    enable: Expr::TRUE,
                    ..clock
                }))
                .unwrap_or_default();
            groups
                .entry(text)
                .or_insert((name, Vec::new()))
                .1
                .push(index);
        }

        let is_input = |clock: &&String| !clock.contains(&Bus::Probe.port());
        let own = options
            .clock
            .as_ref()
            .map(|clock| format!("{clock} "))
            .or(groups
                .keys()
                .find(is_input)
                .or(groups.keys().next())
                .cloned());

        let own = own.ok_or_else(|| {
            Diagnostic::new("the status block needs a clock")
                .help("name an input with --status-clock")
        })?;
        if !unclocked.is_empty() {
            groups
                .entry(own.clone())
                .or_insert((format!("posedge {}", own.trim()), Vec::new()))
                .1
                .extend(unclocked);
        }

        let anywhere = usual_reset(design, design.assertions.keys());
        let starts_itself = gate::start_from_initial_values(design);
        let domain = |(clock, (name, mut monitors)): (String, (String, Vec<AssertionId>))| {
            monitors.sort_by_key(|&index| design.assertions[index].kind.is_cover());
            let mut resets = input_resets(design, &monitors);
            // An input may come some time after power-up, or never.
            let has_input = !resets.is_empty();
            if !has_input {
                let usual = usual_reset(design, monitors.iter().copied()).or(anywhere);
                resets.extend(usual.map(|reset| reset.net(design, &mut probes)));
            }

            let mut gates = IndexSet::new();
            let gate_of = |&index: &AssertionId| {
                let gate = Gate::of(
                    design,
                    &design.assertions[index],
                    has_input && !starts_itself[index],
                    &mut probes,
                )?;
                Some(gates.insert_full(gate).0)
            };

            let gate_of = monitors.iter().map(gate_of).collect();
            Domain {
                name,
                clock,
                resets,
                monitors,
                gates,
                gate_of,
            }
        };
        let domains = groups.into_iter().map(domain).collect();
        Ok(Self {
            options,
            domains,
            uart_clock: own,
            moves: repair.map(|repair| repair.moves.len()),
            probes,
        })
    }

    /// Each domain with the address of its first word, and last the address after them all.
    fn bases(&self) -> Vec<usize> {
        let ends = self.domains.iter().scan(HEADER_WORDS, |next, domain| {
            *next += DOMAIN_WORDS + domain.monitors.len();
            Some(*next)
        });
        std::iter::once(HEADER_WORDS).chain(ends).collect()
    }

    fn repair_base(&self) -> usize {
        self.bases()[self.domains.len()]
    }

    fn words(&self) -> usize {
        self.repair_base() + self.moves.map_or(0, |moves| REPAIR_WORDS + moves)
    }

    /// Wide enough for one more than the last word.
    fn address_width(&self) -> u32 {
        self.words().ilog2() + 1
    }

    /// The interface's signals: whether each is an input, its width and its name.
    fn interface_signals(&self) -> Vec<(bool, u32, &'static str)> {
        let address = self.address_width() + 2;
        match self.options.interface {
            Interface::Uart(_) => vec![(false, 1, "tx")],
            Interface::Axi => [
                &[(true, 1, "aclk"), (true, 1, "aresetn")][..],
                &[
                    (true, address, "awaddr"),
                    (true, 1, "awvalid"),
                    (false, 1, "awready"),
                ],
                &[
                    (true, 32, "wdata"),
                    (true, 4, "wstrb"),
                    (true, 1, "wvalid"),
                    (false, 1, "wready"),
                ],
                &[
                    (false, 2, "bresp"),
                    (false, 1, "bvalid"),
                    (true, 1, "bready"),
                ],
                &[
                    (true, address, "araddr"),
                    (true, 1, "arvalid"),
                    (false, 1, "arready"),
                ],
                &[
                    (false, 32, "rdata"),
                    (false, 2, "rresp"),
                    (false, 1, "rvalid"),
                    (true, 1, "rready"),
                ],
            ]
            .concat(),
        }
    }

    fn interface_name(&self) -> &'static str {
        if matches!(self.options.interface, Interface::Axi) {
            "axi"
        } else {
            "uart"
        }
    }

    pub(crate) fn ports(&self) -> Vec<(bool, u32, String)> {
        let port = |(is_input, width, signal)| {
            (
                is_input,
                width,
                format!("rtlmon_{}_{signal}", self.interface_name()),
            )
        };
        self.interface_signals()
            .into_iter()
            .map(port)
            .chain([(false, 1, "rtlmon_trigger".to_owned())])
            .collect()
    }

    /// The block, as text for the end of the top.
    pub(crate) fn instances(
        &self,
        design: &Design,
        bits: &PerAssertion<MonitorBits>,
        chip: Option<&Chip>,
        build: u32,
    ) -> String {
        let count = self.domains.len() + usize::from(chip.is_some());
        let words = self.words();
        let width = self.address_width();
        let clock = if matches!(self.options.interface, Interface::Axi) {
            "rtlmon_axi_aclk"
        } else {
            self.uart_clock.trim()
        };

        let instance = |module: &str,
                        parameters: &[(&str, usize)],
                        name: &str,
                        connections: Vec<(&str, String)>| {
            let shared = [
                ("reading", "rtlmon_reading".to_owned()),
                ("address", "rtlmon_address".to_owned()),
            ];

            let text = |&(name, value): &(_, usize)| {
                (
                    name,
                    if name == "BUILD" {
                        format!("32'h{value:08x}")
                    } else {
                        value.to_string()
                    },
                )
            };

            let parameters = parameters
                .iter()
                .chain(&[("ADDRESS_W", width as usize)])
                .map(text)
                .collect_vec();
            instance(
                &format!("status_{module}"),
                &parameters,
                name,
                connections.into_iter().chain(shared),
            )
        };

        let answers = |index: usize| {
            [
                ("read_clk", clock.to_owned()),
                ("done", format!("rtlmon_domain_done[{index}]")),
                ("data", format!("rtlmon_domain_data[{} +: 32]", 32 * index)),
            ]
        };
        let answer = || {
            [
                ("done", "rtlmon_done".to_owned()),
                ("data", "rtlmon_data".to_owned()),
            ]
        };

        let mut text = format!(
            "\n\n  wire rtlmon_reading, rtlmon_done;\n  wire [{}:0] rtlmon_address;\n  wire [31:0] \
             rtlmon_data;\n  wire [{}:0] rtlmon_failed, rtlmon_domain_failed, \
             rtlmon_domain_done;\n  wire [{}:0] rtlmon_domain_data;\n  assign rtlmon_trigger = \
             |rtlmon_failed;",
            width - 1,
            count - 1,
            32 * count - 1
        );
        for (index, (domain, base)) in self.domains.iter().zip(self.bases()).enumerate() {
            let gather = |bit_of: &dyn Fn(&MonitorBits) -> Option<(Bus, u32)>| {
                concatenation(
                    domain
                        .monitors
                        .iter()
                        .map(|&monitor| bit_of(&bits[monitor])),
                )
            };

            let checked = domain
                .monitors
                .iter()
                .filter(|&&monitor| !design.assertions[monitor].kind.is_cover())
                .count();
            let parameters = [
                ("MONITORS", domain.monitors.len()),
                ("CHECKED", checked),
                ("COUNT_W", self.options.count_bits as usize),
                ("BASE", base),
            ];

            let connections = [
                ("clk", domain.clock.clone()),
                ("reset", any(&domain.resets)),
                ("fires", gather(&|bits| Some(bits.verdict()))),
                (
                    "overflows",
                    gather(&|bits| Some((Bus::Overflow, bits.on(Bus::Overflow)?))),
                ),
                ("failed", format!("rtlmon_failed[{index}]")),
                (
                    "failed_for_reader",
                    format!("rtlmon_domain_failed[{index}]"),
                ),
            ];

            let (gates, from_gates) = domain.gates(index);
            text += &gates;
            text += &instance(
                "domain",
                &parameters,
                &format!("domain{index}"),
                [&connections[..], &from_gates, &answers(index)].concat(),
            );
        }

        if let (Some(chip), Some(moves), index) = (chip, self.moves, self.domains.len()) {
            let nets = [
                ("clk", &*chip.clock_net),
                ("move", Repair::MOVE_PORT),
                ("scores", "rtlmon_repair_scores"),
                ("asked", "rtlmon_repair_shown"),
                ("penalty", "rtlmon_repair_penalty"),
            ];
            let connections = nets
                .map(|(port, net)| (port, net.to_owned()))
                .into_iter()
                .chain(answers(index))
                .collect();

            text += &instance(
                "repair",
                &[("MOVES", moves), ("BASE", self.repair_base())],
                "weights",
                connections,
            );
            text += &format!(
                "\n  assign {{rtlmon_failed[{index}], rtlmon_domain_failed[{index}]}} = 2'd0;"
            );
        }

        let joined = ["domain_failed", "domain_done", "domain_data"]
            .map(|port| (port, format!("rtlmon_{port}")));
        let parameters = [
            ("BUILD", build as usize),
            ("DOMAINS", count),
            ("WORDS", words),
        ];

        text += &instance(
            "map",
            &parameters,
            "map",
            [("clk", clock.to_owned())]
                .into_iter()
                .chain(joined)
                .chain(answer())
                .collect(),
        );

        let mut connections = self
            .interface_signals()
            .into_iter()
            .zip(self.ports())
            .map(|(signal, port)| (signal.2, port.2))
            .chain(answer())
            .collect_vec();

        let parameters = match self.options.interface {
            Interface::Axi => Vec::new(),
            Interface::Uart(cycles) => {
                connections.push(("clk", clock.to_owned()));
                vec![("WORDS", words), ("CYCLES_PER_BIT", cycles as usize)]
            }
        };
        text + &instance(self.interface_name(), &parameters, "reader", connections)
    }

    /// What [`decode`] needs to know.
    pub(crate) fn describe(&self, design: &Design, build: u32) -> Value {
        let domain = |(domain, base): (&Domain, usize)| {
            let monitors = domain
                .monitors
                .iter()
                .map(|&monitor| &design.assertions[monitor].name)
                .collect_vec();
            let waits = domain.gates.iter().any(|gate| gate.waits);
            json!({"clock": domain.name, "word": base, "waits_for_reset": waits, "monitors": monitors})
        };

        let domains = self
            .domains
            .iter()
            .zip(self.bases())
            .map(domain)
            .collect_vec();

        json!({
            "layout": LAYOUT,
            "interface": self.interface_name(),
            "build": format!("{build:08x}"),
            "words": self.words(),
            "count_bits": self.options.count_bits,
            "domains": domains,
            "repair_word": self.moves.map(|_| self.repair_base()),
        })
    }
}
