//! Operators over whole columns.
//!
//! The loops here take every bit as known, which is what lets the compiler make vector code of
//! them. Each tick on which that is not so is then done again by [`Op::apply`], and so is every
//! tick of an operator that has no loop. The four states are thus defined in one place.

use rtlmon_frontend::{Binary, Node, Op, Unary, Value};
use smallvec::SmallVec;

use super::column::Column;
use crate::vector::Instructions;

/// A column, and the width of its values.
pub(super) type Operand<'o> = (&'o Column, u32);

#[inline(always)]
fn map(out: &mut [u64], a: &[u64], operator: impl Fn(u64, u64) -> u64) {
    for (out, &a) in out.iter_mut().zip(a) {
        *out = operator(*out, a);
    }
}

#[inline(always)]
fn zip(out: &mut [u64], a: &[u64], b: &[u64], operator: impl Fn(u64, u64, u64) -> u64) {
    for ((out, &a), &b) in out.iter_mut().zip(a).zip(b) {
        *out = operator(*out, a, b);
    }
}

/// The bits of a value's limb that lie within its width.
fn mask(width: u32, limb: usize) -> u64 {
    !u64::MAX.unbounded_shl(width.saturating_sub(64 * limb as u32))
}

/// ORs `from`, moved up by `shift` bits, into `out`.
#[inline(always)]
fn deposit(out: &mut Column, width: u32, from: &Column, shift: i64) {
    for (index, limb) in from.0.iter().enumerate() {
        let target = (64 * index as i64 + shift).div_euclid(64);
        let up = shift.rem_euclid(64) as u32;
        let within = |target: i64| {
            usize::try_from(target)
                .ok()
                .filter(|&target| mask(width, target) != 0)
        };
        if let Some(target) = within(target) {
            let kept = mask(width, target);
            map(&mut out.0[target].bits, &limb.bits, |out, a| {
                out | (a << up) & kept
            });
        }

        if let Some(target) = within(target + 1).filter(|_| up > 0) {
            let kept = mask(width, target);
            map(&mut out.0[target].bits, &limb.bits, |out, a| {
                out | (a >> (64 - up)) & kept
            });
        }
    }
}

#[inline(always)]
fn unary(op: Unary, (a, width): Operand, out: &mut Column) {
    let is_reduction = !matches!(
        op,
        Unary::Not | Unary::TwoState | Unary::UnknownMask | Unary::FloatingMask
    );
    if is_reduction {
        out.bits_mut().fill(u64::from(op == Unary::ReduceAnd));
    }

    for (index, limb) in a.0.iter().enumerate() {
        let out = &mut out.0[if is_reduction { 0 } else { index }].bits;
        let a = &limb.bits;
        let kept = mask(width, index);
        match op {
            Unary::Not => map(out, a, |_, a| !a & kept),
            Unary::TwoState => out.copy_from_slice(a),
            Unary::UnknownMask | Unary::FloatingMask => out.fill(0),
            Unary::ReduceAnd => map(out, a, |out, a| out & u64::from(a == kept)),
            Unary::ReduceOr => map(out, a, |out, a| out | u64::from(a != 0)),
            Unary::ReduceXor => map(out, a, |out, a| out ^ u64::from(a.count_ones() & 1)),
            Unary::CountOnes => map(out, a, |out, a| out + u64::from(a.count_ones())),
        }
    }
}

