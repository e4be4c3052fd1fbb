//! What a design reads as it runs, beside its ports: plusargs and memory files.

use std::ffi::CString;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use rtlmon_frontend::Design;
use rtlmon_support::{Diagnostic, Result};

#[derive(Default)]
pub struct Surroundings {
    /// Each with its plus.
    pub(super) plusargs: Vec<CString>,
    /// Where memory files are looked for before the working directory.
    pub(super) directory: CString,
}

impl Surroundings {
    /// `plusargs` are without their pluses.
    pub fn new(plusargs: &[String], directory: &Path) -> Result<Self> {
        if let Some(option) = plusargs
            .iter()
            .find(|plusarg| plusarg.starts_with("verilator+"))
        {
            return Err(Diagnostic::new(format!(
                "`+{option}` is an option of Verilator's runtime, which rtlmon sets"
            ))
            .help("leave it out; --seeds chooses the random numbers"));
        }

        let text = |bytes: Vec<u8>| {
            CString::new(bytes).map_err(|_| Diagnostic::new("a plusarg cannot hold a NUL"))
        };
        Ok(Self {
            plusargs: plusargs
                .iter()
                .map(|plusarg| text(format!("+{plusarg}").into_bytes()))
                .try_collect()?,
            directory: text(directory.as_os_str().as_encoded_bytes().to_vec())?,
        })
    }
}

/// The files that `$readmemh` may read, found as shim/host.h finds them. A name may come through a
/// parameter or a plusarg, so any string that names a file counts.
pub fn likely_memory_files(design: &Design, directory: &Path) -> Vec<PathBuf> {
    let words = design.syntax.tokens.iter().map(|token| &*token.text);
    if !words.clone().any(|word| word.starts_with("$readmem")) {
        return Vec::new();
    }

    let strings = words.filter_map(|word| word.strip_prefix('"')?.strip_suffix('"'));
    let values = design
        .syntax
        .sources
        .plusargs
        .iter()
        .filter_map(|plusarg| Some(plusarg.split_once('=')?.1));
    let find = |name: &str| {
        [directory.join(name), name.into()]
            .into_iter()
            .find(|path| path.is_file())
    };
    strings.chain(values).unique().filter_map(find).collect()
}
