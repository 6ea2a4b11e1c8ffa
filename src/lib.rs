//! A simulator and test harness for Hall-sensor chess boards.

mod analysis;
mod avr;
mod board;
mod chess;
mod cli;
mod engine;
mod events;
#[cfg(feature = "gui")]
mod gui;
mod host;
mod input;
mod parts;
mod physics;
mod scenario;
mod simulation;
mod trace;
mod units;
mod wire;

pub use board::Board;
pub use chess::Square;
pub use events::{Colour, Event, EventKind, Finding, FindingKind, I2cTransfer, Party};
pub use input::Error;
pub use scenario::{Scenario, Snapshot, Snapshots};
pub use simulation::{Setup, Simulation, Start};
pub use units::Time;

#[doc(hidden)]
pub use cli::main;

#[doc = include_str!("../docs/rust-drivers.md")]
pub mod hal {
    pub use crate::host::hal::{Bench, Delay, I2c, Pin, Serial, Spi};
}
