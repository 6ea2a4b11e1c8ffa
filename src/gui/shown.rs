//! What the scene draws, whether it comes from a simulation or from a trace.

use super::scene::middle;
use crate::{
    board::Board,
    chess::{Piece, Square},
    events::Colour,
};
use bevy::prelude::*;

#[derive(Resource, Default, PartialEq)]
pub struct Shown {
    /// A trace knows that a square is occupied, but not by what.
    pub pieces: Vec<(Option<Piece>, Vec3)>,
    pub has_spares: bool,
    pub lit: Vec<(Vec3, Colour)>,
    pub sensed: Vec<Square>,
    /// Squares with a fault or a difference.
    pub troubled: Vec<Square>,
}

/// The board, which changes here only when its wiring does.
#[derive(Resource, Default)]
pub struct Wiring(pub Board);

pub fn plugin(app: &mut App) {
    app.init_resource::<Shown>().init_resource::<Wiring>();
}

/// Where each lit LED is, given the colours of each chain.
pub fn lit<'a>(board: &Board, colours: impl Fn(usize) -> &'a [Colour]) -> Vec<(Vec3, Colour)> {
    let leds =
        board.chains.iter().enumerate().flat_map(|(index, chain)| chain.leds.iter().zip(colours(index)));
    leds.filter(|(_, colour)| **colour != Colour::OFF)
        .filter_map(|(led, &colour)| Some((middle(led.squares.iter().copied())?, colour)))
        .collect()
}
