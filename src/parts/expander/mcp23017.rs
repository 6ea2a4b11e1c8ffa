//! Microchip's MCP23017 (DS20001952): two ports, two register maps, and latched interrupts. The MCP23008
//! (DS21919) is one such port.

use super::{Expander, ExpanderPart, Meaning, Outputs, Pins, Register};
use crate::{
    net::Drive,
    units::{Current, Frequency, Voltage},
};

pub const MCP23017: ExpanderPart = ExpanderPart {
    name: "MCP23017",
    pins: &PINS,
    interrupts: &["INTA", "INTB"],
    addresses: 0x20..=0x27,
    top_clock: Frequency::hertz(1.7e6),
    min_supply: Voltage::volts(1.8),
    max_supply: Voltage::volts(5.5),
    current: Current::amps(1e-3),
    logic_high: 0.8,
    pull_ups: true,
    erratum_pins: 0x8080,
    has_reset: true,
    new: |pins| Box::new(Mcp23017::new(pins, 2)),
};

pub const MCP23008: ExpanderPart = ExpanderPart {
    name: "MCP23008",
    pins: &LONE_PINS,
    interrupts: &["INT"],
    erratum_pins: 0x80,
    new: |pins| Box::new(Mcp23017::new(pins, 1)),
    ..MCP23017
};

const LONE_PINS: [&str; 8] = ["GP0", "GP1", "GP2", "GP3", "GP4", "GP5", "GP6", "GP7"];
const PINS: [&str; 16] = [
    "GPA0", "GPA1", "GPA2", "GPA3", "GPA4", "GPA5", "GPA6", "GPA7", "GPB0", "GPB1", "GPB2", "GPB3", "GPB4",
    "GPB5", "GPB6", "GPB7",
];

// A port's registers, by their addresses when BANK is set.
const IODIR: usize = 0;
const IPOL: usize = 1;
const GPINTEN: usize = 2;
const DEFVAL: usize = 3;
const INTCON: usize = 4;
const IOCON: usize = 5;
const GPPU: usize = 6;
const INTF: usize = 7;
const INTCAP: usize = 8;
const GPIO: usize = 9;
const OLAT: usize = 10;

const NAMES: [[&str; 2]; 11] = [
    ["IODIRA", "IODIRB"],
    ["IPOLA", "IPOLB"],
    ["GPINTENA", "GPINTENB"],
    ["DEFVALA", "DEFVALB"],
    ["INTCONA", "INTCONB"],
    ["IOCON", "IOCON"],
    ["GPPUA", "GPPUB"],
    ["INTFA", "INTFB"],
    ["INTCAPA", "INTCAPB"],
    ["GPIOA", "GPIOB"],
    ["OLATA", "OLATB"],
];

const IOCON_BITS: [&str; 8] = ["", "INTPOL", "ODR", "HAEN", "DISSLW", "SEQOP", "MIRROR", "BANK"];
const LONE_IOCON_BITS: [&str; 8] = ["", "INTPOL", "ODR", "HAEN", "DISSLW", "SEQOP", "", ""];
const INTPOL: u8 = 1 << 1;
const ODR: u8 = 1 << 2;
const SEQOP: u8 = 1 << 5;
const MIRROR: u8 = 1 << 6;
const BANK: u8 = 1 << 7;

#[derive(Clone, Debug)]
struct Mcp23017 {
    pins: Pins,
    ports: usize,
    /// By register, then by port. GPIO's row is unused.
    file: [[u8; 2]; 11],
    /// The levels that interrupt-on-change compares with.
    reference: [u8; 2],
    pointer: u8,
    awaits_pointer: bool,
}

impl Mcp23017 {
    fn new(pins: Pins, ports: usize) -> Self {
        Self { pins, ports, file: Default::default(), reference: [0; 2], pointer: 0, awaits_pointer: false }
    }

    fn configured(&self, bit: u8) -> bool {
        self.file[IOCON][0] & bit != 0
    }

    /// Whether a port's registers follow one another, as a lone port's always do.
    fn is_banked(&self) -> bool {
        self.ports == 1 || self.configured(BANK)
    }

