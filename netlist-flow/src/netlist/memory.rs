//! A memory as a flip-flop for each bit.
//!
//! Yosys would give each read port a full tree of multiplexers, also where the address is constant,
//! as it is for each word that a property reads. It would also let an address past the end alias a
//! word, where a simulator gives X.

use itertools::Itertools;

use super::json::Cell;
use super::reader::{Driver, Reader};
use super::{Flop, Memory, Net, WritePort};
use crate::aig::{Aig, Lit};

const MAX_BITS: u64 = 1 << 20;
/// An address of this width is signed. A narrower one is a plain number.
const SIGNED_WIDTH: usize = 64;

struct Word {
    index: i64,
    bits: Vec<Lit>,
}

/// The indices of a memory.
struct Indices {
    first: i64,
    size: i64,
    /// This many low bits tell them apart.
    width: usize,
}

impl Indices {
    fn of(cell: &Cell) -> Self {
        let first = i64::from(cell.number("OFFSET") as i32);
        let size = cell.number("SIZE") as i64;
        let magnitude = (first + size - 1).max(!first).max(0);
        let width = (i64::BITS - magnitude.leading_zeros()) as usize + usize::from(first < 0);
        Self { first, size, width }
    }

    /// The low bits of an address, and whether it is no more than those.
    fn narrow(&self, aig: &mut Aig, address: &[Lit]) -> (Vec<Lit>, Lit) {
        let mut low = address.to_vec();
        low.resize(low.len().max(SIGNED_WIDTH), Lit::FALSE);
        let high = low.split_off(self.width);
        let sign = if self.first < 0 {
            low[self.width - 1]
        } else {
            Lit::FALSE
        };
        let fits = aig.equal(&high, &vec![sign; high.len()]);
        (low, fits)
    }
}

fn name_of(cell: &Cell) -> &str {
    cell.parameters
        .get("MEMID")
        .and_then(|name| name.as_str())
        .unwrap_or("$")
        .trim_start_matches('\\')
}

