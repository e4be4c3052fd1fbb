//! Questions that bench files and repair tables ask of a design.

use rtlmon_support::Result;

use super::Elaborator;
use crate::ast::{self, Extent};
use crate::{Probe, ScopeId, Snippet, Value};

impl<'a> Elaborator<'a> {
    /// An expression in the top's scope.
    pub fn probe(&mut self, snippet: Snippet) -> Result<Probe> {
        let written = self.syntax.expr(snippet);
        self.steps = 0;
        let value = self.value(written, self.env_of(ScopeId::TOP))?;
        Ok(Probe {
            text: self.syntax.text(written.at),
            expr: value.expr,
            ty: value.ty,
        })
    }

    /// The value of one of the top's ports.
    pub fn port(&mut self, name: &ast::Name) -> Result<Probe> {
        self.port_of(ScopeId::TOP, name)
    }

    pub fn port_of(&mut self, instance: ScopeId, name: &ast::Name) -> Result<Probe> {
        let at = Extent::token(self.design.instance_of(instance).1.name_at);
        let value = self
            .lookup(self.env_of(instance), name, at)
            .and_then(|port| self.read(port, at))?;
        Ok(Probe {
            text: name.to_string(),
            expr: value.expr,
            ty: value.ty,
        })
    }

    /// Fixes the top's parameters that have been used since elaboration, or all of them.
    pub fn fix_parameters(&mut self, all: bool) -> Result<()> {
        let top = self.design.top();
        let env = self.env_of(ScopeId::TOP);
        for (_, parameter) in super::hierarchy::overridable(top).filter(|_| all) {
            self.lookup(env, &parameter.name, parameter.at)?;
        }
        self.design.top_parameters = self.top_parameters()?;
        Ok(())
    }

    /// Each bit of a value, the least significant first.
    pub fn bits_of(&mut self, value: crate::Expr) -> Vec<crate::Expr> {
        (0..self.design.graph.width(value))
            .map(|low| self.graph().slice(value, low, 1))
            .collect()
    }

    /// An expression in the top's scope, as one bit.
    pub fn condition_at_top(&mut self, snippet: Snippet) -> Result<crate::Expr> {
        let value = self.probe(snippet)?.expr;
        Ok(self.graph().holds(value))
    }

    /// A constant in the top's scope, where `index` may stand for a number, with whether it is
    /// signed.
    pub fn constant(&mut self, snippet: Snippet, index: Option<i64>) -> Result<(Value, bool)> {
        let written = self.syntax.expr(snippet);
        let env = self.new_env(Some(self.env_of(ScopeId::TOP)), None);
        if let Some(index) = index {
            self.define_integer(env, &"index".into(), index);
        }
        self.steps = 0;
        let value = self.integral(written, env)?;
        Ok((
            self.constant_value(value.expr, written.at)?.clone(),
            value.ty.signed,
        ))
    }
}
