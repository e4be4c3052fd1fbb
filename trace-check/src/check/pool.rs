//! Attempts that hold values, and only wait.
//!
//! Each attempt of `(v, x = d) |-> ##[1:$] o == x` is in the same state, with its own `x`. Stepping
//! each on every tick takes time in the square of their number. Yet all whose `x` is not `o` do the
//! same, which is to wait on. So a pool files them by `x`, steps one for all, and wakes only those
//! that `o` finds. Where the attempts of a pool could differ in any other way, it wakes them all.

use std::cmp::Reverse;
use std::collections::{BTreeMap, VecDeque};

use indexmap::IndexMap;
use rtlmon_automata::{State, TooLarge, Transition};
use rtlmon_frontend::{Expr, Value};
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::evaluate::{Context, Values};
use super::lookup::{key_for, sought_by};
use super::transitions::Transitions;

/// After a pool has had to wake all, none is filled for this many ticks. That bounds the time that
/// is lost on attempts which cannot be pooled.
const PAUSE: u32 = 32;

/// An attempt that holds values, with the cycle on which it began.
pub(super) type Token = ((State, Values), u64);

/// The attempts with one key that have counted equally far.
struct Cohort {
    /// The pool's age at which they would have been in its first state.
    arrival: i64,
    /// The oldest start for each set of values.
    starts: IndexMap<Values, u64, FxBuildHasher>,
}

/// The attempts with one key, the earliest arrival first.
type Bucket = VecDeque<Cohort>;

/// The state of a pool's attempts, or the run of states that they count through.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Home {
    first: State,
    count: Option<Count>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Count {
    /// The state after the first.
    second: State,
    /// How far a count may exceed the first's.
    span: u32,
}

struct Pool {
    home: Home,
    /// The state in which it was made. One that does not count may move on as a whole.
    origin: State,
    /// What the attempts are filed by: an expression of their values alone.
    key: Option<Expr>,
    /// How far all have counted since the pool was made.
    age: i64,
    buckets: IndexMap<Option<Value>, Bucket, FxBuildHasher>,
    /// The keys of the attempts of each age. Some may have been woken since.
    arrivals: BTreeMap<i64, Vec<Option<Value>>>,
}

#[derive(Default)]
pub(super) struct Pools {
    pools: Vec<Pool>,
    /// For each state that has been looked at, its pool if it counts, and how far it has counted.
    counted: FxHashMap<State, Option<(Home, u32)>>,
    /// The key that has served the pool of each origin.
    keys: FxHashMap<State, Expr>,
    pause: u32,
    /// Whether an attempt has got past its antecedents while it was in a pool.
    pub has_engaged: bool,
}

impl Pools {
    pub fn is_empty(&self) -> bool {
        self.pools.is_empty()
    }

    pub fn clear(&mut self) {
        self.pools.clear();
    }

    /// Takes in an attempt whose state may be one of waiting, or else gives it back.
    pub fn admit(
        &mut self,
        token: Token,
        transitions: &mut Transitions,
        context: &mut Context,
    ) -> Option<Token> {
        let ((state, values), _) = &token;
        if self.pause > 0 {
            return Some(token);
        }
        let Some((home, position)) = self.home_of(*state, transitions) else {
            return Some(token);
        };

        let place = self.pools.iter().position(|pool| pool.home == home);
        let key = match place {
            Some(place) => self.pools[place].key,
            None => self.keys.get(&home.first).copied(),
        };

        // An unknown key is neither equal nor unequal to what is sought.
        context.enter_attempt(values);
        let filed_as = key.map(|key| context.value(key));
        if filed_as.as_ref().is_some_and(|value| !value.is_known()) {
            return Some(token);
        }

        let ((_, values), start) = token;
        let place = place.unwrap_or_else(|| {
            self.pools.push(Pool::new(home, key));
            self.pools.len() - 1
        });
        self.pools[place].insert(filed_as, position, values, start);
        None
    }

    fn home_of(&mut self, state: State, transitions: &mut Transitions) -> Option<(Home, u32)> {
        if transitions.loops(state) {
            return Some((
                Home {
                    first: state,
                    count: None,
                },
                0,
            ));
        }

        let automaton = &mut transitions.automaton;
        *self.counted.entry(state).or_insert_with(|| {
            let counted = automaton.counted_with_values(state)?;
            let position = counted.count - counted.first;
            let count = Count {
                second: automaton.shifted(state, 1 - i64::from(position)),
                span: counted.last - counted.first,
            };
            let first = automaton.shifted(state, -i64::from(position));
            Some((
                Home {
                    first,
                    count: Some(count),
                },
                position,
            ))
        })
    }

    /// Passes a tick for the attempts that only wait on it, and gives the others, yet to be
    /// stepped.
    pub fn tick(
        &mut self,
        transitions: &mut Transitions,
        context: &mut Context,
    ) -> Result<Vec<Token>, TooLarge> {
        self.pause = self.pause.saturating_sub(1);
        let mut woken = Vec::new();

        // Of pools that have come to one state, the largest stays. The others join it later.
        self.pools
            .sort_by_key(|pool| (pool.home, Reverse(pool.buckets.len())));
        for same in self.pools.chunk_by_mut(|a, b| a.home == b.home) {
            same[1..]
                .iter_mut()
                .for_each(|pool| pool.wake_all(transitions, &mut woken));
        }

        for pool in &mut self.pools {
            pool.wake_overdue(transitions, &mut woken);
            match pool.wait(transitions, context, &mut woken)? {
                Waited::All { engages } => {
                    self.has_engaged |= engages;
                    continue;
                }
                Waited::ToldApartBy(term) => {
                    let key = key_for(term, context);
                    self.keys.extend(key.map(|key| (pool.origin, key)));
                    if pool.key.is_some() || key.is_none() {
                        self.pause = PAUSE;
                    }
                }
                Waited::Not => self.pause = PAUSE,
            }
            pool.wake_all(transitions, &mut woken);
        }

        self.pools.retain(|pool| !pool.buckets.is_empty());
        Ok(woken)
    }

