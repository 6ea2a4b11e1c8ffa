//! The kernel's drivers for a Pi's I2C, SPI and GPIO, on the simulated board.

pub mod gpio;
pub mod i2c;
mod smbus;
pub mod spi;
