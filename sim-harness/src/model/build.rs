//! From an attached design to a loaded model.

use std::path::PathBuf;

use itertools::Itertools;
use rayon::prelude::*;
use rtlmon_frontend::ast::Name;
use rtlmon_frontend::{Diagnostic, Result, SourceFile};
use rtlmon_monitor_gen::GeneratedFile;

use super::generated::{Driving, Generated, Saving};
use super::ports::{PortInfo, read_ports};
use super::toolchain::{HOOKS, Toolchain, cached, language_of, verilator};
use super::{BatchLayout, Library};
use crate::tool::Workshop;

const SHIM: [(&str, &str); 8] = [
    HOOKS,
    ("watchdog.h", include_str!("../../shim/watchdog.h")),
    ("batch.h", include_str!("../../shim/batch.h")),
    ("model.h", include_str!("../../shim/model.h")),
    ("state.h", include_str!("../../shim/state.h")),
    ("direct.h", include_str!("../../shim/direct.h")),
    ("model.cpp", include_str!("../../shim/model.cpp")),
    ("model.vlt", "`verilator_config\ntracing_off -file \"*rtlmon_*\"\n"),
];
/// What is made of Verilator's output is part of a model too.
const RECIPE: [&str; 4] =
    [include_str!("batch.rs"), include_str!("ports.rs"), include_str!("generated.rs"), include_str!("build.rs")];
const RUNTIME: [&str; 4] = ["verilated", "verilated_vcd_c", "verilated_save", "verilated_threads"];
const LIBRARY: &str = "model.so";
const HEADER: &str = "Vmodel.h";

pub type LayOut<'l> = &'l (dyn Fn(&[PortInfo]) -> Result<BatchLayout> + Sync);

/// What a model is compiled for. The C++ compiler's time grows faster than the size of a function.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// Functions are split into small ones.
    ShortRun,
    /// A batch is one function.
    LongRun,
    /// Functions stay whole, since splitting makes their temporaries part of the state.
    Search,
}

pub struct Build<'b> {
    pub files: &'b [GeneratedFile],
    pub top: &'b str,
    pub inputs: &'b [Name],
    pub flags: Vec<String>,
    /// The only clock, if there is one, which may then be pulsed without the scheduler.
    pub clock: Option<&'b str>,
    /// Whether delays count, as in a design that drives itself.
    pub is_timed: bool,
    pub purpose: Purpose,
    /// C and C++ files, by their absolute paths.
    pub dpi: &'b [PathBuf],
    /// What a batch plays, given the ports, and a text that differs wherever that does.
    pub batch: Option<(LayOut<'b>, String)>,
}

/// Makes the design's string `name` the absolute path of a file that `$readmemh` reads.
pub fn locate_memory_file(files: &mut [GeneratedFile], name: &str, text: &SourceFile) -> Result<()> {
    // Verilator 5.006 drops a last word that has no line end after it.
    let copy = || cached("memory", &[text.text()], |entry| entry.write("memory", format!("{}\n", text.text())));
    let path = if text.text().ends_with('\n') { text.path.clone() } else { copy()?.join("memory") };
    let quoted = |text: &str| format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\""));
    files.iter_mut().for_each(|file| file.text = file.text.replace(&quoted(name), &quoted(&path.to_string_lossy())));
    Ok(())
}

