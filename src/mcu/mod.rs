//! The controllers, and what they share.
//!
//! A controller runs up to a horizon, returns timestamped outputs, and never calls the board. Each keeps
//! three promises:
//!
//! 1. Its outputs come in time order.
//! 2. How a run is cut into calls, or cloned, changes nothing.
//! 3. It samples no input while it has an earlier output that the board has not seen.

pub mod avr;
mod clock;
pub mod debug;
mod kind;
mod outbox;
mod output;
mod outside;
pub mod rp2040;
pub mod sanitizer;
mod schedule;
mod trap;
mod x86;

pub use clock::Clock;
pub use debug::Variable;
pub use kind::{Conditions, Electrics, Firmware, Image, McuType, by_name};
pub use outbox::Outbox;
pub use output::{Output, PinChanges, Progress, Reply, ResetCause, Stop, Subject};
pub use outside::Outside;
pub use sanitizer::MemoryUse;
pub use schedule::{Schedule, Slot};
pub use trap::{Trap, Watchpoint};

use crate::{
    net::{Drive, PinId},
    units::Time,
};
use dyn_clone::DynClone;
use std::{any::Any, collections::BTreeSet, ops::Range};

/// A controller with its firmware. Its times count from its first power-on.
pub trait Mcu: DynClone + Any + Send + Sync {
    /// Runs to `until`, but returns as soon as there is an output or a stop. Until the caller takes that, it
    /// runs no further, and gives the same again.
    fn run(&mut self, until: Time) -> &mut Progress;

    /// Asks for an output whenever the pin's drive changes. It is taken to float until the first.
    fn watch(&mut self, pin: PinId);

    /// Says what everything else on a pin's net does to it from now on.
    fn set_input(&mut self, pin: PinId, outside: Drive);

    /// Asks for an [`Output::Read`] whenever the firmware reads a pin as an input, or no longer.
    fn report_reads(&mut self, _pin: PinId, _wanted: bool) {}

    fn reply(&mut self, reply: Reply);

    /// Says that these bits of the byte in the next I2C reply are those of floating pins, which the board
    /// numbers from `first` for bit 0. True if an [`Output::FloatingUsed`] will come when one decides something.
    fn follow_floating(&mut self, _bits: u8, _first: u32) -> bool {
        false
    }

    /// Starts the firmware again, and ends any hold. Flash and EEPROM keep their contents.
    fn reset(&mut self, cause: ResetCause);

    /// Lets go of every pin, and does nothing until the next [`reset`](Self::reset).
    fn hold_in_reset(&mut self);

    /// Programs another image and starts it. An image for another chip is ignored.
    fn reflash(&mut self, firmware: &Firmware);

    /// Writes RAM at an address such as a [`Variable`] has, as soon as the firmware will not undo that.
    fn write_variable(&mut self, _address: u32, _bytes: &[u8]) {}

    /// Notes from now on who writes those of these variables that the firmware has, unless it does for all of RAM.
    /// That changes nothing in the simulation.
    fn record_writers(&mut self, _variables: &BTreeSet<String>) {}

    /// Notes from now on which instructions run. That changes nothing in the simulation.
    fn record_coverage(&mut self) {}

    /// Why the firmware is not running, if it is not.
    fn stop(&self) -> Option<&Stop>;

    /// Absent if the program runs outside the simulation.
    fn inspect(&self) -> Option<&dyn Inspect>;
}

dyn_clone::clone_trait_object!(Mcu);

/// A look into a controller that disturbs nothing.
pub trait Inspect {
    /// The function and line, and the sketch's own line if that is further out.
    fn place(&self) -> String;

    /// The calls that led here, innermost first.
    fn backtrace(&self) -> Vec<String>;

    /// A byte at an address such as a [`Variable`] has.
    fn peek(&self, address: u32) -> Option<u8>;

    /// The byte address of the next instruction, or of the one that stopped the firmware.
    fn pc(&self) -> u32;

    /// Whether it has halted as `exit` does, or in sleep, and not just by idling with interrupts never turned on.
    fn has_ended(&self) -> bool {
        false
    }

    /// Since power-on, asleep or not.
    fn cycles(&self) -> u64;

    /// The share of those cycles that it slept for.
    fn share_asleep(&self) -> f64;

    /// The peaks so far, if they are watched.
    fn memory_use(&self) -> Option<MemoryUse> {
        None
    }

    /// Where the variables and the heap's blocks lie, as far as that is known.
    fn objects(&self) -> Vec<Range<u32>> {
        Vec::new()
    }

    /// The byte addresses of the instructions that have run since [`Mcu::record_coverage`].
    fn coverage(&self) -> Vec<u32> {
        Vec::new()
    }

    /// The calls that led here, in a form that is cheap to keep.
    fn calls(&self) -> sanitizer::Calls {
        [self.pc()].into()
    }

    /// The function and line of such calls, and the firmware's own lines that led there.
    fn place_of(&self, _calls: &[u32]) -> Option<String> {
        None
    }

    /// Whether [`last_write`](Self::last_write) knows of this byte.
    fn records_writer(&self, _address: u32) -> bool {
        true
    }

    /// The function and line that last wrote a byte of RAM. Absent if only the start-up code has.
    fn last_write(&self, _address: u32) -> Option<String> {
        None
    }

    /// The function and line that last changed what a pin drives. Absent if none has since the last reset.
    fn last_pin_write(&self, _pin: PinId) -> Option<String> {
        None
    }
}
