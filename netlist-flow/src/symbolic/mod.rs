//! Sets of states as BDDs.
//!
//! A state here is a value for each latch and each input, as a cycle of a waveform is. The states
//! before a set are found by putting each latch's next value in its place, which needs no
//! transition relation.

pub mod ctl;
pub mod doom;
mod forward;
mod paths;
pub mod tableau;

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use itertools::Itertools;
use oxidd::bcdd::{BCDDFunction, BCDDManagerRef};
use oxidd::util::AllocResult;
use oxidd::{
    BooleanFunction, BooleanFunctionQuant, BooleanOperator, Function, FunctionSubst, Manager,
    ManagerRef, Subst,
};
use rustc_hash::FxHashMap;

use crate::aig::{Aig, Cone, Lit, Node, Var};

pub type Set = BCDDFunction;

/// About 400 MB.
const MAX_NODES: usize = 1 << 24;
/// Arrays of no more bits than this, all together, are followed like any other register.
const LARGEST_FOLLOWED_MEMORIES: usize = 24;
const POLL: Duration = Duration::from_millis(5);

/// The time or the nodes have run out.
#[derive(Debug, Clone, Copy)]
pub struct Exhausted;

pub type BddResult<T> = Result<T, Exhausted>;

/// Is set once the result is no longer wanted.
#[derive(Clone, Default)]
pub struct Budget(Arc<AtomicBool>);

/// One operation on BDDs cannot be interrupted, so the work gets a thread that can be left behind.
/// That ends with its next operation.
pub fn within<T: Send + 'static>(
    deadline: Instant,
    is_moot: impl Fn() -> bool,
    work: impl FnOnce(Budget) -> BddResult<T> + Send + 'static,
) -> BddResult<T> {
    let budget = Budget::default();
    let (sender, receiver) = mpsc::channel();
    let thread = std::thread::Builder::new().stack_size(rtlmon_frontend::STACK_SIZE);
    let own = budget.clone();
    thread
        .spawn(move || _ = sender.send(work(own)))
        .map_err(|_| Exhausted)?;
    while Instant::now() < deadline && !is_moot() {
        match receiver.recv_timeout(POLL) {
            Err(mpsc::RecvTimeoutError::Timeout) => {}
            result => return result.map_err(|_| Exhausted)?,
        }
    }
    budget.0.store(true, Ordering::Relaxed);
    Err(Exhausted)
}

pub fn rows_in(cone: &Cone, rows: &FxHashMap<Var, u64>) -> FxHashMap<Var, u64> {
    cone.originals
        .iter()
        .filter_map(|(&var, original)| Some((var, *rows.get(original)?)))
        .collect()
}

/// The number of the variable that a set decides on first.
fn level(set: &Set) -> u32 {
    set.with_manager_shared(|manager, edge| manager.get_node(edge).level())
}

pub struct Machine {
    pub aig: Aig,
    manager: BCDDManagerRef,
    budget: Budget,
    /// The latch or input that each pair of BDD variables stands for. The second of a pair is a
    /// latch's next value.
    pub order: Vec<Var>,
    /// Of the latches and inputs.
    variables: FxHashMap<Var, Set>,
    rows: FxHashMap<Var, u64>,
    inputs: Set,
    next: Subst<Set, Vec<u32>, Vec<Set>>,
    pub all: Set,
    pub none: Set,
}

/// Depth first, through latches too, so that a bit is near those that it is computed from.
fn depth_first(aig: &Aig) -> Vec<Var> {
    let mut order = Vec::new();
    let mut is_seen = vec![false; aig.size()];
    let mut pending = (1..aig.size()).collect_vec();
    while let Some(var) = pending.pop() {
        if std::mem::replace(&mut is_seen[var], true) {
            continue;
        }
        match aig[var] {
            Node::False => {}
            Node::And(a, b) => pending.extend([b.var(), a.var()]),
            Node::Input => order.push(var),
            Node::Latch { next, .. } => {
                order.push(var);
                pending.push(next.var());
            }
        }
    }

    order
}

