//! Which Verilator, Yosys and ABC to run.

use std::path::PathBuf;

use super::pinned;

pub const OLDEST_VERILATOR: f64 = 5.006;

/// `banner` is what `verilator --version` prints. One that has no number in its usual place gets
/// the benefit of the doubt.
pub fn is_supported_verilator(banner: &str) -> bool {
    banner
        .split(' ')
        .nth(1)
        .and_then(|version| version.parse::<f64>().ok())
        .is_none_or(|version| version >= OLDEST_VERILATOR)
}

/// The program that an environment variable names, or else the pinned one if it is installed, or
/// else the one on `PATH`.
fn program(variable: &str, pinned: pinned::Package) -> PathBuf {
    let Some(named) = std::env::var_os(variable)
        .filter(|named| !named.is_empty())
        .map(PathBuf::from)
    else {
        return pinned.installed().unwrap_or(pinned.name.into());
    };
    // Tools run in other directories.
    if named.components().count() > 1 {
        std::path::absolute(&named).unwrap_or(named)
    } else {
        named
    }
}

pub fn verilator() -> PathBuf {
    program("RTLMON_VERILATOR", pinned::VERILATOR)
}

pub fn yosys() -> PathBuf {
    program("RTLMON_YOSYS", pinned::YOSYS)
}

/// The ABC that comes with Yosys.
pub fn abc() -> PathBuf {
    yosys().with_file_name("yosys-abc")
}
