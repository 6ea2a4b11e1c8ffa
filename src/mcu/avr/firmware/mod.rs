//! Firmware images, and what they say about their source.

mod bootloader;
mod elf;
mod hex;
mod inlined;
mod startup;

use super::{Bootloader, Chip, cpu::Program, sanitizer::Outline};
use crate::{
    input::Error,
    mcu::debug::{self, DebugInfo, Frame, Symbols, Variable},
};
use std::{
    fmt,
    path::Path,
    sync::{Arc, OnceLock},
};

const ERASED: u8 = 0xff;

/// What a programmer would write to a chip. Cheap to clone.
#[derive(Clone)]
pub struct Firmware(Arc<Image>);

#[derive(Default)]
struct Image {
    chip: Chip,
    /// Up to the last byte that the file gives.
    flash: Vec<u8>,
    eeprom: Vec<u8>,
    /// The file itself if it is an ELF, for its symbols and debugging information.
    elf: Vec<u8>,
    /// The address after the last static variable, if the ELF says.
    static_end: Option<u16>,
    has_damaged_bootloader: bool,
    /// The image as it was read, if the chip has programmed itself since.
    original: Option<Firmware>,
    bootloader_start: OnceLock<Option<u32>>,
    debugging: OnceLock<DebugInfo>,
    outline: OnceLock<Arc<Outline>>,
    decoded: OnceLock<Arc<Program>>,
}

impl Firmware {
    /// Reads an ELF or Intel HEX file that was built for `chip`. Errors call it `name`.
    pub fn parse(bytes: &[u8], name: impl AsRef<Path>, chip: Chip) -> Result<Self, Error> {
        let name = name.as_ref();
        let image = if bytes.starts_with(b"\x7fELF") {
            elf::read(bytes, name, chip)?
        } else {
            hex::read(bytes, name, chip)?
        };
        Ok(Self(Arc::new(image)))
    }

    /// Takes the bytes of flash as they are, as many as fit.
    #[cfg(test)]
    pub fn from_flash(bytes: impl Into<Vec<u8>>, chip: Chip) -> Self {
        let mut flash = bytes.into();
        flash.truncate(chip.layout().flash_bytes);
        Self(Arc::new(Image { chip, flash, ..Image::default() }))
    }

    /// The chip that it was built for.
    pub fn chip(&self) -> Chip {
        self.0.chip
    }

    /// The bytes of flash, up to the last that the image gives.
    pub fn flash(&self) -> &[u8] {
        &self.0.flash
    }

    /// The byte address of the image's own bootloader.
    pub(super) fn bootloader_start(&self) -> Option<u32> {
        let find = || bootloader::start(self.flash(), self.chip()).filter(|_| !self.0.has_damaged_bootloader);
        *self.0.bootloader_start.get_or_init(find)
    }

    /// What was meant by a bootloader that does not fit in flash.
    pub(super) fn damaged_bootloader(&self) -> Option<Bootloader> {
        self.0.has_damaged_bootloader.then_some(Bootloader::Optiboot)
    }

    pub(super) fn has_bootloader(&self) -> bool {
        self.0.has_damaged_bootloader || self.bootloader_start().is_some()
    }

    /// The same image with other contents in flash, unless they are the same.
    pub(super) fn reprogrammed(&self, flash: &[u8]) -> Option<Self> {
        let flash = without_erased_end(flash);
        let original = self.0.original.as_ref().unwrap_or(self);
        (flash != without_erased_end(self.flash())).then(|| self.with(flash, Some(original)))
    }

    /// The image without its symbols, if a bootloader has replaced the program that they describe.
    pub(super) fn without_stale_symbols(&self) -> Option<Self> {
        let original = self.0.original.as_ref()?;
        (!self.flash().starts_with(original.sketch())).then(|| self.with(self.flash(), None))
    }

    /// With the symbols of `original`, if there is one.
    fn with(&self, flash: &[u8], original: Option<&Self>) -> Self {
        Self(Arc::new(Image {
            chip: self.chip(),
            flash: flash.to_vec(),
            elf: original.map(|original| original.0.elf.clone()).unwrap_or_default(),
            static_end: original.and_then(|original| original.0.static_end),
            has_damaged_bootloader: self.0.has_damaged_bootloader,
            original: original.cloned(),
            bootloader_start: self.bootloader_start().into(),
            ..Image::default()
        }))
    }

    /// The flash below any bootloader.
    fn sketch(&self) -> &[u8] {
        let end = self.bootloader_start().map_or(usize::MAX, |start| start as usize);
        without_erased_end(&self.flash()[..end.min(self.flash().len())])
    }

    pub(super) fn eeprom(&self) -> &[u8] {
        &self.0.eeprom
    }

    pub(super) fn program(&self) -> &Arc<Program> {
        self.0.decoded.get_or_init(|| Arc::new(Program::new(self.flash(), self.chip(), self.outline())))
    }

    pub(super) fn outline(&self) -> &Arc<Outline> {
        let types = || self.debugging().types(&self.0.elf);
        self.0.outline.get_or_init(|| Arc::new(Outline::new(self.symbols(), types(), self.chip().layout())))
    }

