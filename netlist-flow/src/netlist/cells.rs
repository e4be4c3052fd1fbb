//! Yosys's combinational cells to gates, as its manual defines them.

use itertools::Itertools;

use super::json::{Bit, Cell};
use super::reader::{Driver, Reader};
use crate::aig::{Aig, Lit};

/// The operand at a width.
fn extended(cell: &Cell, name: &str, width: usize) -> Vec<Bit> {
    let mut bits = cell.port(name).to_vec();
    let sign = bits.last().copied().filter(|_| is_signed(cell, name));
    bits.resize(width, sign.unwrap_or(Bit::Constant(Some(false))));
    bits
}

fn is_signed(cell: &Cell, name: &str) -> bool {
    cell.flag(&format!("{name}_SIGNED"))
}

/// The drivers of a cell that only routes bits.
fn routed(cell: &Cell) -> Option<Vec<Driver>> {
    let width = cell.port("Y").len();
    let [a, b, selects] = ["A", "B", "S"].map(|name| cell.port(name));
    let choice = |otherwise, select, data| Driver::Choice {
        otherwise,
        arms: vec![(select, data)],
    };

    Some(match cell.kind.as_str() {
        "$buf" | "$_BUF_" | "$pos" => extended(cell, "A", width)
            .into_iter()
            .map(Driver::copy)
            .collect(),
        "$bwmux" => (0..width)
            .map(|bit| choice(a[bit], selects[bit], b[bit]))
            .collect(),
        "$tribuf" => a
            .iter()
            .map(|&data| choice(Bit::Constant(None), cell.port("EN")[0], data))
            .collect(),
        "$_TBUF_" => vec![choice(Bit::Constant(None), cell.port("E")[0], a[0])],
        // The last select stands for the first arm of a `case`, which wins as it does in a
        // simulator.
        "$mux" | "$_MUX_" | "$pmux" => {
            let arms = |bit| {
                selects
                    .iter()
                    .enumerate()
                    .map(|(arm, &select)| (select, b[arm * width + bit]))
                    .collect()
            };
            (0..width)
                .map(|bit| Driver::Choice {
                    otherwise: a[bit],
                    arms: arms(bit),
                })
                .collect()
        }
        _ => return None,
    })
}

