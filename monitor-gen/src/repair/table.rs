//! From a table's file to a [`Repair`]: its expressions are parsed before elaboration, and tied to
//! the design after.

use std::path::Path;

use itertools::Itertools;
use rtlmon_frontend::{Elaborator, Expr, Snippet, Syntax, TomlFile};
use rtlmon_support::Result;

use super::file::{Draw, TableFile, cycles, optional};
use super::moves::{Learning, MAX_MOVES, Move, Pair, Repair, Round, Strategy};
use super::parsed_site::ParsedSite;
use super::shadow::{ParsedShadow, Shadow};
use super::site::Site;

/// A table that is read, but not yet tied to a design.
pub struct RepairTable {
    file: TomlFile,
    contents: TableFile,
    beta_shift: u32,
    round: [Snippet; 2],
    counts: Option<Snippet>,
    n_steps: Option<Snippet>,
    sites: Vec<ParsedSite>,
    pairs: Vec<([Snippet; 2], Option<Snippet>)>,
    shadow: Option<ParsedShadow>,
}

/// Every way to change at most `most` sites, those with fewer changes first. It stops just past the
/// limit.
fn combinations(sites: &[Site], most: usize) -> Vec<Move> {
    let changed =
        (1..=most.min(sites.len())).flat_map(|count| (0..sites.len()).combinations(count));
    let choices = |site: usize| (1..sites[site].values.len()).map(move |choice| (site, choice));
    let moves = changed
        .flat_map(|changed| changed.into_iter().map(choices).multi_cartesian_product())
        .map(Move);
    std::iter::once(Move::default())
        .chain(moves)
        .take(MAX_MOVES + 1)
        .collect()
}

impl RepairTable {
    pub fn read(path: &Path, syntax: &mut Syntax) -> Result<Self> {
        let (file, contents): (_, TableFile) = TomlFile::read(path)?;
        let beta_shift = contents.beta.as_ref().map_or(Ok(1), |beta| {
            let shift = (1..=8).find(|&shift| *beta.get_ref() == 0.5f64.powi(shift as i32));
            shift.ok_or_else(|| {
                file.place(beta)
                    .error("beta must be a power of a half, from 0.5 down to 0.00390625")
            })
        })?;
        if !(1..MAX_MOVES).contains(&contents.site.get_ref().len()) {
            return Err(file
                .place(&contents.site)
                .error(format!("a table needs from 1 to {} sites", MAX_MOVES - 1)));
        }

        let mut pairs = Vec::new();
        for pair in &contents.pair {
            let sides = [
                file.snippet(syntax, &pair.spec)?,
                file.snippet(syntax, &pair.implementation)?,
            ];
            pairs.push((sides, optional(&file, syntax, &pair.when)?));
        }

        Ok(Self {
            beta_shift,
            round: [
                file.snippet(syntax, &contents.round.start)?,
                file.snippet(syntax, &contents.round.within)?,
            ],
            counts: optional(&file, syntax, &contents.round.counts)?,
            n_steps: optional(&file, syntax, &contents.faults.n_steps)?,
            sites: contents
                .site
                .get_ref()
                .iter()
                .map(|site| ParsedSite::new(&file, site, syntax))
                .try_collect()?,
            pairs,
            shadow: contents
                .shadow
                .as_ref()
                .map(|entry| ParsedShadow::new(&file, entry, syntax))
                .transpose()?,
            file,
            contents,
        })
    }

    /// The modules that hold the sites, which must be elaborated.
    pub fn modules(&self) -> Vec<&str> {
        self.sites
            .iter()
            .map(|site| site.module.0.as_str())
            .collect()
    }

