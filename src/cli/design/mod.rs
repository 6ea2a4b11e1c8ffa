//! Commands that examine a board's design.

mod calibrate;
mod check;
mod field;

use super::Outcome;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Print one piece's field at a sensor
    Field(field::Arguments),
    /// Will this board work? Sensing margins, the I2C bus, power, and what a multimeter should read
    Check(check::Arguments),
    /// Fit the gap and the sensors' thresholds to measurements made with shims and a ruler
    Calibrate(calibrate::Arguments),
}

impl Command {
    pub fn run(self) -> Outcome {
        match self {
            Self::Field(arguments) => arguments.run(),
            Self::Check(arguments) => arguments.run(),
            Self::Calibrate(arguments) => arguments.run(),
        }
    }
}
