//! CTL under fairness, by fixed points.
//!
//! Paths are the infinite runs that keep the assumptions, are fair, and have no reset. A formula is
//! judged in the first state after each reset.

use oxidd::BooleanFunction;
use rtlmon_frontend::{Ctl, Expr, Path};
use rustc_hash::FxHashMap;

use super::paths::Walk;
use super::{BddResult, Exhausted, Machine, Set};
use crate::aig::Lit;
use crate::trace::Trace;

/// A bound takes a set for each of its cycles.
pub const MAX_BOUND: u32 = 1 << 16;

#[derive(Clone)]
pub struct CtlProblem {
    pub formula: Ctl,
    /// Whether some reachable state satisfies the formula, as for a cover, and not whether each
    /// first state does.
    pub is_cover: bool,
    pub atoms: FxHashMap<Expr, Lit>,
    /// The assumptions hold.
    pub legal: Lit,
    pub resetting: Lit,
    pub is_first: Lit,
    pub fairness: Vec<Lit>,
    /// Some register of the design is about to change. Only a formula with `deadlock` needs it.
    pub changes: Option<Lit>,
}

pub enum Outcome {
    /// A run to a state that refutes the formula, or for a cover that satisfies it, and on as far
    /// as one run can show it.
    Run(Trace),
    /// There is no such state. It is vacuous if the formula is never put to the test.
    None { is_vacuous: bool },
}

impl CtlProblem {
    pub fn lits(&mut self) -> impl Iterator<Item = &mut Lit> {
        let fixed = [&mut self.legal, &mut self.resetting, &mut self.is_first];
        self.atoms
            .values_mut()
            .chain(fixed)
            .chain(&mut self.fairness)
            .chain(&mut self.changes)
    }

    /// It mostly pays to go `forward_first`, but not where states are reached only after very many
    /// steps.
    pub fn answer(&self, machine: &Machine, forward_first: bool) -> BddResult<Outcome> {
        let legal = machine.set(self.legal)?;
        let legal = if forward_first {
            machine.roughly_reachable(&legal)?
        } else {
            legal
        };
        let checker = Checker::new(
            self,
            machine,
            machine.without(&legal, &machine.set(self.resetting)?)?,
        )?;

        let firsts = machine.and(&checker.fair, &machine.set(self.is_first)?)?;
        let (wanted, starts) = if self.is_cover {
            (self.formula.clone(), &checker.fair)
        } else {
            (self.formula.negated(), &firsts)
        };

        let Some(mut walk) =
            machine.run_to(&legal, &machine.and(starts, &checker.states(&wanted)?)?)?
        else {
            let tested = antecedent(&self.formula)
                .map_or(Ok(firsts), |antecedent| checker.states(&antecedent))?;
            return Ok(Outcome::None {
                is_vacuous: !self.is_cover && machine.run_to(&legal, &tested)?.is_none(),
            });
        };

        // Of the states that are as near, start from the one that is nearest to what an `AG`
        // forbids.
        if let Ctl::Path(path) = &wanted
            && !path.on_all
            && path.is_until
            && (path.range.min, path.range.max) == (0, None)
        {
            let initial = machine.initial()?;
            let is_as_near = |ring: &Set| {
                let earlier = (1..walk.trace.steps.len())
                    .try_fold(machine.and(starts, ring)?, |set, _| {
                        machine.before(&legal, &set)
                    });
                Ok(machine.and(&earlier?, &initial)?.satisfiable())
            };

            let rings = machine.rings(
                &checker.states(&path.left)?,
                &checker.states(&path.right)?,
                is_as_near,
            )?;
            walk = machine
                .run_to(&legal, &machine.and(starts, &rings[rings.len() - 1])?)?
                .unwrap_or(walk);
        }

        checker.show(&wanted, &mut walk)?;
        Ok(Outcome::Run(walk.trace))
    }
}

/// The `p` of `AG (p -> q)`, where `q` is about the future.
fn antecedent(formula: &Ctl) -> Option<Ctl> {
    let Ctl::Path(always) = formula else {
        return None;
    };
    let Ctl::Or(left, right) = &always.right else {
        return None;
    };
    let fits = always.on_all
        && always.left == Ctl::constant(false)
        && matches!((&**left, &**right), (Ctl::Is(..), Ctl::Path(_)));
    fits.then(|| left.negated())
}

/// Every set here lies within `fair`.
struct Checker<'c> {
    problem: &'c CtlProblem,
    machine: &'c Machine,
    conditions: Vec<Set>,
    /// States after which the assumptions allow no input. They count, as staying for ever, only for
    /// `deadlock`.
    dead_ends: Set,
    /// The states that begin a path.
    fair: Set,
}

impl<'c> Checker<'c> {
    fn new(problem: &'c CtlProblem, machine: &'c Machine, running: Set) -> BddResult<Self> {
        let dead_ends = match problem.changes {
            Some(_) => machine.without(&running, &machine.before(&running, &running)?)?,
            None => machine.none.clone(),
        };
        let conditions = machine.sets(&problem.fairness)?;
        let mut this = Self {
            problem,
            machine,
            conditions,
            dead_ends,
            fair: running,
        };
        this.fair = this.for_ever(&this.fair)?;
        Ok(this)
    }

