//! Finds out how the parts are clocked, and makes the model of them.

use std::time::Duration;

use itertools::Itertools;
use rtlmon_frontend::{PerAssertion, Schedule};
use rtlmon_monitor_gen::Watch;
use rtlmon_support::{Diagnostic, Result, ti_vec};
use rustc_hash::{FxHashMap, FxHashSet};

use super::parts::{Parts, net};
use super::timing::Timer;
use super::transients::{Load, may_load_between_cycles};
use super::{Model, Stepping};
use crate::aig::{Lit, Node, Var};
use crate::netlist::{Net, Resolved};

/// For showing that no input can make an edge.
const PATIENCE: Duration = Duration::from_secs(10);

/// What a first try, by cycles, shows.
struct Layout {
    stepping: Stepping,
    /// The wires of the inputs that are clocks.
    clocks: Vec<Lit>,
    /// There is one, and no other input can make an edge.
    has_lone_clock: bool,
    /// Only what is loaded between the edges keeps a step from being a cycle. With the level that
    /// rises on each.
    single_edge: Option<Lit>,
    /// For each assertion, whether it reads a register that has no initial value.
    reads_unset: PerAssertion<bool>,
    reset_cycles: u32,
}

/// The parts under some layout. The literals are those of the netlist, before it is resolved.
struct Timed {
    resolved: Resolved,
    watches: PerAssertion<Watch<Lit>>,
    unchecked: PerAssertion<Lit>,
    /// The latch of each flip-flop.
    states: Vec<Lit>,
    starting: Lit,
    later_resets: Vec<Lit>,
    held: Vec<Lit>,
    clock_edges: Vec<Lit>,
    /// What the properties depend on, in the resolved graph.
    support: Vec<Var>,
}

fn outputs(watch: &Watch<Lit>) -> impl Iterator<Item = Lit> {
    let atoms = watch.atoms.iter().map(|atom| atom.1);
    [watch.fire, watch.nonvacuous, watch.pending, watch.overflow]
        .into_iter()
        .chain(watch.accepting)
        .chain(atoms)
}

fn is_users(net: &Net) -> bool {
    !net.name.contains("rtlmon_") && !net.name.contains('$')
}

impl Timed {
    fn copy(&self, lit: Lit) -> Lit {
        lit.through(&self.resolved.copies)
    }

    fn copies(&self, lits: &[Lit]) -> Vec<Lit> {
        lits.iter().map(|&lit| self.copy(lit)).collect()
    }

    fn matters(&self, var: Var) -> bool {
        self.support.binary_search(&var).is_ok()
    }
}

