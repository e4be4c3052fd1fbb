//! Draws a cycle's inputs again, to meet the assumptions that they break.
//!
//! In: the broken assumptions. Out: new values for the inputs that those read. Uniform values would
//! seldom meet a handshake or a range, so an input may also keep its last value, get a sparse one,
//! or get the value that the assumption compares it with.

use itertools::Itertools;
use rtlmon_frontend::{AssertionId, Bit};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::draws::Draws;
use super::input::FreeInput;
use super::program::Program;
use crate::bench::{Hint, Hints};
use crate::ports::{Port, PortValues, Ports, Word, mask};

/// An assumption that limits the inputs.
pub(crate) struct Assumption {
    pub assertion: AssertionId,
    /// The inputs that it reads. With none it reads them through logic, and so may depend on any.
    pub inputs: Vec<Port>,
}

pub(crate) struct Steering {
    /// Those that any assumption reads, in the program's order.
    inputs: Vec<FreeInput>,
    /// For each assumption, its positions in `inputs`.
    read_by: FxHashMap<AssertionId, Vec<usize>>,
    /// The words of `inputs`.
    words: Vec<Word>,
    hints: Hints,
    /// For each hint, the port of its field.
    hinted: Vec<Option<Port>>,
    /// The words of the probes, if there are hints, and the first bit of theirs.
    probe_words: Vec<Word>,
    first_probe: u32,
}

/// What steering remembers of the last cycle.
#[derive(Clone)]
pub(super) struct Memory {
    inputs: Vec<u64>,
    probes: Vec<u64>,
}

/// What a redraw may use and change.
pub(super) struct Redraw<'r> {
    pub broken: &'r [AssertionId],
    pub memory: &'r Memory,
    /// On the first cycle there is no last value to keep.
    pub can_hold: bool,
    pub may_change: &'r dyn Fn(&FreeInput) -> bool,
}

impl Memory {
    pub fn copy_from(&mut self, other: &Self) {
        // The inputs are read anew before each use.
        self.probes.clone_from(&other.probes);
    }
}

impl Steering {
    /// The hints' bits are on the port `probes`, from `first_probe` on.
    pub fn new(
        program: &Program,
        ports: &Ports,
        assumptions: &[Assumption],
        hints: Hints,
        (probes, first_probe): (Option<Port>, u32),
    ) -> Self {
        let reads = |assumption: &Assumption, input: &FreeInput| {
            assumption.inputs.is_empty() || assumption.inputs.contains(&input.port)
        };
        let is_read = |input: &&FreeInput| assumptions.iter().any(|one| reads(one, input));
        let inputs = program.free_inputs().filter(is_read).cloned().collect_vec();
        let read_by = assumptions.iter().map(|assumption| {
            let positions = inputs.iter().positions(|input| reads(assumption, input));
            (assumption.assertion, positions.collect())
        });

        Self {
            read_by: read_by.collect(),
            words: ports.words_of(inputs.iter().map(|input| input.port)),
            inputs,
            hinted: hints
                .all
                .iter()
                .map(|hint| ports.find(&hint.field.input))
                .collect(),
            probe_words: ports.words_of(probes.filter(|_| !hints.bits.is_empty())),
            first_probe,
            hints,
        }
    }

    pub fn steers(&self, assertion: AssertionId) -> bool {
        self.read_by.contains_key(&assertion)
    }

    /// Whether there is no assumption to meet.
    #[inline]
    pub fn is_idle(&self) -> bool {
        self.read_by.is_empty()
    }

    pub fn steers_a_constant(&self) -> bool {
        self.inputs.iter().any(|input| input.is_constant)
    }

    pub(super) fn new_memory(&self) -> Memory {
        Memory {
            inputs: vec![0; self.words.len()],
            probes: vec![0; self.probe_words.len()],
        }
    }

    /// Keeps the inputs that a redraw may go back to, before new ones are driven.
    #[inline]
    pub(super) fn remember_inputs(&self, memory: &mut Memory, ports: &impl PortValues) {
        ports.read_row(&self.words, &mut memory.inputs);
    }

