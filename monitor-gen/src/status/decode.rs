//! Turns the status block's words back into names, places and messages.

use std::path::Path;

use itertools::Itertools;
use rtlmon_support::{Diagnostic, Result, SourceFile};
use serde::Deserialize;

use super::{DOMAIN_WORDS, HEADER_WORDS, LAYOUT, REPAIR_WORDS};

const MAGIC: u32 = u32::from_be_bytes(*b"RTLM");
const ANSWERED: u32 = 1 << 31;
/// In the header and in a domain's state, something has failed. In a monitor's word, it has fired.
const FLAGGED: u32 = 1 << 30;
/// In a domain's state.
const LEFT_RESET: u32 = 1 << 29;
const SAW_RESET: u32 = 1 << 28;
/// In a monitor's word, above its count.
const OVERFLOWED: u32 = 1 << 29;
const WAS_ENABLED: u32 = 1 << 28;

#[derive(Deserialize)]
struct Manifest {
    monitors: Vec<Described>,
    status: Option<Map>,
    #[serde(default)]
    moves: Vec<DescribedMove>,
}

#[derive(Deserialize)]
struct DescribedMove {
    assignment: String,
}

#[derive(Deserialize)]
struct Map {
    /// The first layout has no number.
    layout: Option<u32>,
    build: String,
    words: usize,
    count_bits: u32,
    domains: Vec<DomainMap>,
    repair_word: Option<usize>,
}

#[derive(Deserialize)]
struct DomainMap {
    clock: String,
    word: usize,
    #[serde(default)]
    waits_for_reset: bool,
    monitors: Vec<String>,
}

#[derive(Debug, Clone, Deserialize)]
pub struct Described {
    pub name: String,
    pub label: String,
    pub kind: String,
    pub source: String,
    pub property: String,
    pub severity: String,
    pub message: Option<String>,
    pub can_fire: Option<bool>,
}

pub struct MonitorStatus {
    pub monitor: Described,
    /// The cycles on which it fired. `None` if its clock did not answer, or it still waits for the
    /// first reset.
    pub count: Option<u32>,
    pub was_enabled: bool,
    pub is_saturated: bool,
    pub has_overflowed: bool,
}

/// The first failure on one clock.
pub struct FirstFailure {
    pub name: String,
    pub clock: String,
    /// Counted from the end of the first reset if it came after that, and otherwise from power-up.
    pub cycle: u64,
    pub is_after_reset: bool,
}

/// What a design that repairs itself has learned.
pub struct RepairStatus {
    pub in_force: usize,
    /// How many rounds the learner has been told of.
    pub scored_rounds: u32,
    /// Each move, with how many times its weight has been halved.
    pub moves: Vec<(String, u32)>,
}

pub struct Decoded {
    pub repair: Option<RepairStatus>,
    pub monitors: Vec<MonitorStatus>,
    /// The first of all comes first.
    pub first_failures: Vec<FirstFailure>,
    /// Why some clocks have nothing to say.
    pub silences: Vec<String>,
}

fn hex_words(text: &str) -> impl Iterator<Item = u32> {
    // Debuggers put an address before a colon.
    let values = text
        .lines()
        .map(|line| line.rsplit(':').next().unwrap_or(line))
        .flat_map(|line| line.split([' ', '\t', ',', ';', '\r']));
    values.filter_map(|word| {
        u32::from_str_radix(word.trim_start_matches("0x").trim_start_matches("0X"), 16).ok()
    })
}

/// A line of the UART's stream, if it is whole and its sum is right.
fn uart_frame(line: &str) -> Option<Vec<u32>> {
    let (words, sum) = line[line.rfind(&format!("{MAGIC:08x}"))?..].split_once('=')?;
    let words = hex_words(words).collect_vec();
    (words
        .iter()
        .fold(0, |sum: u32, word| sum.wrapping_add(*word))
        == hex_words(sum).next()?)
    .then_some(words)
}

/// The last reading in a UART stream, in a dump of hexadecimal words, or in a binary dump.
fn last_reading(data: &[u8]) -> Result<Vec<u32>, &'static str> {
    if data.starts_with(&MAGIC.to_le_bytes()) {
        return Ok(data
            .as_chunks()
            .0
            .iter()
            .map(|word| u32::from_le_bytes(*word))
            .collect());
    }

    let text = encoding_rs::UTF_8.decode(data).0;
    let is_frame_end = |pair: (&str, &str)| {
        [pair.0.bytes().last(), pair.1.bytes().next()]
            .iter()
            .all(|c| c.is_some_and(|c| c.is_ascii_hexdigit()))
    };
    if text.split('=').tuple_windows().any(is_frame_end) {
        return text
            .lines()
            .rev()
            .find_map(uart_frame)
            .ok_or("it holds no whole line with the right sum; is the baud rate right?");
    }

    let words = hex_words(&text).collect_vec();
    Ok(words[words
        .iter()
        .rposition(|&word| word == MAGIC)
        .ok_or("the block's first word, 52544c4d, is not in it")?..]
        .to_vec())
}

/// The words of one clock.
struct DomainReading<'r> {
    map: &'r Map,
    domain: &'r DomainMap,
    words: &'r [u32],
}

