//! Saleae's CSV exports, as written or as a spreadsheet saves them again.

use super::{Problem, shown};
use crate::units::Time;
use csv::ByteRecord;
use std::io::Read;

/// Rows of titles and remarks that may come before the header.
const MOST_TITLE_ROWS: usize = 20;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// A column for each channel, and a row for each change.
    Digital,
    /// Logic 2's data table: a row for each START, address, byte and STOP.
    I2cFrames,
    /// The I2C analyser's own export: a row for each data byte.
    I2cBytes,
}

#[derive(Clone, Copy)]
pub struct Layout {
    pub kind: Kind,
    delimiter: u8,
    title_rows: usize,
    crlf: bool,
    time: usize,
}

impl Layout {
    /// Looks for a header in the start of a file.
    pub fn find(start: &[u8]) -> Option<Self> {
        b",;\t|".iter().find_map(|&delimiter| {
            let rows = reader(start, delimiter).into_byte_records().map_while(Result::ok);
            rows.take(MOST_TITLE_ROWS).enumerate().find_map(|(title_rows, row)| {
                let names: Vec<String> = row.iter().map(key).collect();
                let has = |name: &str| names.iter().any(|other| other == name);
                let time = names.iter().position(|name| ["times", "time", "starttime"].contains(&&**name))?;
                let kind = match () {
                    () if has("type") && has("starttime") => Kind::I2cFrames,
                    () if has("packetid") || has("readwrite") => Kind::I2cBytes,
                    () if names.iter().filter(|name| !name.is_empty()).count() > 1 => Kind::Digital,
                    () => return None,
                };
                Some(Self { kind, delimiter, title_rows, crlf: start.contains(&b'\r'), time })
            })
        })
    }
}

/// A column's name without its case, spaces and punctuation.
fn key(name: &[u8]) -> String {
    String::from_utf8_lossy(name).to_lowercase().replace(|c: char| !c.is_alphanumeric(), "")
}

fn reader<R: Read>(input: R, delimiter: u8) -> csv::Reader<R> {
    csv::ReaderBuilder::new().delimiter(delimiter).has_headers(false).flexible(true).from_reader(input)
}

pub struct Table<R> {
    pub layout: Layout,
    pub header: ByteRecord,
    pub cut_off_at: Option<u64>,
    rows: csv::Reader<R>,
    row: ByteRecord,
    /// The first row's time, in seconds. It may be negative, before a trigger.
    origin: Option<f64>,
    latest: Time,
}

impl<R: Read> Table<R> {
    pub fn open(input: R, layout: Layout) -> Result<Self, Problem> {
        let (mut rows, mut header) = (reader(input, layout.delimiter), ByteRecord::new());
        for _ in 0..=layout.title_rows {
            rows.read_byte_record(&mut header).map_err(|cause| cause.to_string())?;
        }
        Ok(Self {
            layout,
            header,
            cut_off_at: None,
            rows,
            row: ByteRecord::new(),
            origin: None,
            latest: Time::ZERO,
        })
    }

    pub fn time_column(&self) -> usize {
        self.layout.time
    }

    /// The column with one of these names, written as [`key`] would.
    pub fn column(&self, names: &[&str]) -> Option<usize> {
        self.header.iter().position(|name| names.contains(&key(name).as_str()))
    }

    /// Parses the next row that is not blank. A last row that is short of cells was cut off, and ends the table.
    pub fn next<T>(
        &mut self,
        parse: impl FnOnce(&mut Self) -> Result<T, String>,
    ) -> Result<Option<T>, Problem> {
        if !self.advance()? {
            return Ok(None);
        }
        let (line, short) =
            (self.line(), self.row.len() < self.header.len() || self.cell(self.row.len() - 1).is_empty());
        match parse(self) {
            Ok(parsed) => Ok(Some(parsed)),
            Err(_) if short && self.row.len() <= self.header.len() && !self.advance()? => {
                self.cut_off_at = Some(line);
                Ok(None)
            }
            Err(cause) => Err(Problem::at_line(line, cause)),
        }
    }

    fn advance(&mut self) -> Result<bool, Problem> {
        while self.rows.read_byte_record(&mut self.row).map_err(|cause| cause.to_string())? {
            if !self.row.as_slice().trim_ascii().is_empty() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    pub fn line(&self) -> u64 {
        // A record's own position is before any blank lines. The reader stops between a CR and its LF.
        let began = self.row.position().map_or(1, csv::Position::line);
        began.max(self.rows.position().line().saturating_sub(u64::from(!self.layout.crlf)))
    }

    pub fn cell(&self, column: usize) -> &[u8] {
        self.row.get(column).unwrap_or_default().trim_ascii()
    }

    /// The complaint about a cell that is not what its column should hold.
    pub fn bad_cell(&self, column: usize, expected: &str) -> String {
        let name = shown(self.header.get(column).unwrap_or_default().trim_ascii());
        match self.cell(column) {
            [] => format!("`{name}` is empty, and should be {expected}"),
            cell => format!("`{name}` is `{}`, and should be {expected}", shown(cell)),
        }
    }

    /// The row's time since the first row's.
    pub fn time(&mut self) -> Result<Time, String> {
        if self.row.iter().skip(self.header.len()).any(|cell| !cell.trim_ascii().is_empty()) {
            return Err(format!(
                "this row has {} cells, and the header {}",
                self.row.len(),
                self.header.len()
            ));
        }
        let text = str::from_utf8(self.cell(self.layout.time)).unwrap_or_default();
        let seconds = (text.parse::<f64>().or_else(|_| text.replace(',', ".").parse()).ok())
            .filter(|seconds| seconds.is_finite())
            .ok_or_else(|| {
                self.bad_cell(self.layout.time, "a number of seconds (not an ISO 8601 timestamp)")
            })?;
        let since = seconds - *self.origin.get_or_insert(seconds);
        let time = Time::from_secs(since);
        if since < 0.0 || time < self.latest {
            return Err("this row is earlier than the one before it; sort the rows by time".into());
        }
        if time == Time::NEVER {
            return Err("the capture is longer than 213 days".into());
        }
        self.latest = time;
        Ok(time)
    }

    /// The time of the last row read.
    pub fn latest(&self) -> Time {
        self.latest
    }
}
