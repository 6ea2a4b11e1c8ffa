//! The command line.

mod chess;
mod design;
mod exec;
mod firmware;
mod gui;
mod port;
mod run;
mod traces;

use crate::input::{Error, yaml::is_yaml};
use clap::{
    CommandFactory, Parser,
    builder::{PathBufValueParser, TypedValueParser},
};
use std::{path::PathBuf, process::ExitCode};

/// A command's exit status, or what was wrong with its input (status 2).
type Outcome = Result<ExitCode, Error>;

/// A simulator and test harness for Hall-sensor chess boards.
#[derive(Parser)]
#[command(version)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Run scenario files
    Run(Box<run::Run>),
    #[command(flatten)]
    Gui(gui::Command),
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

impl Command {
    fn run(self) -> Outcome {
        match self {
            Self::Run(command) => command.run(),
            Self::Gui(command) => command.run(),
            Self::Firmware(command) => command.run(),
            Self::Design(command) => command.run(),
            Self::Exec(command) => command.run(),
            Self::Port(command) => command.run(),
            Self::Traces(command) => command.run(),
            Self::Chess(command) => command.run(),
            Self::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Cli::command(), "hallsim", &mut script);
                anstream::print!("{}", String::from_utf8_lossy(&script));
                Ok(ExitCode::SUCCESS)
            }
        }
    }
}

/// Parses the name of an output that is not YAML. If the name is left out of `--junit scenarios/*.yaml`, the
/// first scenario must not be taken for it.
fn not_yaml() -> impl TypedValueParser<Value = PathBuf> {
    PathBufValueParser::new().try_map(|path| {
        if is_yaml(&path) && path.is_file() {
            Err("that would replace a scenario or a board file; is the output's name missing?")
        } else {
            Ok(path)
        }
    })
}

/// Runs the command that the process's arguments name.
pub fn main() -> ExitCode {
    Cli::parse().command.map_or_else(gui::bare, Command::run).unwrap_or_else(|error| {
        eprintln!("error: {error}");
        ExitCode::from(2)
    })
}
