//! Symbolic constants: one proof for every index of a memory, and every index of it for the proofs
//! that follow.

use itertools::Itertools;

use crate::aig::{Aig, Lit, Node};
use crate::netlist::Memory;

/// The most nodes that the instances of one assertion may visit.
const MAX_WORK: usize = 1 << 24;

/// An assertion that was proved for a symbolic constant holds for each of its values, and so for
/// whichever value some word has. A solver cannot see that from the one instance. This is high
/// where the instance for one of the `words` fails, or if it `enumerates` for any number.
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
    let vars = aig
        .support([target])
        .into_iter()
        .filter(is_rebuilt)
        .collect_vec();

    // A word changes, so it can stand for a constant only where nothing remembers that.
    let is_timeless = !vars.iter().any(|&var| aig.is_latch(var));
    let words = words
        .iter()
        .filter(|word| is_timeless && word.len() == bits.len())
        .map(|word| word.to_vec())
        .unique();
    let count = if enumerates { 1u32 << bits.len() } else { 0 };
    let numbers = (0..count).map(|value| {
        (0..bits.len())
            .map(|bit| Lit::from(value >> bit & 1 == 1))
            .collect_vec()
    });

    let mut copies = aig.identity();
    let mut instances = Vec::new();
    for value in words.chain(numbers).take(MAX_WORK / vars.len().max(1)) {
        bits.iter()
            .zip(value)
            .for_each(|(bit, value)| copies[bit.var()] = value);
        aig.rebuild(&vars, &mut copies);
        instances.push(target.through(&copies));
    }
    aig.any(instances)
}

/// A register for the row of each memory that a symbolic constant picks.
///
/// A solver that reasons about `memory[k]` goes through the rows one by one. The register is
/// written whenever that row is, so it always equals it, and a proof about the register is as short
/// for a thousand rows as for two (McMillan).
#[derive(Default)]
pub struct Rows {
    /// Each bit that a symbolic constant picks from a memory, with its register.
    stand_ins: Vec<(Lit, Lit)>,
    /// Invariants: whoever reads that row of the memory gets the register's value.
    pub facts: Vec<Lit>,
}

fn is_at(aig: &mut Aig, address: &[Lit], index: &[Lit]) -> Lit {
    let pairs = address
        .iter()
        .zip_longest(index)
        .map(|pair| pair.or(&Lit::FALSE, &Lit::FALSE));
    let equal = pairs.map(|(&a, &b)| !aig.xor(a, b)).collect_vec();
    aig.all(equal)
}

/// The bits that number a memory's rows, if it has a row for each of their values.
fn index_width(memory: &Memory) -> Option<usize> {
    memory
        .words
        .len()
        .is_power_of_two()
        .then(|| memory.words.len().ilog2() as usize)
}

/// What all rows have in this bit at first, if they agree.
fn initial(aig: &Aig, memory: &Memory, bit: usize) -> Option<bool> {
    let initial = |word: &Vec<Lit>| {
        if let Node::Latch { initial, .. } = aig[word[bit].var()] {
            initial
        } else {
            None
        }
    };
    memory
        .words
        .iter()
        .map(initial)
        .all_equal_value()
        .ok()
        .flatten()
}

/// Forgets all rows of the memories but one, which is any one: the row that `target` reads when it
/// holds. Gives the target and what holds in that system, which has every run of the real one and
/// more. `restated` is a target that reads the rows of a symbolic constant already, with their
/// facts.
pub fn with_one_row(
    aig: &mut Aig,
    memories: &[Memory],
    target: Lit,
    restated: Option<(Lit, Lit)>,
) -> Option<(Lit, Lit)> {
    let abstracted = match restated {
        Some(restated) => restated,
        None => follow_read_row(aig, memories, target)?,
    };
    let known = aig.gates_under([abstracted.1]);
    let reads = memories
        .iter()
        .flat_map(|memory| &memory.reads)
        .flat_map(|port| &port.1)
        .map(|bit| bit.var());
    reads
        .filter(|var| *var != 0 && known.binary_search(var).is_ok())
        .for_each(|var| aig.cut(var));
    Some(abstracted)
}

