//! Reading a trace.

use super::Header;
use crate::{
    events::{Colour, Event, EventKind, Finding, FindingKind, I2cTransfer, Party},
    input::Error,
    units::Time,
};
use serde::Deserialize;
use std::{
    borrow::Cow,
    fs::File,
    io::{BufRead, BufReader, Read},
    path::{Path, PathBuf},
};

const LONGEST_LINE_MB: u64 = 16;

/// The events of a trace, one at a time.
pub struct TraceReader<R = BufReader<File>> {
    input: R,
    path: PathBuf,
    header: Header,
    line: Vec<u8>,
    line_number: u64,
    cut_off: bool,
    ended: bool,
}

impl TraceReader {
    pub fn open(path: &Path) -> Result<Self, Error> {
        let file = File::open(path).map_err(|cause| Error::in_file(path, cause))?;
        Self::new(BufReader::with_capacity(1 << 16, file), path)
    }
}

impl<R: BufRead> TraceReader<R> {
    /// Reads the header. `path` is for messages.
    pub fn new(input: R, path: &Path) -> Result<Self, Error> {
        let (header, line) = Default::default();
        let mut reader =
            Self { input, path: path.into(), header, line, line_number: 0, cut_off: false, ended: false };
        if !reader.next_line()? {
            return Err(Error::in_file(path, "the file is empty"));
        }
        let line = reader.line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&reader.line);
        reader.header = Header::from_line(line).map_err(|cause| reader.error(cause))?;
        Ok(reader)
    }

    pub fn header(&self) -> &Header {
        &self.header
    }

    /// Once the events have run out: a warning, if the file ended in the middle of one.
    pub fn warning(&self) -> Option<String> {
        let cause = "the file is cut off in this line; the events before it were read";
        self.cut_off.then(|| self.error(cause).to_string())
    }

    fn error(&self, cause: impl std::fmt::Display) -> Error {
        Error::new(format!("{}:{}: {cause}", self.path.display(), self.line_number))
    }

    /// Moves to the next line that is not blank, if there is one.
    fn next_line(&mut self) -> Result<bool, Error> {
        loop {
            self.line.clear();
            self.line_number += 1;
            let length = (&mut self.input).take(LONGEST_LINE_MB << 20).read_until(b'\n', &mut self.line);
            let length = length.map_err(|cause| Error::in_file(&self.path, cause))?;
            if length as u64 == LONGEST_LINE_MB << 20 {
                return Err(
                    self.error(format!("not a hallsim trace: a line is over {LONGEST_LINE_MB} MB long"))
                );
            }
            if length == 0 || !self.line.trim_ascii().is_empty() {
                return Ok(length > 0);
            }
        }
    }

    fn next_event(&mut self) -> Result<Option<Event>, Error> {
        while self.next_line()? {
            match parse(&self.line, &self.header.pins) {
                Ok(None) => {}
                Ok(event) => return Ok(event),
                Err(Fault::Json(cause)) if cause.is_eof() && !self.line.ends_with(b"\n") => {
                    self.cut_off = true;
                    break;
                }
                Err(Fault::Json(cause)) if cause.is_eof() => {
                    return Err(self.error("the line ends in the middle of an event"));
                }
                Err(Fault::Json(cause)) => {
                    return Err(self.error(cause.to_string().replace(" at line 1 column", " at column")));
                }
                Err(Fault::Meaning(cause)) => return Err(self.error(cause)),
            }
        }
        Ok(None)
    }
}

impl<R: BufRead> Iterator for TraceReader<R> {
    type Item = Result<Event, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        let next = if self.ended { None } else { self.next_event().transpose() };
        self.ended = !matches!(next, Some(Ok(_)));
        next
    }
}

enum Fault {
    Json(serde_json::Error),
    Meaning(String),
}

/// The keys of every kind of event.
#[derive(Deserialize)]
#[serde(expecting = "an event")]
struct Keys<'a> {
    #[serde(borrow)]
    kind: Cow<'a, str>,
    t_ns: Option<u64>,
    end_ns: Option<u64>,
    address: Option<u8>,
    read: Option<bool>,
    data: Option<Vec<u8>>,
    ack: Option<bool>,
    nack_at: Option<usize>,
    stop: Option<bool>,
    square: Option<String>,
    active: Option<bool>,
    from: Option<String>,
    text: Option<String>,
    chain: Option<usize>,
    rgb: Option<Vec<[u8; 3]>>,
    white: Option<Vec<u8>>,
    uci: Option<String>,
    habits: Option<Vec<String>>,
    landed_ns: Option<u64>,
    finding: Option<String>,
    message: Option<String>,
    remedy: Option<String>,
    source: Option<String>,
    cause: Option<String>,
    name: Option<String>,
    level: Option<bool>,
}

