//! Attaches monitors to a copy of the design.
//!
//! Yosys's reader drops `bind`, and turns hierarchical names into X without an error. So the copy
//! has neither: a bound checker becomes an instance, and every signal that crosses a module travels
//! on a [`Bus`] of added ports. A module is printed once for each distinct result, which is how
//! parameters and `bind` sets get their own clones.

mod expose;
mod files;
mod instances;
mod layout;
mod manifest;
mod monitors;
mod observe;
mod render;
mod repair;
mod simulation;
mod strip;
mod symbolic;
mod taps;
mod template;
mod top;

use std::path::Path;

use rtlmon_frontend::{AssertionId, Design, Expr, PerAssertion, ScopeId, SignalId};
use rtlmon_support::Diagnostic;

use crate::repair::Chip;
use crate::{Bus, Chooser, GeneratedFile, MonitorBits, Options, Repair, Status};
pub use observe::observe;
pub use simulation::{AWAKE_PORT, FREE_PREFIX, FreePort, SAMPLE_PORT, free_port_name};

/// What goes into the design beside the monitors.
#[derive(Default, Clone, Copy)]
pub struct Additions<'x> {
    pub repair: Option<(&'x Repair, Chooser<'x>)>,
    pub status: Option<&'x Status>,
    /// For a simulation, which gets more outputs: the one-bit expressions to bring out on
    /// [`Bus::Probe`].
    pub simulation: Option<&'x [Expr]>,
}

pub struct Attached {
    /// In compile order.
    pub files: Vec<GeneratedFile>,
    /// One entry for each of the design's assertions.
    pub bits: PerAssertion<MonitorBits>,
    /// The assertions that can never fire in hardware.
    pub silent: Vec<AssertionId>,
    /// The symbolic values that are 0 here, each with its place.
    pub symbolic: Vec<String>,
    /// The names of the top's added ports.
    pub ports: Vec<String>,
    /// Whether latches wait for [`SAMPLE_PORT`] to fall, which it must then do in the time step of
    /// each edge.
    pub delays_latches: bool,
    /// The added ports that take stimulus.
    pub free: Vec<FreePort>,
    /// The signals that reach the top, each with its lowest bit there.
    pub exported: Vec<(SignalId, u32)>,
    /// The contents of `monitors.json`.
    manifest: serde_json::Value,
}

impl Attached {
    /// Adds an entry to `monitors.json`.
    pub fn note(&mut self, key: &str, value: serde_json::Value) {
        self.manifest[key] = value;
    }

    /// Writes the files, `monitors.json` and `files.f`.
    pub fn write(&self, directory: &Path) -> Result<(), Diagnostic> {
        crate::output::write_design(directory, &self.files, &format!("{:#}\n", self.manifest))
    }
}

/// What some bits of a bus carry.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
enum Wire {
    Assertion(AssertionId),
    Probe,
    Signal(SignalId),
    /// A signal's bits from `low` up.
    Part {
        signal: SignalId,
        low: u32,
    },
    /// Of a repair site.
    Site(usize),
    Shadow,
    Sample,
    /// One of the design's symbols.
    Symbol(usize),
}

/// The module or generate block whose text a scope's monitors and taps go into. An interface has
/// none of its own.
fn anchor(design: &Design, scope: ScopeId) -> ScopeId {
    let is_in_module = |&scope: &ScopeId| design.instance_of(scope).1.keyword == "module";
    design
        .ancestry(scope)
        .find(is_in_module)
        .unwrap_or(ScopeId::TOP)
}

/// The attached design, or one error for each assertion that has no monitor.
pub fn attach(
    design: &Design,
    options: Options,
    additions: Additions,
) -> Result<Attached, Vec<Diagnostic>> {
    let mut probes = additions
        .status
        .map(|status| status.probes.clone())
        .unwrap_or_default();
    let chip = match additions.repair {
        Some((repair, Chooser::Chip(_))) => Some(Chip::new(design, repair, &mut probes)?),
        _ => None,
    };
    let monitors = monitors::compile(design, options, additions, &Vec::from_iter(probes.0))?;
    let mut layout = layout::Layout::new(design, monitors, additions)?;
    let symbolic = symbolic::tie_to_zero(design, &mut layout.common);
    Ok(Attached {
        symbolic,
        ..layout.finish(chip.as_ref())?
    })
}
