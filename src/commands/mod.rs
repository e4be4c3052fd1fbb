//! A module for each command: its flags, and a `run` that gives its outcome.

mod check;
mod completions;
mod decode;
mod doctor;
mod events;
mod explore;
mod fpga;
mod generate;
mod init;
mod merge;
mod prove;
mod repair;
mod show;
mod sim;

use clap::{CommandFactory, Parser, Subcommand};

use crate::outcome::{Errors, Outcome};

/// Compiles temporal properties into synthesizable monitors, simulates them, and checks traces
#[derive(Parser)]
#[command(
    version,
    after_help = "Exit status: 0 all hold; 1 a property fails; 2 bad input or a tool's failure; \
         3 undecided."
)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,
    /// Threads to use [default: all cores]
    #[arg(short = 'j', long = "jobs", global = true, value_name = "N")]
    pub jobs: Option<std::num::NonZeroUsize>,
}

#[derive(Subcommand)]
pub enum Command {
    Gen(generate::Arguments),
    Check(check::Arguments),
    Events(events::Arguments),
    Show(show::Arguments),
    Sim(sim::Arguments),
    Init(init::Arguments),
    Merge(merge::Arguments),
    Repair(repair::Arguments),
    Explore(explore::Arguments),
    Prove(prove::Arguments),
    Fpga(fpga::Arguments),
    Decode(decode::Arguments),
    Doctor(doctor::Arguments),
    Completions(completions::Arguments),
}

pub fn run(command: &Command) -> Result<Outcome, Errors> {
    match command {
        Command::Gen(arguments) => generate::run(arguments),
        Command::Check(arguments) => check::run(arguments),
        Command::Events(arguments) => events::run(arguments),
        Command::Show(arguments) => show::run(arguments),
        Command::Sim(arguments) => sim::run(arguments),
        Command::Init(arguments) => init::run(arguments),
        Command::Merge(arguments) => merge::run(arguments),
        Command::Repair(arguments) => repair::run(arguments),
        Command::Explore(arguments) => explore::run(arguments),
        Command::Prove(arguments) => prove::run(arguments),
        Command::Fpga(arguments) => fpga::run(arguments),
        Command::Decode(arguments) => decode::run(arguments),
        Command::Doctor(arguments) => doctor::run(arguments),
        Command::Completions(arguments) => completions::run(arguments, Arguments::command()),
    }
}
