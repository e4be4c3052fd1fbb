//! A naive model checker over explicit states. It shares nothing with the product.

use itertools::Itertools;

/// A set of states.
pub type States = Vec<bool>;

pub struct Kripke {
    pub successors: Vec<Vec<usize>>,
    pub initial: Vec<usize>,
    /// A fair path meets each infinitely often.
    pub fairness: Vec<States>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Formula {
    Atom(usize),
    True,
    Not(Box<Formula>),
    And(Box<Formula>, Box<Formula>),
    Next(Box<Formula>),
    Until(Box<Formula>, Box<Formula>),
    /// The body is a `Next` or an `Until`, or the negation of one.
    Exists(Box<Formula>),
}

use Formula::{And, Atom, Exists, Next, Not, True, Until};

impl Formula {
    pub fn not(self) -> Self {
        if let Not(inner) = self {
            *inner
        } else {
            Not(self.into())
        }
    }

    pub fn and(self, other: Self) -> Self {
        And(self.into(), other.into())
    }

    pub fn or(self, other: Self) -> Self {
        self.not().and(other.not()).not()
    }

    pub fn next(self) -> Self {
        Next(self.into())
    }

    pub fn until(self, other: Self) -> Self {
        Until(self.into(), other.into())
    }

    pub fn unless(self, other: Self) -> Self {
        other.clone().not().until(self.not().and(other.not())).not()
    }

    pub fn eventually(self) -> Self {
        True.until(self)
    }

    pub fn always(self) -> Self {
        self.not().eventually().not()
    }

    pub fn on_some_path(self) -> Self {
        Exists(self.into())
    }

    pub fn on_all_paths(self) -> Self {
        self.not().on_some_path().not()
    }

    /// From the first state in which the atom holds, all that is still owed counts as met, or else
    /// as broken.
    pub fn aborted(&self, atom: usize, is_met: bool) -> Self {
        let cut = |formula: Self| {
            if is_met {
                formula.or(Atom(atom))
            } else {
                formula.and(Atom(atom).not())
            }
        };

        match self {
            Not(inner) => inner.aborted(atom, !is_met).not(),
            And(left, right) => left.aborted(atom, is_met).and(right.aborted(atom, is_met)),
            Next(inner) => cut(inner.aborted(atom, is_met).next()),
            Until(left, right) => left
                .aborted(atom, is_met)
                .until(right.aborted(atom, is_met)),
            plain => cut(plain.clone()),
        }
    }

    /// The `Next` and `Until` formulas in it.
    pub fn temporal_parts(&self) -> Vec<&Formula> {
        let inner = match self {
            Not(inner) | Next(inner) | Exists(inner) => inner.temporal_parts(),
            And(left, right) | Until(left, right) => {
                [left.temporal_parts(), right.temporal_parts()].concat()
            }
            Atom(_) | True => Vec::new(),
        };

        let mut parts: Vec<&Formula> = Vec::new();
        for part in inner
            .into_iter()
            .chain(matches!(self, Next(_) | Until(..)).then_some(self))
        {
            if !parts.contains(&part) {
                parts.push(part);
            }
        }
        parts
    }
}

fn both(a: &States, b: &States) -> States {
    a.iter().zip(b).map(|(a, b)| a & b).collect()
}

fn complement(states: &States) -> States {
    states.iter().map(|is_in| !is_in).collect()
}

impl Kripke {
    fn before(&self, states: &States) -> States {
        self.successors
            .iter()
            .map(|next| next.iter().any(|&state| states[state]))
            .collect()
    }

    fn until(&self, through: &States, goal: &States) -> States {
        let mut reached = goal.clone();
        while let Some(more) =
            Some(both(through, &self.before(&reached))).filter(|more| both(more, &reached) != *more)
        {
            reached = complement(&both(&complement(&reached), &complement(&more)));
        }
        reached
    }

    /// The states with a fair path within the set, from its strongly connected components.
    pub fn for_ever(&self, within: &States) -> States {
        fn visit(edges: &[Vec<usize>], state: usize, is_seen: &mut States, order: &mut Vec<usize>) {
            if !std::mem::replace(&mut is_seen[state], true) {
                edges[state]
                    .iter()
                    .for_each(|&next| visit(edges, next, is_seen, order));
                order.push(state);
            }
        }

        let count = within.len();
        let mut finished = Vec::new();
        let mut is_seen = complement(within);
        let mut reversed = vec![Vec::new(); count];
        let mut on_cycle = vec![false; count];
        (0..count).for_each(|state| visit(&self.successors, state, &mut is_seen, &mut finished));
        (0..count).for_each(|state| {
            self.successors[state]
                .iter()
                .for_each(|&next| reversed[next].push(state))
        });
        is_seen = complement(within);

        for &root in finished.iter().rev() {
            let mut component = Vec::new();
            visit(&reversed, root, &mut is_seen, &mut component);
            let loops = component.len() > 1 || self.successors[root].contains(&root);
            if loops
                && self
                    .fairness
                    .iter()
                    .all(|set| component.iter().any(|&state| set[state]))
            {
                component.iter().for_each(|&state| on_cycle[state] = true);
            }
        }

        self.until(within, &on_cycle)
    }

