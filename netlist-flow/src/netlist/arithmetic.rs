//! Operators on words of gates. The least significant bit comes first, and the operands have the
//! width of the result.

use itertools::Itertools;

use crate::aig::{Aig, Lit};

fn inverse(word: &[Lit]) -> Vec<Lit> {
    word.iter().map(|&bit| !bit).collect()
}

impl Aig {
    pub(super) fn equal(&mut self, a: &[Lit], b: &[Lit]) -> Lit {
        let agree = a
            .iter()
            .zip(b)
            .map(|(&a, &b)| !self.xor(a, b))
            .collect_vec();
        self.all(agree)
    }

    /// What a full adder passes up.
    fn carry(&mut self, a: Lit, b: Lit, carry: Lit) -> Lit {
        let generates = self.and(a, b);
        let either = self.or(a, b);
        let propagates = self.and(either, carry);
        self.or(generates, propagates)
    }

    pub(super) fn less(&mut self, a: &[Lit], b: &[Lit], is_signed: bool) -> Lit {
        a.iter()
            .zip(b)
            .enumerate()
            .fold(Lit::FALSE, |is_less, (position, (&own, &other))| {
                let is_sign = is_signed && position + 1 == a.len();
                self.carry(own.negated_if(!is_sign), other.negated_if(is_sign), is_less)
            })
    }

    pub(super) fn sum(&mut self, a: &[Lit], b: &[Lit], mut carry: Lit) -> Vec<Lit> {
        let add = |(&a, &b): (&Lit, &Lit)| {
            // In order, so that `a + b` and `b + a` are the same gates.
            let half = self.xor(a.min(b), a.max(b));
            let bit = self.xor(half, carry);
            carry = self.carry(a, b, carry);
            bit
        };
        a.iter().zip(b).map(add).collect()
    }

    pub(super) fn difference(&mut self, a: &[Lit], b: &[Lit]) -> Vec<Lit> {
        self.sum(a, &inverse(b), Lit::TRUE)
    }

    pub(super) fn negative(&mut self, word: &[Lit]) -> Vec<Lit> {
        self.difference(&vec![Lit::FALSE; word.len()], word)
    }

    fn negative_if(&mut self, negates: Lit, word: &[Lit]) -> Vec<Lit> {
        let negative = self.negative(word);
        self.choose(negates, &negative, word)
    }

    pub(super) fn product(&mut self, a: &[Lit], b: &[Lit]) -> Vec<Lit> {
        let mut total = vec![Lit::FALSE; a.len()];
        for (shift, &factor) in b.iter().enumerate() {
            let row = a[..a.len() - shift]
                .iter()
                .map(|&bit| self.and(bit, factor))
                .collect_vec();
            let upper = self.sum(&total[shift..], &row, Lit::FALSE);
            total[shift..].copy_from_slice(&upper);
        }
        total
    }

    /// The exponent is unsigned, and has any width.
    pub(super) fn power(&mut self, base: &[Lit], exponent: &[Lit]) -> Vec<Lit> {
        let one = (0..base.len())
            .map(|position| Lit::from(position == 0))
            .collect_vec();
        exponent.iter().rev().fold(one, |power, &bit| {
            let squared = self.product(&power, &power);
            let multiplied = if bit == Lit::FALSE {
                squared.clone()
            } else {
                self.product(&squared, base)
            };
            self.choose(bit, &multiplied, &squared)
        })
    }

    /// The quotient, rounded towards zero, and the remainder.
    pub(super) fn division(
        &mut self,
        a: &[Lit],
        b: &[Lit],
        is_signed: bool,
    ) -> (Vec<Lit>, Vec<Lit>) {
        let [a_sign, b_sign] = [a, b].map(|word| {
            word.last()
                .copied()
                .filter(|_| is_signed)
                .unwrap_or(Lit::FALSE)
        });
        let dividend = self.negative_if(a_sign, a);
        let mut divisor = self.negative_if(b_sign, b);
        divisor.push(Lit::FALSE);

        let mut quotient = vec![Lit::FALSE; a.len()];
        let mut remainder = quotient.clone();
        for (position, &bit) in dividend.iter().enumerate().rev() {
            remainder.insert(0, bit);
            quotient[position] = !self.less(&remainder, &divisor, false);
            let reduced = self.difference(&remainder, &divisor);
            remainder = self.choose(quotient[position], &reduced[..a.len()], &remainder);
        }

        let signs_differ = self.xor(a_sign, b_sign);
        (
            self.negative_if(signs_differ, &quotient),
            self.negative_if(a_sign, &remainder),
        )
    }

