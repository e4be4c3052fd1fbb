//! One failed property as every report shows it. Stored as JSON, it is the file that `rtlmon show`
//! reopens.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::{Path, PathBuf};

use itertools::Itertools;
use rtlmon_automata::{Explanation, Failure, TermValue, Verdict, Wave};
use rtlmon_frontend::{Assertion, Kind, Schedule};
use rtlmon_support::{Result, Stored};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Lead, Results, command_line, count, document, print_warnings, wave};

/// The longest file name that leaves room for an ending.
const LONGEST_NAME: usize = 200;

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Finding {
    pub name: String,
    /// Where the property is written.
    pub source: String,
    /// The property, when it fails and why, a line each.
    pub lines: Vec<String>,
    pub failure: Option<Failure>,
    /// The cycles of this seed on which the property is listed as failing.
    pub failing_cycles: Vec<u64>,
    pub time_unit_fs: Option<u64>,
    pub wave: Wave,
    /// Over an event trace: the last events up to the failure, each with its line.
    pub events: Vec<(u64, String)>,
    /// Where to look further, each with its heading.
    pub leads: Vec<(String, String)>,
    /// The whole waveform. In the file, it is relative to the file.
    pub waveform: Option<PathBuf>,
    /// A later run has written to its directory, and has not stored it again.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_earlier: bool,
    /// Where it is stored.
    #[serde(skip)]
    pub path: Option<PathBuf>,
}

#[derive(Serialize, Deserialize)]
struct File {
    finding: Finding,
}

impl Stored for File {
    const KIND: &str = "stored failure";
    const VERSION: u32 = 1;
}

/// The start of the names of a property's files, or the name of a sweep point's directory.
pub fn file_name(text: &str) -> String {
    let is_kept = |c: char| c.is_ascii_alphanumeric() || "._=,-".contains(c);
    let name = text.replace(|c| !is_kept(c), "_");
    // Two texts may differ only in what a file name drops. Indices aside, such a name ends with its
    // text's hash.
    if name.len() <= LONGEST_NAME && text.chars().all(|c| is_kept(c) || "[]".contains(c)) {
        return name;
    }
    let hash = BuildHasherDefault::<DefaultHasher>::new().hash_one(text) as u32;
    format!(
        "{}-{hash:08x}",
        &name[name.len().saturating_sub(LONGEST_NAME)..]
    )
}

pub(super) fn path_in(directory: &Path, name: &str) -> PathBuf {
    directory.join(file_name(name) + Finding::ENDING)
}

pub fn show_time(units: u64, timescale: Option<u64>) -> String {
    let Some(timescale) = timescale else {
        return format!("time {units}");
    };
    let femtoseconds = u128::from(units) * u128::from(timescale);
    // Nanoseconds are the largest unit, unless the trace has a larger one.
    let largest = (timescale.max(1).ilog10() / 3).clamp(2, 5);
    let power = (0..=largest)
        .rev()
        .find(|&power| femtoseconds % 1000u128.pow(power) == 0)
        .unwrap_or(0);
    format!(
        "{} {}",
        femtoseconds / 1000u128.pow(power),
        ["fs", "ps", "ns", "us", "ms", "s"][power as usize]
    )
}

pub(super) fn reason(term: &TermValue) -> String {
    let signals = term.signals.iter().filter(|(name, _)| *name != term.text);
    let signals = signals
        .map(|(name, value)| format!("{name} = {value}"))
        .join(", ");
    format!(
        "`{}` is {}{}{signals}",
        term.text,
        term.truth,
        if signals.is_empty() { "" } else { ": " }
    )
}

/// As in `cycle 9 of seed 3 (95 ns), in the attempt from cycle 5`.
pub(super) fn moment(failure: &Failure, timescale: Option<u64>) -> String {
    let seed = failure
        .seed
        .map_or(String::new(), |seed| format!(" of seed {seed}"));
    let start = match failure.start_cycle {
        Some(start) if start == failure.cycle => ", in the attempt that began on it".to_owned(),
        Some(start) => format!(", in the attempt from cycle {start}"),
        None => String::new(),
    };
    format!(
        "cycle {}{seed} ({}){start}",
        failure.cycle,
        show_time(failure.time, timescale)
    )
}

