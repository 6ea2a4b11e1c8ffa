//! Loads and stores that trap, and the stores that walk out of one variable into the next.
//!
//! An unmodified image has no gaps between its variables, and one `memset` may rightly fill two neighbours
//! in turn. So one instruction must store at the end of a variable and then beyond it, and something more must
//! show that it was still using the first one's pointer.

use super::{Noise, outline::EDGE_BYTES};
use crate::events::FindingKind;
use crate::mcu::{
    avr::{
        bus::Bus,
        cpu::{Check, Guard, Kind, Op, Origin, Pointer, Program, Taint, is_saved_in_calls, trap},
    },
    sanitizer::{Misuse, Static},
};

/// The working registers lie at the lowest addresses, where no compiler reaches for them.
const REGISTERS: u16 = 32;
/// What STD can add to a pointer.
const DISPLACEMENTS: u16 = 64;

/// The last store that an instruction made near the end of a variable.
#[derive(Clone, Copy)]
pub struct Walk {
    address: u16,
    /// The first of its stores that have led up to this one in the same variable.
    began: u16,
    /// From the store before it, if that was in the same variable.
    stride: Option<i16>,
    frame: (Origin, u16),
    registers: [u8; 32],
    /// How each register changed since the store before it.
    steps: [u8; 32],
    /// Whether the instruction has been seen to use another pointer for another variable.
    is_shared: bool,
}

impl Bus {
    /// A load from RAM that trapped.
    pub fn load_ram(&mut self, address: u16) -> (u8, Taint) {
        let traps = self.cpu.traps(address);
        let mut taint = self.suspect_null(address).unwrap_or_else(|| self.cpu.memory_taint(address));
        if traps & (trap::FREED | trap::UNWRITTEN) != 0 && !self.is_in_allocator() {
            if traps & trap::FREED != 0 {
                self.check_heap_access(address, false);
            } else if let Some(block) = self.sanitizer.heap.at(address.into()) {
                taint = self.taint(0xff, Noise::Unwritten(block.allocated.clone()));
            }
        }
        (self[address], taint)
    }

    /// A store to RAM that trapped, or that is tainted.
    pub fn store_ram(&mut self, address: u16, value: u8, taint: Taint) {
        let (traps, origin) = (self.cpu.traps(address), self.cpu.callers.then(self.site()));
        // The start-up code is in no function, and fills all the variables in one loop.
        if self.is_through_pointer() && self.cpu.callers.site() != 0 && !self.is_in_allocator() {
            if let Some(misuse) = self.check_index(address) {
                self.find_misuse(misuse);
            } else if traps & (trap::FREED | trap::FENCE) != 0 {
                self.check_heap_access(address, true);
            } else if traps & trap::RETURN != 0 {
                self.check_return_address(address, origin);
            } else if traps & trap::EDGE != 0 {
                self.check_terminator(address, value);
                self.check_walk(address, origin);
            }
        }
        let taint = self.without_seed(taint, address);
        self.cpu.write_ram(address, value, taint, origin);
    }

    /// False if a store to one of the chip's registers is plainly through no null pointer.
    #[inline(always)]
    pub fn may_be_null_write(&self, address: u16, program: &Program) -> bool {
        let is_displacement = || program.op(self.cpu.exit_pc).k == u32::from(address);
        address < DISPLACEMENTS && is_displacement() && self.is_through_pointer()
    }

    /// A store to anything but RAM. Says whether it is through a null pointer.
    pub fn check_null_write(&mut self, address: u16, op: Op) -> bool {
        if self.sanitizer.pointers.reported_at.take() == Some(self.site()) {
            return true;
        }
        let is_null = address < REGISTERS || (op.kind == Kind::std && op.k == u32::from(address));
        if is_null {
            self.find_null_write(address, op);
        }
        is_null
    }

    /// A load from anything but RAM. Sketches that work read through null pointers, but none calls what it finds there.
    pub fn check_null_read(&mut self, address: u16) {
        if address < REGISTERS && self.cpu.is_fetching_callee(self.firmware.program()) {
            self.find_misuse(Misuse::NullObjectCall);
        }
    }

    /// Arduino's pin functions take a register's address from a table in flash, and get 0 for a pin that has none.
    /// Many sketches that work do that. It changes only R0, which no compiler keeps anything in.
    #[cold]
    fn find_null_write(&mut self, address: u16, op: Op) {
        if address == 0 && self.firmware.program().is_tabled(self.code_before(self.site()), op.r) {
            return self.find_meant(FindingKind::NullPointer, |_| {
                (
                    "a pin function was given a pin that has no port, and wrote to address 0, which is harmless".into(),
                    "check the pin's number; a Nano's A6 and A7 are analogue only, and need no pinMode",
                )
            });
        }
        let refused = self.last_refusal();
        self.find_misuse(Misuse::NullWrite { holder: None, address: address.into(), refused });
    }

