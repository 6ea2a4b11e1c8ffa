//! What cannot be cloned, acting on the simulation as a user would.

pub mod hal;
pub mod linux;
pub mod port;
