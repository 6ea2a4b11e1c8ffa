//! The modules under the diffuser, laid out from the board's wiring. Parts are drawn larger than life.

use super::{
    board::tile,
    centre,
    lettering::Lettering,
    middle,
    shapes::{Painted, block, hex, merged, track},
};
use crate::{
    board::{Board, Module},
    chess::Square,
};
use bevy::prelude::*;

const TOP: f32 = -0.24;
/// From the middle of a square's playing surface.
pub const SENSOR: Vec3 = Vec3::new(0.0, TOP, 0.0);
pub const LED: Vec3 = Vec3::new(0.3, TOP, 0.0);
pub const PART_HEIGHT: f32 = 0.05;
const INK: Vec3 = Vec3::new(0.0, TOP + 0.008, 0.0);
const PLASTIC: u32 = 0x141416;
const SOLDER: u32 = 0xc4c8cc;

pub fn build(board: &Board) -> (Mesh, Lettering) {
    let (mut parts, mut silkscreen) = (Vec::new(), Lettering::new());
    for square in Square::all() {
        let Some((module, pin)) = board.channel_of(square) else { continue };
        let (at, size) = tile(board, square, 0.05);
        parts.push(block(at + Vec3::Y * (TOP - 0.04), [size.x, 0.04, size.y], hex(0x0f4a2e)));
        parts.extend(sensor(centre(square) + SENSOR));
        let channel = board.modules[module].expander.pins[pin].trim_start_matches("GP");
        silkscreen.print(channel, centre(square) + INK - Vec3::Z * 0.27, 0.3, hex(0xf2f5f0));
    }
    for chain in &board.chains {
        let seats = chain.leds.iter().enumerate();
        let seats: Vec<_> =
            seats.filter_map(|(place, led)| Some((place, middle(led.squares.clone())?))).collect();
        for &(place, at) in &seats {
            parts.push(block(at + LED, [0.19, PART_HEIGHT, 0.19], hex(0xe9e6dc)));
            silkscreen.print(&place.to_string(), at + INK + Vec3::Z * 0.28, 0.28, hex(0xffc457));
        }
        let data = LED + Vec3::Y * 0.003;
        parts.extend(
            seats.windows(2).map(|pair| track(pair[0].1 + data, pair[1].1 + data, 0.035, hex(0xb0853a))),
        );
    }
    for module in &board.modules {
        let Some(at) = middle(module.sensors.iter().flatten().copied()) else { continue };
        let corner = at.round() + Vec3::Y * TOP;
        parts.extend(expander(module, corner));
        silkscreen.print(&format!("{:#04x}", module.address), corner + Vec3::Y * 0.085, 0.25, hex(0x9fe0ff));
    }
    (merged(parts), silkscreen)
}

/// A Hall switch on its three legs, and its capacitor.
fn sensor(at: Vec3) -> Vec<Mesh> {
    let legs = [(-0.05, 0.07), (0.05, 0.07), (0.0, -0.07)];
    let legs = legs.map(|(x, z)| block(at + Vec3::new(x, 0.0, z), [0.03, 0.02, 0.06], hex(SOLDER)));
    let bodies = [
        block(at, [0.17, PART_HEIGHT, 0.1], hex(PLASTIC)),
        block(at - Vec3::X * 0.2, [0.05, 0.04, 0.1], hex(0xb08a5a)),
    ];
    legs.into_iter().chain(bodies).collect()
}

/// The chip, and the module's bulk capacitor if it has one.
fn expander(module: &Module, at: Vec3) -> Vec<Mesh> {
    let legs = module.expander.pins.len() / 2 + 4;
    let along = |leg: usize| Vec3::X * 0.6 * (leg as f32 / (legs - 1) as f32 - 0.5);
    let mut parts: Vec<Mesh> =
        (0..legs).map(|leg| block(at + along(leg), [0.025, 0.03, 0.42], hex(SOLDER))).collect();
    parts.push(block(at, [0.68, 0.08, 0.3], hex(PLASTIC)));
    if module.bulk.as_farads() > 0.0 {
        let can = Mesh::from(Cylinder::new(0.11, 0.12)).translated_by(at + Vec3::new(-1.0, 0.06, 0.0));
        parts.push(can.painted(hex(SOLDER)));
    }
    parts
}
