//! The ports that shim/batch.h plays and reads, as C++.

use itertools::Itertools;
use rtlmon_monitor_gen::Bus;

use super::{Port, PortInfo, find_port, words_of};

/// Inputs that take their values from one tape. A row has the words of each in turn.
pub struct Track {
    pub ports: Vec<Port>,
    /// A valid and a ready. The row stays while the one is 1 and the other 0.
    pub handshake: Option<(Port, Port)>,
}

pub struct BatchLayout {
    /// The first has a row for each cycle.
    tracks: Vec<Track>,
    /// The inputs that keep one value in every batch. The compiler folds them into the logic.
    steady: Vec<(Port, u64)>,
    /// The words in a row of each. A track without ports still counts cycles.
    pub strides: Vec<usize>,
    /// The words of the outputs that end a batch, and of those that are written down on each cycle.
    pub watched: Vec<(Port, usize)>,
    pub logged: Vec<(Port, usize)>,
}

impl BatchLayout {
    pub fn new(
        tracks: Vec<Track>,
        steady: Vec<(Port, u64)>,
        logs_probes: bool,
        ports: &[PortInfo],
    ) -> Self {
        let words = |buses: &[Bus]| {
            words_of(
                ports,
                buses.iter().filter_map(|bus| find_port(ports, &bus.port())),
            )
        };
        let strides = tracks
            .iter()
            .map(|track| words_of(ports, track.ports.iter().copied()).len().max(1))
            .collect();

        let logged = words(if logs_probes {
            &[Bus::Cover, Bus::Probe]
        } else {
            &[Bus::Cover]
        });
        Self {
            tracks,
            steady,
            strides,
            watched: words(&[Bus::Fail, Bus::AssumeFail, Bus::Overflow, Bus::Nonvacuous]),
            logged,
        }
    }

    /// The members of the model that change within a batch.
    pub(super) fn taped<'p>(&self, ports: &'p [PortInfo]) -> Vec<&'p str> {
        self.tracks
            .iter()
            .flat_map(|track| &track.ports)
            .map(|port| &*ports[port.0].member)
            .collect()
    }

    /// The text of batch.inc.
    pub(super) fn text(&self, ports: &[PortInfo]) -> String {
        let member = |port: &Port| format!("root->{}", ports[port.0].member);
        let word = |(port, index): &(Port, usize)| format!("word({}, {index})", member(port));
        let mut play = String::new();
        let mut advance = String::new();
        for (number, track) in self.tracks.iter().enumerate() {
            let mut offset = 0;
            for port in &track.ports {
                play += &format!("put({}, rows[{number}] + {offset}); ", member(port));
                offset += ports[port.0].words();
            }
            let moves = track.handshake.map_or("1".to_owned(), |(valid, ready)| {
                format!("(!{} | !!{})", member(&valid), member(&ready))
            });
            advance += &format!("tape == {number} ? {moves} * {} : ", self.strides[number]);
        }

        let narrow = self
            .steady
            .iter()
            .filter(|(port, _)| ports[port.0].words() == 1);
        let hold = narrow.map(|(port, value)| format!("{} = {value}ull; ", member(port)));
        let watched = self
            .watched
            .iter()
            .enumerate()
            .map(|(number, own)| format!("({} & masks[{number}]) | ", word(own)));

        let note = self
            .logged
            .iter()
            .enumerate()
            .map(|(number, own)| format!("log[{number}] = {}; ", word(own)));
        format!(
            "constexpr size_t TAPES = {}, MASKS = {}, LOGGED = {};\n\
             static inline void play(Vmodel___024root* root, const uint64_t* const* rows) {{ {play}}}\n\
             static inline void hold(Vmodel___024root* root) {{ {}}}\n\
             static inline size_t advance(Vmodel___024root* root, size_t tape) {{ return {advance}0; }}\n\
             static inline bool watched(Vmodel___024root* root, const uint64_t* masks) {{ return {}0; }}\n\
             static inline void note(Vmodel___024root* root, uint64_t* log) {{ {}}}\n",
            self.tracks.len(),
            self.watched.len(),
            self.logged.len(),
            hold.format(""),
            watched.format(""),
            note.format(""),
        )
    }
}

/// What one call of [`Model::play`](super::Model::play) needs beside its tapes.
pub struct Cue<'c> {
    /// For each watched word, the bits that end the batch.
    pub masks: &'c [u64],
    /// Whether no vacuity output matters any more.
    pub is_engaged: bool,
    pub time: u64,
    pub half_period: u64,
}

/// Rows of inputs. Positions count words.
#[derive(Default)]
pub struct Tape {
    pub words: Vec<u64>,
    pub stride: usize,
    /// The row of the last cycle, and that of the next, which is the same while an offer is held.
    pub last: usize,
    pub next: usize,
}

impl Tape {
    pub fn has_ended(&self) -> bool {
        self.next >= self.words.len()
    }

    pub fn last_row(&self) -> &[u64] {
        &self.words[self.last..][..self.stride]
    }

    /// Keeps the last row as the first, and gives it with room for more after it.
    pub fn renew(&mut self, rows: usize) -> &mut [u64] {
        self.words
            .copy_within(self.last..self.last + self.stride, 0);
        (self.last, self.next) = (0, self.next - self.last);
        self.words.resize((1 + rows) * self.stride, 0);
        &mut self.words
    }
}
