//! `rtlmon prove`

mod partial;

use std::collections::HashMap;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use itertools::Itertools;
use rtlmon_frontend::drivers::HazardKind;
use rtlmon_frontend::{Design, Elaborator};
use rtlmon_monitor_gen::RepairTable;
use rtlmon_netlist_flow::{Harness, LookAheadLimits, ProofRecord, Proofs, export, prove};
use rtlmon_sim_harness::{Bench, Plan};
use rtlmon_support::output::{MARKER, write_file};
use rtlmon_support::{Diagnostic, SourceFile};
use serde_json::json;

use crate::arguments::ReportArguments;
use crate::load::{self, Project, SourceArguments};
use crate::report::{self, Lead, Results, count, file_name};
use crate::{Errors, Outcome};
use partial::Appendix;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Start {
    /// The reset is active on the first cycles
    Reset,
    /// Registers have their initial values, and a reset is an input like any other
    Initial,
}

const DEFAULT_TIMEOUT: u32 = 60;

/// Prove the assertions for every run, or find a shortest run that fails
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  rtlmon prove fifo.sv\n  rtlmon prove bench.toml -G DEPTH=4 --timeout 600"
)]
pub struct Arguments {
    /// The directory for proofs.json, and for the waveforms of counterexamples and covers
    #[arg(short, long, value_name = "DIR", default_value = "rtlmon-out")]
    output: PathBuf,
    /// How long the engines may take in all
    #[arg(long, value_name = "SECONDS", default_value_t = DEFAULT_TIMEOUT, value_parser = clap::value_parser!(u32).range(1..))]
    timeout: u32,
    /// Where runs start [default: reset, if the design has one]
    #[arg(long, value_enum)]
    from: Option<Start>,
    /// The length of the first reset [default: what the bench says, or until each of the design's
    /// clocks has ticked]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=4096))]
    reset_cycles: Option<u32>,
    /// Keep the reset inactive after the first
    #[arg(long)]
    reset_once: bool,
    /// For each assertion that is not proved, write a monitor that fails as soon as it is bound to:
    /// DIR/look_ahead.sv
    #[arg(long)]
    look_ahead: bool,
    /// The cycles on which the design only waits, as an expression in the top; look-ahead counts
    /// the others
    #[arg(long, value_name = "EXPR", requires = "look_ahead")]
    stall: Option<String>,
    /// The most multiplexers in one look-ahead monitor
    #[arg(long, value_name = "N", default_value_t = 5_000, requires = "look_ahead", value_parser = clap::value_parser!(u32).range(1..=50_000))]
    look_ahead_size: u32,
    /// Try each move of the repair table, and write which are refuted and which are fixes:
    /// DIR/moves.json
    #[arg(long)]
    prune: bool,
    /// The repair table, for --prune and --look-ahead [default: the bench's]
    #[arg(long, value_name = "FILE")]
    table: Option<PathBuf>,
    /// Leave out the bench's repair table, so that look-ahead need not hold under every move
    #[arg(long, conflicts_with_all = ["prune", "table"])]
    no_repair: bool,
    /// Prove nothing, and write each safety property and cover as DIR/NAME.aig for another model
    /// checker
    #[arg(long)]
    aiger: bool,
    /// Believe Yosys's netlist without comparing it with Verilator's model of the design
    #[arg(long)]
    no_cross_check: bool,
    #[command(flatten)]
    report: ReportArguments,
    #[command(flatten)]
    sources: SourceArguments,
}

impl Arguments {
    fn harness(&self, design: &Design, bench: &Bench, plan: &Plan) -> Result<Harness, Diagnostic> {
        let clocking = design.clocking();
        let (resets, held) = match self.from {
            Some(Start::Initial) => Default::default(),
            _ => (clocking.resets.clone(), clocking.held_at_start.clone()),
        };
        let resets = resets
            .iter()
            .map(|level| (level.port.to_string(), level.is_high))
            .collect_vec();

        if resets.is_empty()
            && held.is_empty()
            && (self.from == Some(Start::Reset) || self.reset_cycles.is_some() || self.reset_once)
        {
            let error = Diagnostic::new("these flags need a run that starts from reset");
            return Err(error.help(
                "leave out --from initial, or name the reset in a bench file: [[reset]] port = \
                 \"...\"",
            ));
        }

        if plan.clock_ports().is_empty()
            && design
                .assertions
                .iter()
                .any(|assertion| design.describe(assertion.schedule).is_some())
        {
            let error = Diagnostic::new(
                "the top has no inputs, and a proof cannot follow a clock that is made with delays",
            );
            return Err(error.help("name the design under test with --top"));
        }

        let stated = bench
            .reset_cycles()
            .map(|cycles| cycles.clamp(1, 4096) as u32);
        Ok(Harness {
            clocks: plan.clock_ports(),
            resets,
            held,
            reset_cycles: self
                .reset_cycles
                .or(stated)
                .unwrap_or(clocking.fewest_reset_ticks.clamp(1, 4096) as u32),
            stretches_reset: self.reset_cycles.or(stated).is_none(),
            resets_once: self.reset_once,
            skips_cross_check: self.no_cross_check,
            directory: self.sources.directory(),
            ..Harness::default()
        })
    }

