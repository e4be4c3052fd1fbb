//! The flags about a report.

use std::path::PathBuf;

use super::limit::number_or;
use crate::report::Forms;

#[derive(clap::Args)]
pub struct ReportArguments {
    /// Print one JSON object in the place of the report
    #[arg(long)]
    pub json: bool,
    /// Also write one self-contained web page: summary, coverage, and a waveform of each failure
    #[arg(long, value_name = "FILE")]
    pub html: Option<PathBuf>,
    /// Also exit with 1 on a vacuous, uncovered or pending property, a run that is cut short, or a
    /// `unique` violation
    #[arg(long)]
    pub strict: bool,
    /// How many failures of each property to list
    #[arg(long, value_name = "N|all", default_value = "10", value_parser = |text: &str| number_or(text, "all").map(|most| most.unwrap_or(usize::MAX)))]
    pub max_failures: usize,
}

impl ReportArguments {
    pub fn forms(&self) -> Forms<'_> {
        Forms {
            json: self.json,
            html: self.html.as_deref(),
            junit: None,
            is_strict: self.strict,
        }
    }
}
