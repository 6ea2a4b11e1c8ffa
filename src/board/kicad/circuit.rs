//! The parts of a PCB that can be simulated, and their nets.

use super::{
    controller::{ControllerKind, is_signal},
    grouped,
    kinds::{Kind, Substitute},
    pattern,
    pcb::{self, Footprint, Net, Pcb},
    pinouts::{self, Pins},
    rails::{Rail, is_raw_power},
    shared, some_of,
};
use crate::{
    chess::Square,
    input::{Error, nearest},
    parts::{Design, SensorKind},
    units::Resistance,
};
use std::collections::{BTreeMap, BTreeSet};

/// A smaller resistor in a bus or a data line only damps it.
const LARGEST_DAMPER: Resistance = Resistance::ohms(1000.0);
/// So many of one unknown part are likely to be the squares'.
const MANY: usize = 16;

pub struct Part<'a> {
    pub footprint: &'a Footprint,
    pub kind: Kind,
    pub pins: Pins,
    /// The squares that it lies on or between, or the one that it serves.
    pub squares: Vec<Square>,
}

impl Part<'_> {
    pub fn net(&self, pin: &str) -> Option<Net> {
        self.pins.iter().find(|(name, _)| name == pin)?.1
    }

    pub fn nets(&self) -> impl Iterator<Item = Net> {
        self.pins.iter().filter(|(name, _)| name != "NC").filter_map(|(_, net)| *net)
    }

    pub fn design(&self) -> Option<&Design> {
        match &self.kind {
            Kind::Chip(design) => Some(design),
            _ => None,
        }
    }

    pub fn square(&self) -> Option<Square> {
        shared(self.squares.iter().copied())
    }

    pub fn is_sensor(&self) -> bool {
        matches!(self.kind, Kind::Sensor(_))
    }

    pub fn is_discrete(&self) -> bool {
        matches!(self.kind, Kind::Resistor(_) | Kind::Capacitor(_) | Kind::Lamp(_) | Kind::Discrete(_))
    }
}

pub struct Circuit<'a> {
    pub pcb: &'a Pcb,
    pub parts: Vec<Part<'a>>,
    pub controller: Option<(&'a Footprint, ControllerKind)>,
    pub controller_pins: BTreeMap<Net, String>,
    pub rails: BTreeMap<Net, Rail>,
    /// The signals that leave the PCB.
    pub on_connector: BTreeSet<Net>,
    /// The nets that a jumper can change.
    pub on_jumper: BTreeSet<Net>,
    pub buffered: BTreeSet<Net>,
    /// For each net, one that a wire joins it to, and that is better named; or itself.
    joined: Vec<Net>,
    /// What is not simulated, and why.
    left_out: Vec<(&'a Footprint, &'static str)>,
}

impl<'a> Circuit<'a> {
    pub fn new(pcb: &'a Pcb, substitutes: &[Substitute], notes: &mut Vec<String>) -> Result<Self, Error> {
        let mut circuit = Self {
            pcb,
            parts: Vec::new(),
            controller: None,
            controller_pins: BTreeMap::new(),
            rails: (0..).zip(&pcb.nets).filter_map(|(net, name)| Some((net, Rail::named(name)?))).collect(),
            on_connector: BTreeSet::new(),
            on_jumper: BTreeSet::new(),
            buffered: BTreeSet::new(),
            joined: (0..pcb.nets.len()).collect(),
            left_out: Vec::new(),
        };
        check_targets(pcb, substitutes)?;
        for footprint in &pcb.footprints {
            let substitute = substitutes.iter().rfind(|substitute| substitute.is_for(footprint));
            let kind = substitute
                .map_or_else(|| Ok(Kind::of(footprint)), |substitute| substitute.kind(footprint))?;
            circuit.add(footprint, kind)?;
        }
        circuit.join_wires();
        circuit.take_controller()?;
        circuit.find_rails();
        circuit.orient_pixels();
        circuit.drop_dampers();
        circuit.join_wires();
        circuit.take_connectors();
        circuit.take_unknown(notes)?;
        circuit.drop_idle_discretes();
        circuit.note_left_out(notes);
        Ok(circuit)
    }

    pub fn error(&self, footprint: &Footprint, message: impl Into<String>) -> Error {
        pcb::place(&self.pcb.source, footprint.offset).error(message)
    }

