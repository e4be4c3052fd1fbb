//! A repair table that is tied to a design: its sites, its moves, and how one is chosen.

use itertools::Itertools;
use rtlmon_frontend::{AssertionId, Design, Expr, Kind, is_among};
use rtlmon_support::{Place, Result};

use super::shadow::Shadow;
use super::shadow_core::Core;
use super::site::Site;
use crate::verilog::index_width;

/// With more, a draw would need more than the random source's 32 bits.
pub(super) const MAX_MOVES: usize = 2_048;

/// In the order of the learner's `strategy` input.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Default)]
pub enum Strategy {
    #[default]
    Rwm,
    Uniform,
    /// The first move, in the table's order, that passes the round.
    Greedy,
}

/// How a move is chosen after a failure.
#[derive(Debug, Clone)]
pub struct Learning {
    pub strategy: Strategy,
    /// A loss multiplies a weight by a half to this power.
    pub beta_shift: u32,
    /// Whether the random strategies leave out the moves that failed the round.
    pub draws_from_passing: bool,
    /// Whether a failed round is replayed under every move, or only counts against the one in
    /// force.
    pub scores_all: bool,
    /// For each move, how many times its weight has been halved at the start.
    pub penalties: Vec<u32>,
}

/// The sites that a move changes, each with its choice.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Move(pub Vec<(usize, usize)>);

/// The expressions are of one bit, in the top.
pub struct Round {
    /// A round ends with each cycle on which this rises.
    pub start: Expr,
    /// The cycles on which this holds, and `start` does not, count towards the bound.
    pub counts: Expr,
    pub bound: u64,
}

/// Two signals that should agree.
pub struct Pair {
    /// The text and the bits of Spec's side, and of Impl's.
    pub sides: [(String, Vec<Expr>); 2],
    /// They are compared on the cycles on which this holds.
    pub when: Expr,
}

pub struct Repair {
    pub sites: Vec<Site>,
    /// Move 0 is the design as written.
    pub moves: Vec<Move>,
    pub learning: Learning,
    pub round: Round,
    pub pairs: Vec<Pair>,
    /// How far before a failure its cause may lie, if that is nearer than the round's start.
    pub look_back: Option<u64>,
    /// The patterns of the assertions that define a failure. All do if there is none.
    pub(super) properties: Vec<(String, Place)>,
    pub(crate) shadow: Option<Shadow>,
}

/// Who chooses the move in an attached design.
#[derive(Clone, Copy)]
pub enum Chooser<'c> {
    /// The input [`Repair::MOVE_PORT`].
    Host,
    /// A learner in the top. It replays rounds in a shadow if it has the core of one.
    Chip(Option<&'c Core>),
}

impl Move {
    pub fn choice(&self, site: usize) -> usize {
        self.0
            .iter()
            .find(|change| change.0 == site)
            .map_or(0, |change| change.1)
    }
}

impl Learning {
    /// The move in force at power-up.
    pub fn first_move(&self) -> usize {
        self.penalties.iter().position_min().unwrap_or(0)
    }

    /// The parameters of `rtlmon_learner`.
    pub fn parameters(&self) -> Vec<(&'static str, String)> {
        let count = self.penalties.len();
        let mut parameters = vec![
            ("MOVES", count.to_string()),
            ("BETA_SHIFT", self.beta_shift.to_string()),
        ];

        if self.penalties.iter().any(|&penalty| penalty > 0) {
            let digits = self
                .penalties
                .iter()
                .rev()
                .map(|penalty| format!("{penalty:02x}"))
                .join("");
            parameters.push(("PENALTIES", format!("{}'h{digits}", 8 * count)));
            parameters.push(("FIRST_MOVE", self.first_move().to_string()));
        }

        parameters
    }
}

impl Repair {
    /// The move in force: an input for a host, and otherwise an output.
    pub const MOVE_PORT: &str = "rtlmon_move";
    /// For a host, if some site has an invariant: a bit for each move that would break one on this
    /// cycle.
    pub const STEERED_PORT: &str = "rtlmon_steered";

    pub(crate) fn move_width(&self) -> u32 {
        index_width(self.moves.len())
    }

    pub(crate) fn has_lockstep(&self) -> bool {
        self.sites.iter().any(|site| site.invariant.is_some())
    }

    /// Whether the hardware replays rounds, for which it needs a [`Core`].
    pub fn needs_shadow(&self) -> bool {
        self.shadow.is_some() && self.learning.scores_all
    }

    /// A move as the assignments that it makes.
    pub fn describe(&self, number: usize) -> String {
        match &self.moves[number].0[..] {
            [] => "the design as written".to_owned(),
            changes => changes
                .iter()
                .map(|&(site, choice)| self.sites[site].describe(choice))
                .join(" and "),
        }
    }

    /// The assertions that define a failure.
    pub fn judged(&self, design: &Design) -> Result<Vec<AssertionId>> {
        let checked = || {
            design
                .assertions
                .iter_enumerated()
                .filter(|(_, assertion)| assertion.kind == Kind::Assert)
        };

        for (pattern, place) in &self.properties {
            if checked()
                .all(|(_, assertion)| !is_among(std::slice::from_ref(pattern), &assertion.name))
            {
                let labels = checked().map(|(_, assertion)| &assertion.label);
                return Err(place
                    .error(format!("no assertion is named `{pattern}`"))
                    .suggest(pattern, labels));
            }
        }

        let patterns = self
            .properties
            .iter()
            .map(|property| property.0.clone())
            .collect_vec();

        // A look-ahead monitor tells of the same failure as its assertion.
        let is_named = |name: &str| {
            is_among(&patterns, name)
                || name
                    .strip_suffix("_ahead")
                    .is_some_and(|name| is_among(&patterns, name))
        };
        let named =
            checked().filter(|(_, assertion)| patterns.is_empty() || is_named(&assertion.name));
        Ok(named.map(|(index, _)| index).collect())
    }
}
