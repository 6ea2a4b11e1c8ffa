//! What a multimeter should read on one module, alone on the supply.

use super::wiring::logic_voltage;
use crate::{
    board::Board,
    events::Colour,
    parts::HallOutput,
    physics::Rails,
    units::{Current, Time, Voltage},
};

pub struct Bench {
    pub module: String,
    pub supply: Vec<SupplyReading>,
    /// Where to put the probes, and what they show.
    pub probes: Vec<(&'static str, String)>,
}

pub struct SupplyReading {
    pub state: &'static str,
    /// In series with the feed.
    pub current: Current,
    /// Across the module's supply pins.
    pub voltage: Voltage,
}

impl Bench {
    /// For the first module, if there is one.
    pub fn of(board: &Board) -> Option<Self> {
        let module = board.modules.first()?;
        let first_led = board.chains.iter().enumerate().find_map(|(index, chain)| {
            Some((index, chain.leds.iter().position(|led| led.module == Some(0))?))
        });
        let reading = |state, colour: &dyn Fn(usize, usize) -> Colour| {
            let alone = Rails::new(Time::ZERO, board.supply, vec![board.rails(colour)[0]]);
            SupplyReading {
                state,
                current: alone.supply_current(Time::ZERO),
                voltage: alone.voltage(Time::ZERO, 0),
            }
        };
        let white = Colour::rgb(255, 255, 255);
        let mut supply = vec![reading("idle", &|_, _| Colour::OFF)];
        if let Some(first) = first_led {
            supply.extend([
                reading("one LED white", &|chain, place| {
                    if (chain, place) == first { white } else { Colour::OFF }
                }),
                reading("all LEDs red", &|_, _| Colour::rgb(255, 0, 0)),
                reading("all LEDs white", &|_, _| white),
            ]);
        }

        let (rail, sensor) = (supply[0].voltage, board.sensor);
        let mut outputs = [
            match (sensor.part.output, sensor.pullup) {
                (HallOutput::OpenDrain, None) if module.expander.pull_ups => {
                    format!("about {rail:.1}, once the expander's pull-up is on")
                }
                (HallOutput::OpenDrain, None) => "floating".into(),
                _ => format!("{rail:.2}"),
            },
            "under 0.4 V".into(),
        ];
        if sensor.active_high {
            outputs.reverse();
        }
        let [empty, occupied] = outputs;
        let mut probes =
            vec![("a sensor's output, square empty", empty), ("a sensor's output, piece on it", occupied)];
        if let Some(pullup) = board.i2c.pullup {
            probes.push(("SDA and SCL, bus idle", format!("{:.2}", logic_voltage(board))));
            probes.push((
                "SDA or SCL to its supply, power off",
                format!("{pullup}, with every pull-up connected"),
            ));
        }
        probes.push(("supply to ground, power off", format!("{:.1}", module.capacitance())));
        Some(Self { module: module.label(), supply, probes })
    }
}
