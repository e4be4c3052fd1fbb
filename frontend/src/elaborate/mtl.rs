//! `.mtl` formulas to the property tree.
//!
//! Future operators become properties. Past operators and windows become expressions: the end of a
//! sequence, or delayed values. A reset starts their history afresh.

use rtlmon_support::{Diagnostic, Result};

use super::ctl::QUANTIFIED;
use super::first_cycle::{initial_part, invariants};
use super::names::EnvId;
use super::{Elaborator, Typed};
use crate::ast::{self, Bounds, ExprKind, Extent, MtlSection, Temporal};
use crate::{
    Binary, Bit, Clock, Expr, Kind, Property, Range, Schedule, ScopeId, ScopeKind, Sequence, Type,
    Value,
};

const FUTURE: [&str; 7] = [
    "always",
    "eventually",
    "next",
    "not",
    "until",
    "unless",
    "release",
];

#[derive(Clone, Copy)]
pub(super) struct Section {
    clock: Clock,
    period: Option<u64>,
    /// The reset is not active.
    running: Expr,
    /// The formula is known to be ACTL, so that `!EF p` can be read as `always !p`.
    is_universal: bool,
}

/// Whether a formula speaks of later cycles.
pub(super) fn is_future(formula: &ast::Expr) -> bool {
    match &formula.kind {
        ExprKind::Temporal(temporal) => match &**temporal {
            Temporal::Prefix(operator, ..) | Temporal::Infix(operator, ..) => {
                FUTURE.contains(&&**operator) || QUANTIFIED.contains(&&**operator)
            }
            _ => true,
        },
        _ => formula.operands().into_iter().any(is_future),
    }
}

fn not(property: Property) -> Property {
    Property::Not(property.into())
}

impl<'a> Elaborator<'a> {
    pub(super) fn is_lowering_mtl(&self) -> bool {
        self.lowering
            .as_ref()
            .is_some_and(|lowering| lowering.mtl.is_some())
    }

    fn section(&mut self) -> Section {
        self.lowering()
            .mtl
            .expect("an .mtl formula is being lowered")
    }

    pub(super) fn check_mtl_targets(&self) -> Result<()> {
        let mut targets = self
            .syntax
            .mtl
            .iter()
            .filter_map(|section| section.module.as_ref());
        match targets.find(|(name, _)| self.instances_of(name).is_empty()) {
            Some((name, at)) => Err(self
                .error(*at, format!("there is no module `{name}` under the top"))
                .suggest(name, self.units.keys())),
            None => Ok(()),
        }
    }

    /// Adds the assertions of each section for this scope's module. A section that names none is
    /// for the top.
    pub(super) fn lower_mtl(&mut self, scope: ScopeId) {
        let ScopeKind::Instance { unit, .. } = self.design[scope].kind else {
            return;
        };

        let applies = |section: &&MtlSection| {
            section
                .module
                .as_ref()
                .map_or(scope == ScopeId::TOP, |(name, _)| *name == unit.name)
        };

        for section in self.syntax.mtl.iter().filter(applies) {
            for written in &section.assertions {
                self.steps = 0;
                let env = self.env_of(scope);
                self.add_lowered(written, env, |this, kind| {
                    this.mtl_assertion(section, &written.body, kind, env)
                });
            }
        }
    }

    fn mtl_assertion(
        &mut self,
        section: &'a MtlSection,
        formula: &'a ast::Expr,
        kind: Kind,
        env: EnvId,
    ) -> Result<(Schedule, Property)> {
        let clock = section
            .clock
            .as_ref()
            .map(|event| self.clock(event, env))
            .or_else(|| self.default_clock(env));
        let no_clock = || {
            self.error(formula.at, "this formula has no clock")
                .help("add `clock posedge clk;` above it")
        };

        let clock = clock.ok_or_else(no_clock)??;
        let parts = section
            .reset
            .as_ref()
            .map_or(Ok([Expr::FALSE; 2]), |reset| {
                self.disable_condition(reset, env)
            })?;

        let reset = self.either(parts);
        let is_reset = self.graph().holds(reset);
        let running = self.graph().not(is_reset);
        self.lowering().disable = Some(parts);
        self.lowering().mtl = Some(Section {
            clock,
            period: section.period.or(self.syntax.sources.period),
            running,
            is_universal: false,
        });

        let initial = initial_part(formula);
        let formula = initial.unwrap_or(formula);
        let branching = self.branching(formula, env)?;
        let is_universal = branching
            .as_ref()
            .is_none_or(|branching| branching.formula.is_universal());
        let is_branching = branching.is_some();
        self.lowering().branching = branching;

        if !is_universal && kind == Kind::Assume {
            let error = self.error(formula.at, "an assumption cannot say that some run exists");
            return Err(error.help("an environment is built from `A` operators alone"));
        }
        if initial.is_none() && !kind.is_cover() {
            self.check_every_cycle(formula, env)?;
        }
        if !is_universal {
            return Ok((Schedule::Clocked(clock), Property::boolean(Expr::TRUE)));
        }

        self.lowering()
            .mtl
            .as_mut()
            .expect("set above")
            .is_universal = is_branching;

        // An outermost `always` is the attempt that starts on every cycle. Without it, only the
        // first cycle counts.
        let property =
            match invariants(formula).filter(|bodies| bodies.len() == 1 || !kind.is_cover()) {
                Some(bodies) => {
                    let parts = bodies
                        .into_iter()
                        .map(|body| self.formula(body, env, false));
                    parts
                        .reduce(|all, part| Ok(Property::And(all?.into(), part?.into())))
                        .expect("there is one")?
                }
                _ if kind.is_cover() => self.formula(formula, env, false)?,
                _ => {
                    let is_first = self.graph().past(is_reset, 1, Expr::TRUE, Expr::TRUE);
                    self.formula(formula, env, false)?.when(is_first)
                }
            };
        Ok((Schedule::Clocked(clock), property))
    }

