//! Values that assumptions compare wide inputs with, which no random draw would find.

use itertools::Itertools;
use rtlmon_frontend::ast::Name;
use rtlmon_frontend::{AssertionId, Binary, Design, Elaborator, Expr, Op, Unary, Value};

use super::draws::Draws;
use super::input::mask;
use crate::model::{Model, Port};

/// Narrower fields are left to redraws.
const NARROWEST: u32 = 7;

/// Some bits of an input of the top.
#[derive(Clone)]
struct Field {
    input: Name,
    low: u32,
    width: u32,
}

pub(crate) struct Hint {
    pub assumption: AssertionId,
    field: Field,
    other: Expr,
    /// The field is compared by size, so values on either side are wanted too.
    is_bound: bool,
}

/// The hints, and the signals that they read, which the model shows bit by bit among its probes.
#[derive(Default)]
pub(crate) struct Hints {
    pub all: Vec<Hint>,
    pub bits: Vec<Expr>,
    /// Each signal, with the position of its first bit in `bits`.
    signals: Vec<(Expr, u32)>,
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

impl Hints {
    pub fn find(elaborator: &mut Elaborator) -> Self {
        let design = elaborator.design();
        let mut all = Vec::new();
        for assumption in design
            .assertions
            .keys()
            .filter(|&index| design.is_constraint(index))
        {
            for node in design
                .graph
                .cone(design.assertions[assumption].property.exprs())
                .into_iter()
                .map(|expr| &design.graph[expr])
            {
                let (
                    Op::Binary(op @ (Binary::Equal | Binary::Identical | Binary::Less { .. })),
                    &[left, right],
                ) = (&node.op, &node.operands[..])
                else {
                    continue;
                };

                for (own, other) in [(left, right), (right, left)] {
                    // Holding an input is tried anyway.
                    let is_held = matches!(design.graph[other].op, Op::Past { .. })
                        && design.graph[other].operands[0] == own;
                    let field = field(design, own).filter(|field| {
                        field.width >= NARROWEST && !is_held && can_evaluate(design, other)
                    });
                    all.extend(field.map(|field| Hint {
                        assumption,
                        field,
                        other,
                        is_bound: matches!(op, Binary::Less { .. }),
                    }));
                }
            }
        }

        let read = design.graph.cone(all.iter().map(|hint: &Hint| hint.other));
        let read = read
            .into_iter()
            .filter(|&expr| matches!(design.graph[expr].op, Op::Signal(_)))
            .collect_vec();

        let mut this = Self {
            all,
            ..Self::default()
        };
        for signal in read {
            this.signals.push((signal, this.bits.len() as u32));
            this.bits.extend(elaborator.bits_of(signal));
        }
        this
    }

    /// `bit` gives one of [`Hints::bits`], on this cycle or with `true` on the one before.
    fn value(
        &self,
        design: &Design,
        root: Expr,
        is_past: bool,
        bit: &impl Fn(u32, bool) -> bool,
    ) -> Value {
        let value = design.graph.evaluate(root, |expr, node| match &node.op {
            Op::Constant(value) => value.two_state(),
            Op::Past { .. } => self.value(design, node.operands[0], true, bit),
            // `can_evaluate` leaves only signals.
            _ => {
                let first = self
                    .signals
                    .iter()
                    .find(|known| known.0 == expr)
                    .map_or(0, |known| known.1);
                let mut value = Value::new(node.width, 0);
                (0..node.width)
                    .filter(|index| bit(first + index, is_past))
                    .for_each(|index| value.set_bit(index, rtlmon_frontend::Bit::One));
                value
            }
        });
        value.two_state()
    }

    /// The words to write into a hint's field.
    pub fn suggest(
        &self,
        design: &Design,
        hint: &Hint,
        draws: &mut Draws,
        bit: impl Fn(u32, bool) -> bool,
    ) -> Vec<u64> {
        let value = self.value(design, hint.other, false, &bit).resize(
            hint.field.width.next_multiple_of(64),
            rtlmon_frontend::Bit::Zero,
        );
        let mut words = (0..value.width() / 64)
            .map(|word| value.slice(i64::from(word) * 64, 64).to_u64().unwrap_or(0))
            .collect_vec();
        if hint.is_bound {
            let offset =
                draws.next() & mask(1 + draws.below(hint.field.width.min(64).into()) as u32);
            words[0] = if draws.coin() {
                words[0].wrapping_add(offset)
            } else {
                words[0].wrapping_sub(offset)
            };
        }

        words
    }
}

impl Hint {
    pub fn input(&self) -> &str {
        &self.field.input
    }

    pub fn write(&self, words: &[u64], port: Port, model: &mut Model) {
        for index in 0..self.field.width {
            let at = self.field.low + index;
            let bit = words[index as usize / 64] >> (index % 64) & 1;
            let word = model.word(port, at as usize / 64) & !(1 << (at % 64)) | bit << (at % 64);
            model.set_word(port, at as usize / 64, word);
        }
    }
}
