//! A design with its monitors, compiled and ready to run.

use indexmap::IndexMap;
use itertools::Itertools;
use rtlmon_automata::{Status, Verdict};
use rtlmon_frontend::{AssertionId, Design, Expr, PerAssertion, Schedule};
use rtlmon_monitor_gen::{
    AWAKE_PORT, Additions, Attached, Bus, Chooser, Options, Repair, SAMPLE_PORT, attach,
};
use rtlmon_support::{Diagnostic, Result};

use crate::Plan;
use crate::model::{
    BatchLayout, Build, LayOut, Library, Port, PortInfo, Surroundings, likely_memory_files,
};
use crate::stimulus::Program;

/// Verilator leaves larger arrays out of a waveform unless it is told otherwise.
const USUAL_TRACED_ARRAY: u64 = 32;

/// What makes a group of assertions tick.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Trigger {
    /// One of the plan's clocks, and whether on its rising edge.
    Driven(usize, bool),
    /// A clock that the design makes, by its bit among the probes.
    Derived(u32, bool),
    /// Every settled state.
    Continuous,
    /// Only the first settled state.
    Once,
    Final,
}

/// Some bits of one bus: for each word that has any, its index and their mask.
pub(crate) struct Bits {
    pub port: Port,
    pub words: Vec<(usize, u64)>,
    /// The assertion of each bit of the bus.
    pub owners: Vec<AssertionId>,
}

pub(crate) struct Domain {
    pub trigger: Trigger,
    /// The probe bit of the clock's `iff` condition.
    pub enable: Option<u32>,
    /// The names of its clock in a window's header.
    pub names: Vec<String>,
    /// Failures and cover hits.
    pub fires: Vec<Bits>,
    pub overflows: Vec<Bits>,
    pub engages: Vec<Bits>,
    /// The assumptions that steer the inputs.
    pub constraints: Vec<Bits>,
}

pub struct Simulator<'d, 'a> {
    pub(crate) design: &'d Design<'a>,
    pub(crate) plan: &'d Plan,
    pub(crate) attached: Attached,
    /// Of the attached design, its plusargs and its memory files.
    design_text: blake3::Hash,
    pub(crate) library: Library,
    pub(crate) program: Program,
    /// Each clock's port and half period.
    pub(crate) clocks: Vec<(Port, u64)>,
    pub(crate) domains: Vec<Domain>,
    /// For each assumption that steers, the free inputs that it reads.
    pub(crate) steered: IndexMap<AssertionId, Vec<usize>>,
    /// Those of them that read no input, which earlier inputs can leave no way to meet.
    pub(crate) foreseen: Vec<AssertionId>,
    /// The words of the steered inputs.
    pub(crate) steered_words: Vec<(Port, usize)>,
    /// Each word of an output that tells of an assertion, with the mask of those bits.
    pub(crate) watched: Vec<(Port, usize, u64)>,
    /// The first domain that has a clock, or else the first of all.
    pub(crate) main_domain: usize,
    pub(crate) first_hint_probe: u32,
    pub(crate) probe: Option<Port>,
    pub(crate) nonvacuous: Option<Port>,
    pub(crate) sample: Option<Port>,
    pub(crate) awake: Option<Port>,
    /// The inputs that set or clear with no clock, each with its active level.
    pub(crate) asynchronous: Vec<(Port, bool)>,
    /// Everything ticks on the rising edge of the only clock.
    pub(crate) is_simple: bool,
    /// Whether a short cut is left unused, because it disagreed with `eval()`.
    pub has_disagreed: bool,
    /// The picoseconds in a unit of a waveform's time.
    pub(crate) time_unit: u64,
}

