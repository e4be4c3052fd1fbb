//! Yosys's cells to gates.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::json::{Bit, Cell, Module, constant};
use super::{Flop, Net, Netlist};
use crate::aig::Lit;

/// The cells that Yosys is to leave as they are. Its mapping of the last two would settle an X.
pub const KEPT: [&str; 11] =
    ["$not", "$and", "$or", "$xor", "$mux", "$*ff*", "$*latch*", "$sr", "$mem_v2", "$pmux", "$shiftx"];

pub(super) struct Reader<'n> {
    pub netlist: &'n mut Netlist,
    wires: FxHashMap<u64, Lit>,
    initial: FxHashMap<u64, bool>,
}

impl Netlist {
    /// Adds a flat module, and gives its named nets.
    pub fn add(&mut self, module: &Module) -> Vec<Net> {
        let mut reader = Reader { netlist: self, wires: FxHashMap::default(), initial: FxHashMap::default() };
        for wire in module.netnames.values() {
            let digits = wire.attributes.init.iter().flat_map(|digits| digits.chars().rev().map(constant));
            for pair in wire.bits.iter().zip(digits) {
                if let (&Bit::Net(net), Some(value)) = pair {
                    reader.initial.insert(net, value);
                }
            }
        }
        let (memories, cells): (Vec<_>, Vec<_>) = module.cells.values().partition(|cell| cell.kind == "$mem_v2");
        cells.into_iter().for_each(|cell| reader.cell(cell));
        let mut nets = memories.into_iter().flat_map(|cell| reader.memory(cell)).collect_vec();
        let is_input = |name| module.ports.get(name).is_some_and(|port| port.direction == "input");
        for (name, wire) in module.netnames.iter().filter(|(_, wire)| wire.hide_name == 0) {
            let bits = reader.bits(&wire.bits);
            let is_undriven = |bit: &Lit| bit.var() != 0 && !reader.netlist.drivers.contains_key(&bit.var());
            if wire.attributes.anyconst.is_some() && bits.iter().all(is_undriven) {
                reader.netlist.make_symbolic(&bits);
            }
            nets.push(Net { name: name.clone(), bits, is_input: is_input(name) });
        }
        nets
    }
}

