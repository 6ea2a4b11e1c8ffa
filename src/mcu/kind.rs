//! The table of controllers: what is known of one before it runs, and its images.

use super::{Mcu, Variable, avr, debug::Statement, rp2040};
use crate::{
    input::Error,
    net::{PinId, Rating},
    physics::Rail,
    random::Random,
    units::{Frequency, Resistance, Voltage},
};
use std::{
    any::Any,
    fmt,
    ops::{Deref, RangeInclusive},
    path::{Path, PathBuf},
    sync::{Arc, Mutex, PoisonError},
};

const TYPES: &[&dyn McuType] = &[&avr::Chip::Atmega328p, &avr::Chip::Atmega2560, &rp2040::Chip];

/// In any letter case.
pub fn by_name(name: &str) -> Result<&'static dyn McuType, String> {
    TYPES.iter().copied().find(|kind| kind.name().eq_ignore_ascii_case(name.trim())).ok_or_else(|| {
        let names: Vec<&str> = TYPES.iter().map(|kind| kind.name()).collect();
        format!("the controller `{name}` is not modelled; the choices are {}", names.join(", "))
    })
}

/// What a datasheet says of a controller.
pub trait McuType: Any + fmt::Debug + Sync {
    /// As a board file spells it: `atmega328p`.
    fn name(&self) -> &'static str;

    /// Every pin that a board may wire.
    fn pins(&self) -> Vec<PinId>;

    /// A pin by any of its names, in any letter case; or else why there is none.
    fn pin(&self, name: &str) -> Result<PinId, String>;

    /// The pin's usual name.
    fn pin_name(&self, pin: PinId) -> String;

    /// SDA and SCL, where the board file does not say.
    fn i2c_pins(&self) -> (PinId, PinId);

    /// TX and RX of that UART, if the chip has it, where the board file does not say.
    fn uart_pins(&self, uart: u8) -> Option<(PinId, PinId)>;

    /// The pins that can be that UART's TX, and its RX, if there is a choice.
    fn uart_pin_choices(&self, _uart: u8) -> Option<[Vec<PinId>; 2]> {
        None
    }

    /// Whether the host can be on the chip's own USB port.
    fn has_usb(&self) -> bool {
        false
    }

    fn clocks(&self) -> RangeInclusive<Frequency>;

    fn ram_bytes(&self) -> u32;

    fn electrics(&self) -> &'static Electrics;

    /// The name of the GDB that can debug it.
    fn debugger(&self) -> &'static str;

    /// Reads an image that was built for this chip. Errors call it `name`.
    fn read_firmware(&self, bytes: &[u8], name: &Path) -> Result<Firmware, Error>;
}

impl PartialEq for dyn McuType {
    fn eq(&self, other: &Self) -> bool {
        self.name() == other.name()
    }
}

impl fmt::Display for dyn McuType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// A controller on its usual board, as the circuit sees it.
#[derive(Clone, Copy, Debug)]
pub struct Electrics {
    /// The supply below which it is held in reset.
    pub brown_out: Voltage,
    pub load: Rail,
    /// The share by which its clock may be off.
    pub clock_tolerance: f64,
    /// What its pins drive as high, unless that is the board's supply.
    pub logic: Option<Voltage>,
    /// The most that a pin may be given, if that is checked.
    pub max_input: Option<Voltage>,
    /// Of a pin's driver, and of its own pull.
    pub output: Resistance,
    pub pull: Resistance,
    pub rating: Rating,
}

/// What a controller runs on.
pub struct Conditions {
    /// With its error.
    pub clock: Frequency,
    pub supply: Voltage,
    pub random: Random,
    /// An Arduino's.
    pub bootloader: Option<avr::Bootloader>,
}

/// What a programmer would write to a chip.
pub trait Image: Any + fmt::Debug + Send + Sync {
    /// The chip with this image in it, at time zero.
    fn power_on(&self, conditions: Conditions) -> Box<dyn Mcu>;

    /// A global or static variable, or a part of one: `count`, `loop::last`, `squares[3].state`.
    fn variable(&self, name: &str) -> Result<Variable, Error>;

    /// Where each line of its own source has code, if it says.
    fn statements(&self) -> Vec<Statement>;

    /// Whether the two would program the same bytes.
    fn is_same(&self, other: &Firmware) -> bool;
}

/// An image for any controller. Cheap to clone.
#[derive(Clone, Debug)]
pub struct Firmware(Arc<dyn Image>);

impl Firmware {
    pub fn new(image: impl Image) -> Self {
        Self(Arc::new(image))
    }

    /// As [`McuType::read_firmware`]. The last image is kept, since a suite's scenarios mostly run one, and decoding
    /// and translating it again is most of a short run.
    pub fn read(chip: &'static dyn McuType, bytes: Vec<u8>, name: &Path) -> Result<Self, Error> {
        type Origin = (&'static str, PathBuf, Vec<u8>);
        static LAST: Mutex<Option<(Origin, Firmware)>> = Mutex::new(None);
        let last = || LAST.lock().unwrap_or_else(PoisonError::into_inner);
        let origin = (chip.name(), name.to_owned(), bytes);
        if let Some((_, firmware)) = last().as_ref().filter(|(known, _)| *known == origin) {
            return Ok(firmware.clone());
        }
        let firmware = chip.read_firmware(&origin.2, name)?;
        *last() = Some((origin, firmware.clone()));
        Ok(firmware)
    }

    /// The image, if it is of that type.
    pub fn downcast<T: Image>(&self) -> Option<&T> {
        (&*self.0 as &dyn Any).downcast_ref()
    }
}

impl Deref for Firmware {
    type Target = dyn Image;
    fn deref(&self) -> &dyn Image {
        &*self.0
    }
}

impl PartialEq for Firmware {
    fn eq(&self, other: &Self) -> bool {
        self.is_same(other)
    }
}
