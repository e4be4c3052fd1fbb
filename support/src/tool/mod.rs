//! Finds, installs and runs outside tools.

pub mod pinned;
mod programs;
mod run;
mod work_directory;

pub use programs::{OLDEST_VERILATOR, abc, is_supported_verilator, verilator, yosys};
pub use run::run;
pub use work_directory::WorkDirectory;
