//! Random small machines, on which `prove` must agree with the naive checker.
//!
//! `RTLMON_MACHINES=N` sets how many each test takes. These test the engines, and so spare
//! themselves Verilator's builds.

use itertools::Itertools;
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus as Random;
use serde_json::Value;

use super::explicit::Formula::{self, Atom, True};
use super::explicit::{Kripke, States};
use crate::support::{Scratch, Stimulus};

const STATES: usize = 8;
const INPUTS: usize = 4;
const ATOMS: [&str; 5] = ["p", "q", "r", "i[0]", "i[1]"];
const FORMULAS: usize = 16;

fn seeds(quick: u64) -> std::ops::Range<u64> {
    0..std::env::var("RTLMON_MACHINES").map_or(quick, |count| count.parse().unwrap())
}

/// A state of the Kripke structure is `INPUTS * s + i`.
struct Machine {
    next: Vec<usize>,
    atoms: Vec<States>,
}

impl Machine {
    fn new(random: &mut Random) -> Self {
        // Mostly forwards and with few choices, so that some states are left for good.
        let mut targets = |state: usize| {
            let mut target = || {
                random
                    .random_range(0..STATES)
                    .max(if random.random_bool(0.75) { state } else { 0 })
            };
            let pair = [target(), target()];
            (0..INPUTS)
                .map(|_| pair[random.random_range(0..2)])
                .collect_vec()
        };

        let next = (0..STATES).flat_map(&mut targets).collect();
        let of_state = |chance: f64, random: &mut Random| {
            (0..STATES)
                .flat_map(|_| [random.random_bool(chance); INPUTS])
                .collect()
        };

        let mut atoms: Vec<States> = vec![of_state(0.6, random), of_state(0.4, random)];
        atoms.push(
            (0..STATES * INPUTS)
                .map(|_| random.random_bool(0.8))
                .collect(),
        );
        atoms
            .extend([1, 2].map(|bit| (0..STATES * INPUTS).map(|state| state & bit != 0).collect()));
        Self { next, atoms }
    }

    fn verilog(&self, body: &str) -> String {
        let table = |name: &str, bits: &States| {
            format!(
                "wire [31:0] {name}s = 32'b{}; wire {name} = {name}s[{{s, i}}];\n",
                bits.iter().rev().map(|&bit| u8::from(bit)).join("")
            )
        };
        let tables = ATOMS
            .iter()
            .zip(&self.atoms)
            .take(3)
            .map(|(name, bits)| table(name, bits))
            .join("");

        let arms = self
            .next
            .iter()
            .enumerate()
            .map(|(state, next)| format!("5'd{state}: s <= 3'd{next};"))
            .join(" ");
        format!(
            "module top (input clk, input [1:0] i);\nreg [2:0] s = 0;\n{tables}always @(posedge \
             clk) case ({{s, i}}) {arms} endcase\n{body}\nendmodule\n"
        )
    }

    fn kripke(&self, is_legal: impl Fn(usize) -> bool) -> Kripke {
        let states = |s: usize| {
            (s * INPUTS..(s + 1) * INPUTS)
                .filter(|&state| is_legal(state))
                .collect()
        };
        Kripke {
            successors: self.next.iter().map(|&s| states(s)).collect(),
            initial: states(0),
            fairness: Vec::new(),
        }
    }
}

type Written = (String, Formula);

fn atom(random: &mut Random) -> Written {
    let index = [0, 0, 1, 1, 2, 3, 4][random.random_range(0..7)];
    if random.random() {
        (ATOMS[index].to_owned(), Atom(index))
    } else {
        (format!("!{}", ATOMS[index]), Atom(index).not())
    }
}

fn ctl(random: &mut Random, depth: usize) -> Written {
    if depth == 0 {
        return atom(random);
    }

    let shallow = random.random_range(0..depth);
    let (a, left) = ctl(random, shallow);
    let (b, right) = ctl(random, depth - 1);
    let on_all = random.random::<bool>();
    let paths = if on_all { "A" } else { "E" };
    let quantified = |path: Formula| {
        if on_all {
            path.on_all_paths()
        } else {
            path.on_some_path()
        }
    };

    let min = random.random_range(0..3);
    let extra = random.random_range(0..3);
    let bounded = |left: &Formula, right: &Formula, flips: bool| {
        let step = |later: Formula| {
            left.clone().and(if flips {
                quantified(later.not().next()).not()
            } else {
                quantified(later.next())
            })
        };
        (0..min).fold(
            (0..extra).fold(right.clone(), |later, _| right.clone().or(step(later))),
            |later, _| step(later),
        )
    };

    let bounds = format!("[{min}:{}]", min + extra);
    match random.random_range(0..13) {
        0 => (format!("({a} && {b})"), left.and(right)),
        1 => (format!("({a} || {b})"), left.or(right)),
        2 => (format!("({a} -> {b})"), left.not().or(right)),
        3 => (
            format!("({a} <-> {b})"),
            left.clone()
                .and(right.clone())
                .or(left.not().and(right.not())),
        ),
        4 => (format!("!({b})"), right.not()),
        5 => (format!("({paths}X ({b}))"), quantified(right.next())),
        6 | 7 => (format!("({paths}F ({b}))"), quantified(right.eventually())),
        8 => (format!("({paths}G ({b}))"), quantified(right.always())),
        9 => (format!("{paths}[{a} U {b}]"), quantified(left.until(right))),
        10 => (
            format!("{paths}({a} W {b})"),
            quantified(left.unless(right)),
        ),
        11 => (
            format!("{paths}[{a} U{bounds} {b}]"),
            bounded(&left, &right, false),
        ),
        _ => (
            format!("({paths}G{bounds} ({b}))"),
            bounded(&True, &right.not(), true).not(),
        ),
    }
}

