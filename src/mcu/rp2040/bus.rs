//! The address map, and what the blocks do to each other.

use super::{
    blocks::{Block, Blocks},
    context::{Context, Unit},
    memory::{RAM, Ram, XIP, load_item, read_le, write_le},
    peripherals::{
        Registers, Write, dma, field, flag, plain,
        sio::{self, Sio},
        timer::Timer,
        uart,
        usb::{DPRAM_BASE, DPRAM_BYTES, Host, SIE_CTRL},
        xip::STREAM_FIFO,
    },
    rom,
    system::{
        mpu::{self, Mpu},
        nvic,
        systick::{self, SysTick},
    },
    writers::Writers,
};
use crate::{events::FindingKind, mcu::Subject};
use std::ops::Range;

const XIP_SRAM: Range<u32> = 0x1500_0000..0x1500_4000;
const XIP_AUX: u32 = 0x5040_0000;
const DPRAM: Range<u32> = DPRAM_BASE..DPRAM_BASE + DPRAM_BYTES as u32;
const PPB: u32 = 0xe000_0000;
/// A DMA channel that copies memory at full speed moves this many items at a time.
const BURST: u64 = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Master {
    Core { number: usize, ipsr: u8 },
    Dma,
}

enum Target {
    Ram(usize),
    Flash(u32),
    Rom,
    Dpram(u32),
    Block(Block, u32),
    Sio(usize, u32),
    Private(usize, u8, u32),
    XipSram,
}

#[inline(always)]
fn target(master: Master, address: u32) -> Option<Target> {
    Some(match (address >> 28, master) {
        (0x4, _) => Target::Block(Block::at(address)?, address & 0xffc),
        (0xd, Master::Core { number, .. }) => Target::Sio(number, (address - sio::BASE) & !3),
        (0x2, _) => Target::Ram(Ram::offset(address)?),
        (0xe, Master::Core { number, ipsr }) if address >> 20 == PPB >> 20 => {
            Target::Private(number, ipsr, (address - PPB) & !3)
        }
        _ if address < rom::BYTES => Target::Rom,
        _ if XIP.contains(&address) => Target::Flash(address & 0xff_ffff),
        _ if DPRAM.contains(&address) => Target::Dpram(address - DPRAM.start),
        _ if address & !3 == XIP_AUX => Target::Block(Block::Xip, STREAM_FIFO),
        _ if XIP_SRAM.contains(&address) => Target::XipSram,
        _ => Target::Block(Block::at(address)?, address & 0xffc),
    })
}

/// The cycles that a load or store of an address takes beyond the usual two.
#[inline]
pub fn wait_states(address: u32, writes: bool) -> i64 {
    match address >> 28 {
        0x4 => 2 + i64::from(writes),
        0xd => -1,
        _ => 0,
    }
}

/// The part of a register that a narrow read takes.
#[inline]
pub fn lanes(word: u32, address: u32, bytes: u32) -> u32 {
    word >> (8 * (address & 3)) & u32::MAX >> (32 - 8 * bytes)
}

#[derive(Clone)]
pub struct Bus {
    pub cx: Context,
    pub ram: Ram,
    pub writers: Writers,
    pub blocks: Blocks,
    pub sio: Sio,
    pub systicks: [SysTick; 2],
    pub mpus: [Mpu; 2],
    pub host: Host,
    pub crystal: f64,
    /// The cores that firmware has just asked to reset.
    pub core_resets: [bool; 2],
    /// Counts writes to registers, which a loop that only waits does not make.
    pub writes: u64,
    /// What the peripherals have been told of the pads and the inputs.
    seen: (u32, u32),
}

impl Bus {
    pub fn new(mut cx: Context, crystal: f64) -> Self {
        Self {
            ram: Ram::new(&mut cx.random),
            writers: Writers::default(),
            blocks: Blocks::new(&cx, crystal),
            sio: Sio::default(),
            systicks: [0, 1].map(SysTick::new),
            mpus: Default::default(),
            host: Host::default(),
            crystal,
            core_resets: [false; 2],
            writes: 0,
            seen: (0, 0),
            cx,
        }
    }

    #[inline]
    pub fn is_in_reset(&self, block: Block) -> bool {
        self.blocks.resets.is_set(plain::RESET, block.reset_mask())
    }

    pub fn holds_core_1(&self) -> bool {
        self.blocks.psm.is_set(plain::FRCE_OFF, plain::PROC1)
    }

