//! Logic analysers' files, decoded into events.

mod baud;
mod decoders;
mod digital_csv;
mod i2c_csv;
mod leds;
mod map;
mod serial;
mod sigrok;
mod spi;
mod table;
#[cfg(test)]
mod tests;
mod vcd;

pub use map::Map;

use super::{Header, TraceWriter};
use crate::{
    board::Board,
    events::{Event, EventKind, Party},
    input::Error,
    units::Time,
};
use std::{
    collections::BTreeMap,
    io::{self, BufRead, BufReader, Read, Seek, Write},
    path::Path,
};

/// A bit for each of the [`Probes`], set if its channel is high.
type Levels = u64;

/// The channels that decoders listen to.
#[derive(Default)]
struct Probes {
    channels: Vec<usize>,
    /// What a floating or unknown level counts as.
    idle: Levels,
}

impl Probes {
    /// The new probe's bit.
    fn add(&mut self, channel: usize, idles_high: bool) -> Levels {
        let bit = 1 << self.channels.len();
        self.channels.push(channel);
        self.idle |= if idles_high { bit } else { 0 };
        bit
    }
}

/// A file of logic levels.
trait Waveform {
    fn channels(&self) -> &[String];

    /// Gives the first levels, at time zero, and then each change. Returns when the capture ends.
    fn play(
        &mut self,
        probes: &Probes,
        sink: &mut dyn FnMut(Time, Levels) -> io::Result<()>,
    ) -> Result<Time, Problem>;

    /// The line in the middle of which the file ended.
    fn cut_off_at(&self) -> Option<u64> {
        None
    }
}

enum Problem {
    Input { line: Option<u64>, cause: String },
    Output(io::Error),
}

impl Problem {
    fn at_line(line: u64, cause: impl Into<String>) -> Self {
        Self::Input { line: Some(line), cause: cause.into() }
    }

    fn in_file(self, path: &Path) -> Error {
        match self {
            Self::Input { line: Some(line), cause } => {
                Error::new(format!("{}:{line}: {cause}", path.display()))
            }
            Self::Input { line: None, cause } => Error::in_file(path, cause),
            Self::Output(cause) => Error::new(format!("cannot write the trace: {cause}")),
        }
    }
}

impl From<String> for Problem {
    fn from(cause: String) -> Self {
        Self::Input { line: None, cause }
    }
}

impl From<&str> for Problem {
    fn from(cause: &str) -> Self {
        cause.to_owned().into()
    }
}

impl From<io::Error> for Problem {
    fn from(cause: io::Error) -> Self {
        Self::Output(cause)
    }
}

/// As much of a word from the file as a message should quote.
fn shown(word: &[u8]) -> String {
    String::from_utf8_lossy(word).chars().take(40).collect()
}

enum Capture<'a, R> {
    Levels(Box<dyn Waveform + 'a>),
    /// Bytes that the analyser's own software has decoded.
    I2c(Box<table::Table<BufReader<R>>>),
}

impl<'a, R: Read + Seek + 'a> Capture<'a, R> {
    /// Goes by the contents, whatever the file is called.
    fn open(input: R) -> Result<Self, Problem> {
        let mut input = BufReader::with_capacity(1 << 16, input);
        let start = input.fill_buf().map_err(|cause| cause.to_string())?;
        let text = start.strip_prefix("\u{feff}".as_bytes()).unwrap_or(start).trim_ascii_start();
        let skipped = start.len() - text.len();
        if start.starts_with(b"PK") {
            Ok(Self::Levels(Box::new(sigrok::Session::open(input)?)))
        } else if text.starts_with(b"$") || text.starts_with(b"META ") {
            let mark = if start[..skipped].is_ascii() { 0 } else { '\u{feff}'.len_utf8() };
            input.consume(mark);
            Ok(Self::Levels(Box::new(vcd::Dump::open(input)?)))
        } else if let Some(layout) = table::Layout::find(start) {
            let table = table::Table::open(input, layout)?;
            Ok(match layout.kind {
                table::Kind::Digital => Self::Levels(Box::new(digital_csv::Export::new(table))),
                table::Kind::I2cFrames | table::Kind::I2cBytes => Self::I2c(Box::new(table)),
            })
        } else {
            Err(Problem::from(match text {
                [] => "the file is empty",
                [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => "this is UTF-16 text; save it as UTF-8",
                _ if text.starts_with(b"<SALEAE>") => "this is Saleae's binary export; export CSV instead",
                _ if text.starts_with(b"{\"format\"") => "this is a trace already, not a capture",
                _ => {
                    "not a capture that hallsim reads: a sigrok session (.sr), a VCD, or a Saleae CSV export \
                     with a `Time [s]` or `start_time` column"
                }
            }))
        }
    }
}