    fn ending(&self, within: &Set) -> BddResult<Set> {
        self.machine.and(within, &self.dead_ends)
    }

    /// `EG`
    fn for_ever(&self, within: &Set) -> BddResult<Set> {
        self.machine.or(
            &self.machine.staying(within, &self.conditions)?,
            &self.machine.reaching(within, &self.ending(within)?)?,
        )
    }

    /// `EX`
    fn next(&self, set: &Set) -> BddResult<Set> {
        self.machine
            .or(&self.machine.before(&self.fair, set)?, &self.ending(set)?)
    }

    fn states(&self, formula: &Ctl) -> BddResult<Set> {
        let machine = self.machine;
        match formula {
            Ctl::Is(atom, value) => machine.and(
                &self.fair,
                &machine.set(self.problem.atoms[atom].negated_if(!value))?,
            ),
            Ctl::Deadlock(false) => {
                let changes = machine.and(
                    &self.fair,
                    &machine.set(self.problem.changes.expect("it was asked for"))?,
                )?;
                machine.without(&machine.reaching(&self.fair, &changes)?, &self.dead_ends)
            }
            Ctl::And(left, right) => machine.and(&self.states(left)?, &self.states(right)?),
            Ctl::Or(left, right) => machine.or(&self.states(left)?, &self.states(right)?),
            Ctl::Path(path) if !path.on_all => Ok(self
                .stages(path, &self.states(&path.left)?, &self.states(&path.right)?)?
                .swap_remove(0)),
            _ => machine.without(&self.fair, &self.states(&formula.negated())?),
        }
    }

    /// For each cycle up to the last bound, the states from which some path does what is left to do
    /// by then.
    fn stages(&self, path: &Path, left: &Set, right: &Set) -> BddResult<Vec<Set>> {
        let machine = self.machine;
        let last = path.range.max.unwrap_or(path.range.min);
        if last > MAX_BOUND {
            return Err(Exhausted);
        }

        let mut stages = vec![match (path.range.max, path.is_until) {
            (Some(_), _) => right.clone(),
            (None, true) => machine.reaching(left, right)?,
            (None, false) => machine.or(
                &machine.reaching(right, &machine.and(left, right)?)?,
                &self.for_ever(right)?,
            )?,
        }];

        let (inner, outer): (fn(_, &_, &_) -> _, fn(_, &_, &_) -> _) = if path.is_until {
            (Machine::and, Machine::or)
        } else {
            (Machine::or, Machine::and)
        };
        for cycle in (0..last).rev() {
            let later = inner(machine, left, &self.next(&stages[stages.len() - 1])?)?;
            stages.push(if cycle < path.range.min {
                later
            } else {
                outer(machine, right, &later)?
            });
        }

        stages.reverse();
        Ok(stages)
    }

    /// Walks on from a state that satisfies the formula, as far as one path can show why.
    fn show(&self, formula: &Ctl, walk: &mut Walk) -> BddResult<()> {
        match formula {
            Ctl::Or(left, right) => self.show(
                if walk.is_in(&self.states(left)?) {
                    left
                } else {
                    right
                },
                walk,
            ),
            Ctl::And(left, right) => {
                let length = walk.trace.steps.len();
                self.show(left, walk)?;
                if walk.trace.steps.len() == length && walk.trace.loop_start.is_none() {
                    self.show(right, walk)
                } else {
                    Ok(())
                }
            }
            Ctl::Path(path) if !path.on_all => self.show_path(path, walk),
            _ => Ok(()),
        }
    }

    fn show_path(&self, path: &Path, walk: &mut Walk) -> BddResult<()> {
        let machine = self.machine;
        let left = self.states(&path.left)?;
        let right = self.states(&path.right)?;
        for (cycle, next) in (0..).zip(&self.stages(path, &left, &right)?[1..]) {
            match path.is_until {
                true if cycle >= path.range.min && walk.is_in(&right) => {
                    return self.show(&path.right, walk);
                }
                false if walk.is_in(&left) => return self.show(&path.left, walk),
                _ => walk.step(next)?,
            };
        }

        if path.range.max.is_some() || path.is_until && walk.go(&left, &right)? {
            return self.show(&path.right, walk);
        }
        if walk.go(&right, &machine.and(&left, &right)?)? {
            return self.show(&path.left, walk);
        }

        // `EG EF p` is shown best by a loop through `p`, if there is one.
        let mut choices = vec![self.conditions.clone()];
        if let Ctl::Path(inner) = &path.right
            && inner.is_until
        {
            choices.insert(
                0,
                [&self.conditions[..], &[self.states(&inner.right)?]].concat(),
            );
        }

        for conditions in choices {
            let kept = machine.staying(&right, &conditions)?;
            if walk.is_in(&kept) {
                return walk.circle(&kept, &conditions);
            }
        }
        walk.go(&right, &self.ending(&right)?).map(drop)
    }
}
