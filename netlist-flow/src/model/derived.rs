//! How long a reset must last for the clocks that the design makes itself to tick under it.

use itertools::Itertools;
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use super::design::wires;
use super::parts::Parts;
use super::timing::Timing;
use crate::aig::{Lit, Node};
use crate::trace::AigSimulator;

/// A clock that is slower than this is taken to stand still.
const MAX_PERIOD: usize = 256;
const RUNS: usize = u64::BITS as usize;

impl Parts<'_> {
    /// The cycles of the `inputs` after which each of the `derived` clocks has risen.
    ///
    /// One that does not tick in every run, whatever the other inputs are held at, is passed over.
    /// The reset cannot be relied on to reach its registers, and the proof will show that.
    pub(super) fn cycles_to_tick(&self, inputs: &[Lit], derived: &[Lit]) -> u32 {
        let mut timing = Timing::new(self.netlist.clone(), false);
        inputs
            .iter()
            .for_each(|&clock| _ = timing.run_clocks(&[clock], true));
        for level in self.harness.start_levels() {
            wires(&self.nets, &level)
                .iter()
                .for_each(|&wire| timing.netlist.force(wire, level.is_high.into()));
        }
        self.time_flops(&mut timing);

        let resolved = timing.netlist.resolve();
        let derived = derived
            .iter()
            .map(|clock| clock.through(&resolved.copies))
            .collect_vec();

        let support = resolved.aig.support(derived.iter().copied());
        let mut simulator = AigSimulator::new(&resolved.aig, support.iter().copied());
        let mut random = Xoshiro256PlusPlus::seed_from_u64(0);
        for var in support {
            if matches!(
                resolved.aig[var],
                Node::Input | Node::Latch { initial: None, .. }
            ) {
                simulator.values[var] = random.random();
            }
        }

        let mut levels = vec![Vec::new(); derived.len()];
        for _ in 0..=4 * MAX_PERIOD {
            simulator.settle();
            levels
                .iter_mut()
                .zip(&derived)
                .for_each(|(levels, &clock)| levels.push(simulator.word(clock)));
            simulator.advance();
        }

        levels
            .iter()
            .filter_map(|levels| steps_to_tick(levels))
            .max()
            .unwrap_or(0)
            .div_ceil(2) as u32
    }
}

/// `levels` has a word for each step, with a bit for each run.
fn steps_to_tick(levels: &[u64]) -> Option<usize> {
    let in_run = |run: usize| {
        let mut rises = levels
            .iter()
            .tuple_windows()
            .positions(|(before, now)| (!before & now) >> run & 1 == 1);
        let (first, second) = rises.next_tuple()?;
        // A divider with no initial value may start anywhere in its period.
        Some((first + 1).max(second - first))
    };
    (0..RUNS)
        .map(in_run)
        .try_fold(0, |most, steps| Some(most.max(steps?)))
}