impl Parts<'_> {
    pub fn model(self) -> Result<Model> {
        let clocks = self
            .harness
            .clocks
            .iter()
            .filter_map(|name| net(&self.nets, name).first().copied())
            .collect();

        let reads_unset = ti_vec![false; self.watches.len()];
        let reset_cycles = self.harness.reset_cycles;
        let guess = Layout {
            stepping: Stepping::Cycles(None),
            clocks,
            has_lone_clock: false,
            single_edge: None,
            reads_unset,
            reset_cycles,
        };
        let mut first_try = self.timed(&guess)?;
        let mut layout = self.layout(&mut first_try, guess.clocks);
        layout.reset_cycles = reset_cycles.max(self.cycles_to_reset(&first_try, &layout.clocks));

        let mut timed = self.timed(&layout)?;
        // The clock's node is the same wire's, but may have another number now.
        let stepping = if layout.stepping == Stepping::Instants {
            layout.stepping
        } else {
            self.layout(&mut timed, Vec::new()).stepping
        };
        Ok(self.finish(timed, stepping, layout.reset_cycles))
    }

    /// How long the first reset must be to reach the registers on gated and divided clocks.
    fn cycles_to_reset(&self, timed: &Timed, clocks: &[Lit]) -> u32 {
        let inputs = self.inputs(timed);
        let flops = self.netlist.flops[..self.design_flops]
            .iter()
            .zip(&timed.states);
        let synchronous = flops.filter(|(flop, state)| {
            flop.loads.is_empty() && timed.matters(timed.copy(**state).var())
        });
        let all_clocks = synchronous.filter_map(|(flop, _)| Some(flop.clocked?.1));
        let derived = all_clocks
            .filter(|&clock| !inputs.contains_key(&timed.copy(clock).var()))
            .unique()
            .collect_vec();

        let is_fixed = !self.harness.stretches_reset || !self.harness.starts_in_reset();
        if is_fixed || derived.is_empty() {
            0
        } else {
            self.cycles_to_tick(clocks, &derived)
        }
    }

    fn loads_between_cycles(&self, timed: &mut Timed) -> bool {
        let mut loads = Vec::new();
        let mut registers = Vec::new();
        for (flop, &state) in self.netlist.flops[..self.design_flops]
            .iter()
            .zip(&timed.states)
        {
            let state = timed.copy(state).var();
            registers.extend(flop.clocked.map(|_| state));
            loads.extend(flop.loads.iter().filter(|_| timed.matters(state)).map(
                |&(condition, value)| Load {
                    condition: timed.copy(condition),
                    followed: flop.clocked.is_none().then(|| timed.copy(value)),
                },
            ));
        }

        let others = timed
            .later_resets
            .iter()
            .chain(&timed.held)
            .chain(&self.netlist.outside)
            .map(|&input| timed.copy(input).var());
        let inputs = self.inputs(timed).into_keys().chain(others).collect_vec();
        may_load_between_cycles(&mut timed.resolved.aig, &loads, &inputs, &registers)
    }

    fn data_inputs(&self, clocks: &[Lit]) -> Vec<Lit> {
        let wires = self
            .nets
            .iter()
            .filter(|net| net.is_input)
            .flat_map(|net| &net.bits)
            .copied();
        wires
            .filter(|wire| !clocks.contains(wire) && self.netlist.driver(wire.var()).is_none())
            .collect()
    }

    pub fn time_flops(&self, timer: &mut Timer) -> Vec<Lit> {
        let inputs = self
            .nets
            .iter()
            .filter(|net| net.is_input)
            .flat_map(|net| &net.bits);
        timer.flops(
            &self.netlist.flops,
            self.design_flops,
            &inputs.chain(&self.netlist.outside).copied().collect_vec(),
        )
    }

    fn timed(&self, layout: &Layout) -> Result<Timed> {
        let mut timer = Timer::new(self.netlist.clone(), layout.stepping != Stepping::Instants);
        let clock_edges = timer.run_clocks(&layout.clocks, layout.has_lone_clock);
        if let Some(edge) = layout.single_edge {
            timer.change_once_a_cycle(&self.data_inputs(&layout.clocks), edge);
        }
        let (starting, later_resets) = timer.reset(self, &layout.clocks, layout.reset_cycles);
        let held = std::mem::take(&mut timer.held);
        let resetting = timer
            .netlist
            .aig
            .any(later_resets.iter().copied().chain([starting]));
        let states = self.time_flops(&mut timer);

        // A path of CTL has no reset on it. Other assertions wait only for the first, and only if
        // they would see noise.
        let unchecked = self
            .design
            .assertions
            .iter_enumerated()
            .map(|(index, assertion)| match assertion.schedule {
                _ if self.constrains[index] => Lit::FALSE,
                _ if assertion.branching.is_some() => resetting,
                schedule if schedule != Schedule::Initial && layout.reads_unset[index] => starting,
                _ => Lit::FALSE,
            });

        let unchecked: PerAssertion<_> = unchecked.collect();
        let watches: PerAssertion<_> = unchecked
            .iter_enumerated()
            .map(|(index, &unchecked)| timer.watch(self, index, unchecked))
            .collect();

        let resolved = timer.netlist.resolve();
        let roots = watches
            .iter()
            .flat_map(outputs)
            .chain(self.conditions.iter().copied());
        let support = resolved
            .aig
            .support(roots.map(|lit| lit.through(&resolved.copies)));
        let timed = Timed {
            resolved,
            watches,
            unchecked,
            states,
            starting,
            later_resets,
            held,
            clock_edges,
            support,
        };

        let name_of = |wire: Var| {
            self.nets
                .iter()
                .find(|net| is_users(net) && net.bits.contains(&Lit::of(wire)))
        };

        let faults = timed
            .resolved
            .faults
            .iter()
            .filter(|fault| timed.matters(fault.0))
            .take(64);

        if let Some((net, fault)) = faults
            .map(|fault| (name_of(fault.1), &fault.2))
            .min_by_key(|named| named.0.is_none())
        {
            let name = net.map_or("a net".to_owned(), |net| format!("`{}`", net.name));
            return Err(Diagnostic::new(format!(
                "a property depends on {name}, which {fault}"
            )));
        }

        Ok(timed)
    }

    /// Each clocked flip-flop's latch, and the level on whose rise it ticks.
    fn clocked(&self, timed: &Timed) -> impl Iterator<Item = (Var, Lit)> {
        let flops = self.netlist.flops.iter().zip(&timed.states);
        flops.filter_map(|(flop, &state)| {
            Some((timed.copy(state).var(), timed.copy(flop.clocked?.1)))
        })
    }

    /// The wire of each bit of the top's inputs, by its node.
    fn inputs(&self, timed: &Timed) -> FxHashMap<Var, Lit> {
        let wires = self
            .nets
            .iter()
            .filter(|net| net.is_input)
            .flat_map(|net| &net.bits);
        let is_free = |&(var, _): &(Var, Lit)| timed.resolved.aig[var] == Node::Input;
        wires
            .map(|&wire| (timed.copy(wire).var(), wire))
            .filter(is_free)
            .collect()
    }

    fn layout(&self, timed: &mut Timed, named_clocks: Vec<Lit>) -> Layout {
        let has_transients = self.loads_between_cycles(timed);
        let aig = &timed.resolved.aig;
        let inputs = self.inputs(timed);
        let sampled = self
            .watches
            .iter()
            .zip(&self.design.assertions)
            .filter(|(_, assertion)| matches!(assertion.schedule, Schedule::Clocked(_)));

        let stored = self
            .clocked(timed)
            .filter(|flop| timed.matters(flop.0))
            .map(|flop| flop.1);
        let edges = stored
            .chain(sampled.map(|(watch, _)| timed.copy(watch.clock)))
            .unique()
            .collect_vec();

        let stepping = match edges[..] {
            [] => Stepping::Cycles(None),
            [edge] if inputs.contains_key(&edge.var()) && !timed.matters(edge.var()) => {
                Stepping::Cycles(Some(edge))
            }
            _ => Stepping::Instants,
        };

        let single_edge = match stepping {
            Stepping::Cycles(Some(edge)) if has_transients => {
                Some(inputs[&edge.var()].negated_if(edge.is_negated()))
            }
            _ => None,
        };
        let stepping = if single_edge.is_some() {
            Stepping::Instants
        } else {
            stepping
        };

        let clocks = named_clocks
            .into_iter()
            .chain(
                edges
                    .iter()
                    .filter_map(|edge| inputs.get(&edge.var()).copied()),
            )
            .unique()
            .collect_vec();

        let is_other_input = |var: Var| {
            aig[var] == Node::Input && inputs.get(&var).is_none_or(|wire| !clocks.contains(wire))
        };
        let others = (0..aig.size())
            .filter(|&var| is_other_input(var))
            .collect_vec();

        let constants: FxHashSet<Var> = self
            .netlist
            .symbols
            .iter()
            .flatten()
            .chain(&self.moves)
            .map(|&bit| timed.copy(bit).var())
            .collect();

        let unset = aig
            .latches()
            .filter(|latch| latch.2.is_none() && !constants.contains(&latch.0));
        let is_unset = aig.influenced_by(unset.map(|latch| latch.0));
        let reads_unset = timed
            .watches
            .iter()
            .map(|watch| outputs(watch).any(|bit| is_unset[timed.copy(bit).var()]))
            .collect();

        let has_lone_clock = stepping == Stepping::Instants
            && clocks.len() == 1
            && timed.resolved.aig.ignores(&edges, &others, PATIENCE);
        let single_edge = single_edge.filter(|_| has_lone_clock);
        Layout {
            stepping,
            clocks,
            has_lone_clock,
            single_edge,
            reads_unset,
            reset_cycles: self.harness.reset_cycles,
        }
    }

    fn finish(self, timed: Timed, stepping: Stepping, reset_cycles: u32) -> Model {
        let aig = &timed.resolved.aig;
        let by_cycles = stepping != Stepping::Instants;
        let strays = self
            .clocked(&timed)
            .filter(|flop| by_cycles && stepping != Stepping::Cycles(Some(flop.1)));
        let is_untrue = aig.influenced_by(
            strays
                .map(|flop| flop.0)
                .chain(timed.resolved.faults.iter().map(|fault| fault.0)),
        );

        let state_of: FxHashMap<Lit, Lit> = self
            .netlist
            .flops
            .iter()
            .map(|flop| flop.output)
            .zip(timed.copies(&timed.states))
            .collect();

        let unknowns = timed.copies(&self.netlist.unknowns);
        let later_resets = timed.copies(&timed.later_resets);
        let outside = timed.copies(&self.netlist.outside);
        let explained: FxHashSet<Var> = unknowns
            .iter()
            .chain(&later_resets)
            .chain(&timed.copies(&timed.held))
            .chain(&outside)
            .map(|bit| bit.var())
            .chain(self.inputs(&timed).into_keys())
            .collect();

        let is_undriven = |bit: &Lit| {
            aig[bit.var()] == Node::Input
                && timed.matters(bit.var())
                && !explained.contains(&bit.var())
        };

        let mut nets = Vec::new();
        let mut names = FxHashMap::<Var, Vec<_>>::default();
        let mut undriven = Vec::new();
        for net in self.nets.iter().filter(|net| is_users(net)) {
            let bits = timed.copies(&net.bits);
            if bits.iter().any(|bit| is_untrue[bit.var()]) {
                continue;
            }
            for (position, &wire) in net.bits.iter().enumerate() {
                if let Some(state) = state_of.get(&self.netlist.source(wire)) {
                    names
                        .entry(state.var())
                        .or_default()
                        .push((nets.len(), position));
                }
            }

            undriven.extend(bits.iter().any(is_undriven).then(|| net.name.clone()));
            nets.push(Net {
                bits,
                ..net.clone()
            });
        }

        let registers = timed.states[..self.design_flops]
            .iter()
            .map(|&state| timed.copy(state).var());
        let starting_steps = if self.harness.starts_in_reset() {
            reset_cycles as usize
        } else {
            0
        };
        Model {
            stepping,
            watches: timed
                .watches
                .iter()
                .map(|watch| watch.map(|bit| timed.copy(bit)))
                .collect(),
            constrains: self.constrains.clone(),
            unchecked: timed.copies(&timed.unchecked.raw).into(),
            conditions: timed.copies(&self.conditions),
            starting: timed.copy(timed.starting),
            starting_steps: by_cycles.then_some(starting_steps),
            reset_cycles,
            later_resets,
            clock_edges: timed.copies(&timed.clock_edges),
            signals: self
                .signals
                .iter()
                .map(|(&signal, bits)| (signal, timed.copies(bits)))
                .collect(),
            nets,
            names,
            registers: registers.filter(|&var| !is_untrue[var]).collect(),
            symbols: self
                .netlist
                .symbols
                .iter()
                .map(|bits| timed.copies(bits))
                .collect(),
            tables: self
                .netlist
                .tables
                .iter()
                .filter(|_| by_cycles)
                .map(|table| table.map(|bits| timed.copies(bits)))
                .collect(),
            unknowns,
            moves: timed.copies(&self.moves),
            undriven,
            aig: timed.resolved.aig,
            reading: self.reading,
        }
    }
}
