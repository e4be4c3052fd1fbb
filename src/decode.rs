//! `rtlmon decode`

use std::io::{BufRead, BufReader, Read};
use std::os::unix::fs::FileTypeExt;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use rtlmon_automata::Status;
use rtlmon_monitor_gen::{Decoded, MonitorStatus, decode};
use rtlmon_support::Diagnostic;
use serde_json::json;

use crate::{Errors, Outcome, report};

/// A serial port never ends, so only this many lines are read from one. The first may be partial.
const LINES_FROM_A_PORT: usize = 3;

/// Turn a status block's register dump or UART stream into names, source lines and messages
#[derive(clap::Args)]
#[command(
    after_help = "Example: stty -F /dev/ttyUSB1 115200 raw && rtlmon decode monitored /dev/ttyUSB1"
)]
pub struct Arguments {
    /// The build's monitors.json, or its directory
    build: PathBuf,
    /// A file or serial port with the data, or - for standard input
    data: PathBuf,
    /// Print one JSON object in the place of the report
    #[arg(long)]
    json: bool,
}

fn read(path: &Path) -> std::io::Result<Vec<u8>> {
    let mut data = Vec::new();
    if path == Path::new("-") {
        std::io::stdin().read_to_end(&mut data)?;
    } else if path.metadata()?.file_type().is_char_device() {
        let mut port = BufReader::new(std::fs::File::open(path)?.take(1 << 22));
        (0..LINES_FROM_A_PORT).try_for_each(|_| port.read_until(b'\n', &mut data).map(drop))?;
    } else {
        data = std::fs::read(path)?;
    }
    Ok(data)
}

fn status(monitor: &MonitorStatus) -> Status {
    match (monitor.monitor.kind == "cover", monitor.count) {
        (true, Some(1..)) => Status::Covered,
        (false, Some(1..)) => Status::Failed,
        _ if monitor.count.is_none() || monitor.has_overflowed => Status::Undecided,
        (true, _) => Status::Uncovered,
        (false, _) if monitor.was_enabled && monitor.monitor.can_fire != Some(false) => {
            Status::Passed
        }
        (false, _) => Status::Vacuous,
    }
}

pub fn run(arguments: &Arguments) -> Result<Outcome, Errors> {
    let manifest = if arguments.build.is_dir() {
        arguments.build.join("monitors.json")
    } else {
        arguments.build.clone()
    };
    let decoded = decode(
        &manifest,
        &read(&arguments.data).map_err(Diagnostic::io("read", &arguments.data))?,
    )?;

    decoded
        .silences
        .iter()
        .for_each(|silence| eprintln!("warning: {silence}"));
    report::print(&if arguments.json {
        as_json(&decoded)
    } else {
        as_text(&decoded)
    })?;

    let statuses = decoded.monitors.iter().map(status).collect_vec();
    let [has_failed, has_passed] =
        [Status::Failed, Status::Passed].map(|status| statuses.contains(&status));
    let is_untested = statuses.contains(&Status::Vacuous) && !has_failed && !has_passed;
    if is_untested {
        eprintln!("warning: no assertion has been enabled; is the design held in reset?");
    }

    Ok(Outcome::of(
        has_failed,
        is_untested || statuses.contains(&Status::Undecided),
    ))
}

fn as_text(decoded: &Decoded) -> String {
    let mut text = String::new();
    for entry in &decoded.monitors {
        let monitor = &entry.monitor;
        let status = status(entry);
        let times = entry.count.filter(|&count| count > 0).map(|count| {
            format!(
                "  on {}{}",
                report::count(count as usize, "cycle"),
                if entry.is_saturated { " or more" } else { "" }
            )
        });

        text += &format!(
            "{:<10}{}{}\n",
            if status == Status::Failed {
                "FAILED"
            } else {
                status.name()
            },
            monitor.name,
            times.unwrap_or_default()
        );

        if status == Status::Failed {
            text += &format!(
                "{:10}{}: {} property ({})\n",
                "", monitor.source, monitor.kind, monitor.property
            );
            text += &monitor.message.as_ref().map_or(String::new(), |message| {
                format!("{:10}{}: {message}\n", "", monitor.severity)
            });
        }
    }

    for (position, first) in decoded.first_failures.iter().enumerate() {
        let which = if position == 0 {
            "\nThe first failure"
        } else {
            "The first on another clock"
        };
        let start = if first.is_after_reset {
            "reset"
        } else {
            "power-up"
        };
        text += &format!(
            "{which} was {}, on cycle {} of {} after {start}.\n",
            first.name, first.cycle, first.clock
        );
    }

    if let Some(repair) = &decoded.repair {
        let scored = report::count(repair.scored_rounds as usize, "scored round");
        text += &format!(
            "\nMove {} is in force, after {scored}.\n{:>6}{:>10}\n",
            repair.in_force, "move", "weight"
        );

        let heaviest = repair
            .moves
            .iter()
            .enumerate()
            .sorted_by_key(|(number, entry)| (*number != repair.in_force, entry.1));
        for (number, (assignment, halvings)) in heaviest.take(report::LONGEST_LIST) {
            let weight = if *halvings == 0 {
                "1".to_owned()
            } else {
                format!("1/{}", 2f64.powi(*halvings as i32))
            };
            text += &format!("{number:>6}{weight:>10}  {assignment}\n");
        }
    }

    text
}

fn as_json(decoded: &Decoded) -> String {
    let property = |entry: &MonitorStatus| {
        let monitor = &entry.monitor;
        let count = entry.count.unwrap_or(0);
        let first = decoded
            .first_failures
            .iter()
            .filter(|first| first.name == monitor.name);

        json!({
            "name": monitor.name,
            "label": monitor.label,
            "kind": monitor.kind,
            "status": status(entry).name(),
            if monitor.kind == "cover" { "hit_count" } else { "failure_count" }: count,
            "saturated": entry.is_saturated,
            "failures": first.map(|first| json!({"cycle": first.cycle, "after_reset": first.is_after_reset})).collect_vec(),
            "source": monitor.source,
            "severity": monitor.severity,
            "message": monitor.message,
        })
    };

    let first = decoded.first_failures.first().map(|first| &first.name);
    let repair = decoded.repair.as_ref().map(|repair| {
        let moves =
            repair.moves.iter().map(|(assignment, halvings)| json!({"assignment": assignment, "halvings": halvings}));
        json!({"move": repair.in_force, "scored_rounds": repair.scored_rounds, "moves": moves.collect_vec()})
    });
    format!(
        "{:#}\n",
        json!({"version": 1, "properties": decoded.monitors.iter().map(property).collect_vec(), "first_failure": first, "repair": repair})
    )
}