impl Reader<'_> {
    pub(super) fn cell(&mut self, cell: &Cell) {
        let outputs = cell.port("Y");
        match cell.kind.as_str() {
            kind if !kind.starts_with('$') => self.black_box(cell),
            "$anyconst" => self.make_symbolic(outputs),
            "$anyseq" => {}
            _ => {
                let gates = |bits: Vec<Lit>| {
                    bits.into_iter()
                        .pad_using(outputs.len(), |_| Lit::FALSE)
                        .map(Driver::Gate)
                        .collect()
                };
                match routed(cell).or_else(|| {
                    self.word(cell)
                        .or_else(|| Some(vec![self.flag(cell)?]))
                        .map(gates)
                }) {
                    Some(drivers) => self.drive(outputs, drivers),
                    None => self.refuse_cell(cell),
                }
            }
        }
    }

    pub(super) fn refuse_cell(&mut self, cell: &Cell) {
        for (name, _) in cell
            .port_directions
            .iter()
            .filter(|(_, direction)| *direction != "input")
        {
            self.refuse(
                cell.port(name),
                &format!("is driven by a `{}` cell, which has no model", cell.kind),
            );
        }
    }

    /// Its outputs are free, and it may drive its inouts or leave them.
    fn black_box(&mut self, cell: &Cell) {
        for (name, direction) in cell
            .port_directions
            .iter()
            .filter(|(_, direction)| *direction != "input")
        {
            for &bit in cell.port(name) {
                let value = Bit::Net(self.new_net());
                let driver = match direction.as_str() {
                    "inout" => Driver::Choice {
                        otherwise: Bit::Constant(None),
                        arms: vec![(Bit::Net(self.new_net()), value)],
                    },
                    _ => Driver::copy(value),
                };
                self.drive(&[bit], [driver]);
            }
        }
    }

    fn operand(&mut self, cell: &Cell, name: &str, width: usize) -> Vec<Lit> {
        self.bits(&extended(cell, name, width))
    }

    /// The output of a cell that gives one bit.
    fn flag(&mut self, cell: &Cell) -> Option<Lit> {
        let kind = cell.kind.as_str();
        let width = cell.port("A").len().max(cell.port("B").len());
        if matches!(kind, "$eqx" | "$nex") {
            return Some(self.identical(cell, width).negated_if(kind == "$nex"));
        }

        let is_comparison = matches!(kind, "$eq" | "$ne" | "$lt" | "$le" | "$gt" | "$ge");
        let [a, b] = ["A", "B"].map(|name| {
            if is_comparison {
                self.operand(cell, name, width)
            } else {
                self.port(cell, name)
            }
        });

        let signed = is_signed(cell, "A") && is_signed(cell, "B");
        let aig = &mut self.netlist.aig;
        Some(match kind {
            "$eq" => aig.equal(&a, &b),
            "$ne" => !aig.equal(&a, &b),
            "$lt" => aig.less(&a, &b, signed),
            "$gt" => aig.less(&b, &a, signed),
            "$le" => !aig.less(&b, &a, signed),
            "$ge" => !aig.less(&a, &b, signed),
            "$reduce_and" => aig.all(a),
            "$reduce_or" | "$reduce_bool" => aig.any(a),
            "$logic_not" => !aig.any(a),
            "$reduce_xor" | "$reduce_xnor" => {
                let parity = a.into_iter().tree_reduce(|a, b| aig.xor(a, b));
                parity
                    .unwrap_or(Lit::FALSE)
                    .negated_if(kind == "$reduce_xnor")
            }
            "$logic_and" => {
                let sides = [aig.any(a), aig.any(b)];
                aig.all(sides)
            }
            "$logic_or" => aig.any(a.into_iter().chain(b)),
            _ => return None,
        })
    }

    /// No 0 or 1 is identical to an X or a Z. A net that floats may be, since `read_slang` gives
    /// both as X.
    fn identical(&mut self, cell: &Cell, width: usize) -> Lit {
        let mut agree = Vec::new();
        for pair in extended(cell, "A", width)
            .into_iter()
            .zip(extended(cell, "B", width))
        {
            agree.push(match pair {
                (Bit::Constant(None), other) | (other, Bit::Constant(None)) => {
                    let floats = Bit::Net(self.new_net());
                    self.drive(&[floats], [Driver::Floats(other)]);
                    let both = self.bits(&[floats, Bit::Constant(None)]);
                    let may_agree = self.netlist.aig.all(both);
                    self.netlist.doubtful(may_agree, Lit::TRUE)
                }
                (a, b) => {
                    let bits = self.bits(&[a, b]);
                    !self.netlist.aig.xor(bits[0], bits[1])
                }
            });
        }

        self.netlist.aig.all(agree)
    }

    /// The output of a cell that gives a word. It may be wider than the port.
    fn word(&mut self, cell: &Cell) -> Option<Vec<Lit>> {
        let kind = cell.kind.as_str();
        let width = cell.port("Y").len();
        match kind {
            "$shl" | "$sshl" | "$shr" | "$sshr" | "$shift" | "$shiftx" => {
                return Some(self.shift(cell, width));
            }
            "$div" | "$mod" => return Some(self.division(cell, width)),
            "$pow" => return Some(self.power(cell, width)),
            "$bmux" => return Some(self.pick_word(cell)),
            "$demux" => return Some(self.scatter(cell)),
            "$not" | "$_NOT_" | "$and" | "$or" | "$xor" | "$xnor" | "$neg" | "$add" | "$sub"
            | "$mul" => {}
            _ => return None,
        }

        let [a, b] = ["A", "B"].map(|name| self.operand(cell, name, width));
        let aig = &mut self.netlist.aig;
        let mut bitwise = |gate: fn(&mut Aig, Lit, Lit) -> Lit| {
            a.iter().zip(&b).map(|(&a, &b)| gate(aig, a, b)).collect()
        };
        Some(match kind {
            "$not" | "$_NOT_" => bitwise(|_, a, _| !a),
            "$and" => bitwise(Aig::and),
            "$or" => bitwise(Aig::or),
            "$xor" => bitwise(Aig::xor),
            "$xnor" => bitwise(|aig, a, b| !aig.xor(a, b)),
            "$neg" => aig.negative(&a),
            "$add" => aig.sum(&a, &b, Lit::FALSE),
            "$sub" => aig.difference(&a, &b),
            _ => aig.product(&a, &b),
        })
    }

    fn unknowns(&mut self, width: usize) -> Vec<Lit> {
        (0..width).map(|_| self.netlist.unknown()).collect()
    }

    fn shift(&mut self, cell: &Cell, width: usize) -> Vec<Lit> {
        let kind = cell.kind.as_str();
        let own_width = cell.port("A").len();
        let whole = self.operand(
            cell,
            "A",
            if kind == "$shiftx" {
                own_width
            } else {
                own_width.max(width)
            },
        );

        let amount = self.port(cell, "B");
        let fill = whole
            .last()
            .copied()
            .filter(|_| kind == "$sshr" && is_signed(cell, "A"))
            .unwrap_or(Lit::FALSE);
        let aig = &mut self.netlist.aig;
        match kind {
            "$shl" | "$sshl" => return aig.shifted_up(&whole[..width], &amount),
            "$shr" | "$sshr" => return aig.window(&whole, &amount, false, width, fill),
            "$shift" => return aig.window(&whole, &amount, is_signed(cell, "B"), width, fill),
            _ => {}
        }

        // A part select, which is X outside the word. Verilator may also spoil the bits of such a
        // one that are inside.
        let signed = is_signed(cell, "B");
        let bits = aig.window(&whole, &amount, signed, width, Lit::FALSE);
        let known = cell
            .port("A")
            .iter()
            .map(|&bit| Lit::from(bit != Bit::Constant(None)))
            .collect_vec();
        let inside = aig.window(&known, &amount, signed, width, Lit::FALSE);
        let overhangs = !aig.all(inside.iter().copied());

        let select = |(bit, is_inside): (Lit, Lit)| {
            let outside = self.netlist.unknown();
            let bit = self.netlist.aig.mux(is_inside, bit, outside);
            self.netlist.doubtful(bit, overhangs)
        };
        bits.into_iter().zip(inside).map(select).collect()
    }

    /// A division by zero is X.
    fn division(&mut self, cell: &Cell, width: usize) -> Vec<Lit> {
        let width = width.max(cell.port("A").len()).max(cell.port("B").len());
        let [a, b] = ["A", "B"].map(|name| self.operand(cell, name, width));
        let undefined = self.unknowns(width);

        let aig = &mut self.netlist.aig;
        let (quotient, remainder) =
            aig.division(&a, &b, is_signed(cell, "A") && is_signed(cell, "B"));
        let is_defined = aig.any(b.iter().copied());
        let result = aig.choose(
            is_defined,
            if cell.kind == "$div" {
                &quotient
            } else {
                &remainder
            },
            &undefined,
        );

        // Verilator gives 0 for the lowest number over -1, where the processor would trap.
        let may_overflow = aig.all(b.into_iter().chain([is_signed(cell, "B").into()]));
        result
            .into_iter()
            .map(|bit| self.netlist.doubtful(bit, may_overflow))
            .collect()
    }

    /// For a negative exponent, see table 11-4 of IEEE 1800-2017.
    fn power(&mut self, cell: &Cell, width: usize) -> Vec<Lit> {
        let width = width.max(cell.port("A").len());
        let base = self.operand(cell, "A", width);
        let exponent = self.port(cell, "B");
        let undefined = self.unknowns(width);

        let aig = &mut self.netlist.aig;
        let power = aig.power(&base, &exponent);
        let Some(&is_negative) = exponent.last().filter(|_| is_signed(cell, "B")) else {
            return power;
        };

        let is_zero = !aig.any(base.iter().copied());
        let is_one = aig.all(
            base.iter()
                .enumerate()
                .map(|(position, bit)| bit.negated_if(position > 0)),
        );
        let is_minus_one = aig.all(base.iter().copied().chain([is_signed(cell, "A").into()]));
        let is_unit = aig.or(is_one, is_minus_one);

        let fraction = aig.choose(is_unit, &power, &vec![Lit::FALSE; width]);
        let fraction = aig.choose(is_zero, &undefined, &fraction);
        let result = aig.choose(is_negative, &fraction, &power);

        // Simulators differ on whether an unsigned base may be -1.
        result
            .into_iter()
            .map(|bit| self.netlist.doubtful(bit, is_negative))
            .collect()
    }

    fn pick_word(&mut self, cell: &Cell) -> Vec<Lit> {
        let [words, selects] = ["A", "S"].map(|name| self.port(cell, name));
        selects.into_iter().rev().fold(words, |words, select| {
            let (lower, upper) = words.split_at(words.len() / 2);
            self.netlist.aig.choose(select, upper, lower)
        })
    }

    fn scatter(&mut self, cell: &Cell) -> Vec<Lit> {
        let [word, selects] = ["A", "S"].map(|name| self.port(cell, name));
        selects.into_iter().fold(word, |words, select| {
            let halves = [!select, select].into_iter().cartesian_product(&words);
            halves
                .map(|(is_chosen, &bit)| self.netlist.aig.and(is_chosen, bit))
                .collect()
        })
    }
}
