//! Look-ahead monitors: assertions that fail as soon as another is bound to.
//!
//! They are written as a checker that is bound into the top, so every command takes them as one more source.

use std::fmt::Write;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use indexmap::IndexMap;
use itertools::Itertools;
use rtlmon_frontend::{Design, Diagnostic, Elaborator, Syntax};
use rtlmon_monitor_gen::{MARKER, Repair, comment, identifier};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::aig::{Lit, Node, Var};
use crate::model::{Harness, Model, Stepping, path_of};
use crate::netlist::Yosys;
use crate::proof::Rules;
use crate::record::{DERIVED_FROM, fingerprint};
use crate::symbolic::doom::{Branch, Doomed, Question};
use crate::symbolic::{self, Machine};

#[derive(Debug, Clone, Copy)]
pub struct LookAheadLimits {
    pub time: Duration,
    /// The most multiplexers in one monitor.
    pub size: usize,
}

/// How early an assertion's look-ahead monitor fires.
#[derive(Debug, Clone)]
pub struct Lead {
    pub label: String,
    /// At most this many cycles before the failure,
    pub cycles: usize,
    /// and this many steps that are not stalled.
    pub steps: usize,
    pub size: usize,
    /// No monitor over these registers could fire earlier.
    pub is_complete: bool,
}

pub struct LookAhead {
    /// For each assertion that was asked about, its monitor or why it has none.
    pub leads: Vec<Result<Lead, &'static str>>,
    /// The checker, if it has any monitor.
    pub verilog: Option<String>,
}

/// The harness's first condition, if it has one, tells the stalled steps. With a repair table, a state is doomed only if
/// it is under every move.
pub fn look_ahead(
    design: &Design,
    harness: &Harness,
    repair: Option<&Repair>,
    assertions: &[usize],
    limits: LookAheadLimits,
) -> Result<LookAhead, Vec<Diagnostic>> {
    let free = Harness { resets: Vec::new(), flags_every_failure: true, ..harness.clone() };
    let mut model = Model::new(design, &free, repair, &Yosys::find().map_err(|error| vec![error])?)?;
    let Stepping::Cycles(Some(clock)) = model.stepping else {
        return Err(vec![Diagnostic::new(
            "look-ahead needs a design whose flip-flops all tick on one edge of one input",
        )]);
    };
    let is_inactive = |(name, is_high): &(String, bool)| {
        Some(model.nets.iter().find(|net| net.name == *name)?.bits[0].negated_if(*is_high))
    };
    let inactive = harness.resets.iter().filter_map(is_inactive).collect_vec();
    let resetting = [!model.aig.all(inactive.iter().copied()), model.aig.all(inactive.iter().map(|&reset| !reset))];
    let question = Question {
        fails: Lit::FALSE,
        legal: Rules::new(&mut model).constraint,
        resetting,
        reset_cycles: if inactive.is_empty() { 0 } else { harness.reset_cycles },
        stalled: model.conditions.first().copied().unwrap_or(Lit::FALSE),
        hidden: Vec::new(),
        moves: Vec::new(),
        max_size: limits.size,
    };
    let mut checker = Checker::new(design, &model, clock).map_err(|error| vec![error])?;
    let (deadline, mut leads) = (Instant::now() + limits.time, Vec::new());
    for (position, &index) in assertions.iter().enumerate() {
        let share = deadline.saturating_duration_since(Instant::now()) / (assertions.len() - position) as u32;
        let doomed = checker.doomed(index, question.clone(), share);
        leads.push(doomed.map(|doomed| checker.add(index, &doomed, harness)));
    }
    let verilog = leads.iter().any(Result::is_ok).then(|| checker.text(harness));
    Ok(LookAhead { leads, verilog })
}

struct Checker<'c> {
    design: &'c Design<'c>,
    model: &'c Model,
    /// The level that rises on each cycle.
    clock: Lit,
    /// For each node that the design has a name for: the name, its width, the bit, and whether that is negated.
    readable: FxHashMap<Var, (String, usize, usize, bool)>,
    /// The latches that the checker can neither read nor keep a copy of.
    hidden: FxHashSet<Var>,
    /// The names that are read, with their widths.
    ports: IndexMap<String, usize>,
    /// Nodes of the monitors that have been copied.
    copied: FxHashSet<Var>,
    declarations: String,
    updates: String,
    assertions: String,
    labels: FxHashSet<String>,
}

