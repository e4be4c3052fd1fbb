//! The design, its monitors and its reset as one graph.
//!
//! Where everything that the properties depend on ticks on one edge of one input, a step of the graph is a cycle.
//! Otherwise a step is any instant at which inputs change, clocks among them, and each flip-flop looks for its own edge.

use std::path::PathBuf;

use itertools::Itertools;
use rtlmon_frontend::{Design, Diagnostic, Expr, Kind, Schedule, ScopeId};
use rtlmon_monitor_gen::{Attached, Detect, Feed, ProofMonitors, Repair, Watch, observe};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::aig::{Aig, Lit, Node, Var};
use crate::netlist::{Net, Netlist, Table, Yosys};

/// What surrounds the design.
#[derive(Debug, Clone, Default)]
pub struct Harness {
    /// The inputs that are clocks.
    pub clocks: Vec<String>,
    /// The inputs that are resets, each with its active level. Without any, runs start from initial values.
    pub resets: Vec<(String, bool)>,
    pub reset_cycles: u32,
    /// No reset comes after the first.
    pub resets_once: bool,
    /// Monitors stay exact after a failure, at which a proof ends.
    pub flags_every_failure: bool,
    /// Where the files are that the design reads.
    pub directory: PathBuf,
    /// One-bit expressions that an analysis needs beside the properties.
    pub conditions: Vec<Expr>,
}

impl Harness {
    /// Where the runs start, in words.
    pub fn describe(&self) -> String {
        if self.resets.is_empty() {
            return "from initial values".to_owned();
        }
        let levels = self
            .resets
            .iter()
            .map(|(name, is_high)| format!("{name} {}", if *is_high { "high" } else { "low" }))
            .join(" and ");
        let (cycles, later) = (self.reset_cycles, if self.resets_once { "never again" } else { "at any time after" });
        format!("from reset, with {levels} for {cycles} cycle{} and {later}", if cycles == 1 { "" } else { "s" })
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Stepping {
    /// With the level that rises on each cycle, if anything is clocked.
    Cycles(Option<Lit>),
    Instants,
}

pub struct Model {
    pub aig: Aig,
    pub stepping: Stepping,
    /// `clock` is high on the steps on which the clock has an edge. Verdicts are high on the step of their edge.
    pub watches: Vec<Watch<Lit>>,
    /// For each assertion, whether it limits the runs.
    pub constrains: Vec<bool>,
    /// For each assertion, whether it waits for the first reset to end, since it reads registers with no initial value.
    pub waits: Vec<bool>,
    pub conditions: Vec<Lit>,
    /// The first reset is under way.
    pub starting: Lit,
    /// The steps that it takes, where that is fixed.
    pub starting_steps: Option<usize>,
    /// The inputs that ask for a later reset.
    pub later_resets: Vec<Lit>,
    /// Each is high infinitely often in a run whose clocks do not stop.
    pub clock_edges: Vec<Lit>,
    pub signals: FxHashMap<u32, Vec<Lit>>,
    /// The design's named nets, but for those that the stepping does not show truly.
    pub nets: Vec<Net>,
    /// For a latch of the design, the nets that show it and its bit in each.
    pub names: FxHashMap<Var, Vec<(usize, usize)>>,
    pub registers: Vec<Var>,
    pub symbols: Vec<Vec<Lit>>,
    /// Only where a step is a cycle.
    pub tables: Vec<Table>,
    pub unknowns: Vec<Lit>,
    /// The repair move, which never changes.
    pub moves: Vec<Lit>,
    /// Nets that a property depends on and that nothing drives.
    pub undriven: Vec<String>,
}

/// Both netlists, joined, before their flip-flops have a meaning.
struct Parts<'p> {
    design: &'p Design<'p>,
    harness: &'p Harness,
    netlist: Netlist,
    nets: Vec<Net>,
    design_flops: usize,
    signals: FxHashMap<u32, Vec<Lit>>,
    watches: Vec<Watch<Lit>>,
    conditions: Vec<Lit>,
    /// For each assertion, the wire that disables it from outside.
    disables: Vec<Option<Lit>>,
    constrains: Vec<bool>,
    moves: Vec<Lit>,
}

fn net<'n>(nets: &'n [Net], name: &str) -> &'n [Lit] {
    nets.iter().find(|net| net.name == name.trim_start_matches('\\')).map_or(&[], |net| &net.bits)
}

