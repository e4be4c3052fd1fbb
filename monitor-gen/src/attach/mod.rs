//! Attaches monitors to a copy of the design.
//!
//! Yosys's reader drops `bind`, and turns hierarchical names into X without an error. So the copy has neither: a
//! bound checker becomes an instance, and every signal that crosses a module travels on a [`Bus`] of added ports.
//! A module is printed once for each distinct result, which is how parameters and `bind` sets get their own clones.

mod expose;
mod files;
mod instances;
mod layout;
mod manifest;
mod monitors;
mod observe;
mod probes;
mod render;
mod repair;
mod strip;
mod taps;
mod template;
mod top;

use rtlmon_frontend::{Design, Diagnostic, Expr, ScopeId};

use crate::repair::Chip;
use crate::{Chooser, Options, Repair, Status};
pub use observe::observe;
pub(crate) use probes::Probes;

/// The added ports. Each module's is the concatenation of its own bits and its children's.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Bus {
    /// An assertion fails.
    Fail,
    /// An assumption is broken.
    AssumeFail,
    Cover,
    Overflow,
    Pending,
    Nonvacuous,
    Active,
    Probe,
    /// Signals on their way up to the top, and from there down to whoever reads them.
    Export,
    Import,
    /// What the top sends down of its own: the repair sites' choices and the sampling strobe.
    Control,
    /// The choices that would break a repair site's invariant.
    Broken,
    ToShadow,
    FromShadow,
}

impl Bus {
    /// The port's name.
    pub fn port(self) -> String {
        format!("rtlmon_{}", self.role())
    }

    fn role(self) -> &'static str {
        [
            "fail",
            "assume_fail",
            "cover",
            "overflow",
            "pending",
            "nonvacuous",
            "active",
            "probe",
            "export",
            "import",
            "control",
            "broken",
            "to_shadow",
            "from_shadow",
        ][self as usize]
    }

    fn flows_down(self) -> bool {
        matches!(self, Bus::Import | Bus::Control | Bus::ToShadow)
    }
}

/// What goes into the design beside the monitors.
#[derive(Default, Clone, Copy)]
pub struct Additions<'x> {
    pub repair: Option<(&'x Repair, Chooser<'x>)>,
    pub status: Option<&'x Status>,
    /// For a simulation, which gets more outputs: the one-bit expressions to bring out on [`Bus::Probe`].
    pub simulation: Option<&'x [Expr]>,
}

/// Where one assertion shows on the top's ports.
#[derive(Debug, Clone, Default)]
pub struct MonitorBits(Vec<(Bus, u32)>);

impl MonitorBits {
    pub fn on(&self, bus: Bus) -> Option<u32> {
        self.0.iter().find(|bit| bit.0 == bus).map(|bit| bit.1)
    }

    /// The bit that says that an attempt fails, or that a cover is hit.
    pub fn verdict(&self) -> (Bus, u32) {
        self.0[0]
    }
}

pub struct GeneratedFile {
    pub name: String,
    pub text: String,
}

pub struct Attached {
    /// In compile order.
    pub files: Vec<GeneratedFile>,
    /// One entry for each of the design's assertions.
    pub bits: Vec<MonitorBits>,
    /// The assertions that can never fire in hardware.
    pub silent: Vec<usize>,
    /// The names of the top's added ports.
    pub ports: Vec<String>,
    /// The signals that reach the top, each with its lowest bit there.
    pub exported: Vec<(u32, u32)>,
    /// The contents of `monitors.json`.
    pub(crate) manifest: serde_json::Value,
}

/// What some bits of a bus carry.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
enum Wire {
    Assertion(usize),
    Probe,
    Signal(u32),
    /// A signal's bits from `low` up.
    Part {
        signal: u32,
        low: u32,
    },
    /// Of a repair site.
    Site(usize),
    Shadow,
    Sample,
}

/// The module or generate block whose text a scope's monitors and taps go into. An interface has none of its own.
fn anchor(design: &Design, scope: ScopeId) -> ScopeId {
    let is_in_module = |&scope: &ScopeId| design.instance_of(scope).1.keyword == "module";
    design.ancestry(scope).find(is_in_module).unwrap_or(ScopeId::TOP)
}

/// The attached design, or one error for each assertion that has no monitor.
pub fn attach(design: &Design, options: Options, additions: Additions) -> Result<Attached, Vec<Diagnostic>> {
    let mut probes = additions.status.map(|status| status.probes.clone()).unwrap_or_default();
    let chip = match additions.repair {
        Some((repair, Chooser::Chip(_))) => Some(Chip::new(design, repair, &mut probes).map_err(|error| vec![error])?),
        _ => None,
    };
    let monitors = monitors::compile(design, options, additions, &Vec::from_iter(probes.0))?;
    let layout = layout::Layout::new(design, monitors, additions);
    layout.and_then(|layout| layout.finish(chip.as_ref())).map_err(|error| vec![error])
}
