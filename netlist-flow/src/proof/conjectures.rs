//! Lemmas that nobody wrote.
//!
//! ABC finds registers that are always equal. Two designs that keep their tables in different ways
//! have none, yet what they compute from those tables often agrees, under the same name, while some
//! flag is set. Such guesses are tried on random runs, and those that stand are goals like any
//! other: none is used unless it is proved.

use std::time::{Duration, Instant};

use itertools::Itertools;
use rtlmon_support::Result;

use crate::aig::{Aig, Lit};
use crate::engines::{Answer, Goal, Need, System, Target, decide, resume, unreached};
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
        .tables
        .iter()
        .flat_map(|table| &table.reads)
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
        let is_flag = |net: &&Net| {
            net.bits.len() == 1
                && aig.is_latch(net.bits[0].var())
                && scope_and_name(net).0 == scope_and_name(a).0
        };

        let flags = model
            .nets
            .iter()
            .filter(matters)
            .filter(is_flag)
            .take(MAX_FLAGS)
            .flat_map(|net| [net.bits[0], !net.bits[0]]);

        let flags = std::iter::once(Lit::TRUE).chain(flags).collect_vec();
        groups.push(
            flags
                .into_iter()
                .map(|flag| aig.all([differs, flag, !model.starting]))
                .collect_vec(),
        );
    }

    groups
}

/// Like [`decide`], with guessed lemmas for what is not decided at once.
pub fn decide_with_conjectures(
    model: &Model,
    system: &mut System,
    goals: &[Goal],
    limit: Duration,
) -> Result<Vec<Answer>> {
    let start = Instant::now();
    let safety = |goal: &Goal| {
        if let (Target::Reach(lit), Need::Shortest | Need::Decisive) = (&goal.target, goal.need) {
            Some(*lit)
        } else {
            None
        }
    };

    let groups = guesses(
        model,
        &mut system.aig,
        &goals.iter().filter_map(safety).collect_vec(),
    );
    if groups.is_empty() || limit < 2 * HEAD_START {
        return decide(system, goals, limit);
    }

    let answers = decide(system, goals, HEAD_START)?;
    if goals
        .iter()
        .zip(&answers)
        .any(|(goal, answer)| goal.need == Need::Decisive && answer.run.is_some())
    {
        return Ok(answers);
    }

    let is_open = |answer: &Answer| answer.run.is_none() && answer.refuted_by.is_none();
    let mut goals = goals.to_vec();
    if goals
        .iter()
        .zip(&answers)
        .any(|(goal, answer)| safety(goal).is_some() && is_open(answer))
    {
        let standing = unreached(system, &groups.concat(), Instant::now() + HEAD_START / 4);
        let strongest = |group: &Vec<Lit>| {
            group[..if standing.contains(&group[0]) {
                1
            } else {
                group.len()
            }]
                .to_vec()
        };

        let targets = groups
            .iter()
            .flat_map(strongest)
            .filter(|target| standing.contains(target))
            .unique();
        goals.extend(
            targets
                .take(MAX_CONJECTURES)
                .map(|target| Goal::new(Target::Reach(target), Need::Helpful)),
        );
    }

    resume(
        system,
        &goals,
        answers,
        limit.saturating_sub(start.elapsed()),
    )
}