impl Model {
    pub fn new(
        design: &Design,
        harness: &Harness,
        repair: Option<&Repair>,
        yosys: &Yosys,
    ) -> Result<Self, Vec<Diagnostic>> {
        let parts = Parts::read(design, harness, repair, yosys)?;
        let none_wait = vec![false; design.assertions.len()];
        let mut model = parts.join(true, &none_wait).map_err(|error| vec![error])?;
        let by_cycles = model.stepping != Stepping::Instants;
        let symbols: FxHashSet<Var> = model.symbols.iter().flatten().chain(&model.moves).map(|bit| bit.var()).collect();
        let unset = model.aig.latches().filter(|latch| latch.2.is_none() && !symbols.contains(&latch.0));
        let is_unset = model.aig.influenced_by(unset.map(|latch| latch.0));
        let waits = design.assertions.iter().zip(&model.watches).zip(&model.constrains).map(
            |((assertion, watch), constrains)| {
                let has_reset = model.starting != Lit::FALSE && assertion.schedule != Schedule::Initial;
                has_reset && !constrains && outputs(watch).any(|bit| is_unset[bit.var()])
            },
        );
        let waits = waits.collect_vec();
        if !by_cycles || waits != none_wait {
            model = parts.join(by_cycles, &waits).map_err(|error| vec![error])?;
        }
        Ok(model)
    }

    /// For each latch that is part of an array, its last index.
    pub fn rows(&self) -> FxHashMap<Var, u64> {
        let row = |&(net, _): &(usize, usize)| self.nets[net].name.strip_suffix(']')?.rsplit_once('[')?.1.parse().ok();
        self.names.iter().filter_map(|(&latch, names)| Some((latch, names.iter().find_map(row)?))).collect()
    }

    /// Some reset is active.
    pub fn resetting(&mut self) -> Lit {
        self.aig.any(self.later_resets.iter().copied().chain([self.starting]))
    }
}

fn outputs(watch: &Watch<Lit>) -> impl Iterator<Item = Lit> {
    let atoms = watch.atoms.iter().map(|atom| atom.1);
    [watch.fire, watch.nonvacuous, watch.pending, watch.overflow].into_iter().chain(watch.accepting).chain(atoms)
}

impl<'p> Parts<'p> {
    fn read(
        design: &'p Design,
        harness: &'p Harness,
        repair: Option<&Repair>,
        yosys: &Yosys,
    ) -> Result<Self, Vec<Diagnostic>> {
        let single = |error| vec![error];
        let shown = |assertion: &'p rtlmon_frontend::Assertion| {
            let terms =
                assertion.terms.iter().flat_map(|term| term.probes.iter().map(|probe| probe.expr).chain([term.expr]));
            assertion
                .exprs()
                .into_iter()
                .chain(terms)
                .chain(assertion.message.iter().flat_map(|message| message.exprs()))
        };
        let read =
            design.signals_read(design.assertions.iter().flat_map(shown).chain(harness.conditions.iter().copied()));
        let attached = observe(design, &read.into_iter().unique().collect_vec(), repair).map_err(single)?;
        let mut netlist = Netlist::default();
        let nets =
            netlist.add(&yosys.read_design(&attached.files, &design.top().name, &harness.directory).map_err(single)?);
        let exports = net(&nets, &Attached::export_port());
        let bits = |&(signal, low): &(u32, u32)| {
            let bits = exports.get(low as usize..(low + design.signal(signal).ty.width) as usize);
            bits.map(|bits| (signal, bits.to_vec()))
                .ok_or(Diagnostic::new("Yosys's netlist lacks a port that was added"))
        };
        let signals: FxHashMap<u32, Vec<Lit>> = attached.exported.iter().map(bits).try_collect().map_err(single)?;
        let moves = net(&nets, Repair::MOVE_PORT).iter().filter(|wire| wire.var() != 0).map(|&wire| {
            let latch = netlist.aig.latch(None);
            netlist.force(wire, latch);
            latch
        });
        let (moves, design_flops) = (moves.collect_vec(), netlist.flops.len());

