//! Yosys's flip-flops and latches.

use itertools::Itertools;

use super::Flop;
use super::drivers::{Driver, Feedback};
use super::json::{Bit, Cell};
use super::reader::Reader;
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
        let data = self.port(cell, "D");
        let [clock, enable, reset, load] =
            ["CLK", "EN", "ARST", "ALOAD"].map(|name| self.control(cell, name).first().copied());
        let [set, clear] = ["SET", "CLR"].map(|name| self.control(cell, name));
        let reset_values = cell
            .digits("ARST_VALUE")
            .map(|value| self.bit(Bit::Constant(value)))
            .collect_vec();

        let merged = cell
            .port("ALOAD")
            .first()
            .and_then(|bit| self.triggers.get(&bit.net()?))
            .copied();
        let triggers = merged.map_or_else(|| load.into_iter().collect(), |bits| self.bits(bits));

        for (index, &bit) in cell.port("Q").iter().enumerate() {
            let Bit::Net(net) = bit else { continue };
            let output = self.netlist.aig.input();
            self.drive(&[bit], [Driver::Gate(output)]);

            let mut feedback = Feedback::of(net);
            let loaded = cell.port("AD").get(index).map(|&(mut loaded)| {
                self.cut_feedback(&mut loaded, &mut feedback);
                self.bit(loaded)
            });

            let loads = [
                enable
                    .filter(|_| clock.is_none())
                    .map(|enable| (enable, data[index])),
                load.zip(loaded),
                reset.map(|reset| (reset, reset_values[index])),
                set.get(index).map(|&set| (set, Lit::TRUE)),
                clear.get(index).map(|&clear| (clear, Lit::FALSE)),
            ];

            let clocked = clock.map(|clock| {
                (
                    self.netlist
                        .aig
                        .mux(enable.unwrap_or(Lit::TRUE), data[index], output),
                    clock,
                )
            });

            let flop = Flop::new(
                output,
                clocked,
                loads.into_iter().flatten().collect(),
                self.initial.get(&net).copied(),
            );

            let previous = feedback.previous.map(|previous| self.wire(previous));
            self.netlist.flops.push(Flop {
                triggers: triggers.clone(),
                previous,
                ..flop
            });
        }
    }
}