    /// Each part on a net, with its pin.
    pub fn on(&self, net: Net) -> impl Iterator<Item = (&Part<'a>, &str)> {
        let pins = self.parts.iter().flat_map(|part| part.pins.iter().map(move |pin| (part, pin)));
        pins.filter(move |(_, (name, on))| *on == Some(net) && name != "NC")
            .map(|(part, (name, _))| (part, name.as_str()))
    }

    pub fn rail(&self, net: Option<Net>) -> Option<Rail> {
        self.rails.get(&net?).copied()
    }

    pub fn signals(&self, part: &Part) -> Vec<Net> {
        part.nets().filter(|net| !self.rails.contains_key(net)).collect()
    }

    /// The rail and the resistance of a resistor that has one end on a rail, and its other net.
    pub fn pull(&self, part: &Part) -> Option<(Net, Rail, Resistance)> {
        let (Kind::Resistor(resistance), [net]) = (&part.kind, &self.signals(part)[..]) else { return None };
        Some((*net, part.nets().find_map(|end| self.rail(Some(end)))?, *resistance))
    }

    fn add(&mut self, footprint: &'a Footprint, kind: Kind) -> Result<(), Error> {
        let count = footprint.pads.len();
        let by_pads = |names: &[&str], pads: &[usize]| -> Pins {
            names.iter().zip(pads).map(|(&name, &pad)| (name.into(), footprint.net_on(pad))).collect()
        };
        let every_pad = || footprint.pads.iter().map(|pad| (pad.number.clone(), pad.net)).collect::<Pins>();
        let (kind, all_pins): (_, Option<Vec<Pins>>) = match kind {
            Kind::LeftOut(reason) => {
                self.left_out.push((footprint, reason));
                return Ok(());
            }
            Kind::Darlingtons(channels) => {
                let each = (1..=channels)
                    .map(|pad| by_pads(&["B", "C", "E"], &[pad, count + 1 - pad, channels + 1]));
                (Kind::Discrete("NPN"), Some(each.collect()))
            }
            // A network of resistors has a common pin if it is in one row.
            Kind::Resistor(_) if count % 2 == 1 || count > 2 && pattern!("SIP").is_match(&footprint.name) => {
                (kind, Some((2..=count).map(|pad| by_pads(&["A", "B"], &[pad, 1])).collect()))
            }
            Kind::Resistor(_) if count > 2 => (
                kind,
                Some((1..=count / 2).map(|pad| by_pads(&["A", "B"], &[pad, count + 1 - pad])).collect()),
            ),
            Kind::Buffer => match self.buffer_channels(footprint) {
                Some(channels) => {
                    (Kind::Wire, Some(channels.iter().map(|pads| by_pads(&["A", "B"], pads)).collect()))
                }
                None => (Kind::Unknown, Some(vec![every_pad()])),
            },
            Kind::Wire => {
                let is_partly_bridged = count == 3 && pattern!("bridged12([^3]|$)").is_match(&footprint.name);
                if footprint.prefix() == "JP" || pattern!("jumper").is_match(&footprint.name) {
                    self.on_jumper.extend(footprint.nets());
                }
                (
                    kind,
                    Some(vec![if is_partly_bridged { by_pads(&["A", "B"], &[1, 2]) } else { every_pad() }]),
                )
            }
            Kind::Jumper | Kind::Connector | Kind::Unknown => (kind, Some(vec![every_pad()])),
            _ => {
                let pins = self.pins_of(footprint, &kind);
                (kind, pins.map(|pins| vec![pins]))
            }
        };
        let all_pins = all_pins.ok_or_else(|| {
            let Footprint { reference, value, .. } = footprint;
            self.error(footprint, format!("the {count} pads of {reference}, `{value}`, do not match that part's pins"))
                .help(format!(
                    "name the symbol's pins as its datasheet does; or give --as {reference}=PART, or --as {reference}=none"
                ))
        })?;
        let part = |pins| Part { footprint, kind: kind.clone(), pins, squares: Vec::new() };
        self.parts.extend(all_pins.into_iter().map(part));
        Ok(())
    }

    fn pins_of(&self, footprint: &Footprint, kind: &Kind) -> Option<Pins> {
        match kind {
            Kind::Sensor(part) if part.kind != SensorKind::Reed => {
                let is_ground = |net| self.rail(Some(net)) == Some(Rail::Ground);
                pinouts::of_hall_sensor(footprint, &part.design(false), is_ground)
            }
            Kind::Pixel(part) => pinouts::of_pixel(footprint, part.name),
            Kind::Chip(design) => pinouts::of_chip(footprint, design),
            Kind::Controller(kind) => kind.pins(footprint),
            Kind::Lamp(_) | Kind::Discrete("diode" | "schottky") => {
                pinouts::of_discrete(footprint, "K A").or_else(|| pinouts::of_discrete(footprint, "A NC K"))
            }
            Kind::Discrete("NPN" | "PNP") => pinouts::of_transistor(footprint, true),
            Kind::Discrete("NMOS" | "PMOS") => pinouts::of_transistor(footprint, false),
            _ => pinouts::of_either_way(footprint),
        }
    }