impl Build<'_> {
    /// `on_build` is called before a build that the cache cannot spare.
    pub fn load(&self, on_build: impl FnOnce()) -> Result<Library> {
        let (toolchain, arguments) = (Toolchain::find()?, self.arguments());
        let dpi_hashes: Vec<String> = self.dpi.iter().map(|source| toolchain.with_headers(source)).try_collect()?;
        let outside = self.flags.iter().filter_map(|flag| std::fs::read_to_string(flag).ok()).collect_vec();
        let own = SHIM
            .map(|file| file.1)
            .into_iter()
            .chain(RECIPE)
            .chain([&*toolchain.identity])
            .chain(self.clock)
            .chain(self.batch.as_ref().map(|batch| &*batch.1));
        let texts = self
            .files
            .iter()
            .map(|file| &file.text)
            .chain(&arguments)
            .chain(&dpi_hashes)
            .chain(&outside)
            .map(String::as_str);
        let entry = cached("model", &texts.chain(own).collect_vec(), |directory| {
            on_build();
            self.build(&toolchain, &arguments, directory)
        })?;
        let header = entry.join(HEADER);
        let ports = self.ports(&std::fs::read_to_string(&header).map_err(Diagnostic::io("read", &header))?);
        if let Some(input) = self
            .inputs
            .iter()
            .find(|input| ports.iter().all(|port| port.name != **input && port.name.split('[').next() != Some(input)))
        {
            return Err(Diagnostic::new(format!("the input `{input}` has a type that `sim` cannot drive"))
                .help("wrap the design in a top whose inputs are vectors"));
        }
        let batch = self.batch_layout(&ports)?;
        Library::load(entry.join(LIBRARY), ports, dpi_hashes, batch)
    }

    fn batch_layout(&self, ports: &[PortInfo]) -> Result<Option<BatchLayout>> {
        self.batch.as_ref().map(|batch| batch.0(ports)).transpose()
    }

    fn ports(&self, header: &str) -> Vec<PortInfo> {
        read_ports(header, |name| self.inputs.iter().any(|input| input == name))
    }

    fn arguments(&self) -> Vec<String> {
        let fixed = "--cc --prefix Vmodel --Mdir . -O3 --x-assign 0 --x-initial 0 -Wno-fatal -Wno-lint -Wno-style --trace \
                     --trace-underscore --no-trace-params --trace-max-width 1048576 --output-split 0 model.vlt --top-module";
        // Verilator 5.006 runs `<=` in an initial block as `=`, which races with the clock.
        let timing = if self.is_timed { "--timing -Werror-INITIALDLY" } else { "--no-timing" };
        let named = fixed
            .split_whitespace()
            .chain([self.top])
            .chain(timing.split(' '))
            .chain(["--output-split-cfuncs", if self.purpose == Purpose::ShortRun { "2000" } else { "50000" }])
            .chain(self.flags.iter().map(String::as_str));
        named.chain(self.files.iter().map(|file| file.name.as_str())).map(str::to_owned).collect()
    }

    fn verilate(&self, entry: &Workshop, arguments: &[String], more: &[&str]) -> Result<(Workshop, Generated)> {
        let directory = Workshop::within(&entry.path(""))?;
        let sources = self.files.iter().map(|file| (file.name.as_str(), file.text.as_str()));
        sources.chain(SHIM).try_for_each(|(name, text)| directory.write(name, text))?;
        directory
            .run(verilator().args(arguments).args(more), "verilator")
            .map_err(|error| match error.message.contains("%Error-INITIALDLY") {
                true => error.help("this Verilator gets `<=` in an initial block wrong; drive from an always block, or use Verilator 5.052"),
                false => error.help("its places are in the attached design, which `rtlmon gen` writes"),
            })?;
        let generated = Generated::read(&directory)?;
        Ok((directory, generated))
    }

    fn build(&self, toolchain: &Toolchain, arguments: &[String], entry: &Workshop) -> Result<()> {
        let (mut directory, mut generated) = self.verilate(entry, arguments, &[])?;
        let saving = if self.is_timed { Saving::None } else { generated.saving() };
        if saving == Saving::Streamed {
            (directory, generated) = self.verilate(entry, arguments, &["--savable"])?;
        }
        let header = directory.read_text(HEADER)?;
        let ports = self.ports(&header);
        directory.write("ports.inc", ports.iter().map(|port| format!("PORT({})\n", port.member)).join(""))?;
        let clock = ports.iter().find(|port| Some(&*port.name) == self.clock).map(|port| &*port.member);
        let batch = self.batch_layout(&ports)?;
        batch.iter().try_for_each(|batch| directory.write("batch.inc", batch.text(&ports)))?;
        let inputs = ports.iter().filter(|port| port.is_input).map(|port| &*port.member).collect();
        let taped = batch.map(|batch| batch.taped(&ports));
        let is_long = self.purpose == Purpose::LongRun;
        let driving = Driving { clock, inputs, taped, is_timed: self.is_timed, is_long };
        generated.write_units(&directory, saving, &driving)?;

        let standard: &[&str] = if self.is_timed { &["-std=c++20"] } else { &[] };
        let own = [&["-include", HOOKS.0, "-DRTLMON_GENERATED"], standard].concat();
        // Packing a design's narrow variables into vectors makes loads wait for stores.
        let mut units = vec![
            (PathBuf::from("hot.cpp"), [&own[..], &["-O3", "-fno-tree-slp-vectorize"]].concat()),
            ("cold.cpp".into(), [&own[..], &["-O0"]].concat()),
        ];
        units.extend(self.dpi.iter().map(|source| (source.clone(), language_of(source).to_vec())));
        let compile = |(index, (source, flags)): (usize, &(PathBuf, Vec<&str>))| {
            let object = directory.path(&format!("{index}.o"));
            directory
                .run(toolchain.command().args(["-I.", "-c", "-o"]).arg(&object).args(flags).arg(source), "g++")
                .map(|_| object)
        };
        let optional = [(self.is_timed, "verilated_timing"), (generated.has_dpi(), "verilated_dpi")];
        let runtime = RUNTIME.into_iter().chain(optional.iter().filter(|file| file.0).map(|file| file.1)).collect_vec();
        let runtime = runtime
            .par_iter()
            .map(|name| toolchain.runtime(name, if *name == "verilated_timing" { standard } else { &[] }));
        let objects =
            units.par_iter().enumerate().map(compile).chain(runtime).with_max_len(1).collect::<Result<Vec<_>>>()?;
        let mut link = toolchain.command();
        link.args(["-shared", "-pthread", "-o"]).arg(entry.path(LIBRARY)).args(objects);
        directory
            .run(link.args(if cfg!(target_os = "linux") { &["-Wl,-z,defs", "-lrt"][..] } else { &[] }), "g++")
            .map_err(|error| {
                if generated.has_dpi() {
                    error.help("list the sources of DPI functions in a bench file: dpi = [\"model.c\"]")
                } else {
                    error
                }
            })?;
        entry.write(HEADER, &header)
    }
}
