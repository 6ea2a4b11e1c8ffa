//! The ATmega328P and ATmega2560.

mod chip;
mod firmware;

pub use chip::{Chip, Pin};
pub use firmware::{Firmware, Variable};
