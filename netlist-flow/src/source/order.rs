//! Combinational processes that read a variable before they write it.
//!
//! One walk in the order of execution notes each read with what is surely assigned by then, and
//! each blocking write. A read is too early if a later write surely overlaps it and nothing before
//! may.

use itertools::Itertools;
use rtlmon_frontend::ast::{Expr, ExprKind, Extent, SelectOp, Statement, StatementKind};
use rtlmon_frontend::{Syntax, Writes};

use super::walk::{declaration, may_follow, number, reports};

/// These look at a variable's type, and not at its value.
const QUERIES: [&str; 9] = [
    "$bits",
    "$size",
    "$left",
    "$right",
    "$low",
    "$high",
    "$increment",
    "$dimensions",
    "$unpacked_dimensions",
];

/// A variable that a combinational process reads before it writes it. A simulator gives the value
/// of the run before, and gates the new one.
pub(super) fn read_too_early<'s>(
    syntax: &'s Syntax,
    writes: &'s Writes<'s>,
    body: &'s Statement,
) -> Option<&'s str> {
    let mut flow = Flow {
        syntax,
        writes,
        assigned: Vec::new(),
        reads: Vec::new(),
        stores: Vec::new(),
    };
    flow.statement(body);

    let is_early = |read: &&Read| {
        let is_later = |(at, _): &&(Extent, Place)| at.start > read.at.start;
        let mut later = flow
            .stores
            .iter()
            .filter(is_later)
            .filter(|(_, place)| place.surely_overlaps(&read.place));
        later.any(|(at, place)| {
            may_follow(body, read.at, *at)
                && !read
                    .assigned
                    .iter()
                    .any(|earlier| earlier.may_overlap(place))
        })
    };
    flow.reads.iter().find(is_early).map(|read| read.place.name)
}

/// A variable, or a part of one.
#[derive(Clone, PartialEq)]
struct Place<'s> {
    name: &'s str,
    selects: Vec<Select<'s>>,
}

#[derive(Clone, PartialEq)]
enum Select<'s> {
    Member(&'s str),
    /// The lowest and the highest index.
    Numbers(u64, u64),
    Computed(String),
}

impl Select<'_> {
    /// None where that takes elaboration.
    fn overlaps(&self, other: &Self) -> Option<bool> {
        match (self, other) {
            (Select::Member(a), Select::Member(b)) => Some(a == b),
            (Select::Numbers(low, high), Select::Numbers(from, to)) => {
                Some(low <= to && from <= high)
            }
            _ => (self == other).then_some(true),
        }
    }
}

impl<'s> Place<'s> {
    fn whole(name: &'s str) -> Self {
        Self {
            name,
            selects: Vec::new(),
        }
    }

    fn of(syntax: &Syntax, expr: &'s Expr) -> Option<Self> {
        let select = |base: &Expr, a: Option<u64>, b: Option<u64>| match a.zip(b) {
            Some((a, b)) => Select::Numbers(a.min(b), a.max(b)),
            None => Select::Computed(syntax.text(Extent {
                start: base.at.end,
                end: expr.at.end,
            })),
        };

        let (base, select) = match &expr.kind {
            ExprKind::Name(name) => return Some(Self::whole(name)),
            ExprKind::Member(base, member) => (base, Select::Member(member)),
            ExprKind::Index(base, index) => (base, select(base, number(index), number(index))),
            ExprKind::PartSelect(base, SelectOp::Range, a, b) => {
                (base, select(base, number(a), number(b)))
            }
            ExprKind::PartSelect(base, ..) => (base, select(base, None, None)),
            _ => return None,
        };

        let mut place = Self::of(syntax, base)?;
        place.selects.push(select);
        Some(place)
    }

    fn may_overlap(&self, other: &Self) -> bool {
        self.name == other.name
            && self
                .selects
                .iter()
                .zip(&other.selects)
                .all(|(a, b)| a.overlaps(b) != Some(false))
    }

    fn surely_overlaps(&self, other: &Self) -> bool {
        self.name == other.name
            && self
                .selects
                .iter()
                .zip(&other.selects)
                .all(|(a, b)| a.overlaps(b) == Some(true))
    }
}

struct Read<'s> {
    at: Extent,
    place: Place<'s>,
    /// What may be a part of it, and is assigned by then.
    assigned: Vec<Place<'s>>,
}

/// Goes through a process in the order in which it runs.
struct Flow<'s> {
    syntax: &'s Syntax,
    writes: &'s Writes<'s>,
    /// What every path to here has assigned.
    assigned: Vec<Place<'s>>,
    reads: Vec<Read<'s>>,
    stores: Vec<(Extent, Place<'s>)>,
}

