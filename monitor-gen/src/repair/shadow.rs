//! A shadow copy of one instance, which replays a failed round in hardware.
//!
//! A replay needs the round's starting state, which a copy that merely runs alongside loses as soon
//! as it falls behind. So the instance is split into its state and a [`Core`] with none. The core
//! is instantiated twice, and each register and memory becomes a module that serves both and can
//! hand the live state to the shadow.

use itertools::Itertools;
use rtlmon_frontend::ast::{Direction, Name};
use rtlmon_frontend::{
    AssertionId, Design, Elaborator, Expr, ScopeId, ScopeKind, Snippet, Syntax, TomlFile,
};
use rtlmon_support::{Place, Result};

use super::file::ShadowEntry;
use super::table::{cycles, optional};
use super::{Chip, Repair, Site};
use crate::Bus;
use crate::library::instance;

/// Marks the instance in a design that is attached without its core yet.
pub const SHADOWED_ATTRIBUTE: &str = "rtlmon_shadowed";
/// The module that takes the instance's place, and the one that is its core.
pub(crate) const SHADOWED_MODULE: &str = "rtlmon_shadowed";
pub const SHADOW_CORE: &str = "rtlmon_shadow_core";

/// The inputs of each cycle are kept in a RAM of the chip.
const MAX_CYCLES: u64 = 1 << 20;

/// An instance's logic without its state.
pub struct Core {
    /// The text of [`SHADOW_CORE`]. It has the instance's ports, and those that the registers and
    /// memories name.
    pub verilog: String,
    pub ports: Vec<CorePort>,
    /// The input that clocks all of the state, and whether on its rising edge.
    pub clock: (String, bool),
    pub registers: Vec<CoreRegister>,
    pub memories: Vec<CoreMemory>,
}

pub struct CorePort {
    pub name: String,
    pub is_input: bool,
    pub width: u32,
    pub is_signed: bool,
}

/// The core has the ports `NAME_d`, `NAME_enable` and `NAME_q` for it.
pub struct CoreRegister {
    pub name: String,
    /// Binary digits, with `x` where it has no initial value.
    pub initial: String,
    /// Whether it takes a memory's output, and so may be a part of a block RAM.
    pub follows_memory: bool,
}

/// The core has the ports `NAME_write`, `NAME_write_address`, `NAME_write_data`,
/// `NAME_read_address` and `NAME_read_data`.
pub struct CoreMemory {
    pub name: String,
    pub width: u32,
    pub address_width: u32,
    pub first_address: u64,
    pub depth: u64,
    pub reads: u32,
    /// The equal parts of a word that are written apart.
    pub lanes: u32,
    /// Binary digits, the first word last.
    pub initial: String,
}

pub(super) struct ParsedShadow {
    instance: (String, Place),
    cycles: Option<Snippet>,
    answer: Option<((String, Place), [Snippet; 2])>,
}

pub(super) struct Answer {
    port: String,
    pub when: Expr,
    pub expected: Vec<Expr>,
}

pub(crate) struct Shadow {
    pub instance: ScopeId,
    place: Place,
    cycles: u64,
    pub(super) answer: Option<Answer>,
    /// The instance's inputs, one of which is its clock.
    inputs: Vec<(Name, Expr)>,
}

impl ParsedShadow {
    pub fn new(file: &TomlFile, entry: &ShadowEntry, syntax: &mut Syntax) -> Result<Self> {
        let named = |name: &toml::Spanned<String>| (name.get_ref().clone(), file.place(name));
        let answer = match &entry.answer {
            Some(answer) => Some((
                named(&answer.port),
                [
                    file.snippet(syntax, &answer.when)?,
                    file.snippet(syntax, &answer.expected)?,
                ],
            )),
            None => None,
        };

        Ok(Self {
            instance: named(&entry.instance),
            cycles: optional(file, syntax, &entry.cycles)?,
            answer,
        })
    }