    fn resolve_sites(&self, elaborator: &mut Elaborator) -> Result<Vec<Site>> {
        let mut sites = Vec::<Site>::new();
        for parsed in &self.sites {
            let site = parsed.resolve(elaborator)?;
            let place = &parsed.module.1;
            if sites.iter().any(|earlier| earlier.value == site.value) {
                return Err(place
                    .error("an earlier site names the same assignment")
                    .help("list all its moves in one site"));
            }
            if site.values.len() == 1 {
                return Err(place.error("this site's only move is what is written there already"));
            }
            sites.push(site);
        }

        let repeats = sites.iter().map(|site| site.left.clone()).counts();
        sites
            .iter_mut()
            .for_each(|site| site.is_ambiguous = repeats[&site.left] > 1);
        Ok(sites)
    }

    fn moves(&self, sites: &[Site]) -> Result<Vec<Move>> {
        let Self { file, contents, .. } = self;
        let n_err = contents.faults.n_err.as_ref();
        let moves = combinations(
            sites,
            n_err.map_or(1, |count| count.get_ref().get() as usize),
        );

        if moves.len() > MAX_MOVES {
            let place = n_err.map_or(file.place(&contents.site), |count| file.place(count));
            return Err(place
                .error(format!(
                    "the table gives more than the limit of {MAX_MOVES} moves"
                ))
                .help("list fewer moves, or lower `n_err`"));
        }

        Ok(moves)
    }

    fn round_and_pairs(&self, elaborator: &mut Elaborator) -> Result<(Round, Vec<Pair>)> {
        let mut condition = |snippet: Option<Snippet>| {
            snippet.map_or(Ok(Expr::TRUE), |snippet| {
                elaborator.condition_at_top(snippet)
            })
        };
        let start = condition(Some(self.round[0]))?;
        let counts = condition(self.counts)?;
        let conditions: Vec<Expr> = self
            .pairs
            .iter()
            .map(|pair| condition(pair.1))
            .try_collect()?;

        let pairs = self
            .pairs
            .iter()
            .zip(conditions)
            .map(|(pair, when)| resolve_pair(elaborator, pair.0, when))
            .try_collect()?;

        let round = Round {
            start,
            counts,
            bound: cycles(elaborator, self.round[1])?,
        };
        Ok((round, pairs))
    }

    pub fn resolve(&self, elaborator: &mut Elaborator) -> Result<Repair> {
        let file = &self.file;
        let contents = &self.contents;
        let sites = self.resolve_sites(elaborator)?;
        let moves = self.moves(&sites)?;

        let (round, pairs) = self.round_and_pairs(elaborator)?;

        // A chain of error moves may begin anywhere in the round.
        let is_single = contents.faults.n_move.is_none_or(|count| count.get() == 1);
        let look_back = self
            .n_steps
            .map(|steps| cycles(elaborator, steps))
            .transpose()?
            .filter(|_| is_single);
        let shadow = self
            .shadow
            .as_ref()
            .map(|parsed| Shadow::new(parsed, elaborator, &sites, round.bound))
            .transpose()?;
        elaborator.fix_parameters(shadow.is_some())?;

        let learning = Learning {
            strategy: Strategy::Rwm,
            beta_shift: self.beta_shift,
            draws_from_passing: contents.draw == Draw::Passing,
            scores_all: true,
            penalties: vec![0; moves.len()],
        };

        let properties = contents
            .properties
            .iter()
            .map(|name| (name.get_ref().clone(), file.place(name)))
            .collect();

        Ok(Repair {
            sites,
            moves,
            learning,
            round,
            pairs,
            look_back,
            properties,
            shadow,
        })
    }
}

fn resolve_pair(elaborator: &mut Elaborator, sides: [Snippet; 2], when: Expr) -> Result<Pair> {
    let syntax = elaborator.design().syntax;
    let spec = elaborator.probe(sides[0])?;
    let other = elaborator.probe(sides[1])?;
    if spec.ty.width != other.ty.width {
        let message = format!(
            "this has {} bits, but `{}` has {}",
            other.ty.width, spec.text, spec.ty.width
        );
        return Err(syntax.error(syntax.expr(sides[1]).at, message));
    }
    Ok(Pair {
        sides: [spec, other].map(|side| (side.text, elaborator.bits_of(side.expr))),
        when,
    })
}
