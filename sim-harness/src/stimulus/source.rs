//! Packets on a valid/ready port.

use smallvec::SmallVec;

use super::draws::{Distribution, Draws};
use super::input::mask;
use super::side::SideSignals;
use crate::model::Port;

/// What the bench says, with ports as `P`: first by name, then as the model's.
pub(crate) struct Stream<P> {
    pub valid: P,
    pub ready: Option<P>,
    pub data: P,
    pub last: Option<P>,
    pub keep: Option<P>,
    /// Other inputs that get a value for each beat, and hold it until the beat is taken.
    pub side: Vec<P>,
    pub traffic: Traffic,
}

/// A packet is made of symbols. A symbol is a whole beat, or one of its bytes.
#[derive(Clone)]
pub(crate) struct Traffic {
    pub data_width: u32,
    pub is_of_bytes: bool,
    pub length: Distribution,
    /// Symbols are below this. `None` for any value.
    pub symbols: Option<u64>,
    pub values: Option<Distribution>,
    /// The chance of an idle cycle before a beat, out of 2^32.
    pub idle: u64,
    /// The idle cycles after a packet.
    pub gap: Distribution,
    /// Each kind's weight, and how often it repeats each symbol. A kind without counts is uniform.
    pub packets: Vec<(u32, Vec<Distribution>)>,
    /// Packets to send in turn, in the place of random ones.
    pub captured: std::sync::Arc<[Vec<u8>]>,
}

/// It gives a row for each slot, which is a beat or an idle cycle. A beat lasts until it is taken.
#[derive(Clone, Copy)]
pub(super) struct Source {
    seed: Draws,
    pub slot: u64,
    symbols_left: u64,
    gap_left: u64,
    /// The symbol that the packet repeats, and how many more times.
    repeated: Option<(u64, u64)>,
    /// How many packets have been begun.
    count: usize,
    pub is_offering: bool,
    /// Whether this cycle's beat was on offer on the last one too.
    pub is_stalled: bool,
}

impl<P> Stream<P> {
    /// In the order of a row.
    pub fn inputs(&self) -> impl Iterator<Item = &P> {
        [&self.valid]
            .into_iter()
            .chain(&self.last)
            .chain([&self.data])
            .chain(&self.keep)
            .chain(&self.side)
    }
}

impl Traffic {
    #[inline]
    fn alphabet(&self) -> u64 {
        self.symbols.unwrap_or(
            1 << if self.is_of_bytes {
                8
            } else {
                self.data_width.min(63)
            },
        )
    }
}

impl Source {
    pub fn new(seed: Draws) -> Self {
        Self {
            seed,
            slot: 0,
            symbols_left: 0,
            gap_left: 0,
            repeated: None,
            count: 0,
            is_offering: false,
            is_stalled: false,
        }
    }

    /// As after a reset, which ends the packet in progress.
    pub fn restarted(self) -> Self {
        Self {
            slot: self.slot,
            count: self.count,
            ..Self::new(self.seed)
        }
    }

    #[cold]
    fn with_packet(mut self, traffic: &Traffic, mut draws: Draws) -> Self {
        let draws = &mut draws;
        self.count += 1;
        self.symbols_left = self
            .captured(traffic)
            .map_or_else(|| traffic.length.draw(draws), |packet| packet.len() as u64);
        let counts =
            &traffic.packets[draws.weighted(traffic.packets.iter().map(|packet| packet.0))].1;
        self.repeated = (!counts.is_empty()).then(|| {
            let symbol = draws.below(traffic.alphabet());
            (
                symbol,
                (counts[symbol as usize % counts.len()].draw(draws) as i64).max(0) as u64,
            )
        });
        self
    }

