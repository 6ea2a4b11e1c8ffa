//! A circuit as the keys of a board file.
//!
//! Each step writes some parts in the shortest form that fits them, and ticks them off. What is left at the end is
//! listed pin by pin.

mod bus;
mod chips;
mod discretes;
mod leds;
mod modules;
mod names;
mod sensors;

use super::{
    circuit::{Circuit, Part},
    controller::ControllerKind,
    grid::Grid,
    grouped,
    kinds::Kind,
    pcb::Net,
    rails::Rail,
    some_of,
    yaml::Entry,
};
use crate::{chess::Square, units::Frequency};
use std::collections::{BTreeMap, BTreeSet};

/// An index among a circuit's parts.
type Id = usize;

struct Writer<'c> {
    circuit: &'c Circuit<'c>,
    notes: &'c mut Vec<String>,
    /// The PCB's, or the one that is assumed.
    controller: ControllerKind,
    /// In volts.
    supply: f64,
    written: BTreeSet<Id>,
    /// The nets of the inputs that only a resistor holds.
    tied: BTreeMap<Net, Rail>,
    /// SDA and SCL.
    main_bus: Option<[Net; 2]>,
    /// The squares whose sensors have a chip's channel to themselves, by the net between.
    direct: BTreeMap<Net, Square>,
    names: BTreeMap<Net, String>,
    /// The names of parts and nets so far, in lower case.
    words: BTreeSet<String>,
}

pub fn describe(circuit: &Circuit, grid: Option<&Grid>, notes: &mut Vec<String>) -> String {
    let controller = circuit.controller.map_or(ControllerKind::Other, |(_, kind)| kind);
    let mut writer = Writer {
        circuit,
        notes,
        controller,
        supply: supply(circuit, controller),
        written: BTreeSet::new(),
        tied: BTreeMap::new(),
        main_bus: None,
        direct: BTreeMap::new(),
        names: BTreeMap::new(),
        words: BTreeSet::new(),
    };
    writer.note_odd_supplies();
    writer.tie_inputs();
    let pullups = writer.find_bus();
    let sensor = writer.sensor();
    let modules = writer.modules(grid);
    let mut parts = writer.chips();
    let chains = writer.chains(&modules);
    parts.extend(writer.discretes());
    let is_repeated =
        modules.can_repeat && parts.is_empty() && chains.len() <= usize::from(!modules.leds.is_empty());
    let i2c = writer.i2c(&pullups, if is_repeated { modules::COPIES } else { 1 });

    let mut keys = Entry::default().with("controller", writer.controller());
    if let (Some(grid), Some(sensor)) = (grid, sensor) {
        keys.set("stack", format!("{{ pitch: {:.1} }}", grid.pitch));
        keys.set("sensor", sensor);
    }
    i2c.into_iter().for_each(|i2c| keys.set("i2c", i2c));
    keys.set("supply", format!("{{ voltage: {} V }}", writer.supply));
    let has_modules = !modules.entries.is_empty();
    let mut text = keys.block("") + &writer.write_modules(modules, is_repeated);
    for (key, entries, is_needed) in [("parts", &parts, !has_modules), ("leds", &chains, has_modules)] {
        match entries.iter().map(Entry::item).collect::<String>() {
            items if !items.is_empty() => text += &format!("{key}:\n{items}"),
            _ if is_needed => text += &format!("{key}: []\n"),
            _ => {}
        }
    }
    writer.notes.push(match grid {
        Some(_) => "A PCB does not show the magnets, the gap above the sensors, or the supply's limit. They are the \
            default board's until you give `magnet`, `stack.gap` and `supply.limit`."
            .into(),
        None => "No sensor is on this PCB. If some part is one, give --as VALUE=PART. If they are on another, add them \
            to `parts`, on the nets that are named after the connectors."
            .into(),
    });
    text
}

/// An Arduino's own, or else that of the sensors, or else that of the chips.
fn supply(circuit: &Circuit, controller: ControllerKind) -> f64 {
    let of = |is_meant: fn(&Part) -> bool| {
        let feeds = circuit.parts.iter().filter(|part| is_meant(part));
        let volts = feeds.filter_map(|part| circuit.rail(part.net("VCC"))?.volts());
        grouped(volts, |&volts| volts).into_iter().max_by_key(|(_, all)| all.len()).map(|(volts, _)| volts)
    };
    let usual = if [ControllerKind::RP2040, ControllerKind::Pi].contains(&controller) { 3.3 } else { 5.0 };
    match controller {
        ControllerKind::Arduino(..) => 5.0,
        _ => of(|part| part.is_sensor()).or_else(|| of(|part| part.design().is_some())).unwrap_or(usual),
    }
}

