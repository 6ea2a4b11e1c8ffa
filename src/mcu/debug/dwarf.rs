//! DWARF, which the Arduino IDE, PlatformIO and Rust write. It is read afresh for each question, since
//! questions are rare and only the unit concerned is parsed.

use super::{
    File, Frame, Statement, data_base,
    symbols::source_name,
    types::{MAX_DEPTH, Member, Type},
};
use addr2line::gimli::{self, AttributeValue, EndianSlice, LittleEndian, Operation};
use object::{Object, ObjectSection};
use std::{ops::Range, path::PathBuf, sync::Arc};

type Reader<'a> = EndianSlice<'a, LittleEndian>;
type Context<'a> = addr2line::Context<Reader<'a>>;
type Entry<'a> = gimli::DebuggingInformationEntry<Reader<'a>>;

/// The most entries that one variable's type may take to describe.
const MAX_ENTRIES: u32 = 10_000;

fn load(elf: &[u8]) -> Option<gimli::Dwarf<Reader<'_>>> {
    let file = File::parse(elf).ok()?;
    let section = |id: gimli::SectionId| {
        let data = file.section_by_name(id.name()).and_then(|section| section.data().ok());
        Ok::<_, ()>(Reader::new(data.unwrap_or_default(), LittleEndian))
    };
    gimli::Dwarf::load(section).ok()
}

/// A frame's function is empty if DWARF gives only its line. `function` is the extent of the one that `pc` is in.
pub fn frames(elf: &[u8], pc: u32, function: Range<u32>) -> Option<Vec<Frame>> {
    let context = Context::from_dwarf(load(elf)?).ok()?;
    let frames = recorded_frames(&context, pc)?;
    match frames.first() {
        Some(innermost) if !frames.iter().any(Frame::is_users) => {
            frames_of_the_same_line(&context, innermost, function).or(Some(frames))
        }
        _ => Some(frames),
    }
}

/// GCC leaves some instructions out of the inlined call that they belong to, such as the last of `digitalRead`.
/// The others of their line tell which call it is, if they agree.
fn frames_of_the_same_line(context: &Context, stray: &Frame, function: Range<u32>) -> Option<Vec<Frame>> {
    let (file, line) = stray.line.as_ref()?;
    let rows = context.find_location_range(function.start.into(), function.end.into()).ok()?;
    let alike = rows.filter(|(.., at)| at.file == Some(file) && at.line == Some(*line));
    let calls = alike.filter_map(|(address, ..)| recorded_frames(context, address as u32));
    let mut calls = calls.filter(|frames| frames.iter().any(Frame::is_users));
    calls.next().filter(|first| calls.all(|other| other == *first))
}

fn recorded_frames(context: &Context, pc: u32) -> Option<Vec<Frame>> {
    let mut found = context.find_frames(pc.into()).skip_all_loads().ok()?;
    let mut frames = Vec::new();
    while let Some(frame) = found.next().ok()? {
        let function = frame.function.and_then(|name| Some(source_name(&name.raw_name().ok()?)));
        let line = frame.location.and_then(|at| Some((at.file?.to_owned(), at.line?)));
        frames.push(Frame { function: function.unwrap_or_default(), line, is_bounds: false });
    }
    Some(frames)
}

/// The statements of the line tables, and then the calls that were inlined, which may have no code of their own.
pub fn statements(elf: &[u8]) -> Option<Vec<Statement>> {
    let dwarf = load(elf)?;
    let (mut headers, mut statements) = (dwarf.units(), Vec::new());
    while let Some(header) = headers.next().ok()? {
        // One unit that cannot be read takes nothing from the others.
        _ = dwarf.unit(header).and_then(|unit| add_statements(unit.unit_ref(&dwarf), &mut statements));
    }
    Some(statements)
}

