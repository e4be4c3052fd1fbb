//! A move as a change to the user's files.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use rtlmon_frontend::Syntax;
use rtlmon_support::{Diagnostic, Place, Result};

use super::moves::Repair;
use super::site::Site;
use crate::verilog::closed;

/// Where a stretch of a source's text lies in its file, whose line ends and bytes outside ASCII may
/// differ.
fn on_disk(place: &Place, bytes: &[u8]) -> Option<Range<usize>> {
    let visible = |end: usize| {
        place.file.text()[..end]
            .bytes()
            .filter(u8::is_ascii_graphic)
            .count()
    };
    let nth = |count: usize| bytes.iter().positions(u8::is_ascii_graphic).nth(count);
    Some(nth(visible(place.bytes.start))?..nth(visible(place.bytes.end).checked_sub(1)?)? + 1)
}

pub struct Patch {
    /// Where `patch -p1` must run, if not in the working directory.
    pub directory: Option<PathBuf>,
    pub diff: Vec<u8>,
}

impl Site {
    /// Where its right side lies in the bytes of its file.
    fn value_on_disk(&self, syntax: &Syntax, bytes: &[u8]) -> Result<Range<usize>> {
        let place = syntax.place(self.value);
        // A macro may use its text in more places than this one.
        let left = place
            .file
            .text()
            .get(self.place.bytes.start..place.bytes.start);

        let is_written_out = left.is_some_and(|left| {
            left.split_whitespace()
                .join("")
                .starts_with(&self.left.replace(' ', ""))
        });
        let range = on_disk(&place, bytes).filter(|_| is_written_out);
        range.ok_or_else(|| {
            self.place
                .error("this assignment comes from a macro, so no patch can be made of it")
        })
    }
}

impl Repair {
    /// A unified diff that makes a move permanent.
    pub fn patch(&self, number: usize, syntax: &Syntax) -> Result<Patch> {
        let whole = |path: &Path| path.canonicalize().map_err(Diagnostic::io("find", path));
        let mut files: BTreeMap<PathBuf, Vec<(&Site, usize)>> = BTreeMap::new();
        for &(site, choice) in &self.moves[number].0 {
            files
                .entry(whole(&self.sites[site].place.file.path)?)
                .or_default()
                .push((&self.sites[site], choice));
        }

        // `patch` follows neither `..` nor an absolute name.
        let here = whole(Path::new("."))?;
        let base = here
            .ancestors()
            .find(|base| files.keys().all(|path| path.starts_with(base)))
            .unwrap_or(&here);

        let mut diff = Vec::new();
        for (path, changes) in &files {
            let before = std::fs::read(path).map_err(Diagnostic::io("read", path))?;
            let mut after = before.clone();
            for (site, choice) in changes.iter().sorted_by_key(|(site, _)| site.value).rev() {
                after.splice(
                    site.value_on_disk(syntax, &before)?,
                    closed(&site.values[*choice]).bytes(),
                );
            }

            // A tab ends a name that has spaces.
            let name = path.strip_prefix(base).unwrap_or(path).display();
            diff.extend(format!("--- a/{name}\t\n+++ b/{name}\t\n").bytes());
            let hunks = diffy::create_patch_bytes(&before, &after).to_bytes();
            diff.extend(
                hunks
                    .split_inclusive(|&byte| byte == b'\n')
                    .skip(2)
                    .flatten(),
            );
        }

        Ok(Patch {
            directory: (base != here).then(|| base.to_owned()),
            diff,
        })
    }
}
