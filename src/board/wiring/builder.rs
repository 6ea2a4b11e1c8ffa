//! A circuit that is being read: parts are fitted, and their pins are joined to nets.

use super::{ControllerPin, Groups, Holder, I2cLines, Port, SpiPort, net_names};
use crate::{
    board::{Controller, Mux, layering::is_default},
    chess::Square,
    input::{
        Error, Place,
        yaml::{Node, Value},
    },
    mcu::{Electrics, McuType},
    net::{BranchId, NetId, Netlist, PartId, PinId, Role, Terminal, TerminalId},
    parts::{Design, Instance, Pin},
    units::{Resistance, Voltage},
};
use std::{
    collections::{BTreeMap, HashMap},
    sync::Arc,
};

const MAX_PARTS: usize = 4096;
/// Of a controller that is outside, and so has whatever pins a board names.
const MAX_NAMED_PINS: usize = 250;
const PI_PINS: u8 = 28;

/// What a pin is joined to.
#[derive(Clone, Debug)]
pub enum NetRef {
    Net(NetId),
    /// Whatever that pin is on. With a name, the net gets it if it has none, and a waveform.
    Pin(PartId, PinId, Option<String>),
    Nothing,
}

/// All that is said of a part but its pins.
pub struct Fitting {
    pub design: Arc<Design>,
    pub label: String,
    pub place: Place,
    pub name: Option<String>,
    pub square: Option<Square>,
    pub module: Option<usize>,
}

/// Whose pins a board may name.
#[derive(Clone, Copy)]
pub(super) enum Pinout {
    Chip(&'static dyn McuType),
    Pi,
    Any,
}

pub struct Builder<'a> {
    pub(super) description: &'a Node,
    pub(super) pinout: Pinout,
    electrics: &'static Electrics,
    pub(super) vcc: NetId,
    pub(super) ground: NetId,
    pub(super) netlist: Netlist,
    pub(super) holders: Vec<Holder>,
    pub(super) pins: Vec<ControllerPin>,
    pub parts: Vec<Instance>,
    pub groups: Groups,
    /// What the board file joins each pin to, and where it says so.
    pub(super) joins: BTreeMap<TerminalId, (NetRef, Place)>,
    /// The nets of the pins that have been looked up.
    pub(super) resolved: HashMap<TerminalId, NetId>,
    /// Nets by their names in lower case, with where each was first written.
    pub(super) words: BTreeMap<String, (NetId, Place)>,
    /// What the shorthands and the controller's own ports have taken a net for.
    pub(super) purposes: BTreeMap<NetId, String>,
    pub(super) signals: Vec<NetId>,
    pub(super) sensors: [Option<PartId>; 64],
    /// Resistors that belong to no part: to a rail from a net.
    pub(super) pulls: BTreeMap<NetId, (NetId, Resistance)>,
    /// The parts that have an address, with it and any multiplexer.
    pub(super) targets: Vec<(PartId, u8, Option<Mux>)>,
    pub(super) buses: Vec<I2cLines>,
    /// The place among them of the one that `i2c` describes.
    pub(super) main_bus: Option<usize>,
    pub(super) ports: Vec<Port>,
    pub(super) spi: Vec<SpiPort>,
}

impl Fitting {
    pub fn new(design: impl Into<Arc<Design>>, label: String, node: &Node) -> Self {
        Self {
            design: design.into(),
            label,
            place: node.place.clone(),
            name: None,
            square: None,
            module: None,
        }
    }
}

impl<'a> Builder<'a> {
    pub const INTERRUPT: &'static str = "an interrupt line";

    pub fn new(description: &'a Node, controller: &Controller, supply: Voltage) -> Self {
        let mut netlist = Netlist::default();
        let [ground, vcc] = [("ground", Voltage::ZERO), ("vcc", supply)].map(|(name, voltage)| {
            let net = netlist.add_net(name);
            netlist.nets[net.index()].rail = Some(voltage);
            net
        });
        let (pinout, pins): (_, Vec<(PinId, String)>) = match controller {
            Controller::Mcu(mcu) => (
                Pinout::Chip(mcu.chip),
                mcu.chip.pins().into_iter().map(|pin| (pin, mcu.chip.pin_name(pin))).collect(),
            ),
            Controller::Linux(_) => {
                (Pinout::Pi, (0..PI_PINS).map(|line| (PinId(line), format!("GPIO{line}"))).collect())
            }
            Controller::External => (Pinout::Any, Vec::new()),
        };
        let mut builder = Self {
            description,
            pinout,
            electrics: controller.electrics(),
            vcc,
            ground,
            netlist,
            holders: Vec::new(),
            pins: Vec::new(),
            parts: Vec::new(),
            groups: Groups::default(),
            joins: BTreeMap::new(),
            resolved: HashMap::new(),
            words: BTreeMap::new(),
            purposes: BTreeMap::new(),
            signals: Vec::new(),
            sensors: [None; 64],
            pulls: BTreeMap::new(),
            targets: Vec::new(),
            buses: Vec::new(),
            main_bus: None,
            ports: Vec::new(),
            spi: Vec::new(),
        };
        for (id, name) in pins {
            builder.add_controller_pin(id, &name);
        }
        builder
    }