impl Reader<'_> {
    /// Gives a net for each word.
    pub(super) fn memory(&mut self, cell: &Cell) -> Vec<Net> {
        let clock = match self.write_clock(cell) {
            Ok(clock) => clock,
            Err(fault) => {
                self.refuse(cell.port("RD_DATA"), &fault);
                return Vec::new();
            }
        };

        let indices = Indices::of(cell);
        let writes = self.write_ports(cell);
        let words = self.words(cell, &indices, &writes, clock);
        let reads = self.read_ports(cell, &indices, &words);
        if clock.is_some() && indices.first == 0 {
            self.netlist.memories.push(Memory {
                words: words.iter().map(|word| word.bits.clone()).collect(),
                writes,
                reads,
            });
        }

        let name = name_of(cell);
        let net = |word: Word| Net {
            name: format!("{name}[{}]", word.index),
            bits: word.bits,
            is_input: false,
        };
        words.into_iter().map(net).collect()
    }

    /// The level on whose rise the memory is written, or why it has no model.
    fn write_clock(&mut self, cell: &Cell) -> Result<Option<Lit>, String> {
        if cell.number("SIZE") * cell.number("WIDTH") > MAX_BITS {
            return Err(format!(
                "is read from a memory of more than the limit of {MAX_BITS} bits"
            ));
        }

        let ports = self
            .port(cell, "WR_CLK")
            .into_iter()
            .zip(cell.digits("WR_CLK_POLARITY"))
            .zip(cell.digits("WR_CLK_ENABLE"));
        let edges = ports.map(|((clock, is_rising), is_clocked)| {
            (is_clocked == Some(true)).then(|| clock.negated_if(is_rising != Some(true)))
        });
        match edges.unique().at_most_one() {
            Ok(clock) if !cell.flag("RD_CLK_ENABLE") => Ok(clock.flatten()),
            _ => Err("is read from a memory that is written on several clocks".to_owned()),
        }
    }

    /// One of a memory's ports, cut into the parts of its `count` read or write ports.
    fn parts(&mut self, cell: &Cell, name: &str, count: &str) -> Vec<Vec<Lit>> {
        let bits = self.port(cell, name);
        let count = cell.number(count) as usize;
        (0..count)
            .map(|number| bits[number * bits.len() / count..][..bits.len() / count].to_vec())
            .collect()
    }

    fn write_ports(&mut self, cell: &Cell) -> Vec<WritePort> {
        let [addresses, enables, data] =
            ["WR_ADDR", "WR_EN", "WR_DATA"].map(|name| self.parts(cell, name, "WR_PORTS"));
        let mut ports = itertools::izip!(addresses, enables, data)
            .map(|(address, enables, data)| WritePort {
                address,
                enables,
                data,
            })
            .collect_vec();

        // Only the ports of one process have an order.
        let overrides = cell.digits("WR_PRIORITY_MASK").collect_vec();
        for (earlier, later) in (0..ports.len()).tuple_combinations() {
            if overrides.get(later * ports.len() + earlier) != Some(&Some(true)) {
                ports[later].data = self.contested(&ports[later], &ports[earlier]);
            }
        }
        ports
    }

    /// A port's data, with an X for each bit to which its rival writes another value at the same
    /// time.
    fn contested(&mut self, port: &WritePort, rival: &WritePort) -> Vec<Lit> {
        let is_same_word = self.netlist.aig.equal(&port.address, &rival.address);
        let bit = |position: usize| {
            let aig = &mut self.netlist.aig;
            let differs = aig.xor(port.data[position], rival.data[position]);
            let collides = aig.all([is_same_word, rival.enables[position], differs]);
            if collides == Lit::FALSE {
                return port.data[position];
            }

            let either = self.netlist.unknown();
            self.netlist.aig.mux(collides, either, port.data[position])
        };
        (0..port.data.len()).map(bit).collect()
    }

    fn words(
        &mut self,
        cell: &Cell,
        indices: &Indices,
        writes: &[WritePort],
        clock: Option<Lit>,
    ) -> Vec<Word> {
        let addresses = writes
            .iter()
            .map(|port| indices.narrow(&mut self.netlist.aig, &port.address))
            .collect_vec();
        let mut initial = cell
            .digits("INIT")
            .map(|value| value.filter(|_| cell.attributes.anyconst.is_none()));

        let is_free =
            cell.attributes.anyseq.is_some() || self.module.undriven.contains(name_of(cell));

        let mut words = Vec::new();
        for index in indices.first..indices.first + indices.size {
            let selects = addresses.iter().map(|(low, fits)| {
                let matches = low
                    .iter()
                    .enumerate()
                    .map(|(position, bit)| bit.negated_if(index >> position & 1 == 0));
                self.netlist.aig.all(matches.chain([*fits]))
            });
            let selects = selects.collect_vec();

            let bit = |position: usize| match initial.next().flatten() {
                _ if writes.is_empty() && is_free => self.netlist.aig.input(),
                Some(value) if writes.is_empty() => value.into(),
                initial => {
                    let aig = &mut self.netlist.aig;
                    let load = |(port, &select): (&WritePort, &Lit)| {
                        (aig.and(select, port.enables[position]), port.data[position])
                    };
                    let loads = writes.iter().zip(&selects).map(load).collect();
                    self.storage(loads, clock, initial)
                }
            };
            words.push(Word {
                index,
                bits: (0..cell.number("WIDTH") as usize).map(bit).collect(),
            });
        }

        words
    }

    fn storage(
        &mut self,
        mut loads: Vec<(Lit, Lit)>,
        clock: Option<Lit>,
        initial: Option<bool>,
    ) -> Lit {
        let aig = &mut self.netlist.aig;
        let output = aig.input();
        let clocked = clock.map(|clock| {
            (
                loads
                    .drain(..)
                    .fold(output, |rest, (writes, data)| aig.mux(writes, data, rest)),
                clock,
            )
        });
        self.netlist
            .flops
            .push(Flop::new(output, clocked, loads, initial));
        output
    }

    /// Gives the address and the data of each port whose address is not constant.
    fn read_ports(
        &mut self,
        cell: &Cell,
        indices: &Indices,
        words: &[Word],
    ) -> Vec<(Vec<Lit>, Vec<Lit>)> {
        let width = cell.number("WIDTH") as usize;
        let sorted = words
            .iter()
            .sorted_by_key(|word| word.index & !(!0 << indices.width))
            .collect_vec();

        let mut reads = Vec::new();
        for (address, outputs) in self
            .parts(cell, "RD_ADDR", "RD_PORTS")
            .into_iter()
            .zip(cell.port("RD_DATA").chunks(width.max(1)))
        {
            let (low, fits) = indices.narrow(&mut self.netlist.aig, &address);
            let outside = (0..width).map(|_| self.netlist.unknown()).collect_vec();
            let inside = read(&mut self.netlist.aig, &sorted, &low, &outside);
            let data = self.netlist.aig.choose(fits, &inside, &outside);
            self.drive(outputs, data.into_iter().map(Driver::Gate));

            if address.iter().any(|bit| bit.var() != 0) {
                reads.push((address, self.bits(outputs)));
            }
        }

        reads
    }
}

/// The words are sorted, and agree on the bits of their indices above these.
fn read(aig: &mut Aig, words: &[&Word], address: &[Lit], outside: &[Lit]) -> Vec<Lit> {
    let Some((&top, rest)) = address.split_last().filter(|_| !words.is_empty()) else {
        return words.first().map_or(outside, |word| &word.bits).to_vec();
    };
    let (lower, upper) =
        words.split_at(words.partition_point(|word| word.index >> rest.len() & 1 == 0));
    match top {
        Lit::FALSE => read(aig, lower, rest, outside),
        Lit::TRUE => read(aig, upper, rest, outside),
        _ => {
            let upper = read(aig, upper, rest, outside);
            let lower = read(aig, lower, rest, outside);
            aig.choose(top, &upper, &lower)
        }
    }
}