impl<'c> Writer<'c> {
    /// The parts that are still to be written.
    fn left(&self, is_meant: impl Fn(&Part) -> bool) -> Vec<(Id, &'c Part<'c>)> {
        let parts = self.circuit.parts.iter().enumerate();
        parts.filter(|(id, part)| !self.written.contains(id) && is_meant(part)).collect()
    }

    /// Ticks off the resistors and capacitors between these nets and a rail.
    fn absorb_pulls(&mut self, nets: &[Net]) {
        let circuit = self.circuit;
        let pulls = self.left(|part| {
            matches!(part.kind, Kind::Resistor(_) | Kind::Capacitor(_))
                && matches!(circuit.signals(part)[..], [net] if nets.contains(&net))
        });
        self.written.extend(pulls.iter().map(|(id, _)| id));
    }

    /// The short forms give all sensors, and all of a chain's LEDs, the same supply.
    fn note_odd_supplies(&mut self) {
        let circuit = self.circuit;
        // One with two pads, a reed, works either way round.
        let powered = circuit.parts.iter().filter(|part| {
            (part.is_sensor() || matches!(part.kind, Kind::Pixel(_))) && part.footprint.pads.len() > 2
        });
        let rails = |part: &&Part| -> Vec<Option<bool>> {
            let is_ground = |net| Some(circuit.rail(net)? == Rail::Ground);
            part.footprint.pads.iter().map(|pad| is_ground(pad.net)).collect()
        };
        for (_, alike) in grouped(powered, |part| (&part.footprint.value, &part.footprint.name)) {
            let mut wirings = grouped(alike, rails);
            wirings.sort_by_key(|(_, parts)| parts.len());
            wirings.pop();
            for (_, odd) in wirings {
                self.notes.push(format!(
                    "Check the PCB: the supply pads of {} are not wired as those of the other {}s. The board file may not show that.",
                    some_of(odd.iter().map(|part| part.footprint.reference.as_str())),
                    odd[0].footprint.label()
                ));
            }
        }
    }

    /// `vcc` or the like, if the net is a rail or is tied to one.
    fn rail_word(&self, net: Option<Net>) -> Option<&'static str> {
        Some(self.circuit.rail(net).or_else(|| self.tied.get(&net?).copied())?.word(self.supply))
    }

    fn controller(&mut self) -> String {
        let circuit = self.circuit;
        let Some(mut keys) = self.controller.keys() else {
            self.notes.push(match circuit.controller {
                Some((footprint, _)) => format!(
                    "The controller {} ({}) is not modelled, so it is `external`, with the PCB's names for its pins. \
                     To run firmware, give --as {0}=nano, uno, mega, pico or pi, or change `controller` and the pins.",
                    footprint.reference, footprint.label()
                ),
                None => "No controller is on this PCB, so it is `external`, and the connectors' nets are its pins. \
                    To run firmware, change `controller`, and write its pins in place of those nets."
                    .into(),
            });
            return "external".into();
        };
        if self.controller == ControllerKind::Pi {
            self.notes.push(
                "Assumed: the Raspberry Pi runs `python3 main.py`. Put your program in `controller`.".into(),
            );
        }
        if self.controller.chip().is_some() && self.controller != ControllerKind::RP2040 {
            let is_taken = |(&net, pin): (&Net, &String)| {
                ["D0", "D1"].contains(&pin.as_str()) && circuit.on(net).next().is_some()
            };
            if circuit.controller_pins.iter().any(is_taken) {
                keys += ", serial: none";
            }
            let crystals = circuit.pcb.footprints.iter().filter(|footprint| footprint.prefix() == "Y");
            let clocks = crystals.filter_map(|crystal| crystal.value.parse::<Frequency>().ok());
            if let Some(clock) =
                super::shared(clocks).filter(|_| matches!(self.controller, ControllerKind::Chip(_)))
            {
                keys += &format!(", clock: {clock}");
            }
        }
        format!("{{ {keys} }}")
    }
}

/// The references of some parts, and their value if it is not just what the entry calls them.
fn about(parts: &[&Part], name: &str) -> String {
    let mut references: Vec<&str> = parts.iter().map(|part| part.footprint.reference.as_str()).collect();
    references.dedup();
    match parts.first().map(|part| part.footprint.label()) {
        Some(value) if value.len() > 1 && !value.eq_ignore_ascii_case(name) => {
            format!("{} ({value})", some_of(references))
        }
        _ => some_of(references),
    }
}

/// What an LED lights, as an item of `squares`.
fn squares_item(squares: &[Square]) -> String {
    match &squares.iter().map(Square::to_string).collect::<Vec<_>>()[..] {
        [] => "none".into(),
        [only] => only.clone(),
        several => super::yaml::list(several),
    }
}
