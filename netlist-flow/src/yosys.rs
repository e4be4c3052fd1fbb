//! Runs Yosys on a design, with whichever of its readers takes that.

use std::fs::File;
use std::path::Path;
use std::process::Command;
use std::sync::LazyLock;

use itertools::Itertools;
use rtlmon_frontend::{Diagnostic, Result};
use rtlmon_monitor_gen::GeneratedFile;
use rtlmon_sim_harness::tool::{self, Workshop};
use serde::de::DeserializeOwned;
use serde_json::Value;

const SCRIPT: &str = "script.ys";
const LOG: &str = "log";
const LIST: &str = "sources.list";

static HAS_SLANG: LazyLock<bool> = LazyLock::new(|| {
    let help = tool::run(Command::new(tool::yosys()).args(["-h", "read_slang"]), "yosys");
    help.is_ok_and(|help| help.contains("--top"))
});

/// Whether the Yosys in use has `read_slang`.
pub fn has_slang() -> bool {
    *HAS_SLANG
}

#[derive(Clone, Copy, PartialEq)]
pub enum Reader {
    Verilog,
    Slang,
}

/// Verilog for Yosys to read.
#[derive(Clone, Copy)]
pub struct Hdl<'h> {
    pub files: &'h [GeneratedFile],
    pub top: &'h str,
    /// Where the files are that it reads itself, as with `$readmemh`.
    pub directory: &'h Path,
}

fn command(workshop: &Workshop, script: &str) -> Result<Command> {
    workshop.write(SCRIPT, format!("{script}\n"))?;
    let mut command = Command::new(tool::yosys());
    command.args(["-q", "-w", ".*", "-l"]).arg(workshop.path(LOG)).arg("-s").arg(workshop.path(SCRIPT));
    Ok(command)
}

/// Runs a script in the workshop. The names in it must be plain words.
pub fn run(workshop: &Workshop, script: &str) -> Result<()> {
    workshop.run(&mut command(workshop, script)?, "yosys").map(drop)
}

/// A file of the workshop, for a script that runs elsewhere.
pub fn quoted(workshop: &Workshop, name: &str) -> String {
    format!("\"{}\"", workshop.path(name).display())
}

pub fn read_json<T: DeserializeOwned>(workshop: &Workshop, name: &str) -> Result<T> {
    serde_json::from_slice(&workshop.read(name)?)
        .map_err(|cause| Diagnostic::new(format!("cannot read {name}: {cause}")))
}

pub fn members(object: &Value) -> impl Iterator<Item = (&String, &Value)> {
    object.as_object().into_iter().flatten()
}

pub fn elements(array: &Value) -> &[Value] {
    array.as_array().map_or(&[], Vec::as_slice)
}

impl Hdl<'_> {
    /// Tries the readers in turn. `script` gets one, with the commands that read the design with it.
    pub(crate) fn run(
        &self,
        workshop: &Workshop,
        readers: &[Reader],
        script: impl Fn(Reader, &str) -> String,
    ) -> Result<()> {
        let top = self.top;
        if !top.chars().all(|c| c.is_ascii_alphanumeric() || c == '_') {
            return Err(Diagnostic::new(format!("the top's name, `{top}`, is not one that Yosys scripts can hold")));
        }
        self.files.iter().try_for_each(|file| workshop.write(&file.name, &file.text))?;
        let paths = self.files.iter().map(|file| quoted(workshop, &file.name)).collect_vec();
        workshop.write(LIST, paths.join("\n"))?;
        let mut errors = Vec::new();
        for &reader in readers.iter().filter(|&&reader| reader == Reader::Verilog || *HAS_SLANG) {
            let read = match reader {
                Reader::Verilog => paths.iter().map(|path| format!("read_verilog -sv -defer {path}")).join("\n"),
                // Its arguments cannot hold a space, so the list comes as standard input.
                Reader::Slang => format!(
                    "read_slang -j 1 --single-unit --top {top} --ignore-timing --ignore-assertions --allow-use-before-declare \
                     --relax-enum-conversions --timescale 1ns/1ps --unroll-limit 1000000 -Wno-everything -f /dev/stdin"
                ),
            };
            let list = File::open(workshop.path(LIST)).map_err(Diagnostic::io("read", &workshop.path(LIST)))?;
            match tool::run(command(workshop, &script(reader, &read))?.current_dir(self.directory).stdin(list), "yosys")
            {
                Ok(_) => return Ok(()),
                Err(error) => errors.push((reader, explained(error, workshop))),
            }
        }
        let advice =
            "for SystemVerilog that it cannot read, set RTLMON_YOSYS to a Yosys with `read_slang`, such as 0.69";
        // Slang knows the language better, so its complaint is the likelier to be the real one.
        let (_, error) = errors.into_iter().max_by_key(|error| error.0 == Reader::Slang).expect("a reader was tried");
        Err(if *HAS_SLANG || !readers.contains(&Reader::Slang) { error } else { error.help(advice) })
    }
}

/// Yosys's complaint, with the line that it is about, since the copy that it read is gone.
fn explained(error: Diagnostic, workshop: &Workshop) -> Diagnostic {
    let Ok(log) = workshop.read_text(LOG) else { return error };
    let Some(complaint) =
        log.lines().chain(error.message.lines()).find(|line| line.contains("error: ") || line.contains("ERROR: "))
    else {
        return error;
    };
    let quote = || {
        let (path, rest) = complaint.split_once(':')?;
        let (name, (line, rest)) = (Path::new(path).file_name()?.to_str()?, rest.split_once(':')?);
        let text = workshop.read_text(name).ok()?;
        let (origin, code) = (text.lines().next()?, text.lines().nth(line.parse::<usize>().ok()?.checked_sub(1)?)?);
        let origin = origin.split_once(" from ").map_or(name, |(_, rest)| rest.trim_end_matches(". Do not edit."));
        let what = rest.split_once("rror: ").or(rest.split_once("RROR: "))?.1;
        Some(format!("{what}\nin the unit at {origin}: {}", code.trim()))
    };
    Diagnostic::new(format!("Yosys cannot read the design: {}", quote().unwrap_or(complaint.to_owned())))
}
