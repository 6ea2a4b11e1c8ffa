//! Saleae's export of digital channels.

use super::{Levels, Probes, Problem, Waveform, table::Table};
use crate::units::Time;
use std::io::{self, Read};

pub struct Export<R> {
    table: Table<R>,
    names: Vec<String>,
    columns: Vec<usize>,
}

impl<R: Read> Export<R> {
    pub fn new(table: Table<R>) -> Self {
        let named =
            table.header.iter().map(|name| String::from_utf8_lossy(name).trim().to_owned()).enumerate();
        let (columns, names) =
            named.filter(|(column, name)| *column != table.time_column() && !name.is_empty()).unzip();
        Self { table, names, columns }
    }
}

impl<R: Read> Waveform for Export<R> {
    fn channels(&self) -> &[String] {
        &self.names
    }

    fn play(
        &mut self,
        probes: &Probes,
        sink: &mut dyn FnMut(Time, Levels) -> io::Result<()>,
    ) -> Result<Time, Problem> {
        let columns: Vec<usize> =
            probes.channels.iter().rev().map(|&channel| self.columns[channel]).collect();
        let parse = |row: &mut Table<R>| {
            let levels = columns.iter().try_fold(0, |levels, &column| match row.cell(column) {
                b"0" | b"0.0" => Ok(levels << 1),
                b"1" | b"1.0" => Ok(levels << 1 | 1),
                _ => Err(row.bad_cell(column, "0 or 1")),
            })?;
            Ok((row.time()?, levels))
        };
        let mut given = None;
        while let Some((at, levels)) = self.table.next(parse)? {
            if given.replace(levels) != Some(levels) {
                sink(at, levels)?;
            }
        }
        Ok(self.table.latest())
    }

    fn cut_off_at(&self) -> Option<u64> {
        self.table.cut_off_at
    }
}
