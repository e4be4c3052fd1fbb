//! Turns the status block's words back into names, places and messages.

use std::path::Path;

use itertools::Itertools;
use rtlmon_frontend::{Diagnostic, Result, SourceFile};
use serde::Deserialize;

use super::{DOMAIN_WORDS, HEADER_WORDS, REPAIR_WORDS};

const MAGIC: u32 = u32::from_be_bytes(*b"RTLM");
const ANSWERED: u32 = 1 << 31;
/// In the header and in a domain's state, something has failed. In a monitor's word, it has fired.
const FLAGGED: u32 = 1 << 30;
/// In a domain's state, it is armed. In a monitor's word, it has overflowed.
const SECOND_FLAG: u32 = 1 << 29;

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
}

pub struct MonitorStatus {
    pub monitor: Described,
    /// The cycles on which it fired. `None` if its clock did not answer, or has not been armed.
    pub count: Option<u32>,
    pub is_saturated: bool,
    pub has_overflowed: bool,
}

/// The first failure on one clock.
pub struct FirstFailure {
    pub name: String,
    pub clock: String,
    /// Counted from the end of the first reset.
    pub cycle: u64,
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
    values.filter_map(|word| u32::from_str_radix(word.trim_start_matches("0x").trim_start_matches("0X"), 16).ok())
}

/// A line of the UART's stream, if it is whole and its sum is right.
fn uart_frame(line: &str) -> Option<Vec<u32>> {
    let (words, sum) = line[line.rfind(&format!("{MAGIC:08x}"))?..].split_once('=')?;
    let words = hex_words(words).collect_vec();
    (words.iter().fold(0, |sum: u32, word| sum.wrapping_add(*word)) == hex_words(sum).next()?).then_some(words)
}

/// The last reading in a UART stream, in a dump of hexadecimal words, or in a binary dump.
fn last_reading(data: &[u8]) -> Result<Vec<u32>, &'static str> {
    if data.starts_with(&MAGIC.to_le_bytes()) {
        return Ok(data.as_chunks().0.iter().map(|word| u32::from_le_bytes(*word)).collect());
    }
    let text = encoding_rs::UTF_8.decode(data).0;
    let is_frame_end = |pair: (&str, &str)| {
        [pair.0.bytes().last(), pair.1.bytes().next()].iter().all(|c| c.is_some_and(|c| c.is_ascii_hexdigit()))
    };
    if text.split('=').tuple_windows().any(is_frame_end) {
        return text
            .lines()
            .rev()
            .find_map(uart_frame)
            .ok_or("it holds no whole line with the right sum; is the baud rate right?");
    }
    let words = hex_words(&text).collect_vec();
    Ok(words
        [words.iter().rposition(|&word| word == MAGIC).ok_or("the block's first word, 52544c4d, is not in it")?..]
        .to_vec())
}

/// `manifest` is the build's `monitors.json`.
pub fn decode(manifest: &Path, data: &[u8]) -> Result<Decoded> {
    let unusable = |cause: &dyn std::fmt::Display| Diagnostic::new(format!("{}: {cause}", manifest.display()));
    let Manifest { monitors, status, moves } =
        serde_json::from_str(SourceFile::read(manifest)?.text()).map_err(|cause| unusable(&cause))?;
    let map = status.ok_or_else(|| unusable(&"this build has no status block").help("generate it with --status"))?;
    let words = last_reading(data)
        .map_err(|cause| Diagnostic::new(format!("this is no reading of a status block: {cause}")))?;
    if let Some(build) = words.get(1).map(|build| format!("{build:08x}")).filter(|build| *build != map.build) {
        let error = Diagnostic::new(format!(
            "the data is from build {build}, but {} is for build {}",
            manifest.display(),
            map.build
        ));
        return Err(error.help("decode it with the monitors.json that was generated for that bitstream"));
    }
    if words.len() < map.words.max(HEADER_WORDS) {
        return Err(Diagnostic::new(format!("the reading has {} words, but the block has {}", words.len(), map.words)));
    }
    if words[2] as usize != map.words || words[3..map.words].iter().any(|&word| word != 0 && word & ANSWERED == 0) {
        return Err(Diagnostic::new("the reading holds a word that the block never sends")
            .help("give the words alone, or each after `address:`"));
    }
    let described: std::collections::HashMap<&str, &Described> =
        monitors.iter().map(|monitor| (&*monitor.name, monitor)).collect();
    let mut decoded = Decoded { repair: None, monitors: Vec::new(), first_failures: Vec::new(), silences: Vec::new() };
    for (index, domain) in map.domains.iter().enumerate() {
        let own = words.get(domain.word..).and_then(|own| own.get(..DOMAIN_WORDS + domain.monitors.len()));
        let own = own.ok_or_else(|| unusable(&"its register map is not consistent"))?;
        let silence = match (own.iter().all(|word| word & ANSWERED != 0), own[0] & SECOND_FLAG != 0) {
            (false, _) => Some("did not answer, so it is not running"),
            (true, false) => Some("has not been through a reset, so nothing is recorded yet"),
            (true, true) => None,
        };
        decoded.silences.extend(silence.map(|silence| format!("{} {silence}", domain.clock)));
        if let Some(name) =
            domain.monitors.get(own[0] as usize & 0xffff).filter(|_| silence.is_none() && own[0] & FLAGGED != 0)
        {
            let cycle = u64::from(own[2] & 0xff_ffff) << 24 | u64::from(own[1] & 0xff_ffff);
            let place = if words[3] & FLAGGED != 0 && words[3] as usize & 0xffff == index {
                0
            } else {
                decoded.first_failures.len()
            };
            decoded
                .first_failures
                .insert(place, FirstFailure { name: name.clone(), clock: domain.clock.clone(), cycle });
        }
        for (name, word) in domain.monitors.iter().zip(&own[DOMAIN_WORDS..]) {
            let (monitor, count) = (
                described.get(&**name).ok_or_else(|| unusable(&format!("it does not describe {name}")))?,
                word & (SECOND_FLAG - 1),
            );
            decoded.monitors.push(MonitorStatus {
                monitor: Described::clone(monitor),
                count: (silence.is_none() || count > 0).then_some(count),
                is_saturated: count.count_ones() == map.count_bits,
                has_overflowed: word & SECOND_FLAG != 0,
            });
        }
    }
    let own = map.repair_word.and_then(|word| words.get(word..)?.get(..REPAIR_WORDS + moves.len()));
    if let Some(own) =
        own.filter(|own| own.iter().all(|word| word & ANSWERED != 0) && ((own[0] & 0xffff) as usize) < moves.len())
    {
        let moves =
            moves.into_iter().zip(&own[REPAIR_WORDS..]).map(|(described, word)| (described.assignment, word & 0xff));
        decoded.repair = Some(RepairStatus {
            in_force: own[0] as usize & 0xffff,
            scored_rounds: own[1] & 0xffff,
            moves: moves.collect(),
        });
    }
    Ok(decoded)
}
