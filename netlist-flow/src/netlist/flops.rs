//! Yosys's flip-flops and latches.

use itertools::Itertools;

use super::Flop;
use super::drivers::Feedback;
use super::json::{Bit, Cell};
use super::reader::{Driver, Reader};
use crate::aig::Lit;

const KINDS: [&str; 12] = [
    "$dff",
    "$dffe",
    "$adff",
    "$adffe",
    "$aldff",
    "$aldffe",
    "$dffsr",
    "$dffsre",
    "$dlatch",
    "$adlatch",
    "$dlatchsr",
    "$sr",
];

/// A cell's inputs. The controls are high where they are active.
struct Pins {
    data: Vec<Lit>,
    clock: Option<Lit>,
    enable: Option<Lit>,
    reset: Option<Lit>,
    reset_values: Vec<Lit>,
    load: Option<Lit>,
    set: Vec<Lit>,
    clear: Vec<Lit>,
    triggers: Vec<Lit>,
}

impl Reader<'_> {
    /// A control port, high where it is active.
    fn control(&mut self, cell: &Cell, name: &str) -> Vec<Lit> {
        let is_active_low = !cell.flag(&format!("{name}_POLARITY"));
        self.port(cell, name)
            .into_iter()
            .map(|bit| bit.negated_if(is_active_low))
            .collect()
    }

    pub(super) fn flops(&mut self, cell: &Cell) {
        if !KINDS.contains(&cell.kind.as_str()) {
            return self.refuse_cell(cell);
        }
        let pins = self.pins(cell);
        for (index, bit) in cell.port("Q").iter().enumerate() {
            if let Some(net) = bit.net() {
                let flop = self.flop(cell, &pins, index, net);
                self.netlist.flops.push(flop);
            }
        }
    }

    fn pins(&mut self, cell: &Cell) -> Pins {
        let data = self.port(cell, "D");
        let [clock, enable, reset, load] =
            ["CLK", "EN", "ARST", "ALOAD"].map(|name| self.control(cell, name).first().copied());
        let [set, clear] = ["SET", "CLR"].map(|name| self.control(cell, name));
        let reset_values = cell
            .digits("ARST_VALUE")
            .map(|value| self.bit(Bit::Constant(value)))
            .collect_vec();

        // A process's asynchronous signals were merged into one, for `read_slang`.
        let merged = cell
            .port("ALOAD")
            .first()
            .and_then(|bit| self.triggers.get(&bit.net()?))
            .copied();
        let triggers = merged.map_or_else(|| load.into_iter().collect(), |bits| self.bits(bits));
        Pins {
            data,
            clock,
            enable,
            reset,
            reset_values,
            load,
            set,
            clear,
            triggers,
        }
    }

    /// One bit of the cell, which drives `net`.
    fn flop(&mut self, cell: &Cell, pins: &Pins, index: usize, net: u64) -> Flop {
        let output = self.netlist.aig.input();
        self.drive(&[Bit::Net(net)], [Driver::Gate(output)]);

        let mut feedback = Feedback::of(net);
        let loaded = cell.port("AD").get(index).map(|&(mut loaded)| {
            self.cut_feedback(&mut loaded, &mut feedback);
            self.bit(loaded)
        });

        // With no clock, the enable is that of a transparent latch.
        let gate = pins.enable.filter(|_| pins.clock.is_none());
        let loads = [
            gate.map(|gate| (gate, pins.data[index])),
            pins.load.zip(loaded),
            pins.reset.map(|reset| (reset, pins.reset_values[index])),
            pins.set.get(index).map(|&set| (set, Lit::TRUE)),
            pins.clear.get(index).map(|&clear| (clear, Lit::FALSE)),
        ];
        let clocked = pins.clock.map(|clock| {
            let enable = pins.enable.unwrap_or(Lit::TRUE);
            (
                self.netlist.aig.mux(enable, pins.data[index], output),
                clock,
            )
        });

        Flop {
            output,
            clocked,
            loads: loads.into_iter().flatten().collect(),
            initial: self.initial.get(&net).copied(),
            triggers: pins.triggers.clone(),
            previous: feedback.previous.map(|previous| self.wire(previous)),
        }
    }
}
