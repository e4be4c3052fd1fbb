//! References: names, hierarchical paths, members, indices and part selects.

use rtlmon_support::Result;

use super::names::{EnvId, Meaning, Storage};
use super::{Elaborator, Typed};
use crate::ast::{self, ExprKind, Extent, Name};
use crate::{Binary, Bit, Expr, ScopeId, Shape, Step, Type, Unary, Value};

/// The most elements of an unpacked array that one expression may read.
const MAX_ELEMENTS: u64 = 65_536;

/// A selected run of equal elements, within a value padded by one element less than the run on
/// either side.
pub(super) struct Part {
    pub ty: Type,
    /// The lowest element, counted from the padded value's lowest.
    pub position: Expr,
    pub in_range: Expr,
    element_width: u32,
    padding: u32,
}

impl Part {
    /// The lowest bit, if it is constant and the whole part is in range.
    pub fn constant_low(&self, graph: &crate::Graph) -> Option<u32> {
        let position = graph
            .value(self.position)?
            .to_u64()
            .filter(|_| self.in_range == Expr::TRUE)?;
        u32::try_from(position)
            .ok()?
            .checked_mul(self.element_width)?
            .checked_sub(self.padding)
    }
}

impl<'a> Elaborator<'a> {
    /// What the start of a hierarchical path means.
    pub(super) fn path_meaning(&mut self, path: &'a ast::Expr, env: EnvId) -> Result<Meaning<'a>> {
        let meaning = match &path.kind {
            ExprKind::Name(name) => self.lookup_upward(env, name, path.at)?,
            ExprKind::Index(base, _) => {
                let base = self.path_meaning(base, env)?;
                self.select(base, path, env)?
            }
            _ => self.meaning(path, env)?,
        };
        match meaning {
            Meaning::Actual((actual, outer), None) => self.path_meaning(actual, outer),
            meaning => Ok(meaning),
        }
    }

    pub(super) fn meaning(&mut self, expr: &'a ast::Expr, env: EnvId) -> Result<Meaning<'a>> {
        self.descend(expr.at, |this| match &expr.kind {
            ExprKind::Name(name) => this.lookup(env, name, expr.at),
            ExprKind::Scoped(package, name) => this.lookup_in_package(package, name, expr.at),
            ExprKind::Type(written) => this.data_type(written, env).map(Meaning::Type),
            ExprKind::Member(base, name) if matches!(&base.kind, ExprKind::Name(root) if root == "$root") => {
                this.lookup_upward(EnvId(0), name, expr.at)
            }
            ExprKind::Member(base, name) if name == "triggered" || name == "matched" || name == "ended" => {
                this.sequence_method(base, name, env, expr.at).or_else(|error| {
                    let base = this.path_meaning(base, env)?;
                    this.select(base, expr, env).map_err(|_| error)
                })
            }
            ExprKind::Member(base, _) | ExprKind::Index(base, _) | ExprKind::PartSelect(base, ..) => {
                let probes = this.probes.take();
                let base = this.path_meaning(base, env);
                this.probes = probes;
                this.select(base?, expr, env)
            }
            _ => this.value(expr, env).map(Meaning::Value),
        })
    }

    /// Applies the last member, index or part select of `expr` to the meaning of what precedes it.
    fn select(
        &mut self,
        base: Meaning<'a>,
        expr: &'a ast::Expr,
        env: EnvId,
    ) -> Result<Meaning<'a>> {
        match (base, &expr.kind) {
            (Meaning::Scope(scope), ExprKind::Member(_, name)) => {
                self.scope_member(scope, name, expr.at)
            }
            (Meaning::Clocking(events, inner), ExprKind::Member(_, name)) => {
                self.clocking_member(events, inner, name, expr.at)
            }
            (Meaning::Scopes(scopes), ExprKind::Index(_, index)) => {
                let wanted = self.integer(index, env)?;
                // Indices mostly count up or down by one.
                let guess = scopes
                    .first()
                    .and_then(|(first, _)| scopes.get(first.abs_diff(wanted) as usize));
                let found = guess
                    .into_iter()
                    .chain(&*scopes)
                    .find(|(index, _)| *index == wanted);
                Ok(found
                    .ok_or_else(|| self.error(expr.at, format!("there is no element {wanted}")))?
                    .1
                    .clone())
            }
            (Meaning::Scopes(scopes), ExprKind::PartSelect(_, operator, first, second)) => {
                let first = self.integer(first, env)?;
                let second = self.integer(second, env)?;
                let last = match &**operator {
                    "+:" => first + second - 1,
                    "-:" => first - second + 1,
                    _ => second,
                };
                let chosen = scopes
                    .iter()
                    .filter(|(index, _)| (first.min(last)..=first.max(last)).contains(index));
                Ok(Meaning::Scopes(chosen.cloned().collect()))
            }
            // A modport of an array of interfaces.
            (Meaning::Scopes(scopes), ExprKind::Member(..)) if !scopes.is_empty() => {
                Ok(Meaning::Scopes(scopes))
            }
            (Meaning::Type(element), ExprKind::PartSelect(_, _, left, right)) => {
                Ok(Meaning::Type(Type::array(
                    element,
                    self.integer(left, env)?,
                    self.integer(right, env)?,
                    true,
                )))
            }
            (Meaning::Storage(storage), _)
                if self.is_tracing() && crate::drivers::is_memory(&storage.ty) =>
            {
                self.memory_part(storage, expr, env)
            }
            (Meaning::Storage(storage), ExprKind::Member(..) | ExprKind::Index(..))
                if storage.ty.is_unpacked() && !self.path.holds(&storage) && !self.is_tracing() =>
            {
                self.unpacked_part(storage, expr, env)
            }
            (base, _) => {
                let base = self.read(base, expr.at)?;
                if let (Shape::Enum { members, .. }, ExprKind::Member(_, method)) =
                    (&base.ty.shape, &expr.kind)
                    && method == "name"
                {
                    return self
                        .enum_name(base.expr, members, expr.at)
                        .map(Meaning::Value);
                }
                if let Some(result) = self.enum_method(&base, expr) {
                    return Ok(Meaning::Value(result));
                }

                let part = self.part(&base.ty, expr, env)?;
                self.note_far_read(&part, expr.at);
                Ok(Meaning::Value(Typed {
                    expr: self.extract(base.expr, &part),
                    ty: part.ty,
                }))
            }
        }
    }

    fn scope_member(&mut self, scope: ScopeId, name: &Name, at: Extent) -> Result<Meaning<'a>> {
        let env = self.env_of(scope);
        if self.env(env).entries.contains_key(name) {
            return self.resolve_entry(env, name, at);
        }

        let is_modport = |item: &ast::Item| {
            let tokens = self.syntax.tokens_at(item.at);
            tokens.first().is_some_and(|first| first.is("modport"))
                && tokens
                    .windows(2)
                    .any(|pair| pair[0].is(name) && pair[1].is("("))
        };
        if self.env(env).items.iter().any(is_modport) {
            Ok(Meaning::Scope(scope))
        } else {
            Err(self.unknown_name(env, name, at))
        }
    }

