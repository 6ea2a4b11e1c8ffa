//! Which of a capture's channels carries what.

use super::Levels;
use crate::{
    board::{Board, Feed},
    events::Party,
    input::{Error, unknown},
    parts::LedPart,
    units::Time,
    wire::spi,
};
use std::{path::Path, str::FromStr};

const ROLES: &[&str] = &["sda", "scl", "serial", "host", "leds", "sck", "mosi", "cs"];
const EXAMPLE: &str = "sda=D6,scl=D7,leds=D0,serial=D1@115200";
/// What people call each role's channel, as [`bare`] writes it.
const USUAL_NAMES: [(&str, &[&str]); 8] = [
    ("sda", &["sda", "i2csda", "sda0", "sda1"]),
    ("scl", &["scl", "i2cscl", "scl0", "scl1"]),
    ("serial", &["tx", "txd", "tx0", "uarttx", "serial"]),
    ("host", &["rx", "rxd", "rx0", "uartrx", "host"]),
    ("leds", &["leds", "din", "datain", "leddata", "ws2812", "ws2812b", "neopixel"]),
    ("sck", &["sck", "sclk", "clk", "spiclk"]),
    ("mosi", &["mosi", "copi", "spimosi"]),
    ("cs", &["cs", "ss", "ncs", "csn"]),
];

/// The text of `--map`.
#[derive(Clone, Debug)]
pub struct Map(Vec<Entry>);

/// `role=channel@option@option`.
#[derive(Clone, Debug)]
struct Entry {
    role: String,
    channel: String,
    options: Vec<String>,
}

impl FromStr for Map {
    type Err = Error;
    fn from_str(text: &str) -> Result<Self, Error> {
        let entry = |text: &str| {
            let malformed = || Error::new(format!("`{text}` should be ROLE=CHANNEL, as in {EXAMPLE}"));
            let (role, rest) = text.split_once('=').ok_or_else(malformed)?;
            let mut words = rest.split(['@', ':']).map(|word| word.trim().to_owned());
            let channel = words.next().filter(|channel| !channel.is_empty()).ok_or_else(malformed)?;
            Ok(Entry { role: role.trim().to_lowercase(), channel, options: words.collect() })
        };
        text.split(',').filter(|text| !text.trim().is_empty()).map(entry).collect::<Result<_, _>>().map(Self)
    }
}

impl Map {
    /// From the names of the channels, and of the pins that the board's chains are on.
    fn guess(names: &[String], board: Option<&Board>) -> Self {
        let entry =
            |role: &str, channel: String| Entry { role: role.to_owned(), channel, options: Vec::new() };
        let named = |usual: &[&str]| names.iter().find(|name| usual.contains(&bare(name).as_str())).cloned();
        let mut entries = Vec::new();
        for (index, chain) in board.iter().flat_map(|board| &board.chains).enumerate() {
            if let (Some(board), Feed::Pins { data, clock, .. }) = (board, &chain.feed) {
                let wires =
                    [data].into_iter().chain(clock).map(|wire| named(&[&bare(&board.wires[wire.0].name)]));
                let channels: Option<Vec<String>> = wires.collect();
                entries.extend(channels.map(|channels| entry(&format!("leds.{index}"), channels.join("+"))));
            }
        }
        let usual = USUAL_NAMES.iter().filter(|(role, _)| *role != "leds" || entries.is_empty());
        let usual: Vec<Entry> = usual.filter_map(|(role, usual)| Some(entry(role, named(usual)?))).collect();
        let has = |role: &str| usual.iter().any(|entry| entry.role == role);
        let whole = |entry: &&Entry| match entry.role.as_str() {
            "sda" | "scl" => has("sda") && has("scl"),
            "sck" | "mosi" | "cs" => has("sck") && has("mosi"),
            _ => true,
        };
        entries.extend(usual.iter().filter(whole).cloned());
        Self(entries)
    }
}

/// A name without its case, spaces and punctuation, which differ between exports of one capture.
fn bare(name: &str) -> String {
    name.to_lowercase().replace(|c: char| !c.is_alphanumeric(), "")
}

