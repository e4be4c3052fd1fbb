//! A memory as a flip-flop for each bit.
//!
//! Yosys would give each read port a full tree of multiplexers, also where the address is constant, as it is for each
//! word that a property reads. It would also let an address past the end alias a word, where a simulator gives X.

use itertools::Itertools;

use super::cells::Reader;
use super::json::{Bit, Cell};
use super::{Flop, Net, Table, WritePort};
use crate::aig::Lit;

const MAX_BITS: u64 = 1 << 20;

struct Word {
    address: u64,
    bits: Vec<Lit>,
}

impl Reader<'_> {
    /// Gives a net for each word.
    pub(super) fn memory(&mut self, cell: &Cell) -> Vec<Net> {
        let [size, width, address_bits, offset] = ["SIZE", "WIDTH", "ABITS", "OFFSET"].map(|name| cell.number(name));
        let [read_addresses, outputs, clocks, addresses, data, enables] =
            ["RD_ADDR", "RD_DATA", "WR_CLK", "WR_ADDR", "WR_DATA", "WR_EN"].map(|name| self.port(cell, name));
        let edge = |((clock, is_rising), is_clocked): ((&Lit, Option<bool>), Option<bool>)| {
            (is_clocked == Some(true)).then(|| clock.negated_if(is_rising != Some(true)))
        };
        let edges = clocks.iter().zip(cell.digits("WR_CLK_POLARITY")).zip(cell.digits("WR_CLK_ENABLE")).map(edge);
        let clock = match edges.unique().at_most_one() {
            _ if size * width > MAX_BITS => {
                Err(format!("is read from a memory of more than the limit of {MAX_BITS} bits"))
            }
            Ok(clock) if !cell.flag("RD_CLK_ENABLE") && address_bits < 64 => Ok(clock.flatten()),
            _ => Err("is read from a memory that is written on several clocks".to_owned()),
        };
        let clock = match clock {
            Ok(clock) => clock,
            Err(fault) => {
                self.netlist.faults.extend(outputs.iter().map(|wire| (wire.var(), fault.clone())));
                return Vec::new();
            }
        };
        let (width, address_bits, offset) = (width as usize, address_bits as usize, offset as i32);
        let port = |all: &[Lit], width: usize, number: usize| all[number * width..][..width].to_vec();
        let (mut initial, mut words) = (cell.digits("INIT"), Vec::new());
        for index in (0..size as i64).map(|position| position + i64::from(offset)) {
            let (aig, address) = (&mut self.netlist.aig, index as u64);
            let matches = |number| {
                let bits = port(&addresses, address_bits, number).into_iter().enumerate();
                let fits = index < 0 || address >> address_bits == 0;
                aig.all(bits.map(|(position, bit)| bit.negated_if(address >> position & 1 == 0)).chain([fits.into()]))
            };
            let selects = (0..clocks.len()).map(matches).collect_vec();
            let mut bits = Vec::new();
            for bit in 0..width {
                let (output, aig) = (self.netlist.aig.input(), &mut self.netlist.aig);
                let write =
                    |(number, &select)| (aig.and(select, enables[number * width + bit]), data[number * width + bit]);
                let mut loads = selects.iter().enumerate().map(write).collect_vec();
                let clocked = clock.map(|clock| {
                    (loads.drain(..).fold(output, |rest, (writes, data)| aig.mux(writes, data, rest)), clock)
                });
                bits.push(match initial.next().flatten() {
                    Some(value) if clocks.is_empty() => value.into(),
                    initial => {
                        self.netlist.flops.push(Flop { output, clocked, loads, initial });
                        output
                    }
                });
            }
            words.push(Word { address, bits });
        }
        let reachable = words.iter().filter(|word| (word.address as i64) < 1 << address_bits);
        let reachable = reachable.sorted_by_key(|word| word.address & !(!0 << address_bits)).collect_vec();
        for (number, wires) in outputs.chunks(width.max(1)).enumerate() {
            let value = self.read(&reachable, &port(&read_addresses, address_bits, number), width);
            wires
                .iter()
                .zip(value)
                .filter(|(wire, _)| wire.var() != 0)
                .for_each(|(&wire, bit)| self.netlist.drive(wire, bit));
        }
        if clock.is_some() && offset == 0 && size <= 1 << address_bits {
            let write = |number| WritePort {
                address: port(&addresses, address_bits, number),
                enables: port(&enables, width, number),
                data: port(&data, width, number),
            };
            let read = |number| (port(&read_addresses, address_bits, number), port(&outputs, width, number));
            let reads = (0..outputs.len() / width.max(1))
                .map(read)
                .filter(|(address, _)| address.iter().any(|bit| bit.var() != 0));
            let words = words.iter().map(|word| word.bits.clone()).collect();
            self.netlist.tables.push(Table {
                words,
                writes: (0..clocks.len()).map(write).collect(),
                reads: reads.collect(),
            });
        }
        let name = cell.parameters.get("MEMID").and_then(|name| name.as_str()).unwrap_or("$").trim_start_matches('\\');
        words
            .into_iter()
            .map(|word| Net { name: format!("{name}[{}]", word.address as i64), bits: word.bits, is_input: false })
            .collect()
    }

    /// The words are sorted, and agree on the bits of their addresses above these.
    fn read(&mut self, words: &[&Word], address: &[Lit], width: usize) -> Vec<Lit> {
        let Some((&top, rest)) = address.split_last().filter(|_| !words.is_empty()) else {
            return words
                .first()
                .map_or_else(|| self.bits(&vec![Bit::Constant(None); width]), |word| word.bits.clone());
        };
        let (lower, upper) = words.split_at(words.partition_point(|word| word.address >> rest.len() & 1 == 0));
        match top {
            Lit::FALSE => self.read(lower, rest, width),
            Lit::TRUE => self.read(upper, rest, width),
            _ => {
                let (upper, lower) = (self.read(upper, rest, width), self.read(lower, rest, width));
                self.choose(top, &upper, &lower)
            }
        }
    }
}