    /// The instance, which must hold every site.
    fn find(&self, design: &Design, sites: &[Site]) -> Result<ScopeId> {
        let (name, place) = &self.instance;
        let below_top = |scope| {
            design
                .path(scope)
                .split_once('.')
                .map(|parts| parts.1.to_owned())
        };
        let holds_all = |&scope: &ScopeId| {
            let mut instances = sites.iter().flat_map(|site| &site.instances);
            instances.all(|instance| design.ancestry(instance.0).contains(&scope))
        };

        let is_single = |&scope: &ScopeId| matches!(design[scope].kind, ScopeKind::Instance { site: Some(site), .. } if site.instance.dimensions.is_empty());
        let usable = design
            .ancestry(sites[0].instances[0].0)
            .filter(is_single)
            .filter(holds_all)
            .collect_vec();
        usable
            .iter()
            .copied()
            .find(|&scope| below_top(scope).as_ref() == Some(name))
            .ok_or_else(|| {
                let error = place.error(format!(
                    "`{name}` is not an instance below the top that holds every site"
                ));
                match usable.into_iter().filter_map(below_top).join("`, `") {
                    names if names.is_empty() => {
                        error.help("put the sites under one instance, or leave out [shadow]")
                    }
                    names => error.help(format!("these are: `{names}`")),
                }
            })
    }
}

impl Shadow {
    pub(super) fn new(
        parsed: &ParsedShadow,
        elaborator: &mut Elaborator,
        sites: &[Site],
        bound: u64,
    ) -> Result<Self> {
        let instance = parsed.find(elaborator.design(), sites)?;
        let place = parsed.instance.1.clone();
        let ports = elaborator.design().ports_of(instance);
        let named = |direction| {
            ports
                .iter()
                .filter(move |port| port.direction == direction)
                .map(|port| &port.name)
        };

        let mut answer = None;
        if let Some(((port, place), [when, expected])) = &parsed.answer {
            let unknown = || {
                place
                    .error(format!("`{}` has no output `{port}`", parsed.instance.0))
                    .suggest(port, named(Direction::Output))
            };

            let width = elaborator
                .port_of(
                    instance,
                    named(Direction::Output)
                        .find(|name| *name == port)
                        .ok_or_else(unknown)?,
                )?
                .ty
                .width;

            let value = elaborator.probe(*expected)?;
            if value.ty.width != width {
                return Err(place.error(format!(
                    "this has {width} bits, but `{}` has {}",
                    value.text, value.ty.width
                )));
            }

            answer = Some(Answer {
                port: port.clone(),
                when: elaborator.condition_at_top(*when)?,
                expected: elaborator.bits_of(value.expr),
            });
        }

        let cycles = parsed
            .cycles
            .map_or(Ok(bound), |snippet| cycles(elaborator, snippet))?;
        if cycles > MAX_CYCLES {
            return Err(place
                .error(format!(
                    "a shadow replays at most {MAX_CYCLES} cycles, not {cycles}"
                ))
                .help("set `cycles`"));
        }

        let inputs = named(Direction::Input)
            .filter_map(|name| Some((name.clone(), elaborator.port_of(instance, name).ok()?.expr)))
            .collect();
        Ok(Self {
            instance,
            place,
            cycles,
            answer,
            inputs,
        })
    }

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

