//! The regular alternation-free mu-calculus, as CADP's EVALUATOR reads it.
//!
//! The usual algorithm works backwards from a trace's end, and needs the trace twice. But on a
//! line, the value of the formula is a Boolean function of the modalities `<a> F` and `[a] F` at
//! any later place, and one event turns that function into the next. Kept as a decision diagram,
//! equal functions are one state, so this is an automaton that is built as the trace needs it. The
//! modalities at the initial state, which all traces share, each run through every trace on their
//! own.

mod equations;
mod expand;
mod parser;
mod solve;

use std::path::PathBuf;
use std::sync::Arc;

use indexmap::IndexSet;
use itertools::Itertools;
use rtlmon_automata::diagram::{Diagrams, Exhausted, Guard};
use rtlmon_support::{Place, Result, SourceFile};
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::labels::{Classes, Tests};
use super::{EventVerdict, Judge, Point, Stretch, Witness};
use equations::System;
use solve::{Values, solve};

/// The most work that the formula itself, or one event, may take.
const MOST_WORK: u64 = 4_000_000;
/// The automaton starts afresh when it has gained this much.
const LARGEST_CACHE: u64 = 200_000;
const UNKNOWN: u32 = u32::MAX;
/// In a move: it ends what one of the initial modalities owes.
const ENDS_SOME: u32 = 1 << 31;

pub(super) struct Formula {
    place: Place,
    system: System,
    tests: Tests,
    diagrams: Diagrams,
    /// Each equation's value at a place, as a function of the modalities at that place.
    values: Values,
}

fn too_large(place: &Place) -> rtlmon_support::Diagnostic {
    place
        .error("the formula has more alternatives than can be followed")
        .help("check its parts one by one")
}

impl Formula {
    pub fn read(file: &Arc<SourceFile>, library_dirs: &[PathBuf]) -> Result<Self> {
        let (tokens, place) = expand::expand(file, library_dirs)?;
        let (formula, tests) = parser::parse(&tokens, &place)?;
        let system = System::new(&formula)?;
        let mut diagrams = Diagrams::default();
        let values = solve(&system, &mut diagrams.limited(MOST_WORK))
            .map_err(|Exhausted| too_large(&place))?;
        Ok(Self {
            place,
            system,
            tests,
            diagrams,
            values,
        })
    }

    pub fn judge(&self) -> Result<Checker<'_>> {
        let initial = |variable| Initial {
            variable,
            is_necessity: self.system.modality_of(variable).is_necessity,
            decided: None,
            longest: 0,
            last: None,
        };
        let mut checker = Checker {
            formula: self,
            classes: Classes::new(&self.tests).map_err(|cause| self.place.error(cause))?,
            diagrams: self.diagrams.clone(),
            initials: self
                .diagrams
                .variables(self.values[self.system.root])
                .into_iter()
                .map(initial)
                .collect(),
            states: IndexSet::default(),
            moves: Vec::new(),
            size: 0,
            start: 0,
            state: 0,
            settled: None,
        };
        checker.restart();
        Ok(checker)
    }
}

/// A modality at the initial state. One trace can make a possibility true, or a necessity false.
struct Initial {
    variable: u32,
    is_necessity: bool,
    /// Where a trace has done so, and whether by its end.
    decided: Option<(Point, bool)>,
    /// The most events that it took for another trace not to do so, and where that was.
    longest: u64,
    last: Option<(Point, bool)>,
}

impl Initial {
    fn value(&self) -> bool {
        self.is_necessity != self.decided.is_some()
    }
}

pub(super) struct Checker<'f> {
    formula: &'f Formula,
    classes: Classes<'f>,
    diagrams: Diagrams,
    initials: Vec<Initial>,
    /// What each initial modality still owes in this trace, for those that are open.
    states: IndexSet<Vec<(usize, Guard)>, FxBuildHasher>,
    /// By state, then by class.
    moves: Vec<Vec<u32>>,
    size: u64,
    start: u32,
    state: u32,
    settled: Option<bool>,
}

