//! Splits a stream at white space, in one buffer that is refilled.

use std::io::Read;
use std::ops::Range;
use std::path::{Path, PathBuf};

use rtlmon_frontend::{Diagnostic, Result};

const BUFFER_SIZE: usize = 1 << 17;
const MAX_TOKEN: usize = 1 << 24;

pub(super) struct Tokens {
    path: PathBuf,
    input: Box<dyn Read>,
    pub buffer: Vec<u8>,
    /// The bytes not yet split.
    rest: Range<usize>,
    /// The lines before the buffer.
    lines: usize,
    /// The last token touched the end of the file, so it may be only part of one.
    pub is_cut: bool,
}

impl Tokens {
    pub fn new(path: &Path, input: Box<dyn Read>) -> Self {
        let input = encoding_rs_io::DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(input);
        Self {
            path: path.to_owned(),
            input: Box::new(input),
            buffer: vec![0; BUFFER_SIZE],
            rest: 0..0,
            lines: 0,
            is_cut: false,
        }
    }

    /// The next token's bytes in the buffer. The token `kept` stays in the buffer too, and is moved with it.
    #[inline]
    pub fn next_keeping(&mut self, kept: &mut Range<usize>) -> Result<Option<Range<usize>>> {
        loop {
            let bytes = &self.buffer[..self.rest.end];
            let mut start = self.rest.start;
            while start < bytes.len() && bytes[start] <= b' ' {
                start += 1;
            }
            self.rest.start = start;
            if let Some(length) = token_length(&bytes[start..]) {
                self.rest.start = start + length + 1;
                return Ok(Some(start..start + length));
            }
            if !self.refill(kept)? {
                let last = self.rest.clone();
                self.rest.start = last.end;
                self.is_cut |= !last.is_empty();
                return Ok(Some(last).filter(|last| !last.is_empty()));
            }
        }
    }

    #[inline]
    pub fn next(&mut self) -> Result<Option<Range<usize>>> {
        self.next_keeping(&mut (0..0))
    }

    pub fn next_text(&mut self) -> Result<Option<String>> {
        Ok(self.next()?.map(|token| self.text(&token)))
    }

    pub fn text(&self, token: &Range<usize>) -> String {
        String::from_utf8_lossy(&self.buffer[token.clone()]).into_owned()
    }

    #[cold]
    fn refill(&mut self, kept: &mut Range<usize>) -> Result<bool> {
        let from = if kept.start < kept.end { kept.start } else { self.rest.start };
        self.lines += memchr::memchr_iter(b'\n', &self.buffer[..from]).count();
        self.buffer.copy_within(from..self.rest.end, 0);
        *kept = kept.start.saturating_sub(from)..kept.end.saturating_sub(from);
        self.rest = self.rest.start - from..self.rest.end - from;
        if self.rest.end == self.buffer.len() {
            if self.buffer.len() >= MAX_TOKEN {
                return Err(self.error(0, format!("a word is longer than the limit of {MAX_TOKEN} bytes")));
            }
            self.buffer.resize(self.buffer.len() * 2, 0);
        }
        let count = self.input.read(&mut self.buffer[self.rest.end..]).map_err(Diagnostic::io("read", &self.path))?;
        self.rest.end += count;
        Ok(count > 0)
    }

    /// An error on the line of the buffer's byte `at`.
    pub fn error(&self, at: usize, message: impl std::fmt::Display) -> Diagnostic {
        let line = self.lines + memchr::memchr_iter(b'\n', &self.buffer[..at]).count() + 1;
        Diagnostic::new(format!("{}:{line}: {message}", self.path.display()))
    }

    /// An error on the line of the last token.
    pub fn error_here(&self, message: impl std::fmt::Display) -> Diagnostic {
        self.error(self.rest.start.saturating_sub(1), message)
    }
}

/// The length of the token at the start, if white space ends it. It looks at eight bytes at once.
#[inline]
fn token_length(bytes: &[u8]) -> Option<usize> {
    const EACH: u64 = u64::from_ne_bytes([1; 8]);
    let (words, last) = bytes.as_chunks::<8>();
    for (index, word) in words.iter().enumerate() {
        let word = u64::from_le_bytes(*word);
        let spaces = word.wrapping_sub(EACH * 0x21) & !word & (EACH * 0x80);
        if spaces != 0 {
            return Some(index * 8 + spaces.trailing_zeros() as usize / 8);
        }
    }
    Some(words.len() * 8 + last.iter().position(|&byte| byte <= b' ')?)
}

/// A token as a message can show it.
pub(super) fn quoted(text: &str) -> String {
    format!("`{}`", text.chars().take(40).flat_map(char::escape_debug).collect::<String>())
}