        // An assumption on a symbolic constant, or on any net without a driver, can hide no bug.
        let driven: FxHashSet<Lit> =
            netlist.flops.iter().map(|flop| flop.output).chain(netlist.unknowns.iter().copied()).collect();
        let is_free = |&bit: &Lit| {
            let source = netlist.source(bit);
            netlist.symbols.iter().flatten().contains(&source)
                || netlist.aig[source.var()] == Node::Input && !driven.contains(&Lit::of(source.var()))
        };
        let constrains = design.assertions.iter().enumerate().map(|(index, assertion)| {
            let reads_free = || {
                design.signals_read(assertion.property.exprs()).iter().any(|signal| signals[signal].iter().any(is_free))
            };
            design.is_constraint(index) || matches!(assertion.kind, Kind::Assume | Kind::Restrict) && reads_free()
        });
        let constrains = constrains.collect_vec();

        let detect = if harness.flags_every_failure { Detect::Every } else { Detect::First };
        let monitors = ProofMonitors::new(design, &constrains, &harness.conditions, detect)?;
        let ports = netlist.add(&yosys.read_monitors(&monitors.verilog, ProofMonitors::MODULE).map_err(single)?);
        let ports: FxHashMap<&str, &[Lit]> = ports.iter().map(|port| (&*port.name, &*port.bits)).collect();
        let mut disables = vec![None; design.assertions.len()];
        for (port, feed) in &monitors.inputs {
            match *feed {
                Feed::Signal(signal) => {
                    ports[&**port].iter().zip(&signals[&signal]).for_each(|(&wire, &bit)| netlist.drive(wire, bit))
                }
                Feed::Disable(index) => disables[index] = Some(ports[&**port][0]),
                Feed::Guess => {}
            }
        }
        let output = ports[ProofMonitors::OUTPUT];
        let watches = monitors.watches.iter().map(|watch| watch.map(|bit| output[bit])).collect();
        let conditions = monitors.conditions.iter().map(|&bit| output[bit]).collect();
        Ok(Self {
            design,
            harness,
            netlist,
            nets,
            design_flops,
            signals,
            watches,
            conditions,
            disables,
            constrains,
            moves,
        })
    }

    /// The model by cycles, which says `Instants` if that is not exact, or else the model by instants.
    fn join(&self, by_cycles: bool, waits: &[bool]) -> Result<Model, Diagnostic> {
        let mut timer = Timer { netlist: self.netlist.clone(), by_cycles, earlier: FxHashMap::default() };
        let clocks = self.harness.clocks.iter().filter_map(|name| net(&self.nets, name).first().copied()).collect_vec();
        let clock_edges = timer.run_clocks(&clocks);
        let (starting, later_resets) = timer.reset(self, &clocks);
        let states = (0..self.netlist.flops.len()).map(|index| timer.flop(index)).collect_vec();
        let watches = (0..self.watches.len())
            .map(|index| timer.watch(self, index, if waits[index] { starting } else { Lit::FALSE }));
        let (watches, resolved) = (watches.collect_vec(), timer.netlist.resolve());
        let copy = |lit: Lit| lit.through(&resolved.copies);
        let copies = |lits: &[Lit]| lits.iter().copied().map(copy).collect_vec();
        let (watches, conditions) =
            (watches.iter().map(|watch| watch.map(copy)).collect_vec(), copies(&self.conditions));
        let (aig, signals) =
            (resolved.aig, self.signals.iter().map(|(&signal, bits)| (signal, copies(bits))).collect());

        let support = aig.support(watches.iter().flat_map(outputs).chain(conditions.iter().copied()));
        let matters = |var: Var| support.binary_search(&var).is_ok();
        let name_of = |wire: Var| {
            self.nets.iter().filter(|net| !net.name.contains("rtlmon_")).find(|net| net.bits.contains(&Lit::of(wire)))
        };
        if let Some((_, wire, fault)) =
            resolved.faults.iter().filter(|fault| matters(fault.0)).min_by_key(|fault| name_of(fault.1).is_none())
        {
            let name = name_of(*wire).map_or("a net".to_owned(), |net| format!("`{}`", net.name));
            return Err(Diagnostic::new(format!("a property depends on {name}, which {fault}")));
        }
        let flops = self.netlist.flops.iter().zip(&states);
        let clocked = flops.filter_map(|(flop, &state)| Some((copy(state).var(), copy(flop.clocked?.1)))).collect_vec();
        let sampling = self
            .watches
            .iter()
            .zip(&self.design.assertions)
            .filter(|(_, assertion)| matches!(assertion.schedule, Schedule::Clocked(_)));
        let edges = clocked
            .iter()
            .filter(|flop| matters(flop.0))
            .map(|flop| flop.1)
            .chain(sampling.map(|(watch, _)| copy(watch.clock)));
        let inputs: FxHashSet<Var> =
            self.nets.iter().filter(|net| net.is_input).flat_map(|net| &net.bits).map(|&bit| copy(bit).var()).collect();
        let stepping = match edges.unique().at_most_one() {
            Ok(edge)
                if by_cycles
                    && edge.is_none_or(|edge| {
                        edge.var() != 0
                            && aig[edge.var()] == Node::Input
                            && inputs.contains(&edge.var())
                            && !matters(edge.var())
                    }) =>
            {
                Stepping::Cycles(edge)
            }
            _ => Stepping::Instants,
        };

        let strays = clocked.iter().filter(|flop| by_cycles && stepping != Stepping::Cycles(Some(flop.1)));
        let is_untrue = aig.influenced_by(strays.map(|flop| flop.0).chain(resolved.faults.iter().map(|fault| fault.0)));
        let is_shown = |net: &&Net| {
            !net.name.contains("rtlmon_")
                && !net.name.contains('$')
                && net.bits.iter().all(|&bit| !is_untrue[copy(bit).var()])
        };
        let state_of: FxHashMap<Lit, Lit> =
            self.netlist.flops.iter().map(|flop| flop.output).zip(states.iter().copied()).collect();
        let (mut nets, mut names, mut undriven) = (Vec::new(), FxHashMap::<Var, Vec<_>>::default(), Vec::new());
        let (unknowns, later_resets) = (copies(&self.netlist.unknowns), copies(&later_resets));
        let explained: FxHashSet<Var> =
            unknowns.iter().chain(&later_resets).map(|bit| bit.var()).chain(inputs).collect();
        for net in self.nets.iter().filter(is_shown) {
            for (position, &bit) in net.bits.iter().enumerate() {
                if let Some(&state) = state_of.get(&self.netlist.source(bit)) {
                    names.entry(copy(state).var()).or_default().push((nets.len(), position));
                }
            }
            let bits = copies(&net.bits);
            if bits
                .iter()
                .any(|bit| aig[bit.var()] == Node::Input && matters(bit.var()) && !explained.contains(&bit.var()))
            {
                undriven.push(net.name.clone());
            }
            nets.push(Net { bits, ..net.clone() });
        }
        Ok(Model {
            stepping,
            watches,
            constrains: self.constrains.clone(),
            waits: waits.to_vec(),
            conditions,
            starting: copy(starting),
            starting_steps: by_cycles.then_some(if self.harness.resets.is_empty() {
                0
            } else {
                self.harness.reset_cycles as usize
            }),
            tables: self.netlist.tables.iter().filter(|_| by_cycles).map(|table| table.map(copies)).collect(),
            later_resets,
            clock_edges: copies(&clock_edges),
            signals,
            nets,
            names,
            registers: states[..self.design_flops]
                .iter()
                .map(|&state| copy(state).var())
                .filter(|&var| !is_untrue[var])
                .collect(),
            symbols: self.netlist.symbols.iter().map(|bits| copies(bits)).collect(),
            unknowns,
            moves: copies(&self.moves),
            undriven,
            aig,
        })
    }
}

