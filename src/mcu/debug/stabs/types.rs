//! The strings in which stabs spell types, such as `m:G(0,56)=ar(0,52);0;1;(2,1)`.

use super::super::types::{MAX_DEPTH, Member, Type};
use std::{collections::HashMap, sync::Arc};

#[derive(Default)]
pub struct Types {
    /// By the file that defines them, and their number there.
    known: HashMap<(String, i64), Type>,
    /// The unit itself, and then its headers.
    files: Vec<String>,
    units: u32,
}

/// The text before `end`, after which `rest` goes on.
fn until<'a>(rest: &mut &'a str, end: char) -> Option<&'a str> {
    let before;
    (before, *rest) = rest.split_once(end)?;
    Some(before)
}

fn take(rest: &mut &str, prefix: &str) -> bool {
    rest.strip_prefix(prefix).map(|after| *rest = after).is_some()
}

impl Types {
    pub fn begin_unit(&mut self) {
        self.units += 1;
        self.files = vec![self.units.to_string()];
    }

    pub fn include(&mut self, header: &str) {
        self.files.push(header.to_owned());
    }

    /// Learns the types that a stab defines, and gives its name and its own type.
    pub fn declare<'a>(&mut self, text: &'a str) -> Option<(&'a str, Type)> {
        let (head, mut rest) = text.split_at(text.find('(')?);
        let name = head.rsplit_once(':')?.0;
        Some((name, self.read(&mut rest, 0).unwrap_or_default()))
    }

    /// A type's number, and perhaps its definition.
    fn read(&mut self, rest: &mut &str, depth: u32) -> Option<Type> {
        if !take(rest, "(") || depth > MAX_DEPTH {
            return None;
        }
        let file = self.files.get(until(rest, ',')?.parse::<usize>().ok()?)?.clone();
        let key = (file, until(rest, ')')?.parse().ok()?);
        if !take(rest, "=") {
            return Some(self.known.get(&key).cloned().unwrap_or_default());
        }
        let defined = self.define(rest, depth + 1)?;
        self.known.insert(key, defined.clone());
        Some(defined)
    }

    fn define(&mut self, rest: &mut &str, depth: u32) -> Option<Type> {
        let bits: Option<u32> = if take(rest, "@s") { until(rest, ';')?.parse().ok() } else { None };
        let size = bits.map_or(2, |bits| bits / 8);
        if rest.starts_with('(') {
            return self.read(rest, depth);
        }
        let kind;
        (kind, *rest) = rest.split_at_checked(1)?;
        match kind {
            "B" | "k" => self.read(rest, depth),
            "f" => self.read(rest, depth).map(|_| Type::Unknown),
            "*" | "&" => self.read(rest, depth).map(|_| Type::Pointer { size: 2 }),
            "-" => until(rest, ';').map(|_| Type::Integer { size, signed: false }),
            "x" => until(rest, ':').map(|_| Type::Unknown),
            "e" => Some(Type::Integer { size, signed: until(rest, ';')?.contains(":-") }),
            "r" => Some(match self.range(rest, depth)? {
                // Plain `char` is given the range 0 to 127, though it is signed.
                (_, "127") => Type::Integer { size: 1, signed: true },
                (_, "255") => Type::Integer { size: 1, signed: false },
                (_, "32767") => Type::Integer { size: 2, signed: true },
                (_, "0177777" | "65535") => Type::Integer { size: 2, signed: false },
                (_, "0") => Type::Float,
                (low, _) if bits.is_some() => Type::Integer { size, signed: low != "0" },
                _ => Type::Unknown,
            }),
            "a" if take(rest, "r") => {
                let length = self.range(rest, depth)?.1.parse::<u32>().ok()?.checked_add(1)?;
                let element = self.read(rest, depth).filter(|element| nesting(element) < MAX_DEPTH)?;
                Some(Type::Array { element: Arc::new(element), length })
            }
            "s" | "u" => self.members(rest, depth),
            _ => None,
        }
    }

    fn range<'a>(&mut self, rest: &mut &'a str, depth: u32) -> Option<(&'a str, &'a str)> {
        self.read(rest, depth)?;
        until(rest, ';')?;
        Some((until(rest, ';')?, until(rest, ';')?))
    }

    fn members(&mut self, rest: &mut &str, depth: u32) -> Option<Type> {
        let size;
        (size, *rest) = rest.split_at(rest.find(|c: char| !c.is_ascii_digit())?);
        let bases = if take(rest, "!") { until(rest, ',')?.parse().ok()? } else { 0 };
        for _ in 0..bases {
            until(rest, ';')?;
        }
        let mut members = Vec::new();
        // The methods of a class come after its data, and are not read.
        while let Some((member, bits)) = self.member(rest, depth) {
            if member.of_type.size().is_none_or(|size| u64::from(size) * 8 == bits) {
                members.push(member);
            }
        }
        take(rest, ";");
        Some(Type::Struct { size: size.parse().ok()?, members: members.into() })
    }

    fn member(&mut self, rest: &mut &str, depth: u32) -> Option<(Member, u64)> {
        if rest.starts_with(';') {
            return None;
        }
        let name = until(rest, ':')?.to_owned();
        if take(rest, "/") {
            *rest = rest.get(1..)?;
        }
        let of_type = self.read(rest, depth)?;
        let (offset, bits) = until(rest, ';')?.strip_prefix(',')?.split_once(',')?;
        Some((Member { name, offset: offset.parse::<u32>().ok()? / 8, of_type }, bits.parse().ok()?))
    }
}

fn nesting(of_type: &Type) -> u32 {
    if let Type::Array { element, .. } = of_type { 1 + nesting(element) } else { 0 }
}