    /// `is_negated` says that the formula stands under a negation, where "on all paths" is not a
    /// claim about one trace.
    fn formula(
        &mut self,
        written: &'a ast::Expr,
        env: EnvId,
        is_negated: bool,
    ) -> Result<Property> {
        self.descend(written.at, |this| {
            let inner = |this: &mut Self, formula, flips: bool| {
                this.formula(formula, env, is_negated || flips)
            };
            if !is_future(written) && this.has_quantifier(written, env) {
                return Err(this.of_other_runs("deadlock", written.at));
            }

            Ok(match &written.kind {
                ExprKind::Binary(operator, left, right) if operator == "->" && !is_future(left) => {
                    let condition = this.term(left, env)?;
                    inner(this, right, false)?.when(condition)
                }
                _ if !is_future(written) => Property::boolean(this.term(written, env)?),
                ExprKind::Unary(operator, body) if operator == "!" => not(inner(this, body, true)?),
                ExprKind::Binary(operator, left, right)
                    if matches!(&**operator, "&&" | "||" | "->" | "<->") =>
                {
                    let left = inner(this, left, operator.ends_with('>'))?;
                    let right = inner(this, right, operator == "<->")?;
                    match &**operator {
                        "&&" => Property::And(left.into(), right.into()),
                        "||" => Property::Or(left.into(), right.into()),
                        "->" => Property::Or(not(left).into(), right.into()),
                        _ => Property::Iff(left.into(), right.into()),
                    }
                }
                ExprKind::Temporal(temporal) => {
                    this.future(temporal, written.at, env, is_negated)?
                }
                _ => {
                    return Err(this.error(
                        written.at,
                        "only !, &&, ||, -> and <-> can join formulas about the future",
                    ));
                }
            })
        })
    }

    fn of_other_runs(&self, operator: &str, at: Extent) -> Diagnostic {
        let error = self.error(
            at,
            format!("`{operator}` here speaks of other runs, so no single trace can decide it"),
        );
        error.help("`rtlmon prove` can")
    }

    fn future(
        &mut self,
        temporal: &'a Temporal,
        at: Extent,
        env: EnvId,
        is_negated: bool,
    ) -> Result<Property> {
        if let Temporal::Prefix(operator, ..) | Temporal::Infix(operator, ..) = temporal
            && (operator.starts_with('E') || operator.starts_with('A') && is_negated)
            && !self.section().is_universal
        {
            return Err(self.of_other_runs(operator, at));
        }

        match temporal {
            Temporal::Pivot(name, value, body) => {
                let value = self.value(value, env)?;
                let inner = self.new_env(Some(env), None);
                let local = self.new_local(inner, name, value.ty, true);
                let antecedent = Sequence::Assign {
                    after: Sequence::Boolean(Expr::TRUE).into(),
                    local,
                    value: value.expr,
                };
                Ok(Property::Implication {
                    antecedent,
                    overlaps: true,
                    consequent: self.formula(body, inner, is_negated)?.into(),
                })
            }
            Temporal::Prefix(operator, bounds, body) => {
                let is_next = matches!(&**operator, "next" | "AX" | "EX");
                let range = self.mtl_range(bounds.as_ref(), is_next, env, at)?;
                let body = Box::new(self.formula(body, env, is_negated || operator == "not")?);
                Ok(match &**operator {
                    "not" => Property::Not(body),
                    "eventually" | "AF" | "EF" => Property::Eventually {
                        range,
                        strong: range.max.is_none(),
                        body,
                    },
                    _ => Property::Always {
                        range,
                        strong: false,
                        body,
                    },
                })
            }
            Temporal::Infix(operator, bounds, left, right) => {
                let range = self.mtl_range(bounds.as_ref(), false, env, at)?;
                let left = self.formula(left, env, is_negated)?;
                let right = self.formula(right, env, is_negated)?;
                match &**operator {
                    "until" | "AU" | "EU" => Ok(bounded_until(left, right, range)),
                    _ if bounds.is_some() => {
                        Err(self.error(at, format!("`{operator}` takes no bounds")))
                    }
                    "unless" | "AW" | "EW" => Ok(Property::Until {
                        left: left.into(),
                        right: right.into(),
                        strong: false,
                        inclusive: false,
                    }),
                    _ => Ok(Property::Until {
                        left: right.into(),
                        right: left.into(),
                        strong: false,
                        inclusive: true,
                    }),
                }
            }
            _ => Err(self.error(at, "a comma cannot join formulas")),
        }
    }