    /// The code at an address in SRAM or mapped flash.
    #[inline]
    pub fn plain_halfword(&self, address: u32) -> Option<u16> {
        let (base, bytes) = self.cx.flash.mapped_chunk(address).unwrap_or((RAM.start, self.ram.bytes()));
        load_item::<2>(bytes, address, base).map(|op| op as u16)
    }

    /// What a read would give, with no side effect.
    pub fn peek(&self, master: Master, address: u32, bytes: u32) -> Option<u32> {
        let word = match target(master, address)? {
            Target::Ram(offset) => return read_le(self.ram.bytes(), offset, bytes),
            Target::Flash(offset) => return Some(self.cx.flash.read(offset, bytes)),
            Target::Rom => return read_le(rom::bytes(), address as usize, bytes),
            Target::Dpram(offset) => return read_le(&*self.blocks.usb.dpram, offset as usize, bytes),
            Target::Block(block, offset) => self.blocks.get(block).peek(&self.cx, offset)?,
            Target::Sio(core, offset) => self.sio.peek(&self.cx, core, offset)?,
            Target::Private(core, ipsr, offset) => match offset {
                systick::CSR..=systick::CALIB => self.systicks[core].peek(&self.cx, offset),
                mpu::TYPE..=mpu::RASR => self.mpus[core].peek(offset),
                _ => self.cx.nvics[core].peek(offset, ipsr)?,
            },
            Target::XipSram => return None,
        };
        Some(lanes(word, address, bytes))
    }

    /// Whether a read changes nothing, and gives the same until the next event or write.
    pub fn is_steady(&self, master: Master, address: u32) -> bool {
        match target(master, address) {
            Some(Target::Ram(_) | Target::Rom) => true,
            Some(Target::Flash(_)) => self.cx.flash.is_mapped(),
            Some(Target::Dpram(_)) => !self.is_in_reset(Block::Usb),
            Some(Target::Block(block, offset)) => {
                !self.is_in_reset(block) && self.blocks.get(block).is_steady(&self.cx, offset)
            }
            Some(Target::Sio(_, offset)) => Sio::is_steady(&self.cx, offset),
            Some(Target::Private(core, _, offset)) => self.systicks[core].is_steady(offset),
            Some(Target::XipSram) | None => false,
        }
    }

    /// Reads a block's register, if that changes nothing. Says too whether it is the time.
    #[inline]
    pub fn poll(&self, address: u32) -> Option<(u32, bool)> {
        let (block, offset) =
            (Block::at(address).filter(|&block| !self.is_in_reset(block))?, address & 0xffc);
        if block == Block::Timer && Timer::is_raw_count(offset) && self.cx.tick.is_running() {
            return Some((self.blocks.timer.peek(&self.cx, offset)?, true));
        }
        let registers = self.blocks.get(block);
        Some((registers.is_steady(&self.cx, offset).then(|| registers.peek(&self.cx, offset))??, false))
    }

    /// An aligned read. `None` is a bus error.
    #[inline]
    pub fn read(&mut self, master: Master, address: u32, bytes: u32) -> Option<u32> {
        let word = match target(master, address)? {
            Target::Block(block, offset) if self.is_in_reset(block) => {
                self.find_in_reset(block, offset, "read");
                Some(0)
            }
            Target::Block(block, offset) => {
                let registers = self.blocks.get_mut(block);
                let word = registers.peek(&self.cx, offset);
                registers.after_read(&mut self.cx, offset);
                if block == Block::Usb {
                    self.update_usb();
                }
                word
            }
            Target::Sio(core, offset) => {
                let word = self.sio.peek(&self.cx, core, offset);
                self.sio.after_read(&mut self.cx, core, offset);
                word
            }
            Target::Private(core, _, offset @ systick::CSR) => {
                Some(self.systicks[core].read(&mut self.cx, offset))
            }
            Target::Private(..) => self.peek(master, address & !3, 4),
            Target::XipSram => {
                self.cx.unmodelled("the flash cache as SRAM");
                Some(0)
            }
            Target::Flash(_) if !self.cx.flash.is_mapped() => {
                self.find_flash_in_use(master, address);
                return self.peek(master, address, bytes);
            }
            Target::Ram(_) | Target::Flash(_) | Target::Rom | Target::Dpram(_) => {
                return self.peek(master, address, bytes);
            }
        };
        if word.is_none() {
            self.find_no_register(address, "read");
        }
        Some(lanes(word.unwrap_or_default(), address, bytes))
    }

