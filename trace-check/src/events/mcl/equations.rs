//! A formula as a system of equations, in which every modality takes one step and nothing recursive
//! is negated.

use rtlmon_support::{Result, TiVec, handle};

use super::expand::Token;
use super::parser::{RegularFormula, StateFormula};
use crate::events::labels::{Action, Operator};

handle! {
    pub(super) struct EquationId;
}

handle! {
    pub(super) struct ModalityId;
}

/// Its operands are other equations.
#[derive(Clone, Copy)]
pub(super) enum Equation {
    Constant(bool),
    And(EquationId, EquationId),
    Or(EquationId, EquationId),
    /// Whether the two are equal, or else whether they differ.
    Same(bool, EquationId, EquationId),
    /// One of the system's modalities.
    Modality(ModalityId),
    Fixed {
        is_least: bool,
        body: EquationId,
    },
}

/// `[action] target` if it is a necessity, or else `<action> target`.
pub(super) struct Modality {
    pub is_necessity: bool,
    pub action: Action,
    pub target: EquationId,
}

pub(super) struct System {
    pub equations: TiVec<EquationId, Equation>,
    pub modalities: TiVec<ModalityId, Modality>,
    pub root: EquationId,
}

/// What a part of the formula stands inside.
enum Frame<'f> {
    /// `is_least` is as it acts, which is the opposite of what is written where it `is_negated`.
    Binder {
        name: &'f str,
        equation: EquationId,
        is_negated: bool,
        is_least: bool,
    },
    /// A modality with `*` or `+` is a fixed point too.
    Repetition {
        is_least: bool,
    },
    Equivalence,
}

impl RegularFormula {
    fn may_be_empty(&self) -> bool {
        match self {
            RegularFormula::Nil => true,
            RegularFormula::Action(_) => false,
            RegularFormula::Then(first, second) => first.may_be_empty() && second.may_be_empty(),
            RegularFormula::Either(left, right) => left.may_be_empty() || right.may_be_empty(),
            RegularFormula::Plus(body) => body.may_be_empty(),
        }
    }

    fn repeats(&self) -> bool {
        match self {
            RegularFormula::Nil | RegularFormula::Action(_) => false,
            RegularFormula::Then(left, right) | RegularFormula::Either(left, right) => {
                left.repeats() || right.repeats()
            }
            RegularFormula::Plus(_) => true,
        }
    }
}

impl System {
    pub fn new(formula: &StateFormula) -> Result<Self> {
        let mut this = Self {
            equations: TiVec::new(),
            modalities: TiVec::new(),
            root: 0.into(),
        };
        this.root = this.state(formula, false, &mut Vec::new())?;
        Ok(this)
    }

    /// Modalities are made from the inside out, and a diagram grows most cheaply at its top.
    pub fn variable_of(&self, modality: ModalityId) -> u32 {
        (self.modalities.len() - 1 - modality.index()) as u32
    }

    pub fn modality_of(&self, variable: u32) -> &Modality {
        &self.modalities[ModalityId::from(self.modalities.len() - 1 - variable as usize)]
    }

    fn add(&mut self, equation: Equation) -> EquationId {
        self.equations.push_and_get_key(equation)
    }

    fn join(&mut self, needs_both: bool, left: EquationId, right: EquationId) -> EquationId {
        self.add(if needs_both {
            Equation::And(left, right)
        } else {
            Equation::Or(left, right)
        })
    }