    pub fn is_on_mcu(&self) -> bool {
        matches!(self.pinout, Pinout::Chip(_))
    }

    pub fn is_on_linux(&self) -> bool {
        matches!(self.pinout, Pinout::Pi)
    }

    /// `vcc` or `ground`.
    pub fn rail(&self, high: bool) -> NetId {
        if high { self.vcc } else { self.ground }
    }

    pub fn supply(&self) -> Voltage {
        self.netlist.net(self.vcc).rail.unwrap_or_default()
    }

    /// What the controller drives as high.
    pub(super) fn logic(&self) -> Voltage {
        self.electrics.logic.unwrap_or(self.supply())
    }

    pub(super) fn add_terminal(&mut self, holder: Holder, net: NetId, pin: Pin) -> TerminalId {
        let Pin { role, output, pull, rating, .. } = pin;
        self.netlist.terminals.push(Terminal {
            net,
            role,
            high: self.logic(),
            output,
            pull,
            threshold: None,
            rating,
        });
        self.holders.push(holder);
        TerminalId::new(self.holders.len() - 1)
    }

    fn add_controller_pin(&mut self, id: PinId, name: &str) {
        let Electrics { output, pull, rating, .. } = *self.electrics;
        let net = self.netlist.add_net(name);
        let terminal =
            self.add_terminal(Holder::Controller(id), net, Pin { output, pull, rating, ..Pin::io(&[]) });
        self.pins.push(ControllerPin { id, terminal, net, is_wired: false });
    }

    /// The net of a controller's pin, which is wired from now on, and is called `name` if it was not before.
    pub(super) fn wire_pin(&mut self, id: PinId, name: &str) -> NetId {
        let pin = self.pins.iter_mut().find(|pin| pin.id == id).expect("a chip has the pins that it names");
        if !std::mem::replace(&mut pin.is_wired, true) {
            name.clone_into(&mut self.netlist.nets[pin.net.index()].name);
            self.signals.push(pin.net);
        }
        pin.net
    }

    /// The net of the controller's pin of that name.
    pub(super) fn controller_net(&mut self, name: &str, node: &Node) -> Result<NetId, Error> {
        match self.pinout {
            Pinout::Chip(chip) => Ok(self.wire_pin(chip.pin(name).map_err(|cause| node.error(cause))?, name)),
            Pinout::Pi => {
                let line =
                    name.to_uppercase().strip_prefix("GPIO").and_then(|number| number.parse::<u8>().ok());
                let line = line
                    .filter(|&line| line < PI_PINS)
                    .ok_or_else(|| node.expected("a Pi's pin, GPIO0 to GPIO27"))?;
                Ok(self.wire_pin(PinId(line), &format!("GPIO{line}")))
            }
            Pinout::Any
                if name.is_empty() || !name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_') =>
            {
                Err(node.expected("a pin's name, in letters and digits"))
            }
            Pinout::Any => self.named_pin(name, node),
        }
    }

    /// The net of an outside controller's pin, which exists because it is named.
    pub(super) fn named_pin(&mut self, name: &str, node: &Node) -> Result<NetId, Error> {
        let known =
            self.pins.iter().position(|pin| self.netlist.net(pin.net).name.eq_ignore_ascii_case(name));
        let id = PinId(known.unwrap_or(self.pins.len()) as u8);
        if known.is_none() {
            if self.pins.len() == MAX_NAMED_PINS {
                return Err(node.error(format!("more than the limit of {MAX_NAMED_PINS} pins")));
            }
            self.add_controller_pin(id, name);
        }
        Ok(self.wire_pin(id, name))
    }

    /// Whether a word is, or is surely meant as, a pin of the controller.
    fn is_pin_like(&self, word: &str) -> bool {
        let stem = word.trim_end_matches(|c: char| c.is_ascii_digit()).to_ascii_uppercase();
        let is_port = matches!(stem.as_bytes(), [b'P', b'A'..=b'L']);
        let is_usual = stem.len() < word.len() && (is_port || ["", "D", "A", "GP", "GPIO"].contains(&&*stem));
        match self.pinout {
            Pinout::Chip(chip) => is_usual || chip.pin(word).is_ok(),
            Pinout::Pi => is_usual,
            Pinout::Any => word.chars().all(|c| c.is_ascii_alphanumeric() || c == '_'),
        }
    }

