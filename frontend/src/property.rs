//! The one property tree. SVA and `.mtl` text both become this, and nothing later knows which was written.

use std::fmt;

use crate::ast::Extent;
use crate::{Branching, Diagnostic, Expr, Place, ScopeId, Type, Value};

/// A count of ticks or repetitions. No `max` is `$`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Range {
    pub min: u32,
    pub max: Option<u32>,
    /// The operator that it bounds.
    pub at: Extent,
}

/// Every `Expr` here is one bit wide and holds only when it is 1.
#[derive(Debug, Clone, PartialEq)]
pub enum Sequence {
    Boolean(Expr),
    /// `left ##[range] right`
    Delay(Option<Box<Sequence>>, Range, Box<Sequence>),
    Repeat(Box<Sequence>, Range),
    /// `b[->range]`
    Goto(Expr, Range),
    /// `b[=range]`
    NonConsecutive(Expr, Range),
    Or(Box<Sequence>, Box<Sequence>),
    And(Box<Sequence>, Box<Sequence>),
    Intersect(Box<Sequence>, Box<Sequence>),
    Within(Box<Sequence>, Box<Sequence>),
    Throughout(Expr, Box<Sequence>),
    FirstMatch(Box<Sequence>),
    /// `(after, local = value)`. The value may have any width.
    Assign {
        after: Box<Sequence>,
        local: u32,
        value: Expr,
    },
}

#[derive(Debug, Clone, PartialEq)]
pub enum Property {
    Sequence {
        sequence: Sequence,
        strong: bool,
    },
    Not(Box<Property>),
    And(Box<Property>, Box<Property>),
    Or(Box<Property>, Box<Property>),
    Iff(Box<Property>, Box<Property>),
    /// `|->`, or `|=>` if it does not overlap.
    Implication {
        antecedent: Sequence,
        overlaps: bool,
        consequent: Box<Property>,
    },
    /// `#-#`, or `#=#` if it does not overlap.
    FollowedBy {
        antecedent: Sequence,
        overlaps: bool,
        consequent: Box<Property>,
    },
    /// With a range of one tick, this is `nexttime`.
    Always {
        range: Range,
        strong: bool,
        body: Box<Property>,
    },
    Eventually {
        range: Range,
        strong: bool,
        body: Box<Property>,
    },
    Until {
        left: Box<Property>,
        right: Box<Property>,
        strong: bool,
        inclusive: bool,
    },
    /// `accept_on` or `reject_on`. `now` counts on the first tick, and `since` on later ones.
    Abort {
        accepts: bool,
        now: Expr,
        since: Expr,
        body: Box<Property>,
    },
}

impl Sequence {
    /// Calls `visit` on this sequence and each one inside it.
    pub fn visit(&self, visit: &mut impl FnMut(&Sequence)) {
        visit(self);
        match self {
            Self::Boolean(_) | Self::Goto(..) | Self::NonConsecutive(..) => {}
            Self::Repeat(inner, _) | Self::Throughout(_, inner) | Self::FirstMatch(inner) => inner.visit(visit),
            Self::Delay(None, _, inner) | Self::Assign { after: inner, .. } => inner.visit(visit),
            Self::Delay(Some(a), _, b)
            | Self::Or(a, b)
            | Self::And(a, b)
            | Self::Intersect(a, b)
            | Self::Within(a, b) => {
                a.visit(visit);
                b.visit(visit);
            }
        }
    }

    pub fn exprs(&self) -> Vec<Expr> {
        let mut exprs = Vec::new();
        self.visit(&mut |sequence| match *sequence {
            Self::Boolean(expr) | Self::Goto(expr, _) | Self::NonConsecutive(expr, _) => exprs.push(expr),
            Self::Throughout(expr, _) | Self::Assign { value: expr, .. } => exprs.push(expr),
            _ => {}
        });
        exprs
    }

    /// `rewrite` renames the variable inside an expression.
    pub(crate) fn rename_local(&mut self, old: u32, new: u32, rewrite: &mut impl FnMut(Expr) -> Expr) {
        let (expr, parts) = match self {
            Self::Boolean(expr) | Self::Goto(expr, _) | Self::NonConsecutive(expr, _) => (Some(expr), vec![]),
            Self::Repeat(inner, _) | Self::FirstMatch(inner) | Self::Delay(None, _, inner) => (None, vec![inner]),
            Self::Throughout(expr, inner) => (Some(expr), vec![inner]),
            Self::Assign { after, local, value } => {
                *local = if *local == old { new } else { *local };
                (Some(value), vec![after])
            }
            Self::Delay(Some(a), _, b)
            | Self::Or(a, b)
            | Self::And(a, b)
            | Self::Intersect(a, b)
            | Self::Within(a, b) => (None, vec![a, b]),
        };
        expr.into_iter().for_each(|expr| *expr = rewrite(*expr));
        parts.into_iter().for_each(|part| part.rename_local(old, new, rewrite));
    }

