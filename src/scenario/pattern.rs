//! What a condition looks for in a stream of text.

use super::{bytes::hex, reachable::can_match, step::hex_bytes};
use crate::input::{Error, yaml::Node};
use regex::bytes::{Regex, RegexBuilder};
use std::{fmt, ops::Range};

const KEYS: &[&str] = &["hex", "regex"];
/// A regex's match may begin this far before the bytes that are new.
const LONGEST_MATCH: usize = 4096;
/// With this many bytes after it, a match is not going to grow.
const SETTLED_AFTER: usize = 64;
/// How much text is kept on each side of a match.
const CONTEXT: usize = 50;

#[derive(Clone, Debug)]
pub enum Pattern {
    Text(String),
    Hex(Vec<u8>),
    Regex(Regex),
}

#[derive(Clone, Debug)]
pub struct Match {
    /// In the text that was searched.
    pub end: usize,
    /// Whether more text could not change it.
    pub is_settled: bool,
    /// With what led up to it, and the rest of its line.
    pub excerpt: Vec<u8>,
    pub groups: Vec<(String, String)>,
}

impl Pattern {
    pub fn read(node: &Node) -> Result<Self, Error> {
        if !node.is_map() {
            return match node.text()? {
                "" => Err(node.error("empty text would always match")),
                text if text.trim_matches(' ').is_empty() => {
                    Err(node.error("this text is blank").help("to look for a space, write { hex: 20 }"))
                }
                text => Ok(Self::Text(text.into())),
            };
        }
        let (key, value) = node.keys(KEYS)?.single("`hex` or `regex`")?;
        if key.is("hex") { hex_bytes(value).map(Self::Hex) } else { read_regex(value).map(Self::Regex) }
    }

    /// The first match in `text`, whose first `seen` bytes are known to hold none.
    pub fn find(&self, text: &[u8], seen: usize) -> Option<Match> {
        let needle = match self {
            Self::Text(needle) => needle.as_bytes(),
            Self::Hex(needle) => needle,
            Self::Regex(regex) => return find_regex(regex, text, seen.saturating_sub(LONGEST_MATCH)),
        };
        let from = seen.saturating_sub(needle.len());
        let start = from + text[from..].windows(needle.len()).position(|window| window == needle)?;
        let end = start + needle.len();
        Some(Match { end, is_settled: true, excerpt: excerpt(text, start..end), groups: Vec::new() })
    }
}

pub fn read_regex(node: &Node) -> Result<Regex, Error> {
    let source = node.text()?;
    let regex = RegexBuilder::new(source).multi_line(true).crlf(true).build().map_err(|fault| {
        let text = fault.to_string();
        node.error(format!("not a valid regex: {}", text.rsplit("error: ").next().unwrap_or_default()))
    })?;
    let syntax = regex_syntax::ParserBuilder::new().utf8(false).build().parse(source);
    let Ok(syntax) = syntax else { return Ok(regex) };
    match (syntax.properties().minimum_len(), syntax.properties().look_set().is_empty()) {
        (Some(0), _) => Err(node
            .error("this regex matches empty text, so it says nothing about what was sent")
            .help("look for a stray `|`, or a `*` or `?` that should be `+`")),
        (None, _) => Err(node.error("this regex can match nothing")),
        (_, false) if !can_match(source) => Err(node
            .error("this regex can match nothing")
            .help(r"`^` and `$` are the ends of a line; for the characters, write `\^` and `\$`")),
        _ => Ok(regex),
    }
}

fn find_regex(regex: &Regex, text: &[u8], from: usize) -> Option<Match> {
    let captures = regex.captures_at(text, from)?;
    let whole = captures.get_match();
    let after = &text[whole.end() - 1..];
    let group = |name: &str| {
        let value = captures.name(name).map_or(&[][..], |group| group.as_bytes());
        (name.into(), String::from_utf8_lossy(value).into_owned())
    };
    Some(Match {
        end: whole.end(),
        is_settled: after.len() > SETTLED_AFTER || after.contains(&b'\n'),
        excerpt: excerpt(text, whole.range()),
        groups: regex.capture_names().flatten().map(group).collect(),
    })
}

fn excerpt(text: &[u8], found: Range<usize>) -> Vec<u8> {
    let last = found.end.min(found.start + CONTEXT) - 1;
    let after = text[last..].iter().take(CONTEXT).take_while(|&&byte| byte != b'\n').count();
    text[found.start.saturating_sub(CONTEXT)..text.len().min(last + after + 1)].into()
}

impl PartialEq for Pattern {
    fn eq(&self, other: &Self) -> bool {
        self.to_string() == other.to_string()
    }
}

impl fmt::Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Text(text) => write!(f, "{text:?}"),
            Self::Hex(bytes) => f.write_str(&hex(bytes)),
            Self::Regex(regex) => write!(f, "a match for /{regex}/"),
        }
    }
}
