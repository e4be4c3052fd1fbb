//! `.mtl` formulas over labels.
//!
//! Each `"label"` and `'regex'` becomes an input of a module that is made up for the file, and each
//! event a cycle. The formulas then take the same way as those over a waveform.

use std::ops::Range;
use std::sync::Arc;

use itertools::Itertools;
use rtlmon_automata::{Status, TermValue};
use rtlmon_frontend::{Design, Elaborator, PerAssertion, Syntax};
use rtlmon_support::{Diagnostic, Place, Result, SourceFile, ti_vec};

use super::labels::{Classes, Tests};
use super::quoted::{quoted, unquoted};
use super::{EventOptions, EventVerdict, Judge, Point, Stretch, Witness};
use crate::check::Checker;
use crate::{Block, Change, CheckOptions, Header, Holds};

const INPUT: &str = "rtlmon_label_";
const EVENTS_IN_BLOCK: usize = 2_048;

/// The file with its labels replaced by names, and the way back.
struct Translation {
    original: Arc<SourceFile>,
    text: String,
    /// For each label, its bytes in the text and in the original.
    replaced: Vec<(Range<usize>, Range<usize>)>,
    /// Each test as it is first written.
    spellings: Vec<String>,
    tests: Tests,
    module: Option<String>,
}

impl Translation {
    fn new(file: &Arc<SourceFile>) -> Result<Self> {
        let (text, replaced, spellings, tests) = Default::default();
        let mut this = Self {
            original: file.clone(),
            text,
            replaced,
            spellings,
            tests,
            module: None,
        };

        let mut rest = file.text();
        let mut last_word = "";
        while let Some(first) = rest.chars().next() {
            let at = file.text().len() - rest.len();
            // After a digit, an apostrophe belongs to a number.
            if first == '"'
                || first == '\'' && !file.text()[..at].ends_with(|c: char| c.is_ascii_digit())
            {
                let (after, label) = quoted(rest).map_err(|_| {
                    file.place(at..at + 1)
                        .error("this quote is not closed on its line")
                })?;
                this.replace(at..at + label.len())?;
                rest = after;
                continue;
            }

            let word = rest
                .find(|c: char| !c.is_ascii_alphanumeric() && c != '_')
                .unwrap_or(rest.len());
            let length = match rest.as_bytes() {
                [b'/', b'/', ..] => rest.find('\n').unwrap_or(rest.len()),
                [b'/', b'*', ..] => rest[2..].find("*/").map_or(rest.len(), |end| end + 4),
                _ => word.max(first.len_utf8()),
            };
            if word > 0 && std::mem::replace(&mut last_word, &rest[..word]) == "module" {
                this.module.get_or_insert_with(|| rest[..word].to_owned());
            }
            this.text += &rest[..length];
            rest = &rest[length..];
        }

        Ok(this)
    }

    fn replace(&mut self, bytes: Range<usize>) -> Result<()> {
        let file = &self.original;
        let start = self.text.len();
        let written = &file.text()[bytes.clone()];
        let (inner, is_regex) = unquoted(written);
        let test = if is_regex {
            self.tests.regex(&inner)
        } else {
            Ok(self.tests.label(&inner))
        };
        let test = test.map_err(|cause| file.place(bytes.clone()).error(cause))?;
        self.spellings
            .extend((test as usize == self.spellings.len()).then(|| written.to_owned()));

        let is_word = |c: char| c.is_ascii_alphanumeric() || c == '_';
        let [before, after] = [
            self.text.ends_with(is_word),
            file.text()[bytes.end..].starts_with(is_word),
        ]
        .map(|touches| if touches { " " } else { "" });
        self.text += &format!("{before}{INPUT}{test}{after}");
        self.replaced.push((start..self.text.len(), bytes));
        Ok(())
    }

    fn restored(&self, text: &str) -> String {
        let mut parts = text.split(INPUT);
        let restore = |part: &str| {
            let (number, rest) = part.split_at(
                part.find(|c: char| !c.is_ascii_digit())
                    .unwrap_or(part.len()),
            );
            let spelling = number
                .parse()
                .ok()
                .and_then(|test: usize| self.spellings.get(test));
            spelling.map_or_else(
                || format!("{INPUT}{part}"),
                |spelling| format!("{spelling}{rest}"),
            )
        };
        parts
            .next()
            .map(String::from)
            .into_iter()
            .chain(parts.map(restore))
            .collect()
    }

