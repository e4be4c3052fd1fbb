//! A repair table, as it is written.

use std::num::NonZeroU64;

use rtlmon_frontend::{Elaborator, Snippet, Syntax, TomlExpr, TomlFile};
use rtlmon_support::Result;
use serde::Deserialize;
use serde::de::{Deserializer, IntoDeserializer};
use toml::Spanned;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct TableFile {
    #[serde(rename = "version")]
    _version: Option<i64>,
    pub beta: Option<Spanned<f64>>,
    #[serde(default)]
    pub draw: Draw,
    #[serde(default)]
    pub properties: Vec<Spanned<String>>,
    pub round: RoundEntry,
    #[serde(default)]
    pub faults: Faults,
    pub site: Spanned<Vec<SiteEntry>>,
    #[serde(default)]
    pub pair: Vec<PairEntry>,
    pub shadow: Option<ShadowEntry>,
}

#[derive(Deserialize, Default, PartialEq)]
#[serde(rename_all = "lowercase")]
pub(super) enum Draw {
    #[default]
    All,
    Passing,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct RoundEntry {
    pub start: Spanned<TomlExpr>,
    pub within: Spanned<TomlExpr>,
    pub counts: Option<Spanned<TomlExpr>>,
}

#[derive(Deserialize, Default)]
#[serde(deny_unknown_fields)]
pub(super) struct Faults {
    pub n_steps: Option<Spanned<TomlExpr>>,
    pub n_move: Option<NonZeroU64>,
    pub n_err: Option<Spanned<NonZeroU64>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct SiteEntry {
    pub module: Spanned<String>,
    pub target: Spanned<TomlExpr>,
    pub when: Option<Spanned<TomlExpr>>,
    pub line: Option<usize>,
    pub moves: Spanned<Vec<Spanned<MoveEntry>>>,
    pub invariant: Option<Spanned<TomlExpr>>,
}

pub(super) enum MoveEntry {
    Listed(TomlExpr),
    Generated(Generator),
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Generator {
    pub generate: Generated,
    pub of: Option<String>,
    pub min: Option<TomlExpr>,
    pub max: Option<TomlExpr>,
}

#[derive(Deserialize, Clone, Copy, PartialEq)]
#[serde(rename_all = "lowercase")]
pub(super) enum Generated {
    Constants,
    Increment,
    Decrement,
    Hold,
}

/// An untagged enum would lose the name of a misspelt key.
impl<'de> Deserialize<'de> for MoveEntry {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let entry = match toml::Value::deserialize(deserializer)? {
            toml::Value::Table(table) => {
                Generator::deserialize(table.into_deserializer()).map(Self::Generated)
            }
            other => TomlExpr::deserialize(other).map(Self::Listed),
        };
        entry.map_err(|error| serde::de::Error::custom(error.message()))
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct PairEntry {
    pub spec: Spanned<TomlExpr>,
    #[serde(rename = "impl")]
    pub implementation: Spanned<TomlExpr>,
    pub when: Option<Spanned<TomlExpr>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct ShadowEntry {
    pub instance: Spanned<String>,
    pub cycles: Option<Spanned<TomlExpr>>,
    pub answer: Option<AnswerEntry>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct AnswerEntry {
    pub port: Spanned<String>,
    pub when: Spanned<TomlExpr>,
    pub expected: Spanned<TomlExpr>,
}

pub(super) fn optional(
    file: &TomlFile,
    syntax: &mut Syntax,
    formula: &Option<Spanned<TomlExpr>>,
) -> Result<Option<Snippet>> {
    formula
        .as_ref()
        .map(|formula| file.snippet(syntax, formula))
        .transpose()
}

/// A constant of the top that counts cycles.
pub(super) fn cycles(elaborator: &mut Elaborator, snippet: Snippet) -> Result<u64> {
    let syntax = elaborator.design().syntax;
    let (value, signed) = elaborator.constant(snippet, None)?;
    let count = u64::try_from(value.to_int(signed))
        .ok()
        .filter(|count| (1..1 << 31).contains(count));
    count.ok_or_else(|| {
        syntax.error(
            syntax.expr(snippet).at,
            "this must be from 1 to 2,147,483,647 cycles",
        )
    })
}
