//! SRAM and flash, which a core uses without waiting for anyone.

use super::{cpu::Memory, flash::Flash, writers::Writers};
use crate::random::Random;
use rand::Rng;
use std::ops::Range;

pub const RAM_BYTES: usize = 264 << 10;
pub const RAM: Range<u32> = 0x2000_0000..0x2000_0000 + RAM_BYTES as u32;
pub const XIP_BASE: u32 = 0x1000_0000;
/// Flash appears four times, with different rules for the cache.
pub const XIP: Range<u32> = XIP_BASE..0x1400_0000;
/// The four main banks one after another, where `RAM` takes a word from each in turn.
const UNSTRIPED: Range<u32> = 0x2100_0000..0x2104_0000;

#[derive(Clone)]
pub struct Ram(Box<[u8; RAM_BYTES]>);

impl Ram {
    /// SRAM powers up holding noise.
    pub fn new(random: &mut Random) -> Self {
        let mut bytes = vec![0; RAM_BYTES];
        random.fill_bytes(&mut bytes);
        Self(bytes.try_into().expect("the length is that of the array"))
    }

    #[inline(always)]
    pub fn bytes(&self) -> &[u8] {
        &*self.0
    }

    #[inline(always)]
    pub fn bytes_mut(&mut self) -> &mut [u8] {
        &mut *self.0
    }

    pub fn word(&self, address: u32) -> u32 {
        load_item::<4>(self.bytes(), address, RAM.start).unwrap_or_default()
    }

    pub fn set_word(&mut self, address: u32, word: u32) {
        write_le(self.bytes_mut(), address.wrapping_sub(RAM.start) as usize, 4, word);
    }

    /// Where in the array an address of either view is.
    pub fn offset(address: u32) -> Option<usize> {
        if RAM.contains(&address) {
            return Some((address - RAM.start) as usize);
        }
        let (bank, within) = (address >> 16 & 3, address & 0xffff);
        UNSTRIPED.contains(&address).then_some(((within & !3) * 4 + bank * 4 + (within & 3)) as usize)
    }
}

/// Up to four bytes, lowest first.
#[inline(always)]
pub fn read_le(bytes: &[u8], offset: usize, count: u32) -> Option<u32> {
    let mut word = [0; 4];
    word[..count as usize].copy_from_slice(bytes.get(offset..offset.wrapping_add(count as usize))?);
    Some(u32::from_le_bytes(word))
}

#[inline(always)]
pub fn write_le(bytes: &mut [u8], offset: usize, count: u32, value: u32) -> Option<()> {
    let target = bytes.get_mut(offset..offset.wrapping_add(count as usize))?;
    target.copy_from_slice(&value.to_le_bytes()[..count as usize]);
    Some(())
}

/// Which item of that size is at `address`. One that is not aligned comes out far beyond any memory.
#[inline(always)]
fn item<const BYTES: u32>(address: u32, base: u32) -> usize {
    address.wrapping_sub(base).rotate_right(BYTES.trailing_zeros()) as usize
}

#[inline(always)]
pub fn load_item<const BYTES: u32>(bytes: &[u8], address: u32, base: u32) -> Option<u32> {
    let index = item::<BYTES>(address, base);
    Some(match BYTES {
        1 => (*bytes.get(index)?).into(),
        2 => u16::from_le_bytes(*bytes.as_chunks().0.get(index)?).into(),
        _ => u32::from_le_bytes(*bytes.as_chunks().0.get(index)?),
    })
}

/// Aligned accesses to SRAM and flash. It refuses all else, and what is in `guard`.
pub struct Direct<'a> {
    pub ram: &'a mut [u8; RAM_BYTES],
    pub writers: &'a mut Writers,
    pub flash: &'a Flash,
    /// The chunk of flash that most images fit in, if it is mapped.
    pub first_chunk: &'a [u8],
    pub guard: Range<u32>,
}

impl<'a> Direct<'a> {
    #[inline(always)]
    pub fn new(ram: &'a mut Ram, writers: &'a mut Writers, flash: &'a Flash, guard: Range<u32>) -> Self {
        let (_, first_chunk) = flash.mapped_chunk(XIP_BASE).unwrap_or_default();
        Self { ram: &mut ram.0, writers, flash, first_chunk, guard }
    }

    #[inline(always)]
    fn check(&self, address: u32) -> Option<()> {
        (address >= self.guard.end || address < self.guard.start).then_some(())
    }
}

impl Memory for Direct<'_> {
    #[inline(always)]
    fn fetch(&mut self, address: u32) -> Option<u16> {
        self.load::<2>(address).map(|op| op as u16)
    }

    #[inline(always)]
    fn load<const BYTES: u32>(&mut self, address: u32) -> Option<u32> {
        self.check(address)?;
        if let Some(value) = load_item::<BYTES>(self.ram, address, RAM.start) {
            return Some(value);
        }
        if let Some(value) = load_item::<BYTES>(self.first_chunk, address, XIP_BASE) {
            return Some(value);
        }
        let (base, chunk) = self.flash.mapped_chunk(address)?;
        load_item::<BYTES>(chunk, address, base)
    }

    #[inline(always)]
    fn store<const BYTES: u32>(&mut self, address: u32, value: u32) -> Option<()> {
        self.check(address)?;
        let index = item::<BYTES>(address, RAM.start);
        match BYTES {
            1 => *self.ram.get_mut(index)? = value as u8,
            2 => *self.ram.as_chunks_mut().0.get_mut(index)? = (value as u16).to_le_bytes(),
            _ => *self.ram.as_chunks_mut().0.get_mut(index)? = value.to_le_bytes(),
        }
        self.writers.note_store(address, BYTES);
        Some(())
    }
}