impl<'d, 'a> Simulator<'d, 'a> {
    /// `on_build` is called if the model is not in the cache.
    pub fn new(
        design: &'d Design<'a>,
        plan: &'d Plan,
        options: Options,
        repair: Option<&'d Repair>,
        on_build: impl FnOnce(),
    ) -> Result<Self, Vec<Diagnostic>> {
        let clocks = design.assertions.iter().filter_map(|assertion| {
            if let Schedule::Clocked(clock) = assertion.schedule {
                Some(clock)
            } else {
                None
            }
        });

        let watched = clocks.flat_map(|clock| {
            [
                Some(clock.enable).filter(|&enable| enable != Expr::TRUE),
                plan.driven_clock(design, clock)
                    .is_none()
                    .then(|| design.alias(clock.signal)),
            ]
        });

        let probes = [
            repair.map(crate::repair::probes).unwrap_or_default(),
            watched.flatten().unique().collect(),
            plan.hints.bits.clone(),
        ]
        .concat();

        let repair = repair.map(|repair| (repair, Chooser::Host));
        let attached = attach(
            design,
            options,
            Additions {
                repair,
                status: None,
                simulation: Some(&probes),
            },
        )?;

        let mut hasher = blake3::Hasher::new();
        attached
            .files
            .iter()
            .for_each(|file| _ = hasher.update(file.text.as_bytes()));
        hasher.update(
            design
                .syntax
                .sources
                .plusargs
                .iter()
                .map(|plusarg| format!("+{plusarg}\0"))
                .join("")
                .as_bytes(),
        );

        for path in plan
            .memory_files
            .iter()
            .chain(&likely_memory_files(design, &plan.directory))
        {
            hasher.update(&std::fs::read(path).map_err(Diagnostic::io("read", path))?);
        }

        let design_text = hasher.finalize();
        Ok(Self::compile(
            design,
            plan,
            (attached, design_text),
            &probes,
            on_build,
        )?)
    }

    fn compile(
        design: &'d Design<'a>,
        plan: &'d Plan,
        (attached, design_text): (Attached, blake3::Hash),
        probes: &[Expr],
        on_build: impl FnOnce(),
    ) -> Result<Self> {
        let flags = vec![
            "--trace-max-array".to_owned(),
            design.largest_array.max(USUAL_TRACED_ARRAY).to_string(),
        ];
        let flags = [flags, plan.verilator_flags.clone()].concat();
        let top = &design.top().name;
        let holds_signals = attached.ports.iter().any(|port| port == SAMPLE_PORT);
        let clock = plan
            .clocks
            .iter()
            .exactly_one()
            .ok()
            .filter(|_| !holds_signals)
            .map(|clock| &*clock.port);

        let lay_out = |ports: &[PortInfo]| {
            Program::new(plan, ports, &attached.free).map(|program| {
                BatchLayout::new(
                    program.tracks(),
                    program.steady(),
                    !plan.hints.bits.is_empty(),
                    ports,
                )
            })
        };

        let library = Build {
            files: &attached.files,
            top,
            ports: &design.top_ports(),
            flags,
            clock,
            is_timed: plan.is_timed,
            purpose: plan.purpose,
            dpi: &plan.dpi,
            batch: Some((&lay_out as LayOut, plan.roles())),
            surroundings: Surroundings::new(&design.syntax.sources.plusargs, &plan.directory)?,
        }
        .load(on_build)?;
        let clock = |clock: &crate::clocking::ClockPlan| {
            library
                .port(&clock.port)
                .map(|port| (port, clock.half_period))
        };

        let clocks = plan.clocks.iter().filter_map(clock).collect_vec();
        let asynchronous = crate::clocking::asynchronous_inputs(design);
        let mut this = Self {
            design,
            plan,
            program: Program::new(plan, &library.ports, &attached.free)?,
            time_unit: if !plan.is_timed && clocks.iter().all(|clock| clock.1 % 1_000 == 0) {
                1_000
            } else {
                1
            },
            clocks,
            domains: Vec::new(),
            steered: IndexMap::new(),
            foreseen: Vec::new(),
            steered_words: Vec::new(),
            watched: Vec::new(),
            main_domain: 0,
            first_hint_probe: (probes.len() - plan.hints.bits.len()) as u32,
            probe: library.port(&Bus::Probe.port()),
            nonvacuous: library.port(&Bus::Nonvacuous.port()),
            sample: library.port(SAMPLE_PORT),
            awake: library.port(AWAKE_PORT),
            asynchronous: asynchronous
                .iter()
                .filter_map(|input| Some((library.port(&input.port)?, input.is_high)))
                .collect(),
            is_simple: false,
            has_disagreed: false,
            attached,
            design_text,
            library,
        };

        for index in design
            .assertions
            .keys()
            .filter(|&index| design.is_constraint(index))
        {
            let origins = design.origins(design.assertions[index].property.exprs());
            let nets = origins
                .into_iter()
                .filter_map(|signal| design.free_net(signal))
                .collect_vec();
            let added = this
                .attached
                .free
                .iter()
                .filter(|port| nets.contains(&port.net))
                .map(|port| &*port.name);

            let read = nets
                .iter()
                .map(|&net| &*design.drivers()[net].name)
                .chain(added)
                .collect_vec();
            let is_read = |port: Port| read.contains(&&*this.library.ports[port.0].declared);

            // One that reads inputs only through logic may depend on any.
            let reads_none = !this.data_inputs().any(is_read);
            this.foreseen
                .extend((reads_none && this.library.can_save).then_some(index));
            this.steered.insert(
                index,
                this.program
                    .free
                    .iter()
                    .positions(|input| reads_none || is_read(input.port))
                    .collect(),
            );
        }

        this.domains = this.group(probes);
        let is_plain = |domain: &Domain| {
            matches!(
                domain.trigger,
                Trigger::Driven(0, true) | Trigger::Once | Trigger::Final
            ) && domain.enable.is_none()
        };

        this.steered_words = this.library.words_of(
            this.steered
                .values()
                .flatten()
                .unique()
                .map(|&input| this.program.free[input].port),
        );

        let is_clocked =
            |domain: &Domain| matches!(domain.trigger, Trigger::Driven(..) | Trigger::Derived(..));
        this.main_domain = this.domains.iter().position(is_clocked).unwrap_or(0);

        for domain in &this.domains {
            // The first cycle is looked into anyway.
            let outcomes = (domain.trigger != Trigger::Once).then_some([
                &domain.fires,
                &domain.overflows,
                &domain.constraints,
            ]);

            for bits in domain
                .engages
                .iter()
                .chain(outcomes.into_iter().flatten().flatten())
            {
                this.watched.extend(
                    bits.words
                        .iter()
                        .map(|&(index, mask)| (bits.port, index, mask)),
                );
            }
        }

        this.is_simple = this.clocks.len() == 1
            && !this.attached.delays_latches
            && this.domains.iter().any(is_clocked)
            && this.domains.iter().all(is_plain);
        this.cross_check()?;
        Ok(this)
    }

