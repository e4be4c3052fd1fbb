//! SVA sequences and properties to the property tree.

use rtlmon_support::Result;

use super::lowerer::Lowerer;
use super::state::PropertyClient;
use crate::ast::{self, Argument, Bounds, ExprKind, Extent, Temporal};
use crate::elaborate::eval::{EnvId, Meaning, Typed};
use crate::{Expr, Op, Property, Range, Sequence, Type};

enum Lowered {
    Sequence(Sequence),
    Property(Property),
}

impl<'a, C: PropertyClient<'a>> Lowerer<'_, 'a, C> {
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
            Lowered::Property(_) => Err(self.eval.error(
                written.at,
                "a sequence must stand here, but this is a property",
            )),
        }
    }

    fn boolean(&mut self, written: &'a ast::Expr, env: EnvId) -> Result<Expr> {
        match self.lower(written, env)? {
            Lowered::Sequence(Sequence::Boolean(expr)) => Ok(expr),
            _ => Err(self
                .eval
                .error(written.at, "a Boolean expression must stand here")),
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
            match is_name.then(|| this.eval.sizing(|eval| eval.meaning(name, env))) {
                Some(Ok(Meaning::Template(template, home))) if template.keyword != "let" => {
                    this.lower_instance(template, home, arguments, env, written.at)
                }
                _ => Ok(Lowered::Sequence(Sequence::Boolean(
                    this.term(written, env)?,
                ))),
            }
        })
    }

    fn lower_instance(
        &mut self,
        template: &'a ast::Template,
        home: EnvId,
        arguments: &'a [Argument],
        caller: EnvId,
        at: Extent,
    ) -> Result<Lowered> {
        let (inner, formals) = self
            .eval
            .instantiate(template, home, arguments, caller, at)?;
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
                let error = self.eval.error(
                    name.at,
                    "a `local output` or `local inout` argument is not supported",
                );
                return Err(error.help("pass the variable as an argument without a type"));
            }

            let ty = self.eval.declared_type(declaration, name, inner)?;
            self.eval.check_width(ty.width.into(), name.at)?;
            let value = initial
                .map(|(value, env)| self.eval.assigned(value, env, &ty))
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
        let block_clock = self.eval.names[home]
            .scope
            .is_none()
            .then(|| self.eval.names[home].default_clocking)
            .flatten();
        let body = self.under_clock(
            block_clock.map_or(&[], |(_, events)| events),
            home,
            |this| this.lower(&template.body, inner),
        )?;

        Ok(match (initialization, body) {
            (None, body) => body,
            (Some(first), Lowered::Sequence(body)) => Lowered::Sequence(first.fused(body, at)),
            (Some(antecedent), Lowered::Property(body)) => {
                Lowered::Property(Property::Implication {
                    antecedent,
                    overlaps: true,
                    consequent: body.into(),
                })
            }
        })
    }

    fn under_clock<T>(
        &mut self,
        events: &'a [ast::Event],
        env: EnvId,
        body: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let Some(clock) = self.eval.clock_of(events, env)? else {
            return body(self);
        };
        self.use_clock(clock, events[0].signal.at)?;
        let outer = std::mem::replace(&mut self.lowering().is_clocked, true);
        let result = body(self);
        self.lowering().is_clocked = outer;
        result
    }

    fn range(&mut self, bounds: &'a Bounds, env: EnvId, at: Extent) -> Result<Range> {
        let min = self.eval.integer(&bounds.low, env)?;
        let max = match &bounds.high {
            Some(high) if self.eval.is_unbounded(high, env) => None,
            Some(high) => Some(self.eval.integer(high, env)?),
            None => Some(min),
        };
        self.checked_range(min, max, at)
    }

    fn lower_operator(
        &mut self,
        temporal: &'a Temporal,
        at: Extent,
        env: EnvId,
    ) -> Result<Lowered> {
        match temporal {
            Temporal::Clocked(events, body) if events.is_empty() => {
                return Err(self.eval.error(
                    body.at,
                    "this property's clock must be one edge of one signal, not `@*`",
                ));
            }
            Temporal::Clocked(events, body) => {
                return self.under_clock(events, env, |this| this.lower(body, env));
            }
            Temporal::Abort(keyword, condition, body) if keyword == "disable" => {
                if !self.lowering().is_outermost || self.lowering().disable.is_some() {
                    return Err(self.eval.error(
                        condition.at,
                        "`disable iff` may only stand at the top of an assertion, once",
                    ));
                }
                self.lowering().disable = Some(self.eval.disable_condition(condition, env)?);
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
                    self.eval.graph().node(Op::SinceLastTick, &[now], 1)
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
                    .eval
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
            let holds = self.eval.graph().holds(condition);
            let taken = self.eval.graph().and(untaken, holds);
            guarded.push(self.property(arm, env)?.when(taken));
            untaken = self.eval.graph().and_not(untaken, holds);
        }
        Ok(guarded
            .into_iter()
            .reduce(|a, b| Property::And(a.into(), b.into()))
            .unwrap_or(Property::boolean(Expr::TRUE)))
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
                    return Ok(Lowered::Sequence(self.parallel(
                        Sequence::And,
                        left,
                        right,
                        at,
                    )));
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
                return Ok(Lowered::Sequence(self.parallel(join, left, right, at)));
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
                return Ok(Lowered::Sequence(self.parallel(
                    Sequence::Intersect,
                    held,
                    body,
                    at,
                )));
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
                    .eval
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

    /// The value of `instance.triggered`.
    pub fn sequence_end(
        &mut self,
        instance: &'a ast::Expr,
        env: EnvId,
        at: Extent,
    ) -> Result<Typed> {
        let sequence = self.sequence(instance, env)?;
        if !sequence.assigned_locals().is_empty() || !self.locals_read(sequence.exprs()).is_empty()
        {
            return Err(self.eval.error(
                at,
                "`.triggered` of a sequence with local variables is not supported",
            ));
        }
        Ok(Typed {
            expr: self.eval.design.triggered(sequence),
            ty: Type::BIT,
        })
    }
}
