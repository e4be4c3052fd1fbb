//! Why an attempt failed: the terms that decided it, their signals, and the cycles before.

use std::collections::VecDeque;

use itertools::Itertools;
use rtlmon_frontend::{Bit, Expr, Graph, Op, Probe, Term, Value};

use super::attempts::Fired;
use super::domain::Monitor;
use super::evaluate::{Context, Evaluator, Importer};
use crate::{Explanation, Failure, Row, TermValue, Wave};

pub(super) const CYCLES_SHOWN: usize = 12;
const MAX_ROWS: usize = 12;
const CHANGES_KEPT: usize = 1 << 14;

/// The values that the last changes replaced, from which recent cycles can be worked out backwards.
#[derive(Default)]
pub(super) struct Recent {
    replaced: Vec<(usize, Value)>,
    count: u64,
}

impl Recent {
    #[inline]
    pub fn record(&mut self, slot: usize, old: Value) {
        match self.replaced.get_mut(self.count as usize % CHANGES_KEPT) {
            Some(oldest) => *oldest = (slot, old),
            None => self.replaced.push((slot, old)),
        }
        self.count += 1;
    }

    pub fn position(&self) -> u64 {
        self.count
    }

    /// The values at each of the positions that are still within reach.
    pub fn snapshots(&self, positions: &VecDeque<u64>, present: &[Value]) -> Vec<Vec<Value>> {
        let (mut values, mut at, mut snapshots) = (present.to_vec(), self.count, Vec::new());
        for &position in positions.iter().rev().take_while(|&&position| self.count - position <= CHANGES_KEPT as u64) {
            for change in (position..at).rev() {
                let (slot, old) = &self.replaced[change as usize % CHANGES_KEPT];
                values[*slot] = old.clone();
            }
            at = position;
            snapshots.push(values.clone());
        }
        snapshots.reverse();
        snapshots
    }
}

fn has(graph: &Graph, expr: Expr, is_wanted: fn(&Op) -> bool) -> bool {
    graph.cone([expr]).into_iter().any(|part| is_wanted(&graph[part].op))
}

fn reads_local(graph: &Graph, expr: Expr) -> bool {
    has(graph, expr, |op| matches!(op, Op::Local(_)))
}

/// Whether `atom` is `term` with values in the place of its local variables, which are added to `found`.
fn unify(graph: &Graph, term: Expr, atom: Expr, found: &mut Vec<(Expr, Expr)>) -> bool {
    let (ours, theirs) = (&graph[term], &graph[atom]);
    if matches!(ours.op, Op::Local(_)) {
        found.push((term, atom));
        return ours.width == theirs.width;
    }
    let is_alike = ours.op == theirs.op && ours.operands.len() == theirs.operands.len();
    term == atom || is_alike && ours.operands.iter().zip(&theirs.operands).all(|(&a, &b)| unify(graph, a, b, found))
}

pub(super) fn explain(
    monitor: &mut Monitor,
    failure: Failure,
    fired: Fired,
    importer: &mut Importer,
    evaluator: &mut Evaluator,
    sampled: &[Value],
    snapshots: &[Vec<Value>],
) -> Explanation {
    let assertion = monitor.assertion;
    evaluator.enter_attempt(&fired.values);
    let atoms = monitor
        .attempts
        .transitions
        .deciding_terms(fired.state, &mut Context { graph: &mut importer.graph, evaluator, slots: sampled });
    let graph = &importer.graph;
    let mut value = |expr| evaluator.value(graph, expr, sampled).clone();
    let mut describe = |term: &Term| {
        let (copy, mut locals) = (importer.copy_of(term.expr)?, Vec::new());
        let atom = atoms.iter().flat_map(|&atom| [Some(atom), graph.negated(atom)]).flatten().find(|&atom| {
            locals.clear();
            unify(graph, copy, atom, &mut locals)
        })?;
        let signal = |probe: &Probe| {
            let copy = importer.copy_of(probe.expr)?;
            let bound = locals.iter().find(|local| local.0 == copy).map(|local| local.1);
            let shown = bound.or(Some(copy).filter(|&copy| !reads_local(graph, copy)))?;
            Some((probe.text.clone(), probe.ty.show(&value(shown))))
        };
        let signals = term.probes.iter().filter_map(signal).unique().collect();
        let truth = match value(atom).bit(0) {
            Bit::One => "true",
            Bit::Zero => "false",
            _ => "unknown",
        };
        Some(TermValue { text: term.text.clone(), truth, signals })
    };
    let terms = assertion.terms.iter().unique_by(|term| term.expr).filter_map(&mut describe).collect();
    let known = |expr| importer.copy_of(expr).filter(|&copy| !reads_local(graph, copy)).map(&mut value);
    let message = assertion.message.as_ref().map(|message| message.render(Some(failure.time), known).trim().to_owned());

    let is_plain =
        |&copy: &Expr| !has(graph, copy, |op| !op.is_combinational() && !matches!(op, Op::Signal(_) | Op::Constant(_)));
    let probes = assertion.terms.iter().flat_map(|term| &term.probes).unique_by(|probe| probe.expr);
    let probes = probes.filter_map(|probe| Some((probe, importer.copy_of(probe.expr).filter(is_plain)?)));
    let mut scratch = Evaluator::default();
    let row = |(probe, copy): (&Probe, Expr)| {
        let at = |values: &Vec<Value>| {
            scratch.invalidate();
            probe.ty.show(scratch.value(graph, copy, values))
        };
        let values = snapshots.iter().map(at).collect_vec();
        Row {
            name: probe.text.clone(),
            is_bit: probe.ty.width == 1 && values.iter().all(|value| value.len() == 1),
            changes: values.into_iter().enumerate().dedup_by(|a, b| a.1 == b.1).collect(),
        }
    };
    let rows = probes.take(if snapshots.is_empty() { 0 } else { MAX_ROWS }).map(row).collect();
    let (first_cycle, times) = (failure.cycle + 1 - snapshots.len() as u64, vec![failure.time; snapshots.len()]);
    Explanation { failure, terms, message, wave: Wave { first_cycle, times, rows, variables: Vec::new() } }
}