impl DomainReading<'_> {
    fn has_answered(&self) -> bool {
        self.words.iter().all(|word| word & ANSWERED != 0)
    }

    fn waits_for_reset(&self) -> bool {
        match self.map.layout {
            None => self.words[0] & LEFT_RESET == 0,
            Some(_) => self.domain.waits_for_reset && self.words[0] & SAW_RESET == 0,
        }
    }

    /// Why some of its monitors have nothing to say.
    fn silence(&self) -> String {
        let cause = match self.has_answered() {
            true => "has not been through a reset, which some of its monitors wait for",
            false => "did not answer, so it is not running",
        };
        format!("{} {cause}", self.domain.clock)
    }

    fn first_failure(&self) -> Option<FirstFailure> {
        let [state, low, high] = *self.words.first_chunk()?;
        let name = self.domain.monitors.get(state as usize & 0xffff)?;
        (self.has_answered() && state & FLAGGED != 0).then(|| FirstFailure {
            name: name.clone(),
            clock: self.domain.clock.clone(),
            cycle: u64::from(high & 0xff_ffff) << 24 | u64::from(low & 0xff_ffff),
            is_after_reset: state & LEFT_RESET != 0,
        })
    }

    fn monitor(&self, monitor: &Described, word: u32) -> MonitorStatus {
        let count = word & (WAS_ENABLED - 1);
        let was_enabled = if self.map.layout.is_some() {
            word & WAS_ENABLED != 0
        } else {
            !self.waits_for_reset()
        };
        let is_recorded = self.has_answered() && (was_enabled || !self.waits_for_reset());
        MonitorStatus {
            monitor: monitor.clone(),
            count: (is_recorded || count > 0).then_some(count),
            was_enabled,
            is_saturated: count.count_ones() == self.map.count_bits,
            has_overflowed: word & OVERFLOWED != 0,
        }
    }
}

/// `manifest` is the build's `monitors.json`.
pub fn decode(manifest: &Path, data: &[u8]) -> Result<Decoded> {
    let unusable =
        |cause: &dyn std::fmt::Display| Diagnostic::new(format!("{}: {cause}", manifest.display()));
    let Manifest {
        monitors,
        status,
        moves,
    } = serde_json::from_str(SourceFile::read(manifest)?.text())
        .map_err(|cause| unusable(&cause))?;

    let map = status.ok_or_else(|| {
        unusable(&"this build has no status block").help("generate it with --status")
    })?;
    if map.layout.is_some_and(|layout| layout > LAYOUT) {
        return Err(unusable(
            &"it is from a later rtlmon, whose status block has another layout",
        ));
    }

    let words = last_reading(data).map_err(|cause| {
        Diagnostic::new(format!("this is no reading of a status block: {cause}"))
    })?;
    if let Some(build) = words
        .get(1)
        .map(|build| format!("{build:08x}"))
        .filter(|build| *build != map.build)
    {
        let error = Diagnostic::new(format!(
            "the data is from build {build}, but {} is for build {}",
            manifest.display(),
            map.build
        ));
        return Err(
            error.help("decode it with the monitors.json that was generated for that bitstream")
        );
    }

    if words.len() < map.words.max(HEADER_WORDS) {
        return Err(Diagnostic::new(format!(
            "the reading has {} words, but the block has {}",
            words.len(),
            map.words
        )));
    }

    if words[2] as usize != map.words
        || words[3..map.words]
            .iter()
            .any(|&word| word != 0 && word & ANSWERED == 0)
    {
        return Err(
            Diagnostic::new("the reading holds a word that the block never sends")
                .help("give the words alone, or each after `address:`"),
        );
    }

    let described: std::collections::HashMap<&str, &Described> = monitors
        .iter()
        .map(|monitor| (&*monitor.name, monitor))
        .collect();

    let mut decoded = Decoded {
        repair: None,
        monitors: Vec::new(),
        first_failures: Vec::new(),
        silences: Vec::new(),
    };
    for (index, domain) in map.domains.iter().enumerate() {
        let own = words
            .get(domain.word..)
            .and_then(|own| own.get(..DOMAIN_WORDS + domain.monitors.len()));
        let own = own.ok_or_else(|| unusable(&"its register map is not consistent"))?;
        let reading = DomainReading {
            map: &map,
            domain,
            words: own,
        };

        let describe = |name: &String| {
            described
                .get(&**name)
                .copied()
                .ok_or_else(|| unusable(&format!("it does not describe {name}")))
        };

        let monitors = domain.monitors.iter().zip(&own[DOMAIN_WORDS..]);
        let monitors: Vec<_> = monitors
            .map(|(name, &word)| describe(name).map(|monitor| reading.monitor(monitor, word)))
            .try_collect()?;
        if monitors.iter().any(|monitor| monitor.count.is_none()) {
            decoded.silences.push(reading.silence());
        }
        decoded.monitors.extend(monitors);

        let is_first = words[3] & FLAGGED != 0 && words[3] as usize & 0xffff == index;
        let place = if is_first {
            0
        } else {
            decoded.first_failures.len()
        };
        decoded
            .first_failures
            .splice(place..place, reading.first_failure());
    }

    let own = map
        .repair_word
        .and_then(|word| words.get(word..)?.get(..REPAIR_WORDS + moves.len()));
    if let Some(own) = own.filter(|own| {
        own.iter().all(|word| word & ANSWERED != 0) && ((own[0] & 0xffff) as usize) < moves.len()
    }) {
        let moves = moves
            .into_iter()
            .zip(&own[REPAIR_WORDS..])
            .map(|(described, word)| (described.assignment, word & 0xff));
        decoded.repair = Some(RepairStatus {
            in_force: own[0] as usize & 0xffff,
            scored_rounds: own[1] & 0xffff,
            moves: moves.collect(),
        });
    }

    Ok(decoded)
}
