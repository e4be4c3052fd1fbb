//! Sequences as terms, and their partial derivatives: the threads that remain after one tick.

use itertools::Itertools;
use rtlmon_frontend::{Expr, Graph, Op};
use rustc_hash::FxHashSet;

use super::tables::{Automaton, Tick};
use super::terms::{Env, EnvId, Join, NO_VALUES, Repeat, Seq, SeqId, SeqInfo, Thread};

impl Automaton {
    pub(super) fn seq(&self, id: SeqId) -> &Seq {
        &self.seqs[id.0 as usize]
    }

    pub(super) fn info(&self, id: SeqId) -> &SeqInfo {
        &self.seq_info[id.0 as usize]
    }

    /// `reads` are the local variables of the term's own expression.
    pub(super) fn intern(&mut self, seq: Seq, mut reads: Vec<u32>) -> SeqId {
        self.work += 1;
        if let Some(known) = self.seqs.get_index_of(&seq) {
            return SeqId(known as u32);
        }

        let own = self.seqs.len() as u64;
        let (parts, matches_empty, skeleton) = self.structure(&seq, own);
        reads.extend(parts.iter().flat_map(|&part| &self.info(part).reads));
        reads.sort_unstable();
        reads.dedup();

        let is_running = parts.iter().any(|&part| self.info(part).is_running)
            || matches!(
                seq,
                Seq::Repeat(Repeat { done: 1.., .. }) | Seq::FirstMatch(_)
            );

        self.seq_info.push(SeqInfo {
            matches_empty,
            can_go_on: None,
            skeleton,
            reads,
            is_running,
        });
        self.seqs.insert(seq);
        SeqId(own as u32)
    }

    /// A new term's operands, whether it matches the empty word, and its skeleton. `own` is a
    /// number that no other term has.
    fn structure(&self, seq: &Seq, own: u64) -> (Vec<SeqId>, bool, u64) {
        let hash =
            |parts: [u64; 4]| std::hash::BuildHasher::hash_one(&rustc_hash::FxBuildHasher, parts);
        let empty = |id| self.info(id).matches_empty;
        let skeleton = |id| self.info(id).skeleton;
        match *seq {
            Seq::Empty => (vec![], true, own),
            Seq::Boolean(_) | Seq::Assign(..) => (vec![], false, own),
            Seq::Join(join, a, b) => {
                let matches_empty = if join == Join::Or {
                    empty(a) || empty(b)
                } else {
                    join != Join::Fuse && empty(a) && empty(b)
                };
                (
                    vec![a, b],
                    matches_empty,
                    hash([0, join as u64, skeleton(a), skeleton(b)]),
                )
            }
            Seq::Throughout(_, body) => (vec![body], empty(body), skeleton(body)),
            Seq::Repeat(Repeat {
                body,
                min,
                max,
                done,
            }) => {
                let fixed = max.map_or(0, |_| done.min(min));
                (
                    vec![body],
                    done >= min,
                    hash([1, body.0.into(), min.into(), fixed.into()]),
                )
            }
            Seq::FirstMatch(ref threads) => {
                (threads.iter().map(|thread| thread.0).collect(), false, own)
            }
        }
    }

    pub(super) fn empty(&mut self) -> SeqId {
        self.intern(Seq::Empty, Vec::new())
    }

    pub(super) fn join(&mut self, join: Join, a: SeqId, b: SeqId) -> SeqId {
        match (join, self.seq(a), self.seq(b)) {
            (Join::Concat | Join::And, Seq::Empty, _) => b,
            (Join::Concat | Join::And, _, Seq::Empty) => a,
            (Join::Concat, &Seq::Join(Join::Concat, first, second), _) => {
                let rest = self.join(join, second, b);
                self.join(join, first, rest)
            }
            (Join::Intersect, Seq::Empty, _) if self.info(b).matches_empty => a,
            (Join::Intersect, _, Seq::Empty) if self.info(a).matches_empty => b,
            _ => self.intern(Seq::Join(join, a, b), Vec::new()),
        }
    }

    pub(super) fn repeat(&mut self, repeat: Repeat) -> SeqId {
        match repeat.max {
            Some(max) if repeat.done >= max => self.empty(),
            Some(_) => self.intern(Seq::Repeat(repeat), Vec::new()),
            None => self.intern(
                Seq::Repeat(Repeat {
                    done: repeat.done.min(repeat.min),
                    ..repeat
                }),
                Vec::new(),
            ),
        }
    }

    pub(super) fn env(&self, id: EnvId) -> &Env {
        &self.envs[id.0 as usize]
    }

    pub(super) fn intern_env(&mut self, env: Env) -> EnvId {
        EnvId(self.envs.insert_full(env).0 as u32)
    }

