//! SVA sequences and properties to the property tree.

use itertools::Itertools;
use rtlmon_support::Result;

use super::names::{Closure, EnvId, Meaning};
use super::{Elaborator, Typed};
use crate::ast::{self, Argument, Bounds, ExprKind, Extent, Temporal};
use crate::{Clock, Expr, Op, Probe, Property, Range, Sequence, Term, Type};

const MAX_BOUND: i64 = 1 << 30;

/// What is learned about an assertion while its property is lowered.
pub(super) struct Lowering {
    /// Whether a bare sequence is strong, as it is in a cover.
    is_strong: bool,
    pub clock: Option<Clock>,
    /// Some part of the property is under no clocking event.
    pub lacks_clock: bool,
    is_clocked: bool,
    /// Only clocks and names have been passed so far, so `disable iff` may come.
    is_outermost: bool,
    pub disable: Option<[Expr; 2]>,
    pub terms: Vec<Term>,
    assigned_locals: Vec<u32>,
    pub mtl: Option<super::mtl::Section>,
    pub branching: Option<crate::Branching>,
    pub captures: Option<super::capture::Captures>,
}

impl Lowering {
    pub fn new(is_strong: bool) -> Self {
        Self {
            is_strong,
            clock: None,
            lacks_clock: false,
            is_clocked: false,
            is_outermost: true,
            disable: None,
            terms: Vec::new(),
            assigned_locals: Vec::new(),
            mtl: None,
            branching: None,
            captures: None,
        }
    }
}

enum Lowered {
    Sequence(Sequence),
    Property(Property),
}

impl<'a> Elaborator<'a> {
    pub(super) fn lowering(&mut self) -> &mut Lowering {
        self.lowering
            .as_mut()
            .expect("an assertion is being lowered")
    }

    pub(super) fn top_property(
        &mut self,
        written: &'a ast::Expr,
        env: EnvId,
        is_sequence: bool,
    ) -> Result<Property> {
        if !is_sequence {
            return self.property(written, env);
        }
        Ok(Property::Sequence {
            sequence: self.sequence(written, env)?,
            strong: true,
        })
    }