    /// A lone port's registers have no letter.
    fn name(&self, register: usize, port: usize) -> &'static str {
        let name = NAMES[register][port];
        if self.ports == 1 { name.trim_end_matches('A') } else { name }
    }

    /// The register and port at an address, in the map that BANK selects.
    fn locate(&self, address: u8) -> Option<(usize, usize)> {
        let address = usize::from(address);
        let (register, port) =
            if self.is_banked() { (address % 16, address / 16) } else { (address / 2, address % 2) };
        (register <= OLAT && port < self.ports).then_some((register, port))
    }

    fn advance_pointer(&mut self) {
        self.pointer = match (self.configured(SEQOP), self.is_banked(), self.pointer) {
            (true, true, pointer) => pointer,
            (true, false, pointer) => pointer ^ 1,
            (false, false, 0x15) | (false, true, 0x1a) => 0,
            (false, true, 0x0a) if self.ports == 1 => 0,
            (false, _, pointer) => pointer.wrapping_add(1),
        };
    }

    /// IPOL acts on inputs only.
    fn inverted(&self, port: usize) -> u8 {
        self.file[IPOL][port] & self.file[IODIR][port]
    }

    fn value(&self, register: usize, port: usize) -> u8 {
        match register {
            GPIO => self.levels().to_le_bytes()[port] ^ self.inverted(port),
            _ => self.file[register][port],
        }
    }

    fn armed(&self, port: usize) -> u8 {
        self.file[IODIR][port] & self.file[GPINTEN][port]
    }

    /// The pins in compare mode that differ from DEFVAL.
    fn mismatched(&self, port: usize, levels: u8) -> u8 {
        let differing = levels ^ self.inverted(port) ^ self.file[DEFVAL][port];
        self.armed(port) & self.file[INTCON][port] & differing
    }

    /// The first event freezes INTF and INTCAP. A later change waits, for as long as it lasts, until they are cleared.
    fn watch(&mut self, port: usize, levels: u8) {
        let on_change = self.armed(port) & !self.file[INTCON][port];
        if self.file[INTF][port] != 0 {
            self.reference[port] = self.reference[port] & on_change | levels & !on_change;
            return;
        }
        let cause = self.mismatched(port, levels) | on_change & (levels ^ self.reference[port]);
        self.reference[port] = levels;
        if cause != 0 {
            self.file[INTF][port] = cause;
            self.file[INTCAP][port] = levels ^ self.inverted(port);
        }
    }

    /// Reading INTCAP or GPIO re-arms the port. A pin that still differs from DEFVAL holds INT. A change
    /// that was waiting fires at the next thing to happen, so INT is let go in between and makes a new edge.
    fn acknowledge(&mut self, port: usize) {
        self.file[INTF][port] = 0;
        if self.armed(port) == 0 {
            return;
        }
        let levels = self.levels().to_le_bytes()[port];
        if self.mismatched(port, levels) != 0 {
            self.watch(port, levels);
        }
    }
}

impl Expander for Mcp23017 {
    fn start(&mut self) {
        self.awaits_pointer = true;
    }

    fn write(&mut self, byte: u8) -> bool {
        if std::mem::take(&mut self.awaits_pointer) {
            self.pointer = byte;
            return true;
        }
        match self.locate(self.pointer) {
            None | Some((INTF | INTCAP, _)) => {}
            Some((IOCON, _)) if self.ports == 1 => self.file[IOCON] = [byte & !(BANK | MIRROR | 1); 2],
            Some((IOCON, _)) => self.file[IOCON] = [byte & !1; 2],
            Some((GPIO, port)) => self.file[OLAT][port] = byte,
            Some((register, port)) => self.file[register][port] = byte,
        }
        self.advance_pointer();
        self.inputs_changed();
        true
    }

    fn begin_read(&mut self) -> u8 {
        self.inputs_changed();
        let Some((register, port)) = self.locate(self.pointer) else { return 0 };
        if register == GPIO {
            self.drift(port);
        }
        self.value(register, port)
    }

    fn end_read(&mut self) {
        if let Some((INTCAP | GPIO, port)) = self.locate(self.pointer) {
            self.acknowledge(port);
        }
        self.advance_pointer();
    }

    fn end(&mut self) {
        self.inputs_changed();
    }

    fn reset(&mut self) {
        *self = Self::new(self.pins.clone(), self.ports);
        self.file[IODIR] = [0xff; 2];
        self.inputs_changed();
    }

    fn interrupt_is_active(&self, index: usize) -> bool {
        let flags = self.file[INTF];
        if self.configured(MIRROR) { flags != [0; 2] } else { flags[index] != 0 }
    }

    fn interrupt(&self, index: usize) -> Drive {
        let active = self.interrupt_is_active(index);
        if self.configured(ODR) {
            Drive::open_drain(!active)
        } else {
            Drive::push_pull(active == self.configured(INTPOL))
        }
    }

    fn registers(&self) -> Vec<Register> {
        let located = (0..=0x1a).filter_map(|address| Some((address, self.locate(address)?)));
        located
            .filter(|&(_, place)| place != (IOCON, 1))
            .map(|(address, (register, port))| Register {
                name: self.name(register, port),
                address: Some(address),
                value: self.value(register, port).into(),
                bits: match (register, self.ports) {
                    (IOCON, 1) => &LONE_IOCON_BITS,
                    (IOCON, _) => &IOCON_BITS,
                    (_, 1) => &LONE_PINS,
                    _ => &PINS[8 * port..][..8],
                },
            })
            .collect()
    }

    fn next_byte(&self, read: bool) -> Meaning {
        if !read && self.awaits_pointer {
            return Meaning::Pointer;
        }
        let Some((index, port)) = self.locate(self.pointer) else { return Meaning::Unmapped };
        let (register, first_pin) = (self.name(index, port), 8 * port);
        match index {
            GPIO if read => Meaning::Pins {
                register,
                first_pin,
                inputs: self.file[IODIR][port],
                inverted: self.inverted(port),
            },
            INTF | INTCAP if read => Meaning::History { register, first_pin },
            _ => Meaning::Register(register),
        }
    }

    #[inline]
    fn outputs(&self) -> Outputs {
        let both_ports = |register: usize| u16::from_le_bytes(self.file[register]);
        Outputs::push_pull(both_ports(IODIR), both_ports(OLAT), both_ports(GPPU))
    }

    fn pins(&self) -> &Pins {
        &self.pins
    }

    fn pins_mut(&mut self) -> &mut Pins {
        &mut self.pins
    }

    #[inline]
    fn inputs_changed(&mut self) {
        let [a, b] = self.levels().to_le_bytes();
        // With no pin armed there is nothing to capture, and nothing waits.
        if self.file[GPINTEN] == [0; 2] {
            self.reference = [a, b];
            return;
        }
        self.watch(0, a);
        self.watch(1, b);
    }
}
