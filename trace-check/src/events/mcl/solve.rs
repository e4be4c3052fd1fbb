//! Solves the recursion that takes no event.
//!
//! In goes a system of equations; out comes each equation's value at a place, as a function of the
//! modalities at that place. The formula is alternation-free, so each strongly connected component
//! has fixed points of one sign only, and plain iteration from true or from false solves it.

use itertools::Itertools;
use petgraph::graph::DiGraph;
use rtlmon_automata::diagram::{Exhausted, Guard, Limited};
use rtlmon_support::{TiVec, ti_vec};

use super::equations::{Equation, EquationId, System};

pub(super) type Values = TiVec<EquationId, Guard>;

pub(super) fn solve(system: &System, diagrams: &mut Limited) -> Result<Values, Exhausted> {
    let is_greatest = |&at: &EquationId| {
        matches!(
            system.equations[at],
            Equation::Fixed {
                is_least: false,
                ..
            }
        )
    };

    let mut values = ti_vec![Guard::NEVER; system.equations.len()];
    for component in components(system) {
        let start = component.iter().any(is_greatest).into();
        component.iter().for_each(|&at| values[at] = start);

        let mut has_changed = true;
        while std::mem::take(&mut has_changed) {
            for &at in &component {
                let value = evaluate(system, at, &values, diagrams)?;
                has_changed |= std::mem::replace(&mut values[at], value) != value;
            }
        }
    }
    Ok(values)
}

/// The strongly connected components, each after those that it reads.
fn components(system: &System) -> Vec<Vec<EquationId>> {
    let mut graph = DiGraph::<(), (), usize>::default();
    let nodes: TiVec<EquationId, _> = system
        .equations
        .iter()
        .map(|_| graph.add_node(()))
        .collect();
    for (equation, &node) in system.equations.iter().zip(&nodes) {
        let operands = match *equation {
            Equation::And(a, b) | Equation::Or(a, b) | Equation::Same(_, a, b) => vec![a, b],
            Equation::Fixed { body, .. } => vec![body],
            Equation::Constant(_) | Equation::Modality(_) => Vec::new(),
        };
        graph.extend_with_edges(operands.into_iter().map(|operand| (node, nodes[operand])));
    }

    petgraph::algo::kosaraju_scc(&graph)
        .iter()
        .map(|nodes| {
            nodes
                .iter()
                .map(|node| node.index().into())
                .sorted()
                .collect()
        })
        .collect()
}

fn evaluate(
    system: &System,
    at: EquationId,
    values: &Values,
    diagrams: &mut Limited,
) -> Result<Guard, Exhausted> {
    match system.equations[at] {
        Equation::Constant(holds) => Ok(holds.into()),
        Equation::And(a, b) => diagrams.and(values[a], values[b]),
        Equation::Or(a, b) => diagrams.or(values[a], values[b]),
        Equation::Same(are_equal, a, b) => {
            let opposite = diagrams.not(values[b])?;
            if are_equal {
                diagrams.choose(values[a], values[b], opposite)
            } else {
                diagrams.choose(values[a], opposite, values[b])
            }
        }
        Equation::Modality(modality) => Ok(diagrams.variable(system.variable_of(modality))),
        Equation::Fixed { body, .. } => Ok(values[body]),
    }
}