/// Makes a symbolic constant of the widest address that `target` reads at, and follows that row.
fn follow_read_row(aig: &mut Aig, memories: &[Memory], target: Lit) -> Option<(Lit, Lit)> {
    let read = aig.gates_under([target]);
    let mut rows = Rows::default();
    let is_read = |data: &[Lit]| {
        data.iter()
            .any(|bit| read.binary_search(&bit.var()).is_ok())
    };

    let address = |memory: &Memory| {
        Some(
            memory
                .reads
                .iter()
                .find(|port| is_read(&port.1))?
                .0
                .get(..index_width(memory)?)?
                .to_vec(),
        )
    };

    let address = memories.iter().filter_map(address).max_by_key(Vec::len)?;
    let index = address.iter().map(|_| aig.latch(None)).collect_vec();
    for memory in memories
        .iter()
        .filter(|memory| index_width(memory) == Some(index.len()))
    {
        for bit in 0..memory.words[0].len() {
            let row = aig.latch(initial(aig, memory, bit));
            rows.follow(aig, memory, &index, bit, (row, row));
        }
    }

    let is_this_row = is_at(aig, &address, &index);
    Some((aig.and(target, is_this_row), aig.all(rows.facts)))
}

impl Rows {
    /// Adds the row of `memory` at `index`, if one of the `readers` picks it.
    pub fn add(
        &mut self,
        aig: &mut Aig,
        memory: &Memory,
        index: &[Lit],
        readers: &[Lit],
        is_first: Lit,
    ) {
        if index_width(memory) != Some(index.len()) {
            return;
        }

        let pick = |bit: usize| {
            let halve = |rows: Vec<Lit>, &select| {
                rows.chunks(2)
                    .map(|pair| aig.mux(select, pair[1], pair[0]))
                    .collect()
            };
            index
                .iter()
                .fold(memory.words.iter().map(|word| word[bit]).collect(), halve)[0]
        };

        let picked = (0..memory.words[0].len()).map(pick).collect_vec();
        let read = aig.support(readers.iter().copied());
        for (bit, &picked) in picked
            .iter()
            .enumerate()
            .filter(|(_, picked)| read.binary_search(&picked.var()).is_ok())
        {
            let initial = initial(aig, memory, bit);
            let latch = aig.latch(Some(initial.unwrap_or(false)));
            let row = if initial.is_some() {
                latch
            } else {
                aig.mux(is_first, picked, latch)
            };
            self.follow(aig, memory, index, bit, (latch, row));
            self.stand_ins.push((picked, row));
        }
    }

    /// Has the latch take what is written to one bit of the row, whose present value comes with it.
    fn follow(
        &mut self,
        aig: &mut Aig,
        memory: &Memory,
        index: &[Lit],
        bit: usize,
        (latch, row): (Lit, Lit),
    ) {
        let mut next = row;
        for port in &memory.writes {
            let is_here = is_at(aig, &port.address, index);
            let writes = aig.and(is_here, port.enables[bit]);
            next = aig.mux(writes, port.data[bit], next);
        }
        aig.drive(latch, next);

        for (address, data) in &memory.reads {
            let is_here = is_at(aig, address, index);
            let differs = aig.xor(data[bit], row);
            self.facts.push(!aig.and(is_here, differs));
        }
    }

    /// What equals `lit` in every run, and reads the registers in the place of the memories.
    pub fn restate(&self, aig: &mut Aig, lit: Lit) -> Lit {
        let mut copies = aig.identity();
        let picked = self.stand_ins.iter().map(|pair| pair.0.var()).collect_vec();
        let is_influenced = aig.influenced_by(picked.iter().copied());
        self.stand_ins
            .iter()
            .for_each(|&(picked, row)| copies[picked.var()] = row.negated_if(picked.is_negated()));
        let vars = aig
            .support([lit])
            .into_iter()
            .filter(|var| is_influenced[*var] && !picked.contains(var))
            .collect_vec();

        // A copy of a latch without an initial value would start apart from it.
        if vars.iter().any(|&var| aig.is_free(var, 0)) {
            return lit;
        }
        aig.rebuild(&vars, &mut copies);
        lit.through(&copies)
    }
}
