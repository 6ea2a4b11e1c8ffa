//! `hallsim calibrate`.

use crate::{analysis::design::calibrate::Calibration, board::Board, cli::Outcome};
use anstream::{print, println};
use std::{path::PathBuf, process::ExitCode};

#[derive(clap::Args)]
pub struct Arguments {
    /// A row for each place where a sensor switched, with columns square, height_mm, offset_mm and switched (on or off)
    #[arg(value_name = "CSV")]
    measurements: PathBuf,
    /// The board that was measured [default: the default board]
    #[arg(long, value_name = "FILE")]
    board: Option<PathBuf>,
    /// Write the board file with the fitted values; it may be the file given to --board
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Print the fit as JSON
    #[arg(long)]
    json: bool,
}

impl Arguments {
    pub fn run(self) -> Outcome {
        // Writing over a board file that was not named with --board would otherwise lose its keys.
        let board = self.board.or_else(|| self.output.clone().filter(|output| output.is_file()));
        let calibration = Calibration::new(Board::load_or_default(board.as_deref())?, &self.measurements)?;
        if self.json {
            println!("{:#}", calibration.to_json());
        } else {
            print!("{calibration}");
        }
        if calibration.objection().is_some() {
            self.output.inspect(|output| eprintln!("{} was not written", output.display()));
            return Ok(ExitCode::FAILURE);
        }
        match self.output {
            Some(output) => {
                calibration.write(board.as_deref(), &output)?;
                eprintln!("wrote {}", output.display());
            }
            None => eprintln!("Give -o FILE to write the board file."),
        }
        Ok(ExitCode::SUCCESS)
    }
}
