//! Reads the C++ that Verilator wrote, to learn which short cuts are exact for this design.
//!
//! Calling a model's regions directly is wrong for divided and gated clocks, falling edges and loops, and copying its
//! bytes is wrong for strings and queues. So each is used only where the code shows that none of those is there.

use std::borrow::Cow;

use itertools::Itertools;
use regex::Regex;
use rtlmon_frontend::{Diagnostic, Result};

use crate::tool::Workshop;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Saving {
    Copied,
    /// By Verilator's `--savable`, which can also hold strings.
    Streamed,
    /// Some state is outside the model or beyond `--savable`.
    None,
}

const TIME: &str = r"VL_TIME|time\(\)";
const ROOT_HEADER: &str = "Vmodel___024root.h";
/// More C++ than this takes too long to compile a second time as one function.
const MAX_FLATTENED: usize = 2_000_000;

/// How the model will be driven. Ports are given as its members.
pub(super) struct Driving<'d> {
    /// The only clock, if there is one.
    pub clock: Option<&'d str>,
    pub inputs: Vec<&'d str>,
    /// The inputs that change within a batch, if there are batches.
    pub taped: Option<Vec<&'d str>>,
    pub is_timed: bool,
    /// Whether the run is long enough to repay compiling a batch as one function.
    pub is_long: bool,
}

pub(super) struct Generated {
    /// The classes of the design's modules.
    classes: String,
    symbols: String,
    hot: String,
    /// What runs once, or only in a replay, and is not worth optimising.
    cold: String,
    tracing: String,
}

pub(super) fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("valid")
}

impl Generated {
    pub fn read(directory: &Workshop) -> Result<Self> {
        let listing = std::fs::read_dir(directory.path("")).map_err(Diagnostic::io("read", &directory.path("")))?;
        let names = listing.flatten().map(|file| file.file_name().display().to_string());
        let [mut classes, mut symbols, mut hot, mut cold, mut tracing] = Default::default();
        for name in names.filter(|name| name.starts_with("Vmodel")).sorted() {
            let text: &mut String = match name.rsplit('.').next() {
                _ if name == "Vmodel__Syms.h" => &mut symbols,
                Some("h") if name != "Vmodel.h" => &mut classes,
                Some("cpp") if name.contains("__Trace") => &mut tracing,
                Some("cpp") if name.contains("__Slow") => &mut cold,
                Some("cpp") => &mut hot,
                _ => continue,
            };
            *text += &directory.read_text(&name)?;
        }
        Ok(Self { classes, symbols, hot, cold, tracing })
    }

    fn code_matches(&self, text: &str) -> bool {
        let pattern = pattern(text);
        pattern.is_match(&self.hot) || pattern.is_match(&self.cold)
    }

    pub fn has_dpi(&self) -> bool {
        self.code_matches("__Vdpi|__Vcb_|Vmodel__Dpi")
    }

    /// A function that is only exported is never called.
    fn calls_c(&self) -> bool {
        self.code_matches(r"__Vdpiimwrap|// \$c ")
    }

    fn computes_with_time(&self) -> bool {
        let (time, prints) = (pattern(TIME), pattern("VL_F?WRITEF"));
        let mut statements = self.hot.split(';').chain(self.cold.split(';'));
        statements.any(|statement| time.is_match(statement) && !prints.is_match(statement))
    }

    pub fn saving(&self) -> Saving {
        let owners = pattern(r"\b(?:std::|Vl)\w+");
        let plain = ["VlWide", "VlUnpacked", "VlTriggerVec", "VlTriggerVector", "std::tie"];
        let others = owners.find_iter(&self.classes).map(|found| found.as_str()).filter(|name| !plain.contains(name));
        match others.unique().collect_vec()[..] {
            _ if self.calls_c() || self.code_matches("VL_FOPEN|VL_SYSTEM|VL_RANDOM_W|_SEEDED") => Saving::None,
            [] => Saving::Copied,
            ["std::string"] if !pattern(r"(?s)struct \w+ \{[^}]*std::string").is_match(&self.classes) => {
                Saving::Streamed
            }
            _ => Saving::None,
        }
    }

