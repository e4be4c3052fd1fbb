//! The one way from sources to a design, for the commands and the Rust API alike.

use rtlmon_frontend::{Design, Elaborator, Sources, Syntax};
use rtlmon_monitor_gen::check_derived;
use rtlmon_support::{Diagnostic, Result};

use crate::bench::Bench;

/// Parsed sources, and the bench that goes with them.
pub struct Project {
    pub bench: Bench,
    pub syntax: Syntax,
}

impl Project {
    pub fn load(mut bench: Bench, sources: &Sources) -> Result<Self> {
        let mut syntax = Syntax::load(sources)?;
        bench.parse_expressions(&mut syntax)?;
        Ok(Self { bench, syntax })
    }

    /// Elaborates the design, with all instances of the `wanted` modules.
    ///
    /// `prepare` gets what only an elaboration in progress can give, such as a plan. Its error
    /// gives way to faults in the design, which may be its cause.
    pub fn elaborate<'p, T>(
        &'p self,
        wanted: &[&'p str],
        prepare: impl FnOnce(&mut Elaborator<'p>) -> Result<T>,
        warn: impl Fn(&[Diagnostic]),
    ) -> Result<(Design<'p>, T), Vec<Diagnostic>> {
        let mut elaborator = Elaborator::new(&self.syntax, wanted)?;
        let prepared = prepare(&mut elaborator);
        warn(&elaborator.design().warnings);

        let design = elaborator.finish()?;
        check_derived(&design)?;
        warn(&design.clocking().warnings);
        Ok((design, prepared?))
    }
}
