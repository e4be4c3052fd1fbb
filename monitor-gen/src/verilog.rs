//! Names, comments and constants as Verilog text, whatever the user put in them.

use itertools::Itertools;
use rtlmon_frontend::Value;
use rtlmon_frontend::lexer::is_keyword;

/// Verilator refuses wider numbers.
const WIDEST_NUMBER: u32 = 4_096;

/// Makes a plain Verilog name of anything.
pub fn identifier(text: &str) -> String {
    let name = text
        .split(|c: char| !c.is_ascii_alphanumeric() && c != '_')
        .filter(|part| !part.is_empty())
        .join("_");
    if name.starts_with(|c: char| c.is_ascii_alphabetic()) && !is_keyword(&name) {
        name
    } else {
        format!("n_{name}")
    }
}

/// Makes any text safe to follow `//`. Tools obey comments that hold certain words, so those are
/// broken up.
pub fn comment(text: &str) -> String {
    let plain: String = text
        .chars()
        .map(|c| if c.is_control() || c == '\\' { ' ' } else { c })
        .collect();
    let plain = plain.replace("translate_o", "translate-o");
    let first = plain.trim_start().to_ascii_lowercase();
    let is_pragma = [
        "verilator",
        "synopsys",
        "synthesis",
        "pragma",
        "cadence",
        "ambit",
    ]
    .iter()
    .any(|word| first.starts_with(word));
    if is_pragma {
        format!("- {plain}")
    } else {
        plain
    }
}

pub(crate) fn number(value: &Value) -> String {
    match (value.width(), value.to_u64()) {
        (1, Some(bit)) => format!("1'b{bit}"),
        (width, _) if width > WIDEST_NUMBER => {
            let part = |low: u32| number(&value.slice(low.into(), WIDEST_NUMBER.min(width - low)));
            format!(
                "{{{}}}",
                (0..width)
                    .step_by(WIDEST_NUMBER as usize)
                    .rev()
                    .map(part)
                    .join(", ")
            )
        }
        (width, Some(small @ ..1024)) => format!("{width}'d{small}"),
        (width, _) => match value.digits(4) {
            Some(hex) if value.is_known() => format!("{width}'h{}", hex.trim_start_matches('0')),
            _ => format!("{width}'b{}", value.digits(1).unwrap_or_default()),
        },
    }
}

/// `[7:0] `, or nothing for one bit.
pub(crate) fn range(width: u32) -> String {
    if width == 1 {
        String::new()
    } else {
        format!("[{}:0] ", width - 1)
    }
}

/// A string's value as a literal.
pub(crate) fn string(value: &Value) -> String {
    let character = |byte: u8| match byte {
        b' '..=b'~' if byte != b'"' && byte != b'\\' => char::from(byte).to_string(),
        _ => format!("\\{byte:03o}"),
    };
    let bytes = value.to_int(false).to_bytes_be().1;
    format!(
        "\"{}\"",
        bytes
            .into_iter()
            .filter(|&byte| byte != 0)
            .map(character)
            .join("")
    )
}

/// Source text that anything may follow. An escaped name lasts until a space.
pub(crate) fn closed(text: &str) -> String {
    let is_open = text
        .rsplit(' ')
        .next()
        .is_some_and(|last| last.contains('\\'));
    if is_open {
        format!("{text} ")
    } else {
        text.to_owned()
    }
}

/// The bits that number `count` things, as `$clog2` gives them, but at least one.
pub(crate) fn index_width(count: usize) -> u32 {
    (count.max(2) - 1).ilog2() + 1
}