    fn place(&self, place: &Place) -> Place {
        let original = |at: usize| match self.replaced
            [..self.replaced.partition_point(|label| label.0.start <= at)]
            .last()
        {
            Some((ours, theirs)) if at < ours.end => theirs.start,
            Some((ours, theirs)) => theirs.end + at - ours.end,
            None => at,
        };
        let is_ours = place.file.path == self.original.path;
        self.original.place(if is_ours {
            original(place.bytes.start)..original(place.bytes.end)
        } else {
            0..0
        })
    }

    fn error(&self, error: Diagnostic) -> Diagnostic {
        let place = error.place.map(|place| self.place(&place));
        let help = error.help.filter(|help| !help.contains(INPUT));
        Diagnostic {
            message: self.restored(&error.message),
            place,
            help,
        }
        .help(
            "over an event trace, the atoms of a formula are \"labels\" and 'regular expressions'",
        )
    }
}

pub(super) struct Temporal {
    translation: Translation,
    syntax: Syntax,
    header: Header,
}

impl Temporal {
    pub fn read(file: &Arc<SourceFile>, options: &EventOptions) -> Result<Self> {
        let translation = Translation::new(file)?;
        let mut header = Header::default();
        header.is_table = true;
        let tests = 0..translation.tests.count();
        tests
            .clone()
            .for_each(|test| _ = header.declare(&format!("{INPUT}{test}"), 1, Holds::Bits, test));

        let module = format!(
            "module {} (input bit clk{});\nlocalparam bit true = 1, false = 0;\ndefault clocking \
             @(posedge clk); endclocking\nendmodule\n",
            translation.module.as_deref().unwrap_or("events"),
            tests.map(|test| format!(", {INPUT}{test}")).join("")
        );
        let files = [
            SourceFile::new("<events>", &module),
            SourceFile::new(&file.path, &translation.text),
        ];

        let mut syntax = Syntax::from_files(&files).map_err(|error| translation.error(error))?;
        syntax.sources.skip.clone_from(&options.skip);
        Ok(Self {
            translation,
            syntax,
            header,
        })
    }

    pub fn elaborate(&self) -> Result<Design<'_>, Vec<Diagnostic>> {
        let design = Elaborator::new(&self.syntax, &[])
            .map_err(|error| vec![error])
            .and_then(Elaborator::finish);
        design.map_err(|errors| {
            errors
                .into_iter()
                .map(|error| self.translation.error(error))
                .collect()
        })
    }

    pub fn judge<'t>(
        &'t self,
        design: &'t Design<'t>,
        options: &'t CheckOptions,
    ) -> Result<Follower<'t>> {
        let translation = &self.translation;
        let checker = Checker::new(design, &self.header, options, &options.chosen(design), None)
            .map_err(|error| translation.error(error))?;
        Ok(Follower {
            translation,
            classes: Classes::new(&translation.tests)
                .map_err(|cause| translation.original.place(0..0).error(cause))?,
            block: Block::new(checker.wanted.len()),
            checker,
            sequence: Vec::new(),
            truths: Vec::new(),
            points: ti_vec![None; design.assertions.len()],
        })
    }
}

pub(super) struct Follower<'t> {
    translation: &'t Translation,
    classes: Classes<'t>,
    checker: Checker<'t, 't, 't>,
    block: Block,
    /// The class of each event of the block.
    sequence: Vec<u32>,
    /// By class, then by slot.
    truths: Vec<bool>,
    /// For each assertion, where it first fails, or else is first left pending.
    points: PerAssertion<Option<(Point, Status)>>,
}