fn failing_cycles(verdict: &Verdict) -> String {
    let listed = |failures: &[Failure]| {
        let cycles = failures.iter().map(|failure| failure.cycle).join(", ");
        failures[0]
            .seed
            .map_or(cycles.clone(), |seed| format!("{cycles} of seed {seed}"))
    };

    let more = if verdict.count > verdict.failures.len() as u64 {
        ", ..."
    } else {
        ""
    };
    format!(
        "{}{more}",
        verdict
            .failures
            .chunk_by(|a, b| a.seed == b.seed)
            .map(listed)
            .join("; ")
    )
}

fn leads(lead: &Lead) -> Vec<(&'static str, String)> {
    let mut leads = vec![(
        "waveform",
        format!(
            "{} (from cycle {})",
            lead.waveform.display(),
            lead.first_cycle
        ),
    )];

    leads.extend(
        lead.events
            .as_ref()
            .map(|path| ("events", path.display().to_string())),
    );
    leads.push(("reproduce", lead.command.clone()));

    if let Some(shrunk) = &lead.shrunk {
        leads.push((
            "shrunk",
            format!(
                "{} ({})",
                shrunk.waveform.display(),
                count(shrunk.cycles as usize, "cycle")
            ),
        ));
        leads.push(("replay", shrunk.command.clone()));
    }
    leads
}

/// Text from a trace or a message must not drive the terminal.
pub(super) fn printable(text: &str) -> String {
    text.replace(
        |c: char| c.is_control() && c != '\n' && c != '\t',
        "\u{fffd}",
    )
}

impl Finding {
    pub const ENDING: &str = ".failure.json";

    pub(super) fn new(results: &Results, assertion: &Assertion, verdict: &Verdict) -> Self {
        let explanation = verdict.explanation.as_ref();
        let lead = results.lead(assertion);
        let failure = explanation
            .map(|explanation| explanation.failure)
            .or(verdict.failures.first().copied());
        let form = if matches!(assertion.schedule, Schedule::Clocked(_)) {
            " property"
        } else {
            ""
        };

        let is_report = results.design.reports.contains(&assertion.at);
        let stated = format!("{}{form} ({})", assertion.kind.keyword(), assertion.text);
        let mut lines = vec![if is_report {
            assertion.text.clone()
        } else {
            stated
        }];
        lines.extend(
            failure.map(|first| format!("fails first on {}", moment(&first, results.timescale))),
        );

        if let Some(Explanation { message, terms, .. }) = explanation {
            lines.extend(
                message
                    .iter()
                    .map(|message| format!("{}: {message}", assertion.severity)),
            );
            lines.extend(terms.iter().map(reason));
        }

        if matches!(assertion.kind, Kind::Assume | Kind::Restrict) && lead.is_some() {
            let way_out = command_line(["--assume".to_owned(), assertion.name.clone()]);
            lines.push(format!(
                "it reads no input, so it is checked; to keep only the runs on which it holds, \
                 pass {way_out}"
            ));
        }

        let cycles =
            (verdict.failures.len() > 1).then(|| ("failing cycles", failing_cycles(verdict)));
        let leads = cycles.into_iter().chain(lead.into_iter().flat_map(leads));
        let of_this_seed = verdict
            .failures
            .iter()
            .filter(|listed| Some(listed.seed) == failure.map(|own| own.seed));
        Self {
            name: assertion.name.clone(),
            source: assertion.place.to_string(),
            lines,
            failure,
            failing_cycles: of_this_seed.map(|listed| listed.cycle).collect(),
            time_unit_fs: results.timescale,
            wave: explanation
                .map(|explanation| explanation.wave.clone())
                .unwrap_or_default(),
            events: Vec::new(),
            leads: leads
                .map(|(heading, text)| (heading.to_owned(), text))
                .collect(),
            waveform: lead
                .map(|lead| lead.waveform.as_path())
                .or(results.trace)
                .map(Path::to_owned),
            is_earlier: false,
            path: results.stored_path(assertion),
        }
    }