    /// Keeps what `$past` in a hint will read, just before the edge.
    #[inline]
    pub(super) fn remember_probes(&self, memory: &mut Memory, ports: &impl PortValues) {
        ports.read_row(&self.probe_words, &mut memory.probes);
    }

    pub(super) fn remember_probe(&self, memory: &mut Memory, word: Word, bits: u64) {
        if let Some(position) = self.probe_words.iter().position(|&own| own == word) {
            memory.probes[position] = bits;
        }
    }

    /// Either all the inputs keep their last values, or each is drawn in a way of its own. Says
    /// whether there were any.
    pub(super) fn redraw(
        &self,
        redraw: &Redraw,
        draws: &mut Draws,
        ports: &mut impl PortValues,
    ) -> bool {
        let mut read = SmallVec::<[usize; 16]>::new();
        for assumption in redraw.broken {
            read.extend_from_slice(&self.read_by[assumption]);
        }
        read.sort_unstable();
        read.dedup();
        read.retain(|position| (redraw.may_change)(&self.inputs[*position]));
        let inputs = read.iter().map(|&position| &self.inputs[position]);

        let holds_all = redraw.can_hold && draws.coin();
        for input in inputs.clone() {
            let way = if holds_all {
                0
            } else {
                draws.below(4).max((!redraw.can_hold).into())
            };
            match way {
                0 => self.hold(input.port, redraw.memory, ports),
                1 => input.draw_sparse(draws, ports),
                _ => input.draw(draws, ports),
            }
        }

        // Hints may overlap, so each in its turn gets the last word.
        let hints = self.hints.all.iter().zip(&self.hinted);
        let mut hints = hints
            .filter(|(hint, _)| !holds_all && redraw.broken.contains(&hint.assumption))
            .collect_vec();
        let first = draws.below(hints.len() as u64) as usize;
        hints.rotate_left(first);
        for (hint, &port) in hints {
            let is_own = |input: &&FreeInput| input.stated.is_none() && Some(input.port) == port;
            if let Some(input) = inputs.clone().find(is_own)
                && draws.below(4) > 0
            {
                let words = self.suggestion(hint, redraw.memory, draws, ports);
                write_field(hint, &words, input.port, ports);
            }
        }
        !read.is_empty()
    }

    fn hold(&self, input: Port, memory: &Memory, ports: &mut impl PortValues) {
        for (&(port, index), &bits) in self.words.iter().zip(&memory.inputs) {
            if port == input {
                ports.set_word(port, index, bits);
            }
        }
    }

    /// The words to write into a hint's field.
    fn suggestion(
        &self,
        hint: &Hint,
        memory: &Memory,
        draws: &mut Draws,
        ports: &impl PortValues,
    ) -> Vec<u64> {
        let value = self.hints.compared(hint, |bit, is_past| {
            let bit = self.first_probe + bit;
            let position = bit as usize / 64;
            let (port, index) = self.probe_words[position];
            let word = if is_past {
                memory.probes[position]
            } else {
                ports.word(port, index)
            };
            word >> (bit % 64) & 1 == 1
        });

        let width = hint.field.width;
        let value = value.resize(width.next_multiple_of(64), Bit::Zero);
        let word = |index: u32| value.slice(i64::from(index) * 64, 64).to_u64().unwrap_or(0);
        let mut words = (0..value.width() / 64).map(word).collect_vec();
        if hint.is_bound {
            let offset = draws.next() & mask(1 + draws.below(width.min(64).into()) as u32);
            words[0] = if draws.coin() {
                words[0].wrapping_add(offset)
            } else {
                words[0].wrapping_sub(offset)
            };
        }
        words
    }
}

fn write_field(hint: &Hint, words: &[u64], port: Port, ports: &mut impl PortValues) {
    for offset in 0..hint.field.width as usize {
        let bit = words[offset / 64] >> (offset % 64) & 1;
        let at = hint.field.low as usize + offset;
        let others = ports.word(port, at / 64) & !(1 << (at % 64));
        ports.set_word(port, at / 64, others | bit << (at % 64));
    }
}
