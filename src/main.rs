//! The command line. Only this crate prints or exits.

mod arguments;
mod check;
mod completions;
mod decode;
mod doctor;
mod events;
mod explore;
mod fpga;
mod generate;
mod init;
mod interrupt;
mod load;
mod prove;
mod repair;
mod report;
mod sequence_file;
mod show;
mod sim;
mod trace;

use std::process::ExitCode;

use clap::{Parser, Subcommand};
use rtlmon_frontend::STACK_SIZE;
use rtlmon_support::Diagnostic;

/// Compiles temporal properties into synthesizable monitors, simulates them, and checks traces
#[derive(Parser)]
#[command(
    version,
    after_help = "Exit status: 0 all hold; 1 a property fails; 2 bad input or a tool's failure; \
         3 undecided."
)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    /// Threads to use [default: all cores]
    #[arg(short = 'j', long = "jobs", global = true, value_name = "N")]
    jobs: Option<std::num::NonZeroUsize>,
}

#[derive(Subcommand)]
enum Command {
    Gen(generate::Arguments),
    Check(check::Arguments),
    Events(events::Arguments),
    Show(show::Arguments),
    Sim(sim::Arguments),
    Init(init::Arguments),
    Merge(sim::MergeArguments),
    Repair(repair::Arguments),
    Explore(explore::Arguments),
    Prove(prove::Arguments),
    Fpga(fpga::Arguments),
    Decode(decode::Arguments),
    Doctor(doctor::Arguments),
    Completions(completions::Arguments),
}

/// The exit status of a command that ran.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Outcome {
    Holds = 0,
    Fails = 1,
    Undecided = 3,
}

impl Outcome {
    fn of(fails: bool, is_undecided: bool) -> Self {
        match (fails, is_undecided) {
            (true, _) => Outcome::Fails,
            (false, true) => Outcome::Undecided,
            (false, false) => Outcome::Holds,
        }
    }
}

/// Why a command could not run.
type Errors = Vec<Diagnostic>;

fn run(command: &Command) -> Result<Outcome, Errors> {
    match command {
        Command::Gen(arguments) => generate::run(arguments),
        Command::Check(arguments) => check::run(arguments),
        Command::Events(arguments) => events::run(arguments),
        Command::Show(arguments) => show::run(arguments),
        Command::Sim(arguments) => sim::run(arguments),
        Command::Init(arguments) => init::run(arguments),
        Command::Merge(arguments) => sim::merge(arguments),
        Command::Repair(arguments) => repair::run(arguments),
        Command::Explore(arguments) => explore::run(arguments),
        Command::Prove(arguments) => prove::run(arguments),
        Command::Fpga(arguments) => fpga::run(arguments),
        Command::Decode(arguments) => decode::run(arguments),
        Command::Doctor(arguments) => doctor::run(arguments),
        Command::Completions(arguments) => completions::run(arguments),
    }
}

fn main() -> ExitCode {
    let arguments = Arguments::parse();
    let threads = rayon::ThreadPoolBuilder::new()
        .num_threads(arguments.jobs.map_or(0, usize::from))
        .stack_size(STACK_SIZE)
        .build();
    let result = match threads {
        Ok(threads) => threads.install(|| run(&arguments.command)),
        Err(cause) => Err(Diagnostic::new(format!("cannot start threads: {cause}"))
            .help("ask for fewer with -j")
            .into()),
    };

    ExitCode::from(result.map_or_else(
        |errors| {
            report::print_errors(&errors);
            2
        },
        |outcome| outcome as u8,
    ))
}
