//! From text to a tree, within limits.

use super::{Node, PackedList, Value};
use crate::input::{Error, Place, Source};
use serde_saphyr::granit_parser::{Event, Marker, Parser, ScalarStyle, StrInput};
use std::{
    collections::{BTreeMap, BTreeSet},
    path::Path,
    sync::Arc,
};

const MAX_FILE_MB: u64 = 64;
/// In one tree. Those of a packed list count an item at a time.
const MAX_VALUES: usize = 1 << 23;
const MAX_DEPTH: usize = 64;
const MAX_KEYS: usize = 4096;
/// What aliases may copy, counting a value as its length plus [`NODE_WEIGHT`].
const MAX_COPIED_MB: usize = 32;
const NODE_WEIGHT: usize = 64;
const FEW_ITEMS: usize = 64;

impl Node {
    pub fn read(path: &Path) -> Result<Self, Error> {
        Builder::new(&Source::read(path, MAX_FILE_MB)?, None).document()
    }

    /// Leaves the list under `key` at the top empty, and packs its items as they are read. One that is shared through
    /// an anchor stays in the tree.
    pub fn read_packing(path: &Path, key: &str) -> Result<(Self, PackedList), Error> {
        let source = Source::read(path, MAX_FILE_MB)?;
        let mut builder = Builder::new(&source, Some(key));
        Ok((builder.document()?, builder.packed))
    }

    /// `name` stands for the file in errors.
    pub fn from_text(name: &str, text: &str) -> Result<Self, Error> {
        Builder::new(&Source::new(name, text), None).document()
    }

    fn weight(&self) -> usize {
        NODE_WEIGHT
            + match &self.value {
                Value::Empty => 0,
                Value::Text(text) => text.len(),
                Value::List(items) => items.iter().map(Self::weight).sum(),
                Value::Map(entries) => entries.iter().map(|(key, value)| key.weight() + value.weight()).sum(),
            }
    }

    fn depth(&self) -> usize {
        let below = match &self.value {
            Value::List(items) => items.iter().map(Self::depth).max(),
            Value::Map(entries) => entries.iter().map(|(_, value)| value.depth()).max(),
            _ => None,
        };
        below.map_or(0, |depth| depth + 1)
    }
}

struct Builder<'a> {
    source: &'a Arc<Source>,
    parser: Parser<'a, StrInput<'a>>,
    anchors: BTreeMap<usize, Node>,
    copied: usize,
    values: usize,
    packed_key: Option<&'a str>,
    packed: PackedList,
}

impl<'a> Builder<'a> {
    fn new(source: &'a Arc<Source>, packed_key: Option<&'a str>) -> Self {
        let (parser, anchors, packed) =
            (Parser::new_from_str(&source.text), BTreeMap::new(), PackedList::default());
        Self { source, parser, anchors, copied: 0, values: 0, packed_key, packed }
    }

    fn document(&mut self) -> Result<Node, Error> {
        let first = self.node(0)?;
        while let Some(second) = self.node(0)? {
            if !matches!(second.value, Value::Empty) {
                return Err(second.error("a file holds one document, and a second begins here"));
            }
        }
        Ok(first.unwrap_or_else(|| Node { place: self.source.place(1, 1), value: Value::Empty }))
    }

    fn place(&self, marker: &Marker) -> Place {
        self.source.place(marker.line(), marker.col() + 1)
    }

    /// The next value, or nothing at the end of its collection.
    fn node(&mut self, depth: usize) -> Result<Option<Node>, Error> {
        self.node_packing(depth, false)
    }

    /// The same. If it `packs`, a list that has no anchor gives its items to `packed`.
    fn node_packing(&mut self, depth: usize, packs: bool) -> Result<Option<Node>, Error> {
        while let Some(next) = self.parser.next() {
            let (event, span) = next.map_err(|fault| self.syntax_error(fault.marker(), &fault.info()))?;
            let place = self.place(&span.start);
            let too_deep = || place.error(format!("nested deeper than the limit of {MAX_DEPTH} levels"));
            if depth > MAX_DEPTH {
                return Err(too_deep());
            }
            let (anchor, value) = match event {
                Event::Scalar { value, style, anchor_id, .. } => {
                    let empty =
                        matches!(style, ScalarStyle::Plain { .. }) && matches!(&*value, "" | "~" | "null");
                    (anchor_id, if empty { Value::Empty } else { Value::Text(value.as_ref().into()) })
                }
                Event::SequenceStart { anchor_id: 0, .. } if packs => {
                    self.pack_items(depth + 1)?;
                    (0, Value::List(Vec::new()))
                }
                Event::SequenceStart { anchor_id, .. } => {
                    let items = std::iter::from_fn(|| self.node(depth + 1).transpose());
                    (anchor_id, Value::List(fitted(items.collect::<Result<_, _>>()?)))
                }
                Event::MappingStart { anchor_id, .. } => (anchor_id, Value::Map(self.entries(depth + 1)?)),
                Event::Alias { anchor_id, .. } => {
                    let original = self.anchors.get(&anchor_id);
                    let original = original.ok_or_else(|| place.error("an alias cannot contain itself"))?;
                    if depth + original.depth() > MAX_DEPTH {
                        return Err(too_deep());
                    }
                    let copy = original.clone();
                    self.count_copy(&copy, &place)?;
                    return Ok(Some(copy));
                }
                Event::SequenceEnd { .. } | Event::MappingEnd { .. } => break,
                _ => continue,
            };
            self.values += 1;
            if self.values > MAX_VALUES {
                return Err(place.error(format!("more than the limit of {MAX_VALUES} values")));
            }
            let node = Node { place, value };
            if anchor != 0 {
                self.count_copy(&node, &node.place)?;
                self.anchors.insert(anchor, node.clone());
            }
            return Ok(Some(node));
        }
        Ok(None)
    }