    /// The text of [`SHADOWED_MODULE`]. The instance's [`Bus::Control`] carries the choices of
    /// `sites`, and its [`Bus::Fail`] the failures of `assertions`.
    pub fn module(
        &self,
        design: &Design,
        (repair, chip, core): (&Repair, &Chip, &Core),
        sites: &[usize],
        assertions: &[AssertionId],
    ) -> Result<String> {
        let clock = self
            .inputs
            .iter()
            .find(|input| input.0.trim_start_matches('\\') == core.clock.0);
        if clock.is_none_or(|input| {
            (design.alias(input.1), core.clock.1) != (chip.clock.signal, chip.clock.rising)
        }) {
            return Err(self.place.error(format!(
                "this instance's clock, `{}`, is not that of the assertions",
                core.clock.0
            )));
        }

        let judged = assertions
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

        let control = Bus::Control.port();
        let [to, from] = self.link_widths(repair);
        let is_logged =
            |port: &&CorePort| port.is_input && port.name != core.clock.0 && port.name != control;
        let logged = core.ports.iter().filter(is_logged).collect_vec();
        let link = [(true, to, Bus::ToShadow), (false, from, Bus::FromShadow)];
        let link = link.map(|(is_input, width, bus)| CorePort {
            name: bus.port(),
            is_input,
            width,
            is_signed: false,
        });

        let declare = |port: &CorePort| {
            format!(
                "{}[{}:0]",
                if port.is_signed { "signed " } else { "" },
                port.width - 1
            )
        };

        let header = core.ports.iter().chain(&link).map(|port| {
            format!(
                "\n    {} wire {} {}",
                if port.is_input { "input " } else { "output" },
                declare(port),
                escaped(&port.name)
            )
        });

        let mut text = format!("module {SHADOWED_MODULE} ({}\n);", header.format(","));
        let twin = |name: &str| escaped(&format!("rtlmon_twin_{name}"));
        let twins = core.ports.iter().filter(|port| port.name != core.clock.0);
        text.extend(
            twins
                .clone()
                .map(|port| format!("\n  wire {} {};", declare(port), twin(&port.name))),
        );

        let outputs = twins
            .filter(|port| !port.is_input)
            .map(|port| twin(&port.name));
        text += &format!(
            "\n  wire rtlmon_unused = &{{1'b0, {}}};",
            outputs.format(", ")
        );

        let clock = format!(
            "{}{}",
            if core.clock.1 { "" } else { "!" },
            escaped(&core.clock.0)
        );
        let sweep = core
            .memories
            .iter()
            .map(|memory| memory.depth)
            .max()
            .unwrap_or(1);

        text += &format!(
            "\n  wire rtlmon_clearing, rtlmon_saving, rtlmon_logging, rtlmon_copying, \
             rtlmon_loading, rtlmon_running;\n  wire [31:0] rtlmon_sweep;\n  wire [{}:0] \
             rtlmon_trial;\n  wire rtlmon_unused_phases = &{{1'b0, rtlmon_clearing, \
             rtlmon_logging, rtlmon_copying, rtlmon_running, rtlmon_sweep}};{}\n  wire [{}:0] \
             rtlmon_choices = rtlmon_choices_of(rtlmon_trial);\n  assign {} = {{{}}};",
            repair.move_width() - 1,
            repair.choices_function(),
            repair.choices_width() - 1,
            twin(&control),
            sites
                .iter()
                .rev()
                .map(|&site| repair.choice_net(site))
                .format(", "),
        );

        // A bit is added, since an instance may have no input but its clock.
        let inputs = |name: &dyn Fn(&str) -> String, spare: &str| {
            format!(
                "{{{}{spare}}}",
                logged.iter().map(|port| name(&port.name) + ", ").format("")
            )
        };
        let failures = judged
            .iter()
            .map(|bit| format!("{}[{bit}] || ", twin(&Bus::Fail.port())))
            .join("")
            + "1'b0";

        let parameters = [
            ("MOVES", repair.moves.len() as u64),
            (
                "INPUT_W",
                logged.iter().map(|port| u64::from(port.width)).sum::<u64>() + 1,
            ),
            ("ANSWER_W", self.answer_width().into()),
            ("HAS_ANSWER", self.answer.is_some().into()),
            ("CYCLES", self.cycles),
            ("SWEEP", sweep),
        ];

        let connections = [
            ("clk", clock.clone()),
            ("link", Bus::ToShadow.port()),
            ("result", Bus::FromShadow.port()),
            ("live_inputs", inputs(&escaped, "1'b0")),
            ("replayed_inputs", inputs(&twin, "rtlmon_unused_input")),
            (
                "answer",
                self.answer
                    .as_ref()
                    .map_or("1'b0".to_owned(), |answer| twin(&answer.port)),
            ),
            ("failure", failures),
        ];

        let phases = shared(&[
            "trial", "clearing", "saving", "logging", "copying", "loading", "running", "sweep",
        ]);
        text += "\n  wire rtlmon_unused_input;";
        text += &instance(
            "shadow",
            &parameters.map(|(name, value)| (name, value.to_string())),
            "shadow",
            connections.into_iter().chain(phases),
        );

        let nets = state(core, &clock, &mut text);
        for side in ["live", "shadow"] {
            let outer = |name: &str| {
                if side == "live" || name == core.clock.0 {
                    escaped(name)
                } else {
                    twin(name)
                }
            };

            let ports = core
                .ports
                .iter()
                .map(|port| (escaped(&port.name), outer(&port.name)));
            let connections = ports.chain(
                nets.iter()
                    .map(|net| (net.clone(), format!("{net}_{side}"))),
            );
            text += &instance("shadow_core", &[], &format!("{side}_core"), connections);
        }

        Ok(text + "\nendmodule\n")
    }
}

