//! The conditions of `expect` and `never`, as a scenario file spells them.

use super::{
    Scenario,
    bounds::{Base, Bounds},
    displays::Shows,
    game::Belief,
    inbox::{Channel, Search},
    leds::{self, LedId, Shade},
    memory::{Measure, integer},
    pattern::Pattern,
    pins::{self, Signal},
    register::Holds,
    step::sensed_square,
};
use crate::{
    board::{Board, Controller, Line},
    chess::Square,
    events::Kinds,
    input::{Error, yaml::Node},
    net::NetId,
    units::{Current, Voltage},
};

pub const KEYS: &[&str] = &[
    "serial", "sent", "host", "stderr", "notice", "led", "text", "sensed", "register", "rail", "current",
    "game", "variable", "memory", "asleep", "finding", "pin", "port",
];
const RAIL_KEYS: &[&str] = &["module", "above", "below"];
const BOUND_KEYS: &[&str] = &["above", "below"];

#[derive(Clone, Debug)]
pub enum Condition {
    Says {
        channel: Channel,
        pattern: Pattern,
        search: Search,
    },
    Led {
        name: String,
        /// Whether it stands for a rectangle, or for `others`.
        is_group: bool,
        places: Vec<LedId>,
        shows: Shade,
    },
    Sensed(Square, bool),
    Pin {
        name: String,
        net: NetId,
        signal: Signal,
    },
    Register(Holds),
    Text(Shows),
    /// Of one rail, or the lowest of all.
    Rail(Option<usize>, Bounds<Voltage>),
    Current(Bounds<Current>),
    Game(Belief),
    Variable(Node, Bounds<i128>, Base),
    /// With the key that names the figure.
    Memory(Node, Measure, Bounds<u32>, Base),
    Asleep(f64),
    Finding(Kinds),
}

/// The conditions under one key.
pub fn read(key: &Node, node: &Node, board: &Board, scenario: &Scenario) -> Result<Vec<Condition>, Error> {
    let kind = key.text()?.to_lowercase();
    if kind == "game" && !scenario.setup.engine && scenario.reports.is_none() {
        return Err(key.error("`game` asks the engine, which is off, or the board's `reports`").help(
            "add `reports`, with a `host` if they come from one; or `engine: true` if the firmware speaks its protocol",
        ));
    }
    if kind == "notice" && !scenario.setup.engine {
        return Err(key
            .error(format!("`{kind}` asks the engine, which is off"))
            .help("add `engine: true` if the firmware speaks its protocol"));
    }
    if kind == "serial" && board.wiring.ports[0].line == Line::Absent {
        return Err(key.error("this board has `serial: none`"));
    }
    if kind == "host" && scenario.host.is_none() {
        return Err(key.error("this scenario starts no `host` program"));
    }
    if kind == "stderr" && scenario.host.is_none() && !matches!(board.controller, Controller::Linux(_)) {
        return Err(key.error("this scenario starts no `host` or `linux` program"));
    }
    if matches!(&*kind, "variable" | "memory" | "asleep") && board.mcu().is_none() {
        return Err(key.error(format!("`{kind}` needs an AVR or an RP2040 as the controller")));
    }
    if let Some(&(_, channel)) = Channel::ALL.iter().find(|(name, _)| key.is(name)) {
        return Ok(vec![Condition::Says {
            channel,
            pattern: Pattern::read(node)?,
            search: Search::default(),
        }]);
    }
    if node.one_or_more().is_empty() || node.entries().is_ok_and(<[_]>::is_empty) {
        return Err(node.error(format!("`{kind}` names nothing to check")));
    }
    let each = |read: &dyn Fn(&Node, &Node) -> Result<Condition, Error>| {
        node.entries()?.iter().map(|(key, value)| read(key, value)).collect()
    };
    match &*kind {
        "led" => leds::read(node, board),
        "sensed" => {
            each(&|square, state| Ok(Condition::Sensed(sensed_square(square, board)?, state.boolean()?)))
        }
        "pin" => each(&|name, value| pins::read_pin(name, value, board)),
        "port" => each(&|name, value| pins::read_port(name, value, board)),
        "register" => node
            .one_or_more()
            .iter()
            .map(|entry| Holds::read(entry, board).map(Condition::Register))
            .collect(),
        "text" => Ok(Shows::read(node, board)?.into_iter().map(Condition::Text).collect()),
        "rail" => node.one_or_more().iter().map(|entry| read_rail(entry, board)).collect(),
        "current" => Ok(vec![Condition::Current(Bounds::of_quantity(
            node.keys(BOUND_KEYS)?,
            Current::default(),
            Current::amps(f64::INFINITY),
        )?)]),
        "game" => Ok(Belief::read(node, scenario)?.into_iter().map(Condition::Game).collect()),
        "variable" => match name_and_value(node) {
            Some((name, value)) => Ok(vec![read_variable(name, value)?]),
            None => each(&read_variable),
        },
        "memory" => each(&|key, value| {
            let (measure, bounds) =
                Measure::read(key, value, board.mcu().map_or(0, |mcu| mcu.chip.ram_bytes()))?;
            Ok(Condition::Memory(key.clone(), measure, bounds, Base::of(value)))
        }),
        "asleep" if node.share()? == 0.0 => Err(node.error("the CPU has always slept at least 0 %")),
        "asleep" if node.share()? == 1.0 => Err(node.error("no CPU sleeps all of the time")),
        "asleep" => Ok(vec![Condition::Asleep(node.share()?)]),
        _ => Ok(vec![Condition::Finding(Kinds::read(node)?)]),
    }
}

fn read_rail(node: &Node, board: &Board) -> Result<Condition, Error> {
    let rail = |module: &Node| {
        if module.is("controller") { Ok(board.modules.len()) } else { board.module_named(module) }
    };
    let rail = node.keys(RAIL_KEYS)?.optional("module", rail)?;
    Ok(Condition::Rail(rail, Bounds::of_quantity(node, Voltage::default(), Voltage::volts(f64::INFINITY))?))
}

/// Of a `variable` condition that is written with those two keys, and is not of two variables called that.
fn name_and_value(node: &Node) -> Option<(&Node, &Node)> {
    let (name, value) = (node.get("name")?, node.get("value")?);
    (node.entries().ok()?.len() == 2 && integer(name).is_err()).then_some((name, value))
}

/// The names in a `variable` condition, whose values may still be placeholders.
pub fn variable_names(node: &Node) -> Vec<&str> {
    let names = match name_and_value(node) {
        Some((name, _)) => vec![name],
        None => node.entries().unwrap_or_default().iter().map(|(name, _)| name).collect(),
    };
    names.into_iter().flat_map(Node::text).collect()
}

fn read_variable(name: &Node, value: &Node) -> Result<Condition, Error> {
    let bounds = if value.is_map() {
        Bounds::read(value.keys(BOUND_KEYS)?, integer)?
    } else {
        Bounds::Exactly(integer(value)?)
    };
    if matches!(bounds, Bounds::Between { above: Some(above), below: Some(below) } if below - above == 1) {
        return Err(value.error(format!("no whole number is {bounds}")));
    }
    Ok(Condition::Variable(name.clone(), bounds, Base::of(value)))
}
