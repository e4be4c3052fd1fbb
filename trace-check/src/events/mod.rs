//! Event traces in CADP's SEQUENCE format, and the MCL formulas that are checked over them.
//!
//! All traces of a file start in one state. So `<R> true` holds if some trace begins with a match of `R`, and
//! `[R] false` if none does. Either is decided by running `R` as an automaton along each trace.

mod formula;
mod matcher;
mod sequence;

use std::collections::VecDeque;
use std::path::Path;

use rtlmon_frontend::{Diagnostic, Place, Result, SourceFile};

use formula::{Formula, Parsed};
use matcher::Matcher;
pub use sequence::write_sequence;
use sequence::{Item, read_sequence};

const EVENTS_SHOWN: usize = 6;

/// Where a regular formula first matches.
#[derive(Debug, Clone)]
pub struct Witness {
    /// Which trace of the file, from 1.
    pub trace: u64,
    /// How many of its events the match takes.
    pub length: u64,
    /// The last of them, each with its line.
    pub events: Vec<(u64, String)>,
}

pub struct EventVerdict {
    pub holds: bool,
    pub event_count: u64,
    /// The match that shows the verdict, if one does.
    pub witness: Option<Witness>,
}

pub struct EventFormula {
    parsed: Parsed,
    pub text: String,
    pub place: Place,
}

impl EventFormula {
    pub fn read(path: &Path) -> Result<Self> {
        let file = SourceFile::read(path)?;
        let (parsed, bytes) = formula::parse(&file)?;
        let text = file.text()[bytes.clone()].split_whitespace().collect::<Vec<_>>().join(" ");
        Ok(Self { parsed, text, place: file.place(bytes) })
    }

    pub fn check(&self, trace_path: &Path) -> Result<EventVerdict> {
        let mut matchers: Vec<Matcher> = self.parsed.patterns.iter().map(Matcher::new).collect();
        let empty =
            |matcher: &Matcher| matcher.has_matched().then(|| Witness { trace: 1, length: 0, events: Vec::new() });
        let mut witnesses: Vec<Option<Witness>> = matchers.iter().map(empty).collect();
        let mut classes = matcher::Classes::new(&self.parsed.tests);
        let (mut trace, mut length, mut event_count) = (1, 0, 0);
        let mut recent: VecDeque<(u64, Vec<u8>)> = VecDeque::new();
        read_sequence(trace_path, |item, line| {
            let Item::Label(label) = item else {
                (trace, length) = (trace + 1, 0);
                recent.clear();
                matchers.iter_mut().for_each(Matcher::restart);
                return Ok(());
            };
            (length, event_count) = (length + 1, event_count + 1);
            let mut kept =
                if recent.len() == EVENTS_SHOWN { recent.pop_front().unwrap_or_default().1 } else { Vec::new() };
            label.clone_into(&mut kept);
            recent.push_back((line, kept));
            let class = classes
                .of(label)
                .map_err(|cause| Diagnostic::new(format!("{}:{line}: {cause}", trace_path.display())))?;
            for (matcher, witness) in matchers.iter_mut().zip(&mut witnesses).filter(|(_, witness)| witness.is_none()) {
                matcher.step(class, &classes);
                if matcher.has_matched() {
                    let events = recent
                        .iter()
                        .map(|(line, label)| (*line, String::from_utf8_lossy(label).into_owned()))
                        .collect();
                    *witness = Some(Witness { trace, length, events });
                }
            }
            Ok(())
        })?;
        if event_count == 0 {
            let error = Diagnostic::new(format!("{} holds no events", trace_path.display()));
            return Err(error.help("in a SEQUENCE file each event is a label in double quotes, on a line of its own"));
        }
        let (holds, shown_by) = self.parsed.formula.decide(&|pattern| witnesses[pattern].is_some());
        Ok(EventVerdict { holds, event_count, witness: shown_by.and_then(|pattern| witnesses[pattern].take()) })
    }
}

impl Formula {
    /// The formula's value, and a pattern whose match is a reason for it.
    fn decide(&self, matches: &dyn Fn(usize) -> bool) -> (bool, Option<usize>) {
        match self {
            Formula::Constant(holds) => (*holds, None),
            Formula::Matches(pattern) => (matches(*pattern), Some(*pattern).filter(|&pattern| matches(pattern))),
            Formula::Not(inner) => {
                let (holds, reason) = inner.decide(matches);
                (!holds, reason)
            }
            Formula::Join(operator, left, right) => {
                let (left, right) = (left.decide(matches), right.decide(matches));
                let holds = operator.apply(left.0, right.0);
                let (left_alone, right_alone) =
                    (operator.apply(left.0, !right.0) == holds, operator.apply(!left.0, right.0) == holds);
                (
                    holds,
                    left.1.filter(|_| left_alone || !right_alone).or(right.1.filter(|_| right_alone || !left_alone)),
                )
            }
        }
    }
}