    /// A lower bound in time rounds up to a cycle, and an upper bound down.
    pub(super) fn mtl_range(
        &mut self,
        bounds: Option<&'a Bounds>,
        is_step: bool,
        env: EnvId,
        at: Extent,
    ) -> Result<Range> {
        let Some(Bounds { low, high }) = bounds else {
            return Ok(Range {
                min: is_step.into(),
                max: is_step.then_some(1),
                at,
            });
        };
        let high = high.as_ref().unwrap_or(low);
        let max = (!self.is_unbounded(high, env))
            .then(|| self.cycles(high, false, env))
            .transpose()?;
        let min = self.cycles(low, true, env)?;
        self.checked_range(min, max, at)
    }

    fn cycles(&mut self, bound: &'a ast::Expr, rounds_up: bool, env: EnvId) -> Result<i64> {
        let ExprKind::Time(time) = bound.kind else {
            return self.integer(bound, env);
        };
        let Section { clock, period, .. } = self.section();
        let Some(period) = period else {
            self.unmeasured = Some(clock);
            let error = self.error(bound.at, "a bound in time needs the clock's period");
            return Err(error.help("write `clock posedge clk period 10ns;`, or pass --period 10ns"));
        };
        if !self.design.periods.contains(&(clock, period)) {
            self.design.periods.push((clock, period));
        }

        Ok(if rounds_up {
            time.div_ceil(period)
        } else {
            time / period
        }
        .min(i64::MAX as u64) as i64)
    }

    /// The value of a past operator or a window.
    pub(super) fn mtl_value(&mut self, written: &'a ast::Expr, env: EnvId) -> Result<Typed> {
        let (ExprKind::Temporal(temporal), false, at) =
            (&written.kind, is_future(written), written.at)
        else {
            return Err(self.error(
                written.at,
                "a formula about the future cannot stand inside an expression or a past operator",
            ));
        };

        let holds = |this: &mut Self, operand| {
            this.truth(operand, env)
                .map(|truth| this.graph().holds(truth))
        };
        let expr = match &**temporal {
            Temporal::Infix(_, bounds, left, right) => {
                let left = holds(self, left)?;
                let right = holds(self, right)?;
                let range = self.mtl_range(bounds.as_ref(), false, env, at)?;
                self.since(left, right, range)?
            }
            Temporal::Prefix(operator, Some(bounds), body)
                if matches!(&**operator, "sum" | "avg" | "min" | "max") =>
            {
                let window = self.window(operator, bounds, body, env, at)?;
                return Ok(self.probed(window, at));
            }
            Temporal::Prefix(operator, bounds, body) => {
                let body = holds(self, body)?;
                let range = self.mtl_range(bounds.as_ref(), operator == "previous", env, at)?;
                if operator == "historically" {
                    let broken = self.graph().not(body);
                    let was_broken = self.since(Expr::TRUE, broken, range)?;
                    self.graph().not(was_broken)
                } else {
                    self.since(Expr::TRUE, body, range)?
                }
            }
            _ => unreachable!("not an .mtl operator"),
        };
        Ok(Typed {
            expr,
            ty: Type::BIT,
        })
    }

