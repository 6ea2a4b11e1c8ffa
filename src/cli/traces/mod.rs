//! Commands that make and read traces.

mod decode;

use super::Outcome;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Turn a logic analyser's file into a trace
    Decode(decode::Arguments),
}

impl Command {
    pub fn run(self) -> Outcome {
        match self {
            Self::Decode(arguments) => arguments.run(),
        }
    }
}
