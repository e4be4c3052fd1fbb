//! Symbolic constants: one proof for every index of a table, and every index of it for the proofs that follow.

use itertools::Itertools;

use crate::aig::{Aig, Lit, Node};
use crate::netlist::{Table, WritePort};

/// The most nodes that the instances of one assertion may visit.
const MAX_WORK: usize = 1 << 24;

/// An assertion that was proved for a symbolic constant holds for each of its values, and so for whichever value some
/// word has. A solver cannot see that from the one instance. This is high where the instance for one of the
/// `words` fails, or if it `enumerates` for any number.
pub fn fails_for_some_value(
    aig: &mut Aig,
    fails: Lit,
    constraint: Lit,
    bits: &[Lit],
    words: &[&[Lit]],
    enumerates: bool,
) -> Lit {
    let mut is_influenced = aig.influenced_by(bits.iter().map(|bit| bit.var()));
    // Assumptions may rule values out, and nothing is proved of those.
    let mut target = fails;
    if is_influenced[constraint.var()] {
        let is_legal = aig.so_far(constraint);
        target = aig.and(fails, is_legal);
        is_influenced = aig.influenced_by(bits.iter().map(|bit| bit.var()));
    }
    let is_rebuilt = |&var: &usize| is_influenced[var] && !bits.contains(&Lit::of(var));
    let vars = aig.support([target]).into_iter().filter(is_rebuilt).collect_vec();
    // A word changes, so it can stand for a constant only where nothing remembers that.
    let is_timeless = !vars.iter().any(|&var| aig.is_latch(var));
    let words = words.iter().filter(|word| is_timeless && word.len() == bits.len()).map(|word| word.to_vec()).unique();
    let count = if enumerates { 1u32 << bits.len() } else { 0 };
    let numbers = (0..count).map(|value| (0..bits.len()).map(|bit| Lit::from(value >> bit & 1 == 1)).collect_vec());
    let (mut copies, mut instances) = (aig.identity(), Vec::new());
    for value in words.chain(numbers).take(MAX_WORK / vars.len().max(1)) {
        bits.iter().zip(value).for_each(|(bit, value)| copies[bit.var()] = value);
        aig.rebuild(&vars, &mut copies);
        instances.push(target.through(&copies));
    }
    aig.any(instances)
}

/// A register for the row of each table that a symbolic constant picks.
///
/// A solver that reasons about `table[k]` goes through the rows one by one. The register is written whenever that row is,
/// so it always equals it, and a proof about the register is as short for a thousand rows as for two (McMillan).
#[derive(Default)]
pub struct Rows {
    /// Each bit that a symbolic constant picks from a table, with its register.
    stand_ins: Vec<(Lit, Lit)>,
    /// Invariants: whoever reads that row of the table gets the register's value.
    pub facts: Vec<Lit>,
}

fn is_at(aig: &mut Aig, address: &[Lit], index: &[Lit]) -> Lit {
    let pairs = address.iter().zip_longest(index).map(|pair| pair.or(&Lit::FALSE, &Lit::FALSE));
    let equal = pairs.map(|(&a, &b)| !aig.xor(a, b)).collect_vec();
    aig.all(equal)
}

impl Rows {
    /// Adds the row of `table` at `index`, if one of the `readers` picks it.
    pub fn add(&mut self, aig: &mut Aig, table: &Table, index: &[Lit], readers: &[Lit], is_first: Lit) {
        if table.words.len().checked_shr(index.len() as u32) != Some(1) || !table.words.len().is_power_of_two() {
            return;
        }
        let column = |bit: usize| table.words.iter().map(move |word| word[bit]);
        let pick = |bit| {
            let halve =
                |rows: Vec<Lit>, &select| rows.chunks(2).map(|pair| aig.mux(select, pair[1], pair[0])).collect();
            index.iter().fold(column(bit).collect(), halve)[0]
        };
        let (picked, read) = ((0..table.words[0].len()).map(pick).collect_vec(), aig.support(readers.iter().copied()));
        for (bit, &picked) in picked.iter().enumerate().filter(|(_, picked)| read.binary_search(&picked.var()).is_ok())
        {
            let initial = |word: Lit| if let Node::Latch { initial, .. } = aig[word.var()] { initial } else { None };
            let initial = column(bit).map(initial).all_equal_value().ok().flatten();
            let latch = aig.latch(Some(initial.unwrap_or(false)));
            let row = if initial.is_some() { latch } else { aig.mux(is_first, picked, latch) };
            let next = table.writes.iter().fold(row, |rest, WritePort { address, enables, data }| {
                let is_here = is_at(aig, address, index);
                let writes = aig.and(is_here, enables[bit]);
                aig.mux(writes, data[bit], rest)
            });
            aig.drive(latch, next);
            for (address, data) in &table.reads {
                let (is_here, differs) = (is_at(aig, address, index), aig.xor(data[bit], row));
                self.facts.push(!aig.and(is_here, differs));
            }
            self.stand_ins.push((picked, row));
        }
    }

    /// What equals `lit` in every run, and reads the registers in the place of the tables.
    pub fn restate(&self, aig: &mut Aig, lit: Lit) -> Lit {
        let (mut copies, picked) = (aig.identity(), self.stand_ins.iter().map(|pair| pair.0.var()).collect_vec());
        let is_influenced = aig.influenced_by(picked.iter().copied());
        self.stand_ins.iter().for_each(|&(picked, row)| copies[picked.var()] = row.negated_if(picked.is_negated()));
        let vars =
            aig.support([lit]).into_iter().filter(|var| is_influenced[*var] && !picked.contains(var)).collect_vec();
        // A copy of a latch without an initial value would start apart from it.
        if vars.iter().any(|&var| aig.is_free(var, 0)) {
            return lit;
        }
        aig.rebuild(&vars, &mut copies);
        lit.through(&copies)
    }
}
