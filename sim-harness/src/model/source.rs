//! The design's text as Verilator is to see it.

use std::sync::LazyLock;

use regex::{Captures, Regex};

/// What is not code: strings, escaped names and comments.
static NOT_CODE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?s)"(?:\\.|[^"\\])*"|\\\S+|//[^\n]*|/\*.*?\*/"#).expect("valid")
});
static QUALIFIER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\b(unique0?|priority)\s+(?:if|case[xz]?)\b").expect("valid"));
static TRACING_OFF: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\b(verilator\s+)tracing_off\b").expect("valid"));

/// The text with spaces for all that is not code. Each byte keeps its line and its column.
pub(super) fn code_of(text: &str) -> String {
    let blank = |found: &Captures| {
        found[0]
            .bytes()
            .map(|byte| if byte == b'\n' { '\n' } else { ' ' })
            .collect::<String>()
    };
    NOT_CODE.replace_all(text, blank).into_owned()
}

/// Takes out what would change the design's meaning, or hide it. Lines and columns stay.
pub(super) fn for_verilator(text: &str) -> String {
    // A signal that the design keeps out of its own waveforms may be one that explains a failure.
    let mut text = TRACING_OFF
        .replace_all(text, "${1}tracing_on ")
        .into_owned();

    // Verilator skips all of a `unique if` whose conditions overlap, even with its checks off. By
    // the standard the first true branch runs.
    for found in QUALIFIER.captures_iter(&code_of(&text)) {
        let word = found.get(1).expect("it always takes part").range();
        text.replace_range(word.clone(), &" ".repeat(word.len()));
    }
    text
}
