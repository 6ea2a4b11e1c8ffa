//! The command line.

mod chess;
mod design;
mod exec;
mod firmware;
mod port;
mod run;
mod traces;

use crate::input::Error;
use clap::{CommandFactory, Parser};
use std::process::ExitCode;

/// A command's exit status, or what was wrong with its input (status 2).
type Outcome = Result<ExitCode, Error>;

/// A simulator and test harness for Hall-sensor chess boards.
#[derive(Parser)]
#[command(version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Run scenario files
    Run(Box<run::Run>),
    #[command(flatten)]
    Firmware(firmware::Command),
    #[command(flatten)]
    Design(design::Command),
    #[command(flatten)]
    Exec(exec::Command),
    #[command(flatten)]
    Port(port::Command),
    #[command(flatten)]
    Traces(traces::Command),
    #[command(flatten)]
    Chess(chess::Command),
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
}

/// Runs the command that the process's arguments name.
pub fn main() -> ExitCode {
    let outcome = match Cli::parse().command {
        Command::Run(command) => command.run(),
        Command::Completions { shell } => {
            clap_complete::generate(shell, &mut Cli::command(), "hallsim", &mut std::io::stdout());
            Ok(ExitCode::SUCCESS)
        }
        Command::Firmware(command) => command.run(),
        Command::Design(command) => command.run(),
        Command::Exec(command) => command.run(),
        Command::Port(command) => command.run(),
        Command::Traces(command) => command.run(),
        Command::Chess(command) => command.run(),
    };
    outcome.unwrap_or_else(|error| {
        eprintln!("error: {error}");
        ExitCode::from(2)
    })
}
