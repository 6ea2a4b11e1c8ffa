//! A long list, kept in a fraction of the room that its trees would take.

use super::{Node, Value};
use crate::input::Source;
use std::sync::Arc;

const EMPTY: usize = 0;
const TEXT: usize = 1;
const LIST: usize = 2;
const MAP: usize = 3;
const KINDS: usize = 4;

/// Each item is made a tree again when it is asked for.
#[derive(Clone, Debug, Default)]
pub struct PackedList {
    /// For each value: its source, line and column, its length and kind in one number, and then what it holds.
    bytes: Vec<u8>,
    starts: Vec<usize>,
    sources: Vec<Arc<Source>>,
}

impl PackedList {
    pub fn len(&self) -> usize {
        self.starts.len()
    }

    pub fn is_empty(&self) -> bool {
        self.starts.is_empty()
    }

    pub fn get(&self, index: usize) -> Option<Node> {
        Some(self.unpack(&mut &self.bytes[*self.starts.get(index)?..]))
    }

    pub fn last(&self) -> Option<Node> {
        self.get(self.len().checked_sub(1)?)
    }

    pub fn iter(&self) -> impl Iterator<Item = Node> {
        self.starts.iter().map(|&start| self.unpack(&mut &self.bytes[start..]))
    }

    pub fn to_vec(&self) -> Vec<Node> {
        self.iter().collect()
    }

    pub fn push(&mut self, item: &Node) {
        self.starts.push(self.bytes.len());
        self.pack(item);
    }

    fn pack(&mut self, Node { place, value }: &Node) {
        if !self.sources.last().is_some_and(|last| Arc::ptr_eq(last, &place.source)) {
            self.sources.push(place.source.clone());
        }
        let (kind, length) = match value {
            Value::Empty => (EMPTY, 0),
            Value::Text(text) => (TEXT, text.len()),
            Value::List(items) => (LIST, items.len()),
            Value::Map(entries) => (MAP, entries.len()),
        };
        for number in [self.sources.len() - 1, place.line(), place.column(), length * KINDS + kind] {
            leb128::write::unsigned(&mut self.bytes, number as u64).expect("a vector takes any write");
        }
        match value {
            Value::Empty => {}
            Value::Text(text) => self.bytes.extend(text.as_bytes()),
            Value::List(items) => items.iter().for_each(|item| self.pack(item)),
            Value::Map(entries) => {
                entries.iter().flat_map(|(key, value)| [key, value]).for_each(|node| self.pack(node))
            }
        }
    }

    fn unpack(&self, rest: &mut &[u8]) -> Node {
        let [source, line, column, shape] =
            [(); 4].map(|()| leb128::read::unsigned(rest).expect("`pack` wrote four numbers") as usize);
        let length = shape / KINDS;
        let value = match shape % KINDS {
            TEXT => {
                let text;
                (text, *rest) = rest.split_at(length);
                Value::Text(str::from_utf8(text).expect("`pack` wrote text").into())
            }
            LIST => Value::List((0..length).map(|_| self.unpack(rest)).collect()),
            MAP => Value::Map((0..length).map(|_| (self.unpack(rest), self.unpack(rest))).collect()),
            _ => Value::Empty,
        };
        Node { place: self.sources[source].place(line, column), value }
    }
}

impl FromIterator<Node> for PackedList {
    fn from_iter<I: IntoIterator<Item = Node>>(items: I) -> Self {
        let mut list = Self::default();
        items.into_iter().for_each(|item| list.push(&item));
        list
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn items_come_back_with_their_values_and_places() {
        let first = format!("{}- a: [é, ~, {{ b: '' }}]\n- {}", "\n".repeat(300), "x".repeat(200));
        let mut items = Node::from_text("first.yaml", &first).unwrap().list().unwrap().to_vec();
        items[0].set("c", Node::from_text("second.yaml", "  []").unwrap());
        let list: PackedList = items.iter().cloned().collect();
        assert_eq!(format!("{:?}", list.to_vec()), format!("{items:?}"));
        assert_eq!(list.last().unwrap().place.to_string(), "first.yaml:302");
        assert!(list.get(2).is_none());
    }
}
