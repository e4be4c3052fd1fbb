//! What the engines are asked.

use itertools::Itertools;
use rtlmon_frontend::{AssertionId, Design, PerAssertion, SignalId};

use crate::aig::Lit;
use crate::engines::{Goal, Need, Rows, System, Target, fails_for_some_value};
use crate::model::Model;

/// The values of a wider symbolic constant are not gone through.
const WIDEST_ENUMERATED: usize = 10;

/// What the assumptions ask of a run.
pub struct Rules {
    /// On every step.
    pub constraint: Lit,
    /// Infinitely often.
    pub fairness: Vec<Lit>,
}

/// High infinitely often if the assertion's clock stops for good, with a strong obligation open or
/// else with none.
fn stops(model: &mut Model, index: AssertionId, while_pending: bool) -> Lit {
    let aig = &mut model.aig;
    let watch = &model.watches[index];
    let tick = aig.and(watch.clock, watch.clock_enable);
    if tick == Lit::TRUE {
        return Lit::FALSE;
    }
    let guess = aig.input();
    let has_stopped = aig.has_been(guess);
    let ticks_again = aig.and(has_stopped, tick);
    let is_right = aig.so_far(!ticks_again);
    let is_pending = aig.and(watch.pending, !watch.disable);
    aig.all([is_pending.negated_if(!while_pending), has_stopped, is_right])
}

impl Rules {
    pub fn new(model: &mut Model) -> Self {
        Self::of(model, &model.constraints().collect_vec())
    }

    pub fn of(model: &mut Model, assumptions: &[AssertionId]) -> Self {
        let mut fairness = model.clock_edges.clone();
        for &index in assumptions {
            if let Some(accepting) = model.watches[index].accepting {
                let has_stopped = stops(model, index, false);
                fairness.push(model.aig.or(accepting, has_stopped));
            }
        }
        Self {
            constraint: model
                .aig
                .all(assumptions.iter().map(|&index| !model.watches[index].fire)),
            fairness,
        }
    }

    /// A fair run with no reset after the first.
    pub fn endless(&self, model: &mut Model) -> Target {
        let is_quiet = !model.aig.any(model.later_resets.iter().copied());
        Target::Recur([&self.fairness[..], &[model.aig.so_far(is_quiet)]].concat())
    }
}

/// The goals of one assertion or cover, by their positions.
pub struct Asked {
    /// It fails, or is hit.
    pub finite: usize,
    /// An infinite run refutes it, on which all of `recurring` come again and again.
    pub infinite: Option<usize>,
    pub recurring: Vec<Lit>,
    pub overflow: Option<usize>,
    /// An attempt is not vacuous.
    pub tested: Option<usize>,
}

#[derive(Default)]
pub struct Questions {
    pub goals: Vec<Goal>,
    /// Nothing for an assumption that limits the runs, and for a formula that needs branching time.
    pub of: PerAssertion<Option<Asked>>,
    /// Some run keeps the assumptions for ever.
    pub endless: Option<usize>,
    rows: Rows,
    /// This is not the first step, on which the rows' registers are loaded.
    is_later: Option<Lit>,
}

impl Questions {
    pub fn new(design: &Design, model: &mut Model, rules: &Rules) -> Self {
        let mut this = Self::default();
        let readers = model.watches.iter().map(|watch| watch.fire).collect_vec();
        for (table, index) in model.tables.iter().cartesian_product(&model.symbols) {
            let is_later = *this
                .is_later
                .get_or_insert_with(|| model.aig.before(Lit::TRUE, false));
            this.rows
                .add(&mut model.aig, table, index, &readers, !is_later);
        }

        this.endless = model
            .constrains
            .contains(&true)
            .then(|| this.ask(Goal::new(rules.endless(model), Need::Optional)));

        for (index, assertion) in design.assertions.iter_enumerated() {
            let is_cover = assertion.kind.is_cover();
            let is_linear = assertion
                .branching
                .as_ref()
                .is_none_or(|branching| branching.is_linear && !is_cover);
            let asked = (is_linear && !model.constrains[index])
                .then(|| this.about(design, model, rules, index, is_cover));
            this.of.push(asked);
        }
        this
    }

