//! Ties what rtlmon generates from a design, such as a look-ahead monitor, to that design.

use std::collections::BTreeMap;
use std::path::Path;

use itertools::Itertools;
use rtlmon_frontend::Design;
use rtlmon_support::{Diagnostic, Result, SourceFile};

/// In a source that rtlmon has derived from the others, this comes before their fingerprint.
pub const DERIVED_FROM: &str = "// rtlmon derived this from the sources ";

/// The fingerprint that a derived source names.
fn origin(file: &SourceFile) -> Option<&str> {
    file.text()
        .lines()
        .take(4)
        .find_map(|line| line.strip_prefix(DERIVED_FROM))
        .map(str::trim)
}

/// A hash of all that decides what the design does and what is assumed of it. Memory files count if
/// their `directory` is given.
pub fn fingerprint(design: &Design, directory: Option<&Path>) -> String {
    let syntax = design.syntax;
    let sources = &design.syntax.sources;
    // Expressions from bench files and flags are files too, and are not part of the design.
    let is_source = |file: &&std::sync::Arc<SourceFile>| {
        file.path.is_file() && file.path.extension().is_none_or(|ending| ending != "toml")
    };
    let texts = syntax
        .files
        .iter()
        .filter(is_source)
        .filter(|file| origin(file).is_none())
        .map(|file| file.text())
        .collect_vec();

    let last_of = |pairs: &[(String, String)]| pairs.iter().cloned().collect::<BTreeMap<_, _>>();
    let settings = (
        last_of(&sources.defines),
        last_of(&sources.parameters),
        &sources.assume,
        sources.period,
    );

    let mut hasher = blake3::Hasher::new();
    hasher.update(
        serde_json::json!([design.top().name.as_str(), settings, texts])
            .to_string()
            .as_bytes(),
    );
    sources
        .plusargs
        .iter()
        .for_each(|plusarg| _ = hasher.update(format!("+{plusarg}\n").as_bytes()));

    // The name of a memory file may come through a parameter, so any string that names a file
    // counts.
    let words = syntax.tokens.iter().map(|token| &*token.text).collect_vec();
    if let Some(directory) =
        directory.filter(|_| words.iter().any(|word| word.starts_with("$readmem")))
    {
        let names = words
            .iter()
            .filter_map(|word| word.strip_prefix('"')?.strip_suffix('"'))
            .unique()
            .map(|name| directory.join(name));
        names
            .filter(|path| path.is_file())
            .filter_map(|path| std::fs::read(path).ok())
            .for_each(|bytes| _ = hasher.update(&bytes));
    }

    hasher.finalize().to_hex()[..32].to_owned()
}

/// Refuses a source that was derived from other sources than these, since what it says may not be
/// true of them.
pub fn check_derived(design: &Design) -> Result<()> {
    let Some((file, origin)) = design
        .syntax
        .files
        .iter()
        .find_map(|file| Some((file, origin(file)?)))
    else {
        return Ok(());
    };
    if origin == fingerprint(design, None) {
        return Ok(());
    }

    let error = Diagnostic::new(format!(
        "{} was made for other sources, macros, parameters or assumptions",
        file.path.display()
    ));
    Err(error.help("make it again with `rtlmon prove --look-ahead`"))
}
