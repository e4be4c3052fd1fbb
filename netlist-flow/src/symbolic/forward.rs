//! The states that runs reach. Sets that are kept within these are mostly far simpler.

use itertools::Itertools;
use oxidd::{
    BooleanFunction, BooleanFunctionQuant, BooleanOperator, Function, FunctionSubst, Subst,
    Substitution,
};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{BddResult, Machine, Set, level};
use crate::aig::{Node, Var};

/// Parts of the transition relation are joined up to this many nodes.
const CLUSTER_SIZE: usize = 1_500;

/// The transition relation in parts, each with the variables that no later one reads.
pub struct Image<'m> {
    machine: &'m Machine,
    parts: Vec<(Set, Set)>,
    /// From the latches' next values to the latches.
    renaming: Subst<Set, Vec<u32>, Vec<Set>>,
}

impl Machine {
    /// A latch that is not `followed` takes any value on each step, so that more is reached than
    /// can be.
    pub fn image(&self, followed: impl Fn(Var) -> bool) -> BddResult<Image<'_>> {
        let mut clusters = vec![(self.all.clone(), FxHashSet::default())];
        let mut numbers = Vec::new();
        let mut latches = Vec::new();
        for (number, next) in (&self.next).pairs().collect_vec().into_iter().rev() {
            let var = self.order[number as usize / 2];
            let lit = match self.aig[var] {
                Node::Latch { next, .. } if followed(var) => next,
                _ => continue,
            };

            let primed = self.variable(number + 1)?;
            let part = self.apply(|| primed.equiv(next))?;
            let (last, reads) = clusters.last_mut().expect("there is one");
            match Some(self.and(last, &part)?).filter(|joined| joined.node_count() <= CLUSTER_SIZE)
            {
                Some(joined) => {
                    *last = joined;
                    reads.extend(self.aig.gates_under([lit]));
                }
                None => clusters.push((part, self.aig.gates_under([lit]).into_iter().collect())),
            }
            numbers.push(number + 1);
            latches.push(self.variables[&var].clone());
        }

        let last_reader = |var: Var| {
            clusters
                .iter()
                .rposition(|cluster| cluster.1.contains(&var))
                .unwrap_or(0)
        };

        let part = |(position, cluster): (usize, &(Set, _))| {
            Ok((
                cluster.0.clone(),
                self.cube(|var| (last_reader(var) == position).then_some(true))?,
            ))
        };
        Ok(Image {
            machine: self,
            parts: clusters.iter().enumerate().map(part).try_collect()?,
            renaming: Subst::new(numbers, latches),
        })
    }

    /// The states of `legal` that runs within it reach, if memories may hold anything. It is cheap
    /// where the exact set is not.
    pub fn roughly_reachable(&self, legal: &Set) -> BddResult<Set> {
        self.and(
            legal,
            &self.image(|var| !self.is_in_memory(var))?.reach(
                &self.initial()?,
                legal,
                &self.none,
            )?,
        )
    }

    /// A set that agrees with `set` within `care`, and is mostly simpler (Coudert and Madre).
    pub fn simplified(&self, set: &Set, care: &Set) -> BddResult<Set> {
        self.restrict(set, care, &mut FxHashMap::default())
    }

    #[expect(
        clippy::mutable_key_type,
        reason = "a set hashes as its node, which never changes"
    )]
    fn restrict(
        &self,
        set: &Set,
        care: &Set,
        known: &mut FxHashMap<(Set, Set), Set>,
    ) -> BddResult<Set> {
        let Some(((if_set, if_clear), cares)) = set.cofactors().zip(care.cofactors()) else {
            return Ok(set.clone());
        };
        if let Some(result) = known.get(&(set.clone(), care.clone())) {
            return Ok(result.clone());
        }

        let (care_set, care_clear) = if level(care) > level(set) {
            (care.clone(), care.clone())
        } else {
            cares
        };
        let result = if level(care) < level(set) {
            self.restrict(set, &self.or(&care_set, &care_clear)?, known)?
        } else if !care_set.satisfiable() {
            self.restrict(&if_clear, &care_clear, known)?
        } else if !care_clear.satisfiable() {
            self.restrict(&if_set, &care_set, known)?
        } else {
            let if_set = self.restrict(&if_set, &care_set, known)?;
            let if_clear = self.restrict(&if_clear, &care_clear, known)?;
            let select = self.variable(level(set))?;
            self.apply(|| select.ite(&if_set, &if_clear))?
        };
        known.insert((set.clone(), care.clone()), result.clone());
        Ok(result)
    }
}

impl Image<'_> {
    /// The latches' values after a step from one of the states.
    pub fn after(&self, states: &Set) -> BddResult<Set> {
        let step = |product: Set, (part, dead): &(Set, Set)| {
            self.machine
                .apply(|| product.apply_exists(BooleanOperator::And, part, dead))
        };
        let next = self.parts.iter().try_fold(states.clone(), step)?;
        self.machine.apply(|| next.substitute(&self.renaming))
    }

    /// The latches' values that runs within `legal` reach from those of `start`, until some give a
    /// state of `target`.
    pub fn reach(&self, start: &Set, legal: &Set, target: &Set) -> BddResult<Set> {
        let machine = self.machine;
        let mut reached = start.clone();
        let mut frontier = start.clone();
        while frontier.satisfiable() && !machine.and(&frontier, target)?.satisfiable() {
            frontier = machine.without(&self.after(&machine.and(&frontier, legal)?)?, &reached)?;
            reached = machine.or(&reached, &frontier)?;
        }
        Ok(reached)
    }
}
