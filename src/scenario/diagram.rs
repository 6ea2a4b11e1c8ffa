//! The pieces, the sensors and the LEDs, side by side in text.

use crate::{chess::Square, events::Colour, simulation::Simulation};

pub const HEIGHT: usize = 10;

/// A heading, eight ranks with rank 8 on top, and the files. An LED is the initial of its colour.
pub fn lines(simulation: &Simulation) -> Vec<String> {
    let placement = simulation.placement();
    let piece = |square| placement.piece_at(square).map_or('·', |piece| piece.letter());
    let sensed = |square| simulation.sensed(square).map_or(' ', |active| if active { '●' } else { '·' });
    let led = |square| match simulation.led(square) {
        None => ' ',
        Some(Colour::OFF) => '·',
        Some(colour) => colour.name().chars().next().unwrap_or('?').to_ascii_uppercase(),
    };
    let panels: [&dyn Fn(Square) -> char; 3] = [&piece, &sensed, &led];
    let row = |rank: u8| {
        let cells = |panel: &dyn Fn(Square) -> char| {
            (0..8)
                .filter_map(|file| Square::new(file, rank))
                .map(|square| format!("{} ", panel(square)))
                .collect::<String>()
        };
        format!("{}  {}", rank + 1, panels.map(cells).join("  ")).trim_end().to_owned()
    };
    let heading = format!("   {:18}{:18}LEDs", "pieces", "sensed");
    let files = format!("   {}", ["a b c d e f g h"; 3].join("   "));
    [heading].into_iter().chain((0..8).rev().map(row)).chain([files]).collect()
}

/// Each colour that is lit, with the LEDs that show it.
pub fn lit(simulation: &Simulation) -> Vec<String> {
    let mut groups: Vec<(Colour, Vec<String>)> = Vec::new();
    for (index, chain) in simulation.board().chains.iter().enumerate() {
        for (place, &colour) in
            simulation.chain(index).iter().enumerate().filter(|(_, colour)| **colour != Colour::OFF)
        {
            match groups.iter_mut().find(|(known, _)| *known == colour) {
                Some((_, labels)) => labels.push(chain.led_label(place)),
                None => groups.push((colour, vec![chain.led_label(place)])),
            }
        }
    }
    let line = |(colour, mut labels): (Colour, Vec<String>)| {
        labels.sort();
        if labels.len() == 64 && Square::all().all(|square| labels.contains(&square.to_string())) {
            return format!("{colour} every square");
        }
        format!("{colour} {}", labels.join(" "))
    };
    groups.into_iter().map(line).collect()
}
