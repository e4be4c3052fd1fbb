//! Which states have a path of some kind, and one such path.

use oxidd::BooleanFunction;
use oxidd::util::OptBool;

use super::{BddResult, Machine, Set};
use crate::aig::{Lit, Var};
use crate::trace::{AigSimulator, Trace};

/// A path that is being built. It stands in the state of its last step.
pub struct Walk<'m> {
    machine: &'m Machine,
    simulator: AigSimulator,
    pub trace: Trace,
}

impl Machine {
    /// The states with a path through `through` to `target`, by the most steps that it takes, until
    /// one `suffices`.
    pub fn rings(
        &self,
        through: &Set,
        target: &Set,
        mut suffices: impl FnMut(&Set) -> BddResult<bool>,
    ) -> BddResult<Vec<Set>> {
        let mut rings = vec![target.clone()];
        let mut frontier = target.clone();
        while let Some(known) = rings.last()
            && !suffices(known)?
        {
            frontier = self.without(&self.before(through, &frontier)?, known)?;
            if !frontier.satisfiable() {
                break;
            }
            rings.push(self.or(known, &frontier)?);
        }
        Ok(rings)
    }

    pub fn reaching(&self, through: &Set, target: &Set) -> BddResult<Set> {
        Ok(self
            .rings(through, target, |_| Ok(false))?
            .pop()
            .expect("there is the target"))
    }

    /// The states with an infinite path within the set that meets each condition infinitely often
    /// (Emerson and Lei).
    pub fn staying(&self, within: &Set, conditions: &[Set]) -> BddResult<Set> {
        let mut kept = within.clone();
        loop {
            let mut smaller = self.before(&kept, &kept)?;
            for condition in conditions {
                smaller = self.before(
                    &smaller,
                    &self.reaching(&smaller, &self.and(&smaller, condition)?)?,
                )?;
            }
            if std::mem::replace(&mut kept, smaller) == kept {
                return Ok(kept);
            }
        }
    }

    /// A shortest run through `through` from an initial state to `target`.
    pub fn run_to(&self, through: &Set, target: &Set) -> BddResult<Option<Walk<'_>>> {
        let initial = self.initial()?;
        let rings = self.rings(through, target, |ring| {
            Ok(self.and(ring, &initial)?.satisfiable())
        })?;
        let mut walk = Walk {
            machine: self,
            simulator: AigSimulator::new(&self.aig, 0..self.aig.size()),
            trace: Trace::default(),
        };
        if !walk.enter(&self.and(&initial, &rings[rings.len() - 1])?) {
            return Ok(None);
        }
        walk.descend(&rings)?;
        Ok(Some(walk))
    }

    /// A run within `legal` to a state of `target`, which lies in it.
    pub fn shortest_run(&self, legal: &Set, target: &Set) -> BddResult<Option<Trace>> {
        Ok(self.run_to(legal, target)?.map(|walk| walk.trace))
    }

    /// A lasso within `legal` on which each of the conditions holds infinitely often.
    pub fn fair_run(&self, legal: &Set, conditions: &[Lit]) -> BddResult<Option<Trace>> {
        let conditions = self.sets(conditions)?;
        let fair = self.staying(legal, &conditions)?;
        let Some(mut walk) = self.run_to(&self.none, &fair)? else {
            return Ok(None);
        };
        walk.circle(&fair, &conditions)?;
        Ok(Some(walk.trace))
    }
}

impl Walk<'_> {
    fn value(&self, var: Var) -> bool {
        self.simulator.holds(Lit::of(var))
    }

    pub fn is_in(&self, set: &Set) -> bool {
        set.eval(
            self.machine
                .order
                .iter()
                .zip((0..).step_by(2))
                .map(|(&var, number)| (number, self.value(var))),
        )
    }

    /// Takes a state of the set as the next step, with as few ones as come easily.
    fn enter(&mut self, states: &Set) -> bool {
        let Some(cube) = states.pick_cube(|_, _, _| false) else {
            return false;
        };
        let machine = self.machine;
        let step = self.trace.steps.len();
        let ones = machine
            .order
            .iter()
            .zip(cube.into_iter().step_by(2))
            .filter(|&(&var, value)| value == OptBool::True && machine.aig.is_free(var, step));
        self.trace.steps.push(ones.map(|(&var, _)| var).collect());
        self.simulator.apply(&self.trace.steps[step]);
        true
    }

    fn latches(&self) -> BddResult<Set> {
        self.machine
            .cube(|var| self.machine.aig.is_latch(var).then(|| self.value(var)))
    }

    /// Goes to a successor in the set, and stays if there is none.
    pub fn step(&mut self, into: &Set) -> BddResult<bool> {
        let present = self.simulator.values.clone();
        self.simulator.advance();
        let has_moved = self.enter(&self.machine.and(&self.latches()?, into)?);
        if !has_moved {
            self.simulator.values = present;
        }
        Ok(has_moved)
    }

    /// Goes down to the first ring, if it stands in any.
    pub fn descend(&mut self, rings: &[Set]) -> BddResult<bool> {
        let Some(distance) = rings.iter().position(|ring| self.is_in(ring)) else {
            return Ok(false);
        };
        rings[..distance]
            .iter()
            .rev()
            .try_for_each(|ring| self.step(ring).map(drop))?;
        Ok(true)
    }

    pub fn go(&mut self, through: &Set, target: &Set) -> BddResult<bool> {
        self.descend(
            &self
                .machine
                .rings(through, target, |ring| Ok(self.is_in(ring)))?,
        )
    }

    /// Closes a loop within what [`Machine::staying`] gave for the conditions. A try that cannot
    /// get back has left one strongly connected component for a later one, so some try succeeds.
    pub fn circle(&mut self, fair: &Set, conditions: &[Set]) -> BddResult<()> {
        let machine = self.machine;
        loop {
            let start = self.trace.steps.len() - 1;
            let back = machine.leading_to(&self.latches()?)?;
            for condition in conditions {
                self.go(fair, &machine.and(fair, condition)?)?;
            }
            if self.go(fair, &machine.and(fair, &back)?)? {
                self.trace.loop_start = Some(start);
                return Ok(());
            }
            if !self.step(fair)? {
                return Ok(());
            }
        }
    }
}
