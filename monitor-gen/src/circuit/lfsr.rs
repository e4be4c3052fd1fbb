//! Shift-register counters. Their next state takes one gate however wide they are, and no carry
//! chain.
//!
//! All are XNOR registers that start at 0, as flip-flops do at power-up.

use itertools::Itertools;
use rtlmon_frontend::{Binary, Expr, Graph};

/// Longer timers are binary counters, since finding an LFSR's last state means stepping to it.
const LONGEST_LFSR: u32 = 1 << 21;
/// Up to this width, many tap sets are tried for the cheapest end test.
const WIDEST_SEARCHED: u32 = 11;

#[derive(Clone, Copy)]
struct Lfsr {
    width: u32,
    taps: u32,
}

impl Lfsr {
    /// Registers with two or four taps, which one lookup table can combine.
    fn all(width: u32) -> impl Iterator<Item = Lfsr> {
        let others = [1, 3]
            .into_iter()
            .flat_map(move |count| (0..width - 1).combinations(count));
        others.map(move |others| Lfsr {
            width,
            taps: others
                .iter()
                .fold(1 << (width - 1), |taps, tap| taps | 1 << tap),
        })
    }

    fn mask(self) -> u32 {
        u32::MAX >> (32 - self.width)
    }

    fn step(self, state: u32) -> u32 {
        (state << 1 | !(state & self.taps).count_ones() & 1) & self.mask()
    }

    /// The states from 0 until it comes round, or the first `most` of them.
    fn states(self, most: u32) -> Vec<u32> {
        std::iter::successors(Some(0), |&state| {
            Some(self.step(state)).filter(|&next| next != 0)
        })
        .take(most as usize)
        .collect()
    }

    fn next(self, state: Expr, flip: Expr, graph: &mut Graph) -> Expr {
        let taps = (0..self.width)
            .rev()
            .filter(|tap| self.taps >> tap & 1 == 1)
            .map(|tap| graph.slice(state, tap, 1))
            .collect_vec();
        let parity = taps
            .into_iter()
            .chain([flip])
            .fold(Expr::FALSE, |parity, tap| {
                graph.binary(Binary::Xor, parity, tap)
            });
        let parts = [graph.slice(state, 0, self.width - 1), graph.not(parity)];
        graph.concat(parts)
    }
}

/// Some bits of a state, which tell it from the others that matter.
#[derive(Clone, Copy)]
struct Pattern {
    mask: u32,
    bits: u32,
}

impl Pattern {
    fn telling(wanted: u32, others: &[u32], width: u32) -> Self {
        let tells = |mask: u32| others.iter().all(|other| (other ^ wanted) & mask != 0);
        let all = u32::MAX >> (32 - width);
        let narrowed = |from: u32| {
            (0..width)
                .map(|bit| 1 << ((bit + from) % width))
                .fold(all, |mask, bit| {
                    if tells(mask & !bit) {
                        mask & !bit
                    } else {
                        mask
                    }
                })
        };

        let mask = (0..if width <= WIDEST_SEARCHED { width } else { 1 })
            .map(narrowed)
            .min_by_key(|mask| mask.count_ones())
            .unwrap_or(all);
        Self {
            mask,
            bits: wanted & mask,
        }
    }

    /// Three times the lookup tables that it adds to the gate that reads it.
    fn cost(self) -> u32 {
        self.mask.count_ones().saturating_sub(1)
    }

    fn test(self, state: Expr, graph: &mut Graph) -> Expr {
        let width = graph.width(state);
        let mask = graph.number(width, self.mask.into());
        let bits = graph.number(width, self.bits.into());
        let tested = graph.and(state, mask);
        graph.binary(Binary::Equal, tested, bits)
    }
}

/// Counts from 0, and is due in the last of its states. What it does after that does not matter.
pub(super) struct Timer {
    /// Without taps it is a binary counter.
    lfsr: Lfsr,
    due: Pattern,
}

impl Timer {
    /// The logic cells of a timer with its flag, roughly.
    pub fn estimate(length: u32) -> u32 {
        let width = length.max(2).ilog2() + 1;
        width + width.div_ceil(3) + 2
    }