fn sva(random: &mut Random, depth: usize) -> Written {
    if depth == 0 {
        return atom(random);
    }

    let shallow = random.random_range(0..depth);
    let (a, left) = sva(random, shallow);
    let (b, right) = sva(random, depth - 1);
    let (x, first) = atom(random);
    let (y, second) = atom(random);
    let (text, formula) = match random.random_range(0..17) {
        0 => (format!("{a} and {b}"), left.and(right)),
        1 | 2 => (format!("{a} or {b}"), left.or(right)),
        3 => (format!("not {b}"), right.not()),
        4 => (format!("{x} |=> {b}"), first.not().or(right.next())),
        5 | 6 => (format!("always {b}"), right.always()),
        7..10 => (format!("s_eventually {b}"), right.eventually()),
        10 => (format!("{a} s_until {b}"), left.until(right)),
        11 => (format!("{a} until {b}"), left.unless(right)),
        12 => (format!("sync_accept_on (i[1]) {b}"), right.aborted(4, true)),
        13 => (
            format!("sync_reject_on (i[0]) {b}"),
            right.aborted(3, false),
        ),
        14 => (
            format!("strong({x} ##[1:$] {y})"),
            first.and(second.eventually().next()),
        ),
        15 => (
            format!("{x} [->1] #-# {b}"),
            first.clone().not().until(first.and(right)),
        ),
        _ => (
            format!("{x} [*1:$] |-> {b}"),
            first.clone().until(first.and(right.not())).not(),
        ),
    };
    (format!("({text})"), formula)
}

/// Counts the verdicts that are false and true.
#[derive(Default)]
struct Tally([usize; 2]);

impl Tally {
    #[track_caller]
    fn agree(&mut self, result: &Value, holds: bool, context: &str) {
        let allowed: &[&str] = if holds {
            &["proved", "vacuous"]
        } else {
            &["failed"]
        };
        assert!(
            allowed.contains(&result["status"].as_str().unwrap()),
            "{result:#}\n{context}"
        );
        self.0[usize::from(holds)] += 1;
    }

    fn finish(self) {
        let [fail, hold] = self.0;
        println!("{hold} formulas hold and {fail} fail, as the naive checker says");
        assert!(
            fail * 8 > hold && hold * 8 > fail,
            "the comparison is too weak to mean much"
        );
    }
}

#[test]
fn ctl_with_fairness() {
    let mut tally = Tally::default();
    for seed in seeds(12) {
        let random = &mut Random::seed_from_u64(seed);
        let machine = Machine::new(random);
        let mut kripke = machine.kripke(|state| seed % 3 != 1 || state % INPUTS != 3);
        let mut text = format!(
            "clock posedge clk;\n{}\n",
            if seed % 3 == 1 {
                "assume AG (i != 3);"
            } else {
                ""
            }
        );

        for (fair, formula) in (0..seed % 4 / 2 * 2).map(|_| atom(random)).collect_vec() {
            // Reading an input makes it an assumption that steers.
            text += &format!("assume AG AF ({fair} || i == 2 && i == 1);\n");
            kripke
                .fairness
                .push(kripke.satisfying(&formula, &machine.atoms));
        }

        let formulas = (0..FORMULAS)
            .map(|index| (ctl(random, 1 + index % 3), index % 2 == 0))
            .map(|((text, formula), lasts)| match lasts {
                _ if !text.contains(['A', 'E']) => (
                    format!("AG EF ({text})"),
                    formula.eventually().on_some_path().always().on_all_paths(),
                ),
                true => (format!("AG ({text})"), formula.always().on_all_paths()),
                false => (text, formula),
            });

        let formulas = formulas.collect_vec();
        text += &formulas
            .iter()
            .enumerate()
            .map(|(index, formula)| format!("assert f{index}: initially {};\n", formula.0))
            .join("");

        let scratch = Scratch::with(&[("top.v", &machine.verilog("")), ("top.mtl", &text)]);
        let results = scratch
            .rtlmon("prove top.v top.mtl --json --no-cross-check")
            .properties();
        let fair = kripke.for_ever(&vec![true; STATES * INPUTS]);
        for (index, (_, formula)) in formulas.iter().enumerate() {
            let satisfying = kripke.satisfying(formula, &machine.atoms);
            let holds = kripke
                .initial
                .iter()
                .all(|&state| satisfying[state] || !fair[state]);
            tally.agree(
                &results[&format!("f{index}")],
                holds,
                &format!("seed {seed}\n{}{text}", machine.verilog("")),
            );
        }
    }

    tally.finish();
}

