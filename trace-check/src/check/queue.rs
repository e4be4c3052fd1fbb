//! Attempts that differ only in how far they have counted.

use std::collections::VecDeque;

use super::transitions::Lane;

/// Attempts that follow each other by one position, and began one cycle apart.
#[derive(Clone, Copy)]
struct Train {
    /// The first's, less the queue's offset.
    position: i64,
    start: u64,
    length: u64,
}

pub(super) struct Queue {
    pub lane: Lane,
    /// Added to each position, so that all move at once.
    pub offset: i64,
    /// The furthest first.
    trains: VecDeque<Train>,
    /// The further along an attempt is, the older it is.
    is_in_order: bool,
}

impl Train {
    fn last(&self) -> (i64, u64) {
        (
            self.position + 1 - self.length as i64,
            self.start + self.length - 1,
        )
    }

    fn attempts(self) -> impl Iterator<Item = (i64, u64)> {
        (0..self.length).map(move |behind| (self.position - behind as i64, self.start + behind))
    }
}

impl Queue {
    pub fn new(lane: Lane) -> Self {
        Self {
            lane,
            offset: 0,
            trains: VecDeque::new(),
            is_in_order: true,
        }
    }

    pub fn of(lane: Lane, position: i64, start: u64) -> Self {
        let mut queue = Self::new(lane);
        queue.insert(position, start, 1);
        queue
    }

    pub fn is_empty(&self) -> bool {
        self.trains.is_empty()
    }

    pub fn clear(&mut self) {
        self.trains.clear();
        self.is_in_order = true;
    }

    /// Each attempt's position and start.
    pub fn attempts(&self) -> impl Iterator<Item = (i64, u64)> {
        self.trains
            .iter()
            .flat_map(|train| train.attempts())
            .map(|(position, start)| (position + self.offset, start))
    }

    /// The start of the oldest attempt, or of any if it need not be `exact`.
    #[inline]
    pub fn oldest(&self, exact: bool) -> u64 {
        let starts = self.trains.iter().take(if exact && !self.is_in_order {
            usize::MAX
        } else {
            1
        });
        starts.map(|train| train.start).min().unwrap_or(0)
    }

    /// How far the furthest attempt may still move within the lane.
    #[inline]
    pub fn room(&self) -> i64 {
        i64::from(self.lane.span) - self.trains[0].position - self.offset
    }

    /// The start of the furthest attempt, and how many follow it closely.
    #[inline]
    pub fn front(&self) -> (u64, u64) {
        (self.trains[0].start, self.trains[0].length - 1)
    }

    /// Takes out the furthest attempts, which are of one train.
    #[inline]
    pub fn pop(&mut self, count: u64) {
        let Train {
            position,
            start,
            length,
        } = self.trains[0];
        self.trains[0] = Train {
            position: position - count as i64,
            start: start + count,
            length: length - count,
        };
        if length == count {
            self.trains.pop_front();
        }
    }

    /// Adds an attempt, and `length - 1` that follow it closely.
    #[inline]
    pub fn insert(&mut self, position: i64, start: u64, length: u64) {
        self.insert_train(Train {
            position: position - self.offset,
            start,
            length,
        });
    }

    #[inline]
    fn insert_train(&mut self, new: Train) {
        match self.trains.back_mut().map(|back| (back.last(), back)) {
            Some(((position, start), back))
                if (new.position + 1, new.start) == (position, start + 1) =>
            {
                back.length += new.length
            }
            Some(((position, _), _)) if new.position >= position => new
                .attempts()
                .for_each(|attempt| self.insert_within(attempt)),
            back => {
                self.is_in_order =
                    back.is_none_or(|((_, start), _)| self.is_in_order && start <= new.start);
                self.trains.push_back(new);
            }
        }
    }

    #[cold]
    fn insert_within(&mut self, (position, start): (i64, u64)) {
        let at = self
            .trains
            .partition_point(|train| train.last().0 > position);
        let new = Train {
            position,
            start,
            length: 1,
        };
        match self
            .trains
            .get(at)
            .copied()
            .filter(|train| train.position >= position)
        {
            None => self.trains.insert(at, new),
            Some(train) => {
                let ahead = (train.position - position) as u64;
                if train.start + ahead <= start {
                    return;
                }

                let behind = Train {
                    position: position - 1,
                    start: train.start + ahead + 1,
                    length: train.length - ahead - 1,
                };
                self.trains.remove(at);

                let parts = [
                    behind,
                    new,
                    Train {
                        length: ahead,
                        ..train
                    },
                ];
                parts
                    .into_iter()
                    .filter(|part| part.length > 0)
                    .for_each(|part| self.trains.insert(at, part));
            }
        }

        self.is_in_order = false;
    }

    /// Takes in the attempts of another queue of the same lane, which is left empty.
    pub fn absorb(&mut self, other: &mut Queue) {
        if self.is_empty() || !other.is_empty() && other.room() < self.room() {
            std::mem::swap(self, other);
        }
        for train in other.trains.drain(..) {
            self.insert_train(Train {
                position: train.position + other.offset - self.offset,
                ..train
            });
        }
    }
}