/// A map applied to a capture. Channels are indices into its list.
#[derive(Default)]
pub(super) struct Plan {
    pub sda: Option<usize>,
    pub scl: Option<usize>,
    pub sck: Option<usize>,
    pub mosi: Option<usize>,
    pub cs: Option<usize>,
    pub spi_mode: spi::Mode,
    pub serial: Vec<SerialPlan>,
    pub chains: Vec<ChainPlan>,
    /// Expanders' pins, named as `0x20.GPA0`.
    pub pins: Vec<(String, usize)>,
    /// Whether the channels' names made the map.
    pub guessed: bool,
    /// Each entry but the serial lines, whose rates may be still unknown.
    spelled: Vec<String>,
}

pub(super) struct SerialPlan {
    pub from: Party,
    pub channel: usize,
    pub baud: Option<u32>,
}

pub(super) struct ChainPlan {
    pub index: usize,
    pub data: usize,
    pub clock: Option<usize>,
    pub part: Option<&'static LedPart>,
    pub count: Option<usize>,
    /// The shortest pulse that is a 1.
    pub threshold: Option<Time>,
}

impl Plan {
    pub fn new(
        map: Option<Map>,
        names: &[String],
        board: Option<&Board>,
        path: &Path,
    ) -> Result<Self, Error> {
        if names.is_empty() {
            return Err(Error::in_file(path, "the capture has no logic channels"));
        }
        let mut plan = Self { guessed: map.is_none(), ..Self::default() };
        let Map(entries) = map.unwrap_or_else(|| Map::guess(names, board));
        if entries.is_empty() {
            let cause = format!("cannot tell what the channels carry: {}", names.join(", "));
            return Err(Error::in_file(path, cause).help(format!("say so with --map, as in --map {EXAMPLE}")));
        }
        if entries.len() > Levels::BITS as usize / 2 {
            return Err(Error::new(format!("a map may have at most {} entries", Levels::BITS / 2)));
        }
        entries.iter().try_for_each(|entry| plan.add(entry, names, board))?;
        if plan.sda.is_some() != plan.scl.is_some() || (plan.sda.is_some() && plan.sda == plan.scl) {
            return Err(Error::new("I2C needs `sda` and `scl` in the map, on two channels"));
        }
        if plan.sck.is_some() != plan.mosi.is_some() || (plan.cs.is_some() && plan.sck.is_none()) {
            return Err(Error::new("SPI needs both `sck` and `mosi` in the map"));
        }
        Ok(plan)
    }

    fn add(&mut self, entry: &Entry, names: &[String], board: Option<&Board>) -> Result<(), Error> {
        let Entry { role, options, .. } = entry;
        let twice = || Error::new(format!("the map gives `{role}` twice"));
        let channel = || find_channel(&entry.channel, names);
        let once = |slot: &mut Option<usize>| slot.replace(channel()?).map_or(Ok(()), |_| Err(twice()));
        match role.as_str() {
            "sda" | "scl" | "mosi" | "cs" if !options.is_empty() => {
                return Err(Error::new(format!("`{role}` takes no option such as `{}`", options[0])));
            }
            "sda" => once(&mut self.sda)?,
            "scl" => once(&mut self.scl)?,
            "mosi" => once(&mut self.mosi)?,
            "cs" => once(&mut self.cs)?,
            "sck" => {
                once(&mut self.sck)?;
                options.iter().try_for_each(|option| set_spi_option(&mut self.spi_mode, option))?;
            }
            "serial" | "tx" | "host" | "rx" => {
                let from = if matches!(role.as_str(), "serial" | "tx") { Party::Board } else { Party::Host };
                if self.serial.iter().any(|line| line.from == from) {
                    return Err(twice().help("`serial` is what the board sends, and `host` what it receives"));
                }
                self.serial.push(SerialPlan { from, channel: channel()?, baud: baud(options)? });
                return Ok(());
            }
            _ if role.starts_with("0x") && role.contains('.') => {
                let (address, pin) = role[2..].split_once('.').unwrap_or_default();
                let bad =
                    |_| Error::new(format!("`{role}` should be an address and a pin, such as 0x20.GPA0"));
                let address = u8::from_str_radix(address, 16).map_err(bad)?;
                self.pins.push((format!("{address:#04x}.{}", pin.to_uppercase()), channel()?));
            }
            _ => {
                let next = self.chains.last().map_or(Some(0), |chain| chain.index.checked_add(1));
                // Plain LEDs are chains too, but have no data to decode.
                let plain = board.iter().flat_map(|board| &board.chains).skip(next.unwrap_or(0));
                let next = next.map(|next| next + plain.take_while(|chain| chain.part().is_none()).count());
                let index = if role == "leds" {
                    next
                } else {
                    role.strip_prefix("leds.").and_then(|n| n.parse().ok())
                };
                let index = index.ok_or_else(|| unknown("role", role, ROLES))?;
                if self.chains.iter().any(|chain| chain.index == index) {
                    return Err(twice());
                }
                self.chains.push(ChainPlan::new(index, entry, names, board)?);
            }
        }
        let options: String = options.iter().flat_map(|option| ["@", option]).collect();
        self.spelled.push(format!("{role}={}{options}", entry.channel));
        Ok(())
    }

