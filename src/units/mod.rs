//! Quantities and their spellings.

mod quantity;
mod spelling;
mod time;

pub use quantity::{Capacitance, Current, Flux, Frequency, Length, Resistance, Voltage};
pub use spelling::trimmed;
pub use time::Time;