    fn enum_name(&mut self, member: Expr, members: &[(Name, Value)], at: Extent) -> Result<Typed> {
        let Some(value) = self.design.graph.value(member) else {
            return Err(self
                .error(at, "a string cannot depend on signals")
                .help("compare with the member itself"));
        };
        let name = members
            .iter()
            .find(|member| member.1 == *value)
            .map_or("", |member| &member.0);
        Ok(self.text_constant(name.as_bytes()))
    }

    /// A clocking block's signal is the module's of the same name.
    fn clocking_member(
        &mut self,
        events: &[ast::Event],
        inner: EnvId,
        name: &Name,
        at: Extent,
    ) -> Result<Meaning<'a>> {
        let mut around = self
            .env(inner)
            .parent
            .into_iter()
            .flat_map(|outer| self.env(outer).items);
        let block = around.find(|item| item.at.contains(events[0].signal.at));
        let tokens = block.map_or(&[][..], |block| self.syntax.tokens_at(block.at));
        if !self.env(inner).entries.contains_key(name)
            && tokens
                .windows(2)
                .any(|pair| pair[0].is(name) && pair[1].is("="))
        {
            let error = self.error(
                at,
                format!("the clocking block gives `{name}` an expression, which is not supported"),
            );
            return Err(error.help("write that expression here"));
        }

