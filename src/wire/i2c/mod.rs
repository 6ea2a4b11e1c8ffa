//! I2C: edges to symbols, symbols to transfers, and symbols back to edges.

mod decoder;
mod encoder;
mod recorder;
mod target;

pub use decoder::Decoder;
pub use encoder::{Encoder, Line};
pub use recorder::Recorder;
pub use target::{TargetPort, Targets};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Symbol {
    /// A START or a repeated START.
    Start,
    /// An address or data byte, and whether SDA was low on its ninth clock.
    Byte {
        value: u8,
        ack: bool,
    },
    Stop,
}

#[cfg(test)]
mod tests;
