//! Lemmas that nobody wrote.
//!
//! ABC finds registers that are always equal. Two designs that keep their memories in different
//! ways have none, yet what they compute from those memories often agrees, under the same name,
//! while some flag is set. Such guesses are tried on random runs, and those that stand are queries
//! like any other: none is used unless it is proved.

use std::time::{Duration, Instant};

use itertools::Itertools;
use rtlmon_support::Result;

use crate::aig::{Aig, Lit};
use crate::engines::{
    Answer, Objective, PerQuery, Priority, Query, System, decide, resume, unreached,
};
use crate::model::Model;
use crate::netlist::Net;

/// How long the engines try without any guess.
const HEAD_START: Duration = Duration::from_secs(1);
const MAX_PAIRS: usize = 32;
const MAX_FLAGS: usize = 16;
const MAX_CONJECTURES: usize = 8;

fn scope_and_name(net: &Net) -> (&str, &str) {
    net.name.rsplit_once('.').unwrap_or(("", &net.name))
}

/// For pairs of words that the `targets` depend on: that they differ, and then that they do so
/// under each flag.
fn guesses(model: &Model, aig: &mut Aig, targets: &[Lit]) -> Vec<Vec<Lit>> {
    let reads = model
        .memories
        .iter()
        .flat_map(|memory| &memory.reads)
        .flat_map(|read| &read.1);

    let support = aig.support(targets.iter().copied());
    let is_looked_up = aig.computed_from(reads.map(|bit| bit.var()));
    let matters = |net: &&Net| {
        net.bits
            .iter()
            .all(|bit| support.binary_search(&bit.var()).is_ok())
    };

    let words = model
        .nets
        .iter()
        .filter(matters)
        .filter(|net| net.bits.iter().any(|bit| is_looked_up[bit.var()]));
    let alike = words
        .into_group_map_by(|net| (scope_and_name(net).1, net.bits.len()))
        .into_iter()
        .sorted_by_key(|group| group.0);

    let pairs = alike
        .flat_map(|(_, nets)| nets.into_iter().tuple_combinations().collect_vec())
        .filter(|(a, b): &(&Net, &Net)| a.bits != b.bits);
    let mut groups = Vec::new();
    for (a, b) in pairs.unique_by(|(a, b)| (&a.bits, &b.bits)).take(MAX_PAIRS) {
        let differences = a
            .bits
            .iter()
            .zip(&b.bits)
            .map(|(&a, &b)| aig.xor(a, b))
            .collect_vec();
        let differs = aig.any(differences);
        let flags = flags_beside(a, model.nets.iter().filter(matters), aig);
        groups.push(
            flags
                .into_iter()
                .map(|flag| aig.all([differs, flag, !model.starting]))
                .collect_vec(),
        );
    }

    groups
}

/// True, and then both levels of each one-bit register in a word's scope.
fn flags_beside<'n>(word: &Net, nets: impl Iterator<Item = &'n Net>, aig: &Aig) -> Vec<Lit> {
    let is_flag = |net: &&Net| {
        net.bits.len() == 1
            && aig.is_latch(net.bits[0].var())
            && scope_and_name(net).0 == scope_and_name(word).0
    };
    let flags = nets.filter(is_flag).take(MAX_FLAGS);
    let levels = flags.flat_map(|net| [net.bits[0], !net.bits[0]]);
    std::iter::once(Lit::TRUE).chain(levels).collect()
}

/// Like [`decide`], with guessed lemmas for what is not decided at once.
pub fn decide_with_conjectures(
    model: &Model,
    system: &mut System,
    queries: &PerQuery<Query>,
    limit: Duration,
) -> Result<PerQuery<Answer>> {
    let start = Instant::now();
    let targets = queries.iter().filter_map(assertion_target).collect_vec();
    let groups = guesses(model, &mut system.aig, &targets);
    if groups.is_empty() || limit < 2 * HEAD_START {
        return decide(system, queries, limit);
    }

    let answers = decide(system, queries, HEAD_START)?;
    let pairs = || queries.iter().zip(&answers);
    if pairs().any(|(query, answer)| query.priority == Priority::Decisive && answer.run.is_some()) {
        return Ok(answers);
    }

    let mut queries = queries.clone();
    if pairs().any(|(query, answer)| assertion_target(query).is_some() && !answer.is_decided()) {
        let lemma = |target| Query::new(Objective::Reach(target), Priority::Lemma);
        queries.extend(survivors(system, &groups).into_iter().map(lemma));
    }
    resume(
        system,
        &queries,
        answers,
        limit.saturating_sub(start.elapsed()),
    )
}

/// Where the query is that of a safety assertion, its failure.
fn assertion_target(query: &Query) -> Option<Lit> {
    match query.objective {
        Objective::Reach(lit) if query.priority >= Priority::Shortest => Some(lit),
        _ => None,
    }
}

/// The guesses that random runs do not refute. The first of a group implies its others.
fn survivors(system: &System, groups: &[Vec<Lit>]) -> Vec<Lit> {
    let standing = unreached(system, &groups.concat(), Instant::now() + HEAD_START / 4);
    let strongest = groups.iter().flat_map(|group| {
        if standing.contains(&group[0]) {
            &group[..1]
        } else {
            group
        }
    });
    strongest
        .copied()
        .filter(|target| standing.contains(target))
        .unique()
        .take(MAX_CONJECTURES)
        .collect()
}
