//! What a configuration leaves out: when the old attempts began, and who is in each queue.

use super::plan::{Effect, Origin};
use super::rows::{Entrance, FIRES};
use crate::check::queue::Queue;
use crate::vector::each;

#[derive(Default)]
pub(super) struct Starts {
    /// Whether anyone asks when an attempt began.
    pub are_exact: bool,
    pub next_cycle: u64,
    pub registers: Vec<u64>,
    /// Their offsets are less the number of the next cycle, so they move on by themselves.
    pub queues: Vec<Queue>,
    spare_queues: Vec<Queue>,
    found: Vec<u64>,
}

/// The cycle before which an attempt next leaves the queue's lane.
#[inline]
pub(super) fn due(queue: &Queue) -> u64 {
    (queue.room() + 1) as u64
}

impl Starts {
    #[inline]
    pub fn of(&self, origin: Origin, leaver: u64) -> u64 {
        match origin {
            Origin::Age(age) => self.next_cycle - u64::from(age.ticks()),
            Origin::Register(register) => self.registers[usize::from(register)],
            Origin::Queue(queue) => self.queues[usize::from(queue)].oldest(self.are_exact),
            Origin::Leaver => leaver,
        }
    }

    /// Does an effect's work, while `ticks` pass.
    #[inline]
    pub fn apply(&mut self, effect: &Effect, leaver: u64, ticks: u64) {
        let mut found = std::mem::take(&mut self.found);
        found.clear();
        found.extend(
            effect
                .entrants
                .iter()
                .map(|entrant| self.of(entrant.2, leaver)),
        );

        if let Some(registers) = &effect.registers {
            let oldest = |origins: &Vec<Origin>| {
                origins
                    .iter()
                    .map(|&origin| self.of(origin, leaver))
                    .min()
                    .unwrap_or(0)
            };
            found.extend(registers.iter().map(oldest));
            found[effect.entrants.len()..].clone_into(&mut self.registers);
        }

        self.next_cycle += ticks;
        if let Some(queues) = &effect.queues {
            let old = self.queues.len();
            for (lane, joining) in queues {
                let mut queue = self.spare_queues.pop().unwrap_or_else(|| Queue::new(*lane));
                queue.clear();
                queue.lane = *lane;
                for &(other, moved) in joining {
                    let other = &mut self.queues[usize::from(other)];
                    (other.lane, other.offset) = (*lane, other.offset + moved);
                    queue.absorb(other);
                }
                self.queues.push(queue);
            }
            self.spare_queues.extend(self.queues.drain(..old));
        }

        for (&(queue, position, _), &start) in effect.entrants.iter().zip(&found) {
            self.queues[usize::from(queue)].insert(position - self.next_cycle as i64, start, 1);
        }
        self.found = found;
    }

    /// Lets the logged ticks pass, and lets in their attempts, a run at a time. Only the firings
    /// are left in the log.
    #[inline]
    pub fn catch_up(&mut self, log: &mut [u8], entrances: &[Entrance]) {
        if entrances.is_empty() {
            self.next_cycle += log.len() as u64;
            return;
        }

        let mut rest = &*log;
        while let Some(number) = rest.first().map(|first| first >> 1) {
            let alike = |word: &&[u8; 8]| {
                u64::from_ne_bytes(**word) & !each(FIRES as u8) == each(number << 1)
            };
            let whole = 8 * rest.as_chunks().0.iter().take_while(alike).count();
            let length = whole
                + rest[whole..]
                    .iter()
                    .take_while(|&other| other >> 1 == number)
                    .count();

            if let Some(&Entrance { queue, age }) =
                number.checked_sub(1).map(|at| &entrances[usize::from(at)])
            {
                self.queues[usize::from(queue)].insert(
                    -1 - self.next_cycle as i64,
                    self.next_cycle - u64::from(age),
                    length as u64,
                );
            }

            (self.next_cycle, rest) = (self.next_cycle + length as u64, &rest[length..]);
        }

        log.iter_mut().for_each(|byte| *byte &= FIRES as u8);
    }
}
