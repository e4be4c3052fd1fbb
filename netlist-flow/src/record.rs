//! `proofs.json`: what was proved, of which sources, and under what.

use std::collections::BTreeMap;
use std::path::Path;

use itertools::Itertools;
use rtlmon_automata::Status;
use rtlmon_frontend::Design;
use rtlmon_support::{Diagnostic, Result, SourceFile, Stored};
use serde::{Deserialize, Serialize};

use crate::{Harness, Proofs};

const FILE: &str = "proofs.json";
const READER: &str = "read_slang";

/// In a source that rtlmon has derived from the others, this comes before their fingerprint.
pub(crate) const DERIVED_FROM: &str = "// rtlmon derived this from the sources ";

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
pub(crate) fn fingerprint(design: &Design, directory: Option<&Path>) -> String {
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

#[derive(Serialize, Deserialize)]
pub struct Record {
    sources: String,
    /// Where the runs start, in words.
    pub start: String,
    resets_once: bool,
    /// What read the design. A record that does not say may come from Yosys's own reader.
    reader: Option<String>,
    pub assumptions: Vec<String>,
    pub proved: Vec<String>,
}

impl Stored for Record {
    const KIND: &str = "record of proofs";
    const VERSION: u32 = 1;
}

impl Record {
    pub fn new(design: &Design, harness: &Harness, proofs: &Proofs) -> Self {
        let name = |index: usize| design.assertions[index].name.clone();
        let proved = proofs
            .conclusions
            .iter()
            .positions(|conclusion| conclusion.status() == Some(Status::Proved));
        Self {
            sources: fingerprint(design, Some(&harness.directory)),
            start: harness.describe(),
            resets_once: harness.resets_once,
            reader: Some(READER.to_owned()),
            assumptions: proofs.assumptions.iter().copied().map(name).collect(),
            proved: proved.map(name).collect(),
        }
    }

    pub fn write(&self, directory: &Path) -> Result<()> {
        self.save(&directory.join(FILE))
    }

    /// Reads the file, or the one in a directory, if it is about this design and all its
    /// assumptions are still there.
    pub fn read(path: &Path, design: &Design, memory_files: &Path) -> Result<Self> {
        let path = if path.is_dir() {
            path.join(FILE)
        } else {
            path.to_owned()
        };

        let refusal = |cause: String| Diagnostic::new(format!("{} {cause}", path.display()));
        let record = Self::load(&path)
            .map_err(|error| error.help(format!("`rtlmon prove` writes {FILE}")))?;
        if record.reader.as_deref() != Some(READER) {
            let error = refusal(
                "comes from an earlier rtlmon, whose reading of a design could be wrong".to_owned(),
            );
            return Err(error.help("run `rtlmon prove` again for a new proof"));
        }

        if record.sources != fingerprint(design, Some(memory_files)) {
            let error = refusal(
                "was proved of other sources, macros, parameters or assumptions".to_owned(),
            );
            return Err(
                error.help("run `rtlmon prove` again, with the sources and flags that `gen` has")
            );
        }

        if record.resets_once {
            let error = refusal(
                "holds only while no second reset comes, and no monitor watches for that"
                    .to_owned(),
            );
            return Err(error.help("prove without --reset-once"));
        }

        match record.assumptions.iter().find(|&name| {
            design
                .assertions
                .iter()
                .all(|assertion| assertion.name != *name)
        }) {
            Some(name) => Err(refusal(format!(
                "rests on the assumption {name}, which is left out"
            ))
            .help("it must be monitored in the place of what it proves")),
            None => Ok(record),
        }
    }
}
