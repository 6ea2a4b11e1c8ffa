//! What the search remembers of positions that it has met.

use crate::chess::{Move, Position, Role, Side};

/// How a stored value relates to the true one.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Bound {
    Exact,
    AtLeast,
    AtMost,
}

#[derive(Clone, Copy)]
pub struct Entry {
    pub key: u64,
    pub best: Move,
    pub value: i16,
    pub depth: u8,
    pub bound: Bound,
}

/// A transposition table.
pub struct Table(Vec<Option<Entry>>);

impl Table {
    pub fn new(megabytes: usize) -> Self {
        // Not `size_of`: the moves chosen must not depend on the platform's layout.
        Self(vec![None; (megabytes.max(1) << 20) / 16])
    }

    fn slot(&self, key: u64) -> usize {
        ((u128::from(key) * self.0.len() as u128) >> 64) as usize
    }

    pub(super) fn get(&self, key: u64) -> Option<Entry> {
        self.0[self.slot(key)].filter(|entry| entry.key == key)
    }

    pub(super) fn put(&mut self, entry: Entry) {
        let slot = self.slot(entry.key);
        self.0[slot] = Some(entry);
    }
}

/// A hash of all that the rule of repetition compares.
pub fn key(position: &Position) -> u64 {
    let mix = |hash: u64, word: u64| {
        let product = u128::from(hash ^ word) * 0x9e37_79b9_7f4a_7c15;
        product as u64 ^ (product >> 64) as u64
    };
    let en_passant = position.en_passant.map_or(0, |square| square.index() as u64);
    let state = position.castling.0 | en_passant << 8 | (position.side as u64) << 16;
    let roles = Role::ALL
        .map(|role| position.squares_of(role.of(Side::White)) | position.squares_of(role.of(Side::Black)));
    let words = roles.into_iter().chain([position.occupied_by(Side::White)]);
    words.fold(mix(0x243f_6a88_85a3_08d3, state), |hash, squares| mix(hash, squares.0))
}
