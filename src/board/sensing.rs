//! The `magnet`, `stack` and `sensor` keys.

use super::{electrics::read_pullup, layering::either};
use crate::{
    input::{Error, yaml::Node},
    parts::{HallOutput, HallPart, Polarity, Spread},
    physics::{Grade, Magnet},
    units::{Flux, Length, Resistance, Time},
};

const MAGNET_KEYS: &[&str] = &["diameter", "height", "count", "grade", "remanence"];
const STACK_KEYS: &[&str] = &["pitch", "gap", "layers"];
const SENSOR_KEYS: &[&str] =
    &["part", "pullup", "operate", "release", "polarity", "output", "period", "active"];

pub(super) fn read_magnet(node: &Node) -> Result<(Magnet, Option<Grade>), Error> {
    either(node.keys(MAGNET_KEYS)?, "grade", "remanence")?;
    let size = |key| node.require(key)?.within(Length::mm(0.1)..=Length::mm(100.0));
    let grade =
        node.optional("grade", |name| name.choice("grade", &Grade::ALL.map(|grade| (grade.name, grade))))?;
    let magnet = Magnet {
        diameter: size("diameter")?,
        height: size("height")? * node.require("count")?.integer(1..=100u8)?.into(),
        remanence: match grade {
            Some(grade) => grade.typical,
            None => node.require("remanence")?.within(Flux::mt(1.0)..=Flux::mt(3000.0))?,
        },
    };
    Ok((magnet, grade))
}

#[derive(Clone, Debug, PartialEq)]
pub struct Stack {
    pub pitch: Length,
    /// From a standing piece's magnet to the sensing element.
    pub gap: Length,
    /// What makes up the gap, from the top, if the file says.
    pub layers: Vec<(String, Length)>,
}

impl Stack {
    pub(super) fn read(node: &Node) -> Result<Self, Error> {
        either(node.keys(STACK_KEYS)?, "gap", "layers")?;
        let (least, most) = (Length::mm(0.1), Length::mm(500.0));
        let mut layers = Vec::new();
        for (name, thickness) in node.optional("layers", Node::entries)?.unwrap_or_default() {
            layers.push((name.text()?.to_owned(), thickness.within(Length::ZERO..=most)?));
        }
        let total = layers.iter().fold(Length::ZERO, |total, (_, thickness)| total + *thickness);
        let gap = match node.get("layers") {
            Some(_) if (least..=most).contains(&total) => total,
            Some(layers) => {
                return Err(layers.error(format!("the layers make {total}, outside {least} to {most}")));
            }
            None => node.require("gap")?.within(least..=most)?,
        };
        Ok(Self { pitch: node.require("pitch")?.within(Length::mm(5.0)..=Length::mm(1000.0))?, gap, layers })
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sensor {
    /// With the file's overrides. An overridden value takes its datasheet's spread along in proportion.
    pub part: HallPart,
    pub pullup: Option<Resistance>,
    /// Whether a magnet makes the output high. Nearly every part pulls it low.
    pub active_high: bool,
}

impl Sensor {
    pub(super) fn read(node: &Node) -> Result<Self, Error> {
        let mut part =
            *super::part(node.keys(SENSOR_KEYS)?.require("part")?, HallPart::by_name, HallPart::names)?;
        for (key, spread) in [("operate", &mut part.operate), ("release", &mut part.release)] {
            if let Some(typ) = node.optional(key, |value| value.within(Flux::mt(0.05)..=Flux::mt(1000.0)))? {
                let scale = typ.as_mt() / spread.typ.as_mt();
                *spread = Spread { min: spread.min * scale, typ, max: spread.max * scale };
            }
        }
        if part.release.typ > part.operate.typ {
            let (operate, release) = (part.operate.typ, part.release.typ);
            let culprit = node.get("release").or(node.get("operate")).unwrap_or(node);
            return Err(culprit
                .error(format!("a switch that operates at {operate} cannot release at {release}"))
                .help("give a `release` below `operate`"));
        }
        let polarities = [("unipolar", Polarity::Unipolar), ("omnipolar", Polarity::Omnipolar)];
        part.polarity =
            node.optional("polarity", |word| word.choice("polarity", &polarities))?.unwrap_or(part.polarity);
        let (open, driven) = (HallOutput::OpenDrain, HallOutput::PushPull);
        let outputs =
            [("open-drain", open), ("push-pull", driven), ("open_drain", open), ("push_pull", driven)];
        part.output = node.optional("output", |word| word.choice("output", &outputs))?.unwrap_or(part.output);
        match node.get("period") {
            Some(period) if period.is_none() => part.sampling = None,
            Some(period) => {
                let typ = period.within(Time::us(1)..=Time::secs(10))?;
                let beside = |end: fn(Spread<Time>) -> Time| {
                    part.sampling.map_or(typ, |own| {
                        Time::from_secs(typ.as_secs() * end(own).as_secs() / own.typ.as_secs())
                    })
                };
                part.sampling = Some(Spread { min: beside(|own| own.min), typ, max: beside(|own| own.max) });
            }
            None => {}
        }
        let active_high = node.optional("active", super::read_level)?.unwrap_or(false);
        Ok(Self { part, pullup: read_pullup(node.require("pullup")?)?, active_high })
    }
}