impl Machine {
    /// `rows` gives the index of each latch that is part of a memory. Those come last, row by row,
    /// so that whatever selects a row is decided first and equal rows of two memories are
    /// neighbours.
    pub fn new(aig: Aig, rows: &FxHashMap<Var, u64>, budget: Budget) -> BddResult<Self> {
        let order = depth_first(&aig)
            .into_iter()
            .sorted_by_key(|var| rows.get(var))
            .collect_vec();
        let manager =
            oxidd::bcdd::new_manager(MAX_NODES, (order.len() << 12).clamp(1 << 14, 1 << 21), 1);
        let (variables, all, none) = manager.with_manager_exclusive(|manager| {
            let numbers = manager.add_vars(2 * order.len() as u32).step_by(2);
            let variables: AllocResult<Vec<Set>> =
                numbers.map(|number| Set::var(manager, number)).collect();
            (variables, Set::t(manager), Set::f(manager))
        });
        let variables = order
            .iter()
            .copied()
            .zip(variables.map_err(|_| Exhausted)?)
            .collect();

        let inputs = all.clone();
        let next = Subst::new(Vec::new(), Vec::new());
        let mut this = Self {
            aig,
            manager,
            budget,
            order,
            variables,
            rows: rows.clone(),
            inputs,
            next,
            all,
            none,
        };
        this.inputs = this.cube(|var| (!this.aig.is_latch(var)).then_some(true))?;

        let latches =
            this.order
                .iter()
                .zip((0..).step_by(2))
                .filter_map(|(&var, number)| match this.aig[var] {
                    Node::Latch { next, .. } => Some((number, next)),
                    _ => None,
                });
        let (numbers, nexts): (Vec<u32>, Vec<Lit>) = latches.unzip();
        this.next = Subst::new(numbers, this.sets(&nexts)?);
        Ok(this)
    }

    fn apply(&self, operation: impl Fn() -> AllocResult<Set>) -> BddResult<Set> {
        if self.budget.0.load(Ordering::Relaxed) {
            return Err(Exhausted);
        }
        let again = |_| {
            self.manager.with_manager_shared(|manager| manager.gc());
            operation()
        };
        operation().or_else(again).map_err(|_| Exhausted)
    }

    fn variable(&self, number: u32) -> BddResult<Set> {
        self.apply(|| {
            self.manager
                .with_manager_shared(|manager| Set::var(manager, number))
        })
    }

    pub fn is_in_memory(&self, latch: Var) -> bool {
        self.rows.len() > LARGEST_FOLLOWED_MEMORIES && self.rows.contains_key(&latch)
    }

    pub fn and(&self, a: &Set, b: &Set) -> BddResult<Set> {
        self.apply(|| a.and(b))
    }

    pub fn or(&self, a: &Set, b: &Set) -> BddResult<Set> {
        self.apply(|| a.or(b))
    }

    pub fn not(&self, set: &Set) -> BddResult<Set> {
        self.apply(|| set.not())
    }

    pub fn without(&self, a: &Set, b: &Set) -> BddResult<Set> {
        self.apply(|| b.imp_strict(a))
    }

    /// The states in which each of the literals holds.
    pub fn sets(&self, lits: &[Lit]) -> BddResult<Vec<Set>> {
        let mut known = FxHashMap::from_iter([(0, self.none.clone())]);
        let of = |known: &FxHashMap<Var, Set>, lit: Lit| match lit.is_negated() {
            true => self.apply(|| known[&lit.var()].not()),
            false => Ok(known[&lit.var()].clone()),
        };
        for var in self
            .aig
            .gates_under(lits.iter().copied())
            .into_iter()
            .filter(|&var| var != 0)
        {
            let set = match self.aig[var] {
                Node::And(a, b) => self.and(&of(&known, a)?, &of(&known, b)?)?,
                _ => self.variables[&var].clone(),
            };
            known.insert(var, set);
        }

        lits.iter().map(|&lit| of(&known, lit)).collect()
    }

    pub fn set(&self, lit: Lit) -> BddResult<Set> {
        Ok(self.sets(&[lit])?.remove(0))
    }

    /// The states in which the latches and inputs have the values that are given for them.
    pub fn cube(&self, value_of: impl Fn(Var) -> Option<bool>) -> BddResult<Set> {
        self.order
            .iter()
            .rev()
            .try_fold(self.all.clone(), |cube, &var| match value_of(var) {
                Some(true) => self.and(&cube, &self.variables[&var]),
                Some(false) => self.without(&cube, &self.variables[&var]),
                None => Ok(cube),
            })
    }

    pub fn initial(&self) -> BddResult<Set> {
        self.cube(|var| {
            if let Node::Latch { initial, .. } = self.aig[var] {
                initial
            } else {
                None
            }
        })
    }

    /// The latches' values for which some inputs give a state in both sets.
    pub fn for_some_input(&self, a: &Set, b: &Set) -> BddResult<Set> {
        self.apply(|| a.apply_exists(BooleanOperator::And, b, &self.inputs))
    }

    /// The states that are in the set whatever the variables of `cube` hold.
    pub fn whatever(&self, cube: &Set, set: &Set) -> BddResult<Set> {
        self.apply(|| set.forall(cube))
    }

    /// The states after which the latches have one of these values.
    pub fn leading_to(&self, latches: &Set) -> BddResult<Set> {
        self.apply(|| latches.substitute(&self.next))
    }

    /// The states within `from` that have a successor in `to`.
    pub fn before(&self, from: &Set, to: &Set) -> BddResult<Set> {
        self.and(
            from,
            &self.leading_to(&self.for_some_input(to, &self.all)?)?,
        )
    }
}