    /// An aligned write. `None` is a bus error.
    #[inline]
    pub fn write(&mut self, master: Master, address: u32, bytes: u32, value: u32) -> Option<()> {
        // A register takes a narrow write as a whole one, with the data on every lane.
        let ones = match bytes {
            1 => (value & 0xff) * 0x0101_0101,
            2 => (value & 0xffff) * 0x0001_0001,
            _ => value,
        };
        match target(master, address)? {
            Target::Ram(offset) => {
                match master {
                    Master::Core { .. } => self.writers.note_store(address, bytes),
                    Master::Dma => self.writers.note_other(address, bytes, "DMA"),
                }
                return write_le(self.ram.bytes_mut(), offset, bytes, value);
            }
            Target::Sio(core, offset @ ..sio::END) => {
                self.sio.write(&mut self.cx, core, offset, ones);
                self.writes += u64::from(offset < sio::SPINLOCK0);
                return Some(());
            }
            Target::Sio(..) => self.find_no_register(address, "wrote"),
            Target::Block(block, offset) if self.is_in_reset(block) => {
                self.find_in_reset(block, offset, "wrote")
            }
            Target::Block(block, offset) => self.write_block(block, address, offset, ones),
            Target::Dpram(_) if self.is_in_reset(Block::Usb) => self.find_in_reset(Block::Usb, 0, "wrote"),
            Target::Dpram(offset) => {
                self.blocks.usb.write_dpram(offset, bytes, value);
                self.update_usb();
            }
            Target::Private(core, ipsr, offset) => match offset {
                systick::CSR..=systick::CALIB => self.systicks[core].write(&mut self.cx, offset, ones),
                mpu::TYPE..=mpu::RASR => self.mpus[core].write(offset, ones),
                nvic::AIRCR => self.core_resets[core] |= ones & 0xffff_0004 == nvic::SYSRESETREQ,
                _ if self.cx.nvics[core].peek(offset, ipsr).is_none() => {
                    self.find_no_register(address, "wrote")
                }
                _ => self.cx.nvics[core].write(offset, ones),
            },
            // The chip ignores these. The SDK empties cache lines so, and TinyUSB writes through a null pointer.
            Target::Rom | Target::Flash(_) => {}
            Target::XipSram => self.cx.unmodelled("the flash cache as SRAM"),
        }
        self.writes += 1;
        Some(())
    }

    fn write_block(&mut self, block: Block, address: u32, offset: u32, ones: u32) {
        let registers = self.blocks.get_mut(block);
        let Some(before) = registers.peek(&self.cx, offset) else {
            return self.find_no_register(address, "wrote");
        };
        let value = [ones, before ^ ones, before | ones, before & !ones][field(address, 12, 2) as usize];
        registers.write(&mut self.cx, offset, Write { value, ones });
        let (blocks, cx) = (&mut self.blocks, &mut self.cx);
        match block {
            Block::Clocks | Block::Xosc | Block::Rosc | Block::PllSys | Block::PllUsb | Block::Watchdog => {
                self.retune()
            }
            Block::Resets if offset == plain::RESET => self.apply_resets(value & !before),
            Block::Psm if offset == plain::FRCE_OFF => {
                blocks.psm[plain::DONE] = plain::ALL_DOMAINS & !value;
                self.core_resets[1] |= (value ^ before) & plain::PROC1 != 0;
                // Core 0 comes after SIO, and goes down with it unless it is forced on.
                let spares_core_0 = blocks.psm.is_set(plain::FRCE_ON, plain::PROC0);
                if value & plain::ALL_DOMAINS & !(plain::PROC1 | flag(plain::SIO, spares_core_0)) != 0 {
                    cx.unmodelled("PSM's power-down of anything but core 1 and SIO");
                } else if value & plain::SIO != 0 {
                    self.sio.reset(cx);
                }
            }
            Block::SysCfg => {
                for (nvic, mask) in cx.nvics.iter_mut().zip(plain::PROC_NMI_MASKS) {
                    nvic.nmi_mask = blocks.syscfg[mask];
                }
            }
            Block::IoQspi => {
                blocks.ssi.hold_chip_select(cx, field(blocks.io_qspi[plain::GPIO_QSPI_SS_CTRL], 8, 2) == 2)
            }
            Block::Io if offset < 0xf0 => self.functions_changed(),
            Block::Dma => blocks.pwm.set_pacing(cx, blocks.dma.awaited),
            Block::Usb => self.update_usb(),
            Block::BusCtrl if offset >= plain::PERFCTR0 => cx.unmodelled("the bus's performance counters"),
            _ => {}
        }
    }

