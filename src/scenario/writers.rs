//! The lines of firmware that last wrote a variable or an LED, for a failure's report.

use super::{bytes::hex, leds::LedId};
use crate::{
    board::{ControllerPin, Feed},
    events::Colour,
    mcu::{
        Inspect, Variable,
        sanitizer::{Calls, PixelBuffer},
    },
    net::NetId,
    simulation::Simulation,
    units::Time,
};
use std::collections::BTreeMap;

/// A sketch may clear its colours and take this long to draw them again, and is looked at this often meanwhile.
const REDRAW: Time = Time::ms(100);
const GLANCE: Time = Time::us(300);

/// Where the firmware was when each LED last changed, for those that it changes at once. An addressable one
/// changes after its frame has been sent, so its line is found from RAM.
#[derive(Clone, Debug, Default)]
pub struct LedWriters {
    /// By chain. The calls are absent if the change was not seen as the firmware made it, as with a dimmed LED.
    chains: BTreeMap<usize, Vec<(Colour, Option<Calls>)>>,
}

impl LedWriters {
    /// Some LEDs have changed at this very instant.
    pub fn note(&mut self, simulation: &Simulation) {
        let chains = simulation.board().chains.iter().enumerate();
        for (index, _) in chains.filter(|(_, chain)| chain.part().is_none()) {
            let mcu = simulation.inspect().filter(|_| simulation.controller_acted_last());
            let (calls, colours) = (mcu.map(|mcu| mcu.calls()), simulation.chain(index));
            let known = self.chains.entry(index).or_default();
            known.resize(colours.len(), (Colour::OFF, None));
            for (known, &colour) in
                known.iter_mut().zip(colours).filter(|(known, colour)| known.0 != **colour)
            {
                *known = (colour, calls.clone());
            }
        }
    }

    pub fn describe(&self, (index, place): LedId, simulation: &Simulation) -> Vec<String> {
        let board = simulation.board();
        let (Some(mcu), Some(chain)) = (simulation.inspect(), board.chains.get(index)) else {
            return Vec::new();
        };
        let label = chain.led_label(place);
        let changed = self.chains.get(&index).and_then(|leds| mcu.place_of(leds.get(place)?.1.as_ref()?));
        let changed = changed.map(|line| format!("{label}, by {line}"));
        match (chain.feed, chain.leds[place].lamp) {
            (Feed::Pins { data, .. }, _) => {
                let in_ram = colour_in_ram(index, place, simulation).map(|words| format!("{label}, {words}"));
                in_ram.into_iter().chain(pin_writers(&[data], &label, simulation)).collect()
            }
            (_, Some(lamp)) => {
                let ends: Vec<NetId> = board.wiring.part(lamp).wiring.iter().map(|pin| pin.net).collect();
                let pins = pin_writers(&ends, &label, simulation);
                if pins.is_empty() { Vec::from_iter(changed) } else { pins }
            }
            _ => Vec::from_iter(changed),
        }
    }
}

pub fn of_variable(name: &str, variable: &Variable, simulation: &Simulation) -> Option<String> {
    let mcu = simulation.inspect()?;
    if variable.addresses().all(|address| mcu.records_writer(address)) {
        return Some(format!("{name}, {}", by_whom(variable.addresses(), mcu)));
    }
    // Most likely it is written too often to be recorded, and so will be again at once.
    let mut later = simulation.clone();
    later.record_writers([name.to_owned()].into());
    later.run_until(later.now() + GLANCE);
    let next = variable.addresses().find_map(|address| later.inspect()?.last_write(address));
    let hint = next.map_or("`watch` it under --gdb".into(), |line| format!("it is written again by {line}"));
    Some(format!("{name}, by a line that was not recorded: {hint}"))
}

fn by_whom(addresses: impl Iterator<Item = u32>, mcu: &dyn Inspect) -> String {
    let mut places: Vec<String> = addresses.filter_map(|address| mcu.last_write(address)).collect();
    // A function may take a line for each byte, all for one call.
    places.dedup_by_key(|place| {
        place.split_once(", from ").map_or(place.clone(), |(_, callers)| callers.into())
    });
    if places.is_empty() {
        "by no line since start-up".into()
    } else {
        format!("by {}", places.join(", and by "))
    }
}

fn colour_in_ram(chain: usize, place: usize, simulation: &Simulation) -> Option<String> {
    let shown = simulation.chain(chain);
    let describe = |buffer: PixelBuffer, mcu: &dyn Inspect| {
        let Some(led) = buffer.led(place) else {
            return format!(
                "by no line: it is number {place} of its chain, past the end of the firmware's colours"
            );
        };
        let bytes: Vec<u8> = led.clone().filter_map(|address| mcu.peek(address)).collect();
        // Firmware may clear an LED and then set one of its channels.
        let is_dark = bytes.iter().all(|&byte| byte == 0);
        let telling = led.zip(&bytes).filter(|&(_, &byte)| is_dark || byte != 0).map(|(address, _)| address);
        format!("as {} in RAM, {}", hex(&bytes), by_whom(telling, mcu))
    };
    let mut later = simulation.clone();
    let patience = simulation.now() + REDRAW;
    while later.chain(chain) == shown {
        if let Some(buffer) = PixelBuffer::holding(later.inspect()?, shown) {
            return Some(describe(buffer, later.inspect()?));
        }
        if later.now() >= patience || later.stop().is_some() {
            break;
        }
        later.run_until(later.now() + GLANCE);
    }
    let mcu = simulation.inspect()?;
    Some(
        describe(PixelBuffer::sized_for(mcu, shown.len())?, mcu) + "; the chain does not show what is in RAM",
    )
}

/// Of the controller's pins that reach these nets with no chip in between, the nearest to each.
fn pin_writers(nets: &[NetId], label: &str, simulation: &Simulation) -> Vec<String> {
    let wiring = &simulation.board().wiring;
    let is_wire = |net: &&NetId| wiring.netlist().net(**net).rail.is_none();
    let mut pins: Vec<&ControllerPin> = Vec::new();
    for &net in nets.iter().filter(is_wire) {
        let coupled: Vec<_> =
            wiring.pins.iter().filter(|pin| wiring.plan.are_coupled(pin.net, net)).collect();
        pins.extend(wiring.pin_on(net).or(coupled.first().copied().filter(|_| coupled.len() == 1)));
    }
    pins.dedup_by_key(|pin| pin.id);
    let written = pins.iter().filter_map(|pin| {
        let line = simulation.inspect()?.last_pin_write(pin.id)?;
        Some(format!("{label}'s pin, {}, by {line}", wiring.net_name(pin.net)))
    });
    written.collect()
}