impl Follower<'_> {
    fn fill_block(&mut self, stretch: &Stretch, events: Range<usize>) -> Result<()> {
        if self.classes.is_overgrown() {
            self.classes.forget();
            self.truths.clear();
        }

        let wanted = &self.checker.wanted;
        self.sequence.clear();
        for index in events.clone() {
            let class = self
                .classes
                .of(stretch.label(index))
                .map_err(|cause| stretch.error(index, cause))?;
            if self.truths.len() <= class as usize * wanted.len() {
                self.truths.extend(wanted.iter().map(|wanted| {
                    self.classes
                        .passed(class)
                        .binary_search(&wanted.code)
                        .is_ok()
                }));
            }
            self.sequence.push(class);
        }

        self.block.clear();
        self.block
            .times
            .extend(events.map(|index| stretch.line(index)));

        for (slot, changes) in self.block.changes.iter_mut().enumerate() {
            let change = |(&class, step): (&u32, u32)| {
                Change::plain(
                    step,
                    self.truths[class as usize * wanted.len() + slot].into(),
                )
            };
            changes.extend(self.sequence.iter().zip(0..).map(change));
        }
        Ok(())
    }
}

impl Judge for Follower<'_> {
    fn take(&mut self, stretch: &Stretch) -> Result<()> {
        self.checker.number_trace(stretch.trace);
        for start in (0..stretch.len()).step_by(EVENTS_IN_BLOCK) {
            self.fill_block(stretch, start..stretch.len().min(start + EVENTS_IN_BLOCK))?;
            self.checker
                .take(&self.block)
                .map_err(|error| self.translation.error(error))?;
        }
        if stretch.ends {
            self.checker.end_trace()?;
        }

        for (index, _, verdict) in self.checker.verdicts() {
            match (&self.points[index], &verdict.explanation) {
                (Some((_, Status::Failed)), _) => {}
                (_, Some(first)) => {
                    self.points[index] = Some((
                        stretch.point((first.failure.cycle + 1 - stretch.before) as usize),
                        Status::Failed,
                    ))
                }
                (None, None) if verdict.is_pending => {
                    self.points[index] = Some((stretch.point(stretch.len()), Status::Pending))
                }
                _ => {}
            }
        }

        Ok(())
    }

    /// Counts go on, and so does a monitor.
    fn is_settled(&self) -> bool {
        false
    }

    fn verdicts(&mut self, has_ended: bool) -> Vec<EventVerdict> {
        let translation = self.translation;
        let mut verdicts = Vec::new();
        for (index, assertion, verdict) in self.checker.verdicts().sorted_by_key(|entry| entry.0) {
            let status = verdict.status(assertion.kind);
            let point = self.points[index].as_ref().map(|point| &point.0);
            if !has_ended && status != Status::Failed {
                continue;
            }

            let first = verdict.explanation.as_ref();
            let mut witness = point.map(Witness::of).unwrap_or_default();
            let start = first
                .and_then(|first| first.failure.start_cycle)
                .or(verdict.pending_since)
                .unwrap_or(0)
                + 1;
            let detail = match (status, point) {
                (Status::Failed, Some(Point { trace, length, .. })) => {
                    format!(
                        "fails first on event {length} of trace {trace}, in the attempt from event \
                         {start}"
                    )
                }
                (Status::Pending, Some(Point { trace, .. })) => {
                    witness.add(*trace, Witness::WHOLE);
                    format!(
                        "a strong obligation is open at the end of trace {trace}, in the attempt \
                         from event {start}"
                    )
                }
                (Status::Covered, _) => {
                    format!(
                        "on {} event{}",
                        verdict.count,
                        if verdict.count == 1 { "" } else { "s" }
                    )
                }
                (Status::Vacuous, _) => "no attempt got past its antecedent".to_owned(),
                _ => String::new(),
            };

            let term = |term: &TermValue| {
                let signals = term
                    .signals
                    .iter()
                    .map(|(name, value)| (translation.restored(name), value.clone()))
                    .collect();
                TermValue {
                    text: translation.restored(&term.text),
                    truth: term.truth,
                    signals,
                }
            };

            verdicts.push(EventVerdict {
                name: assertion
                    .name
                    .split_once('.')
                    .map_or(&*assertion.name, |(_, own)| own)
                    .to_owned(),
                kind: assertion.kind,
                place: translation.place(&assertion.place),
                text: translation.restored(&assertion.text),
                status,
                detail,
                count: verdict.count,
                failures: verdict.failures.clone(),
                point: point.cloned(),
                terms: first
                    .iter()
                    .flat_map(|first| &first.terms)
                    .map(term)
                    .collect(),
                witness,
                coverage: None,
            });
        }

        verdicts
    }
}
