//! Where a member, an element or a part select lies in a flat value, and reading and writing it.
//!
//! A run of elements may lie partly outside the value. So the value is padded on both sides, and
//! the select is a shift of the padded value.

use rtlmon_support::Result;

use super::client::Client;
use super::evaluator::Evaluator;
use super::names::EnvId;
use super::value::{Part, Typed};
use crate::ast::{self, ExprKind, Extent, Name, SelectOp};
use crate::{Binary, Bit, Expr, Graph, Shape, Type, Unary, Value};

/// `count` elements, of which the lowest has the index `start + shift`.
struct Run<'a> {
    start: &'a ast::Expr,
    shift: i64,
    count: i64,
}

impl Run<'_> {
    /// Where the run lies in the padded dimension `[left:right]`, and whether it does at all.
    fn position(&self, graph: &mut Graph, start: &Typed, left: i64, right: i64) -> (Expr, Expr) {
        let positions = left.abs_diff(right) + self.count as u64;
        let width = start.ty.width;
        let is_plain = self.count == 1 && !start.ty.signed;
        let is_known = |graph: &mut Graph| graph.binary(Binary::Equal, start.expr, start.expr);

        let (position, in_range) = if is_plain && left >= right && right == 0 {
            let in_range = if width < 64 && positions >> width > 0 {
                is_known(graph)
            } else {
                let limit = graph.number(width, positions);
                graph.binary(Binary::Less { signed: false }, start.expr, limit)
            };
            (start.expr, in_range)
        } else if is_plain && left == 0 && 1u64.checked_shl(width) == Some(positions) {
            // The usual memory, which counts up and fills its index, needs no subtraction.
            (graph.not(start.expr), is_known(graph))
        } else {
            self.offset_position(graph, start, left, right)
        };

        let needed = (positions - 1).max(1).ilog2() + 1;
        let position = graph.slice(position, 0, graph.width(position).min(needed));
        (position, in_range)
    }

    /// The general case, in a width at which an index below the range wraps to above it.
    fn offset_position(
        &self,
        graph: &mut Graph,
        start: &Typed,
        left: i64,
        right: i64,
    ) -> (Expr, Expr) {
        let positions = left.abs_diff(right) + self.count as u64;
        let reach =
            left.unsigned_abs().max(right.unsigned_abs()) + positions + self.shift.unsigned_abs();
        let width = start.ty.width.max(reach.ilog2() + 1) + 2;
        let index = graph.resize(start.expr, width, start.ty.signed);

        let (op, offset) = if left >= right {
            (Binary::Add, self.shift - right)
        } else {
            (Binary::Subtract, right - self.shift)
        };
        let offset = graph.constant(Value::from_int(width, &(self.count - 1 + offset).into()));
        let limit = graph.number(width, positions);
        let position = graph.binary(op, offset, index);
        let in_range = graph.binary(Binary::Less { signed: false }, position, limit);
        (position, in_range)
    }
}