    fn pack_items(&mut self, depth: usize) -> Result<(), Error> {
        let values = self.values;
        while let Some(item) = self.node(depth)? {
            self.packed.push(&item);
            self.values = values;
        }
        Ok(())
    }

    fn count_copy(&mut self, node: &Node, place: &Place) -> Result<(), Error> {
        self.copied += node.weight();
        if self.copied > MAX_COPIED_MB << 20 {
            return Err(place.error(format!("aliases expand past the limit of {MAX_COPIED_MB} MB")));
        }
        Ok(())
    }

    fn entries(&mut self, depth: usize) -> Result<Vec<(Node, Node)>, Error> {
        let (mut entries, mut merged, mut seen) = (Vec::new(), Vec::new(), BTreeSet::new());
        while let Some(key) = self.node(depth)? {
            if entries.len() + merged.len() >= MAX_KEYS {
                return Err(key.error(format!("more than the limit of {MAX_KEYS} keys side by side")));
            }
            let name = key.text()?.to_lowercase();
            let packs = depth == 1 && self.packed_key.is_some_and(|packed| key.is(packed));
            let mut value =
                self.node_packing(depth, packs)?.ok_or_else(|| key.error("this key has no value"))?;
            if matches!(value.value, Value::Empty) {
                value.place = key.place.clone();
            }
            if name == "<<" {
                for map in value.one_or_more() {
                    merged.extend_from_slice(map.entries()?);
                }
            } else if seen.insert(name) {
                entries.push((key, value));
            } else {
                return Err(key.error(format!("`{}` is given twice", key.text()?)));
            }
        }
        merged.retain(|(key, _)| key.text().is_ok_and(|name| seen.insert(name.to_lowercase())));
        entries.append(&mut merged);
        Ok(fitted(entries))
    }

    fn syntax_error(&self, marker: &Marker, cause: &str) -> Error {
        let error = self.place(marker).error(format!("not valid YAML: {cause}"));
        let line = self.source.text.lines().nth(marker.line().saturating_sub(1)).unwrap_or_default();
        if line.starts_with('\t') {
            error.help("indent with spaces, not tabs")
        } else if self.source.text.lines().take(marker.line()).any(|line| line.contains(":\u{a0}")) {
            error.help("a colon here or above is followed by a no-break space; type a plain space")
        } else if line.contains(": #") {
            error.help("`#` begins a comment; put a colour in quotes, as in \"#00ff00\"")
        } else {
            error
        }
    }
}

/// A vector has room for four, and most maps hold one. Moving them leaves no holes in the heap, as shrinking would.
fn fitted<T>(mut items: Vec<T>) -> Vec<T> {
    if items.len() < FEW_ITEMS {
        let mut fitted = Vec::with_capacity(items.len());
        fitted.append(&mut items);
        return fitted;
    }
    items.shrink_to_fit();
    items
}

#[cfg(test)]
mod tests {
    use super::*;

    fn problem(text: &str) -> String {
        Node::from_text("x.yaml", text).unwrap_err().to_string()
    }

    #[test]
    fn a_number_keeps_its_spelling() {
        let node = Node::from_text("x.yaml", "serial: 007").unwrap();
        assert_eq!(node.require("SERIAL").unwrap().text().unwrap(), "007");
    }

    #[test]
    fn own_keys_win_over_merged_ones() {
        let node = Node::from_text("x.yaml", "a: &a { x: 1, y: 2 }\nb: { <<: *a, y: 3 }").unwrap();
        assert_eq!(node.require("b").unwrap().to_flow(), "{ y: 3, x: 1 }");
    }

    #[test]
    fn only_the_list_at_the_top_is_packed_and_its_items_may_be_aliases() {
        let read = |text: &str| {
            let source = Source::new("x.yaml", text);
            let mut builder = Builder::new(&source, Some("steps"));
            let tree = builder.document().unwrap().to_flow();
            (tree, builder.packed.iter().map(|item| item.to_flow()).collect::<Vec<_>>().join(" "))
        };
        let (tree, packed) = read("a: &a { steps: [x] }\nSteps:\n  # first\n  - *a\n  - [y]\nb: [z]");
        assert_eq!((&*tree, &*packed), ("{ a: { steps: [x] }, Steps: [], b: [z] }", "{ steps: [x] } [y]"));
        assert_eq!(read("steps: &all [x]\nb: *all"), ("{ steps: [x], b: [x] }".into(), String::new()));
    }

    #[test]
    fn a_repeated_key_is_pointed_at() {
        assert!(problem("gap: 1\nGap: 2").starts_with("x.yaml:2:1: `Gap` is given twice"));
    }

    #[test]
    fn runaway_nesting_and_aliases_are_refused() {
        assert!(problem(&format!("{}{}", "[".repeat(100), "]".repeat(100))).contains("64 levels"));
        let mut laughs = "a0: &a0 [x, x, x, x, x, x, x, x]\n".to_owned();
        for level in 1..20 {
            laughs += &format!("a{level}: &a{level} [{}]\n", format!("*a{}, ", level - 1).repeat(8));
        }
        assert!(problem(&laughs).contains("aliases expand"));
        assert!(problem("a: &a [*a]").contains("alias"));
    }
}
