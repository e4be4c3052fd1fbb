//! The turns of bounded search and k-induction, in which all queries share one SAT solver.

use std::ops::Range;
use std::time::Instant;

use itertools::Itertools;
use rtlmon_support::Result;

use super::turn::Turn;
use crate::aig::Lit;
use crate::engines::QueryId;
use crate::sat::{Induction, Unrolling};

/// The most nodes in an unrolling.
const MAX_UNROLLED: usize = 8_000_000;

impl Turn<'_> {
    fn restated(&self, query: QueryId) -> Lit {
        self.queries[query].restated.unwrap_or(self.target(query))
    }

    pub fn bounded_search(&self) -> Result<()> {
        let mut unrolling = Unrolling::new(&self.system.aig, true);
        self.search(&mut unrolling, 0..usize::MAX, &mut Vec::new())
    }

    /// Looks for runs that end on each of the steps in turn. A query that takes too long joins the
    /// `hard` ones, which this turn leaves alone.
    fn search(
        &self,
        unrolling: &mut Unrolling,
        steps: Range<usize>,
        hard: &mut Vec<QueryId>,
    ) -> Result<()> {
        for step in steps {
            let mut open = self.served();
            open.retain(|query| !hard.contains(query));
            if open.is_empty() || self.is_over() || unrolling.size() > MAX_UNROLLED {
                hard.extend(open);
                break;
            }

            unrolling.require(self.system.constraint, step);
            if open
                .iter()
                .any(|&query| self.queries[query].restated.is_some())
            {
                unrolling.require(self.system.row_facts, step);
            }

            for query in open
                .into_iter()
                .filter(|&query| self.safe_steps(query) == step)
            {
                let hit = unrolling.at(self.restated(query), step);
                let deadline = self.deadline().min(Instant::now() + self.patience());
                match unrolling.solve(&[hit], deadline) {
                    Some(true) => self.record_run(query, unrolling.trace(step + 1))?,
                    Some(false) => self.record_safe_steps(query, step + 1),
                    None => hard.push(query),
                }
            }
        }
        Ok(())
    }

    /// Each turn goes two depths further than the one before.
    pub fn induction(&self) -> Result<()> {
        let depths = (1..=4).chain((3..).map(|power| 1 << power));
        let mut base = Unrolling::new(&self.system.aig, true);
        let mut hard = Vec::new();
        let mut searched = 0;
        for depth in depths.take(3 + 2 * self.job.turns as usize) {
            let base_steps = self.system.settling + depth;
            self.search(&mut base, searched..base_steps, &mut hard)?;
            searched = base_steps;
            if !self.step_case(depth, &mut hard)? {
                break;
            }
        }
        Ok(())
    }

    /// Proves what it can of the queries whose base case holds. Says whether a greater depth is
    /// worth trying.
    fn step_case(&self, depth: usize, hard: &mut Vec<QueryId>) -> Result<bool> {
        let system = self.system;
        let mut induction = Induction::new(&system.aig, depth);
        induction.know(system.constraint);
        induction.know(system.facts);

        let mut known = Vec::new();
        loop {
            let mut open = self.served();
            open.retain(|&query| {
                !hard.contains(&query) && self.safe_steps(query) >= system.settling + depth
            });
            if open.is_empty() || self.is_over() || system.aig.size() * depth > MAX_UNROLLED {
                return Ok(false);
            }

            for lemma in self.lemmas() {
                if !known.contains(&lemma) {
                    let query = &self.queries[lemma];
                    let never = [self.target(lemma), query.corollary]
                        .into_iter()
                        .chain(query.restated);
                    never.for_each(|lit| induction.know(!lit));
                    known.push(lemma);
                }
            }

            let targets = open.iter().map(|&query| self.restated(query)).collect_vec();
            let cases = open
                .iter()
                .map(|&query| &self.queries[query].cases[..])
                .collect_vec();
            let (proved, slow) =
                induction.unreachable(&targets, &cases, self.patience(), self.deadline());
            let proved = proved
                .into_iter()
                .map(|position| open[position])
                .collect_vec();
            proved
                .iter()
                .try_for_each(|&query| self.record_proof(query, "induction"))?;
            hard.extend(slow.into_iter().map(|position| open[position]));

            // Only a corollary is news to the queries that are left.
            if proved
                .iter()
                .all(|&query| self.queries[query].corollary == Lit::FALSE)
            {
                return Ok(true);
            }
        }
    }
}
