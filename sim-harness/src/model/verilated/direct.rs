//! Decides whether a model may be clocked without the scheduler.
//!
//! One pass over each region is all that the scheduler would make only where every process waits
//! for an edge of an input. It is wrong for divided and gated clocks, loops, and processes that
//! wait for any change.

use itertools::Itertools;

use super::dialect::Regions;
use super::generated::Generated;
use super::header::demangle;
use super::patch::pattern;

struct Trigger<'g> {
    region: &'g str,
    /// Its position in the region.
    index: u32,
    /// Verilator's description, such as `@(posedge clk)`.
    event: &'g str,
}

impl Trigger<'_> {
    /// Whether it starts a process, where the others start combinational logic.
    fn is_active(&self) -> bool {
        matches!(self.region, "act" | "nba")
    }
}

impl Generated {
    /// As the functions that print them for debugging describe them.
    fn triggers(&self) -> Vec<Trigger<'_>> {
        let part = pattern(
            r#"(?m)___dump_triggers__(\w+)\(.*\{$|region trigger index (\d+) is active: (.*?)\\n""#,
        );
        let mut region = "";
        let mut triggers = Vec::new();
        for found in part.captures_iter(&self.cold) {
            match (found.get(1), found.get(3)) {
                (Some(name), _) => region = name.as_str(),
                (_, Some(event)) => triggers.push(Trigger {
                    region,
                    index: found[2].parse().unwrap_or(u32::MAX),
                    event: event.as_str(),
                }),
                _ => {}
            }
        }

        triggers
    }

    /// The macros for shim/direct.h, if it is exact. Ports are given as the model's members.
    pub(super) fn direct_clocking(
        &self,
        clock: &str,
        inputs: &[&str],
        taped: &[&str],
    ) -> Option<Vec<String>> {
        let regions = self
            .dialect
            .regions
            .filter(|&regions| self.has_regions(regions))?;
        let triggers = self.triggers();
        if !waits_only_for_inputs(&triggers, inputs)
            || self.reads_level_of(clock)
            || self.needs_scheduler()
        {
            return None;
        }

        let edges = triggers
            .iter()
            .filter(|trigger| trigger.is_active())
            .collect_vec();
        let rises = pattern(&format!(r"posedge {clock}\b"));
        let mut rising = edges.iter().filter(|trigger| rises.is_match(trigger.event));
        let mask = rising.try_fold(0, |mask, trigger| {
            Some(mask | 1u64.checked_shl(trigger.index)?)
        })?;

        let falls = pattern(&format!(r"negedge {clock}\b"));
        let has_falls = edges.iter().any(|trigger| falls.is_match(trigger.event));
        let has_others = edges
            .iter()
            .any(|trigger| trigger.event != format!("@(posedge {clock})"));
        let mut words = edges
            .iter()
            .flat_map(|trigger| trigger.event.split([' ', ')']));
        let has_taped = has_falls || words.any(|word| taped.contains(&word));

        let mut macros = vec![
            format!("CLOCK_TRIGGERS {mask}u"),
            format!("HAS_OTHER_EDGES {has_others}"),
            format!("HAS_TAPED_EDGES {has_taped}"),
        ];
        macros.extend(has_falls.then(|| format!("FALLING_CLOCK {clock}")));

        let facts = [
            (regions == Regions::TriggersApart, "HAS_TRIGGER_FUNCTIONS"),
            (self.classes.contains("__VicoDidInit"), "HAS_INPUT_TRIGGERS"),
            (self.hot.contains("___eval_ico("), "HAS_INPUT_REGION"),
        ];
        macros.extend(
            facts
                .iter()
                .filter(|fact| fact.0)
                .map(|fact| fact.1.to_owned()),
        );
        (mask != 0).then_some(macros)
    }

    fn has_regions(&self, regions: Regions) -> bool {
        let signs: &[&str] = match regions {
            Regions::TriggersApart => &[
                "void Vmodel___024root___eval_triggers__act(",
                "__VactTriggered.at(0U)",
            ],
            Regions::TriggersWithin => &["bool Vmodel___024root___eval_act("],
        };
        signs.iter().all(|sign| self.hot.contains(sign))
    }

    /// Whether anything but a trigger reads a port.
    fn reads_level_of(&self, member: &str) -> bool {
        let read = pattern(&format!(r"(?:vlSelf->|vlSelfRef\.|TOP\.){member}\b"));
        let is_scheduling = |statement: &str| {
            [
                "__Vtrigrprev",
                "__Vtrigprevexpr",
                "& 0xfeU",
                "{vlSymsp->TOP.",
            ]
            .iter()
            .any(|sign| statement.contains(sign))
        };
        self.hot
            .split(';')
            .any(|statement| read.is_match(statement) && !is_scheduling(statement))
    }

    /// Whether there is work outside the two regions that are called, or work that needs the guard
    /// or the lock around `eval()`.
    fn needs_scheduler(&self) -> bool {
        self.calls_c()
            || self.solves_constraints()
            || self
                .code_matches("__Vsampled|__VobsTriggered|__VreactTriggered|_act_sequent|_act_comb")
            || self.code_matches("__Vstrobe|__Vmonitor")
    }
}

/// A change of an input looks the same in each region, but only combinational logic may wait for
/// one.
fn waits_only_for_inputs(triggers: &[Trigger], inputs: &[&str]) -> bool {
    let edge = format!(
        "(?:pos|neg)edge (?:{})",
        inputs.iter().map(|input| regex::escape(input)).join("|")
    );
    let edges = pattern(&format!(r"^@\({edge}(?: or {edge})*\)$"));
    let first_pass = pattern(r"^Internal '\w+' trigger - first iteration$");
    let is_input =
        |name: &str| inputs.contains(&name) || inputs.iter().any(|input| demangle(input) == name);
    let is_change = |event: &str| {
        event
            .strip_prefix("@( ")
            .and_then(|rest| rest.strip_suffix(')'))
            .is_some_and(is_input)
    };

    triggers.iter().all(|trigger| match trigger.region {
        _ if trigger.is_active() => edges.is_match(trigger.event),
        "ico" => first_pass.is_match(trigger.event) || is_change(trigger.event),
        _ => first_pass.is_match(trigger.event),
    })
}
