//! One monitor module for each scope that has assertions.

use std::collections::{BTreeMap, BTreeSet};

use indexmap::IndexMap;
use itertools::Itertools;
use rtlmon_frontend::{Assertion, AssertionId, Design, Expr, Kind, Schedule, ScopeId, SignalId};
use rtlmon_support::Diagnostic;

use super::{Additions, Bus, Wire, anchor};
use crate::Options;
use crate::circuit::{Circuit, Outputs, Port, Section};
use crate::verilog::identifier;

/// An instance of a monitor module.
pub(super) struct Monitor {
    pub module: usize,
    pub inputs: Vec<Port>,
    pub outputs: BTreeMap<Bus, Vec<(Wire, u32)>>,
}

#[derive(Default)]
pub(super) struct Monitors {
    pub by_scope: BTreeMap<ScopeId, Monitor>,
    /// Each distinct module's text after its name, and its name.
    pub modules: IndexMap<String, String>,
    pub dropped: BTreeSet<usize>,
    pub silent: Vec<AssertionId>,
    /// Signals that leave the top, for monitors outside it.
    pub observed: Option<Vec<SignalId>>,
}

impl Monitors {
    /// Leaves out the modules that only some scopes use, which are no longer in the design.
    pub fn drop_where(&mut self, is_gone: impl Fn(ScopeId) -> bool) {
        let kept = self.by_scope.iter().filter(|(scope, _)| !is_gone(**scope));
        let kept: BTreeSet<usize> = kept.map(|(_, monitor)| monitor.module).collect();
        self.dropped = (0..self.modules.len())
            .filter(|module| !kept.contains(module))
            .collect();
    }
}

fn output_bits(assertion: &Assertion, outputs: Outputs, for_simulation: bool) -> Vec<(Bus, Expr)> {
    let verdict = match assertion.kind {
        Kind::Assert => Bus::Fail,
        Kind::Assume | Kind::Restrict => Bus::AssumeFail,
        Kind::Cover | Kind::CoverSequence => Bus::Cover,
    };
    let optional = [
        (Bus::Overflow, outputs.overflow),
        (Bus::Pending, outputs.pending),
        (Bus::Active, outputs.active),
    ];

    let nonvacuous =
        (for_simulation && verdict != Bus::Cover).then_some((Bus::Nonvacuous, outputs.nonvacuous));
    std::iter::once((verdict, outputs.fire))
        .chain(optional.into_iter().filter(|bit| bit.1 != Expr::FALSE))
        .chain(nonvacuous)
        .collect()
}

pub(super) fn compile(
    design: &Design,
    options: Options,
    additions: Additions,
    probes: &[Expr],
) -> Result<Monitors, Vec<Diagnostic>> {
    let mut homes: BTreeMap<ScopeId, Vec<AssertionId>> = BTreeMap::new();
    for (index, assertion) in design.assertions.iter_enumerated() {
        homes
            .entry(anchor(design, assertion.scope))
            .or_default()
            .push(index);
    }
    let simulation = additions.simulation;
    let probes = simulation.unwrap_or(probes);
    if !probes.is_empty() {
        homes.entry(ScopeId::TOP).or_default();
    }

    let mut monitors = Monitors::default();
    let mut refusals = Vec::new();
    let mut clones = BTreeMap::<String, u32>::new();
    let early = if simulation.is_some() {
        design.early_signals()
    } else {
        Vec::new()
    };
    for (home, members) in homes {
        let mut circuit = Circuit::new(design, options);
        let mut sections = Vec::new();
        circuit.hold_signals(&early);

        let mut outputs: BTreeMap<Bus, Vec<(Wire, u32)>> = BTreeMap::new();
        for index in members {
            let assertion = &design.assertions[index];
            if let (Some(_), Schedule::Clocked(clock)) = (simulation, assertion.schedule)
                && design.top_input(clock.signal).is_none()
            {
                circuit.hold_inputs_of(clock);
            }

            let built = match circuit.monitor(assertion, simulation.is_some()) {
                Ok(built) => built,
                Err(error) => {
                    refusals.push(assertion.refusal(error));
                    continue;
                }
            };
            let is_settled = design.signals_read(assertion.property.exprs()).is_empty()
                && !matches!(assertion.schedule, Schedule::Clocked(_));
            if built.fire == Expr::FALSE && !is_settled {
                monitors.silent.push(index);
            }

            let assign = |(bus, value): (Bus, Expr)| {
                let bits = outputs.entry(bus).or_default();
                bits.push((Wire::Assertion(index), 1));
                (format!("{}_o[{}]", bus.role(), bits.len() - 1), value)
            };
            let assignments = output_bits(assertion, built, simulation.is_some())
                .into_iter()
                .map(assign)
                .collect();

            let heading = vec![
                format!(
                    "{} {} ({})",
                    assertion.kind.keyword(),
                    assertion.label,
                    assertion.place.brief()
                ),
                format!("  {}", assertion.text),
            ];

            sections.push(Section {
                name: assertion.label.clone(),
                heading,
                assignments,
            });
        }

        for (index, &probe) in probes.iter().enumerate().filter(|_| home == ScopeId::TOP) {
            let assignments = vec![(format!("probe_o[{index}]"), circuit.import(probe, None)?)];
            outputs
                .entry(Bus::Probe)
                .or_default()
                .push((Wire::Probe, 1));
            sections.push(Section {
                name: "probe".to_owned(),
                heading: Vec::new(),
                assignments,
            });
        }

        let declared = outputs
            .iter()
            .map(|(bus, bits)| (format!("{}_o", bus.role()), bits.len()))
            .collect_vec();
        let (text, inputs) = circuit.print(&sections, &declared);
        let entry = monitors.modules.entry(text);
        let module = entry.index();
        entry.or_insert_with(|| {
            let base = format!(
                "rtlmon_{}_monitor",
                identifier(&design.instance_of(home).1.name)
            );
            let count = clones
                .entry(base.clone())
                .and_modify(|count| *count += 1)
                .or_insert(1);
            if *count == 1 {
                base
            } else {
                format!("{base}{count}")
            }
        });
        monitors.by_scope.insert(
            home,
            Monitor {
                module,
                inputs,
                outputs,
            },
        );
    }

    if refusals.is_empty() {
        Ok(monitors)
    } else {
        Err(refusals)
    }
}
