//! From a table's file to a [`Repair`]: its expressions are parsed before elaboration, and tied to
//! the design after.

use std::path::Path;

use itertools::Itertools;
use rtlmon_frontend::{Choice, Elaborator, Expr, Formula, Located, Snippet, Syntax, TomlFile};
use rtlmon_support::{Place, Result};
use toml::Spanned;

use super::file::{Draw, Generated, Generator, MoveEntry, SiteEntry, TableFile};
use super::shadow::{ParsedShadow, Shadow};
use super::{Learning, MAX_MOVES, Move, Pair, Repair, Round, Site, Strategy};

enum ParsedMove {
    Expression(Snippet),
    /// The target's next value from its own, which only a register has.
    OfTarget(Snippet),
    Constants {
        bounds: [Option<Snippet>; 2],
        place: Place,
    },
}

struct ParsedSite {
    module: (String, Place),
    target: Snippet,
    choice: Choice,
    moves: Vec<ParsedMove>,
    invariant: Option<Snippet>,
}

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

pub(super) fn optional(
    file: &TomlFile,
    syntax: &mut Syntax,
    formula: &Option<Spanned<Formula>>,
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

fn generated(
    generator: &Generator,
    target: &str,
    place: Place,
    syntax: &mut Syntax,
) -> Result<ParsedMove> {
    let Generator {
        generate,
        of,
        min,
        max,
    } = generator;
    if *generate == Generated::Constants {
        if of.is_some() {
            return Err(place.error("constants take `min` and `max`, not `of`"));
        }
        let [min, max] = [min, max].map(|bound| {
            bound
                .as_ref()
                .map(|bound| syntax.snippet(&bound.text(), &place))
                .transpose()
        });
        return Ok(ParsedMove::Constants {
            bounds: [min?, max?],
            place,
        });
    }

    if min.is_some() || max.is_some() {
        return Err(place.error("only constants take `min` and `max`"));
    }

    let step = match generate {
        Generated::Increment => " + 1'b1",
        Generated::Decrement => " - 1'b1",
        _ => "",
    };

    let base = of.as_deref().unwrap_or(target).trim();
    let is_primary = base
        .chars()
        .all(|c| rtlmon_frontend::lexer::is_name_char(c) || "[].".contains(c));
    let text = if is_primary {
        format!("{base}{step}")
    } else {
        format!("({base}){step}")
    };

    syntax.snippet(&text, &place).map(if of.is_some() {
        ParsedMove::Expression
    } else {
        ParsedMove::OfTarget
    })
}

impl ParsedSite {
    fn new(file: &TomlFile, entry: &SiteEntry, syntax: &mut Syntax) -> Result<Self> {
        if entry.moves.get_ref().is_empty() {
            return Err(file
                .place(&entry.moves)
                .error("a site needs at least one move"));
        }

        let parse = |written: &Spanned<MoveEntry>| match written.get_ref() {
            MoveEntry::Listed(formula) => syntax
                .snippet(&formula.text(), &file.place(written))
                .map(ParsedMove::Expression),
            MoveEntry::Generated(generator) => generated(
                generator,
                &entry.target.get_ref().text(),
                file.place(written),
                syntax,
            ),
        };

        Ok(Self {
            moves: entry.moves.get_ref().iter().map(parse).try_collect()?,
            module: (entry.module.get_ref().clone(), file.place(&entry.module)),
            target: file.snippet(syntax, &entry.target)?,
            choice: Choice {
                when: optional(file, syntax, &entry.when)?,
                line: entry.line,
            },
            invariant: optional(file, syntax, &entry.invariant)?,
        })
    }

    fn resolve(&self, elaborator: &mut Elaborator) -> Result<Site> {
        let syntax = elaborator.design().syntax;
        let expressions = self.moves.iter().filter_map(|parsed| match *parsed {
            ParsedMove::Expression(snippet) | ParsedMove::OfTarget(snippet) => Some(snippet),
            ParsedMove::Constants { .. } => None,
        });
        let found = elaborator.locate(
            (&self.module.0, &self.module.1),
            self.target,
            self.choice,
            &expressions.collect_vec(),
        )?;

        let mut values = vec![syntax.text(found.value.at)];
        for parsed in &self.moves {
            match *parsed {
                ParsedMove::OfTarget(snippet) if found.is_blocking || found.statement.is_none() => {
                    let error = syntax.error(
                        syntax.expr(snippet).at,
                        "the target is no register, so this would read its own result",
                    );
                    return Err(error.help("name the register with `of = \"...\"`"));
                }
                ParsedMove::Expression(snippet) | ParsedMove::OfTarget(snippet) => {
                    values.push(syntax.text(syntax.expr(snippet).at))
                }
                ParsedMove::Constants { bounds, ref place } => {
                    values.extend(constants(elaborator, &found, bounds, place)?)
                }
            }
        }

        self.invariant
            .iter()
            .try_for_each(|&invariant| elaborator.check_beside(&found, invariant))?;
        let [when, invariant] = [self.choice.when, self.invariant]
            .map(|snippet| snippet.map(|snippet| syntax.expr(snippet).at));
        Site::new(
            elaborator.design(),
            &found,
            values.into_iter().unique().collect(),
            when,
            invariant,
        )
    }
}

/// The values from `min` to `max`, which are the ends of the target's range unless they are given.
fn constants(
    elaborator: &mut Elaborator,
    found: &Located,
    bounds: [Option<Snippet>; 2],
    place: &Place,
) -> Result<Vec<String>> {
    let ty = found
        .scopes
        .iter()
        .map(|scope| &scope.1)
        .min_by_key(|ty| ty.width)
        .expect("a site has a scope");
    let width = ty.width;
    let mut ends = [0, (1i128 << ty.width.min(100)) - 1];
    ends = ends.map(|end| end - if ty.signed { (ends[1] + 1) / 2 } else { 0 });

    let range = ends[0]..=ends[1];
    for (end, bound) in ends
        .iter_mut()
        .zip(bounds)
        .filter_map(|(end, bound)| Some((end, bound?)))
    {
        let (value, signed) = elaborator.constant(bound, None)?;
        let number = i128::try_from(value.to_int(signed))
            .ok()
            .filter(|number| range.contains(number));
        *end = number.ok_or_else(|| {
            place.error(format!(
                "{} does not fit in the target's {width} bits",
                value.to_int(signed)
            ))
        })?;
    }

    let [min, max] = ends;
    let is_wanted = |value: &rtlmon_frontend::Value| {
        i128::try_from(value.to_int(ty.signed)).is_ok_and(|number| (min..=max).contains(&number))
    };
    let values = match &found.members {
        Some(members) => members
            .iter()
            .filter(|member| is_wanted(&member.1))
            .map(|member| member.0.to_string())
            .collect_vec(),
        None if max - min >= MAX_MOVES as i128 => {
            return Err(place
                .error(format!(
                    "these are more constants than the limit of {MAX_MOVES} moves"
                ))
                .help("narrow them with `min` and `max`"));
        }
        // An unsized number has 32 bits.
        None => (min..=max)
            .map(|number| {
                i32::try_from(number).map_or_else(
                    |_| {
                        format!(
                            "{}{width}'d{}",
                            if number < 0 { "-" } else { "" },
                            number.abs()
                        )
                    },
                    |small| small.to_string(),
                )
            })
            .collect(),
    };
    if values.is_empty() {
        return Err(place
            .error("this gives no constant that the module can name")
            .help("list the moves one by one"));
    }
    Ok(values)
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

    pub fn resolve(&self, elaborator: &mut Elaborator) -> Result<Repair> {
        let file = &self.file;
        let contents = &self.contents;
        let sites = self.resolve_sites(elaborator)?;
        let n_err = contents.faults.n_err.as_ref();
        let moves = combinations(
            &sites,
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
