//! A table with a column for each signal, as logic analysers, ILAs and scripts write it. Each row
//! is a time step.
//!
//! Segments without quotes, comments or empty rows are split by vectors and read a column at a
//! time. Anything else is read row by row, which also finds every error.

mod cell;
mod layout;

use rtlmon_frontend::{Shape, Type};
use rtlmon_support::{Diagnostic, Result};

use super::{Block, Change, Header, Sink, Wanted, values};
use crate::text::{
    Chunk, Chunks, Padded, SEGMENT, after_last_line, decimal, error_at, quoted, word_at,
};
use crate::vector::{Instructions, Kernel, POSITIONS, Vectors};
use cell::Radix;
use layout::{Layout, Splitter, TimeColumn, is_comment};

/// The header must lie in so many bytes from the start.
const LONGEST_HEAD: usize = 1 << 24;
/// A block is passed on once it has this many words of values.
const BLOCK_SIZE: usize = 1 << 14;

pub(crate) struct Body {
    chunks: Chunks,
    layout: Layout,
}

pub(super) fn open(mut chunks: Chunks) -> Result<(Header, Body)> {
    let mut head = Vec::new();
    let mut chunk = Chunk::default();
    loop {
        let has_more = chunks.next(&mut chunk, after_last_line)?;
        head.extend_from_slice(chunk.text());
        if !head.contains(&b'\n') && head.trim_ascii_end().contains(&b'\r') {
            return Err(error_at(&chunks.name, 1, crate::text::LONE_RETURN));
        }

        if head
            .trim_ascii()
            .iter()
            .take(SEGMENT)
            .skip_while(|&&byte| byte != 0)
            .any(|&byte| byte != 0)
        {
            return Err(Diagnostic::new(format!(
                "{} is neither FST nor text, such as VCD or CSV",
                chunks.name.display()
            )));
        }

        match Layout::find(&chunks.name, &head) {
            // A last row without a line end comes by itself, and bears on the columns' types too.
            Ok(Some(_)) if has_more && !chunks.is_live && head.len() < SEGMENT => {}
            Ok(Some((layout, header))) => {
                chunks.unread(&head[layout.start..]);
                return Ok((header, Body { chunks, layout }));
            }
            // What has arrived of a live trace may be only its title.
            Ok(None) | Err(_)
                if has_more
                    && head.len() < LONGEST_HEAD
                    && (chunks.is_live || head.len() < SEGMENT) => {}
            Ok(None) => {
                let error =
                    Diagnostic::new(format!("{} has no rows of values", chunks.name.display()));
                return Err(
                    error.help("a trace is VCD, FST, or CSV with a header that names each column")
                );
            }
            Err(error) => return Err(error),
        }
    }
}

struct Reader<'r> {
    layout: &'r Layout,
    wanted: &'r [Wanted],
    splitter: Splitter,
    block: Block,
    rows: u64,
    now: u64,
    /// Where each cell of a segment ends.
    ends: Box<[u16; SEGMENT + POSITIONS]>,
}

impl Body {
    pub(super) fn read(
        mut self,
        wanted: &[Wanted],
        instructions: Instructions,
        sink: Sink,
    ) -> Result<bool> {
        let layout = &self.layout;
        let mut chunk = Chunk::default();
        let mut line = self.layout.lines;
        let splitter = Splitter::new(layout.separator);
        let block = Block::new(wanted.len());
        let mut reader = Reader {
            layout,
            wanted,
            splitter,
            block,
            rows: 0,
            now: 0,
            ends: Box::new([0; _]),
        };
        reader.block.clear();

        let row_size = 1 + wanted
            .iter()
            .map(|wanted| wanted.ty.width.div_ceil(64) as usize)
            .sum::<usize>();
        while self.chunks.next(&mut chunk, after_last_line)? {
            let text = chunk.text();
            let mut start = 0;
            while start < text.len() {
                let segment = chunk.segment(start);
                let read_columns = |length| {
                    instructions.run(Columns {
                        text: chunk.padded(start),
                        length,
                        reader: &mut reader,
                    })
                };
                let rows = segment.and_then(read_columns);
                let end = start + segment.unwrap_or_else(|| chunk.line(start));
                line += rows.unwrap_or(0) as u64;

                for row in text[start..if rows.is_some() { start } else { end }]
                    .split_inclusive(|&byte| byte == b'\n')
                {
                    line += 1;
                    match reader.row(row) {
                        Err(Fault::Short(_)) if chunk.is_last => self.chunks.is_cut = true,
                        Err(Fault::Short(message) | Fault::Other(message)) => {
                            return Err(error_at(&self.chunks.name, line, message));
                        }
                        Ok(()) => {}
                    }
                }

                start = end;
                if start == text.len() || reader.block.times.len() * row_size >= BLOCK_SIZE {
                    if !reader.block.times.is_empty() && !sink(&reader.block)? {
                        return Ok(false);
                    }
                    reader.block.clear();
                }
            }
        }

        Ok(self.chunks.is_cut)
    }
}