impl<'s> Flow<'s> {
    fn statement(&mut self, statement: &'s Statement) {
        match &statement.kind {
            _ if reports(statement) => {}
            StatementKind::Expr(Expr {
                kind:
                    ExprKind::Assign {
                        target,
                        value,
                        is_blocking,
                        ..
                    },
                ..
            }) => {
                if let Some(value) = value {
                    self.read_unless_held(value, target);
                }
                self.write(statement.at, target, *is_blocking);
            }
            StatementKind::Expr(call) => self.call(statement, call),
            StatementKind::If(condition, then, otherwise) => {
                self.read(condition);
                self.branches(&[Some(then), otherwise.as_deref()]);
            }
            // Only elaboration tells whether the arms leave a value out, so they are taken not to.
            StatementKind::Case(_, _, arms) => {
                statement
                    .exprs()
                    .into_iter()
                    .for_each(|expr| self.read(expr));
                self.branches(&arms.iter().map(|(_, arm)| Some(arm)).collect_vec());
            }
            StatementKind::Block { items, body, .. } => {
                for declared in items.iter().filter_map(declaration) {
                    let fresh = declared
                        .names
                        .iter()
                        .filter(|name| declared.is_automatic || name.value.is_some());
                    self.assigned
                        .extend(fresh.map(|name| Place::whole(&name.name)));
                }
                body.iter().for_each(|inner| self.statement(inner));
            }
            _ => {
                statement
                    .exprs()
                    .into_iter()
                    .for_each(|expr| self.read(expr));
                statement
                    .children()
                    .into_iter()
                    .for_each(|inner| self.statement(inner));
            }
        }
    }

    /// A task or a function may read back what it has written.
    fn call(&mut self, statement: &'s Statement, call: &'s Expr) {
        let written = self
            .writes
            .of_statement(statement)
            .into_iter()
            .map(|name| Place::whole(name))
            .collect_vec();
        self.assigned.extend(written.iter().cloned());
        self.read(call);
        self.stores
            .extend(written.into_iter().map(|place| (statement.at, place)));
    }

    fn branches(&mut self, arms: &[Option<&'s Statement>]) {
        let before = self.assigned.len();
        let mut added = Vec::new();
        for arm in arms {
            arm.iter().for_each(|arm| self.statement(arm));
            added.push(self.assigned.split_off(before));
        }

        let is_in_all = |place: &&Place| {
            added
                .iter()
                .all(|arm| arm.iter().any(|other| other.may_overlap(place)))
        };
        self.assigned
            .extend(added.iter().flatten().filter(is_in_all).cloned());
    }

    /// `q = open ? d : q` is a latch, which holds the old value in gates too.
    fn read_unless_held(&mut self, value: &'s Expr, target: &'s Expr) {
        match &value.kind {
            ExprKind::Conditional(condition, then, otherwise) => {
                self.read(condition);
                self.read_unless_held(then, target);
                self.read_unless_held(otherwise, target);
            }
            _ if self.syntax.text(value.at) == self.syntax.text(target.at) => {}
            _ => self.read(value),
        }
    }

    fn read(&mut self, expr: &'s Expr) {
        if let Some(place) = Place::of(self.syntax, expr) {
            let assigned = self
                .assigned
                .iter()
                .filter(|earlier| earlier.may_overlap(&place))
                .cloned()
                .collect();
            self.reads.push(Read {
                at: expr.at,
                place,
                assigned,
            });
            self.read_indices(expr);
        } else if !matches!(&expr.kind, ExprKind::SystemCall(name, _) if QUERIES.contains(&&**name))
        {
            expr.operands()
                .into_iter()
                .for_each(|operand| self.read(operand));
        }
    }

    fn read_indices(&mut self, place: &'s Expr) {
        if let Some((base, indices)) = place.operands().split_first() {
            self.read_indices(base);
            indices.iter().for_each(|index| self.read(index));
        }
    }

    /// A `<=` takes effect after the process, and wakes it again.
    fn write(&mut self, at: Extent, target: &'s Expr, is_blocking: bool) {
        let Some(place) = Place::of(self.syntax, target) else {
            return target
                .operands()
                .into_iter()
                .for_each(|part| self.write(at, part, is_blocking));
        };

        self.read_indices(target);
        if is_blocking {
            self.assigned.push(place.clone());
            self.stores.push((at, place));
        }
    }
}
