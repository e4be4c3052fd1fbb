//! Patterns in the full SEQUENCE form, searched as CADP's EXHIBITOR does: from the initial state,
//! with stars that take all that they can and never give an event back.

use std::sync::Arc;

use rtlmon_support::{Diagnostic, Place, Result, SourceFile};

use super::labels::{Action, Classes, Operator, Tests};
use super::sequence::{COMMENT_CLOSE, COMMENT_OPEN, LINE_STARTS};
use super::{EventOptions, EventVerdict, Judge, Point, Stretch, Witness};

/// Of one line, whose tests nest.
const MAX_PARTS: u32 = 20_000;

struct Group {
    test: Action,
    /// It takes any number of events, and else exactly one.
    repeats: bool,
    place: Place,
}

pub(super) struct Pattern {
    place: Place,
    groups: Vec<Group>,
    /// The line `<deadlock>`, if the trace must end after the groups.
    deadlock: Option<Place>,
    tests: Tests,
    pub note: Option<String>,
}

struct Parser<'p> {
    file: &'p Arc<SourceFile>,
    rest: &'p str,
    /// Where the last token ended.
    end: usize,
    keeps_case: bool,
    parts: u32,
    tests: Tests,
}

/// As EXHIBITOR takes a pattern: in upper case, except for the gates `i` and `exit`, and the names
/// of character classes.
fn upper_case(text: &str) -> String {
    let (gate, offers) = text.split_at(
        text.find(|c: char| !c.is_alphanumeric() && c != '_')
            .unwrap_or(text.len()),
    );
    let is_internal =
        gate.eq_ignore_ascii_case("i") && offers.is_empty() || gate.eq_ignore_ascii_case("exit");
    let mut upper = if is_internal {
        gate.to_lowercase()
    } else {
        gate.to_ascii_uppercase()
    };

    for (position, part) in offers.split("[:").enumerate() {
        let (class, after) = part.split_at(if position > 0 {
            part.find(":]").unwrap_or(0)
        } else {
            0
        });
        upper += &format!(
            "{}{class}{}",
            if position > 0 { "[:" } else { "" },
            after.to_ascii_uppercase()
        );
    }

    upper
}

fn not(test: Action) -> Action {
    Action::Not(test.into())
}