    pub fn assigned_locals(&self) -> Vec<u32> {
        let mut locals = Vec::new();
        self.visit(&mut |sequence| {
            if let Self::Assign { local, .. } = sequence {
                locals.push(*local);
            }
        });
        locals
    }

    /// The most ticks that a match can take, if there is a bound.
    pub fn longest(&self) -> Option<u64> {
        match self {
            Self::Boolean(_) => Some(1),
            Self::Goto(..) | Self::NonConsecutive(..) => None,
            Self::Delay(left, range, right) => {
                let left = left.as_ref().map_or(Some(1), |left| left.longest())?;
                left.checked_add(range.max?.into())?.checked_add(right.longest()?)
            }
            Self::Repeat(body, range) => body.longest()?.checked_mul(range.max?.into()),
            Self::Or(a, b) | Self::And(a, b) => Some(a.longest()?.max(b.longest()?)),
            Self::Intersect(a, b) => a.longest().into_iter().chain(b.longest()).min(),
            Self::Within(_, inner) | Self::Throughout(_, inner) | Self::FirstMatch(inner) => inner.longest(),
            Self::Assign { after, .. } => after.longest(),
        }
    }
}

impl Property {
    pub fn weak(sequence: Sequence) -> Self {
        Self::Sequence { sequence, strong: false }
    }

    pub fn boolean(holds: Expr) -> Self {
        Self::weak(Sequence::Boolean(holds))
    }

    /// `condition |-> self`
    pub fn when(self, condition: Expr) -> Self {
        Self::Implication { antecedent: Sequence::Boolean(condition), overlaps: true, consequent: self.into() }
    }

    fn parts(&self) -> (Option<&Sequence>, Vec<&Property>) {
        match self {
            Self::Sequence { sequence, .. } => (Some(sequence), Vec::new()),
            Self::Not(body) | Self::Always { body, .. } | Self::Eventually { body, .. } | Self::Abort { body, .. } => {
                (None, vec![body])
            }
            Self::And(left, right)
            | Self::Or(left, right)
            | Self::Iff(left, right)
            | Self::Until { left, right, .. } => (None, vec![left, right]),
            Self::Implication { antecedent, consequent, .. } | Self::FollowedBy { antecedent, consequent, .. } => {
                (Some(antecedent), vec![consequent])
            }
        }
    }

    pub fn exprs(&self) -> Vec<Expr> {
        let (sequence, properties) = self.parts();
        let own = if let Self::Abort { now, since, .. } = self { vec![*now, *since] } else { Vec::new() };
        [own, sequence.map(Sequence::exprs).unwrap_or_default(), properties.iter().flat_map(|p| p.exprs()).collect()]
            .concat()
    }

    /// Whether every infinite trace that refutes the property has a beginning that does.
    pub fn is_safety(&self) -> bool {
        let [promises, _] = self.promises();
        !promises
    }

    /// Whether the property, and whether its negation, owes something without a deadline.
    fn promises(&self) -> [bool; 2] {
        let (sequence, properties) = self.parts();
        let [holding, failing] = properties.iter().fold([false; 2], |[a, b], inner| {
            let [c, d] = inner.promises();
            [a || c, b || d]
        });
        let is_open = sequence.is_some_and(|sequence| sequence.longest().is_none());
        let (is_open, is_strong) = match self {
            Self::Not(_) => return [failing, holding],
            Self::Iff(..) => return [holding || failing; 2],
            Self::Sequence { strong, .. } => (is_open, *strong),
            Self::Until { strong, .. } => (true, *strong),
            Self::Always { range, .. } => (range.max.is_none(), false),
            Self::Eventually { range, .. } => (range.max.is_none(), true),
            _ => (is_open, matches!(self, Self::FollowedBy { .. })),
        };
        [holding || is_open && is_strong, failing || is_open && !is_strong]
    }

