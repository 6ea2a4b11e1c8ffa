//! Protocols, to edges and back. Each has one decoder, for simulated pins and real captures alike.
//!
//! A decoder takes levels, changed or not, in time order. The first that it gets are where the lines
//! stand, and are no edge.

pub mod i2c;
pub mod spi;
pub mod uart;
pub mod ws2812;
