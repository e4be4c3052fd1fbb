//! The module that takes a shadowed instance's place.
//!
//! It holds the core twice, once live and once as the shadow, a module for each register and memory
//! that serves both, and the controller that logs a round's inputs and replays them.

use itertools::Itertools;
use rtlmon_frontend::{AssertionId, Design};
use rtlmon_support::Result;

use super::chip::Chip;
use super::moves::Repair;
use super::shadow::Shadow;
use super::shadow_core::{Core, CoreMemory, CorePort, CoreRegister, SHADOWED_MODULE};
use crate::Bus;
use crate::verilog::identifier;
use crate::wiring::{Instance, Net, Parameter, Width, Wiring};

const SIDES: [&str; 2] = ["live", "shadow"];
/// The move that is being replayed.
const TRIAL: &str = "rtlmon_trial";
const SPARE_INPUT: &str = "rtlmon_unused_input";

/// What the buses of the shadowed instance carry, lowest bits first.
pub(crate) struct ShadowedBuses {
    /// The sites whose choices are on [`Bus::Control`].
    pub sites: Vec<usize>,
    /// The assertions whose failures are on [`Bus::Fail`].
    pub assertions: Vec<AssertionId>,
}

impl Shadow {
    /// The widths of [`Bus::ToShadow`] and [`Bus::FromShadow`].
    pub fn link_widths(&self, repair: &Repair) -> [u32; 2] {
        [
            self.answer_width() + 5 + repair.move_width(),
            1 + repair.moves.len() as u32,
        ]
    }

    fn answer_width(&self) -> u32 {
        self.answer
            .as_ref()
            .map_or(1, |answer| answer.expected.len() as u32)
    }

    /// The text of [`SHADOWED_MODULE`].
    pub fn module(
        &self,
        design: &Design,
        repair: &Repair,
        chip: &Chip,
        core: &Core,
        buses: &ShadowedBuses,
    ) -> Result<String> {
        self.check_clock(design, chip, core)?;
        let judged = buses
            .assertions
            .iter()
            .positions(|assertion| chip.judged.contains(assertion))
            .collect_vec();
        if judged.is_empty() && self.answer.is_none() {
            let error = self.place.error(
                "nothing would tell whether a replay fails, since this instance holds none of the \
                 properties",
            );
            return Err(error.help("give `answer = { port = ..., when = ..., expected = ... }`"));
        }

        let mut wiring = Wiring::default();
        declare_twins(core, &mut wiring);
        declare_phases(repair, &mut wiring);

        // The shadow runs under the move on trial.
        repair.declare_choices(TRIAL, &mut wiring);
        let choices = buses
            .sites
            .iter()
            .rev()
            .map(|&site| repair.choice_net(site));
        wiring.assign(twin(&Bus::Control.port()), Net::Concat(choices.collect()));

        wiring.wires(Width::Scalar, [SPARE_INPUT]);
        wiring.instance(self.controller(repair, core, &judged));
        add_cores(core, &mut wiring);
        Ok(format!(
            "{}{wiring}\nendmodule\n",
            self.header(repair, core)
        ))
    }

    fn check_clock(&self, design: &Design, chip: &Chip, core: &Core) -> Result<()> {
        let (name, is_rising) = &core.clock;
        let input = self
            .inputs
            .iter()
            .find(|input| input.0.trim_start_matches('\\') == name);
        let edge = input.map(|input| (design.alias(input.1), *is_rising));
        if edge == Some((chip.clock.signal, chip.clock.rising)) {
            return Ok(());
        }
        Err(self.place.error(format!(
            "this instance's clock, `{name}`, is not that of the assertions"
        )))
    }

