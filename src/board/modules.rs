//! The `module` and `modules` keys: one PCB, placed several times.

use super::{WireId, wires::Wires};
use crate::{
    chess::Square,
    input::{Error, unknown, yaml::Node},
    parts::{ExpanderPart, Multiplexer},
    units::Capacitance,
};

const PCB_KEYS: &[&str] = &["expander", "capacitors", "sensors", "leds"];
const KEYS: &[&str] =
    &["address", "at", "turn", "name", "interrupt", "mux", "expander", "capacitors", "sensors", "leds"];
const CAPACITOR_KEYS: &[&str] = &["bulk", "per_square"];
const MUX_KEYS: &[&str] = &["address", "channel"];
const MAX_MODULES: usize = 64;

/// An expander and the squares around it, in the board's own squares.
#[derive(Clone, Debug)]
pub struct Module {
    pub name: Option<String>,
    pub address: u8,
    pub mux: Option<Mux>,
    pub expander: &'static ExpanderPart,
    /// One entry for each of the expander's pins.
    pub sensors: Vec<Option<Square>>,
    /// In chain order.
    pub leds: Vec<Option<Square>>,
    /// The wire on each of the expander's INT pins.
    pub interrupts: Vec<Option<WireId>>,
    pub bulk: Capacitance,
    pub per_square: Capacitance,
}

/// A channel of a TCA9548A.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mux {
    pub address: u8,
    pub channel: u8,
}

/// Where a 4×4 module lies on the board.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Seat {
    /// The lowest-left square covered.
    pub at: Square,
    /// Anticlockwise.
    pub quarter_turns: u8,
}

impl Seat {
    /// The board's square under the module's own square, a1 to d4.
    pub fn place(self, own: Square) -> Option<Square> {
        let turn = |(file, rank): (u8, u8), _| Some((3u8.checked_sub(rank)?, file));
        let (file, rank) = (0..self.quarter_turns).try_fold((own.file(), own.rank()), turn)?;
        Square::new(self.at.file() + file, self.at.rank() + rank)
    }

    fn read(entry: &Node) -> Result<Option<Self>, Error> {
        let Some(at) = entry.get("at") else {
            return entry.get("turn").map_or(Ok(None), |turn| Err(turn.error("`turn` needs `at` beside it")));
        };
        let turns = [("0", 0), ("90", 1), ("180", 2), ("270", 3), ("-90", 3), ("360", 0)];
        let quarter_turns = entry.optional("turn", |turn| turn.choice("turn", &turns))?.unwrap_or(0);
        Ok(Some(Self { at: at.parse()?, quarter_turns }))
    }
}

impl Module {
    /// What messages call it: `0x21`, with its name or multiplexer channel if it has one.
    pub fn label(&self) -> String {
        let address = format!("{:#04x}", self.address);
        match (&self.name, self.mux) {
            (Some(name), _) => format!("{address} ({name})"),
            (None, Some(mux)) => format!("{address} (channel {} of {:#04x})", mux.channel, mux.address),
            (None, None) => address,
        }
    }

    /// The bulk capacitor and every square's, in parallel.
    pub fn capacitance(&self) -> Capacitance {
        self.bulk + self.per_square * self.sensors.iter().flatten().count() as f64
    }

    /// The index of the expander pin that `node` names.
    pub fn pin_named(&self, node: &Node) -> Result<usize, Error> {
        index_of("pin", self.expander.pins, node)
    }
}

fn index_of(what: &str, names: &[&str], node: &Node) -> Result<usize, Error> {
    let text = node.text()?;
    names.iter().position(|name| node.is(name)).ok_or_else(|| unknown(what, text, names).at(&node.place))
}

pub(super) fn read(pcb: &Node, list: &Node, wires: &mut Wires) -> Result<Vec<Module>, Error> {
    pcb.keys(PCB_KEYS)?;
    if let Some(extra) = list.list()?.get(MAX_MODULES) {
        return Err(extra.error(format!("more than the limit of {MAX_MODULES} modules")));
    }
    let mut reader = Reader { wires, sensors: [const { None }; 64], leds: [const { None }; 64] };
    let mut modules: Vec<Module> = Vec::new();
    for entry in list.list()? {
        let mut whole = pcb.clone();
        if entry.keys(KEYS)?.get("at").is_none() {
            whole.remove("sensors");
            whole.remove("leds");
        }
        whole.merge(entry);
        let module = reader.module(&whole)?;
        if let Some(name) = whole.get("name")
            && modules.iter().any(|other| other.name.as_ref().is_some_and(|other| name.is(other)))
        {
            return Err(name.error("another module has this name"));
        }
        modules.push(module);
    }
    Ok(modules)
}

/// What each square is already wired to, in words.
type Taken = [Option<String>; 64];

struct Reader<'a> {
    wires: &'a mut Wires,
    sensors: Taken,
    leds: Taken,
}

