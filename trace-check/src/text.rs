//! A text trace as a run of chunks, each of which ends where its format allows.

use std::fmt::Display;
use std::io::{ErrorKind, Read};
use std::path::{Path, PathBuf};

use rtlmon_support::{Diagnostic, Result};

use crate::source::{Bytes, Source};
use crate::vector::each;

/// A chunk and what is made of it stay in a core's own cache.
const CHUNK_SIZE: usize = 1 << 18;
/// The most text that a vector scanner takes at once. A power of two, so that a mask keeps an index
/// within it.
pub(crate) const SEGMENT: usize = 1 << 14;
/// A segment, and room for a vector that is loaded at its last byte.
pub(crate) type Padded = [u8; SEGMENT + 128];

#[derive(Default)]
pub(crate) struct Chunk {
    bytes: Vec<u8>,
    length: usize,
    /// It is what was left at the end, so it may stop anywhere.
    pub is_last: bool,
}

impl Chunk {
    pub fn text(&self) -> &[u8] {
        &self.bytes[..self.length]
    }

    /// The bytes from `start` on. Those past the text mean nothing.
    pub fn padded(&self, start: usize) -> &Padded {
        self.bytes[start..]
            .first_chunk()
            .expect("a chunk is padded")
    }

    /// The length of the whole lines from `start` on that fit in a segment, if there are any.
    pub fn segment(&self, start: usize) -> Option<usize> {
        after_last_line(&self.bytes[start..self.length.min(start + SEGMENT)])
    }

    /// The length of the line at `start`, with its end.
    pub fn line(&self, start: usize) -> usize {
        memchr::memchr(b'\n', &self.text()[start..]).map_or(self.length - start, |at| at + 1)
    }
}

pub(crate) fn after_last_line(text: &[u8]) -> Option<usize> {
    memchr::memrchr(b'\n', text).map(|at| at + 1)
}

pub(crate) fn count_lines(text: &[u8]) -> u64 {
    memchr::memchr_iter(b'\n', text).count() as u64
}

pub(crate) struct Chunks {
    pub name: PathBuf,
    input: Bytes,
    /// Read, but not yet given out.
    carried: Vec<u8>,
    /// Whatever has arrived is given out at once.
    pub is_live: bool,
    has_ended: bool,
    /// The compressed stream or the connection broke off.
    pub is_cut: bool,
    /// The most bytes without a place to end a chunk.
    pub longest: usize,
}

impl Chunks {
    pub fn new(source: &Source, input: Bytes, longest: usize) -> Self {
        let input = encoding_rs_io::DecodeReaderBytesBuilder::new()
            .utf8_passthru(true)
            .strip_bom(true)
            .build(input);
        let name = source.name.clone();
        let is_live = source.is_live;
        Self {
            name,
            input: Box::new(input),
            carried: Vec::new(),
            is_live,
            has_ended: false,
            is_cut: false,
            longest,
        }
    }

    /// Fills `chunk` up to the last place that `end_in` finds. Says whether there was anything
    /// left.
    pub fn next(
        &mut self,
        chunk: &mut Chunk,
        end_in: impl Fn(&[u8]) -> Option<usize>,
    ) -> Result<bool> {
        let mut filled = self.carried.len();
        let mut searched = 0;
        let mut size = CHUNK_SIZE.max(filled);
        chunk
            .bytes
            .resize(chunk.bytes.len().max(size + size_of::<Padded>()), 0);
        chunk.bytes[..filled].copy_from_slice(&self.carried);
        (chunk.length, chunk.is_last) = loop {
            if self.is_live || self.has_ended || filled == size {
                match end_in(&chunk.bytes[searched..filled]) {
                    Some(end) => break (searched + end, false),
                    None if self.has_ended => break (filled, true),
                    None if filled >= self.longest => {
                        let name = self.name.display();
                        let limit = self.longest;
                        return Err(Diagnostic::new(format!(
                            "{name} has a word or row past the limit of {limit} bytes"
                        )));
                    }
                    None => searched = filled,
                }
            }

            if filled == size {
                size *= 2;
                chunk
                    .bytes
                    .resize(chunk.bytes.len().max(size + size_of::<Padded>()), 0);
            }

            match self.input.read(&mut chunk.bytes[filled..size]) {
                Ok(count) => (filled, self.has_ended) = (filled + count, count == 0),
                Err(cause)
                    if matches!(
                        cause.kind(),
                        ErrorKind::UnexpectedEof | ErrorKind::ConnectionReset
                    ) =>
                {
                    self.has_ended = true;
                    self.is_cut = true;
                }
                Err(cause) if cause.kind() == ErrorKind::Interrupted => {}
                Err(cause) => return Err(Diagnostic::io("read", &self.name)(cause)),
            }
        };
        chunk.bytes[chunk.length..filled].clone_into(&mut self.carried);
        Ok(chunk.length > 0)
    }

    /// Puts back the end of the last chunk.
    pub fn unread(&mut self, text: &[u8]) {
        self.carried.splice(..0, text.iter().copied());
    }
}

pub(crate) fn error_at(name: &Path, line: u64, message: impl Display) -> Diagnostic {
    Diagnostic::new(format!("{}:{line}: {message}", name.display()))
}

/// A word as a message can show it.
pub(crate) fn quoted(text: impl AsRef<[u8]>) -> String {
    let text = String::from_utf8_lossy(text.as_ref());
    format!(
        "`{}`",
        text.chars()
            .take(40)
            .flat_map(char::escape_debug)
            .collect::<String>()
    )
}

#[inline(always)]
pub(crate) fn word_at(text: &Padded, at: usize) -> u64 {
    u64::from_le_bytes(
        *text[at % SEGMENT..]
            .first_chunk()
            .expect("a segment is padded"),
    )
}

/// The number that 1 to 16 bytes spell, if they are all digits. It takes eight at once.
#[inline(always)]
pub(crate) fn decimal(text: &Padded, start: usize, length: usize) -> Option<u64> {
    let eight = |word: u64, length: usize| {
        let digits = (word ^ each(b'0')) << (64 - 8 * length);
        let pairs = (digits.wrapping_mul(10 << 8 | 1) >> 8) & 0x00ff_00ff_00ff_00ff;
        let fours = (pairs.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_ffff_0000_ffff;
        ((digits.wrapping_add(each(0x76)) | digits) & each(0x80) == 0)
            .then_some(fours.wrapping_mul(10_000 << 32 | 1) >> 32)
    };
    match length {
        1..=8 => eight(word_at(text, start), length),
        9..=16 => Some(
            eight(word_at(text, start), length - 8)? * 100_000_000
                + eight(word_at(text, start + length - 8), 8)?,
        ),
        _ => None,
    }
}

pub(crate) const LONE_RETURN: &str =
    "lines end with a lone carriage return; save the file with Unix or Windows line ends";

#[cfg(test)]
mod tests {
    use super::{Padded, decimal};

    #[test]
    fn eight_digits_at_once_read_as_parse_does() {
        // Each length, whole and with each byte in turn just outside the digits.
        for length in 1..=16 {
            let number = &"9081726354091827"[..length];
            let spoiled = (0..length).flat_map(|at| {
                ["/", ":", " "].map(|byte| [&number[..at], byte, &number[at + 1..]].concat())
            });

            for word in spoiled.chain([number.to_owned()]) {
                let mut text: Padded = [b'7'; _];
                text[3..3 + length].copy_from_slice(word.as_bytes());
                assert_eq!(decimal(&text, 3, length), word.parse().ok(), "{word:?}");
            }
        }
    }
}
