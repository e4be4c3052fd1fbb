//! A plan's stimulus, tied to the ports of a model. It is the same for every seed.

use itertools::Itertools;
use rtlmon_frontend::ast::Name;
use rtlmon_monitor_gen::FreePort;
use rtlmon_support::{Diagnostic, Result, TiVec};

use super::input::{ActiveBits, FreeInput};
use super::side::SideSignals;
use super::tape::Track;
use crate::bench::{Distribution, Plan, SetupStep, Stream, axis_prefix};
use crate::ports::{Port, PortValues, Ports, mask};

pub(super) struct Reset {
    port: Port,
    is_active_high: bool,
    cycles: u64,
}

pub(crate) struct Program {
    resets: Vec<Reset>,
    pub(super) reset_cycles: u64,
    /// The data inputs that a reset holds, with their values.
    held: Vec<(Port, u64)>,
    pub(super) reset_chance: u64,
    /// The inputs that are drawn on each cycle.
    pub(super) varying: Vec<FreeInput>,
    /// Those that keep one value for a whole run.
    pub(super) fixed: Vec<FreeInput>,
    /// Those that go with the beats of a stream.
    pub(super) side: Vec<FreeInput>,
    pub(super) setup: Vec<SetupStep<Port>>,
    pub(super) streams: Vec<(Stream<Port>, SideSignals)>,
    pub(super) widths: TiVec<Port, u32>,
    /// One for the inputs that vary, and then one for each stream.
    pub tracks: Vec<Track>,
}

fn port_named(ports: &Ports, name: &Name) -> Result<Port> {
    let unfit = || {
        Diagnostic::new(format!(
            "the port `{name}` has a type that `sim` cannot drive"
        ))
    };
    ports.find(name).ok_or_else(unfit)
}

/// The inputs that are no clock, no reset, and none of a stream's own.
fn free_inputs(plan: &Plan, ports: &Ports, added: &[FreePort]) -> Result<Vec<FreeInput>> {
    let in_streams = plan.streams.iter().flat_map(|stream| {
        itertools::chain!([&stream.valid, &stream.data], &stream.last, &stream.keep)
    });
    let taken = in_streams.chain(plan.timing_ports()).collect_vec();

    // A side signal may be under `[inputs]` too, which then gives its values.
    let stated = plan.inputs.iter().map(|(name, _)| name).collect_vec();
    let sides = plan
        .streams
        .iter()
        .flat_map(|stream| &stream.side)
        .collect_vec();
    for others in [stated, sides] {
        if let Some(twice) = taken.iter().chain(&others).duplicates().next() {
            return Err(Diagnostic::new(format!(
                "the bench drives `{twice}` in two ways"
            )));
        }
    }

    let free = ports
        .iter_enumerated()
        .filter(|(_, info)| info.takes_stimulus() && taken.iter().all(|name| **name != info.name));
    let free = free.map(|(port, info)| FreeInput {
        port,
        width: info.width,
        stated: plan.stated(&info.name).cloned(),
        is_constant: added
            .iter()
            .any(|added| added.is_constant && added.name == info.name),
        clearing: ActiveBits::of(&plan.clears, &info.name),
    });
    Ok(free.collect())
}

fn setup_step(step: &SetupStep<Name>, ports: &Ports) -> Result<SetupStep<Port>> {
    let until = step.until.as_ref();
    let until = until
        .map(|(name, place)| port_named(ports, name).map(|port| (port, place.clone())))
        .transpose()?;
    let drive =
        |(name, value): &(Name, Distribution)| Ok((port_named(ports, name)?, value.clone()));
    Ok(SetupStep {
        drives: step.drives.iter().map(drive).collect::<Result<_>>()?,
        until,
    })
}

/// `side` has the side signals of all streams.
fn stream(
    named: &Stream<Name>,
    ports: &Ports,
    side: &[FreeInput],
) -> Result<(Stream<Port>, SideSignals)> {
    let optional = |name: &Option<Name>| {
        name.as_ref()
            .map(|name| port_named(ports, name))
            .transpose()
    };
    let is_own = |input: &&FreeInput| {
        named
            .side
            .iter()
            .any(|name| *name == ports[input.port].declared)
    };
    let side = side.iter().filter(is_own).cloned().collect_vec();
    let stream = Stream {
        valid: port_named(ports, &named.valid)?,
        data: port_named(ports, &named.data)?,
        ready: optional(&named.ready)?,
        last: optional(&named.last)?,
        keep: optional(&named.keep)?,
        side: side.iter().map(|input| input.port).collect(),
        traffic: named.traffic.clone(),
    };

    let strobe = side.iter().position(|input| {
        let fits_keep = stream
            .keep
            .is_some_and(|keep| ports[keep].width == input.width);
        fits_keep
            && input.stated.is_none()
            && axis_prefix(&ports[input.port].name, "tstrb").is_some()
    });
    Ok((stream, SideSignals::new(side, strobe)))
}

