//! Packets on a valid/ready port.

use super::draws::{Distribution, Draws};
use super::input::{FreeInput, mask};
use crate::model::{Model, Port};

/// What the bench says, with ports as `P`: first by name, then as the model's.
pub(crate) struct Stream<P> {
    pub valid: P,
    pub ready: Option<P>,
    pub data: P,
    pub last: Option<P>,
    pub keep: Option<P>,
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

#[derive(Clone, Copy, Default)]
pub(super) struct Source {
    symbols_left: u64,
    gap_left: u64,
    /// The symbol that the packet repeats, and how many more times.
    repeated: Option<(u64, u64)>,
    /// How many packets have been begun.
    count: usize,
    pub is_offering: bool,
}

impl Traffic {
    #[inline]
    fn alphabet(&self) -> u64 {
        self.symbols.unwrap_or(1 << if self.is_of_bytes { 8 } else { self.data_width.min(63) })
    }
}

impl Source {
    /// As after a reset, which ends the packet in progress.
    pub fn restarted(self) -> Self {
        Self { count: self.count, ..Self::default() }
    }

    #[cold]
    fn start_packet(&mut self, traffic: &Traffic, draws: &mut Draws) {
        self.count += 1;
        self.symbols_left =
            self.captured(traffic).map_or_else(|| traffic.length.draw(draws), |packet| packet.len() as u64);
        let counts = &traffic.packets[draws.weighted(traffic.packets.iter().map(|packet| packet.0))].1;
        self.repeated = (!counts.is_empty()).then(|| {
            let symbol = draws.below(traffic.alphabet());
            (symbol, (counts[symbol as usize % counts.len()].draw(draws) as i64).max(0) as u64)
        });
    }

    #[inline]
    fn captured<'t>(&self, traffic: &'t Traffic) -> Option<&'t [u8]> {
        Some(&traffic.captured[(self.count - 1).checked_rem(traffic.captured.len())?])
    }

    /// Every position is as likely as any other to hold the repeated symbol, and the rest of the packet avoids it.
    #[inline(always)]
    fn next_symbol(&mut self, traffic: &Traffic, draws: &mut Draws) -> u64 {
        let (alphabet, left) = (traffic.alphabet(), self.symbols_left);
        self.symbols_left -= 1;
        if let Some((symbol, times)) = &mut self.repeated {
            let (is_chosen, other) = (alphabet == 1 || draws.below(left) < *times, draws.below(alphabet - 1));
            *times = times.saturating_sub(is_chosen.into());
            return std::hint::select_unpredictable(is_chosen, *symbol, other + u64::from(other >= *symbol));
        }
        match (self.captured(traffic), &traffic.values) {
            (Some(packet), _) => packet[packet.len() - left as usize].into(),
            (_, Some(values)) => values.draw(draws),
            _ => draws.below(alphabet),
        }
    }

    /// The first byte of a beat is its least significant.
    #[inline]
    fn offer_bytes(&mut self, stream: &Stream<Port>, draws: &mut Draws, model: &mut Model) {
        let lanes = u64::from(stream.traffic.data_width / 8);
        let count = lanes.min(self.symbols_left);
        let traffic = &stream.traffic;
        let is_uniform = self.repeated.is_none()
            && traffic.symbols.is_none()
            && traffic.values.is_none()
            && traffic.captured.is_empty();
        for word in 0..lanes.div_ceil(8) {
            let used = count.saturating_sub(word * 8).min(8);
            let bytes = if is_uniform && used > 0 {
                self.symbols_left -= used;
                draws.next() & mask(8 * used as u32)
            } else {
                (0..used).map(|lane| (self.next_symbol(traffic, draws) & 0xff) << (8 * lane)).sum()
            };
            model.set_word(stream.data, word as usize, bytes);
        }
        let Some(keep) = stream.keep else { return };
        for word in 0..lanes.div_ceil(64) {
            let kept = count.saturating_sub(word * 64) as u32;
            model.set_word(keep, word as usize, if kept == 0 { 0 } else { mask(kept) });
        }
    }

    /// Offers the next beat, or idles.
    #[inline(always)]
    pub fn drive(&mut self, stream: &Stream<Port>, draws: &mut Draws, model: &mut Model) {
        let traffic = &stream.traffic;
        self.is_offering = self.gap_left == 0 && !draws.happens(traffic.idle);
        model.set_bit(stream.valid, self.is_offering);
        if !self.is_offering {
            self.gap_left = self.gap_left.saturating_sub(1);
            return;
        }
        if self.symbols_left == 0 {
            self.start_packet(traffic, draws);
        }
        if traffic.is_of_bytes {
            self.offer_bytes(stream, draws, model);
        } else if traffic.data_width < 64
            || traffic.symbols.is_some()
            || traffic.values.is_some()
            || self.repeated.is_some()
        {
            model.set(stream.data, self.next_symbol(traffic, draws) & mask(traffic.data_width));
        } else {
            FreeInput { port: stream.data, width: traffic.data_width, stated: None }.draw(draws, model);
            self.symbols_left -= 1;
        }
        if self.symbols_left == 0 {
            self.gap_left = traffic.gap.draw(draws);
        }
        stream.last.into_iter().for_each(|last| model.set_bit(last, self.symbols_left == 0));
    }
}
