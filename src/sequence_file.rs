//! A SEQUENCE file that may be too large to hold.
//!
//! A part would pass for a whole trace. So the events go to `NAME.part`, which takes the name when
//! it is finished.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use rtlmon_support::output::{MARKER, remove_file, write_file};
use rtlmon_support::{Diagnostic, Result};
use rtlmon_trace_check::{Source, sequence_comment};

pub struct SequenceFile<'p> {
    path: &'p Path,
    /// Until it is finished.
    growing: Option<PathBuf>,
    writer: BufWriter<File>,
}

impl<'p> SequenceFile<'p> {
    /// The events of a live source go straight to the file, for whoever follows it.
    pub fn create(path: &'p Path, heading: &str, source: &Source) -> Result<Self> {
        if source
            .file()
            .is_some_and(|input| input.canonicalize().ok() == path.canonicalize().ok())
        {
            return Err(Diagnostic::new(format!(
                "{} is the trace that is being read",
                path.display()
            )));
        }

        let mut growing = path.to_owned();
        growing
            .as_mut_os_string()
            .push(if source.is_live { "" } else { ".part" });
        let heading = sequence_comment(&format!("{MARKER}: {heading}"));
        [path, &growing]
            .iter()
            .try_for_each(|path| write_file(path, heading.as_bytes()))?;

        let file = File::options()
            .append(true)
            .open(&growing)
            .map_err(Diagnostic::io("write", path))?;
        Ok(Self {
            path,
            growing: Some(growing),
            writer: BufWriter::with_capacity(1 << 16, file),
        })
    }

    pub fn writer(&mut self) -> &mut dyn Write {
        &mut self.writer
    }

    pub fn append(&mut self, text: &str) -> Result<()> {
        let written = self
            .writer
            .write_all(text.as_bytes())
            .and_then(|()| self.writer.flush());
        written.map_err(Diagnostic::io("write", self.path))
    }

    pub fn finish(mut self) -> Result<()> {
        self.append("")?;
        let rename = |growing| {
            std::fs::rename(growing, self.path).map_err(Diagnostic::io("write", self.path))
        };
        self.growing.take().map_or(Ok(()), rename)
    }
}

impl Drop for SequenceFile<'_> {
    fn drop(&mut self) {
        if let Some(growing) = &self.growing {
            _ = [growing, self.path].map(remove_file);
        }
    }
}