/// Says whether there is a loop for the operator.
#[inline(always)]
fn binary(op: Binary, (left, width): Operand, right: &Column, out: &mut Column) -> bool {
    let a = left.bits();
    let b = right.bits();
    let kept = mask(width, 0);
    let spare = 64 - width.clamp(1, 64);
    let signed = |bits: u64| (bits << spare) as i64 >> spare;
    let limbs = left.0.iter().zip(&right.0).map(|(a, b)| (&a.bits, &b.bits));
    match op {
        Binary::And | Binary::Or | Binary::Xor => {
            for (out, (a, b)) in out.0.iter_mut().zip(limbs) {
                match op {
                    Binary::And => zip(&mut out.bits, a, b, |_, a, b| a & b),
                    Binary::Or => zip(&mut out.bits, a, b, |_, a, b| a | b),
                    _ => zip(&mut out.bits, a, b, |_, a, b| a ^ b),
                }
            }
        }
        Binary::Equal | Binary::Identical => {
            zip(out.bits_mut(), a, b, |_, a, b| (a == b).into());
            for (a, b) in limbs.skip(1) {
                zip(out.bits_mut(), a, b, |out, a, b| out & u64::from(a == b));
            }
        }
        _ if left.0.len() > 1 || right.0.len() > 1 => return false,
        Binary::Add => zip(out.bits_mut(), a, b, |_, a, b| a.wrapping_add(b) & kept),
        Binary::Subtract => zip(out.bits_mut(), a, b, |_, a, b| a.wrapping_sub(b) & kept),
        Binary::Multiply => zip(out.bits_mut(), a, b, |_, a, b| a.wrapping_mul(b) & kept),
        Binary::Less { signed: false } => zip(out.bits_mut(), a, b, |_, a, b| (a < b).into()),
        Binary::Less { signed: true } => zip(out.bits_mut(), a, b, |_, a, b| {
            (signed(a) < signed(b)).into()
        }),
        Binary::ShiftLeft => zip(out.bits_mut(), a, b, |_, a, b| {
            if b < 64 { (a << b) & kept } else { 0 }
        }),
        Binary::ShiftRight { signed: false } => {
            zip(
                out.bits_mut(),
                a,
                b,
                |_, a, b| if b < 64 { a >> b } else { 0 },
            )
        }
        Binary::ShiftRight { signed: true } => zip(out.bits_mut(), a, b, |_, a, b| {
            (signed(a) >> b.min(63)) as u64 & kept
        }),
        Binary::Divide { signed: false } if !b.contains(&0) => {
            zip(out.bits_mut(), a, b, |_, a, b| a / b)
        }
        Binary::Remainder { signed: false } if !b.contains(&0) => {
            zip(out.bits_mut(), a, b, |_, a, b| a % b)
        }
        Binary::Divide { .. } | Binary::Remainder { .. } => return false,
    }

    true
}

#[inline(always)]
fn two_state(node: &Node, operands: &[Operand], out: &mut Column) -> bool {
    match node.op {
        Op::Unary(op) => unary(op, operands[0], out),
        Op::Binary(op) => return binary(op, operands[0], operands[1].0, out),
        Op::Mux => {
            for ((out, set), clear) in out.0.iter_mut().zip(&operands[1].0.0).zip(&operands[2].0.0)
            {
                out.bits.copy_from_slice(&clear.bits);
                zip(
                    &mut out.bits,
                    operands[0].0.bits(),
                    &set.bits,
                    |clear, condition, set| if condition != 0 { set } else { clear },
                );
            }
        }
        Op::Concat | Op::Slice { .. } => {
            out.0.iter_mut().for_each(|limb| limb.bits.fill(0));
            let mut shift = if let Op::Slice { low } = node.op {
                -i64::from(low)
            } else {
                0
            };
            for &(part, width) in operands.iter().rev() {
                deposit(out, node.width, part, shift);
                shift += i64::from(width);
            }
        }
        Op::SignExtend if node.width <= 64 && operands[0].1 > 0 => {
            let spare = 64 - operands[0].1;
            let kept = mask(node.width, 0);
            map(out.bits_mut(), operands[0].0.bits(), |_, a| {
                ((a << spare) as i64 >> spare) as u64 & kept
            });
        }
        _ => return false,
    }

    true
}

pub(super) fn apply(
    instructions: Instructions,
    node: &Node,
    operands: &[Operand],
    out: &mut Column,
) {
    let ticks = operands[0].0.ticks();
    out.reset(node.width, ticks);
    let has_loop = instructions.vectorize(
        #[inline(always)]
        || two_state(node, operands, out),
    );
    if has_loop && operands.iter().all(|operand| operand.0.is_known()) {
        return;
    }

    let is_left =
        |&tick: &usize| !has_loop || !operands.iter().all(|operand| operand.0.is_known_at(tick));
    let mut last = None;
    let mut result = Value::new(0, 0);
    for tick in (0..ticks).filter(is_left) {
        // An undriven bus stays X for long.
        let limbs = || operands.iter().flat_map(|operand| &operand.0.0);
        if !last
            .replace(tick)
            .is_some_and(|last| limbs().all(|limb| limb.word(tick) == limb.word(last)))
        {
            let values: SmallVec<[Value; 3]> = operands
                .iter()
                .map(|&(column, width)| column.value(tick, width))
                .collect();
            result = node
                .op
                .apply(node.width, values.len(), |index| &values[index]);
        }
        out.set(tick, |index| result.word(index));
    }
}
