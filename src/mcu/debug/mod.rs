//! What an ELF file says about its source: symbols, and DWARF or stabs if it has them.

mod dwarf;
mod elf;
mod lines;
mod stabs;
mod symbols;
mod types;
mod unwind;
mod variable;

pub use elf::{EM_ARM, open, segments};
pub use lines::Statement;
pub use symbols::{Symbol, Symbols};
pub use types::Type;
pub use unwind::unwind;
pub use variable::Variable;

use object::{Architecture, LittleEndian, Object, read::elf::ElfFile32};
use stabs::Stabs;
use std::fmt;

pub type File<'a> = ElfFile32<'a, LittleEndian>;

/// Where the GNU tools put an AVR's data space, apart from its flash.
pub const AVR_DATA_BASE: u64 = 0x80_0000;

/// What is added to a variable's address in this file.
fn data_base(file: &File) -> u64 {
    if file.architecture() == Architecture::Avr { AVR_DATA_BASE } else { 0 }
}

/// Folders that hold the Arduino core, libraries and the compilers' own code.
const LIBRARY_FOLDERS: &[&str] = &[
    "/pico-sdk/",
    "/pico_sdk/",
    "/.pico-sdk/",
    "/arm-none-eabi/",
    "/newlib/",
    "/cores/",
    "/libraries/",
    "/libdeps/",
    "/avr/include/",
    "/libgcc/",
    "/rustc/",
    "/rustlib/",
    "/.cargo/",
];

/// A function, possibly inlined, and a line in it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Frame {
    pub function: String,
    /// The file's whole path, and the line.
    line: Option<(String, u32)>,
    /// Whether it stands for a line of the firmware's own that is not known, and `function` says what is.
    is_bounds: bool,
}

#[derive(Default)]
pub struct DebugInfo {
    pub symbols: Symbols,
    stabs: Stabs,
}

fn is_users(path: &str) -> bool {
    let path = path.replace('\\', "/");
    path.ends_with(".ino") || !LIBRARY_FOLDERS.iter().any(|folder| path.contains(folder))
}

impl Frame {
    /// Of code that has no source.
    pub fn named(function: String) -> Self {
        Self { function, ..Self::default() }
    }

    /// Of a call that stabs have no line for, from the lines that run before and after it.
    pub fn between(before: Option<Self>, after: Option<Self>) -> Self {
        let place = |frame: Option<Self>| frame?.file_and_line();
        let bounds = match (place(before), place(after)) {
            (Some(before), Some(after)) if before == after => format!("a line at or beside {before}"),
            (Some(before), Some(after)) => format!("a line that runs between {before} and {after}"),
            (Some(before), None) => format!("a line at or after {before}"),
            (None, Some(after)) => format!("a line at or before {after}"),
            (None, None) => "a line that stabs do not record".into(),
        };
        Self { function: format!("{bounds} (-gdwarf-2 tells which)"), line: None, is_bounds: true }
    }

    /// Whether the line is in the firmware's own source, not a library's.
    pub fn is_users(&self) -> bool {
        self.is_bounds || self.line.as_ref().is_some_and(|(path, _)| is_users(path))
    }

    pub fn is_in_file_of(&self, other: &Self) -> bool {
        matches!((&self.line, &other.line), (Some((path, _)), Some((others, _))) if path == others)
    }

    fn file_and_line(&self) -> Option<String> {
        let (path, line) = self.line.as_ref()?;
        Some(format!("{}:{line}", path.rsplit(['/', '\\']).next()?))
    }
}

/// The innermost frame, and the firmware's own line if that is further out.
pub fn place(mut frames: impl Iterator<Item = Frame>) -> String {
    let innermost = frames.next().unwrap_or_default();
    match (!innermost.is_users()).then(|| frames.find(Frame::is_users)).flatten() {
        Some(caller) => format!("{innermost}, from {caller}"),
        None => innermost.to_string(),
    }
}

/// The innermost frame, and the next two of the firmware's own: the first is often just a setter.
pub fn trail(mut frames: impl Iterator<Item = Frame>) -> String {
    let innermost = frames.next().unwrap_or_default();
    let shown = [innermost].into_iter().chain(frames.filter(Frame::is_users).take(2));
    shown.map(|frame| frame.to_string()).collect::<Vec<_>>().join(", from ")
}

/// The firmware's own line, or else the innermost frame.
pub fn own_line(frames: impl Iterator<Item = Frame>) -> String {
    let frames: Vec<Frame> = frames.collect();
    frames.iter().find(|frame| frame.is_users()).or(frames.first()).cloned().unwrap_or_default().to_string()
}

impl fmt::Display for Frame {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.function)?;
        self.file_and_line().map_or(Ok(()), |place| write!(f, " at {place}"))
    }
}

impl DebugInfo {
    pub fn read(elf: &[u8]) -> Self {
        let read = |file| Self { symbols: Symbols::read(&file), stabs: Stabs::read(&file) };
        File::parse(elf).map(read).unwrap_or_default()
    }

    /// The line that stabs give for a byte address in the function that begins at `start`.
    pub fn stab_line(&self, start: u32, pc: u32) -> Option<Frame> {
        self.stabs.frame(start, pc)
    }

    /// The line with which stabs open the function that begins at `start`.
    pub fn opening_stab_line(&self, start: u32) -> Option<Frame> {
        self.stabs.opening_frame(start)
    }

    /// The frames at a byte address in flash, innermost first. There is always one.
    pub fn frames(&self, elf: &[u8], pc: u32) -> Vec<Frame> {
        let symbol = self.symbols.function_at(pc);
        let function = symbol.map_or(pc..pc, |symbol| symbol.range.clone());
        let mut frames = dwarf::frames(elf, pc, function.clone()).unwrap_or_default();
        if frames.is_empty() {
            frames.push(self.stab_line(function.start, pc).unwrap_or_default());
        }
        for frame in &mut frames {
            if frame.function.is_empty() {
                frame.function = match (symbol, &frame.line) {
                    (Some(symbol), Some(_)) => symbol.name.clone(),
                    (Some(symbol), None) => format!("{} (address {pc:#06x})", symbol.name),
                    (None, _) => format!("the code at address {pc:#06x}"),
                };
            }
        }
        frames
    }
}
