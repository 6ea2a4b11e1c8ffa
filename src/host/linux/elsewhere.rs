//! On other systems the crate builds, and this controller says what it needs.

use crate::{board::Program, events::Event, host::Companion, input::Error, simulation::Simulation};
use std::process::Command;

fn needs_linux() -> Error {
    Error::new("running a Linux program against the board needs Linux, on x86-64 or ARM64")
        .help("run hallsim in a Linux virtual machine or container")
}

pub fn start(_: &Program, _: &mut Simulation) -> Result<Box<dyn Companion>, Error> {
    Err(needs_linux())
}

pub fn exec(_: Command, _: &mut Simulation, _: impl FnMut(Event)) -> Result<u8, Error> {
    Err(needs_linux())
}
