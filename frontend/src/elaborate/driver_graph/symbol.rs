//! `anyconst` and `anyseq`, as attributes and as calls.

use super::builder::DriverBuilder;
use crate::ast::{self, Declaration, Declarator, ExprKind};
use crate::drivers::NetKind;
use crate::elaborate::eval::EnvId;
use crate::{Expr, Type};

/// The width of a call that neither states one nor is assigned to anything.
const USUAL_WIDTH: u32 = 32;

fn kind_named(word: &str) -> Option<NetKind> {
    match word {
        "anyconst" | "allconst" => Some(NetKind::Symbol { is_constant: true }),
        "anyseq" | "allseq" => Some(NetKind::Symbol { is_constant: false }),
        _ => None,
    }
}

fn kind_of_call(expr: &ast::Expr) -> Option<NetKind> {
    if let ExprKind::SystemCall(name, _) = &expr.kind {
        kind_named(&name[1..])
    } else {
        None
    }
}

impl<'a> DriverBuilder<'_, 'a> {
    pub(super) fn symbol_kind(
        &self,
        declaration: &Declaration,
        declarator: &Declarator,
    ) -> Option<NetKind> {
        let mut words = ["anyconst", "allconst", "anyseq", "allseq"].into_iter();
        let attribute = words.find(|word| self.eval.syntax.has_attribute(declaration, &[word]));
        attribute
            .and_then(kind_named)
            .or_else(|| kind_of_call(declarator.value.as_ref()?))
    }

    /// The value of an expression that is such a call. `width` is that of what it is assigned to.
    pub(super) fn symbol_call(
        &mut self,
        call: &'a ast::Expr,
        width: Option<u32>,
        env: EnvId,
    ) -> Option<Expr> {
        let kind = kind_of_call(call)?;
        let key = (self.netlist().block, call.at);

        let stated = call
            .operands()
            .first()
            .and_then(|width| self.eval.integer(width, env).ok());
        let own = stated
            .and_then(|width| self.eval.check_width(width as u64, call.at).ok())
            .or(width)
            .unwrap_or(USUAL_WIDTH);

        let expr = match self.netlist().symbols.get(&key).copied() {
            Some(known) => known,
            None if self.eval.context.is_sizing || key.0.is_none() => {
                self.eval.graph().number(own, 0)
            }
            None => {
                let expr = self.unnamed_net(Type::vector(own, false, false), kind, call.at);
                *self.netlist().symbols.entry(key).or_insert(expr)
            }
        };
        Some(self.eval.graph().resize(expr, width.unwrap_or(own), false))
    }
}