impl Reader<'_> {
    fn bit(&mut self, bit: Bit) -> Lit {
        match bit {
            Bit::Net(net) => *self.wires.entry(net).or_insert_with(|| self.netlist.aig.input()),
            Bit::Constant(value) => value.map_or_else(|| self.netlist.unknown(), Lit::from),
        }
    }

    pub fn bits(&mut self, bits: &[Bit]) -> Vec<Lit> {
        bits.iter().map(|&bit| self.bit(bit)).collect()
    }

    pub fn port(&mut self, cell: &Cell, name: &str) -> Vec<Lit> {
        cell.connections.get(name).map_or(Vec::new(), |bits| self.bits(bits))
    }

    fn operand(&mut self, cell: &Cell, name: &str, width: usize) -> Vec<Lit> {
        let mut bits = self.port(cell, name);
        let sign = bits.last().copied().filter(|_| cell.flag(&format!("{name}_SIGNED")));
        bits.resize(width, sign.unwrap_or(Lit::FALSE));
        bits
    }

    /// A control port, high where it is active.
    fn control(&mut self, cell: &Cell, name: &str) -> Vec<Lit> {
        let is_active_low = !cell.flag(&format!("{name}_POLARITY"));
        self.port(cell, name).into_iter().map(|bit| bit.negated_if(is_active_low)).collect()
    }

    fn cell(&mut self, cell: &Cell) {
        let outputs = self.port(cell, "Y");
        let (kind, width) = (cell.kind.as_str(), outputs.len());
        let values = match kind {
            "$not" | "$_NOT_" | "$buf" | "$_BUF_" | "$and" | "$_AND_" | "$or" | "$_OR_" | "$xor" | "$_XOR_"
            | "$_XNOR_" => {
                let (a, b) = (self.operand(cell, "A", width), self.operand(cell, "B", width));
                let aig = &mut self.netlist.aig;
                let gate = |(a, b): (Lit, Lit)| match kind {
                    "$not" | "$_NOT_" => !a,
                    "$buf" | "$_BUF_" => a,
                    "$and" | "$_AND_" => aig.and(a, b),
                    "$or" | "$_OR_" => aig.or(a, b),
                    _ => aig.xor(a, b).negated_if(kind == "$_XNOR_"),
                };
                a.into_iter().zip(b).map(gate).collect()
            }
            // The last select stands for the first arm of a `case`, which wins as it does in a simulator.
            "$mux" | "$_MUX_" | "$pmux" => {
                let [otherwise, arms, selects] = ["A", "B", "S"].map(|name| self.port(cell, name));
                let arms = selects.into_iter().zip(arms.chunks(width.max(1)));
                arms.fold(otherwise, |rest, (select, arm)| self.choose(select, arm, &rest))
            }
            "$shiftx" => self.part_select(cell, width),
            "$anyconst" => return self.netlist.make_symbolic(&outputs),
            "$anyseq" => return,
            "$dff" | "$adff" | "$aldff" | "$dffsr" | "$dlatch" | "$adlatch" | "$dlatchsr" | "$sr" => {
                return self.flops(cell);
            }
            // What a black box drives is free.
            _ if !kind.starts_with('$') => return,
            _ => {
                for (name, _) in cell.port_directions.iter().filter(|(_, direction)| *direction != "input") {
                    for wire in self.port(cell, name) {
                        self.netlist
                            .faults
                            .insert(wire.var(), format!("is driven by a `{kind}` cell, which has no model"));
                    }
                }
                return;
            }
        };
        let driven = outputs.into_iter().zip(values).filter(|(wire, _)| wire.var() != 0);
        driven.for_each(|(wire, value)| self.netlist.drive(wire, value));
    }

    pub fn choose(&mut self, select: Lit, if_set: &[Lit], if_clear: &[Lit]) -> Vec<Lit> {
        if_set.iter().zip(if_clear).map(|(&set, &clear)| self.netlist.aig.mux(select, set, clear)).collect()
    }

    /// `A[B +: width]`, which is X outside `A`.
    fn part_select(&mut self, cell: &Cell, width: usize) -> Vec<Lit> {
        let (whole, mut position) = (self.port(cell, "A"), self.port(cell, "B"));
        let is_negative = cell.flag("B_SIGNED").then(|| position.pop()).flatten();
        // The offset of a window into `whole` is a tree of choices, cut where it can only lie outside.
        let lowest = is_negative.map(|sign| (sign, -(1i128 << position.len().min(100))));
        let mut bit = |index: i128| {
            let positive = self.pick(&whole, &position, index);
            let Some((sign, lowest)) = lowest else { return positive };
            let negative = self.pick(&whole, &position, index + lowest);
            self.netlist.aig.mux(sign, negative, positive)
        };
        (0..width as i128).map(&mut bit).collect()
    }

    /// The bit at `base` plus the unsigned `position`.
    fn pick(&mut self, whole: &[Lit], position: &[Lit], base: i128) -> Lit {
        let span = 1i128 << position.len().min(100);
        match position.split_last() {
            _ if base >= whole.len() as i128 || base + span <= 0 => self.netlist.unknown(),
            None => whole[base as usize],
            Some((&Lit::FALSE, rest)) => self.pick(whole, rest, base),
            Some((&top, rest)) => {
                let (upper, lower) = (self.pick(whole, rest, base + span / 2), self.pick(whole, rest, base));
                self.netlist.aig.mux(top, upper, lower)
            }
        }
    }

    fn flops(&mut self, cell: &Cell) {
        let [outputs, data, loaded] = ["Q", "D", "AD"].map(|name| self.port(cell, name));
        let [clock, enable, reset, load, set, clear] =
            ["CLK", "EN", "ARST", "ALOAD", "SET", "CLR"].map(|name| self.control(cell, name));
        let reset_values = cell.digits("ARST_VALUE").map(|value| self.bit(Bit::Constant(value))).collect_vec();
        for (index, &output) in outputs.iter().enumerate() {
            let loads = [
                enable.first().map(|&enable| (enable, data[index])),
                load.first().map(|&load| (load, loaded[index])),
                reset.first().map(|&reset| (reset, reset_values[index])),
                set.get(index).map(|&set| (set, Lit::TRUE)),
                clear.get(index).map(|&clear| (clear, Lit::FALSE)),
            ];
            let Bit::Net(net) = cell.connections["Q"][index] else { continue };
            let (value, initial) = (self.netlist.aig.input(), self.initial.get(&net).copied());
            self.netlist.drive(output, value);
            let clocked = clock.first().map(|&clock| (data[index], clock));
            self.netlist.flops.push(Flop {
                output: value,
                clocked,
                loads: loads.into_iter().flatten().collect(),
                initial,
            });
        }
    }
}