/// What a capture turned out to hold.
#[derive(Debug, Default)]
pub struct Summary {
    /// The map that was used, as `--map` would spell it; empty for a file that was already decoded.
    pub map: String,
    pub duration: Time,
    /// How many there were of each thing, by its name.
    pub counts: BTreeMap<&'static str, u64>,
    pub notes: Vec<String>,
}

struct Sink<W: Write> {
    writer: TraceWriter<W>,
    summary: Summary,
}

impl<W: Write> Sink<W> {
    fn new(out: W, board: Option<&Board>, pins: Vec<String>) -> io::Result<Self> {
        let header = Header { pins, ..Header::new("capture", board.map(Board::to_json)) };
        Ok(Self { writer: TraceWriter::with_header(out, header)?, summary: Summary::default() })
    }

    fn push(&mut self, event: &Event) -> io::Result<()> {
        let thing = match event.kind {
            EventKind::I2c(_) => "I2C transfer",
            EventKind::Spi { .. } => "SPI transfer",
            EventKind::Leds { .. } => "LED frame",
            EventKind::Serial { from: Party::Board, .. } => "serial byte",
            EventKind::Serial { from: Party::Host, .. } => "host byte",
            _ => "pin level",
        };
        *self.summary.counts.entry(thing).or_default() += 1;
        self.writer.push(event)
    }

    fn finish(mut self, cut_off_at: Option<u64>) -> io::Result<Summary> {
        if let Some(line) = cut_off_at {
            self.summary
                .notes
                .push(format!("the file is cut off in line {line}; what came before it was decoded"));
        }
        self.writer.finish()?;
        Ok(self.summary)
    }
}

/// Writes the capture in `input` to `out` as a trace. `path` is for messages.
///
/// With no `map`, channels are known by their names, or by the names of the board's pins.
pub fn decode(
    mut input: impl Read + Seek,
    path: &Path,
    map: Option<Map>,
    board: Option<&Board>,
    out: impl Write,
) -> Result<Summary, Error> {
    let located = |problem: Problem| problem.in_file(path);
    let mut waveform = match Capture::open(&mut input).map_err(located)? {
        Capture::I2c(table) => return i2c_csv::decode(*table, board, out).map_err(located),
        Capture::Levels(waveform) => waveform,
    };
    let mut plan = map::Plan::new(map, waveform.channels(), board, path)?;
    if plan.serial.iter().any(|line| line.baud.is_none()) {
        baud::measure(&mut *waveform, &mut plan.serial).map_err(located)?;
        drop(waveform);
        let unseekable = |_| "a pipe cannot be read twice to measure its baud rate; write `serial=TX@115200`";
        input.rewind().map_err(|cause| Error::in_file(path, unseekable(cause)))?;
        let Capture::Levels(mut again) = Capture::open(&mut input).map_err(located)? else {
            return Err(Error::in_file(path, "the file changed while it was being read"));
        };
        return decoders::decode(&mut *again, &plan, board, out).map_err(located);
    }
    decoders::decode(&mut *waveform, &plan, board, out).map_err(located)
}