/// Each kind that we know, with its keys other than `kind` and `t_ns`.
const KINDS: [(&str, &[&str]); 14] = [
    ("i2c", &["end_ns", "address", "read", "data", "ack", "nack_at", "stop"]),
    ("spi", &["end_ns", "data"]),
    ("sensor", &["square", "active"]),
    ("serial", &["from", "text", "data"]),
    ("leds", &["chain", "rgb", "white"]),
    ("move", &["uci"]),
    ("undo", &["uci"]),
    ("new_game", &[]),
    ("wants_move", &[]),
    ("notice", &["text"]),
    ("hand", &["uci", "habits", "landed_ns"]),
    ("finding", &["finding", "message", "remedy", "source"]),
    ("reset", &["cause"]),
    ("pin", &["name", "level"]),
];

fn parse(line: &[u8], pins: &[String]) -> Result<Option<Event>, Fault> {
    let keys = match serde_json::from_slice::<Keys>(line) {
        Ok(keys) => keys,
        // A kind or key from a later writer may use one of our names for another type of value.
        Err(_) => {
            let mut all: serde_json::Map<_, _> = serde_json::from_slice(line).map_err(Fault::Json)?;
            let kind = required(all.get("kind"), "kind").map_err(Fault::Meaning)?;
            let Some((_, known)) = KINDS.iter().find(|(name, _)| kind == name) else { return Ok(None) };
            all.retain(|key, _| key == "kind" || key == "t_ns" || known.contains(&key.as_str()));
            for (key, value) in &mut all {
                // Scripts that scale or shift a trace's times leave fractions.
                if let Some(ns) =
                    value.as_f64().filter(|ns| key.ends_with("_ns") && value.is_f64() && *ns >= 0.0)
                {
                    *value = (ns.round() as u64).into();
                }
                let alone = serde_json::json!({ "kind": "", key: value });
                Keys::deserialize(alone).map_err(|cause| Fault::Meaning(format!("`{key}`: {cause}")))?;
            }
            Keys::deserialize(serde_json::Value::Object(all)).map_err(Fault::Json)?
        }
    };
    keys.into_event(pins).map_err(Fault::Meaning)
}

fn required<T>(value: Option<T>, key: &str) -> Result<T, String> {
    value.ok_or_else(|| format!("this event has no `{key}`"))
}