impl<'c> Checker<'c> {
    fn new(design: &'c Design, model: &'c Model, clock: Lit) -> Result<Self, Diagnostic> {
        let registers = model.names.iter().flat_map(|(&latch, names)| {
            names
                .iter()
                .map(move |&(net, bit)| (latch, (model.nets[net].name.clone(), model.nets[net].bits.len(), bit, false)))
        });
        let inputs = model.nets.iter().filter(|net| net.is_input).map(|net| (net.name.clone(), &net.bits));
        let signals =
            model.signals.iter().map(|(&signal, bits)| (path_of(design, signal), bits)).chain(inputs).flat_map(
                |(name, bits)| {
                    bits.iter()
                        .enumerate()
                        .map(move |(position, bit)| (bit.var(), (name.clone(), bits.len(), position, bit.is_negated())))
                },
            );
        let mut candidates = registers.chain(signals).filter(|candidate| candidate.0 != 0).collect_vec();
        // The first name to be taken is the last here. A register's own is its deepest.
        candidates.sort_by_cached_key(|(_, (name, ..))| (name.matches('.').count(), name.clone()));
        // Yosys has names for things that the language has none for.
        let mut syntax = Syntax::load(&design.syntax.sources)?;
        syntax.keeps_branching = true;
        let (place, names) =
            (design.syntax.place(design.top().at), candidates.iter().map(|candidate| &candidate.1.0).unique());
        let snippets = names.filter_map(|name| Some((name.clone(), syntax.snippet(name, &place).ok()?))).collect_vec();
        let mut elaborator = Elaborator::new(&syntax, &[])?;
        let width = |(name, snippet)| {
            Some((name, elaborator.probe(snippet).ok().filter(|probe| !probe.ty.is_unpacked())?.ty.width as usize))
        };
        let widths: FxHashMap<String, usize> = snippets.into_iter().filter_map(width).collect();
        let readable: FxHashMap<_, _> =
            candidates.into_iter().filter(|(_, (name, width, ..))| widths.get(name) == Some(width)).collect();
        let constants = model.symbols.iter().flatten().chain(&model.moves).map(|bit| bit.var());
        let hidden =
            model.registers.iter().copied().filter(|latch| !readable.contains_key(latch)).chain(constants).collect();
        let (ports, copied, declarations, updates, assertions, labels) = Default::default();
        Ok(Self { design, model, clock, readable, hidden, ports, copied, declarations, updates, assertions, labels })
    }

    /// Whether a latch can be read, or be copied from what can.
    fn can_show(&self, latch: Var) -> bool {
        let (mut pending, mut seen) = (vec![latch], FxHashSet::default());
        while let Some(var) = pending.pop() {
            match self.model.aig[var] {
                _ if self.hidden.contains(&var) => return false,
                _ if self.readable.contains_key(&var) || !seen.insert(var) => {}
                Node::False => {}
                Node::And(a, b) => pending.extend([a.var(), b.var()]),
                Node::Latch { next, initial: Some(_) } => pending.push(next.var()),
                _ => return false,
            }
        }
        true
    }

