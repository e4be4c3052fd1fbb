//! One seed of a bench's stimulus: reset, the set-up sequence, and then traffic.
//!
//! Traffic is made as rows, each from the row before it. A tape takes many rows at once and a
//! single cycle takes one, from the same code, so a run does not depend on how it is cut into
//! batches.

use rtlmon_frontend::AssertionId;
use rtlmon_support::{Diagnostic, Result};
use smallvec::SmallVec;

use super::draws::Draws;
use super::input::{Bias, FreeInput, SHORTEST_PHASE, left_in_phase, phase};
use super::interface::Stimulus;
use super::packets::PacketSource;
use super::program::Program;
use super::steering::{Memory, Redraw, Steering};
use super::tape::{Tape, Track};
use crate::ports::{Port, PortValues, Word, mask};

/// How long a set-up step may wait.
const MAX_WAIT: u64 = 1_000_000;
const LONGEST_TAPE: u64 = 256;

/// Which random numbers a cycle takes.
#[derive(Clone)]
pub(crate) struct Numbers {
    pub cycle: u64,
    /// For each stream, those of its next beat or idle cycle. With none, the streams just go on.
    pub slots: SmallVec<[u64; 2]>,
}

/// How far the reset and the set-up sequence have got.
#[derive(Clone, Copy, Default)]
struct Startup {
    /// The cycles since the last reset began, until traffic flows.
    age: u64,
    step: usize,
    waited: u64,
    is_over: bool,
}

/// Makes the rows of the inputs that are drawn on each cycle.
#[derive(Clone, Default)]
struct FreeSource {
    /// For each input, and the block of cycles that they are for.
    biases: Vec<Bias>,
    block: Option<u64>,
}

#[derive(Clone)]
pub(crate) struct Random<'p> {
    program: &'p Program,
    steering: &'p Steering,
    /// The numbers for the first cycles, in the place of their own.
    chosen: &'p [Numbers],
    /// Whether steering may change a symbolic constant.
    may_choose_constants: bool,
    seed: Draws,
    /// For this cycle's redraws.
    draws: Draws,
    startup: Startup,
    /// The values of the set-up step in progress.
    step_values: Vec<u64>,
    free: FreeSource,
    streams: SmallVec<[PacketSource; 2]>,
    /// Each stream as it was after its tape's first row.
    taped_from: Vec<PacketSource>,
    memory: Memory,
    /// Room for two rows of any track.
    rows: Vec<u64>,
}

impl FreeSource {
    /// Writes `count` rows after the first, for the cycles from `first` on.
    #[inline(always)]
    fn fill(
        &mut self,
        inputs: &[FreeInput],
        seed: Draws,
        (first, count): (u64, usize),
        stride: usize,
        rows: &mut [u64],
    ) {
        let mut row = 0;
        while row < count && !inputs.is_empty() {
            let cycle = first + row as u64;
            let length = left_in_phase(cycle).min(count - row);
            if self.block != Some(cycle >> SHORTEST_PHASE) {
                self.draw_biases(inputs, seed, cycle);
            }

            let mut offset = row * stride;
            for (input, bias) in inputs.iter().zip(&self.biases) {
                for index in 0..input.words() {
                    input.fill_column(
                        bias,
                        seed,
                        (cycle, length),
                        index,
                        stride,
                        &mut rows[offset..],
                    );
                    offset += 1;
                }
            }
            row += length;
        }
    }

    #[cold]
    fn draw_biases(&mut self, inputs: &[FreeInput], seed: Draws, cycle: u64) {
        self.block = Some(cycle >> SHORTEST_PHASE);
        let are_unused = inputs.iter().all(|input| input.stated.is_some());
        if are_unused && self.biases.len() == inputs.len() {
            return;
        }

        let mut draws = phase(seed, cycle);
        self.biases.clear();
        self.biases
            .extend(inputs.iter().map(|input| input.lean(cycle, &mut draws)));
    }
}

/// Has `fill` write the row after the one that the ports have, and gives them that.
#[inline(always)]
fn advance(
    track: &Track,
    rows: &mut [u64],
    ports: &mut impl PortValues,
    fill: impl FnOnce(usize, &mut [u64]),
) {
    let stride = track.words.len();
    ports.read_row(&track.words, rows);
    fill(stride, &mut rows[..2 * stride]);
    ports.write_row(&track.words, &rows[stride..]);
}

impl<'p> Random<'p> {
    pub fn new(program: &'p Program, steering: &'p Steering, seed: u64) -> Self {
        let seed = Draws::new(seed);
        let streams =
            (0..program.streams.len() as u64).map(|index| PacketSource::new(seed.fork(!index)));
        let widest = program.tracks.iter().map(Track::stride).max().unwrap_or(0);
        Self {
            program,
            steering,
            chosen: &[],
            may_choose_constants: false,
            seed,
            draws: seed,
            startup: Startup::default(),
            step_values: Vec::new(),
            free: FreeSource::default(),
            streams: streams.collect(),
            taped_from: Vec::new(),
            memory: steering.new_memory(),
            rows: vec![0; 2 * widest],
        }
    }