    /// As `--map` would give it.
    pub fn spelled(&self, names: &[String]) -> String {
        let serial = self.serial.iter().map(|line| {
            let role = if line.from == Party::Board { "serial" } else { "host" };
            let baud = line.baud.map(|baud| format!("@{baud}")).unwrap_or_default();
            format!("{role}={}{baud}", names[line.channel])
        });
        self.spelled.iter().cloned().chain(serial).collect::<Vec<_>>().join(",")
    }
}

impl ChainPlan {
    fn new(index: usize, entry: &Entry, names: &[String], board: Option<&Board>) -> Result<Self, Error> {
        let (data, clock) = match entry.channel.split_once('+').filter(|_| !names.contains(&entry.channel)) {
            Some((data, clock)) => (find_channel(data, names)?, Some(find_channel(clock, names)?)),
            None => (find_channel(&entry.channel, names)?, None),
        };
        let chain = board.and_then(|board| board.chains.get(index));
        let (mut part, mut threshold) = (chain.and_then(|chain| chain.part()), None);
        for option in &entry.options {
            match (bare(option).as_str(), option.parse()) {
                ("rgbw" | "grbw", _) => part = LedPart::by_name("SK6812RGBW"),
                (_, Ok(time)) => threshold = Some(time),
                _ => {
                    let choices = || [vec!["rgbw"], LedPart::names()].concat();
                    part = Some(
                        LedPart::by_name(option).ok_or_else(|| unknown("LED part", option, &choices()))?,
                    );
                }
            }
        }
        if part.is_some_and(LedPart::is_clocked) != clock.is_some() {
            return Err(Error::new(
                "LEDs with a clock need both channels and their part, and other LEDs one channel",
            )
            .help("write leds=DATA+CLOCK@APA102, or leds=DATA"));
        }
        Ok(Self { index, data, clock, part, count: chain.map(|chain| chain.leds.len()), threshold })
    }
}

/// By its name, however punctuated, or by its number.
fn find_channel(typed: &str, names: &[String]) -> Result<usize, Error> {
    let wanted = bare(typed);
    let number = typed.parse::<usize>().ok();
    let numbered = |name: &String| {
        number.is_some_and(|n| [format!("d{n}"), format!("channel{n}")].contains(&bare(name)))
    };
    (names.iter().position(|name| name == typed))
        .or_else(|| names.iter().position(|name| !wanted.is_empty() && bare(name) == wanted))
        .or_else(|| names.iter().position(numbered))
        .ok_or_else(|| unknown("channel", typed, &names.iter().map(String::as_str).collect::<Vec<_>>()))
}

fn baud(options: &[String]) -> Result<Option<u32>, Error> {
    let bad = || Error::new(format!("`{}` is not a baud rate, such as 115200", options.join("@")));
    match options {
        [] => Ok(None),
        [rate] => rate.parse().ok().filter(|rate| (50..=50_000_000).contains(rate)).map(Some).ok_or_else(bad),
        _ => Err(bad()),
    }
}

fn set_spi_option(mode: &mut spi::Mode, option: &str) -> Result<(), Error> {
    const OPTIONS: [&str; 5] = ["mode0", "mode1", "mode2", "mode3", "lsb"];
    match OPTIONS.iter().position(|name| *name == bare(option)) {
        Some(number @ ..4) => (mode.cpol, mode.cpha) = (number & 2 != 0, number & 1 != 0),
        Some(_) => mode.lsb_first = true,
        None => return Err(unknown("SPI option", option, &OPTIONS)),
    }
    Ok(())
}
