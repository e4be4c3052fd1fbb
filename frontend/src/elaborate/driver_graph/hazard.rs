//! Finds where `unique` and `priority` may be violated, and where an index may be out of range.

use rtlmon_support::Result;

use super::builder::DriverBuilder;
use crate::ast::{self, ExprKind, Extent, SelectOp, Statement, StatementKind};
use crate::drivers::{HazardKind, OffsetIndex, OutOfRangeWrite, Trigger};
use crate::elaborate::eval::{EnvId, Part};
use crate::{Binary, Expr, Graph, Op, Type};

/// A bound on an unsigned value, from its form alone.
fn largest(graph: &Graph, expr: Expr, depth: u32) -> u128 {
    let node = &graph[expr];
    let all_ones = u128::MAX
        .checked_shr(128u32.saturating_sub(node.width))
        .unwrap_or(0);
    let of = |index: usize| largest(graph, node.operands[index], depth - 1);

    let bound = match &node.op {
        Op::Constant(value) => value.to_u64().map(u128::from),
        _ if depth == 0 || node.width > 100 => None,
        Op::Concat => {
            let append =
                |high: u128, index: usize| (high << graph.width(node.operands[index])) + of(index);
            Some((0..node.operands.len()).fold(0, append))
        }
        Op::SignExtend => {
            Some(of(0)).filter(|bound| bound >> (graph.width(node.operands[0]) - 1) == 0)
        }
        Op::Slice { low: 0 } | Op::Binary(Binary::ShiftRight { signed: false }) => Some(of(0)),
        Op::Binary(Binary::Add) => of(0).checked_add(of(1)),
        Op::Binary(Binary::Multiply) => of(0).checked_mul(of(1)),
        Op::Binary(Binary::And) => Some(of(0).min(of(1))),
        Op::Binary(Binary::Remainder { signed: false }) => Some(of(1).saturating_sub(1)),
        Op::Mux => Some(of(1).max(of(2))),
        _ => None,
    };
    bound.map_or(all_ones, |bound| bound.min(all_ones))
}

/// Whether an index is in range whenever it is known.
fn is_always_in_range(graph: &Graph, in_range: Expr) -> bool {
    const DEPTH: u32 = 8;

    match (&graph[in_range].op, &graph[in_range].operands[..]) {
        (Op::Binary(Binary::Equal), [left, right]) => left == right,
        (Op::Binary(Binary::Less { signed: false }), &[position, limit]) => {
            largest(graph, position, DEPTH) < largest(graph, limit, 0)
        }
        _ => in_range == Expr::TRUE,
    }
}

