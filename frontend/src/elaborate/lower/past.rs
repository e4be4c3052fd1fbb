//! The past operators and the windows of `.mtl` formulas.
//!
//! They become expressions: the end of a sequence, or delayed values. A reset starts their history
//! afresh.

use rtlmon_support::Result;

use super::formula::{as_temporal, is_future};
use super::lowerer::Lowerer;
use super::state::PropertyClient;
use crate::ast::{self, Bounds, Extent, MtlInfix, MtlPrefix, Temporal};
use crate::elaborate::eval::{EnvId, Typed};
use crate::{Binary, Bit, Expr, Range, Sequence, Type, Value};

impl<'a, C: PropertyClient<'a>> Lowerer<'_, 'a, C> {
    /// The value of a temporal operator inside an expression. Only an `.mtl` formula has such.
    pub fn temporal_value(&mut self, written: &'a ast::Expr, env: EnvId) -> Option<Result<Typed>> {
        self.lowering().mtl?;
        Some(self.past_value(written, env))
    }

    fn past_value(&mut self, written: &'a ast::Expr, env: EnvId) -> Result<Typed> {
        let value = self.mtl_value(written, env)?;
        if let Some(Temporal::MtlPrefix(window, _, body)) = as_temporal(written)
            && value.ty.width > 1
            && self.eval.type_of(body, env)?.is_real()
        {
            return Err(self
                .eval
                .error(written.at, format!("`{window}` takes integers"))
                .help("scale the real, as in `int'(x * 1000)`"));
        }
        Ok(value)
    }

    /// The value of a past operator or a window.
    fn mtl_value(&mut self, written: &'a ast::Expr, env: EnvId) -> Result<Typed> {
        let at = written.at;
        let Some(temporal) = as_temporal(written).filter(|_| !is_future(written)) else {
            return Err(self.eval.error(
                written.at,
                "a formula about the future cannot stand inside an expression or a past operator",
            ));
        };

        let holds = |this: &mut Self, operand| {
            this.eval
                .truth(operand, env)
                .map(|truth| this.eval.graph().holds(truth))
        };
        let expr = match temporal {
            Temporal::MtlInfix(MtlInfix::Since, bounds, left, right) => {
                let left = holds(self, left)?;
                let right = holds(self, right)?;
                let range = self.mtl_range(bounds.as_ref(), false, env, at)?;
                self.since(left, right, range)?
            }
            Temporal::MtlPrefix(operator, Some(bounds), body) if operator.is_window() => {
                let window = self.window(*operator, bounds, body, env, at)?;
                return Ok(self.eval.probed(window, at));
            }
            Temporal::MtlPrefix(operator, bounds, body) => {
                let body = holds(self, body)?;
                let range =
                    self.mtl_range(bounds.as_ref(), *operator == MtlPrefix::Previous, env, at)?;
                match operator {
                    MtlPrefix::Previous | MtlPrefix::Once => self.since(Expr::TRUE, body, range)?,
                    MtlPrefix::Historically => {
                        let broken = self.eval.graph().not(body);
                        let was_broken = self.since(Expr::TRUE, broken, range)?;
                        self.eval.graph().not(was_broken)
                    }
                    _ => unreachable!("`{operator}` has no past form"),
                }
            }
            _ => unreachable!("not a past operator"),
        };
        Ok(Typed::bit(expr))
    }

    /// `event` held some cycles ago, within the range, and `kept` has held on each cycle after it.
    fn since(&mut self, kept: Expr, event: Expr, range: Range) -> Result<Expr> {
        let both = self.eval.graph().concat([kept, event]);
        let running = self.section().running;
        self.eval.past(both, 1, Expr::TRUE, range.at)?;
        let [kept, event] = [kept, event]
            .map(|expr| Box::new(Sequence::Boolean(self.eval.graph().and(expr, running))));
        Ok(self.eval.design.triggered(Sequence::Delay(
            Some(event),
            Range::exactly(1, range.at),
            Sequence::Repeat(kept, range).into(),
        )))
    }

    /// A window over the last cycles, this one included. It is shorter while fewer have passed.
    fn window(
        &mut self,
        operator: MtlPrefix,
        bounds: &'a Bounds,
        body: &'a ast::Expr,
        env: EnvId,
        at: Extent,
    ) -> Result<Typed> {
        let length = self.cycles(&bounds.low, true, env)?;
        if bounds.high.is_some() || length < 1 {
            return Err(self.eval.error(
                at,
                format!("`{operator}` takes one length, of at least one cycle"),
            ));
        }

        let Typed { expr, ty } = self.eval.value(body, env)?;
        self.eval.past(expr, length, Expr::TRUE, at)?;
        let length = length as u32;
        let signed = ty.signed;
        if operator == MtlPrefix::Min || operator == MtlPrefix::Max {
            let mut neutral = Value::filled(ty.width, (operator == MtlPrefix::Min).into());
            if signed {
                neutral.set_bit(ty.width - 1, Bit::from(operator == MtlPrefix::Max));
            }
            let expr = self.fold_window(expr, length, neutral, at, |graph, a, b| {
                let is_less = graph.binary(Binary::Less { signed }, a, b);
                if operator == MtlPrefix::Min {
                    graph.mux(is_less, a, b)
                } else {
                    graph.mux(is_less, b, a)
                }
            });
            return Ok(Typed { expr, ty });
        }

        let width = ty.width + length.ilog2() + 2;
        let [sum, count] = [(expr, signed), (Expr::TRUE, false)].map(|(value, signed)| {
            let wide = self.eval.graph().resize(value, width, signed);
            self.fold_window(wide, length, Value::new(width, 0), at, |graph, a, b| {
                graph.binary(Binary::Add, a, b)
            })
        });
        if operator == MtlPrefix::Sum {
            return Ok(Typed {
                expr: sum,
                ty: Type::vector(width, signed, ty.four_state),
            });
        }

        assert_eq!(operator, MtlPrefix::Avg, "a window has no lowering");
        let average = self
            .eval
            .graph()
            .binary(Binary::Divide { signed }, sum, count);
        Ok(Typed {
            expr: self.eval.graph().slice(average, 0, ty.width),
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
        let neutral = self.eval.graph().constant(neutral);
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
                let mut older = self.eval.graph().past(window, shift, Expr::TRUE, neutral);
                if running != Expr::TRUE {
                    let run = Sequence::Repeat(
                        Sequence::Boolean(running).into(),
                        Range::exactly(shift + 1, at),
                    );
                    let is_after_reset = self.eval.design.triggered(run);
                    older = self.eval.graph().mux(is_after_reset, older, neutral);
                }
                window = combine(self.eval.graph(), newer, older);
                covered += shift;
            }
        }

        window
    }
}