    /// `newer`'s values, and `older`'s for the other variables.
    fn overlay(&mut self, older: EnvId, newer: &[(u32, Expr)]) -> EnvId {
        let merged = newer
            .iter()
            .chain(self.env(older))
            .copied()
            .unique_by(|entry| entry.0)
            .sorted()
            .collect();
        self.intern_env(merged)
    }

    /// An expression with its local variables' values put in. One that is unassigned on this thread
    /// is X.
    pub(super) fn bound(&self, expr: Expr, env: EnvId, graph: &mut Graph) -> Expr {
        if !self.has_locals {
            return expr;
        }

        graph.substitute(expr, |graph, part| {
            let Op::Local(local) = graph[part].op else {
                return None;
            };
            let unassigned = if graph.is_two_state() {
                rtlmon_frontend::Bit::Zero
            } else {
                rtlmon_frontend::Bit::X
            };
            let value = self.env(env).iter().find(|entry| entry.0 == local);
            Some(value.map_or_else(
                || graph.filled(graph.width(part), unassigned),
                |entry| entry.1,
            ))
        })
    }

    pub(super) fn test(&self, condition: Expr, env: EnvId, tick: &mut Tick) -> bool {
        let Some(holds) = &mut tick.holds else {
            return true;
        };
        match self.bound(condition, env, tick.graph) {
            Expr::TRUE => true,
            Expr::FALSE => false,
            condition => holds(tick.graph, condition),
        }
    }

    /// The threads that remain of one after a tick. Those that match the empty word have matched on
    /// this tick.
    pub(super) fn derive(&mut self, (id, env): Thread, tick: &mut Tick) -> Vec<Thread> {
        self.work += 1;
        let mut rest = Vec::new();
        match self.seq(id).clone() {
            _ if self.is_exhausted() => {}
            Seq::Empty => {}
            Seq::Boolean(condition) => {
                rest.extend(self.test(condition, env, tick).then(|| (self.empty(), env)))
            }
            Seq::Assign(_, _) if tick.holds.is_none() => rest.push((self.empty(), env)),
            Seq::Assign(local, value) => {
                let value = self.bound(value, env, tick.graph);
                rest.push((self.empty(), self.overlay(env, &[(local, value)])));
            }
            Seq::Join(join, a, b) => return self.derive_join(join, a, b, env, tick),
            Seq::Throughout(condition, body) if self.test(condition, env, tick) => {
                for (body, env) in self.derive((body, env), tick) {
                    let is_over = *self.seq(body) == Seq::Empty;
                    rest.push((
                        if is_over {
                            body
                        } else {
                            self.intern(
                                Seq::Throughout(condition, body),
                                self.info(id).reads.clone(),
                            )
                        },
                        env,
                    ));
                }
            }
            Seq::Throughout(..) => {}
            Seq::Repeat(repeat) => {
                for (iteration, env) in self.derive((repeat.body, env), tick) {
                    let later = self.repeat(Repeat {
                        done: repeat.done + 1,
                        ..repeat
                    });
                    rest.push((self.join(Join::Concat, iteration, later), env));
                }
            }
            Seq::FirstMatch(threads) => return self.derive_first_match(&threads, env, tick),
        }

        rest
    }

    fn derive_join(
        &mut self,
        join: Join,
        a: SeqId,
        b: SeqId,
        env: EnvId,
        tick: &mut Tick,
    ) -> Vec<Thread> {
        let mut rest = Vec::new();
        let firsts = self.derive((a, env), tick);
        for &(first, env) in &firsts {
            match join {
                Join::Or => rest.push((first, env)),
                Join::Concat | Join::Fuse => rest.push((self.join(join, first, b), env)),
                Join::And | Join::Intersect => {
                    for (second, env) in self.derive((b, env), tick) {
                        rest.push((self.join(join, first, second), env));
                    }
                }
            }
            if join == Join::Fuse && self.info(first).matches_empty {
                rest.extend(self.derive((b, env), tick));
            }
        }

        if join == Join::Or
            || matches!(join, Join::Concat | Join::And) && self.info(a).matches_empty
        {
            rest.extend(self.derive((b, env), tick));
        }
        if join == Join::And && self.info(b).matches_empty {
            rest.extend(firsts);
        }

        rest.sort_unstable();
        rest.dedup();
        rest
    }

    fn derive_first_match(
        &mut self,
        threads: &[Thread],
        outer: EnvId,
        tick: &mut Tick,
    ) -> Vec<Thread> {
        let mut rest = Vec::new();
        for &(seq, own) in threads {
            let env = self.overlay(outer, &self.env(own).clone());
            rest.extend(self.derive((seq, env), tick));
        }

        // The top letter stands for any future, in which any match may turn out to be the first.
        if tick.holds.is_none() {
            return rest;
        }

        let matched = rest
            .iter()
            .filter(|thread| self.info(thread.0).matches_empty)
            .map(|thread| thread.1)
            .collect_vec();
        if !matched.is_empty() {
            return matched.into_iter().map(|env| (self.empty(), env)).collect();
        }

        for (_, env) in &mut rest {
            let own = self
                .env(*env)
                .iter()
                .filter(|entry| !self.env(outer).contains(entry))
                .copied()
                .collect();
            *env = self.intern_env(own);
        }

        let rest = self.live(rest, tick.graph);
        if rest.is_empty() {
            rest
        } else {
            vec![(self.intern(Seq::FirstMatch(rest), Vec::new()), outer)]
        }
    }