    /// The parts of flash that may hold data: the tables before the code, and the variables' first values.
    pub(super) fn constants(&self) -> [&[u8]; 2] {
        let (flash, layout) = (self.0.original.as_ref().unwrap_or(self).sketch(), self.chip().layout());
        let code = self.program().jump_target(0).map_or(0, |pc| 2 * pc as usize);
        let variables = usize::from(self.static_end() - layout.ram_start);
        let tables = flash.get(4 * layout.vectors.len()..code).unwrap_or_default();
        [tables, &flash[flash.len().saturating_sub(variables)..]]
    }

    /// The address after the last static variable, as far as the image tells.
    pub(super) fn static_end(&self) -> u16 {
        let layout = self.chip().layout();
        let end = self.0.static_end.or_else(|| startup::static_end(self.flash()));
        end.filter(|end| (layout.ram_start..=layout.ram_end).contains(end)).unwrap_or(layout.ram_start)
    }

    /// The function at a byte address in flash, and those that it was inlined into.
    pub(super) fn frames(&self, pc: u32) -> Vec<Frame> {
        let mut frames = self.debugging().frames(&self.0.elf, pc);
        if let Some(caller) = self.inlining_caller(pc) {
            frames[0].function = "inlined code".into();
            frames.push(caller);
        }
        for frame in &mut frames {
            if let Some(name) = name_vector(&frame.function, self.chip()) {
                frame.function = name;
            }
        }
        frames
    }

    /// The function and line of the first of some calls, and the firmware's own line if that is further out.
    pub(super) fn place(&self, calls: &[u32]) -> String {
        debug::place(calls.iter().flat_map(|&pc| self.frames(pc)))
    }

    pub(super) fn trail(&self, calls: &[u32]) -> String {
        debug::trail(calls.iter().flat_map(|&pc| self.frames(pc)))
    }

    pub(super) fn own_line(&self, calls: &[u32]) -> String {
        debug::own_line(calls.iter().flat_map(|&pc| self.frames(pc)))
    }

    pub(super) fn symbols(&self) -> &Symbols {
        &self.debugging().symbols
    }

    /// A global or static variable, or a part of one: `count`, `loop::last`, `squares[3].state`.
    pub(crate) fn variable(&self, name: &str) -> Result<Variable, Error> {
        self.debugging().variable(&self.0.elf, name)
    }

    pub(super) fn statements(&self) -> Vec<debug::Statement> {
        self.debugging().statements(&self.0.elf)
    }

    fn debugging(&self) -> &DebugInfo {
        self.0.debugging.get_or_init(|| DebugInfo::read(&self.0.elf))
    }
}

impl PartialEq for Firmware {
    fn eq(&self, other: &Self) -> bool {
        self.chip() == other.chip() && self.flash() == other.flash() && self.0.eeprom == other.0.eeprom
    }
}

impl fmt::Debug for Firmware {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} bytes of firmware for the {}", self.flash().len(), self.chip())
    }
}

/// The GNU tools give each memory its own range of addresses.
const DATA_BASE: u64 = debug::AVR_DATA_BASE;
const EEPROM_BASE: u64 = 0x81_0000;
const FUSE_BASE: u64 = 0x82_0000;

impl Image {
    /// Programs `bytes` into the memory that `address` belongs to.
    fn program(&mut self, address: u64, bytes: &[u8]) -> Result<(), String> {
        let layout = self.chip.layout();
        let (name, memory, start, size) = match address {
            _ if bytes.is_empty() => return Ok(()),
            ..DATA_BASE => ("flash", &mut self.flash, address, layout.flash_bytes),
            EEPROM_BASE..FUSE_BASE => {
                ("EEPROM", &mut self.eeprom, address - EEPROM_BASE, layout.eeprom_bytes)
            }
            // RAM, fuses, lock bits and the signature.
            DATA_BASE..0x86_0000 => return Ok(()),
            _ => return Err(format!("it has data for address {address:#x}, which no AVR has")),
        };
        let (start, end) = (start as usize, start as usize + bytes.len());
        if end > size {
            return Err(format!("too big for the {}: it goes past the {size} bytes of {name}", self.chip));
        }
        memory.resize(memory.len().max(end), ERASED);
        memory[start..end].copy_from_slice(bytes);
        Ok(())
    }
}

/// In whole words.
fn without_erased_end(flash: &[u8]) -> &[u8] {
    let end = flash.iter().rposition(|&byte| byte != ERASED).map_or(0, |last| (last + 1).next_multiple_of(2));
    &flash[..end.min(flash.len())]
}

fn built_for_another_chip(name: &Path, built_for: &str, chip: Chip) -> Error {
    let help = match built_for.trim_start_matches("the ").parse::<Chip>() {
        Ok(other) => {
            format!("build it for the {chip}, or write `mcu: {other}` under the board's `controller`")
        }
        Err(_) => format!("build it for the {chip}; only the atmega328p and the atmega2560 are modelled"),
    };
    Error::in_file(name, format!("built for {built_for}, but the board's controller is an {chip}")).help(help)
}

/// `__vector_24` is written `ISR(TWI_vect)` in the source.
fn name_vector(function: &str, chip: Chip) -> Option<String> {
    let rest = function.strip_prefix("__vector_")?;
    let (number, rest) = rest.split_at(rest.find(' ').unwrap_or(rest.len()));
    Some(format!("ISR({}_vect){rest}", chip.layout().vectors.get(number.parse::<usize>().ok()?)?))
}