    fn group(&self, probes: &[Expr]) -> Vec<Domain> {
        let design = self.design;
        let probe = |expr| {
            probes
                .iter()
                .position(|&probe| probe == expr)
                .map(|position| position as u32)
        };

        let mut groups: IndexMap<(Trigger, Option<u32>), Vec<AssertionId>> = IndexMap::new();
        for (index, assertion) in design.assertions.iter_enumerated() {
            let key = match assertion.schedule {
                Schedule::Clocked(clock) => {
                    let driven = self.plan.driven_clock(design, clock);
                    let derived = || {
                        Trigger::Derived(
                            probe(design.alias(clock.signal)).expect("it is a probe"),
                            clock.rising,
                        )
                    };
                    (
                        driven.map_or_else(derived, |driven| Trigger::Driven(driven, clock.rising)),
                        probe(clock.enable).filter(|_| clock.enable != Expr::TRUE),
                    )
                }
                Schedule::Continuous if design.signals_read(assertion.exprs()).is_empty() => {
                    (Trigger::Once, None)
                }
                Schedule::Continuous => (Trigger::Continuous, None),
                Schedule::Initial => (Trigger::Once, None),
                Schedule::Final => (Trigger::Final, None),
            };
            groups.entry(key).or_default().push(index);
        }

        let domain = |((trigger, enable), members): ((Trigger, Option<u32>), Vec<AssertionId>)| {
            let names = members
                .iter()
                .map(|&index| design.assertions[index].schedule)
                .unique()
                .filter_map(|schedule| design.describe(schedule))
                .unique()
                .collect();

            let (steering, checked): (Vec<AssertionId>, Vec<AssertionId>) = members
                .iter()
                .partition(|index| self.steered.contains_key(*index));
            let verdicts = if trigger == Trigger::Final {
                &[Bus::Pending][..]
            } else {
                &[Bus::Fail, Bus::AssumeFail, Bus::Cover]
            };

            Domain {
                trigger,
                enable,
                names,
                fires: self.bits(verdicts, &checked),
                overflows: self.bits(&[Bus::Overflow], &members),
                engages: self.bits(&[Bus::Nonvacuous], &members),
                constraints: self.bits(&[Bus::AssumeFail], &steering),
            }
        };
        groups.into_iter().map(domain).collect()
    }

    pub(crate) fn bits(&self, buses: &[Bus], members: &[AssertionId]) -> Vec<Bits> {
        let on = |&bus: &Bus| {
            let port = self.library.port(&bus.port())?;
            let mut words = IndexMap::<usize, u64>::new();
            let mut owners = vec![AssertionId::from(0); self.library.ports[port.0].width as usize];
            for (index, bit) in members
                .iter()
                .filter_map(|&index| Some((index, self.attached.bits[index].on(bus)? as usize)))
            {
                *words.entry(bit / 64).or_default() |= 1 << (bit % 64);
                owners[bit] = index;
            }
            (!words.is_empty()).then(|| Bits {
                port,
                words: words.into_iter().collect(),
                owners,
            })
        };
        buses.iter().filter_map(on).collect()
    }

