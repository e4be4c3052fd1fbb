//! A streaming VCD reader.
//!
//! Each thread reads a chunk, parses it, and then waits for its turn to pass the steps on. A chunk
//! is parsed on the guess that it begins a new time step. If the chunk before it shows otherwise,
//! as when it ends inside a comment, or if there is an error, it is parsed again in its turn. So
//! the number of threads changes neither results nor messages.

mod codes;
mod header;
mod lines;
mod words;

use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Condvar, Mutex};
use std::time::{Duration, Instant};

use indexmap::IndexSet;
use rtlmon_frontend::STACK_SIZE;
use rtlmon_support::Result;

use super::{Block, Header, Resources, Sink, Wanted};
use crate::text::{Chunk, Chunks, after_last_line, error_at};
use crate::vector::Instructions;
use codes::Codes;
pub use header::window_comment;
use lines::{Lines, Scratch};
use words::{Fault, Parser, after_last_word, next_word, parse_time};

/// Reading and checking take turns, so more threads would only wait.
const MOST_THREADS: usize = 6;
/// A turn takes about as long as waking a thread does, so a thread stays awake for this long.
const SHORT_WAIT: Duration = Duration::from_micros(300);

pub(crate) struct Body {
    chunks: Chunks,
    declared: IndexSet<Vec<u8>>,
    line: u64,
}

pub(super) fn open(mut chunks: Chunks) -> Result<(Header, Body)> {
    let (header, declared, line) = header::read(&mut chunks)?;
    Ok((
        header,
        Body {
            chunks,
            declared,
            line,
        },
    ))
}

/// What the chunks go through one at a time, in order.
struct Turn<'s> {
    parser: Parser,
    /// The last step, to which the next chunk may add.
    open: Block,
    sink: Sink<'s>,
    is_cut: bool,
    /// Why reading has stopped before the end.
    stop: Option<Result<()>>,
}

struct Reading<'s> {
    name: PathBuf,
    declared: IndexSet<Vec<u8>>,
    codes: Codes,
    instructions: Instructions,
    guesses: bool,
    /// With the number of the next chunk.
    input: Mutex<(Chunks, u64)>,
    turn: Mutex<Turn<'s>>,
    /// The number of the chunk whose turn it is. It changes only while `turn` is held.
    turns: AtomicU64,
    has_turned: Condvar,
}

struct Worker<'r, 's> {
    reading: &'r Reading<'s>,
    chunk: Chunk,
    block: Block,
    scratch: Scratch,
}

/// Ends a chunk before a time if it can, so that the next can be parsed on its own.
fn before_last_time(text: &[u8]) -> Option<usize> {
    let time = memchr::memrchr_iter(b'#', text).find(|&at| at > 0 && text[at - 1] == b'\n');
    time.or_else(|| after_last_line(text))
        .or_else(|| after_last_word(text))
}

impl Body {
    pub(super) fn read(self, wanted: &[Wanted], resources: Resources, sink: Sink) -> Result<bool> {
        let threads = if self.chunks.is_live {
            1
        } else {
            resources.threads.clamp(1, MOST_THREADS)
        };

        let parser = Parser::at_line(self.line);
        let open = Block::new(wanted.len());
        let reading = Reading {
            name: self.chunks.name.clone(),
            codes: Codes::new(&self.declared, wanted),
            declared: self.declared,
            instructions: resources.instructions,
            guesses: threads > 1,
            input: Mutex::new((self.chunks, 0)),
            turn: Mutex::new(Turn {
                parser,
                open,
                sink,
                is_cut: false,
                stop: None,
            }),
            turns: AtomicU64::new(0),
            has_turned: Condvar::new(),
        };

        let work = || {
            let (chunk, scratch) = Default::default();
            Worker {
                reading: &reading,
                chunk,
                block: Block::new(wanted.len()),
                scratch,
            }
            .work();
        };

        std::thread::scope(|scope| {
            // The threads that do start share the work of one that does not.
            (1..threads).for_each(|_| {
                _ = std::thread::Builder::new()
                    .stack_size(STACK_SIZE)
                    .spawn_scoped(scope, work)
            });
            work();
        });

        let (chunks, _) = reading.input.into_inner().expect("no thread has panicked");
        let turn = reading.turn.into_inner().expect("no thread has panicked");
        match turn.stop {
            Some(stop) => return stop.map(|()| false),
            // The step in a gap that never ends holds no values of the run.
            None if turn.parser.is_off => {}
            None => _ = (turn.sink)(&turn.open)?,
        }
        Ok(turn.is_cut || chunks.is_cut || turn.parser.is_waiting())
    }
}

