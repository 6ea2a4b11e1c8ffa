//! The reference firmware, with a board's wiring in its table.

mod assembler;
mod program;
mod rp2040;
mod table;
#[cfg(test)]
mod tests;

pub use table::check_bus;

use super::{Board, McuSetup};
use crate::{
    input::{Error, Place},
    mcu::{Firmware, McuType},
};

/// The prebuilt image for this board, with its symbols and line numbers.
pub fn image(board: &Board) -> Result<Firmware, Error> {
    let chip = chip(board)?;
    let mut elf = prebuilt(chip).to_vec();
    fill_in(&mut elf, board)?;
    Firmware::read(chip, elf, "the reference firmware".as_ref())
}

/// An ELF whose table describes the chip's default board.
pub fn prebuilt(chip: &dyn McuType) -> &'static [u8] {
    match chip.name() {
        "atmega2560" => include_bytes!("../../firmware/prebuilt/reference-atmega2560.elf"),
        "rp2040" => include_bytes!("../../firmware/prebuilt/reference-rp2040.elf"),
        _ => include_bytes!("../../firmware/prebuilt/reference-atmega328p.elf"),
    }
}

/// Whether these bytes are a build of the firmware.
pub fn has_table(build: &[u8]) -> bool {
    build.windows(table::MARK.len()).any(|bytes| bytes == table::MARK)
}

/// Replaces the table in a build of the firmware, which is an ELF file or the bytes of flash.
pub fn fill_in(build: &mut [u8], board: &Board) -> Result<(), Error> {
    let table = table::encode(board, controller(board)?)?;
    let program = program::encode(board, controller(board)?)?;
    let start =
        build.windows(table.len()).position(|bytes| bytes.starts_with(table::MARK)).ok_or_else(|| {
            Error::new("the image has no table of wiring that this version of hallsim can fill in")
                .help("build it from firmware/reference, with build.sh")
        })?;
    let (own, rest) = build[start..].split_at_mut(table.len());
    match rest.get_mut(..program.len()).filter(|room| room.starts_with(program::MARK)) {
        Some(room) => room.copy_from_slice(&program),
        None if program::is_empty(&program) => {}
        None => {
            let error = Error::new(
                "this build of the firmware reads only expanders, and lights only addressable LEDs",
            );
            return Err(error.help("build it again from firmware/reference, with build.sh"));
        }
    }
    own.copy_from_slice(&table);
    Ok(())
}

pub fn chip(board: &Board) -> Result<&'static dyn McuType, Error> {
    controller(board).map(|mcu| mcu.chip)
}

fn controller(board: &Board) -> Result<&McuSetup, Error> {
    board.mcu().ok_or_else(|| refuse(board, &["controller"], "runs only on an AVR or an RP2040"))
}

/// The error for what the firmware cannot do, pointing at the board's key.
fn refuse(board: &Board, key: &[&str], limit: &str) -> Error {
    let node = key.iter().fold(&board.description, |node, key| node.get(key).unwrap_or(node));
    refuse_at(&node.place, limit)
}

fn refuse_at(place: &Place, limit: &str) -> Error {
    place
        .error(format!("the reference firmware {limit}"))
        .help("change the board, or name firmware of your own with `controller: { firmware: sketch.elf }`")
}