    fn table(&self, project: &mut Project) -> Result<Option<RepairTable>, Diagnostic> {
        if self.no_repair || !self.look_ahead && !self.prune {
            return Ok(None);
        }
        match self
            .table
            .clone()
            .map_or_else(|| project.bench.repair_table(), |path| Ok(Some(path)))?
        {
            None if self.prune => Err(crate::repair::no_table()),
            path => path
                .map(|path| RepairTable::read(&path, &mut project.syntax))
                .transpose(),
        }
    }

    fn command(&self) -> String {
        let flags = [
            self.from.map(|from| {
                format!(
                    "--from={}",
                    if from == Start::Reset {
                        "reset"
                    } else {
                        "initial"
                    }
                )
            }),
            self.reset_cycles
                .map(|cycles| format!("--reset-cycles={cycles}")),
            self.reset_once.then(|| "--reset-once".to_owned()),
            (self.timeout > DEFAULT_TIMEOUT).then(|| format!("--timeout={}", self.timeout)),
        ];

        let words = ["rtlmon", "prove"]
            .map(String::from)
            .into_iter()
            .chain(self.sources.as_words());
        report::command_line(words.chain(flags.into_iter().flatten()))
    }

    fn path(&self, name: &str, ending: &str) -> PathBuf {
        self.output.join(format!("{}.{ending}", file_name(name)))
    }
}

pub fn run(arguments: &Arguments) -> Result<Outcome, Errors> {
    let mut project = arguments.sources.load()?;
    project.syntax.keeps_branching = true;
    project.bench.parse_expressions(&mut project.syntax)?;

    let table = arguments.table(&mut project)?;
    let mut parse = |text: &String| {
        project
            .syntax
            .snippet(text, &SourceFile::new("--stall", text).place(0..text.len()))
    };

    let stall = arguments.stall.as_ref().map(&mut parse).transpose()?;
    let mut elaborator = Elaborator::new(
        &project.syntax,
        &table
            .as_ref()
            .map(|table| table.modules())
            .unwrap_or_default(),
    )?;
    let plan = Plan::new(&project.bench, &mut elaborator);
    let repair = table
        .as_ref()
        .map(|table| table.resolve(&mut elaborator))
        .transpose()?;

    let stall = stall
        .map(|stall| elaborator.condition_at_top(stall))
        .transpose()?;
    if arguments.report.strict {
        elaborator.watch_hazards(HazardKind::is_violation);
    }

    let mut design = load::finish(elaborator)?;
    report::warn_of_unmonitored(&design);
    let mut harness = arguments.harness(&design, &project.bench, &plan?)?;
    if arguments.aiger {
        return write_aiger(arguments, &design, &harness);
    }

    // Each analysis gets an equal share of the time that is left when it starts.
    let deadline = Instant::now() + Duration::from_secs(arguments.timeout.into());
    let share = |later: &[bool]| {
        let parts = 1 + later.iter().filter(|&&is_asked| is_asked).count() as u32;
        deadline
            .saturating_duration_since(Instant::now())
            .max(Duration::from_secs(1))
            / parts
    };

    let spinner = ProgressBar::new_spinner()
        .with_style(ProgressStyle::with_template("{spinner} {elapsed} of {msg} s").expect("valid"));
    let spinner = spinner
        .with_message(arguments.timeout.to_string())
        .with_finish(ProgressFinish::AndClear);
    spinner.enable_steady_tick(Duration::from_millis(200));

    let mut proofs = prove(
        &mut design,
        &harness,
        share(&[arguments.look_ahead, arguments.prune]),
    )?;
    harness.reset_cycles = proofs.reset_cycles;
    for (index, conclusion) in proofs.conclusions.iter_mut_enumerated() {
        if conclusion.status().is_some() && !proofs.assumptions.contains(&index) {
            conclusion
                .verdict
                .discount(&design, &design.assertions[index], true);
        }
    }

    let recorded = ProofRecord::new(&design, &harness, &proofs).write(&arguments.output);
    let mut appendix = Appendix::default();
    if arguments.look_ahead {
        let harness = Harness {
            conditions: stall.into_iter().collect(),
            ..harness.clone()
        };

        let limits = LookAheadLimits {
            time: share(&[arguments.prune]),
            size: arguments.look_ahead_size as usize,
        };
        appendix.look_ahead(
            &design,
            &harness,
            repair.as_ref(),
            &proofs,
            limits,
            &arguments.output,
        )?;
    }

    if let Some(repair) = repair.as_ref().filter(|_| arguments.prune) {
        appendix.prune(&design, &harness, repair, share(&[]), &arguments.output)?;
    }

    spinner.finish_and_clear();
    report::print_warnings(&proofs.warnings);
    report::unless_failed(
        publish(arguments, &design, &harness, &proofs, appendix)?,
        recorded,
    )
}

