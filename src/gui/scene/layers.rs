//! The stack's layers, which the exploded view lifts apart.

use crate::gui::{Phase, Preset, Quality, Settings};
use bevy::prelude::*;

const SECONDS_TO_OPEN: f32 = 0.5;

/// The layer that an entity moves with.
#[derive(Component, Clone, Copy, PartialEq)]
#[require(Transform)]
pub enum Layer {
    Pcb,
    Diffuser,
    Insert,
}

#[derive(Resource, Default, PartialEq)]
pub struct Layers {
    /// From 0 to 1.
    pub open: f32,
    /// For a camera overhead, the upper layers go right out of the picture.
    pub is_cleared: bool,
}

impl Layers {
    /// Up and back, so that the PCB can be seen from the front.
    pub fn offset(&self, layer: Layer) -> Vec3 {
        let eased =
            EaseFunction::SmoothStep.sample_clamped(self.open) * if self.is_cleared { 1.55 } else { 1.0 };
        eased
            * match layer {
                Layer::Pcb => Vec3::ZERO,
                Layer::Diffuser => Vec3::new(0.0, 2.1, -5.7),
                Layer::Insert => Vec3::new(0.0, 3.6, -6.4),
            }
    }
}

pub fn plugin(app: &mut App) {
    app.init_resource::<Layers>()
        .add_systems(Update, open.in_set(Phase::Fetch))
        .add_systems(Update, lift.in_set(Phase::Show));
}

fn open(mut layers: ResMut<Layers>, settings: Res<Settings>, quality: Res<Quality>, time: Res<Time<Real>>) {
    let stride = if quality.animates { time.delta_secs() / SECONDS_TO_OPEN } else { 1.0 };
    let open = (layers.open + if settings.exploded { stride } else { -stride }).clamp(0.0, 1.0);
    let is_cleared = settings.preset.map_or(layers.is_cleared, |preset| preset == Preset::Top);
    layers.set_if_neq(Layers { open, is_cleared });
}

fn lift(layers: Res<Layers>, mut members: Query<(&Layer, &mut Transform)>) {
    for (&layer, mut transform) in &mut members {
        transform.set_if_neq(Transform::from_translation(layers.offset(layer)));
    }
}