fn escaped(name: &str) -> String {
    if crate::verilog::identifier(name) == name {
        name.to_owned()
    } else {
        format!("\\{name} ")
    }
}

fn shared(names: &'static [&'static str]) -> impl Iterator<Item = (&'static str, String)> {
    names.iter().map(|&name| (name, format!("rtlmon_{name}")))
}

/// Adds the registers and memories to the text, and gives the core's ports for them.
fn state(core: &Core, clock: &str, text: &mut String) -> Vec<String> {
    let mut nets = Vec::new();
    let mut add =
        |module: &str, name: &str, parameters: &[(&str, String)], ports: &[(&str, u32)], phases| {
            let mut connections = vec![("clk".to_owned(), clock.to_owned())];
            connections.extend(shared(phases).map(|(port, net)| (port.to_owned(), net)));
            *text += "\n";

            for (port, width) in ports {
                *text += &format!(
                    "\n  wire [{}:0] {name}_{port}_live, {name}_{port}_shadow;",
                    width - 1
                );
                connections.extend(
                    ["live", "shadow"]
                        .map(|side| (format!("{side}_{port}"), format!("{name}_{port}_{side}"))),
                );
                nets.push(format!("{name}_{port}"));
            }

            *text += &instance(
                module,
                parameters,
                name.trim_start_matches("rtlmon_"),
                connections,
            );
        };

    let literal = |digits: &str| format!("{}'b{digits}", digits.len());
    for register in &core.registers {
        let width = register.initial.len() as u32;
        let parameters = [
            ("WIDTH", width.to_string()),
            ("INITIAL", literal(&register.initial)),
            (
                "FOLLOWS_MEMORY",
                u8::from(register.follows_memory).to_string(),
            ),
        ];

        add(
            "shadow_register",
            &register.name,
            &parameters,
            &[("d", width), ("enable", 1), ("q", width)],
            &["saving", "loading"],
        );
    }

    for memory in &core.memories {
        let CoreMemory {
            width,
            address_width,
            reads,
            lanes,
            ..
        } = *memory;

        let sizes = [
            ("WIDTH", width.into()),
            ("ADDRESS_W", address_width.into()),
            ("FIRST", memory.first_address),
            ("DEPTH", memory.depth),
            ("READS", reads.into()),
            ("LANES", lanes.into()),
        ];

        let words = memory
            .initial
            .as_bytes()
            .chunks(1_024)
            .map(|digits| literal(&String::from_utf8_lossy(digits)));

        let initial = memory
            .initial
            .contains('1')
            .then(|| ("INITIAL", format!("{{{}}}", words.format(",\n      "))));
        let parameters = sizes
            .map(|(name, size)| (name, size.to_string()))
            .into_iter()
            .chain(initial)
            .collect_vec();

        let ports = [
            ("write", lanes),
            ("write_address", address_width),
            ("write_data", width),
            ("read_address", reads * address_width),
            ("read_data", reads * width),
        ];

        add(
            "shadow_memory",
            &memory.name,
            &parameters,
            &ports,
            &["clearing", "logging", "copying", "running", "sweep"],
        );
    }

    nets
}