    /// Does some work, and gives the signals that it read too.
    pub(super) fn probing<T>(
        &mut self,
        work: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<(T, Vec<Probe>)> {
        let outer = self.probes.replace(Vec::new());
        let result = work(self);
        let probes = std::mem::replace(&mut self.probes, outer).unwrap_or_default();
        Ok((result?, probes))
    }

    /// A Boolean expression, noted for the explanation of failures.
    pub(super) fn term(&mut self, written: &'a ast::Expr, env: EnvId) -> Result<Expr> {
        let (written, env) = self.actual_of(written, env);
        let (expr, probes) = self.probing(|this| this.truth(written, env))?;
        self.check_locals(expr, written.at)?;
        let text = self.syntax.text(written.at);
        let lowering = self.lowering();
        lowering.lacks_clock |= !lowering.is_clocked;
        lowering.terms.push(Term { text, expr, probes });
        Ok(expr)
    }

    /// Looks through formal arguments without a type.
    fn actual_of(&mut self, written: &'a ast::Expr, env: EnvId) -> Closure<'a> {
        match (
            &written.kind,
            matches!(written.kind, ExprKind::Name(_)).then(|| self.meaning(written, env)),
        ) {
            (_, Some(Ok(Meaning::Actual((actual, outer), None)))) => self.actual_of(actual, outer),
            _ => (written, env),
        }
    }

    fn locals_read(&self, exprs: Vec<Expr>) -> Vec<u32> {
        if self.locals.is_empty() {
            Vec::new()
        } else {
            self.design.graph.locals(exprs)
        }
    }

    fn check_locals(&mut self, expr: Expr, at: Extent) -> Result<()> {
        if self
            .locals_read(vec![expr])
            .iter()
            .any(|local| !self.lowering().assigned_locals.contains(local))
        {
            return Err(self.error(at, "this reads a local variable before it is assigned"));
        }
        Ok(())
    }

    pub(super) fn use_clock(&mut self, clock: Clock, at: Extent) -> Result<()> {
        let first = *self.lowering().clock.get_or_insert(clock);
        let same = |a, b| self.design.alias(a) == self.design.alias(b);
        if first.rising != clock.rising
            || !same(first.signal, clock.signal)
            || !same(first.enable, clock.enable)
        {
            let error = self.error(
                at,
                "this property spans several clocks, which is not supported",
            );
            return Err(error.help("write one property for each clock"));
        }
        Ok(())
    }

    pub(super) fn explicit_sampling_clock(
        &mut self,
        event: &'a ast::Expr,
        env: EnvId,
    ) -> Result<()> {
        match self.clock_named(event, env)? {
            Some(clock) if self.lowering.is_some() => self.use_clock(clock, event.at),
            _ => Ok(()),
        }
    }

    fn property(&mut self, written: &'a ast::Expr, env: EnvId) -> Result<Property> {
        self.lower(written, env)
            .map(|lowered| self.as_property(lowered))
    }

    fn boxed(&mut self, written: &'a ast::Expr, env: EnvId) -> Result<Box<Property>> {
        self.property(written, env).map(Box::new)
    }

    fn as_property(&mut self, lowered: Lowered) -> Property {
        match lowered {
            Lowered::Sequence(sequence) => Property::Sequence {
                sequence,
                strong: self.lowering().is_strong,
            },
            Lowered::Property(property) => property,
        }
    }

    fn sequence(&mut self, written: &'a ast::Expr, env: EnvId) -> Result<Sequence> {
        match self.lower(written, env)? {
            Lowered::Sequence(sequence) => Ok(sequence),
            Lowered::Property(_) => Err(self.error(
                written.at,
                "a sequence must stand here, but this is a property",
            )),
        }
    }

    fn boolean(&mut self, written: &'a ast::Expr, env: EnvId) -> Result<Expr> {
        match self.lower(written, env)? {
            Lowered::Sequence(Sequence::Boolean(expr)) => Ok(expr),
            _ => Err(self.error(written.at, "a Boolean expression must stand here")),
        }
    }

    fn lower(&mut self, written: &'a ast::Expr, env: EnvId) -> Result<Lowered> {
        self.descend(written.at, |this| {
            let (written, env) = this.actual_of(written, env);
            let (name, arguments) = match &written.kind {
                ExprKind::Temporal(temporal) => {
                    return this.lower_operator(temporal, written.at, env);
                }
                ExprKind::Call(callee, arguments) => (&**callee, &arguments[..]),
                _ => (written, &[][..]),
            };

            let is_name = matches!(
                name.kind,
                ExprKind::Name(_) | ExprKind::Scoped(..) | ExprKind::Member(..)
            );
            match is_name.then(|| this.sizing(|this| this.meaning(name, env))) {
                Some(Ok(Meaning::Template(template, home))) if template.keyword != "let" => {
                    this.lower_instance(template, home, arguments, env, written.at)
                }
                _ => Ok(Lowered::Sequence(Sequence::Boolean(
                    this.term(written, env)?,
                ))),
            }
        })
    }

    pub(super) fn new_local(
        &mut self,
        env: EnvId,
        name: &ast::Name,
        ty: Type,
        is_assigned: bool,
    ) -> u32 {
        let (local, expr) = self.unnamed_local(ty.width, is_assigned);
        self.define(env, name, Meaning::Value(Typed { expr, ty }));
        local
    }

    pub(super) fn unnamed_local(&mut self, width: u32, is_assigned: bool) -> (u32, Expr) {
        let local = self.locals.len() as u32;
        let expr = self.graph().node(Op::Local(local), &[], width);
        self.locals.push(expr);
        self.lowering()
            .assigned_locals
            .extend(is_assigned.then_some(local));
        (local, expr)
    }

    fn lower_instance(
        &mut self,
        template: &'a ast::Template,
        home: EnvId,
        arguments: &'a [Argument],
        caller: EnvId,
        at: Extent,
    ) -> Result<Lowered> {
        let (inner, formals) = self.instantiate(template, home, arguments, caller, at)?;
        let formals = formals
            .into_iter()
            .map(|(declaration, formal, actual)| (declaration, formal, Some(actual)));
        let declared = ast::declarators(&template.locals)
            .map(|(d, local)| (d, local, local.value.as_ref().map(|value| (value, inner))));
        let mut initialization = None;
        for (declaration, name, initial) in formals.chain(declared) {
            if matches!(
                declaration.direction,
                Some(ast::Direction::Output | ast::Direction::Inout)
            ) {
                let error = self.error(
                    name.at,
                    "a `local output` or `local inout` argument is not supported",
                );
                return Err(error.help("pass the variable as an argument without a type"));
            }

            let ty = self.declared_type(declaration, name, inner)?;
            self.check_width(ty.width.into(), name.at)?;
            let value = initial
                .map(|(value, env)| self.assigned(value, env, &ty))
                .transpose()?;
            let local = self.new_local(inner, &name.name, ty, value.is_some());
            if let Some(value) = value {
                let after = Box::new(
                    initialization
                        .take()
                        .unwrap_or(Sequence::Boolean(Expr::TRUE)),
                );
                initialization = Some(Sequence::Assign {
                    after,
                    local,
                    value,
                });
            }
        }

        // A declaration in a clocking block has that block's clock.
        let block_clock = self
            .env(home)
            .scope
            .is_none()
            .then(|| self.env(home).default_clocking)
            .flatten();
        let body = self.under_clock(
            block_clock.map_or(&[], |(_, events)| events),
            home,
            |this| this.lower(&template.body, inner),
        )?;

        Ok(match (initialization, body) {
            (None, body) => body,
            (Some(first), Lowered::Sequence(body)) => {
                Lowered::Sequence(self.fused(first, body, at))
            }
            (Some(antecedent), Lowered::Property(body)) => {
                Lowered::Property(Property::Implication {
                    antecedent,
                    overlaps: true,
                    consequent: body.into(),
                })
            }
        })
    }

    pub(super) fn fused(&self, first: Sequence, second: Sequence, at: Extent) -> Sequence {
        Sequence::Delay(
            Some(first.into()),
            Range {
                min: 0,
                max: Some(0),
                at,
            },
            second.into(),
        )
    }

    fn under_clock<T>(
        &mut self,
        events: &'a [ast::Event],
        env: EnvId,
        body: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let Some(clock) = self.clock_of(events, env)? else {
            return body(self);
        };
        self.use_clock(clock, events[0].signal.at)?;
        let outer = std::mem::replace(&mut self.lowering().is_clocked, true);
        let result = body(self);
        self.lowering().is_clocked = outer;
        result
    }

    fn range(&mut self, bounds: &'a Bounds, env: EnvId, at: Extent) -> Result<Range> {
        let min = self.integer(&bounds.low, env)?;
        let max = match &bounds.high {
            Some(high) if self.is_unbounded(high, env) => None,
            Some(high) => Some(self.integer(high, env)?),
            None => Some(min),
        };
        self.checked_range(min, max, at)
    }

    pub(super) fn checked_range(&self, min: i64, max: Option<i64>, at: Extent) -> Result<Range> {
        let shown = format!(
            "[{min}:{}]",
            max.map_or("$".to_owned(), |max| max.to_string())
        );
        if min < 0 || max.is_some_and(|max| max < min) {
            return Err(self.error(
                at,
                format!("the bounds {shown} must not be negative or in falling order"),
            ));
        }

        if max.unwrap_or(min) > MAX_BOUND {
            return Err(self.error(
                at,
                format!("the bounds {shown} exceed the limit of {MAX_BOUND}"),
            ));
        }

        Ok(Range {
            min: min as u32,
            max: max.map(|max| max as u32),
            at,
        })
    }

    fn lower_operator(
        &mut self,
        temporal: &'a Temporal,
        at: Extent,
        env: EnvId,
    ) -> Result<Lowered> {
        match temporal {
            Temporal::Clocked(events, body) if events.is_empty() => {
                return Err(self.error(
                    body.at,
                    "this property's clock must be one edge of one signal, not `@*`",
                ));
            }
            Temporal::Clocked(events, body) => {
                return self.under_clock(events, env, |this| this.lower(body, env));
            }
            Temporal::Abort(keyword, condition, body) if keyword == "disable" => {
                if !self.lowering().is_outermost || self.lowering().disable.is_some() {
                    return Err(self.error(
                        condition.at,
                        "`disable iff` may only stand at the top of an assertion, once",
                    ));
                }
                self.lowering().disable = Some(self.disable_condition(condition, env)?);
                return self.lower(body, env);
            }
            _ => self.lowering().is_outermost = false,
        }

        Ok(match temporal {
            Temporal::Delay(left, bounds, right) => {
                let left = left
                    .as_ref()
                    .map(|left| self.sequence(left, env).map(Box::new))
                    .transpose()?;
                Lowered::Sequence(Sequence::Delay(
                    left,
                    self.range(bounds, env, at)?,
                    self.sequence(right, env)?.into(),
                ))
            }
            Temporal::Repeat(operator, body, bounds) => Lowered::Sequence(match &**operator {
                "->" => Sequence::Goto(self.boolean(body, env)?, self.range(bounds, env, at)?),
                "=" => {
                    Sequence::NonConsecutive(self.boolean(body, env)?, self.range(bounds, env, at)?)
                }
                _ => Sequence::Repeat(
                    self.sequence(body, env)?.into(),
                    self.range(bounds, env, at)?,
                ),
            }),
            Temporal::MatchItems(body, items) => {
                let body = self.sequence(body, env)?;
                Lowered::Sequence(
                    items
                        .iter()
                        .try_fold(body, |after, item| self.match_item(after, item, env))?,
                )
            }
            Temporal::Infix(operator, _, left, right) => {
                self.lower_infix(operator, left, right, at, env)?
            }
            Temporal::Prefix(operator, _, body) if operator == "first_match" => {
                Lowered::Sequence(Sequence::FirstMatch(self.sequence(body, env)?.into()))
            }
            Temporal::Prefix(operator, bounds, body) => {
                Lowered::Property(self.lower_prefix(operator, bounds.as_ref(), body, at, env)?)
            }
            Temporal::Abort(keyword, condition, body) => {
                let now = self.term(condition, env)?;
                let since = if keyword.starts_with("sync_") {
                    now
                } else {
                    self.graph().node(Op::SinceLastTick, &[now], 1)
                };
                Lowered::Property(Property::Abort {
                    accepts: keyword.contains("accept"),
                    now,
                    since,
                    body: self.boxed(body, env)?,
                })
            }
            Temporal::If(condition, then, otherwise) => {
                let arms = vec![(self.term(condition, env)?, then)];
                Lowered::Property(self.choice(arms, otherwise.as_ref(), env)?)
            }
            Temporal::Case(subject, arms) => {
                self.term(subject, env)?;
                let labelled = self
                    .case_conditions("case", subject, arms, env)?
                    .into_iter()
                    .zip(arms);
                let labelled = labelled
                    .filter(|(_, (labels, _))| !labels.is_empty())
                    .map(|(test, (_, arm))| (test, arm))
                    .collect();
                let default = arms
                    .iter()
                    .find(|(labels, _)| labels.is_empty())
                    .map(|(_, arm)| arm);
                Lowered::Property(self.choice(labelled, default, env)?)
            }
            Temporal::Clocked(..) | Temporal::Pivot(..) => {
                unreachable!("handled above, or not SVA")
            }
        })
    }

    /// The property of the first arm whose condition holds.
    fn choice(
        &mut self,
        arms: Vec<(Expr, &'a ast::Expr)>,
        default: Option<&'a ast::Expr>,
        env: EnvId,
    ) -> Result<Property> {
        let mut untaken = Expr::TRUE;
        let mut guarded = Vec::new();
        for (condition, arm) in arms.into_iter().chain(default.map(|arm| (Expr::TRUE, arm))) {
            let holds = self.graph().holds(condition);
            let taken = self.graph().and(untaken, holds);
            guarded.push(self.property(arm, env)?.when(taken));
            untaken = self.graph().and_not(untaken, holds);
        }
        Ok(guarded
            .into_iter()
            .reduce(|a, b| Property::And(a.into(), b.into()))
            .unwrap_or(Property::boolean(Expr::TRUE)))
    }

    /// Calls among match items have no bearing on the verdict.
    fn match_item(&mut self, after: Sequence, item: &'a ast::Expr, env: EnvId) -> Result<Sequence> {
        let ExprKind::Assign { target, .. } = &item.kind else {
            return Ok(after);
        };
        let target = self.value(target, env)?;
        let Op::Local(local) = self.design.graph[target.expr].op else {
            return Err(self.error(
                item.at,
                "only a whole local variable can be assigned in a sequence",
            ));
        };

        let value = self.assignment_value(item, env, &target.ty)?;
        self.check_locals(value, item.at)?;
        self.lowering().assigned_locals.push(local);
        Ok(Sequence::Assign {
            after: after.into(),
            local,
            value,
        })
    }

    fn lower_infix(
        &mut self,
        operator: &str,
        left: &'a ast::Expr,
        right: &'a ast::Expr,
        at: Extent,
        env: EnvId,
    ) -> Result<Lowered> {
        let property = match operator {
            "or" | "and" => match (self.lower(left, env)?, self.lower(right, env)?) {
                (Lowered::Sequence(left), Lowered::Sequence(right)) if operator == "or" => {
                    return Ok(Lowered::Sequence(Sequence::Or(left.into(), right.into())));
                }
                (Lowered::Sequence(left), Lowered::Sequence(right)) => {
                    return Ok(self.parallel(Sequence::And, left, right, at));
                }
                (left, right) => {
                    let join = if operator == "or" {
                        Property::Or
                    } else {
                        Property::And
                    };
                    join(
                        self.as_property(left).into(),
                        self.as_property(right).into(),
                    )
                }
            },
            "intersect" | "within" => {
                let left = self.sequence(left, env)?;
                let right = self.sequence(right, env)?;
                let join = if operator == "within" {
                    Sequence::Within
                } else {
                    Sequence::Intersect
                };
                return Ok(self.parallel(join, left, right, at));
            }
            "throughout" => {
                let condition = self.boolean(left, env)?;
                let body = self.sequence(right, env)?;
                if body
                    .assigned_locals()
                    .iter()
                    .all(|local| !self.locals_read(vec![condition]).contains(local))
                {
                    return Ok(Lowered::Sequence(Sequence::Throughout(
                        condition,
                        body.into(),
                    )));
                }

                let held = Sequence::Repeat(
                    Sequence::Boolean(condition).into(),
                    Range {
                        min: 0,
                        max: None,
                        at,
                    },
                );
                return Ok(self.parallel(Sequence::Intersect, held, body, at));
            }
            "|->" | "|=>" | "#-#" | "#=#" => {
                let antecedent = self.sequence(left, env)?;
                let consequent = self.boxed(right, env)?;
                let overlaps = operator.contains('-');
                match operator.starts_with('|') {
                    true => Property::Implication {
                        antecedent,
                        overlaps,
                        consequent,
                    },
                    false => Property::FollowedBy {
                        antecedent,
                        overlaps,
                        consequent,
                    },
                }
            }
            "implies" => match (self.property(left, env)?, self.property(right, env)?) {
                (
                    Property::Sequence {
                        sequence: Sequence::Boolean(condition),
                        ..
                    },
                    right,
                ) => right.when(condition),
                (left, right) => Property::Or(Property::Not(left.into()).into(), right.into()),
            },
            "iff" => Property::Iff(self.boxed(left, env)?, self.boxed(right, env)?),
            _ => {
                let strong = operator.starts_with("s_");
                let inclusive = operator.ends_with("_with");
                Property::Until {
                    left: self.boxed(left, env)?,
                    right: self.boxed(right, env)?,
                    strong,
                    inclusive,
                }
            }
        };
        Ok(Lowered::Property(property))
    }

    /// Each of two sequences that run side by side has its own copy of the local variables. Only
    /// what one of them assigns flows out, so the other works on a renamed copy of that.
    fn parallel(
        &mut self,
        join: fn(Box<Sequence>, Box<Sequence>) -> Sequence,
        left: Sequence,
        right: Sequence,
        at: Extent,
    ) -> Lowered {
        let right = self.with_own_copies(right, &left.assigned_locals(), at);
        let left = self.with_own_copies(left, &right.assigned_locals(), at);
        Lowered::Sequence(join(left.into(), right.into()))
    }

    fn with_own_copies(&mut self, mut sequence: Sequence, shared: &[u32], at: Extent) -> Sequence {
        for &local in shared.iter().unique() {
            let touched = [
                self.locals_read(sequence.exprs()),
                sequence.assigned_locals(),
            ]
            .concat();
            if !touched.contains(&local) {
                continue;
            }

            let original = self.locals[local as usize];
            let (copy, renamed) = self.unnamed_local(self.design.graph.width(original), false);
            let graph = &mut self.design.graph;
            sequence.rename_local(local, copy, &mut |expr| {
                graph.substitute(expr, |_, part| (part == original).then_some(renamed))
            });

            // Taking the copy takes a tick, which an empty match does not have.
            let tick = || Box::new(Sequence::Boolean(Expr::TRUE));
            let empty = Sequence::Intersect(
                sequence.clone().into(),
                Sequence::Repeat(
                    tick(),
                    Range {
                        min: 0,
                        max: Some(0),
                        at,
                    },
                )
                .into(),
            );

            let copied = self.fused(
                Sequence::Assign {
                    after: tick(),
                    local: copy,
                    value: original,
                },
                sequence,
                at,
            );
            sequence = Sequence::Or(copied.into(), empty.into());
        }

        sequence
    }

    fn lower_prefix(
        &mut self,
        operator: &str,
        bounds: Option<&'a Bounds>,
        body: &'a ast::Expr,
        at: Extent,
        env: EnvId,
    ) -> Result<Property> {
        let strong = operator.starts_with("s_");
        let is_next = operator.ends_with("nexttime");
        let range = match bounds {
            Some(bounds) => self.range(bounds, env, at)?,
            None => Range {
                min: is_next.into(),
                max: is_next.then_some(1),
                at,
            },
        };

        Ok(match operator {
            "not" => Property::Not(self.boxed(body, env)?),
            "strong" | "weak" => Property::Sequence {
                sequence: self.sequence(body, env)?,
                strong: operator == "strong",
            },
            "s_always" | "eventually" if range.max.is_none() => {
                let other = if strong { "always" } else { "s_eventually" };
                return Err(self
                    .error(at, format!("`{operator}` needs a bounded range"))
                    .help(format!("without one, write `{other}`")));
            }
            "eventually" | "s_eventually" => Property::Eventually {
                range,
                strong,
                body: self.boxed(body, env)?,
            },
            _ => Property::Always {
                range,
                strong,
                body: self.boxed(body, env)?,
            },
        })
    }

    pub(super) fn sequence_method(
        &mut self,
        instance: &'a ast::Expr,
        method: &str,
        env: EnvId,
        at: Extent,
    ) -> Result<Meaning<'a>> {
        if self.lowering.is_none() || method == "matched" {
            return Err(self
                .error(at, format!("`.{method}` is not supported here"))
                .help("use `.triggered` inside a property"));
        }

        let sequence = self.sequence(instance, env)?;
        if !sequence.assigned_locals().is_empty() || !self.locals_read(sequence.exprs()).is_empty()
        {
            return Err(self.error(
                at,
                "`.triggered` of a sequence with local variables is not supported",
            ));
        }
        Ok(Meaning::Value(Typed {
            expr: self.triggered(sequence),
            ty: Type::BIT,
        }))
    }

    pub(super) fn triggered(&mut self, sequence: Sequence) -> Expr {
        let sequences = &mut self.design.sequences;
        let recent = sequences
            .iter()
            .enumerate()
            .rev()
            .take(64)
            .find(|(_, earlier)| **earlier == sequence)
            .map(|(index, _)| index);
        let index = recent.unwrap_or_else(|| {
            sequences.push(sequence);
            sequences.len() - 1
        });
        self.graph().node(Op::Triggered(index as u32), &[], 1)
    }
}
