//! Repair tables: which assignments may be replaced, and by what.
//!
//! A table becomes a selector at each site and one learner in the top. The moves of all sites are numbered together,
//! and move 0 is the design as written.

use std::path::Path;

use itertools::Itertools;
use rtlmon_frontend::ast::Extent;
use rtlmon_frontend::{Elaborator, Expr, Formula, Place, Result, ScopeId, Snippet, Syntax, TomlFile};
use serde::Deserialize;
use toml::Spanned;

/// With more, a draw would need more than the random source's 32 bits.
const MAX_MOVES: usize = 2_048;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub enum Strategy {
    #[default]
    Rwm,
    Uniform,
    /// The first move, in the table's order, that passes the round.
    Greedy,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct TableFile {
    #[serde(rename = "version")]
    _version: Option<i64>,
    beta: Option<Spanned<f64>>,
    round: RoundEntry,
    site: Spanned<Vec<SiteEntry>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct RoundEntry {
    start: Spanned<Formula>,
    within: Spanned<Formula>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct SiteEntry {
    module: Spanned<String>,
    target: Spanned<Formula>,
    when: Option<Spanned<Formula>>,
    moves: Vec<Spanned<Formula>>,
}

struct ParsedSite {
    module: (String, Place),
    target: Snippet,
    when: Option<Snippet>,
    moves: Vec<Snippet>,
}

/// A table that is read, but not yet tied to a design.
pub struct RepairTable {
    beta_shift: u32,
    start: Snippet,
    within: Snippet,
    sites: Vec<ParsedSite>,
}

pub(crate) struct Site {
    pub instances: Vec<ScopeId>,
    statement: Option<Extent>,
    assignment: Extent,
    value: Extent,
    /// Each move's number and text.
    moves: Vec<(usize, String)>,
}

pub struct Repair {
    pub(crate) sites: Vec<Site>,
    beta_shift: u32,
    pub strategy: Strategy,
    /// Each move as the assignment that it makes, with where that stands.
    pub moves: Vec<(String, Place)>,
    /// A round ends with each cycle on which this rises.
    pub round_start: Expr,
    /// The most cycles that a round may take.
    pub round_bound: u64,
}

impl RepairTable {
    pub fn read(path: &Path, syntax: &mut Syntax) -> Result<Self> {
        let (file, table): (_, TableFile) = TomlFile::read(path)?;
        let beta_shift = table.beta.as_ref().map_or(Ok(1), |beta| {
            let shift = (1..=8).find(|&shift| *beta.get_ref() == 0.5f64.powi(shift as i32));
            shift.ok_or_else(|| file.place(beta).error("beta must be a power of a half, from 0.5 down to 0.00390625"))
        })?;
        let count: usize = table.site.get_ref().iter().map(|site| site.moves.len()).sum();
        if !(1..MAX_MOVES).contains(&count) {
            return Err(file.place(&table.site).error(format!("a table needs from 1 to {} moves", MAX_MOVES - 1)));
        }
        let site = |site: &'_ SiteEntry| {
            Ok(ParsedSite {
                module: (site.module.get_ref().clone(), file.place(&site.module)),
                target: file.snippet(syntax, &site.target)?,
                when: site.when.as_ref().map(|when| file.snippet(syntax, when)).transpose()?,
                moves: site.moves.iter().map(|formula| file.snippet(syntax, formula)).try_collect()?,
            })
        };
        let sites = table.site.get_ref().iter().map(site).collect::<Result<_>>()?;
        Ok(Self {
            beta_shift,
            start: file.snippet(syntax, &table.round.start)?,
            within: file.snippet(syntax, &table.round.within)?,
            sites,
        })
    }

    /// The modules that hold the sites, which must be elaborated.
    pub fn modules(&self) -> Vec<&str> {
        self.sites.iter().map(|site| site.module.0.as_str()).collect()
    }

    pub fn resolve(&self, elaborator: &mut Elaborator, strategy: Strategy) -> Result<Repair> {
        let syntax = elaborator.design().syntax;
        let (mut sites, mut moves) = (Vec::<Site>::new(), Vec::new());
        for site in &self.sites {
            let found = elaborator.locate((&site.module.0, &site.module.1), site.target, site.when, &site.moves)?;
            if sites.iter().any(|earlier| earlier.assignment == found.assignment) {
                return Err(site
                    .module
                    .1
                    .error("an earlier site names the same assignment")
                    .help("list all its moves in one site"));
            }
            let (place, left) =
                (syntax.place(found.assignment), syntax.text(Extent { end: found.value.at.start, ..found.assignment }));
            if moves.is_empty() {
                moves.push(("the design as written".to_owned(), place.clone()));
            }
            let texts = site.moves.iter().map(|&replacement| syntax.text(syntax.expr(replacement).at));
            let numbered = (moves.len()..).zip(texts).collect_vec();
            moves.extend(numbered.iter().map(|(_, text)| (format!("{left} {text}"), place.clone())));
            let instances =
                found.scopes.iter().map(|&(scope, _)| elaborator.design().instance_of(scope).0).unique().collect();
            sites.push(Site {
                instances,
                statement: found.statement,
                assignment: found.assignment,
                value: found.value.at,
                moves: numbered,
            });
        }
        let bound = elaborator.constant(self.within, None)?.0.to_u64().filter(|&bound| bound > 0);
        let round_bound =
            bound.ok_or_else(|| syntax.error(syntax.expr(self.within).at, "a round must take at least one cycle"))?;
        Ok(Repair {
            sites,
            beta_shift: self.beta_shift,
            strategy,
            moves,
            round_start: elaborator.condition_at_top(self.start)?,
            round_bound,
        })
    }
}

impl Site {
    /// What to replace, and the text that picks a move by `selector`. Each move stays an assignment of its own where it
    /// can, so that it has the width and sign that it would have in the source.
    pub fn selector(&self, selector: &str, width: u32, syntax: &Syntax) -> (Extent, String) {
        let (left, original) =
            (syntax.text(Extent { end: self.value.start, ..self.assignment }), syntax.text(self.value));
        let Some(statement) = self.statement else {
            let choices = self
                .moves
                .iter()
                .map(|(number, text)| format!("\n      {selector} == {width}'d{number} ? ({text} ) :"));
            return (self.value, format!("{}\n      ({original} )", choices.format("")));
        };
        let arms = self.moves.iter().map(|(number, text)| format!("\n        {width}'d{number}: {left} {text};"));
        (statement, format!("case ({selector}){}\n        default: {left} {original};\n      endcase", arms.format("")))
    }
}

impl Repair {
    pub fn move_width(&self) -> u32 {
        (self.moves.len() - 1).ilog2() + 1
    }

    /// The learner's ports on the top, by role: whether each is an input, and its width.
    fn roles(&self) -> [(&'static str, bool, u32); 8] {
        let (count, width) = (self.moves.len() as u32, self.move_width());
        [
            ("clk", true, 1),
            ("score", true, 1),
            ("losses", true, count),
            ("entropy", true, 32),
            ("try_move", true, 1),
            ("trial", true, width),
            ("busy", false, 1),
            ("move", false, width),
        ]
    }

    /// The top's port for one of the learner's.
    pub fn port(role: &str) -> String {
        format!("rtlmon_repair_{role}")
    }

    pub(crate) fn ports(&self) -> Vec<(bool, u32, String)> {
        self.roles().into_iter().map(|(role, is_input, width)| (is_input, width, Self::port(role))).collect()
    }

    pub(crate) fn learner_instance(&self) -> String {
        let connections = self.roles().map(|(role, ..)| format!("\n      .{role}({}),", Self::port(role))).concat();
        format!(
            "\n\n  rtlmon_learner #(.MOVES({}), .MOVE_W({}), .STRATEGY({}), .BETA_SHIFT({})) u_rtlmon_learner ({connections}\n      .in_force(rtlmon_move)\n  );",
            self.moves.len(),
            self.move_width(),
            self.strategy as u8,
            self.beta_shift
        )
    }
}
