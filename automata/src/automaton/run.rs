//! One run of an automaton that accepts the infinite traces on which a property holds.
//!
//! "Pending for ever" is not what failing means. `always (req -> eventually ack)` may have a
//! request open on every cycle and hold, and `eventually always p` may fail while it is pending
//! only now and then. So a run guesses which alternative of each clause it will meet, and a state
//! is a plain set of obligations. The strong ones are marked, their marks pass to what comes of
//! them, and new marks are given only when none is left (Miyano and Hayashi). The property holds if
//! some guesses leave a state without marks infinitely often.

use std::collections::BTreeMap;

use super::obligation::Tail;
use super::tables::{Automaton, Guesses, State, Successor, Tick, TooLarge, Transition};
use super::terms::{Cnf, Literal, NO_VALUES, Obligation, constant};

/// A marked obligation stands twice in its clause, which renaming its values keeps.
pub(super) fn is_marked(clause: &[Literal]) -> bool {
    clause.len() > 1
}

impl Automaton {
    pub(super) fn step_run(
        &mut self,
        state: State,
        guesses: &Guesses,
        tick: &mut Tick,
    ) -> Result<Transition, TooLarge> {
        let owed = self.states[state.index()].0.clone();
        let mut parts = vec![(owed.clone(), true)];
        if state != Self::START {
            let marks_anew = !owed.iter().any(|clause| is_marked(clause));
            parts = owed
                .iter()
                .map(|clause| (vec![vec![clause[0]]], marks_anew || is_marked(clause)))
                .collect();
        } else if !self.test(guesses.start, NO_VALUES, tick) {
            return Ok(Transition::default());
        }

        let mut next = BTreeMap::<Literal, bool>::new();
        let mut choices = guesses.choices.iter();
        for (part, passes_mark) in parts {
            let derived = self.derive_all(&part, tick);
            for mut clause in self.spread(&derived) {
                clause.retain(|&literal| self.judge(&vec![vec![literal]], Tail::Top, tick.graph));
                while clause.len() > 1
                    && self.test(*choices.next().ok_or(TooLarge)?, NO_VALUES, tick)
                {
                    clause.pop();
                }
                let Some(&chosen) = clause.last() else {
                    return Ok(Transition::default());
                };
                let is_strong = !self.judge(&vec![vec![chosen]], Tail::End, tick.graph);
                *next.entry(chosen).or_default() |= passes_mark && is_strong;
            }
        }

        let token: Cnf = next
            .into_iter()
            .map(|(literal, marked)| vec![literal; 1 + usize::from(marked)])
            .collect();
        let mut step = Transition {
            fires: self.judge(&token, Tail::Bottom, tick.graph),
            ..Transition::default()
        };

        if !step.fires {
            let (token, loads) = self.with_canonical_values(token, tick.graph);
            step.next.push(Successor {
                state: State(self.states.insert_full((token, true)).0 as u32),
                loads,
            });
        }
        Ok(step)
    }

    /// Gives each obligation under an abort that abort for itself, so that each literal is either
    /// strong or weak.
    fn spread(&mut self, owed: &Cnf) -> Cnf {
        self.expand(
            owed,
            false,
            &mut |this, literal| match this.obligation(literal).clone() {
                Obligation::AcceptOn { now, since, inner } => {
                    let inner = this.spread(&inner);
                    this.expand(&inner, literal.negated, &mut |this, part| {
                        this.owe(
                            Obligation::AcceptOn {
                                now,
                                since,
                                inner: vec![vec![part]],
                            },
                            literal.negated,
                        )
                    })
                }
                _ => vec![vec![literal]],
            },
        )
    }

    /// Puts a formula in the place of each literal. With `is_dual`, "and" and "or" change places.
    fn expand(
        &mut self,
        owed: &Cnf,
        is_dual: bool,
        each: &mut dyn FnMut(&mut Self, Literal) -> Cnf,
    ) -> Cnf {
        owed.iter().fold(constant(!is_dual), |all, clause| {
            let any = clause.iter().fold(constant(is_dual), |any, &literal| {
                let one = each(self, literal);
                self.combine(is_dual, any, one)
            });
            self.combine(!is_dual, all, any)
        })
    }
}