    /// Its first cycles take these numbers.
    pub fn use_numbers(&mut self, chosen: &'p [Numbers]) {
        self.chosen = chosen;
    }

    pub fn choosing_constants(self) -> Self {
        Self {
            may_choose_constants: true,
            ..self
        }
    }

    pub fn draw_constants(&self, ports: &mut impl PortValues) {
        let mut draws = self.seed.fork(1 << 40);
        for input in self.program.fixed.iter().filter(|input| input.is_constant) {
            input.draw_constant(&mut draws, ports);
        }
    }

    /// Whether reset and set-up are over.
    pub fn is_in_traffic(&self) -> bool {
        self.startup.age >= self.program.reset_cycles
            && self.startup.step >= self.program.setup.len()
    }

    /// As [`Numbers::slots`] has them.
    pub fn slots(&self) -> SmallVec<[u64; 2]> {
        self.streams.iter().map(|source| source.slot).collect()
    }

    /// The number that a cycle's draws depend on.
    #[inline]
    fn take_numbers(&mut self, cycle: u64) -> u64 {
        let Some(numbers) = self.chosen.get(cycle as usize) else {
            return cycle;
        };
        for (source, &slot) in self.streams.iter_mut().zip(&numbers.slots) {
            source.slot = slot;
        }
        numbers.cycle
    }

    /// Whether the set-up sequence or a stalled stream holds a port on this cycle.
    fn is_directed(&self, port: Port) -> bool {
        let program = self.program;
        let step = program
            .setup
            .get(self.startup.step)
            .filter(|_| self.startup.age >= program.reset_cycles);
        let is_set_up = step.is_some_and(|step| step.drives.iter().any(|drive| drive.0 == port));

        let mut streams = program.streams.iter().zip(&self.streams);
        is_set_up
            || streams.any(|((stream, _), source)| source.is_stalled && stream.side.contains(&port))
    }

    #[inline]
    fn resets_on(&self, number: u64) -> bool {
        let chance = self.program.reset_chance;
        chance > 0 && self.seed.branch(number).happens(chance)
    }

    #[cold]
    fn restart(&mut self, ports: &mut impl PortValues) {
        self.startup = Startup::default();
        for ((stream, _), source) in self.program.streams.iter().zip(&mut self.streams) {
            *source = source.restarted();
            ports.set(stream.valid, 0);
        }
    }

    /// Drives the resets and the set-up sequence.
    #[cold]
    fn drive_startup(&mut self, ports: &mut impl PortValues) {
        let program = self.program;
        let mut draws = self.draws.branch(1 << 40);
        for input in program
            .fixed
            .iter()
            .chain(&program.side)
            .filter(|input| !input.is_constant)
        {
            input.draw(&mut draws, ports);
        }
        for (port, level) in program.start_levels(self.startup.age) {
            ports.set(port, level);
        }

        if let Some(step) = program.setup.get(self.startup.step)
            && self.startup.age >= program.reset_cycles
        {
            // A step keeps its values while it waits.
            if self.startup.waited == 0 {
                let values = step
                    .drives
                    .iter()
                    .map(|(port, value)| value.draw(&mut draws) & mask(program.widths[*port]));
                self.step_values = values.collect();
            }
            for (&(port, _), &value) in step.drives.iter().zip(&self.step_values) {
                ports.set(port, value);
            }
        }
        self.startup.is_over = self.is_in_traffic();
    }

    #[cold]
    fn observe_startup(&mut self, ports: &impl PortValues) -> Result<()> {
        let startup = &mut self.startup;
        startup.age += 1;
        if let Some(step) = self.program.setup.get(startup.step)
            && startup.age > self.program.reset_cycles
        {
            if step
                .until
                .as_ref()
                .is_some_and(|(until, _)| !ports.bit(*until, 0))
            {
                startup.waited += 1;
            } else {
                startup.step += 1;
                startup.waited = 0;
            }
        }
        self.check_wait(MAX_WAIT)
    }

    /// An error if the set-up step in progress has waited for `cycles` or more.
    fn check_wait(&self, cycles: u64) -> Result<()> {
        let Startup { step, waited, .. } = self.startup;
        match self
            .program
            .setup
            .get(step)
            .and_then(|step| step.until.as_ref())
        {
            Some((_, place)) if waited >= cycles => {
                Err(place.error(format!("this set-up step has waited for {waited} cycles")))
            }
            _ => Ok(()),
        }
    }
}