#[test]
fn liveness_under_assumptions() {
    let mut tally = Tally::default();
    for seed in seeds(10) {
        let random = &mut Random::seed_from_u64(seed);
        let machine = Machine::new(random);
        // Every finite run can go on so as to satisfy these.
        let (assumed, assumption) = match seed % 5 {
            0 => ("i[0] || !i[0]", True),
            1 => ("s_eventually i[0]", Atom(3).eventually()),
            2 => (
                "s_eventually always !i[1]",
                Atom(4).not().always().eventually(),
            ),
            3 => (
                "p |-> s_eventually (i[0] and nexttime i[1])",
                Atom(0).not().or(Atom(3).and(Atom(4).next()).eventually()),
            ),
            _ => (
                "i[0] |=> i[0] s_until i[1]",
                Atom(3).not().or(Atom(3).until(Atom(4)).next()),
            ),
        };
        let refuting = |formula: &Formula| {
            assumption
                .clone()
                .always()
                .and(formula.clone().always().not())
        };

        let formulas = (0..)
            .map(|index| sva(random, 1 + index % 3))
            .filter(|(_, formula)| refuting(formula).temporal_parts().len() <= 8);
        let formulas = formulas.take(FORMULAS).collect_vec();
        let asserted = formulas
            .iter()
            .enumerate()
            .map(|(index, formula)| format!("f{index}: assert property ({});", formula.0));
        let text = machine.verilog(&format!(
            "default clocking @(posedge clk); endclocking\nassume property ({assumed});\n{}",
            asserted.format("\n")
        ));

        let results = Scratch::with(&[("top.sv", &text)])
            .rtlmon("prove top.sv --json --no-cross-check")
            .properties();
        for (index, (_, formula)) in formulas.iter().enumerate() {
            let holds = !machine
                .kripke(|_| true)
                .has_path(&refuting(formula), &machine.atoms);
            tally.agree(
                &results[&format!("f{index}")],
                holds,
                &format!("seed {seed}\n{text}"),
            );
        }
    }

    tally.finish();
}

#[test]
fn counterexamples_and_witnesses_are_shortest() {
    let mut tally = Tally::default();
    for seed in seeds(4) {
        let machine = Machine::new(&mut Random::seed_from_u64(seed));
        let line = |s| {
            format!(
                "f{s}: assert property (@(posedge clk) s != {s} || r); \
                 c{s}: cover property (@(posedge clk) s == {s} && !r);"
            )
        };
        let text = machine.verilog(&(0..STATES).map(line).join("\n"));
        let results = Scratch::with(&[("top.sv", &text)])
            .rtlmon("prove top.sv --json --no-cross-check")
            .properties();
        for s in 0..STATES {
            let goal = (0..STATES * INPUTS)
                .map(|state| state / INPUTS == s && !machine.atoms[2][state])
                .collect();
            let distance = machine.kripke(|_| true).distance(&goal);
            let result = &results[&format!("f{s}")];
            tally.agree(result, distance.is_none(), &text);
            assert_eq!(
                result["failures"][0]["cycle"].as_u64(),
                distance.map(|cycles| cycles as u64),
                "{text}"
            );
            assert_eq!(
                results[&format!("c{s}")]["status"],
                if distance.is_some() {
                    "covered"
                } else {
                    "uncovered"
                }
            );
        }
    }

    tally.finish();
}