    /// The net that a word stands for, which is made when it is first written.
    pub fn word(&mut self, name: &str, node: &Node) -> NetId {
        let add = || (self.netlist.add_net(name), node.place.clone());
        self.words.entry(name.to_lowercase()).or_insert_with(add).0
    }

    pub(super) fn rail_at(&mut self, name: &str, volts: f64, node: &Node) -> NetId {
        if (self.supply().as_volts() - volts).abs() < 0.05 {
            return self.vcc;
        }
        let net = self.word(name, node);
        self.netlist.nets[net.index()].rail = Some(Voltage::volts(volts));
        net
    }

    /// What a name among `pins` means: a rail, a controller's pin, `NAME.PIN`, or any other word.
    pub fn reference(&mut self, name: &str, node: &Node) -> Result<NetRef, Error> {
        Ok(NetRef::Net(match name.trim_start_matches('+').to_lowercase().as_str() {
            "none" | "nc" => return Ok(NetRef::Nothing),
            "" => return Err(node.expected("the name of a net")),
            "ground" | "gnd" => self.ground,
            "vcc" | "vdd" | "supply" => self.vcc,
            "5v" => self.rail_at("5v", 5.0, node),
            "3v3" | "3.3v" => self.rail_at("3v3", 3.3, node),
            "sda" => self.main_bus()?.sda,
            "scl" => self.main_bus()?.scl,
            _ if name.contains('.') => {
                let (part, pin) =
                    self.groups.pin(&self.parts, name).map_err(|error| error.at(&node.place))?;
                return Ok(NetRef::Pin(part, pin, Some(name.into())));
            }
            _ if self.is_pin_like(name) => self.controller_net(name, node)?,
            _ => {
                let net = self.word(name, node);
                self.add_signal(net);
                net
            }
        }))
    }

