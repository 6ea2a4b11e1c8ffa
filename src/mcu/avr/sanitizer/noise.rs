//! Where tainted bits come from, and what is said when one decides something.

use crate::{
    events::FindingKind,
    mcu::{
        Output, Subject,
        avr::{
            Pin,
            bus::Bus,
            cpu::{ANALOG, Kind, POINTERS, Source, Taint},
        },
        sanitizer::{Calls, Misuse},
    },
};

/// Noise that is read a few times is a seed, or the toss of a coin. This many readings are a measurement.
const ANALOG_READINGS: u8 = 4;
/// Parts of the names that random number generators keep their state under.
const GENERATORS: [&str; 4] = ["rand", "seed", "rng", "entropy"];

/// Why a bit means nothing, if it is not simply that of a floating pin or ADC channel.
#[derive(Clone, PartialEq)]
pub enum Noise {
    Miso,
    /// Its output, which is not modelled.
    Comparator,
    /// A pin of a chip on the board, by the board's own number for it.
    Remote(u32),
    /// What an address past the end of RAM gave.
    PastRam,
    /// A byte of a block that these calls allocated.
    Unwritten(Calls),
}

/// The pins are sources 1 and on, and then come the ADC's channels, the suspect pointers, and `others`.
#[derive(Clone, Default)]
pub struct Sources {
    others: Vec<Noise>,
    analog_readings: [u8; 16],
    last_read_past_ram: u16,
}

impl Taint {
    #[inline]
    pub fn of_port(index: usize, floating: u8) -> Self {
        Self::numbered(floating, 8 * index as Source + 1)
    }

    pub fn of_channel(channel: u8, bits: u8) -> Self {
        Self::new(bits, ANALOG.start + channel)
    }
}

impl Bus {
    /// Clean if there are too many sources to tell apart.
    pub fn taint(&mut self, bits: u8, noise: Noise) -> Taint {
        let others = &mut self.sanitizer.sources.others;
        let index = others.iter().position(|known| *known == noise).unwrap_or(others.len());
        let Ok(source) = Source::try_from(usize::from(POINTERS.end) + index) else { return Taint::default() };
        if index == others.len() {
            others.push(noise);
        }
        Taint::new(bits, source)
    }

    /// A tainted bit chooses a branch or an address, or is sent out of the chip.
    pub fn use_noise(&mut self, source: Source) {
        if source < ANALOG.start {
            return self.use_floating_pin(Pin::new((source - 1) / 8, (source - 1) % 8));
        }
        if source < ANALOG.end {
            return self.use_analog(source);
        }
        if source < POINTERS.end {
            return self.use_pointer(source);
        }
        match self.sanitizer.sources.others[usize::from(source - POINTERS.end)].clone() {
            Noise::Miso => {
                let miso = self.layout.spi.miso;
                self.find(FindingKind::FloatingInput, Subject::Pin(miso.id()), |bus| {
                    let name = bus.chip().pin_name(miso);
                    (
                        format!("a byte from SPI was used, but nothing drove MISO ({name})"),
                        "check that the chip is wired to MISO, and that its select pin is low",
                    )
                });
            }
            Noise::Comparator => self.unmodelled("the analogue comparator"),
            Noise::PastRam => self.find_stray_access("read", self.sanitizer.sources.last_read_past_ram),
            Noise::Remote(pin) => self.emit(Output::FloatingUsed(pin)),
            Noise::Unwritten(calls) => {
                self.cpu.taints.forget(source);
                self.find_misuse(Misuse::Uninitialised(calls));
            }
        }
    }

    /// The chip ignores an access past the end of RAM, and sketches that work make them: Arduino's own `tone`
    /// can write to pin 255. So a read counts only if it is used, and a write only if it is no write-back.
    pub fn read_past_ram(&mut self, address: u16) -> Taint {
        self.sanitizer.sources.last_read_past_ram = address;
        self.taint(0xff, Noise::PastRam)
    }

    pub fn write_past_ram(&mut self, address: u16) {
        if self.sanitizer.sources.last_read_past_ram != address {
            self.find_stray_access("written", address);
        }
    }

    fn find_stray_access(&mut self, how: &str, address: u16) {
        self.find(FindingKind::RegisterMisuse, Subject::Site(2 * self.site()), |_| {
            (
                format!("address {address:#06x} was {how}, which is past the end of RAM"),
                "look for a stray pointer, an index out of bounds, or a pin number that the chip does not have",
            )
        });
    }

    fn use_analog(&mut self, source: Source) {
        self.cpu.taints.forget(source);
        let channel = source - ANALOG.start;
        let readings = &mut self.sanitizer.sources.analog_readings[usize::from(channel)];
        *readings = readings.saturating_add(1);
        if *readings >= ANALOG_READINGS {
            self.find(FindingKind::FloatingInput, Subject::Pin(self.chip().adc_pin(channel)), |_| {
                (
                    format!("the ADC measured A{channel} again and again while nothing drove it"),
                    "check the pin against the board file",
                )
            });
        }
    }

    /// A voltage that the store in hand gives to a random number generator is followed no further.
    pub(super) fn without_seed(&self, taint: Taint, address: u16) -> Taint {
        if taint.without_analog() == taint {
            return taint;
        }
        let name =
            self.sanitizer.outline.statics.at(address.into()).map(|variable| variable.name.to_lowercase());
        let is_named = name.is_some_and(|name| GENERATORS.iter().any(|part| name.contains(part)));
        // `srand` and `srandom` store four bytes and return, which shows even without symbols.
        let (program, site) = (self.firmware.program(), self.site());
        let kind = |step: u32, first: u32| program.op(first + 2 * step).kind;
        let is_setter = (0..4)
            .filter_map(|before| site.checked_sub(2 * before))
            .any(|first| (0..4).all(|step| kind(step, first) == Kind::sts) && kind(4, first) == Kind::ret);
        if is_named || is_setter { taint.without_analog() } else { taint }
    }
}
