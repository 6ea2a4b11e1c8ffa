//! YAML as a tree in which every value remembers its place and its exact spelling.

mod edit;
mod packed;
mod parse;
mod write;

pub use packed::PackedList;
pub use write::scalar;

use super::{Error, Place, Source, unknown};
use compact_str::CompactString;
use std::{
    ops::RangeInclusive,
    path::{Path, PathBuf},
    str::FromStr,
};

/// Whether a file is named as YAML.
pub fn is_yaml(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
    extension == "yaml" || extension == "yml"
}

/// A value and where it was written.
#[derive(Clone, Debug)]
pub struct Node {
    pub place: Place,
    pub value: Value,
}

#[derive(Clone, Debug)]
pub enum Value {
    Empty,
    /// Numbers stay text until their use is known, so that `serial: 007` means three characters.
    /// Short text needs no allocation, which would be much of the cost of a long scenario.
    Text(CompactString),
    List(Vec<Node>),
    /// Keys are always text.
    Map(Vec<(Node, Node)>),
}

impl Node {
    /// A value from the command line, where paths start at the working directory.
    pub fn argument(text: &str) -> Self {
        Self { place: Source::new("", text).place(1, 1), value: Value::Text(text.into()) }
    }

    /// Its place, unless it is an [`argument`](Self::argument).
    pub fn place_in_file(&self) -> Option<Place> {
        Some(self.place.clone()).filter(|place| !place.source.path.as_os_str().is_empty())
    }

    pub fn error(&self, message: impl Into<String>) -> Error {
        self.place.error(message)
    }

    /// The error for a value of the wrong shape.
    pub fn expected(&self, wanted: &str) -> Error {
        let found = match &self.value {
            Value::Empty => {
                let error = self.error(format!("expected {wanted}, found nothing"));
                let commented = self.place.excerpt(false).contains(" #");
                return if commented {
                    error.help("`#` begins a comment; put the value in quotes")
                } else {
                    error
                };
            }
            Value::Text(text) => format!("`{text:.60}`"),
            Value::List(_) => "a list".into(),
            Value::Map(_) => "keys and values".into(),
        };
        self.error(format!("expected {wanted}, found {found}"))
    }

    pub fn is_map(&self) -> bool {
        matches!(self.value, Value::Map(_))
    }

    /// Whether this is `word`, in any letter case.
    pub fn is(&self, word: &str) -> bool {
        matches!(&self.value, Value::Text(text) if text.trim().eq_ignore_ascii_case(word))
    }

    /// Whether a key was left with no value.
    pub fn is_blank(&self) -> bool {
        matches!(self.value, Value::Empty)
    }

    pub fn is_none(&self) -> bool {
        self.is_blank() || self.is("none")
    }

    pub fn text(&self) -> Result<&str, Error> {
        match &self.value {
            Value::Text(text) => Ok(text),
            _ => Err(self.expected("a single value")),
        }
    }

    pub fn parse<T: FromStr<Err = String>>(&self) -> Result<T, Error> {
        self.text()?.parse().map_err(|cause| self.error(cause))
    }

    /// A quantity between two bounds.
    pub fn within<T>(&self, range: RangeInclusive<T>) -> Result<T, Error>
    where
        T: FromStr<Err = String> + PartialOrd + std::fmt::Display,
    {
        let value = self.parse()?;
        if range.contains(&value) {
            Ok(value)
        } else {
            Err(self.error(format!("`{}` is outside {} to {}", self.text()?, range.start(), range.end())))
        }
    }

    /// A whole number in decimal, `0x` hexadecimal or `0b` binary.
    pub fn integer<T>(&self, range: RangeInclusive<T>) -> Result<T, Error>
    where
        T: TryFrom<i128> + PartialOrd + std::fmt::Display,
    {
        let text = self.text()?.trim().to_ascii_lowercase().replace('_', "");
        let number = match text.split_at_checked(2) {
            Some(("0x", digits)) => i128::from_str_radix(digits, 16),
            Some(("0b", digits)) => i128::from_str_radix(digits, 2),
            _ => text.parse(),
        };
        let number = number.ok().and_then(|number| T::try_from(number).ok()).filter(|n| range.contains(n));
        number.ok_or_else(|| {
            self.expected(&format!("a whole number from {} to {}", range.start(), range.end()))
        })
    }