impl Checker<'_> {
    fn intern(&mut self, owed: Vec<(usize, Guard)>) -> u32 {
        self.size += owed.len() as u64;
        let state = self.states.insert_full(owed).0;
        self.moves.resize(self.states.len(), Vec::new());
        state as u32
    }

    /// The formula's value as a function of those initial modalities that `is_known` leaves out.
    fn given(&mut self, is_known: impl Fn(usize, &Initial) -> bool) -> Guard {
        let known = self
            .initials
            .iter()
            .enumerate()
            .filter(|(at, initial)| is_known(*at, initial));
        let known: FxHashMap<u32, Guard> = known
            .map(|(_, initial)| (initial.variable, initial.value().into()))
            .collect();

        self.diagrams
            .substitute(self.formula.values[self.formula.system.root], &|variable| {
                known.get(&variable).copied()
            })
    }

    /// Makes the state in which each trace begins, now that some initial modalities are decided.
    fn restart(&mut self) {
        let rest = self.given(|_, initial| initial.decided.is_some());
        self.settled = rest.constant();
        let matter = self.diagrams.variables(rest);
        let open = self
            .initials
            .iter()
            .enumerate()
            .filter(|(_, initial)| matter.binary_search(&initial.variable).is_ok());
        let owed = open
            .map(|(at, initial)| (at, self.diagrams.variable(initial.variable)))
            .collect();
        self.start = self.intern(owed);
    }

    fn forget(&mut self) {
        let old = std::mem::replace(&mut self.diagrams, self.formula.diagrams.clone());
        let mut copies = FxHashMap::default();
        let live = [self.start, self.state].map(|state| {
            self.states[state as usize]
                .iter()
                .map(|&(at, owed)| (at, self.diagrams.adopt(&old, owed, &mut copies)))
                .collect_vec()
        });
        self.states.clear();
        self.moves.clear();
        self.classes.forget();
        [self.start, self.state] = live.map(|owed| self.intern(owed));
        self.size = 0;
    }

    /// The move on the last of `count` events, or on the end if there is no class. It notes what
    /// that decides.
    #[cold]
    fn learn(&mut self, class: Option<u32>, stretch: &Stretch, count: usize) -> Result<u32> {
        let formula = self.formula;
        let passed = class.map(|class| self.classes.passed(class));
        let after = |variable| {
            let modality = formula.system.modality_of(variable);
            Some(
                if passed.is_some_and(|passed| modality.action.holds(passed)) {
                    formula.values[modality.target]
                } else {
                    modality.is_necessity.into()
                },
            )
        };

        let mut owed = self.states[self.state as usize].clone();
        let mut done = FxHashMap::default();
        let work = self.diagrams.work();
        let mut diagrams = self.diagrams.limited(MOST_WORK);
        for (_, owed) in &mut owed {
            *owed = diagrams
                .substitute(*owed, &after, &mut done)
                .map_err(|Exhausted| too_large(&formula.place))?;
        }

        self.size += self.diagrams.work() - work + 1;
        let mut decides = false;
        let is_end = class.is_none();
        for (at, value) in owed
            .iter()
            .filter_map(|&(at, owed)| Some((at, owed.constant()?)))
        {
            let initial = &mut self.initials[at];
            let length = if is_end {
                Witness::WHOLE
            } else {
                stretch.before + count as u64
            };
            if value != initial.is_necessity {
                initial.decided = Some((stretch.point(count), is_end));
                decides = true;
            } else if length > initial.longest {
                initial.longest = length;
                initial.last = Some((stretch.point(count), is_end));
            }
        }

        let ends_some = owed.iter().any(|(_, owed)| owed.constant().is_some());
        owed.retain(|(_, owed)| owed.constant().is_none());
        if decides {
            self.restart();
        }
        Ok(self.intern(owed) | if ends_some { ENDS_SOME } else { 0 })
    }

    /// Whether a move that ends some initial modalities without deciding them can add to what is
    /// known.
    fn is_news(&self, next: u32, length: u64) -> bool {
        let goes_on = |at: usize| {
            self.states[(next & !ENDS_SOME) as usize]
                .iter()
                .any(|other| other.0 == at)
        };
        self.states[self.state as usize]
            .iter()
            .any(|&(at, _)| length > self.initials[at].longest && !goes_on(at))
    }

    /// Column 0 is the trace's end.
    #[inline]
    fn step(&mut self, class: Option<u32>, stretch: &Stretch, count: usize) -> Result<()> {
        let row = self.state as usize;
        let column = class.map_or(0, |class| class as usize + 1);
        let mut next = self.moves[row].get(column).copied().unwrap_or(UNKNOWN);
        let length = class.map_or(Witness::WHOLE, |_| stretch.before + count as u64);
        if next >= ENDS_SOME && (next == UNKNOWN || self.is_news(next, length)) {
            next = self.learn(class, stretch, count)?;
            let moves = &mut self.moves[row];
            self.size += (column + 1).saturating_sub(moves.len()) as u64 / 16;
            moves.resize(moves.len().max(column + 1), UNKNOWN);
            moves[column] = next;
        }
        self.state = next & !ENDS_SOME;
        Ok(())
    }

    /// A least set of initial modalities whose values give the verdict. Those that need every trace
    /// go first.
    fn reasons(&mut self) -> Vec<usize> {
        let mut is_reason = vec![true; self.initials.len()];
        for at in (0..is_reason.len())
            .rev()
            .sorted_by_key(|&at| self.initials[at].decided.is_some())
        {
            is_reason[at] = false;
            is_reason[at] = self.given(|other, _| is_reason[other]).constant().is_none();
        }
        is_reason
            .into_iter()
            .positions(|is_reason| is_reason)
            .collect()
    }
}

