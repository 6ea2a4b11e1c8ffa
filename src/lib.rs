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

#[doc(hidden)]
pub use cli::main;
