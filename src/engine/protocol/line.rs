//! The protocol's lines: `$`, words, ` *`, a checksum.

use super::{Frame, Message};
use crate::{chess::Square, events::Colour};
use std::fmt::Write;

/// No line from the board is longer.
const LONGEST: usize = 120;

/// A line from the board whose checksum holds.
pub enum Line {
    Ready {
        cause: String,
    },
    Board {
        number: u8,
        occupied: u64,
        unsure: u64,
    },
    /// A report of a kind that this host does not know has no message, but still has its number.
    Report {
        number: u8,
        message: Option<Message>,
    },
    Ok {
        checksum: u16,
    },
    Error,
    Unknown,
}

/// Gathers bytes into lines, and drops the damaged ones.
#[derive(Clone, Debug, Default)]
pub struct Reader {
    text: String,
}

impl Reader {
    pub fn push(&mut self, byte: u8) -> Option<Line> {
        if byte == b'$' || !(b' '..=b'~').contains(&byte) || self.text.len() > LONGEST {
            self.text.clear();
            return None;
        }
        self.text.push(byte.into());
        let (body, tail) = self.text.split_at(self.text.len().checked_sub(" *0000".len())?);
        let claimed = u16::from_str_radix(tail.strip_prefix(" *")?, 16).ok()?;
        (claimed == checksum(body)).then(|| parse(body).unwrap_or(Line::Unknown))
    }
}

fn parse(body: &str) -> Option<Line> {
    let words: Vec<&str> = body.split(' ').collect();
    Some(match words[..] {
        ["ready", _name, _version, cause, ..] => Line::Ready { cause: cause.into() },
        ["ok", checksum, ..] => Line::Ok { checksum: u16::from_str_radix(checksum, 16).ok()? },
        ["error", ..] => Line::Error,
        [number, "board", occupied, unsure, ..] => {
            Line::Board { number: number.parse().ok()?, occupied: mask(occupied)?, unsure: mask(unsure)? }
        }
        [number, ref report @ ..] => Line::Report { number: number.parse().ok()?, message: message(report) },
        [] => return None,
    })
}

fn message(report: &[&str]) -> Option<Message> {
    Some(match *report {
        ["lift", square, ..] => Message::Changed { square: square.parse().ok()?, occupied: false },
        ["place", square, ..] => Message::Changed { square: square.parse().ok()?, occupied: true },
        ["lost", module, why, squares, ..] => {
            Message::ModuleLost { module: module.into(), squares: mask(squares)?, why: why.into() }
        }
        ["back", module, squares, ..] => {
            Message::ModuleBack { module: module.into(), squares: mask(squares)? }
        }
        ["suspect", square, ..] => Message::Suspect(square.parse().ok()?),
        ["steady", square, ..] => Message::Steady(square.parse().ok()?),
        ["restored", module, ..] => {
            Message::Notice(format!("module {module} had lost its settings, and was set up again"))
        }
        ["stray", address, ..] => Message::Notice(format!(
            "a chip answers at {address}, where the board has none: check the lost module's address straps"
        )),
        ["cleared", ..] => Message::Notice("the I2C bus was stuck, and was clocked free".into()),
        _ => return None,
    })
}

fn mask(word: &str) -> Option<u64> {
    u64::from_str_radix(word, 16).ok()
}

/// The command that shows `frame`: each colour once, with its squares after it.
pub fn show(frame: &Frame) -> String {
    let mut command = String::from("show");
    for (first, colour) in frame.iter().enumerate() {
        if *colour != Colour::OFF && !frame[..first].contains(colour) {
            let _ = write!(command, " {}", colour.to_string().trim_start_matches('#'));
            for square in Square::all().filter(|square| frame[square.index()] == *colour) {
                let _ = write!(command, " {square}");
            }
        }
    }
    command
}

/// Appends `body` as a checked line, and gives its checksum.
pub fn write(body: &str, out: &mut Vec<u8>) -> u16 {
    let checksum = checksum(body);
    out.extend(format!("${body} *{checksum:04x}\n").bytes());
    checksum
}

/// CRC-16/IBM-3740, often called CCITT-FALSE.
pub fn checksum(body: &str) -> u16 {
    body.bytes().fold(0xffff, |crc, byte| {
        (0..8).fold(crc ^ u16::from(byte) << 8, |crc, _| (crc << 1) ^ if crc >> 15 == 1 { 0x1021 } else { 0 })
    })
}