fn add_statements(unit: gimli::UnitRef<Reader>, statements: &mut Vec<Statement>) -> gimli::Result<()> {
    let Some(program) = unit.line_program.clone() else { return Ok(()) };
    let files: Vec<Option<Arc<str>>> = (0..=program.header().file_names().len() as u64)
        .map(|index| file_path(unit, program.header(), index))
        .collect();
    let file = |index: u64| files.get(usize::try_from(index).ok()?)?.clone();
    // The linker gives the code that it drops the address 0, where an AVR has its vectors.
    let (mut rows, mut is_dropped) = (program.rows(), None);
    while let Some((_, row)) = rows.next_row()? {
        let address = (!*is_dropped.get_or_insert(row.address() == 0)).then_some(row.address() as u32);
        if row.end_sequence() {
            is_dropped = None;
        } else if let (true, Some(file), Some(line)) = (row.is_stmt(), file(row.file_index()), row.line()) {
            statements.push(Statement::new(file, line.get() as u32, address));
        }
    }
    let (mut entries, mut is_dropped) = (unit.entries(), false);
    while let Some(entry) = entries.next_dfs()? {
        let start = || unit.die_ranges(entry).ok()?.next().ok()?.map(|range| range.begin as u32);
        if entry.tag() == gimli::DW_TAG_subprogram {
            is_dropped = start().is_none_or(|start| start == 0);
        } else if let Some(AttributeValue::FileIndex(index)) = entry.attr_value(gimli::DW_AT_call_file)
            && let (Some(file), Some(line), Some(start)) =
                (file(index), number(entry, gimli::DW_AT_call_line), start())
        {
            statements.push(Statement::new(file, line, (!is_dropped).then_some(start)));
        }
    }
    Ok(())
}

fn file_path<'a>(
    unit: gimli::UnitRef<Reader<'a>>,
    header: &gimli::LineProgramHeader<Reader<'a>>,
    index: u64,
) -> Option<Arc<str>> {
    let file = header.file(index)?;
    // Folder 0 is the unit's own.
    let folder = file.directory(header).filter(|_| file.directory_index() > 0);
    let names = folder.into_iter().chain([file.path_name()]).filter_map(|name| unit.attr_string(name).ok());
    let path: PathBuf =
        unit.comp_dir.into_iter().chain(names).map(|name| name.to_string_lossy().into_owned()).collect();
    Some(path.to_string_lossy().into())
}

/// The types of the variables at the `wanted` addresses of the data space.
pub fn types(elf: &[u8], wanted: impl Fn(u32) -> bool) -> Option<Vec<(u32, Type)>> {
    let dwarf = load(elf)?;
    let base = data_base(&File::parse(elf).ok()?);
    let mut headers = dwarf.units();
    let units: Vec<_> = std::iter::from_fn(|| dwarf.unit(headers.next().ok()??).ok()).collect();
    let mut types = Vec::new();
    for unit in &units {
        let mut entries = unit.entries();
        while let Ok(Some(entry)) = entries.next_dfs() {
            if entry.tag() == gimli::DW_TAG_variable
                && let Some(Operation::Address { address: at }) = first_operation(unit, entry, gimli::DW_AT_location)
                && let Ok(address) = u32::try_from(at & !base)
                && wanted(address)
                // Rust leaves out the data space's base, but then a constant in flash can look the same.
                && (at >= base || unit.header.address_size() == 2)
                && let Some(of_type) = (Types { dwarf: &dwarf, units: &units, budget: MAX_ENTRIES }).of(unit, entry, 0)
            {
                types.push((address, of_type));
            }
        }
    }
    Some(types)
}

fn first_operation<'a>(
    unit: &gimli::Unit<Reader<'a>>,
    entry: &Entry<'a>,
    attribute: gimli::DwAt,
) -> Option<Operation<Reader<'a>>> {
    entry.attr_value(attribute)?.exprloc_value()?.operations(unit.encoding()).next().ok()?
}

fn number(entry: &Entry, attribute: gimli::DwAt) -> Option<u32> {
    entry.attr_value(attribute)?.udata_value()?.try_into().ok()
}

struct Types<'u, 'a> {
    dwarf: &'u gimli::Dwarf<Reader<'a>>,
    units: &'u [gimli::Unit<Reader<'a>>],
    budget: u32,
}

