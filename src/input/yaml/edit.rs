//! Changing a tree.

use super::{Node, Value};

impl Node {
    /// Another value at the same place.
    pub fn holding(&self, value: Value) -> Self {
        Self { place: self.place.clone(), value }
    }

    /// Lays `over` on this: maps merge key by key, and anything else replaces.
    pub fn merge(&mut self, over: &Self) {
        match (&mut self.value, &over.value) {
            (Value::Map(entries), Value::Map(changes)) => {
                for (key, change) in changes {
                    let name = key.text().unwrap_or_default();
                    match entries.iter_mut().find(|(known, _)| known.is(name)) {
                        Some((_, value)) => value.merge(change),
                        None => entries.push((key.clone(), change.clone())),
                    }
                }
                self.place = over.place.clone();
            }
            (Value::Map(_), Value::Empty) => {}
            _ => *self = over.clone(),
        }
    }

    pub fn get_mut(&mut self, key: &str) -> Option<&mut Self> {
        let Value::Map(entries) = &mut self.value else { return None };
        entries.iter_mut().find(|(name, _)| name.is(key)).map(|(_, value)| value)
    }

    /// Gives `key` this value, in place if the key is there and last if not.
    pub fn set(&mut self, key: &str, value: Self) {
        if let Some(old) = self.get_mut(key) {
            *old = value;
            return;
        }
        let entry = (value.holding(Value::Text(key.into())), value);
        match &mut self.value {
            Value::Map(entries) => entries.push(entry),
            other => *other = Value::Map(vec![entry]),
        }
    }

    pub fn remove(&mut self, key: &str) {
        if let Value::Map(entries) = &mut self.value {
            entries.retain(|(name, _)| !name.is(key));
        }
    }
}
