//! What the board tells the host unasked.

use crate::{
    Port,
    line::Line,
    table::{Storage, Table},
};

/// Each carries a square, a module's index in the table, or an address.
#[derive(Clone, Copy)]
pub enum Report {
    Cleared,
    Lift(u8),
    Place(u8),
    Suspect(u8),
    Steady(u8),
    Absent(u8),
    Stuck(u8),
    Garbled(u8),
    Back(u8),
    Restored(u8),
    Stray(u8),
}

impl Report {
    #[inline(never)]
    pub fn write(self, line: &mut Line<impl Port>, table: &Table<impl Storage>) {
        let lost = |line: &mut Line<_>, module, why| {
            line.word("lost").module(&table.module(module)).word(why).mask(&table.squares(module));
        };
        match self {
            Self::Lift(square) => _ = line.word("lift").square(square),
            Self::Place(square) => _ = line.word("place").square(square),
            Self::Suspect(square) => _ = line.word("suspect").square(square),
            Self::Steady(square) => _ = line.word("steady").square(square),
            Self::Absent(module) => lost(line, module, "absent"),
            Self::Stuck(module) => lost(line, module, "stuck"),
            Self::Garbled(module) => lost(line, module, "garbled"),
            Self::Back(module) => {
                _ = line.word("back").module(&table.module(module)).mask(&table.squares(module))
            }
            Self::Restored(module) => _ = line.word("restored").module(&table.module(module)),
            Self::Stray(address) => _ = line.word("stray").address(address),
            Self::Cleared => _ = line.word("cleared"),
        }
        line.end();
    }
}