    /// A share from 0 to 1, written as `0.05` or `5 %`.
    pub fn share(&self) -> Result<f64, Error> {
        let text = self.text()?.trim();
        let share = match text.strip_suffix('%') {
            Some(percent) => percent.trim().parse().map(|percent: f64| percent / 100.0),
            None => text.parse(),
        };
        share
            .ok()
            .filter(|share| (0.0..=1.0).contains(share))
            .ok_or_else(|| self.expected("a share from 0 % to 100 %"))
    }

    pub fn boolean(&self) -> Result<bool, Error> {
        let words =
            [("true", true), ("yes", true), ("on", true), ("false", false), ("no", false), ("off", false)];
        let known = words.iter().find(|(word, _)| self.is(word));
        known.map(|&(_, value)| value).ok_or_else(|| self.expected("true or false"))
    }

    /// The value that goes with this word among `choices`.
    pub fn choice<T: Clone>(&self, what: &str, choices: &[(&str, T)]) -> Result<T, Error> {
        let text = self.text()?;
        let known = choices.iter().find(|(word, _)| self.is(word));
        known.map(|(_, value)| value.clone()).ok_or_else(|| {
            let words: Vec<&str> = choices.iter().map(|choice| choice.0).collect();
            unknown(what, text, &words).at(&self.place)
        })
    }

    /// A path, taken from the folder of the file that names it.
    pub fn path(&self) -> Result<PathBuf, Error> {
        Ok(self.folder().join(self.text()?))
    }

    /// The folder of the file that this was written in.
    pub fn folder(&self) -> PathBuf {
        self.place.source.path.parent().map(PathBuf::from).unwrap_or_default()
    }

    pub fn list(&self) -> Result<&[Self], Error> {
        match &self.value {
            Value::List(items) => Ok(items),
            _ if self.is_none() => Ok(&[]),
            _ => Err(self.expected("a list")),
        }
    }

    /// A list, where a lone value stands for a list of one.
    pub fn one_or_more(&self) -> &[Self] {
        self.list().unwrap_or(std::slice::from_ref(self))
    }

    pub fn entries(&self) -> Result<&[(Self, Self)], Error> {
        match &self.value {
            Value::Map(entries) => Ok(entries),
            Value::Empty => Ok(&[]),
            Value::Text(text) if text.contains(':') => {
                Err(self.expected("keys and values").help("a colon needs a space after it"))
            }
            _ => Err(self.expected("keys and values")),
        }
    }

    /// Refuses any key but `known`, and returns the node for [`get`](Self::get) and [`require`](Self::require).
    pub fn keys(&self, known: &[&str]) -> Result<&Self, Error> {
        match self.entries()?.iter().find(|(key, _)| !known.iter().any(|name| key.is(name))) {
            Some((key, _)) if key.text()?.contains(':') => {
                Err(unknown("key", key.text()?, known).at(&key.place).help("a colon needs a space after it"))
            }
            Some((key, _)) => Err(unknown("key", key.text()?, known).at(&key.place)),
            None => Ok(self),
        }
    }

    pub fn get(&self, key: &str) -> Option<&Self> {
        let Value::Map(entries) = &self.value else { return None };
        entries.iter().find(|(name, _)| name.is(key)).map(|(_, value)| value)
    }

    pub fn require(&self, key: &str) -> Result<&Self, Error> {
        self.get(key).ok_or_else(|| self.error(format!("`{key}` is missing here")))
    }

    /// Reads the value of `key`, if it is there.
    pub fn optional<'a, T>(
        &'a self,
        key: &str,
        read: impl FnOnce(&'a Self) -> Result<T, Error>,
    ) -> Result<Option<T>, Error> {
        self.get(key).map(read).transpose()
    }

    /// The only key, and its value.
    pub fn single(&self, wanted: &str) -> Result<(&Self, &Self), Error> {
        match self.entries() {
            Ok([(key, value)]) => Ok((key, value)),
            Ok([(first, _), (second, _), ..]) => Err(second.error(format!(
                "expected {wanted}, but `{}` stands beside `{}`",
                second.text()?,
                first.text()?
            ))),
            _ => Err(self.expected(wanted)),
        }
    }
}
