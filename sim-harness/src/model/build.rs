//! Runs Verilator and the C++ compiler, and caches what they make.
//!
//! A cache entry is named by a hash of all that went into it. It is built beside the cache and renamed into place, so
//! a killed build leaves nothing that looks finished, and two runs may build at once.

use std::path::{Path, PathBuf};
use std::process::Command;

use itertools::Itertools;
use rayon::prelude::*;
use rtlmon_frontend::{Diagnostic, Result};
use rtlmon_monitor_gen::GeneratedFile;

use super::Library;
use super::ports::read_ports;
use crate::tool::{Workshop, run};

const SHIM: [(&str, &str); 3] = [
    ("model.h", include_str!("../../shim/model.h")),
    ("hooks.h", include_str!("../../shim/hooks.h")),
    ("model.cpp", include_str!("../../shim/model.cpp")),
];
const RUNTIME: [&str; 4] = ["verilated", "verilated_vcd_c", "verilated_save", "verilated_threads"];
const CONFIGURATION: &str = "`verilator_config\ntracing_off -file \"*rtlmon_*\"\n";
const LIBRARY: &str = "model.so";
const HEADER: &str = "Vmodel.h";

pub struct Build<'b> {
    pub files: &'b [GeneratedFile],
    pub top: &'b str,
    pub flags: Vec<String>,
}

fn verilator() -> Command {
    Command::new(std::env::var_os("RTLMON_VERILATOR").unwrap_or("verilator".into()))
}

/// The cache's entry for `key`, which `fill` makes if it is not there.
fn cached(kind: &str, key: &[&str], fill: impl FnOnce(&Workshop) -> Result<()>) -> Result<PathBuf> {
    let home = std::env::var_os("RTLMON_CACHE").map(PathBuf::from).or_else(|| Some(dirs::cache_dir()?.join("rtlmon")));
    let home = home.ok_or_else(|| Diagnostic::new("there is no cache directory").help("set RTLMON_CACHE"))?;
    let home = std::path::absolute(&home).map_err(Diagnostic::io("find", &home))?;
    let entry = home.join(format!("{kind}-{}", &blake3::hash(format!("{key:?}").as_bytes()).to_hex()[..32]));
    if !entry.exists() {
        std::fs::create_dir_all(&home).map_err(Diagnostic::io("create", &home))?;
        let scratch = Workshop::within(&home)?;
        fill(&scratch)?;
        // Another run may have finished first, with the same result.
        std::fs::rename(scratch.path(""), &entry)
            .or_else(|cause| if entry.exists() { Ok(()) } else { Err(Diagnostic::io("write", &entry)(cause)) })?;
    }
    Ok(entry)
}

struct Toolchain {
    compiler: cc::Tool,
    include: PathBuf,
    /// The versions of both tools, and the compiler's flags.
    identity: String,
}

impl Toolchain {
    fn find() -> Result<Self> {
        let (version, root) = rayon::join(
            || run(verilator().arg("--version"), "verilator"),
            || run(verilator().args(["--getenv", "VERILATOR_ROOT"]), "verilator"),
        );
        let (version, include) = (version?, Path::new(&root?).join("include"));
        let mut build = cc::Build::new();
        build
            .cpp(true)
            .std("c++17")
            .target(env!("TARGET"))
            .host(env!("TARGET"))
            .opt_level(2)
            .debug(false)
            .pic(true)
            .warnings(false);
        build
            .out_dir(std::env::temp_dir())
            .cargo_metadata(false)
            .cargo_warnings(false)
            .include(&include)
            .include(include.join("vltstd"));
        build.flag("-fvisibility=hidden").flag("-w").define("VM_TRACE", "1").define("VM_TRACE_VCD", "1");
        let compiler =
            build.try_get_compiler().map_err(|cause| Diagnostic::new(format!("there is no C++ compiler: {cause}")))?;
        let identity =
            format!("{version} {} {:?}", run(Command::new(compiler.path()).arg("--version"), "g++")?, compiler.args());
        Ok(Self { compiler, include, identity })
    }

    /// Compiles each source with its flags to an object of the given name in `directory`.
    fn compile(&self, directory: &Workshop, units: &[(PathBuf, &[&str], String)]) -> Result<()> {
        units.par_iter().try_for_each(|(source, flags, object)| {
            let mut command = self.compiler.to_command();
            directory
                .run(command.args(["-include", "hooks.h", "-I.", "-c", "-o", object]).args(*flags).arg(source), "g++")
                .map(drop)
        })
    }