    pub fn update_usb(&mut self) {
        self.host.update(&mut self.cx, &mut self.blocks.usb);
    }

    fn functions_changed(&mut self) {
        let (blocks, cx) = (&mut self.blocks, &mut self.cx);
        blocks.i2c0.functions_changed(cx);
        blocks.i2c1.functions_changed(cx);
        blocks.uart0.pins_changed(cx);
        blocks.uart1.pins_changed(cx);
        blocks.pwm.update(cx);
    }

    /// Resets the blocks whose bits in RESETS have just been set.
    pub fn apply_resets(&mut self, asserted: u32) {
        for block in
            Block::RESETTABLE.into_iter().flatten().filter(|block| asserted & block.reset_mask() != 0)
        {
            self.blocks.reset(block, &mut self.cx, self.crystal);
        }
        // The timer counts from when it is let go.
        if self.blocks.resets[plain::RESET_DONE] & Block::Timer.reset_mask() == 0 {
            self.blocks.reset(Block::Timer, &mut self.cx, self.crystal);
        }
        self.blocks.resets[plain::RESET_DONE] = plain::ALL_BLOCKS & !self.blocks.resets[plain::RESET];
        self.functions_changed();
        self.retune();
    }

    /// Works out every clock again.
    pub fn retune(&mut self) {
        let (blocks, cx) = (&mut self.blocks, &mut self.cx);
        let xosc = blocks.xosc.hertz();
        let frequencies = blocks.clocks.generate(
            xosc,
            blocks.rosc.hertz(),
            blocks.pll_sys.hertz(xosc),
            blocks.pll_usb.hertz(xosc),
        );
        if frequencies.sys == 0.0 && blocks.clocks.resuscitates() {
            return cx.unmodelled("the resuscitation of clk_sys");
        } else if frequencies.sys == 0.0 {
            return cx.crash("it stopped its own clock, since clk_sys's source is not running");
        }
        cx.set_frequencies(frequencies);
        if cx.tick.set_rate(cx.now(), blocks.watchdog.tick_hertz(frequencies.reference)) {
            blocks.timer.update(cx);
            blocks.watchdog.schedule(cx);
            self.systicks.iter().for_each(|systick| systick.schedule(cx));
        }
        blocks.rtc.retune(cx);
        self.update_usb();
    }

    /// Serves the unit that is due next.
    #[inline]
    pub fn serve(&mut self) {
        let (blocks, cx) = (&mut self.blocks, &mut self.cx);
        match cx.take_due() {
            Unit::Pio0 => blocks.pio0.run(cx),
            Unit::Pio1 => blocks.pio1.run(cx),
            Unit::Pwm => blocks.pwm.update(cx),
            Unit::Spi0 => blocks.spi0.half_period(cx),
            Unit::Spi1 => blocks.spi1.half_period(cx),
            Unit::Transmitter0 => blocks.uart0.transmit(cx),
            Unit::Transmitter1 => blocks.uart1.transmit(cx),
            Unit::Receiver0 => blocks.uart0.receive(cx),
            Unit::Receiver1 => blocks.uart1.receive(cx),
            Unit::Adc => blocks.adc.advance(cx),
            Unit::Timer => blocks.timer.update(cx),
            Unit::SysTick0 => self.systicks[0].reach_zero(cx),
            Unit::SysTick1 => self.systicks[1].reach_zero(cx),
            Unit::Rtc => blocks.rtc.next_second(cx),
            Unit::Usb => self.host.advance(cx, &mut blocks.usb),
            Unit::Frame => {
                blocks.usb.begin_frame();
                self.update_usb();
            }
            Unit::Xosc => blocks.xosc.stable = true,
            Unit::Flash => cx.flash.busy = false,
            Unit::Dma => self.serve_dma(),
            Unit::Watchdog => blocks.watchdog.time_out(cx),
            Unit::Findings => cx.report_repeats(),
        }
    }

