//! Follows bits that mean nothing, such as those of a floating pin, to where they decide something.
//!
//! The processor does this only while a register or a flag holds one. A tainted byte of RAM traps its loads.

use super::{Cpu, Kind as K, Op, Z};
use std::{collections::BTreeMap, ops::Range};

/// The number of what made a bit arbitrary. Zero is none.
pub type Source = u8;

/// The sources that are the ADC's channels. Their noise is often wanted, so fewer uses of it count.
pub const ANALOG: Range<Source> = 96..112;

/// For each bit of a byte, its [`Source`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Taint(u64);

const ONES: u64 = 0x0101_0101_0101_0101;
const CLEAN: Taint = Taint(0);

impl Taint {
    pub fn new(bits: u8, source: Source) -> Self {
        Self(ONES * u64::from(source)).only(bits)
    }

    /// With `first` as the source of bit 0, the next source for bit 1, and so on.
    #[inline]
    pub fn numbered(bits: u8, first: Source) -> Self {
        Self(ONES * u64::from(first) + 0x0706_0504_0302_0100).only(bits)
    }

    #[inline]
    pub fn is_clean(self) -> bool {
        self.0 == 0
    }

    #[inline]
    pub fn only(self, bits: u8) -> Self {
        let spread = (ONES * u64::from(bits)) & 0x8040_2010_0804_0201;
        Self(self.0 & (nonzero_bytes(spread) * 0xff))
    }

    /// Where both have a source for a bit, the first stands.
    #[inline]
    pub fn or(self, other: Self) -> Self {
        Self(self.0 | other.0 & !(nonzero_bytes(self.0) * 0xff))
    }

    /// The source of the lowest tainted bit.
    #[inline]
    pub fn source(self) -> Source {
        (self.0 >> (self.0.trailing_zeros() & 56)) as u8
    }

    pub fn without(self, unwanted: impl Fn(Source) -> bool) -> Self {
        Self(u64::from_le_bytes(self.0.to_le_bytes().map(|source| if unwanted(source) { 0 } else { source })))
    }

    pub fn without_analog(self) -> Self {
        self.without(|source| ANALOG.contains(&source))
    }

    #[inline]
    pub fn bits(self) -> u8 {
        (nonzero_bytes(self.0).wrapping_mul(0x0102_0408_1020_4080) >> 56) as u8
    }

    #[inline]
    fn bit(self, number: u32) -> Source {
        (self.0 >> (8 * number)) as u8
    }
}

/// One in each byte that is not zero.
#[inline]
fn nonzero_bytes(bytes: u64) -> u64 {
    (((bytes & (ONES * 0x7f)) + ONES * 0x7f) | bytes) >> 7 & ONES
}

/// SREG comes after the working registers.
const SREG: u8 = 32;
const CARRY: u8 = 0x01;
const ZERO: u8 = 0x02;
const T: u8 = 0x40;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Registers {
    /// A bit for each that is tainted.
    tainted: u64,
    taints: [Taint; 33],
}

#[derive(Clone)]
pub struct Taints {
    pub registers: Registers,
    /// An entry counts only while its byte has the trap.
    pub memory: BTreeMap<u16, Taint>,
}

impl Default for Taints {
    fn default() -> Self {
        Self { registers: Registers { tainted: 0, taints: [CLEAN; _] }, memory: BTreeMap::new() }
    }
}

impl Taints {
    pub fn forget(&mut self, source: Source) {
        for number in 0..=SREG {
            self.registers.set(number, self.registers.get(number).without(|other| other == source));
        }
        self.memory.retain(|_, taint| {
            *taint = taint.without(|other| other == source);
            !taint.is_clean()
        });
    }
}

impl Registers {
    #[inline(always)]
    pub fn any(&self) -> bool {
        self.tainted != 0
    }

    /// False only if the instruction plainly touches no taint. Some use R0, R1 or Z without naming them.
    #[inline(always)]
    pub fn may_concern(&self, op: &Op) -> bool {
        self.tainted & (3 << (op.d % 32) | 3 << (op.r % 32) | 3 | 7 << Z) != 0
    }

    #[inline]
    pub fn get(&self, number: u8) -> Taint {
        self.taints.get(usize::from(number)).copied().unwrap_or_default()
    }

    #[inline]
    pub fn set(&mut self, number: u8, taint: Taint) {
        if let Some(known) = self.taints.get_mut(usize::from(number)) {
            *known = taint;
            self.tainted = self.tainted & !(1 << number) | u64::from(!taint.is_clean()) << number;
        }
    }

    /// Z and N follow the result. `overflow` is the source of V and S.
    fn set_flags(&mut self, result: Taint, carry: Source, overflow: Source) {
        let t = self.get(SREG).bit(6);
        let flags = [carry, result.source(), result.bit(7), overflow, overflow, 0, t, 0];
        self.set(SREG, Taint(u64::from_le_bytes(flags)).without_pointers());
    }

