//! What an image's symbols and types tell the sanitizer before it runs.

use super::heap::Function;
use crate::mcu::{
    avr::chip::Layout,
    debug::{Symbols, Type},
    sanitizer::Statics,
};
use std::{collections::BTreeMap, ops::Range};

/// How many bytes on each side of a variable's ends trap stores: enough for two elements of most arrays.
pub const EDGE_BYTES: u32 = 8;
/// In bytes, but for the rare `long long`.
const LARGEST_NUMBER: u32 = 4;

/// The C library's functions that end what they write with a zero. `fputc` writes for `sprintf`.
const STRING_WRITERS: [&str; 9] = [
    "fputc",
    "strcpy",
    "strcpy_P",
    "strcat",
    "strcat_P",
    "__utoa_common",
    "__ultoa_common",
    "dtoa_prf",
    "dtostre",
];

#[derive(Default)]
pub struct Outline {
    pub has_symbols: bool,
    pub statics: Statics,
    /// Those that the file gives, by the address of their variable.
    types: BTreeMap<u32, Type>,
    /// Its word address.
    pub main: Option<u32>,
    /// Their word addresses, if the allocator is avr-libc's.
    allocator: Vec<(u32, Function)>,
    /// The addresses of `__brkval` and `__flp`, from which firmware can walk the heap.
    pub allocator_roots: Vec<u32>,
    /// In byte addresses.
    string_writers: Vec<Range<u32>>,
    /// The vector of each receiver that Arduino's `HardwareSerial` serves, and the address of its object.
    pub serials: Vec<(u8, u32)>,
}

impl Outline {
    pub fn new(symbols: &Symbols, types: BTreeMap<u32, Type>, layout: &Layout) -> Self {
        let statics = Statics::new(symbols, layout.ram_start.into()..u32::from(layout.ram_end) + 1);
        let variable = |name: &str| statics.iter().find(|variable| variable.name == name);
        let function = |name: &str| symbols.functions().iter().find(|function| function.linkage == name);
        let allocator_roots: Vec<u32> =
            ["__brkval", "__flp"].into_iter().filter_map(variable).map(|root| root.range.start).collect();
        let allocator =
            [("malloc", Function::Malloc), ("realloc", Function::Realloc), ("free", Function::Free)]
                .into_iter()
                .filter(|_| allocator_roots.len() == 2 && function("malloc").is_some())
                .filter_map(|(name, which)| Some((function(name)?.range.start / 2, which)))
                .collect();
        let has_core =
            symbols.functions().iter().any(|function| function.name.starts_with("HardwareSerial::"));
        let serials = (layout.usarts.iter().zip(["Serial", "Serial1", "Serial2", "Serial3"]))
            .filter_map(|(usart, name)| {
                Some((usart.rx_vector, variable(name).filter(|_| has_core)?.range.start))
            })
            .collect();
        let string_writers =
            STRING_WRITERS.into_iter().filter_map(function).map(|writer| writer.range.clone()).collect();
        let has_symbols = !symbols.functions().is_empty();
        let main = function("main").map(|main| main.range.start / 2);
        Self { has_symbols, statics, types, main, allocator, allocator_roots, string_writers, serials }
    }

    /// The word addresses that the sanitizer needs hooked.
    pub fn hooks(&self) -> Vec<u32> {
        self.allocator.iter().map(|&(entry, _)| entry).chain(self.main).collect()
    }

    /// The type of the variable that an address is in, and the address's offset there.
    fn typed(&self, address: u32) -> Option<(&Type, u32)> {
        let start = self.statics.at(address)?.range.start;
        Some((self.types.get(&start)?, address - start))
    }

    pub fn has_pointer_at(&self, address: u32) -> bool {
        self.typed(address).is_some_and(|(of_type, offset)| of_type.has_pointer_at(offset))
    }

    /// Whether the address is known to be in the first element of an array that has more.
    pub(super) fn begins_array(&self, address: u16) -> bool {
        match self.typed(address.into()) {
            Some((Type::Array { element, length: 2.. }, offset)) => {
                element.size().is_some_and(|size| offset < size)
            }
            _ => false,
        }
    }

    /// The same, or in a variable that may hold an array.
    pub fn may_begin_array(&self, address: u16) -> bool {
        match self.typed(address.into()) {
            Some((Type::Array { element, .. }, _)) if element.size().is_some() => self.begins_array(address),
            _ => self.statics.at(address.into()).is_some_and(|variable| {
                let offset = u32::from(address) - variable.range.start;
                let size = variable.range.len() as u32;
                size > LARGEST_NUMBER && 2 * offset < size && !self.has_no_array(address)
            }),
        }
    }

    /// Whether the variable at the address is known to hold none.
    pub(super) fn has_no_array(&self, address: u16) -> bool {
        self.typed(address.into()).is_some_and(|(of_type, _)| !of_type.may_hold_array())
    }

    pub(super) fn allocator_function(&self, pc: u32) -> Option<Function> {
        self.allocator.iter().find(|&&(entry, _)| entry == pc).map(|&(_, function)| function)
    }

    pub(super) fn writes_strings(&self, pc: u32) -> bool {
        self.string_writers.iter().any(|writer| writer.contains(&(2 * pc)))
    }

    /// The addresses around both ends of each variable that could be an array.
    pub(super) fn edges(&self) -> impl Iterator<Item = Range<u32>> {
        let arrays = self.statics.iter().filter(|variable| variable.range.len() > 1);
        let ends = arrays.flat_map(|array| [array.range.start, array.range.end]);
        ends.map(|end| end.saturating_sub(EDGE_BYTES)..end + EDGE_BYTES)
    }
}
