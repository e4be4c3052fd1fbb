//! The design without monitors, and with chosen signals brought out to a port of its top.

use rtlmon_frontend::{Design, Result};

use super::layout::Layout;
use super::monitors::Monitors;
use super::{Additions, Attached, Bus};
use crate::{Chooser, Repair};

impl Attached {
    /// The port on which [`Attached::exported`] signals stand.
    pub fn export_port() -> String {
        Bus::Export.port()
    }
}

pub fn observe(design: &Design, signals: &[u32], repair: Option<&Repair>) -> Result<Attached> {
    let monitors = Monitors { observed: Some(signals.to_vec()), ..Monitors::default() };
    let repair = repair.map(|repair| (repair, Chooser::Host));
    Layout::new(design, monitors, Additions { repair, ..Additions::default() })?.finish(None)
}
