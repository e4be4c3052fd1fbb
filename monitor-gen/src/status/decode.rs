//! Turns the status block's words back into names, places and messages.

use std::collections::HashMap;
use std::path::Path;

use itertools::Itertools;
use rtlmon_frontend::{Kind, Severity};
use rtlmon_support::{Diagnostic, Result, SourceFile};
use serde::Deserialize;

use super::framing::last_reading;
use super::words::{
    ANSWERED, DOMAIN_WORDS, FLAGGED, HEADER_WORDS, LAYOUT, LEFT_RESET, OVERFLOWED, REPAIR_WORDS,
    SAW_RESET, WAS_ENABLED,
};

#[derive(Deserialize)]
struct Manifest {
    monitors: Vec<MonitorEntry>,
    status: Option<RegisterMap>,
    #[serde(default)]
    moves: Vec<MoveEntry>,
}

#[derive(Deserialize)]
struct MoveEntry {
    assignment: String,
}

#[derive(Deserialize)]
struct RegisterMap {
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

/// What `monitors.json` says of a monitor.
#[derive(Debug, Clone, Deserialize)]
pub struct MonitorEntry {
    pub name: String,
    pub label: String,
    pub kind: Kind,
    pub source: String,
    pub property: String,
    pub severity: Severity,
    pub message: Option<String>,
    pub can_fire: Option<bool>,
}

pub struct MonitorStatus {
    pub monitor: MonitorEntry,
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

/// The words of one clock.
struct DomainWords<'r> {
    map: &'r RegisterMap,
    domain: &'r DomainMap,
    words: &'r [u32],
}

impl DomainWords<'_> {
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

    fn monitor(&self, monitor: &MonitorEntry, word: u32) -> MonitorStatus {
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

impl RegisterMap {
    /// Refuses a reading that this block cannot have sent.
    fn check(&self, words: &[u32], manifest: &Path) -> Result<()> {
        if let Some(build) = words
            .get(1)
            .map(|build| format!("{build:08x}"))
            .filter(|build| *build != self.build)
        {
            let error = Diagnostic::new(format!(
                "the data is from build {build}, but {} is for build {}",
                manifest.display(),
                self.build
            ));
            return Err(error
                .help("decode it with the monitors.json that was generated for that bitstream"));
        }

        if words.len() < self.words.max(HEADER_WORDS) {
            return Err(Diagnostic::new(format!(
                "the reading has {} words, but the block has {}",
                words.len(),
                self.words
            )));
        }

        if words[2] as usize != self.words
            || words[3..self.words]
                .iter()
                .any(|&word| word != 0 && word & ANSWERED == 0)
        {
            return Err(
                Diagnostic::new("the reading holds a word that the block never sends")
                    .help("give the words alone, or each after `address:`"),
            );
        }

        Ok(())
    }

    fn words_of<'r>(&'r self, domain: &'r DomainMap, words: &'r [u32]) -> Option<DomainWords<'r>> {
        let words = words
            .get(domain.word..)?
            .get(..DOMAIN_WORDS + domain.monitors.len())?;
        Some(DomainWords {
            map: self,
            domain,
            words,
        })
    }

    /// Nothing if there is no learner, or its clock did not answer.
    fn repair(&self, words: &[u32], moves: Vec<MoveEntry>) -> Option<RepairStatus> {
        let own = words
            .get(self.repair_word?..)?
            .get(..REPAIR_WORDS + moves.len())?;
        let in_force = own[0] as usize & 0xffff;
        if own.iter().any(|word| word & ANSWERED == 0) || in_force >= moves.len() {
            return None;
        }

        let moves = moves.into_iter().zip(&own[REPAIR_WORDS..]);
        Some(RepairStatus {
            in_force,
            scored_rounds: own[1] & 0xffff,
            moves: moves
                .map(|(entry, word)| (entry.assignment, word & 0xff))
                .collect(),
        })
    }
}

fn unusable(manifest: &Path, cause: &str) -> Diagnostic {
    Diagnostic::new(format!("{}: {cause}", manifest.display()))
}

fn read_manifest(path: &Path) -> Result<(RegisterMap, Vec<MonitorEntry>, Vec<MoveEntry>)> {
    let manifest: Manifest = serde_json::from_str(SourceFile::read(path)?.text())
        .map_err(|cause| unusable(path, &cause.to_string()))?;
    let map = manifest.status.ok_or_else(|| {
        unusable(path, "this build has no status block").help("generate it with --status")
    })?;
    if map.layout.is_some_and(|layout| layout > LAYOUT) {
        return Err(unusable(
            path,
            "it is from a later rtlmon, whose status block has another layout",
        ));
    }
    Ok((map, manifest.monitors, manifest.moves))
}

/// `manifest` is the build's `monitors.json`.
pub fn decode(manifest: &Path, data: &[u8]) -> Result<Decoded> {
    let unusable = |cause: &str| unusable(manifest, cause);
    let (map, monitors, moves) = read_manifest(manifest)?;
    let words = last_reading(data).map_err(|cause| {
        Diagnostic::new(format!("this is no reading of a status block: {cause}"))
    })?;
    map.check(&words, manifest)?;

    let described: HashMap<&str, &MonitorEntry> = monitors
        .iter()
        .map(|monitor| (&*monitor.name, monitor))
        .collect();

    let mut decoded = Decoded {
        repair: map.repair(&words, moves),
        monitors: Vec::new(),
        first_failures: Vec::new(),
        silences: Vec::new(),
    };
    for (index, domain) in map.domains.iter().enumerate() {
        let reading = map
            .words_of(domain, &words)
            .ok_or_else(|| unusable("its register map is not consistent"))?;

        let status = |(name, &word): (&String, &u32)| match described.get(&**name) {
            Some(monitor) => Ok(reading.monitor(monitor, word)),
            None => Err(unusable(&format!("it does not describe {name}"))),
        };
        let monitors = domain.monitors.iter().zip(&reading.words[DOMAIN_WORDS..]);
        let monitors: Vec<_> = monitors.map(status).try_collect()?;
        if monitors.iter().any(|monitor| monitor.count.is_none()) {
            decoded.silences.push(reading.silence());
        }
        decoded.monitors.extend(monitors);

        // The header says which clock failed first.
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

    Ok(decoded)
}
