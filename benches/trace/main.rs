//! `rtlmon check` beside wellen and R2U2, and on event traces. Arguments choose parts: `waves`,
//! `csv`, `events`, `scoreboard`.

mod events;
mod scoreboard;
mod timescales;
mod waves;

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

use wait4::Wait4;

#[derive(Clone, Copy)]
struct Cost {
    /// Seconds, in the program and in the kernel.
    cpu: f64,
    wall: f64,
    megabytes: f64,
}

/// Inputs take long to make, so they are kept between runs.
fn kept(name: &str) -> PathBuf {
    let directory = Path::new(env!("CARGO_TARGET_TMPDIR")).join("traces");
    std::fs::create_dir_all(&directory).unwrap();
    directory.join(name)
}

/// Runs each command in turn, several times, and gives the least time and the most memory of each.
fn measure<const N: usize>(runs: usize, mut commands: [&mut Command; N]) -> [Cost; N] {
    let mut costs = [Cost {
        cpu: f64::MAX,
        wall: f64::MAX,
        megabytes: 0.0,
    }; N];
    for _ in 0..runs {
        for (command, cost) in commands.iter_mut().zip(&mut costs) {
            let start = Instant::now();
            let used = command
                .stdout(Stdio::null())
                .spawn()
                .unwrap()
                .wait4()
                .unwrap();

            assert!(
                used.status.success(),
                "{command:?} ended with {}",
                used.status
            );
            cost.wall = cost.wall.min(start.elapsed().as_secs_f64());
            cost.cpu = cost
                .cpu
                .min((used.rusage.utime + used.rusage.stime).as_secs_f64());
            cost.megabytes = cost.megabytes.max(used.rusage.maxrss as f64 / 1e6);
        }
    }

    costs
}

fn check(sources: &[&Path], trace: &Path, threads: usize) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_rtlmon"));
    command
        .current_dir(kept(""))
        .arg("check")
        .args(sources)
        .arg("--trace")
        .arg(trace)
        .arg(format!("-j{threads}"));
    command
}

fn judged(meets: bool) -> &'static str {
    if meets { "met" } else { "MISSED" }
}

fn main() {
    let words: Vec<String> = std::env::args()
        .skip(1)
        .filter(|word| word != "--bench")
        .collect();
    if words.first().is_some_and(|word| word == waves::AS_PEER) {
        return waves::read_with_wellen(words[1].as_ref(), &words[2]);
    }

    let parts: [(&str, fn()); 4] = [
        ("waves", waves::run),
        ("csv", timescales::run),
        ("events", events::run),
        ("scoreboard", scoreboard::run),
    ];
    parts
        .iter()
        .filter(|(name, _)| words.is_empty() || words.iter().any(|word| word == name))
        .for_each(|(_, run)| run());
}
