//! `bench.toml`, as it is written.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use rtlmon_frontend::{Formula, Snippet, Sources, StatedClocking, Syntax, TomlFile, parse_time};
use rtlmon_support::{Place, Result, SourceFile};
use serde::Deserialize;
use toml::Spanned;

const MAX_SWEEP: usize = 1_024;

/// A constant, or a range to draw from.
#[derive(Debug, Deserialize)]
#[serde(
    untagged,
    deny_unknown_fields,
    expecting = "expected a number, an expression in quotes, { min = ..., max = ... }, { chance = \
                 ... } or { one_of = [...], weights = [...] }"
)]
pub(crate) enum Amount {
    Exactly(Formula),
    Between {
        min: Formula,
        max: Formula,
    },
    /// 1 with this chance, and otherwise 0.
    Sometimes {
        chance: f64,
    },
    OneOf {
        one_of: Vec<Formula>,
        weights: Option<Vec<u32>>,
    },
}

impl Amount {
    pub fn formulas(&self) -> Vec<&Formula> {
        match self {
            Amount::Exactly(formula) => vec![formula],
            Amount::Between { min, max } => vec![min, max],
            Amount::Sometimes { .. } => Vec::new(),
            Amount::OneOf { one_of, .. } => one_of.iter().collect(),
        }
    }
}

pub(crate) type Drives = BTreeMap<Spanned<String>, Spanned<Amount>>;

#[derive(Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub(crate) struct Contents {
    #[serde(rename = "version")]
    _version: Option<i64>,
    sources: Vec<Spanned<String>>,
    file_lists: Vec<Spanned<String>>,
    include_dirs: Vec<String>,
    top: Option<String>,
    defines: BTreeMap<String, Formula>,
    parameters: BTreeMap<String, Formula>,
    plusargs: Vec<String>,
    skip: Vec<String>,
    assume: Vec<String>,
    repair: Option<Spanned<String>>,
    pub dpi: Vec<Spanned<String>>,
    pub memory_files: Vec<Spanned<String>>,
    pub verilator_flags: Vec<String>,
    sweep: BTreeMap<String, Spanned<Vec<Formula>>>,
    pub reset_every: Option<std::num::NonZeroU32>,
    pub clock: Vec<ClockEntry>,
    pub reset: Vec<ResetEntry>,
    pub inputs: Drives,
    pub setup: Vec<SetupEntry>,
    pub stream: Vec<Spanned<StreamEntry>>,
    pub event: Vec<EventEntry>,
    pub environment: Vec<ProcessEntry>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct ProcessEntry {
    pub steps: Spanned<Vec<StepEntry>>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct StepEntry {
    pub name: Option<Spanned<String>>,
    #[serde(default)]
    pub drive: Drives,
    pub cycles: Option<Spanned<Delay>>,
    pub until: Option<Spanned<String>>,
    pub next: Option<Vec<Spanned<String>>>,
}

#[derive(Debug, Deserialize)]
#[serde(
    untagged,
    deny_unknown_fields,
    expecting = "expected cycles, a time in quotes, or { min = ..., max = ... }"
)]
pub(crate) enum Delay {
    Exactly(Formula),
    Between {
        min: Option<Formula>,
        max: Option<Formula>,
    },
}