    /// A buffer is as good as wires only if it is always enabled.
    fn buffer_channels(&mut self, footprint: &Footprint) -> Option<Vec<[usize; 2]>> {
        let (mut channels, enables) = pinouts::of_buffer(&footprint.value)?;
        let is_signal =
            |pad: &usize| footprint.net_on(*pad).is_some_and(|net| !self.rails.contains_key(&net));
        channels.retain(|pads| pads.iter().all(is_signal));
        let is_switched = enables.iter().any(is_signal);
        self.buffered.extend(channels.iter().filter_map(|[input, _]| footprint.net_on(*input)));
        (!is_switched).then_some(channels)
    }

    fn root(&self, mut net: Net) -> Net {
        while self.joined[net] != net {
            net = self.joined[net];
        }
        net
    }

    /// Makes one net of those that wires join.
    fn join_wires(&mut self) {
        for wire in self.take(|part| matches!(part.kind, Kind::Wire)) {
            let mut roots: Vec<Net> = wire.nets().map(|net| self.root(net)).collect();
            roots.sort_by_key(|&net| {
                let rail = self.rail(Some(net));
                (
                    rail.is_none(),
                    rail.and_then(Rail::volts).is_none(),
                    self.pcb.nets[net].starts_with("Net-("),
                )
            });
            roots.iter().for_each(|&net| self.joined[net] = roots[0]);
        }
        let roots: Vec<Net> = (0..self.joined.len()).map(|net| self.root(net)).collect();
        for (_, net) in self.parts.iter_mut().flat_map(|part| &mut part.pins) {
            *net = net.map(|net| roots[net]);
        }
        self.controller_pins = std::mem::take(&mut self.controller_pins)
            .into_iter()
            .map(|(net, pin)| (roots[net], pin))
            .collect();
        self.buffered = self.buffered.iter().map(|&net| roots[net]).collect();
    }

