//! The ports that shim/batch.h plays and reads, as C++.

use itertools::Itertools;
use rtlmon_monitor_gen::Bus;

use crate::ports::{Port, Ports, Word};
use crate::stimulus::{Program, Track};

pub struct BatchLayout {
    /// The first has a row for each cycle.
    tracks: Vec<Track>,
    /// The inputs that keep one value in every batch. The compiler folds them into the logic.
    steady: Vec<(Port, u64)>,
    /// The words in a row of each.
    pub strides: Vec<usize>,
    /// The words of the outputs that end a batch, and of those that are written down on each cycle.
    pub watched: Vec<Word>,
    pub logged: Vec<Word>,
}

impl BatchLayout {
    pub fn new(program: &Program, logs_probes: bool, ports: &Ports) -> Self {
        let words =
            |buses: &[Bus]| ports.words_of(buses.iter().filter_map(|bus| ports.find(&bus.port())));
        Self {
            tracks: program.tracks.clone(),
            steady: program.steady(),
            strides: program.tracks.iter().map(Track::stride).collect(),
            watched: words(&[Bus::Fail, Bus::AssumeFail, Bus::Overflow, Bus::Nonvacuous]),
            logged: words(if logs_probes {
                &[Bus::Cover, Bus::Probe]
            } else {
                &[Bus::Cover]
            }),
        }
    }

    /// The members of the model that change within a batch.
    pub(super) fn taped<'p>(&self, ports: &'p Ports) -> Vec<&'p str> {
        self.tracks
            .iter()
            .flat_map(|track| &track.ports)
            .map(|port| &*ports[*port].member)
            .collect()
    }

    /// The text of batch.inc.
    pub(super) fn text(&self, ports: &Ports) -> String {
        let member = |port: &Port| format!("root->{}", ports[*port].member);
        let word = |(port, index): &Word| format!("word({}, {index})", member(port));
        let mut play = String::new();
        let mut advance = String::new();
        for (number, track) in self.tracks.iter().enumerate() {
            let mut offset = 0;
            for port in &track.ports {
                play += &format!("put({}, rows[{number}] + {offset}); ", member(port));
                offset += ports[*port].words();
            }
            let moves = track.handshake.map_or("1".to_owned(), |(valid, ready)| {
                format!("(!{} | !!{})", member(&valid), member(&ready))
            });
            advance += &format!("tape == {number} ? {moves} * {} : ", self.strides[number]);
        }

        let narrow = self
            .steady
            .iter()
            .filter(|(port, _)| ports[*port].words() == 1);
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

/// What one call of `Model::play` needs beside its tapes.
pub struct BatchStart<'c> {
    /// For each watched word, the bits that end the batch.
    pub masks: &'c [u64],
    /// Whether no vacuity output matters any more.
    pub is_engaged: bool,
    pub time: u64,
    pub half_period: u64,
}
