//! Outlines on the board: the chosen square, squares in trouble, and the spot under a carried piece.

use super::{Layer, Layers, centre, shapes::hex};
use crate::gui::{Phase, Settings, shown::Shown};
use bevy::prelude::*;
use std::f32::consts::FRAC_PI_2;

pub fn plugin(app: &mut App) {
    app.add_systems(Update, outline.in_set(Phase::Show));
}

fn outline(mut gizmos: Gizmos, shown: Res<Shown>, settings: Res<Settings>, layers: Res<Layers>) {
    let surface = layers.offset(Layer::Insert) + Vec3::Y * 0.02;
    let level = |at: Vec3| Isometry3d::new(at.with_y(0.0) + surface, Quat::from_rotation_x(FRAC_PI_2));
    if let Some(square) = settings.chosen {
        gizmos.rect(level(centre(square)), Vec2::splat(0.96), hex(0x6fd0ff));
    }
    for &square in &shown.troubled {
        for size in [0.9, 0.87, 0.84] {
            gizmos.rect(level(centre(square)), Vec2::splat(size), hex(0xff4538));
        }
    }
    for &(_, at) in shown.pieces.iter().filter(|(_, at)| at.y > 0.1 && at.xz().abs().max_element() < 4.0) {
        gizmos.circle(level(at), 0.2, Color::WHITE);
        gizmos.line(at.with_y(0.0) + surface, at + surface, Color::WHITE);
    }
}