    /// The nets that a value stands for: one, a range or a list.
    pub fn references<'n>(&mut self, node: &'n Node) -> Result<Vec<(NetRef, &'n Node)>, Error> {
        let channels = |owner: &str, first: &str, last: &str| {
            let names = Groups::channel_range(&self.parts, self.groups.get(owner)?, first, last)?;
            Some(names.into_iter().map(|pin| format!("{owner}.{pin}")).collect())
        };
        let names = net_names(node, &channels)?;
        names.into_iter().map(|(name, item)| Ok((self.reference(&name, item)?, item))).collect()
    }

    /// The net that a shorthand's `pin` names: a controller's pin, or one that `parts` has made.
    pub fn existing_net(&mut self, node: &Node) -> Result<NetId, Error> {
        let name = node.text()?.trim();
        if let Some(&(net, _)) = self.words.get(&name.to_lowercase()) {
            return Ok(net);
        }
        if name.contains('.') && !self.groups.names().is_empty() {
            let (part, pin) = self.groups.pin(&self.parts, name).map_err(|error| error.at(&node.place))?;
            return Ok(self.net_of(part, pin, Some(name)));
        }
        self.controller_net(name, node)
    }

    /// The same for a range, such as `D2-D9`.
    pub fn existing_nets(&mut self, node: &Node) -> Result<Vec<NetId>, Error> {
        let names = net_names(node, &|_, _, _| None)?;
        names
            .into_iter()
            .map(|(name, _)| self.existing_net(&node.holding(Value::Text(name.into()))))
            .collect()
    }

    /// Takes the net that `node` names for a shorthand. Only interrupt lines may share one.
    pub fn claim(&mut self, node: &Node, purpose: &str) -> Result<NetId, Error> {
        let net = self.existing_net(node)?;
        self.reserve(net, node.text()?, node, purpose)?;
        Ok(net)
    }

    pub(super) fn reserve(
        &mut self,
        net: NetId,
        name: &str,
        node: &Node,
        purpose: &str,
    ) -> Result<(), Error> {
        let Some(taken) = self.purposes.insert(net, purpose.into()) else { return Ok(()) };
        if taken == Self::INTERRUPT && purpose == taken {
            return Ok(());
        }
        let error = node.error(format!("{name} is wired twice: to {taken} and to {purpose}"));
        Err(if is_default(node) && name == "D6" {
            error.help("this is the default board's LED chain; give `leds` another pin, or write `leds: []`")
        } else {
            error
        })
    }

    fn add_signal(&mut self, net: NetId) {
        if !self.signals.contains(&net) && self.netlist.net(net).rail.is_none() {
            self.signals.push(net);
        }
    }

    /// Adds a part, with nothing on its pins.
    pub fn fit(&mut self, fitting: Fitting) -> Result<PartId, Error> {
        let Fitting { design, label, place, name, square, module } = fitting;
        if self.parts.len() == MAX_PARTS {
            return Err(place.error(format!("more than the limit of {MAX_PARTS} parts")));
        }
        let id = PartId::new(self.parts.len());
        let (first_terminal, first_branch) =
            (TerminalId::new(self.holders.len()), BranchId::new(self.netlist.branches.len()));
        for (pin, &spec) in design.pin_ids().zip(&design.pins) {
            let is_supply = matches!(spec.role, Role::Vcc(_) | Role::Ground(_));
            self.add_terminal(
                if is_supply { Holder::Supply(id, pin) } else { Holder::Part(id, pin) },
                self.ground,
                spec,
            );
        }
        self.netlist.branches.extend(design.branches.iter().map(|&(_, branch)| branch));
        let (stream, wiring) = (label.clone(), Vec::new());
        let (i2c, chain) = (None, None);
        self.parts.push(Instance {
            design,
            name,
            label,
            stream,
            place,
            square,
            module,
            wiring,
            first_terminal,
            first_branch,
            i2c,
            chain,
        });
        Ok(id)
    }

    /// Makes a part the sensor of its square.
    pub fn set_sensor(&mut self, square: Square, id: PartId, node: &Node) -> Result<(), Error> {
        match self.sensors[square.index()].replace(id) {
            None => Ok(()),
            Some(first) => {
                let place = &self.parts[first.index()].place;
                let other = format!("the other is at {}:{}", place.source.path.display(), place.line());
                Err(node.error(format!("{square} has two sensors")).help(other))
            }
        }
    }

    /// Says that a part answers at an address.
    pub fn seat(&mut self, id: PartId, address: u8, mux: Option<Mux>) {
        self.targets.push((id, address, mux));
    }

    pub fn join(&mut self, id: PartId, pin: PinId, to: NetRef, node: &Node) -> Result<(), Error> {
        let part = &self.parts[id.index()];
        match self.joins.insert(part.terminal(pin), (to, node.place.clone())) {
            Some(_) => Err(node.error(format!("{} is wired twice", part.pin_label(pin)))),
            None => Ok(()),
        }
    }

    /// The net that a pin is on, which is made if it has none. With a `name`, it gets a waveform.
    pub fn net_of(&mut self, id: PartId, pin: PinId, name: Option<&str>) -> NetId {
        let (mut visited, mut at, mut name) = (Vec::new(), (id, pin), name.map(String::from));
        let known = loop {
            let terminal = self.parts[at.0.index()].terminal(at.1);
            if let Some(&net) = self.resolved.get(&terminal) {
                break Some(net);
            }
            // Pins that name each other in a ring are one net.
            if visited.contains(&terminal) {
                break None;
            }
            visited.push(terminal);
            match self.joins.get(&terminal) {
                Some((NetRef::Net(net), _)) => break Some(*net),
                Some((NetRef::Pin(other, pin, called), _)) => {
                    (at, name) = ((*other, *pin), called.clone().or(name))
                }
                Some((NetRef::Nothing, _)) | None => break None,
            }
        };
        let usual = || self.parts[at.0.index()].net_name(at.1);
        let net = known.unwrap_or_else(|| self.netlist.add_net(name.clone().unwrap_or_else(usual)));
        self.resolved.extend(visited.into_iter().map(|terminal| (terminal, net)));
        if name.is_some() {
            self.add_signal(net);
        }
        net
    }

    /// The net of a pin that `other` is about to be joined to. If it is new, it is called after `other`'s first pin.
    pub fn net_with(&mut self, id: PartId, pin: PinId, other: PartId) -> NetId {
        let (count, signals) = (self.netlist.nets.len(), self.signals.len());
        let net = self.net_of(id, pin, None);
        if net.index() == count && self.signals.len() == signals {
            self.netlist.nets[count].name = self.parts[other.index()].net_name(PinId(0));
        }
        net
    }

    /// Whether anything has been joined to a part's pin.
    pub fn is_taken(&self, id: PartId, pin: PinId) -> bool {
        let terminal = self.parts[id.index()].terminal(pin);
        self.resolved.contains_key(&terminal) || self.joins.contains_key(&terminal)
    }

    /// Puts a resistor from a net to a rail, in place of any that a shorthand put there before.
    pub fn pull(&mut self, net: NetId, to: Option<(bool, Resistance)>) {
        self.pull_to(net, to.map(|(high, resistance)| (self.rail(high), resistance)));
    }

    /// The same, to any rail.
    pub(super) fn pull_to(&mut self, net: NetId, to: Option<(NetId, Resistance)>) {
        match to {
            Some(pull) => self.pulls.insert(net, pull),
            None => self.pulls.remove(&net),
        };
    }
}
