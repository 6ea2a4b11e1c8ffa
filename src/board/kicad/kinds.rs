//! What a footprint is, by its value, its name and its reference.

use super::{controller::ControllerKind, pattern, pcb::Footprint, pinouts};
use crate::{
    board::parts::part_names,
    input::{Error, unknown, yaml::Node},
    parts::{Design, ExpanderPart, HallPart, LedPart, PartType},
    units::{Capacitance, Resistance},
};
use std::{rc::Rc, str::FromStr};

/// What `--as` takes beside the names of parts.
const WORDS: [&str; 8] = ["none", "wire", "external", "uno", "nano", "mega", "pico", "pi"];

#[derive(Clone)]
pub enum Kind {
    Sensor(&'static HallPart),
    /// An addressable LED.
    Pixel(&'static LedPart),
    Chip(Rc<Design>),
    Resistor(Resistance),
    Capacitor(Capacitance),
    /// A plain LED, with its colour if its value says.
    Lamp(Option<String>),
    /// A diode, a transistor or a button, by its name in a board file.
    Discrete(&'static str),
    Controller(ControllerKind),
    /// So many transistors with their emitters on ground.
    Darlingtons(usize),
    /// It joins the nets of its pads.
    Wire,
    Buffer,
    /// A link that is open as it is drawn.
    Jumper,
    Connector,
    /// With the reason.
    LeftOut(&'static str),
    Unknown,
}

/// `--as VALUE=PART`.
#[derive(Clone)]
pub struct Substitute {
    /// A value, or a reference.
    pub target: String,
    part: String,
}

impl FromStr for Substitute {
    type Err = &'static str;
    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (target, part) = text.rsplit_once('=').ok_or("write VALUE=PART, such as SM351LT=DRV5033FA")?;
        Ok(Self { target: target.trim().into(), part: part.trim().into() })
    }
}

impl Substitute {
    pub fn is_for(&self, footprint: &Footprint) -> bool {
        [&footprint.value, footprint.label(), &footprint.reference]
            .iter()
            .any(|name| name.eq_ignore_ascii_case(&self.target))
    }

    pub fn kind(&self, footprint: &Footprint) -> Result<Kind, Error> {
        let kind = match self.part.to_lowercase().as_str() {
            "none" => Some(Kind::LeftOut("--as says so")),
            "wire" => Some(Kind::Wire),
            "external" => Some(Kind::Controller(ControllerKind::Other)),
            "led" => Some(lamp(footprint)),
            word if WORDS.contains(&word) => {
                ControllerKind::named(&format!("raspberry {word}")).map(Kind::Controller)
            }
            _ => named(&self.part, footprint).or_else(|| passive(&self.part, &self.part)),
        };
        kind.ok_or_else(|| unknown("part", &self.part, &[&WORDS[..], &part_names()].concat()))
    }
}

impl Kind {
    pub fn of(footprint: &Footprint) -> Self {
        let Footprint { value, name, .. } = footprint;
        let (both, prefix) = (format!("{value} {name}"), footprint.prefix());
        if footprint.nets().next().is_none() {
            return Self::LeftOut("they are on no net");
        }
        if !footprint.is_fitted {
            return if prefix == "R" { Self::Jumper } else { Self::LeftOut("they are not fitted") };
        }
        let label = footprint.label();
        let number = label.split([' ', '/', ',']).next().unwrap_or_default();
        // Not by the label, since a footprint called `0603` is no resistor of 603 ohms.
        (passive(&prefix, value))
            .or_else(|| link(footprint, &both))
            .or_else(|| named(label, footprint))
            .or_else(|| named(number, footprint))
            // `Adafruit_MCP23017`, or a footprint such as `LED_WS2812B_PLCC4`.
            .or_else(|| {
                label
                    .split(['_', ' ', '-'])
                    .filter(|word| word.len() > 4)
                    .find_map(|word| named(word, footprint))
            })
            .or_else(|| generic(footprint, &both, &prefix))
            .unwrap_or(Self::Unknown)
    }
}

/// A part or a controller, by its part number.
fn named(name: &str, footprint: &Footprint) -> Option<Kind> {
    (HallPart::by_name(name).map(Kind::Sensor))
        .or_else(|| pixel(name))
        .or_else(|| ExpanderPart::by_name(name).map(|part| Kind::Chip(part.design().into())))
        .or_else(|| name.eq_ignore_ascii_case("button").then_some(Kind::Discrete("button")))
        .or_else(|| listed(PartType::by_name(name)?, footprint))
        .or_else(|| ControllerKind::named(name).filter(|_| footprint.pads.len() > 5).map(Kind::Controller))
}

/// `WS2812B-2020` is a WS2812B.
fn pixel(name: &str) -> Option<Kind> {
    let name = pattern!("^WS2812[A-Z]?").replace(name, "WS2812B");
    let mut ends =
        name.char_indices().map(|(at, c)| at + c.len_utf8()).take(16).collect::<Vec<_>>().into_iter().rev();
    ends.find_map(|end| LedPart::by_name(&name[..end])).map(Kind::Pixel)
}

fn listed(part: &'static PartType, footprint: &Footprint) -> Option<Kind> {
    let has = |pin: &str| footprint.pads.iter().any(|pad| pinouts::function(pad) == pin);
    // A display is another part on each kind of bus.
    let entry = match part.names[0] {
        name @ ("diode" | "schottky" | "NPN" | "PNP" | "NMOS" | "PMOS") => return Some(Kind::Discrete(name)),
        "resistor" | "capacitor" => return passive(part.names[1], &footprint.value),
        "HD44780" if has("SDA") => "address: 0x27",
        "HD44780" => "pins: {}",
        "SSD1306" if has("DC") || has("D/C") => "pins: { DC: none }",
        _ => "{}",
    };
    (part.design)(&Node::from_text("entry", entry).ok()?).ok().map(|design| Kind::Chip(design.into()))
}

/// A resistor or a capacitor whose value is written as `4k7`, `100R`, `0.1uF 16V` or `4,7 kΩ`.
fn passive(prefix: &str, value: &str) -> Option<Kind> {
    let parts = pattern!(r"^(\d*[.,]?\d+)\s*(meg|[pnuµμmkre]?)(\d*)\s*(F|Ω|ohms?)?([^a-z0-9.]|x|$)")
        .captures(value)?;
    let digits = format!("{}{}{}", &parts[1], if parts[3].is_empty() { "" } else { "." }, &parts[3]);
    let number: f64 = digits.replace(',', ".").parse().ok()?;
    let is_in_farads = parts.get(4).is_some_and(|unit| unit.as_str().eq_ignore_ascii_case("f"));
    let is_capacitor = ["C", "CP"].contains(&prefix) || (prefix == value && is_in_farads);
    let scale = match (parts[2].to_lowercase().as_str(), is_capacitor) {
        ("p", true) => 1e-12,
        ("n", true) => 1e-9,
        ("u" | "µ" | "μ", true) => 1e-6,
        ("m", true) => 1e-3,
        // The code on a ceramic capacitor: 104 is 10 and four zeros, in picofarads.
        ("", true) if digits.len() == 3 && number >= 100.0 => {
            return Some(Kind::Capacitor(Capacitance::farads(
                (number / 10.0).floor() * libm::exp10(number % 10.0 - 12.0),
            )));
        }
        ("" | "r" | "e", false) => 1.0,
        ("k", false) => 1e3,
        ("m", false) if &parts[2] == "m" => 1e-3,
        ("m" | "meg", false) => 1e6,
        _ => return None,
    };
    match number * scale {
        farads if is_capacitor => Some(Kind::Capacitor(Capacitance::farads(farads))),
        _ if !["R", "RN", "RP", "RA", value].contains(&prefix) => None,
        ..1.0 => Some(Kind::Wire),
        ohms => Some(Kind::Resistor(Resistance::ohms(ohms))),
    }
}

fn link(footprint: &Footprint, both: &str) -> Option<Kind> {
    let is_choke = ["FB", "F"].contains(&footprint.prefix().as_str()) && footprint.pads.len() == 2;
    if is_choke || pattern!("bridged|net-?tie|ferrite|fuse").is_match(both) {
        Some(Kind::Wire)
    } else if footprint.prefix() == "JP" && footprint.pads.len() <= 3
        || pattern!("jumper|SW_DIP").is_match(both)
    {
        Some(Kind::Jumper)
    } else {
        pinouts::of_buffer(&footprint.value).map(|_| Kind::Buffer)
    }
}

fn lamp(footprint: &Footprint) -> Kind {
    let colour = pattern!("red|green|blue|yellow|white|orange|amber").find(&footprint.value);
    Kind::Lamp(colour.map(|colour| colour.as_str().to_lowercase()))
}

/// By the names in KiCad's own libraries, and the usual references.
fn generic(footprint: &Footprint, both: &str, prefix: &str) -> Option<Kind> {
    let pads = footprint.pads.len();
    let is_pi = pads >= 26 && pattern!("raspberry.?pi|rpi").is_match(both);
    let transistor = pattern!("^Q_(NPN|PNP|NMOS|PMOS)").captures(&footprint.value);
    Some(match () {
        () if pattern!(r"reed|^(MK\d\d|CT10|KSK|MDSM|ORD\d|591[67])").is_match(both) => {
            Kind::Sensor(HallPart::by_name("reed")?)
        }
        () if let Some(number) = pattern!(r"WS281\d\w?|SK6812|APA102|SK9822").find(both) => {
            pixel(number.as_str())?
        }
        () if let Some(transistor) = transistor => named(&transistor[1], footprint)?,
        () if pads > 13
            && let Some(kind) = ControllerKind::named(&footprint.name) =>
        {
            Kind::Controller(kind)
        }
        () if is_pi => Kind::Controller(ControllerKind::Pi),
        () if pattern!("ULN2[08]0[34]").is_match(both) => Kind::Darlingtons((pads / 2).saturating_sub(1)),
        () if pads <= 8 && pattern!("OLED").is_match(both) => named("SSD1306", footprint)?,
        () if pattern!("1602|16x0?2|2004|20x0?4").is_match(&footprint.value) && pads <= 16 => {
            named("HD44780", footprint)?
        }
        () if pads == 2 && (prefix == "LED" || pattern!("(^|[ _])LED").is_match(both)) => lamp(footprint),
        () if pattern!("zener|TVS|ESD|USBLC|PRTR").is_match(both) => {
            Kind::LeftOut("they only protect the circuit")
        }
        () if pads == 2 && prefix == "D" && pattern!(r"schottky|^(SS\d\d|B58|MBR)").is_match(both) => {
            Kind::Discrete("schottky")
        }
        () if pads == 2 && prefix == "D" => Kind::Discrete("diode"),
        () if pattern!("SW_Push|tact|button").is_match(both) => Kind::Discrete("button"),
        () if pattern!("^(USB|barrel|batt)|USB_").is_match(both) || prefix == "BT" => {
            Kind::LeftOut("they are part of the supply")
        }
        () if is_regulator(&footprint.value) || prefix == "L" => Kind::LeftOut("they are part of the supply"),
        () if pattern!("buzzer|speaker|piezo").is_match(both) => Kind::LeftOut("sound is not simulated"),
        () if ["Y", "X"].contains(&prefix) && pads <= 4 => Kind::LeftOut("they are a controller's clock"),
        () if pads == 1 && (prefix == "TP" || !pattern!("conn|header").is_match(both)) => {
            Kind::LeftOut("they are test points or mountings")
        }
        () if ["J", "P", "CN", "CON", "JP"].contains(&prefix)
            || pattern!("^(conn|header|JST|screw)").is_match(&footprint.value) =>
        {
            Kind::Connector
        }
        () if ["C", "CP"].contains(&prefix) => Kind::LeftOut("their capacitance is not given"),
        () => return None,
    })
}

fn is_regulator(value: &str) -> bool {
    let families = pattern!(
        r"^([A-Z]*1117|L?M?78[LM]?\d\d|LM317|LM25[79]|MP[12]\d{3}|AP2\d{3}|AP7\d{3}|XC62|MCP1[78]|MCP73|TP40|TLV7|",
        r"TPS[567]|MIC5[25]|ME62|HT7[35]|RT9\d{3}|MT3608|LP29|LP59)|regulator|buck|LDO",
    );
    families.is_match(value)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_are_read_however_they_are_spelt() {
        let read = |prefix, value| match passive(prefix, value) {
            Some(Kind::Resistor(resistance)) => resistance.to_string(),
            Some(Kind::Capacitor(capacitance)) => capacitance.to_string(),
            Some(Kind::Wire) => "wire".into(),
            _ => "unknown".into(),
        };
        for (prefix, values, expected) in [
            (
                "R",
                &["4k7", "4K7", "4.7k", "4,7 kΩ", "4700", "4.7kOhm", "4.7k 1%", "4k7_0603"][..],
                "4.7 kohm",
            ),
            ("R", &["100R", "100", "100 ohms", "0.1k", "100E"], "100 ohm"),
            ("R", &["1M", "1meg"], "1 Mohm"),
            ("R", &["0", "0R", "10m"], "wire"),
            ("C", &["100n", "100nF", "0.1uF", ".1µF", "0u1", "104", "100nF/50V", "100NF"], "100 nF"),
            ("R", &["R", "10uF"], "unknown"),
            ("U", &["4067", "49E"], "unknown"),
        ] {
            values.iter().for_each(|value| assert_eq!(read(prefix, value), expected, "{value}"));
        }
    }
}
