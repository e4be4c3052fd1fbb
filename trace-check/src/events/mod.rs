//! Event traces in CADP's SEQUENCE format, and the four kinds of property that are checked over
//! them.
//!
//! All traces of a file start in one state. Every property is decided in one pass forwards, which
//! keeps no events, so a trace may be of any length and may come through a pipe.

mod inclusion;
mod judge;
mod labels;
mod mcl;
mod pattern;
mod quoted;
mod sequence;
mod temporal;
mod verdict;

use std::path::Path;

use itertools::Itertools;
use rtlmon_support::{Diagnostic, Result, SourceFile};

use crate::source::Source;
use judge::Judge;
use sequence::Stretch;
pub use sequence::{
    Totals, is_sequence, sequence_comment, sequence_events, write_sequence, write_witness,
};
pub use verdict::{Coverage, EventOptions, EventVerdict, Point, Transition, Witness};

pub struct EventProperty(Property);

enum Property {
    Formula(mcl::Formula),
    Pattern(pattern::Pattern),
    Model(inclusion::Model),
    Temporal(Box<temporal::Temporal>),
}

impl EventProperty {
    /// The endings of the files that only an event trace is checked against.
    pub const ENDINGS: [&str; 3] = ["mcl", "seq", "aut"];

    pub fn read(path: &Path, options: &EventOptions) -> Result<Self> {
        let ending = path
            .extension()
            .unwrap_or_default()
            .to_string_lossy()
            .to_lowercase();

        let file = || SourceFile::read(path);
        Ok(Self(match ending.as_str() {
            "mcl" => Property::Formula(mcl::Formula::read(&file()?, &options.library_dirs)?),
            "seq" => Property::Pattern(pattern::Pattern::read(&file()?, options)?),
            "aut" => Property::Model(inclusion::Model::read(&file()?)?),
            "mtl" => Property::Temporal(temporal::Temporal::read(&file()?, options)?.into()),
            _ => {
                let error = Diagnostic::new(format!(
                    "{} cannot be checked over a SEQUENCE trace",
                    path.display()
                ));
                return Err(error.help(
                    "events take .mcl, .seq, .aut and .mtl files; \
                     assertions on signals need a waveform",
                ));
            }
        }))
    }

    /// What the user should know about how the file was read.
    pub fn note(&self) -> Option<&str> {
        if let Property::Pattern(pattern) = &self.0 {
            pattern.note.as_deref()
        } else {
            None
        }
    }
}

/// Checks all properties in one pass. Over a live source, `announce` hears of each verdict once it
/// is certain, and reading stops when all are.
pub fn check_events(
    properties: &[EventProperty],
    source: &Source,
    options: &EventOptions,
    announce: &mut dyn FnMut(&EventVerdict) -> Result<()>,
) -> Result<(Vec<EventVerdict>, Totals), Vec<Diagnostic>> {
    let elaborate = |property| {
        if let &EventProperty(Property::Temporal(ref temporal)) = property {
            temporal.elaborate().map(Some)
        } else {
            Ok(None)
        }
    };

    let designs: Vec<_> = properties.iter().map(elaborate).try_collect()?;
    let mut judges: Vec<Box<dyn Judge>> = Vec::new();
    for (EventProperty(property), design) in properties.iter().zip(&designs) {
        let judge: Result<Box<dyn Judge>> = match (property, design) {
            (Property::Formula(formula), _) => formula.judge().map(|judge| Box::new(judge) as _),
            (Property::Pattern(pattern), _) => pattern.judge().map(|judge| Box::new(judge) as _),
            (Property::Model(model), _) => Ok(Box::new(model.judge(options))),
            (Property::Temporal(temporal), design) => temporal
                .judge(design.as_ref().expect("it was elaborated"), &options.check)
                .map(|judge| Box::new(judge) as _),
        };
        judges.push(judge?);
    }

    let mut announced = Vec::new();
    let mut take = |stretch: &Stretch| {
        judges
            .iter_mut()
            .try_for_each(|judge| judge.take(stretch))?;
        if !source.is_live {
            return Ok(true);
        } else if judges.iter().all(|judge| judge.is_settled()) {
            return Ok(false);
        }

        for (file, judge) in judges.iter_mut().enumerate() {
            for verdict in judge.verdicts(false) {
                if !announced.contains(&(file, verdict.name.clone())) {
                    announce(&verdict)?;
                    announced.push((file, verdict.name));
                }
            }
        }
        Ok(true)
    };
    let totals = sequence::read(source, options.trace, &mut take)?;
    Ok((
        judges
            .iter_mut()
            .flat_map(|judge| judge.verdicts(true))
            .collect(),
        totals,
    ))
}
