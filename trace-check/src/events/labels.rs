//! Tests on labels, and the classes of labels that pass the same ones.

use indexmap::IndexSet;
use itertools::Itertools;
use regex_automata::hybrid::dfa::{Cache, DFA};
use regex_automata::{Anchored, Input, MatchKind, nfa::thompson};
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

/// Caches stop growing at this many entries, so memory does not grow with the trace.
const LARGEST_CACHE: usize = 1 << 14;
const LONGEST_CACHED_LABEL: usize = 512;
const LARGEST_AUTOMATON: usize = 16 << 20;
/// A full cache starts afresh after this many misses, in case other labels have become the common
/// ones.
const MISSES_BORNE: usize = 1 << 20;

#[derive(Debug, Clone, Copy)]
pub(super) enum Operator {
    Equ,
    Implies,
    Or,
    And,
}

/// A condition on one label.
#[derive(Debug, Clone)]
pub(super) enum Action {
    Constant(bool),
    Test(u32),
    Not(Box<Action>),
    Join(Operator, Box<Action>, Box<Action>),
}

impl Action {
    /// `passed` is the sorted tests of a class.
    pub fn holds(&self, passed: &[u32]) -> bool {
        match self {
            Action::Constant(holds) => *holds,
            Action::Test(test) => passed.binary_search(test).is_ok(),
            Action::Not(inner) => !inner.holds(passed),
            Action::Join(Operator::Equ, left, right) => left.holds(passed) == right.holds(passed),
            Action::Join(Operator::Implies, left, right) => {
                !left.holds(passed) || right.holds(passed)
            }
            Action::Join(Operator::Or, left, right) => left.holds(passed) || right.holds(passed),
            Action::Join(Operator::And, left, right) => left.holds(passed) && right.holds(passed),
        }
    }
}

/// A Unix basic regular expression, which must match a whole label, in the syntax of the regex
/// crates.
fn translate(basic: &str) -> String {
    let mut modern = String::new();
    let mut chars = basic.chars().peekable();
    while let Some(c) = chars.next() {
        match c {
            '\\' => match chars.next() {
                Some(c @ ('(' | ')' | '{' | '}' | '|' | '+' | '?')) => modern.push(c),
                Some(digit @ '1'..='9') => modern += &format!("\\{digit}"),
                other => modern += &fancy_regex::escape(&other.unwrap_or('\\').to_string()),
            },
            '[' => {
                modern.push('[');
                modern.extend(chars.next_if_eq(&'^'));
                modern.extend(chars.next_if_eq(&']').map(|_| "\\]"));

                while let Some(member) = chars.next() {
                    if member == '[' && chars.peek() == Some(&':') {
                        modern += &format!(
                            "[{}]",
                            chars.by_ref().take_while(|&c| c != ']').collect::<String>()
                        );
                        continue;
                    }

                    modern.extend(
                        "\\[&~"
                            .contains(member)
                            .then_some('\\')
                            .into_iter()
                            .chain([member]),
                    );
                    if member == ']' {
                        break;
                    }
                }
            }
            '*' if modern.is_empty() || modern.ends_with('(') && !modern.ends_with("\\(") => {
                modern += "\\*"
            }
            '^' if modern.is_empty() => {}
            '$' if chars.peek().is_none() => {}
            '(' | ')' | '{' | '}' | '|' | '+' | '?' | '^' | '$' => modern += &format!("\\{c}"),
            _ => modern.push(c),
        }
    }

    format!("^(?:{modern})$")
}

#[derive(Default)]
pub(super) struct Tests {
    /// Each as it is written, with whether it is a regular expression.
    written: IndexSet<(String, bool)>,
    literals: FxHashMap<Vec<u8>, u32>,
    regular: Vec<(u32, String)>,
    /// Those with back-references, which no automaton can match.
    irregular: Vec<(u32, fancy_regex::Regex)>,
}

impl Tests {
    pub fn count(&self) -> u32 {
        self.written.len() as u32
    }

    pub fn label(&mut self, label: &str) -> u32 {
        let test = self.written.insert_full((label.to_owned(), false)).0 as u32;
        self.literals.insert(label.into(), test);
        test
    }

