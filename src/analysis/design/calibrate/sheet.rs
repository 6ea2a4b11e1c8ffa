//! Measurements, as a spreadsheet saved them.

use crate::{
    chess::Square,
    input::{Error, Place, Source, read_bytes},
    units::Length,
};
use csv::StringRecord;
use std::{path::Path, sync::Arc};

const COLUMNS: [&str; 4] = ["square", "height_mm", "offset_mm", "switched"];
const SEPARATORS: [u8; 4] = *b",;\t|";
const MAX_FILE_MB: u64 = 4;
const MAX_ROWS: usize = 5000;
const MAX_LENGTH: Length = Length::mm(200.0);

/// Where a piece was when its square's sensor switched.
#[derive(Clone, Debug)]
pub struct Row {
    pub place: Place,
    pub square: Square,
    /// Above the playing surface.
    pub height: Length,
    /// From the square's centre.
    pub offset: Length,
    pub on: bool,
}

pub fn read(path: &Path) -> Result<Vec<Row>, Error> {
    let bytes = read_bytes(path, MAX_FILE_MB)?;
    if bytes.starts_with(b"PK\x03\x04") {
        return Err(Error::in_file(path, "this is a workbook").help("save the sheet as CSV"));
    }
    // Lossy, because only notes that are never read can be other than ASCII.
    let text = encoding_rs::UTF_8.decode(&bytes).0;
    parse(&Source::new(path, text.replace("\r\n", "\n").replace('\r', "\n")))
}

fn parse(source: &Arc<Source>) -> Result<Vec<Row>, Error> {
    let (separator, header, columns) = find_header(source)?;
    let mut rows = Vec::new();
    for (line, record) in records(source, separator).filter(|(line, _)| *line > header.0) {
        let cells = columns.map(|column| record.get(column).unwrap_or_default());
        let is_comment = record.get(0).is_some_and(|first| first.starts_with('#'));
        // A blank row, a row of units or the header again.
        if is_comment || !cells.iter().any(|cell| cell.contains(char::is_numeric)) {
            continue;
        }
        let place = source.place(line, 1);
        if rows.len() == MAX_ROWS {
            return Err(place.error(format!("more than the limit of {MAX_ROWS} measurements")));
        }
        if record.iter().skip(header.1.len()).any(|cell| !cell.is_empty()) {
            return Err(place
                .error("this row has more cells than the header")
                .help("where commas separate the cells, write decimals with a point"));
        }
        rows.push(read_row(cells, place)?);
    }
    if rows.is_empty() {
        return Err(source.place(header.0, 1).error("no measurements follow this header"));
    }
    Ok(rows)
}

/// Each with the line that it begins on.
fn records(source: &Source, separator: u8) -> impl Iterator<Item = (usize, StringRecord)> {
    let text = source.text.as_bytes();
    let mut builder = csv::ReaderBuilder::new();
    builder.has_headers(false).flexible(true).trim(csv::Trim::All).delimiter(separator);
    builder.from_reader(text).into_records().map_while(Result::ok).filter_map(move |record| {
        // A record's position is that of the blank lines before it.
        let position = record.position()?;
        let blank = text.iter().skip(position.byte() as usize).take_while(|&&byte| byte == b'\n').count();
        Some((position.line() as usize + blank, record))
    })
}

type Header = (u8, (usize, StringRecord), [usize; 4]);

/// The separator and the row that together name the most columns, and where each column is.
fn find_header(source: &Arc<Source>) -> Result<Header, Error> {
    const TITLE_ROWS: usize = 50;
    let candidates = SEPARATORS
        .into_iter()
        .flat_map(|separator| records(source, separator).take(TITLE_ROWS).map(move |row| (separator, row)));
    let missing = |record: &StringRecord| {
        COLUMNS.iter().filter(|column| !record.iter().any(|cell| names(cell, column))).count()
    };
    let wanted = format!("the columns are {}", COLUMNS.join(", "));
    let Some((separator, (line, record))) = candidates.min_by_key(|(_, (_, record))| missing(record)) else {
        return Err(Error::in_file(&source.path, "the file is empty").help(wanted));
    };
    let mut columns = [0; 4];
    for (column, index) in COLUMNS.iter().zip(&mut columns) {
        let mut found = record.iter().enumerate().filter(|(_, cell)| names(cell, column));
        let error = |how: &str| source.place(line, 1).error(format!("{how} column is headed `{column}`"));
        *index = found.next().ok_or_else(|| error("no").help(&wanted))?.0;
        if found.next().is_some() {
            return Err(error("more than one"));
        }
    }
    Ok((separator, (line, record), columns))
}

