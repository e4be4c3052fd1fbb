//! What all runs of one model share.

use itertools::Itertools;
use rtlmon_frontend::{AssertionId, Design, Expr, Schedule};
use rtlmon_monitor_gen::{AWAKE_PORT, Attached, Bus, SAMPLE_PORT};
use rtlmon_support::{Diagnostic, Result};

use super::monitors::{Domain, Monitors, Trigger, Wiring};
use crate::bench::{Plan, asynchronous_inputs};
use crate::model::{Library, ShortCuts};
use crate::ports::{Port, Ports};
use crate::stimulus::{Assumption, Program, Random, Steering};

/// The expressions that a model shows on its probe port, a bit each.
pub(crate) struct Probes {
    pub bits: Vec<Expr>,
    first_hint: u32,
}

#[derive(Clone, Copy)]
pub(crate) struct Clock {
    pub port: Port,
    /// In picoseconds.
    pub half_period: u64,
}

/// How a run may go about its work.
#[derive(Clone, Copy)]
pub(crate) struct Mode {
    pub short_cuts: ShortCuts,
    /// Whether each cycle is first tried on a second model, where an assumption calls for that.
    pub looks_ahead: bool,
}

/// It borrows nothing from the design, so it may outlive it.
pub(crate) struct Engine {
    pub library: Library,
    pub program: Program,
    pub steering: Steering,
    pub monitors: Monitors,
    pub clocks: Vec<Clock>,
    /// The inputs that a stimulus sets.
    pub data_inputs: Vec<Port>,
    /// The assumptions that read no input, which earlier inputs can leave no way to meet.
    pub(super) foreseen: Vec<AssertionId>,
    /// The inputs that set or clear with no clock, each with its active level.
    pub(super) asynchronous: Vec<(Port, bool)>,
    pub(super) probe: Option<Port>,
    pub(super) sample: Option<Port>,
    pub(super) awake: Option<Port>,
    /// Everything ticks on the rising edge of the only clock.
    pub is_simple: bool,
    /// The design makes its own clock, with delays.
    pub(super) is_timed: bool,
    /// The picoseconds in a unit of a waveform's time.
    pub time_unit: u64,
}

impl Probes {
    /// A search's own come first. The engine's follow: clocks that the design makes, `iff`
    /// conditions, and what hints read.
    pub fn new(design: &Design, plan: &Plan, of_search: &[Expr]) -> Self {
        let mut of_clocks = Vec::new();
        for assertion in &design.assertions {
            if let Schedule::Clocked(clock) = assertion.schedule {
                let is_derived = plan.driven_clock(design, clock).is_none();
                of_clocks.extend((clock.enable != Expr::TRUE).then_some(clock.enable));
                of_clocks.extend(is_derived.then(|| design.alias(clock.signal)));
            }
        }

        let mut bits = of_search.to_vec();
        bits.extend(of_clocks.into_iter().unique());
        let first_hint = bits.len() as u32;
        bits.extend_from_slice(&plan.hints.bits);
        Self { bits, first_hint }
    }
}

impl From<ShortCuts> for Mode {
    fn from(short_cuts: ShortCuts) -> Self {
        Self {
            short_cuts,
            looks_ahead: short_cuts.checkpoints,
        }
    }
}

/// Each assumption that limits the inputs, with those of `inputs` that it reads.
fn assumptions(
    design: &Design,
    attached: &Attached,
    ports: &Ports,
    inputs: &[Port],
) -> Vec<Assumption> {
    let assumption = |assertion: AssertionId| {
        let origins = design.origins(design.assertions[assertion].property.exprs());
        let nets = origins
            .into_iter()
            .filter_map(|signal| design.free_net(signal))
            .collect_vec();

        let own = nets.iter().map(|&net| &*design.drivers()[net].name);
        let added = attached.free.iter().filter(|port| nets.contains(&port.net));
        let names = own.chain(added.map(|port| &*port.name)).collect_vec();
        let read = inputs
            .iter()
            .filter(|&&port| names.contains(&&*ports[port].declared));
        Assumption {
            assertion,
            inputs: read.copied().collect(),
        }
    };
    let constraints = design
        .assertions
        .keys()
        .filter(|&index| design.is_constraint(index));
    constraints.map(assumption).collect()
}