    #[inline]
    fn captured<'t>(&self, traffic: &'t Traffic) -> Option<&'t [u8]> {
        Some(&traffic.captured[(self.count - 1).checked_rem(traffic.captured.len())?])
    }

    /// Every position is as likely as any other to hold the repeated symbol, and the rest of the
    /// packet avoids it.
    #[inline(always)]
    fn next_symbol(&mut self, traffic: &Traffic, draws: &mut Draws) -> u64 {
        let alphabet = traffic.alphabet();
        let left = self.symbols_left;
        self.symbols_left -= 1;
        if let Some((symbol, times)) = &mut self.repeated {
            let is_chosen = alphabet == 1 || draws.below(left) < *times;
            let other = draws.below(alphabet - 1);
            *times = times.saturating_sub(is_chosen.into());
            return std::hint::select_unpredictable(
                is_chosen,
                *symbol,
                other + u64::from(other >= *symbol),
            );
        }

        match (self.captured(traffic), &traffic.values) {
            (Some(packet), _) => packet[packet.len() - left as usize].into(),
            (_, Some(values)) => values.draw(draws),
            _ => draws.below(alphabet),
        }
    }

    /// The first byte of a beat is its least significant.
    #[inline(always)]
    fn offer_bytes(
        &mut self,
        traffic: &Traffic,
        draws: &mut Draws,
        data: &mut [u64],
        keep: &mut [u64],
    ) {
        let count = u64::from(traffic.data_width / 8).min(self.symbols_left);
        let is_uniform = self.repeated.is_none()
            && traffic.symbols.is_none()
            && traffic.values.is_none()
            && traffic.captured.is_empty();

        for (index, word) in (0..).zip(data) {
            let used = count.saturating_sub(index * 8).min(8);
            *word = if is_uniform && used > 0 {
                self.symbols_left -= used;
                draws.next() & mask(8 * used as u32)
            } else {
                (0..used)
                    .map(|lane| (self.next_symbol(traffic, draws) & 0xff) << (8 * lane))
                    .sum()
            };
        }

        for (index, word) in (0..).zip(keep) {
            let kept = count.saturating_sub(index * 64) as u32;
            *word = if kept == 0 { 0 } else { mask(kept) };
        }
    }

    /// Turns the last slot's row into the next one's, up to the side signals. An idle cycle changes
    /// only `valid`.
    #[inline(always)]
    fn next_row(&mut self, stream: &Stream<Port>, row: &mut [u64]) {
        let traffic = &stream.traffic;
        let draws = &mut self.seed.branch(self.slot);
        self.slot += 1;
        self.is_offering = self.gap_left == 0 && !draws.happens(traffic.idle);
        row[0] = self.is_offering.into();
        if !self.is_offering {
            self.gap_left = self.gap_left.saturating_sub(1);
            return;
        }
        if self.symbols_left == 0 {
            *self = self.with_packet(traffic, draws.branch(1 << 40));
        }

        let (last, payload) = row[1..].split_at_mut(stream.last.is_some().into());
        let (data, keep) = payload.split_at_mut(traffic.data_width.div_ceil(64) as usize);
        if traffic.is_of_bytes {
            self.offer_bytes(traffic, draws, data, keep);
        } else if traffic.data_width < 64
            || traffic.symbols.is_some()
            || traffic.values.is_some()
            || self.repeated.is_some()
        {
            data[0] = self.next_symbol(traffic, draws) & mask(traffic.data_width);
        } else {
            (0..).zip(data).for_each(|(index, word)| {
                *word = draws.next() & mask(traffic.data_width - 64 * index)
            });
            self.symbols_left -= 1;
        }

        if self.symbols_left == 0 {
            self.gap_left = traffic.gap.draw(draws);
        }
        last.iter_mut()
            .for_each(|last| *last = (self.symbols_left == 0).into());
    }

    /// Writes each row of `words` after the first.
    #[inline]
    pub fn fill(
        &mut self,
        stream: &Stream<Port>,
        side: &SideSignals,
        stride: usize,
        words: &mut [u64],
    ) {
        let first = self.slot;

        // With its length known, a row stays in registers.
        match stride - side.words() {
            2 => self.fill_from::<[u64; 2]>(
                stream,
                words[..2].try_into().expect("it has two"),
                stride,
                words,
            ),
            3 => self.fill_from::<[u64; 3]>(
                stream,
                words[..3].try_into().expect("it has three"),
                stride,
                words,
            ),
            4 => self.fill_from::<[u64; 4]>(
                stream,
                words[..4].try_into().expect("it has four"),
                stride,
                words,
            ),
            own => self.fill_from(
                stream,
                SmallVec::<[u64; 16]>::from_slice(&words[..own]),
                stride,
                words,
            ),
        }

        side.fill(self.seed, first, stride, words);
    }

    #[inline]
    fn fill_from<R: AsMut<[u64]>>(
        &mut self,
        stream: &Stream<Port>,
        mut row: R,
        stride: usize,
        words: &mut [u64],
    ) {
        let mut source = *self;
        for place in words.chunks_exact_mut(stride).skip(1) {
            source.next_row(stream, row.as_mut());
            place[..row.as_mut().len()].copy_from_slice(row.as_mut());
        }
        *self = source;
    }

    /// The same for one row, in its place.
    #[inline(always)]
    pub fn advance(&mut self, stream: &Stream<Port>, side: &SideSignals, row: &mut [u64]) {
        let slot = self.slot;
        let own = row.len() - side.words();
        self.next_row(stream, &mut row[..own]);
        side.advance(self.seed, slot, row);
    }
}