/// `Height (mm)` and `height` are `height_mm`, but `height_cm` is not.
fn names(cell: &str, column: &str) -> bool {
    let letters: String = cell.to_lowercase().chars().filter(char::is_ascii_alphanumeric).collect();
    letters.trim_end_matches("mm") == column.trim_end_matches("_mm")
}

fn read_row(cells: [&str; 4], place: Place) -> Result<Row, Error> {
    if let Some((column, _)) = COLUMNS.iter().zip(cells).find(|(_, cell)| cell.is_empty()) {
        return Err(place.error(format!("`{column}` is empty in this row")));
    }
    let [square, height, offset, switched] = cells;
    let length = |column: &str, cell: &str, least: Length| {
        // No measurement here runs to thousands, so a comma can only mark decimals.
        let text = cell.replace(',', ".").replace('\u{2212}', "-");
        let length = text.parse().map(Length::mm).or_else(|_| text.parse::<Length>()).ok();
        length.filter(|length| (least..=MAX_LENGTH).contains(length)).ok_or_else(|| {
            place.error(format!("`{column}` is `{cell:.40}`, not a length from {least} to {MAX_LENGTH}"))
        })
    };
    Ok(Row {
        square: square.parse().map_err(|cause: String| place.error(cause))?,
        height: length("height_mm", height, Length::ZERO)?,
        offset: Length::mm(length("offset_mm", offset, MAX_LENGTH * -1.0)?.as_mm().abs()),
        on: match switched.to_lowercase().as_str() {
            "on" | "yes" | "true" | "1" => true,
            "off" | "no" | "false" | "0" => false,
            _ => return Err(place.error(format!("`switched` is `{switched:.40}`, not on or off"))),
        },
        place,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    const HEADER: &str = "square,height_mm,offset_mm,switched\n";

    fn rows(text: &str) -> Result<Vec<String>, String> {
        let show = |row: &Row| format!("{} {} {} {}", row.square, row.height, row.offset, row.on);
        let rows = parse(&Source::new("m.csv", text)).map_err(|error| error.to_string())?;
        Ok(rows.iter().map(show).collect())
    }

    #[test]
    fn sheets_read_alike_however_they_were_saved() {
        for text in [
            "square,height_mm,offset_mm,switched\n,mm,mm,\ne4,8.2,0,on\nsquare,height_mm,offset_mm,switched\na1,0,9.5,off\n",
            "sep=;\nSquare;Height (mm);Offset (mm);Switched\nE4;8,2;0;ON\n;;;\nA1;0;-9,5;Off",
            "Bench notes, day 2\n\n\tswitched\tnote\toffset\theight\tsquare\n\tTRUE\tok\t0\t8.2 mm\te4\n\t0\t\t9.5\t0\ta1",
            "square,height_mm,offset_mm,switched,\n\"e4\",\"8,2\",0,yes,\n# again\n a1 , 0 , 9.5E0 , no,\n",
        ] {
            assert_eq!(rows(text).unwrap(), ["e4 8.2 mm 0 mm true", "a1 0 mm 9.5 mm false"], "{text}");
        }
    }

    #[test]
    fn a_bad_row_is_named_with_its_line_and_cause() {
        for (row, cause) in [
            ("e4,8,2,0,on", "more cells than the header"),
            ("e4,high,0,on", "`height_mm` is `high`"),
            ("e4,NaN,0,on", "`height_mm` is `NaN`"),
            ("e4,-1,0,on", "not a length from 0 mm"),
            ("e9,1,0,on", "`e9` is not a square"),
            ("e4,1,,on", "`offset_mm` is empty"),
            ("e4,1,0,maybe", "not on or off"),
        ] {
            let problem = rows(&format!("{HEADER}\n\n{row}\n")).unwrap_err();
            assert!(problem.starts_with("m.csv:4:") && problem.contains(cause), "{problem}");
        }
    }

    #[test]
    fn a_column_in_another_unit_is_not_taken_for_millimetres() {
        let problem = rows("square,height_cm,offset_mm,switched\ne4,1,0,on").unwrap_err();
        assert!(problem.contains("no column is headed `height_mm`"), "{problem}");
    }
}
