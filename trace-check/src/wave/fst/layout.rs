//! A walk over an FST file's blocks, for what `fst-reader` does not tell: where a crashed run's
//! whole blocks end, and when recording was off. It also checks each size that the library would
//! allocate on trust.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};

const HEADER: u8 = 0;
const BLACKOUT: u8 = 2;
const GEOMETRY: u8 = 3;
const LZ4_TWICE: u8 = 7;
const NAMES: [u8; 3] = [4, 6, LZ4_TWICE];
const LATEST_VALUES: u8 = 8;
const VALUES: [u8; 3] = [1, 5, LATEST_VALUES];
pub const WRAPPER: u8 = 254;
const UNFINISHED: u8 = 255;
/// None of FST's codecs shrinks data further in one pass.
const BEST_RATIO: u64 = 1_100;
const LARGEST_PART: u64 = 1 << 32;

#[derive(Default)]
pub(super) struct Layout {
    pub has_names: bool,
    pub is_cut: bool,
    /// When recording stops or starts again, in order.
    pub switches: Vec<(u64, bool)>,
}

/// A file that ends early.
pub(super) struct Prefix {
    file: File,
    position: u64,
    length: u64,
}

impl Read for Prefix {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = (&self.file)
            .take(self.length.saturating_sub(self.position))
            .read(buffer)?;
        self.position += count as u64;
        Ok(count)
    }
}

impl Seek for Prefix {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.position = self.file.seek(to)?;
        Ok(self.position)
    }
}

struct Fields(io::BufReader<File>);

impl Fields {
    fn at(&mut self, position: u64) -> io::Result<&mut Self> {
        self.0.seek(SeekFrom::Start(position)).map(|_| self)
    }

    fn bytes<const N: usize>(&mut self) -> io::Result<[u8; N]> {
        let mut bytes = [0; N];
        self.0.read_exact(&mut bytes).map(|()| bytes)
    }

    fn number(&mut self) -> io::Result<u64> {
        self.bytes().map(u64::from_be_bytes)
    }

    fn varint(&mut self) -> io::Result<u64> {
        leb128::read::unsigned(&mut self.0).map_err(io::Error::other)
    }

    /// How many signals an index of the older kind leaves out. The library keeps an entry for each.
    fn skipped(&mut self, length: u64) -> io::Result<u64> {
        let mut index = (&mut self.0).take(length);
        let mut skipped = 0u64;
        while index.limit() > 0 {
            match leb128::read::unsigned(&mut index).map_err(io::Error::other)? {
                // The number of an alias follows.
                0 => _ = leb128::read::unsigned(&mut index).map_err(io::Error::other)?,
                entry if entry & 1 == 0 => skipped = skipped.saturating_add(entry >> 1),
                _ => {}
            }
        }
        Ok(skipped)
    }

    /// Whether the sizes in the block, whose length stands at `start`, can be true.
    fn is_sound(
        &mut self,
        kind: u8,
        start: u64,
        length: u64,
        layout: &mut Layout,
    ) -> io::Result<bool> {
        let unpacked = length.saturating_mul(BEST_RATIO).min(LARGEST_PART);
        Ok(match kind {
            HEADER => true,
            GEOMETRY => length >= 24 && self.number()? <= unpacked && self.number()? <= unpacked,
            LZ4_TWICE => {
                length > 26 && self.number()? <= LARGEST_PART && self.varint()? <= unpacked
            }
            _ if NAMES.contains(&kind) => length >= 16 && self.number()? <= unpacked,
            BLACKOUT => {
                let count = self.varint()?;
                let mut time = 0u64;
                for _ in 0..count.min(length) {
                    let is_on = self.bytes()? != [0];
                    time = time.saturating_add(self.varint()?);
                    layout.switches.push((time, is_on));
                }
                count <= length
            }
            _ if VALUES.contains(&kind) && length >= 64 => {
                let frame = self.at(start + 32)?.varint()?;
                let packed_frame = self.varint()?;
                let _ = self.varint()?;
                let after_frame = self.0.stream_position()? + packed_frame.min(length);
                let signals = self.at(after_frame)?.varint()?;
                let times = self.at(start + length - 24)?.number()?;
                let packed_times = self.number()?;
                let steps = self.number()?;
                let index_end = start + length - 32 - packed_times.min(length - 32);
                let index = self.at(index_end)?.number()?;
                [packed_frame, packed_times, index]
                    .iter()
                    .all(|&packed| packed < length)
                    && frame.max(times) <= unpacked
                    && steps <= times
                    && signals <= unpacked.max(1 << 20)
                    && (kind == LATEST_VALUES
                        || self.at(index_end.saturating_sub(index))?.skipped(index)? <= signals)
            }
            _ => false,
        })
    }
}

impl Layout {
    /// Gives the file's whole blocks too.
    pub fn read(file: File) -> io::Result<(Self, Prefix)> {
        let size = file.metadata()?.len();
        let mut fields = Fields(io::BufReader::with_capacity(64, file));
        let mut layout = Self::default();
        let mut position = 0;
        let mut has_geometry = false;
        while position + 9 <= size {
            let [kind] = fields.at(position)?.bytes()?;
            let length = fields.number()?;
            if length < 8 || length >= size - position {
                break;
            }

            if kind != UNFINISHED
                && !fields
                    .is_sound(kind, position + 1, length, &mut layout)
                    .unwrap_or(false)
            {
                return Err(io::Error::other(format!(
                    "the block at byte {position} has an impossible type or size"
                )));
            }

            layout.has_names |= NAMES.contains(&kind);
            has_geometry |= kind == GEOMETRY;
            position += 1 + length;
        }

        layout.has_names &= has_geometry;
        layout.is_cut = position < size || !layout.has_names;
        let mut file = fields.0.into_inner();
        file.rewind()?;
        Ok((
            layout,
            Prefix {
                file,
                position: 0,
                length: position,
            },
        ))
    }
}