    /// Gives every attempt back, and forgets all states, which may then get new numbers.
    pub fn dissolve(&mut self, transitions: &mut Transitions) -> Vec<Token> {
        let mut woken = Vec::new();
        for mut pool in self.pools.drain(..) {
            pool.wake_all(transitions, &mut woken);
        }

        self.counted.clear();
        self.keys.clear();
        woken
    }
}

enum Waited {
    /// All that are left in the pool have.
    All { engages: bool },
    /// The key does not decide this term.
    ToldApartBy(Expr),
    /// They end, or their values change.
    Not,
}

impl Pool {
    fn new(home: Home, key: Option<Expr>) -> Self {
        Self {
            home,
            origin: home.first,
            key,
            age: 0,
            buckets: IndexMap::default(),
            arrivals: BTreeMap::new(),
        }
    }

    fn insert(&mut self, key: Option<Value>, position: u32, values: Values, start: u64) {
        let arrival = self.age - i64::from(position);
        if self.home.count.is_some() {
            self.arrivals.entry(arrival).or_default().push(key.clone());
        }

        let bucket = self
            .buckets
            .entry(key)
            .or_insert_with(|| Bucket::with_capacity(1));
        let place = bucket.partition_point(|cohort| cohort.arrival < arrival);
        if bucket
            .get(place)
            .is_none_or(|cohort| cohort.arrival != arrival)
        {
            let starts = IndexMap::with_capacity_and_hasher(1, FxBuildHasher);
            bucket.insert(place, Cohort { arrival, starts });
        }

        let oldest = bucket[place].starts.entry(values).or_insert(start);
        *oldest = start.min(*oldest);
    }

    /// Wakes the attempts that this tick's terms find, and has the others wait.
    fn wait(
        &mut self,
        transitions: &mut Transitions,
        context: &mut Context,
        woken: &mut Vec<Token>,
    ) -> Result<Waited, TooLarge> {
        'choose: while let Some((key, bucket)) = self.buckets.first() {
            let key = key.clone();
            let mut attempts = bucket[0].starts.keys();
            context.enter_attempt(attempts.next().expect("no cohort is empty"));
            let index = transitions.step(self.home.first, context)?;

            for term in transitions.asked(self.home.first, context).0 {
                let Some(sought) = sought_by(term, self.key, context) else {
                    return Ok(Waited::ToldApartBy(term));
                };
                for value in sought {
                    let found = self.buckets.swap_remove(&Some(value));
                    self.wake(found.unwrap_or_default(), transitions, woken);
                }

                // One that has been found itself does not speak for the rest.
                if !self.buckets.contains_key(&key) {
                    continue 'choose;
                }
            }

            return Ok(self.follow(&transitions.steps[index]));
        }

        Ok(Waited::All { engages: false })
    }

    /// Takes the step for all attempts at once, if it leaves them their values and nothing else.
    fn follow(&mut self, step: &Transition) -> Waited {
        let [next] = &step.next[..] else {
            return Waited::Not;
        };
        if step.fires || next.loads.iter().any(|(holder, value)| holder != value) {
            return Waited::Not;
        }

        match self.home.count {
            None => self.home.first = next.state,
            Some(count) if count.second == next.state => self.age += 1,
            Some(_) => return Waited::Not,
        }
        Waited::All {
            engages: step.engages,
        }
    }

    /// Wakes the attempts that have counted past the pool's last state.
    fn wake_overdue(&mut self, transitions: &mut Transitions, woken: &mut Vec<Token>) {
        let Some(Count { span, .. }) = self.home.count else {
            return;
        };

        while let Some(oldest) = self.arrivals.first_entry()
            && self.age - oldest.key() > span.into()
        {
            let (arrival, keys) = oldest.remove_entry();
            for key in keys {
                let Some(bucket) = self.buckets.get_mut(&key) else {
                    continue;
                };

                let is_overdue = bucket[0].arrival == arrival;
                let overdue = is_overdue.then(|| bucket.pop_front()).flatten();
                if bucket.is_empty() {
                    self.buckets.swap_remove(&key);
                }
                self.wake(overdue, transitions, woken);
            }
        }
    }

    fn wake_all(&mut self, transitions: &mut Transitions, woken: &mut Vec<Token>) {
        for bucket in std::mem::take(&mut self.buckets).into_values() {
            self.wake(bucket, transitions, woken);
        }
    }

    fn wake(
        &self,
        cohorts: impl IntoIterator<Item = Cohort>,
        transitions: &mut Transitions,
        woken: &mut Vec<Token>,
    ) {
        for Cohort { arrival, starts } in cohorts {
            let state = match self.age - arrival {
                0 => self.home.first,
                position => transitions.automaton.shifted(self.home.first, position),
            };
            let tokens = starts
                .into_iter()
                .map(|(values, start)| ((state, values), start));
            woken.extend(tokens);
        }
    }
}