fn write_aiger(
    arguments: &Arguments,
    design: &Design,
    harness: &Harness,
) -> Result<Outcome, Errors> {
    for (index, bytes) in export(design, harness)? {
        let path = arguments.path(&design.assertions[index].name, "aig");
        write_file(
            &path,
            &[&bytes[..], format!("c\n{MARKER}\n").as_bytes()].concat(),
        )?;
        report::print(&format!("{}\n", path.display()))?;
    }
    Ok(Outcome::Holds)
}

fn publish(
    arguments: &Arguments,
    design: &Design,
    harness: &Harness,
    proofs: &Proofs,
    mut appendix: Appendix,
) -> Result<Outcome, Errors> {
    let concluded = design
        .assertions
        .iter()
        .zip(&proofs.conclusions)
        .filter(|(_, conclusion)| conclusion.status().is_some());
    let concluded = concluded.collect_vec();
    let mut leads = HashMap::new();
    for (assertion, conclusion) in &concluded {
        let Some(vcd) = &conclusion.waveform else {
            continue;
        };
        let waveform = arguments.path(&assertion.name, "vcd");
        if report::or_warn(write_file(&waveform, vcd.as_bytes())).is_none() {
            continue;
        }

        leads.insert(
            &*assertion.name,
            Lead {
                waveform,
                first_cycle: 0,
                events: None,
                command: arguments.command(),
                shrunk: None,
            },
        );
    }

    let assumptions = proofs
        .assumptions
        .iter()
        .map(|&index| &design.assertions[index])
        .collect_vec();
    let labels = assumptions
        .iter()
        .map(|assumption| &assumption.label)
        .collect_vec();

    let witnesses = concluded
        .iter()
        .filter(|(cover, found)| cover.kind.is_cover() && found.waveform.is_some())
        .count();
    let extent = [
        Some(harness.describe()),
        (!proofs.steps_are_cycles).then(|| "each clock edge is a step of its own".to_owned()),
        harness
            .skips_cross_check
            .then(|| "not cross-checked with Verilator".to_owned()),
        (!labels.is_empty()).then(|| format!("assuming {}", report::some_of(&labels))),
        (witnesses > 0).then(|| {
            format!(
                "{} of covers in {}",
                count(witnesses, "waveform"),
                arguments.output.display()
            )
        }),
    ];

    let results = Results {
        design,
        entries: concluded
            .iter()
            .map(|&(assertion, conclusion)| (assertion, &conclusion.verdict))
            .collect(),
        extent: extent.into_iter().flatten().join("; "),
        timescale: Some(proofs.timescale),
        pending_fails: false,
        leads,
        stops: &[],
        directory: Some(&arguments.output),
        trace: None,
    };

    let mut properties = results.json(json!({}))["properties"].take();
    for (property, (_, conclusion)) in properties
        .as_array_mut()
        .into_iter()
        .flatten()
        .zip(&concluded)
    {
        property["engine"] = json!(conclusion.engine);
        property["depth"] = json!(conclusion.depth);
        property["shortest"] = json!(conclusion.waveform.as_ref().map(|_| conclusion.is_shortest));
        property["loop_start"] = json!(conclusion.loop_start);
    }

    let extra = json!({
        "properties": properties,
        "start": if harness.starts_in_reset() { "reset" } else { "initial" },
        "step": if proofs.steps_are_cycles { "cycle" } else { "clock change" },
        "assumptions": assumptions.iter().map(|assumption| &assumption.name).collect_vec(),
    });
    appendix
        .json
        .extend(extra.as_object().cloned().unwrap_or_default());

    let outcome = results.publish("rtlmon prove", &arguments.report, appendix.json.into())?;
    report::print(if arguments.report.json {
        ""
    } else {
        &appendix.text
    })?;
    Ok(outcome)
}