impl Keys<'_> {
    fn into_event(self, pins: &[String]) -> Result<Option<Event>, String> {
        if !KINDS.iter().any(|(name, _)| self.kind == *name) {
            return Ok(None);
        }
        let at = Time::ns(required(self.t_ns, "t_ns")?);
        if at == Time::NEVER {
            return Err(
                "`t_ns` is past the 213 days that the clock holds; count from the trace's start".into()
            );
        }
        let end = self.end_ns.map_or(at, Time::ns).max(at);
        let kind = match &*self.kind {
            "i2c" => EventKind::I2c(I2cTransfer {
                end,
                address: match required(self.address, "address")? {
                    address @ ..0x80 => address,
                    address => return Err(format!("`address` {address} does not fit in 7 bits")),
                },
                read: required(self.read, "read")?,
                data: self.data.unwrap_or_default(),
                ack: self.ack.unwrap_or(true),
                nack_at: self.nack_at,
                stop: self.stop.unwrap_or(true),
            }),
            "spi" => EventKind::Spi { end, data: required(self.data, "data")? },
            "sensor" => EventKind::Sensor {
                square: required(self.square, "square")?.parse()?,
                active: required(self.active, "active")?,
            },
            "serial" => EventKind::Serial {
                from: match required(self.from, "from")?.as_str() {
                    "board" => Party::Board,
                    "host" | "engine" => Party::Host,
                    other => return Err(format!("`from` is `{other}`, and should be `board` or `host`")),
                },
                bytes: required(self.text.map(String::into_bytes).or(self.data), "text")?,
            },
            "leds" => {
                let white = self.white.unwrap_or_default().into_iter().chain(std::iter::repeat(0));
                let leds = required(self.rgb, "rgb")?.into_iter().zip(white);
                let colours = leds.map(|([red, green, blue], white)| Colour { red, green, blue, white });
                EventKind::Leds { chain: self.chain.unwrap_or(0), colours: colours.collect() }
            }
            "move" => EventKind::Move { uci: required(self.uci, "uci")? },
            "undo" => EventKind::Undo { uci: required(self.uci, "uci")? },
            "new_game" => EventKind::NewGame,
            "wants_move" => EventKind::WantsMove,
            "notice" => EventKind::Notice { text: required(self.text, "text")? },
            "hand" => EventKind::Hand {
                uci: required(self.uci, "uci")?,
                habits: self.habits.unwrap_or_default(),
                landed: self.landed_ns.map_or(at, Time::ns),
            },
            "reset" => EventKind::Reset { cause: self.cause.unwrap_or_default() },
            "finding" => {
                let named = |kind: &&FindingKind| Some(kind.name()) == self.finding.as_deref();
                let Some(&kind) = FindingKind::ALL.iter().find(named) else { return Ok(None) };
                let finding =
                    Finding::new(kind, self.message.unwrap_or_default(), self.remedy.unwrap_or_default());
                EventKind::Finding(Box::new(Finding { at, source: self.source, ..finding }))
            }
            "pin" => match pins.iter().position(|pin| Some(pin) == self.name.as_ref()) {
                Some(signal) => EventKind::Edge { signal, level: self.level },
                None => return Ok(None),
            },
            _ => return Ok(None),
        };
        Ok(Some(Event { at, kind }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::trace::TraceWriter;

    const HEADER: &str = "{\"format\":\"hallsim-trace\",\"version\":1}\n";

    fn read(text: impl AsRef<[u8]>) -> Result<Vec<Event>, String> {
        TraceReader::new(text.as_ref(), Path::new("t.jsonl"))
            .and_then(Iterator::collect)
            .map_err(|error| error.to_string())
    }

    fn every_kind() -> (Vec<Event>, Vec<u8>) {
        let end = Time::secs(1);
        let kinds = [
            EventKind::Finding(Box::new(Finding::new(FindingKind::I2cNack, "nobody", "plug it in"))),
            EventKind::I2c(I2cTransfer { end, data: vec![1, 2], nack_at: Some(1), ..Default::default() }),
            EventKind::Spi { end, data: vec![0xc0] },
            EventKind::Sensor { square: "h8".parse().unwrap(), active: true },
            EventKind::Serial { from: Party::Host, bytes: "é\"\u{1}\n".into() },
            EventKind::Serial { from: Party::Board, bytes: vec![0xff, b'\n'] },
            EventKind::Leds { chain: 1, colours: vec![Colour { white: 9, ..Colour::rgb(1, 2, 3) }] },
            EventKind::Move { uci: "e2e4".into() },
            EventKind::Undo { uci: "e2e4".into() },
            EventKind::NewGame,
            EventKind::WantsMove,
            EventKind::Notice { text: "put the king back".into() },
            EventKind::Hand { uci: "e2e4".into(), habits: vec!["slide".into()], landed: end },
            EventKind::Reset { cause: "watchdog".into() },
            EventKind::Edge { signal: 0, level: Some(true) },
        ];
        let events: Vec<_> =
            kinds.into_iter().zip(0..).map(|(kind, at)| Event { at: Time::ms(at), kind }).collect();
        let header = Header { pins: vec!["0x20.GPA0".into()], ..Header::new("capture", None) };
        let mut writer = TraceWriter::with_header(Vec::new(), header).unwrap();
        events.iter().for_each(|event| writer.push(event).unwrap());
        (events, writer.finish().unwrap())
    }

    #[test]
    fn every_kind_is_read_as_it_was_written() {
        let (events, text) = every_kind();
        assert_eq!(read(text), Ok(events));
    }

    #[test]
    fn a_file_cut_anywhere_after_its_header_gives_its_whole_lines() {
        let (events, text) = every_kind();
        let header_end = text.iter().position(|&byte| byte == b'\n').unwrap();
        for length in header_end..text.len() {
            let whole = text[..=length].iter().filter(|&&byte| byte == b'\n').count() - 1;
            assert_eq!(read(&text[..length]).as_deref(), Ok(&events[..whole]), "{length}");
        }
    }

    #[test]
    fn unknown_kinds_and_keys_are_skipped_even_when_they_reuse_a_name() {
        let lines =
            "{\"kind\":\"adc\",\"data\":1.5}\r\n\n{\"t_ns\":1,\"kind\":\"new_game\",\"level\":3,\"x\":[]}";
        assert_eq!(
            read(format!("{HEADER}{lines}")),
            Ok(vec![Event { at: Time::ns(1), kind: EventKind::NewGame }])
        );
    }

    #[test]
    fn a_time_may_have_a_fraction() {
        let events = read(format!("{HEADER}{}", r#"{"t_ns":1211999.9,"kind":"new_game"}"#)).unwrap();
        assert_eq!(events[0].at, Time::us(1212));
    }

    #[test]
    fn errors_name_the_line_and_the_cause() {
        let after_header = |line: &str| read(format!("{HEADER}{line}\n")).unwrap_err();
        assert_eq!(after_header(r#"{"t_ns":1,"kind":"move"}"#), "t.jsonl:2: this event has no `uci`");
        assert!(
            after_header(r#"{"t_ns":1,"kind":"spi","data":[300]}"#).contains(":2: `data`: invalid value")
        );
        assert!(after_header(r#"{"t_ns":1,"#).contains("middle of an event"));
        assert!(read("").unwrap_err().contains("empty"));
        assert!(read("$date today $end").unwrap_err().contains("hallsim decode"));
        assert!(read(HEADER.replace('1', "2")).unwrap_err().contains("version 2"));
    }
}
