//! Reading commands a byte at a time: the longest `show` would not fit in memory as text.

use crate::{
    lights::{DARK, Frame, Pixel},
    line::{self, CHECKSUM_START},
};

#[derive(Clone, Copy)]
pub enum Verb {
    Show,
    State,
    Ack(u8),
}

pub struct Command {
    pub verb: Verb,
    pub checksum: u16,
    /// Whether it came with its checksum, and so from a program.
    pub checked: bool,
}

pub enum Refusal {
    Damaged,
    Usage,
}

/// What the words so far amount to.
#[derive(Clone, Copy)]
enum Progress {
    Empty,
    Ack,
    Complete(Verb),
    Painting(Pixel),
    Nonsense,
}

struct Partial {
    progress: Progress,
    word: [u8; 9],
    length: u8,
    crc: u16,
    /// The checksum up to the end of the last word.
    body_crc: u16,
    dollar: bool,
    star: bool,
    damaged: bool,
}

impl Partial {
    const EMPTY: Self = Self {
        progress: Progress::Empty,
        word: [0; 9],
        length: 0,
        crc: CHECKSUM_START,
        body_crc: CHECKSUM_START,
        dollar: false,
        star: false,
        damaged: false,
    };
}

pub struct Parser {
    line: Partial,
    frame: Frame,
}

impl Parser {
    pub const fn new() -> Self {
        Self { line: Partial::EMPTY, frame: DARK }
    }

    /// The frame of the `show` just read.
    pub fn frame(&self) -> &Frame {
        &self.frame
    }

    #[inline(never)]
    pub fn push(&mut self, byte: u8) -> Option<Result<Command, Refusal>> {
        let line = &mut self.line;
        match byte {
            b'$' => *line = Partial { dollar: true, ..Partial::EMPTY },
            b'\r' | b'\n' => {
                let outcome = self.finish();
                self.line = Partial::EMPTY;
                return outcome;
            }
            b' ' | b'\t' if line.star => {}
            b' ' | b'\t' => {
                line.crc = line::checksum(line.crc, byte);
                self.end_word();
            }
            b'*' if !line.star => {
                line.star = true;
                self.end_word();
            }
            b'!'..=b'~' => {
                if !line.star {
                    line.crc = line::checksum(line.crc, byte);
                    line.body_crc = line.crc;
                }
                // The buffer is one longer than any word, so what is cut short is still nonsense.
                if let Some(slot) = line.word.get_mut(usize::from(line.length)) {
                    *slot = byte.to_ascii_lowercase();
                    line.length += 1;
                }
            }
            _ => line.damaged = true,
        }
        None
    }

    fn finish(&mut self) -> Option<Result<Command, Refusal>> {
        if self.line.star {
            let claimed = hex::<2>(&self.line.word[..usize::from(self.line.length)]);
            self.line.damaged |= claimed != Some(self.line.body_crc.to_be_bytes());
        } else {
            self.end_word();
        }
        let line = &self.line;
        if line.damaged || line.dollar != line.star {
            return Some(Err(Refusal::Damaged));
        }
        let verb = match line.progress {
            Progress::Empty => return None,
            Progress::Complete(verb) => verb,
            Progress::Painting(_) => Verb::Show,
            Progress::Ack | Progress::Nonsense => return Some(Err(Refusal::Usage)),
        };
        Some(Ok(Command { verb, checksum: line.body_crc, checked: line.star }))
    }

    fn end_word(&mut self) {
        let word = &self.line.word[..usize::from(core::mem::take(&mut self.line.length))];
        let progress = match (self.line.progress, word) {
            (_, []) => return,
            (Progress::Empty, b"show") => {
                self.frame.fill(Pixel::OFF);
                Some(Progress::Complete(Verb::Show))
            }
            (Progress::Empty, b"state") => Some(Progress::Complete(Verb::State)),
            (Progress::Empty, b"ack") => Some(Progress::Ack),
            (Progress::Ack, _) => decimal(word).map(|number| Progress::Complete(Verb::Ack(number))),
            (Progress::Painting(pixel), &[file, rank]) => {
                paint(&mut self.frame, pixel, [file, rank], [file, rank])
            }
            (Progress::Painting(pixel), &[file, rank, b'-', to_file, to_rank]) => {
                paint(&mut self.frame, pixel, [file, rank], [to_file, to_rank])
            }
            (Progress::Complete(Verb::Show) | Progress::Painting(_), _) => {
                colour(word).map(Progress::Painting)
            }
            _ => None,
        };
        self.line.progress = progress.unwrap_or(Progress::Nonsense);
    }
}

fn paint(frame: &mut Frame, pixel: Pixel, from: [u8; 2], to: [u8; 2]) -> Option<Progress> {
    let span = |from: u8, to: u8, first: u8| {
        let (low, high) = (from.min(to).checked_sub(first)?, from.max(to) - first);
        (high < 8).then(|| low..high + 1)
    };
    let files = span(from[0], to[0], b'a')?;
    for rank in span(from[1], to[1], b'1')? {
        for file in files.clone() {
            frame[usize::from(rank * 8 + file) & 63] = pixel;
        }
    }
    Some(Progress::Painting(pixel))
}

fn colour(word: &[u8]) -> Option<Pixel> {
    let [red, green, blue] = hex(word.get(..6)?)?;
    let [white] = if word.len() == 6 { [0] } else { hex(&word[6..])? };
    Some(Pixel { green, red, blue, white })
}

fn hex<const N: usize>(word: &[u8]) -> Option<[u8; N]> {
    if word.len() != 2 * N {
        return None;
    }
    let mut bytes = [0; N];
    for (byte, &[high, low]) in bytes.iter_mut().zip(word.as_chunks().0) {
        *byte = digit(high)? << 4 | digit(low)?;
    }
    Some(bytes)
}

fn decimal(word: &[u8]) -> Option<u8> {
    word.iter()
        .try_fold(0_u8, |value, &next| value.checked_mul(10)?.checked_add(digit(next).filter(|&d| d < 10)?))
}

fn digit(letter: u8) -> Option<u8> {
    match letter {
        b'0'..=b'9' => Some(letter - b'0'),
        b'a'..=b'f' => Some(letter - b'a' + 10),
        _ => None,
    }
}