impl Parser<'_> {
    fn offset(&self) -> usize {
        self.file.text().len() - self.rest.len()
    }

    fn error(&self, message: impl Into<String>) -> Diagnostic {
        self.file
            .place(
                self.offset()..self.offset() + self.rest.chars().next().map_or(0, char::len_utf8),
            )
            .error(message)
    }

    /// Passes blanks and the comments between the bytes 1 and 2.
    fn skip(&mut self) -> Result<()> {
        loop {
            self.rest = self.rest.trim_start_matches([' ', '\t']);
            let Some(comment) = self.rest.strip_prefix(char::from(COMMENT_OPEN)) else {
                return Ok(());
            };
            self.rest = comment
                .split_once(char::from(COMMENT_CLOSE))
                .ok_or_else(|| self.error("this comment is never closed"))?
                .1;
        }
    }

    fn advance(&mut self, length: usize) -> Result<()> {
        self.end = self.offset() + length;
        self.rest = &self.rest[length..];
        self.skip()
    }

    fn eat(&mut self, token: &str) -> Result<bool> {
        if self.rest.starts_with(token) {
            self.advance(token.len()).map(|()| true)
        } else {
            Ok(false)
        }
    }

    fn test(&mut self) -> Result<Action> {
        let mut test = self.atom()?;
        loop {
            test = match self.rest.chars().next() {
                Some(symbol @ ('&' | '|' | '^')) => {
                    let right = self.advance(1).and_then(|()| self.atom())?;
                    let (operator, right) = match symbol {
                        '&' => (Operator::And, right),
                        '|' => (Operator::Or, right),
                        _ => (Operator::Equ, not(right)),
                    };
                    Action::Join(operator, test.into(), right.into())
                }
                _ => return Ok(test),
            };
        }
    }

    fn atom(&mut self) -> Result<Action> {
        self.parts += 1;
        if self.parts > MAX_PARTS {
            return Err(self.error(format!(
                "this line has more than the limit of {MAX_PARTS} parts"
            )));
        } else if self.eat("<any>")? {
            return Ok(Action::Constant(true));
        } else if self.eat("~")? {
            return self.atom().map(not);
        } else if self.eat("(")? {
            let test = self.test()?;
            return if self.eat(")")? {
                Ok(test)
            } else {
                Err(self.error("syntax error: expected `)`"))
            };
        }

        self.label()
    }

    /// A label in quotes, or a regular expression in brackets.
    fn label(&mut self) -> Result<Action> {
        let rest = self.rest;
        let mut open = 0;
        let closes = |c: char| {
            open += i32::from(c == '[') - i32::from(c == ']');
            open == 0 || c == '\n'
        };
        let (end, closer) = match rest.chars().next() {
            Some('"') => (rest[1..].find(['"', '\n']).map(|at| at + 1), '"'),
            Some('[') => (rest.find(closes).filter(|&end| end > 1), ']'),
            _ => {
                return Err(self.error(
                    "syntax error: expected a \"label\", a [regular expression], `<any>`, `~` or \
                     `(`",
                ));
            }
        };
        let end = end.filter(|&end| rest[end..].starts_with(closer));
        let end = end.ok_or_else(|| {
            self.error(format!(
                "this has no closing `{closer}` on its line, or is empty"
            ))
        })?;

        let mut test_for = |text: &str| {
            if closer == '"' {
                Ok(self.tests.label(text))
            } else {
                self.tests.regex(text)
            }
        };

        let written = test_for(&rest[1..end]);
        let upper = (!self.keeps_case).then(|| test_for(&upper_case(&rest[1..end])));
        let written = Action::Test(written.map_err(|cause| self.error(cause))?);
        self.advance(end + 1)?;
        Ok(match upper {
            Some(Ok(upper)) => {
                Action::Join(Operator::Or, written.into(), Action::Test(upper).into())
            }
            _ => written,
        })
    }

    /// Each pattern of the file, with its `<deadlock>` line if it has one.
    fn patterns(&mut self) -> Result<Vec<(Vec<Group>, Option<Place>)>> {
        let file = self.file;
        let mut patterns: Vec<(Vec<Group>, Option<Place>)> = vec![Default::default()];
        while !self.rest.is_empty() {
            self.skip()?;
            let start = self.offset();
            let (groups, deadlock) = patterns.last_mut().expect("there is always one");
            if !self
                .rest
                .bytes()
                .next()
                .is_some_and(|first| LINE_STARTS.contains(&first))
            {
                self.rest = self.rest.trim_start_matches(|c| c != '\n');
            } else if self.eat("[]")? {
                patterns.push(Default::default());
            } else if deadlock.is_some() {
                return Err(
                    self.error("nothing can follow `<deadlock>`; put `[]` between patterns")
                );
            } else if self.eat("<deadlock>")? {
                *deadlock = Some(file.place(start..self.end));
            } else {
                let tests = self.line()?;
                let place = file.place(start..self.end);
                groups.extend(tests.into_iter().map(|(test, repeats)| Group {
                    test,
                    repeats,
                    place: place.clone(),
                }));
            }

            if !self.rest.is_empty() && !self.rest.starts_with('\n') {
                return Err(self.error("syntax error: expected the end of the line"));
            }
            self.rest = self.rest.get(1..).unwrap_or("");
        }

        patterns.retain(|(groups, deadlock)| !groups.is_empty() || deadlock.is_some());
        Ok(patterns)
    }

    /// A line's tests, each with whether it repeats.
    fn line(&mut self) -> Result<Vec<(Action, bool)>> {
        self.parts = 0;
        let kept = if self.eat("<while>")? {
            Some(self.test()?)
        } else {
            None
        };

        let awaited = if self.eat("<until>")? {
            Some(self.test()?)
        } else {
            None
        };
        Ok(match (kept, awaited) {
            (Some(kept), None) => vec![(kept, true)],
            (kept, Some(awaited)) => {
                let waiting = Action::Join(
                    Operator::And,
                    kept.unwrap_or(Action::Constant(true)).into(),
                    not(awaited.clone()).into(),
                );
                vec![(waiting, true), (awaited, false)]
            }
            (None, None) => match (self.test()?, self.eat("+")?) {
                (test, true) => vec![(test.clone(), false), (test, true)],
                (test, false) => vec![(test, self.eat("*")?)],
            },
        })
    }
}

impl Pattern {
    pub fn read(file: &Arc<SourceFile>, options: &EventOptions) -> Result<Self> {
        let mut parser = Parser {
            file,
            rest: file.text(),
            end: 0,
            keeps_case: options.keeps_case,
            parts: 0,
            tests: Tests::default(),
        };

        let patterns = parser.patterns()?;
        let count = patterns.len();
        let number = options.pattern.unwrap_or(1);
        let path = file.path.display();
        let Some((mut groups, deadlock)) = number
            .checked_sub(1)
            .and_then(|at| patterns.into_iter().nth(at))
        else {
            let error = Diagnostic::new(if count == 0 {
                format!("{path} holds no pattern")
            } else {
                format!("{path} has no pattern {number}")
            });
            return Err(error.help(
                "each line of a pattern is a test such as \"LABEL\", [regex] or <until> \"LABEL\"; \
                 `[]` separates patterns",
            ));
        };

        let places = groups
            .iter()
            .map(|group| &group.place.bytes)
            .chain(deadlock.iter().map(|place| &place.bytes));
        let place = file.place(
            places
                .cloned()
                .reduce(|first, last| first.start..last.end)
                .unwrap_or_default(),
        );
        // A star at the end matches at once.
        while deadlock.is_none() && groups.pop_if(|group| group.repeats).is_some() {}

        let note = (count > 1 && options.pattern.is_none()).then(|| {
            format!(
                "{path} has {count} patterns, and the first is searched for; choose with --pattern"
            )
        });
        Ok(Self {
            place,
            groups,
            deadlock,
            tests: parser.tests,
            note,
        })
    }

