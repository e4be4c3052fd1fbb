//! Makes a counterexample plain.
//!
//! A solver sets free bits as it likes. Each group of them is set to 0 in turn, and stays so if the
//! run still meets its objective. What must stay is what the failure needs, and the user is told
//! where that is something which a simulation may never give it.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use crate::aig::{Lit, Var};
use crate::engines::{Objective, System};
use crate::model::{Model, Stepping};
use crate::trace::Trace;

/// The most steps of gates that go into one run.
const WORK: usize = 100_000_000;

struct Minimizer<'m> {
    system: &'m System,
    objective: &'m Objective,
    run: Trace,
    /// How many more replays there is time for.
    tries: usize,
}

/// The run with 0 for whatever does not matter, and in words the unusual things that it needs.
pub fn minimize(
    model: &Model,
    system: &System,
    objective: &Objective,
    run: Trace,
) -> (Trace, Vec<String>) {
    let first_ones: FxHashSet<Var> = run.steps[0].iter().copied().collect();
    let tries = (WORK / (model.aig.size() * (run.steps.len() + 8))).max(3);
    let mut minimizer = Minimizer {
        system,
        objective,
        run,
        tries,
    };

    let mut needs = Vec::new();
    if minimizer.needs_bits(&model.later_resets) {
        needs.push(match model.stepping {
            Stepping::Instants => "a second reset, which may fall between two edges".to_owned(),
            Stepping::Cycles(_) => "a second reset".to_owned(),
        });
    }
    if minimizer.needs(model.registers.iter().copied()) {
        let names = minimizer.needed_registers(model, &first_ones);
        needs.push(format!("{names}, with no initial value, not to start at 0"));
    }
    if minimizer.needs_bits(&model.unknowns) {
        needs.push("an X to be 1".to_owned());
    }

    for input in model.nets.iter().filter(|net| net.is_input) {
        minimizer.needs_bits(&input.bits);
    }
    (minimizer.run, needs)
}

impl Minimizer<'_> {
    /// Clears the nodes on every step, unless the run needs some of them or there is no time to
    /// see.
    fn needs(&mut self, vars: impl IntoIterator<Item = Var>) -> bool {
        let vars = vars.into_iter().sorted().collect_vec();
        let mut plainer = self.run.clone();
        for ones in &mut plainer.steps {
            ones.retain(|var| vars.binary_search(var).is_err());
        }
        if plainer == self.run {
            return false;
        } else if self.tries == 0 {
            return true;
        }

        self.tries -= 1;
        let Some(confirmed) = self.system.confirm(self.objective, plainer) else {
            return true;
        };
        self.run = confirmed;
        false
    }

    fn needs_bits(&mut self, bits: &[Lit]) -> bool {
        self.needs(bits.iter().map(|bit| bit.var()))
    }

    /// Clears what it can of the registers that start with a 1, and names the rest if they are few.
    fn needed_registers(&mut self, model: &Model, first_ones: &FxHashSet<Var>) -> String {
        let by_name = model
            .names
            .iter()
            .filter(|(latch, _)| first_ones.contains(latch))
            .filter_map(|(&latch, names)| Some((&model.nets[names.last()?.0].name, latch)))
            .into_group_map();

        let kept = by_name
            .into_iter()
            .sorted()
            .filter(|(_, latches)| self.needs(latches.iter().copied()))
            .map(|(name, _)| format!("`{name}`"))
            .collect_vec();
        if (1..=3).contains(&kept.len()) {
            kept.join(", ")
        } else {
            "registers".to_owned()
        }
    }
}
