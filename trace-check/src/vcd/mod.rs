//! A streaming VCD reader. It validates every token, and keeps only the variables that are asked for.

mod body;
mod header;
mod tokens;

use std::io::Read;
use std::path::{Path, PathBuf};

use rtlmon_frontend::{Bit, Diagnostic, Result, Value};

pub use header::{Header, Variable, window_comment};
use tokens::Tokens;

/// Receives the value changes in the file's order.
pub trait Sink {
    /// Time moves on. Reading stops if the answer is `false`.
    fn advance(&mut self, time: u64) -> Result<bool>;
    /// The place for a wanted variable's new value, by its position among the wanted.
    fn change(&mut self, slot: usize) -> &mut Value;
    /// `$dumpoff` or `$dumpon`.
    fn set_recording(&mut self, is_on: bool) -> Result<()>;
}

pub struct Waveform {
    pub header: Header,
    pub path: PathBuf,
    tokens: Tokens,
}

impl Waveform {
    pub fn open(path: &Path) -> Result<Self> {
        Self::new(path, Box::new(std::fs::File::open(path).map_err(Diagnostic::io("read", path))?))
    }

    /// `path` is for messages.
    pub fn new(path: &Path, input: Box<dyn Read>) -> Result<Self> {
        let mut tokens = Tokens::new(path, input);
        Ok(Self { header: Header::read(&mut tokens)?, path: path.to_owned(), tokens })
    }
}

/// Each character that stands for a bit. VHDL's weak levels count as their strong ones.
const BITS: [Option<Bit>; 256] = {
    let mut bits = [None; 256];
    let mut character = 0;
    while character < 256 {
        bits[character] = match (character as u8).to_ascii_lowercase() {
            b'0' | b'l' => Some(Bit::Zero),
            b'1' | b'h' => Some(Bit::One),
            b'z' => Some(Bit::Z),
            b'x' | b'u' | b'w' | b'-' => Some(Bit::X),
            _ => None,
        };
        character += 1;
    }
    bits
};