    fn carry(&self) -> Source {
        self.get(SREG).bit(0)
    }

    fn set_logic(&mut self, number: u8, result: Taint) {
        self.set(number, result);
        self.set_flags(result, self.carry(), result.bit(7));
    }

    /// Takes the taint off the bits, which are about to decide something, and gives its source.
    fn decide(&mut self, number: u8, bits: u8) -> Source {
        let taint = self.get(number);
        self.set(number, taint.only(!bits));
        taint.only(bits).source()
    }

    /// Sketches that work read through null pointers, and past their arrays.
    fn decide_pair(&mut self, low: u8) -> Source {
        self.decide(low, 0xff).max(self.decide(low + 1, self.get(low + 1).without_pointers().bits()))
    }

    /// A test for equality says nothing of a voltage: generators make one to refuse a seed of zero.
    fn decide_equality(&mut self, number: u8, bits: u8) -> Source {
        let counts = !self.get(number).only(bits).without_analog().without_pointers().is_clean();
        if counts { self.decide(number, bits) } else { 0 }
    }
}

/// What an instruction is about to do with tainted bits, beyond moving them among the registers.
pub enum Use {
    None,
    /// Their taint is now off them, so the instruction can be tried again. A pointer's is for the sanitizer to take off.
    Decides(Source),
    /// To this address.
    Stores(u16),
}

/// A byte, and which of its bits could as well be otherwise.
#[derive(Clone, Copy)]
struct Operand(u8, Taint);

impl Operand {
    fn least(self) -> i32 {
        i32::from(self.0 & !self.1.bits())
    }

    fn most(self) -> i32 {
        i32::from(self.0 | self.1.bits())
    }
}

/// The taint of a sum or a difference, and of its carry: the bits in which the two extremes differ.
fn sum(a: Operand, b: Operand, carry: Operand, subtracts: bool) -> (Taint, Source) {
    let (least, most) = (b.least() + carry.least(), b.most() + carry.most());
    let differ = if subtracts {
        (a.least() - most) ^ (a.most() - least)
    } else {
        (a.least() + least) ^ (a.most() + most)
    };
    let operands = a.1.or(b.1).or(carry.1);
    let source = operands.source();
    (operands.or(Taint::new(differ as u8, source)), if differ & 0x100 != 0 { source } else { 0 })
}