impl Judge for Checker<'_> {
    fn take(&mut self, stretch: &Stretch) -> Result<()> {
        if stretch.before == 0 {
            self.state = self.start;
        }

        for index in 0..stretch.len() {
            if self.settled.is_some() || self.states[self.state as usize].is_empty() {
                return Ok(());
            } else if self.size > LARGEST_CACHE || self.classes.is_overgrown() {
                self.forget();
            }
            let class = self
                .classes
                .of(stretch.label(index))
                .map_err(|cause| stretch.error(index, cause))?;
            self.step(Some(class), stretch, index + 1)?;
        }

        if stretch.ends && self.settled.is_none() {
            self.step(None, stretch, stretch.len())
        } else {
            Ok(())
        }
    }

    fn is_settled(&self) -> bool {
        self.settled.is_some()
    }

    fn verdicts(&mut self, has_ended: bool) -> Vec<EventVerdict> {
        if !has_ended && self.settled.is_none() {
            return Vec::new();
        }

        let holds = self.given(|_, _| true) == Guard::ALWAYS;
        let reasons = self
            .reasons()
            .into_iter()
            .map(|at| &self.initials[at])
            .collect_vec();

        let decided = reasons
            .iter()
            .filter_map(|initial| initial.decided.as_ref())
            .max_by_key(|(point, _)| (point.trace, point.length));
        let furthest = reasons
            .iter()
            .max_by_key(|initial| initial.longest)
            .and_then(|initial| initial.last.as_ref())
            .filter(|_| !holds);

        let place = |(point, is_end): &(Point, bool)| match is_end {
            true => format!(
                "the end of trace {}, after its event {}",
                point.trace, point.length
            ),
            false => format!("event {} of trace {}", point.length, point.trace),
        };
        let detail = match (decided, furthest) {
            (Some(decided), _) => format!(
                "{} at {}",
                if holds { "holds" } else { "fails" },
                place(decided)
            ),
            (None, Some(furthest)) => {
                format!(
                    "no trace has what it asks for; the furthest that one gets is {}",
                    place(furthest)
                )
            }
            (None, None) if holds => "no trace breaks it".to_owned(),
            (None, None) => "it is false of any trace".to_owned(),
        };
        vec![EventVerdict::new(
            &self.formula.place,
            holds,
            detail,
            decided.or(furthest).map(|(point, _)| point.clone()),
            witness(&reasons),
        )]
    }
}

/// How much of the traces it takes to show the values of these modalities.
fn witness(reasons: &[&Initial]) -> Witness {
    let mut witness = Witness::default();
    for initial in reasons {
        match &initial.decided {
            Some((point, is_end)) => witness.add(
                point.trace,
                if *is_end {
                    Witness::WHOLE
                } else {
                    point.length
                },
            ),
            None => witness.others = witness.others.max(initial.longest),
        }
    }
    witness
}