    /// The most ticks that an attempt can last, if there is a bound.
    pub fn longest(&self) -> Option<u64> {
        let (sequence, properties) = self.parts();
        let own = match self {
            Self::Until { .. } => return None,
            Self::Always { range, .. } | Self::Eventually { range, .. } => range.max?.into(),
            _ => sequence.map_or(Some(0), Sequence::longest)?,
        };
        own.checked_add(properties.iter().try_fold(0, |most, inner| Some(inner.longest()?.max(most)))?)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Clock {
    pub signal: Expr,
    pub rising: bool,
    /// The `iff` condition, or 1.
    pub enable: Expr,
}

/// When attempts start.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Schedule {
    Clocked(Clock),
    /// An assertion without a clock, judged on the settled values of each time step.
    Continuous,
    /// An assertion in an `initial` block, judged on the first values.
    Initial,
    /// An assertion in a `final` block, judged on the last values.
    Final,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Assert,
    Assume,
    /// An assumption that only limits stimulus. No trace is checked against it.
    Restrict,
    /// Counts attempts that succeed and are not vacuous.
    Cover,
    /// Counts every match. The property is a sequence.
    CoverSequence,
}

impl Kind {
    pub fn is_cover(self) -> bool {
        matches!(self, Kind::Cover | Kind::CoverSequence)
    }

    pub fn keyword(self) -> &'static str {
        match self {
            Kind::Assert => "assert",
            Kind::Assume => "assume",
            Kind::Restrict => "restrict",
            Kind::Cover | Kind::CoverSequence => "cover",
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Severity {
    Info,
    Warning,
    Error,
    Fatal,
}

impl fmt::Display for Severity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(["info", "warning", "error", "fatal"][*self as usize])
    }
}

/// An expression whose value is worth showing, as the user wrote it.
#[derive(Debug, Clone)]
pub struct Probe {
    pub text: String,
    pub expr: Expr,
    pub ty: Type,
}

/// One Boolean expression of a property, with the signals that it reads.
#[derive(Debug, Clone)]
pub struct Term {
    pub text: String,
    pub expr: Expr,
    pub probes: Vec<Probe>,
}

#[derive(Debug, Clone)]
pub enum Piece {
    Text(String),
    /// A value with its format letter.
    Value(Probe, char),
    Time,
}

/// Text with values in it: what an action block prints, or an event's label.
#[derive(Debug, Clone, Default)]
pub struct Message(pub Vec<Piece>);

impl Message {
    pub fn exprs(&self) -> impl Iterator<Item = Expr> {
        self.0.iter().filter_map(|piece| if let Piece::Value(probe, _) = piece { Some(probe.expr) } else { None })
    }

    /// What is not known is shown by name, in braces.
    pub fn render(&self, time: Option<u64>, mut value_of: impl FnMut(Expr) -> Option<Value>) -> String {
        let piece = |piece: &Piece| match piece {
            Piece::Text(text) => text.clone(),
            Piece::Time => time.map_or("{$time}".to_owned(), |time| time.to_string()),
            Piece::Value(probe, letter) => match value_of(probe.expr) {
                Some(value) => format_value(&value, &probe.ty, *letter),
                None => format!("{{{}}}", probe.text),
            },
        };
        self.0.iter().map(piece).collect()
    }
}

pub(crate) fn format_value(value: &Value, ty: &Type, letter: char) -> String {
    let formatted = match letter {
        _ if ty.is_real() => value.to_u64().map(|bits| f64::from_bits(bits).to_string()),
        'b' => value.digits(1),
        'o' => value.digits(3),
        'h' | 'x' => value.digits(4),
        's' | 'c' if !matches!(ty.shape, crate::Shape::Enum { .. }) => Some(value.to_text()),
        'd' if value.is_known() => Some(value.to_int(ty.signed).to_string()),
        _ => None,
    };
    formatted.unwrap_or_else(|| ty.show(value))
}

#[derive(Debug, Clone)]
pub struct Assertion {
    /// The full hierarchical name.
    pub name: String,
    pub label: String,
    pub kind: Kind,
    pub scope: ScopeId,
    pub schedule: Schedule,
    /// The `disable iff` condition, or 0.
    pub disable: Expr,
    pub property: Property,
    /// The property as the user wrote it.
    pub text: String,
    pub place: Place,
    pub terms: Vec<Term>,
    pub severity: Severity,
    pub message: Option<Message>,
    pub at: Extent,
    /// Only with [`Syntax::keeps_branching`](crate::Syntax). Unless the formula is universal, `property` is then true.
    pub branching: Option<Branching>,
}

impl Assertion {
    /// The error for an assertion that a command cannot use.
    pub fn refusal(&self, cause: Diagnostic) -> Diagnostic {
        let way_out = format!("to go on without this assertion, pass --skip '{}'", self.name);
        cause.at(&self.place).context(&self.name).help(way_out)
    }
}
