//! `rtlmon prove`

use rtlmon_frontend::Diagnostic;

use crate::{Errors, Outcome};

/// Prove the assertions (not built yet)
#[derive(clap::Args)]
#[command(hide = true)]
pub struct Arguments {}

pub fn run(_: &Arguments) -> Result<Outcome, Errors> {
    Err(Diagnostic::new("`rtlmon prove` is not built yet").into())
}
