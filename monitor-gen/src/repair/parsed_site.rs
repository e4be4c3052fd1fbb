//! One `[[site]]` of a table: finds its assignment, and spells out the moves that it generates.

use itertools::Itertools;
use rtlmon_frontend::{Choice, Elaborator, RepairSite, Snippet, Syntax, TomlFile, Type, Value};
use rtlmon_support::{Place, Result};
use toml::Spanned;

use super::file::{Generated, Generator, MoveEntry, SiteEntry, optional};
use super::moves::MAX_MOVES;
use super::site::Site;

enum ParsedMove {
    Expression(Snippet),
    /// The target's next value from its own, which only a register has.
    OfTarget(Snippet),
    Constants {
        bounds: [Option<Snippet>; 2],
        place: Place,
    },
}

pub(super) struct ParsedSite {
    pub module: (String, Place),
    target: Snippet,
    choice: Choice,
    moves: Vec<ParsedMove>,
    invariant: Option<Snippet>,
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
    pub fn new(file: &TomlFile, entry: &SiteEntry, syntax: &mut Syntax) -> Result<Self> {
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

    pub fn resolve(&self, elaborator: &mut Elaborator) -> Result<Site> {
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
    found: &RepairSite,
    bounds: [Option<Snippet>; 2],
    place: &Place,
) -> Result<Vec<String>> {
    let ty = found
        .scopes
        .iter()
        .map(|scope| &scope.1)
        .min_by_key(|ty| ty.width)
        .expect("a site has a scope");
    let [min, max] = limits(elaborator, ty, bounds, place)?;
    let is_wanted = |value: &Value| {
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
        None => (min..=max)
            .map(|number| literal(number, ty.width))
            .collect(),
    };
    if values.is_empty() {
        return Err(place
            .error("this gives no constant that the module can name")
            .help("list the moves one by one"));
    }
    Ok(values)
}

/// The least and the greatest constant, which must fit in the type.
fn limits(
    elaborator: &mut Elaborator,
    ty: &Type,
    bounds: [Option<Snippet>; 2],
    place: &Place,
) -> Result<[i128; 2]> {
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

    Ok(ends)
}

/// An unsized number has 32 bits, so a larger one is given the width.
fn literal(number: i128, width: u32) -> String {
    if i32::try_from(number).is_ok() {
        return number.to_string();
    }
    let sign = if number < 0 { "-" } else { "" };
    format!("{sign}{width}'d{}", number.abs())
}