    pub(super) fn shifted_up(&mut self, word: &[Lit], amount: &[Lit]) -> Vec<Lit> {
        let reversed = word.iter().rev().copied().collect_vec();
        self.window(&reversed, amount, false, word.len(), Lit::FALSE)
            .into_iter()
            .rev()
            .collect()
    }

    /// `whole[start +: width]`, with `fill` for what lies outside.
    pub(super) fn window(
        &mut self,
        whole: &[Lit],
        start: &[Lit],
        is_signed: bool,
        width: usize,
        fill: Lit,
    ) -> Vec<Lit> {
        // A start that needs more bits than this lies wholly outside.
        let reach = whole.len().max(width).next_power_of_two().ilog2() as usize;
        let sign = start
            .last()
            .copied()
            .filter(|_| is_signed)
            .unwrap_or(Lit::FALSE);
        let (low, high) = start.split_at(reach.min(start.len()));
        let is_near = self.equal(high, &vec![sign; high.len()]);

        // The largest step comes first, so that each later one has fewer bits to move.
        let span = 1 << low.len();
        let at = |position: Option<usize>| {
            position
                .and_then(|position| whole.get(position))
                .copied()
                .unwrap_or(fill)
        };

        let first =
            |position: usize| self.mux(sign, at(position.checked_sub(span)), at(Some(position)));
        let mut bits = (0..width + span - 1).map(first).collect_vec();
        for (power, &select) in low.iter().enumerate().rev() {
            bits = self.choose(select, &bits[1 << power..], &bits);
        }
        self.choose(is_near, &bits, &vec![fill; width])
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::trace::AigSimulator;

    const WIDTH: usize = 5;

    fn signed(word: i64) -> i64 {
        word << (64 - WIDTH) >> (64 - WIDTH)
    }

    /// Holds an operator to integers on all pairs of operands for which `expected` answers.
    fn check(
        build: impl Fn(&mut Aig, &[Lit], &[Lit]) -> Vec<Lit>,
        expected: impl Fn(i64, i64) -> Option<i64>,
    ) {
        let mut aig = Aig::default();
        let inputs = (0..2 * WIDTH).map(|_| aig.input()).collect_vec();
        let result = build(&mut aig, &inputs[..WIDTH], &inputs[WIDTH..]);

        let mut simulator = AigSimulator::new(&aig, 0..aig.size());
        for (a, b) in (0..1 << WIDTH).cartesian_product(0..1 << WIDTH) {
            let Some(expected) = expected(a, b) else {
                continue;
            };
            let ones = (0..2 * WIDTH).filter(|bit| (b << WIDTH | a) >> bit & 1 == 1);
            simulator.apply(&ones.map(|bit| inputs[bit].var()).collect_vec());

            let value = result
                .iter()
                .rfold(0, |value, &bit| 2 * value + i64::from(simulator.holds(bit)));
            assert_eq!(
                value,
                expected.rem_euclid(1 << result.len()),
                "of {a} and {b}"
            );
        }
    }

    #[test]
    fn sums_and_products_wrap_round() {
        check(|aig, a, b| aig.sum(a, b, Lit::TRUE), |a, b| Some(a + b + 1));
        check(Aig::difference, |a, b| Some(a - b));
        check(|aig, a, _| aig.negative(a), |a, _| Some(-a));
        check(Aig::product, |a, b| Some(a * b));
        check(Aig::power, |a, b| Some(a.wrapping_pow(b as u32)));
    }

    #[test]
    fn comparisons_heed_the_sign() {
        check(
            |aig, a, b| vec![aig.equal(a, b)],
            |a, b| Some((a == b).into()),
        );
        check(
            |aig, a, b| vec![aig.less(a, b, false)],
            |a, b| Some((a < b).into()),
        );
        check(
            |aig, a, b| vec![aig.less(a, b, true)],
            |a, b| Some((signed(a) < signed(b)).into()),
        );
    }

    #[test]
    fn division_rounds_towards_zero() {
        check(|aig, a, b| aig.division(a, b, false).0, i64::checked_div);
        check(|aig, a, b| aig.division(a, b, false).1, i64::checked_rem);
        check(
            |aig, a, b| aig.division(a, b, true).0,
            |a, b| signed(a).checked_div(signed(b)),
        );
        check(
            |aig, a, b| aig.division(a, b, true).1,
            |a, b| signed(a).checked_rem(signed(b)),
        );
    }

    #[test]
    fn shifts_and_selects_fill_what_lies_outside() {
        check(Aig::shifted_up, |a, b| Some(a << b));
        check(
            |aig, a, b| aig.window(a, b, false, WIDTH, a[WIDTH - 1]),
            |a, b| Some(signed(a) >> b),
        );
        check(
            |aig, a, b| aig.window(a, b, true, 3, Lit::FALSE),
            |a, b| Some(a << 16 >> (16 + signed(b))),
        );
    }
}