impl<'u, 'a> Types<'u, 'a> {
    /// The type of a variable, member or array's element, or what a qualifier or another name stands for.
    fn of(&mut self, unit: &'u gimli::Unit<Reader<'a>>, entry: &Entry<'a>, depth: u32) -> Option<Type> {
        self.budget = self.budget.checked_sub(1).filter(|_| depth < MAX_DEPTH)?;
        let links = [gimli::DW_AT_type, gimli::DW_AT_specification, gimli::DW_AT_abstract_origin];
        let (unit, offset) = match links.into_iter().find_map(|link| entry.attr_value(link))? {
            AttributeValue::UnitRef(offset) => (unit, offset),
            AttributeValue::DebugInfoRef(offset) => {
                self.units.iter().find_map(|unit| Some((unit, offset.to_unit_offset(&unit.header)?)))?
            }
            _ => return None,
        };
        let entry = unit.entry(offset).ok()?;
        let size = number(&entry, gimli::DW_AT_byte_size);
        match entry.tag() {
            gimli::DW_TAG_base_type => Some(match entry.attr_value(gimli::DW_AT_encoding)? {
                AttributeValue::Encoding(gimli::DW_ATE_float) => Type::Float,
                AttributeValue::Encoding(gimli::DW_ATE_signed | gimli::DW_ATE_signed_char) => {
                    Type::Integer { size: size?, signed: true }
                }
                _ => Type::Integer { size: size?, signed: false },
            }),
            gimli::DW_TAG_pointer_type => {
                Some(Type::Pointer { size: size.unwrap_or(unit.header.address_size().into()) })
            }
            gimli::DW_TAG_enumeration_type => {
                let is_negative = |value: &Entry| {
                    matches!(value.attr_value(gimli::DW_AT_const_value), Some(AttributeValue::Sdata(..0)))
                };
                Some(Type::Integer { size: size?, signed: children(unit, offset)?.iter().any(is_negative) })
            }
            gimli::DW_TAG_array_type => {
                let element = self.of(unit, &entry, depth + 1)?;
                let ranges = children(unit, offset).filter(|ranges| ranges.len() < MAX_DEPTH as usize)?;
                ranges.iter().rev().try_fold(element, |element, range| {
                    let length = number(range, gimli::DW_AT_count)
                        .or_else(|| number(range, gimli::DW_AT_upper_bound)?.checked_add(1))?;
                    Some(Type::Array { element: Arc::new(element), length })
                })
            }
            gimli::DW_TAG_structure_type | gimli::DW_TAG_class_type | gimli::DW_TAG_union_type => {
                let members = children(unit, offset)?;
                let members =
                    members.iter().filter_map(|member| self.member(unit, member, depth + 1)).collect();
                Some(Type::Struct { size: size?, members })
            }
            _ => self.of(unit, &entry, depth + 1),
        }
    }

    fn member(&mut self, unit: &'u gimli::Unit<Reader<'a>>, entry: &Entry<'a>, depth: u32) -> Option<Member> {
        let has = |attribute| entry.attr(attribute).is_some();
        if entry.tag() != gimli::DW_TAG_member || has(gimli::DW_AT_bit_size) || has(gimli::DW_AT_declaration)
        {
            return None;
        }
        let name = self.dwarf.attr_string(unit, entry.attr_value(gimli::DW_AT_name)?).ok()?;
        let offset = match first_operation(unit, entry, gimli::DW_AT_data_member_location) {
            Some(Operation::PlusConstant { value }) => value as u32,
            _ => number(entry, gimli::DW_AT_data_member_location).unwrap_or(0),
        };
        Some(Member {
            name: name.to_string_lossy().into_owned(),
            offset,
            of_type: self.of(unit, entry, depth)?,
        })
    }
}

fn children<'a>(unit: &gimli::Unit<Reader<'a>>, offset: gimli::UnitOffset) -> Option<Vec<Entry<'a>>> {
    let mut tree = unit.entries_tree(Some(offset)).ok()?;
    let mut children = tree.root().ok()?.children();
    Some(std::iter::from_fn(|| Some(children.next().ok()??.entry().clone())).collect())
}