    fn doomed(&self, index: usize, mut question: Question, limit: Duration) -> Result<Doomed, &'static str> {
        let (model, watch) = (self.model, &self.model.watches[index]);
        if watch.start != Lit::FALSE
            || self.design.assertions[index].branching.as_ref().is_some_and(|branching| !branching.is_linear)
        {
            return Err("it is not a plain safety property");
        }
        question.fails = watch.fire;
        let cone = model.aig.cone(question.lits().map(|lit| *lit));
        question.lits().into_iter().for_each(|lit| *lit = lit.through(&cone.copies));
        let latches = || cone.aig.latches().map(|latch| latch.0);
        question.hidden = latches().filter(|latch| !self.can_show(cone.originals[latch])).collect();
        question.moves = latches().filter(|latch| model.moves.contains(&Lit::of(cone.originals[latch]))).collect();
        let (rows, deadline) = (symbolic::rows_in(&cone, &model.rows()), Instant::now() + limit);
        let attempt = |forward_first: bool, deadline| {
            let best = Arc::new(Mutex::new(None));
            let (kept, question, aig, rows) = (best.clone(), question.clone(), cone.aig.clone(), rows.clone());
            let keep = move |doomed| *kept.lock().expect("nothing panics with it") = Some(doomed);
            _ = symbolic::within(
                deadline,
                || false,
                move |budget| question.answer(&Machine::new(aig, &rows, budget)?, forward_first, keep),
            );
            best.lock().expect("nothing panics with it").take()
        };
        // Leaving out the states that never occur makes some sets simpler, and others far less so.
        let within_reach: Option<Doomed> = attempt(true, deadline - limit / 2);
        let anywhere =
            within_reach.as_ref().is_none_or(|doomed| !doomed.is_complete).then(|| attempt(false, deadline)).flatten();
        let worth = |doomed: &Doomed| {
            (doomed.is_complete, doomed.steps, doomed.cycles, std::cmp::Reverse(doomed.decisions.len()))
        };
        let found = within_reach.into_iter().chain(anywhere).max_by_key(worth);
        let mut doomed = found.ok_or("not one step fits the time and the size")?;
        doomed.decisions.iter_mut().for_each(|decision| decision.0 = cone.originals[&decision.0]);
        match doomed {
            Doomed { root: (0, false), is_complete: true, .. }
            | Doomed { cycles: 0, steps: 0, is_complete: true, .. } => Err("no failure is certain before it comes"),
            Doomed { root: (0, false), .. } | Doomed { cycles: 0, steps: 0, .. } => {
                Err("not one step fits the time and the size")
            }
            _ => Ok(doomed),
        }
    }

    fn edge(&self) -> &'static str {
        if self.clock.is_negated() { "negedge clock" } else { "posedge clock" }
    }

    /// A node's text. What it is made of is declared first.
    fn bit(&mut self, lit: Lit) -> String {
        let (var, not) = (lit.var(), |negates: bool| if negates { "!" } else { "" });
        if let Some((name, width, bit, is_negated)) = self.readable.get(&var) {
            let port = self.ports.insert_full(name.clone(), *width).0;
            return format!("{}{}_{port}[{bit}]", not(*is_negated != lit.is_negated()), identifier(name));
        }
        match self.model.aig[var] {
            Node::False => return format!("1'b{}", u8::from(lit.is_negated())),
            _ if !self.copied.insert(var) => {}
            Node::And(a, b) => {
                let (a, b) = (self.bit(a), self.bit(b));
                _ = writeln!(self.declarations, "  logic m{var};");
                _ = writeln!(self.updates, "  assign m{var} = {a} && {b};");
            }
            Node::Latch { next, initial } => {
                _ = writeln!(self.declarations, "  logic m{var} = 1'b{};", u8::from(initial == Some(true)));
                let next = self.bit(next);
                self.updates += &format!("  always @({}) m{var} <= {next};\n", self.edge());
            }
            Node::Input => unreachable!("it cannot be shown"),
        }
        format!("{}m{var}", not(lit.is_negated()))
    }

    fn add(&mut self, index: usize, doomed: &Doomed, harness: &Harness) -> Lead {
        let assertion = &self.design.assertions[index];
        let numbered = (1..).map(|number| {
            format!(
                "{}_ahead{}",
                identifier(&assertion.label),
                if number == 1 { String::new() } else { number.to_string() }
            )
        });
        let label = numbered.into_iter().find(|label| self.labels.insert(label.clone())).expect("numbers do not end");
        let branch = |(number, is_negated): Branch| match number {
            0 => format!("1'b{}", u8::from(is_negated)),
            _ => format!("{}n{number}", if is_negated { "!" } else { "" }),
        };
        // Yosys 0.23 reads neither `return` nor a declaration with a value here.
        let mut body: String = (1..=doomed.decisions.len()).map(|number| format!("    logic n{number};\n")).collect();
        for (number, &(latch, if_set, if_clear)) in (1..).zip(&doomed.decisions) {
            _ = writeln!(
                body,
                "    n{number} = {} ? {} : {};",
                self.bit(Lit::of(latch)),
                branch(if_set),
                branch(if_clear)
            );
        }
        let active = |(number, (_, is_high)): (usize, &(String, bool))| {
            format!("{}reset{number}", if *is_high { "" } else { "!" })
        };
        let resets = harness.resets.iter().enumerate().map(active).join(" || ");
        let disable = if resets.is_empty() { resets } else { format!(" disable iff ({resets})") };
        let name = assertion.name.replace(|c: char| !c.is_ascii_graphic() || "\"\\%".contains(c), "_");
        self.assertions += &format!(
            "\n  // {}\n  function automatic logic {label}_is_doomed();\n{body}    {label}_is_doomed = {};\n  endfunction\n  \
             {label}: assert property (@({}){disable} !{label}_is_doomed())\n    else $error(\"{name} is bound to fail\");\n",
            comment(&format!("Ahead of {}", assertion.text)),
            branch(doomed.root),
            self.edge(),
        );
        Lead {
            label,
            cycles: doomed.cycles,
            steps: doomed.steps,
            size: doomed.decisions.len(),
            is_complete: doomed.is_complete,
        }
    }

    fn text(&self, harness: &Harness) -> String {
        let is_clock =
            |net: &&crate::netlist::Net| net.is_input && net.bits.iter().any(|bit| bit.var() == self.clock.var());
        let input = self.model.nets.iter().find(is_clock).expect("the clock is an input");
        let resets = harness
            .resets
            .iter()
            .enumerate()
            .map(|(number, (name, _))| (format!("reset{number}"), String::new(), name.clone()));
        let read = self.ports.iter().enumerate().map(|(port, (name, width))| {
            (format!("{}_{port}", identifier(name)), format!("[{}:0] ", width - 1), name.clone())
        });
        let ports = std::iter::once(("clock".to_owned(), String::new(), input.name.clone()))
            .chain(resets)
            .chain(read)
            .collect_vec();
        let body = [&self.declarations, &self.updates, &self.assertions].into_iter().join("");
        let top = &self.design.top().name;
        format!(
            "// {MARKER}. Do not edit.\n{DERIVED_FROM}{}\n\
             // Each assertion fails once another is bound to, if no reset comes, the assumptions hold, and stalls end.\n\
             module {top}_look_ahead (\n{}\n);\n{}endmodule\n\nbind {top} {top}_look_ahead u_look_ahead (\n{}\n);\n",
            fingerprint(self.design, None),
            ports.iter().map(|(port, range, _)| format!("    input logic {range}{port}")).join(",\n"),
            body,
            ports.iter().map(|(port, _, name)| format!("    .{port}({name})")).join(",\n"),
        )
    }
}
