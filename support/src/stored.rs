//! The JSON files that one run leaves for another.

use std::path::Path;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::output::{MARKER, write_file};
use crate::{Diagnostic, Result, SourceFile};

#[derive(Serialize)]
struct Headed<'h, T> {
    about: &'static str,
    version: u32,
    #[serde(flatten)]
    contents: &'h T,
}

#[derive(Deserialize)]
struct Head {
    version: u32,
}

/// A struct whose file begins by saying who wrote it, and in which version of its format.
pub trait Stored: Serialize + DeserializeOwned {
    /// What such a file is, for messages.
    const KIND: &str;
    const VERSION: u32;

    fn refusal(path: &Path, cause: impl std::fmt::Display) -> Diagnostic {
        Diagnostic::new(format!("{} is no {}: {cause}", path.display(), Self::KIND))
    }

    fn load(path: &Path) -> Result<Self> {
        let file = SourceFile::read(path)?;
        let unusable = |cause| Self::refusal(path, cause);
        // The version comes first, since the other fields depend on it.
        match serde_json::from_str::<Head>(file.text())
            .map_err(unusable)?
            .version
        {
            version if version == Self::VERSION => {
                serde_json::from_str(file.text()).map_err(unusable)
            }
            _ => Err(Self::refusal(
                path,
                format!(
                    "this rtlmon reads version {} of the format only",
                    Self::VERSION
                ),
            )),
        }
    }

    fn save(&self, path: &Path) -> Result<()> {
        let headed = Headed {
            about: MARKER,
            version: Self::VERSION,
            contents: self,
        };
        let text = serde_json::to_string_pretty(&headed).map_err(|cause| {
            Diagnostic::new(format!("cannot write {}: {cause}", path.display()))
        })?;
        write_file(path, (text + "\n").as_bytes())
    }
}