impl Delay {
    pub fn bounds(&self) -> (Option<&Formula>, Option<&Formula>) {
        match self {
            Delay::Exactly(formula) => (Some(formula), Some(formula)),
            Delay::Between { min, max } => (min.as_ref(), max.as_ref()),
        }
    }
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct ClockEntry {
    pub port: Spanned<String>,
    pub period: Option<Spanned<String>>,
}

#[derive(Debug, Default, Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Level {
    #[default]
    High,
    Low,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct ResetEntry {
    pub port: Spanned<String>,
    pub active: Level,
    pub cycles: Option<u64>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct SetupEntry {
    pub repeat: Option<Spanned<Amount>>,
    #[serde(default)]
    pub drive: Drives,
    pub until: Option<Spanned<String>>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct StreamEntry {
    pub axis: Option<Spanned<String>>,
    pub valid: Option<Spanned<String>>,
    pub ready: Option<Spanned<String>>,
    pub data: Option<Spanned<String>>,
    pub last: Option<Spanned<String>>,
    pub keep: Option<Spanned<String>>,
    pub side: Option<Vec<Spanned<String>>>,
    pub pcap: Option<Spanned<String>>,
    pub length: Option<Spanned<Amount>>,
    pub gap: Option<Spanned<Amount>>,
    pub values: Option<Spanned<Amount>>,
    pub symbols: Option<Spanned<Amount>>,
    pub idle: Option<Spanned<f64>>,
    #[serde(default)]
    pub packet: Vec<PacketEntry>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct PacketEntry {
    pub weight: Option<u32>,
    pub repeat: Option<Spanned<Amount>>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct EventEntry {
    pub when: Spanned<Formula>,
    pub label: Spanned<String>,
}

/// The parts of a label: text, and at odd positions the expressions that stood in braces.
pub(crate) fn label_parts(label: &str) -> impl Iterator<Item = (bool, &str)> {
    [false, true]
        .into_iter()
        .cycle()
        .zip(label.split(['{', '}']))
}

pub struct Bench {
    pub(crate) file: TomlFile,
    pub(crate) contents: Contents,
    /// Each expression, by where its entry starts and its text.
    snippets: HashMap<(usize, String), Snippet>,
}

/// The bench that leaves everything to be inferred.
impl Default for Bench {
    fn default() -> Self {
        Self {
            file: TomlFile(SourceFile::new("", "")),
            contents: Contents::default(),
            snippets: HashMap::new(),
        }
    }
}

impl Bench {
    pub fn read(path: &Path) -> Result<Self> {
        let (file, contents) = TomlFile::read(path)?;
        Ok(Self {
            file,
            contents,
            snippets: HashMap::new(),
        })
    }

    pub(crate) fn existing(&self, path: &Spanned<String>) -> Result<PathBuf> {
        let resolved = self.file.0.sibling(path.get_ref());
        if resolved.is_file() {
            Ok(resolved)
        } else {
            Err(self
                .file
                .place(path)
                .error(format!("cannot find the file {}", resolved.display())))
        }
    }

    pub fn sources(&self) -> Result<Sources> {
        let contents = &self.contents;
        let pairs = |table: &BTreeMap<String, Formula>| {
            table
                .iter()
                .map(|(name, value)| (name.clone(), value.text()))
                .collect()
        };
        let mut sources = Sources {
            files: Vec::new(),
            include_dirs: contents
                .include_dirs
                .iter()
                .map(|directory| self.file.0.sibling(directory))
                .collect(),
            defines: pairs(&contents.defines),
            parameters: pairs(&contents.parameters),
            plusargs: contents
                .plusargs
                .iter()
                .map(|word| word.strip_prefix('+').unwrap_or(word).to_owned())
                .collect(),
            top: contents.top.clone(),
            skip: contents.skip.clone(),
            assume: contents.assume.clone(),
            period: match &contents.clock[..] {
                [only] => self.period(only)?,
                _ => None,
            },
            reads_reals: false,
            clocking: self.clocking(),
        };
        contents
            .file_lists
            .iter()
            .try_for_each(|list| sources.add_list(&self.existing(list)?))?;

        for path in &contents.sources {
            sources.files.push(self.existing(path)?);
        }
        Ok(sources)
    }

    pub(crate) fn clocking(&self) -> StatedClocking {
        let contents = &self.contents;
        let name = |port: &Spanned<String>| port.get_ref().into();
        let level = |reset: &ResetEntry| {
            rtlmon_frontend::Level::whole(name(&reset.port), reset.active == Level::High)
        };

        let steps = contents
            .environment
            .iter()
            .flat_map(|process| process.steps.get_ref());
        let streams = contents.stream.iter().map(Spanned::get_ref);
        let streamed = streams
            .flat_map(|stream| [&stream.valid, &stream.data, &stream.last, &stream.keep])
            .flatten();
        let data = contents
            .inputs
            .keys()
            .chain(steps.flat_map(|step| step.drive.keys()))
            .chain(streamed);

        StatedClocking {
            clocks: contents
                .clock
                .iter()
                .map(|clock| name(&clock.port))
                .collect(),
            resets: contents.reset.iter().map(level).collect(),
            data: data.map(name).collect(),
        }
    }

    /// In femtoseconds.
    pub(crate) fn period(&self, clock: &ClockEntry) -> Result<Option<u64>> {
        let parse = |written: &Spanned<String>| {
            let period = parse_time(written.get_ref())
                .filter(|period| (2_000..=3_600 * 10u64.pow(15)).contains(period));
            period.ok_or_else(|| {
                self.file
                    .place(written)
                    .error("a period must be a time from 2ps to an hour, such as \"10ns\"")
            })
        };
        clock.period.as_ref().map(parse).transpose()
    }

    /// Each combination of the swept parameters' values, the `fixed` ones aside. Without a sweep
    /// there is one, empty.
    pub fn sweep(&self, fixed: impl Fn(&str) -> bool) -> Result<Vec<Vec<(String, String)>>> {
        let swept = self.contents.sweep.iter().filter(|(name, _)| !fixed(name));
        let mut count = 1;
        for (_, values) in swept.clone() {
            count *= values.get_ref().len();
            if !(1..=MAX_SWEEP).contains(&count) {
                return Err(self.file.place(values).error(format!(
                    "a sweep must have from 1 to {MAX_SWEEP} combinations"
                )));
            }
        }

        let settings = swept.map(|(name, values)| {
            values
                .get_ref()
                .iter()
                .map(|value| (name.clone(), value.text()))
        });
        Ok(itertools::Itertools::multi_cartesian_product(settings).collect())
    }

    /// The longest reset that the bench states.
    pub fn reset_cycles(&self) -> Option<u64> {
        self.contents
            .reset
            .iter()
            .filter_map(|reset| reset.cycles)
            .max()
    }

    pub fn repair_table(&self) -> Result<Option<PathBuf>> {
        self.contents
            .repair
            .as_ref()
            .map(|path| self.existing(path))
            .transpose()
    }

    /// Parses the bench's expressions, which must happen before the design is elaborated.
    pub fn parse_expressions(&mut self, syntax: &mut Syntax) -> Result<()> {
        let contents = &self.contents;
        let in_setup = contents
            .setup
            .iter()
            .flat_map(|step| step.drive.values().chain(&step.repeat));

        let in_streams = contents
            .stream
            .iter()
            .map(Spanned::get_ref)
            .flat_map(|stream| {
                let own = [&stream.symbols, &stream.length, &stream.gap, &stream.values];
                stream
                    .packet
                    .iter()
                    .map(|packet| &packet.repeat)
                    .chain(own)
                    .flatten()
            });

        let mut written: Vec<(Place, String)> = Vec::new();
        let steps = contents
            .environment
            .iter()
            .flat_map(|process| process.steps.get_ref());
        for delay in steps.clone().filter_map(|step| step.cycles.as_ref()) {
            let (min, max) = delay.get_ref().bounds();
            written.extend(
                min.into_iter()
                    .chain(max)
                    .map(|bound| (self.file.place(delay), bound.text())),
            );
        }

        let in_steps = steps.flat_map(|step| step.drive.values());
        for amount in contents
            .inputs
            .values()
            .chain(in_setup)
            .chain(in_streams)
            .chain(in_steps)
        {
            written.extend(
                amount
                    .get_ref()
                    .formulas()
                    .into_iter()
                    .map(|bound| (self.file.place(amount), bound.text())),
            );
        }

        for event in &contents.event {
            written.push((self.file.place(&event.when), event.when.get_ref().text()));
            let values = label_parts(event.label.get_ref()).filter(|part| part.0);
            written
                .extend(values.map(|(_, text)| (self.file.place(&event.label), text.to_owned())));
        }
        for (place, text) in written {
            let snippet = syntax.snippet(&text, &place)?;
            self.snippets.insert((place.bytes.start, text), snippet);
        }
        Ok(())
    }

    pub(crate) fn snippet<T>(&self, entry: &Spanned<T>, text: &str) -> Snippet {
        self.snippets[&(entry.span().start, text.to_owned())]
    }
}