    /// Each trigger's position in its region, and Verilator's description of it.
    fn triggers(&self) -> Vec<(u32, &str)> {
        let described = pattern(r#"region trigger index (\d+) is active: (.*?)\\n""#);
        let parts = described.captures_iter(&self.cold).map(|found| found.extract().1);
        parts.map(|[position, text]| (position.parse().unwrap_or(u32::MAX), text)).collect()
    }

    /// The macros for shim/direct.h, if it is exact.
    fn direct_clocking(&self, clock: &str, inputs: &[&str], taped: &[&str]) -> Option<Vec<String>> {
        let (rises, alone) = (pattern(&format!(r"posedge {clock}\b")), format!("@(posedge {clock})"));
        let edges = self.triggers().into_iter().filter(|trigger| trigger.1.contains("edge ")).collect_vec();
        let mut rising = edges.iter().filter(|trigger| rises.is_match(trigger.1));
        let mask = rising.try_fold(0, |mask, trigger| Some(mask | 1u64.checked_shl(trigger.0)?))?;
        let has_others = edges.iter().any(|trigger| trigger.1 != alone);
        let mut words = edges.iter().flat_map(|trigger| trigger.1.split([' ', ')']));
        let has_falls = edges.iter().any(|trigger| pattern(&format!(r"negedge {clock}\b")).is_match(trigger.1));
        let has_taped = has_falls || words.any(|word| taped.contains(&word));
        let macros = [
            format!("CLOCK_TRIGGERS {mask}u"),
            format!("HAS_OTHER_EDGES {has_others}"),
            format!("HAS_TAPED_EDGES {has_taped}"),
        ];
        let falling = has_falls.then(|| format!("FALLING_CLOCK {clock}"));
        (mask != 0 && self.is_direct(clock, inputs)).then(|| macros.into_iter().chain(falling).collect())
    }

    /// Whether every trigger is an edge of an input, and nothing but triggers on its edges reads the clock.
    fn is_direct(&self, clock: &str, inputs: &[&str]) -> bool {
        let inputs = inputs.iter().map(|input| regex::escape(input)).join("|");
        let edge = format!("(?:pos|neg)edge (?:{inputs})");
        let allowed = pattern(&format!(
            r"^(?:Internal '\w+' trigger - first iteration|@\((?: (?:{inputs})|{edge}(?: or {edge})*)\))$"
        ));
        let level = format!("@( {clock})");
        let triggers = self.triggers().into_iter().map(|trigger| trigger.1).collect_vec();
        // Verilator 5.052 has one trigger on each change of an input. A second is a process on both edges.
        let levels = triggers.iter().filter(|&&trigger| trigger == level).count();
        let clock_read = pattern(&format!(r"(?:vlSelf->|vlSelfRef\.|TOP\.){clock}\b"));
        let is_scheduling = |statement: &str| {
            ["__Vtrigrprev", "__Vtrigprevexpr", "& 0xfeU", "{vlSymsp->TOP."].iter().any(|sign| statement.contains(sign))
        };
        let has_known_regions = self.has_trigger_functions() || self.hot.contains("bool Vmodel___024root___eval_act(");
        has_known_regions
            && triggers.iter().all(|trigger| allowed.is_match(trigger))
            && levels <= usize::from(self.classes.contains("__VicoDidInit"))
            && self.hot.split(';').all(|statement| !clock_read.is_match(statement) || is_scheduling(statement))
            && !self.code_matches(
                "__Vsampled|__VobsTriggered|__VreactTriggered|_act_sequent|_act_comb|__Vstrobe|__Vmonitor",
            )
            && !self.calls_c()
    }

    fn has_trigger_functions(&self) -> bool {
        self.hot.contains("void Vmodel___024root___eval_triggers__act(") && self.hot.contains("__VactTriggered.at(0U)")
    }

    /// The code, changed so that a batch may skip the vacuity outputs once it has no use for them.
    fn with_optional_vacuity(&self) -> Cow<'_, str> {
        let assigned = pattern(r"(?m)^( +)(vlSelf->|vlSelfRef\.)(rtlmon_nonvacuous(?:\[\w+\])?\s+= )");
        let mentions = pattern(r"[>.]rtlmon_nonvacuous\b[^}]").find_iter(&self.hot).count();
        // Verilator may read an output in the place of a wire that equals it. The one mention in braces binds the port.
        match assigned.find_iter(&self.hot).count() == mentions {
            true => assigned.replace_all(&self.hot, "${1}if (!${2}rtlmon_is_engaged) ${2}${3}"),
            false => Cow::from(&self.hot),
        }
    }