    fn ask(&mut self, goal: Goal) -> usize {
        self.goals.push(goal);
        self.goals.len() - 1
    }

    /// Prepares a goal that reads symbolic constants to be proved once, and used for all their
    /// values.
    fn generalize(&self, design: &Design, model: &mut Model, rules: &Rules, goal: &mut Goal) {
        let fire = goal.target.lits()[0];
        let support = model.aig.support([fire]);
        let is_read = |bits: &&Vec<Lit>| {
            bits.iter()
                .any(|bit| support.binary_search(&bit.var()).is_ok())
        };

        let bits = model
            .symbols
            .iter()
            .filter(is_read)
            .flatten()
            .copied()
            .collect_vec();
        if bits.is_empty() {
            return;
        }
        goal.restated =
            Some(self.rows.restate(&mut model.aig, fire)).filter(|&restated| restated != fire);

        // What a proof needs to know of a table is mostly about the rows that are being read.
        let enumerates = bits.len()
            <= if goal.restated.is_some() {
                WIDEST_ENUMERATED / 2
            } else {
                WIDEST_ENUMERATED
            };
        let addresses = model
            .tables
            .iter()
            .flat_map(|table| &table.reads)
            .filter_map(|(address, _)| address.get(..bits.len()));

        let is_scalar =
            |&(signal, _): &(&SignalId, _)| !enumerates && design.signal(*signal).steps.is_empty();
        let signals = model
            .signals
            .iter()
            .filter(is_scalar)
            .sorted()
            .map(|(_, bits)| &bits[..]);

        let words = addresses.chain(signals).collect_vec();
        goal.corollary = fails_for_some_value(
            &mut model.aig,
            fire,
            rules.constraint,
            &bits,
            &words,
            enumerates,
        );

        if goal.restated.is_none() && bits.len() <= WIDEST_ENUMERATED {
            goal.cases = bits;
        }
    }

    /// The system in which the goals are to be decided.
    pub fn system(&self, model: &mut Model, rules: &Rules) -> System {
        let has_started = model.starting_steps.map(|_| !model.starting);
        let row_facts = model.aig.all(self.rows.facts.iter().copied());
        let facts = model.aig.all(
            has_started
                .into_iter()
                .chain(self.is_later)
                .chain([row_facts]),
        );

        System {
            aig: model.aig.clone(),
            constraint: rules.constraint,
            facts,
            row_facts,
            tables: model.tables.clone(),
            settling: model
                .starting_steps
                .unwrap_or(0)
                .max(self.is_later.iter().len()),
            quiet: model.later_resets.clone(),
            rows: model.rows(),
        }
    }

    fn about(
        &mut self,
        design: &Design,
        model: &mut Model,
        rules: &Rules,
        index: AssertionId,
        is_cover: bool,
    ) -> Asked {
        let watch = model.watches[index].clone();
        let mut goal = Goal::new(
            Target::Reach(watch.fire),
            if is_cover {
                Need::Answer
            } else {
                Need::Shortest
            },
        );
        if !is_cover && !model.symbols.is_empty() {
            self.generalize(design, model, rules, &mut goal);
        }

        let finite = self.ask(goal);
        let has_stopped = if is_cover {
            Lit::FALSE
        } else {
            stops(model, index, true)
        };

        let refutes = model
            .aig
            .or(watch.accepting.unwrap_or(Lit::FALSE), has_stopped);
        let recurring = [&rules.fairness[..], &[refutes]].concat();
        let mut unless_found = |is_needed: bool, target, need| {
            is_needed.then(|| {
                self.ask(Goal {
                    unless: Some(finite),
                    ..Goal::new(target, need)
                })
            })
        };

        Asked {
            finite,
            infinite: unless_found(
                refutes != Lit::FALSE,
                Target::Recur(recurring.clone()),
                Need::Answer,
            ),
            recurring,
            overflow: unless_found(
                watch.overflow != Lit::FALSE,
                Target::Reach(watch.overflow),
                Need::Answer,
            ),
            tested: unless_found(!is_cover, Target::Reach(watch.nonvacuous), Need::Optional),
        }
    }
}
