//! `hallsim replay`.

use super::{Outcome, conclude, open, read_all};
use crate::{
    analysis::traces::{History, Replay, counted},
    board::Board,
    input::{Error, printable, refuse_to_replace, write_file},
    units::Time,
};
use serde_json::Value;
use std::path::{Component, Path, PathBuf};

#[derive(clap::Args)]
pub struct Arguments {
    /// A trace with I2C traffic
    trace: PathBuf,
    /// The board [default: the one in the trace's header, or else the default board]
    #[arg(long, value_name = "FILE")]
    board: Option<PathBuf>,
    /// Also write what the sensors saw as a scenario
    #[arg(long, value_name = "FILE")]
    to_scenario: Option<PathBuf>,
    /// Have that scenario send what the host sent, in place of the engine
    #[arg(long, requires = "to_scenario")]
    with_host: bool,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
}

impl Arguments {
    pub fn run(self) -> Outcome {
        let (mut reader, board) = open(&self.trace, self.board.as_deref())?;
        let mut replay = Replay::new(&board, &reader.header().pins)?;
        let mut history = self.to_scenario.as_ref().map(|path| (path, History::new(&board)));
        let mut end = Time::ZERO;
        read_all(&mut reader, |event| {
            end = event.at;
            replay.push(event);
            history.iter_mut().for_each(|(_, history)| history.push(event));
        })?;
        replay.finish(end);
        match history {
            Some((path, history)) => self.write_scenario(path, &history, &board)?,
            None if replay.is_empty() => {
                return Err(Error::in_file(&self.trace, "the trace has no I2C traffic to replay"));
            }
            None => {}
        }
        let report = if self.json { format!("{:#}\n", replay.to_json()) } else { replay.to_string() };
        conclude(&report, replay.agrees())
    }

    fn write_scenario(&self, path: &Path, history: &History, board: &Board) -> Result<(), Error> {
        refuse_to_replace(path, self.board.iter().chain([&self.trace]))?;
        let count = history.count().ok_or_else(|| {
            Error::in_file(
                &self.trace,
                "the trace shows none of the board's sensors, so there is no scenario to write",
            )
            .help("it needs reads of the expanders' pins, at the addresses that the board gives")
        })?;
        let board = match &self.board {
            Some(file) => Some(
                relative(file, path).map_err(|cause| Error::in_file(file, cause))?.to_string_lossy().into(),
            ),
            None => changes_to_default(board),
        };
        let name =
            format!("What the sensors saw in {}", self.trace.file_name().unwrap_or_default().display());
        write_file(path, history.to_scenario(&printable(&name), board.as_ref(), self.with_host))?;
        eprintln!("wrote {} to {}", counted(count, "sensor change"), printable(&path.display().to_string()));
        Ok(())
    }
}

fn changes_to_default(board: &Board) -> Option<Value> {
    let (Value::Object(mut keys), default) = (board.to_json(), Board::default().to_json()) else {
        return None;
    };
    keys.retain(|key, value| default[key] != *value);
    (!keys.is_empty()).then_some(Value::Object(keys))
}

/// The way to `file` from the folder of `scenario`, so that the two can be moved together.
fn relative(file: &Path, scenario: &Path) -> std::io::Result<PathBuf> {
    let scenario = std::path::absolute(scenario)?;
    let folder = scenario.parent().unwrap_or(&scenario);
    std::fs::create_dir_all(folder)?;
    let (file, folder) = (file.canonicalize()?, folder.canonicalize()?);
    let shared = file.components().zip(folder.components()).take_while(|(a, b)| a == b).count();
    let up = folder.components().skip(shared).map(|_| Component::ParentDir);
    Ok(up.chain(file.components().skip(shared)).collect())
}
