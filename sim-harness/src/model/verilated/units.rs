//! Writes the two files that are compiled: Verilator's code with our patches, under the macros that
//! the shim reads.

use itertools::Itertools;
use rtlmon_support::{Diagnostic, Result};

use super::generated::{Generated, SYMBOLS_HEADER, Saving, TIME};
use super::patch::{self, ENGAGED_FLAG, NO_DUMPVARS, Patch, ZEROED_ALLOCATION};
use rtlmon_support::tool::WorkDirectory;

const ROOT_HEADER: &str = "Vmodel___024root.h";
/// More C++ than this takes too long to compile a second time as one function.
const MAX_FLATTENED: usize = 2_000_000;

/// How the model will be driven. Ports are given as its members.
pub struct Driving<'d> {
    /// The only clock, if there is one.
    pub clock: Option<&'d str>,
    pub inputs: Vec<&'d str>,
    /// The inputs that change within a batch, if there are batches.
    pub taped: Option<Vec<&'d str>>,
    pub is_timed: bool,
    /// Whether the run is long enough to repay compiling a batch as one function.
    pub is_long: bool,
}

/// The error for a patch that the model cannot do without.
pub fn unfamiliar(what: &str) -> Diagnostic {
    Diagnostic::new(format!(
        "this Verilator's C++ for {what} is not what rtlmon knows"
    ))
    .help("`rtlmon doctor --install` installs a Verilator that it does know")
}

fn patch_header(directory: &WorkDirectory, name: &str, patch: &Patch) -> Result<()> {
    let patched = patch
        .apply(&directory.read_text(name)?)
        .ok_or_else(|| unfamiliar("a model's classes"))?;
    directory.write(name, patched)
}

impl Generated {
    /// Writes `hot.cpp` and `cold.cpp`.
    pub fn write_units(
        &self,
        directory: &WorkDirectory,
        saving: Saving,
        driving: &Driving,
    ) -> Result<()> {
        let taped = driving.taped.as_deref();
        let direct = driving.clock.and_then(|clock| {
            self.direct_clocking(clock, &driving.inputs, taped.unwrap_or_default())
        });
        let is_batched = direct.is_some() && taped.is_some();
        let is_flattened = driving.is_long && self.hot.len() <= MAX_FLATTENED;

        let facts = [
            (saving == Saving::Copied, "COPIED"),
            (saving == Saving::Streamed, "STREAMED"),
            (self.draws_numbers(), "DRAWS_NUMBERS"),
            (
                self.dialect.is_known && !self.calls_c() && !self.code_matches("VL_FINISH"),
                "ENDLESS",
            ),
            (
                is_batched,
                if is_flattened {
                    "BATCHED [[gnu::flatten]]"
                } else {
                    "BATCHED"
                },
            ),
            (self.calls_c(), "CALLS_C"),
            (self.solves_constraints(), "SOLVES"),
            (
                !driving.is_timed && !self.calls_c() && !self.code_matches(TIME),
                "TIMELESS",
            ),
            (self.computes_with_time(), "COMPUTES_WITH_TIME"),
        ];
        let facts = facts.iter().filter(|fact| fact.0).map(|fact| fact.1);
        let macros = facts.chain(direct.iter().flatten().map(String::as_str));
        let defines = macros
            .map(|text| format!("#define RTLMON_{text}\n"))
            .join("");

        if saving == Saving::Copied {
            patch_header(directory, SYMBOLS_HEADER, &ZEROED_ALLOCATION)?;
        }
        if is_batched {
            patch_header(directory, ROOT_HEADER, &ENGAGED_FLAG)?;
        }

        // Without this patch a batch is only slower.
        let hot = is_batched
            .then(|| patch::optional_vacuity(&self.hot))
            .flatten();
        let [hot, cold] = self.patched(
            [hot.as_ref().unwrap_or(&self.hot), &self.cold],
            driving.is_timed,
        )?;
        directory.write("hot.cpp", format!("{defines}{hot}#include \"model.cpp\"\n"))?;
        directory.write("cold.cpp", cold + &self.tracing)
    }

    /// Applies the patches that every model needs.
    fn patched(&self, units: [&str; 2], is_timed: bool) -> Result<[String; 2]> {
        let [hot, cold] = units
            .map(|code| patch::bounded_loops(code, is_timed).ok_or_else(|| unfamiliar("loops")));
        let mut units = [hot?, cold?];

        if self.symbols.contains("__Vm_dump") {
            let found = units
                .iter_mut()
                .find_map(|code| Some((NO_DUMPVARS.apply(code)?, code)));
            let (patched, code) = found.ok_or_else(|| unfamiliar("$dumpvars"))?;
            *code = patched;
        }

        if self.calls_dpi() {
            let imports = self.dpi_imports();
            for code in &mut units {
                *code = patch::named_dpi_calls(code, &imports).ok_or_else(|| unfamiliar("DPI"))?;
            }
            if !units.iter().any(|code| code.contains("rtlmon_enter_dpi")) {
                return Err(unfamiliar("DPI"));
            }
        }
        Ok(units)
    }
}