    /// `event` held some cycles ago, within the range, and `kept` has held on each cycle after it.
    fn since(&mut self, kept: Expr, event: Expr, range: Range) -> Result<Expr> {
        let both = self.graph().concat([kept, event]);
        let running = self.section().running;
        self.past(both, 1, Expr::TRUE, range.at)?;
        let [kept, event] =
            [kept, event].map(|expr| Box::new(Sequence::Boolean(self.graph().and(expr, running))));
        Ok(self.triggered(Sequence::Delay(
            Some(event),
            Range {
                min: 1,
                max: Some(1),
                ..range
            },
            Sequence::Repeat(kept, range).into(),
        )))
    }

    /// A window over the last cycles, this one included. It is shorter while fewer have passed.
    fn window(
        &mut self,
        operator: &str,
        bounds: &'a Bounds,
        body: &'a ast::Expr,
        env: EnvId,
        at: Extent,
    ) -> Result<Typed> {
        let length = self.cycles(&bounds.low, true, env)?;
        if bounds.high.is_some() || length < 1 {
            return Err(self.error(
                at,
                format!("`{operator}` takes one length, of at least one cycle"),
            ));
        }

        let Typed { expr, ty } = self.value(body, env)?;
        self.past(expr, length, Expr::TRUE, at)?;
        let length = length as u32;
        let signed = ty.signed;
        if operator == "min" || operator == "max" {
            let mut neutral = Value::filled(ty.width, (operator == "min").into());
            if signed {
                neutral.set_bit(ty.width - 1, Bit::from(operator == "max"));
            }
            let expr = self.fold_window(expr, length, neutral, at, |graph, a, b| {
                let is_less = graph.binary(Binary::Less { signed }, a, b);
                if operator == "min" {
                    graph.mux(is_less, a, b)
                } else {
                    graph.mux(is_less, b, a)
                }
            });
            return Ok(Typed { expr, ty });
        }

        let width = ty.width + length.ilog2() + 2;
        let [sum, count] = [(expr, signed), (Expr::TRUE, false)].map(|(value, signed)| {
            let wide = self.graph().resize(value, width, signed);
            self.fold_window(wide, length, Value::new(width, 0), at, |graph, a, b| {
                graph.binary(Binary::Add, a, b)
            })
        });
        if operator == "sum" {
            return Ok(Typed {
                expr: sum,
                ty: Type::vector(width, signed, ty.four_state),
            });
        }

        let average = self.graph().binary(Binary::Divide { signed }, sum, count);
        Ok(Typed {
            expr: self.graph().slice(average, 0, ty.width),
            ty: Type::vector(ty.width, signed, ty.four_state),
        })
    }

    /// Combines the last `length` values by doubling: a window is two half windows, one of them
    /// delayed.
    fn fold_window(
        &mut self,
        value: Expr,
        length: u32,
        neutral: Value,
        at: Extent,
        combine: impl Fn(&mut crate::Graph, Expr, Expr) -> Expr,
    ) -> Expr {
        let neutral = self.graph().constant(neutral);
        let running = self.section().running;
        let mut window = value;
        let mut covered = 1;
        for bit in (0..length.ilog2()).rev() {
            for (newer, shift) in [
                Some((window, covered)),
                (length >> bit & 1 == 1).then_some((value, 1)),
            ]
            .into_iter()
            .flatten()
            {
                let mut older = self.graph().past(window, shift, Expr::TRUE, neutral);
                if running != Expr::TRUE {
                    let run = Sequence::Repeat(
                        Sequence::Boolean(running).into(),
                        Range {
                            min: shift + 1,
                            max: Some(shift + 1),
                            at,
                        },
                    );
                    let is_after_reset = self.triggered(run);
                    older = self.graph().mux(is_after_reset, older, neutral);
                }
                (window, covered) = (combine(self.graph(), newer, older), covered + shift);
            }
        }

        window
    }
}

/// `left` holds up to the start of the range, and from there until `right`, which comes within the
/// range.
fn bounded_until(left: Property, right: Property, range: Range) -> Property {
    let within = |min, max| Range {
        min,
        max: Some(max),
        at: range.at,
    };

    let until = Property::Until {
        left: left.clone().into(),
        right: right.clone().into(),
        strong: range.max.is_none(),
        inclusive: false,
    };

    let rest = match range.max {
        Some(max) => {
            let in_time = Property::Eventually {
                range: within(0, max - range.min),
                strong: false,
                body: right.into(),
            };
            Property::And(until.into(), in_time.into())
        }
        None => until,
    };
    if range.min == 0 {
        return rest;
    }

    let first = Property::Always {
        range: within(0, range.min - 1),
        strong: false,
        body: left.into(),
    };
    let then = Property::Always {
        range: within(range.min, range.min),
        strong: range.max.is_none(),
        body: rest.into(),
    };
    Property::And(first.into(), then.into())
}