    fn serve_dma(&mut self) {
        let mut cycles = 0;
        while let Some(transfer) = self.blocks.dma.next_transfer(&self.cx) {
            let dma::Transfer { channel, from, to, bytes, is_paced } = transfer;
            cycles += 1;
            let Some(data) = self.read(Master::Dma, from, bytes) else {
                self.fail_dma(channel, dma::READ_ERROR, from);
                break;
            };
            let data = self.blocks.dma.pass(&self.cx, transfer, data);
            let was_last = !self.blocks.dma.is_busy(channel);
            if self.write(Master::Dma, to, bytes, data).is_none() {
                self.fail_dma(channel, dma::WRITE_ERROR, to);
                break;
            }
            self.blocks.dma.finish(&self.cx, channel, was_last);
            let is_copy = !is_paced && Ram::offset(to).is_some() && from < 0x4000_0000;
            // The last transfer is left to its own time, since firmware can see it end.
            if !is_copy || was_last || cycles == BURST || self.blocks.dma.remaining(channel) == 1 {
                break;
            }
        }
        self.blocks.dma.schedule(&mut self.cx, cycles.max(1));
        self.blocks.pwm.set_pacing(&mut self.cx, self.blocks.dma.awaited);
    }

    /// Tells the peripherals what the last access or event did to the pins and the DMA requests.
    #[inline]
    pub fn settle(&mut self) {
        if (self.cx.pins.from_pads, self.cx.pins.inputs) != self.seen {
            self.pins_changed();
        }
        self.blocks.dma.check_requests(&mut self.cx);
    }

    fn pins_changed(&mut self) {
        let (blocks, cx) = (&mut self.blocks, &mut self.cx);
        // A peripheral that answers at once can change one more pin each time round.
        for _ in 0..super::pins::COUNT {
            self.seen = (cx.pins.from_pads, cx.pins.inputs);
            blocks.io.pins_changed(cx);
            blocks.uart0.pins_changed(cx);
            blocks.uart1.pins_changed(cx);
            blocks.pwm.pins_changed(cx);
            blocks.pio0.pins_changed(cx);
            blocks.pio1.pins_changed(cx);
            if (cx.pins.from_pads, cx.pins.inputs) == self.seen {
                break;
            }
        }
    }

    #[cold]
    fn fail_dma(&mut self, channel: usize, error: u32, address: u32) {
        self.blocks.dma.fail(channel, error);
        self.cx.find(FindingKind::RegisterMisuse, Subject::Address(address), || {
            (
                format!("DMA channel {channel} stopped at {address:#010x}, where it can reach nothing"),
                "check the channel's addresses and count; DMA cannot reach SIO",
            )
        });
    }

    #[cold]
    fn find_in_reset(&mut self, block: Block, offset: u32, verb: &str) {
        // Every program on the SDK asks whether a PLL is locked, and powers USB down, before it has started them.
        // MicroPython asks whether each UART is busy at every soft reset.
        if matches!(
            (block, offset, verb),
            (Block::PllSys | Block::PllUsb, _, "read")
                | (Block::Usb, SIE_CTRL, _)
                | (Block::Uart0 | Block::Uart1, uart::FR, "read")
        ) {
            return;
        }
        self.cx.find(FindingKind::PeripheralInReset, Subject::Address(block.reset_mask()), || {
            (
                format!("the firmware {verb} {} while it was held in reset", block.name()),
                "initialise the peripheral first: clear its bit in RESETS, and wait for RESET_DONE",
            )
        });
    }

    #[cold]
    fn find_no_register(&mut self, address: u32, verb: &str) {
        self.cx.find(FindingKind::RegisterMisuse, Subject::Address(address), || {
            let block =
                Block::at(address).map_or(if address < PPB { "SIO" } else { "the Cortex-M0+" }, Block::name);
            (
                format!("the firmware {verb} {address:#010x}, where {block} has no register"),
                "check the address",
            )
        });
    }

    /// The access is served, as it is on the chip when the cache happens to hold it.
    #[cold]
    fn find_flash_in_use(&mut self, master: Master, address: u32) {
        let (who, subject) = match master {
            Master::Core { number, .. } => (format!("core {number}"), Subject::Core(number as u8)),
            Master::Dma => ("DMA".into(), Subject::Chip),
        };
        let state =
            if self.cx.flash.busy { "being written" } else { "out of XIP mode, as it is for writing" };
        self.cx.find(FindingKind::FlashInUse, subject, || {
            (
                format!("{who} ran or read {address:#010x} while the flash was {state}"),
                "write flash from code in RAM, with interrupts off and the other core parked in RAM",
            )
        });
    }
}