    /// An indexed store writes somewhere other than its array.
    fn check_index(&mut self, address: u16) -> Option<Misuse> {
        let (program, site) = (self.firmware.program(), self.site());
        let (number, Check::Store(indexing)) = program.guard_at(site)? else { return None };
        let guard = *self.cpu.guards().get(number).filter(|guard| !guard.admits(address))?;
        let misuse = self.overflow(indexing.base, guard.is_proven, address);
        let misuse = misuse.filter(|_| !program.shares_store(indexing.added_at, site));
        if misuse.is_none() {
            self.cpu.guards()[number] = Guard::OPEN;
        }
        misuse
    }

    /// Of a store to `address` that was made by adding something to `base`.
    pub(super) fn overflow(&self, base: u16, is_proven: bool, address: u16) -> Option<Misuse> {
        let statics = &self.sanitizer.outline.statics;
        let from =
            statics.at(base.into()).filter(|_| self.is_out_of_bounds(base, is_proven, address))?.clone();
        let upwards = address.wrapping_sub(base) as i16 > 0;
        Some(Misuse::VariableOverflow { from, into: statics.at(address.into()).cloned(), upwards })
    }

    /// Whether `address` was surely meant for the variable that holds `base`, and is outside it. The addition has
    /// either led into that variable before, or begins at an array's start and leads to no other array.
    pub(super) fn is_out_of_bounds(&self, base: u16, is_proven: bool, address: u16) -> bool {
        let outline = &self.sanitizer.outline;
        let leads_to_no_array = address >= self.firmware.static_end() || outline.has_no_array(address);
        let is_inside =
            outline.statics.at(base.into()).is_some_and(|from| from.range.contains(&address.into()));
        !is_inside
            && self.is_index(base, address)
            && (is_proven || outline.begins_array(base) && leads_to_no_array)
    }

    /// Whether what was added to `base` is surely an index. It may be a pointer, and `base` the offset of a member
    /// in a large object.
    fn is_index(&self, base: u16, address: u16) -> bool {
        let added = address.wrapping_sub(base);
        match self.sanitizer.outline.statics.at(address.into()) {
            Some(into) => !into.range.contains(&added.into()),
            None => !self.cpu.is_ram(added) || added < self.firmware.static_end(),
        }
    }

    #[cold]
    fn is_through_pointer(&self) -> bool {
        matches!(self.firmware.program().op(self.site()).kind, Kind::std | Kind::st_inc | Kind::st_dec)
    }

    /// A scheduler may change a return address on purpose, but not on its way up from the byte below.
    fn check_return_address(&mut self, address: u16, origin: Origin) {
        let depth = self.cpu.activations().position(|activation| activation.slot == address);
        let owner = depth
            .filter(|_| self.cpu.origin(address - 1) == origin)
            .and_then(|depth| self.calls().nth(depth));
        if let Some(function) = owner.and_then(|pc| self.firmware.symbols().function_at(pc)) {
            self.find_misuse(Misuse::FrameOverflow { function: function.name.clone() });
        } else if depth.is_none() {
            self.cpu.change_traps(address.into()..u32::from(address) + 1, trap::RETURN, 0);
        }
    }

    /// A string's character in the last byte of a variable puts its terminating zero in the next.
    fn check_terminator(&mut self, address: u16, value: u8) {
        let outline = &self.sanitizer.outline;
        let next = u32::from(address) + 1;
        if let Some(from) = outline.statics.at(address.into()).filter(|variable| variable.range.end == next)
            && value != 0
            && outline.writes_strings(self.site())
            && self.is_character_store(value)
        {
            let (from, into) = (from.clone(), outline.statics.at(next).cloned());
            self.find_misuse(Misuse::VariableOverflow { from, into, upwards: true });
        }
    }

    /// `fputc` also keeps the pointer and the count of its stream, which have a displacement.
    fn is_character_store(&self, value: u8) -> bool {
        value.is_ascii() && self.firmware.program().op(self.site()).k == 0
    }

