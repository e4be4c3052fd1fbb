//! Boolean functions as binary decision diagrams, so that equal functions are equal numbers.
//!
//! A diagram can grow exponentially within one operation. Where the user's input decides its size,
//! work through [`Diagrams::limited`], whose operations end with [`Exhausted`]. The operations of
//! [`Diagrams`] itself have no limit, and always give the exact result.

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
        }
    }
}

impl Diagrams {
    /// A measure of the time and the memory spent so far.
    pub fn work(&self) -> u64 {
        self.choices.len() as u64
    }

    /// The same diagrams, for operations that may take `work` more steps in all.
    pub fn limited(&mut self, work: u64) -> Limited<'_> {
        Limited {
            limit: self.work().saturating_add(work),
            diagrams: self,
        }
    }

    fn unlimited(
        &mut self,
        operation: impl FnOnce(&mut Limited) -> Result<Guard, Exhausted>,
    ) -> Guard {
        operation(&mut self.limited(u64::MAX)).expect("memory ends before such a limit")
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

    /// If-then-else.
    pub fn choose(&mut self, condition: Guard, then: Guard, otherwise: Guard) -> Guard {
        self.unlimited(|diagrams| diagrams.choose(condition, then, otherwise))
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

    /// [`Limited::substitute`], with no limit.
    pub fn substitute(&mut self, guard: Guard, replace: &dyn Fn(u32) -> Option<Guard>) -> Guard {
        self.unlimited(|diagrams| diagrams.substitute(guard, replace, &mut FxHashMap::default()))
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

/// An operation has gone past its limit of work. The diagrams that exist stay valid.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Exhausted;

/// Operations on [`Diagrams`] that share one limit of work.
pub struct Limited<'d> {
    diagrams: &'d mut Diagrams,
    limit: u64,
}

impl Limited<'_> {
    pub fn variable(&mut self, variable: u32) -> Guard {
        self.diagrams.variable(variable)
    }

    /// If-then-else, by Shannon expansion on the first variable that any operand tests.
    pub fn choose(
        &mut self,
        condition: Guard,
        then: Guard,
        otherwise: Guard,
    ) -> Result<Guard, Exhausted> {
        let key = (condition, then, otherwise);
        match key {
            (Guard::ALWAYS, ..) => return Ok(then),
            (Guard::NEVER, ..) => return Ok(otherwise),
            (_, Guard::ALWAYS, Guard::NEVER) => return Ok(condition),
            _ if then == otherwise => return Ok(then),
            _ => {}
        }
        if let Some(&known) = self.diagrams.choices.get(&key) {
            return Ok(known);
        }

        let top = |guard| self.diagrams.parts(guard).0;
        let first = top(condition).min(top(then)).min(top(otherwise));
        let [a, b, c] =
            [condition, then, otherwise].map(|guard| match self.diagrams.parts(guard) {
                (top, clear, set) if top == first => (clear, set),
                _ => (guard, guard),
            });
        let clear = self.choose(a.0, b.0, c.0)?;
        let set = self.choose(a.1, b.1, c.1)?;
        if self.diagrams.work() >= self.limit {
            return Err(Exhausted);
        }

        let result = self.diagrams.node(first, clear, set);
        self.diagrams.choices.insert(key, result);
        Ok(result)
    }

    pub fn not(&mut self, guard: Guard) -> Result<Guard, Exhausted> {
        self.choose(guard, Guard::NEVER, Guard::ALWAYS)
    }

    pub fn and(&mut self, a: Guard, b: Guard) -> Result<Guard, Exhausted> {
        self.choose(a, b, Guard::NEVER)
    }

    pub fn or(&mut self, a: Guard, b: Guard) -> Result<Guard, Exhausted> {
        self.choose(a, Guard::ALWAYS, b)
    }

    /// The guard with each variable for which `replace` answers put in its place, all at once.
    pub fn substitute(
        &mut self,
        guard: Guard,
        replace: &dyn Fn(u32) -> Option<Guard>,
        done: &mut FxHashMap<Guard, Guard>,
    ) -> Result<Guard, Exhausted> {
        if let Some(known) = guard
            .constant()
            .map(Guard::from)
            .or_else(|| done.get(&guard).copied())
        {
            return Ok(known);
        }

        let (variable, clear, set) = self.diagrams.parts(guard);
        let result = match replace(variable).unwrap_or_else(|| self.variable(variable)) {
            Guard::NEVER => self.substitute(clear, replace, done)?,
            Guard::ALWAYS => self.substitute(set, replace, done)?,
            condition => {
                let clear = self.substitute(clear, replace, done)?;
                let set = self.substitute(set, replace, done)?;
                self.choose(condition, set, clear)?
            }
        };
        done.insert(guard, result);
        Ok(result)
    }
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;
    use rand::seq::IndexedRandom;
    use rand_xoshiro::Xoshiro256PlusPlus;

    use super::*;

    /// A truth table over six variables is one word.
    const VARIABLES: u32 = 6;

    fn tabulate(holds: impl Fn(u32) -> bool) -> u64 {
        (0..64).map(|row| u64::from(holds(row)) << row).sum()
    }

    fn table_of(diagrams: &Diagrams, root: Guard) -> u64 {
        tabulate(|row| {
            let mut guard = root;
            while guard.constant().is_none() {
                let (variable, clear, set) = diagrams.parts(guard);
                guard = if row >> variable & 1 == 1 { set } else { clear };
            }
            guard == Guard::ALWAYS
        })
    }

    /// Each guard with its truth table, which is computed on words. The variables come first.
    fn random_functions(diagrams: &mut Diagrams) -> Vec<(Guard, u64)> {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
        let mut all = (0..VARIABLES)
            .map(|variable| {
                (
                    diagrams.variable(variable),
                    tabulate(|row| row >> variable & 1 == 1),
                )
            })
            .collect_vec();
        for _ in 0..200 {
            let [a, b, c] = [(); 3].map(|()| *all.choose(&mut random).unwrap());
            all.extend([
                (diagrams.not(a.0), !a.1),
                (diagrams.and(a.0, b.0), a.1 & b.1),
                (diagrams.or(b.0, c.0), b.1 | c.1),
                (diagrams.choose(a.0, b.0, c.0), a.1 & b.1 | !a.1 & c.1),
            ]);
        }
        all
    }

    #[test]
    fn equal_truth_tables_are_equal_guards() {
        let mut diagrams = Diagrams::default();
        let mut by_table = FxHashMap::default();
        for (guard, table) in random_functions(&mut diagrams) {
            assert_eq!(table_of(&diagrams, guard), table);
            assert_eq!(*by_table.entry(table).or_insert(guard), guard);
        }
    }

    #[test]
    fn a_guard_tests_only_what_it_depends_on() {
        let mut diagrams = Diagrams::default();
        for (guard, table) in random_functions(&mut diagrams) {
            let flipped = |variable: u32| tabulate(|row| table >> (row ^ 1 << variable) & 1 == 1);
            let support = (0..VARIABLES).filter(|&variable| flipped(variable) != table);
            assert_eq!(diagrams.variables(guard), support.collect_vec());
        }
    }

    #[test]
    fn substitution_is_simultaneous_and_survives_adoption() {
        let mut diagrams = Diagrams::default();
        let mut other = Diagrams::default();
        let functions = random_functions(&mut diagrams);
        for (&(guard, table), first, second) in functions.iter().tuple_windows() {
            let replace = |variable| [first.0, second.0].get(variable as usize).copied();
            let result = diagrams.substitute(guard, &replace);
            let expected = tabulate(|row| {
                let low = (first.1 >> row & 1) | (second.1 >> row & 1) << 1;
                table >> (u64::from(row) & !3 | low) & 1 == 1
            });
            let copy = other.adopt(&diagrams, result, &mut FxHashMap::default());
            assert_eq!(table_of(&other, copy), expected);
        }
    }

    /// This order of variables makes the diagram exponential.
    fn any_pair(diagrams: &mut Limited, pairs: u32) -> Result<Guard, Exhausted> {
        (0..pairs).try_fold(Guard::NEVER, |any, pair| {
            let [a, b] = [pair, pairs + pair].map(|variable| diagrams.variable(variable));
            let both = diagrams.and(a, b)?;
            diagrams.or(any, both)
        })
    }

    #[test]
    fn exhaustion_is_an_error_and_spoils_nothing() {
        let mut diagrams = Diagrams::default();
        assert_eq!(any_pair(&mut diagrams.limited(1_000), 40), Err(Exhausted));
        assert_eq!(diagrams.work(), 1_000);

        assert_eq!(any_pair(&mut diagrams.limited(4), 3), Err(Exhausted));
        let guard = any_pair(&mut diagrams.limited(100), 3).unwrap();
        assert_eq!(
            table_of(&diagrams, guard),
            tabulate(|row| row & row >> 3 != 0)
        );
    }
}