    /// Whether a port is an input that the stimulus sets.
    pub(crate) fn is_data_input(&self, port: Port) -> bool {
        let info = &self.library.ports[port.0];
        info.takes_stimulus() && self.clocks.iter().all(|clock| clock.0 != port)
    }

    pub(crate) fn data_inputs(&self) -> impl Iterator<Item = Port> {
        (0..self.library.ports.len())
            .map(Port)
            .filter(|&port| self.is_data_input(port))
    }

    pub(crate) fn check_can_save(&self) -> Result<()> {
        let cause = match self.has_disagreed {
            true => "a run that goes on from a checkpoint differs from one that does not",
            false => "it uses DPI, files, delays, classes or queues",
        };
        let error = || Diagnostic::new(format!("this design cannot be rolled back: {cause}"));
        self.library.can_save.then_some(()).ok_or_else(error)
    }

    /// The same for two runs only if they simulate the same design under the same bench.
    pub fn identity(&self) -> String {
        let mut hasher = blake3::Hasher::new();
        let mut add = |bytes: &[u8]| _ = hasher.update(&bytes.len().to_le_bytes()).update(bytes);
        [env!("CARGO_PKG_VERSION"), &self.plan.text]
            .iter()
            .copied()
            .chain(self.library.dpi_hashes.iter().map(String::as_str))
            .for_each(|text| add(text.as_bytes()));
        self.plan
            .streams
            .iter()
            .flat_map(|stream| stream.traffic.captured.iter())
            .for_each(|packet| add(packet));
        hasher
            .update(self.design_text.as_bytes())
            .finalize()
            .to_hex()[..16]
            .to_owned()
    }

    /// Whether the model is clocked without Verilator's scheduler.
    pub fn is_direct(&self) -> bool {
        self.is_simple && self.library.is_direct
    }

    /// One unit of the failures' times, in femtoseconds.
    pub fn timescale(&self) -> u64 {
        self.time_unit * 1_000
    }

    /// Whether an assertion is an assumption that limits the inputs.
    pub fn steers(&self, assertion: AssertionId) -> bool {
        self.steered.contains_key(&assertion)
    }

    /// Whether an assertion has an obligation that only an endless run can leave unmet.
    pub fn can_stay_pending(&self, assertion: AssertionId) -> bool {
        self.attached.bits[assertion].on(Bus::Pending).is_some()
            && self.design.assertions[assertion]
                .property
                .longest()
                .is_none()
    }

    /// Makes vacuous each pass of an assertion whose deadline lies past the end of every seed.
    pub(crate) fn discount_deadlines(&self, verdicts: &mut PerAssertion<Verdict>, ticks: u64) {
        for (assertion, verdict) in self.design.assertions.iter().zip(verdicts) {
            if verdict.status(assertion.kind) == Status::Passed && assertion.outlasts(ticks) {
                verdict.conclusion = Some((
                    Status::Vacuous,
                    "each seed ends before its delay; raise --cycles".to_owned(),
                ));
            }
        }
    }

    /// Makes vacuous each pass of an assertion that no run of this model could fail.
    pub fn discount(&self, verdicts: &mut PerAssertion<Verdict>) {
        for ((index, assertion), verdict) in self.design.assertions.iter_enumerated().zip(verdicts)
        {
            if self.steers(index) {
                continue;
            }
            verdict.discount(self.design, assertion, true);

            let is_silent = self.attached.silent.contains(&index)
                && self.attached.bits[index].on(Bus::Pending).is_none();
            let has_passed = matches!(
                verdict.status(assertion.kind),
                Status::Passed | Status::Proved
            );
            if is_silent && has_passed && !self.design.is_constant(assertion) {
                verdict.conclusion = Some((
                    Status::Vacuous,
                    "no run in two states can make it fail".to_owned(),
                ));
            }
        }
    }

    /// Whether the design drives itself, and says somewhere that it is done.
    pub fn is_testbench(&self) -> bool {
        self.plan.is_timed
            && self
                .attached
                .files
                .iter()
                .any(|file| file.text.contains("$finish"))
    }

    pub fn attached(&self) -> &Attached {
        &self.attached
    }
}
