//! Stabs, which is what `-g` gives with Debian's and Ubuntu's avr-gcc.

mod types;

use super::{AVR_DATA_BASE, File, Frame, Statement, Type, symbols::Symbol};
use object::{Object, ObjectSection};
use std::{collections::HashMap, ffi::CStr, path::PathBuf, sync::Arc};
use types::Types;

const N_GSYM: u8 = 0x20;
const N_FUN: u8 = 0x24;
const N_STSYM: u8 = 0x26;
const N_LCSYM: u8 = 0x28;
const N_RSYM: u8 = 0x40;
const N_SLINE: u8 = 0x44;
const N_SO: u8 = 0x64;
const N_LSYM: u8 = 0x80;
const N_BINCL: u8 = 0x82;
const N_SOL: u8 = 0x84;
const N_PSYM: u8 = 0xa0;
const N_EXCL: u8 = 0xc2;

struct Line {
    address: u32,
    file: Arc<str>,
    number: u32,
}

impl Line {
    fn frame(&self) -> Frame {
        Frame { line: Some((self.file.to_string(), self.number)), ..Frame::default() }
    }
}

#[derive(Default)]
pub struct Stabs {
    /// In order of address.
    lines: Vec<Line>,
    statics: HashMap<u32, Type>,
    globals: HashMap<String, Type>,
}

impl Stabs {
    pub fn read(file: &File) -> Self {
        let section =
            |name| file.section_by_name(name).and_then(|section| section.data().ok()).unwrap_or_default();
        let strings = section(".stabstr");
        let (mut stabs, mut types) = (Self::default(), Types::default());
        let (mut folder, mut file, mut function) = (PathBuf::new(), Arc::<str>::from(""), 0);
        for &[s0, s1, s2, s3, kind, _, d0, d1, v0, v1, v2, v3] in section(".stab").as_chunks().0 {
            let text = strings.get(u32::from_le_bytes([s0, s1, s2, s3]) as usize..).unwrap_or_default();
            let text = CStr::from_bytes_until_nul(text).map(CStr::to_string_lossy).unwrap_or_default();
            let value = u32::from_le_bytes([v0, v1, v2, v3]);
            match kind {
                // A unit may begin with the folder that it was compiled in, and ends with no name.
                N_SO => {
                    if text.ends_with('/') || text.is_empty() {
                        folder = PathBuf::from(&*text);
                    }
                    (file, function) = (folder.join(&*text).to_string_lossy().into(), 0);
                    types.begin_unit();
                }
                N_SOL => file = folder.join(&*text).to_string_lossy().into(),
                N_BINCL | N_EXCL => types.include(&text),
                N_SLINE => stabs.lines.push(Line {
                    address: value.wrapping_add(function),
                    file: file.clone(),
                    number: u16::from_le_bytes([d0, d1]).into(),
                }),
                N_FUN | N_GSYM | N_STSYM | N_LCSYM | N_LSYM | N_PSYM | N_RSYM => {
                    let Some((name, of_type)) = types.declare(&text) else { continue };
                    match kind {
                        N_FUN => function = value,
                        N_GSYM => drop(stabs.globals.insert(name.to_owned(), of_type)),
                        N_STSYM | N_LCSYM => drop(stabs.statics.insert(value, of_type)),
                        _ => {}
                    }
                }
                _ => {}
            }
        }
        stabs.lines.sort_by_key(|line| line.address);
        stabs
    }

    /// With no function: stabs do not say what was inlined where.
    pub fn frame(&self, function_start: u32, pc: u32) -> Option<Frame> {
        let before = &self.lines[..self.lines.partition_point(|line| line.address <= pc)];
        before.last().filter(|line| line.address >= function_start).map(Line::frame)
    }

    /// The function's own, which code that is inlined at its start may share an address with.
    pub fn opening_frame(&self, function_start: u32) -> Option<Frame> {
        let first = self.lines.get(self.lines.partition_point(|line| line.address < function_start));
        first.filter(|line| line.address == function_start).map(Line::frame)
    }

    pub fn statements(&self) -> impl Iterator<Item = Statement> {
        self.lines.iter().map(|line| Statement::new(line.file.clone(), line.number, Some(line.address)))
    }

    pub fn type_of(&self, symbol: &Symbol) -> Type {
        let by_address = self.statics.get(&(AVR_DATA_BASE as u32 + symbol.range.start));
        by_address.or_else(|| self.globals.get(&symbol.linkage)).cloned().unwrap_or_default()
    }
}
