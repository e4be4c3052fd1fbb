//! `rtlmon merge`

use std::path::PathBuf;

use crate::outcome::{Errors, Outcome};
use crate::report::Forms;
use crate::shard;

/// Join the results of `sim --shard`
#[derive(clap::Args)]
#[command(after_help = "Example: rtlmon merge rtlmon-out --junit results.xml")]
pub struct Arguments {
    /// The shards' files, or directories that hold them
    #[arg(required = true)]
    shards: Vec<PathBuf>,
    /// Print one JSON object in the place of the report
    #[arg(long)]
    json: bool,
    /// Also exit with 1 on a vacuous, uncovered or pending property, a run that is cut short, or a
    /// `unique` violation
    #[arg(long)]
    strict: bool,
    /// Also write the results as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Also write the results as one self-contained web page
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
}

pub fn run(arguments: &Arguments) -> Result<Outcome, Errors> {
    let forms = Forms {
        json: arguments.json,
        html: arguments.html.as_deref(),
        junit: arguments.junit.as_deref(),
        is_strict: arguments.strict,
    };
    shard::merge(&arguments.shards, forms)
}