/// Gives a netlist's clocks, resets and flip-flops their meaning.
struct Timer {
    netlist: Netlist,
    by_cycles: bool,
    earlier: FxHashMap<(Lit, bool), Lit>,
}

impl Timer {
    fn before(&mut self, value: Lit, initial: bool) -> Lit {
        match self.netlist.source(value) {
            value if value == Lit::from(initial) => value,
            value => *self.earlier.entry((value, initial)).or_insert_with(|| self.netlist.aig.before(value, initial)),
        }
    }

    fn rises(&mut self, level: Lit) -> Lit {
        if self.by_cycles {
            return Lit::TRUE;
        }
        let was_high = self.before(level, true);
        self.netlist.aig.and(level, !was_high)
    }

    /// An only clock toggles on each step. Several change as they like, and the edges returned keep them going.
    fn run_clocks(&mut self, clocks: &[Lit]) -> Vec<Lit> {
        match clocks {
            _ if self.by_cycles => Vec::new(),
            &[only] => {
                let level = self.netlist.aig.latch(Some(false));
                self.netlist.aig.drive(level, !level);
                self.netlist.force(only, level);
                Vec::new()
            }
            _ => clocks.iter().map(|&clock| self.rises(clock)).collect(),
        }
    }

    /// Holds the resets until each clock has been through its cycles. Gives that time, and what asks for later resets.
    fn reset(&mut self, parts: &Parts, clocks: &[Lit]) -> (Lit, Vec<Lit>) {
        let (harness, mut starting, mut later) = (parts.harness, Lit::FALSE, Vec::new());
        let clocks = if self.by_cycles || clocks.is_empty() { &[Lit::TRUE] } else { clocks };
        for &clock in clocks.iter().filter(|_| !harness.resets.is_empty()) {
            let edges = if clock == Lit::TRUE { vec![clock] } else { vec![self.rises(clock), self.rises(!clock)] };
            let aig = &mut self.netlist.aig;
            let is_over = (0..harness.reset_cycles).flat_map(|_| &edges).fold(Lit::TRUE, |is_due, &edge| {
                let comes = aig.and(is_due, edge);
                aig.has_been(comes)
            });
            starting = aig.or(starting, !is_over);
        }
        for (name, is_active_high) in &harness.resets {
            let asks = if harness.resets_once { Lit::FALSE } else { self.netlist.aig.input() };
            let is_active = self.netlist.aig.or(starting, asks);
            net(&parts.nets, name)
                .iter()
                .for_each(|&wire| self.netlist.force(wire, is_active.negated_if(!is_active_high)));
            later.extend((asks != Lit::FALSE).then_some(asks));
        }
        (starting, later)
    }

