//! Conditions on one tick, as binary decision diagrams, so that equal conditions are equal numbers.

use indexmap::IndexSet;
use itertools::Itertools;
use rtlmon_automata::diagram::Diagrams;
use rtlmon_frontend::{Binary, Expr, Graph, Op, Unary};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

pub use rtlmon_automata::diagram::Guard;

/// A term with more leaves than this is never taken apart.
const MAX_LEAVES: usize = 24;

/// What a decision tests.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Atom {
    Now(Expr),
    /// The expression's value on the previous tick.
    Before(Expr),
}

#[derive(Clone)]
pub struct Guards {
    atoms: IndexSet<Atom, FxBuildHasher>,
    /// Their variables are the atoms' indices.
    diagrams: Diagrams,
    /// Terms that share a signal with another, and so are taken apart into their gates.
    entangled: FxHashSet<Expr>,
    terms: FxHashMap<Expr, Guard>,
}

impl std::ops::Deref for Guards {
    type Target = Diagrams;

    fn deref(&self) -> &Diagrams {
        &self.diagrams
    }
}

impl std::ops::DerefMut for Guards {
    fn deref_mut(&mut self) -> &mut Diagrams {
        &mut self.diagrams
    }
}

fn is_gate(graph: &Graph, expr: Expr) -> bool {
    graph.width(expr) == 1
        && matches!(
            graph[expr].op,
            Op::Unary(Unary::Not) | Op::Binary(Binary::And | Binary::Or)
        )
}

impl Guards {
    pub fn new(graph: &Graph, terms: &[Expr]) -> Self {
        let leaves = |term: Expr| {
            let gates = graph.cone_until([term], |expr| !is_gate(graph, expr));
            gates
                .iter()
                .flat_map(|&gate| graph[gate].operands.clone())
                .chain([term])
                .filter(|&e| !is_gate(graph, e))
                .unique()
                .collect_vec()
        };

        let terms = terms
            .iter()
            .map(|&term| graph.negated(term).unwrap_or(term))
            .unique()
            .map(|term| (term, leaves(term)))
            .collect_vec();

        let uses = terms.iter().flat_map(|(_, leaves)| leaves).counts();
        let shared = terms.iter().filter(|(_, leaves)| {
            leaves.len() <= MAX_LEAVES && leaves.iter().any(|leaf| uses[leaf] > 1)
        });
        Self {
            atoms: IndexSet::default(),
            diagrams: Diagrams::default(),
            entangled: graph
                .cone_until(shared.map(|(term, _)| *term), |expr| !is_gate(graph, expr))
                .into_iter()
                .collect(),
            terms: FxHashMap::from_iter([(Expr::FALSE, Guard::NEVER), (Expr::TRUE, Guard::ALWAYS)]),
        }
    }

    pub fn atoms(&self) -> Vec<Atom> {
        self.atoms.iter().copied().collect()
    }

    pub fn atom(&mut self, atom: Atom) -> Guard {
        let index = self.atoms.insert_full(atom).0 as u32;
        self.variable(index)
    }

    pub fn of_term(&mut self, graph: &Graph, term: Expr) -> Guard {
        if let Some(&known) = self.terms.get(&term) {
            return known;
        }

        let operands = &graph[term].operands;
        let guard = if let Some(inner) = graph.negated(term) {
            let inner = self.of_term(graph, inner);
            self.not(inner)
        } else if self.entangled.contains(&term) {
            let left = self.of_term(graph, operands[0]);
            let right = self.of_term(graph, operands[1]);
            if graph[term].op == Op::Binary(Binary::And) {
                self.and(left, right)
            } else {
                self.or(left, right)
            }
        } else {
            self.atom(Atom::Now(term))
        };
        self.terms.insert(term, guard);
        guard
    }

    pub fn and_not(&mut self, a: Guard, b: Guard) -> Guard {
        self.choose(b, Guard::NEVER, a)
    }

    pub fn implies(&mut self, a: Guard, b: Guard) -> bool {
        self.and_not(a, b) == Guard::NEVER
    }

    /// The atoms that a guard depends on.
    pub fn support(&self, guard: Guard) -> Vec<Atom> {
        self.variables(guard)
            .into_iter()
            .map(|atom| self.atoms[atom as usize])
            .collect()
    }

    /// The guard as gates over what `atom` gives for each atom.
    pub fn gates(
        &mut self,
        guard: Guard,
        graph: &mut Graph,
        atom: &dyn Fn(Atom) -> Expr,
        done: &mut FxHashMap<Guard, Expr>,
    ) -> Expr {
        if guard <= Guard::ALWAYS {
            return (guard == Guard::ALWAYS).into();
        }
        if let Some(&known) = done.get(&guard) {
            return known;
        }

        let (top, clear, set) = self.parts(guard);
        let rises = self.implies(clear, set);
        let falls = self.implies(set, clear);
        let test = atom(self.atoms[top as usize]);
        let clear = self.gates(clear, graph, atom, done);
        let set = self.gates(set, graph, atom, done);
        let expr = if rises {
            let more = graph.and(test, set);
            graph.or(more, clear)
        } else if falls {
            let untested = graph.not(test);
            let more = graph.and(untested, clear);
            graph.or(more, set)
        } else {
            graph.mux(test, set, clear)
        };
        done.insert(guard, expr);
        expr
    }
}