enum Fault {
    /// The row may end early, as the last one of a crashed run does.
    Short(String),
    Other(String),
}

impl Reader<'_> {
    fn time(
        &self,
        cell: &str,
        TimeColumn { power, origin, .. }: TimeColumn,
    ) -> Result<u64, String> {
        let scaled = cell::scaled(&cell::with_point(cell, self.layout.separator), power);
        match scaled.and_then(|(time, is_whole)| Some((time.checked_sub(origin)?, is_whole))) {
            Some((_, false)) if power == 0 => Err(format!(
                "the time {} has a fraction, and the first rows' have none",
                quoted(cell)
            )),
            Some((time, _)) if time < self.now.into() => {
                Err(format!("time goes back to {}", quoted(cell)))
            }
            other => other
                .and_then(|(time, _)| time.try_into().ok())
                .ok_or_else(|| format!("{} is not a time", quoted(cell))),
        }
    }

    fn row(&mut self, line: &[u8]) -> Result<(), Fault> {
        let Layout {
            separator,
            names,
            radixes,
            time,
            ..
        } = self.layout;
        let mut cells = self.splitter.cells(line);
        while cells.pop_if(|cell| cell.is_empty()).is_some() {}
        if cells.is_empty() || is_comment(line, *separator) {
            return Ok(());
        }

        let needed = self
            .wanted
            .iter()
            .map(|wanted| wanted.code as usize)
            .chain(time.map(|time| time.column))
            .max();
        let given = line.iter().filter(|&byte| byte == separator).count() + 1;
        let count = |count| {
            format!(
                "the header has {} cells, and this row has {count}",
                names.len()
            )
        };

        let empty = |column: usize| {
            format!(
                "column {} is empty; write X where a value is unknown",
                quoted(&names[column])
            )
        };
        if cells.len() > names.len() {
            return Err(Fault::Other(count(cells.len())));
        } else if given < names.len() {
            return Err(Fault::Short(count(given)));
        } else if let Some(column) = needed.filter(|&column| column >= cells.len()) {
            return Err(Fault::Short(empty(column)));
        }

        let fault = |column: usize, may_be_part: bool, message| {
            if may_be_part && column + 1 == names.len() {
                Fault::Short(message)
            } else {
                Fault::Other(message)
            }
        };
        let read_time = |time: TimeColumn| {
            self.time(&cells[time.column], time)
                .map_err(|cause| fault(time.column, true, cause))
        };
        let now = time.map_or(Ok(self.rows), read_time)?;
        let read_value = |Wanted { code, ty }: &Wanted| {
            let column = *code as usize;
            let cell = &cells[*code as usize];
            cell::value(cell, radixes[column], *separator, ty).ok_or_else(|| {
                let name = quoted(&names[column]);
                let is_word = !cell::is_value(cell);
                let advice = if is_word && cell.bytes().all(|byte| byte.is_ascii_hexdigit()) {
                    "; hexadecimal needs `0x`"
                } else {
                    ""
                };
                let misfit = format!(
                    "in column {name}, {}{advice}",
                    values::misfit(cell.as_bytes(), ty)
                );

                fault(
                    column,
                    is_word,
                    if cell.is_empty() {
                        empty(column)
                    } else {
                        misfit
                    },
                )
            })
        };
        let values: Vec<_> = self
            .wanted
            .iter()
            .map(read_value)
            .collect::<Result<_, _>>()?;

        self.block.times.push(now);
        values
            .into_iter()
            .enumerate()
            .for_each(|(slot, value)| self.block.push(slot, self.block.last_step(), value));
        (self.now, self.rows) = (now, self.rows + 1);
        Ok(())
    }
}

/// Reads whole rows and counts them. If it gives up, the block is as it was.
struct Columns<'c, 'r> {
    text: &'c Padded,
    length: usize,
    reader: &'c mut Reader<'r>,
}

impl Kernel for Columns<'_, '_> {
    type Output = Option<usize>;

    #[inline(always)]
    fn run<V: Vectors>(mut self, vectors: V) -> Option<usize> {
        let rows = self.split(vectors)?;
        let first_step = self.reader.block.times.len();
        let now = self.reader.now;
        if self.read(rows, first_step as u32).is_none() {
            self.reader.block.times.truncate(first_step);
            self.reader
                .block
                .changes
                .iter_mut()
                .for_each(|changes| changes.truncate(first_step));
            self.reader.now = now;
            return None;
        }
        self.reader.rows += rows as u64;
        Some(rows)
    }
}

/// Whether a cell of up to five bytes is `1` or `true`, and whether it is that, `0` or `false`.
#[inline(always)]
fn truth(word: u64, length: usize) -> (bool, bool) {
    const fn spelled(word: &[u8; 8]) -> u64 {
        u64::from_le_bytes(*word)
    }
    let kept = !(u64::MAX << (8 * length.min(7)));
    let cell = word & kept;
    let lower = (word | spelled(b"        ")) & kept;
    let is_true = (length == 1) & (cell == u64::from(b'1')) | (lower == spelled(b"true\0\0\0\0"));
    (
        is_true,
        is_true | (length == 1) & (cell == u64::from(b'0')) | (lower == spelled(b"false\0\0\0")),
    )
}