    pub fn store(&self) -> Result<()> {
        let Some(path) = &self.path else {
            return Ok(());
        };

        let relative = |waveform: &PathBuf| {
            std::fs::create_dir_all(path.parent()?).ok()?;
            pathdiff::diff_paths(
                waveform.canonicalize().ok()?,
                path.parent()?.join(".").canonicalize().ok()?,
            )
        };

        let waveform = self
            .waveform
            .as_ref()
            .and_then(relative)
            .map(|path| path.display().to_string().into());
        File {
            finding: Self {
                waveform,
                ..self.clone()
            },
        }
        .save(path)
    }

    /// The stored failures in a directory, and in those of its shards and of the points of its
    /// sweep.
    pub fn paths_under(directory: &Path) -> Vec<PathBuf> {
        fn under(directory: &Path, levels: usize) -> Vec<PathBuf> {
            let entries = std::fs::read_dir(directory)
                .into_iter()
                .flatten()
                .flatten()
                .map(|entry| entry.path());
            let stored = |path: PathBuf| match levels {
                _ if path.to_string_lossy().ends_with(Finding::ENDING) => vec![path],
                0 => Vec::new(),
                _ => under(&path, levels - 1),
            };
            entries.sorted().flat_map(stored).collect()
        }
        under(directory, 2)
    }

    pub(super) fn mark_earlier(directory: &Path) {
        for path in Self::paths_under(directory) {
            if let Ok(File { finding }) = File::load(&path)
                && !finding.is_earlier
            {
                // Where this cannot be written, neither can the new failures, and that is reported.
                _ = File {
                    finding: Self {
                        is_earlier: true,
                        ..finding
                    },
                }
                .save(&path);
            }
        }
    }

    pub fn read(path: &Path) -> Result<Self> {
        let help = format!(
            "`check`, `sim` and `prove` write them as NAME{}",
            Self::ENDING
        );
        let File { finding } = File::load(path).map_err(|error| error.help(help))?;
        if finding
            .wave
            .first_cycle
            .checked_add(finding.wave.times.len() as u64)
            .is_none()
        {
            return Err(File::refusal(path, "its cycles are out of range"));
        }

        let waveform = finding
            .waveform
            .as_ref()
            .map(|waveform| path.with_file_name("").join(waveform));
        Ok(Self {
            waveform,
            path: Some(path.to_owned()),
            ..finding
        })
    }

    /// The stored failures that a JSON report names.
    pub fn stored_in(report: &Value) -> Vec<Self> {
        let read = |property: &Value| {
            let finding = Self::read(property["stored"].as_str()?.as_ref());
            let finding = finding
                .inspect_err(|error| print_warnings(std::slice::from_ref(error)))
                .ok()?;
            Some(Self {
                name: document::title(property),
                ..finding
            })
        };
        document::list(report, "properties")
            .iter()
            .filter_map(read)
            .collect()
    }

    /// The leads, and last the command that reopens the failure.
    pub(super) fn all_leads(&self) -> impl Iterator<Item = (String, String)> {
        let show = |path: &PathBuf| {
            command_line([
                "rtlmon".to_owned(),
                "show".to_owned(),
                path.display().to_string(),
            ])
        };
        self.leads.iter().cloned().chain(
            self.path
                .as_ref()
                .map(|path| ("show".to_owned(), show(path))),
        )
    }

    pub fn text(&self) -> String {
        let mut lines = self.lines.clone();
        let drawn = self
            .failure
            .map(|failure| wave::draw(&self.wave, &failure))
            .unwrap_or_default();
        lines.extend(
            (!drawn.is_empty())
                .then(String::new)
                .into_iter()
                .chain(drawn),
        );
        lines.extend(
            self.events
                .iter()
                .map(|(line, label)| format!("  line {line}: \"{label}\"")),
        );
        lines.extend(
            self.all_leads()
                .map(|(heading, text)| format!("{:<10} {text}", heading + ":")),
        );

        let body = lines
            .iter()
            .map(|line| format!("  {line}").trim_end().to_owned() + "\n")
            .join("");
        let age = if self.is_earlier {
            ", in an earlier run and not in the latest"
        } else {
            ""
        };
        printable(&format!(
            "{} failed ({}){age}\n{body}",
            self.name, self.source
        ))
    }
}