    pub(super) fn can_go_on(&mut self, id: SeqId, graph: &mut Graph) -> bool {
        if let Some(known) = self.info(id).can_go_on {
            return known;
        }

        let can = match self.seq(id).clone() {
            Seq::Empty => false,
            Seq::Boolean(_) | Seq::Assign(..) => true,
            Seq::Throughout(_, body) | Seq::Repeat(Repeat { body, .. }) => {
                self.can_go_on(body, graph)
            }
            Seq::FirstMatch(threads) => {
                threads.iter().any(|thread| self.can_go_on(thread.0, graph))
            }
            Seq::Join(Join::Intersect, ..) => self.search_match(id, graph),
            Seq::Join(join, a, b) => {
                let goes_a = self.can_go_on(a, graph);
                let goes_b = self.can_go_on(b, graph);
                match join {
                    Join::Or => goes_a || goes_b,
                    Join::Fuse => goes_a && goes_b,
                    _ => {
                        goes_a && (goes_b || self.info(b).matches_empty)
                            || goes_b && self.info(a).matches_empty
                    }
                }
            }
        };
        self.seq_info[id.0 as usize].can_go_on = Some(can);
        can
    }

    /// Whether two sequences can end together depends on their lengths, so this follows them until
    /// they do.
    fn search_match(&mut self, start: SeqId, graph: &mut Graph) -> bool {
        let mut tick = Tick {
            graph,
            holds: None,
            engages: false,
        };

        let mut reached = vec![(start, 0)];
        let mut seen = FxHashSet::from_iter([start]);
        let mut next = 0;
        while let Some(&(id, _)) = reached.get(next) {
            for (rest, _) in self.derive((id, NO_VALUES), &mut tick) {
                let info = self.info(rest);
                if info.matches_empty || info.can_go_on == Some(true) {
                    while next > 0 {
                        self.seq_info[reached[next].0.0 as usize].can_go_on = Some(true);
                        next = reached[next].1;
                    }
                    return true;
                }
                if info.can_go_on.is_none() && seen.insert(rest) {
                    reached.push((rest, next));
                }
            }
            next += 1;
        }

        reached
            .iter()
            .for_each(|(id, _)| self.seq_info[id.0 as usize].can_go_on = Some(false));
        false
    }

    /// Whether every match of `small` is plainly a match of `large`.
    fn contains(&self, large: SeqId, small: SeqId) -> bool {
        large == small
            || match (self.seq(large), self.seq(small)) {
                (Seq::Join(join, a, b), Seq::Join(same, c, d)) => {
                    join == same && self.contains(*a, *c) && self.contains(*b, *d)
                }
                (Seq::Throughout(condition, a), Seq::Throughout(same, b)) => {
                    condition == same && self.contains(*a, *b)
                }
                (Seq::Repeat(a), Seq::Repeat(b))
                    if (a.body, a.min, a.max) == (b.body, b.min, b.max) =>
                {
                    match a.max {
                        Some(_) => a.min <= a.done && a.done <= b.done,
                        None => a.done >= b.done,
                    }
                }
                _ => false,
            }
    }

    pub(super) fn covers(&self, large: &[Thread], small: &[Thread]) -> bool {
        small.iter().all(|small| {
            large
                .iter()
                .any(|large| large.1 == small.1 && self.contains(large.0, small.0))
        })
    }

    /// The threads that can still match and that add something to the others, sorted.
    pub(super) fn live(&mut self, mut threads: Vec<Thread>, graph: &mut Graph) -> Vec<Thread> {
        threads.retain(|thread| self.can_go_on(thread.0, graph));
        if threads.len() > 1 {
            self.work += threads.len() as u64;
            let family = |thread: &Thread| (self.info(thread.0).skeleton, thread.1);
            threads.sort_unstable_by_key(|thread| (family(thread), thread.0));
            threads.dedup();
            let is_needed = |kin: &[Thread], one: &Thread| {
                !kin.iter()
                    .any(|other| other != one && self.contains(other.0, one.0))
            };
            let families = threads.chunk_by(|a, b| family(a) == family(b));
            threads = families
                .flat_map(|kin| kin.iter().filter(|one| is_needed(kin, one)))
                .copied()
                .sorted()
                .collect();
        }

        threads
    }
}