impl Reader<'_> {
    fn module(&mut self, entry: &Node) -> Result<Module, Error> {
        let part = entry.require("expander")?;
        let expander = super::part(part, ExpanderPart::by_name, ExpanderPart::names)?;
        let address = read_address(entry.require("address")?, expander.name, &expander.addresses)?;
        let seat = Seat::read(entry)?;
        let (sensors, leds) = (entry.optional("sensors", Node::list)?, entry.optional("leds", Node::list)?);
        let (sensors, pins) = (sensors.unwrap_or_default(), expander.pins);
        if let Some(extra) = sensors.get(pins.len()) {
            let culprit = if super::layering::is_default(extra) { part } else { extra };
            let message =
                format!("a {} has {} pins, but `sensors` lists {}", expander.name, pins.len(), sensors.len());
            return Err(culprit.error(message));
        }
        let pin = |index: usize| format!("{} of module {address:#04x}", pins[index]);
        let mut sensors = squares(entry, sensors, seat, &mut self.sensors, pin)?;
        sensors.resize(pins.len(), None);
        let led = |index: usize| format!("LED {index} of module {address:#04x}");
        let capacitors = entry.require("capacitors")?.keys(CAPACITOR_KEYS)?;
        Ok(Module {
            name: entry.optional("name", Node::text)?.map(String::from),
            address,
            mux: entry.optional("mux", read_mux)?,
            expander,
            sensors,
            leds: squares(entry, leds.unwrap_or_default(), seat, &mut self.leds, led)?,
            interrupts: self.interrupts(entry.get("interrupt"), expander)?,
            bulk: read_capacitor(capacitors.require("bulk")?)?,
            per_square: read_capacitor(capacitors.require("per_square")?)?,
        })
    }

    /// One pin for the first INT, a list in the chip's order, or pins by name.
    fn interrupts(&mut self, node: Option<&Node>, part: &ExpanderPart) -> Result<Vec<Option<WireId>>, Error> {
        let mut lines = vec![None; part.interrupts.len()];
        let Some(node) = node else { return Ok(lines) };
        let given: Vec<(usize, &Node)> = if node.is_map() {
            let named = node
                .entries()?
                .iter()
                .map(|(name, pin)| Ok((index_of("INT pin", part.interrupts, name)?, pin)));
            named.collect::<Result<_, Error>>()?
        } else {
            node.one_or_more().iter().enumerate().collect()
        };
        for (index, pin) in given.into_iter().filter(|(_, pin)| !pin.is_none()) {
            let extra = || pin.error(format!("a {} has only {}", part.name, part.interrupts.join(" and ")));
            *lines.get_mut(index).ok_or_else(extra)? = Some(self.wires.claim(pin, Wires::INTERRUPT)?);
        }
        Ok(lines)
    }
}

fn squares(
    entry: &Node,
    list: &[Node],
    seat: Option<Seat>,
    taken: &mut Taken,
    describe: impl Fn(usize) -> String,
) -> Result<Vec<Option<Square>>, Error> {
    let mut placed: Vec<Option<Square>> = Vec::new();
    for (index, item) in list.iter().enumerate() {
        if item.is_none() {
            placed.push(None);
            continue;
        }
        let mut square: Square = item.parse()?;
        let at = entry.get("at").unwrap_or(item);
        if let Some(seat) = seat {
            if square.file() > 3 || square.rank() > 3 {
                return Err(item
                    .error(format!("{square} is not on a module, whose own squares are a1 to d4"))
                    .help("leave out `at` to write the board's own squares"));
            }
            square = seat
                .place(square)
                .ok_or_else(|| at.error(format!("a module at {} overhangs the board", seat.at)))?;
        }
        if let Some(first) = taken[square.index()].replace(describe(index)) {
            let culprit = if placed.contains(&Some(square)) { item } else { at };
            return Err(
                culprit.error(format!("{square} is wired twice: to {first} and to {}", describe(index)))
            );
        }
        placed.push(Some(square));
    }
    Ok(placed)
}

fn read_address(node: &Node, part: &str, valid: &std::ops::RangeInclusive<u8>) -> Result<u8, Error> {
    let address = node.integer(0..=u8::MAX)?;
    if valid.contains(&address) {
        return Ok(address);
    }
    let (first, last) = (valid.start(), valid.end());
    let error = node.error(format!("a {part} answers at {first:#04x} to {last:#04x}, not at {address:#04x}"));
    Err(if valid.contains(&(address >> 1)) {
        error.help(format!("addresses have 7 bits here: write {:#04x}", address >> 1))
    } else {
        error
    })
}

fn read_mux(node: &Node) -> Result<Mux, Error> {
    node.keys(MUX_KEYS)?;
    let address =
        node.optional("address", |address| read_address(address, "TCA9548A", &Multiplexer::ADDRESSES))?;
    Ok(Mux { address: address.unwrap_or(0x70), channel: node.require("channel")?.integer(0..=7)? })
}

fn read_capacitor(node: &Node) -> Result<Capacitance, Error> {
    if node.is_none() || node.is("0") {
        return Ok(Capacitance::ZERO);
    }
    node.within(Capacitance::ZERO..=Capacitance::farads(1.0))
}

pub(super) fn find(modules: &[Module], node: &Node) -> Result<usize, Error> {
    let address = node.integer(0..=u8::MAX).ok();
    let meant = |module: &Module| {
        Some(module.address) == address || module.name.as_ref().is_some_and(|name| node.is(name))
    };
    let mut found = (0..modules.len()).filter(|&index| meant(&modules[index]));
    match (found.next(), found.next()) {
        (Some(index), None) => Ok(index),
        (Some(_), Some(_)) => {
            Err(node.error("several modules have this address").help("give each a `name`, and use that"))
        }
        (None, _) => {
            let labels: Vec<String> = modules.iter().map(Module::label).collect();
            let error = node.error(format!("the board has no module `{}`", node.text()?));
            Err(if labels.is_empty() { error } else { error.help(format!("it has {}", labels.join(", "))) })
        }
    }
}