    /// The states that satisfy a CTL formula.
    pub fn satisfying(&self, formula: &Formula, atoms: &[States]) -> States {
        let all = vec![true; self.successors.len()];
        let of = |formula| self.satisfying(formula, atoms);
        let fair = |states: &States| both(states, &self.for_ever(&all));
        match formula {
            Atom(atom) => atoms[*atom].clone(),
            True => all,
            Not(inner) => complement(&of(inner)),
            And(left, right) => both(&of(left), &of(right)),
            Exists(path) => match &**path {
                Next(inner) => self.before(&fair(&of(inner))),
                Until(left, right) => self.until(&of(left), &fair(&of(right))),
                Not(negated) => match &**negated {
                    Next(inner) => self.before(&fair(&complement(&of(inner)))),
                    Until(left, right) => {
                        let waiting = complement(&of(right));
                        let broken =
                            self.until(&waiting, &fair(&both(&waiting, &complement(&of(left)))));
                        complement(&both(
                            &complement(&broken),
                            &complement(&self.for_ever(&waiting)),
                        ))
                    }
                    other => panic!("{other:?} is no path formula"),
                },
                other => panic!("{other:?} is no path formula"),
            },
            other => panic!("{other:?} has no quantifier"),
        }
    }

    /// Whether some fair path from an initial state satisfies an LTL formula. Each state is paired
    /// with every guess at which temporal parts hold in the next one.
    pub fn has_path(&self, formula: &Formula, atoms: &[States]) -> bool {
        fn holds(
            formula: &Formula,
            parts: &[&Formula],
            atoms: &[States],
            pair: (usize, usize),
        ) -> bool {
            let of = |inner| holds(inner, parts, atoms, pair);
            let is_guessed =
                || pair.1 >> parts.iter().position(|part| *part == formula).unwrap() & 1 == 1;
            match formula {
                Atom(atom) => atoms[*atom][pair.0],
                True => true,
                Not(inner) => !of(inner),
                And(left, right) => of(left) && of(right),
                Next(_) => is_guessed(),
                Until(left, right) => of(right) || of(left) && is_guessed(),
                Exists(_) => panic!("this is not LTL"),
            }
        }

        let parts = formula.temporal_parts();
        let count = self.successors.len();
        let pairs = (0..count)
            .cartesian_product(0..1usize << parts.len())
            .collect_vec();
        let is_true = |formula, pair| holds(formula, &parts, atoms, pair);
        let right_guess = |pair| {
            let bits = parts
                .iter()
                .map(|&part| is_true(if let Next(inner) = part { inner } else { part }, pair));
            bits.rev()
                .fold(0, |guess, bit| guess * 2 + usize::from(bit))
        };

        let fitting = pairs
            .iter()
            .enumerate()
            .map(|(number, &pair)| ((pair.0, right_guess(pair)), number))
            .into_group_map();
        let successors = |&(state, guess): &(usize, usize)| {
            self.successors[state]
                .iter()
                .flat_map(|&next| fitting.get(&(next, guess)))
                .flatten()
                .copied()
                .collect()
        };

        let kept = parts.iter().filter_map(|&part| match part {
            Until(_, right) => Some(
                pairs
                    .iter()
                    .map(|&pair| !is_true(part, pair) || is_true(right, pair))
                    .collect(),
            ),
            _ => None,
        });

        let own = self
            .fairness
            .iter()
            .map(|set| pairs.iter().map(|pair| set[pair.0]).collect());
        let product = Kripke {
            successors: pairs.iter().map(successors).collect(),
            initial: Vec::new(),
            fairness: kept.chain(own).collect(),
        };
        let fair = product.for_ever(&vec![true; pairs.len()]);
        pairs.iter().zip(fair).any(|(&pair, is_fair)| {
            is_fair && self.initial.contains(&pair.0) && is_true(formula, pair)
        })
    }

    /// The fewest steps from an initial state to the set.
    pub fn distance(&self, goal: &States) -> Option<usize> {
        let later = |states: &Vec<usize>| {
            Some(
                states
                    .iter()
                    .flat_map(|&state| &self.successors[state])
                    .copied()
                    .unique()
                    .collect(),
            )
        };
        std::iter::successors(Some(self.initial.clone()), later)
            .take(goal.len() + 1)
            .position(|states| states.iter().any(|&state| goal[state]))
    }
}
