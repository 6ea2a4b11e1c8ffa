//! What has to be known of an instruction before its block is translated.

use crate::mcu::avr::cpu::{Kind as K, Op};

/// The fields of [`Flags`](crate::mcu::avr::cpu::Flags), one bit each.
pub mod flag {
    pub const CARRY: u8 = 1;
    pub const NONZERO: u8 = 2;
    pub const SIGNED: u8 = 4;
    pub const CARRIES: u8 = 8;
    pub const ALL: u8 = 15;
}

/// Bits of SREG.
pub const C: u8 = 0x01;
pub const T: u8 = 0x40;
pub const I: u8 = 0x80;

#[derive(Clone, Copy)]
pub struct Usage {
    /// A branch is charged as taken, and gives the rest back if it is not.
    pub cycles: u8,
    /// One that may leave its block reads every flag.
    pub reads: u8,
    pub writes: u8,
    pub ends_block: bool,
}

/// Absent if the instruction is left to the interpreter.
pub fn usage(op: Op, return_address_bytes: u8) -> Option<Usage> {
    use flag::{ALL, CARRY, NONZERO, SIGNED};
    let plain = |cycles, reads, writes| Usage { cycles, reads, writes, ends_block: false };
    let last = |cycles| Usage { cycles, reads: ALL, writes: 0, ends_block: true };
    let moves_own_pointer = op.d & !1 == op.r;
    Some(match op.kind {
        K::add | K::sub | K::subi | K::cp | K::cpi | K::neg => plain(1, 0, ALL),
        K::subi_guarded => plain(1, ALL, ALL),
        K::adc => plain(1, CARRY, ALL),
        K::sbc | K::sbci | K::cpc => plain(1, CARRY | NONZERO, ALL),
        K::inc | K::dec | K::and | K::andi | K::or | K::ori | K::eor => plain(1, 0, NONZERO | SIGNED),
        K::com | K::lsr | K::asr => plain(1, 0, CARRY | NONZERO | SIGNED),
        K::ror => plain(1, CARRY, CARRY | NONZERO | SIGNED),
        K::adiw | K::sbiw => plain(2, 0, CARRY | NONZERO | SIGNED),
        K::mul | K::muls | K::mulsu | K::fmul | K::fmuls | K::fmulsu => plain(2, 0, CARRY | NONZERO),
        K::swap | K::mov | K::movw | K::ldi | K::in_passive | K::in_sp => plain(1, 0, 0),
        K::cli | K::bst | K::bld | K::nop => plain(1, 0, 0),
        K::bset | K::bclr if op.r == C => plain(1, 0, CARRY),
        K::bset | K::bclr if op.r == T => plain(1, 0, 0),
        K::bset if op.r == I => plain(1, ALL, 0),
        K::in_sreg | K::out_sreg | K::out_sp => plain(1, ALL, 0),
        K::sts => plain(2, 0, 0),
        K::st_inc | K::st_dec if moves_own_pointer => return None,
        K::ldd | K::ld_inc | K::ld_dec | K::lds | K::lds_guarded | K::push | K::pop => plain(2, ALL, 0),
        K::std | K::std_guarded | K::st_inc | K::st_dec => plain(2, ALL, 0),
        K::lpm | K::lpm_inc => plain(3, 0, 0),
        K::in_io | K::out_io | K::sbic_io | K::sbis_io | K::sleep | K::wdr => last(1),
        K::lds_io | K::sts_io | K::sbi | K::cbi => last(2),
        K::breq | K::brne | K::brcs | K::brcc | K::brmi | K::brpl => last(2),
        K::brlt | K::brge | K::brbs | K::brbc => last(2),
        K::cpse | K::sbrc | K::sbrs | K::sbic | K::sbis => last(1 + op.k as u8),
        K::rjmp | K::ijmp | K::eijmp => last(2),
        K::jmp => last(3),
        K::reserve => plain(1 + return_address_bytes, ALL, 0),
        K::rcall | K::icall | K::eicall => last(1 + return_address_bytes),
        K::call | K::ret | K::reti => last(2 + return_address_bytes),
        _ => return None,
    })
}