    pub fn judge(&self) -> Result<Searcher<'_>> {
        let classes = Classes::new(&self.tests).map_err(|cause| self.place.error(cause))?;
        Ok(Searcher {
            pattern: self,
            classes,
            group: None,
            found: None,
            nearest: None,
            longest: 0,
        })
    }
}

pub(super) struct Searcher<'p> {
    pattern: &'p Pattern,
    classes: Classes<'p>,
    /// The group that takes the next event, while this trace may still match.
    group: Option<usize>,
    found: Option<Point>,
    /// The furthest group that a trace has failed at, where, and whether by its end.
    nearest: Option<(usize, Point, bool)>,
    /// The most events that it took for a trace to fail.
    longest: u64,
}

impl Searcher<'_> {
    fn miss(&mut self, group: usize, stretch: &Stretch, count: usize, is_end: bool) {
        self.longest = self.longest.max(if is_end {
            Witness::WHOLE
        } else {
            stretch.before + count as u64
        });
        if self
            .nearest
            .as_ref()
            .is_none_or(|nearest| nearest.0 < group)
        {
            self.nearest = Some((group, stretch.point(count), is_end));
        }
    }
}

impl Judge for Searcher<'_> {
    fn take(&mut self, stretch: &Stretch) -> Result<()> {
        let Pattern {
            groups, deadlock, ..
        } = self.pattern;
        let resumed = if stretch.before == 0 {
            Some(0)
        } else {
            self.group
        };
        let (Some(mut group), None) = (resumed, &self.found) else {
            return Ok(());
        };
        self.group = None;

        for index in 0..=stretch.len() {
            if group == groups.len() && deadlock.is_none() {
                self.found = Some(stretch.point(index));
                return Ok(());
            } else if index == stretch.len() {
                break;
            } else if self.classes.is_overgrown() {
                self.classes.forget();
            }

            let class = self
                .classes
                .of(stretch.label(index))
                .map_err(|cause| stretch.error(index, cause))?;
            loop {
                match groups
                    .get(group)
                    .map(|group| (group.test.holds(self.classes.passed(class)), group.repeats))
                {
                    Some((false, true)) => group += 1,
                    Some((true, repeats)) => break group += usize::from(!repeats),
                    _ => {
                        self.miss(group, stretch, index + 1, false);
                        return Ok(());
                    }
                }
            }
        }

        match stretch
            .ends
            .then(|| groups[group..].iter().position(|group| !group.repeats))
        {
            None => self.group = Some(group),
            Some(None) => self.found = Some(stretch.point(stretch.len())),
            Some(Some(unmatched)) => self.miss(group + unmatched, stretch, stretch.len(), true),
        }
        Ok(())
    }

    fn is_settled(&self) -> bool {
        self.found.is_some()
    }

    fn verdicts(&mut self, has_ended: bool) -> Vec<EventVerdict> {
        let Pattern {
            place,
            groups,
            deadlock,
            ..
        } = self.pattern;
        let verdict = match (&self.found, &self.nearest) {
            (Some(point), _) => {
                let mut witness = Witness::of(point);
                witness.add(
                    point.trace,
                    if deadlock.is_some() {
                        Witness::WHOLE
                    } else {
                        0
                    },
                );
                let detail = format!(
                    "found in trace {}, up to its event {}",
                    point.trace, point.length
                );
                EventVerdict::new(place, true, detail, Some(point.clone()), witness)
            }
            (None, Some((group, point, is_end))) if has_ended => {
                let wanted = groups
                    .get(*group)
                    .map(|group| &group.place)
                    .or(deadlock.as_ref())
                    .unwrap_or(place);
                let text = &wanted.file.text()[wanted.bytes.clone()];
                let line = wanted.line();
                let how = if *is_end {
                    format!("ends after its event {}, before", point.length)
                } else {
                    format!("has its event {} in the place of", point.length)
                };

                let detail = format!(
                    "not found; trace {} comes nearest, and {how} `{text}` of line {line}",
                    point.trace
                );
                EventVerdict::new(
                    place,
                    false,
                    detail,
                    Some(point.clone()),
                    Witness {
                        others: self.longest,
                        ..Witness::default()
                    },
                )
            }
            _ => return Vec::new(),
        };
        vec![verdict]
    }
}