    /// Gives the latch that holds the flip-flop's state.
    fn flop(&mut self, index: usize) -> Lit {
        let flop = self.netlist.flops[index].clone();
        let loaded =
            |aig: &mut Aig, rest| flop.loads.iter().fold(rest, |rest, &(loads, value)| aig.mux(loads, value, rest));
        let state = self.netlist.aig.latch(flop.initial);
        let (held, next) = match flop.clocked.map(|(data, clock)| (loaded(&mut self.netlist.aig, data), clock)) {
            None => (state, flop.output),
            Some((data, _)) if self.by_cycles => (state, data),
            Some((data, clock)) => {
                let (edge, sampled) = (self.rises(clock), self.before(data, false));
                (self.netlist.aig.mux(edge, sampled, state), flop.output)
            }
        };
        self.netlist.aig.drive(state, next);
        let output = loaded(&mut self.netlist.aig, held);
        self.netlist.force(flop.output, output);
        state
    }

    fn watch(&mut self, parts: &Parts, index: usize, mut disabled: Lit) -> Watch<Lit> {
        let (mut watch, schedule) = (parts.watches[index].clone(), parts.design.assertions[index].schedule);
        let is_clocked = matches!(schedule, Schedule::Clocked(_));
        watch.clock = if is_clocked { self.rises(watch.clock) } else { Lit::TRUE };
        if is_clocked && !self.by_cycles {
            // A disable condition counts between the ticks too, as does the reset that it usually is.
            let (now, remembered) = (self.netlist.aig.or(disabled, watch.disable), self.netlist.aig.latch(Some(false)));
            let lasts = self.netlist.aig.and(remembered, !watch.clock);
            disabled = self.netlist.aig.or(now, lasts);
            self.netlist.aig.drive(remembered, disabled);
            let counts = self.netlist.aig.and(watch.clock, !now);
            let edge = watch.clock;
            let verdicts = [&mut watch.fire, &mut watch.nonvacuous, &mut watch.overflow].map(|bit| (bit, counts));
            let others =
                watch.accepting.iter_mut().chain([&mut watch.start, &mut watch.clock_enable]).map(|bit| (bit, edge));
            for (bit, when) in verdicts.into_iter().chain(others) {
                let sampled = self.before(*bit, false);
                *bit = self.netlist.aig.and(when, sampled);
            }
        }
        if schedule == Schedule::Initial {
            let is_later = self.before(Lit::TRUE, false);
            disabled = self.netlist.aig.or(disabled, is_later);
        }
        parts.disables[index].into_iter().for_each(|wire| self.netlist.force(wire, disabled));
        watch.disable = self.netlist.aig.or(watch.disable, disabled);
        watch
    }
}

/// A signal's path below the top.
pub fn path_of(design: &Design, signal: u32) -> String {
    let signal = design.signal(signal);
    let scopes = design
        .ancestry(signal.scope)
        .take_while(|&scope| scope != ScopeId::TOP)
        .map(|scope| design[scope].name.clone());
    let parts = scopes.collect_vec().into_iter().rev().chain([signal.local_name()]);
    parts.map(|part| part.trim_start_matches('\\').to_owned()).join(".")
}
