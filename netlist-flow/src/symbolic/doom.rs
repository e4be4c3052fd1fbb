//! The states from which a failure is inevitable (de Alfaro, Henzinger and Mang; Seshia's section
//! 5.1).
//!
//! An environment that may stall can put off almost any failure for ever, which would leave next to
//! nothing inevitable. So stalled steps need only keep a state doomed, and the others must bring
//! the failure nearer.

use oxidd::{BooleanFunction, Function};
use rustc_hash::FxHashMap;

use super::{BddResult, Machine, Set, level};
use crate::aig::{Lit, Var};

#[derive(Clone)]
pub struct DoomProblem {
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
pub struct DoomedSet {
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

impl DoomProblem {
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
    fn reachable(&self, machine: &Machine, legal: &Set) -> BddResult<Set> {
        let image =
            machine.image(|var| !machine.is_in_memory(var) && !self.moves.contains(&var))?;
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
        keep: impl Fn(DoomedSet),
    ) -> BddResult<()> {
        let game = Game::new(self, machine, forward_first)?;
        let mut doomed = machine.none.clone();
        let mut best = DoomedSet::default();

        // First what fails within some cycles, stalled or not, and then what fails once stalls end.
        let phases = if self.stalled == Lit::FALSE { 1 } else { 2 };
        for counts_stalls in [true, false].into_iter().take(phases) {
            for depth in 0.. {
                let larger = if counts_stalls {
                    game.trapped(&game.can_run, &game.quiet, &doomed)?
                } else {
                    game.trapped_after_stalls(&doomed)?
                };
                let larger = machine.or(&larger, &doomed)?;
                if larger == doomed {
                    break;
                }

                let shown = game.as_a_monitor_sees(&larger)?;
                if shown.node_count() > self.max_size {
                    return Ok(());
                }

                let earlier = std::mem::take(&mut best.decisions);
                best.root =
                    machine.decide(&shown, &mut best.decisions, &mut FxHashMap::default())?;
                if best.decisions != earlier || depth == 0 {
                    if counts_stalls {
                        best.cycles = depth;
                    } else {
                        best.steps = depth + 1;
                    }
                }
                doomed = larger;
                keep(best.clone());
            }
        }

        keep(DoomedSet {
            is_complete: true,
            ..best
        });
        Ok(())
    }
}

/// The environment chooses the inputs, and tries to keep the design from failing.
struct Game<'m> {
    machine: &'m Machine,
    /// At least the reachable states.
    occurring: Set,
    /// The legal steps outside reset that fail, and the others.
    fails: Set,
    quiet: Set,
    /// The quiet steps that are stalled, and the others.
    waiting: Set,
    moving: Set,
    /// The latches' values that have some legal step.
    can_run: Set,
    /// The cube of the latches that a monitor cannot read.
    hidden: Set,
    /// The values of the others that occur.
    visible: Set,
}

impl<'m> Game<'m> {
    fn new(problem: &DoomProblem, machine: &'m Machine, forward_first: bool) -> BddResult<Self> {
        let legal = machine.set(problem.legal)?;
        let stalled = machine.set(problem.stalled)?;
        let occurring = if forward_first {
            problem.reachable(machine, &legal)?
        } else {
            machine.all.clone()
        };

        let resetting = machine.set(problem.resetting[0])?;
        let running = machine.without(&machine.and(&legal, &occurring)?, &resetting)?;
        let fails = machine.and(&running, &machine.set(problem.fails)?)?;
        let quiet = machine.without(&running, &fails)?;
        let hidden = machine.cube(|var| problem.hidden.contains(&var).then_some(true))?;
        Ok(Self {
            machine,
            waiting: machine.and(&quiet, &stalled)?,
            moving: machine.without(&quiet, &stalled)?,
            can_run: machine.for_some_input(&running, &machine.all)?,
            visible: machine.not(&machine.whatever(&hidden, &machine.not(&occurring)?)?)?,
            occurring,
            fails,
            quiet,
            hidden,
        })
    }

    /// The states of `among` in which none of the `steps` leads out of `set`.
    fn trapped(&self, among: &Set, steps: &Set, set: &Set) -> BddResult<Set> {
        let machine = self.machine;
        let outside = machine.not(&machine.simplified(set, &self.occurring)?)?;
        let escapes = machine.for_some_input(steps, &machine.leading_to(&outside)?)?;
        machine.without(among, &escapes)
    }

    /// The states from which any number of stalls and then any other step fail or lead to `doomed`.
    fn trapped_after_stalls(&self, doomed: &Set) -> BddResult<Set> {
        let machine = self.machine;
        let mut set = self.trapped(&self.can_run, &self.moving, doomed)?;
        while let kept = self.trapped(&set, &self.waiting, &machine.or(&set, doomed)?)?
            && kept != set
        {
            set = kept;
        }

        // A state in which nothing but stalls can ever follow is not doomed.
        let ends = machine.and(&set, &machine.or(&self.fails, &self.moving)?)?;
        let ending = machine.reaching(&machine.and(&set, &self.waiting)?, &ends)?;
        machine.for_some_input(&ending, &machine.all)
    }

    /// The values of the readable latches that are doomed whatever the others hold, kept small.
    fn as_a_monitor_sees(&self, doomed: &Set) -> BddResult<Set> {
        let machine = self.machine;
        let safe = machine.without(&self.occurring, doomed)?;
        let surely = machine.whatever(&self.hidden, &machine.not(&safe)?)?;
        machine.simplified(&surely, &self.visible)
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
    ) -> BddResult<Branch> {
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
