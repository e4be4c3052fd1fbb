//! Reads and writes SEQUENCE files of the simple form.

use std::io::{BufRead, BufReader};
use std::path::Path;

use rtlmon_frontend::{Diagnostic, Result};

const COMMENT_OPEN: u8 = 1;
const COMMENT_CLOSE: u8 = 2;

pub(super) enum Item<'l> {
    Label(&'l [u8]),
    /// `[]`: the next trace begins.
    Separator,
}

/// Streams the file's items, each with its line.
pub(super) fn read_sequence(path: &Path, mut take: impl FnMut(Item, u64) -> Result<()>) -> Result<()> {
    let file = std::fs::File::open(path).map_err(Diagnostic::io("read", path))?;
    let decoded = encoding_rs_io::DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(file);
    let mut reader = BufReader::with_capacity(1 << 16, decoded);
    let (mut text, mut line, mut open_comment, mut has_deadlocked) = (Vec::new(), 0, None, false);
    let error = |line: u64, message: &str| Diagnostic::new(format!("{}:{line}: {message}", path.display()));
    while reader.read_until(b'\n', &mut text).map_err(Diagnostic::io("read", path))? > 0 {
        line += 1;
        let (mut rest, mut is_first) = (text.trim_ascii(), true);
        while let Some((&first, after)) = rest.split_first() {
            rest = match first {
                _ if open_comment.is_some() => match memchr::memchr(COMMENT_CLOSE, rest) {
                    Some(end) => open_comment.take().map_or(rest, |_| &rest[end + 1..]),
                    None => &[],
                },
                COMMENT_OPEN => open_comment.replace(line).map_or(after, |_| after),
                b'"' if has_deadlocked => {
                    return Err(error(line, "an event cannot follow `<deadlock>`; put `[]` between traces"));
                }
                b'"' => {
                    let end =
                        memchr::memchr(b'"', after).ok_or_else(|| error(line, "this label has no closing quote"))?;
                    take(Item::Label(&after[..end]), line)?;
                    &after[end + 1..]
                }
                b'[' if after.trim_ascii_start().starts_with(b"]") => {
                    has_deadlocked = false;
                    take(Item::Separator, line)?;
                    &after.trim_ascii_start()[1..]
                }
                b'<' if after.starts_with(b"deadlock>") => {
                    has_deadlocked = true;
                    &after[b"deadlock>".len()..]
                }
                _ if is_first && !b"[(<~".contains(&first) => {
                    if rest.contains(&b'\r') {
                        return Err(error(
                            line,
                            "lines end with a lone carriage return; save the file with Unix or Windows line ends",
                        ));
                    }
                    &[]
                }
                _ => return Err(error(line, "expected a label in double quotes, `[]` or `<deadlock>`")),
            };
            (rest, is_first) = (rest.trim_ascii_start(), false);
        }
        text.clear();
    }
    open_comment.map_or(Ok(()), |line| Err(error(line, "this comment is never closed")))
}

/// One trace. A label cannot hold a double quote or a line end, so those become an apostrophe and a space.
pub fn write_sequence(heading: &str, events: &[(u64, String)]) -> String {
    let one_line = |text: &str| text.replace(char::is_control, " ").replace('"', "'");
    let lines = events.iter().map(|(cycle, label)| format!("-- cycle {cycle}\n\"{}\"\n", one_line(label)));
    std::iter::once(format!("-- {}\n", one_line(heading))).chain(lines).collect()
}
