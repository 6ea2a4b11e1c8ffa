//! The RP2040: two Cortex-M0+ cores, their peripherals, and the flash and USB host beside them.
//!
//! A core runs by itself in SRAM and flash. It touches anything else only when nothing is behind it in time,
//! so registers, pins and interrupts keep their exact order, and only races in RAM are coarse.

mod access;
mod backtrace;
mod blocks;
mod bus;
mod chip;
mod context;
mod coverage;
mod cpu;
mod debugging;
mod exceptions;
mod flash;
mod floating;
mod image;
mod interface;
mod memory;
mod peripherals;
mod pins;
mod rehearsal;
mod rom;
mod run;
mod stack;
mod system;
#[cfg(test)]
mod tests;
mod tracing;
mod translator;
mod usage;
mod waiting;
mod writers;

pub use chip::Chip;
pub use debugging::Traps;
pub use image::{Firmware, bin_to_uf2};

use crate::{
    events::FindingKind,
    mcu::{Conditions, Output, ResetCause, Subject},
    units::Time,
};
use blocks::Blocks;
use bus::Bus;
use context::Context;
use cpu::Cpu;
use debugging::Debugging;
use memory::Ram;
use peripherals::{plain, sio::Sio};
use stack::Stack;
use system::systick::SysTick;
use tracing::Tracer;
use translator::Translator;
use usage::Peaks;
use waiting::Waiting;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum State {
    Running,
    AwaitingInterrupt,
    AwaitingEvent,
    /// It branches to itself.
    Spinning,
    /// In the boot ROM, core 1 waits to be launched, and either core for the flash.
    AwaitingLaunch,
    AwaitingFlash,
    /// It has returned from main, and takes no more interrupts.
    Exited,
    InReset,
}

#[derive(Clone)]
struct Core {
    cpu: Cpu,
    state: State,
    stack: Stack,
    /// Not counting the present sleep.
    asleep_cycles: u64,
}

/// The chip with its firmware.
#[derive(Clone)]
pub struct Rp2040 {
    cores: [Core; 2],
    bus: Bus,
    firmware: Firmware,
    /// The core that ran last, and the instruction that it ran, if that touched more than memory.
    last_core: usize,
    site: Option<u32>,
    /// What `run` was last asked for, and its cycle at that frequency of clk_sys.
    horizon: (Time, f64, u64),
    stop_told: bool,
    translator: Translator,
    waiting: Waiting,
    debugging: Option<Box<Debugging>>,
    tracer: Tracer,
    peaks: Peaks,
}

impl Rp2040 {
    /// Powers on at time zero.
    pub fn new(firmware: Firmware, conditions: Conditions) -> Self {
        let core =
            Core { cpu: rom::boot(0, 0), state: State::Running, stack: Stack::default(), asleep_cycles: 0 };
        let mut chip = Self {
            cores: [core.clone(), core],
            bus: Bus::new(Context::new(firmware.flash(), conditions.random), conditions.clock.as_hertz()),
            firmware,
            last_core: 0,
            site: None,
            horizon: (Time::ZERO, 0.0, 0),
            stop_told: false,
            translator: Translator::default(),
            waiting: Waiting::default(),
            debugging: None,
            tracer: Tracer::default(),
            peaks: Peaks::default(),
        };
        chip.enter_reset(ResetCause::PowerOn);
        chip
    }

    fn restart(&mut self, cause: ResetCause) {
        self.enter_reset(cause);
        if cause == ResetCause::PowerOn {
            self.bus.ram = Ram::new(&mut self.bus.cx.random);
        }
        self.bus.cx.emit(Output::Reset(cause));
    }

    fn enter_reset(&mut self, cause: ResetCause) {
        let bus = &mut self.bus;
        bus.blocks.i2c0.release(&mut bus.cx);
        bus.blocks.i2c1.release(&mut bus.cx);
        bus.cx.cancel_all_but_findings();
        let before = std::mem::replace(&mut bus.blocks, Blocks::new(&bus.cx, bus.crystal));
        if cause == ResetCause::Watchdog {
            (bus.blocks.watchdog, bus.blocks.vreg) = (before.watchdog, before.vreg);
            bus.blocks.watchdog.after_own_reset();
        } else {
            bus.blocks.vreg[plain::CHIP_RESET] =
                if cause == ResetCause::External { plain::HAD_RUN } else { plain::HAD_POR };
        }
        bus.sio = Sio::default();
        bus.cx.reset();
        bus.host.forget_device();
        bus.apply_resets(plain::ALL_BLOCKS);
        bus.settle();
        (self.stop_told, self.site) = (false, None);
        self.reset_core(0);
        self.reset_core(1);
    }

    fn reset_core(&mut self, number: usize) {
        self.peaks = self.peaks_by_now();
        if number == 0 {
            self.tracer.main = self.firmware.main();
            self.bus.writers.forget();
        }
        let bus = &mut self.bus;
        bus.cx.nvics[number].reset();
        bus.mpus[number] = Default::default();
        bus.systicks[number] = SysTick::new(number as u8);
        bus.systicks[number].schedule(&mut bus.cx);
        let is_held = number == 1 && bus.holds_core_1();
        self.resume_core(number);
        let core = &mut self.cores[number];
        core.cpu = rom::boot(number, core.cpu.cycle);
        core.stack.forget();
        if is_held {
            core.state = State::InReset;
        }
    }

    /// The watchdog resets what PSM's WDSEL names.
    fn watchdog_fired(&mut self) {
        let blocks = &self.bus.blocks;
        let (resets, timed_out) =
            (blocks.psm[plain::WDSEL] & !plain::PROC1 != 0, blocks.watchdog.has_timed_out());
        if !resets {
            self.bus.cx.find(FindingKind::RegisterMisuse, Subject::Chip, || {
                ("the watchdog fired and reset nothing".into(), "select what it resets in PSM's WDSEL")
            });
        } else if timed_out {
            self.bus.cx.find(FindingKind::WatchdogReset, Subject::Chip, || {
                (
                    "the watchdog ran out and reset the chip".into(),
                    "feed it sooner, or find what kept the firmware busy",
                )
            });
        }
        self.place_findings();
        if resets {
            self.restart(ResetCause::Watchdog);
        }
    }
}
