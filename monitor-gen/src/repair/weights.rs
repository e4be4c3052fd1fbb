//! Learned weights in a file. Each names its move in words, so that the table may be reordered or
//! extended.

use std::path::Path;

use itertools::Itertools;
use rtlmon_frontend::TomlFile;
use rtlmon_support::Result;
use rtlmon_support::output::MARKER;
use serde::Deserialize;
use toml::Spanned;

use super::moves::Repair;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct WeightsFile {
    #[serde(rename = "version")]
    _version: Option<i64>,
    weight: Vec<Entry>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Entry {
    #[serde(rename = "move")]
    name: Spanned<String>,
    halvings: u32,
}

impl Repair {
    /// The learner keeps no weight further below the largest.
    fn max_penalty(&self) -> u32 {
        self.move_width() + 8
    }

    fn stored_name(&self, number: usize) -> String {
        let modules = self.moves[number]
            .0
            .iter()
            .map(|change| &self.sites[change.0].module)
            .dedup()
            .join(", ");
        if number == 0 {
            self.describe(0)
        } else {
            format!("{modules}: {}", self.describe(number))
        }
    }

    pub fn weights_text(&self, penalties: &[u32]) -> String {
        let entry = |(number, penalty): (usize, &u32)| {
            format!(
                "\n[[weight]]\nmove = {}\nhalvings = {penalty}\n",
                toml::Value::from(self.stored_name(number))
            )
        };
        format!(
            "# {MARKER}. A move's weight is 1, halved so many times.\nversion = 1\n{}",
            penalties.iter().enumerate().map(entry).join("")
        )
    }

    /// A move that the file does not name gets the least weight that is in it.
    pub fn load_weights(&mut self, path: &Path) -> Result<()> {
        let (file, contents): (_, WeightsFile) = TomlFile::read(path)?;
        let names: indexmap::IndexSet<String> = (0..self.moves.len())
            .map(|number| self.stored_name(number))
            .collect();
        let (least, most) = contents
            .weight
            .iter()
            .map(|entry| entry.halvings)
            .minmax()
            .into_option()
            .unwrap_or_default();

        let mut halvings = vec![most; self.moves.len()];
        for entry in &contents.weight {
            let name = entry.name.get_ref();
            let unknown = || {
                file.place(&entry.name)
                    .error("the repair table has no such move")
                    .suggest(name, &names)
            };
            halvings[names.get_index_of(name).ok_or_else(unknown)?] = entry.halvings;
        }

        self.learning.penalties = halvings
            .into_iter()
            .map(|count| (count - least).min(self.max_penalty()))
            .collect();
        Ok(())
    }
}
