//! The conditions around an assertion in a process. They are its antecedent, so its report shows
//! them too.

use itertools::Itertools;

use super::collector::{Collector, Guard};
use crate::ast::{self, CaseKeyword, Extent, StatementKind};
use crate::{Expr, Term};

impl<'a> Collector<'_, 'a> {
    /// The conditions around the assertion at `at`, as text to stand before it, and with their
    /// signals.
    pub(super) fn guards_of(&self, at: Extent) -> Term {
        let guards = self.eval.client.guards.iter();
        let text = |expr: &ast::Expr| self.eval.syntax.text(expr.at);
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
                    if *keyword == CaseKeyword::Inside {
                        CaseKeyword::Case
                    } else {
                        *keyword
                    },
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
