//! Reads and writes SEQUENCE files of the simple form.

use std::io::Write;
use std::ops::Range;
use std::path::Path;

use rtlmon_support::{Diagnostic, Result};

use super::{Point, Witness};
use crate::Source;
use crate::text::{Chunk, Chunks, LONE_RETURN, after_last_line, error_at};
use crate::wave::Waveform;

pub(super) const COMMENT_OPEN: u8 = 1;
pub(super) const COMMENT_CLOSE: u8 = 2;
/// A line that begins with anything else is a comment.
pub(super) const LINE_STARTS: &[u8] = b"[(<~\"\x01";
/// After this many lines without a label, a file that has no telling name is taken as CSV.
const COMMENTS_BORNE: usize = 16;
const EVENTS_SHOWN: usize = 8;
const LONGEST_SHOWN: usize = 300;

struct Span {
    bytes: Range<usize>,
    line: u64,
}

/// Consecutive events of one trace. A trace without events has none, since it adds nothing to the
/// initial state.
pub(super) struct Stretch<'s> {
    name: &'s Path,
    /// Which trace of the file, from 1.
    pub trace: u64,
    /// How many of its events came before.
    pub before: u64,
    /// The trace ends with these.
    pub ends: bool,
    text: &'s [u8],
    spans: &'s [Span],
    earlier: &'s [(u64, String)],
}

impl Stretch<'_> {
    pub fn len(&self) -> usize {
        self.spans.len()
    }

    #[inline]
    pub fn label(&self, index: usize) -> &[u8] {
        &self.text[self.spans[index].bytes.clone()]
    }

    pub fn line(&self, index: usize) -> u64 {
        self.spans[index].line
    }

    pub fn error(&self, index: usize, message: String) -> Diagnostic {
        error_at(self.name, self.line(index), message)
    }

    /// The place after the first `count` of these events.
    pub fn point(&self, count: usize) -> Point {
        let shown = |index: usize| {
            let label = self.label(index);
            let more = if label.len() > LONGEST_SHOWN {
                "…"
            } else {
                ""
            };
            (
                self.line(index),
                format!(
                    "{}{more}",
                    String::from_utf8_lossy(&label[..label.len().min(LONGEST_SHOWN)])
                ),
            )
        };

        let earlier = &self.earlier[(self.earlier.len() + count)
            .saturating_sub(EVENTS_SHOWN)
            .min(self.earlier.len())..];
        let events = earlier
            .iter()
            .cloned()
            .chain((count.saturating_sub(EVENTS_SHOWN)..count).map(shown))
            .collect();
        Point {
            trace: self.trace,
            length: self.before + count as u64,
            events,
        }
    }
}

#[derive(Debug, Clone, Copy, Default)]
pub struct Totals {
    pub traces: u64,
    pub events: u64,
    /// The line on which the file seems to be cut short.
    pub cut_on: Option<u64>,
}

struct Reader<'r> {
    name: &'r Path,
    only: Option<u64>,
    take: &'r mut dyn FnMut(&Stretch) -> Result<bool>,
    goes_on: bool,
    totals: Totals,
    line: u64,
    trace: u64,
    before: u64,
    spans: Vec<Span>,
    earlier: Vec<(u64, String)>,
    /// The line on which an open comment began.
    comment: Option<u64>,
    has_deadlocked: bool,
}