    pub fn regex(&mut self, basic: &str) -> Result<u32, String> {
        let (test, is_new) = self.written.insert_full((basic.to_owned(), true));
        let test = test as u32;
        let modern = translate(basic);
        if is_new && regex_automata::util::syntax::parse(&modern).is_ok() {
            self.regular.push((test, modern));
        } else if is_new {
            let invalid = |cause| format!("this is not a valid regular expression: {cause}");
            self.irregular
                .push((test, fancy_regex::Regex::new(&modern).map_err(invalid)?));
        }
        Ok(test)
    }
}

/// Inline, because `memcmp` is very slow on the dangling pointer of an empty `Vec`.
type Passed = SmallVec<[u32; 4]>;

/// Labels that pass the same tests are one class.
pub(super) struct Classes<'t> {
    tests: &'t Tests,
    /// All regular tests as one automaton, so a label is read once however many there are.
    automaton: DFA,
    cache: Cache,
    passed: Passed,
    classes: IndexSet<Passed, FxBuildHasher>,
    known: FxHashMap<Vec<u8>, u32>,
    misses: usize,
}

impl<'t> Classes<'t> {
    pub fn new(tests: &'t Tests) -> Result<Self, String> {
        let patterns = tests.regular.iter().map(|test| &test.1).collect_vec();
        let mut builder = DFA::builder();
        builder.configure(
            DFA::config()
                .match_kind(MatchKind::All)
                .skip_cache_capacity_check(true),
        );
        builder.thompson(thompson::Config::new().nfa_size_limit(Some(LARGEST_AUTOMATON)));

        let automaton = builder
            .build_many(&patterns)
            .map_err(|_| "its regular expressions are too large")?;
        let cache = automaton.create_cache();
        let (passed, classes, known) = Default::default();
        Ok(Self {
            tests,
            automaton,
            cache,
            passed,
            classes,
            known,
            misses: 0,
        })
    }

    pub fn passed(&self, class: u32) -> &[u32] {
        &self.classes[class as usize]
    }

    /// Whether there are so many classes that they should be forgotten.
    pub fn is_overgrown(&self) -> bool {
        self.classes.len() > LARGEST_CACHE + self.tests.written.len()
    }

    pub fn forget(&mut self) {
        self.classes.clear();
        self.known.clear();
    }

    #[inline]
    pub fn of(&mut self, label: &[u8]) -> Result<u32, String> {
        match self.known.get(label) {
            Some(&class) => Ok(class),
            None => self.classify(label),
        }
    }

    /// It steps the automaton itself, since setting up a search takes longer than reading most
    /// labels.
    fn match_regular(&mut self, label: &[u8]) -> Option<()> {
        let automaton = &self.automaton;
        let cache = &mut self.cache;
        let mut state = automaton
            .start_state_forward(cache, &Input::new(label).anchored(Anchored::Yes))
            .ok()?;
        for &byte in label {
            state = automaton.next_state(cache, state, byte).ok()?;
            if state.is_dead() {
                return Some(());
            }
        }

        state = automaton.next_eoi_state(cache, state).ok()?;
        let matches = 0..if state.is_match() {
            automaton.match_len(cache, state)
        } else {
            0
        };
        self.passed.extend(
            matches.map(|at| {
                self.tests.regular[automaton.match_pattern(cache, state, at).as_usize()].0
            }),
        );
        Some(())
    }

    fn classify(&mut self, label: &[u8]) -> Result<u32, String> {
        let Tests {
            literals,
            regular,
            irregular,
            ..
        } = self.tests;

        let text =
            str::from_utf8(label).map_or_else(|_| String::from_utf8_lossy(label), Into::into);
        self.passed.clear();
        self.passed.extend(literals.get(text.as_bytes()).copied());
        if !regular.is_empty() {
            self.match_regular(text.as_bytes())
                .ok_or("the regular expressions are too large for this label")?;
        }

        for (test, regex) in irregular {
            let fits = regex
                .is_match(&text)
                .map_err(|cause| format!("a back-reference takes too long to match: {cause}"))?;
            self.passed.extend(fits.then_some(*test));
        }

        self.passed.sort_unstable();
        let class = self
            .classes
            .get_index_of(&self.passed)
            .unwrap_or_else(|| self.classes.insert_full(self.passed.clone()).0)
            as u32;

        self.misses += 1;
        if self.misses > MISSES_BORNE {
            self.known.clear();
            self.misses = 0;
        }
        if self.known.len() < LARGEST_CACHE && label.len() <= LONGEST_CACHED_LABEL {
            self.known.insert(label.to_vec(), class);
        }
        Ok(class)
    }
}
