//! Scenario files: a board, what hands do to it, and what should come of that.

pub mod condition;
mod diagram;
mod expectation;
pub mod faults;
pub mod file;
pub mod gestures;
pub mod hands;
mod inbox;
mod players;
mod report;
mod runner;
mod session;
mod snapshot;
pub mod step;
mod template;

pub use file::{Overrides, Scenario, find};
pub use report::Failure;
pub use runner::{Runner, Verdict};
pub use session::Session;
pub use snapshot::{Snapshot, Snapshots};
