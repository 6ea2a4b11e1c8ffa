//! The chips on a board: registers and pins, with no knowledge of chess.

mod expander;
mod hall;
mod led;
mod tca9548a;

pub use expander::{Expander, ExpanderPart, Meaning};
pub use hall::{HallOutput, HallPart, HallSwitch, Polarity, Spread};
pub use led::{LedChain, LedEvent, LedPart, LedSignal};
pub use tca9548a::Multiplexer;