        self.lookup(inner, name, at)
    }

    fn enum_method(&mut self, base: &Typed, expr: &ast::Expr) -> Option<Typed> {
        let (Shape::Enum { members, .. }, ExprKind::Member(_, method)) =
            (&base.ty.shape, &expr.kind)
        else {
            return None;
        };

        let graph = self.graph();
        let values: Vec<Expr> = members
            .iter()
            .map(|(_, value)| graph.constant(value.clone()))
            .collect();
        let expr = match &**method {
            "first" => *values.first()?,
            "last" => *values.last()?,
            "num" => {
                return Some(Typed {
                    expr: graph.number(32, values.len() as u64),
                    ty: Type::INT,
                });
            }
            "next" | "prev" => {
                let step = if method == "next" {
                    1
                } else {
                    values.len() - 1
                };
                let other = graph.constant(base.ty.default_value());
                values
                    .iter()
                    .enumerate()
                    .fold(other, |other, (index, &value)| {
                        let is_this = graph.binary(Binary::Identical, base.expr, value);
                        graph.mux(is_this, values[(index + step) % values.len()], other)
                    })
            }
            _ => return None,
        };
        Some(Typed {
            expr,
            ty: base.ty.clone(),
        })
    }

    /// Selects from an unpacked variable without reading the elements that are not selected.
    fn unpacked_part(
        &mut self,
        whole: Storage<'a>,
        expr: &'a ast::Expr,
        env: EnvId,
    ) -> Result<Meaning<'a>> {
        let part = self.part(&whole.ty, expr, env)?;
        let narrowed = |step| Storage {
            steps: [&whole.steps[..], &[step]].concat(),
            ty: part.ty.clone(),
            ..whole.clone()
        };
        if let ExprKind::Member(_, name) = &expr.kind {
            return Ok(Meaning::Storage(narrowed(Step::Member(name.clone()))));
        }

        let (_, left, right) = whole.ty.dimension();
        let position = self
            .design
            .graph
            .value(part.position)
            .and_then(Value::to_u64)
            .filter(|_| part.in_range == Expr::TRUE);

        if let Some(position) = position.or(self.is_sizing.then_some(0)) {
            let index = if left >= right {
                right + position as i64
            } else {
                right - position as i64
            };
            return Ok(Meaning::Storage(narrowed(Step::Index(index))));
        }

        self.check_elements(&whole.ty, expr.at)?;
        let mut options = Vec::new();
        for index in whole.ty.indices().rev() {
            options.push(self.read_storage(&narrowed(Step::Index(index)), expr.at)?);
        }

        let graph = self.graph();
        for bit in 0..graph.width(part.position) {
            let is_odd = graph.slice(part.position, bit, 1);
            let pick = |pair: &[Expr]| {
                pair.get(1)
                    .map_or(pair[0], |&odd| graph.mux(is_odd, odd, pair[0]))
            };
            options = options.chunks(2).map(pick).collect();
        }
        Ok(Meaning::Value(Typed {
            expr: self.guarded(options[0], &part),
            ty: part.ty,
        }))
    }

    pub(super) fn check_elements(&self, array: &Type, at: Extent) -> Result<()> {
        fn count(ty: &Type) -> u64 {
            let (element, left, right) = ty.dimension();
            if ty.is_unpacked() {
                (left.abs_diff(right) + 1).saturating_mul(count(&element))
            } else {
                1
            }
        }
        if matches!(array.shape, Shape::Array { .. }) && count(array) > MAX_ELEMENTS {
            return Err(self.error(
                at,
                format!("this reads more than the limit of {MAX_ELEMENTS} array elements"),
            ));
        }
        Ok(())
    }

    /// Where the last member, index or part select of `expr` lies within a value of type `whole`.
    pub(super) fn part(&mut self, whole: &Type, expr: &'a ast::Expr, env: EnvId) -> Result<Part> {
        let (element, left, right) = whole.dimension();
        let descends = left >= right;
        // The run's lowest element has the index `start + shift`.
        let (start, shift, count) = match &expr.kind {
            ExprKind::Member(_, name) => return self.member_part(whole, name, expr.at),
            ExprKind::Index(_, index) => (&**index, 0, 1),
            ExprKind::PartSelect(_, operator, first, second) if operator == ":" => {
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
                match (self.integer(count, env)?.max(1), &**operator) {
                    (count, "-:") if descends => (&**first, 1 - count, count),
                    (count, "+:") if !descends => (&**first, count - 1, count),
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
            self.note_offset_index(expr, index_at, &start.ty);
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
    fn guarded(&mut self, selected: Expr, part: &Part) -> Expr {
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
