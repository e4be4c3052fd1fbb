//! `rtlmon completions`

use crate::console::print;
use crate::outcome::{Errors, Outcome};

/// Print a script that lets a shell complete rtlmon's commands and flags
#[derive(clap::Args)]
#[command(
    after_help = "Example: rtlmon completions bash > ~/.local/share/bash-completion/completions/rtlmon"
)]
pub struct Arguments {
    shell: clap_complete::Shell,
}

pub fn run(arguments: &Arguments, mut program: clap::Command) -> Result<Outcome, Errors> {
    let mut script = Vec::new();
    clap_complete::generate(arguments.shell, &mut program, "rtlmon", &mut script);
    print(&String::from_utf8_lossy(&script))?;
    Ok(Outcome::Holds)
}
