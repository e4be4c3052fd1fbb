//! How long the value that a register starts at can matter.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::{Driver, DriverGraph, NetId, Trigger};
use crate::{Binary, Expr, Op, Unary};

/// A truth table of six variables fills a word.
const VARIABLES: [u64; 6] = [
    0xaaaa_aaaa_aaaa_aaaa,
    0xcccc_cccc_cccc_cccc,
    0xf0f0_f0f0_f0f0_f0f0,
    0xff00_ff00_ff00_ff00,
    0xffff_0000_ffff_0000,
    0xffff_ffff_0000_0000,
];

impl DriverGraph {
    /// For each net, the ticks after which it depends on inputs alone, if that comes to pass.
    ///
    /// A register that feeds back, or may keep its value, never gets there.
    pub(crate) fn flush_ticks(&self) -> Vec<Option<u64>> {
        let readers = self.readers();
        let mut waiting = vec![0; self.nets.len()];
        readers
            .iter()
            .flatten()
            .for_each(|reader| waiting[reader.index()] += 1);

        let mut ticks = vec![None; self.nets.len()];
        let mut latest = vec![0; self.nets.len()];
        let mut ready: Vec<NetId> = self
            .nets()
            .filter(|net| waiting[net.index()] == 0)
            .collect();

        while let Some(net) = ready.pop() {
            if self.may_keep_value(net) {
                continue;
            }
            let own = latest[net.index()] + u64::from(self.is_register(net));
            ticks[net.index()] = Some(own);

            for &reader in &readers[net.index()] {
                latest[reader.index()] = latest[reader.index()].max(own);
                waiting[reader.index()] -= 1;
                ready.extend((waiting[reader.index()] == 0).then_some(reader));
            }
        }

        ticks
    }

    /// The registers and latches whose first value is not given, and may still matter after `ticks`
    /// of a reset.
    ///
    /// `is_reset` accepts those that the reset puts to a constant.
    pub(crate) fn left_unset(&self, is_reset: impl Fn(NetId) -> bool, ticks: u64) -> Vec<NetId> {
        let is_unset =
            |net: &NetId| self.is_state(*net) && !self.has_initial_value(*net) && !is_reset(*net);
        let mut unset: Vec<NetId> = self.nets().filter(is_unset).collect();

        for _ in 0..ticks {
            let is_tainted = self.influenced_by(
                |net| unset.binary_search(&net).is_ok(),
                |net| !self.is_register(net),
            );
            let reads_tainted = |net: NetId| {
                self.fan_in(self.reads(net), |_| false)
                    .iter()
                    .any(|read| is_tainted[read.index()])
            };

            let before = unset.len();
            unset.retain(|&net| self.may_keep_value(net) || reads_tainted(net));
            if unset.len() == before {
                break;
            }
        }

        unset
    }

    fn may_keep_value(&self, net: NetId) -> bool {
        if !self.is_register(net) {
            return self.is_state(net);
        }

        let clocked = self[net]
            .drivers
            .iter()
            .filter(|driver| self[driver.process].trigger != Trigger::Initial);

        let mut by_bits: FxHashMap<std::ops::Range<u32>, Vec<Expr>> = FxHashMap::default();
        for Driver {
            bits,
            indices,
            condition,
            ..
        } in clocked
        {
            if !indices.is_empty() {
                return true;
            }
            by_bits.entry(bits.clone()).or_default().push(*condition);
        }

        let mut ranges = by_bits.keys().sorted_by_key(|bits| bits.start);
        let covered = ranges.try_fold(0, |end, bits| {
            (bits.start <= end).then_some(end.max(bits.end))
        });
        let has_gap = covered.is_none_or(|end| end < self[net].ty.width);
        has_gap
            || !by_bits
                .values()
                .all(|conditions| self.cover_every_case(conditions))
    }

    /// Whether one of the conditions always holds. With many variables it answers no.
    fn cover_every_case(&self, conditions: &[Expr]) -> bool {
        let mut tables = FxHashMap::default();
        let mut variables = VARIABLES.iter();
        let mut tables = conditions
            .iter()
            .map(|&condition| self.truth_table(condition, &mut tables, &mut variables));
        tables.try_fold(0, |any, table| Some(any | table?)) == Some(u64::MAX)
    }

    fn truth_table(
        &self,
        expr: Expr,
        known: &mut FxHashMap<Expr, u64>,
        free: &mut std::slice::Iter<u64>,
    ) -> Option<u64> {
        if let Some(&table) = known.get(&expr) {
            return Some(table);
        }

        let node = &self.graph[expr];
        let mut of = |index: usize| self.truth_table(node.operands[index], known, free);
        let table = match node.op {
            _ if expr == Expr::TRUE => u64::MAX,
            Op::Unary(Unary::Not) => !of(0)?,
            Op::Binary(Binary::And) => of(0)? & of(1)?,
            Op::Binary(Binary::Or) => of(0)? | of(1)?,
            _ => *free.next()?,
        };
        known.insert(expr, table);
        Some(table)
    }
}
