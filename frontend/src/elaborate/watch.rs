//! Adds to a design what a run must watch or drive beside its assertions. All of it comes from the
//! driver graph.

use itertools::Itertools;

use super::Elaborator;
use super::names::Meaning;
use crate::ast::Extent;
use crate::drivers::{DriverGraph, Hazard, HazardKind, NetId, NetKind, Trigger};
use crate::{
    Assertion, AssertionId, Clock, Expr, Kind, Level, Property, Role, Schedule, ScopeId, Sequence,
    Severity, Shape, Symbol, SymbolSite, Type,
};

/// The packed parts of a value, each with the selects that lead to it.
fn leaves(name: String, ty: &Type) -> Vec<(String, u32)> {
    match &ty.shape {
        Shape::Array {
            element,
            is_packed: false,
            ..
        } => ty
            .indices()
            .flat_map(|index| leaves(format!("{name}[{index}]"), element))
            .collect(),
        Shape::Struct {
            members,
            is_packed: false,
        } => members
            .iter()
            .flat_map(|member| leaves(format!("{name}.{}", member.name), &member.ty))
            .collect(),
        _ => vec![(name, ty.width)],
    }
}

impl Elaborator<'_> {
    /// When one of some inputs is at its level.
    fn any_at(&mut self, levels: &[Level]) -> Expr {
        let mut any = Expr::FALSE;
        for level in levels {
            let Ok(port) = self.port(&level.port) else {
                continue;
            };
            let bit = self.graph().slice(port.expr, level.bit.unwrap_or(0), 1);
            let is_active = if level.is_high {
                bit
            } else {
                self.graph().not(bit)
            };
            any = self.either([any, is_active]);
        }
        any
    }

    /// When a reset is active, or an input that may be one.
    fn resetting(&mut self) -> Expr {
        let clocking = self.design.clocking();
        let levels = clocking
            .resets
            .iter()
            .chain(clocking.possible_resets())
            .cloned()
            .collect_vec();
        self.any_at(&levels)
    }

    fn first_clock(&mut self) -> Option<Clock> {
        let name = self.design.clocking().clocks.first()?.clone();
        Some(Clock {
            signal: self.port(&name).ok()?.expr,
            rising: true,
            enable: Expr::TRUE,
        })
    }

    /// Disables, from power-up, the assertions whose reset comes through a synchroniser.
    ///
    /// Until it has, they would judge the zeros that a two-state simulator starts with.
    pub fn disable_from_power_up(&mut self) {
        let design = &self.design;
        let sees_unset = std::cell::LazyCell::new(|| design.sees_state(false));
        let is_early = |&index: &AssertionId| {
            let assertion = &design.assertions[index];
            design.clocking().disables_late(assertion)
                && matches!(assertion.schedule, Schedule::Clocked(_))
                && sees_unset[index]
        };

        for index in design.assertions.keys().filter(is_early).collect_vec() {
            let disable = self.design.assertions[index].disable;
            let has_come = self.graph().holds(disable);
            let is_awaited = self.graph().past(Expr::FALSE, 1, has_come, Expr::TRUE);
            let resetting = self.resetting();
            let is_on_its_way = self.graph().and(resetting, is_awaited);
            self.design.assertions[index].disable = self.graph().or(disable, is_on_its_way);
        }
    }

    /// Leaves out each `restrict`, unless the user has made it an assumption. Gives their names.
    pub fn drop_restrictions(&mut self) -> Vec<String> {
        let assertions = self.design.assertions.iter_enumerated();
        let dropped = assertions.filter(|(index, one)| {
            one.kind == Kind::Restrict && !self.design.assumed.contains(index)
        });
        let dropped = dropped
            .map(|(_, restriction)| restriction.name.clone())
            .collect_vec();

        self.design
            .retain_assertions(|one| one.kind != Kind::Restrict || !dropped.contains(&one.name));
        dropped
    }

    fn add_watch(
        &mut self,
        role: Role,
        scope: ScopeId,
        at: Extent,
        schedule: Schedule,
        happens: Expr,
    ) {
        let place = self.syntax.place(at);
        let label = format!("watch_{}", place.line());
        let disable = self.resetting();
        let (disable, happens) = match schedule {
            Schedule::Clocked(_) => (disable, happens),
            _ => (Expr::FALSE, self.graph().and_not(happens, disable)),
        };

        self.design.assertions.push(Assertion {
            name: format!("{}.{label}", self.design.path(scope)),
            label,
            kind: Kind::Cover,
            role,
            scope,
            schedule,
            disable,
            disable_parts: [disable, Expr::FALSE],
            property: Property::Sequence {
                sequence: Sequence::Boolean(happens),
                strong: true,
            },
            text: self.syntax.text(at),
            place,
            terms: Vec::new(),
            severity: Severity::Warning,
            message: None,
            at,
            branching: None,
        });
    }

    /// Adds a cover that is hit on each cycle out of reset.
    pub fn watch_reset(&mut self) {
        let has_reset = !self.design.clocking().resets.is_empty();
        let clocked = self
            .design
            .assertions
            .iter()
            .find(|one| matches!(one.schedule, Schedule::Clocked(_)));

        if let Some(schedule) = clocked.map(|one| one.schedule).filter(|_| has_reset) {
            let at = Extent::token(self.design.top().name_at);
            self.add_watch(Role::OutOfReset, ScopeId::TOP, at, schedule, Expr::TRUE);
        }
    }

    /// Adds a cover that is hit on each cycle on which the design does not hold itself in reset, if
    /// it can.
    pub fn watch_own_reset(&mut self) {
        let drivers = self.design.drivers().clone();
        let is_held = self
            .design
            .own_reset()
            .and_then(|condition| self.import(&drivers, condition));

        if let Some((is_held, clock)) = is_held.zip(self.first_clock()) {
            let at = Extent::token(self.design.top().name_at);
            let is_released = self.graph().not(is_held);
            self.add_watch(
                Role::Released,
                ScopeId::TOP,
                at,
                Schedule::Clocked(clock),
                is_released,
            );
        }
    }

    /// Adds a cover for each hazard of the kinds that `wants` accepts.
    pub fn watch_hazards(&mut self, wants: impl Fn(HazardKind) -> bool) {
        let drivers = self.design.drivers().clone();
        let is_seen = |hazard: &&Hazard| {
            drivers[hazard.block].is_plain && !self.syntax.is_hidden(hazard.at.start)
        };

        for hazard in drivers
            .hazards
            .iter()
            .filter(|hazard| wants(hazard.kind))
            .filter(is_seen)
            .collect_vec()
        {
            let Some(schedule) = self.schedule_of(&drivers, hazard) else {
                continue;
            };
            let Some(happens) = self.import(&drivers, hazard.condition) else {
                continue;
            };
            let Some(scope) = self.scope_of(&drivers, hazard.block) else {
                continue;
            };
            self.add_watch(
                Role::Hazard(hazard.kind),
                scope,
                hazard.at,
                schedule,
                happens,
            );
        }
    }

    /// Logic without a clock is looked at on the first clock, when it has settled.
    fn schedule_of(&mut self, drivers: &DriverGraph, hazard: &Hazard) -> Option<Schedule> {
        let edge = match &drivers[hazard.process].trigger {
            Trigger::Clocked { clocks, .. } => clocks.first()?,
            Trigger::Initial | Trigger::Unknown => return None,
            _ => {
                return Some(
                    self.first_clock()
                        .map_or(Schedule::Continuous, Schedule::Clocked),
                );
            }
        };

        let (signal, is_inverted) = match drivers.input_behind(edge.signal) {
            Some((input, is_inverted)) if drivers[input].ty.width == 1 => {
                (drivers[input].expr, is_inverted)
            }
            _ => (edge.signal, false),
        };
        let signal = self.import(drivers, signal)?;
        Some(Schedule::Clocked(Clock {
            signal,
            rising: edge.rising != is_inverted,
            enable: Expr::TRUE,
        }))
    }

    /// Lists the values that a run must choose: `anyconst`, `anyseq`, and what only assumptions
    /// give a value.
    pub fn list_symbols(&mut self) {
        let drivers = self.design.drivers().clone();
        let assumptions = self
            .design
            .assertions
            .iter()
            .filter(|one| matches!(one.kind, Kind::Assume | Kind::Restrict));
        let assumed = drivers.nets_read(
            &self.design,
            assumptions.flat_map(|one| one.property.exprs()),
        );

        for net in drivers.nets() {
            let is_constant = match drivers[net].kind {
                NetKind::Symbol { is_constant } => is_constant,
                _ if drivers.is_undriven(net) && assumed.contains(&net) => false,
                _ => continue,
            };
            let Some(scope) = self.scope_of(&drivers, drivers[net].block) else {
                continue;
            };

            for (site, width) in self.symbol_sites(&drivers, net, scope) {
                self.design.symbols.push(Symbol {
                    net,
                    scope,
                    site,
                    width,
                    is_constant,
                });
            }
        }
    }

    fn symbol_sites(
        &mut self,
        drivers: &DriverGraph,
        net: NetId,
        scope: ScopeId,
    ) -> Vec<(SymbolSite, u32)> {
        let net = &drivers[net];
        let unit = self.design.instance_of(scope).1;
        if unit.keyword != "module"
            || !unit.at.contains(net.at)
            || crate::drivers::is_memory(&net.ty)
        {
            return Vec::new();
        }
        if net.name.is_empty() {
            return vec![(SymbolSite::Call(net.at), net.ty.width)];
        }

        let Ok(Meaning::Storage(storage)) = self.lookup(self.env_of(scope), &net.name, net.at)
        else {
            return Vec::new();
        };
        let Some((_, declarator)) = storage
            .declared
            .filter(|_| !self.env(storage.env).inputs.contains(&net.name))
        else {
            return Vec::new();
        };

        let initializer = declarator.value.as_ref().map(|value| Extent {
            start: value.at.start - 1,
            end: value.at.end,
        });
        let site = |(selects, width)| {
            (
                SymbolSite::Variable {
                    name: net.name.clone(),
                    selects,
                    initializer,
                },
                width,
            )
        };
        leaves(String::new(), &net.ty)
            .into_iter()
            .map(site)
            .collect()
    }
}
