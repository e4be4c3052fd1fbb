//! Matching a value against a set or against the labels of a `case`.

use rtlmon_support::Result;

use super::client::Client;
use super::evaluator::Evaluator;
use super::names::EnvId;
use super::operand::{Operand, common, compare, equal_outside};
use super::value::Typed;
use crate::ast::{self, BinaryOp, CaseKeyword, ExprKind, Extent};
use crate::{Binary, Expr, Shape, Unary};

impl<'a, C: Client<'a>> Evaluator<'a, C> {
    fn compared(
        &mut self,
        operator: BinaryOp,
        left: &Operand,
        right: Operand,
        at: Extent,
    ) -> Result<Expr> {
        if left.ty.is_real() || right.ty.is_real() {
            let operator = if operator == BinaryOp::WildEqual {
                BinaryOp::Equal
            } else {
                operator
            };
            return Ok(self.real_binary(operator, left.clone(), right, at)?.expr);
        }
        Ok(compare(self.graph(), operator, left, &right))
    }

    pub(super) fn inside(
        &mut self,
        subject: &Operand,
        set: &'a [ast::Expr],
        env: EnvId,
    ) -> Result<Expr> {
        let mut tests = Vec::new();
        for member in set {
            if let ExprKind::Interval(low, high) = &member.kind {
                let mut within = Expr::TRUE;
                for (operator, bound) in
                    [(BinaryOp::GreaterEqual, low), (BinaryOp::LessEqual, high)]
                {
                    if !self.is_unbounded(bound, env) {
                        let bound = self.operand(bound, env)?;
                        let holds = self.compared(operator, subject, bound, member.at)?;
                        within = self.graph().and(within, holds);
                    }
                }
                tests.push(within);
                continue;
            }

            let at = member.at;
            let member = self.operand(member, env)?;
            if !matches!(
                member.ty.shape,
                Shape::Array {
                    is_packed: false,
                    ..
                }
            ) {
                tests.push(self.compared(BinaryOp::WildEqual, subject, member, at)?);
                continue;
            }

            let all = member.clone().self_determined(self.graph()).expr;
            let mut element = member.ty;
            while let Shape::Array {
                is_packed: false, ..
            } = element.shape
            {
                element = element.dimension().0;
            }

            for low in (0..self.design.graph.width(all)).step_by(element.width as usize) {
                let one = Typed {
                    expr: self.graph().slice(all, low, element.width),
                    ty: element.clone(),
                };
                tests.push(self.compared(BinaryOp::WildEqual, subject, one.into(), at)?);
            }
        }

        Ok(self.graph().any(tests))
    }

    /// For each arm of a `case`, whether one of its labels matches. The default has 0.
    pub fn case_conditions<T>(
        &mut self,
        keyword: CaseKeyword,
        subject: &'a ast::Expr,
        arms: &'a [(Vec<ast::Expr>, T)],
        env: EnvId,
    ) -> Result<Vec<Expr>> {
        let subject = self.operand(subject, env)?;
        if keyword == CaseKeyword::Inside {
            return arms
                .iter()
                .map(|(set, _)| {
                    self.inside(&subject, set, env)
                        .map(|test| self.graph().holds(test))
                })
                .collect();
        }

        let mut labels = Vec::new();
        for (written, _) in arms {
            labels.push(
                written
                    .iter()
                    .map(|label| self.operand(label, env))
                    .collect::<Result<Vec<_>>>()?,
            );
        }

        let ty = labels
            .iter()
            .flatten()
            .fold(subject.ty.clone(), |ty, label| common(&ty, &label.ty));

        let graph = self.graph();
        let subject = subject.finish(graph, ty.width, ty.signed);
        let arm_matches = |labels: &Vec<Operand>| {
            labels.iter().fold(Expr::FALSE, |any, label| {
                let label = label.finish(graph, ty.width, ty.signed);
                let wild = if keyword == CaseKeyword::Casez {
                    Unary::FloatingMask
                } else {
                    Unary::UnknownMask
                };
                let masks = [subject, label].map(|side| graph.unary(wild, side));
                let mask = if keyword == CaseKeyword::Case {
                    Expr::FALSE
                } else {
                    graph.or(masks[0], masks[1])
                };
                let matches = equal_outside(graph, Binary::Identical, subject, label, mask);
                graph.or(any, matches)
            })
        };
        Ok(labels.iter().map(arm_matches).collect())
    }
}