impl Cpu {
    /// Moves the taints as `op` is about to move the bits.
    #[inline(never)]
    pub fn follow_taint(&mut self, op: &Op, carry: u8) -> Use {
        let source = self.pointer_in_use(op).unwrap_or_else(|| self.decision(op));
        if source != 0 {
            return Use::Decides(source);
        }
        let (d, r) = (self.register(op.d), self.register(op.r));
        let high = self.register(op.d.wrapping_add(1));
        let (sp, taints) = (self.sp, &mut self.taints.registers);
        let (td, tr, flags) = (taints.get(op.d), taints.get(op.r), taints.get(SREG));
        let (d, r, constant) = (Operand(d, td), Operand(r, tr), Operand(op.r, CLEAN));
        let (carry, zero) = (Operand(carry, flags.only(CARRY)), Operand(0, CLEAN));
        let same = op.d == op.r;
        match op.kind {
            K::add | K::adc if same => {
                let result = Taint(td.0 << 8 | if op.kind == K::adc { carry.1.0 } else { 0 });
                taints.set(op.d, result);
                taints.set_flags(result, td.bit(7), td.only(0xc0).source());
            }
            K::add | K::adc | K::sub | K::subi | K::sbc | K::sbci | K::cp | K::cpi | K::cpc | K::neg => {
                let (a, b) = match op.kind {
                    K::subi | K::sbci | K::cpi => (d, constant),
                    K::neg => (zero, d),
                    _ if same => (zero, zero),
                    _ => (d, r),
                };
                let chained = matches!(op.kind, K::sbc | K::sbci | K::cpc);
                let carry = if chained || op.kind == K::adc { carry } else { zero };
                let (result, carry) = sum(a, b, carry, !matches!(op.kind, K::add | K::adc));
                if !matches!(op.kind, K::cp | K::cpi | K::cpc) {
                    taints.set(op.d, result);
                }
                taints.set_flags(result, carry, result.bit(7));
                if chained {
                    taints.set(SREG, taints.get(SREG).or(flags.only(ZERO)));
                }
            }
            K::inc | K::dec => taints.set_logic(op.d, sum(d, Operand(1, CLEAN), zero, op.kind == K::dec).0),
            K::adiw | K::sbiw => {
                let subtracts = op.kind == K::sbiw;
                let carries = if subtracts { d.0 < op.r } else { d.0.checked_add(op.r).is_none() };
                let (low, carry) = sum(d, constant, zero, subtracts);
                let carry = Operand(carries.into(), Taint::new(1, carry));
                let (high, carry) = sum(Operand(high, taints.get(op.d + 1)), zero, carry, subtracts);
                taints.set(op.d, low);
                taints.set(op.d + 1, high);
                taints.set_flags(high, carry, high.bit(7));
                taints.set(SREG, taints.get(SREG).or(Taint::new(ZERO, low.source())));
            }
            K::and | K::andi => {
                let b = if op.kind == K::and { r } else { constant };
                taints.set_logic(op.d, td.only(b.most() as u8).or(b.1.only(d.most() as u8)));
            }
            K::or | K::ori => {
                let b = if op.kind == K::or { r } else { constant };
                taints.set_logic(op.d, td.only(!b.least() as u8).or(b.1.only(!d.least() as u8)));
            }
            // A voltage that is mixed into something is a source of entropy, and no measurement.
            K::eor => taints.set_logic(op.d, if same { CLEAN } else { td.or(tr).without_analog() }),
            K::com => taints.set_flags(td, 0, td.bit(7)),
            K::lsr | K::asr | K::ror => {
                let top = match op.kind {
                    K::asr => td.bit(7),
                    K::ror => flags.bit(0),
                    _ => 0,
                };
                let result = Taint(td.0 >> 8 | u64::from(top) << 56);
                taints.set(op.d, result);
                taints.set_flags(result, td.bit(0), td.bit(0));
            }
            K::swap => taints.set(op.d, Taint(td.0.rotate_left(32))),
            K::mul | K::muls | K::mulsu | K::fmul | K::fmuls | K::fmulsu => {
                let [low, high] = product(d, r, op.kind == K::mul);
                taints.set(0, low);
                taints.set(1, high);
                let own = Taint::new(CARRY, high.bit(7)).or(Taint::new(ZERO, low.or(high).source()));
                taints.set(SREG, flags.only(!(CARRY | ZERO)).or(own));
            }
            K::mov => taints.set(op.d, tr),
            K::movw => {
                taints.set(op.d + 1, taints.get(op.r + 1));
                taints.set(op.d, tr);
            }
            // A load of tainted memory traps, and gets its taint then.
            K::ldi | K::ldd | K::ld_inc | K::ld_dec | K::lds | K::lds_io | K::pop => taints.set(op.d, CLEAN),
            K::in_passive | K::in_io | K::in_sp | K::lpm | K::lpm_inc | K::elpm => taints.set(op.d, CLEAN),
            K::in_sreg => taints.set(op.d, flags),
            K::out_sreg => taints.set(SREG, td),
            K::bset | K::bclr => taints.set(SREG, flags.only(!op.r)),
            K::bst => taints.set(SREG, flags.only(!T).or(Taint::new(T, td.only(op.r).source()))),
            K::bld => taints.set(op.d, td.only(!op.r).or(Taint::new(op.r, flags.bit(6)))),
            _ if td.is_clean() => {}
            K::std | K::st_inc | K::st_dec => return self.stored_address(*op).map_or(Use::None, Use::Stores),
            K::sts => return Use::Stores(op.k as u16),
            K::push => return Use::Stores(sp),
            _ => {}
        }
        Use::None
    }

    /// The source of a tainted bit that chooses where `op` goes, or which address it uses.
    #[inline(always)]
    fn decision(&mut self, op: &Op) -> Source {
        let taints = &mut self.taints.registers;
        match op.kind {
            K::breq | K::brne => taints.decide_equality(SREG, ZERO),
            K::brcs | K::brcc | K::brmi | K::brpl | K::brlt | K::brge | K::brbs | K::brbc => {
                taints.decide(SREG, op.r)
            }
            K::sbrc | K::sbrs => taints.decide(op.d, op.r),
            K::cpse if op.d != op.r => {
                taints.decide_equality(op.d, 0xff).max(taints.decide_equality(op.r, 0xff))
            }
            K::ldd | K::ld_inc | K::ld_dec | K::std | K::st_inc | K::st_dec => taints.decide_pair(op.r),
            K::lpm | K::lpm_inc | K::elpm | K::ijmp | K::eijmp | K::icall | K::eicall => {
                taints.decide_pair(Z)
            }
            _ => 0,
        }
    }
}

/// Compilers shift by multiplying, so a clean power of two only moves the taint. Any other spreads it upwards.
fn product(a: Operand, b: Operand, unsigned: bool) -> [Taint; 2] {
    let (tainted, other) = if a.1.is_clean() { (b, a) } else { (a, b) };
    if other.1.is_clean() && (other.0 == 0 || unsigned && other.0.is_power_of_two()) {
        let moved = if other.0 == 0 { 0 } else { u128::from(tainted.1.0) << (8 * other.0.ilog2()) };
        return [Taint(moved as u64), Taint((moved >> 64) as u64)];
    }
    let both = a.1.or(b.1);
    let from_the_lowest = both.bits() | both.bits().wrapping_neg();
    [Taint::new(from_the_lowest, both.source()), Taint::new(0xff, both.source())]
}
