//! Properties that test for X or Z, which is always false in a graph of 0 and 1.

use itertools::Itertools;
use rtlmon_frontend::{Assertion, Binary, Design, Op, SignalId, Unary};
use rustc_hash::FxHashSet;

use crate::aig::{Node, Var};
use crate::model::Model;
use crate::ternary::TernarySimulator;

/// The signals under such tests, if it has any.
pub fn tested_signals(design: &Design, assertion: &Assertion) -> Option<Vec<SignalId>> {
    let graph = &design.graph;
    let tests = graph
        .cone(assertion.property.exprs())
        .into_iter()
        .filter(|&expr| match graph[expr].op {
            Op::Unary(Unary::UnknownMask | Unary::FloatingMask) => true,
            Op::Binary(Binary::Identical) => graph[expr]
                .operands
                .iter()
                .any(|&side| graph.value(side).is_some_and(|value| !value.is_known())),
            _ => false,
        });
    let tests = tests.collect_vec();
    (!tests.is_empty()).then(|| design.signals_read(tests))
}

/// False if the signals depend only on inputs, and on registers that have an initial value or that
/// the first reset sets.
pub fn may_be_unknown(model: &Model, signals: &[SignalId]) -> bool {
    let bits = signals
        .iter()
        .flat_map(|signal| &model.signals[signal])
        .copied()
        .collect_vec();
    let mut after_reset = TernarySimulator::new(&model.aig, bits.iter().copied());
    for _ in 0..model.starting_steps.unwrap_or(0) {
        after_reset.settle();
        after_reset.advance();
    }

    let inputs = model
        .nets
        .iter()
        .filter(|net| net.is_input)
        .flat_map(|net| &net.bits);
    let known = inputs
        .chain(&model.later_resets)
        .chain(model.symbols.iter().flatten());
    let known: FxHashSet<Var> = known.map(|bit| bit.var()).collect();
    model
        .aig
        .support(bits)
        .into_iter()
        .filter(|var| !known.contains(var))
        .any(|var| match model.aig[var] {
            Node::Input => true,
            Node::Latch { initial: None, .. } => !after_reset.is_known(var),
            _ => false,
        })
}