    /// Writes `hot.cpp` and `cold.cpp`, which are all that is compiled.
    pub fn write_units(&self, directory: &Workshop, saving: Saving, driving: &Driving) -> Result<()> {
        let Driving { clock, ref inputs, ref taped, is_timed, is_long } = *driving;
        let direct_clock =
            clock.and_then(|clock| self.direct_clocking(clock, inputs, taped.as_deref().unwrap_or_default()));
        let is_flattened = is_long && self.hot.len() <= MAX_FLATTENED;
        let facts = [
            (saving == Saving::Copied, "COPIED"),
            (saving == Saving::Streamed, "STREAMED"),
            (self.code_matches("VL_U?RANDOM"), "DRAWS_NUMBERS"),
            (!self.calls_c() && !self.code_matches("VL_FINISH"), "ENDLESS"),
            (taped.is_some(), if is_flattened { "BATCHED [[gnu::flatten]]" } else { "BATCHED" }),
            (self.calls_c(), "CALLS_C"),
            (self.classes.contains("__VicoDidInit"), "HAS_INPUT_TRIGGERS"),
            (self.has_trigger_functions(), "HAS_TRIGGER_FUNCTIONS"),
            (self.hot.contains("___eval_ico("), "HAS_INPUT_REGION"),
            (!is_timed && !self.calls_c() && !self.code_matches(TIME), "TIMELESS"),
            (self.computes_with_time(), "COMPUTES_WITH_TIME"),
        ];
        let facts = facts
            .iter()
            .filter(|fact| fact.0)
            .map(|fact| fact.1)
            .chain(direct_clock.iter().flatten().map(String::as_str));
        let defines = facts.map(|fact| format!("#define RTLMON_{fact}\n")).join("");
        let guarded = |code: &str| with_bounded_loops(code, is_timed);
        directory.write(
            "Vmodel__Syms.h",
            self.symbols.replacen("  public:", "  public:\n    RTLMON_ZEROED_ALLOCATION", 1),
        )?;
        let root = directory.read_text(ROOT_HEADER)?;
        directory
            .write(ROOT_HEADER, root.replacen("  public:", "  public:\n    bool rtlmon_is_engaged = false;", 1))?;
        directory
            .write("hot.cpp", format!("{defines}{}#include \"model.cpp\"\n", guarded(&self.with_optional_vacuity())))?;
        directory.write("cold.cpp", &(guarded(&self.cold) + &self.tracing))
    }
}

fn with_bounded_loops(code: &str, is_timed: bool) -> String {
    let (counter, turn) = if is_timed {
        ("", "rtlmon_timed_turn()")
    } else {
        ("if (uint32_t rtlmon_turns = 0; true) ", "rtlmon_turn(rtlmon_turns)")
    };
    let code = pattern(r"(?m)^( +)while \(").replace_all(code, format!("${{1}}{counter}while ({turn}, "));
    pattern(r"(?m)^( +)do \{").replace_all(&code, format!("${{1}}{counter}do {{ {turn};")).into_owned()
}
