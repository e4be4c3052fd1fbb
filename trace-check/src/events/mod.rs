//! Event traces in CADP's SEQUENCE format, and the four kinds of property that are checked over
//! them.
//!
//! All traces of a file start in one state. Every property is decided in one pass forwards, which
//! keeps no events, so a trace may be of any length and may come through a pipe.

mod inclusion;
mod labels;
mod mcl;
mod pattern;
mod quoted;
mod sequence;
mod temporal;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use rtlmon_automata::{Failure, Status, TermValue};
use rtlmon_frontend::Kind;
use rtlmon_support::{Diagnostic, Place, Result, SourceFile};

use crate::{CheckOptions, Source};
pub use inclusion::{Coverage, Transition};
use sequence::Stretch;
pub use sequence::{
    Totals, is_sequence, sequence_comment, sequence_events, write_sequence, write_witness,
};

/// A report cuts a longer property.
const LONGEST_TEXT: usize = 1_000;

#[derive(Debug, Clone, Default)]
pub struct EventOptions {
    /// Where `.mcl` libraries are looked for, after the directory of the file that names them.
    pub library_dirs: Vec<PathBuf>,
    /// Check only this trace of the file, from 1.
    pub trace: Option<u64>,
    /// Search for this pattern of a `.seq` file, from 1, and not for the first.
    pub pattern: Option<usize>,
    /// A pattern's labels match only as they are written, and not also in upper case.
    pub keeps_case: bool,
    /// `i` is ignored in the traces and in an `.aut` model.
    pub ignores_internal: bool,
    /// `.mtl` assertions to leave out.
    pub skip: Vec<String>,
    pub check: CheckOptions,
}

/// A place in a trace.
#[derive(Debug, Clone)]
pub struct Point {
    /// Which trace of the file, from 1.
    pub trace: u64,
    /// How many of its events come before it.
    pub length: u64,
    /// The last of them, each with its line.
    pub events: Vec<(u64, String)>,
}

/// The part of a file that shows a verdict: a check of that part alone gives the same.
#[derive(Debug, Clone, Default)]
pub struct Witness {
    /// How many events it takes of some traces, and of all others.
    lengths: BTreeMap<u64, u64>,
    others: u64,
}

impl Witness {
    /// All events, and the fact that no more follow.
    const WHOLE: u64 = u64::MAX;

    fn length_of(&self, trace: u64) -> u64 {
        self.lengths
            .get(&trace)
            .map_or(self.others, |&own| own.max(self.others))
    }

    fn add(&mut self, trace: u64, length: u64) {
        let own = self.lengths.entry(trace).or_default();
        *own = length.max(*own);
    }

    fn of(point: &Point) -> Self {
        Self {
            lengths: [(point.trace, point.length)].into(),
            others: 0,
        }
    }

    pub fn join(mut self, other: &Self) -> Self {
        other
            .lengths
            .iter()
            .for_each(|(&trace, &length)| self.add(trace, length));
        Self {
            others: self.others.max(other.others),
            ..self
        }
    }

    pub fn is_empty(&self) -> bool {
        self.others == 0 && self.lengths.values().all(|&length| length == 0)
    }
}

#[derive(Debug, Clone)]
pub struct EventVerdict {
    pub name: String,
    pub kind: Kind,
    pub place: Place,
    /// The property on one line.
    pub text: String,
    pub status: Status,
    /// What was found, in words.
    pub detail: String,
    /// Failures of an `.mtl` assertion or hits of a cover, traces that do not fit a model, or 1 for
    /// anything else false.
    pub count: u64,
    /// Each `cycle` is an event's number in its trace, from 0; `time` is its line, and `seed` its
    /// trace.
    pub failures: Vec<Failure>,
    /// Where the verdict shows, if one place does.
    pub point: Option<Point>,
    pub terms: Vec<TermValue>,
    pub witness: Witness,
    pub coverage: Option<Coverage>,
}

fn shortened(text: &str) -> String {
    text.char_indices()
        .nth(LONGEST_TEXT)
        .map_or(text.to_owned(), |(end, _)| format!("{}…", &text[..end]))
}

impl EventVerdict {
    /// For a file that holds one property.
    fn new(
        place: &Place,
        holds: bool,
        detail: String,
        point: Option<Point>,
        witness: Witness,
    ) -> Self {
        Self {
            name: place
                .file
                .path
                .file_stem()
                .unwrap_or_default()
                .display()
                .to_string(),
            kind: Kind::Assert,
            place: place.clone(),
            text: shortened(
                &place.file.text()[place.bytes.clone()]
                    .split_whitespace()
                    .join(" "),
            ),
            status: if holds {
                Status::Passed
            } else {
                Status::Failed
            },
            detail,
            count: (!holds).into(),
            failures: point
                .iter()
                .filter(|_| !holds)
                .map(Point::failure)
                .collect(),
            point,
            terms: Vec::new(),
            witness,
            coverage: None,
        }
    }
}

impl Point {
    fn failure(&self) -> Failure {
        let cycle = self.length.saturating_sub(1);
        let line = self.events.last().map_or(0, |event| event.0);
        Failure {
            cycle,
            start_cycle: Some(0),
            time: line,
            seed: Some(self.trace),
        }
    }
}

/// Decides the properties of one file.
trait Judge {
    fn take(&mut self, stretch: &Stretch) -> Result<()>;

    /// Whether no further event can change a status.
    fn is_settled(&self) -> bool;

    /// The verdicts so far that no further event can undo, or all if the file `has_ended`.
    fn verdicts(&mut self, has_ended: bool) -> Vec<EventVerdict>;
}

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
