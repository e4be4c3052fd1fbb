//! The conditions around an assertion in a process. They are its antecedent, so its report shows
//! them too.

use itertools::Itertools;
use rtlmon_support::Result;

use super::Elaborator;
use crate::ast::{self, Extent, Statement, StatementKind};
use crate::{Expr, Probe, Term};

/// An `if` or a `case` that is being run.
pub(super) struct Guard<'a> {
    statement: &'a Statement,
    /// What its condition or its subject and labels read.
    probes: Vec<Probe>,
}

impl<'a> Elaborator<'a> {
    /// Runs a statement that branches: `choose` gives the condition of each arm, and `run` takes
    /// them.
    pub(super) fn run_guarded(
        &mut self,
        statement: &'a Statement,
        choose: impl FnOnce(&mut Self) -> Result<Vec<Expr>>,
        run: impl FnOnce(&mut Self, Vec<Expr>) -> Result<()>,
    ) -> Result<()> {
        if self.process.is_none() || self.lowering.is_some() || self.is_tracing() {
            return choose(self).and_then(|conditions| run(self, conditions));
        }
        let (conditions, probes) = self.probing(choose)?;
        if conditions
            .iter()
            .all(|&condition| self.design.graph.value(condition).is_some())
        {
            return run(self, conditions);
        }

        self.process
            .as_mut()
            .expect("checked above")
            .guards
            .push(Guard { statement, probes });
        let result = run(self, conditions);
        self.process.as_mut().expect("checked above").guards.pop();
        result
    }

    /// The conditions around the assertion at `at`, as text to stand before it, and with their
    /// signals.
    pub(super) fn guards_of(&self, at: Extent) -> Term {
        let guards = self.process.iter().flat_map(|process| &process.guards);
        let text = |expr: &ast::Expr| self.syntax.text(expr.at);
        let shown = |guard: &Guard| match &guard.statement.kind {
            StatementKind::If(condition, then, _) if then.at.contains(at) => {
                format!("if ({}) ", text(condition))
            }
            StatementKind::If(condition, _, Some(otherwise)) if otherwise.at.contains(at) => {
                format!("if (!({})) ", text(condition))
            }
            StatementKind::Case(keyword, subject, arms) => {
                let Some((labels, _)) = arms.iter().find(|arm| arm.1.at.contains(at)) else {
                    return String::new();
                };
                let labels = if labels.is_empty() {
                    "default".to_owned()
                } else {
                    labels.iter().map(text).join(", ")
                };
                format!(
                    "{} ({}) {labels}: ",
                    if keyword == "inside" { "case" } else { keyword },
                    text(subject)
                )
            }
            // The assertion is in a function that is called from there.
            _ => String::new(),
        };

        let probes = guards
            .clone()
            .flat_map(|guard| guard.probes.iter().cloned())
            .collect();
        Term {
            text: guards.map(shown).collect(),
            expr: Expr::TRUE,
            probes,
        }
    }
}