    fn inside<'f>(
        &mut self,
        frame: Option<Frame<'f>>,
        body: &'f StateFormula,
        is_negated: bool,
        frames: &mut Vec<Frame<'f>>,
    ) -> Result<EquationId> {
        let depth = frames.len();
        frames.extend(frame);
        self.state(body, is_negated, frames)
            .inspect(|_| frames.truncate(depth))
    }

    fn state<'f>(
        &mut self,
        formula: &'f StateFormula,
        is_negated: bool,
        frames: &mut Vec<Frame<'f>>,
    ) -> Result<EquationId> {
        Ok(match formula {
            StateFormula::Constant(holds) => self.add(Equation::Constant(*holds != is_negated)),
            StateFormula::Not(inner) => self.state(inner, !is_negated, frames)?,
            StateFormula::Join(Operator::Equ, left, right) => {
                let left = self.inside(Some(Frame::Equivalence), left, false, frames)?;
                let right = self.inside(Some(Frame::Equivalence), right, false, frames)?;
                self.add(Equation::Same(!is_negated, left, right))
            }
            StateFormula::Join(operator, left, right) => {
                let left = self.state(
                    left,
                    is_negated != matches!(operator, Operator::Implies),
                    frames,
                )?;
                let right = self.state(right, is_negated, frames)?;
                self.join(matches!(operator, Operator::And) != is_negated, left, right)
            }
            StateFormula::Modal {
                is_necessity,
                path,
                body,
            } => {
                let is_necessity = *is_necessity != is_negated;
                let frame = path.repeats().then_some(Frame::Repetition {
                    is_least: !is_necessity,
                });
                let target = self.inside(frame, body, is_negated, frames)?;
                self.path(path, is_necessity, target)
            }
            // A trace is finite, so only the empty path can be taken for ever.
            StateFormula::Loop(path) => {
                self.add(Equation::Constant(path.may_be_empty() != is_negated))
            }
            StateFormula::Variable(name) => variable(name, is_negated, frames)?,
            StateFormula::Fixed {
                is_least,
                name,
                body,
            } => {
                let equation = self.add(Equation::Constant(false));
                let is_least = *is_least != is_negated;
                let frame = Frame::Binder {
                    name: name.text(),
                    equation,
                    is_negated,
                    is_least,
                };
                self.equations[equation] = Equation::Fixed {
                    is_least,
                    body: self.inside(Some(frame), body, is_negated, frames)?,
                };
                equation
            }
        })
    }

    fn path(
        &mut self,
        path: &RegularFormula,
        is_necessity: bool,
        target: EquationId,
    ) -> EquationId {
        match path {
            RegularFormula::Nil => target,
            RegularFormula::Action(action) => {
                let modality = self.modalities.push_and_get_key(Modality {
                    is_necessity,
                    action: action.clone(),
                    target,
                });
                self.add(Equation::Modality(modality))
            }
            RegularFormula::Then(first, second) => {
                let second = self.path(second, is_necessity, target);
                self.path(first, is_necessity, second)
            }
            RegularFormula::Either(left, right) => {
                let left = self.path(left, is_necessity, target);
                let right = self.path(right, is_necessity, target);
                self.join(is_necessity, left, right)
            }
            RegularFormula::Plus(body) => {
                let again = self.add(Equation::Constant(false));
                let after = self.join(is_necessity, target, again);
                self.equations[again] = Equation::Fixed {
                    is_least: !is_necessity,
                    body: self.path(body, is_necessity, after),
                };
                again
            }
        }
    }
}

/// The equation of a variable, if it may stand here.
fn variable(token: &Token, is_negated_here: bool, frames: &[Frame]) -> Result<EquationId> {
    let name = token.text();
    let error = |message: String| token.place.error(message);
    let binder = frames
        .iter()
        .enumerate()
        .rev()
        .find_map(|(at, frame)| match *frame {
            Frame::Binder {
                name: own,
                equation,
                is_negated,
                is_least,
            } if own == name => Some((at, equation, is_negated, is_least)),
            _ => None,
        });
    let Some((at, equation, is_negated, own_sign)) = binder else {
        let error = error(format!("no `mu` or `nu` around this binds `{name}`"));
        return Err(error.help(format!(
            "they bind more tightly than `and` and `or`: write `mu {name} . (... or ...)`"
        )));
    };

    let alternates = |frame: &Frame| match *frame {
        Frame::Binder { is_least, .. } | Frame::Repetition { is_least } => is_least != own_sign,
        Frame::Equivalence => false,
    };
    if is_negated != is_negated_here
        || frames[at..]
            .iter()
            .any(|frame| matches!(frame, Frame::Equivalence))
    {
        let error = error(format!("the formula is not monotonic in `{name}`"));
        Err(error.help(
            "between a variable and its `mu` or `nu`, there must be an even number of negations \
             and no `equ`",
        ))
    } else if frames[at..].iter().any(alternates) {
        let error = error(format!(
            "the formula is not alternation-free: `{name}` stands inside a fixed point of the \
             other sign"
        ));
        Err(error.help(
            "`<R>` with `*` or `+` counts as `mu`, and `[R]` as `nu`; \
             write `<R> @` for a path that repeats for ever",
        ))
    } else {
        Ok(equation)
    }
}
