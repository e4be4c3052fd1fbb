//! `$error` and `$fatal` in a design. Each is the assertion that it is never reached.
//!
//! Testbench code calls them too, after waits and on values with no form in hardware. Such a call
//! is no reason to refuse the design: it stays where it is, and a simulator runs it.

use itertools::Itertools;
use rtlmon_support::Diagnostic;

use super::collector::Collector;
use crate::ast;
use crate::elaborate::eval::EnvId;

impl<'a> Collector<'_, 'a> {
    pub(super) fn add_report(&mut self, report: &'a ast::Assertion, env: EnvId) {
        // A constant function, or one that a property calls, reports to no one.
        if self.eval.context.process.is_some() && !self.eval.context.in_property {
            self.eval.design.reports.insert(report.at);
            self.add_assertion(report, env);
        }
    }

    pub(super) fn leave_to_simulator(&mut self, report: &ast::Assertion, cause: Diagnostic) {
        self.leave_at(report.at, &cause);
    }

    fn leave_at(&mut self, at: ast::Extent, cause: &Diagnostic) {
        let message = format!("only `sim` and `explore` heed this call: {}", cause.message);
        self.eval
            .design
            .unmonitored
            .entry(at)
            .or_insert_with(|| self.eval.syntax.error(at, message));
    }

    pub(super) fn refuse_or_leave(&mut self, name: String, at: ast::Extent, cause: &Diagnostic) {
        match self.eval.design.reports.contains(&at) {
            true => self.leave_at(at, cause),
            false => self.refuse(name, cause.clone()),
        }
    }

    /// Refuses the assertions from a position on.
    pub(super) fn refuse_from(&mut self, first: usize, cause: &Diagnostic) {
        let later = self.eval.design.assertions.raw[first..]
            .iter()
            .map(|assertion| (assertion.name.clone(), assertion.at));
        let mut left = Vec::new();

        for (name, at) in later.collect_vec() {
            left.extend(self.eval.design.reports.contains(&at).then_some(at));
            self.refuse_or_leave(name, at, cause);
        }
        self.eval
            .design
            .retain_assertions(|assertion| !left.contains(&assertion.at));
    }
}