/// Streams the file, or its trace `only`, for as long as `take` wants more.
pub(super) fn read(
    source: &Source,
    only: Option<u64>,
    take: &mut dyn FnMut(&Stretch) -> Result<bool>,
) -> Result<Totals> {
    let mut chunks = Chunks::new(source, source.bytes(false)?, usize::MAX);
    let mut chunk = Chunk::default();
    let name = &source.name;
    let (totals, spans, earlier) = Default::default();
    let mut reader = Reader {
        name,
        only,
        take,
        goes_on: true,
        totals,
        line: 0,
        trace: 1,
        before: 0,
        spans,
        earlier,
        comment: None,
        has_deadlocked: false,
    };
    while reader.goes_on && chunks.next(&mut chunk, after_last_line)? {
        reader.read_chunk(&chunk)?;
        reader.pass_on(chunk.text(), false)?;
    }

    if let Some(line) = reader.comment.filter(|_| reader.goes_on) {
        return Err(error_at(name, line, "this comment is never closed"));
    }

    reader.pass_on(&[], true)?;
    match (reader.totals.events, only) {
        (0, Some(trace)) => Err(Diagnostic::new(format!("{} has no trace {trace} with events", name.display()))),
        (0, None) => Err(Diagnostic::new(format!("{} holds no events", name.display()))
            .help("in a SEQUENCE file each event is a label in double quotes, on a line of its own")
            .help("`rtlmon events` makes one from a waveform")),
        _ => Ok(Totals { cut_on: reader.totals.cut_on.or(chunks.is_cut.then_some(reader.line)), ..reader.totals }),
    }
}

impl Reader<'_> {
    fn pass_on(&mut self, text: &[u8], ends: bool) -> Result<()> {
        let Self {
            name,
            trace,
            before,
            ref spans,
            ref earlier,
            ..
        } = *self;

        let stretch = Stretch {
            name,
            trace,
            before,
            ends,
            text,
            spans,
            earlier,
        };

        if self.goes_on
            && self.only.is_none_or(|only| only == trace)
            && (!spans.is_empty() || ends && before > 0)
        {
            self.goes_on = (self.take)(&stretch)?;
            self.totals.events += spans.len() as u64;
            self.totals.traces += u64::from(before == 0);
        }

        self.earlier = if ends {
            Vec::new()
        } else {
            stretch.point(spans.len()).events
        };
        (self.trace, self.before) = if ends {
            (trace + 1, 0)
        } else {
            (trace, before + self.spans.len() as u64)
        };
        self.spans.clear();
        Ok(())
    }

    fn read_chunk(&mut self, chunk: &Chunk) -> Result<()> {
        let text = chunk.text();
        let mut at = 0;
        while at < text.len() {
            self.line += 1;
            let is_plain = text[at] == b'"' && self.comment.is_none() && !self.has_deadlocked;
            let end = is_plain
                .then(|| memchr::memchr2(b'"', b'\n', &text[at + 1..]))
                .flatten()
                .map(|length| at + 1 + length);

            at = match end.map(|end| (end, &text[end..])) {
                Some((end, rest @ ([b'"', b'\n', ..] | [b'"', b'\r', b'\n', ..]))) => {
                    self.spans.push(Span {
                        bytes: at + 1..end,
                        line: self.line,
                    });
                    end + 2 + usize::from(rest[1] == b'\r')
                }
                _ => {
                    let end = at + chunk.line(at);
                    self.read_line(chunk, at..end)?;
                    end
                }
            };
        }

        Ok(())
    }

    fn read_line(&mut self, chunk: &Chunk, bytes: Range<usize>) -> Result<()> {
        let text = chunk.text();
        let name = self.name;
        let line = self.line;
        let mut rest = text[bytes.clone()].trim_ascii_start();
        let mut is_first = true;
        let error = |message: &str| Err(error_at(name, line, message));
        while let Some((&first, after)) = rest.split_first() {
            rest = match first {
                _ if self.comment.is_some() => match memchr::memchr(COMMENT_CLOSE, rest) {
                    Some(end) => self.comment.take().map_or(rest, |_| &rest[end + 1..]),
                    None => &[],
                },
                COMMENT_OPEN => self.comment.replace(line).map_or(after, |_| after),
                b'"' if self.has_deadlocked => {
                    return error("an event cannot follow `<deadlock>`; put `[]` between traces");
                }
                b'"' if after.contains(&b'"') => {
                    let start = bytes.end - after.len();
                    let end = memchr::memchr(b'"', after).unwrap_or(0);
                    self.spans.push(Span {
                        bytes: start..start + end,
                        line,
                    });
                    &after[end + 1..]
                }
                b'[' if after.trim_ascii_start().starts_with(b"]") => {
                    self.has_deadlocked = false;
                    self.pass_on(text, true)?;
                    &after.trim_ascii_start()[1..]
                }
                b'<' if after.starts_with(b"deadlock>") => {
                    self.has_deadlocked = true;
                    &after[b"deadlock>".len()..]
                }
                _ if is_first && !LINE_STARTS.contains(&first) => {
                    if rest.trim_ascii_end().contains(&b'\r') {
                        return error(LONE_RETURN);
                    } else if rest.starts_with("“".as_bytes()) {
                        return error(
                            "this label has typographic quotes; write plain double quotes",
                        );
                    }
                    &[]
                }
                _ if chunk.is_last
                    && (first == b'"'
                        || b"[]".starts_with(rest)
                        || b"<deadlock>".starts_with(rest)) =>
                {
                    self.totals.cut_on = Some(line);
                    &[]
                }
                b'"' => return error("this label has no closing quote"),
                _ => return error("expected a label in double quotes, `[]` or `<deadlock>`"),
            };
            rest = rest.trim_ascii_start();
            is_first = false;
        }

        Ok(())
    }
}