    /// The instance's own ports, and the link to the learner.
    fn header(&self, repair: &Repair, core: &Core) -> String {
        let [to, from] = self.link_widths(repair);
        let link = [(true, to, Bus::ToShadow), (false, from, Bus::FromShadow)];
        let link = link.map(|(is_input, width, bus)| CorePort {
            name: bus.port(),
            is_input,
            width,
            is_signed: false,
        });

        let ports = core.ports.iter().chain(&link).map(|port| {
            let direction = if port.is_input { "input " } else { "output" };
            format!(
                "\n    {direction} wire {}{}",
                width_of(port),
                escaped(&port.name)
            )
        });
        format!("module {SHADOWED_MODULE} ({}\n);", ports.format(","))
    }

    /// `judged` are the bits of [`Bus::Fail`] that fail a replay.
    fn controller(&self, repair: &Repair, core: &Core, judged: &[usize]) -> Instance {
        let is_logged = |port: &&CorePort| {
            port.is_input && port.name != core.clock.0 && port.name != Bus::Control.port()
        };
        let logged = core.ports.iter().filter(is_logged).collect_vec();

        // A bit is added, since an instance may have no input but its clock.
        let input_width = logged.iter().map(|port| u64::from(port.width)).sum::<u64>() + 1;
        let inputs = |name: fn(&str) -> String, spare: Net| {
            let nets = logged.iter().map(|port| name(&port.name).into());
            Net::Concat(nets.chain([spare]).collect())
        };

        let failures = judged
            .iter()
            .map(|&bit| Net::bit(twin(&Bus::Fail.port()), bit));
        let answer = self.answer.as_ref().map(|answer| twin(&answer.port));
        let deepest = core.memories.iter().map(|memory| memory.depth).max();
        Instance::new("shadow", "shadow")
            .parameter("MOVES", repair.moves.len())
            .parameter("INPUT_W", input_width)
            .parameter("ANSWER_W", self.answer_width())
            .parameter("HAS_ANSWER", self.answer.is_some())
            .parameter("CYCLES", self.cycles)
            .parameter("SWEEP", deepest.unwrap_or(1))
            .connect("clk", clock_of(core))
            .connect("link", Bus::ToShadow.port())
            .connect("result", Bus::FromShadow.port())
            .connect("live_inputs", inputs(escaped, Net::LOW))
            .connect("replayed_inputs", inputs(twin, SPARE_INPUT.into()))
            .connect("answer", answer.map_or(Net::LOW, Net::from))
            .connect("failure", Net::Any(failures.chain([Net::LOW]).collect()))
            .connect("trial", TRIAL)
            .connect_by_name("rtlmon_", &PHASES)
            .connect("sweep", "rtlmon_sweep")
    }
}

/// The controller's outputs that tell the registers and memories what to do.
const PHASES: [&str; 6] = [
    "clearing", "saving", "logging", "copying", "loading", "running",
];
/// What only memories read of the controller.
const MEMORY_CONTROLS: [&str; 5] = ["clearing", "logging", "copying", "running", "sweep"];

fn escaped(name: &str) -> String {
    if identifier(name) == name {
        name.to_owned()
    } else {
        format!("\\{name} ")
    }
}

/// The shadow's wire for a port.
fn twin(name: &str) -> String {
    escaped(&format!("rtlmon_twin_{name}"))
}

fn width_of(port: &CorePort) -> Width {
    if port.is_signed {
        Width::Signed(port.width as usize)
    } else {
        Width::Bits(port.width as usize)
    }
}

fn clock_of(core: &Core) -> Net {
    let (name, is_rising) = &core.clock;
    Net::from(escaped(name)).negated_if(!is_rising)
}

fn declare_twins(core: &Core, wiring: &mut Wiring) {
    let ports = core.ports.iter().filter(|port| port.name != core.clock.0);
    for port in ports.clone() {
        wiring.wires(width_of(port), [twin(&port.name)]);
    }
    let outputs = ports.filter(|port| !port.is_input);
    wiring.sink("rtlmon_unused", outputs.map(|port| twin(&port.name)));
}