impl Stimulus for Random<'_> {
    const CAN_VARY: bool = true;

    #[inline(always)]
    fn drive(&mut self, cycle: u64, variant: u64, ports: &mut impl PortValues) {
        let program = self.program;
        let number = self.take_numbers(cycle) ^ variant << 56;
        self.steering.remember_inputs(&mut self.memory, ports);
        advance(
            &program.tracks[0],
            &mut self.rows,
            ports,
            #[inline(always)]
            |stride, rows| {
                self.free
                    .fill(&program.varying, self.seed, (number, 1), stride, rows)
            },
        );

        if self.startup.is_over && self.resets_on(number) {
            self.restart(ports);
        }
        self.draws = self.seed.branch(number).branch(1 << 40);
        if !self.startup.is_over {
            self.drive_startup(ports);
        }
        if !self.startup.is_over {
            return;
        }

        let streams = program.streams.iter().zip(&program.tracks[1..]);
        for (source, ((stream, side), track)) in self.streams.iter_mut().zip(streams) {
            source.is_stalled = source.is_offering;
            if !source.is_stalled {
                advance(
                    track,
                    &mut self.rows,
                    ports,
                    #[inline(always)]
                    |stride, rows| source.fill(stream, side, (1, stride), rows),
                );
            }
        }
    }

    fn redraw(&mut self, broken: &[AssertionId], cycle: u64, ports: &mut impl PortValues) -> bool {
        let may_change = |input: &FreeInput| {
            !self.is_directed(input.port) && (!input.is_constant || self.may_choose_constants)
        };
        let redraw = Redraw {
            broken,
            memory: &self.memory,
            can_hold: cycle > 0,
            may_change: &may_change,
        };

        let mut draws = self.draws;
        let has_changed = self.steering.redraw(&redraw, &mut draws, ports);
        self.draws = draws;
        has_changed
    }

    #[inline]
    fn observe(&mut self, ports: &impl PortValues) -> Result<(), Box<Diagnostic>> {
        self.steering.remember_probes(&mut self.memory, ports);
        if !self.startup.is_over {
            return Ok(self.observe_startup(ports)?);
        }

        for ((stream, _), source) in self.program.streams.iter().zip(&mut self.streams) {
            source.is_offering &= stream.ready.is_some_and(|ready| !ports.bit(ready, 0));
        }
        Ok(())
    }

    /// A run that was mostly one wait has tested nothing.
    fn check_ending(&self, cycles: u64) -> Result<()> {
        self.check_wait(cycles / 2 + 1)
    }

    fn copy_from(&mut self, other: &Self) {
        self.chosen = other.chosen;
        self.may_choose_constants = other.may_choose_constants;
        self.seed = other.seed;
        self.draws = other.draws;
        self.startup = other.startup;
        self.step_values.clone_from(&other.step_values);
        self.free.biases.clone_from(&other.free.biases);
        self.free.block = other.free.block;
        self.streams.copy_from_slice(&other.streams);
        self.memory.copy_from(&other.memory);
    }

    #[inline]
    fn can_tape(&self) -> bool {
        self.startup.is_over && self.chosen.is_empty()
    }

    fn start_tapes(&mut self, ports: &impl PortValues, tapes: &mut Vec<Tape>) {
        let tracks = &self.program.tracks;
        let offers = self.streams.iter().map(|source| source.is_offering);
        let is_held = std::iter::once(false).chain(offers);

        tapes.resize_with(tracks.len(), Tape::default);
        for (tape, track, is_held) in itertools::izip!(tapes, tracks, is_held) {
            ports.read_row(&track.words, tape.restart(track.stride(), is_held));
        }
        self.taped_from.clear();
        self.taped_from.extend_from_slice(&self.streams);
    }

    fn fill_tapes(&mut self, first: u64, cycles: u64, tapes: &mut [Tape]) -> bool {
        let program = self.program;
        let (free, streams) = tapes
            .split_first_mut()
            .expect("there is a tape for the free inputs");
        if free.has_ended() {
            // A reset is driven in single cycles.
            let numbers = first..first + cycles.min(LONGEST_TAPE);
            let count = match program.reset_chance {
                0 => numbers.count(),
                _ => numbers
                    .take_while(|&number| !self.resets_on(number))
                    .count(),
            };
            if count == 0 {
                return false;
            }
            self.free.fill(
                &program.varying,
                self.seed,
                (first, count),
                free.stride,
                free.renew(count),
            );
        }

        // What is left over at the end is wasted, and back-pressure may leave much.
        let count = (cycles / 2).clamp(4, LONGEST_TAPE) as usize;
        for (index, tape) in streams
            .iter_mut()
            .enumerate()
            .filter(|(_, tape)| tape.has_ended())
        {
            let (stream, side) = &program.streams[index];
            self.taped_from[index] = self.streams[index];
            self.streams[index].fill(stream, side, (count, tape.stride), tape.renew(count));
        }
        true
    }

    fn observe_logged(&mut self, word: Word, bits: u64) {
        self.steering.remember_probe(&mut self.memory, word, bits);
    }

    fn leave_tapes(&mut self, ports: &mut impl PortValues, tapes: &mut [Tape]) {
        for (tape, track) in tapes.iter().zip(&self.program.tracks) {
            ports.write_row(&track.words, tape.last_row());
        }

        for (index, tape) in tapes[1..].iter_mut().enumerate() {
            let (stream, side) = &self.program.streams[index];
            let source = &mut self.streams[index];
            // The source has run ahead to the tape's end, so it makes the played rows again.
            if tape.last + tape.stride < tape.words.len() {
                *source = self.taped_from[index];
                source.fill(
                    stream,
                    side,
                    (tape.last / tape.stride, tape.stride),
                    &mut tape.words,
                );
            }
            source.is_offering = tape.next == tape.last;
        }
    }
}
