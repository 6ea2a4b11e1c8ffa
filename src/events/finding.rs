//! Firmware that breaks a part's contract gets what the real part would do, and a finding.

use crate::units::Time;
use std::fmt;

macro_rules! kinds {
    ($($(#[$doc:meta])* $kind:ident = $name:literal,)*) => {
        /// The contract that was broken.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum FindingKind {
            $($(#[$doc])* $kind,)*
        }

        impl FindingKind {
            pub(crate) const ALL: &[Self] = &[$(Self::$kind),*];

            /// The kind as scenarios and traces spell it.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$kind => $name,)*
                }
            }
        }
    };
}

kinds! {
    /// A pulse or gap on an LED chain is outside what the part accepts.
    LedTiming = "led_timing",
    /// An input, digital or analogue, was read while nothing drove it.
    FloatingInput = "floating_input",
    /// Two outputs drive one wire opposite ways.
    Contention = "contention",
    /// A received byte was lost because the buffer was full.
    SerialOverrun = "serial_overrun",
    /// A serial frame was malformed, usually because the baud rates differ.
    SerialFraming = "serial_framing",
    /// The stack reached static data.
    StackOverflow = "stack_overflow",
    /// A register or address was used against its datasheet's rules.
    RegisterMisuse = "register_misuse",
    /// The watchdog reset the controller.
    WatchdogReset = "watchdog_reset",
    /// An interrupt was enabled with no handler.
    BadInterrupt = "bad_interrupt",
    /// An expander's interrupt line stayed active with nobody clearing it.
    InterruptNotCleared = "interrupt_not_cleared",
    /// The I2C clock is too fast for a part or for the bus's rise time.
    I2cTiming = "i2c_timing",
    /// The I2C bus cannot go idle.
    I2cStuck = "i2c_stuck",
    /// Nobody acknowledged an address.
    I2cNack = "i2c_nack",
    /// Two chips answered one address.
    AddressClash = "address_clash",
    /// An MCP23017's GPA7 or GPB7 changed during a read and corrupted the bus.
    Erratum = "erratum",
    /// The supply fell below what a part needs.
    BrownOut = "brown_out",
}

/// One broken contract. Repeats are counted, not listed.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Finding {
    /// The contract.
    pub kind: FindingKind,
    /// When it was first broken.
    pub at: Time,
    /// What happened, the first time.
    pub message: String,
    /// What would mend it.
    pub remedy: String,
    /// Where the firmware was, by function and line if the image says.
    pub source: Option<String>,
    /// How often it happened.
    pub count: u64,
}

impl Finding {
    /// The simulation fills in the time and, unless the maker knows better, the source line.
    pub(crate) fn new(kind: FindingKind, message: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self { kind, at: Time::ZERO, message: message.into(), remedy: remedy.into(), source: None, count: 1 }
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)?;
        self.source.iter().try_for_each(|source| write!(f, " ({source})"))?;
        if self.count > 1 { write!(f, ", {} times", self.count) } else { Ok(()) }
    }
}
