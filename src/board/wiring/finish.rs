//! From what a board file says to a whole netlist: the pins that it leaves out, and what it implies.

use super::{Builder, Holder, NetRef, Wiring, builder::Pinout, checks};
use crate::{
    board::{Bus, layering::is_default},
    input::Error,
    net::{Branch, NetId, PartId, Plan, Role},
    parts::{self, LeftOut, Threshold},
    units::{Resistance, Voltage},
};
use std::sync::Arc;

/// What an LED is taken to have in series, unless the board says what it has.
const USUAL_LED_RESISTOR: Resistance = Resistance::ohms(330.0);
/// A larger resistor beside an LED is a pull, and not the one that sets its current.
const LARGEST_LED_RESISTOR: Resistance = Resistance::ohms(4700.0);

impl Builder<'_> {
    /// `bare_lamps` are the LEDs that have been given no resistor.
    pub fn finish(mut self, i2c: &Bus, bare_lamps: &[PartId]) -> Result<Wiring, Error> {
        self.seat_targets()?;
        self.add_wired_spi()?;
        self.resolve_pins()?;
        (0..self.parts.len()).try_for_each(|index| self.place_part(PartId::new(index)))?;
        self.add_lamp_resistors(bare_lamps);
        self.add_pulls(i2c)?;
        self.note_neighbours();
        checks::check_nets(&self)?;
        let wiring = Wiring {
            plan: Arc::new(Plan::new(self.netlist)),
            parts: self.parts,
            holders: self.holders,
            pins: self.pins,
            buses: self.buses,
            main_bus: self.main_bus,
            ports: self.ports,
            spi: self.spi,
            signals: self.signals,
            sensors: self.sensors,
            groups: self.groups,
        };
        checks::check_islands(&wiring)?;
        Ok(wiring)
    }

    /// Gives every pin its net. One that nothing names is tied so that its part works, or left open.
    fn resolve_pins(&mut self) -> Result<(), Error> {
        let joined: Vec<_> = self
            .joins
            .iter()
            .filter(|(_, (to, _))| !matches!(to, NetRef::Nothing))
            .map(|(id, _)| *id)
            .collect();
        for terminal in joined {
            if let Holder::Part(id, pin) | Holder::Supply(id, pin) = self.holders[terminal.index()] {
                self.net_of(id, pin, None);
            }
        }
        for id in (0..self.parts.len()).map(PartId::new) {
            let design = self.parts[id.index()].design.clone();
            for (pin, spec) in design.pin_ids().zip(&design.pins) {
                let (part, terminal) = (&self.parts[id.index()], self.parts[id.index()].terminal(pin));
                let is_named = self.is_taken(id, pin);
                let net = match spec.left_out {
                    LeftOut::Refused if !is_named => {
                        let error = part.place.error(format!("{} is not wired", part.pin_label(pin)));
                        return Err(error.help(format!(
                            "add it to `pins`, as in `{}: D2`, or give it `none`",
                            spec.names[0]
                        )));
                    }
                    LeftOut::Low | LeftOut::High if !is_named => self.rail(spec.left_out == LeftOut::High),
                    _ => self.net_of(id, pin, None),
                };
                self.netlist.terminals[terminal.index()].net = net;
                self.parts[id.index()].wiring.push(parts::Wiring { net, ..Default::default() });
            }
        }
        Ok(())
    }

    /// Fills in a part's voltages, the ends of its branches, and what it adds to a net's capacitance.
    fn place_part(&mut self, id: PartId) -> Result<(), Error> {
        let part = &self.parts[id.index()];
        let design = &part.design;
        let rail = |pin| self.netlist.net(part.net(pin)).rail;
        let vcc = design.pin_ids().find(|pin| matches!(design.pins[pin.index()].role, Role::Vcc(_)));
        // A part that a controller's pin feeds has the controller's voltage, and a transistor that of its rail.
        let own = match vcc {
            Some(vcc) => {
                rail(vcc).or(self.pins.iter().find(|pin| pin.net == part.net(vcc)).map(|_| self.logic()))
            }
            None => design.pin_ids().filter_map(rail).find(|&voltage| voltage > Voltage::ZERO),
        };
        let high = own.filter(|&voltage| voltage > Voltage::ZERO).unwrap_or(self.supply());
        if let (Some(capacitance), [one, other, ..]) = (design.capacitance, &part.wiring[..]) {
            let net = match [one.net, other.net].map(|net| self.netlist.net(net).rail) {
                [None, None] => {
                    let error = part.place.error("a capacitor between two signals is not modelled");
                    return Err(error.help("one end must be on `ground` or a supply"));
                }
                [Some(first), Some(second)] => {
                    if first > second {
                        one.net
                    } else {
                        other.net
                    }
                }
                [None, _] => one.net,
                [_, None] => other.net,
            };
            let total = &mut self.netlist.nets[net.index()].capacitance;
            *total = *total + capacitance;
        }
        for (pin, spec) in design.pin_ids().zip(&design.pins) {
            let terminal = &mut self.netlist.terminals[part.terminal(pin).index()];
            terminal.high = high;
            terminal.threshold = match spec.threshold {
                Threshold::Half => None,
                Threshold::AboveGround(voltage) => Some(voltage),
                Threshold::BelowSupply(voltage) => Some(high - voltage),
            };
        }
        for (index, (ends, _)) in design.branches.iter().enumerate() {
            self.netlist.branches[part.branch(index).index()].ends = ends.map(|pin| part.net(pin));
        }
        Ok(())
    }

    /// The resistors that have an end on a net, unless that is a rail.
    fn resistors_on(&self, net: NetId) -> impl Iterator<Item = &Branch> {
        let is_signal = self.netlist.net(net).rail.is_none();
        self.netlist
            .branches
            .iter()
            .filter(move |branch| is_signal && branch.is_resistor() && branch.ends.contains(&net))
    }

    fn add_lamp_resistors(&mut self, bare_lamps: &[PartId]) {
        for branch in bare_lamps.iter().map(|id| self.parts[id.index()].branch(0).index()).collect::<Vec<_>>()
        {
            let limits =
                |net| self.resistors_on(net).any(|resistor| resistor.resistance <= LARGEST_LED_RESISTOR);
            if !self.netlist.branches[branch].ends.into_iter().any(limits) {
                let resistance = &mut self.netlist.branches[branch].resistance;
                *resistance = *resistance + USUAL_LED_RESISTOR;
            }
        }
    }

    /// They come after every part's branches, so that a change of them moves no other.
    fn add_pulls(&mut self, i2c: &Bus) -> Result<(), Error> {
        let stated = self.description.require("i2c")?.require("pullup")?;
        // A Pi has its own, to its own 3.3 V, whatever supplies the rest.
        let is_pis = matches!(self.pinout, Pinout::Pi) && self.supply() > self.logic();
        let rail =
            if is_pis { self.rail_at("3v3", self.logic().as_volts(), stated) } else { self.rail(true) };
        for net in self.buses.iter().flat_map(|bus| [bus.sda, bus.scl]).collect::<Vec<_>>() {
            let is_wanted = !is_default(stated) || self.resistors_on(net).next().is_none();
            self.pull_to(net, i2c.pullup.filter(|_| is_wanted).map(|pullup| (rail, pullup)));
        }
        let pulls =
            self.pulls.iter().map(|(&net, &(rail, resistance))| Branch::resistor([net, rail], resistance));
        self.netlist.branches.extend(pulls);
        for index in 0..self.buses.len() {
            let to_rail = |resistor: &&Branch| {
                resistor.ends.iter().any(|&end| self.netlist.net(end).rail > Some(Voltage::ZERO))
            };
            let in_parallel = |one: Resistance, other: Resistance| {
                Resistance::ohms(1.0 / (1.0 / one.as_ohms() + 1.0 / other.as_ohms()))
            };
            let pullups =
                self.resistors_on(self.buses[index].sda).filter(to_rail).map(|resistor| resistor.resistance);
            self.buses[index].pullup = pullups.reduce(in_parallel);
        }
        Ok(())
    }

    /// Tells each pin what else is on its net.
    fn note_neighbours(&mut self) {
        let mut pins = vec![0; self.netlist.nets.len()];
        let mut kinds: Vec<Vec<&str>> = vec![Vec::new(); pins.len()];
        self.pulls.keys().for_each(|net| pins[net.index()] += 1);
        for (terminal, holder) in self.netlist.terminals.iter().zip(&self.holders) {
            pins[terminal.net.index()] += 1;
            if let (Holder::Part(id, _), kinds) = (holder, &mut kinds[terminal.net.index()])
                && terminal.role != Role::Passive
                && !kinds.contains(&self.parts[id.index()].design.name)
            {
                kinds.push(self.parts[id.index()].design.name);
            }
        }
        for wiring in self.parts.iter_mut().flat_map(|part| &mut part.wiring) {
            wiring.is_wired = pins[wiring.net.index()] > 1 && self.netlist.net(wiring.net).rail.is_none();
            wiring.is_shared = kinds[wiring.net.index()].len() > 1;
        }
    }
}
