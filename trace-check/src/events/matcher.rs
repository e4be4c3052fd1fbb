//! Runs a regular formula along a trace, as an automaton that is made deterministic as the trace needs.

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::formula::{Formula, Pattern, Test};

/// Caches start afresh at this many entries, so memory does not grow with the trace.
const LARGEST_CACHE: usize = 1 << 15;
const LONGEST_CACHED_LABEL: usize = 512;

/// Labels that pass the same tests are one class.
pub(super) struct Classes<'f> {
    tests: &'f [Test],
    results: IndexSet<Vec<bool>, FxBuildHasher>,
    known: FxHashMap<Vec<u8>, usize>,
}

impl<'f> Classes<'f> {
    pub fn new(tests: &'f [Test]) -> Self {
        Self { tests, results: IndexSet::default(), known: FxHashMap::default() }
    }

    pub fn of(&mut self, label: &[u8]) -> Result<usize, Box<fancy_regex::Error>> {
        if let Some(&class) = self.known.get(label) {
            return Ok(class);
        }
        let text = String::from_utf8_lossy(label);
        let passes = |test: &Test| match test {
            Test::Equals(wanted) => Ok(*wanted == text),
            Test::Fits(regex) => regex.is_match(&text).map_err(Box::new),
        };
        let class = self.results.insert_full(self.tests.iter().map(passes).collect::<Result<_, _>>()?).0;
        if self.known.len() >= LARGEST_CACHE {
            self.known.clear();
        }
        self.known.extend((label.len() <= LONGEST_CACHED_LABEL).then(|| (label.to_vec(), class)));
        Ok(class)
    }
}

enum Node<'f> {
    Matched,
    Read(&'f Formula, usize),
    Fork(usize, usize),
}

pub(super) struct Matcher<'f> {
    nodes: Vec<Node<'f>>,
    /// The sets of nodes met so far. The first is the start.
    sets: IndexSet<Vec<usize>, FxBuildHasher>,
    moves: FxHashMap<(usize, usize), usize>,
    current: usize,
}

impl<'f> Matcher<'f> {
    pub fn new(pattern: &'f Pattern) -> Self {
        let mut this =
            Self { nodes: vec![Node::Matched], sets: IndexSet::default(), moves: FxHashMap::default(), current: 0 };
        let start = this.add(pattern, 0);
        this.sets.insert(this.closure(vec![start]));
        this
    }

    /// The node at which the pattern starts, given the node that follows it.
    fn add(&mut self, pattern: &'f Pattern, next: usize) -> usize {
        let node = match pattern {
            Pattern::Nil => return next,
            Pattern::Action(action) => Node::Read(action, next),
            Pattern::Then(first, second) => {
                let second = self.add(second, next);
                return self.add(first, second);
            }
            Pattern::Either(left, right) => Node::Fork(self.add(left, next), self.add(right, next)),
            Pattern::Plus(body) => {
                let again = self.nodes.len();
                self.nodes.push(Node::Matched);
                let start = self.add(body, again);
                self.nodes[again] = Node::Fork(start, next);
                return start;
            }
        };
        self.nodes.push(node);
        self.nodes.len() - 1
    }

    fn closure(&self, mut pending: Vec<usize>) -> Vec<usize> {
        let mut is_in = vec![false; self.nodes.len()];
        while let Some(node) = pending.pop() {
            if let (false, Node::Fork(left, right)) = (std::mem::replace(&mut is_in[node], true), &self.nodes[node]) {
                pending.extend([left, right]);
            }
        }
        (0..is_in.len()).filter(|&node| is_in[node]).collect()
    }

    pub fn restart(&mut self) {
        self.current = 0;
    }

    pub fn has_matched(&self) -> bool {
        self.sets[self.current].first() == Some(&0)
    }

    pub fn step(&mut self, class: usize, classes: &Classes) {
        if let Some(&next) = self.moves.get(&(self.current, class)) {
            self.current = next;
            return;
        }
        let reads = |&node: &usize| match self.nodes[node] {
            Node::Read(action, next) => action.decide(&|test| classes.results[class][test]).0.then_some(next),
            _ => None,
        };
        let set = self.closure(self.sets[self.current].iter().filter_map(reads).collect());
        let is_full = self.moves.len() >= LARGEST_CACHE;
        if is_full {
            self.moves.clear();
            self.sets.truncate(1);
        }
        let next = self.sets.insert_full(set).0;
        self.moves.extend((!is_full).then_some(((self.current, class), next)));
        self.current = next;
    }
}