    fn runtime(&self) -> Result<Vec<PathBuf>> {
        let entry = cached("runtime", &[&self.identity, SHIM[1].1], |directory| {
            directory.write(SHIM[1].0, SHIM[1].1)?;
            self.compile(
                directory,
                &RUNTIME.map(|name| (self.include.join(format!("{name}.cpp")), &[][..], format!("{name}.o"))),
            )
        })?;
        Ok(RUNTIME.iter().map(|name| entry.join(format!("{name}.o"))).collect())
    }
}

impl Build<'_> {
    /// `on_build` is called before a build that the cache cannot spare.
    pub fn load(&self, on_build: impl FnOnce()) -> Result<Library> {
        let (toolchain, arguments) = (Toolchain::find()?, self.arguments());
        let texts = self
            .files
            .iter()
            .map(|file| file.text.as_str())
            .chain(SHIM.map(|file| file.1))
            .chain([CONFIGURATION, &toolchain.identity]);
        let entry = cached("model", &texts.chain(arguments.iter().map(String::as_str)).collect_vec(), |directory| {
            on_build();
            self.build(&toolchain, &arguments, directory)
        })?;
        let header = entry.join(HEADER);
        Library::load(
            &entry.join(LIBRARY),
            read_ports(&std::fs::read_to_string(&header).map_err(Diagnostic::io("read", &header))?),
        )
    }

    fn arguments(&self) -> Vec<String> {
        let fixed = "--cc --prefix Vmodel --Mdir . -O3 --savable --no-timing --x-assign 0 --x-initial 0 -Wno-fatal -Wno-lint -Wno-style \
                     --trace --trace-underscore --no-trace-params --trace-max-width 1048576 --output-split 0 model.vlt --top-module";
        let named = fixed.split_whitespace().chain([self.top]).chain(self.flags.iter().map(String::as_str));
        named.chain(self.files.iter().map(|file| file.name.as_str())).map(str::to_owned).collect()
    }

    fn build(&self, toolchain: &Toolchain, arguments: &[String], entry: &Workshop) -> Result<()> {
        let directory = Workshop::within(&entry.path(""))?;
        let sources = self.files.iter().map(|file| (file.name.as_str(), file.text.as_str()));
        sources
            .chain(SHIM)
            .chain([("model.vlt", CONFIGURATION)])
            .try_for_each(|(name, text)| directory.write(name, text))?;
        directory
            .run(verilator().args(arguments), "verilator")
            .map_err(|error| error.help("its places are in the attached design, which `rtlmon gen` writes"))?;
        let header = directory.read_text(HEADER)?;
        directory
            .write("ports.inc", &read_ports(&header).iter().map(|port| format!("PORT({})\n", port.member)).join(""))?;

        let listing = std::fs::read_dir(directory.path("")).map_err(Diagnostic::io("read", &directory.path("")))?;
        let names = listing.flatten().map(|file| file.file_name().display().to_string());
        let generated = names.filter(|name| name.starts_with("Vmodel") && name.ends_with(".cpp")).sorted();
        // What runs once, or only in a replay, is not worth optimising.
        let (cold, hot): (Vec<_>, Vec<_>) =
            generated.partition(|name| name.contains("__Slow") || name.contains("__Trace"));
        for (unit, parts) in [("hot.cpp", [hot, vec!["model.cpp".to_owned()]].concat()), ("cold.cpp", cold)] {
            directory.write(unit, &parts.iter().map(|part| format!("#include \"{part}\"\n")).join(""))?;
        }
        let units = [("hot", &["-DRTLMON_GENERATED"][..]), ("cold", &["-DRTLMON_GENERATED", "-O0"])];
        let units = units.map(|(name, flags)| (format!("{name}.cpp").into(), flags, format!("{name}.o")));
        let (runtime, compiled) = rayon::join(|| toolchain.runtime(), || toolchain.compile(&directory, &units));
        compiled?;
        let mut link = toolchain.compiler.to_command();
        directory.run(
            link.args(["-shared", "-pthread", "hot.o", "cold.o", "-o"]).arg(entry.path(LIBRARY)).args(runtime?),
            "g++",
        )?;
        entry.write(HEADER, &header)
    }
}
