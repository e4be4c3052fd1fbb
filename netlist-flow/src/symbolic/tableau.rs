//! The maximal environment of an ACTL assumption (Grumberg and Long's tableau).
//!
//! Keeping only the runs that satisfy the assumption is not enough. Every run of an input that
//! settles satisfies `eventually always p`, yet in no state is it certain that it has settled, so
//! `AF AG p` would be false of the very environment that is assumed to have it. The tableau's
//! states hold promises about the future, made freely and then kept. It can mimic any environment
//! that satisfies the assumption, so by Schaefer's first theorem an ACTL property that holds with
//! it holds with them all.

use rtlmon_frontend::{Ctl, Expr, Path};
use rustc_hash::FxHashMap;

use crate::aig::{Aig, Lit};

pub struct Tableau<'t> {
    pub aig: &'t mut Aig,
    pub atoms: &'t FxHashMap<Expr, Lit>,
    /// It ends all promises.
    pub resetting: Lit,
    /// Each holds in every state.
    pub rules: &'t mut Vec<Lit>,
    pub fairness: &'t mut Vec<Lit>,
}

impl Tableau<'_> {
    /// Makes the formula hold in the states where `when` does.
    pub fn require(&mut self, when: Lit, formula: &Ctl) {
        let holds = self.holds(formula);
        self.rule(when, holds);
    }

    fn rule(&mut self, when: Lit, holds: Lit) {
        let rule = self.aig.any([!when, self.resetting, holds]);
        self.rules.push(rule);
    }

    /// A promise about every next state, and whether the last state made it.
    fn promise(&mut self) -> (Lit, Lit) {
        let is_made = self.aig.input();
        let stands = self.aig.and(is_made, !self.resetting);
        (is_made, self.aig.before(stands, false))
    }

    fn holds(&mut self, formula: &Ctl) -> Lit {
        match formula {
            Ctl::Is(atom, value) => self.atoms[atom].negated_if(!value),
            Ctl::And(left, right) | Ctl::Or(left, right) => {
                let left = self.holds(left);
                let right = self.holds(right);
                if matches!(formula, Ctl::And(..)) {
                    self.aig.and(left, right)
                } else {
                    self.aig.or(left, right)
                }
            }
            Ctl::Path(path) => self.path(path),
            Ctl::Deadlock(_) => unreachable!("an assumption is universal"),
        }
    }

    fn path(&mut self, path: &Path) -> Lit {
        let left = self.holds(&path.left);
        let right = self.holds(&path.right);
        let unfolded = |aig: &mut Aig, later: Lit, may_end: bool| {
            // A release is an until with everything negated.
            let [left, right, later] =
                [left, right, later].map(|lit| lit.negated_if(!path.is_until));
            let goes_on = aig.and(left, later);
            aig.or(goes_on, if may_end { right } else { Lit::FALSE })
                .negated_if(!path.is_until)
        };

        let mut holds = right;
        if path.range.max.is_none() {
            let (is_made, is_due) = self.promise();
            holds = unfolded(self.aig, is_made, true);
            self.rule(is_due, holds);
            self.fairness
                .extend(path.is_until.then(|| self.aig.or(!is_due, right)));
        }

        for cycle in (0..path.range.max.unwrap_or(path.range.min)).rev() {
            let (is_made, is_due) = self.promise();
            self.rule(is_due, holds);
            holds = unfolded(self.aig, is_made, cycle >= path.range.min);
        }
        holds
    }
}
