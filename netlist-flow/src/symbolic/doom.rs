//! The states from which a failure is inevitable (de Alfaro, Henzinger and Mang; Seshia's section
//! 5.1).
//!
//! An environment that may stall can put off almost any failure for ever, which would leave next to
//! nothing inevitable. So stalled steps need only keep a state doomed, and the others must bring
//! the failure nearer.

use oxidd::{BooleanFunction, Function};
use rustc_hash::FxHashMap;

use super::{Found, Machine, Set, level};
use crate::aig::{Lit, Var};

#[derive(Clone)]
pub struct Question {
    pub fails: Lit,
    /// The assumptions hold.
    pub legal: Lit,
    /// Some reset is active, and all are.
    pub resetting: [Lit; 2],
    pub reset_cycles: u32,
    pub stalled: Lit,
    /// Latches that a monitor cannot read. A state counts only if it is doomed whatever they hold.
    pub hidden: Vec<Var>,
    /// The repair move, which may have been another before now.
    pub moves: Vec<Var>,
    /// The most decisions that a monitor may have.
    pub max_size: usize,
}

/// A decision's number and whether it is negated. Number 0 is false.
pub type Branch = (usize, bool);

/// A set of doomed states as decisions, each on a latch and after those that it leads to.
#[derive(Clone, Default)]
pub struct Doomed {
    /// The latch, then where to go on if it is 1 and if it is 0. The first has number 1.
    pub decisions: Vec<(Var, Branch, Branch)>,
    pub root: Branch,
    /// The failure comes at most this many cycles after a state of the set,
    pub cycles: usize,
    /// or else this many cycles after so many steps that are not stalled.
    pub steps: usize,
    /// No other state is doomed.
    pub is_complete: bool,
}

impl Question {
    pub fn lits(&mut self) -> [&mut Lit; 5] {
        let [some, all] = &mut self.resetting;
        [
            &mut self.fails,
            &mut self.legal,
            &mut self.stalled,
            some,
            all,
        ]
    }

    /// At least the values that the latches have after a reset, or after power-up with 0 in what
    /// has no initial value.
    fn reachable(&self, machine: &Machine, legal: &Set) -> Found<Set> {
        let image = machine.image(|var| !machine.is_in_table(var) && !self.moves.contains(&var))?;
        let in_reset = machine.set(self.resetting[1])?;
        let reset = (0..self.reset_cycles).try_fold(machine.initial()?, |states, _| {
            image.after(&machine.and(&states, &in_reset)?)
        })?;
        let unset = |var| {
            machine.aig.is_latch(var) && machine.aig.is_free(var, 0) && !self.hidden.contains(&var)
        };
        let powered = machine.and(
            &machine.initial()?,
            &machine.cube(|var| unset(var).then_some(false))?,
        )?;
        image.reach(&machine.or(&reset, &powered)?, legal, &machine.none)
    }

    /// Gives `keep` ever larger sets, until there is none, or it is too large, or the budget ends.
    /// Going `forward_first` frees the sets of states that never occur, and so makes them smaller,
    /// if it ends.
    pub fn answer(
        &self,
        machine: &Machine,
        forward_first: bool,
        keep: impl Fn(Doomed),
    ) -> Found<()> {
        let legal = machine.set(self.legal)?;
        let stalled = machine.set(self.stalled)?;
        let occurring = if forward_first {
            self.reachable(machine, &legal)?
        } else {
            machine.all.clone()
        };

        let running = machine.without(
            &machine.and(&legal, &occurring)?,
            &machine.set(self.resetting[0])?,
        )?;
        let fails = machine.and(&running, &machine.set(self.fails)?)?;
        let quiet = machine.without(&running, &fails)?;
        let waiting = machine.and(&quiet, &stalled)?;
        let moving = machine.without(&quiet, &stalled)?;
        let hidden = machine.cube(|var| self.hidden.contains(&var).then_some(true))?;

        // The states of `among` in which no input of `inputs` leads out of `set`.
        let trapped = |among: &Set, inputs: &Set, set: &Set| {
            let outside = machine.leading_to(
                &machine.without(&machine.all, &machine.simplified(set, &occurring)?)?,
            )?;
            machine.without(among, &machine.for_some_input(inputs, &outside)?)
        };
        let visible = machine.without(
            &machine.all,
            &machine.whatever(&hidden, &machine.without(&machine.all, &occurring)?)?,
        )?;

        let can_run = machine.for_some_input(&running, &machine.all)?;
        let mut doomed = machine.none.clone();
        let mut best = Doomed::default();
        for counts_stalls in [true, false]
            .into_iter()
            .take(if self.stalled == Lit::FALSE { 1 } else { 2 })
        {
            for depth in 0.. {
                let mut larger = trapped(
                    &can_run,
                    if counts_stalls { &quiet } else { &moving },
                    &doomed,
                )?;
                if !counts_stalls {
                    while let kept = trapped(&larger, &waiting, &machine.or(&larger, &doomed)?)?
                        && kept != larger
                    {
                        larger = kept;
                    }
                    // A state in which nothing but stalls can ever follow is not doomed.
                    let ends = machine.and(&larger, &machine.or(&fails, &moving)?)?;
                    larger = machine.for_some_input(
                        &machine.reaching(&machine.and(&larger, &waiting)?, &ends)?,
                        &machine.all,
                    )?;
                }

                larger = machine.or(&larger, &doomed)?;
                if larger == doomed {
                    break;
                }

                let is_safe = machine.without(&occurring, &larger)?;
                let shown = machine.simplified(
                    &machine.whatever(&hidden, &machine.without(&machine.all, &is_safe)?)?,
                    &visible,
                )?;
                if shown.node_count() > self.max_size {
                    return Ok(());
                }

                let earlier = std::mem::take(&mut best.decisions);
                best.root =
                    machine.decide(&shown, &mut best.decisions, &mut FxHashMap::default())?;
                if best.decisions != earlier || depth == 0 {
                    *if counts_stalls {
                        &mut best.cycles
                    } else {
                        &mut best.steps
                    } = depth + usize::from(!counts_stalls);
                }
                doomed = larger;
                keep(best.clone());
            }
        }

        keep(Doomed {
            is_complete: true,
            ..best
        });
        Ok(())
    }
}

impl Machine {
    #[expect(
        clippy::mutable_key_type,
        reason = "a set hashes as its node, which never changes"
    )]
    fn decide(
        &self,
        set: &Set,
        decisions: &mut Vec<(Var, Branch, Branch)>,
        known: &mut FxHashMap<Set, Branch>,
    ) -> Found<Branch> {
        let Some((if_set, if_clear)) = set.cofactors() else {
            return Ok((0, set.valid()));
        };
        if let Some(&branch) = known.get(set) {
            return Ok(branch);
        }
        let if_set = self.decide(&if_set, decisions, known)?;
        let if_clear = self.decide(&if_clear, decisions, known)?;
        decisions.push((self.order[level(set) as usize / 2], if_set, if_clear));
        known.extend([
            (set.clone(), (decisions.len(), false)),
            (self.without(&self.all, set)?, (decisions.len(), true)),
        ]);
        Ok((decisions.len(), false))
    }
}