impl<'a> DriverBuilder<'_, 'a> {
    fn note_hazard(&mut self, kind: HazardKind, at: Extent, happens: Expr) {
        let reached = self.eval.enabling_condition();
        let happens = self.eval.graph().and(reached, happens);
        let netlist = self.netlist();
        let Some(block) = netlist
            .block
            .filter(|_| happens != Expr::FALSE && !netlist.processes.is_empty())
        else {
            return;
        };

        // A loop, or a function that is called twice, comes to the same place again.
        let key = (kind, block, netlist.process(), at);
        let earlier = netlist.hazards.get(&key).copied().unwrap_or(Expr::FALSE);
        let either = self.eval.graph().or(earlier, happens);
        self.netlist().hazards.insert(key, either);
    }

    pub(super) fn note_read_out_of_range(&mut self, part: &Part, at: Extent) {
        // A constant one is mostly in an arm that the parameters leave unused.
        let is_variable = self.eval.design.graph.value(part.in_range).is_none();
        let is_running = self.eval.context.process.is_some() && !self.eval.context.is_sizing;

        if is_running && is_variable && !is_always_in_range(&self.eval.design.graph, part.in_range)
        {
            let is_out_of_range = self.eval.graph().not(part.in_range);
            self.note_hazard(HazardKind::ReadOutOfRange, at, is_out_of_range);
        }
    }

    /// `select` is from a range that does not end at 0.
    pub(super) fn note_offset_index(&mut self, select: &ast::Expr, at: Extent, ty: &Type) {
        let is_fixed = matches!(&select.kind, ExprKind::PartSelect(_, SelectOp::Range, ..));
        let keeps_its_value = !ty.signed && at.range().len() == 1;

        if self.eval.context.process.is_some() && ty.width < 32 && !is_fixed && !keeps_its_value {
            self.netlist().offset_indices.insert(OffsetIndex {
                at,
                is_signed: ty.signed,
            });
        }
    }

    pub(super) fn note_write_out_of_range(
        &mut self,
        part: &Part,
        select: &'a ast::Expr,
        env: EnvId,
        assignment: Extent,
    ) -> Result<()> {
        if is_always_in_range(&self.eval.design.graph, part.in_range) {
            return Ok(());
        }
        let is_out_of_range = self.eval.graph().not(part.in_range);
        self.note_hazard(HazardKind::WriteOutOfRange, select.at, is_out_of_range);

        let (array, index) = match &select.kind {
            ExprKind::Index(array, index) => (array, index),
            ExprKind::PartSelect(array, SelectOp::Up | SelectOp::Down, index, _) => (array, index),
            _ => return Ok(()),
        };
        let process = self.netlist().process();
        let is_procedural =
            self.netlist().processes[process.0 as usize].trigger != Trigger::Continuous;

        if is_procedural && self.eval.writes.of_expr(index).is_empty() {
            let is_signed = self.eval.type_of(index, env)?.signed;
            self.netlist().far_writes.push(OutOfRangeWrite {
                assignment,
                array: array.at,
                index: index.at,
                is_signed,
            });
        }
        Ok(())
    }

    /// `conditions` are those of a `case`'s arms, or the first of a chain of `if`.
    pub(super) fn note_violations(
        &mut self,
        statement: &'a Statement,
        conditions: &[Expr],
        env: EnvId,
    ) {
        if self.eval.context.process.is_none() {
            return;
        }
        let head = self.eval.syntax.tokens_at(statement.at).iter().take(3);
        let mut head = head.take_while(|token| !token.is("(")).enumerate();
        let Some((offset, keyword)) =
            head.find(|(_, token)| matches!(&*token.text, "unique" | "unique0" | "priority"))
        else {
            return;
        };

        let mut conditions = conditions.to_vec();
        let has_default = match &statement.kind {
            StatementKind::Case(_, _, arms) => arms.iter().any(|(labels, _)| labels.is_empty()),
            _ => self.follow_else_ifs(statement, &mut conditions, env),
        };

        let mut any = Expr::FALSE;
        let mut several = Expr::FALSE;
        for condition in conditions {
            let again = self.eval.graph().and(any, condition);
            several = self.eval.graph().or(several, again);
            any = self.eval.graph().or(any, condition);
        }

        let at = Extent::token(statement.at.start + offset as u32);
        if !has_default && !keyword.is("unique0") && !self.lists_every_value(statement, env) {
            let none = self.eval.graph().not(any);
            self.note_hazard(HazardKind::NoMatch, at, none);
        }
        if !keyword.is("priority") && self.distinct_labels(statement, env).is_none() {
            self.note_hazard(HazardKind::Overlap, at, several);
        }
    }

    /// Adds the later conditions of a chain, and says whether it ends in a plain `else`.
    fn follow_else_ifs(
        &mut self,
        mut statement: &'a Statement,
        conditions: &mut Vec<Expr>,
        env: EnvId,
    ) -> bool {
        while let StatementKind::If(_, _, Some(otherwise)) = &statement.kind {
            let StatementKind::If(condition, ..) = &otherwise.kind else {
                return true;
            };
            conditions.push(self.without_hazards(|this| this.tested_condition(condition, env)));
            statement = otherwise;
        }
        false
    }

    /// Works out an expression that will be run again, without noting its hazards twice.
    pub(super) fn without_hazards<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let block = self.netlist().block.take();
        let result = work(self);
        self.netlist().block = block;
        result
    }

    /// The labels of a plain `case`, if they are constants that differ. No two can match at once
    /// then.
    fn distinct_labels(&mut self, statement: &'a Statement, env: EnvId) -> Option<Vec<u64>> {
        let StatementKind::Case(_, _, arms) = &statement.kind else {
            return None;
        };

        let mut values = Vec::new();
        for label in arms.iter().flat_map(|(labels, _)| labels) {
            let expr = self
                .without_hazards(|this| this.eval.value(label, env))
                .ok()?
                .expr;
            values.push(self.eval.design.graph.value(expr)?.to_u64()?);
        }
        itertools::Itertools::all_unique(&mut values.iter()).then_some(values)
    }

    fn lists_every_value(&mut self, statement: &'a Statement, env: EnvId) -> bool {
        let StatementKind::Case(_, subject, _) = &statement.kind else {
            return false;
        };
        let count = self
            .eval
            .type_of(subject, env)
            .ok()
            .and_then(|ty| 1u64.checked_shl(ty.width));
        let labels = self.distinct_labels(statement, env).unwrap_or_default();
        count.is_some_and(|count| {
            labels.iter().filter(|&&label| label < count).count() as u64 == count
        })
    }
}