impl<'a, C: Client<'a>> Evaluator<'a, C> {
    /// Where the last member, index or part select of `expr` lies within a value of type `whole`.
    pub fn part(&mut self, whole: &Type, expr: &'a ast::Expr, env: EnvId) -> Result<Part> {
        if let ExprKind::Member(_, name) = &expr.kind {
            return self.member_part(whole, name, expr.at);
        }
        let (element, left, right) = whole.dimension();
        let run = self.run_of(expr, left, right, env)?;

        let element_width = element.width;
        let ty = match expr.kind {
            ExprKind::Index(..) => element,
            _ => Type::array(element, run.count - 1, 0, !whole.is_unpacked()),
        };
        let padding = if run.count > 1 {
            self.check_width(ty.width.into(), expr.at)? - element_width
        } else {
            0
        };

        let start = self.integral(run.start, env)?;
        if left.min(right) != 0 {
            C::note_offset_index(self, expr, run.start.at, &start.ty);
        }
        let (position, in_range) = run.position(self.graph(), &start, left, right);
        Ok(Part {
            ty,
            position,
            in_range,
            element_width,
            padding,
        })
    }

    /// The elements that a select takes from the dimension `[left:right]`.
    fn run_of(
        &mut self,
        select: &'a ast::Expr,
        left: i64,
        right: i64,
        env: EnvId,
    ) -> Result<Run<'a>> {
        let descends = left >= right;
        let run = |start, shift, count| {
            Ok(Run {
                start,
                shift,
                count,
            })
        };
        match &select.kind {
            ExprKind::Index(_, index) => run(index, 0, 1),
            ExprKind::PartSelect(_, SelectOp::Range, first, second) => {
                let span = self.integer(first, env)? - self.integer(second, env)?;
                if span != 0 && (span > 0) != descends {
                    let message =
                        format!("this runs against the declared direction [{left}:{right}]");
                    return Err(self.error(select.at, message));
                }
                run(second, 0, span.abs() + 1)
            }
            ExprKind::PartSelect(_, operator, first, count) => {
                let count = self.integer(count, env)?.max(1);
                match operator {
                    SelectOp::Down if descends => run(first, 1 - count, count),
                    SelectOp::Up if !descends => run(first, count - 1, count),
                    _ => run(first, 0, count),
                }
            }
            _ => Err(self.error(select.at, "this cannot be selected from")),
        }
    }

    fn member_part(&mut self, whole: &Type, name: &Name, at: Extent) -> Result<Part> {
        let members = if let Shape::Struct { members, .. } = &whole.shape {
            &**members
        } else {
            &[]
        };
        let Some(member) = members.iter().find(|member| member.name == *name) else {
            let error = self.error(at, format!("there is no member `{name}` in this value"));
            return Err(error.suggest(name, members.iter().map(|member| &member.name)));
        };

        let position = self.graph().number(32, member.low.into());
        Ok(Part {
            ty: member.ty.clone(),
            position,
            in_range: Expr::TRUE,
            element_width: 1,
            padding: 0,
        })
    }

    /// The value with its padding, and the number of bits below the part.
    fn aligned(&mut self, whole: Expr, part: &Part) -> (Expr, Expr) {
        let graph = self.graph();
        let padding = graph.filled(part.padding, Bit::X);
        let padded = graph.concat([padding, whole, padding]);
        if part.element_width == 1 {
            return (padded, part.position);
        }
        let width = graph.width(part.position) + part.element_width.ilog2() + 1;
        let position = graph.resize(part.position, width, false);
        let scale = graph.number(width, part.element_width.into());
        (padded, graph.binary(Binary::Multiply, position, scale))
    }

    pub(super) fn extract(&mut self, whole: Expr, part: &Part) -> Expr {
        let (padded, low) = self.aligned(whole, part);
        let graph = self.graph();
        let selected = match graph
            .value(low)
            .and_then(Value::to_u64)
            .filter(|_| part.in_range == Expr::TRUE)
        {
            Some(low) => graph.slice(padded, low as u32, part.ty.width),
            None => {
                let shifted = graph.binary(Binary::ShiftRight { signed: false }, padded, low);
                graph.slice(shifted, 0, part.ty.width)
            }
        };
        self.guarded(selected, part)
    }

    /// A select that is out of range gives its type's default.
    pub(super) fn guarded(&mut self, selected: Expr, part: &Part) -> Expr {
        let graph = self.graph();
        let unknown = graph.filled(part.ty.width, Bit::X);
        let guarded = graph.mux(part.in_range, selected, unknown);
        let may_be_unknown = part.in_range != Expr::TRUE || part.padding > 0;
        if part.ty.four_state || !may_be_unknown {
            guarded
        } else {
            graph.unary(Unary::TwoState, guarded)
        }
    }

    /// The whole value after a write to one part.
    pub(super) fn insert(&mut self, whole: Expr, part: &Part, new: Expr) -> Expr {
        let (padded, low) = self.aligned(whole, part);
        let graph = self.graph();
        let total = graph.width(padded);
        let width = part.ty.width;
        let written = match graph
            .value(low)
            .and_then(Value::to_u64)
            .filter(|_| part.in_range == Expr::TRUE)
        {
            Some(low) => {
                let above = low as u32 + width;
                let parts = [
                    graph.slice(padded, above, total - above),
                    new,
                    graph.slice(padded, 0, low as u32),
                ];
                graph.concat(parts)
            }
            None => {
                let ones = graph.filled(width, Bit::One);
                let [mask, new] = [ones, new].map(|bits| {
                    let bits = graph.resize(bits, total, false);
                    graph.binary(Binary::ShiftLeft, bits, low)
                });
                let kept = graph.and_not(padded, mask);
                graph.or(kept, new)
            }
        };
        let written = graph.slice(written, part.padding, graph.width(whole));
        let happens = graph.holds(part.in_range);
        graph.mux(happens, written, whole)
    }
}

#[cfg(test)]
mod tests {
    use itertools::iproduct;

    use crate::testing::{from_bits, load};
    use crate::{Bit, Elaborator, Op, Value};

    #[test]
    fn an_indexed_part_select_gives_the_declared_bits_and_x_beyond_them() {
        let data = Value::new(6, 0b101100);
        for ((left, right), operator, count) in
            iproduct!([(5, 0), (0, 5), (3, -2), (2, 7)], ["+:", "-:"], [1, 3])
        {
            let mut syntax = load(&format!(
                "module top (input [{left}:{right}] v, input signed [4:0] i); endmodule"
            ));
            let select = format!("v[i {operator} {count}]");
            let snippet = syntax
                .snippet(&select, &syntax.files[0].place(0..0))
                .unwrap();
            let mut elaborator = Elaborator::new(&syntax, &[]).unwrap();
            let selected = elaborator.probe(snippet).unwrap().expr;
            let design = elaborator.design();

            for index in -16i64..16 {
                let found = design.graph.evaluate(selected, |_, leaf| match &leaf.op {
                    Op::Constant(value) => value.clone(),
                    &Op::Signal(signal) if design.signal(signal).name == "v" => data.clone(),
                    _ => Value::new(5, index as u64),
                });

                let least = if operator == "+:" {
                    index
                } else {
                    index - count + 1
                };
                let mut indices = Vec::from_iter(least..least + count);
                if left < right {
                    indices.reverse();
                }
                let bit = |index: i64| match (left.min(right)..=left.max(right)).contains(&index) {
                    true => data.bit(index.abs_diff(right) as u32),
                    false => Bit::X,
                };
                let expected = from_bits(&Vec::from_iter(indices.into_iter().map(bit)));
                assert_eq!(found, expected, "[{left}:{right}] {select} at {index}");
            }
        }
    }
}