    pub fn cheapest(length: u32) -> Self {
        let width = length.max(2).ilog2() + 1;
        if length > LONGEST_LFSR {
            return Self {
                lfsr: Lfsr { width, taps: 0 },
                due: Pattern {
                    mask: length - 1,
                    bits: length - 1,
                },
            };
        }

        let timer = |lfsr: Lfsr| {
            let states =
                Some(lfsr.states(length)).filter(|states| states.len() == length as usize)?;
            let (last, earlier) = states.split_last()?;
            Some(Self {
                lfsr,
                due: Pattern::telling(*last, earlier, lfsr.width),
            })
        };

        let candidates =
            (width..width + 2).flat_map(|width| Lfsr::all(width).filter_map(timer).take(40));
        let candidates = candidates.take(if width <= WIDEST_SEARCHED {
            usize::MAX
        } else {
            1
        });
        candidates
            .min_by_key(|timer| timer.lfsr.width * 3 + timer.due.cost())
            .expect("every width has a full-length LFSR")
    }

    pub fn width(&self) -> u32 {
        self.lfsr.width
    }

    pub fn describe(&self) -> String {
        if self.lfsr.taps == 0 {
            "counts cycles"
        } else {
            "an LFSR that counts cycles"
        }
        .to_owned()
    }

    /// The next state, and whether this one is due.
    pub fn logic(&self, state: Expr, graph: &mut Graph) -> (Expr, Expr) {
        let one = graph.number(self.lfsr.width, 1);
        let next = if self.lfsr.taps == 0 {
            graph.binary(Binary::Add, state, one)
        } else {
            self.lfsr.next(state, Expr::FALSE, graph)
        };
        (next, self.due.test(state, graph))
    }
}

/// Goes round a given number of states, 0 among them. In its last state the feedback is flipped,
/// which cuts the LFSR's cycle short and keeps it a shift register.
pub(super) struct Ring {
    lfsr: Lfsr,
    last: Pattern,
    pub width: u32,
    /// The state after the last.
    pub first: u32,
}

impl Ring {
    pub fn of_length(length: u32) -> Self {
        let ring = |lfsr: Lfsr| {
            let states = lfsr.states(u32::MAX);
            let period = states.len();
            let length = length as usize;
            let first_of = |last: usize| states[(last + period + 1 - length) % period];
            let last = (0..length)
                .find(|&last| period > length && first_of(last) == lfsr.step(states[last]) ^ 1)?;
            let others = (1..length)
                .map(|back| states[(last + period - back) % period])
                .collect_vec();
            Some(Self {
                lfsr,
                last: Pattern::telling(states[last], &others, lfsr.width),
                width: lfsr.width,
                first: first_of(last),
            })
        };

        let width = (length + 1).ilog2() + 1;
        let candidates = (width..width + 4)
            .flat_map(Lfsr::all)
            .filter_map(ring)
            .take(if width <= WIDEST_SEARCHED { 60 } else { 1 });
        let cost = |ring: &Self| ring.width * 3 + ring.last.cost() + ring.lfsr.taps.count_ones();
        candidates
            .min_by_key(cost)
            .expect("about half of all full-length LFSRs fit")
    }

    /// The next state, and whether this one is the last.
    pub fn logic(&self, state: Expr, graph: &mut Graph) -> (Expr, Expr) {
        let is_last = self.last.test(state, graph);
        (self.lfsr.next(state, is_last, graph), is_last)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn matches(pattern: Pattern, state: u32) -> bool {
        state & pattern.mask == pattern.bits
    }

    #[test]
    fn a_timer_is_first_due_in_its_last_state() {
        for length in (2..70).chain([255, 256, 5_000]) {
            let timer = Timer::cheapest(length);
            let states = std::iter::successors(Some(0), |&state| Some(timer.lfsr.step(state)));
            let due = states
                .take(2 * length as usize)
                .position(|state| matches(timer.due, state));
            assert_eq!(due, Some(length as usize - 1));
        }
    }

    #[test]
    fn a_ring_visits_as_many_addresses_as_its_length() {
        for length in (5..70).chain([255, 256]) {
            let ring = Ring::of_length(length);
            let next =
                |&state: &u32| Some(ring.lfsr.step(state) ^ u32::from(matches(ring.last, state)));
            let states = std::iter::successors(Some(ring.first), next)
                .take(length as usize + 1)
                .collect_vec();

            let (again, round) = states.split_last().unwrap();
            assert_eq!(*again, ring.first);
            assert!(round.iter().all_unique() && round.contains(&0));
        }
    }
}