    fn check_walk(&mut self, address: u16, origin: Origin) {
        let (outline, site, mut misuse) = (&self.sanitizer.outline, self.site(), None);
        let registers = std::array::from_fn(|number| self.cpu.register(number as u8));
        let frame = (origin, self.cpu.sp);
        let mut walk =
            Walk { address, began: address, stride: None, frame, registers, steps: [0; _], is_shared: false };
        if let Some(last) = self.sanitizer.walks.get(&site) {
            walk.steps = std::array::from_fn(|number| registers[number].wrapping_sub(last.registers[number]));
            walk.is_shared = last.is_shared;
            match outline.statics.at(last.address.into()) {
                Some(from) if from.range.contains(&address.into()) => {
                    walk.stride = Some(address.wrapping_sub(last.address) as i16);
                    if address > last.address {
                        walk.began = last.began;
                    }
                }
                Some(from) => {
                    let into = outline.statics.at(address.into());
                    if self.has_run_out(last, &mut walk, from, into) {
                        let (from, into, upwards) = (from.clone(), into.cloned(), address > last.address);
                        misuse = Some(Misuse::VariableOverflow { from, into, upwards });
                    }
                }
                None => {}
            }
        }
        self.sanitizer.walks.insert(site, walk);
        misuse.into_iter().for_each(|misuse| self.find_misuse(misuse));
    }

    /// Whether the store in hand, which is outside `from`, was meant for it as the `last` was.
    fn has_run_out(&self, last: &Walk, walk: &mut Walk, from: &Static, into: Option<&Static>) -> bool {
        let (program, site) = (self.firmware.program(), self.site());
        let step = walk.address.wrapping_sub(last.address) as i16;
        let is_next = last.stride == Some(step) && u32::from(step.unsigned_abs()) <= EDGE_BYTES;
        let (pointer, register) = program.pointer(self.code_before(site), program.op(site).r);
        if let Pointer::Indexed { base, pc } = pointer
            && from.range.contains(&base.into())
            && !walk.is_shared
        {
            walk.is_shared = !self.is_index(base, walk.address) || program.shares_store(pc, site);
            if !walk.is_shared {
                return true;
            }
        }
        if !is_next {
            return false;
        }
        let is_one_loop =
            last.frame == walk.frame && !matches!(pointer, Pointer::Loaded(_) | Pointer::Tabled);
        if is_one_loop
            && (is_in_step(last, walk, program.op(site).d, is_saved_in_calls(register))
                || begins_another_row(last, walk, from))
        {
            return true;
        }
        if !walk.is_shared {
            walk.is_shared = into.is_some_and(|into| self.may_point_to(into, step > 0));
        }
        !walk.is_shared
    }

    /// Whether the image holds the variable's address anywhere, but for in a direct load or store.
    fn may_point_to(&self, variable: &Static, upwards: bool) -> bool {
        // A loop may begin one step outside its array.
        let range = &variable.range;
        let addresses = if upwards { range.start - 1..range.end } else { range.start..range.end + 1 };
        let holds = |bytes: &[u8]| addresses.contains(&u16::from_le_bytes([bytes[0], bytes[1]]).into());
        self.firmware.program().mentions(&addresses)
            || self.firmware.constants().into_iter().any(|constants| constants.windows(2).any(holds))
    }
}

/// Whether nested loops have filled `from` row by row, and moved their row's pointer on to its end. Loops that go
/// through a list of variables would have kept a pointer to its start.
fn begins_another_row(last: &Walk, walk: &Walk, from: &Static) -> bool {
    let pair = |bytes: &[u8; 32], low: usize| u32::from(u16::from_le_bytes([bytes[low], bytes[low + 1]]));
    let (start, end) = (from.range.start, from.range.end);
    (0..32).step_by(2).any(|low| {
        let row = end.saturating_sub(pair(&last.registers, low));
        let is_last_row = row < end - start && (end - start).is_multiple_of(row);
        let has_moved_on = pair(&last.steps, low) == 0 && pair(&walk.registers, low) == end;
        is_last_row && has_moved_on && u32::from(last.began) < start + row
    })
}

/// Whether every register that stood still or counted before the last store did the same before this one.
/// A loop that had gone on to another variable would have a new count, a new limit or a new outer index.
fn is_in_step(last: &Walk, walk: &Walk, stored: u8, loop_makes_calls: bool) -> bool {
    let stride = last.stride.unwrap_or(0).unsigned_abs();
    (0..32).filter(|&number| number != stored && (is_saved_in_calls(number) || !loop_makes_calls)).all(
        |number| {
            let (before, now) = (last.steps[usize::from(number)], walk.steps[usize::from(number)]);
            let counted = [0, 1, stride].contains(&(before as i8).unsigned_abs().into());
            // A pointer's high byte moves only when its low byte wraps.
            let carried = [last, walk].iter().any(|store| {
                number % 2 == 1 && store.registers[usize::from(number)] == walk.address.to_le_bytes()[1]
            });
            before == now || !counted || (carried && before.abs_diff(now) == 1)
        },
    )
}
