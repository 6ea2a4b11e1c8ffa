//! The usual causes, named when they account for the inputs of a whole module or channel.

use super::{
    differences::FirstLevels,
    fact::{Answer, Channel, Device, Fact, Topic, Track},
    words::Words,
};
use crate::{
    board::{Module, Seat},
    chess::Square,
    events::Colour,
};
use std::collections::BTreeMap;

/// More dead channels than this in one module have a common cause.
const MOST_DEAD: usize = 4;

/// All that a pin did, short of when.
#[derive(Clone, Copy, PartialEq)]
struct Life {
    first: bool,
    changes: usize,
}

/// A module's pins, on each side.
type Lives = [Vec<Option<Life>>; 2];

pub fn of_traffic(words: &Words, tracks: &BTreeMap<Topic, [Track; 2]>) -> Vec<String> {
    tracks.iter().filter_map(|(topic, tracks)| of_topic(words, *topic, tracks)).collect()
}

pub fn of_pins(words: &Words, first: &[FirstLevels; 2], inputs: Option<&[Track; 2]>) -> Vec<String> {
    let mut culprits = Vec::new();
    let modules = words.board.map_or(&[][..], |board| &board.modules);
    let lives: Vec<Lives> = (0..modules.len())
        .map(|module| lives(module, modules[module].sensors.len(), first, inputs))
        .collect();
    let suspect = |[a, b]: &Lives| a != b && [a, b].iter().all(|side| side.iter().any(Option::is_some));
    let label = |module| words.device(Device::Module(module));
    for (module, own) in lives.iter().enumerate().filter(|(_, own)| suspect(own)) {
        let partner = lives.iter().position(|other| own[0] == other[1] && own[1] == other[0]);
        let turn = turn(&modules[module], own);
        let inverted = is_inverted(own);
        if let Some(partner) = partner.filter(|&partner| partner > module) {
            culprits.push(format!(
                "swapped addresses: {} and {} each read what the other should",
                label(module),
                label(partner)
            ));
        }
        if let Some(degrees) = turn {
            culprits
                .push(format!("a turned module: {} reads as if it were turned by {degrees}°", label(module)));
        }
        if inverted {
            let advice = "check the sensors' active level and the expander's polarity register";
            culprits.push(format!(
                "inverted polarity: every input of {} reads the opposite; {advice}",
                label(module)
            ));
        }
        if partner.is_none() && turn.is_none() && !inverted {
            culprits.extend(of_channels(words, module, own));
        }
    }
    culprits
}

fn lives(module: usize, pins: usize, first: &[FirstLevels; 2], inputs: Option<&[Track; 2]>) -> Lives {
    [0, 1].map(|side| {
        let life = |pin| {
            first[side].get(&Channel::Pin { module, pin }).map(|&(_, first)| Life { first, changes: 0 })
        };
        let mut lives: Vec<_> = (0..pins).map(life).collect();
        for (_, fact) in inputs.map_or(&[][..], |tracks| &tracks[side]) {
            if let Fact::Level(Channel::Pin { module: own, pin }, _) = *fact
                && own == module
                && let Some(life) = &mut lives[pin]
            {
                life.changes += 1;
            }
        }
        lives
    })
}

fn is_inverted([a, b]: &Lives) -> bool {
    a.iter().zip(b).all(|(a, b)| a.map(|life| Life { first: !life.first, ..life }) == *b)
}

/// The turn of a square module after which each pin does on one side what its new place does on the other.
fn turn(module: &Module, [a, b]: &Lives) -> Option<u16> {
    let at = *module.sensors.iter().flatten().min()?;
    let fits = |quarter_turns: &u8| {
        let seat = Seat { at, quarter_turns: *quarter_turns };
        let moved = |square: Square| {
            let own =
                Square::new(square.file().checked_sub(at.file())?, square.rank().checked_sub(at.rank())?)?;
            module.sensors.iter().position(|wired| wired.is_some() && *wired == seat.place(own))
        };
        module.sensors.iter().zip(a).all(|(square, life)| {
            square.is_none_or(|square| moved(square).is_some_and(|pin| b[pin] == *life))
        })
    };
    [2, 1, 3].into_iter().find(fits).map(|quarters| if quarters == 2 { 180 } else { 90 })
}

fn of_channels(words: &Words, module: usize, [a, b]: &Lives) -> Vec<String> {
    let channel = |pin| Channel::Pin { module, pin };
    let differing: Vec<(usize, [Life; 2])> =
        (0..a.len()).filter_map(|pin| Some((pin, [a[pin]?, b[pin]?]))).filter(|(_, [a, b])| a != b).collect();
    if let [(one, [a, b]), (other, crossed)] = differing[..]
        && crossed == [b, a]
    {
        let [one, other] = [one, other].map(|pin| words.channel(channel(pin)));
        return vec![format!("crossed channels: {one} and {other} each read what the other should")];
    }
    let dead = |&(pin, lives): &(usize, [Life; 2])| {
        let occupied = |side: &usize| words.occupied(channel(pin), lives[*side].first) == Some(true);
        // If neither changes, the one that shows no piece is the likelier to be wrong.
        let side = (0..2).filter(|&side| lives[side].changes == 0).min_by_key(occupied)?;
        let (kind, level) =
            (if occupied(&side) { "stuck" } else { "dead" }, words.level(channel(pin), lives[side].first));
        Some(format!(
            "a {kind} channel: {} is always {level} in {}",
            words.channel(channel(pin)),
            words.names[side]
        ))
    };
    differing.iter().filter(|_| differing.len() <= MOST_DEAD).filter_map(dead).collect()
}

fn of_topic(words: &Words, topic: Topic, tracks: &[Track; 2]) -> Option<String> {
    match topic {
        Topic::Answers(Device::Address(0)) => {
            let side = (0..2).find(|&side| tracks[1 - side].is_empty() && !tracks[side].is_empty())?;
            Some(format!(
                "a stuck bus: SDA held low reads as address 0x00, as it does in {}",
                words.names[side]
            ))
        }
        Topic::Answers(device) => {
            let never = |side: &usize| matches!(tracks[*side][..], [(_, Fact::Answer(Answer::Nack))]);
            let answers =
                |side: &usize| tracks[1 - side].iter().any(|(_, fact)| *fact == Fact::Answer(Answer::Ack));
            let side = (0..2).filter(never).find(answers)?;
            let advice = "check its cable, its supply and its address straps";
            Some(format!(
                "a missing module: {} never answers in {}; {advice}",
                words.device(device),
                words.names[side]
            ))
        }
        Topic::Leds(_) => {
            let swap = |fact: &Fact| match fact {
                Fact::Frame(leds) => Fact::Frame(
                    leds.iter().map(|led| Colour { red: led.green, green: led.red, ..*led }).collect(),
                ),
                other => other.clone(),
            };
            let pairs = || tracks[0].iter().zip(&tracks[1]).map(|((_, a), (_, b))| (a, b));
            (pairs().any(|(a, b)| a != b) && pairs().all(|(a, b)| swap(a) == *b))
                .then(|| "colour order: red and green have changed places, as between GRB and RGB".to_owned())
        }
        _ => None,
    }
}
