//! Where a member, an element or a part select lies in a flat value, and reading and writing it.
//!
//! A run of elements may lie partly outside the value. So the value is padded on both sides, and
//! the select is a shift of the padded value.

use rtlmon_support::Result;

use super::client::Client;
use super::evaluator::Evaluator;
use super::names::EnvId;
use super::value::Part;
use crate::ast::{self, ExprKind, Extent, Name, SelectOp};
use crate::{Binary, Bit, Expr, Shape, Type, Unary, Value};

impl<'a, C: Client<'a>> Evaluator<'a, C> {
    /// Where the last member, index or part select of `expr` lies within a value of type `whole`.
    pub fn part(&mut self, whole: &Type, expr: &'a ast::Expr, env: EnvId) -> Result<Part> {
        let (element, left, right) = whole.dimension();
        let descends = left >= right;
        // The run's lowest element has the index `start + shift`.
        let (start, shift, count) = match &expr.kind {
            ExprKind::Member(_, name) => return self.member_part(whole, name, expr.at),
            ExprKind::Index(_, index) => (&**index, 0, 1),
            ExprKind::PartSelect(_, SelectOp::Range, first, second) => {
                let span = self.integer(first, env)? - self.integer(second, env)?;
                if span != 0 && (span > 0) != descends {
                    return Err(self.error(
                        expr.at,
                        format!("this runs against the declared direction [{left}:{right}]"),
                    ));
                }
                (&**second, 0, span.abs() + 1)
            }
            ExprKind::PartSelect(_, operator, first, count) => {
                match (self.integer(count, env)?.max(1), operator) {
                    (count, SelectOp::Down) if descends => (&**first, 1 - count, count),
                    (count, SelectOp::Up) if !descends => (&**first, count - 1, count),
                    (count, _) => (&**first, 0, count),
                }
            }
            _ => return Err(self.error(expr.at, "this cannot be selected from")),
        };

        let element_width = element.width;
        let ty = match expr.kind {
            ExprKind::Index(..) => element,
            _ => Type::array(element, count - 1, 0, !whole.is_unpacked()),
        };
        let padding = if count > 1 {
            self.check_width(ty.width.into(), expr.at)? - element_width
        } else {
            0
        };

        let index_at = start.at;
        let start = self.integral(start, env)?;
        let positions = left.abs_diff(right) + count as u64;
        if left.min(right) != 0 {
            C::note_offset_index(self, expr, index_at, &start.ty);
        }

        let graph = self.graph();
        let (position, in_range) = if descends && right == 0 && count == 1 && !start.ty.signed {
            let width = start.ty.width;
            let in_range = if width < 64 && positions >> width > 0 {
                graph.binary(Binary::Equal, start.expr, start.expr)
            } else {
                let limit = graph.number(width, positions);
                graph.binary(Binary::Less { signed: false }, start.expr, limit)
            };
            (start.expr, in_range)
        } else if left == 0
            && count == 1
            && !start.ty.signed
            && 1u64.checked_shl(start.ty.width) == Some(positions)
        {
            // The usual memory, which counts up and fills its index, needs no subtraction.
            (
                graph.not(start.expr),
                graph.binary(Binary::Equal, start.expr, start.expr),
            )
        } else {
            let reach =
                left.unsigned_abs().max(right.unsigned_abs()) + positions + shift.unsigned_abs();
            let width = start.ty.width.max(reach.ilog2() + 1) + 2;
            let index = graph.resize(start.expr, width, start.ty.signed);
            let offset = count - 1
                + if descends {
                    shift - right
                } else {
                    right - shift
                };

            let offset = graph.constant(Value::from_int(width, &offset.into()));
            let limit = graph.number(width, positions);
            let position = graph.binary(
                if descends {
                    Binary::Add
                } else {
                    Binary::Subtract
                },
                offset,
                index,
            );
            (
                position,
                graph.binary(Binary::Less { signed: false }, position, limit),
            )
        };
        let position = graph.slice(
            position,
            0,
            graph
                .width(position)
                .min((positions - 1).max(1).ilog2() + 1),
        );
        Ok(Part {
            ty,
            position,
            in_range,
            element_width,
            padding,
        })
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
