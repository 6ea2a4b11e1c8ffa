//! Bytes that have arrived and that no expectation has matched yet.

use crate::{input::printable, units::Time};
use regex::bytes::Regex;

/// Older bytes are dropped past this many, so that a long run needs no more memory than a short one.
const KEPT: usize = 1 << 20;
/// A regex's match may begin this far before the bytes that are new.
const LONGEST_MATCH: usize = 4096;
/// With this many bytes after it, a match is not going to grow.
const SETTLED_AFTER: usize = 64;

#[derive(Clone, Debug)]
pub enum Pattern {
    Text(String),
    Hex(Vec<u8>),
    Regex(Regex),
}

impl std::fmt::Display for Pattern {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Text(text) => write!(f, "{text:?}"),
            Self::Hex(bytes) => f.write_str(&hex(bytes)),
            Self::Regex(regex) => write!(f, "a match for /{}/", printable(regex.as_str())),
        }
    }
}

pub fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect::<Vec<_>>().join(" ")
}

/// Bytes as text, with `\n` and `\xfe` for what cannot be printed.
pub fn escaped(bytes: &[u8]) -> String {
    let mut text = String::new();
    for chunk in bytes.utf8_chunks() {
        for c in chunk.valid().chars() {
            match u8::try_from(c) {
                Ok(byte) if byte.is_ascii_control() => text.extend(byte.escape_ascii().map(char::from)),
                _ => text.push(c),
            }
        }
        text.extend(chunk.invalid().escape_ascii().map(char::from));
    }
    printable(&text)
}

/// As [`escaped`], for a report: noise, as from a wrong baud rate, is cut short.
pub fn abridged(bytes: &[u8]) -> String {
    const NOISE_SHOWN: usize = 12;
    let is_noise = |byte: &&u8| !byte.is_ascii_graphic() && !byte.is_ascii_whitespace();
    if bytes.len() > NOISE_SHOWN
        && bytes.iter().filter(is_noise).count() * 2 > bytes.len()
        && str::from_utf8(bytes).map_or(true, str::is_ascii)
    {
        return format!("{}… ({} bytes)", escaped(&bytes[..NOISE_SHOWN]), bytes.len());
    }
    escaped(bytes)
}

#[derive(Clone, Debug, Default)]
pub struct Match {
    /// Counted from the first byte of the run.
    end: u64,
    pub groups: Vec<(String, String)>,
}

#[derive(Clone, Debug, Default)]
pub struct Inbox {
    bytes: Vec<u8>,
    /// How many bytes came before those.
    before: u64,
    /// When more bytes stop being likely: until then a regex could match half a word.
    pub quiet_at: Time,
}

impl Inbox {
    pub fn push(&mut self, bytes: &[u8], quiet_at: Time) {
        self.bytes.extend_from_slice(bytes);
        self.quiet_at = quiet_at;
        if self.bytes.len() > 2 * KEPT {
            self.drop_first(self.bytes.len() - KEPT);
        }
    }

    fn drop_first(&mut self, count: usize) {
        self.bytes.drain(..count);
        self.before += count as u64;
    }

    pub fn consume(&mut self, found: &Match) {
        self.drop_first(found.end.saturating_sub(self.before) as usize);
    }

    pub fn take(&mut self) -> Vec<u8> {
        self.before += self.bytes.len() as u64;
        std::mem::take(&mut self.bytes)
    }

    /// The last bytes that are waiting, and whether there are more.
    pub fn tail(&self, count: usize) -> (&[u8], bool) {
        (&self.bytes[self.bytes.len().saturating_sub(count)..], self.bytes.len() > count)
    }

    /// `searched` remembers how far earlier calls looked in vain. `finished` says that no more bytes are on their way.
    pub fn find(&self, pattern: &Pattern, searched: &mut Option<u64>, finished: bool) -> Option<Match> {
        let total = self.before + self.bytes.len() as u64;
        if *searched == Some(total) {
            return None;
        }
        let seen = searched.unwrap_or(0).saturating_sub(self.before) as usize;
        let found = |end: usize, groups| Some(Match { end: self.before + end as u64, groups });
        let needle = match pattern {
            Pattern::Text(text) => text.as_bytes(),
            Pattern::Hex(bytes) => bytes,
            Pattern::Regex(regex) => {
                let Some(captures) = regex.captures_at(&self.bytes, seen.saturating_sub(LONGEST_MATCH))
                else {
                    *searched = Some(total);
                    return None;
                };
                let end = captures.get_match().end();
                let after = &self.bytes[end.saturating_sub(1)..];
                if !(finished || after.contains(&b'\n') || after.len() > SETTLED_AFTER) {
                    return None;
                }
                let text = |name| {
                    captures.name(name).map(|group| String::from_utf8_lossy(group.as_bytes()).into_owned())
                };
                return found(
                    end,
                    regex
                        .capture_names()
                        .flatten()
                        .map(|name| (name.into(), text(name).unwrap_or_default()))
                        .collect(),
                );
            }
        };
        let from = seen.saturating_sub(needle.len());
        match self.bytes[from..].windows(needle.len()).position(|window| window == needle) {
            Some(at) => found(from + at + needle.len(), Vec::new()),
            None => {
                *searched = Some(total);
                None
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_is_found_across_arrivals_and_only_once() {
        let (mut inbox, mut searched, pattern) = (Inbox::default(), None, Pattern::Text("ready".into()));
        inbox.push(b"..rea", Time::ZERO);
        assert!(inbox.find(&pattern, &mut searched, false).is_none());
        inbox.push(b"dy!", Time::ZERO);
        let found = inbox.find(&pattern, &mut searched, false).unwrap();
        inbox.consume(&found);
        assert_eq!(inbox.take(), b"!");
    }

    #[test]
    fn a_regex_waits_for_the_end_of_its_line() {
        let (mut inbox, mut searched) = (Inbox::default(), None);
        let pattern = Pattern::Regex(Regex::new(r"move (?<uci>\w+)").unwrap());
        inbox.push(b"move e7e8", Time::ZERO);
        assert!(inbox.find(&pattern, &mut searched, false).is_none());
        inbox.push(b"q\r\n", Time::ZERO);
        assert_eq!(
            inbox.find(&pattern, &mut searched, false).unwrap().groups,
            [("uci".into(), "e7e8q".into())]
        );
    }
}
