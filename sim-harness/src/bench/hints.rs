//! Values that assumptions compare wide inputs with, which no random draw would find.

use std::sync::Arc;

use itertools::Itertools;
use rtlmon_frontend::ast::Name;
use rtlmon_frontend::{
    AssertionId, Binary, Bit, Design, Elaborator, Expr, Graph, Op, Unary, Value,
};

/// Narrower fields are left to redraws.
const NARROWEST: u32 = 7;

/// Some bits of an input of the top.
#[derive(Clone)]
pub(crate) struct Field {
    pub input: Name,
    pub low: u32,
    pub width: u32,
}

/// An assumption compares a field with `other`.
#[derive(Clone)]
pub(crate) struct Hint {
    pub assumption: AssertionId,
    pub field: Field,
    other: Expr,
    /// The field is compared by size, so values on either side are wanted too.
    pub is_bound: bool,
}

/// The hints, and the signals that they read, which the model shows bit by bit among its probes.
#[derive(Clone)]
pub(crate) struct Hints {
    pub all: Vec<Hint>,
    pub bits: Vec<Expr>,
    /// Each signal, with the position of its first bit in `bits`.
    signals: Vec<(Expr, u32)>,
    /// The design's, if there is any hint. A stimulus may outlive the design.
    graph: Arc<Graph>,
}

fn field(design: &Design, expr: Expr) -> Option<Field> {
    let node = &design.graph[design.alias(expr)];
    match (&node.op, &node.operands[..]) {
        (Op::Signal(_), _) => design.top_input(expr).map(|input| Field {
            input: input.local_name().into(),
            low: 0,
            width: node.width,
        }),
        (Op::Slice { low }, &[whole]) => {
            let whole = field(design, whole).filter(|whole| *low < whole.width)?;
            Some(Field {
                low: whole.low + low,
                width: node.width.min(whole.width - low),
                ..whole
            })
        }
        (Op::Concat, &[high, low]) if design.graph.value(high).is_some() => field(design, low),
        (Op::SignExtend | Op::Unary(Unary::TwoState), &[inner]) => field(design, inner),
        _ => None,
    }
}

/// Whether an expression reads only signals, on this cycle and the one before.
fn can_evaluate(design: &Design, root: Expr) -> bool {
    let is_known = |&expr: &Expr| {
        let op = &design.graph[expr].op;
        op.is_combinational() || matches!(op, Op::Signal(_) | Op::Constant(_) | Op::Past { .. })
    };
    design.graph.cone([root]).iter().all(is_known)
        && design.history([root]).is_some_and(|depth| depth <= 1)
}

/// One for each side of a comparison in the assumption that is a wide field.
fn hints_in(design: &Design, assumption: AssertionId) -> Vec<Hint> {
    let graph = &design.graph;
    let mut hints = Vec::new();
    for expr in graph.cone(design.assertions[assumption].property.exprs()) {
        let is_bound = match graph[expr].op {
            Op::Binary(Binary::Equal | Binary::Identical) => false,
            Op::Binary(Binary::Less { .. }) => true,
            _ => continue,
        };

        let sides = &graph[expr].operands;
        for (own, other) in [(sides[0], sides[1]), (sides[1], sides[0])] {
            // Holding an input is tried anyway.
            let is_held =
                matches!(graph[other].op, Op::Past { .. }) && graph[other].operands[0] == own;
            if let Some(field) = field(design, own)
                && field.width >= NARROWEST
                && !is_held
                && can_evaluate(design, other)
            {
                hints.push(Hint {
                    assumption,
                    field,
                    other,
                    is_bound,
                });
            }
        }
    }
    hints
}

impl Hints {
    pub fn find(elaborator: &mut Elaborator) -> Self {
        let design = elaborator.design();
        let assumptions = design
            .assertions
            .keys()
            .filter(|&index| design.is_constraint(index));
        let all = assumptions
            .flat_map(|assumption| hints_in(design, assumption))
            .collect_vec();
        let graph = if all.is_empty() {
            Graph::two_state()
        } else {
            design.graph.clone()
        };

        let mut bits = Vec::new();
        let mut signals = Vec::new();
        for expr in graph.cone(all.iter().map(|hint| hint.other)) {
            if matches!(graph[expr].op, Op::Signal(_)) {
                signals.push((expr, bits.len() as u32));
                bits.extend(elaborator.bits_of(expr));
            }
        }
        Self {
            all,
            bits,
            signals,
            graph: graph.into(),
        }
    }

    /// What a hint's field is compared with. `bit` gives one of [`Hints::bits`], on this cycle or
    /// with `true` on the one before.
    pub fn compared(&self, hint: &Hint, bit: impl Fn(u32, bool) -> bool) -> Value {
        self.value(hint.other, false, &bit)
    }

    fn value(&self, root: Expr, is_past: bool, bit: &impl Fn(u32, bool) -> bool) -> Value {
        let value = self.graph.evaluate(root, |expr, node| match &node.op {
            Op::Constant(value) => value.two_state(),
            Op::Past { .. } => self.value(node.operands[0], true, bit),
            // `can_evaluate` leaves only signals.
            _ => {
                let known = self.signals.iter().find(|(signal, _)| *signal == expr);
                let first = known.map_or(0, |(_, first)| *first);
                let mut value = Value::new(node.width, 0);
                for index in (0..node.width).filter(|index| bit(first + index, is_past)) {
                    value.set_bit(index, Bit::One);
                }
                value
            }
        });
        value.two_state()
    }
}
