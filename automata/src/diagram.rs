//! Boolean functions as binary decision diagrams, so that equal functions are equal numbers.

use indexmap::IndexSet;
use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Default)]
pub struct Guard(u32);

impl Guard {
    pub const NEVER: Guard = Guard(0);
    pub const ALWAYS: Guard = Guard(1);

    pub fn constant(self) -> Option<bool> {
        (self <= Guard::ALWAYS).then_some(self == Guard::ALWAYS)
    }
}

impl From<bool> for Guard {
    fn from(holds: bool) -> Self {
        Guard(holds.into())
    }
}

/// Variables are numbered, and the lowest is tested first.
#[derive(Clone)]
pub struct Diagrams {
    /// The variable, then the guard if it is clear and if it is set.
    nodes: IndexSet<(u32, Guard, Guard), FxBuildHasher>,
    choices: FxHashMap<(Guard, Guard, Guard), Guard>,
    work_limit: u64,
}

impl Default for Diagrams {
    fn default() -> Self {
        let nodes = [Guard::NEVER, Guard::ALWAYS]
            .into_iter()
            .map(|end| (u32::MAX, end, end))
            .collect();
        Self {
            nodes,
            choices: FxHashMap::default(),
            work_limit: u64::MAX,
        }
    }
}

impl Diagrams {
    pub fn work(&self) -> u64 {
        self.choices.len() as u64
    }

    /// Limits the work from now on. Once that is exhausted, no result means anything.
    pub fn allow(&mut self, work: u64) {
        self.work_limit = self.work().saturating_add(work);
    }

    pub fn is_exhausted(&self) -> bool {
        self.work() > self.work_limit
    }

    pub fn variable(&mut self, variable: u32) -> Guard {
        self.node(variable, Guard::NEVER, Guard::ALWAYS)
    }

    fn node(&mut self, variable: u32, clear: Guard, set: Guard) -> Guard {
        if clear == set {
            set
        } else {
            Guard(self.nodes.insert_full((variable, clear, set)).0 as u32)
        }
    }

    /// The first variable that a guard tests, then the guard if that is clear and if it is set.
    pub fn parts(&self, guard: Guard) -> (u32, Guard, Guard) {
        self.nodes[guard.0 as usize]
    }

    pub fn choose(&mut self, condition: Guard, then: Guard, otherwise: Guard) -> Guard {
        match (condition, then, otherwise) {
            (Guard::ALWAYS, ..) => return then,
            (Guard::NEVER, ..) => return otherwise,
            (_, Guard::ALWAYS, Guard::NEVER) => return condition,
            _ if then == otherwise || self.is_exhausted() => return then,
            key => {
                if let Some(&known) = self.choices.get(&key) {
                    return known;
                }
            }
        }

        let first = self
            .parts(condition)
            .0
            .min(self.parts(then).0)
            .min(self.parts(otherwise).0);

        let [a, b, c] = [condition, then, otherwise].map(|guard| match self.parts(guard) {
            (top, clear, set) if top == first => (clear, set),
            _ => (guard, guard),
        });
        let clear = self.choose(a.0, b.0, c.0);
        let set = self.choose(a.1, b.1, c.1);
        let result = self.node(first, clear, set);
        self.choices.insert((condition, then, otherwise), result);
        result
    }

    pub fn not(&mut self, guard: Guard) -> Guard {
        self.choose(guard, Guard::NEVER, Guard::ALWAYS)
    }

    pub fn and(&mut self, a: Guard, b: Guard) -> Guard {
        self.choose(a, b, Guard::NEVER)
    }

    pub fn or(&mut self, a: Guard, b: Guard) -> Guard {
        self.choose(a, Guard::ALWAYS, b)
    }

    /// The variables that a guard depends on, in order.
    pub fn variables(&self, guard: Guard) -> Vec<u32> {
        let mut seen = FxHashSet::default();
        let mut pending = vec![guard];
        while let Some(guard) = pending.pop() {
            if guard > Guard::ALWAYS && seen.insert(guard) {
                let (_, clear, set) = self.parts(guard);
                pending.extend([clear, set]);
            }
        }
        seen.into_iter()
            .map(|guard| self.parts(guard).0)
            .sorted()
            .dedup()
            .collect()
    }

    /// The guard with each variable for which `replace` answers put in its place, all at once.
    pub fn substitute(
        &mut self,
        guard: Guard,
        replace: &dyn Fn(u32) -> Option<Guard>,
        done: &mut FxHashMap<Guard, Guard>,
    ) -> Guard {
        if let Some(known) = guard
            .constant()
            .map(Guard::from)
            .or_else(|| done.get(&guard).copied())
        {
            return known;
        }

        let (variable, clear, set) = self.parts(guard);
        let result = match replace(variable).unwrap_or_else(|| self.variable(variable)) {
            Guard::NEVER => self.substitute(clear, replace, done),
            Guard::ALWAYS => self.substitute(set, replace, done),
            condition => {
                let clear = self.substitute(clear, replace, done);
                let set = self.substitute(set, replace, done);
                self.choose(condition, set, clear)
            }
        };
        done.insert(guard, result);
        result
    }

    /// Copies a guard from other diagrams.
    pub fn adopt(
        &mut self,
        other: &Self,
        guard: Guard,
        done: &mut FxHashMap<Guard, Guard>,
    ) -> Guard {
        if let Some(known) = guard
            .constant()
            .map(Guard::from)
            .or_else(|| done.get(&guard).copied())
        {
            return known;
        }
        let (variable, clear, set) = other.parts(guard);
        let clear = self.adopt(other, clear, done);
        let set = self.adopt(other, set, done);
        *done.entry(guard).or_insert(self.node(variable, clear, set))
    }
}