impl Columns<'_, '_> {
    /// Finds the end of each cell, and checks that each row has them all.
    #[inline(always)]
    fn split<V: Vectors>(&mut self, vectors: V) -> Option<usize> {
        let layout = self.reader.layout;
        let mut count = 0;
        let mut rows = 0;
        let mut faults = 0;
        for (index, bytes) in self.text.as_chunks::<64>().0[..self.length.div_ceil(64)]
            .iter()
            .enumerate()
        {
            let within = !u64::MAX.unbounded_shl((self.length - 64 * index) as u32);
            let newlines = vectors.equal(bytes, b'\n') & within;
            let ends = vectors.equal(bytes, layout.separator) & within | newlines;
            faults |= vectors.equal(bytes, b'"') & within;
            let out = self.reader.ends[count % SEGMENT..]
                .first_chunk_mut()
                .expect("there is room after the last");
            vectors.positions(ends, 64 * index as u16, out);
            (count, rows) = (
                count + ends.count_ones() as usize,
                rows + newlines.count_ones() as usize,
            );
        }

        if faults != 0 || count != rows * layout.names.len() {
            return None;
        }

        let mut start = 0;
        for row in self.reader.ends[..count].chunks_exact(layout.names.len()) {
            let first = self.text[start % SEGMENT];
            let end = usize::from(row[row.len() - 1]);
            faults |= u64::from(self.text[end % SEGMENT] != b'\n')
                | u64::from((first < b'0') & (first != b'-') | (first == b';'));
            start = end + 1;
        }
        (faults == 0).then_some(rows)
    }

    #[inline(always)]
    fn read(&mut self, rows: usize, first_step: u32) -> Option<()> {
        let text = self.text;
        let reader = &mut *self.reader;
        let layout = reader.layout;
        let columns = reader.layout.names.len();

        // The start and the length of a cell, without a carriage return.
        let bounds = |ends: &[u16; SEGMENT + POSITIONS], row: usize, column: usize| {
            let at = row * columns + column;
            let start = at
                .checked_sub(1)
                .map_or(0, |before| usize::from(ends[before % SEGMENT]) + 1);
            let end = usize::from(ends[at % SEGMENT]);
            (
                start,
                end - start
                    - usize::from((end > start) & (text[end.wrapping_sub(1) % SEGMENT] == b'\r')),
            )
        };

        let cell = |(start, length): (usize, usize)| {
            str::from_utf8(&text[start..start + length])
                .ok()
                .map(str::trim)
        };
        match layout.time {
            Some(time) => {
                let is_plain = time.power == 0 && time.origin == 0;
                for row in 0..rows {
                    let (start, length) = bounds(&reader.ends, row, time.column);
                    reader.now = match decimal(text, start, length)
                        .filter(|&now| is_plain && now >= reader.now)
                    {
                        Some(now) => now,
                        None => reader.time(cell((start, length))?, time).ok()?,
                    };
                    reader.block.times.push(reader.now);
                }
            }
            None => reader
                .block
                .times
                .extend(reader.rows..reader.rows + rows as u64),
        }

        for (slot, Wanted { code, ty }) in reader.wanted.iter().enumerate() {
            let column = *code as usize;
            let radix = layout.radixes[*code as usize];
            if ty.width == 1 && !matches!(ty.shape, Shape::Enum { .. }) {
                let changes = &mut reader.block.changes[slot];
                let mut are_bits = true;
                changes.resize(first_step as usize + rows, Change::plain(0, 0));
                for (row, change) in changes[first_step as usize..].iter_mut().enumerate() {
                    let (start, length) = bounds(&reader.ends, row, column);
                    let (bit, is_bit) = truth(word_at(text, start), length);
                    are_bits &= is_bit;
                    *change = Change::plain(first_step + row as u32, bit.into());
                }
                if are_bits {
                    continue;
                }
                changes.truncate(first_step as usize);
            }

            for (row, step) in (0..rows).zip(first_step..) {
                let (start, length) = bounds(&reader.ends, row, column);
                match decimal(text, start, length)
                    .filter(|&number| is_plain_decimal(number, length, radix, ty))
                {
                    Some(number) => reader.block.changes[slot].push(Change::plain(step, number)),
                    None => reader.block.push(
                        slot,
                        step,
                        cell::value(cell((start, length))?, radix, layout.separator, ty)?,
                    ),
                }
            }
        }

        (!reader.wanted.is_empty()).then_some(())
    }
}

#[inline(always)]
fn is_plain_decimal(number: u64, length: usize, radix: Radix, ty: &Type) -> bool {
    radix == Radix::Decimal
        && ty.width <= 64
        && !ty.is_real()
        && length != ty.width as usize
        && number.unbounded_shr(ty.width) == 0
}
