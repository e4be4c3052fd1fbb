//! A shadow copy of one instance, which replays a failed round in hardware.
//!
//! A replay needs the round's starting state, which a copy that merely runs alongside loses as soon
//! as it falls behind. So the instance is split into its state and a [`Core`](super::Core) with
//! none. The core is instantiated twice, and each register and memory becomes a module that serves
//! both and can hand the live state to the shadow.

use itertools::Itertools;
use rtlmon_frontend::ast::{Direction, Name};
use rtlmon_frontend::{Design, Elaborator, Expr, ScopeId, ScopeKind, Snippet, Syntax, TomlFile};
use rtlmon_support::{Place, Result};

use super::file::{ShadowEntry, cycles, optional};
use super::site::Site;

/// The inputs of each cycle are kept in a RAM of the chip.
const MAX_CYCLES: u64 = 1 << 20;

pub(super) struct ParsedShadow {
    instance: (String, Place),
    cycles: Option<Snippet>,
    answer: Option<((String, Place), [Snippet; 2])>,
}

pub(super) struct Answer {
    pub port: String,
    pub when: Expr,
    pub expected: Vec<Expr>,
}

pub(crate) struct Shadow {
    pub instance: ScopeId,
    pub(super) place: Place,
    pub(super) cycles: u64,
    pub(super) answer: Option<Answer>,
    /// The instance's inputs, one of which is its clock.
    pub(super) inputs: Vec<(Name, Expr)>,
}

impl ParsedShadow {
    pub fn new(file: &TomlFile, entry: &ShadowEntry, syntax: &mut Syntax) -> Result<Self> {
        let named = |name: &toml::Spanned<String>| (name.get_ref().clone(), file.place(name));
        let answer = match &entry.answer {
            Some(answer) => Some((
                named(&answer.port),
                [
                    file.snippet(syntax, &answer.when)?,
                    file.snippet(syntax, &answer.expected)?,
                ],
            )),
            None => None,
        };

        Ok(Self {
            instance: named(&entry.instance),
            cycles: optional(file, syntax, &entry.cycles)?,
            answer,
        })
    }

    fn answer(&self, elaborator: &mut Elaborator, instance: ScopeId) -> Result<Option<Answer>> {
        let Some(((port, place), [when, expected])) = &self.answer else {
            return Ok(None);
        };
        let outputs = port_names(elaborator.design(), instance, Direction::Output);
        let Some(output) = outputs.iter().find(|name| *name == port) else {
            let error = place.error(format!("`{}` has no output `{port}`", self.instance.0));
            return Err(error.suggest(port, &outputs));
        };

        let width = elaborator.port_of(instance, output)?.ty.width;
        let value = elaborator.probe(*expected)?;
        if value.ty.width != width {
            return Err(place.error(format!(
                "this has {width} bits, but `{}` has {}",
                value.text, value.ty.width
            )));
        }

        Ok(Some(Answer {
            port: port.clone(),
            when: elaborator.condition_at_top(*when)?,
            expected: elaborator.bits_of(value.expr),
        }))
    }

    /// The instance, which must hold every site.
    fn find(&self, design: &Design, sites: &[Site]) -> Result<ScopeId> {
        let (name, place) = &self.instance;
        let below_top = |scope| {
            design
                .path(scope)
                .split_once('.')
                .map(|parts| parts.1.to_owned())
        };
        let holds_all = |&scope: &ScopeId| {
            let mut instances = sites.iter().flat_map(|site| &site.instances);
            instances.all(|instance| design.ancestry(instance.0).contains(&scope))
        };

        let is_single = |&scope: &ScopeId| match design[scope].kind {
            ScopeKind::Instance {
                site: Some(site), ..
            } => site.instance.dimensions.is_empty(),
            _ => false,
        };
        let usable = design
            .ancestry(sites[0].instances[0].0)
            .filter(is_single)
            .filter(holds_all)
            .collect_vec();
        usable
            .iter()
            .copied()
            .find(|&scope| below_top(scope).as_ref() == Some(name))
            .ok_or_else(|| {
                let error = place.error(format!(
                    "`{name}` is not an instance below the top that holds every site"
                ));
                match usable.into_iter().filter_map(below_top).join("`, `") {
                    names if names.is_empty() => {
                        error.help("put the sites under one instance, or leave out [shadow]")
                    }
                    names => error.help(format!("these are: `{names}`")),
                }
            })
    }
}

impl Shadow {
    pub(super) fn new(
        parsed: &ParsedShadow,
        elaborator: &mut Elaborator,
        sites: &[Site],
        bound: u64,
    ) -> Result<Self> {
        let instance = parsed.find(elaborator.design(), sites)?;
        let place = parsed.instance.1.clone();
        let answer = parsed.answer(elaborator, instance)?;

        let cycles = parsed
            .cycles
            .map_or(Ok(bound), |snippet| cycles(elaborator, snippet))?;
        if cycles > MAX_CYCLES {
            return Err(place
                .error(format!(
                    "a shadow replays at most {MAX_CYCLES} cycles, not {cycles}"
                ))
                .help("set `cycles`"));
        }

        let inputs = port_names(elaborator.design(), instance, Direction::Input)
            .into_iter()
            .filter_map(|name| {
                let value = elaborator.port_of(instance, &name).ok()?.expr;
                Some((name, value))
            })
            .collect();
        Ok(Self {
            instance,
            place,
            cycles,
            answer,
            inputs,
        })
    }
}

fn port_names(design: &Design, instance: ScopeId, direction: Direction) -> Vec<Name> {
    let ports = design.ports_of(instance).into_iter();
    ports
        .filter(|port| port.direction == direction)
        .map(|port| port.name)
        .collect()
}
