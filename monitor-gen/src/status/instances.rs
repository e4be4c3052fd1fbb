//! The status block as instances in the top.
//!
//! The reader puts an address on a bus that all share. Each domain, and the learner, answers for
//! its own words. The map joins their answers, and answers for the header itself.

use itertools::Itertools;
use rtlmon_frontend::{Design, PerAssertion};

use super::block::{Status, TRIGGER_PORT};
use super::domain::{Domain, DomainId, GateId};
use super::interface::Interface;
use crate::bus::concatenation;
use crate::repair::Chip;
use crate::wiring::{Instance, Net, Operator, Parameter, Width, Wiring};
use crate::{Bus, MonitorBits, Repair};

/// Each has a bit for each domain, but for the data, which has a word. `FAILED` is on the domain's
/// clock, and the others are on the reader's.
const FAILED: &str = "rtlmon_failed";
const DOMAIN_FAILED: &str = "rtlmon_domain_failed";
const DOMAIN_DONE: &str = "rtlmon_domain_done";
const DOMAIN_DATA: &str = "rtlmon_domain_data";
const WORD: usize = 32;

/// A gate's outputs, and the inputs of a domain that they drive.
const GATE_OUTPUTS: [&str; 2] = ["armed", "was_enabled"];

impl Status {
    /// The block, for the end of the top. `build` is the number by which a reading is matched with
    /// its `monitors.json`.
    pub(crate) fn wiring(
        &self,
        design: &Design,
        bits: &PerAssertion<MonitorBits>,
        chip: Option<&Chip>,
        build: u32,
    ) -> Wiring {
        let count = self.domains.len() + usize::from(chip.is_some());
        let mut wiring = Wiring::default();
        wiring.blank_line();
        wiring.wires(Width::Scalar, ["rtlmon_reading", "rtlmon_done"]);
        wiring.wires(
            Width::Bits(self.address_width() as usize),
            ["rtlmon_address"],
        );
        wiring.wires(Width::Bits(WORD), ["rtlmon_data"]);
        wiring.wires(Width::Bits(count), [FAILED, DOMAIN_FAILED, DOMAIN_DONE]);
        wiring.wires(Width::Bits(WORD * count), [DOMAIN_DATA]);
        wiring.assign(TRIGGER_PORT, Net::from(FAILED).under(Operator::ReduceOr));

        for (id, domain) in self.domains.iter_enumerated() {
            add_gates(id, domain, &mut wiring);
            wiring.instance(self.recorder(id, design, bits));
        }

        if let Some((chip, moves)) = chip.zip(self.moves) {
            let id = self.domains.next_key();
            wiring.instance(self.weights(id, chip, moves));
            let failures = [FAILED, DOMAIN_FAILED].map(|name| Net::bit(name, id.index()));
            wiring.assign(Net::Concat(failures.into()), Net::zero(2));
        }

        wiring.instance(self.map(count, build));
        wiring.instance(self.reader());
        wiring
    }

    fn read_clock(&self) -> Net {
        match self.options.interface {
            Interface::Axi => "rtlmon_axi_aclk".into(),
            Interface::Uart(_) => self.uart_clock.clone(),
        }
    }

    fn on_address_bus(&self, instance: Instance) -> Instance {
        instance
            .parameter("ADDRESS_W", self.address_width())
            .connect_by_name("rtlmon_", &["reading", "address"])
    }

    /// Connects an instance that holds some of the words to the map.
    fn answering(&self, id: DomainId, instance: Instance) -> Instance {
        let instance = instance
            .connect("read_clk", self.read_clock())
            .connect("done", Net::bit(DOMAIN_DONE, id.index()))
            .connect("data", Net::slice(DOMAIN_DATA, WORD * id.index(), WORD));
        self.on_address_bus(instance)
    }