fn declare_phases(repair: &Repair, wiring: &mut Wiring) {
    let wire = |port: &str| format!("rtlmon_{port}");
    wiring.wires(Width::Scalar, PHASES.map(wire));
    wiring.wires(Width::Bits(32), [wire("sweep")]);
    wiring.wires(Width::Bits(repair.move_width() as usize), [TRIAL]);
    wiring.sink("rtlmon_unused_phases", MEMORY_CONTROLS.map(wire));
}

/// A register or a memory, which is not yet connected to the cores.
struct Storage<'c> {
    name: &'c str,
    instance: Instance,
    /// Each with its width. The instance has one for each side.
    ports: Vec<(&'static str, u32)>,
}

fn binary(digits: &str) -> String {
    format!("{}'b{digits}", digits.len())
}

impl<'c> Storage<'c> {
    fn register(register: &'c CoreRegister, clock: Net) -> Self {
        let width = register.initial.len() as u32;
        let instance = Instance::new(
            "shadow_register",
            register.name.trim_start_matches("rtlmon_"),
        )
        .parameter("WIDTH", width)
        .parameter("INITIAL", Parameter::Literal(binary(&register.initial)))
        .parameter("FOLLOWS_MEMORY", register.follows_memory)
        .connect("clk", clock)
        .connect_by_name("rtlmon_", &["saving", "loading"]);
        Self {
            name: &register.name,
            instance,
            ports: vec![("d", width), ("enable", 1), ("q", width)],
        }
    }

    fn memory(memory: &'c CoreMemory, clock: Net) -> Self {
        let mut instance =
            Instance::new("shadow_memory", memory.name.trim_start_matches("rtlmon_"))
                .parameter("WIDTH", memory.width)
                .parameter("ADDRESS_W", memory.address_width)
                .parameter("FIRST", memory.first_address)
                .parameter("DEPTH", memory.depth)
                .parameter("READS", memory.reads)
                .parameter("LANES", memory.lanes)
                .connect("clk", clock)
                .connect_by_name("rtlmon_", &MEMORY_CONTROLS);
        if memory.initial.contains('1') {
            let parts = memory.initial.as_bytes().chunks(1_024);
            let parts = parts.map(|digits| binary(&String::from_utf8_lossy(digits)));
            let initial = format!("{{{}}}", parts.format(",\n      "));
            instance = instance.parameter("INITIAL", Parameter::Literal(initial));
        }

        let ports = vec![
            ("write", memory.lanes),
            ("write_address", memory.address_width),
            ("write_data", memory.width),
            ("read_address", memory.reads * memory.address_width),
            ("read_data", memory.reads * memory.width),
        ];
        Self {
            name: &memory.name,
            instance,
            ports,
        }
    }
}

/// Adds the registers and memories, and the two cores around them.
fn add_cores(core: &Core, wiring: &mut Wiring) {
    let registers = core
        .registers
        .iter()
        .map(|register| Storage::register(register, clock_of(core)));
    let memories = core
        .memories
        .iter()
        .map(|memory| Storage::memory(memory, clock_of(core)));

    let mut state_ports = Vec::new();
    for Storage {
        name,
        mut instance,
        ports,
    } in registers.chain(memories)
    {
        wiring.blank_line();
        for (port, width) in ports {
            let wire = |side| format!("{name}_{port}_{side}");
            wiring.wires(Width::Bits(width as usize), SIDES.map(wire));
            for side in SIDES {
                instance = instance.connect(format!("{side}_{port}"), wire(side));
            }
            state_ports.push(format!("{name}_{port}"));
        }
        wiring.instance(instance);
    }

    for side in SIDES {
        let mut instance = Instance::new("shadow_core", format!("{side}_core"));
        for CorePort { name, .. } in &core.ports {
            let is_outer = side == "live" || *name == core.clock.0;
            instance = instance.connect(
                escaped(name),
                if is_outer { escaped(name) } else { twin(name) },
            );
        }
        for port in &state_ports {
            instance = instance.connect(port, format!("{port}_{side}"));
        }
        wiring.instance(instance);
    }
}