fn tracks(
    varying: &[FreeInput],
    streams: &[(Stream<Port>, SideSignals)],
    ports: &Ports,
) -> Vec<Track> {
    let track = |taped: Vec<Port>, handshake| Track {
        words: ports.words_of(taped.iter().copied()),
        ports: taped,
        handshake,
    };
    let free = track(varying.iter().map(|input| input.port).collect(), None);
    let streams = streams.iter().map(|(stream, _)| {
        let handshake = stream.ready.map(|ready| (stream.valid, ready));
        track(stream.inputs().copied().collect(), handshake)
    });
    std::iter::once(free).chain(streams).collect()
}

impl Program {
    /// `added` are the ports that stand for values which the design leaves open.
    pub fn new(plan: &Plan, ports: &Ports, added: &[FreePort]) -> Result<Self> {
        let is_fixed = |input: &FreeInput| {
            input.is_constant || matches!(input.stated, Some(Distribution::Exactly(_)))
        };
        let is_side = |input: &FreeInput| {
            let mut names = plan.streams.iter().flat_map(|stream| &stream.side);
            names.any(|name| *name == ports[input.port].declared)
        };
        let free = free_inputs(plan, ports, added)?;
        let (fixed, others): (Vec<_>, Vec<_>) = free.into_iter().partition(is_fixed);
        let (side, varying): (Vec<_>, Vec<_>) = others.into_iter().partition(is_side);

        let resets = plan.resets.iter().map(|reset| {
            Ok(Reset {
                port: port_named(ports, &reset.port)?,
                is_active_high: reset.is_active_high,
                cycles: reset.cycles,
            })
        });
        let resets = resets.collect::<Result<_>>()?;
        let held = plan.held.iter().map(|held| &held.port).unique();
        let held = held.map(|name| {
            Ok((
                port_named(ports, name)?,
                ActiveBits::of(&plan.held, name).high,
            ))
        });
        let held = held.collect::<Result<_>>()?;

        let setup = plan
            .setup
            .iter()
            .map(|step| setup_step(step, ports))
            .try_collect()?;
        let streams: Vec<_> = plan
            .streams
            .iter()
            .map(|named| stream(named, ports, &side))
            .try_collect()?;
        Ok(Self {
            tracks: tracks(&varying, &streams, ports),
            resets,
            reset_cycles: plan.reset_cycles,
            held,
            reset_chance: plan.reset_chance,
            varying,
            fixed,
            side,
            setup,
            streams,
            widths: ports.iter().map(|port| port.width).collect(),
        })
    }

    pub(super) fn free_inputs(&self) -> impl Iterator<Item = &FreeInput> {
        itertools::chain!(&self.varying, &self.fixed, &self.side)
    }

    /// The ports of `anyconst` values.
    pub fn symbolic_constants(&self) -> impl Iterator<Item = Port> {
        let constants = self.fixed.iter().filter(|input| input.is_constant);
        constants.map(|input| input.port)
    }

    pub fn reset_cycles(&self) -> u64 {
        self.reset_cycles
    }

    /// The values of the resets on a cycle since one began, and of the inputs that it holds for as
    /// long as it does.
    pub fn start_levels(&self, age: u64) -> impl Iterator<Item = (Port, u64)> {
        let resets = self.resets.iter().map(move |reset| {
            let is_high = reset.is_active_high == (age < reset.cycles);
            (reset.port, if is_high { u64::MAX } else { 0 })
        });
        let held = self
            .held
            .iter()
            .copied()
            .filter(move |_| age < self.reset_cycles);
        resets
            .chain(held)
            .map(|(port, value)| (port, value & mask(self.widths[port])))
    }

    /// What no tape changes: the resets, inactive, and the bench's constants.
    pub fn steady(&self) -> Vec<(Port, u64)> {
        let constant = |input: &FreeInput| {
            let value = input.stated.as_ref()?.extremes()[0];
            Some((input.port, value & mask(input.width)))
        };
        let constants = self.fixed.iter().filter_map(constant);
        self.start_levels(u64::MAX).chain(constants).collect()
    }

    pub fn is_in_reset(&self, ports: &impl PortValues) -> bool {
        self.resets
            .iter()
            .any(|reset| ports.bit(reset.port, 0) == reset.is_active_high)
    }
}