    /// Counts the firings of a domain's monitors, and keeps its first failure.
    fn recorder(
        &self,
        id: DomainId,
        design: &Design,
        bits: &PerAssertion<MonitorBits>,
    ) -> Instance {
        let domain = &self.domains[id];
        let checked = domain
            .assertions()
            .filter(|&index| !design.assertions[index].kind.is_cover());
        let fires = domain.assertions().map(|index| Some(bits[index].verdict()));
        let overflows = domain
            .assertions()
            .map(|index| Some((Bus::Overflow, bits[index].on(Bus::Overflow)?)));

        let mut instance = Instance::new("status_domain", format!("domain{}", id.index()))
            .parameter("MONITORS", domain.monitors.len())
            .parameter("CHECKED", checked.count())
            .parameter("COUNT_W", self.options.count_bits)
            .parameter("BASE", domain.base)
            .connect("clk", domain.clock.clone())
            .connect("reset", Net::Any(domain.resets.clone()))
            .connect("fires", concatenation(fires))
            .connect("overflows", concatenation(overflows))
            .connect("failed", Net::bit(FAILED, id.index()))
            .connect("failed_for_reader", Net::bit(DOMAIN_FAILED, id.index()));
        for output in GATE_OUTPUTS {
            instance = instance.connect(output, from_gates(id, domain, output));
        }
        self.answering(id, instance)
    }

    /// Shows what the learner has learned.
    fn weights(&self, id: DomainId, chip: &Chip, moves: usize) -> Instance {
        let instance = Instance::new("status_repair", "weights")
            .parameter("MOVES", moves)
            .parameter("BASE", self.repair_base())
            .connect("clk", chip.clock_net.clone())
            .connect("move", Repair::MOVE_PORT)
            .connect("scores", Chip::SCORES)
            .connect("asked", Chip::SHOWN)
            .connect("penalty", Chip::PENALTY);
        self.answering(id, instance)
    }

    fn map(&self, domains: usize, build: u32) -> Instance {
        let instance = Instance::new("status_map", "map")
            .parameter("BUILD", Parameter::Word(build))
            .parameter("DOMAINS", domains)
            .parameter("WORDS", self.words())
            .connect("clk", self.read_clock())
            .connect("domain_failed", DOMAIN_FAILED)
            .connect("domain_done", DOMAIN_DONE)
            .connect("domain_data", DOMAIN_DATA)
            .connect_by_name("rtlmon_", &["done", "data"]);
        self.on_address_bus(instance)
    }

    fn reader(&self) -> Instance {
        let interface = self.options.interface;
        let signals = interface.signals(self.address_width());
        let signals = signals.iter().map(|signal| &*signal.name).collect_vec();
        let instance = Instance::new(format!("status_{}", interface.name()), "reader")
            .connect_by_name(&interface.prefix(), &signals)
            .connect_by_name("rtlmon_", &["done", "data"]);

        self.on_address_bus(match interface {
            Interface::Axi => instance,
            Interface::Uart(cycles_per_bit) => instance
                .parameter("WORDS", self.words())
                .parameter("CYCLES_PER_BIT", cycles_per_bit)
                .connect("clk", self.read_clock()),
        })
    }
}

fn gate_wire(domain: DomainId, gate: GateId, output: &str) -> String {
    format!("rtlmon_domain{}_{output}{}", domain.index(), gate.index())
}

fn add_gates(id: DomainId, domain: &Domain, wiring: &mut Wiring) {
    for (gate_id, gate) in domain.gates.iter_enumerated() {
        let wire = |output| gate_wire(id, gate_id, output);
        let name = format!("domain{}_gate{}", id.index(), gate_id.index());
        let mut instance = Instance::new("status_gate", name)
            .parameter("WAITS", gate.waits)
            .connect("clk", domain.clock.clone())
            .connect("reset", Net::Any(domain.resets.clone()))
            .connect("disabled", Net::Any(gate.disabled.clone()))
            .connect(
                "ticks",
                Net::Any(gate.stopped.clone())
                    .grouped()
                    .under(Operator::Not),
            );
        for output in GATE_OUTPUTS {
            instance = instance.connect(output, wire(output));
        }

        wiring.blank_line();
        wiring.wires(Width::Scalar, GATE_OUTPUTS.map(wire));
        wiring.instance(instance);
    }
}

/// For each of a domain's monitors, an output of its gate, or 1 if it has none.
fn from_gates(id: DomainId, domain: &Domain, output: &str) -> Net {
    let gates = domain.monitors.iter().rev().map(|&(_, gate)| gate);
    let runs = gates.dedup_with_count().map(|(count, gate)| {
        let bit = gate.map_or(Net::HIGH, |gate| gate_wire(id, gate, output).into());
        if count == 1 {
            bit
        } else {
            Net::Repeat(count, bit.into())
        }
    });
    Net::Concat(runs.collect())
}