/// Whether the assertions need no more than the rising edges of the first clock.
fn need_one_edge(monitors: &Monitors) -> bool {
    let is_plain = |domain: &Domain| {
        matches!(
            domain.trigger,
            Trigger::Driven(0, true) | Trigger::Once | Trigger::Final
        ) && domain.enable.is_none()
    };
    monitors
        .domains
        .iter()
        .any(|domain| domain.trigger.is_clocked())
        && monitors.domains.iter().all(is_plain)
}

impl Engine {
    /// `library` is the model of `attached`, which shows `probes`.
    pub fn new(
        design: &Design,
        plan: &Plan,
        attached: &Attached,
        probes: &Probes,
        library: Library,
    ) -> Result<Self> {
        let ports = &library.ports;
        let clocks = plan.clocks.iter().filter_map(|clock| {
            Some(Clock {
                port: ports.find(&clock.port)?,
                half_period: clock.half_period,
            })
        });
        let clocks = clocks.collect_vec();
        let is_data = |&port: &Port| {
            ports[port].takes_stimulus() && clocks.iter().all(|clock| clock.port != port)
        };
        let data_inputs = ports.keys().filter(is_data).collect_vec();

        let program = Program::new(plan, ports, &attached.free)?;
        let assumptions = assumptions(design, attached, ports, &data_inputs);
        let probe = ports.find(&Bus::Probe.port());
        let steering = Steering::new(
            &program,
            ports,
            &assumptions,
            plan.hints.clone(),
            (probe, probes.first_hint),
        );
        let monitors = Wiring {
            design,
            plan,
            attached,
            ports,
            probes: &probes.bits,
            steering: &steering,
        }
        .monitors();

        let foreseen = assumptions
            .iter()
            .filter(|assumption| assumption.inputs.is_empty());
        let asynchronous = asynchronous_inputs(design).into_iter();
        let is_in_nanoseconds =
            !plan.is_timed && clocks.iter().all(|clock| clock.half_period % 1_000 == 0);
        Ok(Self {
            foreseen: foreseen.map(|assumption| assumption.assertion).collect(),
            asynchronous: asynchronous
                .filter_map(|input| Some((ports.find(&input.port)?, input.is_high)))
                .collect(),
            probe,
            sample: ports.find(SAMPLE_PORT),
            awake: ports.find(AWAKE_PORT),
            is_simple: clocks.len() == 1 && !attached.delays_latches && need_one_edge(&monitors),
            is_timed: plan.is_timed,
            time_unit: if is_in_nanoseconds { 1_000 } else { 1 },
            library,
            program,
            steering,
            monitors,
            clocks,
            data_inputs,
        })
    }

    pub fn ports(&self) -> &Ports {
        &self.library.ports
    }

    /// The bench's stimulus for a seed.
    pub fn random(&self, seed: u64) -> Random<'_> {
        Random::new(&self.program, &self.steering, seed)
    }

    pub fn check_can_save(&self, mode: Mode) -> Result<()> {
        let cause = match self.library.short_cuts.checkpoints {
            _ if mode.short_cuts.checkpoints => return Ok(()),
            true => "a run that goes on from a checkpoint differs from one that does not",
            false => "it uses DPI, files, delays, classes or queues",
        };
        Err(Diagnostic::new(format!(
            "this design cannot be rolled back: {cause}"
        )))
    }

    /// The short cuts that the model's code and the design's clocks allow.
    pub fn offered_short_cuts(&self) -> ShortCuts {
        let allowed = self.library.short_cuts;
        ShortCuts {
            clocking: allowed.clocking && self.is_simple,
            ..allowed
        }
    }
}