    fn take(&mut self, is_taken: impl Fn(&Part) -> bool) -> Vec<Part<'a>> {
        self.parts.extract_if(.., |part| is_taken(part)).collect()
    }

    fn take_controller(&mut self) -> Result<(), Error> {
        let controllers = self.take(|part| matches!(part.kind, Kind::Controller(_)));
        if let [first, second, ..] = &controllers[..] {
            let [first, second] = [first.footprint, second.footprint];
            let message = format!("{} and {} are both controllers", first.reference, second.reference);
            let help =
                format!("leave out the one that does not read the squares: --as {}=none", second.reference);
            return Err(self.error(second, message).help(help));
        }
        let Some(Part { footprint, kind: Kind::Controller(kind), pins, .. }) = controllers.into_iter().next()
        else {
            return Ok(());
        };
        self.controller = Some((footprint, kind));
        for (name, net) in pins.into_iter().filter_map(|(name, net)| Some((name, net?))) {
            let known = self.rail(Some(net));
            match Rail::named(&name) {
                Some(rail) if known.is_none_or(|known| known == Rail::Supply(None)) => {
                    _ = self.rails.insert(net, rail)
                }
                None if is_signal(&name) && known.is_none() => {
                    _ = self.controller_pins.entry(net).or_insert(name)
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// A net that feeds a chip, or every sensor, is a rail unless something switches it.
    fn find_rails(&mut self) {
        for (pin, rail) in [("GND", Rail::Ground), ("VCC", Rail::Supply(None))] {
            let of_sensors =
                shared(self.parts.iter().filter(|part| part.is_sensor()).map(|part| part.net(pin)));
            let of_chips = self.parts.iter().filter(|part| part.design().is_some()).map(|part| part.net(pin));
            for net in of_chips.chain(of_sensors).flatten().collect::<BTreeSet<_>>() {
                let drives = |(part, pin): (&Part, &str)| match (&part.kind, part.design()) {
                    (_, Some(design)) => {
                        design.pin(pin).is_some_and(|pin| design.pins[pin.index()].role.can_drive())
                    }
                    (kind, _) => matches!(kind, Kind::Discrete("NPN" | "PNP" | "NMOS" | "PMOS")),
                };
                if !self.controller_pins.contains_key(&net) && !self.on(net).any(drives) {
                    self.rails.entry(net).or_insert(rail);
                }
            }
        }
    }

    /// Footprints of addressable LEDs are numbered in every way. Where the usual numbers put a signal on a rail,
    /// the pad that comes from something else than an LED is the input.
    fn orient_pixels(&mut self) {
        let is_doubtful = |part: &Part| {
            matches!(part.kind, Kind::Pixel(_))
                && part.pins.len() == 4
                && ["DIN", "DOUT"].iter().any(|pin| self.rail(part.net(pin)).is_some())
        };
        let comes_from_outside = |net: Net| {
            let others = || self.on(net).filter(|(part, _)| !matches!(part.kind, Kind::Pixel(_)));
            match (self.controller_pins.contains_key(&net), others().next()) {
                (true, _) => Some(0),
                (_, Some(_)) => Some(1 + usize::from(!pattern!("IN|DI|DATA").is_match(&self.pcb.nets[net]))),
                _ => None,
            }
        };
        let doubtful: Vec<usize> =
            (0..self.parts.len()).filter(|&index| is_doubtful(&self.parts[index])).collect();
        let pads = doubtful.iter().flat_map(|&index| self.parts[index].pins.iter().enumerate());
        let signals =
            pads.filter_map(|(pad, (_, net))| Some((pad, net.filter(|net| !self.rails.contains_key(net))?)));
        let Some((_, input)) = signals.filter_map(|(pad, net)| Some((comes_from_outside(net)?, pad))).min()
        else {
            return;
        };
        for index in doubtful {
            for (pad, (name, net)) in self.parts[index].pins.iter_mut().enumerate() {
                *name = String::from(match net.and_then(|net| self.rails.get(&net)) {
                    Some(Rail::Ground) => "GND",
                    Some(Rail::Supply(_)) => "VCC",
                    None if pad == input => "DIN",
                    None => "DOUT",
                });
            }
        }
    }

    /// Makes wires of the resistors in a bus or an LED's data line, and of MOSFETs that shift a level.
    fn drop_dampers(&mut self) {
        let is_line = |net: Net| {
            self.on(net).any(|(part, pin)| match part.kind {
                Kind::Pixel(_) => ["DIN", "CIN"].contains(&pin),
                _ => ["SDA", "SCL"].contains(&pin),
            })
        };
        let is_wire = |part: &Part| match (&part.kind, &self.signals(part)[..]) {
            (Kind::Resistor(resistance), &[one, other]) => {
                *resistance <= LARGEST_DAMPER && (is_line(one) || is_line(other))
            }
            (Kind::Discrete("NMOS"), [_, _]) => matches!(self.rail(part.net("G")), Some(Rail::Supply(_))),
            _ => false,
        };
        for index in (0..self.parts.len()).filter(|&index| is_wire(&self.parts[index])).collect::<Vec<_>>() {
            let part = &mut self.parts[index];
            self.buffered.extend(part.net("S"));
            part.pins.retain(|(name, _)| name != "G");
            part.kind = Kind::Wire;
        }
    }

    fn take_connectors(&mut self) {
        for part in self.take(|part| matches!(part.kind, Kind::Connector | Kind::Jumper)) {
            let signals = self.signals(&part).into_iter().filter(|&net| !is_raw_power(&self.pcb.nets[net]));
            if matches!(part.kind, Kind::Connector) {
                self.on_connector.extend(signals);
                self.left_out.push((part.footprint, "they are connectors"));
            } else {
                self.on_jumper.extend(signals);
                self.left_out.push((part.footprint, "they are open jumpers"));
            }
        }
    }

    /// An unknown part is an error if the squares may depend on it, and a note if not.
    fn take_unknown(&mut self, notes: &mut Vec<String>) -> Result<(), Error> {
        let unknown = self.take(|part| matches!(part.kind, Kind::Unknown));
        let has_sensors = self.parts.iter().any(Part::is_sensor);
        let is_needed = |net: Net| {
            self.on(net).any(|(part, pin)| {
                let is_own_signal =
                    !self.controller_pins.contains_key(&net) && !["SDA", "SCL"].contains(&pin);
                part.is_sensor() || (is_own_signal && !part.is_discrete())
            })
        };
        let mut needed = Vec::new();
        for (value, parts) in grouped(&unknown, |part| part.footprint.label()) {
            let references = some_of(parts.iter().map(|part| part.footprint.reference.as_str()));
            let target = if value.is_empty() { &parts[0].footprint.reference } else { value };
            let target = shlex::try_quote(target).unwrap_or_default().into_owned();
            let are_many = parts.len() >= if has_sensors { MANY } else { MANY / 4 };
            if are_many || parts.iter().flat_map(|part| self.signals(part)).any(is_needed) {
                needed.push((parts[0].footprint, format!("`{value}` ({references})"), target));
            } else {
                notes.push(format!("Not known, and so left out: `{value}` ({references}). To simulate it, give --as {target}=PART."));
            }
        }
        let Some((first, _, target)) = needed.first() else { return Ok(()) };
        let names: Vec<&str> = needed.iter().map(|(_, name, _)| name.as_str()).collect();
        Err(self.error(first, format!("the board needs parts that hallsim does not know: {}", names.join("; "))).help(format!(
            "name a part that is like each, with --as {target}=PART, or leave it out with --as {target}=none. A passive takes a value, such as 10k or 100nF. The parts are {}",
            crate::board::parts::part_names().join(", ")
        )))
    }

    /// Drops the discrete parts that no signal reaches, or that lead nowhere.
    fn drop_idle_discretes(&mut self) {
        let mut ends: BTreeSet<Net> = self.controller_pins.keys().copied().collect();
        ends.extend(self.parts.iter().filter(|part| !part.is_discrete()).flat_map(|part| self.signals(part)));
        ends.extend(self.on_connector.iter().filter(|_| self.controller.is_none()));
        loop {
            let mut reached = ends.clone();
            let signals: Vec<Vec<Net>> = self.parts.iter().map(|part| self.signals(part)).collect();
            while let Some(nets) = signals.iter().find(|nets| {
                shared(nets.iter().map(|net| reached.contains(net))).is_none() && !nets.is_empty()
            }) {
                reached.extend(nets);
            }
            let mut pins_on: BTreeMap<Net, usize> = BTreeMap::new();
            signals.iter().flatten().for_each(|&net| *pins_on.entry(net).or_default() += 1);
            let leads_on = |net: &Net| reached.contains(net) && (ends.contains(net) || pins_on[net] > 1);
            let is_idle = |(part, signals): (&Part, &Vec<Net>)| {
                let is_capacitor = matches!(part.kind, Kind::Capacitor(_));
                let is_open = part.pins.iter().any(|(name, net)| net.is_none() && name != "NC");
                let has_use = if is_capacitor { signals.len() < 2 } else { !signals.is_empty() };
                part.is_discrete() && (is_open || !has_use || !signals.iter().all(leads_on))
            };
            let mut idle = self.parts.iter().zip(&signals).map(is_idle).collect::<Vec<_>>().into_iter();
            let dropped: Vec<Part> = self.parts.extract_if(.., |_| idle.next() == Some(true)).collect();
            if dropped.is_empty() {
                return;
            }
            self.left_out
                .extend(dropped.iter().map(|part| (part.footprint, "they serve nothing that is simulated")));
        }
    }

    fn note_left_out(&mut self, notes: &mut Vec<String>) {
        // A spare channel of an array is no part of its own.
        self.left_out
            .retain(|(footprint, _)| !self.parts.iter().any(|part| std::ptr::eq(part.footprint, *footprint)));
        self.left_out.dedup_by_key(|(footprint, _)| footprint.offset);
        for (reason, footprints) in grouped(&self.left_out, |(_, reason)| *reason) {
            let values = grouped(footprints, |(footprint, _)| footprint.label()).into_iter();
            let named = values.map(|(value, all)| {
                format!(
                    "{} ({value})",
                    some_of(all.iter().map(|(footprint, _)| footprint.reference.as_str()))
                )
            });
            notes.push(format!("Left out, since {reason}: {}.", named.collect::<Vec<_>>().join("; ")));
        }
    }
}

/// An `--as` that changes nothing is a slip.
fn check_targets(pcb: &Pcb, substitutes: &[Substitute]) -> Result<(), Error> {
    let is_idle =
        |substitute: &&Substitute| !pcb.footprints.iter().any(|footprint| substitute.is_for(footprint));
    let Some(Substitute { target, .. }) = substitutes.iter().find(is_idle) else { return Ok(()) };
    let error =
        Error::in_file(&pcb.source.path, format!("no footprint has the value or the reference `{target}`"));
    Err(match nearest(target, pcb.footprints.iter().map(Footprint::label)) {
        Some(value) => error.help(format!("did you mean `{value}`?")),
        None => error,
    })
}