/// The environment has a hidden phase, which it leaves for good at some time, and `i[0]` is 1 from
/// then on. No other environment with `AF AG i[0]` can do more.
#[test]
fn actl_under_a_maximal_environment() {
    let mut tally = Tally::default();
    for seed in seeds(6) {
        let random = &mut Random::seed_from_u64(seed);
        let machine = Machine::new(random);
        let count = STATES * INPUTS;
        let free = machine.kripke(|_| true);
        let settled = machine.kripke(|state| state & 1 == 1);
        let late = |states: &[usize]| states.iter().map(|state| state + count).collect_vec();
        let early = (0..count).map(|state| {
            [
                free.successors[state].clone(),
                late(&settled.successors[state]),
            ]
            .concat()
        });

        let kripke = Kripke {
            successors: early
                .chain(settled.successors.iter().map(|states| late(states)))
                .collect(),
            initial: [free.initial.clone(), late(&settled.initial)].concat(),
            fairness: vec![(0..2 * count).map(|state| state >= count).collect()],
        };

        let atoms = machine
            .atoms
            .iter()
            .map(|states| states.repeat(2))
            .collect_vec();

        let formulas = (0..FORMULAS).map(|index| {
            let (a, left) = atom(random);
            let (b, right) = atom(random);
            let lasting = |formula: Formula| formula.always().on_all_paths();
            let (text, formula) = match index % 3 {
                0 => (format!("AG ({a} || {b})"), lasting(left.or(right))),
                1 => (
                    format!("(AG {a} || AG {b})"),
                    lasting(left).or(lasting(right)),
                ),
                _ => (
                    format!("(AX {a} || AG {b})"),
                    left.next().on_all_paths().or(lasting(right)),
                ),
            };
            (
                format!("assert f{index}: initially AF {text};\n"),
                formula.eventually().on_all_paths(),
            )
        });

        let formulas = formulas.collect_vec();
        let text = format!(
            "clock posedge clk;\nassume AF AG i[0];\n{}",
            formulas.iter().map(|formula| &formula.0).join("")
        );

        let results = Scratch::with(&[("top.v", &machine.verilog("")), ("top.mtl", &text)])
            .rtlmon("prove top.v top.mtl --json --no-cross-check")
            .properties();
        for (index, (_, formula)) in formulas.iter().enumerate() {
            let satisfying = kripke.satisfying(formula, &atoms);
            tally.agree(
                &results[&format!("f{index}")],
                kripke.initial.iter().all(|&state| satisfying[state]),
                &format!("seed {seed}\n{text}"),
            );
        }
    }

    tally.finish();
}

/// A state is doomed if no fair path from it avoids the failure, and some path reaches it.
#[test]
fn look_ahead_flags_exactly_the_doomed_states() {
    let mut early = 0;
    for seed in seeds(30) {
        let mut machine = Machine::new(&mut Random::seed_from_u64(seed / 2));
        let stalls = seed % 2 == 1;
        let bad = STATES - 1;
        if stalls {
            (0..STATES).for_each(|s| machine.next[s * INPUTS] = s);
        }

        let text = machine.verilog(&format!(
            "assume property (@(posedge clk) i != 3);\nsafe: assert property (@(posedge clk) s != \
             {bad});"
        ));
        let mut kripke = machine.kripke(|state| state % INPUTS != 3);
        kripke.fairness.extend(stalls.then(|| {
            (0..STATES * INPUTS)
                .map(|state| state % INPUTS != 0)
                .collect()
        }));

        let escapes = kripke.for_ever(
            &(0..STATES * INPUTS)
                .map(|state| state / INPUTS != bad)
                .collect(),
        );

        let occurs = |s: &usize| {
            kripke
                .distance(
                    &(0..STATES * INPUTS)
                        .map(|state| state / INPUTS == *s)
                        .collect(),
                )
                .is_some()
        };

        let doomed = (0..STATES)
            .filter(occurs)
            .filter(|s| !escapes[s * INPUTS..][..3].contains(&true))
            .map(|s| s as u64)
            .collect_vec();

        let scratch = Scratch::with(&[("top.sv", &text)]);
        let report = scratch.rtlmon(&format!(
            "prove top.sv --look-ahead --json --no-cross-check {}",
            if stalls { "--stall 'i == 0'" } else { "" }
        ));
        if report.properties()["safe"]["status"] != "failed" {
            continue;
        }

        assert_eq!(
            report.json()["look_ahead"]["file"].is_null(),
            doomed.len() == 1,
            "{doomed:?}\n{text}\n{}",
            report.stdout
        );

        if doomed.len() > 1 {
            scratch.write(
                "all.vcd",
                Stimulus::of(&[("s:3", "01234567"), ("i:2", "00000000")]).vcd(),
            );

            let checked =
                scratch.rtlmon("check top.sv rtlmon-out/look_ahead.sv --trace all.vcd --json");
            let flagged = checked.failing_cycles()["u_look_ahead.safe_ahead"].clone();
            assert_eq!(
                flagged
                    .into_iter()
                    .filter(|&s| occurs(&(s as usize)))
                    .collect_vec(),
                doomed,
                "{text}"
            );
            early += 1;
        }
    }

    assert!(early >= 3, "the comparison is too weak to mean much");
}