/// Tells a SEQUENCE file from a waveform, by its name or else by its first lines. The source can be
/// read again.
pub fn is_sequence(source: &Source) -> Result<bool> {
    if source.is_named("seq")
        || Waveform::ENDINGS
            .into_iter()
            .any(|ending| source.is_named(ending))
    {
        return Ok(source.is_named("seq"));
    }

    let mut chunks = Chunks::new(source, source.bytes(true)?, usize::MAX);
    let mut chunk = Chunk::default();
    let mut rows = 0;
    while chunks.next(&mut chunk, after_last_line)? {
        for line in chunk.text().split(|&byte| byte == b'\n') {
            match line.trim_ascii() {
                [b'"', label @ .., b'"'] if !label.contains(&b'"') => return Ok(true),
                [b'$' | 0, ..] => return Ok(false),
                [] | [b'-', b'-', ..] => {}
                _ if rows == COMMENTS_BORNE => return Ok(false),
                _ => rows += 1,
            }
        }
    }

    Ok(false)
}

fn one_line(text: &str) -> String {
    text.replace(char::is_control, " ").replace('"', "'")
}

pub fn sequence_comment(text: &str) -> String {
    format!("-- {}\n", one_line(text))
}

/// Events with their cycles. A label cannot hold a double quote or a line end, so those become an
/// apostrophe and a space.
pub fn sequence_events(events: &[(u64, String)]) -> String {
    events
        .iter()
        .map(|(cycle, label)| format!("-- cycle {cycle}\n\"{}\"\n", one_line(label)))
        .collect()
}

/// One whole trace.
pub fn write_sequence(heading: &str, events: &[(u64, String)]) -> String {
    sequence_comment(heading) + &sequence_events(events)
}

/// Copies the events of a witness from the file that was checked. `name` is the output's.
pub fn write_witness(
    source: &Source,
    only: Option<u64>,
    witness: &Witness,
    name: &Path,
    out: &mut dyn Write,
) -> Result<()> {
    let mut has_trace = false;
    let mut copy = |stretch: &Stretch| {
        let length = witness.length_of(stretch.trace);
        if stretch.before == 0 && length > 0 {
            let separator = if std::mem::replace(&mut has_trace, true) {
                "[]\n"
            } else {
                ""
            };
            writeln!(
                out,
                "{separator}-- trace {}, from line {}",
                stretch.trace,
                stretch.line(0)
            )?;
        }

        for index in 0..length
            .saturating_sub(stretch.before)
            .min(stretch.len() as u64) as usize
        {
            [b"\"", stretch.label(index), b"\"\n"]
                .iter()
                .try_for_each(|part| out.write_all(part))?;
        }
        if stretch.ends && length == Witness::WHOLE {
            out.write_all(b"<deadlock>\n")?;
        }

        Ok(witness.others > 0
            || witness.lengths.range(stretch.trace + 1..).next().is_some()
            || length > stretch.before + stretch.len() as u64)
    };
    read(source, only, &mut |stretch| {
        copy(stretch).map_err(Diagnostic::io("write", name))
    })
    .map(drop)
}