/// A thread that panics must not leave the others waiting for its turn.
impl Drop for Worker<'_, '_> {
    fn drop(&mut self) {
        if let (true, Ok(mut turn)) = (std::thread::panicking(), self.reading.turn.lock()) {
            turn.stop = Some(Ok(()));
        }
        self.reading.has_turned.notify_all();
    }
}

impl Worker<'_, '_> {
    fn work(&mut self) {
        let reading = self.reading;
        loop {
            let Ok(mut input) = reading.input.lock() else {
                return;
            };

            let end_in = if input.0.is_live {
                after_last_word
            } else {
                before_last_time
            };
            let read = input.0.next(&mut self.chunk, end_in);
            let number = input.1;
            input.1 += 1;
            drop(input);
            if matches!(read, Ok(false)) {
                return;
            }

            let guess = (reading.guesses && read.is_ok())
                .then(|| self.guess())
                .flatten();
            let has_turn = || reading.turns.load(Ordering::Relaxed) == number;
            let since = Instant::now();
            while !has_turn() && since.elapsed() < SHORT_WAIT {
                std::hint::spin_loop();
            }

            let is_early = |turn: &mut Turn| !has_turn() && turn.stop.is_none();
            let Ok(Ok(mut turn)) = reading
                .turn
                .lock()
                .map(|turn| reading.has_turned.wait_while(turn, is_early))
            else {
                return;
            };
            if turn.stop.is_none() {
                let goes_on = read.and_then(|_| self.take_turn(&mut turn, guess));
                turn.stop = goes_on.map(|goes_on| (!goes_on).then_some(())).transpose();
            }

            reading.turns.fetch_add(1, Ordering::Relaxed);
            reading.has_turned.notify_all();
            if turn.stop.is_some() {
                return;
            }
        }
    }

    /// Parses the chunk as if it began a new step, and counts its lines.
    fn guess(&mut self) -> Option<u64> {
        let text = self.chunk.text();
        let time = parse_time(
            text[next_word(text, 0)?]
                .strip_prefix(b"#")
                .filter(|_| !self.chunk.is_last)?,
        )?;
        self.block.clear();
        self.block.times.push(time);
        let mut parser = Parser::default();
        self.parse(&mut parser)
            .ok()
            .filter(|()| parser.is_neutral())
            .map(|()| parser.line)
    }

    /// Says whether the sink wants more.
    fn take_turn(&mut self, turn: &mut Turn, guess: Option<u64>) -> Result<bool> {
        match guess.filter(|_| turn.parser.is_neutral() && self.block.times[0] > turn.open.now()) {
            Some(_) if !(turn.sink)(&turn.open)? => return Ok(false),
            Some(lines) => turn.parser.line += lines,
            None if self.chunk.is_last => {
                self.take_last_word(turn);
                return Ok(true);
            }
            None => {
                turn.open.split_last(&mut self.block);
                self.parse(&mut turn.parser)
                    .map_err(|(line, message)| error_at(&self.reading.name, line, message))?;
            }
        }

        // A file system may leave zeros where a crashed program's last bytes were to go.
        turn.is_cut = self.chunk.text().ends_with(&[0]);
        self.block.split_last(&mut turn.open);
        Ok(self.block.times.is_empty() || (turn.sink)(&self.block)?)
    }

    /// A word that touches the end of the file may be only part of one. It counts if it can be
    /// nothing else.
    fn take_last_word(&mut self, turn: &mut Turn) {
        let word = self.chunk.text();
        let reading = self.reading;
        let begins_another = |code: &[u8]| {
            reading
                .declared
                .iter()
                .any(|other| other.len() > code.len() && other.starts_with(code))
        };
        if !turn.parser.code_in(word).is_some_and(begins_another) {
            _ = turn.parser.parse(word, &reading.codes, &mut turn.open);
        }
        turn.is_cut = true;
    }

    fn parse(&mut self, parser: &mut Parser) -> Result<(), Fault> {
        let Self {
            reading:
                Reading {
                    codes,
                    instructions,
                    ..
                },
            chunk,
            block,
            scratch,
        } = self;

        let text = chunk.text();
        let mut start = 0;
        while start < text.len() {
            let segment = chunk.segment(start);
            let read_lines = |length| {
                instructions.run(Lines {
                    text: chunk.padded(start),
                    length,
                    codes,
                    scratch,
                    block,
                })
            };

            let lines = segment.filter(|_| parser.is_neutral()).and_then(read_lines);
            let end = start + segment.unwrap_or_else(|| chunk.line(start));
            match lines {
                Some(lines) => parser.line += lines as u64,
                None => parser.parse(&text[start..end], codes, block)?,
            }
            start = end;
        }

        Ok(())
    }
}
