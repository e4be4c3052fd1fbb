//! The stimulus written out ahead, for the model to play by itself. It is the same as that of
//! single cycles.

use super::source::Source;
use super::{FreeInput, Program, SHORTEST_PHASE, Stimulus, mask};
use crate::model::{Model, Port, Tape, Track};

const LONGEST: u64 = 256;

/// A tape for the free inputs, and one for each stream.
#[derive(Default)]
pub(crate) struct Tapes {
    pub all: Vec<Tape>,
    /// Each source as it was after its tape's first row.
    sources: Vec<Source>,
}

impl Program {
    /// The resets, inactive, and the constants.
    pub fn steady(&self) -> Vec<(Port, u64)> {
        let constant = |input: &FreeInput| {
            Some((
                input.port,
                input.stated.as_ref()?.extremes()[0] & mask(input.width),
            ))
        };
        let resets = self.start_levels(u64::MAX);
        resets
            .chain(
                self.free[self.varying..self.first_side]
                    .iter()
                    .filter_map(constant),
            )
            .collect()
    }

    pub fn tracks(&self) -> Vec<Track> {
        let free = Track {
            ports: self.free[..self.varying]
                .iter()
                .map(|input| input.port)
                .collect(),
            handshake: None,
        };
        let streams = self.streams.iter().map(|stream| Track {
            ports: stream.inputs().copied().collect(),
            handshake: stream.ready.map(|ready| (stream.valid, ready)),
        });
        std::iter::once(free).chain(streams).collect()
    }
}

impl Stimulus {
    /// Begins each tape with the values that the model has.
    pub fn start_tapes(&self, program: &Program, model: &Model, tapes: &mut Tapes) {
        tapes.all.resize_with(program.taped.len(), Tape::default);
        let is_held =
            std::iter::once(false).chain(self.sources.iter().map(|source| source.is_offering));
        for ((tape, words), is_held) in tapes.all.iter_mut().zip(&program.taped).zip(is_held) {
            tape.stride = words.len().max(1);
            tape.words.clear();
            tape.words
                .extend(words.iter().map(|&(port, index)| model.word(port, index)));
            tape.words.resize(tape.stride, 0);
            (tape.last, tape.next) = (0, if is_held { 0 } else { tape.stride });
        }
        tapes.sources.clear();
        tapes.sources.extend_from_slice(&self.sources);
    }

    /// Fills the tapes that have ended, for some of the cycles from `first` on. Gives `false` if a
    /// reset comes first.
    pub fn fill_tapes(
        &mut self,
        program: &Program,
        first: u64,
        cycles: u64,
        tapes: &mut Tapes,
    ) -> bool {
        if tapes.all[0].has_ended() {
            let numbers = first..first + cycles.min(LONGEST);
            let rows = if program.reset_chance == 0 {
                numbers.count()
            } else {
                numbers
                    .take_while(|&number| !self.resets_on(program, number))
                    .count()
            };
            if rows == 0 {
                return false;
            }
            self.fill_free(program, first, rows, &mut tapes.all[0]);
        }

        for (index, tape) in tapes.all[1..]
            .iter_mut()
            .enumerate()
            .filter(|(_, tape)| tape.has_ended())
        {
            // What is left over at the end is wasted, and back-pressure may leave much.
            let stride = tape.stride;
            let words = tape.renew((cycles / 2).clamp(4, LONGEST) as usize);
            tapes.sources[index] = self.sources[index];
            self.sources[index].fill(
                &program.streams[index],
                &program.sides[index],
                stride,
                words,
            );
        }

        true
    }

    fn fill_free(&mut self, program: &Program, first: u64, rows: usize, tape: &mut Tape) {
        let stride = tape.stride;
        let words = tape.renew(rows);
        let mut row = 0;
        while row < rows && program.varying > 0 {
            let number = first + row as u64;
            let count = ((((number >> SHORTEST_PHASE) + 1) << SHORTEST_PHASE) - number)
                .min((rows - row) as u64) as usize;
            self.lean_for(program, number);

            let mut offset = row * stride;
            for (input, bias) in program.free.iter().zip(&self.biases) {
                for index in 0..input.words() {
                    let previous = words[offset];
                    let column = words[offset + stride..]
                        .iter_mut()
                        .step_by(stride)
                        .take(count);
                    input.fill_column(bias, self.seed, (number, index), previous, column);
                    offset += 1;
                }
            }
            row += count;
        }
    }

    /// Leaves the stimulus and the inputs as the last cycle that was played did.
    pub fn leave_tapes(&mut self, program: &Program, model: &mut Model, tapes: &mut Tapes) {
        for (tape, words) in tapes.all.iter().zip(&program.taped) {
            words
                .iter()
                .zip(tape.last_row())
                .for_each(|(&(port, index), &word)| model.set_word(port, index, word));
        }

        for (index, tape) in tapes.all[1..].iter_mut().enumerate() {
            if tape.last + tape.stride < tape.words.len() {
                self.sources[index] = tapes.sources[index];
                self.sources[index].fill(
                    &program.streams[index],
                    &program.sides[index],
                    tape.stride,
                    &mut tape.words[..tape.last + tape.stride],
                );
            }
            self.sources[index].is_offering = tape.next == tape.last;
        }
    }
}
