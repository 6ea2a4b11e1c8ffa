//! `hallsim gui`.

use super::Outcome;

#[derive(clap::Subcommand)]
pub enum Command {}

impl Command {
    pub fn run(self) -> Outcome {
        match self {}
    }
}

/// What a bare `hallsim` does.
pub fn bare() -> Outcome {
    Err(crate::input::Error::new("name a command; `hallsim --help` lists them"))
}
