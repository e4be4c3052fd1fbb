//! Clocking events and disable conditions, and the defaults that a scope gives for them.

use rtlmon_support::{Diagnostic, Result};

use super::client::Client;
use super::evaluator::Evaluator;
use super::names::{EnvId, Meaning};
use crate::ast::{self, BinaryOp, EdgeKeyword, ExprKind};
use crate::{Clock, Expr, Op};

/// A disable condition, or some of its alternatives.
struct Disjuncts {
    whole: Expr,
    is_sampled: bool,
    /// Those that read current values, and those that call `$sampled`.
    parts: [Expr; 2],
}

impl Disjuncts {
    fn unsplit(whole: Expr, is_sampled: bool) -> Self {
        let mut parts = [Expr::FALSE; 2];
        parts[usize::from(is_sampled)] = whole;
        Self {
            whole,
            is_sampled,
            parts,
        }
    }
}

impl<'a, C: Client<'a>> Evaluator<'a, C> {
    pub fn default_disable(&mut self, env: EnvId) -> Result<[Expr; 2]> {
        let callers =
            std::iter::successors(Some(env), |&env| Some(self.names[env].instantiated?.1));
        let written = self
            .names
            .enclosing(callers.last().unwrap_or(env))
            .find_map(|env| Some((self.names[env].default_disable?, env)));
        written.map_or(Ok([Expr::FALSE; 2]), |(condition, env)| {
            self.disable_condition(condition, env)
        })
    }

    /// Its alternatives that read current values, and those that call `$sampled`.
    pub fn disable_condition(&mut self, written: &'a ast::Expr, env: EnvId) -> Result<[Expr; 2]> {
        let earlier = self.sampled_calls;
        let condition = self.truth(written, env)?;
        if !self.design.graph.locals([condition]).is_empty() {
            return Err(self.error(
                written.at,
                "a disable condition cannot read a local variable",
            ));
        }

        if self.sampled_calls == earlier {
            return Ok([condition, Expr::FALSE]);
        }
        Ok(self.disjuncts(written, env)?.parts)
    }

    /// Sorts the operands of a tree of `||`, from the leaves up so that each is evaluated once.
    fn disjuncts(&mut self, written: &'a ast::Expr, env: EnvId) -> Result<Disjuncts> {
        let ExprKind::Binary(BinaryOp::LogicalOr, left, right) = &written.kind else {
            let earlier = self.sampled_calls;
            let whole = self.truth(written, env)?;
            let is_sampled = self.sampled_calls != earlier;
            return Ok(Disjuncts::unsplit(whole, is_sampled));
        };

        let left = self.disjuncts(left, env)?;
        let right = match self.disjuncts(right, env) {
            // An operand that is never evaluated may be invalid.
            Err(_) if left.whole == Expr::TRUE => return Ok(left),
            right => right?,
        };

        let whole = self.graph().or(left.whole, right.whole);
        if !left.is_sampled && !right.is_sampled {
            return Ok(Disjuncts::unsplit(whole, false));
        }
        let parts = [0, 1].map(|part| self.either([left.parts[part], right.parts[part]]));
        Ok(Disjuncts {
            whole,
            is_sampled: true,
            parts,
        })
    }

    /// A lone condition stays the very signal that it is, so that it is known as a reset.
    pub fn either(&mut self, conditions: [Expr; 2]) -> Expr {
        match conditions {
            [only, Expr::FALSE] | [Expr::FALSE, only] => only,
            [first, second] => self.graph().or(first, second),
        }
    }

    pub fn default_clock(&mut self, env: EnvId) -> Option<Result<Clock>> {
        let ((name, events), owner) = self
            .names
            .enclosing(env)
            .find_map(|env| Some((self.names[env].default_clocking?, env)))?;
        let events = match name
            .filter(|_| events.is_empty())
            .map(|name| self.lookup(owner, name, ast::Extent::before(0)))
        {
            Some(Ok(Meaning::Clocking(events, _))) => events,
            _ => events,
        };
        self.clock_of(events, owner).transpose()
    }

    /// The clock of an event control. There is none for `$inferred_clock`.
    pub fn clock_of(&mut self, events: &'a [ast::Event], env: EnvId) -> Result<Option<Clock>> {
        match events {
            [] => Ok(None),
            [
                ast::Event {
                    edge: None,
                    signal,
                    enable: None,
                },
            ] => self.clock_named(signal, env),
            [event] => self.clock(event, env).map(Some),
            [_, second, ..] => Err(self.error(
                second.signal.at,
                "a property's clock must be one edge of one signal",
            )),
        }
    }

    pub fn clock_named(&mut self, name: &'a ast::Expr, env: EnvId) -> Result<Option<Clock>> {
        match &name.kind {
            ExprKind::Event(event) => self.clock_of(std::slice::from_ref(event), env),
            ExprKind::SystemCall(function, _) if function == "$inferred_clock" => Ok(None),
            _ => match self.meaning(name, env)? {
                Meaning::Actual((actual, outer), _) => self.clock_named(actual, outer),
                Meaning::Clocking(events, inner) => self.clock_of(events, inner),
                _ => Err(self.both_edges(name.at)),
            },
        }
    }

    fn both_edges(&self, at: ast::Extent) -> Diagnostic {
        self.error(at, "a clock that ticks on both edges is not supported")
            .help("write `posedge` or `negedge`")
    }

    pub fn clock(&mut self, event: &'a ast::Event, env: EnvId) -> Result<Clock> {
        let edge = event
            .edge
            .filter(|&edge| edge != EdgeKeyword::Edge)
            .ok_or_else(|| self.both_edges(event.signal.at))?;
        self.aside(|this| {
            let signal = this.as_sampled(|this| this.value(&event.signal, env))?.expr;
            let enable = event
                .enable
                .as_ref()
                .map_or(Ok(Expr::TRUE), |enable| this.truth(enable, env))?;
            let graph = this.graph();
            let mut clock = Clock {
                signal: graph.slice(signal, 0, 1),
                rising: edge == EdgeKeyword::Posedge,
                enable,
            };

            // A port of type `bit` only renames the clock.
            while let Op::Unary(op @ (crate::Unary::TwoState | crate::Unary::Not)) =
                graph[clock.signal].op
            {
                clock = Clock {
                    signal: graph[clock.signal].operands[0],
                    rising: clock.rising != (op == crate::Unary::Not),
                    enable,
                };
            }
            Ok(clock)
        })
    }
}
